"""A header in which each year spans its quarters, months or half-years, often with columns of totals among them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.parsing.date_fields import Int64Array, parse_date_fields
from tsdesk.data.parsing.keywords import is_period_total
from tsdesk.data.parsing.kinds import BLANK, NUMERIC, PART, PERIOD
from tsdesk.data.parsing.notation import Resolution
from tsdesk.importers.table_detection.headers import get_row_texts
from tsdesk.importers.table_detection.region import MAX_HEADER_ROW_COUNT, CellTexts, SheetRegion

_QUARTER_SPELLINGS = (("i", "ii", "iii", "iv"), ("1st", "2nd", "3rd", "4th"))
_MIN_YEAR, _MAX_YEAR = 1700, 2200


@dataclass(frozen=True)
class YearBands:
    """`region` is the sheet with a year over each period's column, and "Total" over each column of totals."""

    region: SheetRegion
    year_row: int
    part_row: int


def find_year_bands(region: SheetRegion, *, keeps_coarser_periods: bool) -> YearBands | None:
    """With `keeps_coarser_periods`, quarters among months stay periods, so that their frequency can be chosen."""
    texts: dict[tuple[int, int], str] = {}
    header_rows = []
    kinds = region.kinds
    is_candidate = np.count_nonzero(kinds[1:] == PART, axis=1) > 3  # the header of a block further down
    is_candidate[:MAX_HEADER_ROW_COUNT] = True
    for year_row in np.flatnonzero(
        is_candidate & ((kinds[:-1] == NUMERIC) | (kinds[:-1] == PERIOD)).any(axis=1)
    ).tolist():
        part_rows = [row for row in (year_row + 1, year_row + 2) if row < len(kinds) and _may_hold_parts(region, row)]
        if not part_rows or not len(year_columns := _find_year_columns(region, year_row)):
            continue
        if band_texts := _normalize_band(region, year_row, part_rows[0], year_columns, keeps_coarser_periods):
            texts |= band_texts
            header_rows.append((year_row, part_rows[0]))
    return YearBands(region.replace_texts(texts), *header_rows[0]) if header_rows else None


def _may_hold_parts(region: SheetRegion, row: int) -> bool:
    kinds, values = region.kinds[row], region.cells.values[row]
    is_counter = (values[1:] == 2) & (values[:-1] == 1)
    if np.count_nonzero(kinds == PART) > 1 or np.count_nonzero(is_counter) > 1:
        return True
    return any(
        str(text).lower() in ("iii", "3rd") for text in region.cells.texts[row][np.isnan(values) & (kinds != BLANK)]
    )


def _find_year_columns(region: SheetRegion, row: int) -> Int64Array:
    """Return the columns of `row` that hold a year, or none if the row holds any other number."""
    kinds = region.kinds[row]
    columns = np.flatnonzero((kinds == NUMERIC) | (kinds == PERIOD))
    date_fields = parse_date_fields(region.cells[row, columns], region.dialect.language)
    is_year = (
        (date_fields.resolution == Resolution.YEAR) & (date_fields.year >= _MIN_YEAR) & (date_fields.year <= _MAX_YEAR)
    )
    return columns if is_year.all() and not (kinds == PART).any() else columns[:0]


def _read_parts(
    region: SheetRegion, row: int, labels: list[str]
) -> tuple[NDArray[np.int8], Int64Array, dict[int, str]]:
    """Return each column's resolution and period number, and standard labels for quarters such as "III"."""
    date_fields = parse_date_fields(region.cells[row], region.dialect.language)
    is_part = (
        (region.kinds[row] == PART) & (date_fields.part > 0) & np.array([not is_period_total(text) for text in labels])
    )
    resolutions, numbers = np.where(is_part, date_fields.resolution, 0).astype(np.int8), date_fields.part
    if is_part.sum() > 1:
        return resolutions, numbers, {}
    lowercase_labels = [label.lower() for label in labels]
    distinct_labels = set(lowercase_labels)
    for spelling in _QUARTER_SPELLINGS:
        if distinct_labels.issuperset(spelling) and distinct_labels.isdisjoint(("v", "5th")):
            numbers = np.array([spelling.index(label) + 1 if label in spelling else 0 for label in lowercase_labels])
            standard_labels = {column: f"Q{numbers[column]}" for column in np.flatnonzero(numbers).tolist()}
            return ((numbers > 0) * Resolution.QUARTER).astype(np.int8), numbers, standard_labels
    numbers = np.array([int(label) if label.isdecimal() and len(label) < 3 else 0 for label in labels])
    resolution = {4: Resolution.QUARTER, 12: Resolution.MONTH}.get(int(numbers.max()), Resolution.NONE)
    return ((numbers > 0) * resolution).astype(np.int8), numbers, {}


