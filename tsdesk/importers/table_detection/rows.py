"""Detects the data rows of a table."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.date_fields import Int64Array
from tsdesk.data.parsing.keywords import is_time_header, is_total
from tsdesk.data.parsing.kinds import BLANK, MISSING_MARKER, NUMERIC, PART, TEXT, CellKinds

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class TableBody:
    rows: Int64Array
    numeric_columns: list[int]  # the columns with numbers in these rows
    skipped_rows: list[int]  # totals and remarks with numbers, within or just after `rows`
    other_table_row_count: int  # dated rows that belong to other tables above or below

    @property
    def row_selector(self) -> slice | Int64Array:
        """`rows` as a slice if they are contiguous, so that indexing does not copy."""
        rows = self.rows
        return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows


def find_body(cells: Cells, kinds: CellKinds, time_column: int, dated_mask: Mask) -> TableBody | None:
    """Find the table around `dated_mask`, the rows with a possible period in `time_column`."""
    numeric_mask = kinds == NUMERIC
    numeric_mask[:, time_column] = False
    has_number = numeric_mask.any(axis=1)
    dated_rows = np.flatnonzero(dated_mask & has_number)
    if len(dated_rows) < 0.05 * np.count_nonzero(dated_mask):
        dated_rows = np.flatnonzero(dated_mask)  # a list of events, to be counted
    if not len(dated_rows):
        return None
    table_mask = _find_largest_table(cells, kinds, time_column, dated_mask, dated_rows)
    table_rows = dated_rows[table_mask[dated_rows]]
    first_row, last_row = int(table_rows[0]), int(table_rows[-1])
    first_row -= _count_leading_rows(dated_mask[:first_row][::-1], kinds[:first_row][::-1], time_column)
    last_row += _count_trailing_rows(
        dated_mask[last_row + 1 :], has_number[last_row + 1 :], kinds[last_row + 1 :], time_column
    )
    body_mask = np.zeros(len(dated_mask), bool)
    body_mask[first_row : last_row + 1] = ((dated_mask | has_number) & table_mask)[first_row : last_row + 1]
    skipped_rows = [
        row
        for row in np.flatnonzero(body_mask & ~dated_mask).tolist()
        if _is_total_or_remark(cells[row], kinds[row], time_column)
    ]
    body_mask[skipped_rows] = False
    skipped_rows += [
        row for row in range(last_row + 1, min(last_row + 4, len(dated_mask))) if has_number[row] and table_mask[row]
    ]
    numeric_columns = [column for column in range(kinds.shape[1]) if (numeric_mask[:, column] & body_mask).any()]
    return TableBody(np.flatnonzero(body_mask), numeric_columns, skipped_rows, len(dated_rows) - len(table_rows))


def _count_leading_true(mask: Mask) -> int:
    return len(mask) if mask.all() else int(np.argmin(mask))


def _count_leading_rows(dated_mask: Mask, kinds: CellKinds, time_column: int) -> int:
    """Count the table's rows before its first dated number. The arguments are ordered nearest first.

    A year that appears only once may be beside a month without a value.
    """
    run_length = _count_leading_true(dated_mask)
    part_counts = np.count_nonzero(kinds == PART, axis=1)
    has_only_values = np.isin(kinds, (NUMERIC, MISSING_MARKER)).any(axis=1) & ~np.isin(kinds, (TEXT, PART)).any(axis=1)
    is_continuation = (kinds[:, time_column] == BLANK) & ((part_counts == 1) | has_only_values)
    is_labelled = dated_mask & (np.count_nonzero(kinds, axis=1) > 1)
    return max(
        run_length,
        int(np.flatnonzero(is_labelled[: _count_leading_true(dated_mask | is_continuation)]).max(initial=-1)) + 1,
    )


def _count_trailing_rows(dated_mask: Mask, has_number: Mask, kinds: CellKinds, time_column: int) -> int:
    """Count the table's rows after its last dated number.

    They have text beside their date, or numbers under a date that appears once. A date alone is a footnote.
    """
    cell_counts = np.count_nonzero(kinds, axis=1)
    run_length = _count_leading_true(dated_mask | ((kinds[:, time_column] == BLANK) & (cell_counts > 0)))
    return int(np.flatnonzero((has_number | (dated_mask & (cell_counts > 1)))[:run_length]).max(initial=-1)) + 1


def _is_total_or_remark(cells: Cells, kinds: CellKinds, time_column: int) -> bool:
    """Whether a row with no period is a total or a remark, as opposed to a row whose date is missing or mistyped."""
    if kinds[time_column] == BLANK:
        return any(is_total(text) for text in cells.texts[kinds == TEXT][:4])
    label = cells.get_text(time_column)
    return is_total(label) or not any(char.isdigit() for char in label) or label.lower().startswith(("change", "%"))


def _find_largest_table(
    cells: Cells, kinds: CellKinds, time_column: int, dated_mask: Mask, dated_rows: Int64Array
) -> Mask:
    """Return a mask of the rows under the header with the most `dated_rows`. A repeated header continues its table."""
    undated_rows = np.flatnonzero(~dated_mask[dated_rows[0] : dated_rows[-1]]) + dated_rows[0]
    other_kinds = np.delete(kinds[undated_rows], time_column, axis=1)
    text_counts, number_counts = (
        ((other_kinds == TEXT) | (other_kinds == PART)).sum(axis=1),
        (other_kinds == NUMERIC).sum(axis=1),
    )
    is_labelled = np.isin(kinds[undated_rows, time_column], (TEXT, MISSING_MARKER))
    numeric_column_mask = np.delete((kinds[dated_rows[:500]] == NUMERIC).any(axis=0), time_column)
    has_names = np.isin(other_kinds[:, numeric_column_mask], (TEXT, PART)).any(axis=1) | ~numeric_column_mask.any()
    header_rows = undated_rows[
        has_names & (text_counts > number_counts) & (is_labelled | ((text_counts > 1) & (number_counts == 0)))
    ]
    table_mask = np.ones(len(dated_mask), bool)
    if not len(header_rows):
        return table_mask
    blocks = np.searchsorted(header_rows, dated_rows)
    sizes = np.bincount(blocks, minlength=len(header_rows) + 1)
    preceding_rows = np.flatnonzero((np.delete(kinds[: dated_rows[0]], time_column, axis=1) != BLANK).any(axis=1))
    first_header_row = int(preceding_rows[-1]) if len(preceding_rows) else int(dated_rows[0])

    def compute_signature(row: int) -> bytes:
        return np.where(kinds[row] == NUMERIC, 0, cells.cell_types[row]).tobytes()

    signatures = [compute_signature(first_header_row)]
    initial_signatures = {compute_signature(row) for row in preceding_rows[-20:]}
    for row, size in zip(header_rows.tolist(), np.cumsum(sizes).tolist(), strict=False):
        # A remark in the middle of a table does not start another.
        time_heading = cells.get_text((row, time_column))
        starts_table = (
            size <= 2
            or time_heading == cells.get_text((first_header_row, time_column))
            or (is_time_header(time_heading) and len(time_heading) < 25)
        )
        row_signature = compute_signature(row)
        signatures.append(
            signatures[0] if row_signature in initial_signatures else row_signature if starts_table else signatures[-1]
        )
    totals: Counter[bytes] = Counter()
    for signature, size in zip(signatures, sizes.tolist(), strict=True):
        totals[signature] += size
    largest_signature = totals.most_common(1)[0][0]
    table_mask = np.array([row_signature == largest_signature for row_signature in signatures])[
        np.searchsorted(header_rows, np.arange(len(dated_mask)))
    ]
    table_mask[header_rows] = False
    return table_mask
