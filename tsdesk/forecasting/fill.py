"""The future values of one predictor, from a scenario's fill rules and manual values."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.forecasting.calendar_predictors import DateCycle, WeeklyPattern
from tsdesk.forecasting.fill_rules import FILL_METHODS, compute_rule_values, get_numeric_value
from tsdesk.forecasting.predictor_forecast import PredictorForecast, forecast_predictor
from tsdesk.forecasting.predictor_history import PredictorHistory
from tsdesk.forecasting.public_holidays import MIN_EXCEPTION_COUNT, InferredHolidays, find_holidays
from tsdesk.forecasting.scenario import FillRule, ManualValues, Scenario, get_period_keys
from tsdesk.tasks import SUBTASK_EXECUTOR, Executor


@dataclass(frozen=True)
class CalendarPattern:
    """The pattern used by the calendar rule: a cycle such as the month of the year, or weekdays and holidays."""

    cycle_name: str = ""
    has_weekday_pattern: bool = False
    holidays: Literal["not_applicable", "matched", "unmatched"] = "not_applicable"
    region: str = ""  # of matched public holidays; empty for dates that are the same every year


@dataclass(frozen=True)
class FillMethod:
    """The rule that filled a column, with "automatic" resolved, and how much of it the data's future rows cover."""

    rule: FillRule
    calendar_pattern: CalendarPattern | None = None
    data_coverage: Literal["none", "partial", "full"] = "none"


@dataclass(frozen=True, eq=False)
class PredictorFuture:
    """One predictor's value in each future period, and the method that produced it.

    `uncertainty_scale` multiplies the simulated forecast error of each cell, and is 0 for a value taken as known. If
    the rule has no values, `pending_label` names its unfinished task, or `failure` holds the cause.
    """

    history: PredictorHistory
    values: np.ndarray
    fill_method: FillMethod
    manual_mask: np.ndarray
    uncertainty_scale: np.ndarray
    pending_label: str = ""
    failure: Failure | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PredictorFuture) and self._equality_key == other._equality_key

    def __hash__(self) -> int:
        return hash(self._equality_key)

    @cached_property
    def _equality_key(self) -> Hashable:
        """The key for equality and hashing, so that equal columns share cached results."""
        values = self.values.tobytes() if self.history.is_numeric else tuple(self.values)
        arrays = values, self.manual_mask.tobytes(), self.uncertainty_scale.tobytes()
        return self.history, arrays, self.fill_method, self.pending_label, self.failure

    @cached_property
    def missing_mask(self) -> np.ndarray:
        return np.asarray(pd.isna(self.values))

    @cached_property
    def unseen_level_mask(self) -> np.ndarray:
        """The mask of cells whose category does not occur in the history."""
        if self.history.is_numeric:
            return np.zeros(len(self.values), dtype=bool)
        return ~self.missing_mask & ~pd.Series(self.values, dtype=object).isin(self.history.levels).to_numpy()

    @cached_property
    def extrapolation_mask(self) -> np.ndarray:
        """The mask of cells outside the range of the history."""
        if not self.history.is_numeric:
            return np.zeros(len(self.values), dtype=bool)
        low, high = self.history.value_range
        tolerance = 1e-9 * max(abs(low), abs(high))
        return (self.values < low - tolerance) | (self.values > high + tolerance)


def fill_column(
    history: PredictorHistory,
    scenario: Scenario,
    scenarios: Sequence[Scenario],
    horizon: int,
    executor: Executor = SUBTASK_EXECUTOR,
) -> PredictorFuture:
    """Return the predictor's future under `scenario`, whose rule may refer to others in `scenarios`."""
    chain = call_capturing_errors(resolve_scenario_chain, history.column, scenario, scenarios)
    if isinstance(chain, Failure):
        empty_future = _build_empty_future(history, horizon, FillRule("scenario"), failure=Failure(chain.message))
        return _overlay_manual_values(empty_future, scenario.get_manual_values(history.column, history.data.frequency))
    column_future: PredictorFuture | None = None
    for chain_scenario in reversed(chain):
        rule = chain_scenario.get_rule(history.column)
        source = column_future or _request_rule_input(history, rule, horizon, executor)
        column_future = executor.cache.compute(_apply_rule, history, rule, horizon, source)
        if manual_values := chain_scenario.get_manual_values(history.column, history.data.frequency):
            column_future = executor.cache.compute(_overlay_manual_values, column_future, manual_values)
    assert column_future is not None
    return column_future


