"""Selection of the baseline, which uses no predictor that must be projected.

It follows from the kind of data, because one series has too few test points for a backtest to select a better one.
"""

from collections.abc import Iterator
from enum import StrEnum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.forecasting.scenario_forecast import BASELINE, forecast_scenario
from tsdesk.formula.model_definitions import get_definition
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import quote_name
from tsdesk.models import registry
from tsdesk.models.base import FittedModel, predict_horizon
from tsdesk.models.closed_periods import compute_unmodeled_mask
from tsdesk.models.combination import combine_models
from tsdesk.models.nonnegative import get_clipped_mask
from tsdesk.selection.auto.additive import build_additive_candidate
from tsdesk.selection.auto.candidates import (
    build_combination_spec,
    generate_combinations,
    generate_univariate_candidates,
)
from tsdesk.selection.auto.features import CandidateSpec, SeriesFeatures
from tsdesk.selection.auto.predictors import (
    find_known_predictors,
    find_omitted_lags,
    format_additive_terms,
)

_MIN_COMBINATION_OBSERVATIONS = 6
# A forecast is explosive if it moves from the last value by more than this multiple of the history's range.
_MAX_RANGE_MULTIPLE = 10
_EXACT_FIT_TOLERANCE = 1e-9
# A member is diffuse if its widest 95% interval exceeds this multiple of the median member's.
_MAX_WIDTH_MULTIPLE = 30


class SelectionRule(StrEnum):
    """The rule that selected the baseline."""

    DISCONTINUED = auto()
    KNOWN_PREDICTORS = auto()
    EXACT_FIT = auto()
    CALENDAR_PATTERNS = auto()
    INTERMITTENT = auto()
    COMBINATION = auto()
    ONLY_PLAUSIBLE_MEMBER = auto()
    HISTORY_TOO_SHORT = auto()


class BaselineSelection(NamedTuple):
    candidate: CandidateSpec
    fit: FittedModel
    rule: SelectionRule
    unusable_predictors: tuple[str, ...] = ()


def select_baseline(data: Dataset, features: SeriesFeatures, horizon: int) -> BaselineSelection:
    if features.conditions.is_discontinued:
        naive = next(generate_univariate_candidates(features))
        return BaselineSelection(naive, registry.fit(data, naive.spec), SelectionRule.DISCONTINUED)
    # Sporadic weekly or monthly demands are too few for an additive model, so a predictor must win a backtest.
    is_sparse = features.conditions.is_intermittent and "week" not in data.frequency.seasonal_periods
    names = [] if is_sparse else find_known_predictors(data, features, horizon)
    if names and (selection := _select_known_predictor_model(data, features, names, horizon)):
        return selection
    return next(_generate_univariate_selections(data, features, horizon))._replace(unusable_predictors=tuple(names))


def _select_known_predictor_model(
    data: Dataset, features: SeriesFeatures, names: list[str], horizon: int
) -> BaselineSelection | None:
    """No backtest is needed: the additive model shrinks the effect of a useless predictor toward zero."""
    terms = list(map(quote_name, names))
    candidate = build_additive_candidate(features, terms)
    if not (fit := _fit_or_none(data, candidate.spec)):
        return None
    if lag_terms := format_additive_terms(find_omitted_lags(fit, names)):
        lagged_candidate = build_additive_candidate(features, [*terms, *lag_terms])
        if lagged_fit := _fit_or_none(data, lagged_candidate.spec):
            candidate, fit = lagged_candidate, lagged_fit
    if _has_typical_future(fit, horizon) or _is_forecast_within(fit, horizon, *_compute_bounds(features, horizon)):
        return BaselineSelection(candidate, fit, SelectionRule.KNOWN_PREDICTORS)
    # A log extrapolates an extreme future value exponentially.
    candidate = build_additive_candidate(features, list(map(str, candidate.spec.terms)), allow_transform=False)
    if (fit := _fit_or_none(data, candidate.spec)) and _is_forecast_within(fit, horizon, -np.inf, np.inf):
        return BaselineSelection(candidate, fit, SelectionRule.KNOWN_PREDICTORS)
    return None


def _has_typical_future(fit: FittedModel, horizon: int) -> bool:
    """Return whether every future value is a number near its history's range, so that no trial forecast is needed."""
    predictors = fit.data.frame[list(fit.spec.columns)].iloc[: fit.row_count + horizon].select_dtypes("number")
    history, future = np.split(predictors.to_numpy(), [fit.row_count])
    if future.shape != (horizon, len(fit.spec.columns)) or (fit.regression and fit.regression.aliased_columns):
        return False
    low, high = np.nanmin(history, axis=0), np.nanmax(history, axis=0)
    return bool((np.abs(future - (low + high) / 2) <= high - low).all())


