"""The suggested values of a parameter, for the builder's lists and for completion."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import DAILY
from tsdesk.formula.categories import MAX_OPTIONS, list_categories
from tsdesk.formula.definitions import Parameter
from tsdesk.formula.response_lags import uses_response
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Call, Node, Text, find_names, quote_name

_DAMPING_FACTORS = ("0.8", "0.85", "0.9", "0.95", "0.98")
_SMOOTHING_WEIGHTS = ("0.05", "0.1", "0.2", "0.3", "0.5", "0.7", "0.9")


class FieldOption(NamedTuple):
    """A display `label` and its spec `text`."""

    label: str
    text: str


def build_text_options(values: list[str] | tuple[str, ...]) -> list[FieldOption]:
    return [FieldOption(value, str(Text(value))) for value in values]


def list_thresholds(column: str, data: Dataset) -> list[str]:
    """Return a numeric column's distinct values if it has few, or else up to 50 round numbers across its range."""
    distinct_values = list_categories(column, data)
    if distinct_values or column not in data.frame:
        return distinct_values
    low, high = data.frame[column].min(), data.frame[column].max()
    if not low < high:
        return []
    step = 10 ** np.floor(np.log10((high - low) / 5))
    return [f"{count * step:.12g}" for count in range(int(np.ceil(low / step)), int(high // step) + 1)]


def list_dates(data: Dataset) -> list[str]:
    """Return the latest periods and some future ones. For long sub-daily data, return days."""
    row_count, frequency = len(data.frame), data.frequency
    if row_count > MAX_OPTIONS and frequency.unit == "second":
        steps = np.arange(-min(MAX_OPTIONS, int(row_count * frequency.seconds / DAILY.seconds)), 31)
        return DAILY.format_labels(DAILY.shift_period(data.frame.index[-1].tz_localize(None).normalize(), steps))
    future_count = int(min(max(2 * frequency.seasonal_periods.get("year", 5), 10), 400))
    return frequency.format_labels(data.get_periods(max(row_count - MAX_OPTIONS, 0), row_count + future_count))


def list_series_options(spec: Spec, data: Dataset, edited_term: Node | None) -> list[FieldOption]:
    """Return the predictor columns, then the other calls of them in `spec`, so that the builder can nest calls."""
    calls = [
        str(term)
        for term in spec.terms
        if isinstance(term, Call) and term != edited_term and find_names(term) and not uses_response(term, spec)
    ]
    columns = [FieldOption(column, quote_name(column)) for column in data.frame.columns if column != spec.response]
    return columns + [FieldOption(text, text) for text in calls]


def list_parameter_options(parameter: Parameter, data: Dataset, arguments: Mapping[str, str]) -> list[FieldOption]:
    """`arguments` holds the call's other arguments, without quotation marks."""
    if parameter.get_choices or parameter.choices:
        labels = parameter.get_choices(data, arguments) if parameter.get_choices else dict(parameter.choices)
        return [FieldOption(label, str(Text(value))) for value, label in labels.items()]
    if parameter.kind == "numbers":
        return [FieldOption(value, value) for value in list_thresholds(arguments.get("x", ""), data)]
    if parameter.kind == "wholes":
        low, high = map(int, parameter.limits)
        if parameter.is_multiple_choice:
            return [FieldOption(str(value), str(value)) for value in range(low, high + 1)]
        single = [FieldOption(str(value), str(value)) for value in range(low, min(high, 12) + 1)]
        return single + [
            FieldOption(f"{low} to {value}", f"{low}:{value}") for value in range(low + 1, min(high, 4) + 1)
        ]
    if parameter.kind in ("date", "dates"):
        return build_text_options(list_dates(data))
    numbers = parameter.suggestions or (_DAMPING_FACTORS if parameter.name == "phi" else _SMOOTHING_WEIGHTS)
    return {
        "series": [FieldOption(column, quote_name(column)) for column in data.frame.columns],
        "period": [FieldOption(cycle.capitalize(), str(Text(cycle))) for cycle in data.frequency.seasonal_periods],
        "flag": [FieldOption("Yes", "TRUE"), FieldOption("No", "FALSE")],
        "number": [FieldOption(value, value) for value in numbers],
    }.get(parameter.kind, [])
