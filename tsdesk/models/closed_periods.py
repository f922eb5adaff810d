"""Forecasts for the periods that a spec's exclusions leave without a model."""

from dataclasses import dataclass

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.formula.exclusions import compute_exclusion_mask, get_exclusions, is_recurring, mask_response
from tsdesk.formula.spec import Spec
from tsdesk.models.distributions import Forecast, Seed


@dataclass(frozen=True, eq=False, kw_only=True)
class ScheduledForecast(Forecast):
    """Each step has the distribution of `source` at its `source_steps`. Where that is -1, it has its `constants`."""

    source: Forecast
    source_steps: np.ndarray
    constants: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):  # Terms are unconstrained in closed periods.
            return self._select_steps(self.source.mean)

    @property
    def median(self) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._select_steps(self.source.median)

    def compute_quantile(self, p: float) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._select_steps(self.source.compute_quantile(p))

    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._select_steps(self.source.simulate_paths(path_count, seed))

    def _select_steps(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.source_steps < 0, self.constants, values[..., self.source_steps])


def compute_unmodeled_mask(spec: Spec, data: Dataset, start: int, stop: int) -> np.ndarray:
    """Return which rows from `start` up to `stop` are closed, or in a recurring exclusion and so never observed."""
    exclusions = (item for item in get_exclusions(spec) if item.is_closed or is_recurring(item))
    return compute_exclusion_mask(exclusions, data, start, stop)


def apply_schedule(forecast: Forecast, spec: Spec, data: Dataset, row_count: int) -> Forecast:
    """Return `forecast` with zero in closed periods, and with the preceding value in recurring excluded periods."""
    steps = np.arange(len(forecast.index))
    unmodeled_mask = compute_unmodeled_mask(spec, data, row_count, row_count + len(steps))
    if not unmodeled_mask.any():
        return forecast
    closures = (item for item in get_exclusions(spec) if item.is_closed)
    closed_mask = compute_exclusion_mask(closures, data, row_count, row_count + len(steps))
    last_value = mask_response(data, spec.response, get_exclusions(spec)).frame[spec.response].dropna().iloc[-1]
    return ScheduledForecast(
        index=forecast.index,
        frequency=forecast.frequency,
        uncertainty_sources=forecast.uncertainty_sources,
        is_discrete=forecast.is_discrete,
        source=forecast,
        source_steps=np.where(closed_mask, -1, np.maximum.accumulate(np.where(unmodeled_mask, -1, steps))),
        constants=np.where(closed_mask, 0.0, last_value),
    )
