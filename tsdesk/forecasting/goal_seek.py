"""Goal seek: the value of one predictor at which a total reaches a target."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tsdesk.errors import Error
from tsdesk.forecasting.aggregation import aggregate_forecast
from tsdesk.forecasting.fill import PredictorFuture, apply_scenario_offset
from tsdesk.forecasting.scenario import FillRule
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.forecasting.totals import build_aggregation_periods, get_default_span
from tsdesk.formatting import format_list, format_number, format_percent

GoalChangeKind = Literal["value", "amount", "percent"]

# Offsets that bracket a root on each side of the current value, in multiples of the history's range.
_BRACKET_OFFSETS = np.concatenate((np.linspace(0, 1, 9), 2.0 ** np.arange(1, 21)))


@dataclass(frozen=True)
class Goal:
    """Make the total for `period` (the first if None) reach `target` by changing `column` in every future period.

    `change` selects a constant value, an added amount or a percentage. Without `probability` the mean of the total
    equals `target`; with it, the total is at least `target` with that probability.
    """

    column: str
    target: float
    by: str | None = None
    period: str | None = None
    change: GoalChangeKind = "value"
    probability: float | None = None


@dataclass(frozen=True)
class GoalSolution:
    """`rule` fills the column in a copy of the scenario. `is_extrapolated` is true if it leaves the history's range.

    `missing_period_count` counts the periods of the total that have neither an actual value nor a forecast.
    """

    value: float
    rule: FillRule
    period: str
    is_extrapolated: bool
    missing_period_count: int


def solve_goal(future: ScenarioInputs, goal: Goal) -> GoalSolution:
    """Return the solution of `goal` that is nearest to the scenario's current value."""
    column_future = _validate_goal(future, goal)
    periods = build_aggregation_periods(
        future.fit, future.horizon, goal.by or get_default_span(future.fit.data.frequency)
    )
    period_index = periods.find_index(goal.period)
    start_step, stop_step = periods.step_ranges[period_index]

    def compute_total(value: float) -> float:
        candidate = future.replace_columns(
            {goal.column: _apply_goal_rule(column_future, _build_rule(future, goal, value))}
        )
        forecast = future.fit.predict_distribution(candidate.get_predictors())
        if goal.probability is None:
            return float(periods.actual_totals[period_index] + forecast.mean[start_step:stop_step].sum())
        return float(
            periods.actual_totals[period_index]
            + aggregate_forecast(forecast, periods.step_ranges[period_index : period_index + 1]).compute_quantile(
                1 - goal.probability
            )[0]
        )

    low, high = column_future.history.value_range
    step_count = future.required_step_counts[goal.column]
    initial_value = float(column_future.values[:step_count].mean()) if goal.change == "value" else 0.0
    width = 100.0 if goal.change == "percent" else (high - low) or abs(high) or 1.0
    root_finder = _RootFinder(compute_total, goal.target)
    value = root_finder.find_nearest_root(initial_value, width)
    if value is None:
        raise _build_unreachable_error(goal, periods.labels[period_index], root_finder.evaluations)
    rule = _build_rule(future, goal, value)
    is_extrapolated = bool(_apply_goal_rule(column_future, rule).extrapolation_mask[:step_count].any())
    return GoalSolution(
        value, rule, periods.labels[period_index], is_extrapolated, int(periods.missing_counts[period_index])
    )


