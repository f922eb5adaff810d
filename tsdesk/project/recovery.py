"""Recovery files, which preserve unsaved changes if the process is killed."""

import logging
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import BaseFileLock, FileLock

from tsdesk.errors import Error
from tsdesk.project import store
from tsdesk.project.document import Project
from tsdesk.project.store import ProjectFile

_log = logging.getLogger(__name__)

# After each write, wait this multiple of its duration, so that a large project does not saturate the disk.
_WRITE_DELAY_FACTOR = 4
_ALL_SUFFIXES = (store.PROJECT_SUFFIX, ".origin", ".digest", ".lock")


@dataclass(frozen=True)
class RecoveryFile:
    """A recovery file left by a process that did not exit cleanly. `origin` is its project file, if any."""

    path: Path
    origin: ProjectFile | None
    modified_time: datetime

    def delete_files(self) -> None:
        _remove_files(self.path, *_ALL_SUFFIXES)


class RecoveryStore:
    """Each running window locks its own recovery file, so a file that can be locked is orphaned."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / f"{secrets.token_hex(8)}{store.PROJECT_SUFFIX}"
        self._lock = _create_lock(self._path)
        self._writer = ThreadPoolExecutor(1)
        self._closing = threading.Event()
        self._latest_request: tuple[Project | None, ProjectFile | None] = (None, None)

    def list_orphaned_files(self) -> list[RecoveryFile]:
        """Return the orphaned recovery files, newest first."""
        recovery_files = []
        for path in self._path.parent.glob(f"[0-9a-f]*{store.PROJECT_SUFFIX}"):
            if path != self._path:
                with suppress(OSError), _create_lock(path):
                    modified_time = datetime.fromtimestamp(path.stat().st_mtime)
                    recovery_files.append(RecoveryFile(path, _read_origin(path), modified_time))
        return sorted(recovery_files, key=lambda recovery_file: recovery_file.modified_time, reverse=True)

    def schedule_write(
        self, project: Project | None, origin: ProjectFile | None = None, replaces: RecoveryFile | None = None
    ) -> None:
        """Write `project` in the background, or remove the file if it is None. `replaces` is deleted after
        the write.
        """
        self._latest_request = (project, origin)
        self._writer.submit(self._write_request, self._latest_request, replaces)

    def close(self) -> None:
        self._latest_request = (None, None)
        self._closing.set()
        self._writer.shutdown()
        self._lock.release()
        _remove_files(self._path, *_ALL_SUFFIXES)

    def _write_request(self, request: tuple[Project | None, ProjectFile | None], replaces: RecoveryFile | None) -> None:
        project, origin = request
        if request is not self._latest_request and replaces is None:
            return
        if project is None:
            _remove_files(self._path, store.PROJECT_SUFFIX)
            return
        start_time = time.monotonic()
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire()
            _write_origin(self._path, origin)
            store.save_project(project, self._path)
        except OSError, Error:
            _log.exception("The recovery copy was not written")
            return
        if replaces is not None:
            replaces.delete_files()
        self._closing.wait(_WRITE_DELAY_FACTOR * (time.monotonic() - start_time))


def _write_origin(recovery_path: Path, origin: ProjectFile | None) -> None:
    recovery_path.with_suffix(".origin").write_text(str(origin.path) if origin else "", encoding="utf-8")
    recovery_path.with_suffix(".digest").write_text((origin and origin.digest) or "", encoding="utf-8")


def _read_origin(recovery_path: Path) -> ProjectFile | None:
    origin_path, digest_path = (
        recovery_path.with_suffix(".origin").read_text(encoding="utf-8"),
        recovery_path.with_suffix(".digest"),
    )
    digest = digest_path.read_text(encoding="utf-8") if digest_path.exists() else None
    return ProjectFile(Path(origin_path), digest) if origin_path else None


def _create_lock(recovery_path: Path) -> BaseFileLock:
    return FileLock(recovery_path.with_suffix(".lock"), timeout=0, thread_local=False)


def _remove_files(recovery_path: Path, *suffixes: str) -> None:
    for suffix in suffixes:
        with suppress(OSError):
            recovery_path.with_suffix(suffix).unlink()
