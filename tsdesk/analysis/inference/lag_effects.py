"""The total effect of a distributed lag."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsdesk.formula.design_column import DesignColumn
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.linear_predictor import LinearPredictorFit


@dataclass(frozen=True)
class LagTotal:
    """The sum over one predictor's lags. If `is_long_run`, it includes the feedback through the response's lags."""

    name: str
    columns: tuple[DesignColumn, ...]
    is_long_run: bool = False


def compute_lag_totals(
    fit: LinearPredictorFit, coefficients: Coefficients
) -> tuple[tuple[LagTotal, ...], Coefficients]:
    """Return the totals and their estimates. Long-run standard errors use the delta method."""
    names, estimates = coefficients.names, coefficients.estimates
    response_lag_mask = np.isin(names, [column.name for column in fit.design.columns if column.response_lag])
    denominator = 1 - estimates[response_lag_mask].sum()
    indices = {name: index for index, name in enumerate(names)}
    totals, values, gradients = [], [], []
    for name, columns in _iter_distributed_lags(fit):
        weights = np.zeros(len(names))
        weights[[indices[column.name] for column in columns]] = 1.0
        if len(columns) > 1:
            totals.append(LagTotal(name, columns))
            values.append(weights @ estimates)
            gradients.append(weights)
        # There is no long-run effect if the coefficients of the response's lags sum to 1 or more.
        if response_lag_mask.any() and denominator > 1e-6:
            totals.append(LagTotal(f"{name}, long run", columns, is_long_run=True))
            values.append(weights @ estimates / denominator)
            gradients.append((weights + response_lag_mask * values[-1]) / denominator)
    jacobian = np.reshape(gradients, (len(totals), len(names)))
    return tuple(totals), coefficients.apply_delta_method([total.name for total in totals], np.array(values), jacobian)


def _iter_distributed_lags(fit: LinearPredictorFit) -> Iterator[tuple[str, tuple[DesignColumn, ...]]]:
    groups: dict[object, list[DesignColumn]] = {}
    estimated_names = set(fit.coefficients.names)
    for column in fit.design.columns:
        if column.name in estimated_names and column.group in ("predictor", "calendar", "event"):
            groups.setdefault((column.expression, column.level), []).append(column)
    for columns in groups.values():
        first_column = min(columns, key=lambda column: column.lag)
        # A term such as trading_days() has several columns that are not lags of each other.
        if len({column.lag for column in columns}) == len(columns) and (len(columns) > 1 or first_column.sources):
            yield (
                str(first_column.expression) if first_column.lag and first_column.level is None else first_column.name,
                tuple(columns),
            )
