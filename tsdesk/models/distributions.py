"""Joint forecast distributions of a response over the horizon."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.errors import Error
from tsdesk.formula.transforms import MAX_LOG_VARIANCE, Transform

DEFAULT_LEVELS = (80.0, 95.0)
# The number of paths from which a distribution without a closed form is estimated.
SAMPLE_SIZE = 2000

# A sequence such as (seed, series_index) gives each series its own random stream.
Seed = int | Sequence[int]


@dataclass(frozen=True, eq=False)
class FuturePredictors:
    """The periods to forecast, and for each required predictor one value a period.

    `paths` holds simulated paths (one a row) of those predictors whose `values` are themselves forecasts.
    """

    index: pd.DatetimeIndex
    values: Mapping[str, np.ndarray] = field(default_factory=dict)
    paths: Mapping[str, np.ndarray] = field(default_factory=dict)


def validate_level(level: float) -> float:
    if not 1 <= level < 100:
        raise Error(f"An interval level of {level:g} is not possible. Give a percentage such as 80 or 95.")
    return level


def compute_critical_value(p: float, degrees_of_freedom: float) -> float:
    """Return the `p` quantile of Student's t, or of the normal if `degrees_of_freedom` is infinite."""
    from scipy.special import ndtri, stdtrit

    return float(stdtrit(degrees_of_freedom, p) if np.isfinite(degrees_of_freedom) else ndtri(p))


