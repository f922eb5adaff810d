"""Natural cubic splines of a predictor.

The basis is cardinal: each column is 1 at one knot and 0 at the others. It spans the same space as R's `splines::ns`,
and each coefficient is the difference between the curve at its knot and at the lowest knot.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from tsdesk.formatting import format_count, format_list, format_number
from tsdesk.formula.column_expressions import (
    CellFormula,
    ColumnExpression,
    EvaluationContext,
    Floats,
    apply_elementwise,
)
from tsdesk.formula.definitions import COLUMN, MenuItem, Parameter, TermDefinition
from tsdesk.formula.operators import derive_factor
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_context import Factor, TermContext

_DEFAULT_DF = 4
_MAX_DF = 30
# Values closer than this share of the range differ by rounding error, and would give a singular basis as knots.
_RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class SplineBasis(ColumnExpression):
    """The natural spline of `inner` that is 1 at `knots[knot_index]` and 0 at the other `knots`.

    Column i of `coefficients` is the cubic in x - knots[max(i - 1, 0)] on the i-th interval, highest power first. The
    first and last intervals are unbounded, and linear.
    """

    inner: ColumnExpression
    knots: tuple[float, ...]
    knot_index: int
    coefficients: Floats = field(compare=False, repr=False)

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return apply_elementwise(self.evaluate_points, [context.evaluate_cached(self.inner, start, stop)])

    def evaluate_points(self, x: Floats) -> Floats:
        intervals = np.searchsorted(self.knots, x, side="right")
        offsets = x - np.array((self.knots[0], *self.knots))[intervals]
        cubic, quadratic, linear, constant = self.coefficients[:, intervals]
        return np.asarray(constant + offsets * (linear + offsets * (quadratic + offsets * cubic)))

    def get_cell_formula(self) -> CellFormula:
        bounds = (-1e300, *self.knots, 1e300)
        rows = [bounds[:-1], bounds[1:], (self.knots[0], *self.knots), *map(tuple, self.coefficients.tolist())]
        template = "SUMPRODUCT(({0}>={1})*({0}<{2})*({7}+({0}-{3})*({6}+({0}-{3})*({5}+({0}-{3})*{4}))))"
        return CellFormula(template, (self.inner,), tuple(rows))


def _compute_coefficients(knots: Floats) -> Floats:
    """Return `SplineBasis.coefficients` for every knot, along the last axis."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    tails = np.zeros((4, 2, len(knots)))
    tails[2], tails[3] = spline(knots[[0, -1]], 1), np.eye(len(knots))[[0, -1]]
    return np.concatenate([tails[:, :1], spline.c, tails[:, 1:]], axis=1)


def _drop_duplicates(sorted_values: Floats) -> Floats:
    tolerance = _RELATIVE_TOLERANCE * (sorted_values[-1] - sorted_values[0])
    return sorted_values[np.diff(sorted_values, prepend=-np.inf) > tolerance]


def _compute_quantile_knots(values: Floats, df: int) -> Floats:
    """Return the quantiles of `values` or, if those have ties, of the distinct values, which also limit `df`."""
    distinct_values = _drop_duplicates(np.unique(values))
    if len(distinct_values) <= df + 1:
        return distinct_values
    probabilities = np.linspace(0, 1, df + 1)
    knots = np.quantile(values, probabilities)
    return knots if len(_drop_duplicates(knots)) == len(knots) else np.quantile(distinct_values, probabilities)


def _select_listed_knots(call: Call, factor: Factor, values: Floats, context: TermContext) -> Floats:
    """Return the boundary knots and the listed ones between them. A backtest's training rows may exclude some."""
    if call.get_argument("df"):
        raise call.locate_argument("df").build_error("df follows from the number of knots. Give only df or knots.")
    knots, argument = np.array(call.get_values("knots"), dtype=float), call.locate_argument("knots")
    if len(knots) >= _MAX_DF:
        raise argument.build_error(f"A spline takes at most {_MAX_DF - 1} knots, and this has {len(knots)}.")
    row_count = len(context.data.frame)
    all_values = factor.column_expression.evaluate_rows(EvaluationContext(context.data, row_count), 0, row_count)
    low, high = np.quantile(all_values[np.isfinite(all_values)], [0, 1])
    if len(invalid_knots := knots[(knots < low) | (knots > high)]):
        raise argument.build_error(
            f"The knot {format_number(invalid_knots[0], 8)} is outside the range of {factor.label}, "
            f"{format_number(low)} to {format_number(high)}."
        )
    return _drop_duplicates(np.clip([values.min(), *knots, values.max()], values.min(), values.max()))


def _format_knots(knots: Floats) -> list[str]:
    """Return distinct labels with as few significant digits as possible, but at least 3."""
    candidates = ([format_number(knot, digits).replace(",", "") for knot in knots] for digits in range(3, 18))
    return next((labels for labels in candidates if len(set(labels)) == len(knots)), list(map(str, knots)))


def _fit_spline(call: Call, context: TermContext) -> list[Factor]:
    factor = context.fit_numeric_factor(call.children[0])
    values = context.get_observed_values(factor.column_expression, call.children[0])
    if values.min() == values.max():
        raise call.build_error(f"{factor.label} is constant in the training rows, so it has no curve to estimate.")
    knots = (
        _select_listed_knots(call, factor, values, context)
        if call.get_argument("knots")
        else _compute_quantile_knots(values, call.get_value("df", _DEFAULT_DF))
    )
    coefficients, knot_tuple = _compute_coefficients(knots), tuple(knots.tolist())
    bases = (
        SplineBasis(factor.column_expression, knot_tuple, index, coefficients[..., index])
        for index in range(1, len(knots))
    )
    return [
        replace(derive_factor(call, basis, [factor]), label=f"spline({factor.label})[{label}]", subscript=label)
        for basis, label in zip(bases, _format_knots(knots)[1:], strict=True)
    ]


def _describe_knots(call: Call) -> str:
    knots = call.get_values("knots")
    return format_count(len(knots), "knot") if len(knots) > 3 else f"knots at {format_list(map(str, knots))}"


# fmt: off
SPLINE = TermDefinition(
    "spline", "predictor", "Smooth curve",
    "A smooth curve of a column (a natural cubic spline), which continues as a straight line beyond the data.",
    "spline(x, df = 4)",
    (replace(COLUMN, phrase="Curve of {}"),
     Parameter("df", "whole", "Flexibility (df)", f"Default ({_DEFAULT_DF})", is_keyword_only=True,
               limits=(1, _MAX_DF), phrase="df = {}"),
     Parameter("knots", "numbers", "Or knots at", "Quantiles", is_keyword_only=True, is_multiple_choice=True,
               add_label="Add a knot", phrase=_describe_knots)),
    _fit_spline, ("ns",), build_menu_items=lambda context: [MenuItem({"x": context.column}, submenu="")])
DEFINITIONS = [SPLINE]
