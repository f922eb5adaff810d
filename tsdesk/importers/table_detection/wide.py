"""A table in which time runs across, with one item per row of the sheet."""

from dataclasses import dataclass, replace

import numpy as np

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.cells import EMPTY, Cells
from tsdesk.data.parsing.keywords import deduplicate_names, is_only_total, is_total, quote_text
from tsdesk.data.parsing.kinds import classify_cells
from tsdesk.data.row_times import RowTimes, parse_row_times
from tsdesk.formatting import format_count, format_list
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.table_detection import time_columns
from tsdesk.importers.table_detection.labels import RowLabels, build_series_names, read_row_labels
from tsdesk.importers.table_detection.region import TableLayout, format_line_label
from tsdesk.importers.table_detection.subtotals import find_subtotals

_MAX_SPREAD_ROW_COUNT = 50  # rows that become columns; more become series to switch between


@dataclass(frozen=True)
class WideTable:
    times: RowTimes | None
    fields: dict[str, Cells]
    columns: dict[str, Cells]
    used_columns: list[int]
    labels: dict[str, np.ndarray]


def read_wide_table(
    layout: TableLayout, cells: Cells, used_columns: list[int], options: ImportOptions, import_log: ImportLog
) -> WideTable:
    """`cells` has the rows of the layout's body, and `used_columns` its data columns. Both are transposed."""
    used_columns, labels = _drop_totals(layout, cells, used_columns, options, import_log)
    import_log.column_names = list(labels.columns)
    is_spread = options.spread
    if is_spread is None:
        is_spread = len(used_columns) <= _MAX_SPREAD_ROW_COUNT
        is_spread &= _get_requested_names(options).isdisjoint(name.casefold() for name in labels.columns)
    if layout.measures:
        table = _unpivot_items(layout, cells, used_columns, labels)
        if any(layout.measures):
            import_log.add_note(f"Took the periods from the headings of {format_list(table.columns)}.")
        if len(table.columns) > 1 or len(table.fields) > 1 or len(used_columns) == 1 or not is_spread:
            return table
    elif labels.columns and layout.times is not None and not is_spread:
        return _unpivot_items(layout, cells, used_columns, labels)
    names = build_series_names(labels) or [""] * len(used_columns)
    names = deduplicate_names(
        [name or format_line_label(layout.region, index) for name, index in zip(names, used_columns, strict=True)]
    )
    if len(used_columns) > 1:
        # Repeated periods have keys of their own, such as Actual and Budget, which a saved `spread` would also spread.
        if layout.times is None or layout.times.spacing.time_count == np.count_nonzero(layout.times.valid_mask):
            import_log.inferred_options["spread"] = True
        _log_unused_labels(labels, names, import_log)
    columns = {name: cells[:, index] for name, index in zip(names, used_columns, strict=True)}
    return WideTable(layout.times, layout.fields, columns, used_columns, {})


def _get_requested_names(options: ImportOptions) -> set[str]:
    return {name.casefold() for name in (*dict(options.key), *(options.keys or ()))}


def _log_unused_labels(labels: RowLabels, series_names: list[str], import_log: ImportLog) -> None:
    unused_names = [
        name
        for name, texts in labels.columns.items()
        if len(set(texts)) > 1
        and not all(text in series_name for text, series_name in zip(texts, series_names, strict=True))
    ]
    if unused_names:
        import_log.add_note(
            f"Each row is a column. To keep {format_list(unused_names)} as attributes, switch between the "
            f"series instead.",
            is_routine=True,
        )


