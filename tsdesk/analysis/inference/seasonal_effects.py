"""The effect of a variable that interacts with Fourier terms, as a function of the position in the seasonal cycle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsdesk.analysis.inference.spline_effects import get_spline_basis
from tsdesk.formula.column_expressions import EvaluationContext
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.terms.seasons import FourierBasis
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.linear_predictor import LinearPredictorFit

_MAX_POINT_COUNT = 1000


@dataclass(frozen=True, eq=False)
class SeasonalEffect:
    """The coefficient of `variable` at each time of `index`, which spans one cycle of `seasonal_period` rows.

    It is the main effect plus the interactions `column_names`. `lower` and `upper` are pointwise 95% confidence limits.
    """

    variable: DesignColumn
    column_names: tuple[str, ...]
    seasonal_period: float
    index: pd.DatetimeIndex
    estimates: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def compute_seasonal_effects(regression: LinearPredictorFit, coefficients: Coefficients) -> Iterator[SeasonalEffect]:
    """Yield an effect for each variable and Fourier term that have a two-way interaction."""
    indices = {name: index for index, name in enumerate(coefficients.names)}
    columns = [column for column in regression.design.columns if column.name in indices]
    groups: dict[tuple[DesignColumn, float], dict[str, FourierBasis]] = {}
    for column in columns:
        waves = [
            factor.column_expression for factor in column.factors if isinstance(factor.column_expression, FourierBasis)
        ]
        variables = [factor for factor in column.factors if not isinstance(factor.column_expression, FourierBasis)]
        if len(waves) == len(variables) == 1 and not get_spline_basis(variables[0]):
            groups.setdefault((variables[0], waves[0].period), {})[column.name] = waves[0]
    context = EvaluationContext(regression.data, regression.row_count)
    for (variable, period), waves_by_name in groups.items():
        start, stop = _find_latest_cycle(next(iter(waves_by_name.values())), context)
        stride = math.ceil((stop - start) / _MAX_POINT_COUNT)
        index = regression.data.get_periods(start, stop)[::stride]
        jacobian = np.zeros((len(index), len(indices)))
        jacobian[
            :, [indices[column.name] for column in columns if column.column_expression == variable.column_expression]
        ] = 1.0
        for name, wave in waves_by_name.items():
            jacobian[:, indices[name]] = wave.evaluate_rows(context, start, stop)[::stride]
        effect = coefficients.apply_delta_method([""] * len(index), jacobian @ coefficients.estimates, jacobian)
        yield SeasonalEffect(
            variable, tuple(waves_by_name), period, index, effect.estimates, *effect.compute_interval()
        )


def _find_latest_cycle(wave: FourierBasis, context: EvaluationContext) -> tuple[int, int]:
    """Return the row range of the latest cycle that starts at phase zero and ends within the history."""
    row_count = math.ceil(wave.period)
    earliest_start = context.origin - 2 * row_count + 1
    phases = wave.time.evaluate_rows(context, earliest_start, earliest_start + row_count) % wave.period
    start = earliest_start + int(phases.argmin())
    return start, start + row_count
