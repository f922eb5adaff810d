"""The table around a selected cell range, and the extension of that range when the table grows."""

import numpy as np

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.panel_data import PanelData
from tsdesk.data.parsing.cells import Cells, format_column_letters, parse_range
from tsdesk.data.parsing.keywords import is_total, quote_text
from tsdesk.data.parsing.kinds import BLANK, MISSING_MARKER, NUMERIC, PERIOD, TEXT, CellKinds, classify_cells
from tsdesk.formatting import format_count, format_list
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.table_detection.detector import TableLayout, find_layout


def find_table_range(options: ImportOptions, import_log: ImportLog) -> str | None:
    """Return `options.cells`, extended down and right to its table's edges. Log the data that the range excludes."""
    sheet = import_log.sheet
    if not options.cells or sheet is None or (layout := find_layout(sheet, options)) is None:
        return None
    rows, columns = parse_range(options.cells)
    # From here on, a row is a line along which time is constant: a sheet column if time runs across.
    is_across = layout.region.is_across
    cells = sheet.cells[rows.start :, columns.start :]
    cells = cells.map_arrays(np.transpose) if is_across else cells
    kinds = classify_cells(cells, layout.region.dialect.language)
    selected_row_count, selected_column_count = layout.region.kinds.shape

    def format_range(row_count: int, column_count: int) -> str:
        height, width = (column_count, row_count) if is_across else (row_count, column_count)
        return _format_range(rows.start, columns.start, rows.start + height, columns.start + width)

    data_rows, table_stop = _find_data_rows(cells[:, :selected_column_count], kinds[:, :selected_column_count], layout)
    row_count = max(selected_row_count, int(data_rows[data_rows < table_stop].max(initial=-1)) + 1)
    if row_count > selected_row_count and layout.times:
        extended_layout = find_layout(
            sheet, options.replace_options(cells=format_range(row_count, selected_column_count))
        )
        row_count = max(selected_row_count, _find_restart(extended_layout, selected_row_count) or row_count)
    column_count = _find_column_stop(cells, kinds, layout)
    row_noun, column_noun = ("column", "row") if is_across else ("row", "column")
    if excluded_row_count := int(np.count_nonzero(data_rows >= selected_row_count)):
        import_log.add_note(
            f"Did not read {format_count(excluded_row_count, row_noun)} of data after the range of cells."
        )
    if column_count > selected_column_count:
        header_row = max(layout.header.rows, default=0)
        names = (
            quote_text(cells.get_text((header_row, index))) for index in range(selected_column_count, column_count)
        )
        import_log.add_note(f"Did not read the {column_noun}s next to the range of cells: {format_list(names)}.")
    return format_range(row_count, column_count)


def _format_range(top: int, left: int, row_stop: int | None, column_stop: int) -> str:
    return f"{format_column_letters(left)}{top + 1}:{format_column_letters(column_stop - 1)}{row_stop or ''}"


def _find_data_rows(cells: Cells, kinds: CellKinds, layout: TableLayout) -> tuple[np.ndarray, int]:
    """Return the data rows between the body's end and the next header, and the first title or remark row there."""
    body_rows, time_columns = layout.body.rows, list(layout.roles.values())
    start = int(body_rows[-1]) + 1
    value_columns = layout.body.numeric_columns or list(range(kinds.shape[1]))
    value_kinds = kinds[start:, value_columns]
    has_values = (value_kinds == NUMERIC if layout.body.numeric_columns else value_kinds != BLANK).any(axis=1)
    data_mask = has_values.copy()
    for column in time_columns:
        data_mask &= np.isin(kinds[start:, column], np.unique(kinds[body_rows, column]))
    label_column = (time_columns or [0])[0]
    has_text = np.isin(kinds[start:], (TEXT, MISSING_MARKER))
    stop = len(kinds)
    is_labelled = kinds[start:, label_column] == TEXT if time_columns else False
    for row in np.flatnonzero(
        has_text.any(axis=1) & (~data_mask | is_labelled | (kinds[start:, label_column] != PERIOD))
    ):
        label = cells.get_text((start + row, label_column))
        if is_total(label or " ".join(cells.texts[start + row][has_text[row]])):
            data_mask[row] = False
        elif has_values[row] and kinds[start + row, label_column] == TEXT and time_columns:
            # A mistyped date stays in the table if data follows it, so that the reader names its cell.
            data_mask[row] = any(map(str.isdigit, label)) and bool(data_mask[row + 1 : row + 2].any())
            stop = stop if data_mask[row] else min(stop, start + int(row))
        elif not data_mask[row] and kinds[start + row, label_column] in (TEXT, MISSING_MARKER, BLANK):
            stop = min(stop, start + int(row))
            if (value_kinds[row] == TEXT).any():
                data_mask[row:] = False
                break
    return np.flatnonzero(data_mask) + start, stop


def _find_restart(layout: TableLayout | None, first_row: int) -> int | None:
    """Return the stop row of the data before the first break, from `first_row` on, after which dates repeat."""
    if layout is None or layout.times is None:
        return first_row
    rows, times = layout.body.rows[layout.times.valid_mask], layout.times.seconds[layout.times.valid_mask]
    is_covered = (times[1:] <= np.maximum.accumulate(times)[:-1]) & (times[1:] >= np.minimum.accumulate(times)[:-1])
    is_restart = (np.diff(rows) > 1) & is_covered
    if is_restart[rows[1:] < first_row].any():  # the selected table itself has a block for each series
        return None
    return int(rows[np.argmax(is_restart)]) + 1 if is_restart.any() else None


def _find_column_stop(cells: Cells, kinds: CellKinds, layout: TableLayout) -> int:
    """Return the stop index of the named numeric columns adjacent to the selection."""
    stop = layout.region.kinds.shape[1]
    while layout.header.rows and stop < kinds.shape[1]:
        name = " ".join(cells.get_text((row, stop)) for row in layout.header.rows).strip()
        value_kinds = kinds[layout.body.rows[0] :, stop]
        body_kinds = kinds[layout.body.rows, stop]
        is_adjacent = kinds[layout.body.rows, stop - 1].any()
        has_numbers = (value_kinds == NUMERIC).any() and not np.isin(body_kinds, (PERIOD, TEXT)).any()
        if not name or is_total(name) or not has_numbers or not is_adjacent:
            break
        stop += 1
    return stop


def extend_range(old: PanelData, new: PanelData) -> str | None:
    """Return the range for `new`, moving each edge that was on the old table's edge to the new table's edge.

    Return None if no edge moves. Projects of format 1 have no `table_cells`, so only their time edge moves.
    """
    if not old.choices.cells or new.choices.cells != old.choices.cells or not new.table_cells:
        return None
    selection, new_table = parse_range(old.choices.cells), parse_range(new.table_cells)
    time_axis = int(new.choices.orientation == "across")
    stops = [edge.stop for edge in selection]
    for axis, stop in enumerate(stops):
        if stop is None:
            continue
        if parse_range(old.table_cells)[axis].stop <= stop if old.table_cells else axis == time_axis:
            stops[axis] = max(stop, new_table[axis].stop)
    if stops == [edge.stop for edge in selection]:
        return None
    return _format_range(selection[0].start, selection[1].start, stops[0], stops[1])
