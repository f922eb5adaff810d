"""The grid of specs for each kind of search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.formula.design import fit_design
from tsdesk.formula.exclusions import get_exclusions, mask_response
from tsdesk.formula.model_definitions import get_definition
from tsdesk.formula.rewrite import (
    accepts_terms,
    add_term,
    build_term_call,
    convert_to_regression,
    get_max_fourier_orders,
    replace_fourier_orders,
    replace_options,
    replace_transform,
    resolve_fourier_orders,
)
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Call, Name, Node, find_names, format_term
from tsdesk.formula.terms.lags import LAG
from tsdesk.formula.terms.seasons import FOURIER, compute_max_fourier_order
from tsdesk.models.training_data import count_history_rows
from tsdesk.selection.spec_search.columns import find_usable_columns

SearchKind = Literal["predictors", "lags", "fourier", "transform"]
GridPoint = tuple[int, ...]

MAX_SEARCH_LAG = 12


@dataclass(frozen=True)
class SearchSpace:
    """A grid of specs. A point has one integer per axis, in `range(sizes[axis])`."""

    sizes: GridPoint
    start: GridPoint
    build_spec: Callable[[GridPoint], Spec]
    format_name: Callable[[GridPoint], str]


def _build_predictor_space(data: Dataset, spec: Spec) -> SearchSpace:
    """Return a grid with one binary axis for each predictor term of `spec` and each usable column that it lacks."""
    spec = _get_regression_spec(spec)
    current_terms = [term for term in spec.terms if find_names(term)]
    fixed_terms = [term for term in spec.terms if not find_names(term)]
    min_lags = find_usable_columns(data, spec.response)
    new_terms = [build_lag_term(Name(name), [lag]) for name, lag in min_lags.items() if name not in spec.columns]
    if not (terms := [*current_terms, *new_terms]):
        message = f"There are no predictors to choose among: no other column varies along with {spec.response}."
        raise Error(message, code="no_predictors")
    return SearchSpace(
        (2,) * len(terms),
        (1,) * len(current_terms) + (0,) * len(new_terms),
        lambda point: replace(spec, terms=(*compress(terms, point), *fixed_terms)),
        lambda point: " + ".join(map(format_term, compress(terms, point))) or "No predictors",
    )


def _build_lag_space(data: Dataset, spec: Spec) -> SearchSpace:
    """Return a grid with one axis per numeric predictor: the number of lags after its lowest lag in `spec`."""
    spec, row_count = _get_regression_spec(spec), count_history_rows(data, spec.response)
    terms_by_text = {format_term(term): term for term in spec.terms}
    min_lags: dict[Node, int] = {}
    predictors_by_term: dict[Node, Node] = {}
    open_count = len(get_max_fourier_orders(spec, data.frequency))
    for column in fit_design(resolve_fourier_orders(spec, [1] * open_count), data, row_count).columns:
        term, predictor = terms_by_text.get(column.term), column.expression
        if term and column.sources and column.level is None and (term == predictor or LAG.matches_call(term)):
            min_lags[predictor] = min(column.lag, min_lags.get(predictor, column.lag))
            predictors_by_term[term] = predictor
    if not min_lags:
        message = "This model has no numeric predictor to lag. Add one, and search again."
        raise Error(message, code="no_numeric_predictors")
    max_depth = min(max(data.frequency.seasonal_period, 4), row_count // (6 + 4 * len(min_lags)), MAX_SEARCH_LAG)

    def get_lags(point: GridPoint) -> dict[Node, range]:
        return {x: range(lag, lag + depth + 1) for (x, lag), depth in zip(min_lags.items(), point, strict=True)}

    def build_spec(point: GridPoint) -> Spec:
        lags = get_lags(point)
        replacements = {term: build_lag_term(x, lags[x]) for term, x in predictors_by_term.items()}
        return replace(spec, terms=tuple(dict.fromkeys(replacements.get(term, term) for term in spec.terms)))

    def format_name(point: GridPoint) -> str:
        return ", ".join(
            f"{x} lags {lags[0]} to {lags[-1]}" if len(lags) > 1 else f"{x} lag {lags[0]}"
            for x, lags in get_lags(point).items()
        )

    return SearchSpace((max(max_depth, 1) + 1,) * len(min_lags), (0,) * len(min_lags), build_spec, format_name)


def build_lag_term(x: Node, lags: Sequence[int]) -> Node:
    return x if list(lags) == [0] else build_term_call("lag", x=x, n=None if list(lags) == [1] else list(lags))


def _build_fourier_space(data: Dataset, spec: Spec) -> SearchSpace:
    """Return a grid of K for each Fourier term. If `spec` has none, one replaces its seasonal dummies or orders."""
    spec = _get_regression_spec(spec)
    if not _find_fourier_calls(spec):
        terms = tuple(term for term in spec.terms if str(term) != "season()")
        spec = replace_options(replace(spec, terms=terms), **get_definition(spec.family).nonseasonal_options)
        spec = add_term(spec, "fourier()")
    calls = _find_fourier_calls(spec)
    sizes = tuple(compute_max_fourier_order(call, data.frequency) for call in calls)

    def build_spec(point: GridPoint) -> Spec:
        return replace_fourier_orders(spec, {call: k + 1 for call, k in zip(calls, point, strict=True)})

    start = tuple(min(call.get_value("K", 1), size) - 1 for call, size in zip(calls, sizes, strict=True))
    return SearchSpace(sizes, start, build_spec, lambda point: f"K = {format_list(str(k + 1) for k in point)}")


def _build_transform_space(data: Dataset, spec: Spec) -> SearchSpace:
    spec = spec.members[0] if spec.members else spec
    minimum = mask_response(data, spec.response, get_exclusions(spec)).frame[spec.response].min()
    if minimum < 0:
        message = f"{spec.response} has negative values, so it has no logarithm or square root to try."
        raise Error(message, code="negative_response")
    logarithm = ("Logarithm", "log") if minimum > 0 else ("Logarithm of one more", "log1p")
    grid = [("No transform", None), ("Square root", "sqrt"), logarithm, ("Box-Cox", "box_cox")]
    return SearchSpace((len(grid),), (0,), lambda p: replace_transform(spec, grid[p[0]][1]), lambda p: grid[p[0]][0])


SPACE_BUILDERS: dict[SearchKind, Callable[[Dataset, Spec], SearchSpace]] = {
    "predictors": _build_predictor_space,
    "lags": _build_lag_space,
    "fourier": _build_fourier_space,
    "transform": _build_transform_space,
}


def _get_regression_spec(spec: Spec) -> Spec:
    """Return `spec` if it accepts terms, or else its member with the most terms, or else its regression equivalent."""
    regressions = filter(accepts_terms, spec.members or [spec])
    return max(regressions, key=lambda member: len(member.terms), default=convert_to_regression(spec))


def _find_fourier_calls(spec: Spec) -> list[Call]:
    nodes = (node for term in spec.terms for node in term.walk())
    return list(dict.fromkeys(node for node in nodes if FOURIER.matches_call(node)))
