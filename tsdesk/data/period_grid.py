"""The mapping from the rows of a regular series to the periods of a coarser frequency."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsdesk.data import limits
from tsdesk.data.frequency import Frequency
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array
from tsdesk.data.parsing.keywords import split_words

_PERIOD_END_WORDS = frozenset(("end", "ends", "ending", "ended", "weekending", "weekend", "enddate"))


@dataclass(frozen=True)
class PeriodGrid:
    """The source rows, padded at both ends so that the first and last target periods are whole.

    A segment is a padded row, or one day of it if any row straddles two target periods, as weeks do months.
    """

    frequency: Frequency
    target: Frequency
    index: pd.DatetimeIndex  # the target periods
    local_time: pd.DatetimeIndex  # per padded row
    data_rows: slice  # the padded rows that are not padding
    row_groups: Int64Array  # per padded row, the position in `index` of its date; may be out of range
    segment_rows: Int64Array
    segment_groups: Int64Array
    segment_shares: np.ndarray  # each segment's fraction of its row

    @property
    def has_split_rows(self) -> bool:
        return bool((self.segment_shares < 1).any())


def get_period_offset(frequency: Frequency, time_name: str) -> pd.Timedelta:
    """Return the time from a period's start to its date: six days if `time_name` is "Week ending", otherwise zero."""
    is_end_dated = "w/e" in time_name.lower() or not _PERIOD_END_WORDS.isdisjoint(split_words(time_name))
    is_multiday = frequency.unit == "day" and frequency.step > 1
    return pd.Timedelta(days=frequency.step - 1 if is_end_dated and is_multiday else 0)


def build_period_grid(
    frequency: Frequency,
    start: pd.Timestamp,
    row_count: int,
    target: Frequency,
    time_name: str,
    origin: pd.Timestamp | None = None,
) -> PeriodGrid:
    """Map `row_count` rows from `start` to the calendar's periods of `target`, or to those that run from `origin`."""
    padding = int(1.5 * target.seconds / frequency.seconds) + 2
    limits.validate_period_count(padding, f"{frequency} rows to one {target.noun}")
    dates = frequency.shift_period(start, np.arange(-padding, row_count + padding + 1))
    local_time = dates.tz_localize(None)[:-1]
    if frequency.unit == "month":
        dates = frequency.get_bounds(dates)[0]
    if target.unit != "second" or (origin is not None and origin.tz is None):
        dates = dates.tz_localize(None)
    starts = dates - get_period_offset(frequency, time_name)
    origin = target.locate_dates(starts[padding : padding + 1])[0] if origin is None else origin
    if origin.tz and not starts.tz:
        dates = starts = starts.tz_localize(
            origin.tz, ambiguous=np.ones(len(starts), bool), nonexistent="shift_forward"
        )
    rows, steps, shares = _build_segments(frequency, starts, target, origin)
    first_step, last_step = steps[(rows >= padding) & (rows < padding + row_count)][[0, -1]]
    in_range_mask = (steps >= first_step) & (steps <= last_step)
    return PeriodGrid(
        frequency,
        target,
        target.shift_period(origin, np.arange(first_step, last_step + 1)),
        local_time,
        slice(padding, padding + row_count),
        _compute_steps(target, origin, dates[:-1]) - first_step,
        rows[in_range_mask],
        steps[in_range_mask] - first_step,
        shares[in_range_mask],
    )


def _compute_steps(target: Frequency, origin: pd.Timestamp, dates: pd.DatetimeIndex) -> Int64Array:
    """Apply `target.count_steps` to real `dates`, which differ from index times in a 52/53-week fiscal calendar."""
    return target.count_steps(origin, replace(target, step=1).locate_dates(dates) if target.unit == "month" else dates)


def _build_segments(
    frequency: Frequency, starts: pd.DatetimeIndex, target: Frequency, origin: pd.Timestamp
) -> tuple[Int64Array, Int64Array, np.ndarray]:
    """Return each segment's row, target step and fraction of the row. `starts` has one more entry than there
    are rows.
    """
    rows, steps = np.arange(len(starts) - 1), _compute_steps(target, origin, starts[:-1])
    if (
        frequency.seconds < 2 * SECONDS_PER_DAY
        or (steps == _compute_steps(target, origin, starts[1:] - pd.Timedelta(days=1))).all()
    ):
        return rows, steps, np.ones(len(rows))
    day_counts = np.asarray((starts[1:] - starts[:-1]).days)
    days = pd.date_range(starts[0], periods=int(day_counts.sum()), freq="D")
    return np.repeat(rows, day_counts), _compute_steps(target, origin, days), np.repeat(1 / day_counts, day_counts)
