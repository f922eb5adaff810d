"""Validation and normalization of both sides of ~. Among terms, * and : are interactions; in a call, * is
arithmetic.
"""

from dataclasses import replace

from tsdesk.formula.arguments import DATE_FUNCTIONS, find_definition, flatten_vector, normalize_call, parse_integers
from tsdesk.formula.definitions import Parameter
from tsdesk.formula.model_definitions import get_model_entries, load_definitions
from tsdesk.formula.name_matching import find_closest_name
from tsdesk.formula.syntax import (
    Argument,
    Binary,
    Call,
    Logical,
    Name,
    Node,
    Number,
    Sum,
    Text,
    build_literal_node,
    evaluate_constant,
    is_condition,
    wrap_in_identity,
)
from tsdesk.formula.term_registry import load_terms

_RANGE = Parameter("Each end of a range", "wholes", "", limits=(-1e6, 1e6))
_UNSUPPORTED_FUNCTION_HINTS = {
    "lead": "A later value of a column cannot be a predictor. Shift the column in your file instead.",
    "c": "c(...) lists values after %in%, or for a setting such as knots. Join terms with +.",
    "offset": "Every term gets a coefficient of its own. Subtract the offset from the column in your file instead.",
    "xreg": "Write the predictors without xreg(), joined with +.",
    **dict.fromkeys(
        ("month", "quarter", "week", "day", "wday", "weekday", "weekdays", "hour"),
        'For an effect of each month, weekday or hour, use season(), season("year") or season("week").',
    ),
    **dict.fromkeys(
        ("year", *map(str.lower, DATE_FUNCTIONS)),
        'For a change at a date, use step("2020-04"), spike() or ramp(); for the passing of time, trend().',
    ),
}


def normalize_term(node: Node, text: str) -> Node:
    """Validate and normalize one of the terms that + joins."""
    if evaluate_constant(node) is not None or isinstance(node, Logical):
        raise node.build_error(
            "A term needs a column or a date. Only 0 and 1 stand alone, to leave out or keep the constant."
        )
    if isinstance(node, Sum):
        if "-" in node.signs or any(evaluate_constant(operand) is not None for operand in node.operands):
            raise node.build_error(f"For arithmetic, write I({node}).", f"I({node})")
    elif isinstance(node, Binary) and node.operator == "^" and isinstance(node.left, Sum):
        raise node.build_error(f"Write I({node}) for the power of the sum, or use * for interactions.")
    elif not is_interaction(node) or _has_number(node):
        normalized = normalize_expression(node, text)
        is_standalone = isinstance(normalized, Name | Call) or is_condition(normalized)
        return normalized if is_standalone else wrap_in_identity(normalized, node.span)
    return node.map_children(lambda child: normalize_term(child, text))


def is_interaction(node: Node) -> bool:
    return isinstance(node, Binary) and node.operator in ("*", ":")


def _has_number(node: Node) -> bool:
    """Return whether a product has a numeric operand, as in 2 * x, which makes it arithmetic."""
    return any(map(_has_number, node.children)) if is_interaction(node) else evaluate_constant(node) is not None


def normalize_expression(node: Node, text: str) -> Node:
    """Validate and normalize an expression with a value in each row. Quoted text is a column name."""
    if isinstance(node, Text):
        return Name(node.value, span=node.span)
    if isinstance(node, Call):
        return _normalize_function_call(node, text)
    if isinstance(node, Binary):
        if node.operator == "~":
            raise node.build_error("A model has one ~, with the column to forecast on its left.")
        if node.operator == ":":
            raise node.build_error("Here : has no meaning. Multiply with *, or put the interaction among the terms.")
        if node.operator == "%in%":
            return replace(node, left=normalize_expression(node.left, text), right=_normalize_set(node.right))
        if node.operator in ("=", "==", "!="):
            # In "Day type" == "Weekday", the first is the column.
            has_literal = isinstance(node.right, Text | Number | Logical)
            sides = (
                (normalize_expression if has_literal else _normalize_operand)(node.left, text),
                _normalize_operand(node.right, text),
            )
            return Binary("!=" if node.operator == "!=" else "==", *sides, span=node.span)
    return node.map_children(lambda child: normalize_expression(child, text))


def _normalize_operand(node: Node, text: str) -> Node:
    """As `normalize_expression`, but quoted text is a category."""
    return node if isinstance(node, Text) else normalize_expression(node, text)


def _normalize_set(node: Node) -> Node:
    items: list[Node] = []
    for item in flatten_vector(node):
        if isinstance(item, Binary) and item.operator == ":":
            items.append(replace(build_literal_node(parse_integers(item, _RANGE)), span=item.span))
        elif isinstance(item, Text | Logical):
            items.append(item)
        elif isinstance(item, Name):
            items.append(Text(item.name, span=item.span))
        elif (value := evaluate_constant(item)) is not None:
            items.append(Number(value, span=item.span))
        else:
            raise item.build_error('After %in%, list numbers or categories, such as c("Sat", "Sun").')
    return Call("c", tuple(Argument("", item) for item in dict.fromkeys(items)), span=node.span)


def _normalize_function_call(call: Call, text: str) -> Call:
    definition = find_definition(call.function, load_terms())
    if definition is None:
        raise build_unknown_function_error(call)
    values = [child for child in call.children if not (isinstance(child, Binary) and child.operator == "=")]
    if definition.variadic_term and len(values) > 1:
        definition = load_terms()[definition.variadic_term]
    normalize = _normalize_operand if definition.accepts_categories else normalize_expression
    return normalize_call(call, definition, text, lambda node: normalize(node, text))


def build_unknown_function_error(call: Call) -> Exception:
    name, head = call.function, call.function_name_node
    if name.lower() in _UNSUPPORTED_FUNCTION_HINTS:
        return head.build_error(_UNSUPPORTED_FUNCTION_HINTS[name.lower()])
    if model := find_definition(name, get_model_entries()):
        return head.build_error(
            f"{model.name}() is a whole model, so it cannot be a term. Average models with (A + B) / 2."
        )
    definitions = load_definitions()
    for family, definition in reversed(definitions.items()):
        if setting := find_definition(name, definition.settings):
            return head.build_error(
                f"{setting.name}() is a setting of {family} models, and stands alone between + signs."
            )
    settings = [
        setting
        for model_definition in definitions.values()
        if model_definition.accepts_terms
        for setting in model_definition.settings
    ]
    prefix, _, last_word = name.rpartition(" ")
    if prefix and (find_definition(last_word, load_terms()) or last_word in settings):
        return head.build_error(f"A + is missing between {prefix} and {last_word}().")
    advice = "If it is a column's name, put it between backticks: `Price (net)`."
    return head.build_spelling_error(
        f"There is no term called {name}().", find_closest_name(name, [*load_terms(), *settings]), advice
    )


def validate_condition_brackets(node: Node) -> None:
    """Reject a + b > 3 among the terms: R would silently add a and b before comparing."""
    is_comparison = is_condition(node) or (isinstance(node, Binary) and node.operator == "=")
    if is_comparison and not node.is_bracketed:
        for child in node.children:
            if isinstance(child, Sum) and not child.is_bracketed:
                raise node.build_error('Put each condition in its own brackets, such as x + (Day == "Weekday").')
            validate_condition_brackets(child)
