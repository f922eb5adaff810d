"""A sentence for each regression coefficient, allowing for the transforms of the response and the predictor."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import partial

import numpy as np

from tsdesk.analysis.inference.lag_effects import LagTotal
from tsdesk.analysis.inference.seasonal_effects import SeasonalEffect
from tsdesk.analysis.inference.spline_effects import SplineEffect, get_spline_basis
from tsdesk.formatting import format_count, format_list, format_number
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.effects import Effect
from tsdesk.formula.syntax import (
    Binary,
    Call,
    Name,
    Node,
    evaluate_constant,
    format_plain,
    is_condition,
    strip_identity,
)
from tsdesk.formula.term_registry import get_term
from tsdesk.formula.terms.seasons import FourierBasis
from tsdesk.models.base import FittedModel
from tsdesk.models.equations import describe_lag_weight
from tsdesk.models.linear_predictor import LinearPredictorFit
from tsdesk.presentation.text.effect_sizes import RECENT_ROW_COUNT, describe_effect, format_effect
from tsdesk.presentation.text.spline_effects import describe_spline_shape

# Limits the search for related columns, which would otherwise be quadratic in the column count.
_MAX_RELATED_COLUMNS = 50


class CoefficientInterpreter:
    """`estimates` maps coefficient names to values."""

    def __init__(self, model: LinearPredictorFit, estimates: Mapping[str, float]) -> None:
        self._model, self._estimates, self._noun = model, estimates, model.data.frequency.noun
        self._columns = [column for column in model.design.columns if column.name in estimates]
        self._estimates_by_series = {column.column_expression: estimates[column.name] for column in self._columns}
        self._response_lag_count = sum(bool(column.response_lag) for column in self._columns)
        self._columns_by_input: dict[str, list[DesignColumn]] = defaultdict(list)
        for column in self._columns:
            for name in _get_input_names(column):
                self._columns_by_input[name].append(column)

    def interpret_coefficients(
        self, seasonal_effects: Iterable[SeasonalEffect], spline_effects: Iterable[SplineEffect]
    ) -> dict[str, str]:
        """Return the sentences by coefficient name. The columns of a seasonal or spline effect share one."""
        sentences: dict[str, str] = {}
        for curve in spline_effects:
            sentence = describe_spline_shape(self._model, curve) + self._describe_curve_modifiers(curve)
            sentences |= dict.fromkeys(curve.column_names, f"{sentence}.")
        for effect in seasonal_effects:
            sentences |= dict.fromkeys(effect.column_names, self._interpret_seasonal_effect(effect))
        for column in self._columns:
            if column.name not in sentences:
                sentences[column.name] = self._interpret_column(column, self._estimates[column.name])
        for implied in self._model.design.implied:
            if implied.name in self._estimates:
                outcome = describe_effect(self._model, self._estimates[implied.name])
                expression = next(column.expression for column in self._columns if column.name in implied.columns)
                condition = _describe_level(expression, implied.level)
                sentences[implied.name] = f"{condition}, {outcome} than the average of all levels."
        return sentences

    def interpret_total(self, total: LagTotal, estimate: float) -> str:
        first_column = total.columns[0]
        if first_column.level is not None or not first_column.sources or first_column.factors:
            return (
                f"Over all its lags, {describe_effect(self._model, estimate)}{' in the long run' * total.is_long_run}."
            )
        timing = f" after {format_count(max(column.lag for column in total.columns), self._noun)}"
        if self._response_lag_count:
            timing = " in the long run" if total.is_long_run else " before any knock-on effect"
        return self._interpret_slope(first_column, estimate, timing, "lasting ")

    def _interpret_seasonal_effect(self, effect: SeasonalEffect) -> str:
        change, increment, cycle = describe_seasonal_change(self._model, effect)
        minimum, maximum = (format_effect(self._model, increment * f(effect.estimates)) for f in (np.min, np.max))
        response, suffix = self._model.spec.response, self._describe_related_terms(effect.variable, effect.column_names)
        return f"Over {cycle}, the effect of {change} on {response} ranges from {minimum} to {maximum}{suffix}."

    def _describe_curve_modifiers(self, curve: SplineEffect) -> str:
        """Name the other terms that change with the input of `curve`. Its own interactions apply only elsewhere."""
        excluded_names = {*curve.column_names}
        if curve.conditions:
            excluded_names |= {
                column.name
                for column in self._columns
                if all(
                    f.level is not None or f.expression == curve.variable.expression
                    for f in column.factors or (column,)
                )
            }
        return self._describe_related_terms(curve.variable, excluded_names)

    def _interpret_column(self, column: DesignColumn, estimate: float) -> str:
        model, timing = self._model, f" {format_count(column.lag, self._noun)} later" if column.lag else ""
        if column.response_lag:
            is_only_lag = self._response_lag_count == 1
            subject = f"{'a change in ' * is_only_lag}{model.spec.response}"
            return describe_lag_weight(subject, estimate, column.response_lag, self._noun, is_only_lag)
        if any(map(get_spline_basis, column.factors)):
            return f"Part of {column.term}, whose coefficients together vary the shape of the curve."
        if any(isinstance(factor.column_expression, FourierBasis) for factor in column.factors):
            return f"Part of {column.term}, whose coefficients together vary the shape of the seasonal wave."
        if column.factors:
            return self._interpret_interaction(column, estimate)
        if column.level is not None:
            return self._interpret_level(column, estimate, timing)

        def format_outcome(effect: float) -> str:
            return describe_effect(model, effect) + timing

        return (
            Effect(
                column,
                self._columns,
                self._estimates_by_series,
                model.data,
                format_outcome,
                partial(format_effect, model),
            ).interpret()
            or self._interpret_square(column, estimate)
            or self._interpret_slope(column, estimate, timing)
        )

    def _interpret_interaction(self, column: DesignColumn, estimate: float) -> str:
        model, operands = self._model, column.expression.children
        numeric_operands = [operand for operand in operands if not self._is_categorical(operand)]
        if any(factor.subscript for factor in column.factors):
            return self._interpret_subscripted_interaction(column, estimate)
        if not numeric_operands:
            return (
                f"In the combination {column.level}, {describe_effect(model, estimate)} than the other terms make it."
            )
        variable = numeric_operands[0]
        moderator = next(operand for operand in operands if operand is not variable)
        increment = _choose_increment(model, variable)
        rise, effect = f"a rise of {format_number(increment)} in {format_plain(variable)}", estimate * increment
        if len(numeric_operands) == 2:
            moderator_increment = _choose_increment(model, moderator)
            return (
                f"For a rise of {format_number(moderator_increment)} in {format_plain(moderator)}, the effect of "
                f"{rise} changes by {format_effect(model, effect * moderator_increment)}."
            )
        is_true_condition = is_condition(moderator) and column.level == "TRUE"
        condition = f"When {moderator}" if is_true_condition else _describe_level(moderator, column.level)
        if any(other.expression == variable for other in self._columns):
            return f"{condition}, the effect of {rise} changes by {format_effect(model, effect)}."
        return f"{condition}, for {rise}, {describe_effect(model, effect)}."

    def _interpret_subscripted_interaction(self, column: DesignColumn, estimate: float) -> str:
        """Interpret an interaction with one column of a term such as holidays(each = TRUE)."""
        variable = next(factor for factor in column.factors if factor.subscript)
        moderators = [factor for factor in column.factors if factor is not variable]
        condition = f"For a rise of 1 in {':'.join(factor.name for factor in moderators)}"
        if len(moderators) == 1 and moderators[0].level is not None and not moderators[0].lag:
            condition = _describe_level(moderators[0].expression, moderators[0].level)
        verb = "changes by" if variable.name in self._estimates else "is"
        return f"{condition}, the effect of {variable.name} {verb} {format_effect(self._model, estimate)}."

    def _is_categorical(self, expression: Node) -> bool:
        if isinstance(expression, Name):
            return bool(self._model.data.frame[expression.name].dtype != float)
        return is_condition(expression) or get_term(expression).is_categorical

    def _interpret_level(self, column: DesignColumn, estimate: float, timing: str) -> str:
        model, expression = self._model, column.expression
        outcome, suffix = describe_effect(model, estimate) + timing, self._describe_related_terms(column)
        if column.level == "TRUE" and column.coding == "baseline":
            return f"When {expression}{'' if is_condition(expression) else ' is true'}, {outcome}{suffix}."
        condition = _describe_level(expression, column.level)
        if column.coding == "sum":
            return f"{condition}, {outcome} than the average of all levels{suffix}."
        # A dropped level has no coefficient, so it is part of the baseline.
        baseline_levels = [*filter(None, [column.baseline])] + [
            str(other.level)
            for other in model.design.columns
            if other.level is not None
            and other.name not in self._estimates
            and (other.expression, other.lag) == (expression, column.lag)
        ]
        if not baseline_levels:
            level = format_number(float(model.link.invert_values(estimate)))
            return f"{condition}, {model.spec.response} is {level} if every other term is zero."
        levels = format_list(baseline_levels, 3, "or")
        baseline = (
            _describe_level(expression, levels) if get_term(expression).is_seasonal_factor else f"When it is {levels}"
        )
        return f"{condition}, {outcome} than {baseline[0].lower()}{baseline[1:]}{suffix}."

    def _interpret_square(self, column: DesignColumn, estimate: float) -> str:
        power = strip_identity(column.expression)
        if (
            not (isinstance(power, Binary) and power.operator == "^" and evaluate_constant(power.right) == 2)
            or estimate == 0
        ):
            return ""
        curvature = f"Bends the effect of {power.left} {'downwards' if estimate < 0 else 'upwards'}"
        related_columns = self._find_related_columns(column)
        if [other.expression for other in related_columns] != [power.left]:
            return f"{curvature}."
        vertex = format_number(-self._estimates[related_columns[0].name] / (2 * estimate), 3)
        extremum = "highest" if estimate < 0 else "lowest"
        return f"{curvature}: {self._model.spec.response} is {extremum} where it is {vertex}."

    def _interpret_slope(self, column: DesignColumn, estimate: float, timing: str, qualifier: str = "") -> str:
        model, expression = self._model, strip_identity(column.expression)
        link, suffix = model.link, self._describe_related_terms(column)
        if isinstance(expression, Call) and (change := get_term(expression).get_unit_change(expression)):
            if change.elasticity is not None and link.lam == 0 and not link.shift:
                suffix = f" (an elasticity of {format_number(estimate * change.elasticity / link.gain, 3)}){suffix}"
            return f"{change.describe(qualifier)}, {describe_effect(model, estimate * change.size)}{timing}{suffix}."
        increment, name = _choose_increment(model, expression), format_plain(expression)
        outcome = describe_effect(model, estimate * increment) + timing
        if not qualifier and _is_indicator(model, expression):
            return f"When {name} is 1, {outcome} than when it is 0{suffix}."
        return f"For a {qualifier}rise of {format_number(increment)} in {name}, {outcome}{suffix}."

    def _find_related_columns(self, column: DesignColumn) -> list[DesignColumn]:
        """Return the other terms' columns that share an input and the lag, and so change together with `column`."""
        return [
            other
            for name in _get_input_names(column)
            for other in self._columns_by_input[name][:_MAX_RELATED_COLUMNS]
            if other.lag == column.lag and other.expression != column.expression
        ]

    def _describe_related_terms(self, column: DesignColumn, excluded_names: Container[str] = ()) -> str:
        columns = [other for other in self._find_related_columns(column) if other.name not in excluded_names]
        names = [other.name if other.term == column.term else other.term for other in columns]
        return f", before adding {format_list(dict.fromkeys(names), 2)}" if names else ""


