"""Selection of the predictors and lags that explain a response beyond its trend, seasonality and autocorrelation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY
from tsdesk.forecasting.predictor_history import PredictorHistory
from tsdesk.formula.syntax import Name, quote_name
from tsdesk.models.base import FittedModel
from tsdesk.models.training_data import count_history_rows
from tsdesk.selection.auto.features import MIN_OBSERVATIONS, SeriesFeatures
from tsdesk.selection.auto.screening import compute_residuals, fit_error_filter, normalize_columns, select_blocks
from tsdesk.selection.spec_search.columns import find_usable_columns, is_known_in_advance
from tsdesk.selection.spec_search.spaces import MAX_SEARCH_LAG, build_lag_term
from tsdesk.stats.arrays import interpolate_missing

_MAX_COLUMNS = 30
_MAX_DAY_TYPE_COUNT, _MAX_DISCRETE_VALUE_COUNT = 4, 8
_MAX_MATRIX_SIZE = 6_000_000
# A column that leaves less than this fraction of the response's innovation variance unexplained is target leakage.
_LEAKAGE_THRESHOLD = 0.02
_SUM_LEAKAGE_THRESHOLD = 0.1
# An omitted lag must explain this fraction of the innovation variance, with this many standard errors.
_MIN_OMITTED_LAG_FRACTION, _MIN_OMITTED_LAG_SCORE = 0.1, 3.5


class _CandidateTerm(NamedTuple):
    column: str
    lag: int = 0
    is_quadratic: bool = False


@dataclass(frozen=True)
class PredictorSelection:
    """`terms` explain the log of the response if `use_log`. `leaking_predictors` restate the response.

    `lags` holds the selected lags of each column in `terms`.
    """

    terms: tuple[str, ...] = ()
    use_log: bool = False
    leaking_predictors: tuple[str, ...] = ()
    lags: dict[str, list[int]] = field(default_factory=dict)


def find_known_predictors(data: Dataset, features: SeriesFeatures, horizon: int) -> list[str]:
    """Return the usable columns whose future values are known in advance, or follow from the date."""
    row_count = count_history_rows(data, features.response)
    names = [
        name
        for name in data.frame.columns.drop(features.response)
        if is_known_in_advance(data, name, row_count, horizon) or _is_day_type(data, name, row_count)
    ]
    if not names:
        return []
    return list(_find_min_lags(data.replace_frame(data.frame[[features.response, *names]]), features))


def find_omitted_lags(fit: FittedModel, names: Sequence[str]) -> dict[str, list[int]]:
    """Return, by column, the lags from 2 on whose prewhitened values explain much of the innovations of `fit`."""
    innovations, row_count = fit.innovations, fit.row_count
    lags = range(2, _compute_max_lag(fit.data, row_count) + 1)
    # On sub-daily data, the additive model's smoothed predictors already span these lags.
    if fit.sigma2 == 0 or not lags or fit.data.frequency.seconds < SECONDS_PER_DAY:
        return {}
    threshold, omitted_lags = max(_MIN_OMITTED_LAG_FRACTION, _MIN_OMITTED_LAG_SCORE**2 / fit.nobs), {}
    errors = np.nan_to_num(innovations - np.nanmean(innovations))
    for name in names:
        if not isinstance((column := fit.data.frame[name].iloc[:row_count]).dtype, pd.CategoricalDtype):
            values = _encode_column(column)[:, 0]
            shocks = normalize_columns(fit_error_filter(values, np.ones((row_count, 1)), 1)(values))
            products = np.array([errors[row_count - len(shocks) + lag :] @ shocks[:-lag] for lag in lags])
            omitted_lags[name] = np.array(lags)[products**2 > threshold * (errors @ errors)].tolist()
    return omitted_lags


def format_additive_terms(lags: Mapping[str, Sequence[int]]) -> list[str]:
    """Return a term for each column. A column with lag 0 is bare, since an additive model adds its delayed effects."""
    return [
        str(build_lag_term(Name(name), [0] if 0 in column_lags else list(column_lags)))
        for name, column_lags in lags.items()
        if column_lags
    ]


def select_predictors(data: Dataset, features: SeriesFeatures) -> PredictorSelection:
    frame, row_count, period = features.data.frame, features.row_count, features.short_period
    min_lags = _find_min_lags(data, features)
    if not (names := list(min_lags)):
        return PredictorSelection()
    max_lag = _compute_max_lag(data, row_count)
    columns = {name: _encode_column(frame[name]) for name in names}
    unexplained = _compute_unexplained_fractions(features, columns)
    max_column_count = int(np.clip(_MAX_MATRIX_SIZE // (row_count * (max_lag + 2)), 4, _MAX_COLUMNS))
    top_names = sorted(names, key=lambda name: unexplained[name][: max_lag + 1].min())[:max_column_count]
    blocks_by_term = {
        term: block
        for name in names
        if name in top_names
        for term, block in _generate_blocks(name, columns[name], max_lag)
        if term.lag >= min_lags[name]
    }
    terms, blocks = list(blocks_by_term), list(blocks_by_term.values())
    # BIC's penalty, plus a multiple-comparison correction for the number of columns and for the lag.
    corrections = 2 * np.log(len(names)) + np.array([3 * np.log1p(term.lag + term.is_quadratic) for term in terms])
    penalties = np.log(row_count) * np.array([block.shape[1] for block in blocks]) + corrections
    y, base = features.y[max_lag:], features.base_matrix[max_lag:]
    subset, use_log = select_blocks(y, base, blocks, penalties, period), False
    if features.observations.min() > 0:
        log_subset = select_blocks(np.log(y), base, blocks, penalties, period)
        if log_subset.cost + features.compute_log_penalty(log_subset.row_count) < subset.cost:
            subset, use_log = log_subset, True
    selected = [terms[index] for index in subset.indices]
    lags = {term.column: sorted({other.lag for other in selected if other.column == term.column}) for term in selected}
    # A column with few values, such as a promotion flag, can explain the response but cannot restate it.
    concurrent_names = [name for name in lags if 0 in lags[name] and frame[name].nunique() > _MAX_DISCRETE_VALUE_COUNT]
    leaking = [name for name in concurrent_names if unexplained[name][0] < _LEAKAGE_THRESHOLD]
    if not leaking and _is_sum_of_columns(features.y, [columns[name] for name in concurrent_names]):
        leaking = concurrent_names
    return PredictorSelection(tuple(_format_terms(selected)), use_log, tuple(leaking), lags)


def _is_day_type(data: Dataset, name: str, row_count: int) -> bool:
    """Return whether a column of daily or finer data follows the week, as a working-day flag does."""
    if data.frequency.seconds >= 2 * SECONDS_PER_DAY or data.frame[name].nunique() > _MAX_DAY_TYPE_COUNT:
        return False
    return PredictorHistory(data, name, row_count).calendar is not None


def _compute_max_lag(data: Dataset, row_count: int) -> int:
    return min(max(data.frequency.seasonal_period, 4), MAX_SEARCH_LAG, row_count // 10)


def _find_min_lags(data: Dataset, features: SeriesFeatures) -> dict[str, int]:
    """Return the minimum lag of each usable column that varies in the recent history."""
    if len(features.observations) < MIN_OBSERVATIONS + 4 or np.ptp(features.observations) == 0:
        return {}
    min_lags = find_usable_columns(data, features.response)
    return {name: lag for name, lag in min_lags.items() if features.data.frame[name].nunique() > 1}


def _is_sum_of_columns(y: np.ndarray, columns: Sequence[np.ndarray]) -> bool:
    """Return whether the changes in `y` are nearly a weighted sum of those in `columns`, as a mean is of its parts."""
    if len(columns) < 2:
        return False
    changes = np.diff(y)
    errors = compute_residuals(changes, np.diff(np.hstack(columns), axis=0))
    return bool(errors @ errors < _SUM_LEAKAGE_THRESHOLD * (changes @ changes))


def _encode_column(column: pd.Series) -> np.ndarray:
    """Return a centered numeric column, or dummies for all categories but the first."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return pd.get_dummies(column.cat.remove_unused_categories(), drop_first=True).to_numpy(float)
    values = interpolate_missing(column.to_numpy())
    return (values - values.mean())[:, None]


