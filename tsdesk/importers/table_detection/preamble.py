"""The prose above a space-separated table, which the separator has split into one cell per word."""

import numpy as np

from tsdesk.data.parsing.keywords import is_time_header
from tsdesk.data.parsing.kinds import CLOCK, MISSING_MARKER, NUMERIC, PART, PERIOD
from tsdesk.importers.table_detection.headers import get_row_texts
from tsdesk.importers.table_detection.region import SheetRegion

_MAX_PREAMBLE_ROW_COUNT = 500
_COMMENT_MARKS = ("#", "%", "//", "*")
_MIN_SENTENCE_WORD_COUNT = 4


def rejoin_preamble(region: SheetRegion) -> SheetRegion:
    """Move each line of the preamble into its first cell, so that its words cannot become column names."""
    kinds = region.kinds[: _MAX_PREAMBLE_ROW_COUNT + 100]
    word_counts = np.count_nonzero(kinds, axis=1)
    is_data = np.isin(kinds, (NUMERIC, PERIOD, PART, CLOCK, MISSING_MARKER)).sum(axis=1) > 0.6 * word_counts
    is_data &= (kinds == NUMERIC).any(axis=1) & (word_counts > 1)
    run_starts = np.flatnonzero(is_data[:-2] & is_data[1:-1] & is_data[2:])
    if not len(run_starts):
        return region
    first_data_row = int(run_starts[0])
    data_word_counts = word_counts[first_data_row:][is_data[first_data_row:]]
    typical_word_count, max_word_count = int(np.median(data_word_counts)), int(data_word_counts.max())
    lines = [list(filter(None, get_row_texts(region.cells, row))) for row in range(first_data_row)]
    header_rows = [row for row, line in enumerate(lines) if _is_header(line, typical_word_count)]
    prose_rows = [row for row, line in enumerate(lines) if _is_prose(line, max_word_count)]
    header_row = max(header_rows, default=first_data_row)
    preamble_row_count = max((row + 1 for row in prose_rows if row < header_row), default=0)
    replacements = {row: [" ".join(lines[row])] for row in range(preamble_row_count)}
    if header_rows and lines[header_row][0] in _COMMENT_MARKS and len(lines[header_row]) > typical_word_count:
        replacements[header_row] = lines[header_row][1:]
    return region.replace_texts(
        {
            (row, column): line[column] if column < len(line) else ""
            for row, line in replacements.items()
            for column in range(max(np.flatnonzero(kinds[row]), default=-1) + 1)
        }
    )


def _is_header(line: list[str], column_count: int) -> bool:
    """Whether `line` has about one word for each of `column_count` columns, and starts with a name for the time."""
    names = [word for word in line if word not in _COMMENT_MARKS]
    is_sentence = any(name.endswith(":") for name in names) or len(names) > 2 * column_count
    return len(names) >= column_count - 1 and not is_sentence and any(map(is_time_header, names[:2]))


def _is_prose(line: list[str], max_word_count: int) -> bool:
    if not line:
        return False
    is_sentence = len(line) >= _MIN_SENTENCE_WORD_COUNT and line[-1].endswith(".") and line[-1].islower()
    is_field = any(word.endswith(":") for word in line[:3])
    return len(line) > max_word_count + 1 or is_sentence or is_field or line[0] in _COMMENT_MARKS
