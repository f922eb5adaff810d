import numpy as np
import pytest
from scipy.optimize import curve_fit

import tsdesk
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.nonnegative import remove_floor


@pytest.mark.parametrize("case_id", ["google_naive", "google_drift", "beer_snaive", "beer_mean"])
def test_benchmark_forecasts_match_fable(case_id, dataset, reference):
    case = next(case for case in reference("models") if case["id"] == case_id)
    forecast = tsdesk.fit(dataset(case["data"].removesuffix(".csv")), case["spec"]).forecast(case["horizon"])
    width = np.subtract(case["forecast"]["hi95"], case["forecast"]["lo95"])
    # fable removes the market's holidays from the index; here they are missing values.
    assert np.abs(forecast["mean"] - case["forecast"]["mean"]).max() < 0.01 * width.min()
    assert (forecast["hi95"] - forecast["lo95"]).to_numpy() == pytest.approx(width, rel=0.025)


def test_change_across_missing_values_spans_several_steps(series):
    model = registry.fit(series(y=[1.0, 3, np.nan, np.nan, 6, 9]), "RW(y ~ drift())")
    assert model.summary()["coefficients"]["drift"]["estimate"] == pytest.approx(8 / 5)
    assert model.sigma2 == pytest.approx((0.4**2 + 1.8**2 / 3 + 1.4**2) / 2)
    assert remove_floor(predict_horizon(model, 2)).variance == pytest.approx(
        model.sigma2 * np.array([1 + 1 / 5, 2 + 4 / 5])
    )


def test_seasonal_naive_uses_the_last_observed_season(series):
    model = registry.fit(series("QS", y=[1.0, 2, 3, 4, 2, 4, 4, 6, 3, np.nan, 5, 7]), "SNAIVE(y)")
    forecast = predict_horizon(model, 6)
    assert list(forecast.mean) == [3, 4, 5, 7, 3, 4]
    assert remove_floor(forecast).variance == pytest.approx(model.sigma2 * np.array([1, 2, 1, 1, 2, 3]))


def test_seasonal_naive_rejects_nonseasonal_data(dataset):
    with pytest.raises(tsdesk.Error, match="yearly data has none"):
        tsdesk.fit(dataset("aus_airpassengers"), "SNAIVE(Passengers)")


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_logistic_agrees_with_scipy_in_any_units(series, unit):
    def evaluate_curve(time, b0, b1, b2):
        return b0 / (1 + b1 * np.exp(-b2 * time))

    time = np.arange(1.0, 61)
    y = evaluate_curve(time, 200, 30, 0.12) + np.random.default_rng(5).normal(0, 3, 60)
    estimates, covariance = curve_fit(evaluate_curve, time, y, (200, 30, 0.12))
    model = registry.fit(series(y=y * unit), "LOGISTIC(y)")
    assert model.coefficients.estimates == pytest.approx(estimates * (unit, 1, 1), rel=1e-5)
    assert model.coefficients.std_errors == pytest.approx(np.sqrt(np.diag(covariance)) * (unit, 1, 1), rel=1e-3)
    assert predict_horizon(model, 2).mean == pytest.approx(
        evaluate_curve(np.array([61, 62]), *estimates) * unit, rel=1e-5
    )


def test_logistic_rejects_growth_without_an_asymptote(series):
    with pytest.raises(tsdesk.Error, match="no S-shaped"):
        tsdesk.fit(series(y=np.exp(0.002 * np.arange(40.0) ** 2)), "LOGISTIC(y)")
