"""A grid of spreadsheet cells, stored in arrays for vectorized parsing.

The digit pattern of a text is the text with every digit replaced by 0. A column has few digit patterns ("0000-00",
"$0,000.00"), so regular expressions are matched once per digit pattern, never once per cell.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.errors import Error

# Cell types below TEXT have no digit pattern. LABEL is text that must stay text, UNSAVED a formula with no cached
# result, and PROSE free text, of which a column can have as many digit patterns as cells.
EMPTY, NUMBER, DATE, LABEL, UNSAVED, PROSE, TEXT = range(7)

PLAIN_NUMBER = re.compile(r"[-+]?(0+\.?0*|\.0+)([eE][-+]?0+)?")
_MAX_DIGIT_PATTERNS = 2000
_PROSE_PATTERN = re.compile(r"(?:[\W\d_]*+[^\W\d_]++){4}|\D{12,}$")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_HOMOGLYPHS = {
    **dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("\u200b\u200e\u200f\ufeff", ""),
    "\u2212": "-",
    **{chr(zero + digit): str(digit) for zero in (0xFF10, 0x0660, 0x06F0) for digit in range(10)},
    "\uff0e": ".",
    "\uff0d": "-",
    "\uff0f": "/",
}
_HOMOGLYPH_PATTERN = re.compile(f"[{''.join(map(re.escape, _HOMOGLYPHS))}]")


class CellFormat(IntEnum):
    """What a cell's number format, or the padding of its text, says about its value."""

    GENERAL = 0
    PERCENT = 1  # a number that is shown multiplied by 100
    HOURS = 2  # a time, such as h:mm or [h]:mm:ss
    MINUTES = 3  # a time without hours, such as mm:ss
    ONE_TRAILING_SPACE = 4
    TRAILING_SPACES = 5


