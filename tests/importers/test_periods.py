import datetime as dt

import pandas as pd
import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

import tsdesk
from tsdesk.data.frequency import COMMON_FREQUENCIES, Frequency
from tsdesk.data.periods import parse_period
from tsdesk.errors import AmbiguousOptionError


def build_csv_lines(labels, header="When"):
    return [f"{header},Sales", *(f'"{label}",{row_index + 0.5}' for row_index, label in enumerate(labels))]


def assert_series(data, index):
    assert list(data.frame.index) == list(index)
    assert list(data.frame["Sales"]) == [row_index + 0.5 for row_index in range(len(index))]


@pytest.mark.parametrize(
    "date_format",
    [
        *("%Y-%m", "%Y/%m", "%Y.%m", "%Y%m", "%YM%m", "%Y-M%m", "%Y %b", "%Y%b", "%Y-%b", "%b %Y", "%B %Y", "%b-%y"),
        *(
            "%b '%y",
            "%b%y",
            "%y-%b",
            "%m/%Y",
            "%m.%Y",
            "%m-%Y",
            "%m/%y",
            "%y-%m",
            "%Y:%m",
            "%Y年%m月",
            "%b. %Y",
            "%B, %Y",
        ),
        *("%Y-%m (p)", "%b %Y*", "%Y %B [r]", "%d/%m/%Y", "%m/%d/%y", "%Y-%m-15", "%Y-%m-%d 00:00:00", "%Y_%m"),
        *("%Y-%m-%dT00:00:00Z", "%d%b%Y", "%Y-%m-%d - %Y-%m-28", "M%m %Y", "%Y-%m-%d 23:59:59", "%d-%b-%y", "%Y m%m"),
    ],
)
def test_month_formats_are_parsed(read_lines, date_format):
    index = pd.date_range("1998-11", periods=40, freq="MS")
    assert_series(read_lines(*build_csv_lines(index.strftime(date_format))), index)


@pytest.mark.parametrize(
    "date_format",
    [
        *("{y} Q{q}", "{y}Q{q}", "{y}-Q{q}", "Q{q} {y}", "Q{q}-{yy}", "{q}Q{yy}", "{q}Q {y}", "Q{q}/{y}", "{y}q{q}"),
        *("{y}K{q}", "T{q} {y}", "{y}-T{q}", "{q}. Quartal {y}", "{y} {roman}", "{roman}/{y}", "{y}:{q}", "{y}.{q}"),
        *(
            "Qtr {q} {y}",
            "{y} Quarter {q}",
            "{y}{q}",
            "Q{q} FY{yy}",
            "FY{y} Q{q}",
            "{months} {y}",
            "Q{q}'{yy}",
            "{y}:Q{q}",
        ),
        *("{yy}Q{q}", "{y}Q0{q}", "{y}-{q}", "{decimal}", "{q}e trimestre {y}", "{y} {q}. kvartal", "{y} {q}/4"),
    ],
)
def test_quarter_formats_are_parsed(read_lines, date_format):
    index = pd.date_range("1997-07", periods=22, freq="QS")
    romans, spans = ["I", "II", "III", "IV"], ["Jan-Mar", "Apr-Jun", "Jul-Sep", "Oct-Dec"]
    labels = [
        date_format.format(
            y=y, yy=f"{y % 100:02}", q=q, roman=romans[q - 1], months=spans[q - 1], decimal=y + (q - 1) / 4
        )
        for y, q in zip(index.year, index.quarter, strict=True)
    ]
    assert_series(
        read_lines(*build_csv_lines(labels), fiscal_year_end="December" if "FY" in date_format else None), index
    )


