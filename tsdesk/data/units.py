"""A numeric column's unit: how text is parsed into it, converted from another unit, and formatted."""

import math
import re
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsdesk import formatting
from tsdesk.data.import_options import DecimalMark
from tsdesk.data.parsing.durations import parse_duration
from tsdesk.data.parsing.keywords import quote_text
from tsdesk.data.parsing.numbers import parse_typed_number
from tsdesk.data.unit_types import DURATION_UNITS, PERCENT_UNITS, Unit, shift_decimal_point
from tsdesk.errors import Error

__all__ = [
    "Unit",
    "convert_values",
    "format_value",
    "format_value_for_editing",
    "is_fraction_scale",
    "parse_value",
    "should_show_seconds",
]

# How much closer to a column's history one scale of a percentage must be than the other.
_MIN_DISTANCE_RATIO = 3
_PERCENT_SIGN = re.compile("[%％]")


def parse_value(text: str, unit: Unit, decimal_mark: DecimalMark = ".", history: ArrayLike = ()) -> float:
    """Parse one typed or pasted cell into the stored value of a column with `unit`, or raise `Error`.

    A bare number is in the stored scale. `history`, the column's values, decides between 10 and 0.1 when "10%" is
    entered in a plain number column.
    """
    if unit in DURATION_UNITS and (duration := parse_duration(text, unit)) is not None:
        return duration
    value = parse_typed_number(_PERCENT_SIGN.sub("%", text), decimal_mark)
    if not _PERCENT_SIGN.search(text):
        return value
    if unit in DURATION_UNITS:
        raise Error(f"{quote_text(text)} is a percentage, but the column holds durations. Type it like 1:30.")
    return float(convert_values([value], "percent", unit, history)[0])


def convert_values(
    values: ArrayLike, source_unit: Unit, target_unit: Unit, history: ArrayLike = ()
) -> NDArray[np.float64]:
    """Convert `values` to the scale of a column with `target_unit`. `history` is as in `parse_value`."""
    array = np.asarray(values, dtype=float)
    if source_unit == "number" or source_unit == target_unit:
        return array
    if target_unit != "number" and (source_unit in PERCENT_UNITS) != (target_unit in PERCENT_UNITS):
        kinds = ("percentages", "durations")[:: 1 if source_unit in PERCENT_UNITS else -1]
        raise Error(f"The values are {kinds[0]}, but the column holds {kinds[1]}. Check the column names.")
    if source_unit in DURATION_UNITS:
        return array * {("hours", "minutes"): 60, ("minutes", "hours"): 1 / 60}.get((source_unit, target_unit), 1)
    percentages = array if source_unit == "percent" else shift_decimal_point(array, 2)
    scale = _infer_percent_scale(percentages, history) if target_unit == "number" else target_unit
    return percentages if scale == "percent" else shift_decimal_point(percentages, -2)


def _get_log_magnitudes(values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, dtype=float)
    return np.log(np.abs(array[np.isfinite(array) & (array != 0)]))


def is_fraction_scale(percentages: ArrayLike, plain_values: ArrayLike) -> bool | None:
    """Return whether `plain_values`, of the same quantity as `percentages`, store 10% as 0.1, or None if ambiguous."""
    entered, observed = _get_log_magnitudes(percentages), _get_log_magnitudes(plain_values)
    if not len(entered) or not len(observed):
        return None
    median = float(np.median(entered))
    low, high = np.quantile(observed, [0.1, 0.9])
    as_percent, as_fraction = (max(low - value, value - high, 0) for value in (median, median - math.log(100)))
    return bool(as_fraction < as_percent) if abs(as_percent - as_fraction) >= math.log(_MIN_DISTANCE_RATIO) else None


def _infer_percent_scale(percentages: NDArray[np.float64], history: ArrayLike) -> Literal["percent", "fraction"]:
    nonzero = percentages[np.abs(percentages) > 0]
    is_fraction = is_fraction_scale(nonzero, history) if len(nonzero) and np.size(history) else False
    if is_fraction is None:
        raise Error(
            f"{nonzero[0]:g}% is ambiguous in a column of plain numbers. "
            f"Enter {nonzero[0]:g} or {nonzero[0] / 100:g}, in the scale of the column's other values."
        )
    return "fraction" if is_fraction else "percent"


def format_value(value: float, unit: Unit, decimal_places: int | None = None) -> str:
    """Format a stored value for display: "1,234.5", "10%" or "37:30". NaN is an empty string.

    `decimal_places` is the precision of the stored value; the default is four significant digits.
    """
    if not math.isfinite(value):
        return ""
    if unit in DURATION_UNITS:
        if decimal_places is None:
            decimal_places = formatting.compute_decimal_places(value) if round(value * 3600) % 60 else 0
        return _format_duration(value, show_seconds=should_show_seconds(unit, decimal_places))
    if unit == "fraction":
        value, decimal_places = value * 100, None if decimal_places is None else max(decimal_places - 2, 0)
    text = formatting.format_number(value) if decimal_places is None else formatting.format_fixed(value, decimal_places)
    return text if unit == "number" else f"{text}%"


def should_show_seconds(unit: Unit, decimal_places: int) -> bool:
    """Return whether a duration of this precision is formatted h:mm:ss. Two decimal places of an hour are about a
    minute.
    """
    return unit == "hours" and decimal_places > 2


def _format_duration(value: float, show_seconds: bool) -> str:
    divisor = 3600 if show_seconds else 60
    total = round(abs(value) * divisor)
    leading, remainder = divmod(total, divisor)
    fields = divmod(remainder, 60) if show_seconds else (remainder,)
    return ("-" if value < 0 < total else "") + ":".join([str(leading), *(f"{field:02}" for field in fields)])


def format_value_for_editing(value: float, unit: Unit, decimal_mark: DecimalMark = ".") -> str:
    """Format a stored value at full precision, as text that `parse_value` reads back."""
    if not math.isfinite(value):
        return ""
    if unit in DURATION_UNITS:
        for show_seconds in (False, True) if unit == "hours" else (False,):
            text = _format_duration(value, show_seconds)
            if math.isclose(parse_value(text, unit), value, rel_tol=1e-12):
                return text
    text = f"{value * 100 if unit == 'fraction' else value:.12g}".replace(".", decimal_mark)
    return f"{text}%" if unit in PERCENT_UNITS else text
