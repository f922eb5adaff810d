"""Alternating estimation of a ridge regression and of its errors' covariance, on a standardized response."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

from tsdesk.models.gam.autoregression import Autoregression
from tsdesk.models.gam.covariance import MAX_ROW_COUNT, KernelMixture
from tsdesk.models.gam.posterior import (
    RidgePosterior,
    RidgePrior,
    estimate_variances,
    factor_penalized_gram,
    solve_ridge,
)
from tsdesk.models.gam.timeline import VARIANCE_GROUP_COUNT
from tsdesk.stats.arrays import interpolate_missing

PASS_COUNT = 2
# The noise variance of the first, unweighted regression.
INITIAL_NOISE_VARIANCE = 0.05
# The white noise that the regression adds to the errors, as a fraction of their short-term variance. Without it the
# coefficients would fit one-step changes, and the errors would absorb the predictors' slow effects.
NUGGET_FRACTION = 0.7
# The error variance, as a fraction of the response's, for which the prior variances are stated.
TYPICAL_ERROR_VARIANCE = 0.2
MIN_WEIGHTED_ROW_COUNT = 60
# The weight that the oldest rows approach, where the latest has 1 more.
MIN_RECENCY_WEIGHT = 0.3
# The fraction of an outlier's excess that is removed.
OUTLIER_SHRINKAGE = 0.8
# The weight of the overall mean absolute residual in each group's, in rows.
GROUP_PRIOR_ROW_COUNT = 10
POSTERIOR_DRAW_COUNT = 6
# A kernel counts as a parameter if it has this fraction of the variance of the errors' changes.
MIN_KERNEL_SHARE = 0.05


@dataclass(frozen=True)
class EstimationSettings:
    """The constants that depend on the frequency.

    Rows have Student's t weights with `weight_degrees_of_freedom`, and recency weights whose `half_life` is a fraction
    of the history. An outlier is `outlier_threshold` robust standard deviations from the local median. The estimated
    penalties are multiplied by `penalty_factor`.

    If `has_stochastic_trend`, the error covariance is fitted to the residuals plus the trend. A random walk would
    otherwise be taken for a deterministic trend, and extrapolated with too little uncertainty.
    """

    weight_degrees_of_freedom: float
    half_life: float
    outlier_threshold: float
    penalty_factor: float
    has_stochastic_trend: bool


SUBDAILY_SETTINGS = EstimationSettings(3.0, 0.25, 6.0, 2.0, has_stochastic_trend=False)
DAILY_SETTINGS = EstimationSettings(6.0, np.inf, 3.0, 1.0, has_stochastic_trend=False)
COARSE_SETTINGS = EstimationSettings(6.0, 0.4, 3.0, 1.0, has_stochastic_trend=True)


def get_settings(days_per_row: float) -> EstimationSettings:
    return SUBDAILY_SETTINGS if days_per_row < 1 else DAILY_SETTINGS if days_per_row < 2 else COARSE_SETTINGS


@dataclass(frozen=True, eq=False)
class AdditiveProblem:
    """`values` holds the columns and then the response, with zeros in missing rows.

    `trend_mask` selects the trend's columns. The error variance may differ between `variance_groups`, which are
    integers below VARIANCE_GROUP_COUNT.
    """

    values: np.ndarray
    observed_mask: np.ndarray
    trend_mask: np.ndarray
    variance_groups: np.ndarray
    prior: RidgePrior
    mixture: KernelMixture
    settings: EstimationSettings

    def compute_group_scales(self, residuals: np.ndarray) -> np.ndarray:
        """Return each variance group's mean absolute residual, relative to that of all observed rows."""
        magnitudes, groups = np.abs(residuals[self.observed_mask]), self.variance_groups[self.observed_mask]
        totals = np.bincount(groups, magnitudes / (magnitudes.mean() or 1.0), VARIANCE_GROUP_COUNT)
        counts = np.bincount(groups, minlength=VARIANCE_GROUP_COUNT)
        return np.asarray((totals + GROUP_PRIOR_ROW_COUNT) / (counts + GROUP_PRIOR_ROW_COUNT))


@dataclass(frozen=True, eq=False)
class AdditiveEstimate:
    """`gram` is that of the columns and `response`, whitened by `regression_errors` and scaled by `row_scales`.

    `response` has its outliers reduced. `errors` is the process that forecasts the residuals. The coefficients' mean
    uses the whitened rows' `noise_variance`. Their covariance uses `long_run_noise_variance`, because the nugget
    makes `noise_variance` too small for columns that change slowly.
    """

    posterior: RidgePosterior
    noise_variance: float
    long_run_noise_variance: float
    errors: Autoregression
    error_parameter_count: int
    regression_errors: Autoregression
    response: np.ndarray
    row_scales: np.ndarray
    gram: np.ndarray

    def factor_precision(self, gram: np.ndarray) -> np.ndarray:
        """Return the lower Cholesky factor of the coefficients' inverse covariance, given the rows in `gram`."""
        penalties = self.posterior.penalties * self.long_run_noise_variance / self.noise_variance
        return factor_penalized_gram(gram, penalties) / self.long_run_noise_variance**0.5


