"""A predictor as the builder edits it: a column, then a functional form, differencing and lags, in that order."""

from dataclasses import dataclass
from typing import NamedTuple

from tsdesk.formula.parser import parse_term
from tsdesk.formula.rewrite import build_term_call
from tsdesk.formula.syntax import Logical, Name, Node, Number, Text, find_names, quote_name
from tsdesk.formula.terms.lags import DIFFERENCE, LAG


class FunctionalForm(NamedTuple):
    """`pattern` and `phrase` are templates with the fields {x}, the column, and {v}, the value."""

    label: str
    pattern: str
    phrase: str
    column_kind: str = "numbers"
    can_difference: bool = True

    @property
    def has_value(self) -> bool:
        return "{v}" in self.pattern


FUNCTIONAL_FORMS = (
    FunctionalForm("As it is", "{x}", "{x}", "both"),
    FunctionalForm("Its logarithm", "log({x})", "Log of {x}"),
    FunctionalForm("Its logarithm, allowing zeros", "log1p({x})", "Log of 1 + {x}"),
    FunctionalForm("Its square root", "sqrt({x})", "Root of {x}"),
    FunctionalForm("Its square", "I({x}^2)", "{x}²"),
    FunctionalForm("Its cube", "I({x}^3)", "{x}³"),
    FunctionalForm("Itself and its square", "poly({x}, 2)", "{x} and {x}²", can_difference=False),
    FunctionalForm("The amount above…", "I(pmax({x} - {v}, 0))", "{x} beyond {v}"),
    FunctionalForm("The amount below…", "I(pmax({v} - {x}, 0))", "{x} short of {v}"),
    FunctionalForm("Whether it is…", "{x} == {v}", "{x} is {v}", "both"),
    FunctionalForm("Whether it is not…", "{x} != {v}", "{x} is not {v}", "both"),
    FunctionalForm("Whether it is above…", "{x} > {v}", "{x} is above {v}"),
    FunctionalForm("Whether it is at least…", "{x} >= {v}", "{x} is at least {v}"),
    FunctionalForm("Whether it is below…", "{x} < {v}", "{x} is below {v}"),
    FunctionalForm("Whether it is at most…", "{x} <= {v}", "{x} is at most {v}"),
    FunctionalForm("As categories", "factor({x})", "{x} as categories", can_difference=False),
    FunctionalForm("Against the baseline…", "factor({x}, baseline = {v})", "{x} against {v}", "categories", False),
    FunctionalForm(
        "Effects that sum to zero", 'factor({x}, coding = "sum")', "{x}, summing to zero", "categories", False
    ),
    FunctionalForm("One level each", 'factor({x}, coding = "each")', "{x}, one level each", "categories", False),
)


@dataclass(frozen=True)
class PredictorOptions:
    """`value` is spec text. `differencing` is the lag and order of differencing, if any."""

    column: str
    functional_form: FunctionalForm = FUNCTIONAL_FORMS[0]
    value: str = ""
    differencing: tuple[int, int] | None = None
    lags: tuple[int, ...] = (0,)

    def build_term(self) -> Node:
        node = parse_term(self.functional_form.pattern.format(x=quote_name(self.column), v=self.value))
        if self.differencing:
            lag, times = (None if number == 1 else number for number in self.differencing)
            node = build_term_call("difference", x=node, lag=lag, differences=times)
        return node if self.lags == (0,) else build_term_call("lag", x=node, n=None if self.lags == (1,) else self.lags)


def parse_predictor_options(node: Node) -> PredictorOptions | None:
    """Return the options that build `node`, or None."""
    lags, differencing = (0,), None
    if LAG.matches_call(node):
        lags, node = node.get_values("n", (1,)), node.children[0]
    if DIFFERENCE.matches_call(node):
        differencing, node = (node.get_value("lag", 1), node.get_value("differences", 1)), node.children[0]
    names = find_names(node)
    if isinstance(node, Name):
        return PredictorOptions(node.name, differencing=differencing, lags=lags)
    if len(names) != 1:
        return None
    values = (descendant for descendant in node.walk() if isinstance(descendant, Text | Logical | Number))
    value = next(map(str, values), "")
    text = _strip_identity_text(str(node))
    for form in FUNCTIONAL_FORMS:
        if text == _strip_identity_text(form.pattern.format(x=names[0], v=value)):
            return PredictorOptions(names[0].name, form, value if form.has_value else "", differencing, lags)
    return None


def _strip_identity_text(text: str) -> str:
    """Remove an enclosing I(...)."""
    return text[2:-1] if text.startswith("I(") and text.endswith(")") else text
