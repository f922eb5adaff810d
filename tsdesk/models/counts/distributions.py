"""Forecast distributions of counts and of intermittent demand."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tsdesk.models.counts import negative_binomial
from tsdesk.models.distributions import Forecast, Seed

# Smaller probabilities and excess sizes would let one surprising row make the log-likelihood infinite.
_MIN_PROBABILITY, _MIN_EXCESS_SIZE = 1e-6, 1e-6


@dataclass(frozen=True, eq=False, kw_only=True)
class CountForecast(Forecast):
    """Each period is negative binomial. `simulate(path_count, generator)` returns paths with the same moments."""

    expected_counts: np.ndarray
    dispersion: np.ndarray | float
    simulate: Callable[[int, np.random.Generator], np.ndarray] | None = None
    is_discrete: bool = True

    @property
    def mean(self) -> np.ndarray:
        return self.expected_counts

    def compute_quantile(self, p: float) -> np.ndarray:
        return negative_binomial.compute_quantile(p, self.mean, self.dispersion)

    def compute_cdf(self, values: np.ndarray) -> np.ndarray:
        return negative_binomial.compute_cdf(values, self.mean, self.dispersion)

    def compute_log_probability(self, values: np.ndarray) -> np.ndarray:
        return negative_binomial.compute_log_mass(values, self.mean, self.dispersion)

    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        assert self.simulate is not None, "One-step distributions of the history have no paths."
        return self.simulate(path_count, np.random.default_rng(seed))


@dataclass(frozen=True, eq=False, kw_only=True)
class DemandForecast(Forecast):
    """A period has a demand with `probability`, and otherwise is 0. A demand has the mean `size`.

    If `is_discrete`, a demand is 1 plus a negative binomial with `dispersion`. Otherwise it is a gamma whose squared
    coefficient of variation is `dispersion`. Each path draws its own probability from a beta distribution that is
    worth `effective_row_count` observations, which widens totals and leaves single periods unchanged.
    """

    probability: np.ndarray
    size: np.ndarray
    dispersion: float
    effective_row_count: float = 1.0

    @property
    def mean(self) -> np.ndarray:
        return np.asarray(self.probability * self.size)

    @property
    def _probability(self) -> np.ndarray:
        return self.probability.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)

    @property
    def _excess_size(self) -> np.ndarray:
        return np.maximum(self.size - 1, _MIN_EXCESS_SIZE)

    def compute_quantile(self, p: float) -> np.ndarray:
        from scipy.special import gammaincinv

        size_p = np.maximum(1 - (1 - p) / self._probability, 0)
        if self.is_discrete:
            sizes = 1 + negative_binomial.compute_quantile(size_p, self._excess_size, self.dispersion)
        else:
            sizes = self.size * self.dispersion * gammaincinv(1 / self.dispersion, size_p)
        return np.where(size_p > 0, sizes, 0.0)

    def compute_cdf(self, values: np.ndarray) -> np.ndarray:
        from scipy.special import gammainc

        if self.is_discrete:
            size_cdf = negative_binomial.compute_cdf(values - 1, self._excess_size, self.dispersion)
        else:
            size_cdf = gammainc(1 / self.dispersion, np.maximum(values, 0) / (self.size * self.dispersion))
        return np.where(values < 0, 0.0, 1 - self._probability * (1 - size_cdf))

    def compute_log_probability(self, values: np.ndarray) -> np.ndarray:
        from scipy.special import gammaln

        sizes = np.where(values == 0, 1.0, values)
        if self.is_discrete:
            log_size = negative_binomial.compute_log_mass(sizes - 1, self._excess_size, self.dispersion)
        else:
            shape, scaled = 1 / self.dispersion, sizes / (self.size * self.dispersion)
            log_size = shape * np.log(scaled) - scaled - gammaln(shape) - np.log(sizes)
        return np.where(values == 0, np.log1p(-self._probability), np.log(self._probability) + log_size)

    def compute_quantile_residuals(self, values: np.ndarray, seed: Seed = 0) -> np.ndarray:
        from scipy.special import ndtri

        residuals = super().compute_quantile_residuals(values, seed)
        if self.is_discrete:
            return residuals
        return np.where(
            values == 0, ndtri((1 - self._probability) * np.random.default_rng(seed).random(len(values))), residuals
        )

    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        generator, shape = np.random.default_rng(seed), (path_count, len(self.index))
        probability, row_count = self._probability[0], self.effective_row_count
        path_probabilities = generator.beta(row_count * probability, row_count * (1 - probability), (path_count, 1))
        if self.is_discrete:
            excess_sizes = np.tile(self._excess_size, path_count)
            sizes = 1 + negative_binomial.sample_counts(excess_sizes, self.dispersion, generator).reshape(shape)
        else:
            sizes = self.size * generator.gamma(1 / self.dispersion, self.dispersion, shape)
        return np.where(generator.random(shape) < path_probabilities, sizes, 0.0)
