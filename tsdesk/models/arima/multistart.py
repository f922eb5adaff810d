"""Multistart optimisation of one order, whose likelihood often has several local optima.

The starts depend on the order alone, so a model gives the same fit whether a search found it or the user typed it.
"""

import math
from collections.abc import Iterable
from functools import lru_cache

from tsdesk.models.arima.kernel import Order
from tsdesk.models.arima.likelihood import Likelihood, LocalOptimum

Point = tuple[float, ...]

# Convergence tolerances on the predicted gain in log likelihood.
_COARSE_TOLERANCE, _FINE_TOLERANCE = 3e-3, 1e-8
# In deviance: optima closer than the first are duplicates, and refinement seldom gains more than the second.
_DUPLICATE_DEVIANCE, _MAX_REFINEMENT_GAIN = 0.01, 2.0
_MAX_START_MAGNITUDE = 2.0  # a partial autocorrelation of 0.96: beyond it the gradient vanishes


class MultistartOptimizer:
    """Finds and caches the local optima of one likelihood, by order."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self._zero_start_optima: dict[Order, LocalOptimum] = {}
        self._optima: dict[Order, list[LocalOptimum]] = {}

    def optimize_coarse(self, order: Order) -> LocalOptimum:
        """Return the best local optimum, to a tolerance that suffices to compare orders.

        The starts are zero, the model without its MA or its AR terms, and persistent AR terms that MA terms cancel.
        """
        p, q, seasonal_p, seasonal_q = order
        starts = []
        if p and q:
            starts += [
                self._build_nested_start((p, 0, seasonal_p, seasonal_q), order),
                _build_start(order, ar=2.0, ma=-1.6),
            ]
        if p and q > 1:
            starts.append(self._build_nested_start((0, q, seasonal_p, seasonal_q), order))
        if seasonal_p and seasonal_q:
            starts.append(_build_start(order, sar=1.0, sma=-0.7))
        self._optima[order] = [self._optimize_from_zero(order)]
        return self._try_starts(order, starts)[0]

    def refine_optimum(self, order: Order) -> LocalOptimum:
        """Converge the optima from `optimize_coarse` and return the best. Orders with q > 1 get one more start."""
        starts = [_build_start(order, ma=1.0)] if order[1] > 1 else []
        refined_optima: list[LocalOptimum] = []
        previous_deviance = -math.inf
        for optimum in self._try_starts(order, starts):
            can_improve = not refined_optima or min(refined_optima) > (
                optimum.has_unit_root,
                optimum.deviance - _MAX_REFINEMENT_GAIN,
            )
            if can_improve and abs(optimum.deviance - previous_deviance) > _DUPLICATE_DEVIANCE:
                refined_optima.append(self.likelihood.maximize_likelihood(order, optimum.point, _FINE_TOLERANCE))
            previous_deviance = optimum.deviance
        return min(refined_optima)

    def _try_starts(self, order: Order, starts: Iterable[Point]) -> list[LocalOptimum]:
        """Optimise from `starts`, and return all known optima of `order`, best first."""
        optima = self._optima[order]
        for start in starts:
            optimum = self.likelihood.maximize_likelihood(order, start, _COARSE_TOLERANCE, optima)
            if optimum.deviance < math.inf:
                optima.append(optimum)
        return sorted(optima)

    def _optimize_from_zero(self, order: Order) -> LocalOptimum:
        if order not in self._zero_start_optima:
            self._zero_start_optima[order] = self.likelihood.maximize_likelihood(
                order, (0.0,) * sum(order), _COARSE_TOLERANCE
            )
        return self._zero_start_optima[order]

    def _build_nested_start(self, nested_order: Order, order: Order) -> Point:
        """Return the optimum of `nested_order`, with zeros for the ar or ma terms that it lacks."""
        point = self._optimize_from_zero(nested_order).point
        if point and max(map(abs, point)) > _MAX_START_MAGNITUDE:
            point = tuple(min(max(value, -_MAX_START_MAGNITUDE), _MAX_START_MAGNITUDE) for value in point)
        index = order[0] if nested_order[0] else 0
        return point[:index] + (0.0,) * (sum(order) - len(point)) + point[index:]


@lru_cache(maxsize=1024)
def _build_start(order: Order, ar: float = 0.0, ma: float = 0.0, sar: float = 0.0, sma: float = 0.0) -> Point:
    """Return the point with these lag-1 terms, and zeros for the rest."""
    parts = zip(order, (ar, ma, sar, sma), strict=True)
    return tuple(0.0 if lag else first_term for count, first_term in parts for lag in range(count))
