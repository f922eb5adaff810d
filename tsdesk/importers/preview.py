"""The result of a trial import, with everything that the import dialog displays."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.panel_data import PanelData
from tsdesk.data.parsing.cells import SourceSheet
from tsdesk.errors import Error
from tsdesk.importers.formats.source_workbook import DataOrigin
from tsdesk.importers.import_log import ImportLog, TableIndices
from tsdesk.importers.reader import load_panel

UNUSED, HEADER, TIME, VALUE = range(4)

_MAX_HEAD_ROW_COUNT, _MAX_TAIL_ROW_COUNT, _MAX_COLUMN_COUNT, _MAX_CELL_COUNT = 500, 50, 400, 30_000


@dataclass(frozen=True, eq=False)
class SheetExcerpt:
    """The first and last rows of a sheet, and the role of each cell."""

    row_indices: list[int]
    texts: list[list[str]]
    cell_roles: NDArray[np.int8]
    sheet_shape: tuple[int, int]


@dataclass(frozen=True, eq=False)
class ImportPreview:
    options: ImportOptions
    import_log: ImportLog
    excerpt: SheetExcerpt | None
    source: PanelData | None
    error: Error | None


def preview_import(origin: DataOrigin, options: ImportOptions) -> ImportPreview:
    import_log = ImportLog()
    source = import_error = None
    try:
        source = load_panel(origin, options, import_log)
    except Error as error:
        import_error = error.with_traceback(None)
    sheet = import_log.sheet
    if sheet:
        import_log.inferred_options |= {"separator": sheet.separator, "encoding": sheet.encoding}
    excerpt = _build_excerpt(sheet, import_log.table_indices) if sheet and sheet.cells.cell_types.any() else None
    return ImportPreview(options, replace(import_log, sheet=None, table_indices=None), excerpt, source, import_error)


def preview_join_import(source: PanelData, origin: DataOrigin) -> ImportPreview:
    """Preview a table to join to `source`. In the same workbook, use the first other sheet that is readable."""
    default_preview = preview_import(origin, ImportOptions())
    if str(origin) != source.path:
        return default_preview
    other_sheet_names = (name for name in default_preview.import_log.sheet_names if name != source.choices.sheet)
    previews = (preview_import(origin, ImportOptions(sheet=name)) for name in other_sheet_names)
    result = next((candidate for candidate in previews if candidate.source), default_preview)
    result.import_log.is_routine = False  # so that the user sees which sheet was taken
    return result


def _build_excerpt(sheet: SourceSheet, table_indices: TableIndices | None) -> SheetExcerpt:
    row_count, column_count = sheet.cells.cell_types.shape
    columns = np.arange(min(column_count, _MAX_COLUMN_COUNT))
    head_row_count = min(_MAX_HEAD_ROW_COUNT, _MAX_CELL_COUNT // len(columns))
    rows = np.union1d(
        np.arange(min(row_count, head_row_count)), np.arange(max(row_count - _MAX_TAIL_ROW_COUNT, 0), row_count)
    )
    texts = [[text[:200] for text in sheet.cells[row, : len(columns)].to_texts()] for row in rows]
    cell_roles = np.zeros((len(rows), len(columns)), np.int8)
    if table_indices:
        time_axis, series_axis, view = (
            (columns, rows, cell_roles.T) if table_indices.is_across else (rows, columns, cell_roles)
        )
        is_data, is_header = np.isin(time_axis, table_indices.rows), np.isin(time_axis, table_indices.header_rows)
        is_time, is_value = (
            np.isin(series_axis, table_indices.time_columns),
            np.isin(series_axis, table_indices.columns),
        )
        view[np.ix_(is_header, is_time | is_value)] = HEADER
        view[np.ix_(is_data, is_value)] = VALUE
        view[np.ix_(is_data, is_time)] = TIME
    return SheetExcerpt(rows.tolist(), texts, cell_roles, (row_count, column_count))
