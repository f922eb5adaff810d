"""The distribution of a forecast summed over ranges of steps, and of the difference between two scenarios.

Forecast errors are autocorrelated, so sums use the joint distribution: in closed form where the response is not
transformed, and from simulated paths otherwise.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeGuard

import numpy as np

from tsdesk.models.distributions import Forecast, GaussianForecast, compute_critical_value
from tsdesk.models.nonnegative import NonNegativeForecast, get_clipped_mask, remove_floor

PointForecastKind = Literal["mean", "median"]

_PATH_COUNT_RANGE = (2_000, 20_000)
_MAX_SIMULATED_VALUES = 8_000_000
_MAX_BATCH_VALUES = 500_000


@dataclass(frozen=True, eq=False)
class AggregateDistribution(ABC):
    """One distribution for each range of steps."""

    mean: np.ndarray

    @abstractmethod
    def compute_quantile(self, p: float) -> np.ndarray: ...

    @abstractmethod
    def compute_exceedance_probability(self, target: np.ndarray) -> np.ndarray:
        """Return the probability that each sum is at least `target`."""

    def get_point_forecast(self, point: PointForecastKind) -> np.ndarray:
        return self.mean if point == "mean" else self.compute_quantile(0.5)

    def compute_interval(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        tail = (1 - level / 100) / 2
        return self.compute_quantile(tail), self.compute_quantile(1 - tail)


@dataclass(frozen=True, eq=False)
class StudentAggregate(AggregateDistribution):
    """A Student's t distribution with location `mean`."""

    scale: np.ndarray
    degrees_of_freedom: float

    def compute_quantile(self, p: float) -> np.ndarray:
        return self.mean + compute_critical_value(p, self.degrees_of_freedom) * self.scale

    def compute_exceedance_probability(self, target: np.ndarray) -> np.ndarray:
        from scipy.special import ndtr, stdtr

        z = (self.mean - target) / np.where(self.scale > 0, self.scale, 1.0)
        probability = stdtr(self.degrees_of_freedom, z) if np.isfinite(self.degrees_of_freedom) else ndtr(z)
        return np.where(self.scale > 0, probability, (z >= 0) | np.isclose(self.mean, target, rtol=1e-9, atol=0))


@dataclass(frozen=True, eq=False)
class SimulatedAggregate(AggregateDistribution):
    """`draws` has a row for each path. Each column is sorted."""

    draws: np.ndarray

    def compute_quantile(self, p: float) -> np.ndarray:
        return self.draws[round(p * (len(self.draws) - 1))]

    def compute_exceedance_probability(self, target: np.ndarray) -> np.ndarray:
        return np.asarray((self.draws >= target).mean(axis=0))


@dataclass(frozen=True, eq=False)
class NonNegativeAggregate(AggregateDistribution):
    """`source` clipped at zero."""

    source: AggregateDistribution

    def compute_quantile(self, p: float) -> np.ndarray:
        return np.maximum(self.source.compute_quantile(p), 0.0)

    def compute_exceedance_probability(self, target: np.ndarray) -> np.ndarray:
        return np.where(target <= 0, 1.0, self.source.compute_exceedance_probability(target))


def has_closed_form(forecast: Forecast) -> TypeGuard[GaussianForecast]:
    return forecast.is_linear_gaussian