def convolve_rows(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Apply the causal filter `weights` to each row, keeping the row length."""
    length = rows.shape[-1]
    weights = np.trim_zeros(weights[:length], "b")
    if len(weights) <= 1:
        return rows * weights.sum()
    fft_size = 2 * length
    return np.fft.irfft(np.fft.rfft(rows, fft_size) * np.fft.rfft(weights, fft_size), fft_size)[..., :length]


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecast(ABC):
    """Values are in the response's units. `uncertainty_sources` is a sentence on what the intervals include."""

    index: pd.DatetimeIndex
    frequency: Frequency
    uncertainty_sources: str
    is_discrete: bool = False

    @property
    @abstractmethod
    def mean(self) -> np.ndarray: ...

    @abstractmethod
    def compute_quantile(self, p: float) -> np.ndarray: ...

    @abstractmethod
    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        """Return simulated paths, one per row. Forecasts from one fit share their shocks for the same `seed`."""

    @property
    def median(self) -> np.ndarray:
        return self.compute_quantile(0.5)

    @property
    def is_linear_gaussian(self) -> bool:
        """Whether this is a `GaussianForecast` in the response's units, whose sums have a closed form."""
        return False

    @cached_property
    def sample(self) -> np.ndarray:
        return self.simulate_paths(SAMPLE_SIZE)

    def compute_cdf(self, values: np.ndarray) -> np.ndarray:
        """Return the CDF at `values`, one per period. The default is empirical."""
        return np.asarray((self.sample <= values).mean(axis=0))

    def compute_log_probability(self, values: np.ndarray) -> np.ndarray:
        """Return each period's log mass if `is_discrete`, or else log density. The default differences the CDF."""
        if self.is_discrete:
            probability = self.compute_cdf(values) - self.compute_cdf(values - 1)
        else:
            width = (self.compute_quantile(0.75) - self.compute_quantile(0.25)) / 4
            probability = (self.compute_cdf(values + width / 2) - self.compute_cdf(values - width / 2)) / width
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(probability))

    def compute_quantile_residuals(self, values: np.ndarray, seed: Seed = 0) -> np.ndarray:
        """Return quantile residuals, randomised if `is_discrete` (Dunn and Smyth, 1996)."""
        from scipy.special import ndtri

        probability = self.compute_cdf(values)
        if self.is_discrete:
            mass = probability - self.compute_cdf(values - 1)
            probability = probability - mass * np.random.default_rng(seed).random(len(values))
        return np.where(np.isnan(values), np.nan, ndtri(probability.clip(1e-15, 1 - 1e-15)))

    def compute_interval(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        tail = (1 - validate_level(level) / 100) / 2
        return self.compute_quantile(tail), self.compute_quantile(1 - tail)

    def to_frame(self, levels: Iterable[float] = DEFAULT_LEVELS) -> pd.DataFrame:
        columns = {"mean": self.mean, "median": self.median}
        for level in levels:
            columns[f"lo{level:g}"], columns[f"hi{level:g}"] = self.compute_interval(level)
        return pd.DataFrame(columns, index=self.index)


@dataclass(frozen=True, eq=False, kw_only=True)
class SampleForecast(Forecast):
    """A distribution that is known only by simulation: `simulate(count, generator)` returns `count` paths."""

    simulate: Callable[[int, np.random.Generator], np.ndarray]

    @property
    def mean(self) -> np.ndarray:
        return np.asarray(self.sample.mean(axis=0))

    def compute_quantile(self, p: float) -> np.ndarray:
        return np.asarray(np.quantile(self.sample, p, axis=0, method="inverted_cdf"))

    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        return np.asarray(self.simulate(path_count, np.random.default_rng(seed)), dtype=float)


@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianForecast(Forecast):
    """On the transformed scale: `location` + future shocks filtered by `psi` + `loadings` times latent factors.

    Shocks and factors (coefficients, state, forecast predictors) are independent and standardised. Their sum is
    Student's t with `degrees_of_freedom`. The horizon-by-horizon covariance is never formed.
    """

    location: np.ndarray
    psi: np.ndarray
    loadings: np.ndarray
    transform: Transform
    degrees_of_freedom: float = np.inf

    @cached_property
    def variance(self) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.cumsum(self.psi**2) + (self.loadings**2).sum(axis=1)

    @property
    def mean(self) -> np.ndarray:
        return self.transform.compute_mean(self.location, self.variance)

    @property
    def median(self) -> np.ndarray:
        return self.transform.invert_values(self.location)

    def compute_quantile(self, p: float) -> np.ndarray:
        return self.transform.invert_values(
            self.location + compute_critical_value(p, self.degrees_of_freedom) * np.sqrt(self.variance)
        )

    @property
    def is_linear_gaussian(self) -> bool:
        return self.transform.is_linear

    def compute_cdf(self, values: np.ndarray) -> np.ndarray:
        from scipy.stats import t

        return np.asarray(
            t.cdf(
                self.transform.transform_values(values), self.degrees_of_freedom, self.location, np.sqrt(self.variance)
            )
        )

    def compute_log_probability(self, values: np.ndarray) -> np.ndarray:
        from scipy.stats import t

        log_density = t.logpdf(
            self.transform.transform_values(values), self.degrees_of_freedom, self.location, np.sqrt(self.variance)
        )
        return np.asarray(log_density + self.transform.compute_log_jacobian(values))

    def compute_sum_std_dev(self, weights: np.ndarray) -> np.ndarray:
        """Return the transformed-scale standard deviation of the weighted sum for each row of `weights`."""
        return np.sqrt(
            (self.compute_shock_weights(weights) ** 2).sum(axis=-1) + ((weights @ self.loadings) ** 2).sum(axis=-1)
        )

    def compute_shock_weights(self, weights: np.ndarray) -> np.ndarray:
        """Return each standardised shock's weight, last shock first, in the sum for each row of `weights`."""
        return convolve_rows(self.psi, weights[..., ::-1])

    def propagate_shocks(self, shocks: np.ndarray) -> np.ndarray:
        """Return the forecast errors that result from each row of standardised `shocks`."""
        return convolve_rows(self.psi, shocks)

    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        shock_generator, factor_generator, scale_generator = np.random.default_rng(seed).spawn(3)
        errors = self.propagate_shocks(shock_generator.standard_normal((path_count, len(self.location))))
        errors += (self.loadings @ factor_generator.standard_normal((self.loadings.shape[1], path_count))).T
        if np.isfinite(self.degrees_of_freedom):
            errors *= np.sqrt(
                self.degrees_of_freedom / scale_generator.chisquare(self.degrees_of_freedom, (path_count, 1))
            )
        return self.transform.invert_values(self.location + errors)


def describe_capped_mean(forecast: Forecast) -> Forecast:
    """Return `forecast`, with a sentence in its description if the bias adjustment of a log is capped."""
    if not isinstance(forecast, GaussianForecast) or forecast.transform.lam != 0:
        return forecast
    if not (forecast.variance > MAX_LOG_VARIANCE * forecast.transform.gain**2).any():
        return forecast
    ratio = np.exp(MAX_LOG_VARIANCE / 2)
    note = f"They are so wide that the mean is capped at {ratio:.1f} times the median. Try a square root."
    return replace(forecast, uncertainty_sources=f"{forecast.uncertainty_sources} {note}")
