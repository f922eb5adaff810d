"""Forecasts from past origins without refitting, and the scale of the intervals that their errors imply."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from tsdesk.models.gam.estimation import AdditiveEstimate, AdditiveProblem
from tsdesk.models.gam.posterior import factor_penalized_gram

ORIGIN_COUNT = 12
# The model's own standard deviation has the weight of this many origins.
PRIOR_ORIGIN_COUNT = 2.0
# The forecast errors are Student's t. This is the mean absolute value of that distribution.
TAIL_DEGREES_OF_FREEDOM, MEAN_ABSOLUTE_T = 5.0, 0.9490167
MEAN_ABSOLUTE_NORMAL = (2 / np.pi) ** 0.5
# The penalties and the error covariance have seen the replayed rows, so their errors are too small. The intervals
# are widened by OPTIMISM + OPTIMISM_ROW_COUNT / rows.
OPTIMISM, OPTIMISM_ROW_COUNT = 1.1, 3.0
# Standardized errors are capped, so that one outlier cannot widen every interval.
MAX_ERROR = 12.0


def replay_origins(
    estimate: AdditiveEstimate, values: np.ndarray, observed_mask: np.ndarray, origins: Sequence[int], horizon: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the forecasts and their standard deviations by origin and step, with NaN after the last row.

    The coefficients at an origin use only the earlier rows, since the later ones are subtracted from the Gram matrix.
    `values` is as `estimate_additive_model` leaves it. Each origin must be at least the errors' order.
    """
    errors, row_count = estimate.errors, len(values)
    forecasts, std_devs = np.full((2, len(origins), horizon), np.nan)
    if not len(origins):
        return forecasts, std_devs
    # Whitening needs `order` rows before the first origin, and the imputation of missing rows needs all of them.
    start = min(origins) - errors.order if observed_mask.all() else 0
    values, observed_mask = values[start:], observed_mask[start:]
    whitened = estimate.regression_errors.whiten_rows(values, observed_mask) * estimate.row_scales[start:, None]
    filled = errors.fill_missing(values, observed_mask)
    weights = errors.compute_forecast_weights(horizon)
    variances = np.cumsum(errors.compute_impulse_response(horizon) ** 2) * errors.innovation_variance
    gram, stop = estimate.gram.copy(), row_count - start
    for index in np.argsort(origins)[::-1]:
        origin, step_count = origins[index] - start, min(horizon, row_count - origins[index])
        gram -= whitened[origin:stop].T @ whitened[origin:stop]
        factor, stop = factor_penalized_gram(gram, estimate.posterior.penalties), origin
        coefficients = cho_solve((factor, True), gram[-1, :-1], check_finite=False)
        carried = weights[:step_count] @ filled[origin - errors.order : origin]
        jacobian = values[origin : origin + step_count, :-1] - carried[:, :-1]
        forecasts[index, :step_count] = jacobian @ coefficients + carried[:, -1]
        loadings = solve_triangular(estimate.factor_precision(gram), jacobian.T, lower=True, check_finite=False)
        std_devs[index, :step_count] = np.sqrt(variances[:step_count] + (loadings**2).sum(axis=0))
    missing_mask = take_windows(np.where(observed_mask, 0, np.nan), np.subtract(origins, start), horizon)
    return forecasts + missing_mask, std_devs + missing_mask


def take_windows(series: np.ndarray, origins: Sequence[int] | np.ndarray, horizon: int) -> np.ndarray:
    """Return the `horizon` values from each origin, with NaN after the end of `series`."""
    indices = np.add.outer(np.asarray(origins, dtype=int), np.arange(horizon))
    return np.asarray(np.append(series, np.nan)[np.minimum(indices, len(series))])


def choose_origins(row_count: int, horizon: int) -> list[int]:
    """Return up to ORIGIN_COUNT evenly spaced origins in the second half of the rows, latest first."""
    min_origin = max((row_count + 1) // 2, 3)
    step = int(np.clip((row_count - min_origin) // ORIGIN_COUNT, 1, horizon))
    return list(range(row_count - step, min_origin - 1, -step))[:ORIGIN_COUNT]


@dataclass(frozen=True, eq=False)
class IntervalScales:
    """Factors of the model's standard deviation: one for each step, the last of which continues, and for each group."""

    step_factors: np.ndarray
    group_factors: np.ndarray

    def compute_factors(self, groups: np.ndarray) -> np.ndarray:
        """Return the factor of each forecast step, given its group."""
        steps = np.minimum(np.arange(len(groups)), len(self.step_factors) - 1)
        return np.asarray(self.step_factors[steps] * self.group_factors[groups])


def calibrate_intervals(
    problem: AdditiveProblem, estimate: AdditiveEstimate, response: np.ndarray, horizon: int
) -> IntervalScales:
    """Compare forecasts of `horizon` steps from past origins with `response`, which still has its outliers."""
    origins = choose_origins(len(response), horizon)
    forecasts, std_devs = replay_origins(estimate, problem.values, problem.observed_mask, origins, horizon)
    group_factors = problem.compute_group_scales(problem.values @ np.append(-estimate.posterior.mean, 1.0))
    std_devs *= take_windows(group_factors[problem.variance_groups], origins, horizon)
    errors = (take_windows(response, origins, horizon) - forecasts) / std_devs
    optimism = OPTIMISM + OPTIMISM_ROW_COUNT / max(problem.observed_mask.sum(), 10)
    return IntervalScales(optimism * estimate_step_factors(errors), group_factors)


def estimate_step_factors(standardized_errors: np.ndarray) -> np.ndarray:
    """Return the scale of Student's t at each step, from errors by origin and step, smoothed over log steps."""
    magnitudes, horizon = np.abs(standardized_errors).clip(max=MAX_ERROR), standardized_errors.shape[1]
    log_steps = np.log(np.arange(1, horizon + 1))
    smoother = np.exp(-0.5 * np.subtract.outer(log_steps, log_steps) ** 2)
    totals = np.nansum(magnitudes, axis=0) + PRIOR_ORIGIN_COUNT * MEAN_ABSOLUTE_NORMAL
    counts = np.isfinite(magnitudes).sum(axis=0) + PRIOR_ORIGIN_COUNT
    return np.asarray((smoother @ totals) / (smoother @ counts) / MEAN_ABSOLUTE_T)
