"""Intervals of least-squares fits with autocorrelated errors, against dense algebra and seeded simulations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency
from tsdesk.forecasting.aggregation import aggregate_forecast
from tsdesk.models import registry, tslm
from tsdesk.models.base import predict_horizon
from tsdesk.models.nonnegative import remove_floor


def build_dataset(frequency_name, **columns):
    frequency = Frequency.from_name(frequency_name)
    frame = pd.DataFrame(columns)
    return Dataset(frame.set_axis(frequency.build_index(pd.Timestamp("2001-01-01"), len(frame))), frequency)


def simulate_ar(rng, coefficient, row_count, lag=1):
    return lfilter([1], np.r_[1, np.zeros(lag - 1), -coefficient], rng.normal(size=row_count + 300))[300:]


def is_covered(interval, value):
    return (interval[0] <= value) & (value <= interval[1])


def test_white_noise_keeps_the_textbook_interval():
    rng = np.random.default_rng(1)
    x = rng.normal(size=86)
    y = x[:80] + rng.normal(size=80)
    forecast = predict_horizon(registry.fit(build_dataset("monthly", y=y, x=x[:80]), "y ~ x"), 6, {"x": x[80:]})
    expected = sm.OLS(y, sm.add_constant(x[:80])).fit().get_prediction(sm.add_constant(x[80:])).conf_int(obs=True)
    assert np.column_stack(forecast.compute_interval(95)) == pytest.approx(expected)
    assert "autocorrelation" not in forecast.uncertainty_sources


@pytest.mark.parametrize(
    ("frequency_name", "row_count", "horizon", "has_gaps"),
    [("monthly", 60, 24, False), ("monthly", 60, 600, True), ("hourly", 700, 200, True)],
)
def test_sums_match_the_dense_covariance(frequency_name, row_count, horizon, has_gaps):
    rng = np.random.default_rng(2)
    y = simulate_ar(rng, 0.8, row_count) + simulate_ar(rng, 0.6, row_count, lag=24)
    if has_gaps:
        y[[0, 1, 20, 21, 22, 40]] = np.nan
    model = registry.fit(build_dataset(frequency_name, y=y), "y ~ trend() + season()")
    covariance, observed_mask = model.residual_covariance, np.isfinite(y)
    gamma = toeplitz(covariance.process.get_autocovariance(np.arange(row_count + horizon)))
    x = model.build_matrix() * observed_mask[:, None]
    error_weights = np.hstack((-model.build_future_matrix(horizon, {}) @ np.linalg.pinv(x), np.eye(horizon)))
    # The recent level of the residuals counts at its observed size.
    level_weights = np.exp((np.arange(row_count) - row_count + 1) / (0.03 * (row_count - observed_mask.argmax())))
    level_weights = np.pad((np.diag(observed_mask) - x @ np.linalg.pinv(x)) @ level_weights, (0, horizon))
    level_variance = level_weights @ gamma @ level_weights
    squared_score = max((level_weights[:row_count] @ np.nan_to_num(y)) ** 2 / level_variance, 0.25)
    level_covariance = error_weights @ gamma @ level_weights
    expected = error_weights @ gamma @ error_weights.T
    expected += (squared_score - 1) * np.outer(level_covariance, level_covariance) / level_variance
    weights = np.vstack((np.eye(horizon), np.tri(horizon)))
    assert predict_horizon(model, horizon).compute_sum_std_dev(weights) == pytest.approx(
        np.sqrt(((weights @ expected) * weights).sum(axis=1)), rel=0.01
    )


ERROR_SIMULATORS = {
    "autoregressive": lambda rng, row_count: simulate_ar(rng, 0.7, row_count),
    "slow": lambda rng, row_count: 0.25 * simulate_ar(rng, 0.97, row_count) + rng.normal(size=row_count),
    "recurring": lambda rng, row_count: simulate_ar(rng, 0.7, row_count, lag=7),
}


@pytest.mark.parametrize("error_name", ERROR_SIMULATORS)
def test_periods_totals_and_differences_are_covered(error_name):
    rng, row_count, horizon, results = np.random.default_rng(3), 300, 28, []
    for _ in range(120):
        x = simulate_ar(rng, 0.9, row_count + horizon)
        y = 2 * x + ERROR_SIMULATORS[error_name](rng, row_count + horizon)
        model = registry.fit(build_dataset("daily", y=y[:row_count], x=x[:row_count]), "y ~ x + trend()")
        baseline, raised = (predict_horizon(model, horizon, {"x": x[row_count:] + change}) for change in (0, 1))
        step_ranges = np.array([[0, horizon]])
        total, difference = aggregate_forecast(baseline, step_ranges), aggregate_forecast(raised, step_ranges, baseline)
        results.append(
            (
                is_covered(baseline.compute_interval(95), y[row_count:]).mean(),
                is_covered(total.compute_interval(95), y[row_count:].sum()).item(),
                is_covered(difference.compute_interval(95), 2 * horizon).item(),
            )
        )
    period_coverage, total_coverage, difference_coverage = np.mean(results, axis=0)
    assert 0.93 <= period_coverage <= 0.98
    assert 0.89 <= total_coverage < 1
    assert 0.89 <= difference_coverage < 1


@pytest.mark.parametrize("spec", ["SNAIVE(y)", "SNAIVE(y ~ drift())"])
def test_seasonal_naive_yearly_totals_are_covered(spec):
    rng, covered = np.random.default_rng(8), []
    for _ in range(80):
        y = np.tile(rng.normal(0, 5, 12), 12) + rng.normal(size=144).cumsum()
        forecast = predict_horizon(registry.fit(build_dataset("monthly", y=y[:120]), spec), 24)
        totals = aggregate_forecast(remove_floor(forecast), np.array([[0, 12], [12, 24]]))
        covered.append(is_covered(totals.compute_interval(95), y[120:].reshape(2, 12).sum(axis=1)))
    assert 0.9 <= np.mean(covered) < 1


def test_simulated_paths_have_the_variance_of_the_total():
    y = simulate_ar(np.random.default_rng(4), 0.8, 200)
    forecast = predict_horizon(registry.fit(build_dataset("weekly", y=y), "MEAN(y)"), 13)
    assert forecast.simulate_paths(20_000).sum(axis=1).std() == pytest.approx(
        forecast.compute_sum_std_dev(np.ones(13)), rel=0.03
    )
    assert forecast.compute_sum_std_dev(np.ones(13)) > 2 * y.std() * np.sqrt(13)


@pytest.mark.parametrize("response", ["y", "log(y)"])
def test_limited_period_interval_is_described(response):
    y = np.exp(np.linspace(0, 1.5, 60) ** 3 + np.random.default_rng(5).normal(0, 0.01, 60))
    model = registry.fit(build_dataset("monthly", y=y), f"TSLM({response} ~ trend(), allow_negative = TRUE)")
    forecast = predict_horizon(model, 24)
    half_width = 1.959964 * np.sqrt(forecast.classical_variance)
    lower, upper = (model.transform.invert_values(forecast.location + sign * half_width) for sign in (-1, 1))
    ratios = np.subtract(*forecast.compute_interval(95)[::-1]) / (upper - lower)
    assert 1.2 < ratios[0] <= 1.2401
    assert 1.5 < ratios.max() <= 1.6801
    assert "only partly in single periods" in forecast.uncertainty_sources


def test_logistic_total_allows_for_autocorrelation():
    y = 100 / (1 + 30 * np.exp(-0.06 * np.arange(150))) + simulate_ar(np.random.default_rng(6), 0.8, 150)
    forecast = remove_floor(predict_horizon(registry.fit(build_dataset("monthly", y=y), "LOGISTIC(y)"), 12))
    true_std_dev = np.sqrt(toeplitz(0.8 ** np.arange(12)).sum() / (1 - 0.8**2))
    assert 0.8 < forecast.compute_sum_std_dev(np.ones(12)) / true_std_dev < 2


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_estimate_is_the_same_in_any_unit_and_when_precomputed(monkeypatch, unit):
    y = simulate_ar(np.random.default_rng(7), 0.8, 100)
    lazy = registry.fit(build_dataset("monthly", y=y), "y ~ trend()")
    monkeypatch.setattr(tslm, "_MAX_LAZY_BASIS_SIZE", 0)
    eager = registry.fit(build_dataset("monthly", y=y * unit), "y ~ trend()")
    assert (lazy.precomputed_covariance is not None, eager.precomputed_covariance is not None) == (False, True)
    assert predict_horizon(eager, 12).compute_sum_std_dev(np.ones(12)) / unit == pytest.approx(
        predict_horizon(lazy, 12).compute_sum_std_dev(np.ones(12)), rel=1e-3
    )