def _generate_blocks(name: str, values: np.ndarray, max_lag: int) -> Iterator[tuple[_CandidateTerm, np.ndarray]]:
    # Dummies are not lagged. They hold only 0 and 1, whereas a centered numeric column has negative values.
    for lag in range(max_lag + 1) if values.min() < 0 else [0]:
        yield _CandidateTerm(name, lag), values[max_lag - lag : len(values) - lag]
    if len(np.unique(values)) > _MAX_DISCRETE_VALUE_COUNT:
        yield _CandidateTerm(name, is_quadratic=True), np.hstack((values, values**2))[max_lag:]


def _compute_unexplained_fractions(features: SeriesFeatures, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return, by column and lag, 1 - r² between the prewhitened residuals of that column and of the response."""
    prewhiten = fit_error_filter(features.y, features.base_matrix, features.short_period)
    matrix = prewhiten(np.column_stack([features.y, *columns.values()]))
    matrix = normalize_columns(compute_residuals(matrix, prewhiten(features.base_matrix)))
    lags = range(min(MAX_SEARCH_LAG + 1, len(matrix)))
    fractions = 1 - np.array([matrix[lag:, 0] @ matrix[: len(matrix) - lag, 1:] for lag in lags]) ** 2
    offsets = np.cumsum([values.shape[1] for values in columns.values()])[:-1]
    return {name: block.min(axis=1) for name, block in zip(columns, np.split(fractions, offsets, axis=1), strict=True)}


def _format_terms(terms: list[_CandidateTerm]) -> Iterator[str]:
    for name in dict.fromkeys(term.column for term in terms):
        column_terms = [term for term in terms if term.column == name]
        yield str(build_lag_term(Name(name), sorted({term.lag for term in column_terms})))
        if any(term.is_quadratic for term in column_terms):
            yield f"I({quote_name(name)}^2)"
