"""Autocorrelation of a column, and the correlation of two columns at one lag or at many."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsdesk.analysis.exploration.seasonal_profile import assign_seasons
from tsdesk.analysis.exploration.series import MIN_OBSERVATIONS, TransformedColumn
from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.stats.arrays import has_variation, sample_rows, shift_series
from tsdesk.stats.autocorrelation import (
    MAX_DISPLAY_LAG,
    NORMAL_95_QUANTILE,
    Correlogram,
    compute_ccf,
    compute_correlogram,
    get_default_display_lags,
)

_MAX_SCATTER_POINTS = 3000
_MAX_GROUPS = 8
# If the product of two lag-1 autocorrelations exceeds this, chance correlations far exceed the white noise bounds.
_PERSISTENCE_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Scatter:
    """`x` and `y` are a sample if `row_count` is larger. `group_indices` index `group_names`, if there are any."""

    x: np.ndarray
    y: np.ndarray
    group_indices: np.ndarray
    group_names: tuple[str, ...]
    row_count: int
    correlation: float
    intercept: float
    slope: float


@dataclass(frozen=True, eq=False)
class CrossCorrelation:
    """The predictor leads at positive lags. If `is_persistent`, `bound` is too narrow."""

    lags: np.ndarray
    correlations: np.ndarray
    bound: float
    is_persistent: bool

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({"correlation": self.correlations}, index=pd.Index(self.lags, name="lag"))


def compute_autocorrelation(data: Dataset, series: TransformedColumn, max_lag: int | None = None) -> Correlogram:
    return compute_correlogram(series.compute_varying_values(data), data.frequency.seasonal_period, max_lag)


def compute_scatter(
    data: Dataset,
    response: TransformedColumn,
    predictor: TransformedColumn,
    lag: int = 0,
    category: str | None = None,
    seasonality: str | None = None,
) -> Scatter:
    """Pair `response` with `predictor` at `lag`, grouped by the `category` column or the seasons of `seasonality`."""
    y, x, rows = _align_columns(data, response, predictor, lag)
    groups, names = np.zeros(len(y), dtype=int), tuple[str, ...]()
    if category is not None:
        groups, names = _group_categories(data.frame[category])
    elif seasonality is not None:
        groups, names = _group_seasons(*assign_seasons(data, seasonality, coarse=True))
    x_std_dev, y_std_dev = x[rows].std(), y[rows].std()
    correlation = float(np.corrcoef(x[rows] / x_std_dev, y[rows] / y_std_dev)[0, 1])
    slope = float(correlation * y_std_dev / x_std_dev)
    intercept, sample = float(y[rows].mean() - slope * x[rows].mean()), sample_rows(rows, _MAX_SCATTER_POINTS)
    return Scatter(x[sample], y[sample], groups[sample], names, len(rows), correlation, intercept, slope)


def compute_cross_correlation(
    data: Dataset, response: TransformedColumn, predictor: TransformedColumn, max_lag: int | None = None
) -> CrossCorrelation:
    y, x, rows = _align_columns(data, response, predictor)
    # Restrict both to their common span, which excludes a predictor's future rows.
    y, x = y[rows[0] : rows[-1] + 1], x[rows[0] : rows[-1] + 1]
    y, x = ((values - np.nanmean(values)) / np.nanstd(values) for values in (y, x))
    max_lag = min(
        max_lag or get_default_display_lags(len(rows), data.frequency.seasonal_period), MAX_DISPLAY_LAG, len(rows) - 2
    )
    persistence = math.prod(np.nansum(values[1:] * values[:-1]) / np.isfinite(values).sum() for values in (y, x))
    lags, bound = np.arange(-max_lag, max_lag + 1), NORMAL_95_QUANTILE / math.sqrt(len(rows))
    return CrossCorrelation(lags, compute_ccf(y, x, max_lag), bound, bool(persistence > _PERSISTENCE_THRESHOLD))


def _align_columns(
    data: Dataset, response: TransformedColumn, predictor: TransformedColumn, lag: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the response, the predictor at `lag`, and the rows in which both are observed."""
    y, x = response.compute_varying_values(data), shift_series(predictor.compute_varying_values(data), lag)
    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(rows) < MIN_OBSERVATIONS or not (has_variation(x[rows]) and has_variation(y[rows])):
        message = f"{response} and {predictor} must both be observed, and vary, in at least {MIN_OBSERVATIONS} rows."
        raise Error(message, code="too_few_observations")
    return y, x, rows


def _group_categories(column: pd.Series) -> tuple[np.ndarray, tuple[str, ...]]:
    """Keep the most frequent categories, and pool the others with the missing values."""
    codes, names = column.cat.codes.to_numpy(), list(column.cat.categories)
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    max_count = _MAX_GROUPS - (len(names) > _MAX_GROUPS or bool((codes < 0).any()))
    frequent_codes = np.sort(np.argsort(-counts, kind="stable")[:max_count])
    groups = np.full(len(names) + 1, len(frequent_codes))
    groups[frequent_codes] = np.arange(len(frequent_codes))
    return groups[codes], (*(names[code] for code in frequent_codes), "Other" if len(names) > max_count else "Blank")


def _group_seasons(seasons: np.ndarray, names: tuple[str, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Merge consecutive seasons into four groups if there are more than _MAX_GROUPS."""
    if len(names) <= _MAX_GROUPS:
        return seasons, names
    group_size = math.ceil(len(names) / 4)
    groups = [names[start : start + group_size] for start in range(0, len(names), group_size)]
    return seasons // group_size, tuple(f"{group[0]} to {group[-1]}" for group in groups)