@dataclass(frozen=True)
class Cells:
    """A sheet, or any part of one. Indexing works as for an array."""

    cell_types: NDArray[np.int32]  # EMPTY, NUMBER, ... or a value of `digit_patterns`
    values: NDArray[np.float64]  # numbers, text that is a plain number, and dates as seconds from 1970
    texts: NDArray[np.object_]
    sheet_indices: NDArray[np.int32]  # row + column * height on the sheet
    formats: NDArray[np.int8]  # CellFormat
    sheet_row_count: int
    digit_patterns: dict[str, int] = field(default_factory=dict)

    @staticmethod
    def create_empty(row_count: int, column_count: int) -> Cells:
        array_shape = (column_count, row_count)
        sheet_indices = np.arange(row_count * column_count, dtype=np.int32).reshape(array_shape)
        cell_types, formats = np.zeros(array_shape, np.int32), np.zeros(array_shape, np.int8)
        return Cells(
            cell_types.T,
            np.full(array_shape, np.nan).T,
            np.empty(array_shape, object).T,
            sheet_indices.T,
            formats.T,
            row_count,
        )

    @staticmethod
    def from_texts(texts: Sequence[str]) -> Cells:
        cells = Cells.create_empty(len(texts), 1)[:, 0]
        cells.set_texts(slice(None), texts)
        return cells

    def __len__(self) -> int:
        return len(self.cell_types)

    def __getitem__(self, index: Any) -> Cells:
        return self.map_arrays(lambda array: array[index])

    def map_arrays(self, transform: Callable[[NDArray[Any]], NDArray[Any]]) -> Cells:
        arrays = (
            transform(self.cell_types),
            transform(self.values),
            transform(self.texts),
            transform(self.sheet_indices),
        )
        return Cells(*arrays, transform(self.formats), self.sheet_row_count, self.digit_patterns)

    def forward_fill(self) -> Cells:
        """Return one-dimensional cells in which each empty cell repeats the previous non-empty one."""
        return self[np.maximum.accumulate(np.where(self.cell_types != EMPTY, np.arange(len(self)), 0))]

    def set_texts(self, index: Any, texts: Sequence[str]) -> None:
        if not len(texts):
            return
        joined_text = "\0".join(texts)
        if not joined_text.isascii() and _HOMOGLYPH_PATTERN.search(joined_text):
            joined_text = _HOMOGLYPH_PATTERN.sub(lambda match: _HOMOGLYPHS[match[0]], joined_text)
            texts = joined_text.split("\0")
        cell_patterns = _zero_digits(joined_text).split("\0")
        if len(cell_patterns) != len(texts):
            raise Error("Some cells hold characters that are not text. Save the file again as CSV or xlsx.")
        codes, unstripped_patterns = pd.factorize(np.array(cell_patterns, dtype=object))
        digit_patterns = [digit_pattern.strip() for digit_pattern in unstripped_patterns]
        has_padding = digit_patterns != list(unstripped_patterns)
        stripped_texts = np.array([text.strip() for text in texts] if has_padding else texts, dtype=object)
        rare_flags = ((np.bincount(codes) < 5) & (np.arange(len(digit_patterns)) > _MAX_DIGIT_PATTERNS)).tolist()
        cell_types = [
            PROSE if is_rare and _PROSE_PATTERN.match(digit_pattern) else self._register_digit_pattern(digit_pattern)
            for digit_pattern, is_rare in zip(digit_patterns, rare_flags, strict=True)
        ]
        plain_number_mask = np.array([bool(PLAIN_NUMBER.fullmatch(digit_pattern)) for digit_pattern in digit_patterns])[
            codes
        ]
        values = np.full(len(codes), np.nan)
        values[plain_number_mask] = stripped_texts[plain_number_mask].astype(float)
        array_shape = self.cell_types[index].shape
        self.cell_types[index] = np.array(cell_types)[codes].reshape(array_shape)
        self.values[index] = values.reshape(array_shape)
        self.texts[index] = stripped_texts.reshape(array_shape)
        if has_padding:
            self.formats[index] = np.array(
                [_get_padding_format(digit_pattern) for digit_pattern in unstripped_patterns]
            )[codes].reshape(array_shape)

    def _register_digit_pattern(self, digit_pattern: str) -> int:
        return (
            self.digit_patterns.setdefault(digit_pattern, TEXT + len(self.digit_patterns)) if digit_pattern else EMPTY
        )

    def set_numbers(self, index: Any, numbers: NDArray[np.float64]) -> None:
        self.cell_types[index] = ~np.isnan(numbers) * np.int32(NUMBER)
        self.values[index] = numbers

    def set_dates(self, index: Any, dates: NDArray[np.datetime64]) -> None:
        self.cell_types[index] = ~np.isnat(dates) * np.int32(DATE)
        # Spreadsheets keep times as fractions of a day, so 10:00 may come as 09:59:59.999.
        ticks_per_second = np.timedelta64(1, "s") / np.timedelta64(1, np.datetime_data(dates.dtype)[0])  # type: ignore[call-overload]
        self.values[index] = np.rint(dates.view(np.int64) / ticks_per_second)

    def get_digit_pattern(self, index: int) -> str:
        return _zero_digits(self.get_text(index))

    def group_by_type(self) -> list[tuple[int, NDArray[np.int64]]]:
        """Return each cell type in one-dimensional cells, with the indices that have it."""
        if not len(self):
            return []
        order = self.cell_types.argsort(kind="stable")
        sorted_types = self.cell_types[order]
        boundaries = [0, *((sorted_types[1:] != sorted_types[:-1]).nonzero()[0] + 1).tolist(), len(sorted_types)]
        return [(int(sorted_types[start]), order[start:stop]) for start, stop in pairwise(boundaries)]

    def get_text(self, index: Any) -> str:
        """Format the cell at `index` as a user would type it."""
        cell_type = self.cell_types[index]
        if cell_type == NUMBER and self.formats[index] == CellFormat.PERCENT:
            return f"{self.values[index] * 100:.13g}%"
        if cell_type == NUMBER:
            return f"{self.values[index]:.15g}"
        if cell_type == DATE:
            return str(np.datetime64(int(self.values[index]), "s")).removesuffix("T00:00:00").replace("T", " ")
        return "" if cell_type == EMPTY else str(self.texts[index])

    def to_texts(self) -> NDArray[np.object_]:
        """Format one-dimensional cells as a user would type them."""
        texts = np.where(self.cell_types == EMPTY, "", self.texts)
        for cell_type in (NUMBER, DATE):
            indices = np.flatnonzero(self.cell_types == cell_type)
            if len(indices):
                _, first_indices, codes = np.unique(self.values[indices], return_index=True, return_inverse=True)
                texts[indices] = np.array(
                    [self.get_text(indices[first_index]) for first_index in first_indices], dtype=object
                )[codes]
        return texts

    def get_sheet_position(self, index: Any) -> tuple[int, int]:
        column, row = divmod(int(self.sheet_indices[index]), self.sheet_row_count)
        return row, column

    def get_address(self, index: Any) -> str:
        row, column = self.get_sheet_position(index)
        return f"{format_column_letters(column)}{row + 1}"


@dataclass(frozen=True)
class SourceSheet:
    name: str
    cells: Cells
    separator: str | None = None  # of a text file
    encoding: str | None = None
    uses_1904_epoch: bool = False  # whether day numbers count from 1904
    has_header_row: bool = False  # whether the first row is known to be the header, and the rest data


def _zero_digits(text: str) -> str:
    return text.encode(errors="replace").translate(_DIGITS_TO_ZERO).decode()


def _get_padding_format(text: str) -> CellFormat:
    if not text.endswith(" "):
        return CellFormat.GENERAL
    return CellFormat.TRAILING_SPACES if text.endswith("  ") else CellFormat.ONE_TRAILING_SPACE


def format_column_letters(column_index: int) -> str:
    quotient, remainder = divmod(column_index, 26)
    return (format_column_letters(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def parse_column_letters(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1])) - 1


def parse_range(text: str) -> tuple[slice, slice]:
    """Return the row and column slices of "B5:E60". An omitted row, as in "B5:E" or "B:E", is the edge of the sheet."""
    match = re.fullmatch(r"([A-Z]{1,3})([1-9]\d{0,8})?:([A-Z]{1,3})([1-9]\d{0,8})?", re.sub(r"[\s$]", "", text.upper()))
    if not match:
        raise Error(f'"{text}" is not a range of cells. Write it like B5:E60, or B5:E to read to the last row.')
    rows = slice(int(match[2] or 1) - 1, int(match[4]) if match[4] else None)
    return rows, slice(parse_column_letters(match[1]), parse_column_letters(match[3]) + 1)
