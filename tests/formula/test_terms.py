import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tsdesk
from tsdesk.api import Model
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import HOURLY
from tsdesk.errors import Error, SpecError
from tsdesk.models import registry


@pytest.fixture(scope="module")
def build_data(series):
    return lambda step, start, rows: series(step, start, y=np.arange(1.0, rows + 1))


def get_nonzero_values(column, date_format="%Y-%m-%d"):
    return {date.strftime(date_format): value for date, value in column[column != 0].items()}


def test_trend_degree_knots_and_origin(build_data, columns):
    frame = columns(
        'y ~ trend(degree = 2, knots = c("2000 Q3", yearquarter("2001 Q1")))', build_data("QS", "2000", 4), 6
    )
    assert_array_equal(frame.T, [[1, 2, 3, 4, 5, 6], [1, 4, 9, 16, 25, 36], [0, 0, 0, 1, 2, 3], [0, 0, 0, 0, 0, 1]])
    assert_array_equal(columns("y ~ trend(origin = 2001)", build_data("YS", "2000", 3)).T, [[0, 1, 2]])


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ('spike("2020-03")', [0, 0, 1, 0, 0, 0]),
        ('spike("2020-03-15")', [0, 0, 1, 0, 0, 0]),
        ('spike("2020 Q2")', [0, 0, 0, 1, 1, 1]),
        ('spike("2020-02", "2020-03")', [0, 1, 1, 0, 0, 0]),
        ('spike(c("2020 Jan", "May 2020"))', [1, 0, 0, 0, 1, 0]),
        ('step("2020-03")', [0, 0, 1, 1, 1, 1]),
        ('step("2019", "2020-02")', [1, 1, 0, 0, 0, 0]),
        ('ramp("2020-03")', [0, 0, 0, 1, 2, 3]),
        ('ramp("2020-02", "2020-04")', [0, 0, 1, 2, 2, 2]),
        ('lag(step("2020-03"), 2)', [0, 0, 0, 0, 1, 1]),
        ('date_spans(c("2020-01-22", "2020-06-01"), c("2020-02-03", "2020-06"))', [10 / 31, 3 / 29, 0, 0, 0, 1]),
        ("days_in_period()", [31, 29, 31, 30, 31, 30]),
        ('trading_days("weekday")', [3, -2.5, -0.5, 2, -4, 2]),
        ('(season() == "March")', [0, 0, 1, 0, 0, 0]),
    ],
)
def test_monthly_terms_extend_past_the_data(build_data, columns, term, expected):
    assert_allclose(columns(f"y ~ {term}", build_data("MS", "2020", 4), 6).to_numpy(), np.c_[expected])


def test_a_period_covers_all_its_rows(build_data, columns):
    assert columns('y ~ spike("2020-02")', build_data("D", "2020", 100)).sum().item() == 29
    hourly = build_data("h", "2020", 100)
    assert columns('y ~ spike("2020-01-02")', hourly).sum().item() == 24
    assert columns('y ~ spike("2020-01-02 06:00")', hourly).sum().item() == 1


def test_a_weekend_event_shows_on_the_next_business_day(build_data, columns):
    assert get_nonzero_values(columns('y ~ spike("2024-01-06")', build_data("B", "2024", 15)).iloc[:, 0]) == {
        "2024-01-08": 1
    }


def test_trading_days_count_against_sundays(build_data, columns):
    frame = columns("y ~ trading_days()", build_data("QS", "2019", 12))
    days = pd.date_range("2019", "2021-12-31")
    counts = pd.crosstab(days.to_period("Q"), days.day_of_week).to_numpy()
    assert_array_equal(frame, counts[:, :6] - counts[:, 6:])


@pytest.mark.parametrize(
    ("step", "term", "count", "first"),
    [
        ("MS", "season()", 12, "Mar"),
        ("MS", "season(12)", 12, "Mar"),
        ("MS", 'season(by = "quarter")', 4, "Q1"),
        ("MS", "season(5)", 5, "1"),
        ("QS", "season()", 4, "Q2"),
        ("D", "season()", 7, "Fri"),
        ("B", "season()", 5, "Fri"),
        ("D", 'season("year")', 12, "Mar"),
        ("D", 'season("year", by = "day")', 365, "1 Mar"),
        ("D", 'season("month")', 31, "Day 1"),
        ("W-MON", "season()", 52, "Week 10"),
        ("30min", "season()", 48, "00:00"),
        ("h", 'season("week")', 168, "Fri 00:00"),
        ("h", 'season("week", by = "day")', 7, "Fri"),
    ],
)
def test_seasons_are_named_from_the_calendar(build_data, columns, step, term, count, first):
    frame = columns(f"y ~ 0 + {term}", build_data(step, "2024-03-01", 40))
    assert frame.shape[1] == count
    assert (frame.sum(axis=1) == 1).all()
    assert frame.iloc[0].idxmax().endswith(f"[{first}]")


def test_all_codings_give_the_same_forecast(dataset):
    fits = [
        registry.fit(dataset("aus_beer"), f"Beer ~ trend() + season({arguments})")
        for arguments in ("", 'baseline = "Q4"', 'coding = "sum"', 'coding = "each"')
    ]
    for fit in fits[1:]:
        assert_allclose(Model(fit).forecast(4), Model(fits[0]).forecast(4))
    against_last, fully_coded = (fits[index].summary()["coefficients"] for index in (1, 3))
    difference = fully_coded["season[Q1]"]["estimate"] - fully_coded["season[Q4]"]["estimate"]
    assert against_last["season[Q1]"]["estimate"] == pytest.approx(difference)


