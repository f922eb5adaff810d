"""Detects a sheet's table from its sequence of periods."""

from dataclasses import replace

import numpy as np

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.cells import SourceSheet, parse_range
from tsdesk.data.parsing.keywords import (
    detect_language,
    detect_time_unit,
    is_identifier_header,
    is_time_header,
    is_total,
    split_words,
)
from tsdesk.data.parsing.kinds import BLANK, NUMERIC, PART, PERIOD, TEXT, classify_cells
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.row_times import DateDialect, RowTimes, parse_row_times
from tsdesk.errors import Error
from tsdesk.importers.table_detection import time_columns
from tsdesk.importers.table_detection.headers import find_header, get_row_texts
from tsdesk.importers.table_detection.orientation import has_time_column, select_orientation
from tsdesk.importers.table_detection.period_headings import add_measure_row, find_period_headings
from tsdesk.importers.table_detection.preamble import rejoin_preamble
from tsdesk.importers.table_detection.region import MAX_HEADER_ROW_COUNT, SheetRegion, TableLayout, format_line_label
from tsdesk.importers.table_detection.rows import TableBody, find_body
from tsdesk.importers.table_detection.year_bands import find_year_bands
from tsdesk.importers.table_detection.year_blocks import add_block_years


def find_layout(sheet: SourceSheet, options: ImportOptions) -> TableLayout | None:
    cells = sheet.cells[parse_range(options.cells)] if options.cells else sheet.cells
    if sheet.has_header_row and options.header_rows is None:
        options = options.replace_options(header_rows=1)

    def build_region(language: str) -> SheetRegion:
        region = SheetRegion(
            cells,
            classify_cells(cells, language),
            False,
            DateDialect(language, options.date_order, sheet.uses_1904_epoch),
        )
        return rejoin_preamble(region) if sheet.separator == " " and options.header_rows is None else region

    if not cells.cell_types.any():
        return None
    region = build_region("en")
    if options.start is not None or options.time == ():
        return find_undated_layout(region, options)
    layout = _find_best_layout(region, options)
    if not _is_complete(layout) and (language := detect_language(list(cells.digit_patterns)[:5000])) != "en":
        localized_layout = _find_best_layout(build_region(language), options)
        layout = (
            localized_layout if localized_layout and (not layout or localized_layout.score >= layout.score) else layout
        )
    if layout and not options.time and not layout.measures and _is_print_date(layout, region):
        layout = None
    return layout or find_undated_layout(region, options)


def _is_print_date(layout: TableLayout, region: SheetRegion) -> bool:
    """Whether the only date found is in the titles of a table that has none."""
    if not layout.times or layout.times.spacing.time_count > 1 or layout.has_parts_across:
        return False
    return len(layout.body.rows) + 3 < int((region.kinds == NUMERIC).any(axis=1).sum())


def _is_complete(layout: TableLayout | None) -> bool:
    """Return whether `layout` is complete, so that a retry with another language's month names is unnecessary."""
    if layout is None or layout.times is None or len(layout.body.skipped_rows) > 3 or not layout.times.valid_mask.all():
        return False
    period_count = layout.times.spacing.time_count
    if layout.times.modal_resolution == Resolution.YEAR:
        return 3 < period_count == len(layout.body.rows) and len(layout.body.numeric_columns) < 6
    return period_count > 3 and not layout.body.other_table_row_count


def _find_best_layout(region: SheetRegion, options: ImportOptions) -> TableLayout | None:
    layout = _find_plain_layout(region, options)
    if options.orientation == "down" or options.time or (layout and has_time_column(layout)):
        return layout
    if options.orientation != "grid" and (banded_layout := _find_banded_layout(region, options)):
        return banded_layout
    if (
        layout
        and layout.region.is_across
        and layout.times
        and layout.times.spacing.time_count == len(layout.body.rows) > 1
    ):
        return add_measure_row(layout)
    measured_layout = _find_measured_layout(region, options)
    if not measured_layout or not layout or not layout.times:
        return add_measure_row(layout) if layout else measured_layout
    is_title_date = layout.times.spacing.time_count < 2 and not layout.has_parts_across
    return measured_layout if is_title_date or len(measured_layout.body.rows) > 1 else layout


