"""The evidence for a permanent change against autocorrelated noise, whose low-frequency variation resembles one."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tsdesk.stats.regression import fit_cochrane_orcutt

# Autocorrelated noise, up to a random walk, seldom reaches this at any date. Set by simulation.
MIN_BIC_GAIN = 18.0
_BLOCK_COUNT = 400
_ITERATION_COUNT = 5


def compute_bic_gain(
    residuals: np.ndarray, basis: Sequence[np.ndarray], column: np.ndarray, seasonal_period: int
) -> float:
    """Return the decrease in BIC, before its own penalty, from adding `column` to the regression on `basis`.

    Each of the two regressions takes the autoregressive errors that minimise its BIC.
    """
    downsample, uses_block_means = _build_downsampler(column, np.isfinite(residuals))
    residuals = downsample(np.nan_to_num(residuals))
    observed_mask = np.isfinite(residuals)
    length, observed_count = len(residuals), int(observed_mask.sum())
    if 2 * len(basis) < observed_count:
        regressors = [downsample(regressor) for regressor in basis]
    else:  # The basis would exhaust the degrees of freedom, so a linear trend replaces it.
        regressors = [np.ones(length) / math.sqrt(length), np.cumsum(observed_mask) / length**1.5]
    if not uses_block_means and length < len(column):
        # Within a window, low-frequency variation of the whole series appears as a slope.
        regressors.append(np.linspace(0, 1 / math.sqrt(observed_count), length))
    if (degrees_of_freedom := observed_count - len(regressors)) < 6:
        return 0.0
    table = np.array([residuals, *regressors, downsample(column)]).T
    # A lag that falls on a missing row takes the last observed row.
    source_rows = np.maximum.accumulate(np.where(observed_mask, np.arange(length), np.argmax(observed_mask)))
    rows = np.flatnonzero(observed_mask)[1:]
    lag_sets: list[tuple[int, ...]] = [(), (1,), (1, 2), (1, 2, 3, 4)]
    if not uses_block_means and 1 < seasonal_period <= observed_count / 3:
        lag_sets += [(seasonal_period,), (1, seasonal_period, seasonal_period + 1)]
    min_sum_of_squares = max(1e-20 * float(np.sum(residuals[rows] ** 2)), 1e-300)

    def compute_bic(columns: np.ndarray, lags: tuple[int, ...]) -> float:
        lagged_tables = [columns[source_rows[np.maximum(rows - lag, 0)]] for lag in (0, *lags)]
        _, innovations = fit_cochrane_orcutt(lagged_tables, _ITERATION_COUNT)
        sum_of_squares = max(float(innovations @ innovations), min_sum_of_squares)
        return degrees_of_freedom * math.log(sum_of_squares) + len(lags) * math.log(observed_count)

    restricted_bic, full_bic = (
        min(compute_bic(columns, lags) for lags in lag_sets if 4 * len(lags) <= degrees_of_freedom)
        for columns in (table[:, :-1], table)
    )
    return restricted_bic - full_bic


def _build_downsampler(
    column: np.ndarray, observed_mask: np.ndarray
) -> tuple[Callable[[np.ndarray], np.ndarray], bool]:
    """Return a function that shortens long series, with NaN for missing rows, and whether it takes block means.

    It takes a window if `column` is concentrated in few rows. Otherwise block means preserve the low frequencies.
    """
    block_size = len(column) // _BLOCK_COUNT
    if block_size < 2 or np.sum(column**2) ** 2 / np.sum(column**4) < 4 * block_size:
        peak_row = int(np.abs(column).argmax())
        window = slice(None) if block_size < 2 else slice(max(peak_row - _BLOCK_COUNT, 0), peak_row + _BLOCK_COUNT)
        return lambda values: np.where(observed_mask[window], values[window], np.nan), False
    starts = np.arange(0, len(column) - block_size + 1, block_size)
    counts = np.add.reduceat(observed_mask * 1.0, starts)
    counts[counts == 0] = np.nan
    return lambda values: np.add.reduceat(values, starts) / counts, True
