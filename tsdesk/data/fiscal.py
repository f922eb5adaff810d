"""A fiscal calendar: when its years end, how they divide into periods, and how both are labelled.

Days count from 1970-01-01 and months from 1970-01. A fiscal year is identified by its start year: the calendar year of
its first nominal month. The nominal months of a 52/53-week year are the twelve that follow `end_month`.
"""

import calendar
import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.parsing.fiscal_labels import format_label, get_marker
from tsdesk.data.parsing.keywords import load_month_names, quote_text
from tsdesk.errors import Error

type IntArray = NDArray[np.int64]
type YearName = Literal["end", "start"]

NO_FISCAL_YEAR = "none"
MONTH_NAMES = tuple(calendar.Month(number).name.capitalize() for number in range(1, 13))
WEEKDAY_NAMES = tuple(day.name.capitalize() for day in calendar.Day)
WEEK_PATTERNS = {"4-4-5": (4, 4, 5) * 4, "4-5-4": (4, 5, 4) * 4, "5-4-4": (5, 4, 4) * 4, "13": (4,) * 13}
# Values of `FiscalCalendar.end_offset` for "last Saturday of January", "Saturday nearest 31 January" and "first
# Saturday of February".
LAST_OFFSET, NEAREST_OFFSET, FIRST_OFFSET = 0, 3, 7


@dataclass(frozen=True)
class FiscalCalendar:
    """Without `end_weekday` (Monday is 0), years and periods are whole calendar months.

    With it, a year ends on the last such weekday that is at most `end_offset` days after the end of `end_month`, and
    `pattern` gives the weeks in each period. The last period takes a 53rd week. The formats are those of `FiscalLabel`.
    """

    end_month: int
    end_weekday: int | None = None
    end_offset: int = NEAREST_OFFSET
    pattern: str = "4-4-5"
    year_name: YearName = "end"
    year_format: str = "FY{yyyy}"
    period_format: str = ""

    @property
    def is_week_based(self) -> bool:
        return self.end_weekday is not None

    @property
    def period_count(self) -> int:
        return len(WEEK_PATTERNS[self.pattern]) if self.is_week_based else 12

    @property
    def first_month(self) -> int:
        """The first nominal month of a year. January is 0."""
        return self.end_month % 12

    @property
    def year_end(self) -> str:
        """The year end as `parse_year_end` reads it."""
        month = MONTH_NAMES[self.end_month - 1]
        if self.end_weekday is None:
            return month
        weekday, next_month = WEEKDAY_NAMES[self.end_weekday], MONTH_NAMES[self.first_month]
        if self.end_offset == LAST_OFFSET:
            return f"last {weekday} of {month}"
        if self.end_offset == FIRST_OFFSET:
            return f"first {weekday} of {next_month}"
        day = self.end_offset - NEAREST_OFFSET
        date = f"{day} {next_month}" if day > 0 else f"{_count_month_days(self.end_month) + day} {month}"
        return f"{weekday} nearest {date}"

    @property
    def key(self) -> str:
        """The serialized calendar, which `parse_calendar_key` reads."""
        return ";".join((self.year_end, self.pattern, self.year_name, self.year_format, self.period_format))

    def describe_year_end(self) -> str:
        if not self.is_week_based:
            return f"fiscal years end in {self.year_end}"
        periods = "13 periods of four weeks" if self.pattern == "13" else f"periods of {self.pattern} weeks"
        return f"fiscal years end on the {self.year_end}, with {periods}"

    def get_year_starts(self, years: IntArray) -> IntArray:
        """Return the first day of each fiscal year."""
        days = _get_month_starts((years - 1970) * 12 + self.first_month)
        if self.end_weekday is None:
            return days
        latest_end = days - 1 + self.end_offset
        return latest_end - (latest_end + 3 - self.end_weekday) % 7 + 1

    def locate_years(self, days: IntArray) -> IntArray:
        """Return the fiscal year that contains each day."""
        years = (to_month_ordinals(days) - self.first_month) // 12 + 1970
        return years + (days >= self.get_year_starts(years + 1)) - (days < self.get_year_starts(years))

    def get_period_starts(self, ordinals: IntArray) -> IntArray:
        """Return the first day of each period. Ordinal 0 is the first period of the fiscal year that starts in 1970."""
        if not self.is_week_based:
            return _get_month_starts(ordinals + self.first_month)
        years, positions = np.divmod(ordinals, self.period_count)
        return np.asarray(self.get_year_starts(years + 1970) + 7 * self._get_week_offsets()[positions])

    def locate_periods(self, days: IntArray) -> IntArray:
        """Return the ordinal of the period that contains each day."""
        if not self.is_week_based:
            return to_month_ordinals(days) - self.first_month
        years = self.locate_years(days)
        weeks = (days - self.get_year_starts(years)) // 7
        return (years - 1970) * self.period_count + np.searchsorted(self._get_week_offsets(), weeks, "right") - 1

    def _get_week_offsets(self) -> IntArray:
        return np.cumsum((0, *WEEK_PATTERNS[self.pattern][:-1]), dtype=np.int64)

    def get_name_offset(self, year_format: str) -> int:
        """Return the first year written in a label with `year_format`, minus the start year."""
        return int(self.year_name == "end" and self.end_month != 12 and "{next_" not in year_format)

    def get_period_format(self, marker: str) -> str:
        """Return `period_format` if it has `marker`, or else a format for `marker` with the year on the same side."""
        if marker == get_marker(self.period_format):
            return self.period_format
        if marker == "Y":
            return ""
        part = marker + ("{n}" if marker in "HQ" else "{nn}")
        is_year_first = not self.period_format or self.period_format.startswith("{year}")
        return f"{{year}} {part}" if is_year_first else f"{part} {{year}}"

    def format_labels(self, marker: str, years: IntArray, parts: IntArray) -> list[str]:
        """Format a label for each start year in `years` and one-based number in `parts`."""
        period_format, label_years = self.get_period_format(marker), years + self.get_name_offset(self.year_format)
        return [
            format_label(self.year_format, period_format, year, part)
            for year, part in zip(label_years.tolist(), parts.tolist(), strict=True)
        ]

    def get_part_bounds(self, marker: str, years: IntArray, parts: IntArray) -> tuple[IntArray, IntArray]:
        """Return the first day and the exclusive last day of each one-based part of a fiscal year.

        A part that the year does not have, such as week 53 of 52, has no days.
        """
        if marker == "W":
            starts = self.get_year_starts(years) + 7 * (parts - 1)
            stops = np.minimum(starts + 7, self.get_year_starts(years + 1))
            return starts, np.where(parts >= 1, stops, starts)
        # The quarters of a 13-period year are 13 weeks each, as in every other week pattern.
        effective_calendar = replace(self, pattern="4-4-5") if marker != "P" and self.pattern == "13" else self
        length = {"Y": 12, "H": 6, "Q": 3, "P": 1}[marker]
        ordinals = (years - 1970) * effective_calendar.period_count + (parts - 1) * length
        exists = (parts >= 1) & (parts * length <= effective_calendar.period_count)
        return effective_calendar.get_period_starts(ordinals), effective_calendar.get_period_starts(
            ordinals + length * exists
        )


