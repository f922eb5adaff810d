"""Days of the month, month ends, ISO weeks and the days around holidays, against pandas and printed calendars."""

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.formula.design import fit_design
from tsdesk.formula.parser import parse


def create_frame(frequency="D", start="2019-01-01", end="2024-12-31"):
    dates = pd.date_range(start, end, freq=frequency)
    return pd.DataFrame({"date": dates, "y": np.random.default_rng(0).normal(100, 1, len(dates))})


def build_columns(term, frame):
    data = tsdesk.read(frame)
    design = fit_design(parse(f"y ~ {term}"), data, len(frame))
    names = [column.name for column in design.columns]
    return pd.DataFrame(design.build_matrix(data, len(frame)), index=pd.DatetimeIndex(frame["date"]), columns=names)


def list_dates(column, period="2024"):
    values = column.loc[period]
    return list(values.index[values != 0].strftime("%m-%d"))


@pytest.mark.parametrize("frequency", ["D", "B", "6h"])
def test_day_of_month_matches_pandas(frequency):
    frame = create_frame(frequency)
    days = frame["date"].dt.day.to_numpy()[:, None]
    assert (build_columns("day_of_month()", frame) == (days == np.arange(2, 32))).all(axis=None)
    assert (build_columns("day_of_month(c(1, 15, 31))", frame) == (days == [1, 15, 31])).all(axis=None)


def test_month_end_and_business_days_match_pandas():
    frame = create_frame()
    dates = frame["date"].dt
    for term, expected in {
        "month_end()": dates.is_month_end,
        "month_end(3)": dates.days_in_month - dates.day < 3,
        "month_end(business = TRUE)": frame["date"].isin(pd.date_range("2019", "2025", freq="BME")),
        "day_of_month(1, business = TRUE)": frame["date"].isin(pd.date_range("2019", "2025", freq="BMS")),
    }.items():
        assert build_columns(term, frame).iloc[:, 0].tolist() == expected.tolist(), term


def test_last_business_day_skips_weekends_and_holidays():
    assert list_dates(build_columns("month_end()", create_frame("B")).iloc[:, 0], "2024-03") == ["03-29"]
    # 29 March 2024 was Good Friday.
    assert list_dates(build_columns('month_end(country = "GB")', create_frame()).iloc[:, 0], "2024-03") == ["03-28"]


def test_weekly_rows_get_their_share_of_days():
    column = build_columns("day_of_month(1)", create_frame("W-MON")).iloc[:, 0]
    assert column.loc["2024-01-22":"2024-02-05"].tolist() == pytest.approx([0, 1 / 7, 0])


def test_week_53_shares_week_52_unless_listed():
    frame = create_frame()
    weeks = frame["date"].dt.isocalendar().week.to_numpy(int)[:, None]
    assert (build_columns("iso_week()", frame) == (np.minimum(weeks, 52) == np.arange(2, 53))).all(axis=None)
    assert (build_columns("iso_week(51:52)", frame) == (np.minimum(weeks, 52) == [51, 52])).all(axis=None)
    assert (build_columns("iso_week(52:53)", frame) == (weeks == [52, 53])).all(axis=None)


@pytest.mark.parametrize("term", ["iso_week()", "iso_week(52)", "iso_week(52:53)"])
def test_forecast_of_unseen_week_53_equals_week_52(term):
    frame = create_frame("W-MON", "2016-01-04", "2020-12-14")
    frame["y"] += 50 * (frame["date"].dt.isocalendar().week == 52)
    forecast = tsdesk.fit(tsdesk.read(frame), f"y ~ {term}").forecast(3)["mean"]
    assert forecast.tolist() == pytest.approx([150, 150, 100], abs=2)


def test_days_around_holidays_count_once():
    columns = build_columns('around_holidays("DE", "BE", before = 2)', create_frame())
    # In May 2024 the holidays were Wednesday 1, Thursday 9 and Monday 20.
    assert {name: list_dates(column, "2024-05") for name, column in columns.items()} == {
        "around_holidays[2 days before]": ["05-07", "05-18"],
        "around_holidays[1 day before]": ["05-08", "05-19"],
        "around_holidays[1 day after]": ["05-02", "05-21"],
        "around_holidays[bridge day]": ["05-10"],
    }
    assert list_dates(columns["around_holidays[1 day before]"], "2024-12") == ["12-24", "12-31"]


def test_business_day_data_counts_offsets_in_business_days():
    columns = build_columns('around_holidays("DE", "BE", bridge = FALSE)', create_frame("B"))
    assert list_dates(columns["around_holidays[1 day before]"], "2024-05") == ["05-08", "05-17"]


def test_interpretations_name_the_days():
    frame = create_frame()
    frame["y"] += 200 * (frame["date"].dt.day == 1)
    model = tsdesk.fit(tsdesk.read(frame), 'y ~ day_of_month(1) + month_end(2) + iso_week(51) + around_holidays("US")')
    sentences = tsdesk.details(model).frame["reading"]
    assert sentences["day_of_month[Day 1]"].startswith("On day 1 of the month, y is 200 higher")
    assert sentences["month_end(2)"].startswith("On one of the last 2 days of the month, y is")
    assert sentences["iso_week[Week 51]"].endswith("than in other weeks.")
    assert sentences["around_holidays[1 day after]"].startswith("On the day after a public holiday, y is")


def test_interaction_names_the_day_and_the_level():
    model = tsdesk.fit(tsdesk.read(create_frame()), 'y ~ day_of_month(1) * season("week")')
    sentence = tsdesk.details(model).frame["reading"].iloc[-1]
    assert sentence.startswith("On Sun, the effect of day_of_month[Day 1] changes by")


@pytest.mark.parametrize(
    ("term", "frequency", "message"),
    [
        ("iso_week()", "MS", "weekly or finer"),
        ("month_end()", "MS", "weekly or finer"),
        ("day_of_month()", "W-MON", "list the days"),
        ("day_of_month(32)", "D", "from 1 to 31"),
        ("day_of_month(25, business = TRUE)", "D", "at most 23"),
        ('month_end(region = "NY")', "D", "needs a country"),
        ('around_holidays("US", before = 0, after = 0, bridge = FALSE)', "D", "covers no days"),
    ],
)
def test_invalid_arguments_raise(term, frequency, message):
    with pytest.raises(tsdesk.Error, match=message):
        build_columns(term, create_frame(frequency))
