"""Elementwise functions, some of which also transform the response."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from tsdesk.formatting import format_number
from tsdesk.formula.column_expressions import Computed, Conditional, Floats, MissingIndicator
from tsdesk.formula.definitions import COLUMN, MenuContext, MenuItem, Parameter, TermDefinition
from tsdesk.formula.effects import UnitChange
from tsdesk.formula.operators import derive_factor, merge_levels, recode_levels
from tsdesk.formula.syntax import IDENTITY, Binary, Call, Name, Number, Sum, evaluate_constant, format_plain
from tsdesk.formula.term_context import LOGICAL_LEVELS, Factor, TermContext
from tsdesk.formula.transforms import Transform, estimate_safe_lambda

_LOG_HINT = "A logarithm needs values above zero; log1p and sqrt allow zeros."
# Halves round to even, whereas a spreadsheet's ROUND goes away from zero.
_ROUND_TEMPLATE = "(IF(MOD(({0}*10^{1}),1)=0.5,2*ROUND(({0}*10^{1})/2,0),ROUND(({0}*10^{1}),0))/10^{1})"


def _fit_elementwise(
    function: Callable[..., Floats], templates: tuple[str, ...], call: Call, context: TermContext
) -> list[Factor]:
    """`templates` are the cell formulas for one argument and, if it differs, for several."""
    inputs = [context.fit_numeric_factor(child) for child in call.children]
    template = templates[-1 if len(inputs) > 1 else 0]
    return [
        derive_factor(call, Computed(function, tuple(factor.column_expression for factor in inputs), template), inputs)
    ]


def _define_function(
    name: str, title: str, summary: str, function: Callable[..., Floats], *templates: str, **fields: Any
) -> TermDefinition:
    fields = {"example": f"{name}(x)", "parameters": (COLUMN,), **fields}
    return TermDefinition(
        name, "function", title, summary, fit=partial(_fit_elementwise, function, templates), **fields
    )


def _get_log_metadata(base: float = math.e, shift: float = 0) -> dict[str, Any]:
    """Return the definition fields of log(x + `shift`, `base`)."""

    def get_unit_change(call: Call) -> UnitChange:
        per_log, name = 1 / math.log(call.get_value("base", base)), format_plain(call.children[0])
        size, elasticity = per_log * math.log(1.01), None if shift else per_log
        return UnitChange(lambda lasting: f"For a {lasting}1% rise in {name}", size, elasticity)

    def build_transform(call: Call, linear: Transform) -> Transform:
        total_shift, gain = linear.shift + shift, linear.gain / math.log(call.get_value("base", base))
        return replace(linear, kind="log1p" if total_shift else "log", lam=0.0, shift=total_shift, gain=gain)

    hint = "" if shift else _LOG_HINT
    return {"get_unit_change": get_unit_change, "build_transform": build_transform, "domain_hint": hint}


def _compute_log(x: Floats, base: Floats | None = None) -> Floats:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _round_values(x: Floats, digits: Floats | float = 0.0) -> Floats:
    return np.round(x * 10.0**digits) / 10.0**digits


def _compute_maximum(*operands: Floats) -> Floats:
    return reduce(np.maximum, operands)


def _compute_minimum(*operands: Floats) -> Floats:
    return reduce(np.minimum, operands)


def _get_hinge_change(call: Call) -> UnitChange | None:
    """Describe pmax(x, 18), pmax(x - 18, 0) or pmax(18 - x, 0)."""
    inner, floor, *others = sorted(call.children, key=lambda child: evaluate_constant(child) is not None)
    is_difference = isinstance(inner, Sum) and inner.signs == ("+", "-") and evaluate_constant(floor) == 0
    sides = {"above": inner.children, "below": inner.children[::-1]} if is_difference else {"above": (inner, floor)}
    for side, (column, threshold) in sides.items():
        if not others and isinstance(column, Name) and (knot := evaluate_constant(threshold)) is not None:
            text = f"For each 1 that {column.name} is {side} {format_number(knot)}"
            break
    else:
        return None
    return UnitChange(lambda _: text)


def _fit_identity(call: Call, context: TermContext) -> list[Factor]:
    return [replace(context.fit_factor(call.children[0]), label=str(call), expression=call, lag=0)]


def _fit_as_numeric(call: Call, context: TermContext) -> list[Factor]:
    factor = context.fit_numeric_factor(call.children[0])
    return [derive_factor(call, factor.column_expression, [factor])]


def _fit_is_missing(call: Call, context: TermContext) -> list[Factor]:
    factor = context.fit_factor(call.children[0])
    return [derive_factor(call, MissingIndicator(factor.column_expression), [factor], LOGICAL_LEVELS)]


def _fit_ifelse(call: Call, context: TermContext) -> list[Factor]:
    inputs = test, yes, no = [context.fit_numeric_factor(call.children[0]), *map(context.fit_factor, call.children[1:])]
    if yes.levels in (None, LOGICAL_LEVELS) and no.levels in (None, LOGICAL_LEVELS):
        return [
            derive_factor(
                call, Conditional(test.column_expression, yes.column_expression, no.column_expression), inputs
            )
        ]
    levels = tuple(sorted(merge_levels(call, yes, no), key=str.casefold))
    codes = Conditional(test.column_expression, recode_levels(yes, levels), recode_levels(no, levels))
    return [derive_factor(call, codes, inputs, levels)]


def _apply_box_cox(x: Floats, lam: float) -> Floats:
    return Transform("box_cox", lam, is_signed=lam > 0).transform_values(x)


def _fit_box_cox(call: Call, context: TermContext) -> list[Factor]:
    factor, lam = context.fit_numeric_factor(call.children[0]), call.get_value("lambda")
    if lam is None:
        history = context.evaluate_history(factor.column_expression)
        lam, _ = estimate_safe_lambda(np.where(np.isinf(history), np.nan, history), context.frequency.seasonal_period)
    x = "(1*{0}+0)"
    power = f"SIGN{x}*ABS{x}" if lam > 0 else x
    template = f"(1*(({power}^{{1}}-1)/{{1}}))" if lam else f"(1*LN{x})"
    return [
        derive_factor(call, Computed(_apply_box_cox, (factor.column_expression,), template, (float(lam),)), [factor])
    ]


def _build_box_cox_transform(call: Call, linear: Transform) -> Transform:
    lam = float(call.get_value("lambda", 1))
    return replace(linear, kind="box_cox", lam=lam, estimated_parameter_count=int(call.get_argument("lambda") is None))


def _build_comparison_items(context: MenuContext) -> list[MenuItem]:
    x = context.column
    return [MenuItem({"x": x, "y": 0, "test": Binary(">", x, Number(0.0)), "yes": x, "no": 0})]


# fmt: off
_VARIADIC = (COLUMN, Parameter("y", "series", "Compared with", is_variadic=True))
LAMBDA = Parameter("lambda", "number", "Lambda", "Automatic", limits=(-2, 3),
                   suggestions=("0", "0.1", "0.2", "0.25", "0.3", "0.4", "0.5", "0.75"))

DEFINITIONS = [
    TermDefinition(IDENTITY, "function", "Arithmetic", ("Arithmetic on columns, with + "
"- * / and ^."), "I(x^2)", (COLUMN,),
          _fit_identity, accepts_conditions=True, build_menu_items=lambda _: []),
    TermDefinition("ifelse", "function", "Either value", ("One value where a condition holds, and another where "
"it does not."),
          "ifelse(x > 18, x - 18, 0)",
          (Parameter("test", "series", "Where", aliases=("condition",)), Parameter("yes", "series", "Then"),
           Parameter("no", "series", "Otherwise")), _fit_ifelse, ("if", "if_else"),
          accepts_conditions=True, accepts_categories=True, build_menu_items=_build_comparison_items),
    _define_function("pmax", "Larger", "The largest of its values in each row: an effect above a threshold.",
                     _compute_maximum, "MAX({operands})", example="pmax(x - 18, 0)", parameters=_VARIADIC,
                     get_unit_change=_get_hinge_change, build_menu_items=_build_comparison_items),
    _define_function("pmin", "Smaller", "The smallest of its values in each row: an effect that levels off.",
                     _compute_minimum, "MIN({operands})", example="pmin(x, 18)", parameters=_VARIADIC,
                     build_menu_items=_build_comparison_items),
    _define_function("log", "Logarithm", "The natural logarithm of positive values, for effects in percentages.",
                     _compute_log, "LN({})", "LOG({},{})", aliases=("ln",), **_get_log_metadata(),
                     parameters=(COLUMN, Parameter("base", "number", "Base", "e", limits=(1.001, 1e6),
                                                   suggestions=("2", "10")))),
    _define_function("log1p", "Logarithm of 1 + x", "The logarithm of 1 + x, which allows zeros.", np.log1p,
                     "LN(1+{})", **_get_log_metadata(shift=1)),
    _define_function("log10", "Logarithm, base 10", "The logarithm to base 10.", np.log10, "LOG10({})",
                     **_get_log_metadata(10)),
    _define_function("log2", "Logarithm, base 2", "The logarithm to base 2.", np.log2, "LOG({},2)",
                     **_get_log_metadata(2)),
    _define_function("sqrt", "Square root", "Milder than a logarithm, and it allows zeros.", np.sqrt, "SQRT({})",
                     build_transform=lambda _, linear: replace(linear, kind="sqrt", lam=0.5)),
    TermDefinition("box_cox", "function", "Box-Cox",
          "A power between the logarithm (lambda 0) and no change (1). Left out, lambda is Guerrero's.",
          "box_cox(x, 0.3)", (COLUMN, LAMBDA), _fit_box_cox, build_transform=_build_box_cox_transform),
    _define_function("exp", "Exponential", "e to the power of x.", np.exp, "EXP({})"),
    _define_function("abs", "Size", "The value without its sign.", np.abs, "ABS({})"),
    _define_function("sign", "Sign", "-1, 0 or 1.", np.sign, "SIGN({})"),
    _define_function("sin", "Sine", "The sine of an angle in radians.", np.sin, "SIN({})"),
    _define_function("cos", "Cosine", "The cosine of an angle in radians.", np.cos, "COS({})"),
    _define_function("floor", "Round down", "The whole number at or below x.", np.floor, "INT({})"),
    _define_function("ceiling", "Round up", "The whole number at or above x.", np.ceil, "(-INT(-{}))"),
    _define_function("round", "Round", "The nearest number with so many decimals.", _round_values,
                     _ROUND_TEMPLATE.replace("{1}", "0"), _ROUND_TEMPLATE, example="round(x, 1)",
                     parameters=(COLUMN, Parameter("digits", "whole", "Decimals", "0", limits=(-15, 15)))),
    TermDefinition("is.na", "function", "Is blank", ("TRUE where a "
"column is blank."), "is.na(x)", (COLUMN,), _fit_is_missing),
    TermDefinition("as.numeric", "function", "As a number", "1 for TRUE and 0 for FALSE.", "as.numeric(x)", (COLUMN,),
          _fit_as_numeric, ("as.integer",), accepts_conditions=True),
]
