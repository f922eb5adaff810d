"""Statistics of the training rows, which are fixed at the fit."""

from collections.abc import Callable

import numpy as np

from tsdesk.formula.column_expressions import Computed, Constant, Floats
from tsdesk.formula.definitions import COLUMN, TermDefinition
from tsdesk.formula.operators import derive_factor
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_context import Factor, TermContext


def _compute_std_dev(x: Floats) -> float:
    return float(np.std(x, ddof=1)) if len(x) > 1 else 0.0


def _standardize_values(x: Floats, mean: float, std_dev: float) -> Floats:
    return (x - mean) / std_dev


def _fit_scale(call: Call, context: TermContext) -> list[Factor]:
    factor = context.fit_numeric_factor(call.children[0])
    values = context.get_observed_values(factor.column_expression, call.children[0])
    moments = float(values.mean()), _compute_std_dev(values) or 1.0
    return [
        derive_factor(
            call, Computed(_standardize_values, (factor.column_expression,), "(({}-{})/{})", moments), [factor]
        )
    ]


def _define_statistic(
    name: str, title: str, function: Callable[[Floats], float], variadic_term: str = ""
) -> TermDefinition:
    def fit_statistic(call: Call, context: TermContext) -> list[Factor]:
        values = context.get_observed_values(
            context.fit_numeric_factor(call.children[0]).column_expression, call.children[0]
        )
        return [Factor(str(call), Constant(float(function(values))), call)]

    texts = title, f"The {title.lower()} of the history, frozen at the fit.", f"I(x - {name}(x))"
    return TermDefinition(
        name, "statistic", *texts, (COLUMN,), fit_statistic, ignored_arguments=("na.rm",), variadic_term=variadic_term
    )


# fmt: off
DEFINITIONS = [
    TermDefinition("scale", "function", "Standardised", ("Standard deviations from the "
"history's mean."), "scale(x)", (COLUMN,),
          _fit_scale),
    _define_statistic("mean", "Mean", np.mean),
    _define_statistic("median", "Median", np.median),
    _define_statistic("sd", "Standard deviation", _compute_std_dev),
    # As in a spreadsheet, the minimum or maximum of several values is elementwise.
    _define_statistic("min", "Lowest value", np.min, "pmin"),
    _define_statistic("max", "Highest value", np.max, "pmax"),
]
