"""Which rows of a regular series should have a value, so that a recurring closure is not a missing value.

Arrays have one row per series and one column per padded row of a `PeriodGrid`.
"""

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.frequency import YEARLY
from tsdesk.data.frequency_inference import to_epoch_seconds
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array
from tsdesk.data.period_grid import PeriodGrid

Mask = NDArray[np.bool_]

MAX_HOLIDAY_LENGTH = 3  # consecutive business days
MAX_CLOSED_SLOT_SHARE = 0.2  # of the observed share of the most complete slot
MIN_PROFILE_CYCLE_COUNT = 3
_FIXED_HOLIDAYS = (101, 1225, 1226)  # 100 * month + day


def compute_span_mask(observed_mask: Mask) -> Mask:
    """Return a mask that is True from each series' first observation to its last."""
    from_first = np.logical_or.accumulate(observed_mask, axis=1)
    return np.asarray(from_first & np.logical_or.accumulate(observed_mask[:, ::-1], axis=1)[:, ::-1])


def compute_closed_mask(observed_mask: Mask, grid: PeriodGrid) -> Mask:
    """Mark unobserved rows that recur by time of day, weekday or date, and the holidays of business-daily data."""
    span_mask = compute_span_mask(observed_mask)
    closed_mask = np.zeros(observed_mask.shape, bool)
    if grid.target.unit == "weekday":
        closed_mask |= grid.local_time.day_of_week > 4
    if grid.frequency.unit == "weekday":
        closed_mask |= np.isin(_get_month_days(grid), _FIXED_HOLIDAYS)
    if (span_mask & ~observed_mask).any():
        if grid.frequency.unit == "weekday":
            closed_mask |= span_mask & (_measure_missing_runs(observed_mask) <= MAX_HOLIDAY_LENGTH)
        for slots, cycle_length in _get_seasonal_slots(grid):
            row_counts = _sum_by_slot(span_mask, slots)
            shares = _sum_by_slot(observed_mask, slots) / np.maximum(row_counts, 1)
            is_closed = shares <= MAX_CLOSED_SLOT_SHARE * shares.max(axis=1, keepdims=True)
            min_row_count = 2 if grid.frequency.seconds < 2 * SECONDS_PER_DAY else 3
            is_long = span_mask.sum(axis=1, keepdims=True) >= 2 * cycle_length
            closed_mask |= (is_closed & (row_counts >= min_row_count) & is_long)[:, slots]
        if grid.frequency.seconds < 2 * SECONDS_PER_DAY:
            closed_mask |= _find_annual_closures(observed_mask, span_mask & (observed_mask | ~closed_mask), grid)
    return closed_mask & ~observed_mask


def compute_seasonal_weights(values: np.ndarray, grid: PeriodGrid) -> np.ndarray:
    """Return the mean absolute value of each row's seasonal slot, or 1 where the series is too short to estimate it."""
    observed_mask = ~np.isnan(values)
    weights = np.ones(values.shape)
    for slots, cycle_length in _get_seasonal_slots(grid):
        means = _sum_by_slot(np.abs(np.nan_to_num(values)), slots) / np.maximum(_sum_by_slot(observed_mask, slots), 1)
        is_long = compute_span_mask(observed_mask).sum(axis=1, keepdims=True) >= MIN_PROFILE_CYCLE_COUNT * cycle_length
        weights = np.where(is_long, means[:, slots], weights)
    return weights


def _get_seasonal_slots(grid: PeriodGrid) -> list[tuple[Int64Array, int]]:
    """Return, for each seasonality from the shortest, each padded row's slot and the seasonal period in rows."""
    frequency = grid.frequency
    if frequency.seconds < 2 * SECONDS_PER_DAY:
        seconds, step = to_epoch_seconds(grid.local_time), min(int(frequency.seconds), SECONDS_PER_DAY)
        cycles = [cycle for cycle in (SECONDS_PER_DAY, 7 * SECONDS_PER_DAY) if cycle > step]
        return [(seconds % cycle // step, round(cycle / frequency.seconds)) for cycle in cycles]
    rows_per_year = round(YEARLY.seconds / frequency.seconds)
    if frequency.unit == "day" or rows_per_year < 2:
        return []
    return [(np.arange(len(grid.local_time)) % rows_per_year, rows_per_year)]


def _get_month_days(grid: PeriodGrid) -> Int64Array:
    return np.asarray(100 * grid.local_time.month + grid.local_time.day, np.int64)


def _find_annual_closures(observed_mask: Mask, open_mask: Mask, grid: PeriodGrid) -> Mask:
    """Mark dates that are unobserved in every year, where values missing at random would not explain that."""
    slots = _get_month_days(grid)
    year_counts = _sum_by_slot(open_mask, slots) * min(grid.frequency.seconds / SECONDS_PER_DAY, 1)
    missing_shares = 1 - observed_mask.sum(axis=1, keepdims=True) / np.maximum(open_mask.sum(axis=1, keepdims=True), 1)
    is_improbable = (year_counts >= 2) & (366 * missing_shares**year_counts < 0.05)
    return np.asarray((is_improbable & (_sum_by_slot(observed_mask, slots) == 0))[:, slots])


def _sum_by_slot(values: np.ndarray, slots: Int64Array) -> np.ndarray:
    slot_count = int(slots.max()) + 1
    bins = slots + slot_count * np.arange(len(values))[:, None]
    return np.bincount(bins.ravel(), values.ravel(), slot_count * len(values)).reshape(len(values), slot_count)


def _measure_missing_runs(observed_mask: Mask) -> Int64Array:
    """Return, for each unobserved row, the length of the unobserved run that contains it."""
    positions = np.arange(observed_mask.shape[1])
    previous = np.maximum.accumulate(np.where(observed_mask, positions, -1), axis=1)
    following = np.minimum.accumulate(np.where(observed_mask, positions, len(positions))[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(following - previous - 1)
