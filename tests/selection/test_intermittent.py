import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.presentation.text.recommendation import describe_recommendation
from tsdesk.selection.auto.recommend import SelectionRule, recommend_model


def read_series(y, frequency="MS", **predictors):
    dates = pd.date_range("1950", periods=len(y), freq=frequency)
    return tsdesk.read(pd.DataFrame({"date": dates, "y": y, **predictors}))


def simulate_counts(rates):
    return np.random.default_rng(0).poisson(rates).astype(float)


@pytest.mark.parametrize("rate", [0.5, 2.2])
def test_low_counts_get_a_count_model_with_integer_limits(rate):
    recommendation = recommend_model(data := read_series(y := simulate_counts(np.full(72, rate))), "y", 6)
    assert recommendation.rule is SelectionRule.INTERMITTENT
    assert "without demand" in describe_recommendation(recommendation)
    assert {"Croston (SBA)", "TSB"} < {candidate.name for candidate in recommendation.candidates}
    forecast = tsdesk.auto(data, "y", 6).forecast(6)
    assert forecast["mean"].to_numpy() == pytest.approx(y.mean(), rel=0.1)
    assert (forecast.drop(columns="mean") % 1 == 0).all(axis=None)


def test_forecast_follows_a_falling_rate():
    forecast = tsdesk.auto(read_series(simulate_counts(np.repeat([3, 0.4], 30))), "y", 6).forecast(6)
    assert (forecast["mean"] < 0.9).all()


def test_seasonal_counts_keep_their_peak_and_can_be_backtested():
    rates = np.tile([0.1, 0.1, 0.1, 0.3, 1, 4, 6, 4, 1, 0.3, 0.1, 0.1], 6)
    model = tsdesk.auto(data := read_series(simulate_counts(rates)), "y", 12)
    assert model.summary()["spec"].startswith("GLM(y ~ fourier(")
    assert model.forecast(12)["mean"].to_numpy() == pytest.approx(rates[:12], abs=0.4, rel=0.4)
    assert np.isfinite(tsdesk.backtest(data, {"model": model}, 6).frame.loc["model", "RMSE"])


def test_nonseasonal_fractional_demand_gets_tsb():
    y = simulate_counts(np.full(60, 0.6)) * 2.37
    model = tsdesk.auto(read_series(y, "YS"), "y", 6)
    assert model.summary()["model"] == "TSB"
    probability, size = (pd.Series(values).ewm(alpha=0.1).mean().iloc[-1] for values in (y > 0, y[y > 0]))
    assert model.forecast(6)["mean"].to_numpy() == pytest.approx(probability * size, rel=0.05)


def test_dismissing_intermittent_demand_restores_the_average():
    model = tsdesk.auto(read_series(simulate_counts(np.full(72, 0.5))), "y", 6, ignore=["intermittent"])
    assert model.summary()["model"].startswith("Average")


def test_predictor_adds_a_count_regression_to_the_table():
    promotion = np.random.default_rng(1).integers(0, 2, 96).astype(float)
    data = read_series(simulate_counts(0.4 + 3 * promotion), promotion=promotion)
    specs = {candidate.name: candidate.spec for candidate in recommend_model(data, "y", 6).candidates}
    assert specs["Count regression"].columns == ("promotion",)


def test_suggestion_loads_neither_statsmodels_nor_numba():
    script = """
import sys, pandas as pd, tsdesk
y = [0, 2, 0, 0, 1, 0, 3, 0, 0, 0, 1] * 3
tsdesk.auto(tsdesk.read(pd.DataFrame({"date": pd.date_range("2010", periods=33, freq="MS"), "y": y})), "y", 6)
print({"statsmodels", "numba"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
