"""The effects of a predictor, summed over its own column and its automatic terms."""

from collections.abc import Iterator

import numpy as np

from tsdesk.models.gam.bases import BasisInputs
from tsdesk.models.gam.design import GamDesign
from tsdesk.models.gam.timeline import SATURDAY, Timeline
from tsdesk.models.linear_predictor import EffectCurve

# The finite difference of an average slope, in standard deviations of the predictor.
SLOPE_STEP = 0.1
CURVE_POINT_COUNT = 41
# A curve is averaged over about this many rows.
CURVE_ROW_COUNT = 400


def _has_two_values(values: np.ndarray) -> bool:
    return bool(((values == values.min()) | (values == values.max())).all())


def _clear_flag(values: np.ndarray, timeline: Timeline) -> None:
    """Set `values` to the commoner of their two values. A working-day flag keeps its values at weekends."""
    low, high = values.min(), values.max()
    high_mask, weekday_mask = values == high, timeline.weekday < SATURDAY
    is_workday_flag = (
        not weekday_mask.all()
        and np.unique(values[weekday_mask]).size == 2
        and abs(high_mask[weekday_mask].mean() - high_mask[~weekday_mask].mean()) > 0.5
    )
    rows = weekday_mask if is_workday_flag else slice(None)
    values[rows] = high if high_mask[rows].mean() > 0.5 else low


def sum_term_columns(design: GamDesign, input_index: int, inputs: BasisInputs) -> np.ndarray:
    """Return the sum over rows of each regression column that depends on a predictor, and zero for the others."""
    sums = np.zeros(len(design.columns))
    sums[design.input_indices[input_index]] = inputs.predictors[:, input_index].sum()
    for term, columns in design.term_slices.items():
        if input_index in term.dependencies:
            sums[columns] = inputs.sum_product(term.bases)
    return np.append(0.0, sums)


def compute_average_effects(design: GamDesign, inputs: BasisInputs) -> np.ndarray:
    """Return the weights that map all the coefficients to the intercept and to each stated column's average effect.

    The effect of a numeric predictor is its mean slope, once delayed effects are complete. The effect of a predictor
    with two values is the mean over the rows that have the rarer one.
    """
    weights = np.eye(len(design.stated.columns) + 1, len(design.columns) + 1)
    for input_index, column_index in enumerate(design.input_indices):
        if not any(input_index in term.dependencies for term in design.terms):
            continue
        predictors = inputs.predictors.copy()
        values = predictors[:, input_index]
        if _has_two_values(values):
            _clear_flag(values, inputs.timeline)
        else:
            values += SLOPE_STEP * values.std()
        changes = sum_term_columns(design, input_index, BasisInputs(inputs.timeline, predictors))
        changes -= sum_term_columns(design, input_index, inputs)
        weights[column_index + 1] = changes / changes[column_index + 1]
    return weights


def compute_effect_curves(design: GamDesign, inputs: BasisInputs) -> Iterator[EffectCurve]:
    """Yield each numeric predictor's effect when it is held constant, averaged over the history's calendar."""
    row_count = len(inputs.predictors)
    rows = np.sort(np.random.default_rng(0).choice(row_count, min(row_count, CURVE_ROW_COUNT), replace=False))
    timeline = inputs.timeline.take_rows(rows)
    for input_index, column_index in enumerate(design.input_indices):
        if _has_two_values(values := inputs.predictors[:, input_index]):
            continue
        median = float(np.median(values))
        x = np.union1d(np.linspace(values.min(), values.max(), CURVE_POINT_COUNT), [median])
        predictors = np.repeat(inputs.predictors[None, rows], len(x), axis=0)
        predictors[..., input_index] = x[:, None]
        grid_inputs, weights = BasisInputs(timeline, predictors), np.zeros((len(x), len(design.columns)))
        weights[:, column_index] = x
        for term, columns in design.term_slices.items():
            if input_index in term.dependencies:
                weights[:, columns] = grid_inputs.sum_product(term.bases) / len(rows)
        weights -= weights[np.searchsorted(x, median)]
        yield EffectCurve(design.columns[column_index], x, median, np.pad(weights, ((0, 0), (1, 0))))
