"""Columns, literals, arithmetic and conditions: every expression that is not a call."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from tsdesk.formula.column_expressions import (
    ColumnExpression,
    ColumnReference,
    Computed,
    Constant,
    Floats,
)
from tsdesk.formula.syntax import (
    Binary,
    Logical,
    Name,
    Node,
    Number,
    Sum,
    Text,
    Unary,
    evaluate_literal,
    is_condition,
)
from tsdesk.formula.term_context import LOGICAL_LEVELS, Factor, TermContext, resolve_level

# The function and the cell formula of each operator.
_OPERATORS: dict[str, tuple[Callable[..., Floats], str]] = {
    "*": (np.multiply, "({}*{})"),
    "/": (np.divide, "({}/{})"),
    "^": (np.power, "({}^{})"),
    "%%": (np.mod, "MOD({},{})"),
    "==": (np.equal, "IF({}={},1,0)"),
    "<": (np.less, "IF({}<{},1,0)"),
    "<=": (np.less_equal, "IF({}<={},1,0)"),
    ">": (np.greater, "IF({}>{},1,0)"),
    ">=": (np.greater_equal, "IF({}>={},1,0)"),
    "&": (np.logical_and, "IF(AND({}<>0,{}<>0),1,0)"),
    "|": (np.logical_or, "IF(OR({}<>0,{}<>0),1,0)"),
    "-": (np.negative, "(-{})"),
    "!": (np.logical_not, "IF({}=0,1,0)"),
}


def _apply_operator(operator: str, *operands: ColumnExpression) -> ColumnExpression:
    function, template = _OPERATORS[operator]
    return Computed(function, operands, template)


def derive_factor(
    node: Node, expression: ColumnExpression, inputs: list[Factor], levels: tuple[str, ...] | None = None
) -> Factor:
    """Return the factor of `node`, in the group of its `inputs`."""
    groups = [factor.group for factor in inputs if not isinstance(factor.column_expression, Constant)]
    group = "predictor" if "predictor" in groups or not groups else groups[0]
    return Factor(str(node), expression, node, group, LOGICAL_LEVELS if is_condition(node) else levels)


def fit_operation(node: Node, context: TermContext) -> Factor:
    if isinstance(node, Name):
        return _fit_column(node, context)
    if isinstance(node, Number | Logical):
        return Factor(str(node), Constant(float(node.value)), node)
    if isinstance(node, Text):
        return Factor(str(node), Constant(0.0), node, levels=(node.value,))
    if isinstance(node, Binary) and node.operator in ("==", "!=", "%in%"):
        return _fit_equality(node, context)
    inputs = [context.fit_numeric_factor(child) for child in node.children]
    operands = tuple(factor.column_expression for factor in inputs)
    if isinstance(node, Sum):
        template = f"({'{}'.join(node.signs).removeprefix('+')}{{}})"
        signs = tuple(1.0 if sign == "+" else -1.0 for sign in node.signs)
        return derive_factor(node, Computed(_sum_signed, operands, template, signs), inputs)
    assert isinstance(node, Unary | Binary)
    return derive_factor(node, _apply_operator(node.operator, *operands), inputs)


def _sum_signed(*operands_then_signs: Floats) -> Floats:
    count = len(operands_then_signs) // 2
    return reduce(np.add, map(np.multiply, operands_then_signs[:count], operands_then_signs[count:], strict=True))


def _fit_column(node: Name, context: TermContext) -> Factor:
    column = context.data.frame[node.name]
    if column.dtype == float:
        return Factor(str(node), ColumnReference(node.name), node)
    categories, codes = tuple(column.dtype.categories), column.array.codes[: context.row_count]
    observed_levels = tuple(categories[code] for code in np.flatnonzero(np.bincount(codes[codes >= 0])))
    levels = context.levels[node.name] = (
        LOGICAL_LEVELS if categories and set(categories) <= set(LOGICAL_LEVELS) else observed_levels
    )
    return Factor(str(node), ColumnReference(node.name, levels), node, levels=levels)


def _is_member(values: Floats, *members: float) -> Floats:
    return np.isin(values, members).astype(float)


def _map_codes(codes: Floats, *new_codes: float) -> Floats:
    return np.array([*new_codes, np.nan])[np.where(np.isfinite(codes), codes, -1).astype(int)]


def recode_levels(factor: Factor, levels: tuple[str, ...]) -> ColumnExpression:
    """Return the codes of `factor` as indices in `levels`, a superset of its own."""
    level_codes = {level: float(index) for index, level in enumerate(levels)}
    return Computed(
        _map_codes,
        (factor.column_expression,),
        "INDEX({array},1,{0}+1)",
        tuple(level_codes[level] for level in factor.levels or ()),
    )


def _fit_equality(node: Binary, context: TermContext) -> Factor:
    is_reversed = node.operator != "%in%" and isinstance(node.left, Text | Number | Logical)
    left, right = (node.right, node.left) if is_reversed else node.children
    factor = context.fit_factor(left)
    operands = (
        [item for member in right.children for item in _expand_range(member)] if node.operator == "%in%" else [right]
    )
    inputs = [factor]
    expression: ColumnExpression
    if all(isinstance(item, Text | Number | Logical) for item in operands):
        expression = Computed(
            _is_member,
            (factor.column_expression,),
            "IF(OR({0}={array}),1,0)",
            tuple(_encode_literal(item, factor, context) for item in operands),
        )
    elif factor.levels in (None, LOGICAL_LEVELS):
        inputs.append(context.fit_numeric_factor(right))
        expression = _apply_operator("==", factor.column_expression, inputs[1].column_expression)
    else:
        inputs.append(context.fit_factor(right))
        levels = merge_levels(node, *inputs)
        expression = _apply_operator("==", *(recode_levels(side, levels) for side in inputs))
    return derive_factor(node, _apply_operator("!", expression) if node.operator == "!=" else expression, inputs)


def _expand_range(item: Node) -> list[Node]:
    return [Number(value, span=item.span) for value in evaluate_literal(item)] if isinstance(item, Binary) else [item]


def merge_levels(node: Node, first: Factor, second: Factor) -> tuple[str, ...]:
    if first.levels is None or second.levels is None:
        raise node.build_error(f"{first.label} and {second.label} must both be numbers, or both be categories.")
    return tuple(dict.fromkeys(first.levels + second.levels))


def _encode_literal(item: Node, factor: Factor, context: TermContext) -> float:
    """Return the value that `factor` has where it equals the literal `item`."""
    text = item.value if isinstance(item, Text) else str(item)
    if factor.levels is None:
        try:
            return float(item.value if isinstance(item, Logical) else text)
        except ValueError:
            raise item.build_error(f"{factor.label} holds numbers, so it cannot equal {item}.") from None
    # A category that first occurs after the training rows is valid, and never matches.
    all_categories = [
        category
        for column, _ in factor.column_expression.list_dependencies()
        if column in context.levels
        for category in context.data.frame[column].dtype.categories
    ]
    level = resolve_level(text, tuple(dict.fromkeys([*factor.levels, *all_categories])), factor.label, item)
    return float(factor.levels.index(level)) if level in factor.levels else -1.0
