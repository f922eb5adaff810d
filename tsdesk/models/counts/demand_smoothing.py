"""Croston's method and its variants, which smooth the size of a demand and its occurrence separately.

Sources: Croston (1972); Syntetos and Boylan (2005); Shale, Boylan and Johnston (2006); Teunter, Syntetos and Babai
(2011). The parameters minimise the error of the one-step demand rate (Kourentzes, 2014).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsdesk.stats.recurrence import solve_recurrence

_START_WEIGHTS = (0.05, 0.4, 0.8)


class DemandParameters(NamedTuple):
    """The initial `size` and its weight `alpha`, and the initial `interval` between demands and its weight `beta`."""

    size: float
    alpha: float
    interval: float
    beta: float


@dataclass(frozen=True, eq=False)
class DemandSmoother:
    """`y` has no missing or negative value, and at least one positive. `method` is croston, sba, sbj or tsb."""

    y: np.ndarray
    method: str

    @cached_property
    def demand_rows(self) -> np.ndarray:
        return np.flatnonzero(self.y)

    @cached_property
    def _last_demand_indices(self) -> np.ndarray:
        return np.cumsum(self.y[self.demand_rows[0] :] > 0) - 1

    def compute_states(self, parameters: DemandParameters) -> tuple[np.ndarray, np.ndarray]:
        """Return the probability of a demand and its mean size after each row, from the first demand on."""
        rows, beta = self.demand_rows, parameters.beta
        sizes = _smooth_values(self.y[rows[1:]], parameters.alpha, parameters.size)[self._last_demand_indices]
        if self.method == "tsb":
            return _smooth_values(self.y[1:] > 0, beta, 1 / parameters.interval)[rows[0] :], sizes
        bias_factor = {"croston": 1.0, "sba": 1 - beta / 2, "sbj": 1 - beta / (2 - beta)}[self.method]
        return bias_factor / _smooth_values(np.diff(rows), beta, parameters.interval)[self._last_demand_indices], sizes

    def estimate_parameters(self, fixed_values: dict[str, float], criterion: str) -> DemandParameters:
        """Minimise the "mse" or the "mae" over the parameters that `fixed_values` lacks."""
        from scipy.optimize import minimize

        sizes, intervals = self.y[self.demand_rows], np.diff(self.demand_rows, prepend=-1)
        free_names = [name for name in DemandParameters._fields if name not in fixed_values]
        free_mask = np.isin(DemandParameters._fields, free_names)
        scales = np.array([sizes.mean(), 1, intervals.mean(), 1])[free_mask]
        max_interval = max(intervals.max(), len(self.y) / len(sizes))
        bounds = np.array([(sizes.min(), sizes.max()), (0, 1), (1, max_interval), (0, 1)])[free_mask] / scales[:, None]
        targets = self.y[self.demand_rows[0] + 1 :]

        def build_parameters(values: np.ndarray) -> DemandParameters:
            return DemandParameters(**fixed_values, **dict(zip(free_names, (values * scales).tolist(), strict=True)))

        def compute_loss(values: np.ndarray) -> float:
            probabilities, mean_sizes = self.compute_states(build_parameters(values))
            errors = (targets - (probabilities * mean_sizes)[:-1]) / sizes.mean()
            return float(errors @ errors if criterion == "mse" else np.abs(errors).sum())

        if not free_names:
            return build_parameters(np.empty(0))
        method = "L-BFGS-B" if criterion == "mse" else "Nelder-Mead"
        starts = (np.array([1, weight, 1, weight])[free_mask].clip(*bounds.T) for weight in _START_WEIGHTS)
        optima = (minimize(compute_loss, start, method=method, bounds=bounds) for start in starts)
        return build_parameters(min(optima, key=lambda optimum: round(optimum.fun, 6)).x)


def _smooth_values(values: np.ndarray, weight: float, initial: float) -> np.ndarray:
    return solve_recurrence(1 - weight, weight * values, initial)
