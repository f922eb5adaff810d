"""Selection of the differencing orders d and D, for ARIMA and for data exploration."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsdesk.stats.arrays import difference_series, get_longest_observed_run, has_variation
from tsdesk.stats.decomposition import compute_seasonal_strength
from tsdesk.stats.unit_root import KPSS_CRITICAL_VALUE, compute_kpss_statistic

SEASONAL_STRENGTH_THRESHOLD = 0.64  # Hyndman and Athanasopoulos, Forecasting: Principles and Practice, section 9.1
_MIN_KPSS_RUN_LENGTH = 8


@dataclass(frozen=True)
class DifferencingSelection:
    """`statistics` maps each tested order to its KPSS statistic or seasonal strength, NaN if there were too few rows.

    `is_constant` means that the series has no variation after `order` differences, so no test was run.
    """

    order: int
    statistics: dict[int, float]
    is_seasonal: bool = False
    is_constant: bool = False


def select_seasonal_order(values: np.ndarray, period: int, orders: Sequence[int] = (0, 1)) -> DifferencingSelection:
    """Select D: the lowest of `orders` at which the seasonal strength does not exceed the threshold."""
    strengths = {}
    for order in orders[:-1]:
        strengths[order] = compute_seasonal_strength(difference_series(values, order, period), period)
        if not strengths[order] > SEASONAL_STRENGTH_THRESHOLD:
            return DifferencingSelection(order, strengths, is_seasonal=True)
    return DifferencingSelection(orders[-1], strengths, is_seasonal=True)


def select_difference_order(values: np.ndarray, orders: Sequence[int] = (0, 1, 2)) -> DifferencingSelection:
    """Select d: the lowest of `orders` from which the KPSS test does not reject stationarity."""
    differenced = {order: difference_series(values, order) for order in orders}
    scale = np.abs(values[np.isfinite(values)]).max(initial=0)
    for order, series in differenced.items():
        if np.isfinite(series).sum() > 1 and not has_variation(series, scale):
            return DifferencingSelection(order, {}, is_constant=True)
    selected, statistics = orders[0], {}
    # Nonstationary differences imply a nonstationary level, even if the test of the level does not reject.
    for order, next_order in itertools.pairwise(orders):
        run = get_longest_observed_run(differenced[order], _MIN_KPSS_RUN_LENGTH)
        run = run[np.isfinite(run)]
        # On fewer rows KPSS cannot detect even a straight line, and rejects only for values that alternate.
        statistics[order] = compute_kpss_statistic(run) if len(run) >= _MIN_KPSS_RUN_LENGTH else math.nan
        if math.isnan(statistics[order]):
            break
        if statistics[order] > KPSS_CRITICAL_VALUE:
            selected = next_order
    return DifferencingSelection(selected, {order: value for order, value in statistics.items() if order <= selected})
