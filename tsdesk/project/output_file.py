"""The only code that writes a user's file. It writes atomically, and never onto an input file.

tests/project/test_output_file.py fails if another module writes a file itself.
"""

import errno
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from tsdesk.errors import Error
from tsdesk.project.temporary_files import remove_stale_files, reserve_temporary_path

_MESSAGES_BY_ERRNO = {
    errno.ENOSPC: "the disk is full. Free some space, or choose another disk",
    errno.EDQUOT: "the disk is full. Free some space, or choose another disk",
    errno.ENOENT: "its directory does not exist. Choose another directory",
    errno.EISDIR: "a directory has that name. Choose another name",
    errno.EROFS: "the disk is read-only. Choose another directory",
}
_IN_USE_MESSAGE = (
    "it is open in another program, such as Excel, or is read-only. Close it there, or choose another name"
)


def is_same_file(path: Path, other_path: Path) -> bool:
    """Return whether both paths exist and are one file, including through links or case-insensitive names."""
    try:
        return path.samefile(other_path)
    except OSError, ValueError:
        return False


def validate_output_path(path: Path, input_paths: Iterable[Path]) -> None:
    """Raise Error if `path` is one of `input_paths`, or is open in an office program."""
    for input_path in input_paths:
        if is_same_file(path, input_path):
            alias = "" if path.name == input_path.name else f" ({input_path.name})"
            raise Error(
                f"{path.name} was not written: it holds the data that this project reads{alias}. Choose another name."
            )
    # Only Windows prevents replacing an open file. Elsewhere Office and LibreOffice create a lock file beside it.
    lock_names = (f"~${path.name}", f"~${path.name[2:]}", f".~lock.{path.name}#")
    if os.name != "nt" and os.path.lexists(path) and any(os.path.lexists(path.parent / name) for name in lock_names):
        raise Error(
            f"{path.name} was not written: it is open in another program, such as Excel. Close it there, or choose "
            "another name."
        )


def write_output_file(
    path: Path, content: bytes, *, input_paths: Iterable[Path], precondition: Callable[[], None] = lambda: None
) -> None:
    """Replace `path` with `content`, or raise Error and leave it unchanged.

    `input_paths` has no default, so that no caller can omit the guard. `precondition` runs immediately before the
    rename, and raises to cancel it.
    """
    validate_output_path(path, input_paths)
    target_path = path.resolve()
    try:
        # Raises for a missing directory, which the file lock would otherwise create.
        target_path.parent.stat()
        remove_stale_files(target_path.parent)
        with reserve_temporary_path(target_path.parent) as temporary_path:
            with temporary_path.open("xb") as file:
                _copy_permissions(target_path, temporary_path)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            precondition()
            temporary_path.replace(target_path)
    except OSError as error:
        raise Error(f"{path.name} was not written: {_describe_error(error, target_path)}.") from error


def _copy_permissions(target_path: Path, temporary_path: Path) -> None:
    if target_path.is_file():
        if not os.access(target_path, os.W_OK):
            raise PermissionError
        with suppress(FileNotFoundError):
            shutil.copymode(target_path, temporary_path)


def _describe_error(error: OSError, target_path: Path) -> str:
    if isinstance(error, PermissionError):
        if os.path.lexists(target_path):
            return _IN_USE_MESSAGE
        return "you may not write in its directory. Choose another directory"
    return _MESSAGES_BY_ERRNO.get(error.errno or 0, f"{error.strerror or error}. Choose another name or directory")
