"""Inference of a frequency from timestamps."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsdesk.data.fiscal import to_month_ordinals
from tsdesk.data.frequency import BUSINESS_DAILY, DAILY, YEARLY, Frequency
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array

_ROUND_STEPS = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 360, 600, 900, 1200, 1800, 3600, 7200, 10_800,
                         14_400, 21_600, 28_800, 43_200])  # fmt: skip


@dataclass(frozen=True)
class Spacing:
    frequency: Frequency
    anchor: int  # the start of some period, in seconds from 1970
    shift_seconds: int  # added to a time before it is floored, so that a slightly early one falls in its period
    time_count: int  # of distinct times
    coverage: float  # the fraction of the periods from first to last that have a time
    is_regular: bool

    def get_period_starts(self, times: Int64Array) -> Int64Array:
        """Return the start of each time's period, in seconds from 1970."""
        if self.frequency.seconds > YEARLY.seconds and self.frequency.unit == "month":  # keeps 1951, 1961, ...
            origin = YEARLY.floor_times(to_datetime_index(np.array([self.anchor + self.shift_seconds])))[0]
            return to_epoch_seconds(
                self.frequency.shift_period(
                    origin, self.frequency.count_steps(origin, to_datetime_index(times + self.shift_seconds))
                )
            )
        if self.frequency.unit in ("month", "period", "weekday"):
            return to_epoch_seconds(self.frequency.floor_times(to_datetime_index(times + self.shift_seconds)))
        step = int(self.frequency.seconds)
        return self.anchor + (times + (self.shift_seconds - self.anchor)) // step * step


def to_datetime_index(seconds: Int64Array) -> pd.DatetimeIndex:
    return pd.DatetimeIndex((seconds * 1_000_000).view("M8[us]"))


def to_epoch_seconds(index: pd.DatetimeIndex) -> Int64Array:
    return np.asarray(index.as_unit("s").asi8)


def get_distinct_times(times: Int64Array) -> Int64Array:
    """Return the sorted distinct `times`, with a fast path for input that is already strictly increasing."""
    if len(times) < 2 or (times[1:] > times[:-1]).all():
        return times
    sorted_times = np.sort(times)
    return sorted_times[np.append(True, sorted_times[1:] != sorted_times[:-1])]


