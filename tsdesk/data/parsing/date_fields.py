"""Parsing of a column of periods into calendar fields, and conversion of those fields to times."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.import_options import DateOrder
from tsdesk.data.parsing.cells import DATE, TEXT, Cells
from tsdesk.data.parsing.fiscal_labels import expand_year
from tsdesk.data.parsing.notation import DateFormat, Resolution, detect_date_format

Int64Array = NDArray[np.int64]

SECONDS_PER_DAY = 86_400
NO_TIME = np.iinfo(np.int64).min
_EXCEL_EPOCH = -25_569  # 30 December 1899, in days from 1970
_GROUPED_NUMBER = re.compile(r"00(?:(?:[,. '’]000){1,2}|000(?=,))(?:[.,](?P<decimals>0+))?")
_PARTS_PER_YEAR = np.array([0, 1, 2, 4, 12, 53, 12, 0])  # indexed by Resolution
_FIELDS_BY_ORDER: dict[DateOrder, tuple[str, str, str]] = {
    "dmy": ("day", "part", "year"),
    "mdy": ("part", "day", "year"),
    "ymd": ("year", "part", "day"),
}


@dataclass
class DateFields:
    """Calendar fields, one per cell. A year of 0 means that none was written."""

    resolution: NDArray[np.int8]
    year: Int64Array
    part: Int64Array
    day: Int64Array
    seconds: Int64Array  # seconds from midnight; from 1970 where `absolute_mask` is set
    absolute_mask: NDArray[np.bool_]  # cells that hold a timestamp, not calendar fields
    offsets: Int64Array | None = None  # seconds ahead of UTC
    is_order_assumed: bool = False  # whether the order of day and month had to be assumed
    has_fiscal_years: bool = False  # whether years are written like 2019/20
    has_serial_dates: bool = False  # whether any cell is a spreadsheet serial date
    has_month_names: bool = False  # whether any month is written as a name
    has_closing_months: bool = False  # whether Mar-14 was read as March 2014, where it could be 14 March
    part_days: int = 0  # see `LabelStyle.part_days`

    @staticmethod
    def create_empty(cell_count: int) -> DateFields:
        year, part, day, clock = (np.zeros(cell_count, np.int64) for _ in range(4))
        return DateFields(np.zeros(cell_count, np.int8), year, part, day, clock, np.zeros(cell_count, bool))

    def to_seconds(self) -> Int64Array:
        """Return the start of each period in seconds from 1970, or NO_TIME where the fields are invalid."""
        times = np.where(self.absolute_mask, self.seconds, NO_TIME)
        rows = np.flatnonzero(~self.absolute_mask & (self.year >= 1000) & (self.year < 3000))
        resolution, year, part, day, seconds = (
            array[rows] for array in (self.resolution, self.year, self.part, self.day, self.seconds)
        )
        part = np.where(resolution == Resolution.YEAR, 1, part)
        valid_mask = (part >= 1) & (part <= _PARTS_PER_YEAR[resolution]) & (seconds >= 0) & (seconds <= SECONDS_PER_DAY)
        weekly_mask, daily_mask = resolution == Resolution.WEEK, resolution == Resolution.DAY
        month_offset = np.where(
            weekly_mask | ~valid_mask, 0, (part - 1) * (12 // np.maximum(_PARTS_PER_YEAR[resolution], 1))
        )
        month = ((year - 1970) * 12 + month_offset).astype(np.int64, copy=False)
        days = _get_first_days(month)
        valid_mask &= ~daily_mask | ((day >= 1) & (days + day <= _get_first_days(month + 1)))
        days += np.where(daily_mask, day - 1, 0)
        if weekly_mask.any():
            days[weekly_mask], exists = _get_week_starts(
                days[weekly_mask], part[weekly_mask], _get_first_days(month[weekly_mask] + 12)
            )
            valid_mask[weekly_mask] = exists
        if self.part_days:
            numbered_mask = resolution == (Resolution.WEEK if self.part_days == 7 else Resolution.MONTH)
            valid_mask[numbered_mask] = ((part >= 1) & (part <= (53 if self.part_days == 7 else 13)))[numbered_mask]
            days[numbered_mask] = (_get_first_days(month // 12 * 12) + (part - 1) * self.part_days)[numbered_mask]
        times[rows] = np.where(valid_mask, days * SECONDS_PER_DAY + seconds, NO_TIME)
        return times


def _get_week_starts(
    new_year: Int64Array, week: Int64Array, next_year: Int64Array
) -> tuple[Int64Array, NDArray[np.bool_]]:
    """Return each week's first day and whether it exists. Week 1 contains 4 January; a week's middle day is in its
    year.

    ISO 8601 weeks start on Monday. Those of health statistics start on Sunday, which shows in the years with 53. A
    spreadsheet's WEEKNUM gives every year 53: its week 1 is the Sunday week with 1 January.
    """
    if (week == 0).any():
        return _get_zero_based_week_starts(new_year, week, next_year)
    iso_starts, sunday_starts = (new_year + 3 - (new_year + shift) % 7 + 7 * (week - 1) for shift in (6, 7))
    if (iso_starts + 3 >= next_year).any() and (sunday_starts + 3 >= next_year).any():
        completed_years = np.unique(new_year)[:-1]
        if len(completed_years) and np.isin(completed_years, new_year[week == 53]).all():
            return new_year - (new_year + 4) % 7 + 7 * (week - 1), week <= 53
    starts = (
        sunday_starts if (iso_starts + 3 >= next_year).any() and (sunday_starts + 3 < next_year).all() else iso_starts
    )
    return starts, starts + 3 < next_year


def _get_zero_based_week_starts(
    new_year: Int64Array, week: Int64Array, next_year: Int64Array
) -> tuple[Int64Array, NDArray[np.bool_]]:
    """Return each week's first day and whether it exists, for week numbers that include 0.

    Week 0 holds the days before the first Monday or Sunday (strftime's %W and %U), or else all weeks count from 0. The
    numbering is the one that contradicts the fewest rows and leaves the fewest weeks without a row.
    """
    candidates = []
    for shift in (3, 4):  # days from Monday and from Sunday to 1 January 1970
        starts = new_year + (-new_year - shift) % 7 + 7 * (week - 1)
        candidates.append((starts, (starts < next_year) & (starts + 7 > new_year)))
    iso_starts = new_year + 3 - (new_year + 6) % 7 + 7 * week
    candidates.append((iso_starts, iso_starts + 3 < next_year))

    def count_conflicts(candidate: tuple[Int64Array, NDArray[np.bool_]]) -> tuple[int, int]:
        starts, exists = candidate
        # Weeks that two years share have a row in both if the rows are sums of days, and otherwise in one.
        is_shared = (starts < new_year) | (starts + 7 > next_year)
        year_counts = np.unique(np.unique([starts[is_shared], new_year[is_shared]], axis=1)[0], return_counts=True)[1]
        inconsistent_count = min(np.count_nonzero(year_counts == 1), np.count_nonzero(year_counts == 2))
        gap_count = np.count_nonzero(np.diff(np.unique(starts)) > 7)
        return int(np.count_nonzero(~exists)), int(gap_count + inconsistent_count)

    return min(candidates, key=count_conflicts)


def _get_first_days(months: Int64Array) -> Int64Array:
    min_month = int(months.min(initial=0))
    return (
        np.arange(min_month, months.max(initial=0) + 1)
        .astype("M8[M]")
        .astype("M8[D]")
        .astype(np.int64)[months - min_month]
    )


def parse_date_fields(
    cells: Cells, language: str = "en", order: DateOrder = "dmy", uses_1904_epoch: bool = False
) -> DateFields:
    date_fields = DateFields.create_empty(len(cells))
    date_fields.absolute_mask = cells.cell_types == DATE
    date_fields.resolution[date_fields.absolute_mask] = Resolution.DAY
    np.copyto(date_fields.seconds, cells.values, "unsafe", date_fields.absolute_mask)
    values = parse_period_numbers(cells)
    numeric_mask = ~date_fields.absolute_mask & np.isfinite(values)
    text_indices = np.flatnonzero((cells.cell_types >= TEXT) & ~numeric_mask)
    short_year_mask, multi_month_mask, name_first_mask = np.zeros((3, len(cells)), bool)
    has_fiscal_parts = False
    for _, group in cells[text_indices].group_by_type():
        rows = text_indices[group]
        if notation := detect_date_format(cells.get_digit_pattern(rows[0]), language):
            short_year_mask[rows] = _set_text_periods(date_fields, rows, cells.texts[rows], notation, order)
            multi_month_mask[rows] = notation.is_multi_month
            name_first_mask[rows] = re.fullmatch(r"\D+00\D?", cells.get_digit_pattern(rows[0])) is not None
            has_fiscal_parts |= notation.is_fiscal
    if np.count_nonzero(multi_month_mask) < np.count_nonzero(date_fields.resolution) / 2:
        date_fields.resolution[multi_month_mask] = Resolution.YEAR  # a subtotal among single months
    date_fields.has_closing_months = _are_closing_months(date_fields, short_year_mask, name_first_mask)
    if not has_fiscal_parts and not date_fields.has_closing_months:
        _resolve_number_pairs(date_fields, short_year_mask)
    if short_year_mask.any():
        date_fields.year[short_year_mask] = _add_centuries(date_fields.year[short_year_mask] % 100)
    if numeric_mask.any():
        _set_numeric_periods(date_fields, np.flatnonzero(numeric_mask), values[numeric_mask], order, uses_1904_epoch)
    return date_fields


def parse_period_numbers(cells: Cells) -> NDArray[np.float64]:
    """Return the values of `cells`, including formatted numbers that could be dates, such as 45,200 or 45200,5."""
    values = cells.values
    for digit_pattern, cell_type in cells.digit_patterns.items():
        if (match := _GROUPED_NUMBER.fullmatch(digit_pattern)) and (mask := cells.cell_types == cell_type).any():
            digits = [re.sub(r"\D", "", text) for text in cells.texts[mask]]
            numbers = np.array(digits).astype(float) / 10 ** len(match["decimals"] or "")
            is_date_like = ((numbers > 30_000) & (numbers < 55_000)) | ((numbers > 19e6) & (numbers < 21e6))
            values = values.copy()
            values[mask] = np.where(is_date_like, numbers, values[mask])
    return values


def _set_text_periods(
    date_fields: DateFields, rows: Int64Array, texts: NDArray[np.object_], date_format: DateFormat, order: DateOrder
) -> bool:
    """Set `rows` of `date_fields` from `texts` of one digit pattern. Return whether their years have two digits."""
    spans = dict(date_format.spans)
    if "last" in spans:
        date_fields.is_order_assumed = True
        spans |= dict(zip(_FIELDS_BY_ORDER[order], (spans["first"], spans["middle"], spans["last"]), strict=True))
    characters = np.frombuffer("".join(texts).encode("ascii", "replace"), np.uint8).reshape(len(rows), -1)

    def parse_digits(role: str) -> Int64Array:
        value = np.zeros(len(rows), np.int64)
        for position in range(*spans.get(role, (0, 0))):
            value = value * 10 + (characters[:, position] - 48)
        return value

    hour = parse_digits("hour")
    if date_format.meridiem:
        hour = hour % 12 + 12 * (date_format.meridiem == "p")
    date_fields.has_month_names |= bool(date_format.part)
    date_fields.resolution[rows] = date_format.resolution
    date_fields.year[rows] = parse_digits("year") + date_format.year_shift
    date_fields.part[rows] = date_format.part or parse_digits("part")
    date_fields.day[rows] = parse_digits("day")
    if "hour" in spans:
        minute = parse_digits("minute")
        date_fields.seconds[rows] = np.where(minute < 60, hour * 3600 + minute * 60 + parse_digits("second"), -1)
    if date_format.offset_sign:
        date_fields.offsets = (
            np.zeros(len(date_fields.year), np.int64) if date_fields.offsets is None else date_fields.offsets
        )
        date_fields.offsets[rows] = date_format.offset_sign * (
            parse_digits("offset_hours") * 3600 + parse_digits("offset_minutes") * 60
        )
    if "next_year" in spans:
        date_fields.has_fiscal_years = True
        date_fields.resolution[rows[(parse_digits("next_year") - date_fields.year[rows]) % 100 != 1]] = Resolution.NONE
    return "year" in spans and spans["year"][1] - spans["year"][0] <= 2


def _are_closing_months(
    date_fields: DateFields, short_year_mask: NDArray[np.bool_], name_first_mask: NDArray[np.bool_]
) -> bool:
    """Return whether the numbers in Mar-14, Mar-15, ... are years. Days would start at 1, or restart each month."""
    rows = np.flatnonzero((date_fields.resolution == Resolution.MONTH) & short_year_mask)
    if len(rows) < 2 or not date_fields.has_month_names or not name_first_mask[rows].all():
        return False
    numbers, months = date_fields.year[rows], date_fields.part[rows]
    steps = np.diff(numbers)
    return bool(numbers.min() != 1 and (np.ptp(months) == 0 or (steps > 0).all() or (steps < 0).all()))


def _resolve_number_pairs(date_fields: DateFields, short_year_mask: NDArray[np.bool_]) -> None:
    """Decide from the whole column whether 2019-20 is a fiscal year, 2019-3 a quarter and 2019-37 a week."""
    weekly_mask = date_fields.resolution == Resolution.WEEK
    if weekly_mask.any() and date_fields.part[weekly_mask].max() == 4 and np.ptp(date_fields.year[weekly_mask]) > 0:
        date_fields.resolution[weekly_mask] = Resolution.QUARTER  # KW is a week in German and a quarter in Dutch
    rows = np.flatnonzero((date_fields.resolution == Resolution.MONTH) & ((date_fields.year > 0) | short_year_mask))
    year, part = date_fields.year[rows], date_fields.part[rows]
    if len(rows) < 2:
        return
    parts = set(np.unique(part).tolist())
    if len(parts) > 1 and (part == (year + 1) % 100).all():
        date_fields.resolution[rows], date_fields.has_fiscal_years = Resolution.YEAR, True
    elif short_year_mask[rows].all() and date_fields.has_month_names and (year == part).all():
        date_fields.year[rows], short_year_mask[rows] = 0, False  # 01 Jan, 02 Feb, ...
    elif short_year_mask[rows].all():
        year_changes_faster = np.mean((np.diff(part) == 0) & (np.diff(year) != 0)) > 0.6
        if (
            not date_fields.has_month_names
            and year.min() >= 1
            and year.max() <= 12
            and (year_changes_faster or part.max() > 12)
        ):
            date_fields.year[rows], date_fields.part[rows] = part, year  # 24-01, 24-02, ...
        elif (year_changes_faster and year.max() <= 31) or (date_fields.has_month_names and (year == 1).all()):
            date_fields.resolution[rows] = (
                Resolution.NONE
            )  # in 01-Jan, 02-Jan, ... the number is a day, and no year is given
    elif len(parts - set(range(13))) > 4 and max(parts) <= 53:
        date_fields.resolution[rows] = Resolution.WEEK
    elif parts == {1, 2, 3, 4} and year.max() > year.min() and not date_fields.has_month_names:
        date_fields.resolution[rows] = Resolution.QUARTER


def _add_centuries(years: Int64Array) -> Int64Array:
    """Expand two-digit `years` to the most compact range that ends at most `MAX_YEARS_AHEAD` years from now."""
    distinct_years = np.unique(years)
    last_year = int(distinct_years[np.argmax(np.diff(distinct_years, append=distinct_years[0] + 100))])
    return expand_year(last_year) - (last_year - years) % 100


def expand_two_digit_years(cells: Cells) -> Cells:
    """Return `cells` with four-digit years if all its numbers are integers below 100, and otherwise unchanged."""
    is_number = ~np.isnan(cells.values)
    numbers = cells.values[is_number]
    if not len(numbers) or numbers.max() > 99 or numbers.min() < 0 or (numbers % 1).any():
        return cells
    values = cells.values.copy()
    values[is_number] = _add_centuries(numbers.astype(np.int64))
    return replace(cells, values=values)


def _set_numeric_periods(
    date_fields: DateFields, rows: Int64Array, values: NDArray[np.float64], order: DateOrder, uses_1904_epoch: bool
) -> None:
    """Set `rows` of `date_fields` from numeric periods: 2020, 2020.25, 202001, 20200131, 45200 and Unix times."""

    def set_periods(
        mask: NDArray[np.bool_], resolution: Resolution, year: Int64Array, part: Int64Array | int = 0
    ) -> None:
        date_fields.resolution[rows[mask]], date_fields.year[rows[mask]], date_fields.part[rows[mask]] = (
            resolution,
            year,
            part,
        )

    def set_timestamps(mask: NDArray[np.bool_], seconds: NDArray[np.float64]) -> None:
        date_fields.resolution[rows[mask]], date_fields.absolute_mask[rows[mask]] = Resolution.DAY, True
        date_fields.seconds[rows[mask]] = np.rint(seconds)

    integers = np.floor(np.clip(values, 0, 1e15)).astype(np.int64)
    integer_mask = integers == values
    year_mask = (integers >= 1000) & (integers <= 2200)
    if year_mask.any():
        set_periods(year_mask, *_parse_fractional_years(integers[year_mask], values[year_mask] - integers[year_mask]))
    month_dot_year_mask = (
        (integers >= 1) & (integers <= 12) & _is_near_integer(values * 1e4) & (np.abs(values % 1 - 0.2) < 0.01)
    )  # 01.2020
    set_periods(
        month_dot_year_mask,
        Resolution.MONTH,
        np.rint(values[month_dot_year_mask] % 1 * 1e4).astype(np.int64),
        integers[month_dot_year_mask],
    )
    serial_mask = (integers >= 3654) & (integers < 73_051)  # 1910 to 2099
    if serial_mask.any() and set((values[serial_mask] % 10).tolist()) == {1, 2, 3, 4} and integers.max() < 22_000:
        set_periods(serial_mask, Resolution.QUARTER, integers[serial_mask] // 10, integers[serial_mask] % 10)
    elif serial_mask.any():
        seconds = (values[serial_mask] + _EXCEL_EPOCH + 1462 * uses_1904_epoch) * SECONDS_PER_DAY
        # Day numbers saved with five decimals are up to half a second out.
        minutes = np.rint(seconds / 60) * 60
        set_timestamps(serial_mask, minutes if np.abs(seconds - minutes).max() < 5 else seconds)
        date_fields.has_serial_dates = True
    six_digit_mask = integer_mask & (integers >= 170_000) & (integers <= 220_000)
    set_periods(
        six_digit_mask,
        Resolution.WEEK if len(np.unique(integers[six_digit_mask] % 100)) > 16 else Resolution.MONTH,
        integers[six_digit_mask] // 100,
        integers[six_digit_mask] % 100,
    )
    date_fields.resolution[
        rows[six_digit_mask & (integers % 100 == 13) & (date_fields.resolution[rows] == Resolution.MONTH)]
    ] = Resolution.YEAR  # annual total
    for scale in (1, 1000):
        unix_mask = (values >= 3e8 * scale) & (values < 1.9e9 * scale)
        set_timestamps(unix_mask, values[unix_mask] / scale)
    _set_compact_dates(date_fields, rows[integer_mask], integers[integer_mask], order)


def _set_compact_dates(date_fields: DateFields, rows: Int64Array, integers: Int64Array, order: DateOrder) -> None:
    """Set `rows` of `date_fields` from dates without separators, such as 20200131 and 202001311830."""
    for time_digit_count in (0, 2, 4, 6):  # digits of the time of day
        date, time_of_day = (
            integers // 10**time_digit_count,
            integers % 10**time_digit_count * 10 ** (6 - time_digit_count),
        )
        mask = (
            (date >= 19_000_000) & (date < 22_000_000)
            if time_digit_count
            else (date >= 1_010_000) & (date < 31_130_000)
        )
        date, time_of_day, matching_rows = date[mask], time_of_day[mask], rows[mask]
        fields = {"year": date // 10_000, "part": date // 100 % 100, "day": date % 100}
        if len(matching_rows) and not time_digit_count and np.mean(fields["part"] > 12) > 0.5 and order != "ymd":
            fields = dict(
                zip(_FIELDS_BY_ORDER[order], (date // 1_000_000, date // 10_000 % 100, date % 10_000), strict=True)
            )
            date_fields.is_order_assumed = True
        date_fields.resolution[matching_rows] = Resolution.DAY
        date_fields.year[matching_rows], date_fields.part[matching_rows], date_fields.day[matching_rows] = (
            fields["year"],
            fields["part"],
            fields["day"],
        )
        date_fields.seconds[matching_rows] = (
            time_of_day // 10_000 * 3600 + time_of_day // 100 % 100 * 60 + time_of_day % 100
        )


def _is_near_integer(values: NDArray[np.float64], tolerance: float = 1e-4) -> NDArray[np.bool_]:
    return np.abs(values - np.rint(values)) < tolerance


def _parse_fractional_years(
    year: Int64Array, fraction: NDArray[np.float64]
) -> tuple[Resolution, Int64Array, Int64Array | int]:
    """Return the resolution, year and part of 2020; 2020.1 to 2020.4; 2020.01 to 2020.12; or R's 2020.083 for
    February.
    """
    hundredths = np.rint(fraction * 100).astype(np.int64)
    if not fraction.any():
        return Resolution.YEAR, year, 0
    if _is_near_integer(fraction * 100).all() and set(hundredths.tolist()) <= {10, 20, 30, 40}:
        return Resolution.QUARTER, year, hundredths // 10
    if _is_near_integer(fraction * 100).all() and hundredths.min() >= 1 and hundredths.max() <= 12:
        return Resolution.MONTH, year, hundredths
    for month_offset in (0, 0.5):
        if _is_near_integer(fraction * 12 - month_offset, 0.07).all():
            return Resolution.MONTH, year, np.rint(fraction * 12 - month_offset).astype(np.int64) + 1
    return Resolution.NONE, year, 0
