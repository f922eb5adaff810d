from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.error_process import apply_ar_filter
from tsdesk.models.nonnegative import remove_floor


@given(st.integers(0, 1000), st.integers(0, 60), st.integers(1, 150), st.integers(0, 2))
def test_ar_filter_matches_scipy(seed, order, length, differences):
    rng = np.random.default_rng(seed)
    polynomial = np.convolve(np.r_[1, rng.uniform(-1, 1, order) / (order + 1)], np.poly(np.ones(differences)))
    inputs = rng.normal(size=(40, 3))
    expected = lfilter([1], polynomial, np.vstack((inputs, np.zeros((length, 3)))), axis=0)[:length]
    assert apply_ar_filter(-polynomial[1:], inputs, length) == pytest.approx(expected, rel=1e-7, abs=1e-7)


def test_paths_and_sums_follow_the_joint_distribution(series):
    model = registry.fit(series(y=np.random.default_rng(6).normal(0.2, 1, 41).cumsum()), "RW(y ~ drift())")
    steps = np.arange(1, 7)
    covariance = model.sigma2 * (np.minimum.outer(steps, steps) + np.outer(steps, steps) / 40)
    forecast = predict_horizon(model, 6)
    assert remove_floor(forecast).compute_sum_std_dev(np.ones((1, 6))).item() == pytest.approx(
        np.sqrt(covariance.sum())
    )
    paths = forecast.simulate_paths(40_000)
    assert np.cov(paths.T) == pytest.approx(covariance * 39 / 37, rel=0.05)  # the variance of t with 39 degrees
    assert np.quantile(paths, 0.9, axis=0) == pytest.approx(forecast.compute_quantile(0.9), abs=0.06)


def test_forecast_predictor_adds_its_variance(dataset):
    model = registry.fit(dataset("us_change"), "Consumption ~ Income")
    future, paths = pd.DataFrame({"Income": [1.0, 1.0]}), np.random.default_rng(7).normal(1, (1, 3), (500, 2))
    forecast = model.predict_distribution(replace(model.align_predictors(2, future), paths={"Income": paths}))
    added_variance = remove_floor(forecast).variance - remove_floor(predict_horizon(model, 2, future)).variance
    assert added_variance == pytest.approx(model.beta[1] ** 2 * paths.var(axis=0, ddof=1))
    assert "projecting Income" in forecast.uncertainty_sources
