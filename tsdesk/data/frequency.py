"""The sampling frequency of a series and its calendar arithmetic."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.data.fiscal import FiscalCalendar, IntArray, parse_calendar_key, to_month_ordinals
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY
from tsdesk.data.parsing.fiscal_labels import get_marker
from tsdesk.data.periods import parse_fiscal_span, parse_period, parse_period_end
from tsdesk.errors import Error

TimeUnit = Literal["month", "period", "day", "weekday", "second"]

_YEAR_SECONDS = 365.25 * SECONDS_PER_DAY
_SECONDS_PER_UNIT: dict[TimeUnit, float] = {
    "month": _YEAR_SECONDS / 12,
    "period": _YEAR_SECONDS / 13,
    "day": SECONDS_PER_DAY,
    "weekday": SECONDS_PER_DAY * 7 / 5,
    "second": 1,
}
_SEASONALITY_SECONDS = {
    "hour": 3600,
    "day": SECONDS_PER_DAY,
    "week": 7 * SECONDS_PER_DAY,
    "month": _YEAR_SECONDS / 12,
    "quarter": _YEAR_SECONDS / 4,
    "year": _YEAR_SECONDS,
}
_NAMES: dict[tuple[TimeUnit, int], tuple[str, str]] = {
    ("month", 12): ("yearly", "year"),
    ("month", 6): ("half-yearly", "half-year"),
    ("month", 3): ("quarterly", "quarter"),
    ("month", 1): ("monthly", "month"),
    ("period", 1): ("13-period", "period"),
    ("day", 14): ("fortnightly", "fortnight"),
    ("day", 7): ("weekly", "week"),
    ("day", 1): ("daily", "day"),
    ("weekday", 1): ("business-daily", "business day"),
    ("second", 3600): ("hourly", "hour"),
    ("second", 1800): ("half-hourly", "half-hour"),
}
# Largest first: a frequency is named after the largest span that divides it.
_SPANS: dict[str, tuple[TimeUnit, int]] = {
    "year": ("month", 12),
    "month": ("month", 1),
    "week": ("day", 7),
    "day": ("day", 1),
    "hour": ("second", 3600),
    "minute": ("second", 60),
    "second": ("second", 1),
}
_MONDAY = pd.Timestamp("1970-01-05")
_FISCAL_MARKERS = {("month", 12): "Y", ("month", 6): "H", ("month", 3): "Q", ("period", 1): "P"}
# Months and weeks have fiscal labels only if the file has.
_OPTIONAL_FISCAL_MARKERS = {("month", 1): "P", ("day", 7): "W"}
# ISO 8601 week-numbering years, which end on the Sunday nearest 31 December.
ISO_13_PERIODS = FiscalCalendar(12, 6, pattern="13", year_format="{yyyy}")


@dataclass(frozen=True, eq=False)
class Frequency:
    """One period is `step` months, days, weekdays or seconds, or one of the 13 periods of a fiscal year.

    A period is identified by its index time, which is when it starts. The exception is a month, quarter or year of a
    52/53-week `calendar`, whose index time is the start of its first nominal month. `shift_period`, `count_steps`,
    `floor_times` and `format_labels` work on index times; `locate_dates` and `get_bounds` convert from and to real
    dates.

    Frequencies are equal if their index times are, whatever their labels.
    """

    unit: TimeUnit
    step: int = 1
    calendar: FiscalCalendar | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frequency) and self._grid == other._grid

    def __hash__(self) -> int:
        return hash(self._grid)

    @property
    def _grid(self) -> tuple[TimeUnit, int, int | str]:
        if self.unit == "period":
            return self.unit, self.step, self._period_calendar.year_end
        return self.unit, self.step, self._first_month % self.step if self.unit == "month" else 0

    @property
    def _first_month(self) -> int:
        return self.calendar.first_month if self.calendar else 0

    @property
    def _period_calendar(self) -> FiscalCalendar:
        return self.calendar if self.calendar and self.calendar.period_count == 13 else ISO_13_PERIODS

    @property
    def _week_calendar(self) -> FiscalCalendar | None:
        """The calendar of 12 periods that gives nominal months their real dates, if they differ."""
        if self.unit != "month" or not self.calendar or not self.calendar.is_week_based:
            return None
        return replace(self.calendar, pattern="4-4-5") if self.calendar.period_count == 13 else self.calendar

    @property
    def key(self) -> str:
        """The name with the fiscal calendar, for storage. `Frequency.from_name` parses it."""
        return f"{self};{self.calendar.key}" if self.calendar else str(self)

    def replace_calendar(self, calendar: FiscalCalendar | None) -> Frequency:
        return replace(self, calendar=calendar)

    @property
    def fiscal_marker(self) -> str | None:
        """The `FiscalLabel.marker` of the periods' labels, or None if they are calendar labels."""
        if self.calendar is None:
            return "P" if self.unit == "period" else None
        optional_marker = _OPTIONAL_FISCAL_MARKERS.get((self.unit, self.step))
        if optional_marker == get_marker(self.calendar.period_format):
            return optional_marker
        if optional_marker == "P" and get_marker(self.calendar.period_format) == "W" and self._week_calendar:
            return "P"
        return _FISCAL_MARKERS.get((self.unit, self.step))

    @staticmethod
    def from_name(name: str) -> Frequency:
        """Parse the output of `str()`, `key` or `noun`."""
        if ";" in name:
            name, _, calendar_key = name.partition(";")
            return Frequency.from_name(name).replace_calendar(parse_calendar_key(calendar_key))
        normalized_name = re.sub(r"annual(ly)?", "yearly", re.sub(r"semi[- ]?", "half-", name.strip().lower()))
        for (unit, step), names in _NAMES.items():
            if normalized_name in names:
                return Frequency(unit, step, ISO_13_PERIODS if unit == "period" else None)
        match = re.fullmatch(r"([1-9]\d{0,4})[- ]([a-z]+?)s?", normalized_name)
        if match and match[2] in _SPANS:
            unit, size = _SPANS[match[2]]
            return Frequency(unit, size * int(match[1]))
        common_names = ", ".join(str(frequency) for frequency in COMMON_FREQUENCIES)
        raise Error(f'"{name}" is not a frequency. Use one of {common_names}.')

    def __str__(self) -> str:
        if (self.unit, self.step) in _NAMES:
            return _NAMES[self.unit, self.step][0]
        return next(
            f"{self.step // size}-{span}"
            for span, (unit, size) in _SPANS.items()
            if unit == self.unit and self.step % size == 0
        )

    @property
    def noun(self) -> str:
        """One period in words, such as "month". Add "s" for the plural."""
        return _NAMES.get((self.unit, self.step), ("", f"{self} period"))[1]

    @property
    def seconds(self) -> float:
        """The average time from one period to the next."""
        return _SECONDS_PER_UNIT[self.unit] * self.step

    @property
    def seasonal_periods(self) -> dict[str, float]:
        """The seasonal period, in rows, of each calendar seasonality that spans more than one row."""
        if self.unit == "period":
            return {"year": 13.0}
        counts = {name: round(length / self.seconds, 10) for name, length in _SEASONALITY_SECONDS.items()}
        return {name: count for name, count in counts.items() if count > 1}

    @property
    def seasonal_period(self) -> int:
        """The default seasonal period."""
        seasonality = "day" if self.unit == "second" else "week" if self.seconds < 2 * SECONDS_PER_DAY else "year"
        return round(self.seasonal_periods.get(seasonality, 1))

    def list_coarser_frequencies(self) -> tuple[Frequency, ...]:
        """Return the common frequencies that this one can be aggregated to, finest first."""
        candidates = [other for other in reversed(COMMON_FREQUENCIES) if other.unit != "weekday"]
        if self.calendar and self.calendar.period_count == 13:
            candidates = [other for other in candidates if other.unit != "month"] + [THIRTEEN_PERIODS, YEARLY]
        return tuple(filter(self.can_downsample_to, (other.replace_calendar(self.calendar) for other in candidates)))

    def can_downsample_to(self, other: Frequency) -> bool:
        """Return whether several periods of this frequency make up one period of `other`."""
        if {self.unit, other.unit} == {"month", "period"}:
            return other.step % 12 == 0
        if other.unit == self.unit:
            return other.step > self.step and other.step % self.step == 0
        return other.seconds > self.seconds

    def format_label(self, time: pd.Timestamp) -> str:
        """Format the period at `time`, such as "2019 Q2"."""
        return self.format_labels(pd.DatetimeIndex([time]))[0]

    def format_labels(self, index: pd.DatetimeIndex) -> list[str]:
        if marker := self.fiscal_marker:
            return (self.calendar or ISO_13_PERIODS).format_labels(marker, *self.get_fiscal_parts(index))
        if self.unit == "month" and self.step in (3, 6):
            letter = "Q" if self.step == 3 else "H"
            parts = (index.month - 1) // self.step + 1
            return [f"{year} {letter}{part}" for year, part in zip(index.year, parts, strict=True)]
        precision: Literal["Y", "M", "D", "m", "s"] = "D"
        if self.unit == "month":
            precision = "M" if self.step % 12 else "Y"
        elif self.unit == "second":
            precision = "s" if self.step % 60 else "m"
        texts = np.datetime_as_string(index.tz_localize(None).to_numpy(), unit=precision).tolist()
        if self.unit != "second":
            return list(texts)
        texts = [text.replace("T", " ") for text in texts]
        if index.tz is not None:
            # The UTC offset disambiguates the hour that repeats when daylight saving ends.
            ambiguous_mask = index.tz_localize(None).tz_localize(index.tz, ambiguous="NaT").isna()
            for row_index in np.flatnonzero(ambiguous_mask):
                texts[row_index] += index[row_index].isoformat(timespec="seconds")[19:]
        return list(texts)

    def get_fiscal_parts(self, index: pd.DatetimeIndex) -> tuple[IntArray, IntArray]:
        """Return each period's fiscal start year and its one-based number in that year. Days are numbered by week."""
        days = _get_days(index)
        if self.unit == "month":
            years, months = np.divmod(to_month_ordinals(days) - self._first_month, 12)
            return years + 1970, months // self.step + 1
        if self.unit == "period":
            years, positions = np.divmod(self._period_calendar.locate_periods(days), 13)
            return years + 1970, positions + 1
        calendar = self.calendar or ISO_13_PERIODS
        years = calendar.locate_years(days)
        return years, (days - calendar.get_year_starts(years)) // 7 + 1

    def parse_span(self, text: str) -> tuple[pd.Timestamp, pd.Timestamp]:
        """Return the first and last instant of the period `text`, as real dates. A time of day has no length."""
        span = self.calendar and parse_fiscal_span(text, self.calendar, self.fiscal_marker)
        start, stop = span or (parse_period(text), parse_period_end(text))
        if stop is None:
            return start, start
        if not span and self._week_calendar and stop - start >= pd.Timedelta(days=28):
            start, stop = MONTHLY.replace_calendar(self.calendar).get_bounds(pd.DatetimeIndex([start, stop]))[0]
        return start, stop - pd.Timedelta(seconds=1)

    def parse_index_span(self, text: str) -> tuple[pd.Timestamp, pd.Timestamp]:
        """Return `parse_span` as times that `count_steps` assigns to the first and last period that `text` overlaps."""
        first, last = self.parse_span(text)
        if self._week_calendar:
            first, last = self.locate_dates(pd.DatetimeIndex([first, last]))
        return first, last

    def parse_period_start(self, text: str) -> pd.Timestamp:
        """Return the start of the period that contains the period or date `text`. Days and weeks are not floored."""
        time = self.parse_index_span(text)[0] if self.calendar else parse_period(text)
        if self.unit in ("day", "weekday"):
            return time.tz_localize(None).normalize()
        floor_frequency = replace(self, step=min(self.step, 12))
        return time if self.unit == "second" else floor_frequency.floor_times(pd.DatetimeIndex([time]))[0]

    def build_index(self, start: pd.Timestamp, period_count: int) -> pd.DatetimeIndex:
        """Build an index of `period_count` consecutive periods from `start`."""
        return self.shift_period(start, np.arange(period_count))

    def shift_period(self, start: pd.Timestamp, steps: NDArray[np.int64]) -> pd.DatetimeIndex:
        """Return the periods that lie `steps` after `start`."""
        origin = start.as_unit("us").to_datetime64()
        if self.unit == "month":
            times = origin.astype("M8[M]") + (steps * self.step).astype("m8[M]")
        elif self.unit == "period":
            calendar = self._period_calendar
            ordinal = calendar.locate_periods(_get_days(pd.DatetimeIndex([start])))
            times = calendar.get_period_starts(ordinal + steps).astype("M8[D]")
        elif self.unit == "weekday":
            times = np.busday_offset(origin.astype("M8[D]"), steps, roll="forward")
        else:
            times = origin + steps * np.timedelta64(int(self.seconds), "s")
        index = pd.DatetimeIndex(times.astype("M8[us]"))
        return index if start.tz is None else index.tz_localize("UTC").tz_convert(start.tz)

    def count_steps(self, start: pd.Timestamp, index: pd.DatetimeIndex) -> NDArray[np.int64]:
        """Return the number of whole periods from `start` to each time in `index`."""
        origin, times = start.as_unit("us").to_datetime64(), (index.tz_convert(None) if index.tz else index).to_numpy()
        if self.unit == "month":
            return (times.astype("M8[M]") - origin.astype("M8[M]")).astype(np.int64) // self.step
        if self.unit == "period":
            locate_periods = self._period_calendar.locate_periods
            return locate_periods(_get_days(index)) - locate_periods(_get_days(pd.DatetimeIndex([start])))
        if self.unit == "weekday":
            days = np.busday_offset(times.astype("M8[D]"), 0, roll="backward")
            return np.asarray(np.busday_count(origin.astype("M8[D]"), days), dtype=np.int64)
        return np.asarray((times - origin) // np.timedelta64(int(self.seconds), "s"), dtype=np.int64)

    def floor_times(self, index: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """Return the start of each time's period in the local calendar. Weeks start on Monday."""
        local_time = index.tz_localize(None)
        origin = pd.Timestamp(1980, self._first_month + 1, 1) if self.unit == "month" else _MONDAY
        starts = self.shift_period(origin, self.count_steps(origin, local_time))
        return index - (local_time - starts) if self.unit == "second" and index.tz is not None else starts

    def locate_dates(self, dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """Return the index time of the period that contains each real date."""
        if calendar := self._week_calendar:
            months = calendar.locate_periods(_get_days(dates)) + calendar.first_month
            dates = pd.DatetimeIndex(months.astype("M8[M]").astype("M8[us]"))
        return self.floor_times(dates)

    def convert_index(self, index: pd.DatetimeIndex, source: Frequency) -> pd.DatetimeIndex:
        """Return the index time of the period in which each period of the finer frequency `source` starts."""
        return (
            self.floor_times(index)
            if source.unit == "month" == self.unit
            else self.locate_dates(source.get_bounds(index)[0])
        )

    def get_bounds(self, index: pd.DatetimeIndex) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
        """Return each period's real start and exclusive end. A business day ends at the next midnight."""
        if self.unit not in ("month", "period"):
            return index, index + pd.Timedelta(seconds=SECONDS_PER_DAY if self.unit == "weekday" else self.seconds)
        if self.unit == "period":
            calendar = self._period_calendar
            ordinals = calendar.locate_periods(_get_days(index))
        else:
            calendar = self._week_calendar or FiscalCalendar(12)
            ordinals = to_month_ordinals(_get_days(index)) - calendar.first_month
        starts, stops = (calendar.get_period_starts(ordinals + step).astype("M8[D]") for step in (0, self.step))
        return pd.DatetimeIndex(starts.astype("M8[us]")), pd.DatetimeIndex(stops.astype("M8[us]"))


def _get_days(index: pd.DatetimeIndex) -> IntArray:
    """Return the local dates of `index`, in days from 1970."""
    return np.asarray(index.tz_localize(None).to_numpy().astype("M8[D]").astype(np.int64))


YEARLY = Frequency("month", 12)
QUARTERLY = Frequency("month", 3)
MONTHLY = Frequency("month")
THIRTEEN_PERIODS = Frequency("period", 1, ISO_13_PERIODS)
WEEKLY = Frequency("day", 7)
DAILY = Frequency("day")
BUSINESS_DAILY = Frequency("weekday")
HOURLY = Frequency("second", 3600)
COMMON_FREQUENCIES = (
    YEARLY,
    QUARTERLY,
    MONTHLY,
    WEEKLY,
    BUSINESS_DAILY,
    DAILY,
    HOURLY,
    Frequency("second", 1800),
    Frequency("second", 900),
)
