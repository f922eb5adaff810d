"""Probabilities, quantile residuals and paths of forecast distributions, against scipy's."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tsdesk.data.frequency import DAILY
from tsdesk.formula.transforms import Transform
from tsdesk.models.distributions import GaussianForecast, SampleForecast


def build_forecast(forecast_type, horizon, **fields):
    return forecast_type(
        index=pd.date_range("2020-01-01", periods=horizon), frequency=DAILY, uncertainty_sources="", **fields
    )


def build_poisson_forecast(horizon, rate=2.0):
    def simulate_paths(count, generator):
        return generator.poisson(rate, (count, horizon))

    return build_forecast(SampleForecast, horizon, simulate=simulate_paths, is_discrete=True)


def test_gaussian_forecast_of_a_log_is_lognormal():
    fields = {"location": np.ones(3), "psi": np.full(3, 0.5), "loadings": np.empty((3, 0))}
    forecast = build_forecast(GaussianForecast, 3, transform=Transform("log", 0.0), **fields)
    values, std_devs = np.array([1.0, 3.0, 9.0]), 0.5 * np.sqrt([1, 2, 3])
    assert forecast.compute_log_probability(values) == pytest.approx(stats.lognorm.logpdf(values, std_devs, scale=np.e))
    assert forecast.compute_quantile_residuals(values) == pytest.approx((np.log(values) - 1) / std_devs)


def test_sample_forecast_estimates_the_mass_and_quantiles():
    forecast, values = build_poisson_forecast(4), np.arange(4.0)
    assert np.exp(forecast.compute_log_probability(values)) == pytest.approx(stats.poisson.pmf(values, 2), abs=0.03)
    assert forecast.compute_quantile(0.8).tolist() == [stats.poisson.ppf(0.8, 2)] * 4


def test_sample_forecast_estimates_a_density():
    forecast = build_forecast(SampleForecast, 2, simulate=lambda count, generator: generator.normal(size=(count, 2)))
    assert np.exp(forecast.compute_log_probability(np.array([0.0, 1.0]))) == pytest.approx(
        stats.norm.pdf([0, 1]), abs=0.06
    )


def test_quantile_residuals_of_counts_are_standard_normal():
    values = np.random.default_rng(7).poisson(0.7, 500).astype(float)
    residuals = build_poisson_forecast(500, 0.7).compute_quantile_residuals(values)
    assert stats.kstest(residuals, "norm").pvalue > 0.05


def test_each_series_can_have_its_own_random_stream():
    fields = {"location": np.zeros(1), "psi": np.ones(1), "loadings": np.empty((1, 0)), "transform": Transform()}
    forecast = build_forecast(GaussianForecast, 1, **fields)
    first, second = (forecast.simulate_paths(4000, (0, series_index))[:, 0] for series_index in (1, 2))
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.05
    assert np.array_equal(first, forecast.simulate_paths(4000, (0, 1))[:, 0])
