"""Sentences about scenarios: fill rules, extrapolation and goal seek."""

from collections.abc import Callable

from tsdesk.data.unit_types import PERCENT_UNITS, Unit
from tsdesk.data.units import format_value
from tsdesk.forecasting.fill import CalendarPattern, PredictorFuture
from tsdesk.forecasting.fill_rules import FILL_METHODS, get_short_cycle_name
from tsdesk.forecasting.goal_seek import Goal, GoalSolution
from tsdesk.forecasting.predictor_history import PredictorHistory
from tsdesk.forecasting.scenario import FillRule
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import format_count, format_list, format_number


def format_quantity(value: float, unit: Unit, significant_digits: int = 4) -> str:
    """Format `value` in the notation of `unit`, without trailing zeros."""
    if unit in PERCENT_UNITS:
        return f"{format_number(value * 100 if unit == 'fraction' else value, significant_digits)}%"
    return format_number(value, significant_digits) if unit == "number" else format_value(value, unit)


def _format_difference(value: float, unit: Unit, significant_digits: int = 4) -> str:
    return format_quantity(value, unit, significant_digits).replace("%", " percentage points")


def describe_rule(rule: FillRule, history: PredictorHistory) -> str:
    """Describe `rule` briefly, with its values in the column's unit."""
    frequency, unit = history.data.frequency, history.unit
    value_text = rule.value if isinstance(rule.value, str) else format_quantity(rule.value, unit)
    match rule.method, rule.value:
        case "last_cycle", _ if cycle := get_short_cycle_name(frequency):
            return f"Repeat the last {cycle}"
        case "constant", _:
            return f"Held at {value_text}"
        case "ramp", _:
            start = "" if rule.start is None else f" from {format_quantity(rule.start, unit)}"
            return f"Ramp{start} to {value_text} in {format_count(rule.periods, frequency.noun)}"
        case "growth", float() | int() as rate:
            return f"Growth of {format_number(rate)}% a {'year' if rule.yearly else frequency.noun}"
        case "scenario", float() | int() as amount if amount:
            size = f"{format_number(abs(amount))}%" if rule.percent else _format_difference(abs(amount), unit)
            return f"{rule.other} {'−' if amount < 0 else '+'} {size}"
        case "scenario", _ if rule.other:
            return f"As in {rule.other}"
    return FILL_METHODS[rule.method].name


def _describe_calendar_pattern(pattern: CalendarPattern) -> str:
    holidays = {
        "matched": f"{pattern.region} holidays" if pattern.region else "fixed dates",
        "unmatched": "no holidays",
        "not_applicable": "",
    }
    parts = [pattern.cycle_name, "weekdays" if pattern.has_weekday_pattern else "", holidays[pattern.holidays]]
    return f"Calendar: {', '.join(filter(None, parts))}"


def describe_fill_method(column: PredictorFuture) -> str:
    """Describe the source of the column's cells other than manual values."""
    method = column.fill_method
    if method.data_coverage == "full":
        return "From the data"
    pattern = method.calendar_pattern
    text = _describe_calendar_pattern(pattern) if pattern else describe_rule(method.rule, column.history)
    return f"Data, then {text[0].lower()}{text[1:]}" if method.data_coverage == "partial" else text


def describe_column_source(future: ScenarioInputs, column_name: str, typed_label: str = "Typed") -> str:
    """Return `describe_fill_method` with the count of manual values, or `typed_label` if all are manual."""
    typed_count = future.count_typed_cells(column_name)
    if typed_count == future.required_step_counts[column_name]:
        return typed_label
    text = describe_fill_method(future.columns_by_name[column_name])
    return f"{text}; {typed_count:,} typed" if typed_count else text


def describe_extrapolation(future: ScenarioInputs) -> str:
    """Return a sentence on the values outside the history's range, or an empty string if there are none."""
    parts = []
    for name, count in future.extrapolated_counts.items():
        history = future.columns_by_name[name].history
        value_range = " to ".join(format_quantity(limit, history.unit) for limit in history.value_range)
        parts.append(
            f"{name} is outside its past range ({value_range}) in {format_count(count, history.data.frequency.noun)}"
        )
    return f"{format_list(parts, max_count=3)}." if parts else ""


def describe_goal_solution(
    future: ScenarioInputs, goal: Goal, solution: GoalSolution, localize: Callable[[str], str]
) -> str:
    """Describe `solution`. `localize` converts a formatted number to the user's decimal mark."""
    unit, noun = future.fit.data.get_unit(goal.column), future.fit.data.frequency.noun
    if goal.change == "value":
        action = f"Hold {goal.column} at {localize(format_quantity(solution.value, unit, 5))}"
    else:
        size = abs(solution.value)
        amount = format_quantity(size, "percent", 5) if goal.change == "percent" else _format_difference(size, unit, 5)
        action = f"{'Raise' if solution.value >= 0 else 'Lower'} {goal.column} by {localize(amount)}"
    sentences = [f"{action} in every {noun}."]
    if solution.is_extrapolated:
        sentences.append("That is outside its past range, where the model may not hold.")
    if solution.missing_period_count:
        periods = format_count(solution.missing_period_count, noun)
        sentences.append(f"The total leaves out {periods} with no actual value or forecast.")
    return " ".join(sentences)
