"""Scenarios from a table of future values, such as a file."""

from collections.abc import Iterable, Mapping

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.data.import_options import DateOrder
from tsdesk.errors import Error
from tsdesk.forecasting.predictor_history import PredictorHistory
from tsdesk.forecasting.scenario import FillRule, PredictorValue, Scenario, get_period_keys
from tsdesk.formatting import format_list
from tsdesk.importers.future.alignment import AlignedValues, align_future_table
from tsdesk.importers.future.resampling import ResamplingMethod
from tsdesk.importers.future.table import FutureTable
from tsdesk.models.future_predictors import MAX_HORIZON, match_column_names

# Values by column and step; step 0 is the first future period.
ValuesByColumn = Mapping[str, Mapping[int, PredictorValue]]


def align_columns(
    table: FutureTable,
    column_names: Iterable[str],
    data: Dataset,
    first_row: int,
    resampling: ResamplingMethod | None = None,
    fallback_date_order: DateOrder | None = None,
) -> AlignedValues:
    """Apply `align_future_table` to those of `column_names` that have values in `table`, matched by name."""
    requested_names = list(column_names)
    table = match_column_names(table, data, requested_names)
    present_names = [name for name in requested_names if name in table.frame and table.frame[name].notna().any()]
    if not present_names:
        raise Error(
            f"These future values have nothing under {format_list(requested_names, conjunction='or')}. Name "
            f"the columns so.",
            code="no_future_columns",
        )
    aligned = align_future_table(table, present_names, data, first_row, resampling, fallback_date_order)
    if (step_count := int(aligned.frame.index.max()) + 1 if len(aligned.frame) else 0) > MAX_HORIZON:
        raise Error(
            f"These values reach {step_count:,} periods ahead, and the most is {MAX_HORIZON:,}. Remove later rows.",
            code="horizon_too_long",
        )
    return aligned


def build_cells(aligned: AlignedValues, data: Dataset, first_row: int) -> ValuesByColumn:
    """Return each column from its first to its last value. An empty cell is None; a step with no row is omitted."""
    cells = {}
    for name, column in aligned.frame.items():
        if len(observed_indices := np.flatnonzero(column.notna())):
            history = PredictorHistory(data, str(name), first_row)
            column = column.iloc[observed_indices[0] : observed_indices[-1] + 1]
            cells[str(name)] = dict(zip(column.index.tolist(), map(history.coerce_value, column.tolist()), strict=True))
    return cells


def add_manual_values(scenario: Scenario, cells: ValuesByColumn, data: Dataset, first_row: int) -> Scenario:
    """Return `scenario` with `cells` added to its manual values."""
    for column, values in cells.items():
        values_by_key = dict(zip(_get_step_keys(values, data, first_row), values.values(), strict=True))
        scenario = scenario.replace_cells(
            column, data.frequency, scenario.get_cells(column, data.frequency) | values_by_key
        )
    return scenario


def remove_manual_values(
    scenario: Scenario, steps: Mapping[str, Iterable[int]], data: Dataset, first_row: int
) -> Scenario:
    """Return `scenario` without the manual values at `steps`."""
    for column, column_steps in steps.items():
        removed_keys = set(_get_step_keys(column_steps, data, first_row))
        remaining_cells = {
            key: value for key, value in scenario.get_cells(column, data.frequency).items() if key not in removed_keys
        }
        scenario = scenario.replace_cells(column, data.frequency, remaining_cells)
    return scenario


def _get_step_keys(steps: Iterable[int], data: Dataset, first_row: int) -> list[int]:
    return list(
        get_period_keys(data.frequency.shift_period(data.start, first_row + np.fromiter(steps, np.int64))).tolist()
    )


def build_scenario(name: str, aligned: AlignedValues, data: Dataset, first_row: int) -> Scenario:
    """Return a scenario of exactly these values. No rule fills the periods or columns that they omit."""
    empty_scenario = Scenario(name, tuple((column, FillRule("blank")) for column in data.frame.columns))
    return add_manual_values(empty_scenario, build_cells(aligned, data, first_row), data, first_row)
