"""Names of conditions, and sentences on how a model treats them."""

from collections.abc import Iterable

from tsdesk.formatting import format_list
from tsdesk.formula.exclusions import is_recurring
from tsdesk.selection.conditions.records import Condition, ConditionKind

_TITLES = {
    ConditionKind.LEADING_ZEROS: "Before launch",
    ConditionKind.DISCONTINUED: "Discontinued",
    ConditionKind.INTERMITTENT: "Intermittent demand",
    ConditionKind.OFF_SEASON: "Off season",
    ConditionKind.CLOSED_DAYS: "Closed",
    ConditionKind.CLOSED_HOURS: "Closed",
    ConditionKind.OUTLIER: "Outlier",
    ConditionKind.STOCK_OUT: "Stock-out or outage",
    ConditionKind.CLOSURE: "Closure",
}


def get_condition_title(condition: Condition) -> str:
    if condition.kind is None:
        return "Closed" if condition.exclusion and condition.exclusion.is_closed else "Excluded"
    return _TITLES[condition.kind]


def format_condition(condition: Condition) -> str:
    """Return a short label, such as "Outlier: 2024-04"."""
    return get_condition_title(condition) + (f": {condition.periods}" if condition.periods else "")


def describe_conditions(conditions: Iterable[Condition]) -> list[str]:
    """Return one sentence for each group of conditions that have the same title and treatment."""
    groups: dict[tuple[str, str], list[str]] = {}
    for condition in conditions:
        groups.setdefault((get_condition_title(condition), _describe_treatment(condition)), []).append(
            condition.periods
        )
    return [
        f"{title} ({format_list(periods)}): {treatment}." if any(periods) else f"{title}: {treatment}."
        for (title, treatment), periods in groups.items()
    ]


def _describe_treatment(condition: Condition) -> str:
    if condition.exclusion is None:
        return "forecast by models for series with many zeros"
    if condition.exclusion.is_closed:
        return "forecast as zero"
    return "forecast as the preceding value" if is_recurring(condition.exclusion) else "left out of the fit"