def _generate_univariate_selections(
    data: Dataset, features: SeriesFeatures, horizon: int
) -> Iterator[BaselineSelection]:
    """Yield the acceptable univariate models in order of preference, fitting each on demand."""
    observations, candidates = features.observations, list(generate_univariate_candidates(features))
    for candidate in candidates:
        if _may_fit_exactly(features, candidate.spec) and (fit := _fit_or_none(data, candidate.spec)):
            is_determined = fit.nobs > fit.parameter_count + 1 or np.ptp(observations) == 0
            if fit.sigma2 == 0 and is_determined and _is_forecast_within(fit, horizon, -np.inf, np.inf):
                yield BaselineSelection(candidate, fit, SelectionRule.EXACT_FIT)
    for candidate in candidates:
        if candidate.spec.family == "GAM" and (fit := fit_if_plausible(data, features, candidate.spec, horizon)):
            yield BaselineSelection(candidate, fit, SelectionRule.CALENDAR_PATTERNS)
    for specs in generate_combinations(features) if len(observations) >= _MIN_COMBINATION_OBSERVATIONS else ():
        members = [
            member for spec in dict.fromkeys(specs) if (member := fit_if_plausible(data, features, spec, horizon))
        ]
        members = _drop_diffuse_members(members, horizon)
        if len(members) > 1:
            fit = combine_models(members, build_combination_spec([member.spec for member in members]))
            name, rule = "Average", SelectionRule.COMBINATION
        elif members:
            fit, name = members[0], members[0].label
            rule = SelectionRule.INTERMITTENT if fit.is_discrete else SelectionRule.ONLY_PLAUSIBLE_MEMBER
        else:
            continue
        if not get_clipped_mask(predict_horizon(fit, horizon)).any():
            yield BaselineSelection(CandidateSpec(name, fit.spec), fit, rule)
    yield BaselineSelection(candidates[0], registry.fit(data, candidates[0].spec), SelectionRule.HISTORY_TOO_SHORT)


def _drop_diffuse_members(members: list[FittedModel], horizon: int) -> list[FittedModel]:
    """Drop members whose interval would dominate the average's, as large multiplicative errors do by compounding."""
    if len(members) < 3:
        return members
    intervals = (predict_horizon(member, horizon).compute_interval(95) for member in members)
    widths = np.array([np.max(high - low) for low, high in intervals])
    max_width = _MAX_WIDTH_MULTIPLE * np.median(widths) or np.inf
    return [member for member, width in zip(members, widths, strict=True) if not width > max_width]


def fit_if_plausible(data: Dataset, features: SeriesFeatures, spec: Spec, horizon: int) -> FittedModel | None:
    """Return the fit of `spec`, unless it fails or its forecast explodes."""
    fit = _fit_or_none(data, spec)
    return fit if fit and _is_forecast_within(fit, horizon, *_compute_bounds(features, horizon)) else None


def _compute_bounds(features: SeriesFeatures, horizon: int) -> tuple[float, float]:
    observations = features.observations
    max_change = _MAX_RANGE_MULTIPLE * np.ptp(observations) * max(horizon / features.row_count, 1)
    return observations[-1] - max_change, observations[-1] + max_change


def _fit_or_none(data: Dataset, spec: Spec) -> FittedModel | None:
    try:
        return registry.fit(data, spec)
    except Error:
        return None


def _may_fit_exactly(features: SeriesFeatures, spec: Spec) -> bool:
    """Screen without a fit: every benchmark's exact fit has constant differences at lag 1 or at the seasonal period."""
    if not get_definition(spec.family).detects_exact_fit:
        return False
    y = features.data.frame[features.response].to_numpy()
    for values, lag in product([y, np.log(y)] if np.nanmin(y) > 0 else [y], {1, features.seasonal_period}):
        differences = values[lag:] - values[:-lag]
        differences = differences[np.isfinite(differences)]
        if not len(differences) or np.ptp(differences) <= _EXACT_FIT_TOLERANCE * np.nanmax(np.abs(values)):
            return True
    return False


def _is_forecast_within(fit: FittedModel, horizon: int, lower_bound: float, upper_bound: float) -> bool:
    """Return whether the mean is finite and within the bounds. Closed periods are not checked."""
    try:
        mean = forecast_scenario(fit, BASELINE, "automatic", horizon).mean
    except Error:
        return False
    mean = mean[~compute_unmodeled_mask(fit.spec, fit.data, fit.row_count, fit.row_count + horizon)]
    return bool((np.isfinite(mean) & (lower_bound <= mean) & (mean <= upper_bound)).all())
