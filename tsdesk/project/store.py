"""The .tsdesk file: a zip archive, for its checksums, of a format version, the project and its metadata."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from tsdesk.errors import Error
from tsdesk.project.document import Project
from tsdesk.project.migrations import FORMAT_VERSION, migrate_document
from tsdesk.project.output_file import write_output_file
from tsdesk.project.source_paths import compute_relative_paths, resolve_source_paths

PROJECT_SUFFIX = ".tsdesk"
MAX_UNPACKED_BYTES = 4 * 2**30

_FORMAT_MEMBER = "format"
_PROJECT_MEMBER = "project.msgpack"
_METADATA_MEMBER = "metadata.msgpack"
# What zipfile, msgspec and the migrations raise for a corrupt file.
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    msgspec.DecodeError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


class SaveConflictError(Error):
    """The project file changed on disk after it was opened or last saved."""


class FileMetadata(msgspec.Struct, frozen=True):
    """`relative_paths` is keyed by absolute source path. `command_specs` is None unless a command wrote the file."""

    relative_paths: dict[str, str] = {}
    command_specs: tuple[str, ...] | None = None


@dataclass
class ProjectFile:
    """A project file, with the SHA-256 `digest` of its content when it was last loaded or saved through this object."""

    path: Path
    digest: str | None = None

    def load(self) -> tuple[Project, FileMetadata]:
        path = self.path
        try:
            # One handle for both reads, so that the digest is that of the decoded content.
            with path.open("rb") as file:
                try:
                    project, metadata = _decode_archive(zipfile.ZipFile(file), path.name)
                except (*_CORRUPTION_ERRORS, OSError) as error:
                    raise Error(
                        f"{path.name} is damaged, or is not a tsdesk project. Open an earlier copy, or start again "
                        "from the spreadsheet."
                    ) from error
                file.seek(0)
                self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise Error(f"{path} could not be opened: {error.strerror}. Check its name and directory.") from error
        return resolve_source_paths(project, path, metadata.relative_paths), metadata

    def save(
        self,
        project: Project,
        overwrite: bool = False,
        *,
        command_specs: tuple[str, ...] | None = None,
        input_paths: Iterable[Path] = (),
    ) -> None:
        """Unless `overwrite`, raise SaveConflictError if the file exists and does not match `digest`.

        `input_paths` are protected in addition to the project's own.
        """
        content = _encode_archive(project, FileMetadata(compute_relative_paths(project, self.path), command_specs))

        def validate_unchanged() -> None:
            if not overwrite and self.path.is_file():
                with self.path.open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != self.digest:
                        raise SaveConflictError(f"{self.path.name} was not written: it has changed on disk.")

        write_output_file(
            self.path, content, input_paths=(*project.input_paths, *input_paths), precondition=validate_unchanged
        )
        self.digest = hashlib.sha256(content).hexdigest()


def is_project_path(path: Path) -> bool:
    return path.suffix.lower() == PROJECT_SUFFIX


def save_project(project: Project, path: Path) -> None:
    """Write `project`, replacing any project at `path`. ProjectFile.save detects conflicts."""
    ProjectFile(path).save(project, overwrite=True)


def load_project(path: Path) -> Project:
    return ProjectFile(path).load()[0]


def _encode_archive(project: Project, metadata: FileMetadata) -> bytes:
    members = {
        _FORMAT_MEMBER: str(FORMAT_VERSION).encode(),
        # NumPy scalars are saved as plain numbers.
        _PROJECT_MEMBER: msgspec.msgpack.encode(replace(project, alternate_source_paths=()), enc_hook=np.generic.item),
        _METADATA_MEMBER: msgspec.msgpack.encode(metadata),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # ZipInfo's constant timestamp gives equal projects equal digests.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def _decode_archive(archive: zipfile.ZipFile, name: str) -> tuple[Project, FileMetadata]:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise Error(f"{name} unpacks to over {MAX_UNPACKED_BYTES // 2**30} GB, the limit for a project. Use less data.")
    format_version = int(archive.read(_FORMAT_MEMBER))
    if format_version > FORMAT_VERSION:
        raise Error(f"{name} was saved by a newer version of tsdesk. Update tsdesk to open it.")
    document = msgspec.msgpack.decode(archive.read(_PROJECT_MEMBER), type=dict[str, Any])
    migrate_document(document, format_version)
    project = msgspec.convert(document, Project, builtin_types=(bytes,))
    if len({model.id for model in project.models}) < len(project.models):
        raise ValueError("two models share an id")
    if project.source is not None:
        project.source.build_dataset(project.adjustments)
    if format_version == 1:
        return project, FileMetadata()
    return project, msgspec.msgpack.decode(archive.read(_METADATA_MEMBER), type=FileMetadata)