def _count_month_days(month: int) -> int:
    """Return the length of `month` in a non-leap year."""
    return calendar.monthrange(2001, month)[1]


def to_month_ordinals(days: IntArray) -> IntArray:
    return days.astype("M8[D]").astype("M8[M]").astype(np.int64)


def _get_month_starts(months: IntArray) -> IntArray:
    return months.astype("M8[M]").astype("M8[D]").astype(np.int64)


def parse_year_end(text: str) -> FiscalCalendar:
    """Parse "June", "6", "30 June", "last Saturday of January" or "Saturday nearest 31 January"."""
    tokens = re.findall(r"[a-z]+|[0-9]{1,4}", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text.lower()))
    tokens = [token for token in tokens if token not in ("the", "of", "in", "to", "end")]
    weekdays = {name.lower()[:length]: index for index, name in enumerate(WEEKDAY_NAMES) for length in (3, 9)}
    months = [load_month_names("en")[token] for token in tokens if token in load_month_names("en")]
    numbers = [int(token) for token in tokens if token.isdigit()]
    end_weekdays = [weekdays[token] for token in tokens if token in weekdays]
    rules = [token for token in tokens if token in ("last", "first", "nearest", "closest")]
    if len(tokens) == len(numbers) == 1 and 1 <= numbers[0] <= 12:
        return FiscalCalendar(numbers[0])
    if len(months) == 1 and len(numbers) <= 1 and len(tokens) == 1 + len(numbers + end_weekdays) + len(rules):
        month, previous_month = months[0], (months[0] - 2) % 12 + 1
        day_count = _count_month_days(month)
        day = day_count if not numbers or (month, numbers[0]) == (2, 29) else numbers[0]
        match end_weekdays, rules:
            case [], [] if day == day_count:
                return FiscalCalendar(month)
            case [weekday], ["last"] if not numbers:
                return FiscalCalendar(month, weekday, LAST_OFFSET)
            case [weekday], ["first"] if not numbers:
                return FiscalCalendar(previous_month, weekday, FIRST_OFFSET)
            case [weekday], ["nearest" | "closest"] if 1 <= day <= 14:
                return FiscalCalendar(previous_month, weekday, NEAREST_OFFSET + day)
            case [weekday], ["nearest" | "closest"] if 14 < day <= day_count:
                return FiscalCalendar(month, weekday, NEAREST_OFFSET + day - day_count)
    raise Error(
        f'{quote_text(text)} is not a fiscal year end. Use a month such as "June", or for years of whole weeks '
        f"a rule such "
        'as "last Saturday of January" or "Saturday nearest 31 January".'
    )


def parse_calendar_key(key: str) -> FiscalCalendar:
    """Parse the output of `FiscalCalendar.key`."""
    match key.split(";"):
        case [year_end, pattern, year_name, year_format, period_format] if pattern in WEEK_PATTERNS:
            return replace(
                parse_year_end(year_end),
                pattern=pattern,
                year_name="start" if year_name == "start" else "end",
                year_format=year_format,
                period_format=period_format,
            )
    raise Error(f"{quote_text(key)} is not a fiscal calendar. Set the option fiscal_year_end instead.")
