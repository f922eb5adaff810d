"""Detection of predictors that are functions of the month, weekday or time of day, and of public holidays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tsdesk.forecasting.public_holidays import HolidayEvidence, InferredHolidays

if TYPE_CHECKING:
    from tsdesk.forecasting.predictor_history import PredictorHistory

_SECONDS_PER_DAY = 86_400
_MAX_DISTINCT_VALUES = 60
_MIN_DAY_COUNT = 14
# A column that deviates from its weekly pattern on a larger share of days is not a calendar predictor.
_MAX_EXCEPTION_SHARE = 0.12
# A day is an exception if more than this share of its periods deviate from the pattern.
_MAX_MISMATCH_SHARE = 0.15
# In data without daylight saving time, the calendar day starts up to this many seconds from midnight.
_MAX_DAY_OFFSET_SECONDS = 2 * 3600

CalendarKeyFunction = Callable[[pd.DatetimeIndex], np.ndarray]


@dataclass(frozen=True, eq=False)
class DateCycle:
    """A value code for each month, or for each day of the month."""

    history: PredictorHistory
    name: str
    get_keys: CalendarKeyFunction
    codes: np.ndarray

    def compute_values(self, horizon: int) -> np.ndarray:
        return _decode_values(self.history, self.codes[self.get_keys(self.history.get_future_index(horizon))])


@dataclass(frozen=True, eq=False)
class DayOffsets:
    """The offset of the column's day from midnight, in seconds, at each time when its value changed."""

    times: np.ndarray
    offsets: np.ndarray

    def align_times(self, seconds: np.ndarray) -> np.ndarray:
        """Subtract the day's offset from `seconds`. Future times use the offset of the same week in earlier years."""
        if not self.offsets.any():
            return seconds
        year_seconds = 364 * _SECONDS_PER_DAY
        reference_times = seconds - np.maximum(np.ceil((seconds - self.times[-1]) / year_seconds), 0) * year_seconds
        reference_times = np.where(reference_times < self.times[0], seconds, reference_times)
        nearest_indices = np.searchsorted((self.times[1:] + self.times[:-1]) / 2, reference_times)
        return seconds - self.offsets[nearest_indices]


@dataclass(frozen=True, eq=False)
class WeeklyPattern:
    """Value codes by time of day: `weekday_codes` has a row per weekday, and `exception_codes` one per kind of
    exception.
    """

    history: PredictorHistory
    day_offsets: DayOffsets
    weekday_codes: np.ndarray
    exception_codes: np.ndarray
    evidence: HolidayEvidence

    @property
    def has_variation(self) -> bool:
        return len(np.unique(self.weekday_codes[self.weekday_codes >= 0])) > 1

    def compute_values(self, horizon: int, holidays: InferredHolidays | None) -> np.ndarray:
        days, slots = _split_days_and_slots(
            self.day_offsets.align_times(_to_local_seconds(self.history.get_future_index(horizon))),
            self.weekday_codes.shape[1],
        )
        codes = self.weekday_codes[_get_weekdays(days), slots]
        if holidays is not None:
            exception_kinds = (
                pd.Series(holidays.day_types, holidays.days, dtype=int).reindex(days, fill_value=-1).to_numpy()
            )
            codes = np.where(exception_kinds >= 0, self.exception_codes[exception_kinds, slots], codes)
        return _decode_values(self.history, codes)


def detect_calendar_pattern(history: PredictorHistory) -> DateCycle | WeeklyPattern | None:
    """Return the calendar pattern of the history, or None if it has none."""
    if not 2 <= len(history.factorization[1]) <= _MAX_DISTINCT_VALUES:
        return None
    return _detect_date_cycle(history) or _detect_weekly_pattern(history)


def _get_weekdays(days: np.ndarray) -> np.ndarray:
    """Return the weekday, with Monday as 0. `days` count from 1970-01-01, a Thursday."""
    return (days + 3) % 7


def _detect_date_cycle(history: PredictorHistory) -> DateCycle | None:
    codes, index = (
        history.factorization[0][history.observed_indices],
        history.data.get_local_times(history.row_count)[history.observed_indices],
    )
    day_count = len(codes) * history.data.frequency.seconds / _SECONDS_PER_DAY
    # A step change in July is also a function of the month, until a second year has been observed.
    has_named_levels = not history.is_numeric and len(history.levels) >= 4
    cycles: list[tuple[str, CalendarKeyFunction, bool]] = [
        ("months", lambda times: times.month.to_numpy(), day_count >= (360 if has_named_levels else 725)),
        (
            "days of the month",
            lambda times: times.day.to_numpy(),
            history.data.frequency.seconds <= _SECONDS_PER_DAY and day_count >= 90,
        ),
    ]
    for name, get_keys, has_enough_history in cycles:
        if has_enough_history:
            keys = get_keys(index)
            codes_by_key = _find_modal_codes(keys, codes, 32)
            if (codes_by_key[keys] == codes).all():
                return DateCycle(history, name, get_keys, codes_by_key)
    return None


