"""Fitted terms, as expression trees that can be evaluated for any past or future row.

Values are floats. NaN is a missing value, and infinity marks a domain error such as log(0). A category is its index in
the levels.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.dataset import Dataset
from tsdesk.formatting import format_list
from tsdesk.formula.syntax import MAX_MAGNITUDE

Floats = NDArray[np.float64]


def format_row_labels(data: Dataset, rows: NDArray[np.int64]) -> str:
    """Return the period labels of `rows`, such as "2019 Q2, 2019 Q3 and 7 more"."""
    labels = data.frequency.format_labels(data.frequency.shift_period(data.start, rows[:5]))
    return format_list([*labels, *[""] * (len(rows) - len(labels))], max_count=5)


class EvaluationContext:
    """The inputs of an evaluation: `data` before row `origin`, and `future_values` from that row on."""

    def __init__(self, data: Dataset, origin: int, future_values: Mapping[str, Floats] | None = None) -> None:
        self.data = data
        self.origin = origin
        self.future_values = future_values or {}
        self._cached_times: dict[tuple[int, int], NDArray[np.datetime64]] = {}
        self._cached_values: dict[tuple[ColumnExpression, int, int], Floats] = {}

    def get_local_times(self, start: int, stop: int) -> NDArray[np.datetime64]:
        """Return the local start time of each row."""
        if (start, stop) not in self._cached_times:
            self._cached_times[start, stop] = self.data.get_periods(start, stop).tz_localize(None).to_numpy()
        return self._cached_times[start, stop]

    def evaluate_cached(self, expression: ColumnExpression, start: int, stop: int) -> Floats:
        """Evaluate `expression` once for all the columns that use it."""
        values = self._cached_values.get((expression, start, stop))
        if values is None:
            values = self._cached_values[expression, start, stop] = expression.evaluate_rows(self, start, stop)
        return values


class CellFormula(NamedTuple):
    """A spreadsheet formula that can be nested in another.

    The positional fields of `template` are the formulas of `operands`, then `constants`. `{operands}` is all the
    operands, separated by commas, and `{array}` is `constants` as an array literal. So is a constant that is a tuple.
    """

    template: str
    operands: tuple[ColumnExpression, ...]
    constants: tuple[float | tuple[float, ...], ...] = ()


@dataclass(frozen=True)
class ColumnExpression:
    def get_cell_formula(self) -> CellFormula | None:
        """Return the what-if sheet's formula. An expression that reads no data column needs none."""
        return None

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        """Return rows `start` to `stop` (exclusive) along the last axis. Either bound may lie outside the data."""
        raise NotImplementedError

    def list_operands(self) -> Iterator[ColumnExpression]:
        for item in fields(self):
            value = getattr(self, item.name)
            for inner in value if isinstance(value, tuple) else (value,):
                if isinstance(inner, ColumnExpression):
                    yield inner

    def list_dependencies(self) -> Iterator[tuple[str, int]]:
        """Yield (data column, lag) for every value that is read. A moving window yields only its two ends."""
        for operand in self.list_operands():
            yield from operand.list_dependencies()


@dataclass(frozen=True)
class ColumnReference(ColumnExpression):
    name: str
    levels: tuple[str, ...] | None = field(default=None, compare=False)

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        future = context.future_values.get(self.name, np.empty(0))
        values = np.full((*future.shape[:-1], stop - start), np.nan)
        first, last = max(start, 0), min(stop, context.origin, len(context.data.frame))
        if first < last:
            values[..., first - start : last - start] = self._read_history(context.data, first, last)
        first, last = max(start, context.origin), min(stop, context.origin + future.shape[-1])
        if first < last:
            values[..., first - start : last - start] = future[..., first - context.origin : last - context.origin]
        return values

    def _read_history(self, data: Dataset, start: int, stop: int) -> Floats:
        column = data.frame[self.name]
        if self.levels is None:
            return column.to_numpy()[start:stop]
        level_codes = {level: float(index) for index, level in enumerate(self.levels)}
        # A missing value has code -1, which selects the last entry.
        codes = np.array([*(level_codes.get(category, np.nan) for category in column.dtype.categories), np.nan])
        return codes[column.array.codes[start:stop]]

    def list_dependencies(self) -> Iterator[tuple[str, int]]:
        yield self.name, 0


