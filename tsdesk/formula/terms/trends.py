"""Trends with knots, and interventions at given dates."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.formatting import format_list
from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext, Floats
from tsdesk.formula.definitions import MenuItem, Parameter, TermDefinition
from tsdesk.formula.effects import Effect
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_context import Factor, TermContext
from tsdesk.formula.term_dates import define_date_range, get_date_ranges, get_dates, get_row_span


@dataclass(frozen=True)
class PolynomialTrend(ColumnExpression):
    """t ** `power`, where t is 1 in `origin_row`."""

    power: int = 1
    origin_row: int = 0

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return (np.arange(start, stop) + 1.0 - self.origin_row) ** self.power


@dataclass(frozen=True)
class Ramp(ColumnExpression):
    """Zero up to `first_row`, then rising by 1 per row up to `last_row`."""

    first_row: int
    last_row: float = np.inf

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return np.clip(np.arange(float(start), stop), self.first_row, self.last_row) - self.first_row


@dataclass(frozen=True)
class RowIndicator(ColumnExpression):
    """1 in each inclusive range of rows in `spans`."""

    spans: tuple[tuple[int, float], ...]

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        values = np.zeros(stop - start)
        for first, last in self.spans:
            values[max(first - start, 0) : int(max(min(last + 1, stop) - start, 0))] = 1
        return values


def _fit_trend(call: Call, context: TermContext) -> list[Factor]:
    origin_row = next((get_row_span(date, context.data)[0] for date in get_dates(call, "origin")), 0)
    factors = [
        Factor("trend()" + f"^{power}" * (power > 1), PolynomialTrend(power, origin_row), call, "trend")
        for power in range(1, call.get_value("degree", 1) + 1)
    ]
    for knot in get_dates(call, "knots"):
        factors.append(Factor(f"trend() after {knot.value}", Ramp(get_row_span(knot, context.data)[0]), call, "trend"))
    return factors


def _get_event_rows(call: Call, data: Dataset, is_permanent: bool) -> tuple[tuple[int, float], ...]:
    spans = []
    for start, end in get_date_ranges(call, data.frequency):
        first, last = get_row_span(start, data)
        spans.append((first, get_row_span(end, data)[1] if end else np.inf if is_permanent else last))
    return tuple(spans)


def _fit_indicator(call: Call, context: TermContext, is_permanent: bool) -> list[Factor]:
    return [Factor(str(call), RowIndicator(_get_event_rows(call, context.data, is_permanent)), call, "event")]


def _fit_ramp(call: Call, context: TermContext) -> list[Factor]:
    return [Factor(str(call), Ramp(*_get_event_rows(call, context.data, is_permanent=True)[0]), call, "event")]


def _interpret_slope(effect: Effect) -> str:
    expression, frequency = effect.column.column_expression, effect.data.frequency
    if isinstance(expression, Ramp):
        start = frequency.format_label(effect.data.get_periods(expression.first_row, expression.first_row + 1)[0])
        until = "".join(f" until {end}" for end in effect.call.get_values("end"))
        change = effect.format_change(effect.estimate)
        return f"After {start}, the slope changes by {change} per {frequency.noun}{until}."
    if not isinstance(expression, PolynomialTrend):
        return ""
    if expression.power > 1:
        return f"Bends the trend {'downwards' if effect.estimate < 0 else 'upwards'} as time goes on."
    is_nonlinear = sum(column.group == "trend" for column in effect.columns) > 1
    return f"{effect.outcome} each {frequency.noun}{', at first' * is_nonlinear}."


def _interpret_indicator(open_ended_template: str, effect: Effect) -> str:
    starts, ends = (format_list(effect.call.get_values(name)) for name in ("start", "end"))
    return f"{f'From {starts} to {ends}' if ends else open_ended_template.format(starts)}, {effect.outcome}."


def _get_trend_title(call: Call) -> str:
    degree = call.get_value("degree", 1)
    return {1: "Trend", 2: "Curved trend"}.get(degree, f"Trend of degree {degree}")


# fmt: off
TREND = TermDefinition(
    "trend", "trend", "Trend", "A steady rise or fall. A higher degree curves it; it changes slope at each knot.",
    'trend(knots = "2001 Q1")',
    (Parameter("knots", "dates", "Bends at", "No bends", is_keyword_only=True, add_label="Add a bend",
               phrase=lambda call: f"bending at {format_list(call.get_values('knots'), max_count=2)}"),
     Parameter("degree", "whole", "Degree", "1 (straight)", is_keyword_only=True, limits=(1, 5)),
     Parameter("origin", "date", "Counts from", "The first period", is_keyword_only=True, phrase="from {}")),
    _fit_trend, interpret=_interpret_slope, get_title=_get_trend_title,
    build_menu_items=lambda context: [MenuItem(adds_directly=not context.is_in_spec),
                                      MenuItem({"knots": context.date}, "Trend with bends")])

DEFINITIONS = [
    TREND,
    TermDefinition("spike", "event", "One-off", "An outlier or a strike: an effect in one period, or until an end.",
          'spike("2020-04")', define_date_range("That period only"), partial(_fit_indicator, is_permanent=False),
          ("pulse", "outlier"), interpret=partial(_interpret_indicator, "In {}")),
    TermDefinition("step", "event", "Level shift", ("A shift in level from a date onwards, or "
"until an end."), 'step("2020-04")',
          define_date_range("For good"), partial(_fit_indicator, is_permanent=True),
          interpret=partial(_interpret_indicator, "From {} on")),
    TermDefinition("ramp", "event", "Slope change", "A change in slope after a date. With an end, it levels off there.",
          'ramp("2020-04")', define_date_range("For good", "date"), _fit_ramp, interpret=_interpret_slope),
]
