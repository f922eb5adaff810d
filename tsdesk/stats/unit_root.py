"""The KPSS and augmented Dickey-Fuller tests."""

import math
from typing import NamedTuple

import numpy as np

from tsdesk.stats.arrays import get_observed_span, has_variation
from tsdesk.stats.regression import fit_ols, select_auxiliary_rows

# Level stationarity: Kwiatkowski, Phillips, Schmidt and Shin (1992), table 1.
KPSS_CRITICAL_VALUE = 0.463
KPSS_MIN_P_VALUE, KPSS_MAX_P_VALUE = 0.01, 0.1
_KPSS_P_VALUES = {0.347: KPSS_MAX_P_VALUE, KPSS_CRITICAL_VALUE: 0.05, 0.574: 0.025, 0.739: KPSS_MIN_P_VALUE}
_MAX_ADF_LAGS = 60


class UnitRootResult(NamedTuple):
    statistic: float = math.nan
    p_value: float = math.nan


def compute_kpss_statistic(values: np.ndarray) -> float:
    """Return the statistic with trunc(4 (n/100)^0.25) lags, or NaN if `values` is constant. None may be missing.

    This equals statsmodels' `kpss`, whose import would take a hundred times as long as an ARIMA order search.
    """
    row_count = len(values)
    if row_count < 2 or np.ptp(values) == 0:
        return math.nan
    errors = values - values.mean()
    errors /= np.abs(errors).max()
    lags = int(4 * (row_count / 100) ** 0.25)
    # The Bartlett-weighted sum of autocovariances equals the sum of squares of a moving sum.
    moving_sums, partial_sums = np.convolve(errors, np.ones(lags + 1)), np.cumsum(errors)
    return float((partial_sums @ partial_sums) * (lags + 1) / (row_count * (moving_sums @ moving_sums)))


def run_kpss_test(values: np.ndarray) -> UnitRootResult:
    """Test the whole series, imputing the mean for missing values. The p-value is clipped to the table's range."""
    if not has_variation(values):
        return UnitRootResult()
    statistic = compute_kpss_statistic(np.nan_to_num(values[get_observed_span(values)] - np.nanmean(values)))
    return UnitRootResult(statistic, float(np.interp(statistic, list(_KPSS_P_VALUES), list(_KPSS_P_VALUES.values()))))


def is_nonstationary(values: np.ndarray) -> bool:
    return run_kpss_test(values).statistic > KPSS_CRITICAL_VALUE


def run_adf_test(values: np.ndarray, series_count: int = 1) -> UnitRootResult:
    """Test with a constant and lags selected by AIC. For regression residuals, `series_count` gives Engle-Granger.

    This equals statsmodels' `adfuller`, which rejects missing values and is 6 to 27 times slower.
    """
    from statsmodels.tsa.adfvalues import mackinnonp

    observed_count = int(np.isfinite(values).sum())
    if observed_count < 8 or not has_variation(np.diff(values), np.nanmax(np.abs(values)) / 100):
        return UnitRootResult()
    values = (values - np.nanmean(values)) / np.nanstd(values)
    differences, indices = np.diff(values), np.arange(len(values) - 1)
    # The number of consecutive observed differences that end at each row.
    run_lengths = indices - np.maximum.accumulate(np.where(np.isfinite(differences), -1, indices))
    # Schwert's (1989) limit, lowered until at least half of the rows are usable.
    max_lag = min(math.ceil(12 * (observed_count / 100) ** 0.25), observed_count // 2 - 2, _MAX_ADF_LAGS)
    while max_lag > 0 and 2 * (run_lengths > max_lag).sum() < (run_lengths > 0).sum():
        max_lag -= 1

    def build_table(lags: int) -> np.ndarray:
        """Return the columns: constant, lagged level, lagged differences and, as the response, the difference."""
        rows = select_auxiliary_rows(run_lengths > lags, 2 * lags + 6)
        lagged_differences = differences[rows[:, None] - np.arange(1, lags + 1)]
        return np.column_stack((np.ones(len(rows)), values[rows], lagged_differences, differences[rows]))

    if len(table := build_table(max_lag)) < max_lag + 4:
        return UnitRootResult()
    # One QR factorisation gives the residual sum of squares of every nested regression.
    sums_of_squares = np.cumsum(np.asarray(np.linalg.qr(table, mode="r"))[::-1, -1] ** 2)[::-1][2:]
    if sums_of_squares[-1] < 1e-18 * (table[:, -1] @ table[:, -1]):
        return UnitRootResult()
    table = build_table(int(np.argmin(len(table) * np.log(sums_of_squares) + 2 * np.arange(max_lag + 1))))
    statistic = float(fit_ols(table[:, -1], table[:, :-1]).tvalues[1])
    return UnitRootResult(statistic, float(mackinnonp(statistic, "c", series_count)))
