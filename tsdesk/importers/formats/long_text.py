"""Fast path for long text files: the head and tail are split as text, and pandas parses the rows between them."""

import io
import re
import warnings

import pandas as pd

from tsdesk.data import limits
from tsdesk.data.parsing.cells import EMPTY, CellFormat, Cells
from tsdesk.importers.formats.delimited import build_cells_from_rows, put_rows, split_rows
from tsdesk.importers.formats.workbook import put_objects

_EDGE_LENGTH = 30_000  # characters at each end in which titles and footnotes may lie
_ISO_DATE = re.compile(r"0000-00-00([ T]00:00(:00)?)?")
_INTEGER = re.compile(r"-?0{1,15}")
_DECIMAL = re.compile(r"-?0+([.,])(0+)([eE][-+]?0+)?")


class _TextSliceReader(io.RawIOBase):
    """Encodes a slice of a text incrementally: copying it whole takes half as long as parsing it."""

    def __init__(self, text: str, start: int, stop: int) -> None:
        self._text, self._offset, self._stop = text, start, stop

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        start, self._offset = self._offset, self._stop if size < 0 else min(self._offset + size, self._stop)
        return self._text[start : self._offset].encode(errors="replace")


def parse_long_text(name: str, text: str, separator: str) -> Cells | None:
    """Return the cells with plain numbers and dates parsed, or None if the middle rows are not a uniform table."""
    start, stop = text.find("\n", _EDGE_LENGTH) + 1, text.rfind("\n", 0, -_EDGE_LENGTH) + 1
    if not 0 < start < stop or text.count('"', 0, start) % 2 or text.count('"', stop) % 2:
        return None
    head, tail = split_rows(name, text[:start], separator), split_rows(name, text[stop:], separator)
    column_count = len(head[-1])
    estimated_row_count = len(head) * len(text) // start
    if 2 * estimated_row_count > limits.MAX_ROWS or 2 * estimated_row_count * column_count > limits.MAX_CELLS:
        limits.validate_sheet_size(name, text.count("\n"), column_count)
    sample = build_cells_from_rows(name, head[len(head) // 2 :])[:, :column_count]
    middle = _parse_middle(_TextSliceReader(text, start, stop), separator, sample, f"{separator} " in text[:start])
    if middle is None:
        return None
    shape = len(head) + len(middle) + len(tail), max(map(len, head + tail))
    limits.validate_sheet_size(name, *shape)
    cells = Cells.create_empty(*shape)
    rows = slice(len(head), len(head) + len(middle))
    put_rows(cells[: rows.start], head)
    put_rows(cells[rows.stop :], tail)
    for column, (_, values) in enumerate(middle.items()):
        if values.dtype.kind in "iuf":
            cells.set_numbers((rows, column), values.to_numpy(float))
        elif values.dtype.kind == "M":
            cells.set_dates((rows, column), values.to_numpy())
        elif isinstance(values.dtype, pd.CategoricalDtype):
            _put_categorical(cells[rows, column], values)
        elif pd.api.types.infer_dtype(values, skipna=False) == "string":
            cells.set_texts((rows, column), values.fillna("").tolist())
        else:
            put_objects(cells[rows, column], values.to_numpy(object))
    return cells


def _put_categorical(cells: Cells, column: pd.Series) -> None:
    levels = [*map(str, column.cat.categories), ""]
    level_cells = Cells.create_empty(len(levels), 1)[:, 0]
    level_cells.digit_patterns.update(cells.digit_patterns)
    level_cells.set_texts(slice(None), levels)
    cells.digit_patterns.update(level_cells.digit_patterns)
    codes = column.cat.codes.to_numpy()
    cells.cell_types[:], cells.values[:], cells.texts[:] = (
        level_cells.cell_types[codes],
        level_cells.values[codes],
        level_cells.texts[codes],
    )
    cells.formats[:] = level_cells.formats[codes]


def _parse_middle(body: _TextSliceReader, separator: str, sample: Cells, has_padding: bool) -> pd.DataFrame | None:
    column_count = sample.cell_types.shape[1]
    types = [_infer_column_type(sample[:, column], separator) for column in range(column_count)]
    decimal = "," if "," in types and "." not in types else "."
    parsed_columns = [column for column, column_type in enumerate(types) if column_type in ("integer", "date", decimal)]
    text_dtypes = {
        column: "category" if types[column] == "category" else object
        for column in set(range(column_count)) - set(parsed_columns)
    }
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                body,
                sep=separator,
                header=None,
                decimal=decimal,
                dtype=text_dtypes or None,  # given any types, pandas handles each column apart
                parse_dates=[column for column, column_type in enumerate(types) if column_type == "date"],
                date_format="ISO8601",
                keep_default_na=False,
                na_values={column: ["", "NA"] for column in parsed_columns},
                skip_blank_lines=False,
                skipinitialspace=has_padding,
            )
    except ValueError:
        return None
    has_unsupported_dtype = any(isinstance(dtype, pd.DatetimeTZDtype) or dtype.kind == "b" for dtype in frame.dtypes)
    if frame.shape[1] != column_count or has_unsupported_dtype:
        return None
    # In an integer column, 1.234 may have a thousands separator, which only the text parser detects.
    integer_columns = (
        frame[column]
        for column, column_type in enumerate(types)
        if column_type == "integer" and frame[column].dtype.kind == "f"
    )
    return (
        None
        if (separator, decimal) != (",", ".") and any((values % 1 > 0).any() for values in integer_columns)
        else frame
    )


def _infer_column_type(sample: Cells, separator: str) -> str:
    """Return "date", "integer" or the decimal mark if `sample` is unambiguous, otherwise "category" or "text"."""
    nonempty_cells = sample[(sample.cell_types != EMPTY) & (sample.texts != "NA")]
    digit_patterns = [nonempty_cells.get_digit_pattern(positions[0]) for _, positions in nonempty_cells.group_by_type()]
    if digit_patterns and all(_ISO_DATE.fullmatch(pattern) for pattern in digit_patterns):
        return "date"
    decimals = [_DECIMAL.fullmatch(pattern) for pattern in digit_patterns if not _INTEGER.fullmatch(pattern)]
    is_padded = (
        nonempty_cells.formats != CellFormat.GENERAL
    ).any()  # padding tells an accounting zero from a missing value
    if (
        digit_patterns
        and all(decimals)
        and not is_padded
        and not any(re.match(r"0\d", text) for text in nonempty_cells.texts)
    ):
        marks = {match[1] for match in decimals if match}
        is_unambiguous = any(match and len(match[2]) != 3 for match in decimals) or (marks, separator) == ({"."}, ",")
        if not marks or (len(marks) == 1 and is_unambiguous):
            return next(iter(marks), "integer")
    has_word_labels = len(digit_patterns) < len(nonempty_cells) / 3 and all(
        pattern[0].isalpha() and ":" not in pattern for pattern in digit_patterns
    )
    return "category" if has_word_labels or len(set(nonempty_cells.texts)) <= len(nonempty_cells) / 3 else "text"
