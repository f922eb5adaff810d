"""Converts columns of cells to numbers or categories."""

import re
import unicodedata

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.data.column_values import ColumnValues, to_categorical
from tsdesk.data.import_options import DecimalMark, ImportOptions
from tsdesk.data.parsing.cells import LABEL, NUMBER, PROSE, UNSAVED, Cells, SourceSheet
from tsdesk.data.parsing.keywords import is_identifier_header, quote_text
from tsdesk.data.parsing.numbers import NumberColumn, is_missing_marker
from tsdesk.data.unit_types import Unit
from tsdesk.errors import AmbiguousOptionError, Error, OptionValue
from tsdesk.formatting import format_count, format_list
from tsdesk.importers.column_units import find_unparsed_cells, read_durations, read_percentages
from tsdesk.importers.import_log import ImportLog

# Weather and climate files write these where a reading is missing.
_SENTINEL_VALUES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999)
# Headings of codes that `names_identifier` misses, because they are one word or do not end with the key word.
_CODE_HEADING = re.compile(
    r"(?:post(?:al)?|zip|area|bar|item|product|stock|sort)[ _-]?code|postleitzahl|code[ _]postal|c[oó]digo"
    r"|phone(?![ _]?[a-z])"
    r"|(?:order|invoice|customer|account|serial|part|phone)(?:number|no|id)\b|^(?:plz|cep|ean|upc|isbn|gtin|tel|fax)$",
    re.IGNORECASE,
)
_MAX_NORMALIZED_LEVEL_COUNT = 50_000
_BOOLEAN_LABELS = {"true": "TRUE", "false": "FALSE", "wahr": "TRUE", "falsch": "FALSE", "vrai": "TRUE", "faux": "FALSE"}


def read_values(
    columns: dict[str, Cells],
    sheet: SourceSheet,
    options: ImportOptions,
    import_log: ImportLog,
    *,
    has_mixed_units: bool = False,
) -> tuple[dict[str, ColumnValues], dict[str, Unit]]:
    """Return the values of each column, and the unit of each that is not a plain number or text."""
    validate_formula_results(columns)
    number_columns = {
        name: NumberColumn(cells, requires_single_unit=not has_mixed_units) for name, cells in columns.items()
    }
    values: dict[str, ColumnValues] = {}
    units: dict[str, Unit] = {}
    for name, column in number_columns.items():
        if not is_identifier_header(name) and (durations := read_durations(name, column, import_log)):
            if _validate_durations(name, column, durations[0], options, import_log):
                values[name], units[name] = durations
            else:
                values[name] = build_categorical(column.cells.to_texts())
    numeric_columns = {
        name: column
        for name, column in number_columns.items()
        if name not in values and _is_numeric(name, column, options, import_log)
    }
    marks = _infer_decimal_marks(numeric_columns, sheet, options, import_log)
    _log_number_formats(numeric_columns, import_log)
    for name, column in numeric_columns.items():
        values[name] = array = _parse_numeric_column(name, column, marks[name], options, import_log)
        holds_all_measures = has_mixed_units and (len(numeric_columns) == 1 or "value" in name.casefold())
        unit = read_percentages(
            name,
            column,
            array,
            import_log,
            keep_fractions=options.percentages == "fraction",
            has_mixed_units=holds_all_measures,
        )
        if unit != "number":
            units[name] = unit
    return {
        name: values[name] if name in values else build_categorical(cells.to_texts()) for name, cells in columns.items()
    }, units


def _validate_durations(
    name: str, column: NumberColumn, durations: NDArray[np.float64], options: ImportOptions, import_log: ImportLog
) -> bool:
    """Whether to read the column as durations, given the cells in it that are not."""
    unparsed = find_unparsed_cells(column, durations)
    if len(unparsed) and options.unreadable != "gap":
        return _resolve_unreadable(name, column.cells, [unparsed], len(durations), options, import_log)
    _log_missing_values(name, column.cells, [*column.word_groups, *([unparsed] if len(unparsed) else [])], import_log)
    return True


def build_categorical(texts: NDArray[np.object_]) -> pd.Categorical:
    """Return sorted categories. Variants in case, spacing or a final full stop map to the most frequent one."""
    codes, distinct_texts = pd.factorize(texts)
    if len(distinct_texts) > _MAX_NORMALIZED_LEVEL_COUNT:  # free text or identifiers
        return pd.Categorical.from_codes(codes, distinct_texts).set_categories(distinct_texts[distinct_texts != ""])
    canonical_texts: dict[str, str] = {}
    normalized_texts = [_normalize_level(text) if len(text) > 1 else text for text in distinct_texts]
    for code in np.argsort(-np.bincount(codes, minlength=len(distinct_texts)), kind="stable"):
        canonical_texts.setdefault(
            normalized_texts[code], _BOOLEAN_LABELS.get(normalized_texts[code], distinct_texts[code])
        )
    levels = sorted(set(canonical_texts.values()) - {""})
    level_codes = {level: code for code, level in enumerate(levels)}
    return pd.Categorical.from_codes(
        np.array([level_codes.get(canonical_texts[text], -1) for text in normalized_texts], int)[codes], levels
    )


