"""Downsampling that preserves the appearance of a chart at a given resolution."""

import numpy as np

_MAX_POINT_COUNT = 2500


def decimate_min_max(x: np.ndarray, y: np.ndarray, bin_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Keep the end points and each bin's minimum and maximum, in order. An all-NaN bin stays NaN."""
    if len(y) <= 2 * bin_count:
        return x, y
    bins = _split_into_bins(y, bin_count)
    starts = np.arange(len(bins)) * bins.shape[1]
    min_offsets = np.nan_to_num(bins, nan=np.inf).argmin(axis=1)
    max_offsets = np.nan_to_num(bins, nan=-np.inf).argmax(axis=1)
    indices = np.unique(np.concatenate((starts + min_offsets, starts + max_offsets, [0, len(y) - 1])))
    return x[indices], y[indices]


def compute_envelope(
    x: np.ndarray, low: np.ndarray, high: np.ndarray, bin_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a band of about `bin_count` points that contains the band from `low` to `high`."""
    if len(x) <= bin_count:
        return x, low, high
    minima = np.fmin.reduce(_split_into_bins(low, bin_count), axis=1)
    maxima = np.fmax.reduce(_split_into_bins(high, bin_count), axis=1)
    return np.linspace(x[0], x[-1], len(minima)), minima, maxima


def select_distinct_points(points: np.ndarray, cell_size: float) -> np.ndarray:
    """Return one row index per occupied grid cell. `cell_size` grows until at most `_MAX_POINT_COUNT` remain."""
    indices = np.flatnonzero(np.isfinite(points).all(axis=1))
    while len(indices) > _MAX_POINT_COUNT:
        cells = np.floor(points[indices] / cell_size)
        indices = indices[np.sort(np.unique(cells[:, 0] + 1j * cells[:, 1], return_index=True)[1])]
        cell_size *= 1.3
    return indices


def _split_into_bins(values: np.ndarray, bin_count: int) -> np.ndarray:
    bin_size = -(-len(values) // bin_count)
    return np.pad(values, (0, -len(values) % bin_size), constant_values=np.nan).reshape(-1, bin_size)
