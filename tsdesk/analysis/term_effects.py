"""A regression's linear predictor, grouped into additive effects with centered interactions.

Each factor f of an interaction is written as m + (f - m), where m is its mean if its term is centered and otherwise 0.
Expanding the product gives main effects at the other factors' means, and interactions that are zero at those means.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from tsdesk.formatting import format_list
from tsdesk.formula.column_expressions import ColumnExpression
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.syntax import Call
from tsdesk.models.future_predictors import PredictorValues
from tsdesk.models.linear_predictor import LinearPredictorFit, prepend_constant

type EffectKey = tuple[str, str]  # kind and name

# By kind, in display order. The names of "predictor" and "interaction" are those of the pooled effects.
DEFAULT_NAMES = {
    "trend": "Trend",
    "season": "Season",
    "calendar": "Calendar",
    "event": "Events",
    "predictor": "Other predictors",
    "interaction": "Other interactions",
    "own": "Own past",
}
TREND_KEY, SEASON_KEY = ("trend", "Trend"), ("season", "Season")
_MAX_EFFECTS_PER_KIND = 20
# An interaction of k centered factors expands into 2^k products, so later factors are not centered.
_MAX_CENTERED_FACTORS = 6


def compute_term_effects(
    model: LinearPredictorFit, horizon: int, values: PredictorValues
) -> dict[EffectKey, np.ndarray]:
    """Return each effect over the history and `horizon` periods. The trend includes the means of centered effects.

    Where `values` has simulated paths, one in each row, the future effects are means over them.
    """
    columns = {
        index: model.design.columns[index - model.offset] for index in model.effect_indices if index >= model.offset
    }
    factors = list(
        {f.column_expression: f for column in columns.values() for f in column.factors or (column,)}.values()
    )
    factor_indices = {factor.column_expression: index for index, factor in enumerate(factors)}
    history, future = _evaluate_factors(model, factors, horizon, values)
    means = dict.fromkeys(factor_indices, 0.0)
    uncentered = {
        factor.column_expression for column in columns.values() for factor in column.factors[_MAX_CENTERED_FACTORS:]
    }
    for series in {factor.column_expression for column in columns.values() for factor in column.factors} - uncentered:
        if factors[index := factor_indices[series]].is_centered:
            means[series] = float(np.nanmean(history[:, index]))
            history[:, index] -= means[series]
            future[..., index] -= means[series]
    weights = _expand_interactions(((column, model.beta[index]) for index, column in columns.items()), means)
    row_count = model.row_count + horizon
    constant = prepend_constant(np.empty((row_count, 0)), model.constant_degree) @ model.beta[: model.offset]
    effects = {TREND_KEY: constant + weights.pop(frozenset(), 0.0)}
    centered_keys = []
    factor_keys = _get_factor_keys(factors)
    for product, weight in weights.items():
        indices = sorted(factor_indices[series] for series in product)
        key = _combine_keys([factor_keys[index] for index in indices])
        if key not in effects:
            if key[0] in ("predictor", "interaction") and sum(k[0] == key[0] for k in effects) >= _MAX_EFFECTS_PER_KIND:
                key = key[0], DEFAULT_NAMES[key[0]]
            effects.setdefault(key, np.zeros(row_count))
        for rows, matrix in ((slice(model.row_count), history), (slice(model.row_count, None), future)):
            effect = math.prod((matrix[..., index] for index in indices), start=weight)
            effects[key][rows] += np.atleast_2d(effect).mean(axis=0)
        if key != TREND_KEY and all(factors[index].is_centered for index in indices):
            centered_keys.append(key)
    for key in dict.fromkeys(centered_keys):
        mean = np.nanmean(effects[key][: model.row_count])
        effects[key] -= mean
        effects[TREND_KEY] += mean
    return effects


def _evaluate_factors(
    model: LinearPredictorFit, factors: Sequence[DesignColumn], horizon: int, values: PredictorValues
) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices of `factors` over the history and over the horizon."""
    design = replace(model.design, columns=tuple(factors))
    history = design.build_matrix(model.masked_data, model.row_count)
    future = design.build_future_matrix(model.data, model.row_count, horizon, values) if horizon else history[:0]
    if horizon and (response_lags := [factor for factor in factors if factor.response_lag]):
        model_future = model.build_future_matrix(horizon, values)[:, model.offset :]
        for factor in response_lags:
            future[..., factors.index(factor)] = model_future[:, model.design.columns.index(factor)]
    return history, future


def _expand_interactions(
    coefficients: Iterable[tuple[DesignColumn, float]], means: Mapping[ColumnExpression, float]
) -> dict[frozenset[ColumnExpression], float]:
    """Return the weight of each product of mean-subtracted factors. The empty product is the constant."""
    weights: dict[frozenset[ColumnExpression], float] = defaultdict(float)
    for column, coefficient in coefficients:
        factors = [factor.column_expression for factor in column.factors or (column,)]
        centered_factors = [factor for factor in factors if means[factor]]
        for count in range(len(centered_factors) + 1):
            for replaced in combinations(centered_factors, count):
                weights[frozenset(factors).difference(replaced)] += coefficient * math.prod(means[f] for f in replaced)
    return weights


def _get_factor_keys(factors: Sequence[DesignColumn]) -> list[EffectKey]:
    has_multiple_seasons = len({factor.expression for factor in factors if factor.group == "season"}) > 1
    keys = []
    for factor in factors:
        name = (
            (format_list(factor.sources) or factor.term) if factor.group == "predictor" else DEFAULT_NAMES[factor.group]
        )
        if factor.group == "season" and has_multiple_seasons and isinstance(factor.expression, Call):
            name += f" ({period})" if (period := factor.expression.get_value("period")) else ""
        keys.append((factor.group, name))
    return keys


def _combine_keys(factor_keys: Sequence[EffectKey]) -> EffectKey:
    """Return the key of a product of factors.

    A product with the trend is a time-varying form of its other factors' effect. One of only seasonal and calendar
    factors keeps their kind, so that seasonal adjustment removes it.
    """
    keys = [key for key in dict.fromkeys(factor_keys) if key != TREND_KEY] or [TREND_KEY]
    if len(keys) == 1:
        return keys[0]
    if (kinds := {kind for kind, _ in keys}) <= {"season", "calendar"}:
        return ("calendar", DEFAULT_NAMES["calendar"]) if "calendar" in kinds else SEASON_KEY
    return "interaction", format_list(name for _, name in keys)