def resolve_scenario_chain(column: str, scenario: Scenario, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Return `scenario` followed by the scenarios that its rule for `column` refers to, transitively."""
    scenarios_by_name, chain = {other.name: other for other in scenarios}, [scenario]
    while (rule := chain[-1].get_rule(column)).method == "scenario":
        if any(rule.other == chain_scenario.name for chain_scenario in chain):
            raise Error(
                f"{column} in {chain[-1].name} cannot follow {rule.other}, as that leads back to itself.",
                code="scenario_cycle",
            )
        if rule.other not in scenarios_by_name:
            raise Error(
                f"{column} follows a scenario named {rule.other}, and there is none. Choose another rule.",
                code="unknown_scenario",
            )
        chain.append(scenarios_by_name[rule.other])
    return chain


def request_predictor_forecast(history: PredictorHistory, executor: Executor) -> PredictorForecast | Failure | None:
    label = f"Projecting {history.column}"
    return executor.request(
        label, forecast_predictor, history.column_dataset, history.column, history.row_count, requires_jit=True
    )


def _request_rule_input(
    history: PredictorHistory, rule: FillRule, horizon: int, executor: Executor
) -> PredictorForecast | InferredHolidays | Failure | str | None:
    """Return the task result that `rule` needs, or the task's label while it is pending."""
    if rule.method == "arima" and history.is_numeric:
        return request_predictor_forecast(history, executor) or f"Projecting {history.column}"
    if rule.method == "calendar" or (
        rule.method == "automatic" and _get_supplied_mask(history, horizon).sum() < horizon
    ):
        calendar = history.calendar
        if isinstance(calendar, WeeklyPattern) and len(calendar.evidence.exception_days) >= MIN_EXCEPTION_COUNT:
            holidays = executor.request("Looking up public holidays", find_holidays, calendar.evidence)
            return holidays or f"Looking up the public holidays in {history.column}"
    return None


def _apply_rule(
    history: PredictorHistory,
    rule: FillRule,
    horizon: int,
    source: PredictorFuture | PredictorForecast | InferredHolidays | Failure | str | None,
) -> PredictorFuture:
    if isinstance(source, str):
        column_future = _build_empty_future(history, horizon, rule, pending_label=source)
    elif rule.method == "automatic" and _get_supplied_mask(history, horizon).all():
        column_future = _build_empty_future(history, horizon, rule)
    else:
        result = (
            source
            if isinstance(source, Failure)
            else call_capturing_errors(_compute_rule_future, history, rule, horizon, source)
        )
        column_future = (
            _build_empty_future(history, horizon, rule, failure=replace(result, error=None))
            if isinstance(result, Failure)
            else result
        )
    return _overlay_future_rows(column_future) if rule.method == "automatic" else column_future


def _compute_rule_future(
    history: PredictorHistory,
    rule: FillRule,
    horizon: int,
    source: PredictorFuture | PredictorForecast | InferredHolidays | None,
) -> PredictorFuture:
    if not (history.is_numeric or FILL_METHODS[rule.method].supports_categories):
        rule_name = FILL_METHODS[rule.method].name
        raise Error(
            f'{history.column} holds categories, so "{rule_name}" cannot fill it. Choose another rule.',
            code="rule_needs_numbers",
        )
    empty_future = _build_empty_future(history, horizon, rule)
    if isinstance(source, PredictorFuture):
        return replace(
            apply_scenario_offset(source, rule),
            fill_method=empty_future.fill_method,
            manual_mask=empty_future.manual_mask,
        )
    if isinstance(source, PredictorForecast):
        values = history.clip_projection(source.predict(horizon).mean[-horizon:])
        return replace(empty_future, values=values, uncertainty_scale=np.ones(horizon))
    if rule.method not in ("automatic", "calendar"):
        return replace(empty_future, values=compute_rule_values(history, rule, horizon))
    if calendar_future := _fill_from_calendar(empty_future, source):
        return calendar_future
    if rule.method == "calendar":
        raise Error(
            f"{history.column} follows no weekdays, months or holidays in the history. Choose another rule.",
            code="no_calendar_pattern",
        )
    return _compute_rule_future(history, history.default_rule, horizon, None)


def apply_scenario_offset(source: PredictorFuture, rule: FillRule) -> PredictorFuture:
    """Return `source` plus the amount or percentage of `rule`."""
    if not source.history.is_numeric:
        return source
    scale, shift = (1 + get_numeric_value(rule) / 100, 0.0) if rule.percent else (1.0, get_numeric_value(rule))
    with np.errstate(over="ignore", invalid="ignore"):
        return replace(source, values=source.values * scale + shift, uncertainty_scale=source.uncertainty_scale * scale)


def _fill_from_calendar(empty_future: PredictorFuture, holidays: InferredHolidays | None) -> PredictorFuture | None:
    calendar, horizon = empty_future.history.calendar, len(empty_future.values)
    if isinstance(calendar, DateCycle):
        values, pattern = calendar.compute_values(horizon), CalendarPattern(calendar.name)
    elif calendar is not None and holidays and holidays.days:
        values = calendar.compute_values(horizon, holidays)
        pattern = CalendarPattern("", calendar.has_variation, "matched", holidays.region)
    elif calendar is not None and calendar.has_variation:
        values = calendar.compute_values(horizon, holidays)
        pattern = CalendarPattern("", True, "unmatched" if calendar.evidence.exception_days else "not_applicable")
    else:
        return None
    return replace(empty_future, values=values, fill_method=FillMethod(FillRule("calendar"), pattern))


def _get_supplied_mask(history: PredictorHistory, horizon: int) -> np.ndarray:
    """Return the mask of steps up to the last value in the data's future rows, including missing values before it."""
    observed_steps = np.flatnonzero(pd.notna(history.all_values[history.row_count :]))
    return np.arange(horizon) <= observed_steps.max(initial=-1)


def _overlay_future_rows(column_future: PredictorFuture) -> PredictorFuture:
    """Overwrite the leading values with the data's future rows."""
    past, supplied_mask = column_future.history, _get_supplied_mask(column_future.history, len(column_future.values))
    if not supplied_mask.any():
        return column_future
    values = column_future.values.copy()
    values[supplied_mask] = past.all_values[past.row_count :][: supplied_mask.sum()]
    fill_method = replace(column_future.fill_method, data_coverage="full" if supplied_mask.all() else "partial")
    return replace(
        column_future,
        values=values,
        fill_method=fill_method,
        failure=None if supplied_mask.all() else column_future.failure,
    )


def _overlay_manual_values(column_future: PredictorFuture, manual_values: ManualValues | None) -> PredictorFuture:
    if manual_values is None:
        return column_future
    past, keys = (
        column_future.history,
        get_period_keys(column_future.history.get_future_index(len(column_future.values))),
    )
    steps = pd.Index(keys).get_indexer(np.array(manual_values.seconds, dtype=np.int64))
    value_type = float if past.is_numeric else str
    cells = np.array(
        [value if isinstance(value, value_type) else past.coerce_value(value) for value in manual_values.values],
        dtype=column_future.values.dtype,
    )
    values, manual_mask = column_future.values.copy(), np.zeros(len(keys), dtype=bool)
    values[steps[steps >= 0]], manual_mask[steps[steps >= 0]] = cells[steps >= 0], True
    return replace(
        column_future,
        values=values,
        manual_mask=manual_mask,
        uncertainty_scale=np.where(manual_mask, 0.0, column_future.uncertainty_scale),
    )


def _build_empty_future(
    history: PredictorHistory, horizon: int, rule: FillRule, pending_label: str = "", failure: Failure | None = None
) -> PredictorFuture:
    zeros = np.zeros(horizon)
    return PredictorFuture(
        history,
        history.repeat_value(None, horizon),
        FillMethod(rule),
        zeros.astype(bool),
        zeros,
        pending_label,
        failure,
    )
