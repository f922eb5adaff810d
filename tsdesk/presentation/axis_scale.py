"""Conversion between an axis's data values and the linear positions in which all back ends draw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsdesk.data.units import format_value
from tsdesk.presentation.chart_spec import Axis
from tsdesk.presentation.ticks import Tick, compute_log_ticks, compute_period_ticks
from tsdesk.presentation.unit_ticks import compute_unit_ticks

type Range = tuple[float, float]


@dataclass(frozen=True)
class AxisScale:
    """A position is seconds since 1970 on a time axis, log10 on a logarithmic axis, and otherwise the value."""

    axis: Axis
    is_integer: bool = False  # true for lags, for example

    @property
    def period(self) -> float:
        """The distance between adjacent values, or 0 on a continuous axis."""
        if self.axis.frequency is not None:
            return self.axis.frequency.seconds
        return 1.0 if self.axis.categories or self.is_integer else 0.0

    def to_positions(self, values: object, nonpositive: float = np.nan) -> np.ndarray:
        """`nonpositive` is the position of values <= 0 on a logarithmic axis."""
        array = np.atleast_1d(np.asarray(values))
        if self.axis.frequency is not None:
            return (array.astype("M8[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        array = array.astype(float)
        if self.axis.logarithmic:
            return np.log10(array, out=np.where(array <= 0, nonpositive, np.nan), where=array > 0)
        return array

    def to_range(self, limits: object) -> Range:
        low, high = self.to_positions(limits)
        return float(low), float(high)

    def to_value(self, position: float) -> float:
        return 10**position if self.axis.logarithmic else position

    def to_timestamp(self, position: float) -> pd.Timestamp:
        return pd.Timestamp(np.datetime64(round(position), "s")).as_unit("us")

    def format_position(self, position: float) -> str:
        if self.axis.frequency is not None:
            return self.axis.frequency.format_label(self.to_timestamp(position))
        if 0 <= position + 0.5 < len(self.axis.categories):
            return self.axis.categories[int(position + 0.5)]
        return format_value(self.to_value(position), self.axis.unit)

    def compute_ticks(self, limits: Range, max_count: int) -> list[Tick]:
        """Return about `max_count` ticks or fewer, for an axis without categories."""
        if self.axis.frequency is not None:
            return compute_period_ticks(*limits, max_count, self.axis.frequency)
        if self.axis.logarithmic:
            return compute_log_ticks(*limits, max_count)
        return compute_unit_ticks(*limits, max_count, self.axis.unit, self.is_integer)
