"""Temporary files for atomic writes. Each writer holds a lock, which the operating system frees if it is killed."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

# Applies to a temporary file without a lock file and the reverse, where no lock shows whether the writer is alive.
MAX_UNLOCKED_AGE_SECONDS = 3600

_NAME_PATTERN = re.compile(r"\.tsdesk-[0-9a-f]{12}\.\w+")
_LOCK_SUFFIX = ".lock"


@contextmanager
def reserve_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield an unused path that `remove_stale_files` skips until the block ends, and then delete it."""
    path = directory / f".tsdesk-{secrets.token_hex(6)}.tmp"
    lock = _create_lock(path)
    try:
        try:
            lock.acquire()
        except OSError, NotImplementedError:
            # The file system has no locks, so MAX_UNLOCKED_AGE_SECONDS protects this write.
            _remove_file(path.with_suffix(_LOCK_SUFFIX))
        yield path
    finally:
        _remove_with_lock(path, lock)


def remove_stale_files(directory: Path) -> None:
    """Delete the temporary files and lock files that killed writers left in `directory`."""
    for path in directory.glob(".tsdesk-*"):
        if not _NAME_PATTERN.fullmatch(path.name):
            continue
        # filelock.Timeout, raised for a live writer's lock, is an OSError.
        with suppress(OSError, NotImplementedError):
            has_lock_file = path.suffix != _LOCK_SUFFIX and path.with_suffix(_LOCK_SUFFIX).exists()
            if has_lock_file or time.time() - path.stat().st_mtime > MAX_UNLOCKED_AGE_SECONDS:
                lock = _create_lock(path)
                lock.acquire()
                _remove_with_lock(path, lock)


def _create_lock(path: Path) -> BaseFileLock:
    return FileLock(path.with_suffix(_LOCK_SUFFIX), timeout=0)


def _remove_with_lock(path: Path, lock: BaseFileLock) -> None:
    _remove_file(path)
    lock.release()
    _remove_file(path.with_suffix(_LOCK_SUFFIX))


def _remove_file(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
