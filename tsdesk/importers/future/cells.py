"""Future values of one column, converted to the type and unit of that column in the data."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.dataset import Dataset
from tsdesk.data.import_options import DecimalMark
from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.durations import parse_duration
from tsdesk.data.parsing.numbers import NumberColumn
from tsdesk.data.unit_types import DURATION_UNITS, Unit
from tsdesk.data.units import convert_values
from tsdesk.errors import Error

LOGICAL_NUMBERS = {"TRUE": "1", "FALSE": "0"}


def parse_numbers(texts: Sequence[str], decimal_mark: DecimalMark) -> tuple[NDArray[np.float64], list[int]]:
    """Return the numbers, with NaN for an empty text, and the indices of the invalid texts.

    `decimal_mark` decides for 1,234 only if the texts themselves do not show their decimal mark.
    """
    column = NumberColumn(Cells.from_texts(texts), requires_single_unit=False)
    values = column.parse_values(column.infer_decimal_mark() or decimal_mark)
    # A data file may have flags and units after its numbers. In an entered value they are typing errors.
    for number_format, digit_pattern, indices in column.format_groups:
        if number_format.suffix not in ("", "%", *column.suffix_exponents) or re.search("[<>]", digit_pattern):
            values[indices] = np.nan
    return values, [index for index in np.flatnonzero(~np.isfinite(values)).tolist() if texts[index].strip()]


def parse_column_texts(
    texts: Sequence[str], data: Dataset, column_name: str, decimal_mark: DecimalMark
) -> tuple[NDArray[np.float64], list[int]]:
    """As `parse_numbers`, in the stored scale of a numeric column of `data`."""
    unit = data.get_unit(column_name)
    texts = [LOGICAL_NUMBERS.get(text.strip().upper(), text.replace("％", "%")) for text in texts]
    values, invalid_indices = parse_numbers(texts, decimal_mark)
    if (percent_mask := np.array(["%" in text for text in texts], bool) & np.isfinite(values)).any():
        values[percent_mask] = convert_to_column_unit(values[percent_mask], "percent", data, column_name)
    if unit in DURATION_UNITS:
        for index, text in enumerate(texts):
            if (duration := parse_duration(text, unit)) is not None:
                values[index] = duration
    return values, [index for index in invalid_indices if not np.isfinite(values[index])]


def convert_to_column_unit(
    values: NDArray[np.float64], source_unit: Unit, data: Dataset, column_name: str
) -> NDArray[np.float64]:
    try:
        return convert_values(values, source_unit, data.get_unit(column_name), data.frame[column_name].to_numpy())
    except Error as error:
        raise Error(f"In {column_name}: {error}") from None