def _compute_path_count(horizon: int) -> int:
    return int(np.clip(_MAX_SIMULATED_VALUES // horizon, *_PATH_COUNT_RANGE))


def aggregate_forecast(
    forecast: Forecast, step_ranges: np.ndarray, baseline: Forecast | None = None
) -> AggregateDistribution:
    """Return the distribution of `forecast` minus `baseline`, summed over each (start, stop) row of `step_ranges`.

    Both forecasts come from one model and share their innovations and coefficients, which cancel in the difference.
    A floor at zero applies to the sum. Clipping each path's steps first would move long sums far above their mean.
    """
    clipped_mask = get_clipped_mask(forecast) | (False if baseline is None else get_clipped_mask(baseline))
    if clipped_mask.any():
        aggregate = _aggregate_clipped(forecast, step_ranges, baseline, clipped_mask)
    else:
        aggregate = _aggregate_unclipped(remove_floor(forecast), step_ranges, baseline and remove_floor(baseline))
    has_floor = baseline is None and isinstance(forecast, NonNegativeForecast)
    return NonNegativeAggregate(aggregate.mean, aggregate) if has_floor else aggregate


@np.errstate(over="ignore", invalid="ignore")
def _aggregate_clipped(
    forecast: Forecast, step_ranges: np.ndarray, baseline: Forecast | None, clipped_mask: np.ndarray
) -> AggregateDistribution:
    """Simulate the sums, with paths clipped only in the steps of `clipped_mask`, whose mean is clipped too."""

    def simulate_parts(source: Forecast, path_count: int, seed: int) -> np.ndarray:
        paths = remove_floor(source).simulate_paths(path_count, seed)
        return np.stack((np.where(clipped_mask, 0.0, paths), np.where(clipped_mask, np.maximum(paths, 0.0), 0.0)), 1)

    sums, clipped_sums = _simulate_sums(forecast, step_ranges, baseline, simulate_parts).swapaxes(0, 1)
    if baseline is None:
        # The clipped steps' point forecast is zero, so they add upside risk but must not shift the sum.
        clipped_sums = np.maximum(clipped_sums - np.median(clipped_sums, axis=0), 0.0)
    mean = _sum_ranges(forecast.mean - (0.0 if baseline is None else baseline.mean), step_ranges)
    return SimulatedAggregate(mean, np.sort(sums + clipped_sums, axis=0))


def _aggregate_unclipped(
    forecast: Forecast, step_ranges: np.ndarray, baseline: Forecast | None
) -> AggregateDistribution:
    with np.errstate(over="ignore", invalid="ignore"):
        mean = _sum_ranges(forecast.mean - (0.0 if baseline is None else baseline.mean), step_ranges)
        if has_closed_form(forecast) and (baseline is None or has_closed_form(baseline)):
            slope = float(np.diff(forecast.transform.invert_values(np.array([0.0, 1.0])))[0])
            joint_forecast = forecast if baseline is None else _subtract_forecast(forecast, baseline)
            return StudentAggregate(
                mean, abs(slope) * _compute_scales(joint_forecast, step_ranges), forecast.degrees_of_freedom
            )
        draws = _simulate_sums(forecast, step_ranges, baseline, lambda source, *args: source.simulate_paths(*args))
        draws.sort(axis=0)
        return SimulatedAggregate(mean, draws)


def _sum_ranges(values: np.ndarray, step_ranges: np.ndarray) -> np.ndarray:
    padded = np.concatenate((values, np.zeros((*values.shape[:-1], 1))), axis=-1)
    return np.add.reduceat(padded, step_ranges.ravel(), axis=-1)[..., ::2]


def _subtract_forecast(forecast: GaussianForecast, baseline: GaussianForecast) -> GaussianForecast:
    """Subtract loadings aligned from the left: those of forecast predictors come last, and may be absent in one."""
    loadings = np.zeros((len(forecast.location), max(forecast.loadings.shape[1], baseline.loadings.shape[1])))
    loadings[:, : forecast.loadings.shape[1]] += forecast.loadings
    loadings[:, : baseline.loadings.shape[1]] -= baseline.loadings
    return GaussianForecast(
        index=forecast.index,
        frequency=forecast.frequency,
        uncertainty_sources=forecast.uncertainty_sources,
        location=forecast.location - baseline.location,
        psi=forecast.psi - baseline.psi,
        loadings=loadings,
        transform=forecast.transform,
    )


def _compute_scales(forecast: GaussianForecast, step_ranges: np.ndarray) -> np.ndarray:
    steps = np.arange(len(forecast.location))
    scales = np.sqrt(forecast.variance[step_ranges[:, 0]])
    multi_step_indices = np.flatnonzero(step_ranges[:, 1] - step_ranges[:, 0] > 1)
    batch_size = max(_MAX_BATCH_VALUES // len(steps), 1)
    for start in range(0, len(multi_step_indices), batch_size):
        batch_indices = multi_step_indices[start : start + batch_size]
        scales[batch_indices] = forecast.compute_sum_std_dev(
            ((steps >= step_ranges[batch_indices, :1]) & (steps < step_ranges[batch_indices, 1:])).astype(float)
        )
    return scales


def _simulate_sums(
    forecast: Forecast,
    step_ranges: np.ndarray,
    baseline: Forecast | None,
    simulate: Callable[[Forecast, int, int], np.ndarray],
) -> np.ndarray:
    """Return the sums over the last axis of `simulate(forecast, path_count, seed)`, less those of `baseline`."""
    path_count, horizon = _compute_path_count(len(forecast.index)), len(forecast.index)
    batch_size = min(max(_MAX_BATCH_VALUES // horizon, 1), path_count)
    batches = []
    for seed in range(path_count // batch_size):
        paths = simulate(forecast, batch_size, seed) - (
            0.0 if baseline is None else simulate(baseline, batch_size, seed)
        )
        batches.append(_sum_ranges(paths, step_ranges))
    return np.asfortranarray(np.concatenate(batches))