def remove_missing_markers(values: pd.Categorical) -> pd.Categorical:
    """Set markers such as NA to missing. Single characters, "none" and "nil" are valid categories."""
    markers = [
        text
        for text in values.categories
        if len(text) > 1 and text.lower() not in ("none", "nil") and is_missing_marker(text)
    ]
    return values.remove_categories(markers) if markers else values


def _normalize_level(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def validate_formula_results(columns: dict[str, Cells]) -> None:
    for name, cells in columns.items():
        if not len(unsaved_indices := np.flatnonzero(cells.cell_types == UNSAVED)):
            continue
        cell_range = ":".join(
            dict.fromkeys([cells.get_address(unsaved_indices[0]), cells.get_address(unsaved_indices[-1])])
        )
        raise Error(
            f"{name} ({cell_range}) holds formulas with no saved results. "
            "Open the workbook in your spreadsheet program, let it recalculate, and save it."
        )


def _is_numeric(name: str, column: NumberColumn, options: ImportOptions, import_log: ImportLog) -> bool:
    cells = column.cells
    word_count, unreadable_count = (sum(map(len, groups)) for groups in (column.word_groups, column.unparsable_groups))
    if (
        not column.number_count
        or (cells.cell_types == LABEL).any()
        or column.number_count < unreadable_count
        or column.number_count < word_count / 4
    ):
        return False
    # Codes such as 00123 or 85123A only look like numbers.
    has_code_format = (
        word_count
        or unreadable_count
        or any(style.suffix or re.match(r"0\d", cells.texts[indices[0]]) for style, _, indices in column.format_groups)
    )
    if (has_code_format and (is_identifier_header(name) or _CODE_HEADING.search(name))) or (
        word_count > column.number_count and (len(column.word_groups) > 2 or (cells.cell_types == PROSE).any())
    ):
        return False
    if (
        any(len(cells.get_text(indices[0])) == 1 for indices in column.word_groups)
        and np.count_nonzero(cells.values == 0) == column.number_count
    ):
        return False  # codes such as 0, a and b
    if not unreadable_count or options.unreadable == "gap":
        return True
    return _resolve_unreadable(name, cells, column.unparsable_groups, column.number_count, options, import_log)


def _resolve_unreadable(
    name: str,
    cells: Cells,
    groups: list[NDArray[np.int64]],
    number_count: int,
    options: ImportOptions,
    import_log: ImportLog,
) -> bool:
    """Return False if the unreadable cells in `groups` make the column text; else raise `AmbiguousOptionError`."""
    unreadable_count = sum(map(len, groups))
    first_index = min(int(positions[0]) for positions in groups)
    example = f"{quote_text(cells.get_text(first_index))} in {cells.get_address(first_index)}"
    if options.unreadable == "text" or unreadable_count > max(5, 0.2 * number_count):
        import_log.add_note(f"Read {name} as text, because of cells such as {example}.")
        return False
    others_text = f", nor are {format_count(unreadable_count - 1, 'other cell')}" if unreadable_count > 2 else ""
    raise AmbiguousOptionError(
        f"In {name}, {example} is not a number like the rest{others_text}. "
        "Correct it, or say what to do with such cells.",
        "unreadable",
        [OptionValue("Leave them as gaps", "gap"), OptionValue(f"Read {name} as text", "text")],
    )


def _infer_decimal_marks(
    columns: dict[str, NumberColumn], sheet: SourceSheet, options: ImportOptions, import_log: ImportLog
) -> dict[str, DecimalMark]:
    """Infer each column's decimal mark from its own numbers, or else from the other columns."""
    unambiguous_marks = {name: column.infer_decimal_mark() for name, column in columns.items()}
    file_marks = set(filter(None, unambiguous_marks.values()))
    marks: dict[str, DecimalMark] = {}
    used_marks = set()
    for name, column in columns.items():
        ambiguous_index = column.find_ambiguous_index()
        if unambiguous_marks[name] or ambiguous_index is None:
            marks[name] = unambiguous_marks[name] or "."
        elif options.decimal or len(file_marks) == 1:
            marks[name] = options.decimal or next(iter(file_marks))
        else:
            marks[name] = _resolve_ambiguous_mark(name, column, ambiguous_index, sheet, import_log)
        if ambiguous_index is not None or unambiguous_marks[name]:
            used_marks.add(marks[name])
    if len(used_marks) == 1:
        import_log.inferred_options["decimal"] = used_marks.pop()
    if "," in marks.values():
        import_log.add_note("Commas in numbers mark the decimals.", is_routine=bool(file_marks))
    return marks


def _resolve_ambiguous_mark(
    name: str, column: NumberColumn, ambiguous_index: int, sheet: SourceSheet, import_log: ImportLog
) -> DecimalMark:
    text = column.cells.get_text(ambiguous_index)
    cell_mark: DecimalMark = "," if "," in text else "."
    opposite_mark: DecimalMark = "." if cell_mark == "," else ","
    currencies = "".join(number_format.currency for number_format, _, _ in column.format_groups)
    # Where the comma is the decimal mark, spreadsheets separate fields with semicolons.
    numeric_values = np.abs(column.cells.values[column.cells.cell_types == NUMBER])
    if len(numeric_values) > 2:  # the workbook's real numbers show the size to expect
        as_decimal = abs(column.parse_values(cell_mark)[ambiguous_index])
        mark = opposite_mark if np.median(numeric_values) > 30 * as_decimal else cell_mark
    elif column.has_thousands_separator() and not sheet.has_header_row:
        mark = opposite_mark
    elif (
        sheet.has_header_row
        or sheet.separator == ","
        or (cell_mark == "," and ("$" in currencies or "£" in currencies))
    ):
        mark = "."
    elif sheet.separator == ";" and cell_mark == ",":
        mark = ","
    elif sheet.separator == " " and cell_mark == ".":
        mark = "."
    else:
        digits = re.sub(r"[^\d.,]", "", text)
        raise AmbiguousOptionError(
            f"In {name}, does the {'comma' if cell_mark == ',' else 'point'} in {text} mark thousands or decimals?",
            "decimal",
            [
                OptionValue(f"Thousands: the value is {digits.replace(cell_mark, '')}", opposite_mark),
                OptionValue(f"Decimals: the value is about {round(float(digits.replace(cell_mark, '.')))}", cell_mark),
            ],
        )
    if (mark, cell_mark) != (".", "."):
        import_log.add_note(f"In {name}, {text} is read as {'a decimal' if mark == cell_mark else 'thousands'}.")
    return mark


def _is_sentinel(name: str, values: NDArray[np.float64], minimum: float, options: ImportOptions) -> bool:
    """Return whether `minimum` marks missing values. A real -999 has other large negative values, or is no outlier."""
    other_values = values[values > minimum]
    if options.stand_ins or not len(other_values):
        return options.stand_ins != "keep"
    if other_values.min() < max(minimum * 0.6, -100):
        return False
    if other_values.min() - minimum > np.ptp(other_values) or (
        other_values.min() >= 0 and np.count_nonzero(values == minimum) > 2
    ):
        return True
    option_values = [OptionValue("It is missing", "gap"), OptionValue("It is a real value", "keep")]
    raise AmbiguousOptionError(
        f"In {name}, is {minimum:g} a real value, or does it stand for a missing one?", "stand_ins", option_values
    )


def _parse_numeric_column(
    name: str, column: NumberColumn, mark: DecimalMark, options: ImportOptions, import_log: ImportLog
) -> NDArray[np.float64]:
    values = column.parse_values(mark)
    minimum = np.fmin.reduce(values)
    has_negative_amounts = any(
        number_format.currency or number_format.suffix
        for number_format, _, _ in column.format_groups
        if number_format.factor < 0
    )
    if minimum in _SENTINEL_VALUES and not has_negative_amounts and _is_sentinel(name, values, minimum, options):
        values[values == minimum] = np.nan
        import_log.inferred_options["stand_ins"] = "gap"
        import_log.add_note(f"Values of {minimum:g} stand for gaps.")
    infinite_mask = np.isinf(values)
    values[infinite_mask] = np.nan
    missing_groups = [
        *column.word_groups,
        *column.unparsable_groups,
        *([np.flatnonzero(infinite_mask)] if infinite_mask.any() else []),
    ]
    _log_missing_values(name, column.cells, missing_groups, import_log)
    return values


def _log_missing_values(name: str, cells: Cells, groups: list[NDArray[np.int64]], import_log: ImportLog) -> None:
    if groups:
        examples = format_list(
            (f"{quote_text(cells.get_text(group[0]))} ({cells.get_address(group[0])})" for group in groups), 2
        )
        import_log.add_note(
            f"In {name}, {format_count(sum(map(len, groups)), 'cell')} without a number became gaps: {examples}."
        )


def _log_number_formats(columns: dict[str, NumberColumn], import_log: ImportLog) -> None:
    styles: dict[str, dict[str, None]] = {}
    for name, column in columns.items():
        for number_format, _, _ in column.format_groups:
            if abs(number_format.factor) == 0.5:
                style = '"less than" values such as <1 are read as half of the bound'
            elif number_format.suffix in column.suffix_exponents:
                style = "letters such as K and M multiply the number"
            elif number_format.suffix:
                style = (
                    "1.5% is read as 1.5"
                    if number_format.suffix == "%"
                    else "units and flags after numbers are ignored"
                )
            else:
                continue
            styles.setdefault(style, {})[name] = None
    for style, names in styles.items():
        import_log.add_note(f"In {format_list(names, 3)}, {style}.")


def match_key_value(values: ColumnValues, requested_value: str) -> NDArray[np.bool_]:
    """Return a mask of the `values` that equal `requested_value`, ignoring case and leading zeros."""
    column = to_categorical(values)
    spellings = {
        requested_value.strip().casefold(),
        requested_value.lstrip("0") if requested_value.isdigit() else requested_value,
    }
    matches = [level for level in column.categories if level.casefold() in spellings]
    return np.asarray(column.isin([requested_value] if requested_value in matches else matches[:1]))
