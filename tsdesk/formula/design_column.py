"""The metadata of one column of the design matrix."""

from dataclasses import dataclass, field

from tsdesk.formula.column_expressions import ColumnExpression
from tsdesk.formula.syntax import Node
from tsdesk.formula.term_registry import get_term


@dataclass(frozen=True)
class DesignColumn:
    """One column of the matrix.

    `expression` is what the column measures without its `lag`, so columns that share an expression and a `level`
    form a distributed lag. `level` is the category that a dummy stands for, and `baseline` the one it is compared with
    (None where `coding` is "sum" or "each"). `response_lag` is k for the transformed response at lag k.
    """

    name: str
    term: str
    group: str
    sources: tuple[str, ...]
    expression: Node
    column_expression: ColumnExpression = field(repr=False)
    lag: int = 0
    level: str | None = None
    baseline: str | None = None
    coding: str | None = None
    response_lag: int = 0
    has_factor_call: bool = False  # whether the term converts values to categories
    subscript: str = ""  # see Factor.subscript
    # For an interaction, each side as a main effect.
    factors: tuple[DesignColumn, ...] = field(default=(), repr=False, compare=False)

    @property
    def is_centered(self) -> bool:
        """Whether its component is measured from its mean, because zero is not a reference level."""
        is_centered = get_term(self.expression).is_centered
        return self.group not in ("event", "calendar") if is_centered is None else is_centered