def compute_outlier_excess(residuals: np.ndarray, window_length: int, threshold: float) -> np.ndarray:
    """Return the amount to subtract from each residual, which is zero unless it is far from its neighbours."""
    deviations = residuals - median_filter(residuals, min(window_length, len(residuals)) | 1, mode="mirror")
    limit = threshold * max(1.48 * np.median(np.abs(deviations)), np.abs(np.diff(residuals)).mean())
    # Beyond twice the limit the rest is constant, so that one extreme value cannot dominate the covariance.
    remainder = (1 - OUTLIER_SHRINKAGE) * (deviations - deviations.clip(-limit, limit))
    return np.asarray(deviations - deviations.clip(-limit, limit) - remainder.clip(-limit, limit))


def estimate_additive_model(problem: AdditiveProblem) -> AdditiveEstimate:
    """Return the estimate, and reduce the outliers of the response in `problem.values` in place."""
    values, observed_mask, prior, mixture = problem.values, problem.observed_mask, problem.prior, problem.mixture
    matrix, response, settings = values[:, :-1], values[:, -1].copy(), problem.settings
    variances = prior.initial_variances
    posterior = solve_ridge(values.T @ values, INITIAL_NOISE_VARIANCE / variances)
    draws = np.empty((0, min(len(values), MAX_ROW_COUNT)))
    for pass_index in range(PASS_COUNT):
        if not mixture.is_white_noise:
            window_length = min(2 * mixture.seasonal_period, 200) if mixture.is_subdaily else 15
            residuals = (response - matrix @ posterior.mean)[observed_mask]
            excess = compute_outlier_excess(residuals, window_length, settings.outlier_threshold)
            values[observed_mask, -1] = response[observed_mask] - excess
        regression_mask = ~(problem.trend_mask & settings.has_stochastic_trend & (not mixture.is_white_noise))
        residuals = values @ np.append(-posterior.mean * regression_mask, 1.0)
        weights = mixture.estimate_weights(np.vstack((_fill_residuals(residuals, observed_mask), draws)))
        errors = Autoregression(mixture.compute_autocovariance(weights))
        regression_errors = _add_nugget(errors, 5 * mixture.seasonal_period // 2 if mixture.is_subdaily else 2)
        whitened = regression_errors.whiten_rows(values, observed_mask)
        row_scales = np.sqrt(_compute_row_weights(problem, whitened @ np.append(-posterior.mean, 1.0)))
        whitened *= row_scales[:, None]
        gram = whitened.T @ whitened
        del whitened
        # A term that explains nothing must be small beside the errors, however small they are beside the response.
        error_variance = np.mean((values @ np.append(-posterior.mean, 1.0))[observed_mask] ** 2)
        scaled_prior = replace(
            prior, variances=prior.variances * min(error_variance / TYPICAL_ERROR_VARIANCE + 1e-12, 1.0)
        )
        variances, noise_variance = estimate_variances(gram, int(observed_mask.sum()), scaled_prior, variances)
        posterior = solve_ridge(gram, noise_variance / variances * prior.penalty_factors)
        if pass_index + 1 < PASS_COUNT:
            shocks = np.random.default_rng(0).standard_normal((POSTERIOR_DRAW_COUNT, len(variances)))
            shocks *= np.sqrt(noise_variance / POSTERIOR_DRAW_COUNT)
            draws = shocks @ posterior.inverse_factor @ matrix[-MAX_ROW_COUNT:].T
    shares = weights * (1 - mixture.kernels[:, 1])
    long_run_ratio = errors.long_run_variance / regression_errors.long_run_variance if errors.order else 0.0
    return AdditiveEstimate(
        posterior,
        noise_variance,
        max(noise_variance, min(long_run_ratio, 1.0)),
        errors,
        min(int((shares[1:] > MIN_KERNEL_SHARE * shares.sum()).sum()), int(observed_mask.sum()) // 5),
        regression_errors,
        values[:, -1].copy(),
        row_scales,
        gram,
    )


def _compute_row_weights(problem: AdditiveProblem, innovations: np.ndarray) -> np.ndarray:
    """Return weights with a mean of 1 that are lower for large innovations, noisy groups and old rows."""
    observed_mask, settings = problem.observed_mask, problem.settings
    observed_count = observed_mask.sum()
    if observed_count <= MIN_WEIGHTED_ROW_COUNT or problem.mixture.is_white_noise:
        return observed_mask.astype(float)
    squares = innovations**2 * observed_count / (innovations @ innovations or 1.0)
    weights = observed_mask / (settings.weight_degrees_of_freedom + squares)
    weights /= problem.compute_group_scales(innovations)[problem.variance_groups]
    weights *= MIN_RECENCY_WEIGHT + 0.5 ** (np.linspace(1, 0, len(weights)) / settings.half_life)
    return np.asarray(weights * observed_count / weights.sum())


def _fill_residuals(residuals: np.ndarray, observed_mask: np.ndarray) -> np.ndarray:
    """Return the latest residuals, with the missing ones interpolated."""
    return interpolate_missing(np.where(observed_mask, residuals, np.nan))[-MAX_ROW_COUNT:]


def _add_nugget(errors: Autoregression, lag: int) -> Autoregression:
    autocovariance = errors.autocovariance.copy()
    autocovariance[0] += NUGGET_FRACTION * (autocovariance[0] - autocovariance[min(lag, errors.order)])
    return Autoregression(autocovariance)
