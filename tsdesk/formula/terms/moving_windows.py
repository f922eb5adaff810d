"""The moving average, moving maximum and exponential smoothing of a predictor. All skip missing values."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from tsdesk.formatting import format_count
from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext, Floats
from tsdesk.formula.definitions import COLUMN, MenuContext, MenuItem, Parameter, TermDefinition
from tsdesk.formula.effects import UnitChange
from tsdesk.formula.operators import derive_factor
from tsdesk.formula.syntax import Call, format_plain
from tsdesk.formula.term_context import Factor, TermContext

_MAX_WINDOW_LENGTH = 10_000
_DEFAULT_WINDOW_LENGTH = 3
_DEFAULT_ALPHA = 0.3
_SUBMENU = "Recent values"


@dataclass(frozen=True)
class WindowExpression(ColumnExpression):
    """A function of `inner` at lags 0 to `max_lag`, and of its own previous value."""

    label: str = field(compare=False)
    inner: ColumnExpression
    max_lag: int

    def format_cell_formula(self, window: str, current_input: str, previous_output: str) -> str:
        """Return the what-if sheet's formula, given the addresses of the input range and of two cells."""
        raise NotImplementedError

    def list_dependencies(self) -> Iterator[tuple[str, int]]:
        lags: dict[str, list[int]] = {}
        for column, lag in self.inner.list_dependencies():
            lags.setdefault(column, []).append(lag)
        for column, column_lags in lags.items():
            yield column, min(column_lags)
            yield column, max(column_lags) + self.max_lag


@dataclass(frozen=True)
class MovingAggregate(WindowExpression):
    """Rows before `first_row`, whose window starts before the first observed value, are missing."""

    first_row: int
    cell_function: ClassVar[str]

    def aggregate_windows(self, values: Floats, observed_mask: np.ndarray) -> Floats:
        raise NotImplementedError

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        values = context.evaluate_cached(self.inner, start - self.max_lag, stop)
        result = self.aggregate_windows(values, np.isfinite(values))
        result[..., : max(self.first_row - start, 0)] = np.nan
        return np.where(np.isinf(values[..., self.max_lag :]), np.inf, result)

    def format_cell_formula(self, window: str, current_input: str, previous_output: str) -> str:
        return f"{self.cell_function}({window})"


@dataclass(frozen=True)
class MovingAverage(MovingAggregate):
    cell_function = "AVERAGE"

    def aggregate_windows(self, values: Floats, observed_mask: np.ndarray) -> Floats:
        sums = _reduce_windows(np.add, np.where(observed_mask, values, 0.0), self.max_lag + 1)
        counts = _reduce_windows(np.add, observed_mask.astype(float), self.max_lag + 1)
        return sums / np.where(counts > 0, counts, np.nan)


@dataclass(frozen=True)
class MovingMaximum(MovingAggregate):
    cell_function = "MAX"

    def aggregate_windows(self, values: Floats, observed_mask: np.ndarray) -> Floats:
        return _reduce_windows(np.fmax, np.where(observed_mask, values, np.nan), self.max_lag + 1)


