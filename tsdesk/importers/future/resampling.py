"""Future values at another frequency than the data's. Each result is indexed by row of the data."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.data import limits
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import WEEKLY, Frequency
from tsdesk.data.joining import get_first_period_start
from tsdesk.errors import AmbiguousOptionError, Error, OptionValue

type ResamplingMethod = Literal["interpolate", "repeat", "divide", "mean", "sum"]

# A column of at most this many distinct integers is a flag or a code, which has no intermediate values.
_MAX_CODE_COUNT = 6


def compute_steps(times: pd.DatetimeIndex, data: Dataset) -> NDArray[np.int64]:
    """Return the row index of `data` whose period contains each time."""
    if times.tz is None and data.start.tz is not None:
        times = times.tz_localize(data.start.tz, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
    # Month starts are index times. Other dates may lie in a neighbouring month of a 52/53-week calendar.
    if data.frequency.unit == "month" and not times.is_month_start.all():
        times = data.frequency.locate_dates(times)
    return data.frequency.count_steps(get_first_period_start(data), times)


def interpolate_rows(rows: pd.DataFrame, data: Dataset, first_row: int, interval: int | None = None) -> pd.DataFrame:
    """Interpolate linearly between rows, and forward fill categories, flags and codes.

    With an `interval`, each row covers only that many periods, so a missing row stays missing.
    """
    rows = rows.iloc[max(int(np.searchsorted(rows.index, first_row)) - 1, 0) :]
    source_indices = rows.index.to_numpy(np.int64)
    row_indices = _build_row_range(max(source_indices[0], first_row), source_indices[-1] + (interval or 1))
    previous = np.searchsorted(source_indices, row_indices, side="right") - 1
    if interval is not None:
        is_covered = row_indices - source_indices[previous] < interval
        row_indices, previous = row_indices[is_covered], previous[is_covered]
    result = rows.iloc[previous].set_axis(row_indices)
    following = np.minimum(previous + 1, len(rows) - 1)
    distances = source_indices[following] - source_indices[previous]
    weights = (row_indices - source_indices[previous]) / np.maximum(distances, 1)
    for name in _get_continuous_columns(rows, data):
        values = rows[name].to_numpy()
        changes = np.nan_to_num(values[following] - values[previous])
        result[name] = values[previous] + weights * changes * (distances <= (interval or np.inf))
    return result


def expand_coarser_rows(
    rows: pd.DataFrame, source_frequency: Frequency, data: Dataset, method: ResamplingMethod | None
) -> pd.DataFrame:
    """Give each period the value of the longer period that contains it, or an equal share of that value."""
    noun = data.frequency.noun
    if method not in ("repeat", "divide"):
        raise _build_resampling_error(
            source_frequency,
            data,
            [OptionValue(f"Repeat in each {noun}", "repeat"), OptionValue(f"Divide among the {noun}s", "divide")],
        )
    starts = pd.DatetimeIndex(rows.index)
    source_steps = source_frequency.count_steps(starts[0], starts)
    real_starts, real_ends = source_frequency.get_bounds(starts)
    bounds = compute_steps(pd.DatetimeIndex([real_starts[0], real_ends[-1]]), data)
    row_indices = _build_row_range(bounds[0] - 1, bounds[1] + 1)
    periods = data.frequency.shift_period(get_first_period_start(data), row_indices).tz_localize(None)
    midpoints = periods + pd.Timedelta(seconds=int(data.frequency.seconds // 2))
    if source_frequency.unit == "month" and data.frequency.unit != "month":
        midpoints = source_frequency.locate_dates(midpoints)
    positions = pd.Index(source_steps).get_indexer(pd.Index(source_frequency.count_steps(starts[0], midpoints)))
    row_indices, positions = row_indices[positions >= 0], positions[positions >= 0]
    result = rows.iloc[positions].set_axis(row_indices)
    if method == "divide":
        for name in _get_continuous_columns(rows, data):
            result[name] /= np.bincount(positions)[positions]
    return result


def aggregate_finer_rows(
    rows: pd.DataFrame, source_frequency: Frequency, data: Dataset, first_row: int, method: ResamplingMethod | None
) -> pd.DataFrame:
    """Combine the rows of each period that they cover completely. A category takes its most frequent value."""
    noun = data.frequency.noun
    option_values = [OptionValue(f"Average by {noun}", "mean")]
    if source_frequency != WEEKLY or data.frequency.unit == "day":  # a month has no whole number of weeks
        option_values.append(OptionValue(f"Sum by {noun}", "sum"))
    if method not in [choice.value for choice in option_values]:
        raise _build_resampling_error(source_frequency, data, option_values)
    times = pd.DatetimeIndex(rows.index)
    source_steps = source_frequency.count_steps(times[0], times)
    all_steps = _build_row_range(-1, source_steps[-1] + 2)
    all_times = source_frequency.shift_period(times[0], all_steps)
    # The padding row at each end is missing, which marks a partly covered period as incomplete.
    padded = rows.set_axis(source_steps)[~pd.Index(source_steps).duplicated()].reindex(all_steps)
    padded = padded.set_axis(compute_steps(all_times, data))
    if data.frequency.unit == "weekday":
        padded = padded[all_times.day_of_week < 5]
    columns = {}
    for name, column in padded.items():
        groups = column.groupby(level=0)
        values = groups.agg(method) if column.dtype.kind == "f" else groups.agg(lambda group: group.mode().get(0))
        columns[name] = values.where(groups.count() == groups.size())
    result = pd.DataFrame(columns).dropna(how="all")
    if not (result.index >= first_row).any():
        raise Error(f"The future values cover no complete {noun}. Add the missing rows, or give one row a {noun}.")
    return result


def _build_resampling_error(
    source_frequency: Frequency, data: Dataset, option_values: list[OptionValue]
) -> AmbiguousOptionError:
    return AmbiguousOptionError(
        f"The future values are {source_frequency} and the data is {data.frequency}, so they could be totals or "
        f"levels. Give one row for each {data.frequency.noun}.",
        "resampling",
        option_values,
    )


def _build_row_range(start: int, stop: int) -> NDArray[np.int64]:
    limits.validate_period_count(int(stop - start), "the first to the last date of the future values")
    return np.arange(start, stop)


def _get_continuous_columns(rows: pd.DataFrame, data: Dataset) -> list[str]:
    def is_continuous(name: str) -> bool:
        if rows[name].dtype.kind != "f":
            return False
        distinct_values = pd.concat([data.frame[name], rows[name]]).dropna().unique()
        return len(distinct_values) > _MAX_CODE_COUNT or bool((distinct_values % 1).any())

    return [name for name in map(str, rows.columns) if is_continuous(name)]
