"""Extracts named columns of cells, with one row per time, from a layout in any orientation."""

from dataclasses import dataclass, field, replace

import numpy as np

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, parse_date_fields
from tsdesk.data.parsing.keywords import deduplicate_names, is_time_header, is_total
from tsdesk.data.parsing.kinds import BLANK, CLOCK, MISSING_MARKER, NUMERIC, PART, PERIOD, TEXT
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.row_times import RowTimes, parse_row_times
from tsdesk.formatting import format_list
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.table_detection import time_columns
from tsdesk.importers.table_detection.headers import find_table_title, get_row_texts
from tsdesk.importers.table_detection.region import TableLayout, format_line_label
from tsdesk.importers.table_detection.wide import read_wide_table


@dataclass(frozen=True)
class ExtractedTable:
    times: RowTimes | None
    fields: dict[str, Cells]  # the cells that the times came from
    time_name: str
    columns: dict[str, Cells]
    used_columns: list[int]  # column indices in the layout's region
    labels: dict[str, np.ndarray] = field(default_factory=dict)  # text from the margins, one per row
    next_table_column: int | None = None  # the column at which another table starts


def extract_table(layout: TableLayout, options: ImportOptions, import_log: ImportLog) -> ExtractedTable:
    region, row_selector = layout.region, layout.body.row_selector
    cells, kinds = region.cells[row_selector], region.kinds[row_selector]
    stop = _find_next_table_column(layout, cells, kinds)
    start = _find_first_line(layout, kinds) if region.is_across else 0
    used_columns = [
        column
        for column in range(start, stop or kinds.shape[1])
        if column not in layout.roles.values()
        and _is_data_column(layout, cells[:, column], kinds[:, column], column, import_log)
    ]
    time_name = layout.header.names[layout.roles["main"]] if len(layout.roles) == 1 and not region.is_across else ""
    time_name = time_name if is_time_header(time_name) and len(time_name) < 30 else ""
    table = ExtractedTable(layout.times, layout.fields, time_name, {}, used_columns, next_table_column=stop)
    if (
        options.orientation in (None, "grid")
        and not layout.measures
        and (grid := _unpivot_grid(layout, table, cells, import_log))
    ):
        return grid
    import_log.inferred_options.setdefault("orientation", "across" if region.is_across else "down")
    if region.is_across:
        import_log.add_note("Time runs across the columns.")
        wide = read_wide_table(layout, cells, used_columns, options, import_log)
        return ExtractedTable(wide.times, wide.fields, time_name, wide.columns, wide.used_columns, wide.labels, stop)
    default_name = "Value" if len(used_columns) == 1 else ""
    names = deduplicate_names(
        [layout.header.names[column] or default_name or format_line_label(region, column) for column in used_columns]
    )
    columns = {name: cells[:, column] for name, column in zip(names, used_columns, strict=True)}
    return replace(table, columns=columns, labels=_read_section_labels(layout))


def _find_first_line(layout: TableLayout, kinds: np.ndarray) -> int:
    """For time across, skip the title rows above the periods, unless they distinguish repeated periods."""
    start = min(layout.roles.values(), default=0)
    has_repeated_periods = layout.times is not None and layout.times.spacing.time_count < 0.7 * len(kinds)
    while has_repeated_periods and start and np.count_nonzero(kinds[:, start - 1]) > 1:
        start -= 1
    return start


def _find_next_table_column(layout: TableLayout, cells: Cells, kinds: np.ndarray) -> int | None:
    """Return the first column of other dates that follows an empty column or repeats the time column's name."""
    if not layout.roles or not layout.body.numeric_columns:
        return None
    time_column, names = layout.roles["main"], layout.header.names
    first_column = max(time_column, layout.body.numeric_columns[0]) + 1
    period_counts = np.count_nonzero(kinds[:500, first_column:] == PERIOD, axis=0)
    has_same_name = np.array([bool(name) and name == names[time_column] for name in names[first_column:]], bool)
    for column in (np.flatnonzero((period_counts > 1) | has_same_name) + first_column).tolist():
        is_separate = (
            layout.region.is_across or has_same_name[column - first_column] or not kinds[:500, column - 1].any()
        )
        if is_separate and time_columns.has_different_times(
            cells[:, time_column], cells[:, column], layout.region.dialect.language
        ):
            return int(column)
    return None


