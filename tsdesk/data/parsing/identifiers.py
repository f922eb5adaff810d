"""Detection of identifiers such as "I2999" and "P1040", whose digit pattern is also that of a period label."""

import re

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.parsing.cells import TEXT, Cells
from tsdesk.data.parsing.keywords import is_entity_header
from tsdesk.data.parsing.notation import DateFormat, Resolution, detect_date_format

_MAX_SAMPLE_SIZE = 500
_MAX_IMPLAUSIBLE_FRACTION = 0.25
_MIN_YEAR, _MAX_YEAR = 1600, 2200
_PREFIXED_NUMBER = re.compile(r"[^\W\d_]{1,3}[\W_]?0")
_LETTER_AND_NUMBER = re.compile(r"[^\W\d_][\W_]?0+")


def find_identifier_cells(cells: Cells, digit_pattern: str, language: str) -> NDArray[np.bool_] | None:
    """Return a mask of the cells with `digit_pattern` that are identifiers, or None if the pattern cannot be one."""
    notation = detect_date_format(digit_pattern, language) if _PREFIXED_NUMBER.match(digit_pattern) else None
    if (
        notation is None
        or "year" not in notation.spans
        or (notation.part and notation.resolution != Resolution.QUARTER)
    ):
        return None  # a month name, as in "Jan 1500", is always a period
    mask: NDArray[np.bool_] = cells.cell_types == cells.digit_patterns[digit_pattern]
    if not mask.any() or _are_implausible_periods(cells.texts[mask], notation):
        return mask
    if mask.ndim != 2 or not _LETTER_AND_NUMBER.fullmatch(digit_pattern):
        return None
    # The values A1990 to A2029 could be years, so the header decides.
    is_entity_column = mask.any(axis=0)
    for column_index in np.flatnonzero(is_entity_column):
        header_index = (int(np.argmax(mask[:, column_index])) - 1, column_index)
        has_header = header_index[0] >= 0 and cells.cell_types[header_index] >= TEXT
        is_entity_column[column_index] = has_header and is_entity_header(cells.get_text(header_index))
    return np.asarray(mask & is_entity_column)


def _are_implausible_periods(texts: NDArray[np.object_], notation: DateFormat) -> bool:
    sample = texts[:: len(texts) // _MAX_SAMPLE_SIZE + 1]
    year_start, year_stop = notation.spans["year"]
    years = np.array([int(text[year_start:year_stop]) for text in sample])
    if year_stop - year_start == 4:
        return bool(np.mean((years < _MIN_YEAR) | (years > _MAX_YEAR)) > _MAX_IMPLAUSIBLE_FRACTION)
    part_start, part_stop = notation.spans.get("part", (0, 0))
    if part_stop != year_start:
        return False
    # P1040 could be period 10 of 2040. Real labels cover most of a year's 13 periods before they cover many years.
    parts = np.array([int(text[part_start:part_stop]) for text in sample])
    has_invalid_parts = np.mean((parts < 1) | (parts > 13)) > _MAX_IMPLAUSIBLE_FRACTION
    return bool(has_invalid_parts or len(np.unique(years)) > 3 * len(np.unique(parts)))