def _find_banded_layout(region: SheetRegion, options: ImportOptions) -> TableLayout | None:
    """Find a table whose header has years spanning their periods, or that has one block per year."""
    bands = find_year_bands(region, keeps_coarser_periods=options.frequency is not None)
    dated_region = add_block_years(bands.region if bands else region)
    if dated_region and (layout := find_vertical_layout(dated_region.transpose_region(), options)):
        return layout
    if bands is None:
        return None
    header_rows = list(range(bands.year_row, min(bands.part_row + 2, len(region.kinds))))
    layout = _build_layout(bands.region.transpose_region(), bands.year_row, options, header_rows)
    return layout if layout and len(layout.fields) > 1 else None


def _find_measured_layout(region: SheetRegion, options: ImportOptions) -> TableLayout | None:
    """Find a table under headings such as "Sales 2019"."""
    headings = find_period_headings(region)
    layout = headings and _build_layout(headings.region.transpose_region(), headings.row, options, [headings.row])
    if not headings or not layout or not layout.times:
        return None
    if layout.times.spacing.time_count == 1 and not _is_single_period_table(region, headings.row, layout):
        return None
    return replace(layout, measures=tuple(headings.measures.get(column, "") for column in layout.body.rows.tolist()))


def _is_single_period_table(region: SheetRegion, header_row: int, layout: TableLayout) -> bool:
    """Whether the rows under a heading such as "Budget 2027" are items or parts of the year, and not unread dates."""
    names, kinds = get_row_texts(region.cells, header_row), region.kinds[layout.body.numeric_columns]
    label_columns = [column for column in range(int(layout.body.rows[0])) if kinds[:, column].any()]
    if any(detect_time_unit(names[column]) or np.mean(kinds[:, column] == PART) > 0.6 for column in label_columns):
        return True
    are_items = all(names[column] and not is_time_header(names[column]) for column in label_columns)
    return are_items and bool((kinds[:, label_columns] == TEXT).all(axis=0).any()) and not layout.body.skipped_rows


def _find_plain_layout(region: SheetRegion, options: ImportOptions) -> TableLayout | None:
    down = None if options.orientation == "across" else find_vertical_layout(region, options)
    if options.orientation == "down" or (down and options.time):
        return down
    first_row = int(down.body.rows[0]) if down else len(region.kinds)
    if down and down.score > max(region.kinds.shape[1], 12) and not (region.kinds[:first_row] == PERIOD).any():
        has_numeric_headings = np.count_nonzero(region.kinds[down.header.rows] == NUMERIC) > 2
        if has_time_column(down) or not has_numeric_headings:
            return down
    across = find_vertical_layout(region.transpose_region(), options)
    return across if options.orientation == "across" else select_orientation(down, across)


def find_vertical_layout(region: SheetRegion, options: ImportOptions) -> TableLayout | None:
    """Return the highest-scoring table in which time runs down `region`."""
    max_column_count = MAX_HEADER_ROW_COUNT if region.is_across else region.kinds.shape[1]
    if region.is_across and options.header_rows and not options.orientation:
        max_column_count = options.header_rows
    if options.time:
        requested_columns = [_find_column_by_name(region, name) for name in options.time]
        if None in requested_columns and not region.is_across and options.orientation != "grid":
            raise Error(f'There is no column "{options.time[requested_columns.index(None)]}" to take the time from.')
        allowed_columns = [column for column in requested_columns if column is not None]
        layouts = [_build_layout(region, column, options, allowed_columns) for column in allowed_columns]
        return max(filter(None, layouts), key=lambda layout: layout.score, default=None)
    best = None
    date_columns = time_columns.find_date_columns(region.kinds[:, :max_column_count])
    for time_column in date_columns:
        best = _select_better_layout(best, _build_layout(region, time_column, options), time_column)
    if best and best.score > 12 and 2 * len(best.body.rows) > len(region.kinds):
        return best
    numeric_columns = [
        column
        for column in time_columns.find_numeric_time_columns(region.cells, region.kinds, max_column_count)
        if column not in date_columns
    ]
    for time_column in numeric_columns[:8]:
        best = _select_better_layout(best, _build_layout(region, time_column, options), time_column)
    return best


