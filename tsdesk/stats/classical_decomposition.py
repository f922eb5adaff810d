"""Classical decomposition by a centred moving average, and a test for seasonality."""

import numpy as np

from tsdesk.stats.arrays import has_variation, interpolate_missing

_CRITICAL_VALUE = 1.6448536  # two-sided, at 10%


def compute_seasonal_indices(y: np.ndarray, period: int, remove: np.ufunc) -> np.ndarray:
    """Return one index per season, starting with row 0's. `remove` is np.divide or np.subtract.

    With fewer than two cycles the trend is the mean. A season without observations gets the neutral index.
    """
    rows, trend = np.arange(len(y)), np.nanmean(y)
    if len(y) >= 2 * period:
        window = np.convolve(np.ones(period), [1.0] if period % 2 else [0.5, 0.5]) / period
        rows, trend = rows[period // 2 : -(period // 2)], np.convolve(interpolate_missing(y), window, "valid")
    with np.errstate(invalid="ignore"):
        detrended = remove(y[rows], trend)
        seasons = rows[np.isfinite(detrended)] % period
        indices = np.bincount(seasons, detrended[np.isfinite(detrended)], period) / np.bincount(seasons, None, period)
    indices = np.where(np.isnan(indices), np.nanmean(indices), indices)
    return np.asarray(remove(indices, indices.mean()))


def has_seasonal_autocorrelation(y: np.ndarray, period: int) -> bool:
    """Test the autocorrelation at lag `period` against Bartlett's standard error from the shorter lags."""
    if not has_variation(y):
        return False
    deviations = np.nan_to_num((y - np.nanmean(y)) / np.nanmax(np.abs(y)))
    autocovariances = np.fft.irfft(np.abs(np.fft.rfft(deviations, 2 * len(y))) ** 2)[: period + 1]
    acf = autocovariances[1:] / autocovariances[0]
    return bool(abs(acf[-1]) > _CRITICAL_VALUE * np.sqrt((1 + 2 * acf[:-1] @ acf[:-1]) / np.isfinite(y).sum()))