@dataclass(frozen=True)
class Constant(ColumnExpression):
    value: float

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return np.full(stop - start, self.value)


@dataclass(frozen=True)
class Lagged(ColumnExpression):
    inner: ColumnExpression
    lag: int

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return self.inner.evaluate_rows(context, start - self.lag, stop - self.lag)

    def list_dependencies(self) -> Iterator[tuple[str, int]]:
        return ((column, back + self.lag) for column, back in self.inner.list_dependencies())


@dataclass(frozen=True)
class LaggedDifference(ColumnExpression):
    inner: ColumnExpression
    lag: int

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        values = self.inner.evaluate_rows(context, start - self.lag, stop)
        return apply_elementwise(np.subtract, [values[..., self.lag :], values[..., : -self.lag]])

    def get_cell_formula(self) -> CellFormula:
        return CellFormula("({}-{})", (self.inner, Lagged(self.inner, self.lag)))

    def list_dependencies(self) -> Iterator[tuple[str, int]]:
        return iter(
            dict.fromkeys(
                (column, back + by) for column, back in self.inner.list_dependencies() for by in (0, self.lag)
            )
        )


@dataclass(frozen=True)
class Computed(ColumnExpression):
    """`function(*operands, *constants)`, elementwise. `function` must be picklable; `template` is as in CellFormula."""

    function: Callable[..., Floats]
    operands: tuple[ColumnExpression, ...]
    template: str = field(default="", compare=False)
    constants: tuple[float, ...] = ()

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return apply_elementwise(
            self.function, [operand.evaluate_rows(context, start, stop) for operand in self.operands], self.constants
        )

    def get_cell_formula(self) -> CellFormula | None:
        return CellFormula(self.template, self.operands, self.constants) if self.template else None


@dataclass(frozen=True)
class Conditional(ColumnExpression):
    """ifelse(). Only the selected branch needs a value."""

    test: ColumnExpression
    yes: ColumnExpression
    no: ColumnExpression

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        test, yes, no = (operand.evaluate_rows(context, start, stop) for operand in (self.test, self.yes, self.no))
        return np.where(np.isfinite(test), np.where(test != 0, yes, no), test)

    def get_cell_formula(self) -> CellFormula:
        return CellFormula("IF({}<>0,{},{})", (self.test, self.yes, self.no))


@dataclass(frozen=True)
class MissingIndicator(ColumnExpression):
    inner: ColumnExpression

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return np.isnan(self.inner.evaluate_rows(context, start, stop)).astype(float)

    def get_cell_formula(self) -> CellFormula:
        return CellFormula("IF(ISNA({}),1,0)", (self.inner,))


@dataclass(frozen=True)
class Dummy(ColumnExpression):
    """1 at `level`, and -1 at `negative_level` under sum coding."""

    inner: ColumnExpression
    level: int
    negative_level: int | None = None

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        codes = context.evaluate_cached(self.inner, start, stop)
        values = np.where(np.isfinite(codes), codes == self.level, codes)
        return values if self.negative_level is None else values - (codes == self.negative_level)

    def get_cell_formula(self) -> CellFormula:
        otherwise = "0" if self.negative_level is None else f"IF({{0}}={self.negative_level},-1,0)"
        return CellFormula(f"IF({{0}}={self.level},1,{otherwise})", (self.inner,))


def apply_elementwise(
    function: Callable[..., Floats], operands: list[Floats], constants: tuple[float, ...] = ()
) -> Floats:
    """Apply `function`. The result is NaN where an operand is NaN, and infinity on a domain error."""
    with np.errstate(all="ignore"):
        result = np.asarray(function(*operands, *constants), dtype=float)
    is_valid = reduce(np.logical_and, map(np.isfinite, operands), np.abs(result) <= MAX_MAGNITUDE)
    if is_valid.all():
        return result
    return np.where(is_valid, result, np.where(reduce(np.logical_or, map(np.isnan, operands)), np.nan, np.inf))


def multiply_operands(*operands: Floats) -> Floats:
    return reduce(np.multiply, operands)