def _select_better_layout(
    best: TableLayout | None, candidate: TableLayout | None, time_column: int
) -> TableLayout | None:
    """Prefer `best`, unless `candidate` scores much higher or its header names a time or a start."""
    if not best or not candidate:
        return best or candidate
    start_words = {"start", "from", "begin", "von"} & set(split_words(candidate.header.names[time_column]))
    end_words = {"end", "to", "bis"} & set(split_words(best.header.names[best.roles["main"]]))
    has_time_name = is_time_header(candidate.header.names[time_column]) and not is_time_header(
        best.header.names[best.roles["main"]]
    )
    is_numeric = best.region.kinds[best.body.rows[0], best.roles["main"]] == NUMERIC
    if has_time_name and is_numeric and best.header.names[best.roles["main"]] and candidate.score >= 0.9 * best.score:
        return candidate  # the first column's numbers only resemble years or day numbers
    is_after_values = (
        best.body.numeric_columns and best.roles["main"] < min(best.body.numeric_columns) < time_column - 1
    )
    return (
        candidate
        if candidate.score > best.score * (0.9 if start_words and end_words else 4 if is_after_values else 1.5)
        else best
    )


def _find_column_by_name(region: SheetRegion, name: str) -> int | None:
    for row in range(min(len(region.kinds), MAX_HEADER_ROW_COUNT)):
        texts = [text.casefold() for text in get_row_texts(region.cells, row)]
        if name.casefold() in texts:
            return texts.index(name.casefold())
    labels = [format_line_label(region, column) for column in range(min(region.kinds.shape[1], 1000))]
    return next((column for column, label in enumerate(labels) if name in (label, label.split()[1])), None)


def _build_layout(
    region: SheetRegion, time_column: int, options: ImportOptions, allowed_columns: list[int] | None = None
) -> TableLayout | None:
    cells, kinds, language = region.cells, region.kinds, region.dialect.language
    dated_mask = time_columns.find_dated_rows(cells[:, time_column], kinds[:, time_column], language)
    header_row_count = None if region.is_across else options.header_rows
    dated_mask[: header_row_count or 0] = False
    body = find_body(cells, kinds, time_column, dated_mask)
    if body and region.is_across:  # numbers above the row of periods belong to the titles
        body = replace(body, numeric_columns=[column for column in body.numeric_columns if column > time_column])
    if body is None or not len(body.rows) or (region.is_across and not body.numeric_columns):
        return None
    if (
        len(body.rows) > 2
        and np.count_nonzero(dated_mask[body.rows]) == 1
        and (kinds[body.rows, time_column] == PERIOD).any()
    ):  # a print date
        return None
    rows = body.row_selector
    header = find_header(cells, kinds, int(body.rows[0]), time_column, body.numeric_columns, header_row_count)
    body_cells, time_kinds = cells[rows], kinds[rows, time_column]
    fields = {
        "main": body_cells[:, time_column].forward_fill() if (time_kinds == BLANK).any() else body_cells[:, time_column]
    }
    roles = {"main": time_column}
    if np.count_nonzero(time_kinds == PART) > len(time_kinds) / 3:
        # In Q1, Q2, Q3, Q4, 2019, each year follows its periods as the heading of their total.
        step = -1 if time_kinds[0] == PART and time_kinds[-1] in (NUMERIC, PERIOD) and time_kinds[-2] == PART else 1
        years = time_columns.forward_fill_years(cells[::step, time_column], language)[::step]
        fields = {"main": years[rows], "month": fields["main"]}
    times = parse_row_times(fields, region.dialect)
    if not times.valid_mask.any():
        return None
    candidate_columns = [column for column in (allowed_columns or range(kinds.shape[1])) if column != time_column]
    if options.keys and not region.is_across:  # a requested key column is never part of the time
        candidate_columns = [column for column in candidate_columns if header.names[column] not in options.keys]
    if len(fields) == 1:
        # Where time runs across, a row of periods starts with the heading of the labels, such as "Product".
        names = [name if is_time_header(name) or not region.is_across else "" for name in header.names]
        roles |= time_columns.find_time_components(
            body_cells, kinds[rows], names, candidate_columns, time_column, times
        )
    if len(roles) > 1:
        finest_role = list(roles)[-1]
        for role, column in list(roles.items())[1:]:
            is_sparse = role != finest_role or np.mean(kinds[rows, column] == BLANK) > 0.4
            fields[role] = body_cells[:, column].forward_fill() if is_sparse else body_cells[:, column]
        times = parse_row_times(fields, region.dialect)
        numeric_columns = [column for column in body.numeric_columns if column not in roles.values()]
        body = replace(body, numeric_columns=numeric_columns)
        header = find_header(cells, kinds, int(body.rows[0]), time_column, numeric_columns, header_row_count)
    is_numeric = np.count_nonzero(time_kinds == NUMERIC) > np.count_nonzero(
        (time_kinds == PERIOD) | (time_kinds == PART)
    )
    layout = TableLayout(region, body, header, roles, fields, times)
    return (
        layout
        if times.valid_mask.any() and (not is_numeric or allowed_columns or _are_numbers_periods(layout))
        else None
    )