def _is_data_column(layout: TableLayout, cells: Cells, kinds: np.ndarray, column: int, import_log: ImportLog) -> bool:
    kind_counts = np.bincount(kinds[:: len(kinds) // 5000 + 1], minlength=7)
    name = layout.header.names[column]
    if (
        kind_counts[PERIOD] + kind_counts[CLOCK] * ("clock" in layout.roles)
        > kind_counts[NUMERIC] + kind_counts[TEXT] + kind_counts[PART]
    ):
        return False
    if not kind_counts[NUMERIC] and not (kinds > MISSING_MARKER).any():
        if name and not layout.region.is_across:
            import_log.add_note(f"Left out {name}, which is empty.")
        return False
    if layout.roles and np.array_equal(cells.values[:500], layout.fields["main"].values[:500]):
        return False
    numeric_columns = layout.body.numeric_columns
    is_leading = (
        len(numeric_columns) > 1
        and column == numeric_columns[0] < layout.roles.get("main", 0)
        and not layout.region.is_across
    )
    is_leading = is_leading and bool(layout.header.names[numeric_columns[1]])
    if len(numeric_columns) > 1 and time_columns.is_row_numbers(cells.values, name, is_leading):
        import_log.add_note("Left out the row numbers.", is_routine=True)
        return False
    if layout.region.is_across and not kind_counts[NUMERIC] and kind_counts.sum() - kind_counts[BLANK] < 2:
        return False  # a footnote
    # Remarks beside a table have no header.
    return (
        bool(name)
        or kind_counts[BLANK] < 0.8 * kind_counts.sum()
        or column in layout.body.numeric_columns
        or kind_counts[TEXT] > 2
    )


def _read_section_labels(layout: TableLayout) -> dict[str, np.ndarray]:
    """Return the headings between blocks of rows, such as shop names, if the times restart under each."""
    rows, kinds = layout.body.rows, layout.region.kinds
    starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    if len(starts) < 2 or layout.times is None or layout.times.spacing.time_count > 0.85 * len(rows):
        return {}
    headings = []
    for start in starts:
        preceding_rows = range(rows[start] - 1, rows[start - 1] if start else -1, -1)
        title_rows = [row for row in preceding_rows if np.count_nonzero(kinds[row]) == 1 and (kinds[row] == TEXT).any()]
        header_rows = [
            row
            for row in preceding_rows
            if np.count_nonzero(kinds[row] == TEXT) > 1 and not (kinds[row] == NUMERIC).any()
        ]
        header_rows = [row for row in header_rows if get_row_texts(layout.region.cells, row) != layout.header.names]
        if title_rows or header_rows:
            headings.append(" ".join(get_row_texts(layout.region.cells, (title_rows or header_rows)[0])).strip())
        else:
            headings.append(headings[-1] if headings else "")
    sizes = np.diff(starts, append=len(rows))
    return {"Section": np.repeat(np.array(headings, object), sizes)} if len(set(headings)) > 1 else {}


def _unpivot_grid(
    layout: TableLayout, table: ExtractedTable, cells: Cells, import_log: ImportLog
) -> ExtractedTable | None:
    """Convert a grid, such as years by months or days by half-hours, to one row per time."""
    subperiod_header = _find_subperiod_header(layout, table.used_columns) if layout.times else None
    if subperiod_header is None:
        return None
    region = layout.region
    role, row, part_columns = subperiod_header
    group_names = get_row_texts(region.cells, row - 1, forward_fill=True) if row else [""] * region.kinds.shape[1]
    groups: dict[str, list[int]] = {}
    has_repeated_parts = len({region.cells.get_text((row, column)) for column in part_columns}) < len(part_columns)
    for column in part_columns:
        groups.setdefault(group_names[column] if has_repeated_parts else "", []).append(column)
    first_group = next(iter(groups.values()))
    if any(len(group) != len(first_group) for group in groups.values()):
        return None
    rows = np.repeat(np.arange(len(cells)), len(first_group))
    fields = {name: line[rows] for name, line in layout.fields.items()}
    fields[role] = region.cells[row, np.tile(first_group, len(cells))]
    sheet = region.transpose_region() if region.is_across else region
    title = find_table_title(sheet.cells, sheet.kinds, layout.roles["main"] if region.is_across else row)
    columns = {name or title: cells[:, group].map_arrays(np.ravel) for name, group in groups.items()}
    label_columns = [
        column
        for column in table.used_columns
        if column < part_columns[0]
        and not region.is_across
        and not is_total(layout.header.names[column])
        and region.kinds[row, column] != PART
    ]
    columns |= {
        layout.header.names[column] or format_line_label(region, column): cells[rows, column]
        for column in label_columns
    }
    import_log.inferred_options["orientation"] = "grid"
    import_log.add_note("Time runs both down and across, so the grid was unfolded into one series.")
    unfolded_columns = {*part_columns, *label_columns}
    if excluded_names := [
        layout.header.names[column] for column in table.used_columns if column not in unfolded_columns
    ]:
        import_log.add_note(
            f"Left out {format_list(filter(None, excluded_names))}." if any(excluded_names) else "Left out the totals."
        )
    times = parse_row_times(fields, region.dialect)
    labels = {name: texts[rows] for name, texts in _read_section_labels(layout).items()}
    return replace(
        table,
        times=times,
        fields=fields,
        time_name="",
        columns=columns,
        used_columns=label_columns + part_columns,
        labels=labels,
    )


def _find_subperiod_header(layout: TableLayout, used_columns: list[int]) -> tuple[str, int, list[int]] | None:
    """Return the role, row index and columns of a header row that subdivides each row's period."""
    assert layout.times
    region, resolution, first_row = layout.region, layout.times.modal_resolution, int(layout.body.rows[0])
    if len(used_columns) < 2 or (
        resolution == Resolution.DAY and (layout.times.seconds[layout.times.valid_mask][:500] % SECONDS_PER_DAY).any()
    ):
        return None
    for row in dict.fromkeys([*layout.header.rows, *range(first_row - 1, max(first_row - 3, -1), -1)]):
        row_cells, kinds = region.cells[row], region.kinds[row]
        if numbered_header := _match_numbered_header(row_cells, used_columns, resolution):
            return numbered_header[0], row, numbered_header[1]
        if resolution == Resolution.YEAR and np.count_nonzero(kinds == PART) > 1:
            resolutions = np.where(kinds == PART, parse_date_fields(row_cells, region.dialect.language).resolution, 0)
            part_columns = np.flatnonzero(resolutions == resolutions.max()).tolist()
            if len(part_columns) > 2 or (len(part_columns) == 2 and resolutions.max() == Resolution.HALF):
                return "month", row, part_columns
        if resolution == Resolution.DAY and np.count_nonzero(kinds == CLOCK) > 3:
            return "clock", row, np.flatnonzero(kinds == CLOCK).tolist()
    return None


def _match_numbered_header(
    row_cells: Cells, used_columns: list[int], resolution: Resolution
) -> tuple[str, list[int]] | None:
    """Return the role and indices of columns headed by consecutive numbers, such as 1 to 12, 31 or 48."""
    columns = np.flatnonzero(row_cells.values <= 100)
    if (
        len(restarts := np.flatnonzero(np.diff(row_cells.values[columns]) != 1))
        and columns[restarts[0] + 1] > used_columns[-1]
    ):
        columns = columns[: restarts[0] + 1]  # the rest number footnotes
    roles = {
        Resolution.YEAR: {12: "month", 52: "week", 53: "week"},
        Resolution.MONTH: {31: "day"},
        Resolution.DAY: {24: "hour", 48: "slot", 96: "slot"},
    }
    role = roles.get(resolution, {}).get(len(columns))
    is_consecutive = role and row_cells.values[columns[0]] in (0, 1) and (np.diff(row_cells.values[columns]) == 1).all()
    return (role, columns.tolist()) if role and is_consecutive else None
