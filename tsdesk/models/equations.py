"""The text that families share in their equations and in the interpretation of their parameters."""

from collections.abc import Sequence
from typing import NamedTuple

from tsdesk.formatting import format_count, format_number, format_percent

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
MAX_TERM_COUNT = 30

# A coefficient, or None for a term that is written without one, and the term's name.
EquationTerm = tuple[float | None, str]


class Equation(NamedTuple):
    """Lines of plain text, and a legend of their symbols."""

    lines: tuple[str, ...]
    legend: str


def format_coefficient(value: float) -> str:
    return format_number(value).replace("-", "−")


def format_signed_terms(terms: Sequence[EquationTerm]) -> str:
    """Format each term after its sign, joined to it by a no-break space."""
    parts = (
        ("+", name) if value is None else ("−" if value < 0 else "+", format_coefficient(abs(value)), name)
        for value, name in terms
    )
    return "".join(" " + NO_BREAK_SPACE.join(filter(None, part)) for part in parts)


def format_sum(terms: Sequence[EquationTerm], *error_symbols: str) -> str:
    """Format the first MAX_TERM_COUNT of `terms`, followed by `error_symbols`."""
    symbols = ["…"] * (len(terms) > MAX_TERM_COUNT) + list(error_symbols)
    visible_terms = [*terms[:MAX_TERM_COUNT], *((None, symbol) for symbol in symbols)]
    text = format_signed_terms(visible_terms)[1:].removeprefix(f"+{NO_BREAK_SPACE}")
    return text.replace(f"−{NO_BREAK_SPACE}", "−", text.startswith("−"))


def describe_lag_weight(subject: str, weight: float, lag: int, period_noun: str, is_only_lag: bool) -> str:
    """Describe a lag's `weight`. It is a percentage only if `is_only_lag`, because several lags interact."""
    if not is_only_lag:
        return f"The weight on {subject} {format_count(lag, period_noun)} before. It acts together with the other lags."
    verb = "is reversed" if weight < 0 else "carries over"
    return f"{format_percent(abs(weight), 0)} of {subject} {verb} {format_count(lag, period_noun)} later."
