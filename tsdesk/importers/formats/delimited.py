"""Delimited text as rows of cells."""

import csv
import io
import re
from collections import Counter
from itertools import chain, islice

import numpy as np

from tsdesk.data import limits
from tsdesk.data.parsing.cells import Cells
from tsdesk.errors import Error

_WORD = re.compile(r"\S+")


def split_rows(name: str, text: str, separator: str) -> list[list[str]]:
    line_count = text.count("\n")
    limits.validate_sheet_size(name, line_count, 1)
    limits.validate_sheet_size(name, 1, text.count(separator, 0, max(text.find("\n"), 0) or None) * (separator != " "))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error:
        raise _build_unclosed_quote_error(len(rows)) from None
    if len(rows) < line_count:
        _validate_quotes(rows, separator)
    if separator == " " and '"' not in text:
        _align_fixed_width_rows(rows, re.split(r"\r\n?|\n", text))
    if len(rows) > 2 and len(rows[0]) + 1 == len(rows[1]) and rows[1][:1] + rows[2][:1] == ["1", "2"]:
        rows[0].insert(0, "")  # R's write.table gives its row numbers no header
    return rows


def _align_fixed_width_rows(rows: list[list[str]], lines: list[str]) -> None:
    """In space-aligned text, assign the words of each incomplete row to the columns that they overlap."""
    word_counts = [len(line.split()) for line in lines]
    column_count = Counter(filter(None, word_counts)).most_common(1)[0][0] if any(word_counts) else 0
    if column_count < 3:
        return
    complete_lines = (
        line
        for line, word_count in zip(lines, word_counts, strict=True)
        if word_count == column_count and line.rstrip()[-1].isdigit()
    )
    spans = np.array([[word.span() for word in _WORD.finditer(line)] for line in islice(complete_lines, 200)])
    if len(spans) < 2:
        return
    starts, ends = spans[:, :, 0].min(axis=0), spans[:, :, 1].max(axis=0)
    if (starts[1:] <= ends[:-1]).any():
        return
    for row_index in (row_index for row_index, word_count in enumerate(word_counts) if 0 < word_count < column_count):
        words = list(_WORD.finditer(lines[row_index]))
        overlapping_columns = [np.flatnonzero((starts < word.end()) & (ends > word.start())).tolist() for word in words]
        words_by_column = {
            columns[0]: word[0] for columns, word in zip(overlapping_columns, words, strict=True) if len(columns) == 1
        }
        if len(words_by_column) == len(words):
            rows[row_index] = [words_by_column.get(column, "") for column in range(column_count)]


def _validate_quotes(rows: list[list[str]], separator: str) -> None:
    """Raise `Error` if an unclosed quotation mark made the following rows part of one cell."""
    column_count = Counter(map(len, rows[:200])).most_common(1)[0][0]
    for row_index, row in enumerate(rows):
        for cell in row:
            embedded_lines = cell.splitlines()[1:] if "\n" in cell else []
            embedded_rows = [line for line in embedded_lines if line.count(separator) >= max(column_count - 1, 1)]
            if 2 * sum(bool(re.search(r"\d[,;\t|]-?\d", line)) for line in embedded_rows) > len(embedded_lines):
                raise _build_unclosed_quote_error(row_index)


def _build_unclosed_quote_error(row_index: int) -> Error:
    return Error(
        f'Row {row_index + 1} opens a quotation mark (") that is not closed. Close or remove it, then try again.'
    )


def build_cells_from_rows(name: str, rows: list[list[str]]) -> Cells:
    column_count = max(map(len, rows), default=0)
    limits.validate_sheet_size(name, len(rows), column_count)
    cells = Cells.create_empty(len(rows), column_count)
    put_rows(cells, rows)
    return cells


def put_rows(cells: Cells, rows: list[list[str]]) -> None:
    column_count = cells.cell_types.shape[1]
    padded = (row if len(row) == column_count else row + [""] * (column_count - len(row)) for row in rows)
    cells.set_texts(slice(None), list(chain.from_iterable(padded)))
