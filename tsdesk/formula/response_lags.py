"""Lags of the response: its only valid use on the right of ~."""

from tsdesk.formula.column_expressions import ColumnReference, Computed, Lagged
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Node, find_names, is_identity
from tsdesk.formula.term_context import Factor
from tsdesk.formula.terms.lags import LAG, format_lag_label
from tsdesk.formula.transforms import Transform


def uses_response(node: Node, spec: Spec) -> bool:
    response = spec.response
    return any(name.name == response for name in find_names(node))


def get_response_lags(term: Node, spec: Spec) -> tuple[int, ...]:
    """Return the lags if `term` is a lag of the transformed response, and otherwise ()."""
    calls = [node for node in term.walk() if LAG.matches_call(node)]
    if len(calls) != 1 or _strip_lags(term) != _strip_lags(spec.response_expression):
        return ()
    lags = calls[0].get_values("n", (1,))
    return () if 0 in lags else lags


def _strip_lags(node: Node) -> Node:
    return (
        _strip_lags(node.children[0]) if LAG.matches_call(node) or is_identity(node) else node.map_children(_strip_lags)
    )


def build_response_lag_factors(term: Node, spec: Spec, transform: Transform) -> list[Factor]:
    lags, response = get_response_lags(term, spec), spec.response_expression
    if not lags:
        raise term.build_error(
            f"{spec.response} is the column being forecast, so only its past can be a predictor: "
            f"write lag({response}) or lag({response}, 1:3) as a term of its own."
        )
    expression = Computed(transform.transform_values, (ColumnReference(spec.response),))
    labels = [str(term)] if len(lags) == 1 else [format_lag_label(str(response), lag) for lag in lags]
    return [
        Factor(label, Lagged(expression, lag), response, "own", lag=lag)
        for label, lag in zip(labels, lags, strict=True)
    ]
