"""Imports a file, pasted cells or a DataFrame as regular time series."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.data.import_options import ImportOptions, parse_import_options
from tsdesk.data.panel_data import PanelData
from tsdesk.data.parsing.keywords import quote_text
from tsdesk.data.parsing.kinds import NUMERIC
from tsdesk.errors import AmbiguousOptionError, OptionValue
from tsdesk.formatting import format_count, format_list
from tsdesk.importers.cell_range import find_table_range
from tsdesk.importers.formats.source_workbook import DataOrigin, SourceWorkbook, open_workbook
from tsdesk.importers.import_log import ImportLog, TableIndices
from tsdesk.importers.panel_builder import build_panel_data
from tsdesk.importers.records import Records, build_records, merge_records
from tsdesk.importers.regularization import regularize_records
from tsdesk.importers.table_detection.detector import TableLayout, find_vertical_layout, format_line_label
from tsdesk.importers.table_detection.sheets import build_no_data_error, select_sheets
from tsdesk.importers.table_detection.table import ExtractedTable, extract_table

_SAVED_INFERRED_OPTIONS = ("sheet", "orientation", "date_order", "decimal", "keys", "spread")


def read(origin: DataOrigin, **options: Any) -> Dataset:
    """Read one series from a path or a DataFrame. The keywords are the fields of `ImportOptions`."""
    return require_single_series(load_panel_from_mapping(origin, options)).build_dataset()


def load_panel_from_mapping(origin: DataOrigin, options: Mapping[str, Any]) -> PanelData:
    """Call `load_panel` with plain `options`. An `AmbiguousOptionError` names the option to set."""
    try:
        return load_panel(origin, parse_import_options(options))
    except AmbiguousOptionError as option_error:
        raise _add_option_hint(option_error) from None


def require_single_series(source: PanelData) -> PanelData:
    """Return `source`, or raise `AmbiguousOptionError` if it holds several series."""
    if len(source.keys) < 2:
        return source
    raise _add_option_hint(build_series_selection_error(source))


def build_series_selection_error(source: PanelData) -> AmbiguousOptionError:
    option_values = [OptionValue(", ".join(key), dict(zip(source.key_names, key, strict=True))) for key in source.keys]
    message = (
        f"{source.name} holds {len(option_values):,} series, told apart by {format_list(source.key_names)}. Which one?"
    )
    return AmbiguousOptionError(message, "key", option_values)


def _add_option_hint(option_error: AmbiguousOptionError) -> AmbiguousOptionError:
    if option_error.option == "start":
        hint = 'Set the options start and frequency, such as start="2020-01", frequency="monthly".'
    elif option_error.option == "key":
        hint = f"Set the option key, such as key={option_error.choices[0].value}."
    else:
        values_text = "; ".join(f'"{choice.value}" ({choice.label})' for choice in option_error.choices[:12])
        hint = f"Set the option {option_error.option} to one of: {values_text}."
    return AmbiguousOptionError(f"{option_error} {hint}", option_error.option, option_error.choices)


def load_panel(
    origin: DataOrigin, options: ImportOptions | None = None, import_log: ImportLog | None = None
) -> PanelData:
    """Read every series in `origin`. `import_log` is updated in place, even if an error is raised."""
    options, import_log = options or ImportOptions(), import_log or ImportLog()
    workbook = open_workbook(origin, options)
    records, time_name = read_records(workbook, options, import_log)
    regularized = regularize_records(records, options, import_log)
    if not regularized.records.numbers:
        raise AmbiguousOptionError(
            "The table has dates but no numbers. Should the rows in each period be counted?",
            "aggregate",
            [OptionValue("Count the rows", "sum")],
        )
    inferred_options = {
        name: import_log.inferred_options[name]
        for name in _SAVED_INFERRED_OPTIONS
        if import_log.inferred_options.get(name)
    }
    saved_options = options.replace_options(
        **{name: value for name, value in inferred_options.items() if getattr(options, name) is None}
    )
    table_cells = find_table_range(options, import_log)
    source = build_panel_data(workbook.name, workbook.path, saved_options, regularized, time_name, import_log.notes)
    return msgspec.structs.replace(source, table_cells=table_cells)


def read_records(
    workbook: SourceWorkbook, options: ImportOptions, import_log: ImportLog, requires_numbers: bool = True
) -> tuple[Records, str]:
    """Return the records of the workbook's table, and the name of its time column."""
    (sheet, layout), *continuations = select_sheets(workbook, options, import_log)
    if requires_numbers and layout.times is None and not layout.body.numeric_columns:
        raise build_no_data_error(workbook, sheet, options)
    table = extract_table(layout, options, import_log)
    _log_table_layout(layout, table, import_log)
    parts = [build_records(layout, table, sheet, options, import_log)]
    adjacent_layout: TableLayout | None = layout
    adjacent_table = table
    while adjacent_layout and adjacent_table.next_table_column and len(parts) < 200:
        if adjacent_layout := find_vertical_layout(
            adjacent_layout.region.slice_from_column(adjacent_table.next_table_column),
            options.replace_options(time=None),
        ):
            adjacent_table = extract_table(adjacent_layout, options, import_log)
            parts.append(build_records(adjacent_layout, adjacent_table, sheet, options, import_log))
            import_log.add_note("Combined tables that each have their own dates.")
    for next_sheet, next_layout in continuations:
        parts.append(
            build_records(next_layout, extract_table(next_layout, options, import_log), next_sheet, options, import_log)
        )
    return merge_records(parts), table.time_name


