"""The calculation sheet's intermediate columns for moving windows and exponential smoothing."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Protocol

import numpy as np

from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext
from tsdesk.formula.terms.moving_windows import WindowExpression
from tsdesk.report.workbook.formulas import FormulaTranslator, has_inputs


class ColumnWriter(Protocol):
    def __call__(self, name: str, values: np.ndarray, formula: Callable[[int], str]) -> int:
        """Add a column and return its index. Where `formula(step)` is "", the cell holds the value."""


def _find_windows(expression: ColumnExpression) -> Iterator[WindowExpression]:
    """Yield the windows that read an input cell, innermost first."""
    for operand in expression.list_operands():
        yield from _find_windows(operand)
    if isinstance(expression, WindowExpression) and has_inputs(expression):
        yield expression


def add_window_columns(
    expressions: Iterable[ColumnExpression],
    context: EvaluationContext,
    steps: range,
    translator: FormulaTranslator,
    add_column: ColumnWriter,
    get_cell_address: Callable[[int, int], str],
) -> None:
    """Add an input and an output column for each window in `expressions`, and register the output in `translator`.

    History rows hold values. A missing value is an empty cell, which the formulas skip.
    """

    def add_expression(name: str, expression: ColumnExpression, build_formula: Callable[[int], str]) -> int:
        values = expression.evaluate_rows(context, context.origin + steps.start, context.origin + steps.stop)
        return add_column(
            name, values, lambda step: "" if step < 0 or np.isnan(values[step - steps.start]) else build_formula(step)
        )

    def build_window_formula(window: WindowExpression, input_index: int, step: int) -> str:
        first_input, current_input = (get_cell_address(input_index, step - lag) for lag in (window.max_lag, 0))
        previous_output = get_cell_address(input_index + 1, step - 1)
        return window.format_cell_formula(f"{first_input}:{current_input}", current_input, previous_output)

    for window in dict.fromkeys(window for expression in expressions for window in _find_windows(expression)):
        build_input_formula = partial(translator.translate_expression, window.inner)
        input_index = add_expression(f"Input of {window.label}", window.inner, build_input_formula)
        output_index = add_expression(window.label, window, partial(build_window_formula, window, input_index))
        translator.intermediate_addresses[window] = partial(get_cell_address, output_index)
