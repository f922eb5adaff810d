"""Date arguments of terms, and the days that each row covers."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency
from tsdesk.errors import Error
from tsdesk.formatting import format_count
from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext, Floats
from tsdesk.formula.definitions import Parameter, ParameterKind
from tsdesk.formula.syntax import Call, Text

if TYPE_CHECKING:
    from tsdesk.formula.effects import Effect

Days = NDArray[np.datetime64]

ONE_DAY = np.timedelta64(1, "D")
# A fit stores the holidays of this many years after the data, so that most forecasts need not import their library.
_CACHED_YEARS_AHEAD = 10


def _describe_dates(call: Call) -> str:
    starts, end = call.get_values("start"), call.get_value("end")
    if len(starts) > 1:
        return format_count(len(starts), "span" if end else "date")
    return f"{starts[0]} to {end}" if end else str(starts[0])


def define_date_range(default_end: str, kind: ParameterKind = "dates") -> tuple[Parameter, Parameter]:
    """Return the parameters `start` and `end`. `default_end` describes an omitted end."""
    return (
        Parameter("start", kind, "From", aliases=("date", "from", "at"), phrase=_describe_dates),
        Parameter("end", kind, "Until", default_end, aliases=("to", "until")),
    )


@lru_cache(maxsize=4096)
def _parse_span(text: str, frequency_key: str, is_index: bool) -> tuple[pd.Timestamp, pd.Timestamp]:
    frequency = Frequency.from_name(frequency_key)
    return frequency.parse_index_span(text) if is_index else frequency.parse_span(text)


def parse_time_span(date: Text, frequency: Frequency, is_index: bool = False) -> tuple[pd.Timestamp, pd.Timestamp]:
    """Return the first and last instant of `date`: "2020-04" is all of April. `is_index` selects index times."""
    try:
        return _parse_span(date.value, frequency.key, is_index)
    except Error as error:
        raise date.build_error(str(error)) from None


def get_dates(call: Call, parameter_name: str) -> list[Text]:
    argument = call.get_argument(parameter_name)
    return [node for node in argument.walk() if isinstance(node, Text)] if argument else []


def get_row_span(date: Text, data: Dataset) -> tuple[int, int]:
    """Return the first and last row that `date` overlaps. In business-day data, a weekend maps to the next Monday."""
    first, last = parse_time_span(date, data.frequency, is_index=True)
    row = data.get_row_index(first) + (data.frequency.unit == "weekday" and first.day_of_week > 4)
    return row, max(row, data.get_row_index(last))


def get_date_ranges(call: Call, frequency: Frequency) -> list[tuple[Text, Text | None]]:
    """Return each `start` of `call` with its `end`, if any."""
    starts, ends = get_dates(call, "start"), get_dates(call, "end")
    if ends and len(ends) != len(starts):
        raise call.build_error(f"Each start needs one end, but there are {len(starts)} and {len(ends)}.")
    for start, end in zip(starts, ends, strict=False):
        first, last = parse_time_span(start, frequency)[0], parse_time_span(end, frequency)[1]
        if last.tz_localize(None) < first.tz_localize(None):
            raise end.build_error(f"The end, {end.value}, comes before the start, {start.value}.")
    return [(start, ends[index] if ends else None) for index, start in enumerate(starts)]


def get_day_bounds(context: EvaluationContext, start: int, stop: int) -> tuple[Days, Days]:
    """Return each row's first day, and the day after its last."""
    frequency, times = context.data.frequency, context.get_local_times(start, stop + 1)
    if frequency.calendar:
        times = frequency.get_bounds(pd.DatetimeIndex(times))[0].to_numpy()
    days = times.astype("M8[D]")
    return days[:-1], days[:-1] + ONE_DAY if frequency.unit in ("second", "weekday") else days[1:]


def get_cached_years(data: Dataset) -> range:
    return range(data.start.year - 1, data.frame.index[-1].year + _CACHED_YEARS_AHEAD)


@dataclass(frozen=True)
class DayShare(ColumnExpression):
    """The share of each row's days that `get_days` lists. For daily or finer data, it is an indicator."""

    def get_days(self, years: range) -> Days:
        """Return sorted days that cover at least `years`."""
        raise NotImplementedError

    def get_denominator(self, day_counts: Floats) -> Floats:
        return day_counts

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        if start == stop:
            return np.empty(0)
        starts, stops = get_day_bounds(context, start, stop)
        first_year, last_year = np.array([starts[0], stops[-1] - ONE_DAY]).astype("M8[Y]").astype(int) + 1970
        days = self.get_days(range(first_year, last_year + 1))
        counts = np.searchsorted(days, stops) - np.searchsorted(days, starts)
        return counts / self.get_denominator((stops - starts).astype(float))


def interpret_day_share(effect: Effect, day_name: str) -> str:
    """Return the sentence for one day of a DayShare column."""
    day_count = effect.data.frequency.seconds / 86_400
    if day_count <= 2:
        return f"On {day_name}, {effect.outcome}."
    return f"With {day_name} in the period, {effect.format_outcome(effect.estimate / day_count)}."
