"""The 52/53-week calendar that a column of period start or end dates follows."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from tsdesk.data.fiscal import (
    FIRST_OFFSET,
    LAST_OFFSET,
    NEAREST_OFFSET,
    WEEK_PATTERNS,
    FiscalCalendar,
    IntArray,
    to_month_ordinals,
)
from tsdesk.data.parsing.keywords import build_word_set

_START_WORDS = build_word_set("start starts starting begin begins beginning from commencing opening von beginn")
_END_WORDS = build_word_set("end ends ending ended to through close closing bis ende")
_COMMON_OFFSETS = (NEAREST_OFFSET, LAST_OFFSET, FIRST_OFFSET)
_RARE_OFFSETS = tuple(sorted(set(range(-7, 14)) - set(_COMMON_OFFSETS), key=lambda offset: abs(offset - 3)))
# The gaps in weeks between periods that are this many accounting months long.
_WEEK_GAPS = {1: (4, 5, 6), 3: (13, 14), 6: (26, 27), 12: (52, 53)}
_MIN_CORRELATION_DIFFERENCE = 0.5
_SUNDAY, _MONDAY = 6, 0


def get_weekday(day: int) -> int:
    return (day + 3) % 7


def detect_period_step(days: IntArray) -> int | None:
    """Return the accounting months per period, if the sorted distinct `days` are spaced like such periods."""
    weeks, remainders = np.divmod(np.diff(days), 7)
    if len(days) < 3 or remainders.any():
        return None
    return next((step for step, gaps in _WEEK_GAPS.items() if np.mean(np.isin(weeks, gaps)) >= 0.75), None)


def is_calendar_month_schedule(days: IntArray, header_words: set[str]) -> bool:
    """Whether `days` date calendar months, as "third Friday" does, and do not bound accounting months."""
    dates = days.astype("M8[D]")
    days_since_start = (dates - dates.astype("M8[M]")).astype(np.int64)
    is_last_weekday = to_month_ordinals(days + 7) > to_month_ordinals(days)
    if np.mean((days_since_start >= 10) & (days_since_start < 18)) > 0.25:
        return True
    is_scheduled = np.ptp(days_since_start // 7) == 0 or is_last_weekday.all()
    return bool(is_scheduled) and not header_words & (_START_WORDS | _END_WORDS)


def detect_start_dates(days: IntArray, totals: np.ndarray, header_words: set[str]) -> bool:
    """Whether `days` are the first days of their periods and not the last. `totals` has a value for each day."""
    if header_words & (_START_WORDS | _END_WORDS):
        return bool(header_words & _START_WORDS)
    lengths = np.diff(days)
    if len(days) > 6 and min(np.ptp(lengths), np.ptp(totals[1:]), np.ptp(totals[:-1])) > 0:
        # Five-week periods have larger totals than four-week ones.
        difference = np.corrcoef(lengths, totals[:-1])[0, 1] - np.corrcoef(lengths, totals[1:])[0, 1]
        correlation = max(np.corrcoef(lengths, values)[0, 1] for values in (totals[:-1], totals[1:]))
        if abs(difference) > _MIN_CORRELATION_DIFFERENCE < correlation:
            return bool(difference > 0)
    return get_weekday(int(days[0])) in (_SUNDAY, _MONDAY)


def infer_calendar(
    days: IntArray, are_starts: bool, step: int, requested_calendar: FiscalCalendar | None, pattern: str | None
) -> FiscalCalendar | None:
    """Return a calendar that matches `requested_calendar` and `pattern`, with `step`-month periods bounded by `days`.

    Dates alone rarely determine the year end. Common rules are preferred, then a year that starts with the first row.
    """
    boundaries = days + (not are_starts)
    for candidate in _generate_candidates(boundaries, are_starts, step, requested_calendar, pattern):
        ordinals = candidate.locate_periods(boundaries)
        if (candidate.get_period_starts(ordinals) == boundaries).all() and not (ordinals % step).any():
            return candidate
    return None


def _generate_candidates(
    boundaries: IntArray, are_starts: bool, step: int, requested_calendar: FiscalCalendar | None, pattern: str | None
) -> Iterator[FiscalCalendar]:
    weeks = np.diff(boundaries) // 7
    has_13_periods = step == 1 and len(weeks) >= 3 and np.mean(weeks == 4) > 0.85
    patterns = [pattern] if pattern else [name for name in WEEK_PATTERNS if (name == "13") == has_13_periods]
    first_month = int(to_month_ordinals(boundaries[:1] + 14)[0]) - step * (not are_starts)
    end_months = (
        [requested_calendar.end_month]
        if requested_calendar
        else [(first_month - 1 + shift) % 12 + 1 for shift in range(12)]
    )
    offset_groups = (
        [(requested_calendar.end_offset,)]
        if requested_calendar and requested_calendar.is_week_based
        else [_COMMON_OFFSETS, _RARE_OFFSETS]
    )
    weekday, year_name = (
        get_weekday(int(boundaries[0]) - 1),
        requested_calendar.year_name if requested_calendar else "end",
    )
    for offsets in offset_groups:
        for end_month, offset, name in product(end_months, offsets, patterns):
            yield FiscalCalendar(end_month, weekday, offset, name, year_name)