class _RootFinder:
    def __init__(self, compute_total: Callable[[float], float], target: float) -> None:
        self._compute_total, self._target = compute_total, target
        self.evaluations: dict[float, float] = {}

    def find_nearest_root(self, initial_value: float, width: float) -> float | None:
        for inner_offset, outer_offset in zip(_BRACKET_OFFSETS[:-1] * width, _BRACKET_OFFSETS[1:] * width, strict=True):
            roots = [
                self._find_root(initial_value + sign * inner_offset, initial_value + sign * outer_offset)
                for sign in (1, -1)
            ]
            if valid_roots := [root for root in roots if root is not None]:
                return min(valid_roots, key=lambda root: abs(root - initial_value))
        return self._find_root_near_extremum(initial_value)

    def _compute_residual(self, value: float) -> float:
        if value not in self.evaluations:
            try:
                with np.errstate(all="ignore"):
                    self.evaluations[value] = self._compute_total(value)
            except Error:  # such as the log of a negative value
                self.evaluations[value] = math.nan
        return self.evaluations[value] - self._target

    def _find_root(self, near: float, far: float) -> float | None:
        from scipy.optimize import brentq

        if self._compute_residual(near) == 0:
            return float(near)
        # Bisect towards the boundary of the model's domain.
        for _ in range(60):
            if not math.isfinite(self._compute_residual(near)) or math.isfinite(self._compute_residual(far)):
                break
            middle = (near + far) / 2
            near, far = (
                (middle, far) if self._compute_residual(middle) * self._compute_residual(near) > 0 else (near, middle)
            )
        if not self._compute_residual(near) * self._compute_residual(far) <= 0:
            return None
        root = float(brentq(self._compute_residual, near, far, xtol=1e-12 * abs(far - near) or 1e-300, disp=False))
        # A condition on the predictor makes the total discontinuous, so a sign change need not be a root.
        return (
            root
            if abs(self._compute_residual(root))
            <= 1e-6 * abs(self._compute_residual(far) - self._compute_residual(near))
            else None
        )

    def _find_root_near_extremum(self, initial_value: float) -> float | None:
        """Find a root near a local extremum that lies between two evaluated values."""
        from scipy.optimize import minimize_scalar

        values = sorted(value for value, total in self.evaluations.items() if math.isfinite(total))
        closest_index = min(
            range(len(values)), key=lambda closest_index: abs(self._compute_residual(values[closest_index])), default=0
        )
        if not 0 < closest_index < len(values) - 1:
            return None
        sign, bounds = (
            np.sign(self._compute_residual(values[closest_index])),
            (values[closest_index - 1], values[closest_index + 1]),
        )
        extremum = float(minimize_scalar(lambda value: sign * self._compute_residual(value), bounds=bounds).x)
        return self._find_root(bounds[initial_value > extremum], extremum)


def _validate_goal(future: ScenarioInputs, goal: Goal) -> PredictorFuture:
    numeric_names = [name for name, column_future in future.columns_by_name.items() if column_future.history.is_numeric]
    if goal.column not in numeric_names:
        advice = f"Choose {format_list(numeric_names, conjunction='or')}." if numeric_names else "Add one to the model."
        raise Error(
            f"Goal seek needs a predictor of numbers that the forecast reads, and {goal.column} is not. {advice}",
            code="invalid_goal_predictor",
        )
    if not math.isfinite(goal.target):
        raise Error("The target must be a number.", code="invalid_goal_target")
    if goal.probability is not None and not 0.01 <= goal.probability <= 0.99:
        raise Error(
            f"A chance of {format_percent(goal.probability)} cannot be sought. Give one from 1% to 99%.",
            code="invalid_goal_probability",
        )
    future.get_forecast()
    return future.columns_by_name[goal.column]


def _build_rule(future: ScenarioInputs, goal: Goal, value: float) -> FillRule:
    if goal.change == "value":
        return FillRule("constant", float(value))
    return FillRule("scenario", float(value), other=future.name, percent=goal.change == "percent")


def _apply_goal_rule(column_future: PredictorFuture, rule: FillRule) -> PredictorFuture:
    if rule.method == "scenario":
        return apply_scenario_offset(column_future, rule)
    return replace(
        column_future,
        values=np.full_like(column_future.values, rule.value),
        uncertainty_scale=np.zeros_like(column_future.uncertainty_scale),
    )


def _build_unreachable_error(goal: Goal, period: str, evaluations: dict[float, float]) -> Error:
    totals = [total for total in evaluations.values() if math.isfinite(total)]
    if len(totals) < 2:
        message = f"The model cannot forecast with {goal.column} changed on its own. Choose another predictor."
        return Error(message, code="goal_predictor_constrained")
    if math.isclose(min(totals), max(totals), rel_tol=1e-12):
        message = f"{goal.column} has no effect on the total for {period}. Choose a later period or another predictor."
        return Error(message, code="goal_predictor_ineffective")
    closest = min(totals, key=lambda total: abs(total - goal.target))
    return Error(
        f"No value of {goal.column} brings the total for {period} to {format_number(goal.target)}. "
        f"The closest it comes is {format_number(closest)}. Change the target, or choose another predictor.",
        code="goal_unreachable",
    )
