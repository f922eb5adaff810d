"""Selects the sheets of a workbook that hold the data."""

import numpy as np

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.cells import SourceSheet
from tsdesk.data.parsing.keywords import load_month_names, quote_text, split_words
from tsdesk.errors import AmbiguousOptionError, Error, OptionValue
from tsdesk.formatting import format_list
from tsdesk.importers.formats.source_workbook import SourceWorkbook
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.table_detection.detector import find_layout
from tsdesk.importers.table_detection.region import TableLayout

SheetLayout = tuple[SourceSheet, TableLayout]


def select_sheets(workbook: SourceWorkbook, options: ImportOptions, import_log: ImportLog) -> list[SheetLayout]:
    """Return the sheet with the longest series, then any that continue it, as with one sheet per year."""
    import_log.sheet_names = workbook.sheet_names
    sheet_layouts, errors = [], []
    for name in _get_candidate_sheet_names(workbook, options):
        try:
            sheet = workbook.read_sheet(name)
            import_log.sheet = import_log.sheet or sheet
            if layout := find_layout(sheet, options):
                sheet_layouts.append((sheet, layout))
        except Error as error:
            errors.append(error)
    tables = [pair for pair in sheet_layouts if pair[1].score >= 3]
    if errors and not tables:
        raise errors[0]
    if not sheet_layouts:
        raise build_no_data_error(workbook, import_log.sheet, options)
    best = max(
        sheet_layouts,
        key=lambda pair: (
            pair[1].score,
            len(pair[1].body.rows) * len(pair[1].body.numeric_columns) * (not pair[1].score),
        ),
    )
    import_log.sheet = best[0]
    selected = [best, *_find_continuation_sheets(best, sheet_layouts)]
    if len(selected) > 1:
        import_log.add_note(
            f"Read the sheets {format_list(quote_text(sheet.name) for sheet, _ in selected)} as one table."
        )
    elif len(workbook.sheet_names) > 1:
        import_log.inferred_options["sheet"] = best[0].name
    if other_names := [
        quote_text(sheet.name)
        for sheet, _ in tables
        if all(sheet is not selected_sheet for selected_sheet, _ in selected)
    ]:
        import_log.add_note(
            f"Read the sheet {quote_text(best[0].name)}. There is also data on {format_list(other_names)}."
        )
    for sheet_error in errors:
        import_log.add_note(str(sheet_error))
    return selected


def _get_candidate_sheet_names(workbook: SourceWorkbook, options: ImportOptions) -> list[str]:
    if options.sheet is None or not workbook.sheet_names:
        return workbook.visible_sheet_names
    names = [name for name in workbook.sheet_names if name.strip().casefold() == options.sheet.strip().casefold()]
    if not names:
        option_values = [OptionValue(name, name) for name in workbook.sheet_names]
        raise AmbiguousOptionError(
            f'{workbook.name} has no sheet "{options.sheet}". Which one should be read?', "sheet", option_values
        )
    return names


def _find_continuation_sheets(best: SheetLayout, sheet_layouts: list[SheetLayout]) -> list[SheetLayout]:
    """Return the sheets with the same header as `best`, a number or month in their name, and disjoint times."""
    matching = [pair for pair in sheet_layouts if pair[1].times and pair[1].header.names == best[1].header.names]
    if len(matching) < 2 or not all(_has_period_in_name(sheet.name) for sheet, _ in matching):
        return []
    spans = sorted(
        (times.min(), times.max())
        for times in (layout.times.seconds[layout.times.valid_mask] for _, layout in matching if layout.times)
    )
    return [pair for pair in matching if pair is not best] if (np.diff(np.ravel(spans))[1::2] > 0).all() else []


def _has_period_in_name(name: str) -> bool:
    return any(char.isdigit() for char in name) or not load_month_names("en").keys().isdisjoint(split_words(name))


def build_no_data_error(workbook: SourceWorkbook, sheet: SourceSheet | None, options: ImportOptions) -> Error:
    if options.cells:
        return Error(f"There are no figures in the cells {options.cells}. Choose another range.")
    if sheet is None or not sheet.cells.cell_types.any():
        return Error(
            f"{quote_text(options.sheet) if options.sheet else workbook.name} is empty: there is nothing to import."
        )
    return Error(f"{workbook.name} has no rows of figures. A table needs a column of dates and a column of numbers.")
