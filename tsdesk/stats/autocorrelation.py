"""Autocorrelations and cross-correlations of series with missing values, which keep their position in time."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

MAX_DISPLAY_LAG = 400
NORMAL_95_QUANTILE = 1.959964
# While this fraction of the pairs is observed at every lag, results equal R's, which ignore missing values.
_MIN_UNCORRECTED_PAIR_FRACTION = 0.9


@dataclass(frozen=True, eq=False)
class Correlogram:
    """The arrays start at lag 1. `acf` and the cumulative `ljung_box_statistics` may be longer than `pacf`."""

    acf: np.ndarray
    pacf: np.ndarray
    ljung_box_statistics: np.ndarray
    bound: float
    observed_count: int
    seasonal_period: int

    @property
    def frame(self) -> pd.DataFrame:
        columns = {"acf": self.acf[: len(self.pacf)], "pacf": self.pacf, "bound": self.bound}
        return pd.DataFrame(columns, pd.RangeIndex(1, len(self.pacf) + 1, name="lag"))

    def get_default_test_lags(self, parameter_count: int = 0) -> int:
        """Return min(2m, n/5), or min(10, n/5) without seasonality, raised if it does not exceed `parameter_count`."""
        lags = min(2 * self.seasonal_period if self.seasonal_period > 1 else 10, self.observed_count // 5)
        return min(lags if lags > parameter_count else parameter_count + 3, len(self.acf))


def get_default_display_lags(row_count: int, seasonal_period: int) -> int:
    """Return R's 10 log10(n), or 2.25 seasonal periods if that is more."""
    return max(int(10 * math.log10(row_count)), 2 * seasonal_period + seasonal_period // 4)


def compute_correlogram(values: np.ndarray, seasonal_period: int, display_lags: int | None = None) -> Correlogram:
    """Compute the ACF, and the PACF up to `display_lags`. `values` must not be constant."""
    from statsmodels.tsa.stattools import acovf, q_stat

    observed_mask = np.isfinite(values)
    count = int(observed_mask.sum())
    display_lags = display_lags or get_default_display_lags(count, seasonal_period)
    max_lag = min(count - 1, max(200, 4 * seasonal_period, display_lags))
    lags, use_fft = np.arange(1, max_lag + 1), max_lag > MAX_DISPLAY_LAG
    covariances = acovf(values / np.nanmax(np.abs(values)), missing="conservative", nlag=max_lag, fft=use_fft)
    pair_counts = (count - lags).astype(float)
    if np.ptp(np.flatnonzero(observed_mask)) >= count:
        pair_counts = np.rint(acovf(observed_mask * 1.0, demean=False, nlag=max_lag, fft=use_fft)[1:] * len(values))
    pair_counts[pair_counts == 0] = np.nan
    # R's estimator divides each sum of products by the number of pairs plus the lag.
    acf = np.clip(covariances[1:] / covariances[0] * count / (pair_counts + lags), -1, 1)
    # Missing pairs inflate the standard error by this factor. Uncorrected, the Ljung-Box test would reject too often.
    inflation = np.sqrt(pair_counts / (count - lags)) * count / (pair_counts + lags)
    if (pair_counts >= _MIN_UNCORRECTED_PAIR_FRACTION * (count - lags))[: max(count // 5, 1)].all():
        inflation[:] = 1.0
    display_lags = min(display_lags, max_lag, MAX_DISPLAY_LAG)
    bound = NORMAL_95_QUANTILE * float(np.median(np.nan_to_num(inflation[:display_lags], nan=1.0))) / math.sqrt(count)
    statistics = q_stat(np.nan_to_num(acf / inflation), count)[0]
    return Correlogram(acf, _compute_pacf(acf[:display_lags]), statistics, bound, count, seasonal_period)


def compute_ccf(y: np.ndarray, x: np.ndarray, max_lag: int) -> np.ndarray:
    """Return the cross-correlations of two standardised series from -`max_lag` to `max_lag`. `x` leads at lags > 0."""
    from statsmodels.tsa.stattools import ccovf

    def sum_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        positive, negative = (ccovf(a, b, adjusted=False, demean=False) for a, b in ((first, second), (second, first)))
        return np.concatenate((negative[max_lag:0:-1], positive[: max_lag + 1])) * len(first)

    distances = np.abs(np.arange(-max_lag, max_lag + 1))
    pair_counts = len(y) - distances
    if not np.isfinite(y + x).all():
        pair_counts = np.rint(sum_products(np.isfinite(y) * 1.0, np.isfinite(x) * 1.0))
    divisors = np.where(pair_counts > 0, pair_counts + distances, np.nan)
    return np.clip(sum_products(np.nan_to_num(y), np.nan_to_num(x)) / divisors, -1, 1)


def _compute_pacf(acf: np.ndarray) -> np.ndarray:
    """Return NaN from the first lag at which missing values or a deterministic pattern leave the PACF undefined."""
    from statsmodels.tsa.stattools import levinson_durbin

    with np.errstate(all="ignore"):
        pacf = levinson_durbin(np.concatenate(([1.0], acf)), len(acf), isacov=True)[2][1:]
    return np.where(np.logical_and.accumulate(np.abs(pacf) <= 1), pacf, np.nan)
