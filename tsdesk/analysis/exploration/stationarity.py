"""KPSS and ADF tests of every numeric column, with the differencing orders that ARIMA would select."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from tsdesk.analysis.exploration.series import get_numeric_columns
from tsdesk.data.dataset import Dataset
from tsdesk.stats.arrays import difference_series, has_variation
from tsdesk.stats.differencing import select_difference_order, select_seasonal_order
from tsdesk.stats.residual_tests import SIGNIFICANCE_LEVEL
from tsdesk.stats.unit_root import UnitRootResult, run_adf_test, run_kpss_test

_MIN_OBSERVATIONS = 8
_NOT_TESTED = UnitRootResult()


class Stationarity(Enum):
    TOO_FEW_OBSERVATIONS = auto()
    CONSTANT = auto()
    STATIONARY = auto()
    STATIONARY_BY_KPSS_ONLY = auto()
    INCONCLUSIVE = auto()
    NONSTATIONARY = auto()


@dataclass(frozen=True)
class StationarityResult:
    """`kpss` and `adf` test the undifferenced column. `orders` is (d, D)."""

    conclusion: Stationarity
    orders: tuple[int, int] | None = None
    kpss: UnitRootResult = _NOT_TESTED
    adf: UnitRootResult = _NOT_TESTED
    seasonal_strength: float = math.nan


def assess_stationarity(data: Dataset) -> dict[str, StationarityResult]:
    period = data.frequency.seasonal_period
    return {name: _assess_column(data.frame[name].to_numpy(), period) for name in get_numeric_columns(data)}


def _assess_column(values: np.ndarray, period: int) -> StationarityResult:
    if np.isfinite(values).sum() < _MIN_OBSERVATIONS:
        return StationarityResult(Stationarity.TOO_FEW_OBSERVATIONS)
    if not has_variation(values):
        return StationarityResult(Stationarity.CONSTANT, (0, 0))
    kpss, adf, seasonal = run_kpss_test(values), run_adf_test(values), select_seasonal_order(values, period)
    order = select_difference_order(difference_series(values, seasonal.order, period)).order
    if seasonal.order:
        conclusion = Stationarity.NONSTATIONARY
    elif order:
        conclusion = Stationarity.INCONCLUSIVE if adf.p_value < SIGNIFICANCE_LEVEL else Stationarity.NONSTATIONARY
    elif kpss.p_value < SIGNIFICANCE_LEVEL:
        # d comes from the longest observed run, which can pass the test that the whole column fails.
        conclusion = Stationarity.INCONCLUSIVE
    else:
        has_unit_root = adf.p_value > SIGNIFICANCE_LEVEL
        conclusion = Stationarity.STATIONARY_BY_KPSS_ONLY if has_unit_root else Stationarity.STATIONARY
    return StationarityResult(conclusion, (order, seasonal.order), kpss, adf, seasonal.statistics[0])
