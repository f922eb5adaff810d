"""The exclude and closed arguments, in every family."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tsdesk
from tsdesk.forecasting.aggregation import aggregate_forecast
from tsdesk.formula.model_definitions import get_model_entries
from tsdesk.formula.parser import parse
from tsdesk.formula.rewrite import replace_family
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon

FAMILIES = [name for name in get_model_entries() if name != "LOGISTIC"]
WEEKDAY_MEANS = np.array([800, 850, 900, 1000, 1400, 1900, 0])


def read_series(values, frequency="MS", start="2018-01-01"):
    times = pd.date_range(start, periods=len(values), freq=frequency)
    return tsdesk.read(pd.DataFrame({"date": times, "y": values}))


def simulate_level(row_count=60):
    return np.random.default_rng(0).poisson(400, row_count).astype(float)


def simulate_shop():
    """Return 20 weeks from a Monday, with zero on Sundays."""
    return np.random.default_rng(0).poisson(np.tile(WEEKDAY_MEANS, 20)).astype(float)


@pytest.mark.parametrize("family", FAMILIES)
def test_excluded_periods_equal_missing_values(family):
    values, missing_values = simulate_level(), simulate_level()
    values[[26, 27, 28, 40]], missing_values[[26, 27, 28, 40]] = (0, 0, 3, 90_000), np.nan
    model = tsdesk.fit(read_series(values), f'{family}(y, exclude = c("2020-03 to 2020-05", "2021-05"))')
    expected = tsdesk.fit(read_series(missing_values), f"{family}(y)").forecast(6)
    pd.testing.assert_frame_equal(model.forecast(6), expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_forecast_starts_after_excluded_last_rows(family):
    values = np.append(simulate_level(57), [0, 0, 0])
    forecast = tsdesk.fit(read_series(values), f'{family}(y, exclude = "2022 Q4")').forecast(3)
    assert forecast.index[0] == pd.Timestamp("2023-01-01")
    assert forecast["mean"].between(330, 470).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_closed_days_are_exactly_zero(family):
    forecast = tsdesk.fit(read_series(simulate_shop(), "D"), f'{family}(y, closed = "Sunday")').forecast(14)
    is_sunday = forecast.index.day_of_week == 6
    assert (forecast[is_sunday] == 0).all(axis=None)
    assert (forecast["mean"][~is_sunday] > 500).all()


def test_combination_is_zero_where_every_member_is_closed():
    data = read_series(simulate_shop(), "D")
    members = 'TSLM(log(y) ~ season(), closed = "Sunday")', 'MEAN(y, closed = "Sunday")', "MEAN(y)"
    assert (tsdesk.fit(data, f"({members[0]} + {members[1]}) / 2").forecast(7).iloc[6] == 0).all()
    sunday_mean = tsdesk.fit(data, f"({members[0]} + {members[2]}) / 2").forecast(7)["mean"].iloc[6]
    assert sunday_mean == pytest.approx(simulate_shop().mean() / 2, rel=0.02)


def test_total_has_the_variance_of_the_open_days_alone():
    values = np.where(simulate_shop() == 0, 0, simulate_level(140))
    model = registry.fit(read_series(values, "D"), 'MEAN(y, closed = "Sunday")')
    total = aggregate_forecast(predict_horizon(model, 7), np.array([[0, 7], [6, 7]]))
    open_values = values[values > 0]
    half_width = stats.t.ppf(0.975, 119) * open_values.std(ddof=1) * np.sqrt(6 + 36 / 120)
    np.testing.assert_allclose(total.mean, [6 * open_values.mean(), 0])
    np.testing.assert_allclose(total.compute_interval(95)[1] - total.mean, [half_width, 0], rtol=0.05)


@pytest.mark.parametrize(
    "formula",
    ["ETS(y", "ETS(log(y)", "SNAIVE(y", "ARIMA(y", "TSLM(log(y) ~ season()", "ARIMA(y ~ fourier(K = 3) + PDQ(0, 0, 0)"],
)
@pytest.mark.parametrize("closed_value", [0, np.nan])
def test_open_days_keep_their_season(formula, closed_value):
    values = simulate_shop()[:-1]
    data = read_series(np.where(values == 0, closed_value, values), "D")
    model = tsdesk.fit(data, f'{formula}, closed = "Sunday")')
    np.testing.assert_allclose(model.forecast(8)["mean"][1:], WEEKDAY_MEANS, rtol=0.08)
    assert not re.search("No season|always blank", " ".join(model.notes))
    components = tsdesk.components(model, 8).frame
    assert np.isfinite(components["y"][components.index.day_of_week != 6]).all()
    tsdesk.diagnose(model), tsdesk.details(model)


def test_recurring_exclusion_holds_the_preceding_forecast():
    values = simulate_shop()[:-1]
    model = tsdesk.fit(read_series(values, "D"), 'TSLM(y ~ season(), exclude = "Sunday")')
    mean = model.forecast(8)["mean"].to_numpy()
    assert (mean[0], mean[7]) == (values[-1], mean[6])


def test_backtest_does_not_know_a_closure_in_advance():
    values = np.append(simulate_level(52), np.zeros(8))
    specs = {"closed": 'MEAN(y, closed = "2022-05 onwards")', "open": "MEAN(y)"}
    accuracy = tsdesk.backtest(read_series(values), specs, horizon=8, origins=1).frame
    assert accuracy.loc["closed", "MAE"] == accuracy.loc["open", "MAE"] == pytest.approx(values[:52].mean())


def test_backtest_origins_follow_an_excluded_start():
    values = np.append(np.zeros(42), simulate_level(18))
    specs = {"launch": 'MEAN(y, exclude = "2018-01 to 2021-06")'}
    assert tsdesk.backtest(read_series(values), specs, horizon=3).frame.loc["launch", "MAE"] < 30


def test_spec_text_round_trips_and_survives_a_change_of_family():
    text = 'ETS(y ~ trend("N"), exclude = c("2020-03 to 2020-05", "2021"), closed = "Oct to Apr")'
    assert str(parse(text)) == text
    assert replace_family(parse(text), "ARIMA").exclusions == parse(text).exclusions


def test_response_named_like_an_argument_is_still_a_response():
    assert str(parse("TSLM(Close = Open)")) == "TSLM(Close ~ Open)"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('exclude = "Sundae"', '"Sundae" is not a period'),
        ('exclude = "2020-05 to 2020-03"', "The end, 2020-03, comes before the start, 2020-05"),
        ('exclude = "2018 onwards"', "cover every value of y"),
        ('closed = "Sunday"', "shorter than one period of monthly data"),
        ('closed = "2021-01 onwards"', r"makes y zero, but it is \d+ in 2022-12"),
        ('"2020-05"', "has no place for this"),
    ],
)
def test_invalid_periods_raise(arguments, message):
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.fit(read_series(simulate_level()), f"ETS(y, {arguments})")
