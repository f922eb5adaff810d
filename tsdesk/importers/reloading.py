"""Reloads a source and its joins with their saved import options."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from tsdesk.data.panel_data import PanelData
from tsdesk.errors import Error
from tsdesk.importers.cell_range import extend_range
from tsdesk.importers.changes import SourceChanges, compare_sources
from tsdesk.importers.reader import load_panel
from tsdesk.importers.unit_alignment import align_units


@dataclass(frozen=True)
class FileReload:
    """The result for one file. `changes` is None if `error` made the old values stay."""

    name: str
    changes: SourceChanges | None
    extended_range: tuple[str, str] | None = None  # the old and the new range of cells
    error: str = ""


@dataclass(frozen=True)
class SourceReload:
    source: PanelData
    main: FileReload
    joins: tuple[FileReload, ...]


def reload_source(
    old: PanelData, new: PanelData, response_names: Collection[str] = (), *, grow_range: bool = True
) -> SourceReload:
    """Complete `new`, a file read with the options of `old`: extend its range and reload the joins of `old`."""
    new, main = _reload_file(old, new, response_names, grow_range)
    joins, join_reloads = [], []
    for join in old.joins:
        source = join.source
        # A sheet of the same workbook follows it to its new name.
        if source.path and (path := new.path if source.path == old.path else source.path):
            try:
                source, result = _reload_file(source, load_panel(path, source.choices), (), grow_range)
            except Error as error:
                result = FileReload(source.name, None, error=str(error))
            join_reloads.append(result)
        joins.append(replace(join, source=source))
    return SourceReload(replace(new, joins=tuple(joins)), main, tuple(join_reloads))


def _reload_file(
    old: PanelData, new: PanelData, response_names: Collection[str], grow_range: bool
) -> tuple[PanelData, FileReload]:
    extended_range = None
    if grow_range and new.path and old.choices.cells and (cells := extend_range(old, new)):
        new, extended_range = load_panel(new.path, new.choices.replace_options(cells=cells)), (old.choices.cells, cells)
    new = align_units(old, new)
    return new, FileReload(new.name, compare_sources(old, new, response_names), extended_range)


def find_later_sheets(source: PanelData) -> PanelData | None:
    """Reload without the saved sheet. Return the result if it has the same columns and a later last period."""
    if not source.path or source.choices.sheet is None:
        return None
    try:
        candidate = load_panel(Path(source.path), source.choices.replace_options(sheet=None))
    except Error:
        return None
    structures = [
        (item.frequency, item.key_names, [column.name for column in item.columns]) for item in (source, candidate)
    ]
    is_later = np.frombuffer(candidate.times, "<i8").max() > np.frombuffer(source.times, "<i8").max()
    return candidate if is_later and structures[0] == structures[1] else None
