"""Structural edits of a Spec. Each function returns a new one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tsdesk.data.frequency import Frequency
from tsdesk.formula.interactions import remove_products
from tsdesk.formula.model_definitions import COMBINATION_FAMILY, get_definition, replace_options
from tsdesk.formula.parser import parse_term
from tsdesk.formula.response_lags import get_response_lags
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Call, Name, Node
from tsdesk.formula.term_registry import load_terms
from tsdesk.formula.terms.seasons import FOURIER, compute_max_fourier_order
from tsdesk.formula.terms.trends import TREND


def build_term_call(function: str, **values: Any) -> Call:
    """Build a call of the term `function` from plain values or nodes, by parameter name. None omits an argument."""
    return load_terms()[function].build_call(**values)


def replace_argument(call: Call, name: str, value: Any) -> Call:
    return build_term_call(
        call.function, **{argument.name: argument.value for argument in call.arguments} | {name: value}
    )


def accepts_terms(spec: Spec) -> bool:
    return get_definition(spec.family).accepts_terms


def convert_to_regression(spec: Spec) -> Spec:
    """Return `spec` if it accepts terms, and otherwise the same response in its `regression_family`."""
    return spec if accepts_terms(spec) else replace_family(spec, get_definition(spec.family).regression_family)


def add_term(spec: Spec, term: str | Node) -> Spec:
    """Add `term`, to each regression member of an average. A family that accepts no terms is converted first."""
    if any(map(accepts_terms, spec.members)):
        return replace(
            spec, members=tuple(add_term(member, term) if accepts_terms(member) else member for member in spec.members)
        )
    node = parse_term(term) if isinstance(term, str) else term
    spec = convert_to_regression(spec)
    return replace(spec, terms=tuple(dict.fromkeys((*spec.terms, node))))


def remove_term(spec: Spec, term: str | Node) -> Spec:
    """Remove `term`, which may be one of the products that a * b expands to."""
    node = parse_term(term) if isinstance(term, str) else term
    members = tuple(remove_term(member, node) for member in spec.members)
    return replace(spec, terms=remove_products(spec.terms, node), members=members)


def add_knot(spec: Spec, date: str) -> Spec:
    """Add a knot at `date` to the trend, or add a trend with that knot."""
    for index, term in enumerate(spec.terms):
        if TREND.matches_call(term):
            updated = replace_argument(term, "knots", sorted({*term.get_values("knots"), date}))
            return replace(spec, terms=(*spec.terms[:index], updated, *spec.terms[index + 1 :]))
    if any(map(accepts_terms, spec.members)):
        return replace(
            spec, members=tuple(add_knot(member, date) if accepts_terms(member) else member for member in spec.members)
        )
    return add_term(spec, build_term_call("trend", knots=date))


def replace_family(spec: Spec, family: str) -> Spec:
    """Change the family, keeping the response, the exclusions and, if `family` accepts them, the terms."""
    if family == spec.family:
        return spec
    spec = spec.members[0] if spec.members else spec
    if family == spec.family:
        return spec
    definition = get_definition(family)
    terms = spec.terms if definition.accepts_terms else ()
    changed = replace(spec, family=family, terms=terms, constant=None, options=None)
    if not isinstance(spec.options, definition.options_type):
        return changed
    # Families with one options type keep its flags, such as a drift. Other values are specific to a family.
    return replace_options(changed, **{name: True for name, value in vars(spec.options).items() if value is True})


def replace_response(spec: Spec, response: Node) -> Spec:
    """Replace the left-hand side, and with it the response's lags."""
    if spec.members:
        return combine_specs([replace_response(member, response) for member in spec.members])
    terms = [
        build_term_call("lag", x=response, n=None if lags == (1,) else lags)
        if (lags := get_response_lags(term, spec))
        else term
        for term in spec.terms
    ]
    return replace(spec, response_expression=response, terms=tuple(dict.fromkeys(terms)))


def replace_response_column(spec: Spec, column: str) -> Spec:
    """Make `column` the response, and remove the terms that use it and the exclusions of the previous response."""
    if spec.members:
        return combine_specs([replace_response_column(member, column) for member in spec.members])

    def rename_column(node: Node) -> Node:
        return Name(column) if isinstance(node, Name) else node.map_children(rename_column)

    terms = tuple(term for term in spec.terms if column == spec.response or Name(column) not in term.walk())
    exclusions = spec.exclusions if column == spec.response else ()
    return replace_response(replace(spec, terms=terms, exclusions=exclusions), rename_column(spec.response_expression))


def combine_specs(members: Sequence[Spec]) -> Spec:
    """Return the average of `members`, or the member itself if there is only one."""
    return (
        members[0] if len(members) == 1 else Spec(COMBINATION_FAMILY, Name(members[0].response), members=tuple(members))
    )


def replace_transform(spec: Spec, transform: str | None, lam: float | None = None) -> Spec:
    """Set the transform to "log", "log1p", "sqrt", "box_cox" (with `lam`, or Guerrero's) or None."""
    column = Name(spec.response)
    return replace_response(
        spec, column if transform is None else build_term_call(transform, x=column, **{"lambda": lam})
    )


def _find_unresolved_fourier_calls(spec: Spec) -> list[Call]:
    nodes = (node for term in spec.terms for node in term.walk())
    calls = (node for node in nodes if FOURIER.matches_call(node) and not node.get_argument("K"))
    return list(dict.fromkeys(calls))


def get_max_fourier_orders(spec: Spec, frequency: Frequency) -> list[int]:
    """Return the maximum K of each Fourier term that omits K."""
    return [compute_max_fourier_order(call, frequency) for call in _find_unresolved_fourier_calls(spec)]


def resolve_fourier_orders(spec: Spec, orders: Iterable[int]) -> Spec:
    """Set K for the terms that omit it, in the order of `get_max_fourier_orders`."""
    return replace_fourier_orders(spec, dict(zip(_find_unresolved_fourier_calls(spec), orders, strict=True)))


def replace_fourier_orders(spec: Spec, orders: Mapping[Call, int]) -> Spec:
    """Set K for each Fourier call in `orders`, at any depth."""

    def set_order(node: Node) -> Node:
        if isinstance(node, Call) and node in orders:
            return replace(replace_argument(node, "K", orders[node]), span=node.span)
        return node.map_children(set_order)

    return replace(spec, terms=tuple(dict.fromkeys(map(set_order, spec.terms))))
