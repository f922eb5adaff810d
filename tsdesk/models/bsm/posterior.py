"""The posterior of the structural model: a weight, a scale and a filtered state for each prior sample."""

from dataclasses import dataclass

import numpy as np

from tsdesk.models.bsm.kernel import CYCLE, DRIFT, FIRST_SEASON, LEVEL, SLOPE, run_filter
from tsdesk.models.bsm.prior import PriorSample

# The likelihood is raised to this power, which keeps more samples in the average.
_TEMPERING_EXPONENT = 0.8
_MIN_WEIGHT = 1e-4
# In robust standard deviations of the one-step errors.
_OUTLIER_THRESHOLD = 2.0
_MAD_TO_STD_DEV = 1.4826


@dataclass(frozen=True, eq=False)
class Posterior:
    """The arrays describe the samples at `sample_indices` of `prior`. The states are predictions for row `row_count`.

    `scales` multiply every variance of a sample.
    """

    prior: PriorSample
    sample_indices: np.ndarray
    weights: np.ndarray
    scales: np.ndarray
    states: np.ndarray
    covariances: np.ndarray
    row_count: int
    degrees_of_freedom: float

    def compute_moments(self, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the variance of the mixture at each future step."""
        parameters = _select_parameters(self.prior, self.sample_indices)
        future = np.full(horizon, np.nan)
        means, variances = run_filter(future, self.row_count, *parameters, self.states.copy(), self.covariances.copy())
        mean = self.weights @ means
        return mean, self.weights @ (variances * self.scales[:, None] + (means - mean) ** 2)

    def simulate_paths(self, horizon: int, path_count: int, generator: np.random.Generator) -> np.ndarray:
        """Return paths from the mixture, one per row."""
        choices = generator.choice(len(self.weights), path_count, p=self.weights)
        noise_variances, phi, rho, shock_covariances = _select_parameters(self.prior, self.sample_indices)
        std_devs = np.sqrt(self.scales)[choices]

        def draw_normal(factors: np.ndarray) -> np.ndarray:
            return np.asarray(np.matvec(factors, generator.standard_normal(factors.shape[:2])) * std_devs[:, None])

        states = self.states[choices] + draw_normal(_factorize_covariances(self.covariances)[choices])
        shock_factors = _factorize_covariances(shock_covariances)[choices]
        noise_std_devs, period = np.sqrt(noise_variances)[choices] * std_devs, states.shape[1] - FIRST_SEASON
        paths = np.empty((path_count, horizon))
        for step in range(horizon):
            signal = states[:, LEVEL] + states[:, CYCLE] + states[:, FIRST_SEASON + (self.row_count + step) % period]
            paths[:, step] = signal + noise_std_devs * generator.standard_normal(path_count)
            states[:, LEVEL] += states[:, SLOPE] + states[:, DRIFT]
            states[:, SLOPE] *= phi[choices]
            states[:, CYCLE] *= rho[choices]
            states += draw_normal(shock_factors)
        return paths


def compute_posterior(z: np.ndarray, prior: PriorSample) -> tuple[Posterior, np.ndarray, np.ndarray]:
    """Return the posterior, and each row's one-step error and relative variance given only the rows before it.

    `z[0]` must be observed. It sets the level and has no error.
    """
    means, variances, _, _ = _filter_series(z, prior)
    errors = z - means
    errors[:, 0] = np.nan
    row_weights = _compute_sequential_weights(errors, variances)
    one_step_errors, one_step_variances = (row_weights * errors).sum(axis=0), (row_weights * variances).sum(axis=0)

    robust_z = _winsorize_outliers(z, errors, variances, row_weights[:, -1].argmax(), prior)
    means, variances, states, covariances = _filter_series(robust_z, prior)
    rows = np.flatnonzero(np.isfinite(z))[1:]
    discounts = 0.5 ** (np.arange(len(rows))[::-1] / prior.half_life)
    scales = ((robust_z - means) ** 2 / variances)[:, rows] @ discounts / discounts.sum()
    weights = _compute_weights(discounts.sum(), scales, np.log(variances[:, rows]) @ discounts)
    indices = np.flatnonzero(weights >= _MIN_WEIGHT)
    posterior = Posterior(
        prior,
        indices,
        weights[indices] / weights[indices].sum(),
        scales[indices],
        states[indices],
        covariances[indices],
        len(z),
        float(discounts.sum()),
    )
    return posterior, one_step_errors, one_step_variances / one_step_variances[-1]


def _select_parameters(
    prior: PriorSample, indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    persistences = prior.slope_persistences[indices], prior.cycle_persistences[indices]
    return prior.noise_variances[indices], *persistences, prior.shock_covariances[indices]


def _filter_series(
    z: np.ndarray, prior: PriorSample, indices: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the one-step means and variances, and the last states and covariances, of the samples at `indices`."""
    indices = np.arange(len(prior.noise_variances)) if indices is None else indices
    covariances = prior.initial_covariances[indices]
    states = np.zeros(covariances.shape[:2])
    states[:, LEVEL] = z[np.isfinite(z)][0]
    return *run_filter(z.copy(), 0, *_select_parameters(prior, indices), states, covariances), states, covariances


def _compute_weights(row_count: float | np.ndarray, scales: np.ndarray, log_determinants: np.ndarray) -> np.ndarray:
    """Return weights that sum to 1 over the first axis, from the likelihood with the scale profiled out."""
    deviances = row_count * np.log(np.maximum(scales, 1e-300)) + log_determinants
    weights = np.exp(_TEMPERING_EXPONENT / 2 * (deviances.min(axis=0) - deviances))
    return np.asarray(weights / weights.sum(axis=0))


def _compute_sequential_weights(errors: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return, by sample and row, the weights given the earlier rows."""
    scored_mask = np.isfinite(errors[0])

    def sum_earlier_rows(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.cumulative_sum(np.where(scored_mask, values, 0)[..., :-1], axis=-1, include_initial=True))

    counts, sums_of_squares = sum_earlier_rows(np.ones(len(scored_mask))), sum_earlier_rows(errors**2 / variances)
    return _compute_weights(counts, sums_of_squares, sum_earlier_rows(np.log(variances)))


def _winsorize_outliers(
    z: np.ndarray, errors: np.ndarray, variances: np.ndarray, sample_index: np.intp, prior: PriorSample
) -> np.ndarray:
    """Shrink the values that are far from both their forecast and their backcast. A level shift is near one of them."""
    reversed_means, reversed_variances, _, _ = _filter_series(z[::-1], prior, np.array([sample_index]))
    both_variances = np.array([variances[sample_index], reversed_variances[0, ::-1]])
    scores = np.array([errors[sample_index], z - reversed_means[0, ::-1]]) / np.sqrt(both_variances)
    threshold = _OUTLIER_THRESHOLD * _MAD_TO_STD_DEV * np.nanmedian(np.abs(scores[0]))
    excess = np.maximum(np.abs(scores).min(axis=0) - threshold, 0) * np.sqrt(both_variances.min(axis=0))
    return np.asarray(z - np.where(scores[0] * scores[1] > 0, np.sign(scores[0]) * excess, 0))


def _factorize_covariances(covariances: np.ndarray) -> np.ndarray:
    eigenvalues, eigenvectors = np.linalg.eigh(covariances)
    return np.asarray(eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))[:, None, :])