@pytest.mark.parametrize(
    "date_format",
    [
        *(
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%y",
            "%d-%m-%Y",
            "%y-%m-%d",
            "%y/%m/%d",
            "%Y%m%d",
            "%d%m%Y",
            "%Y/%m/%d",
            "%d %b %Y",
        ),
        *(
            "%b %d, %Y",
            "%A, %B %d, %Y",
            "%a %d/%m/%Y",
            "%d-%b-%y",
            "%Y年%m月%d日",
            "%Y. %m. %d.",
            "%dth of %B %Y",
            "%Y %b %d",
        ),
        *(
            "%m/%d/%Y 12:00:00 AM",
            "%Y-%m-%dT%H:%M:%S.000+01:00",
            "%a %b %d 00:00:00 UTC %Y",
            "%YM%mD%d",
            "%Y-%m-%d 16:00",
        ),
    ],
)
def test_day_formats_are_parsed(read_lines, date_format):
    index = pd.date_range("2023-12-10", periods=100)
    assert_series(read_lines(*build_csv_lines(index.strftime(date_format), "Date")), index)


@pytest.mark.parametrize(
    "date_format",
    [
        "%G W%V",
        "%G-W%V",
        "%GW%V",
        "W%V %G",
        "Week %V, %G",
        "KW %V/%G",
        "%G-%V",
        "%G%V",
        "%V/%G",
        "%G-W%V-1",
        "w/c %d/%m/%Y",
    ],
)
def test_week_formats_are_parsed(read_lines, date_format):
    index = pd.date_range("2020-06-01", periods=70, freq="7D")
    assert_series(read_lines(*build_csv_lines(index.strftime(date_format), "Week")), index)


@pytest.mark.parametrize(
    "date_format",
    ["{a:%b %d} - {b:%b %d, %Y}", "{a:%d %b %Y} to {b:%d %b %Y}", "{a:%F}/{b:%F}", "{a:%d/%m/%Y}-{b:%d/%m/%Y}"],
)
def test_ranges_are_dated_by_their_start(read_lines, date_format):
    index = pd.date_range("2020-11-02", periods=20, freq="7D")
    assert_series(
        read_lines(*build_csv_lines(date_format.format(a=day, b=day + pd.Timedelta(days=6)) for day in index)), index
    )


@pytest.mark.parametrize(
    "date_format",
    [
        *(
            "%Y-%m-%d %H:%M",
            "%d/%m/%Y %H:%M:%S",
            "%m/%d/%y %I:%M %p",
            "%Y%m%d%H%M",
            "%Y%m%d%H",
            "%Y%m%dT%H%M",
            "%Y%m%d %H:%M",
        ),
        *("%d.%m.%Y %H.%M", "%Y-%m-%dT%H:%M:%SZ", "%d %b %Y %I%p", "%Y-%m-%d %H", "%H:%M %d/%m/%Y", "%d%b%Y:%H:%M:%S"),
        *("%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S -0500", "%Y-%m-%d %H:00-%H:59", "%d/%m/%Y %Hh%M", "%Y%m%d:%H%M"),
    ],
)
def test_hour_formats_are_parsed(read_lines, date_format):
    index = pd.date_range("2024-05-10", periods=150, freq="h")
    assert_series(read_lines(*build_csv_lines(index.strftime(date_format), "Time")), index)


@pytest.mark.parametrize(
    "date_format",
    ["{y}", "FY{y}", "{y}/{n2}", "{y}-{n2}", "{y}-{n}", "{y} [YR{y}]", "{y}.0", "FY {y}/{n2}", "31/12/{y}"],
)
def test_year_formats_are_parsed(read_lines, date_format):
    labels = [date_format.format(y=year, n=year + 1, n2=f"{(year + 1) % 100:02}") for year in range(1995, 2015)]
    assert_series(read_lines(*build_csv_lines(labels)), pd.date_range("1995", periods=20, freq="YS"))


@pytest.mark.parametrize("scale", [1, 1000])
def test_unix_timestamps_are_parsed(read_lines, scale):
    index = pd.date_range("2024-05-10", periods=50, freq="h")
    assert_series(read_lines(*build_csv_lines(index.as_unit("s").asi8 * scale, "timestamp")), index)


