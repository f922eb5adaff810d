"""Periods that recur every week or every year, such as "Sunday", "18:00 to 08:00" and "Oct to Apr"."""

import re
from dataclasses import dataclass

import numpy as np

MINUTES_PER_DAY, DAYS_PER_LEAP_YEAR = 1440, 366
# Not from the calendar module, whose names depend on the locale.
_WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# The zero-based day of a leap year on which each month starts, then the length of that year.
MONTH_STARTS = np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])

_WEEKLY_PATTERN = re.compile(r"(?:([a-z]+)(?: to ([a-z]+))?)? ?(?:(\d\d?):([0-5]\d) to (\d\d?):([0-5]\d))?")
_YEARLY_PATTERN = re.compile(r"([a-z]+)(?: (\d\d?))?(?: to ([a-z]+)(?: (\d\d?))?)?")


def get_weekdays(times: np.ndarray) -> np.ndarray:
    """Return 0 for Monday to 6 for Sunday."""
    return (times.astype("M8[D]").astype(int) + 3) % 7


def get_minutes_of_day(times: np.ndarray) -> np.ndarray:
    return times.astype("M8[m]").astype(int) % MINUTES_PER_DAY


def get_days_of_year(times: np.ndarray) -> np.ndarray:
    """Return zero-based days of a leap year, so that a date has the same number in every year."""
    months = times.astype("M8[M]")
    return np.asarray(MONTH_STARTS[months.astype(int) % 12] + (times.astype("M8[D]") - months).astype(int))


def _is_in_circular_range(values: np.ndarray, first: int, last: int, modulus: int) -> np.ndarray:
    return (values - first) % modulus <= (last - first) % modulus


@dataclass(frozen=True)
class WeeklyPeriods:
    """The times from `start_minute` up to `stop_minute` on each day from `first_weekday` to `last_weekday`.

    Both ranges may wrap around.
    """

    first_weekday: int = 0
    last_weekday: int = 6
    start_minute: int = 0
    stop_minute: int = MINUTES_PER_DAY

    @property
    def is_whole_day(self) -> bool:
        return (self.stop_minute - self.start_minute) % MINUTES_PER_DAY == 0

    def compute_mask(self, times: np.ndarray) -> np.ndarray:
        day_mask = _is_in_circular_range(get_weekdays(times), self.first_weekday, self.last_weekday, 7)
        minutes = get_minutes_of_day(times)
        return day_mask & _is_in_circular_range(minutes, self.start_minute, self.stop_minute - 1, MINUTES_PER_DAY)

    def __str__(self) -> str:
        days = " to ".join(dict.fromkeys(_WEEKDAY_NAMES[day] for day in (self.first_weekday, self.last_weekday)))
        if self.is_whole_day:
            return days
        hours = " to ".join(f"{minute // 60:02}:{minute % 60:02}" for minute in (self.start_minute, self.stop_minute))
        return hours if (self.last_weekday - self.first_weekday) % 7 == 6 else f"{days} {hours}"


@dataclass(frozen=True)
class YearlyPeriods:
    """The days from `first_day` to `last_day`, numbered as by `get_days_of_year`. The range may wrap around."""

    first_day: int
    last_day: int

    def compute_mask(self, times: np.ndarray) -> np.ndarray:
        return _is_in_circular_range(get_days_of_year(times), self.first_day, self.last_day, DAYS_PER_LEAP_YEAR)

    def __str__(self) -> str:
        is_whole_months = self.first_day in MONTH_STARTS and self.last_day + 1 in MONTH_STARTS
        labels = []
        for day in (self.first_day, self.last_day):
            month = int(np.searchsorted(MONTH_STARTS, day, "right")) - 1
            labels.append(_MONTH_NAMES[month][:3] + ("" if is_whole_months else f" {day - MONTH_STARTS[month] + 1}"))
        return " to ".join(dict.fromkeys(labels))


type RecurringPeriods = WeeklyPeriods | YearlyPeriods


def parse_recurring_periods(text: str) -> RecurringPeriods | None:
    """Return None unless `text` names valid weekdays, times of day, or days of the year."""
    text = " ".join(text.lower().split())
    try:
        return _parse_weekly_periods(text) or _parse_yearly_periods(text)
    except ValueError:
        return None


def _parse_weekly_periods(text: str) -> WeeklyPeriods | None:
    match = _WEEKLY_PATTERN.fullmatch(text)
    if not text or not match:
        return None
    first_weekday = _find_name((match[1] or "monday").removesuffix("s"), _WEEKDAY_NAMES)
    last_weekday = _find_name((match[2] or match[1] or "sunday").removesuffix("s"), _WEEKDAY_NAMES)
    if first_weekday is None or last_weekday is None:
        return None
    if not match[3]:
        return WeeklyPeriods(first_weekday, last_weekday)
    start_minute, stop_minute = (60 * int(match[group]) + int(match[group + 1]) for group in (3, 5))
    if max(start_minute + 1, stop_minute) > MINUTES_PER_DAY or start_minute == stop_minute:
        raise ValueError(f"Invalid range of times in {text!r}.")
    return WeeklyPeriods(first_weekday, last_weekday, start_minute, stop_minute)


def _parse_yearly_periods(text: str) -> YearlyPeriods | None:
    if not (match := _YEARLY_PATTERN.fullmatch(text)):
        return None
    last_month_name, last_day = (match[3], match[4]) if match[3] else (match[1], match[2])
    return YearlyPeriods(_get_days(match[1], match[2])[0], _get_days(last_month_name, last_day)[-1])


def _get_days(month_name: str, day: str | None) -> range:
    """Return the days of the year in the month, or only its `day`. Raise ValueError for an invalid date."""
    month = _find_name(month_name, _MONTH_NAMES)
    days = range(0) if month is None else range(MONTH_STARTS[month], MONTH_STARTS[month + 1])
    if not (days := days[int(day) - 1 : int(day)] if day else days):
        raise ValueError(f"Invalid date: month_name={month_name!r}, day={day!r}.")
    return days


def _find_name(prefix: str, names: tuple[str, ...]) -> int | None:
    return next(
        (index for index, name in enumerate(names) if len(prefix) > 2 and name.lower().startswith(prefix)), None
    )
