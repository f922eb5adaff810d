"""The fitted design of a spec, and its matrix for past and future rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tsdesk.data.dataset import Dataset
from tsdesk.errors import CellError, Error
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.column_expressions import ColumnReference, EvaluationContext, Floats, format_row_labels
from tsdesk.formula.contrasts import ImpliedEffect, code_terms
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.future_values import encode_future_values, find_flagged_steps
from tsdesk.formula.operators import fit_operation
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Call, Node
from tsdesk.formula.term_context import Factor, TermContext
from tsdesk.formula.term_registry import get_term

__all__ = ["DesignColumn", "DesignSpec", "fit_design"]

# 1.6 GB of floats: 2 million rows by 100 columns, or 100,000 rows by the most columns allowed.
MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class DesignSpec:
    """The columns of a regression, without an intercept: the family adds one, unless `no_intercept`.

    `levels` holds the categories seen in each text column that is used. `implied` lists the effects that have no
    column because they are minus the sum of others.
    """

    columns: tuple[DesignColumn, ...]
    levels: dict[str, tuple[str, ...]]
    no_intercept: bool = False
    implied: tuple[ImpliedEffect, ...] = ()

    @cached_property
    def _min_lags(self) -> dict[str, int]:
        lags: dict[str, int] = {}
        for column in self.columns:
            for source, lag in () if column.response_lag else column.column_expression.list_dependencies():
                lags[source] = min(lag, lags.get(source, lag))
        return lags

    def get_required_steps(self, horizon: int) -> dict[str, int]:
        """Return how many future values of each data column a forecast needs. A lag reduces the count."""
        return {column: horizon - lag for column, lag in self._min_lags.items() if lag < horizon}

    def build_matrix(self, data: Dataset, row_count: int) -> Floats:
        """Return the first `row_count` rows, with NaN for missing values."""
        if row_count * len(self.columns) > MAX_CELLS:
            raise Error(
                f"{len(self.columns):,} columns of {row_count:,} rows are more than the {MAX_CELLS:,} values that a "
                "model can hold. Use fewer terms, such as fourier() in place of season(), or a shorter date range."
            )
        context = EvaluationContext(data, row_count)
        matrix = np.empty((len(self.columns), row_count))
        for values, column in zip(matrix, self.columns, strict=True):
            values[:] = column.column_expression.evaluate_rows(context, 0, row_count)
            if np.isinf(values).any():
                raise Error(_format_domain_error(column, data, find_flagged_steps(np.isinf(values))))
        return matrix.T

    def build_future_matrix(self, data: Dataset, origin: int, horizon: int, values: Mapping[str, ArrayLike]) -> Floats:
        """Return `horizon` rows from `origin`, shaped (..., horizon, k) for `values` shaped (..., horizon).

        Response lags are left at zero, for the family to fill in recursively.
        """

        def format_steps(steps: np.ndarray) -> str:
            return format_row_labels(data, origin + steps)

        future_values = {
            column: encode_future_values(column, values.get(column), steps, self.levels.get(column), format_steps)
            for column, steps in self.get_required_steps(horizon).items()
        }
        context = EvaluationContext(data, origin, future_values)
        path_shape = np.broadcast_shapes(*(column_values.shape[:-1] for column_values in future_values.values()))
        matrix = np.zeros((*path_shape, horizon, len(self.columns)))
        for index, column in enumerate(self.columns):
            if not column.response_lag:
                matrix[..., index] = column.column_expression.evaluate_rows(context, origin, origin + horizon)
        if not np.isfinite(matrix).all():
            for index, column in enumerate(self.columns):
                self._validate_history(column, matrix[..., index], context)
                _validate_future_domain(column, matrix[..., index], context)
        return matrix

    def _validate_history(self, column: DesignColumn, values: Floats, context: EvaluationContext) -> None:
        missing_rows = context.origin + find_flagged_steps(np.isnan(values))
        for name, lag in column.column_expression.list_dependencies() if len(missing_rows) else ():
            rows = missing_rows[missing_rows - lag < context.origin] - lag
            reference = ColumnReference(name, self.levels.get(name))
            missing_input_rows = rows[
                np.isnan(
                    reference.evaluate_rows(EvaluationContext(context.data, context.origin), -lag, context.origin)[
                        rows + lag
                    ]
                )
            ]
            if len(missing_input_rows):
                raise Error(
                    f"The forecast needs {name} in {format_row_labels(context.data, missing_input_rows)} for "
                    f"{column.name}, but the data has no usable value there. Fill it in, or leave the term out."
                )


def _validate_future_domain(column: DesignColumn, values: Floats, context: EvaluationContext) -> None:
    steps = find_flagged_steps(~np.isfinite(values))
    if len(steps):
        message = _format_domain_error(column, context.data, context.origin + steps)
        input_step = int(steps[0]) - min((lag for _, lag in column.column_expression.list_dependencies()), default=0)
        raise CellError(message, column.sources, input_step) if input_step >= 0 else Error(message)


def _format_domain_error(column: DesignColumn, data: Dataset, rows: np.ndarray) -> str:
    hints = (get_term(node).domain_hint for node in column.expression.walk())
    if column.level is not None and column.has_factor_call:
        advice = "Its value there is a category that the model has never seen."
    else:
        default = "Look for a division by zero, a root of a negative number or a number that is too large."
        advice = next(filter(None, hints), default)
    return f"{column.term} cannot be worked out for {format_row_labels(data, rows)}. {advice}"


def _fit_factors(node: Node, context: TermContext) -> list[Factor]:
    if isinstance(node, Call) and (fit_term := get_term(node).fit):
        return fit_term(node, context)
    return [fit_operation(node, context)]


def fit_design(spec: Spec, data: Dataset, row_count: int) -> DesignSpec:
    """Fit the design of `spec`. Levels, statistics and lambdas come from the first `row_count` rows only."""
    context = TermContext(data, row_count, _fit_factors)
    coded = code_terms(bind_columns(spec, data), context)
    return DesignSpec(coded.columns, context.levels, coded.no_intercept, coded.implied)
