import pandas as pd
import pytest

import tsdesk
from tsdesk.errors import AmbiguousOptionError


def create_lines(header, labels):
    return [f"{header},Sales", *(f"{label},{100 + 7 * row % 31}" for row, label in enumerate(labels))]


@pytest.mark.parametrize("first_year", range(2010, 2024, 2))
@pytest.mark.parametrize(
    ("header", "label_format", "weekday"), [("Year,Week", "%Y,%W", "MON"), ("Week", "%Y-W%U", "SUN")]
)
def test_daily_sums_by_strftime_week_have_a_week_0(read_lines, first_year, header, label_format, weekday):
    weeks = pd.date_range(f"{first_year}-03", periods=160, freq=f"W-{weekday}")
    days = pd.date_range(weeks[0], periods=7 * len(weeks))
    day_counts = days.strftime(label_format).value_counts(sort=False)
    data = read_lines(f"{header},Sales", *(f"{label},{count}" for label, count in day_counts.items()), aggregate="sum")
    assert data.frame["Sales"].tolist() == [7] * len(weeks)
    # A year that starts on a Sunday or a Monday always shows on which of them weeks start. Monday is the default.
    is_determined = any(day.day_of_year == 1 and day.day_name() in ("Sunday", "Monday") for day in days)
    assert (data.start - weeks[0]).days in ((0, 1) if weekday == "SUN" and not is_determined else (0,))


def test_single_year_starting_with_week_0_is_weekly(read_lines):
    data = read_lines(*create_lines("Year,Week", [f"2021,{week}" for week in range(53)]))
    assert list(data.frame.index) == list(pd.date_range("2020-12-28", periods=53, freq="7D"))


def test_zero_based_week_numbers_are_parsed(read_lines):
    weeks = pd.date_range("2018-01-01", periods=200, freq="7D")
    labels = [f"{year},{week - 1}" for year, week, _ in map(pd.Timestamp.isocalendar, weeks)]
    assert list(read_lines(*create_lines("Year,Week", labels)).frame.index) == list(weeks)


@pytest.mark.parametrize("start", ["1997-01", "2019-05"])
@pytest.mark.parametrize(
    ("header", "label_format", "step"),
    [("Year,Month", "%y,%m", "MS"), ("Month,Year", "%b,%y", "MS"), ("Yr,Month,Day", "%y,%m,%d", "D")],
)
def test_two_digit_year_column_is_expanded(read_lines, start, header, label_format, step):
    index = pd.date_range(start, periods=60, freq=step)
    data = read_lines(*create_lines(header, index.strftime(label_format)))
    assert (list(data.frame.index), list(data.frame)) == (list(index), ["Sales"])


def test_two_digit_years_alone_are_yearly(read_lines):
    assert read_lines(*create_lines("Year", [f"{year % 100:02}" for year in range(1992, 2012)])).span == "1992 to 2011"


def test_ordinal_years_have_no_date(read_lines):
    with pytest.raises(AmbiguousOptionError, match="No column of dates"):
        read_lines(*create_lines("Year", range(1, 15)))


@pytest.mark.parametrize("is_across", [False, True])
@pytest.mark.parametrize("label_format", ["Mar-%y", "Dec %y", "Jun'%y", "September-%y"])
@pytest.mark.parametrize(("first", "last"), [(2014, 2024), (1996, 2008), (2023, 2025)])
def test_closing_months_with_two_digit_years_are_yearly(read_lines, is_across, label_format, first, last):
    index = pd.date_range(str(first), str(last), freq="YS")
    rows = [line.split(",") for line in create_lines("", index.strftime(label_format))]
    data = read_lines(*map(",".join, zip(*rows, strict=True) if is_across else rows))
    assert (str(data.frequency), list(data.frame.index)) == ("yearly", list(index))


def test_days_of_one_month_are_not_years(read_lines):
    with pytest.raises(tsdesk.Error):
        read_lines(*create_lines("Day", [f"Mar-{day:02}" for day in range(1, 32)]))


@pytest.mark.parametrize(
    ("step", "count", "row", "year_error"),
    [
        ("MS", 144, -1, 9),
        ("MS", 144, 0, -9),
        ("MS", 144, 70, 10),
        ("MS", 300, -1, 1),
        ("D", 2000, -1, 1),
        ("QS", 80, -1, 3),
    ],
)
def test_mistyped_year_requires_far_dates_option(read_lines, step, count, row, year_error):
    dates = list(pd.date_range("1949", periods=count, freq=step))
    dates[row] += pd.DateOffset(years=year_error)
    lines = create_lines("Date", [f"{date:%Y-%m-%d}" for date in dates])
    with pytest.raises(AmbiguousOptionError, match=f"except for {dates[row]:%Y-%m}"):
        read_lines(*lines)
    assert read_lines(*lines, far_dates="drop").frame["Sales"].count() == count - 1


def test_off_season_gap_is_not_a_far_date(read_lines):
    months = [month for month in pd.date_range("2015-06", "2022-06", freq="MS") if 6 <= month.month <= 9]
    assert read_lines(*create_lines("Month", [f"{month:%Y-%m}" for month in months])).span == "2015-06 to 2022-06"