def _log_table_layout(layout: TableLayout, table: ExtractedTable, import_log: ImportLog) -> None:
    """Record the table's indices in `import_log`, with notes on the content that was excluded."""
    region, body, header = layout.region, layout.body, layout.header
    time_columns = list(layout.roles.values())
    top, left = region.cells.get_sheet_position((0, 0))[:: -1 if region.is_across else 1]
    import_log.table_indices = TableIndices(
        region.is_across,
        body.rows + top,
        [column + left for column in table.used_columns],
        [column + left for column in time_columns],
        [row + top for row in header.rows],
    )
    column_indices = range(min(region.kinds.shape[1], 60 if region.is_across else 500))
    names = {
        index: (not region.is_across and header.names[index]) or format_line_label(region, index)
        for index in column_indices
    }
    import_log.time_names = [name for index, name in names.items() if region.kinds[body.rows[:500], index].any()]
    import_log.column_names = import_log.column_names or [*table.labels, *table.columns]
    import_log.inferred_options["time"] = tuple(names.get(index, "") for index in time_columns)
    if len(time_columns) > 1 and not region.is_across:
        import_log.add_note(f"The time comes from {format_list(import_log.inferred_options['time'])}.")
    noun = "column" if region.is_across else "row"
    preceding_row = int(body.rows[0]) - 1  # perhaps a first row whose date is mistyped
    has_undated_first_row = preceding_row - 1 == max(header.rows, default=-2) and bool(
        (region.kinds[preceding_row] == NUMERIC).any()
    )
    if skipped_rows := [preceding_row] * (has_undated_first_row and preceding_row > 0) + body.skipped_rows:
        labels = dict.fromkeys(region.cells.get_text((row, (time_columns or [0])[0])) for row in skipped_rows[:50])
        examples = f": {format_list(map(quote_text, filter(None, labels)), 3)}" if any(labels) else ""
        import_log.add_note(f"Left out {format_count(len(skipped_rows), noun)} of totals or remarks{examples}.")
    if body.other_table_row_count > 2:
        import_log.add_note(
            f"Left out another table of {format_count(body.other_table_row_count, noun)}. Set the range of "
            f"cells to read it."
        )
    nonempty_row_count = np.count_nonzero(region.kinds.any(axis=1))
    if (
        nonempty_row_count > len(body.rows) + len(skipped_rows) + body.other_table_row_count + min(len(header.rows), 1)
        and not region.is_across
    ):
        import_log.add_note(
            "Left out titles and notes around the table." if len(header.rows) < 2 else "Joined the header rows."
        )
    if not header.rows and not region.is_across:
        import_log.add_note("The columns have no names in the file.")
