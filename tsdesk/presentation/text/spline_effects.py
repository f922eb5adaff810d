"""The shape of a spline's curve in words."""

from itertools import pairwise

import numpy as np

from tsdesk.analysis.inference.spline_effects import SplineEffect
from tsdesk.formatting import format_count, format_list, format_number
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.syntax import format_plain, is_condition
from tsdesk.formula.term_registry import get_term
from tsdesk.models.base import FittedModel
from tsdesk.presentation.text.effect_sizes import format_effect

# A reversal below this share of the curve's range is not mentioned.
_MIN_REVERSAL = 0.05
_MAX_SEGMENT_COUNT = 3


def format_spline_input(effect: SplineEffect) -> str:
    return format_plain(effect.variable.expression.children[0])


def describe_spline_context(model: FittedModel, effect: SplineEffect) -> str:
    """Return text such as " 2 days later when Day is Weekend", or "" for a main effect at lag 0."""
    noun, lag = model.data.frequency.noun, effect.variable.lag
    conditions = format_list(_describe_condition(condition, noun) for condition in effect.conditions)
    return f" {format_count(lag, noun)} later" * bool(lag) + f" {conditions}" * bool(conditions)


def _describe_condition(column: DesignColumn, noun: str) -> str:
    expression = column.expression
    if is_condition(expression) and column.level == "TRUE":
        text = f"when {expression}"
    else:
        text = get_term(expression).describe_level(expression, str(column.level))
    return text[0].lower() + text[1:] + f" {format_count(column.lag, noun)} earlier" * bool(column.lag)


def describe_spline_shape(model: FittedModel, effect: SplineEffect) -> str:
    """Return a sentence, without its full stop, on the curve's monotonic segments or else its extremes."""
    name, estimates = format_spline_input(effect), effect.estimates
    response, context = model.spec.response, describe_spline_context(model, effect).strip()
    subject = f"{response} ({context})" if context else response
    indices = _find_turning_points(estimates)
    if len(indices) > _MAX_SEGMENT_COUNT + 1:
        lowest, highest = (format_number(effect.x[index], 3) for index in (estimates.argmin(), estimates.argmax()))
        return (
            f"The curve of {name} turns {len(indices) - 2} times: {subject} is lowest at {lowest} and highest at "
            f"{highest} ({format_effect(model, float(np.ptp(estimates)))})"
        )
    (change, end), *segments = (
        (format_effect(model, estimates[last] - estimates[first]), format_number(effect.x[last], 3))
        for first, last in pairwise(indices)
    )
    opening = f"As {name} rises from {format_number(effect.x[0], 3)} to {end}, {subject} changes by {change}"
    return opening + "".join(f", then by {change} up to {end}" for change, end in segments)


def _find_turning_points(values: np.ndarray) -> list[int]:
    """Return the indices of both ends and of the local extremes, without minor reversals."""
    indices = [0, *(np.flatnonzero(np.diff(np.diff(values) > 0)) + 1).tolist(), len(values) - 1]
    while len(indices) > 2:
        changes = np.abs(np.diff(values[indices]))
        if changes[segment := int(changes.argmin())] > _MIN_REVERSAL * np.ptp(values):
            break
        del indices[max(segment, 1) : min(segment + 2, len(indices) - 1)]
    return indices
