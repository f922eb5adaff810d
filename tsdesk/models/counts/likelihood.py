"""Maximum likelihood for a log-linear count model with an adaptive level.

The mean of row t is base[t] * level[t], where base = exp(x beta) and level[0] = 1. After each row,

    level[t + 1] = 1 - phi + phi * (level[t] + gain[t] * (y[t] - base[t] * level[t])),
    gain[t] = alpha / ((1 - alpha) * mean(base) + alpha * base[t]).

The gain is that of a gamma prior updated by a Poisson count (Harvey and Fernandes, 1989), so a row with a low base
says little about the level. Without terms this is damped exponential smoothing (Snyder, Ord and Beaumont, 2012).
With alpha = 0 it is an ordinary generalized linear model.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdesk.models.counts.negative_binomial import compute_log_mass
from tsdesk.stats.recurrence import solve_recurrence

# The positions of the parameters that follow beta.
ALPHA, PHI, DISPERSION = -3, -2, -1
BOUNDS = {ALPHA: (0.0, 0.999), PHI: (0.3, 1.0), DISPERSION: (1e-10, 1e3)}
_START_VALUES = ((0.1, 0.98), (0.5, 0.9))
_MAX_LOG_MEAN, _MIN_LEVEL = 100.0, 1e-12


def compute_gain(base: np.ndarray, mean_base: float, alpha: float) -> np.ndarray:
    return alpha / ((1 - alpha) * mean_base + alpha * base)


@dataclass(frozen=True, eq=False)
class CountLikelihood:
    """The model at `parameters`: beta, alpha, phi and the dispersion. `x` and `y` have no missing values."""

    x: np.ndarray
    y: np.ndarray
    parameters: np.ndarray

    @cached_property
    def base(self) -> np.ndarray:
        return np.exp((self.x @ self.parameters[:ALPHA]).clip(-_MAX_LOG_MEAN, _MAX_LOG_MEAN))

    @cached_property
    def mean_base(self) -> float:
        return float(self.base.mean())

    @cached_property
    def gain(self) -> np.ndarray:
        return compute_gain(self.base, self.mean_base, self.parameters[ALPHA])

    @cached_property
    def level(self) -> np.ndarray:
        """The level before each row, and after the last."""
        phi = self.parameters[PHI]
        level = solve_recurrence(self._level_persistence, 1 - phi + phi * self.gain * self.y, 1.0)
        return np.maximum(level, _MIN_LEVEL)

    @cached_property
    def mean(self) -> np.ndarray:
        return np.asarray(self.base * self.level[:-1])

    @cached_property
    def _level_persistence(self) -> np.ndarray:
        """The derivative of level[t + 1] in level[t]."""
        return np.asarray(self.parameters[PHI] * (1 - self.gain * self.base))

    @cached_property
    def _level_partials(self) -> np.ndarray:
        """The partial derivatives of level[t + 1] in log(base[t]), mean(base), alpha and phi, one per row."""
        alpha, phi = self.parameters[ALPHA:DISPERSION]
        errors, denominator = self.y - self.mean, (1 - alpha) * self.mean_base + alpha * self.base
        updated_level = self.level[:-1] + self.gain * errors
        return np.array(
            [
                -phi * self.gain * self.base * updated_level,
                -phi * (1 - alpha) * self.gain * errors / denominator,
                phi * errors * self.mean_base / denominator**2,
                updated_level - 1,
            ]
        )

    @cached_property
    def _mean_base_gradient(self) -> np.ndarray:
        return np.asarray(self.base @ self.x / len(self.y))

    @cached_property
    def level_jacobian(self) -> np.ndarray:
        """The derivatives of `level` in beta, alpha and phi."""
        by_base, by_mean_base, by_alpha, by_phi = self._level_partials
        by_beta = self.x * by_base[:, None] + np.outer(by_mean_base, self._mean_base_gradient)
        return solve_recurrence(self._level_persistence, np.column_stack((by_beta, by_alpha, by_phi)), 0.0)

    @cached_property
    def log_mean_jacobian(self) -> np.ndarray:
        jacobian = self.level_jacobian[:-1] / self.level[:-1, None]
        jacobian[:, :-2] += self.x
        return jacobian

    @cached_property
    def log_likelihood(self) -> float:
        return float(compute_log_mass(self.y, self.mean, self.parameters[DISPERSION]).sum())

    def compute_gradient(self) -> np.ndarray:
        """Return the derivatives of the log-likelihood in beta, alpha, phi and the log of the dispersion."""
        scores = (self.y - self.mean) / (1 + self.parameters[DISPERSION] * self.mean)
        # The derivatives in level[t + 1], from one backward recurrence in place of a forward one for each parameter.
        adjoints = solve_recurrence(self._level_persistence[::-1], (scores / self.level[:-1])[::-1], 0.0)[-2::-1]
        by_mean_base, by_alpha, by_phi = self._level_partials[1:] @ adjoints
        by_beta = (scores + adjoints * self._level_partials[0]) @ self.x + by_mean_base * self._mean_base_gradient
        return np.append(by_beta, (by_alpha, by_phi, self._compute_dispersion_scores(scores).sum()))

    def _compute_dispersion_scores(self, scores: np.ndarray) -> np.ndarray:
        from scipy.special import digamma

        if not (dispersion := self.parameters[DISPERSION]):
            return np.zeros(1)
        size = 1 / dispersion
        return np.asarray(size * (digamma(size) - digamma(size + self.y) + np.log1p(dispersion * self.mean)) + scores)

    def compute_information(self) -> np.ndarray:
        """Return the Fisher information of beta, alpha and phi, which are orthogonal to the dispersion."""
        weights = self.mean / (1 + self.parameters[DISPERSION] * self.mean)
        return np.asarray(self.log_mean_jacobian.T @ (self.log_mean_jacobian * weights[:, None]))

    def compute_dispersion_variance(self) -> float:
        """Return the variance of the estimated dispersion, from a central difference of its score."""
        step, dispersion = 1e-3, self.parameters[DISPERSION]
        lower, upper = (
            CountLikelihood(self.x, self.y, np.append(self.parameters[:-1], dispersion * factor)).compute_gradient()[-1]
            for factor in np.exp([-step, step])
        )
        return float(dispersion**2 * 2 * step / (lower - upper)) if lower > upper else np.nan

    def compute_alpha_uncertainty(self) -> tuple[float, float]:
        """Return the root mean squares of alpha and of the last level's error, over the likelihood of alpha.

        The estimate of alpha is often 0 where the level drifts slowly, so a standard error would understate both.
        """
        alpha, row_count = self.parameters[ALPHA], len(self.y)
        spacing = max(1 / np.sqrt(max(self.compute_information()[-2, -2], 25)), 2 / row_count)
        alphas = alpha + spacing * np.arange(-3, 7)
        alphas = alphas[(BOUNDS[ALPHA][0] <= alphas) & (alphas <= BOUNDS[ALPHA][1])]
        beta, others = self.parameters[:ALPHA], self.parameters[PHI:]
        models = (CountLikelihood(self.x, self.y, np.concatenate((beta, [value], others))) for value in alphas)
        log_likelihoods, levels = np.transpose([(model.log_likelihood, model.level[-1]) for model in models])
        weights = np.exp(log_likelihoods - log_likelihoods.max())
        mean_squares = np.average([alphas**2, (levels - self.level[-1]) ** 2], axis=1, weights=weights)
        return float(np.sqrt(mean_squares[0])), float(np.sqrt(mean_squares[1]))


def maximize_count_likelihood(x: np.ndarray, y: np.ndarray, fixed_values: dict[int, float]) -> CountLikelihood:
    """Estimate beta, and those of ALPHA, PHI and DISPERSION that `fixed_values` lacks. `x` has full rank."""
    # Start from the first step of iteratively reweighted least squares.
    mean, scaled = (y + y.mean()) / 2, x / (column_norms := np.linalg.norm(x, axis=0))
    working_response, weights = np.log(mean) + y / mean - 1, np.sqrt(mean)
    beta = np.linalg.lstsq(scaled * weights[:, None], working_response * weights)[0] / column_norms
    starts = []
    for alpha, phi in _START_VALUES:
        parameters = np.append(beta, (alpha, phi, 0.0))
        parameters[list(fixed_values)] = list(fixed_values.values())
        if DISPERSION not in fixed_values:
            mean = CountLikelihood(x, y, parameters).mean
            parameters[DISPERSION] = max(((y - mean) ** 2 - mean).sum(), 0.1 * mean.sum()) / (mean @ mean)
        starts.append(CountLikelihood(x, y, parameters))
    free_indices = [index for index in BOUNDS if index not in fixed_values]
    return _refine_optimum(max(starts, key=lambda start: start.log_likelihood), free_indices)


def _refine_optimum(start: CountLikelihood, free_indices: list[int]) -> CountLikelihood:
    """Run L-BFGS-B in coordinates in which the information at `start` is near the identity, whatever the units."""
    from scipy.optimize import minimize

    information, column_count = start.compute_information(), start.x.shape[1]
    scales = np.sqrt(np.append(np.maximum(np.diag(information)[-2:], 25.0), len(start.y) / 8))
    to_offsets = np.zeros((column_count + 3, column_count + len(free_indices)))
    to_offsets[:ALPHA, :column_count] = compute_inverse_factor(information[:-2, :-2])
    to_offsets[free_indices, column_count + np.arange(len(free_indices))] = 1 / scales[free_indices]
    bounds: list[tuple[float, float]] = [(-np.inf, np.inf)] * column_count
    for index in free_indices:
        limits, value = np.array(BOUNDS[index]), start.parameters[index]
        bounds.append(tuple(scales[index] * (np.log(limits / value) if index == DISPERSION else limits - value)))

    def build_likelihood(coordinates: np.ndarray) -> CountLikelihood:
        offsets = to_offsets @ coordinates
        parameters = start.parameters + offsets
        parameters[ALPHA:DISPERSION] = parameters[ALPHA:DISPERSION].round(14)  # so that a bound is met exactly
        parameters[DISPERSION] = start.parameters[DISPERSION] * np.exp(offsets[DISPERSION])
        return CountLikelihood(start.x, start.y, parameters)

    def compute_objective(coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        likelihood = build_likelihood(coordinates)
        return start.log_likelihood - likelihood.log_likelihood, -likelihood.compute_gradient() @ to_offsets

    options = {"gtol": 1e-3, "ftol": 1e-10, "maxiter": 200}
    result = minimize(compute_objective, np.zeros(len(bounds)), jac=True, bounds=bounds, options=options)
    return build_likelihood(result.x)


def compute_inverse_factor(information: np.ndarray) -> np.ndarray:
    """Return F with F @ F.T equal to the inverse of `information`, via its correlation matrix."""
    norms = np.sqrt(np.maximum(np.diag(information), 1e-300))
    eigenvalues, eigenvectors = np.linalg.eigh(information / norms / norms[:, None])
    return np.asarray(eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-14)) / norms[:, None])
