"""Spreadsheet operations on a block of future values: entry and fill."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from tsdesk.data.cell_entry import RelativeChange, parse_cell_entry
from tsdesk.data.import_options import DecimalMark
from tsdesk.errors import Error
from tsdesk.forecasting.manual_values import ValuesByColumn
from tsdesk.forecasting.scenario import PredictorValue
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.importers.future.cells import LOGICAL_NUMBERS


@dataclass(frozen=True)
class CellBlock:
    """A rectangle of the grid. Step 0 is the first future period, and steps below it are actual rows."""

    columns: tuple[str, ...]
    steps: range


def get_cell_value(future: ScenarioInputs, column: str, step: int) -> PredictorValue:
    predictor = future.columns_by_name[column]
    value = predictor.history.values[step] if step < 0 else predictor.values[step]
    return predictor.history.coerce_value(value) if predictor.history.is_numeric else value


def get_editable_steps(future: ScenarioInputs, block: CellBlock) -> dict[str, range]:
    """Return the steps of `block` that the forecast reads, by column."""
    steps = {
        name: range(max(block.steps.start, 0), min(block.steps.stop, future.required_step_counts[name]))
        for name in block.columns
    }
    return {name: step_range for name, step_range in steps.items() if step_range}


def fill_block(future: ScenarioInputs, block: CellBlock, value: PredictorValue) -> ValuesByColumn:
    return {name: dict(zip(steps, repeat(value))) for name, steps in get_editable_steps(future, block).items()}


def extend_block(
    future: ScenarioInputs, source: CellBlock, stop: int, is_linear_series: bool = False
) -> ValuesByColumn:
    """Repeat the rows of `source` down to `stop`. With `is_linear_series`, extrapolate two or more numbers linearly."""
    cells = {}
    for name, steps in get_editable_steps(future, CellBlock(source.columns, range(source.steps.stop, stop))).items():
        source_values = [get_cell_value(future, name, step) for step in source.steps]
        if is_linear_series and len(source_values) > 1 and all(isinstance(value, float) for value in source_values):
            line = np.polynomial.Polynomial.fit(source.steps, np.array(source_values), 1)
            magnitude = float(np.abs(np.array(source_values)).max()) or 1.0
            values: list[PredictorValue] = line(np.array(steps)).round(11 - int(np.log10(magnitude))).tolist()
        else:
            values = [source_values[(step - source.steps.start) % len(source_values)] for step in steps]
        cells[name] = dict(zip(steps, values, strict=True))
    return cells


def enter_text(future: ScenarioInputs, block: CellBlock, text: str, decimal_mark: DecimalMark) -> ValuesByColumn:
    """The result of typing `text` into every cell of `block`. A change such as +5% applies to each cell's value."""
    return {
        name: dict(zip(steps, _compute_entered_values(future, name, steps, text, decimal_mark), strict=True))
        for name, steps in get_editable_steps(future, block).items()
    }


def _compute_entered_values(
    future: ScenarioInputs, column_name: str, steps: range, text: str, decimal_mark: DecimalMark
) -> list[PredictorValue]:
    history = future.columns_by_name[column_name].history
    if not history.is_numeric or not text.strip():
        return [history.coerce_value(text.removeprefix("'"))] * len(steps)
    step = steps[0]
    try:
        text = LOGICAL_NUMBERS.get(text.strip().upper(), text)
        entry = parse_cell_entry(text, history.unit, decimal_mark, history.values)
        if not isinstance(entry, RelativeChange):
            return [entry] * len(steps)
        values: list[PredictorValue] = []
        current_values = future.columns_by_name[column_name].values
        for step in steps:
            if np.isnan(value := current_values[step]):
                raise Error(f"The cell has no value for {text.strip()} to change.")
            values.append(entry.apply_to(float(value)))
    except Error as error:
        period = history.data.frequency.format_label(future.index[step])
        raise Error(f"{column_name} in {period}: {error} Nothing was changed.") from None
    return values
