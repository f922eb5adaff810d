"""Differences between scenarios of one model, with intervals and attribution to predictors."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from tsdesk.errors import Error
from tsdesk.forecasting.aggregation import PointForecastKind, aggregate_forecast
from tsdesk.forecasting.fill import PredictorFuture
from tsdesk.forecasting.scenario_forecast import ScenarioInputs

# Up to this many changed predictors, contributions are averaged over all permutations (the Shapley value).
_MAX_SHAPLEY_GROUPS = 4


@dataclass(frozen=True, eq=False)
class ScenarioDifference:
    """A scenario's values and their difference from the base: one for each period, then the total over the horizon."""

    name: str
    values: np.ndarray
    change: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class ScenarioComparison:
    base: ScenarioInputs
    values: np.ndarray
    others: tuple[ScenarioDifference, ...]
    level: float
    point: PointForecastKind

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each period and one for the total."""
        columns = [(self.base.name, self.values)]
        for other in self.others:
            columns += [(other.name, other.values), (f"{other.name} difference", other.change)]
            columns += [(f"{other.name} lo{self.level:g}", other.low), (f"{other.name} hi{self.level:g}", other.high)]
        index = pd.Index([*self.base.fit.data.frequency.format_labels(self.base.index), "Total"], name="period")
        return pd.concat([pd.Series(values, index, name=name) for name, values in columns], axis=1)


def compare_scenarios(
    base: ScenarioInputs, others: Sequence[ScenarioInputs], level: float = 95.0, point: PointForecastKind = "mean"
) -> ScenarioComparison:
    steps = np.arange(base.horizon)
    step_ranges = np.vstack((np.column_stack((steps, steps + 1)), [0, base.horizon]))

    def compute_point_forecasts(future: ScenarioInputs) -> np.ndarray:
        forecast = future.get_forecast()
        total = (
            forecast.mean.sum()
            if point == "mean"
            else aggregate_forecast(forecast, step_ranges[-1:]).compute_quantile(0.5)
        )
        return np.append(getattr(forecast, point), total)

    values, differences = compute_point_forecasts(base), []
    for other in others:
        other_values = compute_point_forecasts(other)
        low, high = aggregate_forecast(
            other.get_forecast(), step_ranges, baseline=base.get_forecast()
        ).compute_interval(level)
        with np.errstate(invalid="ignore"):
            differences.append(ScenarioDifference(other.name, other_values, other_values - values, low, high))
    return ScenarioComparison(base, values, tuple(differences), level, point)


@dataclass(frozen=True, eq=False)
class Waterfall:
    """The difference between two scenarios' mean totals over the horizon, attributed to the predictors that differ."""

    base_name: str
    other_name: str
    response: str
    start: float
    contributions: dict[str, float]

    @property
    def end(self) -> float:
        return self.start + sum(self.contributions.values())


def compute_waterfall(base: ScenarioInputs, other: ScenarioInputs) -> Waterfall:
    """Return each predictor's contribution, averaged over orders of change, which matter under a transform or
    interaction.
    """
    changed_names = [
        name
        for name, column in other.columns_by_name.items()
        if _has_different_values(column, base.columns_by_name[name], base.required_step_counts[name])
    ]

    @cache
    def compute_total(applied_names: frozenset[str]) -> float:
        predictors = base.replace_columns(
            {name: other.columns_by_name[name] for name in applied_names}
        ).get_predictors()
        return float(base.fit.predict_distribution(predictors).mean.sum())

    groups = _group_collinear_predictors(base, other, changed_names)
    permutations = (
        list(itertools.permutations(groups)) if len(groups) <= _MAX_SHAPLEY_GROUPS else [groups, groups[::-1]]
    )
    contributions = dict.fromkeys(groups, 0.0)
    for permutation in permutations:
        applied_names: frozenset[str] = frozenset()
        for group in permutation:
            contributions[group] += (compute_total(applied_names.union(group)) - compute_total(applied_names)) / len(
                permutations
            )
            applied_names = applied_names.union(group)
    contributions_by_label = {
        " and ".join(group): contribution
        for group, contribution in contributions.items()
        if math.isfinite(contribution)
    }
    return Waterfall(base.name, other.name, base.fit.spec.response, compute_total(frozenset()), contributions_by_label)


def _can_change_alone(base: ScenarioInputs, other: ScenarioInputs, name: str) -> bool:
    """Return whether the model can forecast with only this predictor changed. A dropped collinear term may
    prevent it.
    """
    try:
        base.fit.predict_distribution(base.replace_columns({name: other.columns_by_name[name]}).get_predictors())
    except Error:
        return False
    return True


def _group_collinear_predictors(
    base: ScenarioInputs, other: ScenarioInputs, changed_names: list[str]
) -> tuple[tuple[str, ...], ...]:
    collinear_names = tuple(name for name in changed_names if not _can_change_alone(base, other, name))
    return (
        *((name,) for name in changed_names if name not in collinear_names),
        *([collinear_names] if collinear_names else []),
    )


def _has_different_values(first: PredictorFuture, second: PredictorFuture, step_count: int) -> bool:
    return bool(
        (first.values[:step_count] != second.values[:step_count]).any()
        or (first.uncertainty_scale != second.uncertainty_scale)[:step_count].any()
    )
