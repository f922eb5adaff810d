"""Paths of the icons, examples, templates and manual."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent
# They are inside the package in a wheel, and beside it in a checkout.
_ROOT_DIRECTORY = (
    _PACKAGE_DIRECTORY / "_bundled" if (_PACKAGE_DIRECTORY / "_bundled").is_dir() else _PACKAGE_DIRECTORY.parent
)


def get_resource_path(name: str) -> Path:
    return _ROOT_DIRECTORY / "resources" / name


def get_manual_directory() -> Path:
    return _ROOT_DIRECTORY / "docs"