def infer_spacing(times: Int64Array) -> Spacing:
    times = get_distinct_times(times)
    if len(times) < 2:
        return Spacing(DAILY, 0, 0, len(times), 1, False)
    gaps = np.diff(times)
    median_gap = int(np.median(gaps[:: len(gaps) // 5000 + 1]))
    if median_gap < 20 * 3600:
        return _infer_subdaily_spacing(times, gaps, median_gap)
    # Local midnight in UTC falls late on the previous day, and an hour earlier under daylight saving.
    times_of_day = np.unique(times[:2000] % SECONDS_PER_DAY).tolist()
    shift_seconds = 2 * 3600 if times_of_day in ([22 * 3600, 23 * 3600], [0, 23 * 3600]) else 0
    days = get_distinct_times((times + shift_seconds) // SECONDS_PER_DAY)
    if len(days) < 2 or len(days) < 0.9 * len(times):
        return Spacing(DAILY, 0, 0, len(times), 0, False)
    spacing = _infer_monthly_spacing(days) or _infer_weekly_spacing(days) or _infer_daily_spacing(days)
    return replace(spacing, shift_seconds=spacing.shift_seconds + shift_seconds)


def measure_spacing(times: Int64Array, frequency: Frequency) -> Spacing:
    """Measure the spacing of index `times` whose `frequency` is known."""
    index = to_datetime_index(get_distinct_times(times))
    gaps = np.diff(frequency.count_steps(index[0], index))
    return Spacing(frequency, int(times.min()), 0, len(index), len(index) / (int(gaps.sum()) + 1), True)


def _build_spacing(frequency: Frequency, anchor: int, shift_seconds: int, gaps: Int64Array) -> Spacing:
    """Build a `Spacing` from `gaps`, the number of periods from each time to the next."""
    coverage = (len(gaps) + 1) / (int(gaps.sum()) + 1)
    return Spacing(
        frequency, anchor, shift_seconds, len(gaps) + 1, min(coverage, 1), coverage >= 0.5 or np.mean(gaps == 1) >= 0.6
    )


def _compute_mode(values: Int64Array) -> int:
    distinct_values, counts = np.unique(values[:: len(values) // 5000 + 1], return_counts=True)
    return int(distinct_values[np.argmax(counts)])


def _infer_subdaily_spacing(times: Int64Array, gaps: Int64Array, median_gap: int) -> Spacing:
    step = _compute_mode(gaps)
    if (gaps == step).all():
        return Spacing(Frequency("second", step), int(times[0]), 0, len(times), 1, True)
    if not (gaps % step).any() and (step > 1 or median_gap == 1):
        return _build_spacing(Frequency("second", step), int(times[0]), 0, gaps // step)
    # Data loggers record timestamps a few seconds early or late.
    step = int(_ROUND_STEPS[np.argmin(np.abs(np.log(_ROUND_STEPS / median_gap)))])
    phase = _compute_mode((times + 30) // 60 * 60 % step) if step > 120 else 0
    phase = phase if step / 10 < phase < step * 0.9 else 0
    slots, drift = np.divmod(times - phase + step // 2, step)
    if step > 1 and np.mean(np.abs(drift - step // 2) <= step / 10) > 0.95:
        return _build_spacing(Frequency("second", step), phase, step // 2, np.diff(slots))
    return Spacing(DAILY, 0, 0, len(times), 0, False)


def _infer_monthly_spacing(days: Int64Array) -> Spacing | None:
    gaps = np.diff(days)
    if np.median(gaps) < 27 or (
        len(gaps) > 2 and _compute_mode(gaps) % 7 == 0 and not (gaps % _compute_mode(gaps)).any()
    ):
        return None
    # Accounting months of four or five weeks end a few days either side of the calendar's.
    day_offsets = days - days.astype("M8[D]").astype("M8[M]").astype("M8[D]").astype(np.int64)
    is_near_month_end = ((day_offsets < 9) | (day_offsets > 20)).all() and np.mean(day_offsets < 4) < 0.8
    day_shifts = (0, -10) if is_near_month_end else (0,)
    candidates = [(np.diff(to_month_ordinals(days + day_shift)), day_shift) for day_shift in day_shifts]
    steps, day_shift = min(candidates, key=lambda candidate: np.count_nonzero(candidate[0] == 0))
    if np.mean(steps == 0) > 0.1:
        return None
    step = _compute_mode(steps[steps > 0])
    step = step if np.mean(steps % step == 0) > 0.95 else int(np.gcd.reduce(steps))
    if step not in (1, 2, 3, 4, 6) and step % 12:
        step = int(np.gcd(step, 12))
    return _build_spacing(
        Frequency("month", step), int(days[0]) * SECONDS_PER_DAY, day_shift * SECONDS_PER_DAY, steps // step
    )


def _infer_weekly_spacing(days: Int64Array) -> Spacing | None:
    """Return a weekly spacing on the most common weekday, or None. A date moved by a holiday is assigned to that
    weekday.
    """
    if np.median(np.diff(days)) < 6:
        return None
    weekday = _compute_mode(days % 7)
    weeks = (days - weekday + 3) // 7
    gaps = np.diff(weeks)
    if np.mean(days % 7 == weekday) < 0.7 or np.mean(gaps == 0) > 0.05:
        return None
    step = int(np.gcd.reduce(gaps))
    return _build_spacing(
        Frequency("day", 7 * step), int(weeks[0] * 7 + weekday) * SECONDS_PER_DAY, 3 * SECONDS_PER_DAY, gaps // step
    )


def _infer_daily_spacing(days: Int64Array) -> Spacing:
    weekday = (days + 3) % 7
    if weekday.max() < 5 and (np.diff(weekday) < 0).any():
        dates = days.astype("M8[D]")
        return _build_spacing(BUSINESS_DAILY, 0, 0, np.busday_count(dates[:-1], dates[1:]).astype(np.int64))
    gaps = np.diff(days)
    step = int(np.gcd.reduce(gaps)) if len(gaps) > 3 else 1
    return _build_spacing(Frequency("day", step), int(days[0]) * SECONDS_PER_DAY, 0, gaps // step)
