"""ETS across missing rows, against the joint normal distribution that its equations imply."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import tsdesk
from tsdesk.models import registry
from tsdesk.models.nonnegative import remove_floor

ROW_COUNT, HORIZON = 96, 6


def build_shock_weights(alpha, beta=0.0, gamma=0.0, period=1):
    """Row t holds the weight in y[t] of each shock."""
    lags = np.subtract.outer(*[np.arange(ROW_COUNT + HORIZON)] * 2)
    return np.where(lags > 0, alpha + beta * lags + gamma * (lags % period == 0), lags == 0)


def simulate_series(weights, missing_rows, seed=3):
    y = 200 + weights[:ROW_COUNT] @ np.random.default_rng(seed).normal(size=len(weights))
    y[missing_rows] = np.nan
    return y


def compute_profile_likelihood(y, weights, initial_columns):
    """The exact log likelihood at the generalised least-squares initial states and variance."""
    observed = np.flatnonzero(np.isfinite(y))
    covariance = (weights @ weights.T)[np.ix_(observed, observed)]
    x, precision = initial_columns[observed], np.linalg.inv(covariance)
    residuals = y[observed] - x @ np.linalg.solve(x.T @ precision @ x, x.T @ precision @ y[observed])
    variance = residuals @ precision @ residuals / len(observed)
    return multivariate_normal(cov=variance * covariance).logpdf(residuals)


@pytest.mark.parametrize(
    ("trend", "beta", "degree"), [('"N", alpha = 0.4', 0.0, 0), ('"A", alpha = 0.4, beta = 0.1', 0.1, 1)]
)
def test_likelihood_is_exact_without_a_season(series, trend, beta, degree):
    weights = build_shock_weights(0.4, beta)
    y = simulate_series(weights, [5, *range(30, 55), 70])
    fit = registry.fit(series(y=y), f'ETS(y ~ error("A") + trend({trend}) + season("N"))')
    expected = compute_profile_likelihood(y, weights, np.vander(np.arange(ROW_COUNT), degree + 1))
    assert fit.log_lik == pytest.approx(expected, abs=1e-3)


def test_seasonal_likelihood_is_near_the_exact_one(series):
    weights = build_shock_weights(0.4, gamma=0.2, period=4)
    y = simulate_series(weights, [5, *range(30, 55), 70])
    spec = 'ETS(y ~ error("A") + trend("N", alpha = 0.4) + season("A", gamma = 0.2))'
    expected = compute_profile_likelihood(y, weights, np.eye(4)[np.arange(ROW_COUNT) % 4])
    assert registry.fit(series("QS", y=y), spec).log_lik == pytest.approx(expected, abs=1.0)


def test_estimated_alpha_maximizes_the_exact_likelihood(series):
    y = simulate_series(build_shock_weights(0.5), [*range(20, 45), *range(60, 70)])
    fit = registry.fit(series(y=y), 'ETS(y ~ error("A") + trend("N") + season("N"))')
    grid = np.linspace(0.02, 0.98, 97)
    expected = max(compute_profile_likelihood(y, build_shock_weights(alpha), np.ones((ROW_COUNT, 1))) for alpha in grid)
    assert fit.log_lik == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("error", "tolerance"), [("A", 1e-3), ("M", 0.02)])
def test_forecast_after_recent_missing_values_is_the_conditional_distribution(error, tolerance):
    weights = build_shock_weights(0.3)
    y = simulate_series(weights, list(range(60, ROW_COUNT - 1)))
    dates = pd.date_range("2000-01-01", periods=ROW_COUNT, freq="MS")
    data = tsdesk.read(pd.DataFrame({"date": dates, "y": y}), far_dates="keep")
    fit = registry.fit(data, f'ETS(y ~ error("{error}") + trend("N", alpha = 0.3) + season("N"))')
    forecast = fit.predict_distribution(fit.align_predictors(HORIZON))

    # A large constant in the covariance is a diffuse prior on the initial level.
    covariance, past, future = weights @ weights.T + 1e6, np.flatnonzero(np.isfinite(y)), ROW_COUNT + np.arange(HORIZON)
    gain = np.linalg.solve(covariance[np.ix_(past, past)], covariance[np.ix_(past, future)]).T
    variance = np.diag(covariance[np.ix_(future, future)] - gain @ covariance[np.ix_(past, future)])
    shock_variance = fit.sigma2 * (fit.state[0] ** 2 if error == "M" else 1)
    assert forecast.mean == pytest.approx(gain @ y[past], abs=0.02)
    assert remove_floor(forecast).variance == pytest.approx(shock_variance * variance, rel=tolerance)