def describe_seasonal_change(model: FittedModel, effect: SeasonalEffect) -> tuple[str, float, str]:
    """Return the change in the variable as text and as a multiple of its column, and the name of the cycle."""
    variable, frequency = effect.variable, model.data.frequency
    cycles = (
        f"the {name}"
        for name, period in frequency.seasonal_periods.items()
        if math.isclose(period, effect.seasonal_period)
    )
    cycle = next(cycles, f"each {format_number(effect.seasonal_period)} {frequency.noun}s")
    if variable.level is not None or variable.group in ("event", "calendar"):
        return variable.name, 1.0, cycle
    increment = _choose_increment(model, variable.expression)
    name = variable.name if variable.lag else format_plain(variable.expression)
    return f"a rise of {format_number(increment)} in {name}", increment, cycle


def _choose_increment(model: FittedModel, expression: Node) -> float:
    """Return 1, or a power of 10 near half the column's range if that range is below 1 or above 2,000."""
    value_range = float(np.ptp(values)) if len(values := _get_recent_values(model, expression)) else 0.0
    return 1.0 if value_range == 0 or 1 <= value_range <= 2000 else 10.0 ** math.floor(math.log10(value_range / 2))


def _is_indicator(model: FittedModel, expression: Node) -> bool:
    return set(np.unique(_get_recent_values(model, expression))) == {0, 1}


def _get_recent_values(model: FittedModel, expression: Node) -> np.ndarray:
    """Return a data column's latest observed values, or an empty array if `expression` is not a column name."""
    if not isinstance(expression, Name):
        return np.empty(0)
    values: np.ndarray = model.data.frame[expression.name].to_numpy()[: model.row_count][-RECENT_ROW_COUNT:]
    return values[np.isfinite(values)]


def _get_input_names(column: DesignColumn) -> tuple[str, ...]:
    """Return the data columns and seasonal factors that `column` is computed from."""
    return (*column.sources, *(str(node) for node in column.expression.walk() if get_term(node).is_seasonal_factor))


def _describe_level(expression: Node, level: str | None) -> str:
    """Return text such as "In Feb" or "When Day is Weekend"."""
    return get_term(expression).describe_level(expression, str(level))
