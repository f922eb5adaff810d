"""Days of the week, times of day and days of the year in which a series is always zero or missing.

`times` holds each row's naive local start time, and `active_mask` marks the rows with a nonzero value.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from tsdesk.formula.recurring_periods import (
    DAYS_PER_LEAP_YEAR,
    MINUTES_PER_DAY,
    WeeklyPeriods,
    YearlyPeriods,
    get_days_of_year,
    get_minutes_of_day,
    get_weekdays,
)
from tsdesk.selection.conditions.zero_runs import find_runs

_MAX_P_VALUE = 0.01
# A period is still closed if it was open on special occasions, up to this fraction of the time.
_MAX_OPEN_DAY_FRACTION, _MAX_OPEN_TIME_FRACTION = 0.04, 0.01
# A day that used to be open is closed after this many consecutive inactive weeks.
_MIN_WEEKS_SINCE_CHANGE = 8
_MIN_REGULAR_OPEN_FRACTION = 0.9
# Above this fraction of inactive open periods, demand is sparse. Its zeros often cluster, so the test is stricter.
_MAX_INACTIVE_FRACTION, _MAX_SPARSE_P_VALUE = 0.25, 1e-4
_MAX_OFF_SEASON_COUNT = 10


def find_closed_weekdays(times: np.ndarray, active_mask: np.ndarray) -> list[WeeklyPeriods]:
    days, active_mask = _aggregate_by_day(times, active_mask)
    weekdays = get_weekdays(days)
    closed_counts = np.array([_count_closed_weeks(active_mask[weekdays == weekday]) for weekday in range(7)])
    open_mask = closed_counts[weekdays] == 0
    if not open_mask.any():
        return []
    return [
        WeeklyPeriods(run[0], run[-1])
        for run in _find_circular_runs(closed_counts > 0)
        if _is_significant(active_mask[open_mask], closed_counts[run].sum(), 7)
    ]


def find_closed_hours(times: np.ndarray, active_mask: np.ndarray) -> list[WeeklyPeriods]:
    """Return the times that are closed every day, then those of single weekdays. Omit closed days from the input."""
    minutes, slots = np.unique(get_minutes_of_day(times), return_inverse=True)
    cells, shape = get_weekdays(times) * len(minutes) + slots, (7, len(minutes))
    row_counts = np.bincount(cells, minlength=7 * len(minutes)).reshape(shape)
    active_counts = np.bincount(cells, active_mask, 7 * len(minutes)).reshape(shape)
    slot_row_counts, slot_active_counts = row_counts.sum(axis=0), active_counts.sum(axis=0)
    daily_mask = (slot_active_counts <= _MAX_OPEN_TIME_FRACTION * slot_row_counts) & (slot_row_counts >= 3)
    bounds = [*minutes.tolist(), MINUTES_PER_DAY]
    bounds[0] = 0
    periods = [
        WeeklyPeriods(0, 6, bounds[run[0]], bounds[run[-1] + 1])
        for run in _find_circular_runs(daily_mask)
        if _is_significant(active_mask[~daily_mask[slots]], int(slot_row_counts[run].sum()), len(minutes))
    ]
    weekday_mask = (active_counts == 0) & (row_counts >= 2) & ~daily_mask

    def is_closed(weekday: int, run: range) -> bool:
        # The null hypothesis is the activity at the same times on the weekdays that are then open.
        open_weekdays = np.flatnonzero(active_counts[:, run].any(axis=1))
        row_count, active_count = (counts[np.ix_(open_weekdays, run)].sum() for counts in (row_counts, active_counts))
        closed_count = int(row_counts[weekday, run].sum())
        is_regular = bool(active_count >= (1 - _MAX_INACTIVE_FRACTION) * row_count)
        reference_mask = np.arange(row_count) < active_count
        return closed_count >= 3 and is_regular and _is_significant(reference_mask, closed_count, weekday_mask.size)

    def find_weekday_ranges(weekday: int) -> list[tuple[int, int]]:
        runs = find_runs(weekday_mask[weekday])
        return [(bounds[run.start], bounds[run.stop]) for run in runs if is_closed(weekday, run)]

    for ranges, group in groupby(range(7), find_weekday_ranges):
        weekdays = list(group)
        periods += [WeeklyPeriods(weekdays[0], weekdays[-1], start, stop) for start, stop in ranges]
    return periods


def find_off_seasons(times: np.ndarray, active_mask: np.ndarray) -> list[YearlyPeriods]:
    """Return the ranges of days in which only inactive rows start, in at least two years."""
    days, active_mask = _aggregate_by_day(times, active_mask)
    days_of_year, active_rows = get_days_of_year(days), np.flatnonzero(active_mask)
    never_active_mask = np.bincount(days_of_year[active_mask], minlength=DAYS_PER_LEAP_YEAR) == 0
    span = slice(active_rows[0], active_rows[-1] + 1)
    inactive_counts = np.bincount(days_of_year[~active_mask], minlength=DAYS_PER_LEAP_YEAR)
    position_count = len(np.unique(days_of_year))
    runs = [run for run in _find_circular_runs(never_active_mask) if inactive_counts[run].sum() >= 2]
    periods = []
    for run in sorted(runs, key=len, reverse=True)[:_MAX_OFF_SEASON_COUNT]:
        inactive_days = [day for day in run if inactive_counts[day]]
        candidate = YearlyPeriods(inactive_days[0], inactive_days[-1])
        closed_mask = candidate.compute_mask(days)
        lengths = [len(rows) for rows in _generate_occurrences(closed_mask, active_rows)]
        is_repeated = len(lengths) >= 2 and sum(lengths) >= 1.5 * max(lengths)
        if is_repeated and _is_significant(active_mask[span][~closed_mask[span]], sum(lengths), position_count):
            periods.append(candidate)
    return periods


def _generate_occurrences(mask: np.ndarray, active_rows: np.ndarray) -> Iterator[range]:
    """Yield the runs of `mask`, except those within a much longer inactive start or end of the series."""
    runs, leading_count, trailing_count = find_runs(mask), active_rows[0], len(mask) - 1 - active_rows[-1]
    max_length = max((len(run) for run in runs if active_rows[0] < run.start < active_rows[-1]), default=0)
    for run in runs:
        edge_length = leading_count if run.start < active_rows[0] else trailing_count * (run.start > active_rows[-1])
        if edge_length <= 1.5 * max_length:
            yield run


def _aggregate_by_day(times: np.ndarray, active_mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    days, first_rows = np.unique(times.astype("M8[D]"), return_index=True)
    return days, np.logical_or.reduceat(active_mask, first_rows)


def _count_closed_weeks(active_mask: np.ndarray) -> int:
    """Return the number of weeks that show one weekday to be closed, or 0 if it is open."""
    if len(active_mask) < 2 or active_mask[-2:].any():
        return 0
    if active_mask.mean() <= _MAX_OPEN_DAY_FRACTION:
        return int(np.count_nonzero(~active_mask))
    week_count = int(np.argmax(active_mask[::-1]))
    was_regular = active_mask[:-week_count].mean() >= _MIN_REGULAR_OPEN_FRACTION
    return week_count if was_regular and week_count >= _MIN_WEEKS_SINCE_CHANGE else 0


def _is_significant(open_active_mask: np.ndarray, inactive_count: int, comparison_count: int) -> bool:
    """Test `inactive_count` inactive periods against the rate in the open ones, with Bonferroni's correction."""
    inactive_probability = (np.count_nonzero(~open_active_mask) + 0.5) / (len(open_active_mask) + 1)
    max_p_value = _MAX_P_VALUE if inactive_probability <= _MAX_INACTIVE_FRACTION else _MAX_SPARSE_P_VALUE
    return bool(comparison_count * inactive_probability**inactive_count < max_p_value)


def _find_circular_runs(mask: np.ndarray) -> list[list[int]]:
    """Return the indices of each run of True, where the last index precedes the first. An all-True mask has none."""
    offset = int(np.argmin(mask))
    runs = [] if mask.all() else find_runs(np.roll(mask, -offset))
    return [[(index + offset) % len(mask) for index in run] for run in runs]
