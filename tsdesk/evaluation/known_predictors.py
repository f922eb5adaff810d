"""Which predictors a backtest takes as known: those whose future values the real forecast is given."""

from collections.abc import Iterable
from dataclasses import replace

from tsdesk.data.dataset import Dataset
from tsdesk.forecasting.scenario import Scenario, get_period_keys
from tsdesk.models.training_data import count_history_rows

# One or two future rows only indicate a column that is published earlier than the response.
_MIN_FUTURE_ROWS = 3
# The fill rules whose values the user states. The others extrapolate the history.
_STATED_FILL_METHODS = ("constant", "ramp", "growth", "scenario")


def is_known_in_advance(data: Dataset, column: str, row_count: int, horizon: int = _MIN_FUTURE_ROWS) -> bool:
    """Return whether `column` is marked as known in advance, or has values for the first rows after `row_count`."""
    required_count = min(horizon, _MIN_FUTURE_ROWS)
    future_values = data.frame[column].iloc[row_count : row_count + required_count]
    return column in data.known_predictors or future_values.count() == required_count


def find_scenario_predictors(
    data: Dataset, scenarios: Iterable[Scenario], response: str, horizon: int
) -> frozenset[str]:
    """Return the columns for which a scenario states a value in the `horizon` periods after the end of `response`."""
    if not data.frame[response].count():
        return frozenset()
    row_count = count_history_rows(data, response)
    period_keys = set(get_period_keys(data.get_periods(row_count, row_count + horizon)).tolist())
    names = set()
    for scenario in scenarios:
        names |= {name for name, rule in scenario.rules if rule.method in _STATED_FILL_METHODS}
        for name in (manual_values.column for manual_values in scenario.typed):
            cells = scenario.get_cells(name, data.frequency)
            if any(value is not None and key in period_keys for key, value in cells.items()):
                names.add(name)
    return frozenset(names.intersection(data.frame.columns))


def add_known_predictors(data: Dataset, names: frozenset[str]) -> Dataset:
    return data if names <= data.known_predictors else replace(data, known_predictors=data.known_predictors | names)
