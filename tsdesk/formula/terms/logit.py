"""The scaled logit of a column that lies between two limits."""

import math

import numpy as np

from tsdesk.formula.column_expressions import Computed, Floats
from tsdesk.formula.definitions import COLUMN, MenuContext, MenuItem, Parameter, TermDefinition
from tsdesk.formula.logit_transform import LIMIT_TOLERANCE, LogitTransform, get_default_limit, suggest_limit
from tsdesk.formula.operators import derive_factor
from tsdesk.formula.syntax import Call, Name
from tsdesk.formula.term_context import Factor, TermContext
from tsdesk.formula.transforms import Transform

LOWER = Parameter("lower", "number", "Lower limit", "0", suggestions=("0",))
UPPER = Parameter("upper", "number", "Upper limit", "100%", suggestions=("1", "100"))

_PROPORTION, _TOLERANCE = "(({0}-{1})/({2}-{1}))", f"{LIMIT_TOLERANCE:.0E}"
_INTERIOR_PROPORTION = (
    f"IF(ABS({_PROPORTION})<={_TOLERANCE},{{3}},IF(ABS(1-{_PROPORTION})<={_TOLERANCE},1-{{3}},{_PROPORTION}))"
)


def _build_transform(call: Call, linear: Transform) -> LogitTransform:
    lower, upper = float(call.get_value("lower", 0)), float(call.get_value("upper", math.inf))
    return LogitTransform(scale=linear.scale, shift=linear.shift, gain=linear.gain, lower=lower, upper=upper)


def _apply_logit(x: Floats, lower: float, upper: float, resolution: float) -> Floats:
    return LogitTransform(lower=lower, upper=upper, resolution=resolution).transform_values(x)


def _fit_logit(call: Call, context: TermContext) -> list[Factor]:
    factor = context.fit_numeric_factor(argument := call.children[0])
    unit = context.data.get_unit(argument.name) if isinstance(argument, Name) else "number"
    history = context.evaluate_history(factor.column_expression)
    transform = _build_transform(call, Transform()).fit(history[np.isfinite(history)], unit, call)
    constants = (transform.lower, transform.upper, transform.resolution)
    template = f"(0-LN(1/{_INTERIOR_PROPORTION}-1))"
    return [derive_factor(call, Computed(_apply_logit, (factor.column_expression,), template, constants), [factor])]


def _build_menu_items(context: MenuContext) -> list[MenuItem]:
    """Open the form with limits that contain the column's values."""
    arguments: dict[str, object] = {"x": context.column}
    if isinstance(context.column, Name) and context.column.name in context.data.frame:
        values = context.data.frame[context.column.name].dropna().to_numpy()
        if values.dtype == float and len(values):
            if values.min() < 0:
                arguments["lower"] = -float(suggest_limit(-values))
            if get_default_limit(values, context.data.get_unit(context.column.name)) is None:
                arguments["upper"] = float(suggest_limit(values))
    return [MenuItem(arguments)]


DEFINITIONS = [
    TermDefinition(
        "scaled_logit",
        "function",
        "Scaled logit",
        "The log odds of a value between two limits, such as a percentage or the use of a capacity.",
        "scaled_logit(x, 0, 100)",
        (COLUMN, LOWER, UPPER),
        _fit_logit,
        ("logit",),
        build_transform=_build_transform,
        build_menu_items=_build_menu_items,
        domain_hint="A scaled logit needs values from its lower limit to its upper limit.",
    )
]
