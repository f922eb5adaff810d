"""The compiled ETS recursion and its maximum-likelihood optimiser.

A model's values are alpha, beta, gamma, phi, and the initial level, slope and seasonal states, in that order. When
free, beta is a fraction of alpha and gamma a fraction of 1 - alpha, which gives box constraints. With the variance
profiled out the objective is a sum of squares, which Levenberg-Marquardt minimises.
"""

import numpy as np
from numba import njit

ALPHA, BETA, GAMMA, PHI, LEVEL, SLOPE, SEASON = range(7)

_VARIANCE = 3

# The data is scaled to about 1, so one step suits every derivative.
FINITE_DIFFERENCE_STEP = 1e-7
_TOLERANCE = 1e-3  # in deviance
_MAX_ITERATIONS = 60

_jit = njit(cache=True, error_model="numpy")


@_jit
def _compute_gains(y: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the Kalman gains and variances by row, and the last states' covariance, for a unit shock variance.

    The shock of a missing row moves the states unobserved, so later errors are larger and get more weight. Gains are
    indexed by ALPHA, BETA, GAMMA and _VARIANCE. The covariance rows are level, level with slope, slope, and then the
    seasonal states. Those are treated as uncorrelated, which keeps the cost of a row independent of the period.
    Without missing values the gains are the weights, and one row is returned.
    """
    width, period = state.shape[1], len(state) - SEASON
    has_missing = False
    for value in y:
        has_missing |= np.isnan(value)
    gains, covariance = np.empty((len(y) if has_missing else 1, 4, width)), np.zeros((3 + period, width))
    for t in range(len(gains)):
        seasonal_row, observed = 3 + t % period, 0.0 if np.isnan(y[t]) else 1.0
        for column in range(width):
            alpha, beta, gamma, phi = (
                state[ALPHA, column],
                state[BETA, column],
                state[GAMMA, column],
                state[PHI, column],
            )
            slope = phi * phi * covariance[2, column]
            cross = phi * covariance[1, column] + slope
            level = covariance[0, column] + phi * covariance[1, column] + cross
            season = covariance[seasonal_row, column]
            variance = 1.0 + level + season
            level_gain, slope_gain = (level + alpha) / variance, (cross + beta) / variance
            season_gain, explained = (season + gamma) / variance, observed * variance
            covariance[0, column] = level + alpha * alpha - explained * level_gain * level_gain
            covariance[1, column] = cross + alpha * beta - explained * level_gain * slope_gain
            covariance[2, column] = slope + beta * beta - explained * slope_gain * slope_gain
            covariance[seasonal_row, column] = season + gamma * gamma - explained * season_gain * season_gain
            gains[t, ALPHA, column], gains[t, BETA, column] = level_gain, slope_gain
            gains[t, GAMMA, column], gains[t, _VARIANCE, column] = season_gain, variance
    return gains, covariance


@_jit
def filter_states(
    y: np.ndarray, values: np.ndarray, free_indices: np.ndarray, multiplicative_season: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the one-step forecasts, their variances, the weights and last states, and those states' covariance.

    The variances and the covariance are those of `_compute_gains`. The first column is for `values`; each other has one
    free value perturbed by FINITE_DIFFERENCE_STEP. The inner loop is over columns, so that it vectorises.
    """
    width, period = len(free_indices) + 1, len(values) - SEASON
    state = np.empty((len(values), width))
    for row in range(len(values)):
        for column in range(width):
            state[row, column] = values[row] + (
                FINITE_DIFFERENCE_STEP if column and free_indices[column - 1] == row else 0.0
            )
    forecasts = np.empty((len(y), width))
    alpha, phi, level, slope = state[ALPHA], state[PHI], state[LEVEL], state[SLOPE]
    for row in free_indices:
        for column in range(width if row in (BETA, GAMMA) else 0):
            state[row, column] *= alpha[column] if row == BETA else 1 - alpha[column]
    gains, covariance = _compute_gains(y, state)
    level_gain, slope_gain, season_gain = np.empty(width), np.empty(width), np.empty(width)
    for t in range(len(y)):
        for column in range(width if t < len(gains) else 0):
            level_gain[column], slope_gain[column] = gains[t, ALPHA, column], gains[t, BETA, column]
            season_gain[column] = gains[t, GAMMA, column]
        season, row_forecasts, actual = state[SEASON + t % period], forecasts[t], y[t]
        is_missing = np.isnan(actual)
        for column in range(width):
            damped = phi[column] * slope[column]
            base = level[column] + damped
            forecast = base * season[column] if multiplicative_season else base + season[column]
            error = 0.0 if is_missing else actual - forecast
            shift = error / season[column] if multiplicative_season else error
            season[column] += season_gain[column] * (error / base if multiplicative_season else error)
            level[column] = base + level_gain[column] * shift
            slope[column] = damped + slope_gain[column] * shift
            row_forecasts[column] = forecast
    return forecasts, gains[:, _VARIANCE].copy(), state, covariance


@_jit
def compute_weighted_errors(
    y: np.ndarray, forecasts: np.ndarray, variances: np.ndarray, multiplicative_error: bool
) -> np.ndarray:
    """Return the errors whose sum of squares is the objective, with their derivatives in the further columns.

    Relative errors are multiplied by the forecasts' geometric mean, which carries the likelihood's Jacobian.
    Likewise each error is divided by its standard deviation, and multiplied by the geometric mean of those.
    """
    width = forecasts.shape[1]
    errors, log_sums = np.zeros(forecasts.shape), np.zeros(width)
    observed_count = 0
    for t in range(len(y) if multiplicative_error else 0):
        if not np.isnan(y[t]):
            observed_count += 1
            forecast = forecasts[t, 0]
            log_sums[0] += np.log(forecast)
            for column in range(1, width):
                log_sums[column] += forecasts[t, column] / forecast - 1
    observed_count = max(observed_count, 1)
    geometric_mean = np.exp(log_sums[0] / observed_count)
    for t in range(len(y)):
        if not np.isnan(y[t]):
            forecast = forecasts[t, 0]
            error = (y[t] / forecast - 1) * geometric_mean if multiplicative_error else y[t] - forecast
            sensitivity = geometric_mean * y[t] / forecast**2 if multiplicative_error else 1.0
            errors[t, 0] = error
            for column in range(1, width):
                errors[t, column] = (
                    error * log_sums[column] / observed_count - sensitivity * (forecasts[t, column] - forecast)
                ) * (1 / FINITE_DIFFERENCE_STEP)
    if len(variances) > 1:
        _standardize_errors(y, errors, variances)
    return errors


@_jit
def _standardize_errors(y: np.ndarray, errors: np.ndarray, variances: np.ndarray) -> None:
    """Scale `errors` and their derivatives in place, by the geometric mean standard deviation over the row's own."""
    width, count = errors.shape[1], 0
    # The sum of the log variances, and then that sum's change under each perturbation.
    log_sums = np.zeros(width)
    for t in range(len(y)):
        if not np.isnan(y[t]):
            count += 1
            log_sums[0] += np.log(variances[t, 0])
            precision = 1 / variances[t, 0]
            for column in range(1, width):
                log_sums[column] += variances[t, column] * precision - 1
    log_means = log_sums / count
    mean_variance = np.exp(log_means[0])
    for t in range(len(y)):
        precision, error = 1 / variances[t, 0], errors[t, 0]
        factor = np.sqrt(mean_variance * precision)
        for column in range(1, width):
            log_change = log_means[column] - (variances[t, column] * precision - 1)
            errors[t, column] = factor * (errors[t, column] + error * log_change * (0.5 / FINITE_DIFFERENCE_STEP))
        errors[t, 0] = factor * error


@_jit
def _solve_damped_step(products: np.ndarray, bound_mask: np.ndarray, damping: float) -> np.ndarray:
    """Solve the damped normal equations by Gaussian elimination, with a zero step where `bound_mask` is set."""
    size = len(bound_mask)
    system = np.zeros((size, size + 1))
    for i in range(size):
        if not bound_mask[i]:
            for j in range(size):
                system[i, j] = 0.0 if bound_mask[j] else products[i + 1, j + 1]
            system[i, size] = -products[i + 1, 0]
        system[i, i] = system[i, i] * (1 + damping) + damping * products[0, 0] * 1e-3
    for i in range(size):
        for row in range(i + 1, size):
            factor = system[row, i] / system[i, i]
            for j in range(i, size + 1):
                system[row, j] -= factor * system[i, j]
    step = np.zeros(size)
    for i in range(size - 1, -1, -1):
        remainder = system[i, size]
        for j in range(i + 1, size):
            remainder -= system[i, j] * step[j]
        step[i] = remainder / system[i, i]
    return step


@_jit
def maximize_likelihood(
    y: np.ndarray,
    values: np.ndarray,
    free_indices: np.ndarray,
    bounds: np.ndarray,
    multiplicative_error: bool,
    multiplicative_season: bool,
) -> float:
    """Optimise `values` at `free_indices` in place, within `bounds`. Return the sum of squares."""
    forecasts, variances, _, _ = filter_states(y, values, free_indices, multiplicative_season)
    errors = compute_weighted_errors(y, forecasts, variances, multiplicative_error)
    products = np.dot(errors.T, errors)
    bound_mask, trial, damping = np.zeros(len(free_indices), np.bool_), values.copy(), 1e-2
    for _ in range(_MAX_ITERATIONS):
        if not 1e-26 < products[0, 0] < np.inf or damping > 1e6:
            break
        for i, index in enumerate(free_indices):
            bound_mask[i] = (
                values[index] <= bounds[0, index] if products[i + 1, 0] > 0 else values[index] >= bounds[1, index]
            )
        step = _solve_damped_step(products, bound_mask, damping)
        for i, index in enumerate(free_indices):
            trial[index] = min(max(values[index] + step[i], bounds[0, index]), bounds[1, index])
        forecasts, variances, _, _ = filter_states(y, trial, free_indices, multiplicative_season)
        errors = compute_weighted_errors(y, forecasts, variances, multiplicative_error)
        trial_products = np.dot(errors.T, errors)
        gain = len(y) * np.log(products[0, 0] / trial_products[0, 0])
        if not gain > 0:
            damping = max(damping * 10, 1e-2)
            continue
        for index in free_indices:
            values[index] = trial[index]
        products = trial_products
        if gain < _TOLERANCE and damping < 1:
            break
        damping /= 5
    return products[0, 0]