def _are_numbers_periods(layout: TableLayout) -> bool:
    """Whether the plain numbers in the layout's time column are periods, and not values or codes."""
    assert layout.times
    region, time_column, times = layout.region, layout.roles["main"], layout.times
    name = layout.header.names[time_column]
    if region.is_across and times.modal_resolution == Resolution.YEAR and is_identifier_header(name):
        name = "Item"  # "SKU" heads the labels below it, and does not name the row of years
    preceding_values = (
        region.cells.values[layout.body.rows, column] for column in layout.body.numeric_columns if column < time_column
    )
    is_first = all(time_columns.is_row_numbers(values, "", False) for values in preceding_values)
    # A column of totals headed "Year" follows the months or quarters that it adds up.
    follows_parts = not is_first and (region.kinds[layout.header.rows, :time_column] == PART).any()
    if follows_parts and not _has_consecutive_years(times):
        return False
    if region.is_across and times.modal_resolution == Resolution.YEAR and _has_consecutive_years(times):
        is_part = region.kinds[:, layout.body.numeric_columns] == PART
        if is_part.size and (is_part.mean(axis=1) > 0.6).any():
            return True  # years over a column of months or quarters, on either side
    return time_columns.are_plausible_periods(times, layout.fields["main"].values, name, is_first)


def _has_consecutive_years(times: RowTimes) -> bool:
    years = np.unique(times.seconds[times.valid_mask].astype("M8[s]").astype("M8[Y]").astype(np.int64))
    return bool(times.valid_mask.all() and np.ptp(years) < 2 * len(years) and len(years) > 1)


def find_undated_layout(region: SheetRegion, options: ImportOptions) -> TableLayout | None:
    """Return a layout for the longest run of rows with numbers."""
    region = region.transpose_region() if options.orientation == "across" else region
    data_mask = (region.kinds == NUMERIC).any(axis=1)
    if not data_mask.any() and np.count_nonzero(region.kinds.any(axis=1)) > 1:
        data_mask = region.kinds.any(axis=1) & (np.cumsum(region.kinds.any(axis=1)) > 1)  # text alone, under its header
    data_mask[: options.header_rows or 0] = False
    rows = np.flatnonzero(data_mask)
    if not len(rows):
        return None
    text_mask = ~data_mask & (region.kinds == TEXT).any(axis=1) & (rows[0] < np.arange(len(data_mask)))
    blocks = np.cumsum(text_mask & (np.count_nonzero(region.kinds == TEXT, axis=1) > 1))[rows]
    rows = rows[blocks == np.argmax(np.bincount(blocks))]
    has_total_row = any(is_total(text) for text in region.cells.texts[rows[-1]][region.kinds[rows[-1]] == TEXT])
    body_rows = np.arange(rows[0], rows[-1] + 1 - has_total_row)
    if not len(body_rows):
        return None
    numeric_columns = np.flatnonzero((region.kinds[body_rows] == NUMERIC).any(axis=0)).tolist()
    header = find_header(
        region.cells,
        region.kinds,
        int(body_rows[0]),
        min(numeric_columns, default=0),
        numeric_columns,
        options.header_rows,
    )
    return TableLayout(
        region, TableBody(body_rows, numeric_columns, [int(rows[-1])] * has_total_row, 0), header, {}, {}, None
    )
