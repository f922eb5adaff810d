"""Future predictor values in each supported input format."""

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.api import Model
from tsdesk.errors import CellError
from tsdesk.models import registry

X = np.array([1.0, 4, 2, 8, 3, 7])
REVERSED_FUTURE = pd.DataFrame({"x": [20, 10]})


@pytest.mark.parametrize(
    "future",
    [
        REVERSED_FUTURE.set_axis(pd.PeriodIndex(["2000-08", "2000-07"], freq="M")),
        REVERSED_FUTURE.set_axis(pd.to_datetime(["2000-08-31", "2000-07-31"], utc=True)),
        REVERSED_FUTURE.set_axis(["Aug 2000", "Jul 2000"]),
        REVERSED_FUTURE.assign(Date=["2000-08", "2000-07"]),
        REVERSED_FUTURE.assign(date=pd.to_datetime(["2000-08", "2000-07"])),
        REVERSED_FUTURE.assign(When=["1/08/2000", "1/07/2000"]),
        {"x": [20, 10], "Date": ["2000-08", "2000-07"]},
        {"x": pd.Series([20, 10], pd.to_datetime(["2000-08", "2000-07"]))},
        pd.Series([20, 10], pd.to_datetime(["2000-08", "2000-07"]), name="x"),
        pd.DataFrame({"x": [10, 20]}, ["first", "second"]),
        pd.DataFrame({"X ": ["10", "2e1"]}, [2001, 2000]),
        {"x": [10, 20, 30]},
    ],
)
def test_future_values_are_aligned_by_period(series, future):
    assert list(tsdesk.fit(series(y=2 * X, x=X), "y ~ x").forecast(2, future)["mean"]) == pytest.approx([20, 40])


def test_past_dates_are_an_error(series):
    future = pd.DataFrame({"x": [10, 20]}, pd.to_datetime(["2000-01", "2000-02"]))
    with pytest.raises(tsdesk.Error, match="end in 2000-02, before the forecast, which starts in 2000-07"):
        tsdesk.fit(series(y=2 * X, x=X), "y ~ x").forecast(2, future)


def test_scalar_future_value_and_scalar_level_are_accepted(series):
    forecast = tsdesk.fit(series(y=2 * X, x=X), "y ~ x").forecast(2, {"x": 3}, levels=90)
    assert forecast.to_dict("list") == dict.fromkeys(("mean", "median", "lo90", "hi90"), pytest.approx([6, 6]))


def test_existing_column_is_not_matched_as_a_misspelling(series):
    with pytest.raises(tsdesk.Error, match="future values of x "):
        tsdesk.fit(series(y=2 * X, x=X, X=-X), "y ~ x").forecast(1, pd.DataFrame({"X": [1]}))


def test_business_day_alignment_skips_weekends(series):
    model = tsdesk.fit(series("B", "2024-01-04", y=np.tile(2 * X, 6), x=np.tile(X, 6)), "y ~ x")
    future = pd.DataFrame({"x": [1, 2, 3, 4]}, pd.date_range("2024-02-23", periods=4))
    assert list(model.forecast(2, future)["mean"]) == pytest.approx([2, 8])


def test_local_times_align_across_a_daylight_saving_transition():
    times = pd.date_range("2023-10-28 12:00", periods=16, freq="h", tz="Europe/London")
    x = np.arange(16.0) % 5
    model = registry.fit(tsdesk.read(pd.DataFrame({"y": 2 * x, "x": x}, times)[:12]), "y ~ x")
    future = pd.DataFrame({"x": x}, model.data.get_index(16).tz_localize(None))[10:]
    assert list(Model(model).forecast(4, future)["mean"]) == pytest.approx(2 * x[12:])


def test_error_names_the_predictor_collinear_with_an_aliased_calendar_term(series):
    month = np.arange(36) % 12
    data = series(y=np.random.default_rng(0).normal(size=36), sale=1.0 * (month == 11))
    with pytest.raises(CellError, match=r"^sale in 2003-02 .*season\[Dec\] was dropped"):
        tsdesk.fit(data, "y ~ sale + season()").forecast(2, {"sale": [0, 1]})


def test_forecast_overflow_raises_user_error(series):
    y = 1.5 ** np.arange(30) * np.random.default_rng(0).normal(1, 0.01, 30)
    with pytest.raises(tsdesk.Error, match="too large to work out from"):
        tsdesk.fit(series(y=y), "y ~ lag(y)").forecast(5000)


def test_future_must_be_a_table(series):
    with pytest.raises(tsdesk.Error, match="DataFrame"):
        tsdesk.fit(series(y=2 * X, x=X), "y ~ x").forecast(2, "plan.csv")
