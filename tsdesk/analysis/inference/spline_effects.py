"""The curve of each spline term, with pointwise confidence limits."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext, Lagged
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.terms.splines import SplineBasis
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.linear_predictor import LinearPredictorFit

_POINT_COUNT = 201


@dataclass(frozen=True, eq=False)
class SplineEffect:
    """The effect of the input of the spline `variable` at each `x`, minus its effect at `median`.

    It holds where the dummies in `conditions` are 1. `column_names` are the columns that it interprets.
    """

    variable: DesignColumn
    conditions: tuple[DesignColumn, ...]
    column_names: tuple[str, ...]
    median: float
    x: np.ndarray
    estimates: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def _strip_lag(expression: ColumnExpression) -> ColumnExpression:
    return expression.inner if isinstance(expression, Lagged) else expression


def get_spline_basis(column: DesignColumn) -> SplineBasis | None:
    """Return the basis function if `column` is one, or a lag of one."""
    return basis if isinstance(basis := _strip_lag(column.column_expression), SplineBasis) else None


def compute_spline_effects(regression: LinearPredictorFit, coefficients: Coefficients) -> Iterator[SplineEffect]:
    """Yield a curve for each spline, and for each combination of dummies that it interacts with."""
    indices = {name: index for index, name in enumerate(coefficients.names)}
    columns = [column for column in regression.design.columns if column.name in indices]
    groups: dict[tuple[object, ...], tuple[DesignColumn, tuple[DesignColumn, ...], SplineBasis]] = {}
    for column in columns:
        variables = [factor for factor in column.factors or (column,) if factor.level is None]
        if len(variables) == 1 and (basis := get_spline_basis(variables[0])):
            conditions = tuple(factor for factor in column.factors if factor.level is not None)
            key = (basis.inner, basis.knots, variables[0].lag, *conditions)
            groups.setdefault(key, (variables[0], conditions, basis))
    context = EvaluationContext(regression.data, regression.row_count)
    for variable, conditions, basis in groups.values():
        values = context.evaluate_cached(basis.inner, 0, regression.row_count)
        median = float(np.median(values[np.isfinite(values)]))
        x = np.union1d(np.linspace(basis.knots[0], basis.knots[-1], _POINT_COUNT), [median, *basis.knots])
        dummies = {condition.column_expression for condition in conditions}
        jacobian, names = np.zeros((len(x), len(indices))), []
        for column in columns:
            factors = [factor for factor in column.factors or (column,) if factor.column_expression not in dummies]
            if len(factors) == 1 and factors[0].lag == variable.lag:
                if (other := get_spline_basis(factors[0])) and other.inner == basis.inner:
                    jacobian[:, indices[column.name]] = other.evaluate_points(x)
                elif _strip_lag(factors[0].column_expression) == basis.inner:
                    jacobian[:, indices[column.name]] = x
                else:
                    continue
                names += [column.name] * (len(column.factors[1:]) == len(dummies))
        jacobian -= jacobian[np.searchsorted(x, median)]
        effect = coefficients.apply_delta_method([""] * len(x), jacobian @ coefficients.estimates, jacobian)
        yield SplineEffect(variable, conditions, tuple(names), median, x, effect.estimates, *effect.compute_interval())
