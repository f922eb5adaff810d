"""The inputs and results with which a term interprets its own coefficients."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tsdesk.data.dataset import Dataset
from tsdesk.formula.column_expressions import ColumnExpression
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.syntax import Call, strip_identity
from tsdesk.formula.term_registry import get_term


class UnitChange(NamedTuple):
    """A change in a predictor that raises its design column by `size`.

    `describe` takes "" or "lasting ". The coefficient times `elasticity` is the elasticity of a logged response.
    """

    describe: Callable[[str], str]
    size: float = 1.0
    elasticity: float | None = None


@dataclass(frozen=True)
class Effect:
    """The coefficient of `column`, one of the estimated `columns` of a fit.

    Both formatters take an effect on the model's scale: "y is 3% higher" is an outcome, and "+3%" is a change.
    """

    column: DesignColumn
    columns: Sequence[DesignColumn]
    estimates: Mapping[ColumnExpression, float]
    data: Dataset
    format_outcome: Callable[[float], str]
    format_change: Callable[[float], str]

    @property
    def call(self) -> Call:
        call = strip_identity(self.column.expression)
        assert isinstance(call, Call)
        return call

    @property
    def estimate(self) -> float:
        return self.estimates[self.column.column_expression]

    @property
    def outcome(self) -> str:
        return self.format_outcome(self.estimate)

    def interpret(self) -> str:
        """Return the term's own sentence, or "" if it has none."""
        interpret = get_term(strip_identity(self.column.expression)).interpret
        return interpret(self) if interpret else ""
