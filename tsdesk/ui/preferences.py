"""Settings that persist between runs: layout, theme and recent files."""

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

_MAX_RECENT_FILES = 10


def get_state_directory() -> Path:
    """Return the directory for preferences, the log and recovery files. TSDESK_HOME overrides it."""
    return Path(os.environ.get("TSDESK_HOME") or platformdirs.user_state_dir("tsdesk", appauthor=False))


def get_preferences() -> QSettings:
    return QSettings(str(get_state_directory() / "window.ini"), QSettings.Format.IniFormat)


def read_list_preference(key: str) -> list[str]:
    value = get_preferences().value(key) or []
    # QSettings returns a one-element list as a scalar.
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


def get_recent_files() -> list[Path]:
    return [Path(name) for name in read_list_preference("recent")]


def add_recent_file(path: Path) -> None:
    names = dict.fromkeys([str(path.resolve()), *read_list_preference("recent")])
    get_preferences().setValue("recent", list(names)[:_MAX_RECENT_FILES])


def remove_recent_file(path: Path) -> None:
    get_preferences().setValue(
        "recent", [str(recent_path) for recent_path in get_recent_files() if recent_path != path]
    )