def _detect_weekly_pattern(history: PredictorHistory) -> WeeklyPattern | None:
    frequency = history.data.frequency
    slot_count = _SECONDS_PER_DAY // frequency.step if frequency.unit == "second" else 1
    if frequency.unit == "second" and (_SECONDS_PER_DAY % frequency.step or frequency.step < 60):
        return None
    if frequency.unit != "second" and frequency.seconds >= 2 * _SECONDS_PER_DAY:
        return None
    codes, seconds = (
        history.factorization[0][history.observed_indices],
        _to_local_seconds(history.data.get_local_times(history.row_count)[history.observed_indices]),
    )
    day_offsets = _detect_day_offsets(seconds, codes) if slot_count > 1 else DayOffsets(np.empty(0), np.empty(0))
    days, slots = _split_days_and_slots(day_offsets.align_times(seconds), slot_count)
    dates, date_indices = np.unique(days, return_inverse=True)
    weekday_codes = _find_modal_codes(_get_weekdays(days) * slot_count + slots, codes, 7 * slot_count).reshape(
        7, slot_count
    )
    daily_codes = weekday_codes[_get_weekdays(dates)]
    daily_codes[date_indices, slots] = codes
    exception_mask = _find_mismatched_days(daily_codes, weekday_codes[_get_weekdays(dates)])
    if len(dates) < _MIN_DAY_COUNT or exception_mask.mean() > _MAX_EXCEPTION_SHARE:
        return None
    exception_codes, exception_kinds = np.unique(daily_codes[exception_mask], axis=0, return_inverse=True)
    # A holiday is undetectable on a weekday whose regular pattern equals the holiday pattern.
    informative_mask = (
        exception_mask
        | _find_mismatched_days(weekday_codes, exception_codes[np.bincount(exception_kinds).argmax()])[
            _get_weekdays(dates)
        ]
        if exception_mask.any()
        else exception_mask
    )
    evidence = HolidayEvidence(
        tuple(dates[informative_mask].tolist()), tuple(dates[exception_mask].tolist()), tuple(exception_kinds.tolist())
    )
    return WeeklyPattern(history, day_offsets, weekday_codes, exception_codes, evidence)


def _find_mismatched_days(daily_codes: np.ndarray, expected_codes: np.ndarray) -> np.ndarray:
    return (daily_codes != expected_codes).mean(axis=1) > _MAX_MISMATCH_SHARE


def _detect_day_offsets(seconds: np.ndarray, codes: np.ndarray) -> DayOffsets:
    times = seconds[1:][np.diff(codes) != 0]
    offsets = (times + _SECONDS_PER_DAY // 2) % _SECONDS_PER_DAY - _SECONDS_PER_DAY // 2
    near_midnight_mask = np.abs(offsets) <= _MAX_DAY_OFFSET_SECONDS
    near_midnight_mask &= near_midnight_mask.mean() > 0.9
    return DayOffsets(times[near_midnight_mask], offsets[near_midnight_mask])


def _to_local_seconds(index: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray(index.tz_localize(None).values.astype("M8[s]").astype(np.int64))


def _split_days_and_slots(seconds: np.ndarray, slot_count: int) -> tuple[np.ndarray, np.ndarray]:
    return seconds // _SECONDS_PER_DAY, seconds % _SECONDS_PER_DAY * slot_count // _SECONDS_PER_DAY


def _find_modal_codes(keys: np.ndarray, codes: np.ndarray, key_count: int) -> np.ndarray:
    """Return the most frequent code for each key below `key_count`, or -1 for a key that does not occur."""
    counts = np.bincount(keys * _MAX_DISTINCT_VALUES + codes, minlength=key_count * _MAX_DISTINCT_VALUES).reshape(
        key_count, -1
    )
    return np.where(counts.any(axis=1), counts.argmax(axis=1), -1)


def _decode_values(history: PredictorHistory, codes: np.ndarray) -> np.ndarray:
    return np.concatenate((history.factorization[1], history.repeat_value(None, 1)))[codes]
