"""STL decomposition, and the strength of its components."""

import math

import numpy as np
import pandas as pd

from tsdesk.stats.arrays import RELATIVE_TOLERANCE, get_longest_observed_run, get_observed_span, interpolate_missing

_SEASONAL_WINDOW = 11
_MAX_STRENGTH_ROWS = 100_000


def decompose_stl(values: np.ndarray, period: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the trend and seasonal components, with R's default settings. Both are NaN outside the observed span."""
    from statsmodels.tsa.seasonal import STL

    trend_window = math.ceil(1.5 * period / (1 - 1.5 / _SEASONAL_WINDOW)) | 1
    windows = {"seasonal": _SEASONAL_WINDOW, "trend": trend_window, "low_pass": (period + 1) | 1}
    jumps = {f"{name}_jump": math.ceil(window / 10) for name, window in windows.items()}
    span, components = get_observed_span(values), np.full((2, len(values)), np.nan)
    model = STL(_interpolate_seasonally(values[span], period), period, seasonal_deg=0, **windows, **jumps)
    result = model.fit(inner_iter=2, outer_iter=0)
    components[:, span] = result.trend, result.seasonal
    return components[0], components[1]


def compute_strengths(values: np.ndarray, trend: np.ndarray, seasonal: np.ndarray) -> tuple[float, float]:
    """Return the trend and seasonal strengths, from 0 to 1, on the observed rows (Wang, Smith and Hyndman, 2006)."""
    remainder_variance = float(np.nanvar(values - trend - seasonal))
    min_variance = (RELATIVE_TOLERANCE * np.nanmax(np.abs(values))) ** 2

    def compute_strength(component_and_remainder: np.ndarray) -> float:
        variance = float(np.nanvar(component_and_remainder))
        return max(0.0, 1 - remainder_variance / variance) if variance > min_variance else 0.0

    return compute_strength(values - seasonal), compute_strength(values - trend)


def compute_seasonal_strength(values: np.ndarray, period: int) -> float:
    """Return the seasonal strength of the longest observed run, or NaN if it spans two periods or fewer."""
    values = get_longest_observed_run(values, 2 * period + 1)[-max(_MAX_STRENGTH_ROWS, 20 * period) :]
    if period < 2 or len(values) <= 2 * period:
        return math.nan
    return compute_strengths(values, *decompose_stl(values, period))[1]


def _interpolate_seasonally(values: np.ndarray, period: int) -> np.ndarray:
    """Interpolate the seasonally adjusted series, taking seasonal indices from deviations about a moving average."""
    if np.isfinite(values).all():
        return values
    deviations = pd.Series(values) - pd.Series(interpolate_missing(values)).rolling(period, center=True).mean()
    seasonal = deviations.groupby(np.arange(len(values)) % period).transform("mean").fillna(0.0).to_numpy()
    return interpolate_missing(values - seasonal) + seasonal
