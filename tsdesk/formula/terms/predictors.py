"""Polynomial and categorical predictors."""

from dataclasses import replace

import numpy as np

from tsdesk.formula.categories import list_categories
from tsdesk.formula.column_expressions import Computed, Floats
from tsdesk.formula.definitions import COLUMN, Parameter, TermDefinition
from tsdesk.formula.syntax import Binary, Call, Number, format_number_literal, format_plain, wrap_in_identity
from tsdesk.formula.term_context import MAX_COLUMNS, Factor, TermContext, build_column_limit_error, resolve_level


def _fit_polynomial(call: Call, context: TermContext) -> list[Factor]:
    base = call.children[0]
    powers = [Binary("^", base, Number(float(power))) for power in range(2, call.get_value("degree", 2) + 1)]
    return [context.fit_numeric_factor(base), *(context.fit_factor(wrap_in_identity(power)) for power in powers)]


def _encode_values(x: Floats, *levels: float) -> Floats:
    """Return the index of each x in the sorted `levels`, or infinity for any other value."""
    indices = np.minimum(np.searchsorted(levels, x), len(levels) - 1)
    return np.where(np.array(levels)[indices] == x, indices, np.inf)


def _fit_categorical(call: Call, context: TermContext) -> list[Factor]:
    factor = context.fit_factor(call.children[0])
    if factor.levels is None:
        values = np.unique(context.get_observed_values(factor.column_expression, call.children[0]))
        if len(values) > MAX_COLUMNS:
            raise build_column_limit_error(call)
        codes = Computed(
            _encode_values, (factor.column_expression,), "(MATCH({0},{array},0)-1)", tuple(values.tolist())
        )
        factor = replace(factor, column_expression=codes, levels=tuple(map(format_number_literal, values)))
    return [apply_coding(factor, call)]


def apply_coding(factor: Factor, call: Call) -> Factor:
    """Return the categorical `factor` with the `baseline` and `coding` arguments of `call`."""
    text = call.get_value("baseline")
    baseline = (
        None
        if text is None
        else resolve_level(text, factor.levels or (), factor.label, call.locate_argument("baseline"))
    )
    return replace(factor, baseline=baseline, coding=call.get_value("coding", "baseline"))


# fmt: off
BASELINE = Parameter(
    "baseline", "text", "Baseline", "The first", is_keyword_only=True, aliases=("ref", "reference", "base"),
    get_choices=lambda data, arguments: {level: level for level in list_categories(arguments.get("x", ""), data)},
    phrase="against {}")
CODING = Parameter(
    "coding", "choice", "Effects", "Against a baseline", is_keyword_only=True,
    choices=(("baseline", "Against a baseline"), ("sum", "Summing to zero"), ("each", "One level each")),
    phrase=lambda call: {"sum": "summing to zero", "each": "one level each"}.get(call.get_value("coding"), ""))

DEFINITIONS = [
    TermDefinition("poly", "predictor", "Curve", "A column with its square and higher powers.", "poly(x, 3)",
          (COLUMN, Parameter("degree", "whole", "Highest power", "2", limits=(1, 6))), _fit_polynomial,
          ignored_arguments=("raw",)),
    TermDefinition("factor", "predictor", "Category",
          "One effect for each value of a column, with a choice of baseline and coding.",
          'factor(Day, baseline = "Weekday")', (COLUMN, BASELINE, CODING), _fit_categorical, ("as.factor", "relevel"),
          is_categorical=True, describe_level=lambda call, level: f"When {format_plain(call.children[0])} is {level}"),
]
