"""A robust decomposition, against which outliers and dips are measured."""

from dataclasses import dataclass

import numpy as np

# The median of fewer cycles is not robust to one outlier.
_MIN_CYCLE_COUNT = 3
_MIN_WINDOW = 7
# The 0.8 quantile of the absolute value of a standard normal variable.
_NORMAL_ABSOLUTE_QUANTILE = 1.2816


@dataclass(frozen=True, eq=False)
class Baseline:
    """`adjusted` is the seasonally adjusted series, `trend` its running median, and `scale` the noise around it."""

    adjusted: np.ndarray
    trend: np.ndarray
    scale: float

    @property
    def residuals(self) -> np.ndarray:
        return np.asarray(self.adjusted - self.trend)


def compute_running_median(values: np.ndarray, window: int, origin: int = 0) -> np.ndarray:
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(values, window, mode="mirror", origin=origin))


def estimate_scale(residuals: np.ndarray) -> float:
    """Return a robust standard deviation. The MAD is too small, as many residuals from a median are exactly zero."""
    return float(np.quantile(np.abs(residuals), 0.8)) / _NORMAL_ABSOLUTE_QUANTILE


def fit_baseline(values: np.ndarray, phases: list[np.ndarray]) -> Baseline:
    """Decompose `values`, which has no NaN. Each of `phases` gives each row's position in one seasonality.

    The last seasonality with enough cycles is used, so list the longest last.
    """
    season, window, inflation = np.zeros(len(values)), _MIN_WINDOW, 1.0
    for phase in reversed(phases):
        _, codes, counts = np.unique(phase, return_inverse=True, return_counts=True)
        if len(counts) > 1 and (cycle_count := float(np.median(counts))) >= _MIN_CYCLE_COUNT:
            window = max(len(np.unique(phases[0])) // 4 * 2 + 1, _MIN_WINDOW)
            trend = compute_running_median(values, len(counts))
            for _ in range(2):
                season = _compute_group_medians(values - trend, codes, counts)[codes]
                trend = compute_running_median(values - season, max(window, len(counts) | 1))
            # Each median absorbs part of the noise in its rows.
            inflation = float(np.sqrt((cycle_count + 1) / (cycle_count - 1)))
            break
    adjusted = values - season
    trend = compute_running_median(adjusted, window)
    return Baseline(adjusted, trend, inflation * estimate_scale(adjusted - trend))


def _compute_group_medians(values: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    sorted_values, starts = values[np.lexsort((values, codes))], np.cumsum(counts) - counts
    return np.asarray((sorted_values[starts + (counts - 1) // 2] + sorted_values[starts + counts // 2]) / 2)
