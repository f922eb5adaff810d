"""The Kalman filter of the structural model, run for many hyperparameter samples at once."""

import numpy as np
from numba import njit

# The state vector is these four elements, then one element for each season.
LEVEL, SLOPE, DRIFT, CYCLE, FIRST_SEASON = range(5)


@njit(cache=True, error_model="numpy")
def run_filter(
    z: np.ndarray,
    first_row_index: int,
    noise_variances: np.ndarray,
    slope_persistences: np.ndarray,
    cycle_persistences: np.ndarray,
    shock_covariances: np.ndarray,
    states: np.ndarray,
    covariances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the one-step means and variances of `z`, with a row for each sample. NaN in `z` is a missing value.

    `states` and `covariances` are the predictions for `z[0]`, and are updated in place to those for the row after `z`.
    """
    sample_count, size = states.shape
    means, variances = np.empty((sample_count, len(z))), np.empty((sample_count, len(z)))
    cross = np.empty(size)
    for sample in range(sample_count):
        state, covariance, shocks = states[sample], covariances[sample], shock_covariances[sample]
        phi, rho = slope_persistences[sample], cycle_persistences[sample]
        for t in range(len(z)):
            season = FIRST_SEASON + (first_row_index + t) % (size - FIRST_SEASON)
            for i in range(size):
                cross[i] = covariance[LEVEL, i] + covariance[CYCLE, i] + covariance[season, i]
            mean = state[LEVEL] + state[CYCLE] + state[season]
            variance = cross[LEVEL] + cross[CYCLE] + cross[season] + noise_variances[sample]
            means[sample, t], variances[sample, t] = mean, variance
            if not np.isnan(z[t]):
                for i in range(size):
                    gain = cross[i] / variance
                    state[i] += gain * (z[t] - mean)
                    for j in range(size):
                        covariance[i, j] -= gain * cross[j]
            state[LEVEL] += state[SLOPE] + state[DRIFT]
            state[SLOPE] *= phi
            state[CYCLE] *= rho
            for i in range(size):
                covariance[LEVEL, i] += covariance[SLOPE, i] + covariance[DRIFT, i]
                covariance[SLOPE, i] *= phi
                covariance[CYCLE, i] *= rho
            for i in range(size):
                covariance[i, LEVEL] += covariance[i, SLOPE] + covariance[i, DRIFT]
                covariance[i, SLOPE] *= phi
                covariance[i, CYCLE] *= rho
            for i in range(size):
                for j in range(size):
                    covariance[i, j] += shocks[i, j]
    return means, variances