def test_fourier_drops_the_zero_sine_and_repeated_frequencies(build_data, columns):
    frame = columns("y ~ fourier(K = 2)", build_data("QS", "2000", 4))
    assert_allclose(frame.T, [[1, 0, -1, 0], [0, 1, 0, -1], [1, -1, 1, -1]], atol=1e-12)
    both = columns('y ~ fourier(K = 2) + fourier(period = "week", K = 8)', build_data("h", "2020-01-01 00:30", 400))
    assert both.shape[1] == np.linalg.matrix_rank(both) == 18


@pytest.mark.parametrize(("step", "term", "period"), [("W-MON", "", 365.25 / 7), ("D", "", 7), ("D", "9.5,", 9.5)])
def test_fourier_periods(build_data, columns, step, term, period):
    frame = columns(f"y ~ fourier({term} K = 1)", build_data(step, "2000", 200), 400)
    assert_allclose(np.diff(np.unwrap(np.arctan2(frame.iloc[:, 1], frame.iloc[:, 0]))), 2 * np.pi / period)


def test_patterns_follow_the_local_clock(columns):
    index = pd.date_range("2024-03-29", periods=120, freq="h", tz="Europe/London", unit="us")
    data = Dataset(pd.DataFrame({"y": np.arange(120.0)}, index=index), HOURLY)
    frame = columns("y ~ season() + fourier(K = 1) + fourier(period = 24, K = 2)", data)
    assert_array_equal(frame["season[09:00]"], index.hour == 9)
    assert_allclose(frame["cos 2 (day)"], np.cos(4 * np.pi * index.hour / 24), atol=1e-12)


def test_too_many_fourier_pairs_are_refused_offering_the_year(dataset):
    with pytest.raises(SpecError, match=r'7 days \(the week\), so K can be at most 3.*period = "year"'):
        tsdesk.fit(dataset("vic_elec_daily"), "Demand ~ fourier(K = 4)")


def test_holidays_match_those_recorded_in_victoria(dataset, columns):
    data = dataset("vic_elec_daily")
    flags = columns('Demand ~ holidays("australia", "Victoria")', data).iloc[:, 0]
    weekdays = data.frame.index.day_of_week < 5
    assert_array_equal(flags[weekdays], (data.frame["Holiday"] == "TRUE")[weekdays])


def test_holiday_shares_and_per_holiday_columns(build_data, columns):
    shares = columns('y ~ holidays("UK", "ENG")', build_data("MS", "2019", 12), 12 * 31).iloc[:, 0]
    assert shares["2019-05-01"] == shares["2049-05-01"] == 2 / 31
    per_holiday = columns('y ~ holidays("US", each = TRUE)', build_data("D", "2021", 365))
    assert get_nonzero_values(per_holiday["holidays[Independence Day]"]) == {"2021-07-04": 1, "2021-07-05": 1}


def test_easter(build_data, columns):
    # Easter Sunday fell on 1 April 2018 and 21 April 2019.
    monthly = columns("y ~ easter() + easter(days = 8)", build_data("MS", "2018", 24))
    assert get_nonzero_values(monthly.iloc[:, 0], "%Y-%m") == {"2018-03": 0.5, "2018-04": 0.5, "2019-04": 1}
    assert get_nonzero_values(monthly.iloc[:, 1], "%Y-%m") == {"2018-03": 1, "2019-04": 1}
    daily = columns("y ~ easter(days = 1, after = 1)", build_data("D", "2019", 365)).iloc[:, 0]
    assert get_nonzero_values(daily) == {"2019-04-20": 1, "2019-04-21": 1}


def test_chinese_new_year(build_data, columns):
    # New Year's Day fell on 1 February 2022 and 22 January 2023.
    monthly = columns("y ~ chinese_new_year()", build_data("MS", "2022", 24)).iloc[:, 0]
    assert get_nonzero_values(monthly, "%Y-%m") == {"2022-01": 1 / 7, "2022-02": 6 / 7, "2023-01": 1}


@pytest.mark.parametrize(
    ("step", "term", "message"),
    [
        ("YS", "season()", "no seasons"),
        ("MS", 'season("week")', "too short for monthly data"),
        ("MS", "season(2.5)", "Use fourier"),
        ("MS", 'season(baseline = "Q1")', "no category"),
        ("MS", 'season(by = "day")', "cannot be divided by day"),
        ("min", 'season("week")', "at most 2,000 columns"),
        ("D", "trading_days()", r'use season\("week"\)'),
        ("D", 'holidays("Austrlia")', 'Did you mean "Australia"'),
        ("D", 'holidays("AU", "XYZW")', "in Australia"),
        ("D", "easter(days = 0)", "no days"),
        ("MS", 'spike("soon")', "not a date"),
        ("MS", 'step("2021", "2020")', "comes before the start"),
        ("MS", 'spike(c("2020", "2021"), "2022")', "Each start needs one end"),
    ],
)
def test_invalid_date_terms_raise(build_data, columns, step, term, message):
    with pytest.raises(SpecError, match=message):
        columns(f"y ~ {term}", build_data(step, "2020", 20))


@pytest.mark.parametrize("term", ['holidays("AU")', "chinese_new_year()"])
def test_unsupported_calendar_year_raises(build_data, columns, term):
    with pytest.raises(Error, match=r"2100|2099"):
        columns(f"y ~ {term}", build_data("MS", "2095", 12), 12 * 8)
