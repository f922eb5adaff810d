"""Checks that a response and a design suit a count model."""

from collections.abc import Sequence

import numpy as np

from tsdesk.errors import Error
from tsdesk.formatting import format_list, format_number
from tsdesk.formula.column_expressions import format_row_labels
from tsdesk.formula.syntax import Name
from tsdesk.models.collinearity import select_independent_columns
from tsdesk.models.training_data import TrainingData

_WHOLE_NUMBER_TOLERANCE = 1e-9


def get_fractional_mask(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(values - np.round(values)) > _WHOLE_NUMBER_TOLERANCE)


def validate_demand(training_data: TrainingData) -> None:
    """Raise Error unless the response is untransformed, never negative, and positive in some fitted row."""
    spec, y = training_data.spec, training_data.y
    if not isinstance(spec.response_expression, Name):
        raise spec.response_expression.build_error(
            f"{spec.family} models the values of {spec.response} themselves, so it takes no transform. "
            f"Write {Name(spec.response)} in place of {spec.response_expression}."
        )
    if (negative_mask := y < 0).any():
        raise Error(
            f"{spec.family} needs values of 0 or more, and {_describe_values(training_data, negative_mask)}. "
            "Correct them, or use a model such as ETS or ARIMA.",
            code="negative_count",
        )
    if not (y[training_data.observed_mask] > 0).any():
        raise Error(
            f"{spec.family} needs a value above 0, and {spec.response} has none in the fitted rows. "
            f"Use MEAN({Name(spec.response)}) to forecast 0.",
            code="no_demand",
        )


def validate_counts(training_data: TrainingData) -> None:
    validate_demand(training_data)
    if (fractional_mask := get_fractional_mask(training_data.y)).any():
        raise Error(
            f"{training_data.spec.family} needs whole numbers, and {_describe_values(training_data, fractional_mask)}. "
            "Round them, or use TSLM, or CROSTON for intermittent amounts.",
            code="fractional_count",
        )


def validate_no_separation(training_data: TrainingData, x: np.ndarray, names: Sequence[str]) -> None:
    """Raise Error if some combination of the columns of `x`, which has the fitted rows, has no finite estimate.

    Such a combination is 0 in every row with a positive count, and is negative in some rows with a count of 0 and
    positive in none (Santos Silva and Tenreyro, 2010).
    """
    positive_mask = training_data.y[training_data.observed_mask] > 0
    if positive_mask.all() or not (aliased_columns := select_independent_columns(x[positive_mask], names)[1]):
        return
    from scipy.optimize import linprog

    null_vectors = np.column_stack([column.null_vector for column in aliased_columns])
    combinations = x[~positive_mask] @ null_vectors
    scales = np.abs(combinations).max(axis=0)
    unique_rows = np.unique((combinations / scales).round(9), axis=0)
    result = linprog(unique_rows.sum(axis=0), A_ub=unique_rows, b_ub=np.zeros(len(unique_rows)), bounds=(-1, 1))
    if result.fun > -1e-6:
        return
    rows = np.flatnonzero(training_data.observed_mask)[~positive_mask][combinations / scales @ result.x < -1e-6]
    terms = format_list(column.name for column, weight in zip(aliased_columns, result.x, strict=True) if weight)
    raise Error(
        f"The effect of {terms} has no finite estimate (separation), because it singles out "
        f"{format_row_labels(training_data.data, rows)}, where {training_data.spec.response} is always 0. "
        "Remove the term, use a smoother one such as fourier(), or list those periods in closed or exclude.",
        code="separation",
    )


def _describe_values(training_data: TrainingData, mask: np.ndarray) -> str:
    rows = np.flatnonzero(mask)
    first_value = format_number(training_data.y[rows[0]], 10)
    labels = format_row_labels(training_data.data, rows)
    return f"{training_data.spec.response} has other values, such as {first_value}, in {labels}"
