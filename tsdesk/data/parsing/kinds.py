"""A fast classification of every cell, used for table detection."""

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.parsing.cells import CellFormat, Cells
from tsdesk.data.parsing.clock_columns import is_duration_line
from tsdesk.data.parsing.durations import is_duration_pattern
from tsdesk.data.parsing.identifiers import find_identifier_cells
from tsdesk.data.parsing.keywords import WORD_PATTERN
from tsdesk.data.parsing.notation import Resolution, detect_date_format
from tsdesk.data.parsing.numbers import detect_number_format, is_missing_marker

# PART is a month, quarter or week with no year.
BLANK, MISSING_MARKER, TEXT, NUMERIC, PERIOD, PART, CLOCK = range(7)
CellKinds = NDArray[np.int8]

_MAX_SAMPLE_SIZE = 500
_KINDS_BY_CELL_TYPE = [BLANK, NUMERIC, PERIOD, TEXT, NUMERIC, TEXT]  # indexed by cell type


def classify_cells(cells: Cells, language: str) -> CellKinds:
    kinds_by_type = _KINDS_BY_CELL_TYPE + [
        _classify_digit_pattern(digit_pattern, language) for digit_pattern in cells.digit_patterns
    ]
    kinds = np.array(kinds_by_type, np.int8)[cells.cell_types]
    for digit_pattern, cell_type in cells.digit_patterns.items():
        if (
            kinds_by_type[cell_type] == PERIOD
            and (mask := find_identifier_cells(cells, digit_pattern, language)) is not None
        ):
            kinds[mask] = TEXT
    if any(":" in digit_pattern for digit_pattern in cells.digit_patterns):
        # From 1,000 hours, the text of a workbook's time has the digit pattern of a date.
        kinds[(cells.formats == CellFormat.HOURS) | (cells.formats == CellFormat.MINUTES)] = CLOCK
        if kinds.ndim == 2 and (kinds == CLOCK).any():
            has_numbers = bool((kinds == NUMERIC).any())
            _mark_durations(cells, kinds, has_numbers)
            if len(kinds) <= _MAX_SAMPLE_SIZE:
                _mark_durations(cells.map_arrays(np.transpose), kinds.T, has_numbers)
    return kinds


def _mark_durations(cells: Cells, kinds: CellKinds, has_numbers: bool) -> None:
    """Change CLOCK to NUMERIC in the columns that hold durations."""
    for column_index in np.flatnonzero(np.count_nonzero(kinds == CLOCK, axis=0) > 2):
        row_indices = np.flatnonzero(kinds[:, column_index] == CLOCK)
        labels = np.flatnonzero(np.isin(kinds[: row_indices[0], column_index], (TEXT, PART)))
        heading = cells.get_text((labels[-1], column_index)) if len(labels) else ""
        if is_duration_line(cells[row_indices[:_MAX_SAMPLE_SIZE], column_index], heading, has_numbers):
            kinds[row_indices, column_index] = NUMERIC


def _classify_digit_pattern(digit_pattern: str, language: str) -> int:
    number_format = detect_number_format(digit_pattern) if "0" in digit_pattern or "-" in digit_pattern else None
    if number_format and not WORD_PATTERN.search(number_format.suffix):
        return PERIOD if digit_pattern == "0000 [YR0000]" else NUMERIC
    notation = detect_date_format(digit_pattern, language)
    # 2020p and 12M are numbers by default: only their column can show them to be periods.
    if number_format and (
        not notation
        or (len(number_format.suffix) < 3 and notation.resolution != Resolution.QUARTER and digit_pattern.isascii())
    ):
        return NUMERIC
    if notation:
        return PERIOD if notation.has_year else CLOCK if notation.resolution == Resolution.CLOCK else PART
    if is_duration_pattern(digit_pattern):
        return CLOCK if ":" in digit_pattern else NUMERIC
    return MISSING_MARKER if is_missing_marker(digit_pattern) else TEXT
