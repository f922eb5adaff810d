"""Matching the names in a spec to the columns of the data."""

import math
from collections.abc import Collection
from dataclasses import replace

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.interactions import remove_products
from tsdesk.formula.name_matching import find_closest_name, format_alternatives, match_name
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Binary, Name, Node, Number, Text, Unary, find_names, quote_name
from tsdesk.formula.term_registry import load_terms

ALL_COLUMNS = Name(".")


def validate_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise Error("The data must come from tsdesk.read, which takes a path or a DataFrame.")


def bind_columns(spec: Spec, data: Dataset) -> Spec:
    """Return `spec` with each name replaced by its matching column. Raise SpecError for an unknown name."""
    if spec.members:
        members = tuple(bind_columns(member, data) for member in spec.members)
        return replace(spec, members=members, response_expression=Name(members[0].response))
    columns = data.frame.columns
    if any(name.name not in columns for node in (spec.response_expression, *spec.terms) for name in find_names(node)):
        column_names = dict.fromkeys(columns)
        response = _bind_node(spec.response_expression, column_names, data, is_predictor=False)
        spec = replace(spec, response_expression=response)
        spec = replace(spec, terms=_bind_terms(spec, column_names, data))
    if data.frame[spec.response].dtype != float:
        message = f"{spec.response} holds text or categories, so it cannot be forecast. Choose a column of numbers."
        raise spec.response_expression.build_error(message)
    return spec


def _bind_terms(spec: Spec, columns: Collection[str], data: Dataset) -> tuple[Node, ...]:
    """Expand `.` to every column but the response, and apply the removals that follow it."""
    terms: tuple[Node, ...] = ()
    for term in spec.terms:
        if term == ALL_COLUMNS and "." not in columns:
            terms += tuple(Name(column, span=term.span) for column in columns if column != spec.response)
        elif isinstance(term, Unary) and term.operator == "-":
            terms = remove_products(terms, _bind_node(term.operand, columns, data, is_predictor=True))
        else:
            terms += (_bind_node(term, columns, data, is_predictor=True),)
    return tuple(dict.fromkeys(terms))


def _bind_node(node: Node, columns: Collection[str], data: Dataset, is_predictor: bool) -> Node:
    if isinstance(node, Name):
        if (column := match_name(node.name, columns)) is not None:
            return replace(node, name=column)
        if is_predictor and node.name == "pi":
            return Number(math.pi, span=node.span)
        problem = f"There is no column called {node.name}."
        if is_predictor and node.name.lower() in ("t", "time", str(data.frame.index.name).lower()):
            raise node.build_error(f"{problem} For the passing of time, use trend(); for the time of year, season().")
        raise node.build_spelling_error(
            problem, _suggest_replacement(node.name, columns), f"Use {format_alternatives(map(quote_name, columns))}."
        )
    if isinstance(node, Binary) and node.operator in ("==", "!=") and _is_unquoted_category(node, columns, data):
        node = replace(node, right=Text(find_names(node.right)[0].name, span=node.right.span))
    return node.map_children(lambda child: _bind_node(child, columns, data, is_predictor))


def _is_unquoted_category(node: Binary, columns: Collection[str], data: Dataset) -> bool:
    """Return whether `node` is a comparison such as Day == Weekday, with an unquoted category."""
    if not (isinstance(node.left, Name) and isinstance(node.right, Name)) or match_name(node.right.name, columns):
        return False
    column = match_name(node.left.name, columns)
    return column is not None and data.frame[column].dtype != float


def _suggest_replacement(name: str, columns: Collection[str]) -> str | None:
    words = name.split()
    if 1 < len(words) < 20 and all(match_name(word, columns) for word in words):
        return " + ".join(words)
    if (term := load_terms().get(name.lower())) and not any(parameter.is_required for parameter in term.parameters):
        return f"{name.lower()}()"
    prefix_matches = (column for column in columns if len(name) > 2 and column.casefold().startswith(name.casefold()))
    closest = find_closest_name(name, columns) or next(prefix_matches, None)
    return None if closest is None else quote_name(closest)
