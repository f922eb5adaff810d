"""The parser from text to a Spec."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from tsdesk.formatting import format_list
from tsdesk.formula.arguments import find_definition, normalize_call
from tsdesk.formula.binding import ALL_COLUMNS
from tsdesk.formula.definitions import TermDefinition
from tsdesk.formula.exclusions import parse_exclusions
from tsdesk.formula.expressions import normalize_expression, normalize_term, validate_condition_brackets
from tsdesk.formula.grammar import parse_tree
from tsdesk.formula.interactions import remove_products
from tsdesk.formula.model_definitions import (
    ALLOW_NEGATIVE,
    COMBINATION_FAMILY,
    DEFAULT_FAMILY,
    get_definition,
    get_model_entries,
    load_definitions,
    replace_options,
)
from tsdesk.formula.name_matching import find_closest_name, format_alternatives, normalize_name
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Binary, Call, Name, Node, Number, Sum, Unary, evaluate_constant, format_term
from tsdesk.formula.term_registry import load_terms
from tsdesk.formula.transforms import parse_transform

MAX_MEMBERS = 20


@lru_cache(maxsize=512)
def parse(text: str) -> Spec:
    """Parse a model spec. Raise SpecError, with the position of the error, for invalid text."""
    tree = parse_tree(text)
    if isinstance(tree, Call) and tree.function == "model" and len(tree.arguments) == 1:
        tree = tree.children[0]
    if _has_operator(tree, "=") and (_has_operator(tree.children[1], "~") or _contains_model(tree.children[1])):
        # The name that fable's model(name = ...) gives.
        tree = tree.children[1]
    if _has_operator(tree, "~") or _has_operator(tree, "="):
        return _parse_formula(DEFAULT_FAMILY, tree, text)
    return (
        _parse_model(tree, text) if isinstance(tree, Call) or not _contains_model(tree) else _parse_average(tree, text)
    )


def parse_term(text: str) -> Node:
    """Parse a single term, such as spike("2020-04")."""
    return normalize_term(parse_tree(text), text)


def _has_operator(node: Node, operator: str) -> bool:
    return isinstance(node, Binary) and node.operator == operator


def _contains_model(node: Node) -> bool:
    if isinstance(node, Call):
        return node.function not in load_terms() and find_definition(node.function, get_model_entries()) is not None
    return any(map(_contains_model, node.children))


def _parse_model(node: Node, text: str) -> Spec:
    definition = find_definition(node.function, get_model_entries()) if isinstance(node, Call) else None
    if not isinstance(node, Call) or (definition is None and find_definition(node.function, load_terms())):
        example = f"ARIMA({node}) or {node} ~ trend()" if isinstance(node, Name) else "TSLM(Sales ~ Price + trend())"
        raise node.build_error(f"This is not yet a model. Write one such as {example}.")
    if definition is None:
        problem = f"There is no model called {node.function}."
        raise node.function_name_node.build_spelling_error(
            problem,
            find_closest_name(node.function, get_model_entries()),
            f"Use {format_alternatives(get_model_entries())}.",
        )
    if validate_call := get_definition(definition.name).validate_call:
        validate_call(node)
    call = normalize_call(node, definition, text, lambda formula: formula)
    spec = replace(_parse_formula(definition.name, call.children[0], text), exclusions=parse_exclusions(call))
    spec = replace(spec, allow_negative=call.get_value(ALLOW_NEGATIVE.name, False))
    return replace_options(spec, **_get_option_values(call, definition))


def _parse_average(node: Node, text: str) -> Spec:
    total = node.children[0] if _has_operator(node, "/") else node
    if not isinstance(total, Sum) or "-" in total.signs:
        raise node.build_error("Write an average of models as (A + B) / 2.")
    count = len(total.operands)
    if count > MAX_MEMBERS:
        raise node.build_error(f"An average can have at most {MAX_MEMBERS} models.")
    if total is node or evaluate_constant(node.children[1]) != count:
        error_node = node if total is node else node.children[1]
        raise error_node.build_error(f"To average these {count} models, put them in brackets and divide by {count}.")
    members = tuple(_parse_model(operand, text) for operand in total.operands)
    for member in members:
        if normalize_name(member.response) != normalize_name(members[0].response):
            raise member.response_expression.build_error(
                f"Every model in this average must forecast {members[0].response}."
            )
    return Spec(COMBINATION_FAMILY, Name(members[0].response), members=members)


def _parse_formula(family: str, node: Node, text: str) -> Spec:
    left, right = node.children if _has_operator(node, "~") or _has_operator(node, "=") else (node, None)
    response = normalize_expression(left, text)
    parse_transform(response)
    spec = Spec(family, response)
    if right is None:
        return spec
    validate_condition_brackets(right)
    settings: set[str] = set()
    for sign, term in _split_signed_terms(right):
        if isinstance(term, Number) and term.value in (0, 1):
            spec = _set_constant(spec, term, (term.value == 1) == (sign == "+"))
        elif (
            sign == "+"
            and isinstance(term, Call)
            and (definition := find_definition(term.function, get_definition(family).settings))
        ):
            if definition.name in settings:
                raise term.build_error(f"{definition.name}() is given twice. Keep one.")
            settings.add(definition.name)
            spec = replace_options(
                spec, **_get_option_values(normalize_call(term, definition, text, lambda inner: inner), definition)
            )
        else:
            spec = _apply_term(spec, sign, term, text)
    return replace(spec, terms=tuple(dict.fromkeys(spec.terms)))


def _split_signed_terms(node: Node) -> Iterator[tuple[str, Node]]:
    pairs = zip(node.signs, node.operands, strict=True) if isinstance(node, Sum) else [("+", node)]
    for sign, term in pairs:
        if sign == "+" and term == Number(-1):
            yield "-", Number(1, span=term.span)
        elif sign == "+" and isinstance(term, Unary) and term.operator == "-" and not term.is_bracketed:
            yield "-", term.operand
        else:
            yield sign, term


def _set_constant(spec: Spec, term: Node, has_constant: bool) -> Spec:
    if not get_definition(spec.family).accepts_terms:
        raise term.build_error(f"{spec.family} has no constant to set. Leave this out.")
    if spec.constant not in (None, has_constant):
        raise term.build_error("The constant is both kept (1) and left out (0 or - 1). Choose one.")
    return replace(spec, constant=has_constant)


def _get_option_values(call: Call, definition: TermDefinition) -> dict[str, Any]:
    """Return the arguments of a setting or model call by options field. An omitted flag has its default."""
    values: dict[str, Any] = {}
    for parameter in definition.parameters:
        name = definition.name if parameter.name == "method" else parameter.name
        if parameter.kind == "flag":
            values[name] = call.get_value(parameter.name, parameter.default_label == "Yes")
        elif parameter.kind != "series" and call.get_argument(parameter.name) is not None:
            is_multiple = parameter.kind in ("wholes", "choices", "dates")
            values[name] = call.get_values(parameter.name) if is_multiple else call.get_value(parameter.name)
    return values


def _apply_term(spec: Spec, sign: str, node: Node, text: str) -> Spec:
    if not get_definition(spec.family).accepts_terms:
        setting_names = format_list(f"{name}()" for name in get_definition(spec.family).settings)
        problem = f"{spec.family} takes only {setting_names}" if setting_names else f"{spec.family} takes no terms"
        regressions = [name for name, definition in load_definitions().items() if definition.accepts_terms]
        raise node.build_error(f"{problem}. For predictors, use {format_list(regressions, conjunction='or')}.")
    term = normalize_term(node, text)
    if sign == "+":
        return replace(spec, terms=(*spec.terms, term))
    if ALL_COLUMNS in spec.terms:
        # The removal is deferred until `.` is expanded against the data.
        return replace(spec, terms=(*spec.terms, Unary("-", term, span=term.span)))
    remaining_terms = remove_products(spec.terms, term)
    if set(remaining_terms) == set(spec.terms):
        example = f"I({spec.terms[-1] if spec.terms else 'x'} - {format_term(term)})"
        raise node.build_error(f"Here - removes a term, but {term} is not among them. To subtract, write {example}.")
    return replace(spec, terms=remaining_terms)