def _drop_totals(
    layout: TableLayout, cells: Cells, used_columns: list[int], options: ImportOptions, import_log: ImportLog
) -> tuple[list[int], RowLabels]:
    """Return the `used_columns` that are not totals of the others, and their labels."""
    requested_names = _get_requested_names(options)
    labels = read_row_labels(layout, used_columns, requested_names)
    if not labels.columns:
        return used_columns, labels
    row_names = [" ".join(filter(None, texts)) for texts in labels.row_texts]
    grand_totals = {index for index, name in enumerate(row_names) if is_only_total(name) and labels.is_top_level(index)}
    dropped_indices = (
        set() if options.cells or options.key or len(grand_totals) >= len(used_columns) - 1 else grand_totals
    )
    if dropped_indices:
        import_log.add_note("Left out the total row. Set the range of cells to keep it.")
    parents: dict[int, int] = {}
    if options.subtotals != "keep" and not any(is_total(value) for _, value in options.key):
        subtotals = find_subtotals(
            labels.row_texts,
            labels.group_names,
            cells[:, used_columns],
            keeps_statement_lines=len(used_columns) <= _MAX_SPREAD_ROW_COUNT,
        )
        indices = sorted(subtotals.indices - grand_totals)
        if indices and len(indices) + len(grand_totals) < len(used_columns):
            dropped_indices, parents = dropped_indices | set(indices), subtotals.parents
            import_log.inferred_options["subtotals"] = "drop"
            examples = format_list(
                (
                    quote_text(row_names[index] or format_line_label(layout.region, used_columns[index]))
                    for index in indices
                ),
                3,
            )
            import_log.add_note(f"Left out {format_count(len(indices), 'subtotal row')}: {examples}.")
    if not dropped_indices:
        return used_columns, labels
    remaining = [column for index, column in enumerate(used_columns) if index not in dropped_indices]
    parent_columns = {used_columns[child]: used_columns[parent] for child, parent in parents.items()}
    return remaining, read_row_labels(layout, remaining, requested_names, parent_columns)


def _unpivot_items(layout: TableLayout, cells: Cells, used_columns: list[int], labels: RowLabels) -> WideTable:
    """Return one row per item and period, with a column for each measure and the item's labels."""
    assert layout.times
    figure_columns = set(layout.body.numeric_columns)
    items = np.flatnonzero([column in figure_columns for column in used_columns])
    period_rows, rows_by_measure = _align_measures(layout)
    if layout.measures:  # in time order, should the items be the months of a fiscal year
        periods, item_indices = np.repeat(np.arange(len(period_rows)), len(items)), np.tile(items, len(period_rows))
    else:
        periods, item_indices = np.tile(np.arange(len(period_rows)), len(items)), np.repeat(items, len(period_rows))
    sheet_columns = np.array(used_columns)[item_indices]
    columns = {}
    for measure, rows in rows_by_measure.items():
        columns[measure] = values = cells[rows[periods], sheet_columns]
        is_absent = rows[periods] < 0
        values.cell_types[is_absent], values.values[is_absent] = EMPTY, np.nan
    table = WideTable(
        layout.times[period_rows[periods]],
        {role: line[period_rows[periods]] for role, line in layout.fields.items()},
        columns,
        [used_columns[item] for item in items],
        {name: np.array(texts, object)[item_indices] for name, texts in labels.columns.items()},
    )
    return _add_time_labels(layout, table, labels, sheet_columns) if layout.measures else table


def _align_measures(layout: TableLayout) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return a body row for each distinct period, and each measure's body row in that period, or -1."""
    assert layout.times
    if not layout.measures:
        rows = np.arange(len(layout.body.rows))
        return rows, {"Value": rows}
    _, period_rows, period_indices = np.unique(layout.times.seconds, return_index=True, return_inverse=True)
    rows_by_measure: dict[str, np.ndarray] = {}
    spellings: dict[str, str] = {}
    for row, measure in enumerate(layout.measures):
        name = spellings.setdefault(measure.casefold(), measure or "Value")
        while (rows := rows_by_measure.setdefault(name, np.full(len(period_rows), -1)))[period_indices[row]] >= 0:
            name = deduplicate_names([*rows_by_measure, name])[-1]  # a repeated heading
        rows[period_indices[row]] = row
    return period_rows, rows_by_measure


def _add_time_labels(layout: TableLayout, table: WideTable, labels: RowLabels, sheet_columns: np.ndarray) -> WideTable:
    """Move the labels that divide the headings' periods, such as months under "Sales 2019", into the time."""
    assert table.times
    names, dialect = list(labels.lines), layout.region.dialect
    label_cells = layout.region.cells[np.array([0, *labels.lines.values()])[None, :], sheet_columns[:, None]]
    kinds = classify_cells(label_cells, dialect.language)
    roles = time_columns.find_time_components(
        label_cells, kinds, ["", *names], list(range(1, len(names) + 1)), 0, table.times
    )
    if not roles:
        return table
    fields = table.fields | {role: label_cells[:, column].forward_fill() for role, column in roles.items()}
    time_names = {names[column - 1] for column in roles.values()}
    other_labels = {name: texts for name, texts in table.labels.items() if name not in time_names}
    return replace(table, times=parse_row_times(fields, dialect), fields=fields, labels=other_labels)
