"""Lags and differences."""

from dataclasses import replace

from tsdesk.formula.column_expressions import Lagged, LaggedDifference
from tsdesk.formula.definitions import COLUMN, MAX_LAG, Parameter, TermDefinition
from tsdesk.formula.operators import derive_factor
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_context import MAX_COLUMNS, Factor, TermContext, build_column_limit_error


def format_lag_label(label: str, lag: int) -> str:
    return label if lag == 0 else f"lag({label})" if lag == 1 else f"lag({label}, {lag})"


def _fit_lag(call: Call, context: TermContext) -> list[Factor]:
    inputs, lags = context.fit_factors(call.children[0]), call.get_values("n", (1,))
    if len(inputs) * len(lags) > MAX_COLUMNS:
        raise build_column_limit_error(call)
    factors = [_shift_factor(factor, lag) for factor in inputs for lag in lags]
    return [replace(factors[0], label=str(call))] if len(factors) == 1 and lags != (0,) else factors


def _shift_factor(factor: Factor, lag: int) -> Factor:
    series = factor.column_expression
    inner, total_lag = (series.inner, series.lag + lag) if isinstance(series, Lagged) else (series, lag)
    series = Lagged(inner, total_lag) if total_lag else inner
    return replace(factor, label=format_lag_label(factor.label, lag), column_expression=series, lag=factor.lag + lag)


def _fit_difference(call: Call, context: TermContext) -> list[Factor]:
    factor = context.fit_numeric_factor(call.children[0])
    series = factor.column_expression
    for _ in range(call.get_value("differences", 1)):
        series = LaggedDifference(series, call.get_value("lag", 1))
    if len(set(series.list_dependencies())) > MAX_COLUMNS:
        raise call.build_error(f"This draws on more than {MAX_COLUMNS:,} earlier values. Use fewer differences.")
    return [derive_factor(call, series, [factor])]


# fmt: off
LAG = TermDefinition(
    "lag", "predictor", "Delayed effect",
    "A column's value some periods earlier. A range such as 0:3 gives one effect for each lag.", "lag(x, 0:3)",
    (COLUMN, Parameter("n", "wholes", "Periods back", "1", limits=(0, MAX_LAG), aliases=("k", "lags"))), _fit_lag)
DIFFERENCE = TermDefinition(
    "difference", "predictor", "Change",
    "The change since an earlier period. A lag of one season gives the seasonal difference.", "difference(x, lag = 12)",
    (COLUMN, Parameter("lag", "whole", "Since periods back", "1", is_keyword_only=True, limits=(1, MAX_LAG)),
     Parameter("differences", "whole", "Times", "1", is_keyword_only=True, limits=(1, 3))),
    _fit_difference, ("diff",),
    response_hint="To model the changes of a column, let ARIMA difference it: ARIMA(y ~ pdq(d = 1)).")
DEFINITIONS = [LAG, DIFFERENCE]