@pytest.mark.parametrize(
    "language", ["de", "fr", "es", "it", "pt", "nl", "sv", "fi", "pl", "cs", "hr", "tr", "ru", "el"]
)
@pytest.mark.parametrize("date_format", ["LLLL y", "MMM y", "d MMMM y"])
def test_localized_month_names_are_parsed(read_lines, language, date_format):
    index = pd.date_range("2020-01", periods=26, freq="MS")
    assert_series(read_lines(*build_csv_lines(format_date(month, date_format, language) for month in index)), index)


def test_two_digit_years_continue_across_the_century(read_lines):
    index = pd.date_range("1949-01", "2003-12", freq="MS")
    assert_series(read_lines(*build_csv_lines(index.strftime("%b-%y"))), index)


def test_day_numbers_without_a_year_are_not_years(read_lines):
    with pytest.raises(AmbiguousOptionError, match="first period"):
        read_lines(*build_csv_lines(pd.date_range("2023-01-01", periods=90).strftime("%d-%b")))


def test_partially_swapped_day_and_month_are_corrected(workbook):
    index = pd.date_range("2023-01-01", periods=120)
    cells = [dt.date(day.year, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in index]
    assert_series(
        tsdesk.read(
            workbook(S=[["Date", "Sales"], *([cell, row_index + 0.5] for row_index, cell in enumerate(cells))])
        ),
        index,
    )


@pytest.mark.parametrize("invalid_label", ["2020-13", "Febuary 2020", "20200-05"])
def test_mistyped_period_error_reports_address(read_lines, invalid_label):
    labels = list(pd.date_range("2020-01", periods=20, freq="MS").strftime("%Y-%m"))
    labels[4] = invalid_label
    with pytest.raises(tsdesk.Error, match=f'"{invalid_label}" in A6'):
        read_lines(*build_csv_lines(labels))


def test_far_date_requires_far_dates_option(read_lines):
    labels = [*pd.date_range("2024-01-01", periods=60).strftime("%F")]
    labels[30] = "2042-01-31"
    with pytest.raises(AmbiguousOptionError, match="except for 2042-01-31"):
        read_lines(*build_csv_lines(labels))
    assert read_lines(*build_csv_lines(labels), far_dates="drop").frame["Sales"].isna().sum() == 1


@pytest.mark.parametrize(
    ("step", "name"),
    [
        *(("ME", "monthly"), ("BME", "monthly"), ("BMS", "monthly"), ("QE", "quarterly"), ("QS-FEB", "quarterly")),
        *(("YE-JUN", "yearly"), ("6MS", "half-yearly"), ("5YS", "5-year"), ("W-WED", "weekly"), ("14D", "fortnightly")),
        *(("28D", "4-week"), ("B", "business-daily"), ("3h", "3-hour"), ("5min", "5-minute"), ("10s", "10-second")),
        ("WOM-3FRI", "monthly"),
    ],
)
def test_frequency_follows_the_calendar(read_lines, step, name):
    data = read_lines(*build_csv_lines(pd.date_range("1900-01-01", periods=24, freq=step)))
    assert (str(data.frequency), len(data.frame)) == (name, 24)
    assert Frequency.from_name(name) == data.frequency


def test_decennial_years_are_preserved(read_lines):
    data = read_lines(*build_csv_lines(range(1951, 2022, 10), "Year"))
    assert (data.span, data.get_row_index("1961")) == ("1951 to 2021", 1)


def test_four_and_five_week_periods_are_monthly(read_lines):
    ends = pd.Timestamp("2022-01-01") + pd.to_timedelta(pd.Series([28, 28, 35] * 8).cumsum(), "D")
    assert_series(read_lines(*build_csv_lines(ends)), pd.date_range("2022-01", periods=24, freq="MS"))


def test_holiday_shift_and_timestamp_jitter_are_regularized(read_lines):
    weeks = pd.date_range("2023-01-06", periods=30, freq="7D")
    assert_series(
        read_lines(
            *build_csv_lines(day - pd.Timedelta(days=int(row_index == 13)) for row_index, day in enumerate(weeks))
        ),
        weeks,
    )
    times = pd.date_range("2023-01-06", periods=90, freq="10min")
    assert_series(
        read_lines(
            *build_csv_lines(time + pd.Timedelta(seconds=row_index * 5 % 7 - 3) for row_index, time in enumerate(times))
        ),
        times,
    )


def test_weekends_listed_without_values_are_business_daily(read_lines):
    days = pd.date_range("2024-01-01", periods=26)
    data = read_lines("Tag;Kurs;Flag", *(f"{d:%F};.;Kein Wert" if d.day_of_week > 4 else f"{d:%F};1,5;" for d in days))
    assert (str(data.frequency), len(data.frame), data.frame["Kurs"].count()) == ("business-daily", 20, 20)


@pytest.mark.parametrize("zone", ["Europe/London", "Europe/Paris", "America/Denver", "Australia/Sydney"])
@pytest.mark.parametrize("date_format", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M%z"])
@pytest.mark.parametrize("direction", [1, -1])
def test_daylight_saving_transitions_preserve_all_rows(read_lines, zone, date_format, direction):
    index = pd.date_range("2023-03-01", "2023-11-10", freq="h", tz=zone)
    header, *rows = build_csv_lines(index.strftime(date_format))
    data = read_lines(header, *rows[::direction])
    assert list(data.frame["Sales"]) == [row_index + 0.5 for row_index in range(len(index))]
    assert data.get_local_times(len(index)).equals(index.tz_localize(None))
    labels = data.frequency.format_labels(data.frame.index)
    assert all(data.get_row_index(labels[row]) == row for row in range(len(index)) if len(labels[row]) > 16)


def test_hour_ending_times_cross_daylight_saving_transitions(read_lines):
    index = pd.date_range("2017-03-01", "2017-11-10", freq="h", tz="America/New_York")
    data = read_lines(*build_csv_lines(index.tz_localize(None) + pd.Timedelta(hours=1)))
    assert data.frame.index.equals((index + pd.Timedelta(hours=1)).rename("Time"))


@pytest.mark.parametrize("days", [("2023-03-24", "2023-03-29"), ("2023-10-27", "2023-11-01")])
def test_numbered_half_hours_cross_daylight_saving_transitions(read_lines, days):
    index = pd.date_range(*days, freq="30min", tz="Europe/London", inclusive="left")
    slots = pd.Series(1, index).groupby(index.date).cumsum()
    data = read_lines(
        "Date,Settlement period,Sales", *(f"{t:%F},{slots[t]},{row_index + 0.5}" for row_index, t in enumerate(index))
    )
    assert list(data.frame["Sales"]) == [row_index + 0.5 for row_index in range(len(index))]
    assert data.get_local_times(len(index)).equals(index.tz_localize(None))


def test_entered_periods_are_parsed_or_rejected():
    assert parse_period("13/04/2020") == parse_period("Apr 13, 2020") == pd.Timestamp("2020-04-13")
    assert Frequency.from_name("quarterly").parse_period_start("May 2020") == pd.Timestamp("2020-04-01")
    for text, message in (("01/04/2020", "2020-01-04 or 2020-04-01"), ("soon", "not a date"), ("", "not a date")):
        with pytest.raises(tsdesk.Error, match=message):
            parse_period(text)


@settings(max_examples=150)
@given(
    st.sampled_from(COMMON_FREQUENCIES),
    st.datetimes(dt.datetime(1700, 1, 1), dt.datetime(2190, 1, 1)),
    st.integers(0, 30),
)
def test_labels_and_steps_round_trip(frequency, time, steps):
    start = frequency.floor_times(pd.DatetimeIndex([time]))[0]
    periods = frequency.build_index(start, steps + 1)
    assert start <= time
    assert frequency.parse_period_start(frequency.format_label(periods[-1])) == periods[-1]
    assert list(frequency.count_steps(start, periods)) == list(range(steps + 1))


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"0129-/.:, TQWMz+", "2020", "12", "Jan", "pm", "FY", " - ", "İ", "年"]), max_size=10))
def test_any_text_parses_or_raises_user_error(parts):
    try:
        assert 1000 <= parse_period("".join(parts)).year < 3000
    except tsdesk.Error as error:
        assert "Write" in str(error)
