"""Forecasts that stay plausible on short or erratic histories."""

import numpy as np
import pytest

import tsdesk
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon


@pytest.mark.parametrize("y", [[310, 260, 480, 350], [-310, -260, -480, -350], [0, 9, 0, 7], [50, 20, 35]])
def test_arima_search_keeps_the_mean_of_one_signed_data(series, y):
    assert tsdesk.fit(series("YS", y=y), "ARIMA(y)").forecast(3)["mean"].to_numpy() == pytest.approx(np.mean(y))


def test_arima_search_keeps_the_intercept_beside_a_centred_predictor(series):
    data = series("YS", y=[310, 260, 480, 350, 300], x=[1, -1, 0, 1, -1])
    assert "intercept" in tsdesk.fit(data, "ARIMA(y ~ x + pdq(d = 0))").summary()["coefficients"]


def test_arima_spec_can_still_exclude_the_intercept(series):
    model = tsdesk.fit(series("YS", y=[310, 260, 480, 350]), "ARIMA(y ~ 0 + pdq(0, 0, 0))")
    assert model.forecast(1)["mean"].item() == 0


def test_lognormal_mean_is_exact_up_to_the_cap(series):
    y = 500 * np.exp(0.5 * (np.arange(21) % 2))  # Every change in the log is 0.5, so the variance is 0.25 a step.
    fit = registry.fit(series(y=y), "NAIVE(log(y))")
    forecast = predict_horizon(fit, 120)
    assert forecast.mean[:8] == pytest.approx(500 * np.exp(0.25 * np.arange(1, 9) / 2))
    assert forecast.mean[8:] == pytest.approx(500 * np.e)
    assert "capped at 2.7 times the median" in forecast.uncertainty_sources
    assert "capped" not in predict_horizon(fit, 7).uncertainty_sources


@pytest.mark.parametrize("family", ["NAIVE", "ETS", "ARIMA", "BSM"])
def test_one_low_value_does_not_explode_the_mean_of_a_log_model(series, family):
    forecast = tsdesk.fit(series("YS", y=[510, 480, 530, 3, 495]), f"{family}(log(y))").forecast(5)
    assert (forecast["mean"] < np.minimum(forecast["hi80"], 3 * 530)).all()
