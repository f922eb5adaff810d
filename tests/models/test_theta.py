"""THETA against the output of fable 0.5.0."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import nile

import tsdesk
from tsdesk.formula.parser import parse
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.nonnegative import remove_floor

STEPS = [0, 1, 6, 12]
PASSENGERS = pd.read_csv(Path(__file__).parents[2] / "resources/examples/air_passengers.csv").iloc[:, 1].to_numpy(float)


def fit_series(y, spec="THETA(y)", frequency="MS"):
    dates = pd.date_range("1900-01-01", periods=len(y), freq=frequency)
    return registry.fit(tsdesk.read(pd.DataFrame({"date": dates, "y": y})), spec)


@pytest.mark.parametrize(
    ("spec", "alpha", "drift", "means", "last_fitted"),
    [
        ("THETA(y)", 0.83775, 1.32306963, [440.078191, 428.384281, 602.752002, 454.529769], 439.0516),
        (
            'THETA(y ~ season(method = "additive"))',
            0.9999,
            1.328288613,
            [437.197931, 427.086826, 533.747208, 453.137394],
            414.97729,
        ),
        ("THETA(log(y))", 0.81648, 0.00503116369, [444.078411, 433.998983, 640.860703, 473.944074], 444.851844),
    ],
)
def test_seasonal_forecast_matches_fable(spec, alpha, drift, means, last_fitted):
    fit = fit_series(PASSENGERS, spec)
    assert (fit.alpha, fit.drift) == (pytest.approx(alpha, abs=0.005), pytest.approx(drift))
    assert predict_horizon(fit, 13).mean[STEPS] == pytest.approx(means, rel=2e-3)
    assert fit.fitted[-1] == pytest.approx(last_fitted, rel=1e-3)
    assert str(parse(spec)) == spec


def test_nonseasonal_forecast_matches_fable():
    fit = fit_series(nile.load_pandas().data["volume"].to_numpy(), frequency="YS")
    forecast = predict_horizon(fit, 13)
    assert fit.sigma2 == pytest.approx(20802.8, rel=1e-4)
    assert forecast.mean[STEPS] == pytest.approx([799.811996, 798.454844, 791.66908, 783.526164], rel=1e-3)
    assert np.sqrt(remove_floor(forecast).variance[STEPS]) == pytest.approx([144.23, 148.52, 168.33, 189.39], rel=0.02)


def test_interval_width_scales_with_the_multiplicative_season():
    forecast = predict_horizon(fit_series(PASSENGERS), 12)
    july, november = np.sqrt(remove_floor(forecast).variance[[6, 10]])
    assert july > november
    assert forecast.simulate_paths(20_000).std(axis=0) == pytest.approx(
        np.sqrt(remove_floor(forecast).variance), rel=0.04
    )


def test_missing_values_keep_the_seasonal_alignment():
    y = PASSENGERS.copy()
    y[[0, 1, 2, 50, 100]] = np.nan
    expected = predict_horizon(fit_series(PASSENGERS), 12).mean
    assert predict_horizon(fit_series(y), 12).mean == pytest.approx(expected, rel=0.01)


def test_forecast_is_equivariant_to_units():
    expected = predict_horizon(fit_series(PASSENGERS), 12).to_frame().to_numpy()
    assert predict_horizon(fit_series(PASSENGERS * 1e9), 12).to_frame().to_numpy() == pytest.approx(expected * 1e9)


@pytest.mark.parametrize(
    "y", [PASSENGERS - 300, PASSENGERS * (np.arange(144) % 12 > 3)], ids=["negative", "zero season"]
)
def test_season_is_additive_where_it_cannot_be_multiplicative(y):
    assert "additive" in fit_series(y).notes[0]
    with pytest.raises(tsdesk.Error, match='method = "additive"'):
        fit_series(y, 'THETA(y ~ season(method = "multiplicative"))')


def test_short_or_constant_series_has_no_season():
    assert "two cycles" in fit_series(PASSENGERS[:20]).notes[0]
    assert predict_horizon(fit_series(np.full(40, 7.0)), 2).to_frame().to_numpy() == pytest.approx(7)
