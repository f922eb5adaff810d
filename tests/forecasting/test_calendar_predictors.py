import numpy as np
import pandas as pd
import pytest

from tsdesk.forecasting.fill import fill_column
from tsdesk.forecasting.predictor_history import PredictorHistory
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.presentation.text.scenarios import describe_fill_method

# Victoria's public holidays to June 2015, from the state's calendar. The data leaves out Easter Saturday.
VICTORIA = ["2015-01-01", "2015-01-26", "2015-03-09", "2015-04-03", "2015-04-06", "2015-04-25", "2015-06-08"]


def fill_automatically(data, column, horizon, row_count=None):
    history = PredictorHistory(data, column, row_count or len(data.frame))
    column_future = fill_column(history, Scenario("A"), (), horizon)
    return pd.Series(column_future.values, history.get_future_index(horizon)), describe_fill_method(column_future)


def test_day_types_and_holidays_match_regional_calendar(dataset):
    data = dataset("vic_elec_daily")
    kinds, description = fill_automatically(data, "Day_Type", 181)
    holiday = kinds.index.isin(pd.DatetimeIndex(VICTORIA))
    expected = np.where(holiday, "Holiday", np.where(kinds.index.day_of_week >= 5, "Weekend", "Weekday"))
    assert kinds.tolist() == expected.tolist()
    assert description == "Calendar: weekdays, AU-VIC holidays"
    assert (fill_automatically(data, "Holiday", 181)[0] == "TRUE").tolist() == holiday.tolist()


def test_half_hourly_indicator_without_daylight_saving_time(series):
    times = pd.date_range("2012-01-01", "2014-06-30 23:30", freq="30min", tz="Etc/GMT-10")
    local = times.tz_convert("Australia/Melbourne")
    holidays = (
        "2012-01-02 2012-01-26 2012-03-12 2012-04-06 2012-04-09 2012-04-25 2012-06-11 2012-11-06 2012-12-25 2012-12-26 "
        "2013-01-01 2013-01-28 2013-03-11 2013-03-29 2013-04-01 2013-04-25 2013-06-10 2013-11-05 2013-12-25 2013-12-26 "
        "2014-01-01 2014-01-27 2014-03-10 2014-04-18 2014-04-21 2014-04-25 2014-06-09"
    )
    working = (local.day_of_week < 5) & ~local.tz_localize(None).normalize().isin(pd.DatetimeIndex(holidays.split()))
    row_count = 731 * 48
    values, _ = fill_automatically(
        series("half-hourly", "2012-01-01", x=working[:row_count]), "x", len(times) - row_count
    )
    assert values.tolist() == working[row_count:].tolist()


def test_holidays_keep_their_level_unless_on_a_weekend(series):
    names = {
        "New Year": ["2021-01-01", "2024-01-01", "2025-01-01"],
        "Easter": ["2021-04-02", "2021-04-05", "2022-04-15", "2022-04-18", "2023-04-07", "2023-04-10", "2024-03-29"],
        "May": ["2021-05-13", "2021-05-24", "2022-05-26", "2022-06-06", "2023-05-01", "2023-05-18", "2023-05-29"],
        "Unity": ["2022-10-03", "2023-10-03"],
        "Christmas": ["2021-12-24", "2022-12-26", "2023-12-25", "2023-12-26"],
    }
    days = pd.date_range("2021-01-01", "2024-03-31")
    kinds = pd.Series(np.where(days.day_of_week < 5, "Work", "Weekend"), days)
    for name, dates in names.items():
        kinds[days.isin(pd.DatetimeIndex(dates))] = name
    values, description = fill_automatically(series("daily", "2021-01-01", x=kinds), "x", 1000)
    assert description == "Calendar: weekdays, DE holidays"
    assert values[["2024-04-01", "2024-10-03", "2024-12-25"]].tolist() == ["Easter", "Unity", "Christmas"]
    assert values["2026-10-03"] == "Weekend"


@pytest.mark.parametrize(
    ("frequency", "column"),
    [
        ("daily", lambda times: times.day_name()),
        ("business-daily", lambda times: times.day_of_week == 4),
        ("daily", lambda times: times.day == 15),
        ("daily", lambda times: (times.month == 8) & (times.day == 17)),
        ("weekly", lambda times: times.month_name()),
        ("monthly", lambda times: times.quarter),
        ("hourly", lambda times: (times.hour >= 9) & (times.hour < 17) & (times.day_of_week < 6)),
    ],
)
def test_calendar_pattern_is_extrapolated(series, frequency, column):
    times = series(frequency, x=range(1500)).frame.index
    values, description = fill_automatically(series(frequency, x=column(times[:1100])), "x", 400)
    assert values.tolist() == list(column(times[1100:]))
    assert description.startswith("Calendar")


def test_random_events_and_steps_are_not_calendar_patterns(series):
    promotions = series("daily", x=np.random.default_rng(0).random(700) < 0.04)
    assert fill_automatically(promotions, "x", 5)[1] == "Held at 0"
    assert fill_automatically(series("daily", x=np.arange(365) >= 181), "x", 5)[1] == "Last value"
    result = fill_column(
        PredictorHistory(promotions, "x", 700), Scenario("A").replace_rule("x", FillRule("calendar")), (), 5
    )
    assert "follows no weekdays" in result.failure.message
