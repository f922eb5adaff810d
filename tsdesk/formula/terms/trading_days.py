"""Counts of the days in each month, quarter or year."""

from dataclasses import dataclass

import numpy as np

from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext, Floats
from tsdesk.formula.definitions import MenuContext, MenuItem, Parameter, TermDefinition
from tsdesk.formula.effects import Effect
from tsdesk.formula.name_matching import WEEKDAYS
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_context import Factor, TermContext
from tsdesk.formula.term_dates import get_day_bounds

_SUPPORTED_UNITS = ("month", "period")


@dataclass(frozen=True)
class DayCount(ColumnExpression):
    """The weighted count of each row's days. `weights` run from Monday to Sunday."""

    weights: tuple[float, ...]

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        starts, stops = get_day_bounds(context, start, stop)
        total = np.zeros(stop - start)
        for weekday, weight in zip(WEEKDAYS, self.weights, strict=True):
            if weight:
                total += weight * np.busday_count(starts, stops, weekmask=weekday)
        return total


def _build_factor(
    label: str, weights: tuple[float, ...], call: Call, context: TermContext, weekday: str = ""
) -> Factor:
    if (frequency := context.frequency).unit not in _SUPPORTED_UNITS:
        advice = ' For the day of the week, use season("week").' if "week" in frequency.seasonal_periods else ""
        raise call.build_error(
            f"{call.function}() is for monthly, quarterly or yearly data; this is {frequency}.{advice}"
        )
    return Factor(label, DayCount(weights), call, "calendar", subscript=weekday)


def _fit_trading_days(call: Call, context: TermContext) -> list[Factor]:
    if call.get_value("type") == "weekday":
        return [_build_factor(str(call), (1, 1, 1, 1, 1, -2.5, -2.5), call, context)]
    return [
        _build_factor(
            f"trading_days[{day}]", (*(float(other == day) for other in WEEKDAYS[:6]), -1), call, context, day
        )
        for day in WEEKDAYS[:6]
    ]


def _interpret_trading_days(effect: Effect) -> str:
    if effect.column.subscript:
        return f"For each {effect.column.subscript} in place of a Sunday, {effect.outcome}."
    return f"For each weekday in place of a weekend day, {effect.format_outcome(3.5 * effect.estimate)}."


def _is_supported(context: MenuContext) -> bool:
    return context.data.frequency.unit in _SUPPORTED_UNITS


# fmt: off
DEFINITIONS = [
    TermDefinition("trading_days", "calendar", "Trading days",
          "How many of each weekday a period has, against Sundays; or weekdays against weekends.",
          'trading_days("weekday")',
          (Parameter("type", "choice", "Compare", "Each day with Sunday",
                     choices=(("each", "Each day with Sunday"), ("weekday", "Weekdays with weekends")),
                     phrase=lambda call: "weekdays" if call.get_value("type") == "weekday" else ""),),
          _fit_trading_days, interpret=_interpret_trading_days, menu="Pattern",
          build_menu_items=lambda context: [MenuItem(is_enabled=_is_supported(context))]),
    TermDefinition("days_in_period", "calendar", "Length of period", ("The number of days in each month, "
"quarter or year."),
          "days_in_period()", (), lambda call, context: [_build_factor(str(call), (1,) * 7, call, context)],
          ("days_in_month",), interpret=lambda effect: f"For each extra day in the period, {effect.outcome}.",
          is_centered=True, menu="Pattern",
          build_menu_items=lambda context: [MenuItem(is_enabled=_is_supported(context), adds_directly=True)]),
]