def _reduce_windows(operation: np.ufunc, values: Floats, length: int) -> Floats:
    """Reduce every window of `length` values along the last axis, in linear time (van Herk's algorithm).

    Unlike a running sum, it subtracts nothing, so a window of zeros sums to exactly zero.
    """
    *path_shape, row_count = values.shape
    padded = np.concatenate([values, np.zeros((*path_shape, -row_count % length))], axis=-1)
    blocks = padded.reshape(*path_shape, padded.shape[-1] // length, length)
    prefixes = operation.accumulate(blocks, axis=-1).reshape(padded.shape)[..., length - 1 : row_count]
    suffixes = operation.accumulate(blocks[..., ::-1], axis=-1)[..., ::-1].reshape(padded.shape)
    result: Floats = operation(suffixes[..., : prefixes.shape[-1]], prefixes)
    result[..., ::length] = prefixes[..., ::length]
    return result


@dataclass(frozen=True)
class ExponentialAverage(WindowExpression):
    """s[t] = alpha x[t] + (1 - alpha) s[t - 1], from the first observed value. A missing x[t] leaves s unchanged."""

    alpha: float

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        # All future paths share the history, which is smoothed once.
        history_context = EvaluationContext(context.data, context.origin) if context.future_values else context
        history = self._smooth_values(history_context.evaluate_cached(self.inner, 0, context.origin))
        history = np.concatenate([np.full(max(-start, 1), np.nan), history])
        past = history[len(history) - context.origin + start :][: stop - start]
        if stop <= context.origin:
            return past
        future = self.inner.evaluate_rows(context, context.origin, stop)
        future = self._smooth_values(np.insert(future, 0, history[-1], axis=-1))[..., 1:]
        past = np.broadcast_to(past, (*future.shape[:-1], len(past)))
        return np.concatenate([past, future[..., max(start - context.origin, 0) :]], axis=-1)

    def _smooth_values(self, values: Floats) -> Floats:
        if not values.size:
            return values
        frame = pd.DataFrame(values.reshape(-1, values.shape[-1]).T)
        smoothed = frame.ewm(alpha=self.alpha, adjust=False, ignore_na=True).mean()
        return np.where(np.isinf(values), np.inf, smoothed.to_numpy().T.reshape(values.shape))

    def format_cell_formula(self, window: str, current_input: str, previous_output: str) -> str:
        updated = f"{previous_output}+{self.alpha!r}*({current_input}-{previous_output})"
        return f"IF(ISBLANK({current_input}),{previous_output},{updated})"


def _fit_moving_aggregate(aggregate_type: type[MovingAggregate], call: Call, context: TermContext) -> list[Factor]:
    factor, length = context.fit_numeric_factor(call.children[0]), call.get_value("window", _DEFAULT_WINDOW_LENGTH)
    # A term that depends only on the date has values before row 0 too.
    values = factor.column_expression.evaluate_rows(context.evaluation_context, 1 - length, context.row_count)
    observed_indices = np.flatnonzero(~np.isnan(values))
    if not len(observed_indices) or (first_row := int(observed_indices[0])) >= context.row_count:
        raise call.locate_argument("window").build_error(
            f"The history of {factor.label} is shorter than window = {length}. Use a shorter window."
        )
    return [derive_factor(call, aggregate_type(str(call), factor.column_expression, length - 1, first_row), [factor])]


def _fit_exponential_average(call: Call, context: TermContext) -> list[Factor]:
    factor, alpha = context.fit_numeric_factor(call.children[0]), call.get_value("alpha", _DEFAULT_ALPHA)
    return [derive_factor(call, ExponentialAverage(str(call), factor.column_expression, 1, alpha), [factor])]


def _get_aggregate_change(noun: str, call: Call) -> UnitChange:
    periods = format_count(call.get_value("window", _DEFAULT_WINDOW_LENGTH), "period")
    name = f"the {noun} of {format_plain(call.children[0])} over the last {periods}"
    return UnitChange(lambda lasting: f"For a {lasting}rise of 1 in {name}")


def _get_exponential_change(call: Call) -> UnitChange:
    weight = f"the latest value has a weight of {call.get_value('alpha', _DEFAULT_ALPHA):g}"
    return UnitChange(
        lambda lasting: f"For a {lasting}rise of 1 in smoothed {format_plain(call.children[0])} ({weight})"
    )


def _build_aggregate_menu_items(context: MenuContext) -> list[MenuItem]:
    period = context.data.frequency.seasonal_period
    length = period if 2 <= period <= min(len(context.data.frame) / 4, _MAX_WINDOW_LENGTH) else _DEFAULT_WINDOW_LENGTH
    return [MenuItem({"x": context.column, "window": length}, submenu=_SUBMENU)]


# fmt: off
_WINDOW = Parameter("window", "whole", "Periods", str(_DEFAULT_WINDOW_LENGTH), limits=(2, _MAX_WINDOW_LENGTH),
                    aliases=("n", "k", "width"), phrase="last {}")
MOVING_AVERAGE = TermDefinition(
    "moving_average", "predictor", "Moving average",
    "The mean of a column over its latest periods, including the current one.", "moving_average(x, 7)",
    (replace(COLUMN, phrase="Average of {}"), _WINDOW), partial(_fit_moving_aggregate, MovingAverage),
    ("moving_mean", "rolling_mean"), get_unit_change=partial(_get_aggregate_change, "average"),
    build_menu_items=_build_aggregate_menu_items)
MOVING_MAX = TermDefinition(
    "moving_max", "predictor", "Moving maximum",
    "The highest value of a column over its latest periods, including the current one.", "moving_max(x, 3)",
    (replace(COLUMN, phrase="Maximum of {}"), _WINDOW), partial(_fit_moving_aggregate, MovingMaximum),
    ("moving_maximum", "rolling_max"), get_unit_change=partial(_get_aggregate_change, "maximum"),
    build_menu_items=_build_aggregate_menu_items)
EWMA = TermDefinition(
    "ewma", "predictor", "Exponential smoothing",
    "A weighted mean of a column's current and past values. The lower alpha is, the longer an effect lasts.",
    "ewma(x, alpha = 0.3)",
    (replace(COLUMN, phrase="Smoothed {}"),
     Parameter("alpha", "number", "Weight of the latest (alpha)", str(_DEFAULT_ALPHA), is_keyword_only=True,
               limits=(0.0001, 1), phrase="alpha = {}")),
    _fit_exponential_average, ("ema",), get_unit_change=_get_exponential_change,
    build_menu_items=lambda context: [MenuItem({"x": context.column}, submenu=_SUBMENU)])
DEFINITIONS = [MOVING_AVERAGE, MOVING_MAX, EWMA]
