import numpy as np
import pytest
from scipy.linalg import toeplitz

import tsdesk
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.bsm.kernel import CYCLE, DRIFT, FIRST_SEASON, LEVEL, SLOPE, run_filter
from tsdesk.models.bsm.prior import build_prior_sample


def generate_noise(row_count, seed=0):
    return np.random.default_rng(seed).normal(size=row_count)


def compute_dense_covariance(prior, sample_index, row_count):
    """Sum the closed-form covariances of the components, without a state space recursion."""
    initial, shocks = prior.initial_covariances[sample_index], prior.shock_covariances[sample_index]
    time = np.arange(row_count)
    elapsed, earlier = np.minimum.outer(time, time), np.tri(row_count, k=-1)
    seasons = np.ix_(*[FIRST_SEASON + time % (len(initial) - FIRST_SEASON)] * 2)
    return (
        initial[LEVEL, LEVEL]
        + shocks[LEVEL, LEVEL] * elapsed
        + initial[SLOPE, SLOPE] * earlier @ toeplitz(prior.slope_persistences[sample_index] ** time) @ earlier.T
        + initial[DRIFT, DRIFT] * np.outer(time, time)
        + initial[CYCLE, CYCLE] * toeplitz(prior.cycle_persistences[sample_index] ** time)
        + initial[seasons]
        + shocks[seasons] * elapsed
        + prior.noise_variances[sample_index] * np.eye(row_count)
    )


@pytest.mark.parametrize("period", [1, 4, 7])
def test_filter_equals_gaussian_conditioning_across_missing_values(period):
    prior, z = build_prior_sample(period, period), generate_noise(30).cumsum()
    z[[3, 11, 12, 27, 28, 29]] = np.nan
    parameters = prior.noise_variances, prior.slope_persistences, prior.cycle_persistences, prior.shock_covariances
    covariances = prior.initial_covariances.copy()
    means, variances = run_filter(z, 0, *parameters, np.zeros(covariances.shape[:2]), covariances)
    observed_mask = np.isfinite(z)
    for sample_index in (0, 17, 90):
        covariance = compute_dense_covariance(prior, sample_index, len(z))
        weights = np.linalg.solve(covariance[observed_mask][:, observed_mask], covariance[observed_mask, -1])
        assert means[sample_index, -1] == pytest.approx(weights @ z[observed_mask], abs=1e-5)
        expected_variance = covariance[-1, -1] - weights @ covariance[observed_mask, -1]
        assert variances[sample_index, -1] == pytest.approx(expected_variance, rel=1e-5)


@pytest.mark.parametrize("leading_missing_count", [0, 5])
def test_trend_and_season_are_extrapolated(series, leading_missing_count):
    time = np.arange(89)
    signal = 100 + 0.5 * time + 10 * np.sin(time * np.pi / 6)
    y = signal[:77] + generate_noise(77)
    y[:leading_missing_count] = np.nan
    assert tsdesk.fit(series(y=y), "BSM(y)").forecast(12)["mean"].to_numpy() == pytest.approx(signal[77:], abs=1.5)


def test_outlier_is_discounted_and_level_shift_is_followed(series):
    y = 100 + generate_noise(60)
    with_outlier, with_shift = y + 40 * (np.arange(60) == 52), y + 40 * (np.arange(60) >= 52)
    assert tsdesk.fit(series(y=with_outlier), "BSM(y)").forecast(12)["mean"].to_numpy() == pytest.approx(100, abs=3)
    assert tsdesk.fit(series(y=with_shift), "BSM(y)").forecast(1)["mean"].to_numpy() == pytest.approx(140, abs=3)


def test_fitted_values_do_not_depend_on_later_rows(series):
    y = 50 + generate_noise(40).cumsum()
    full, truncated = (registry.fit(series(y=values), "BSM(y)") for values in (y, y[:25]))
    assert full.fitted[1:25] == pytest.approx(truncated.fitted[1:])


def test_paths_match_quantiles(dataset):
    forecast = predict_horizon(registry.fit(dataset("air_passengers"), "BSM(log(Passengers))"), 14)
    paths = forecast.simulate_paths(8000)
    for p in (0.1, 0.5, 0.9):
        assert (paths <= forecast.compute_quantile(p)).mean(axis=0) == pytest.approx(p, abs=0.025)


def test_intervals_cover_random_walks(series):
    covered = []
    for seed in range(60):
        y = generate_noise(46, seed).cumsum()
        forecast = tsdesk.fit(series("QS", y=y[:40]), "BSM(y)").forecast(6)
        covered.append((forecast["lo95"] <= y[40:]) & (y[40:] <= forecast["hi95"]))
    assert 0.9 <= np.mean(covered) <= 0.99


def test_constant_series_is_forecast_exactly(series):
    assert tsdesk.fit(series(y=np.full(20, 7.0)), "BSM(y)").forecast(3).to_numpy() == pytest.approx(7)


def test_short_history_raises_error(series):
    with pytest.raises(tsdesk.Error, match="at least 4 rows"):
        tsdesk.fit(series(y=np.array([1.0, 3, 2])), "BSM(y)")


def test_notes_state_omitted_season_and_rows(series):
    notes = tsdesk.fit(series("30min", y=generate_noise(2100)), "BSM(y)").notes
    assert notes == ("BSM has no season, because 48 periods exceed its limit of 24.", "BSM uses the last 2,000 values.")
