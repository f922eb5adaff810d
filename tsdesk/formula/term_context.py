"""The context in which terms are fitted, and the factors that they return."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext, Floats
from tsdesk.formula.name_matching import find_closest_name, format_alternatives, match_level
from tsdesk.formula.syntax import Node, Text

MAX_COLUMNS = 2_000
LOGICAL_LEVELS = ("FALSE", "TRUE")


@dataclass(frozen=True)
class Factor:
    """One numeric or categorical value per row. A term has one or more; those with `levels` become dummies."""

    label: str
    column_expression: ColumnExpression
    expression: Node
    group: str = "predictor"
    levels: tuple[str, ...] | None = None
    baseline: str | None = None
    coding: str = "baseline"
    lag: int = 0
    # Distinguishes the numeric factors of one term, such as the name of a holiday.
    subscript: str = ""


class TermContext:
    """The training rows (the first `row_count` of `data`), and the fitting of subexpressions on them."""

    def __init__(self, data: Dataset, row_count: int, fit_node: Callable[[Node, TermContext], list[Factor]]) -> None:
        self.data = data
        self.row_count = row_count
        self.frequency = data.frequency
        self.evaluation_context = EvaluationContext(data, row_count)
        self.levels: dict[str, tuple[str, ...]] = {}
        # The expressions that are terms of the formula or sides of an interaction, and so may have several columns.
        self.variables: set[Node] = set()
        self._fit_node = fit_node

    def fit_factors(self, node: Node) -> list[Factor]:
        return self._fit_node(node, self)

    def fit_factor(self, node: Node) -> Factor:
        factors = self.fit_factors(node)
        if len(factors) != 1:
            raise node.build_error(f"{node} stands for {len(factors)} columns, but one is needed here.")
        return factors[0]

    def fit_numeric_factor(self, node: Node) -> Factor:
        """Fit a factor that is valid in arithmetic. TRUE counts as 1 and FALSE as 0."""
        factor = self.fit_factor(node)
        if factor.levels not in (None, LOGICAL_LEVELS):
            example = f"({node} == {Text(factor.levels[0] if factor.levels else '')})"
            raise node.build_error(
                f"{node} holds categories, not numbers. Use it as it is, or in a condition: {example}."
            )
        return factor

    def evaluate_history(self, expression: ColumnExpression) -> Floats:
        return expression.evaluate_rows(self.evaluation_context, 0, self.row_count)

    def get_observed_values(self, expression: ColumnExpression, node: Node) -> Floats:
        """Return the finite values in the training rows."""
        values = self.evaluate_history(expression)
        if not np.isfinite(values).any():
            raise node.build_error(f"{node} has no values to learn from.")
        return values[np.isfinite(values)]


def resolve_level(text: str, levels: tuple[str, ...], factor_label: str, node: Node) -> str:
    """Return the level that `text` matches, or raise a SpecError at `node`."""
    level = match_level(text, levels)
    if level is None:
        closest = find_closest_name(text, levels)
        message = f"{factor_label} has no category {Text(text)}. {format_level_advice(text, levels)}"
        raise node.build_error(message, closest and str(Text(closest)))
    return level


def format_level_advice(text: str, levels: tuple[str, ...]) -> str:
    closest = find_closest_name(text, levels)
    return (
        f"Did you mean {Text(closest)}?"
        if closest
        else f"Use {format_alternatives(str(Text(level)) for level in levels)}."
    )


def build_column_limit_error(node: Node) -> Exception:
    return node.build_error(f"A model can have at most {MAX_COLUMNS:,} columns, and this makes more. Use fewer terms.")
