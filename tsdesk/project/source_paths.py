"""Locates a project's source files after its directory was moved, renamed or copied.

In memory every source path is absolute. The project file also stores each one relative to its own directory.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from msgspec.structs import replace

from tsdesk.data.panel_data import PanelData
from tsdesk.project.document import Project
from tsdesk.project.output_file import is_same_file


def compute_relative_paths(project: Project, project_path: Path) -> dict[str, str]:
    """Map each absolute source path to a POSIX path relative to the directory of `project_path`."""
    directory = project_path.resolve().parent
    relative_paths = {}
    for source_path in project.stored_paths:
        # The file name is not resolved, because the user may point a link at a newer file.
        path = Path(source_path)
        with suppress(ValueError):  # on another Windows drive
            if path.is_absolute():
                relative_path = (path.parent.resolve() / path.name).relative_to(directory, walk_up=True)
                relative_paths[source_path] = relative_path.as_posix()
    return relative_paths


def resolve_source_paths(project: Project, project_path: Path, relative_paths: Mapping[str, str]) -> Project:
    """Return `project` with each source path set to the file's current location."""
    if project.source is None:
        return project
    project_path = project_path.resolve()
    candidates = {
        stored_path: _find_candidates(stored_path, relative_paths.get(stored_path), project_path)
        for stored_path in project.stored_paths
    }
    current_paths = {stored_path: paths[0] for stored_path, paths in candidates.items()}
    return replace(
        project,
        source=_replace_paths(project.source, current_paths),
        future_paths=tuple(current_paths[path] for path in project.future_paths),
        alternate_source_paths=tuple(path for paths in candidates.values() for path in paths[1:]),
    )


def _find_candidates(stored_path: str, relative_path: str | None, project_path: Path) -> list[str]:
    """Return the path to use, then any other existing file that may be the source."""
    directory = project_path.parent
    saved_relative = relative_path or _infer_relative_path(Path(stored_path), project_path)
    paths = [os.path.normpath(directory / saved_relative), stored_path] if saved_relative else [stored_path]
    if len(paths) > 1 and is_same_file(Path(paths[0]), Path(stored_path)):
        return [stored_path]
    existing_paths = [path for path in paths if Path(path).is_file()]
    if relative_path is None or not existing_paths:
        existing_paths += [
            str(path)
            for path in _iterate_nearby_paths(stored_path, directory)
            if path.is_file() and not any(is_same_file(path, Path(other)) for other in existing_paths)
        ]
    if existing_paths:
        return existing_paths
    # A missing file that was inside the project's directory is expected there. Any other may be on an offline drive.
    return paths[:1] if relative_path and ".." not in PurePosixPath(relative_path).parts else [stored_path]


def _infer_relative_path(source_path: Path, project_path: Path) -> str | None:
    """Format 1 stores no relative path. In a copied directory, the original project file shows what it was."""
    for directory in source_path.parents:
        for original_directory in (directory, directory / project_path.parent.name):
            if (original_directory / project_path.name).is_file():
                with suppress(ValueError):  # `source_path` contains ".."
                    return source_path.relative_to(original_directory, walk_up=True).as_posix()
    return None


def _iterate_nearby_paths(stored_path: str, directory: Path) -> Iterator[Path]:
    """Yield each tail of `stored_path`, longest first, under `directory` and under a sibling of `directory`."""
    windows_path = PureWindowsPath(stored_path)
    path: PurePath = windows_path if windows_path.drive else PurePosixPath(stored_path)
    for index in range(1, len(path.parts)):
        tail = path.parts[index:]
        if ".." not in tail:
            yield directory.joinpath(*tail)
            if len(tail) > 1 and tail[0] != directory.name:
                yield directory.parent.joinpath(*tail)


def _replace_paths(source: PanelData, paths: Mapping[str, str]) -> PanelData:
    joins = tuple(replace(join, source=_replace_paths(join.source, paths)) for join in source.joins)
    return replace(source, path=paths[source.path] if source.path else None, joins=joins)