def _normalize_band(
    region: SheetRegion, year_row: int, part_row: int, year_columns: Int64Array, keeps_coarser_periods: bool
) -> CellTexts:
    """Return the replacement texts for one pair of header rows, or none if the years do not span the periods."""
    upper_labels, labels = get_row_texts(region.cells, year_row), get_row_texts(region.cells, part_row)
    resolutions, numbers, standard_labels = _read_parts(region, part_row, labels)
    period_columns = np.flatnonzero((resolutions == resolutions.max()) & (resolutions > 0))
    if len(period_columns) < 2:
        return {}
    first_column = int(period_columns[0])
    first_column -= first_column > 1 and is_period_total(labels[first_column - 1])  # a total before its periods
    year_columns = year_columns[year_columns >= first_column]
    label_columns = _assign_years(year_columns, period_columns, numbers[period_columns])
    if label_columns is None:
        return {}
    texts = {(year_row, column): "" for column in year_columns.tolist()}
    texts |= {(part_row, column): label for column, label in standard_labels.items()}
    for column, label_column in zip(period_columns.tolist(), label_columns.tolist(), strict=True):
        texts[year_row, column] = upper_labels[label_column]
    label_counts = Counter(labels)
    year_labels = {upper_labels[column] for column in year_columns}
    for column in np.setdiff1d(np.arange(first_column, len(labels)), period_columns).tolist():
        label = labels[column]
        if resolutions[column] or label in year_labels:
            is_total = not keeps_coarser_periods
        elif label:
            # An unknown label that is not repeated may be a mistyped month, which must be reported.
            is_total = is_period_total(label) or region.kinds[part_row, column] == PERIOD
            is_total |= label_counts[label] >= max(len(year_labels) - 1, 2) and not label.isdecimal()
            is_total &= column > period_columns[-1] or not _skips_period(column, period_columns, numbers)
        else:
            # A total may span several columns, such as Actual and Budget.
            is_total = bool(upper_labels[column]) or texts.get((year_row, column - 1)) == "Total"
        if is_total:
            texts[year_row, column], texts[part_row, column] = "Total", ""
    return texts


def _skips_period(column: int, period_columns: Int64Array, numbers: Int64Array) -> bool:
    """Whether the periods on either side of `column` are two apart, so that it stands for the one between."""
    index = int(np.searchsorted(period_columns, column))
    return index > 0 and bool(numbers[period_columns[index]] - numbers[period_columns[index - 1]] == 2)


def _assign_years(year_columns: Int64Array, period_columns: Int64Array, numbers: Int64Array) -> Int64Array | None:
    """Return the column of the year for each of `period_columns`, or None if the years do not match the periods."""
    if not len(year_columns):
        return None
    if year_columns[0] <= period_columns[0]:
        return year_columns[np.searchsorted(year_columns, period_columns, "right") - 1]
    # Each year is centred over its periods, or stands over its total. A year starts where the numbers restart.
    for is_start in (np.diff(numbers, prepend=np.inf) < 0, numbers == numbers[0]):
        year_indices = np.searchsorted(period_columns[is_start], year_columns, "right") - 1
        if np.array_equal(year_indices, np.arange(is_start.sum())):
            return year_columns[np.cumsum(is_start) - 1]
    return None
