"""The definitions of the fill methods, and the values of those that depend only on the predictor's history."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.errors import Error
from tsdesk.forecasting.scenario import FillMethodName, FillRule

if TYPE_CHECKING:
    from tsdesk.forecasting.predictor_history import PredictorHistory

# If the previous year's value is missing, search up to this many earlier years.
_MAX_EXTRA_YEARS = 5
# Drift diverges over a long horizon, so its error is multiplied by this when the default rule is selected.
_DRIFT_PENALTY = 1.5
_MAX_DISCRETE_VALUES = 6


@dataclass(frozen=True)
class FillMethodDefinition:
    name: str
    help: str
    has_parameters: bool = False
    supports_categories: bool = False


FILL_METHODS: dict[FillMethodName, FillMethodDefinition] = {
    "automatic": FillMethodDefinition(
        "Automatic", "The data's own future rows, and then the rule that suits the history", supports_categories=True
    ),
    "calendar": FillMethodDefinition(
        "Calendar", "Continues the history's weekdays, months or public holidays", supports_categories=True
    ),
    "mean": FillMethodDefinition("Historical mean", "The average of the whole history"),
    "last": FillMethodDefinition("Last value", "Stays where the history ends", supports_categories=True),
    "last_year": FillMethodDefinition(
        "Same period last year", "Repeats the last year of the history", supports_categories=True
    ),
    "last_cycle": FillMethodDefinition(
        "Repeat the last season",
        "Repeats the last day of hourly data, or the last week of daily data",
        supports_categories=True,
    ),
    "drift": FillMethodDefinition("Drift", "Goes on from the last value by the history's average change"),
    "arima": FillMethodDefinition(
        "Automatic ARIMA", "Forecasts the predictor, and widens the intervals by its uncertainty"
    ),
    "constant": FillMethodDefinition(
        "Constant", "One value in every period", has_parameters=True, supports_categories=True
    ),
    "ramp": FillMethodDefinition("Ramp", "A straight line to a value, which then holds", has_parameters=True),
    "growth": FillMethodDefinition("Growth", "Grows from the last value by a percentage", has_parameters=True),
    "scenario": FillMethodDefinition(
        "Another scenario",
        "Follows another scenario, plus an amount or a percentage",
        has_parameters=True,
        supports_categories=True,
    ),
    "blank": FillMethodDefinition("No rule", "Only the values that are typed or imported", supports_categories=True),
}


def get_short_cycle_name(frequency: Frequency) -> str:
    """Return "day" or "week" if that is the seasonal period of `frequency`, and otherwise an empty string."""
    return next(
        (name for name in ("day", "week") if frequency.seasonal_periods.get(name) == frequency.seasonal_period), ""
    )


def compute_rule_values(history: PredictorHistory, rule: FillRule, horizon: int) -> np.ndarray:
    if rule.method in ("constant", "blank"):
        return history.repeat_value(rule.value if rule.method == "constant" else None, horizon)
    if not len(history.observed_indices):
        raise Error(
            f"{history.column} has no history to continue. Type its values, or hold it at a constant.",
            code="no_history",
        )
    if rule.method == "last":
        return history.repeat_value(history.last_value, horizon)
    if rule.method == "last_year":
        return _repeat_last_year(history, horizon)
    if rule.method == "last_cycle":
        return _repeat_last_cycle(history, horizon)
    if rule.method == "mean":
        return history.repeat_value(float(np.clip(np.nanmean(history.values), *history.value_range)), horizon)
    return _compute_trend_values(history, rule, horizon)


def _compute_trend_values(history: PredictorHistory, rule: FillRule, horizon: int) -> np.ndarray:
    last_value, rule_value = history.values[history.observed_indices[-1]], get_numeric_value(rule)
    steps = np.arange(1.0, horizon + 1)
    steps_since_last = steps + history.row_count - 1 - history.observed_indices[-1]
    if rule.method == "drift":
        return history.clip_projection(last_value + _compute_drift(history) * steps_since_last)
    if rule.method == "ramp":
        if rule.start is None or rule.periods == 1:
            return np.interp(steps, (0, rule.periods), (last_value, rule_value))
        return np.interp(steps, (1, rule.periods), (rule.start, rule_value))
    if rule_value <= -100:
        raise Error(f"{history.column} cannot fall by 100% or more. Give a growth above -100%.", code="invalid_growth")
    with np.errstate(over="ignore", invalid="ignore"):
        values = last_value * (1 + rule_value / 100) ** (
            steps_since_last / (_get_periods_per_year(history) if rule.yearly else 1)
        )
    return np.where(np.isfinite(values), values, np.nan)


def get_numeric_value(rule: FillRule) -> float:
    if isinstance(rule.value, str):
        raise Error(
            f'The rule "{FILL_METHODS[rule.method].name}" needs a number, not "{rule.value}". Set it again.',
            code="invalid_rule_value",
        )
    return rule.value


def _get_periods_per_year(history: PredictorHistory) -> float:
    frequency = history.data.frequency
    return frequency.seasonal_periods.get("year", 12 / frequency.step)


def _compute_drift(history: PredictorHistory) -> float:
    first_row, last_row = history.observed_indices[[0, -1]]
    return float(history.values[last_row] - history.values[first_row]) / max(int(last_row - first_row), 1)


def _repeat_last_cycle(history: PredictorHistory, horizon: int) -> np.ndarray:
    """Repeat the latest observed value at each position in the seasonal period."""
    seasonal_period = history.data.frequency.seasonal_period
    latest_rows = np.full(seasonal_period, -1)
    np.maximum.at(
        latest_rows, (history.observed_indices - history.row_count) % seasonal_period, history.observed_indices
    )
    return np.resize(
        np.where(latest_rows >= 0, history.values[latest_rows], history.repeat_value(None, seasonal_period)), horizon
    )


def _repeat_last_year(history: PredictorHistory, horizon: int) -> np.ndarray:
    """Return the value on the same date in the latest year that has one. Weekly data uses the nearest week."""
    data, index = history.data, history.get_future_index(horizon)
    months = index.values.astype("M8[M]")
    month_offsets = index.values - months
    if data.frequency.unit in ("day", "period"):
        month_offsets += np.timedelta64(int(data.frequency.seconds // (2 * 86_400)), "D")
    year_offsets = np.maximum(index.year.to_numpy() - data.frame.index[history.row_count - 1].year, 1)
    values = history.repeat_value(None, horizon)
    for extra_years in range(_MAX_EXTRA_YEARS + 1):
        row_indices = data.frequency.count_steps(
            data.start, pd.DatetimeIndex(months - 12 * (year_offsets + extra_years) + month_offsets)
        )
        unfilled_mask = pd.isna(values) & (row_indices >= 0) & (row_indices < history.row_count)
        values[unfilled_mask] = history.values[row_indices[unfilled_mask]]
    if pd.isna(values).all():
        raise Error(
            f"{history.column} has no value a year before the forecast. Choose another rule for it.",
            code="no_previous_year",
        )
    return values


def select_default_rule(history: PredictorHistory) -> FillRule:
    """Return the simple rule with the lowest in-sample loss. The choice does not depend on the horizon."""
    codes, distinct_values = history.factorization
    if history.is_constrained or len(distinct_values) < 2 or len(history.observed_indices) < 4:
        return FillRule("last")
    # A mean is not a valid value of a category, an indicator or a numeric code.
    is_discrete = not history.is_numeric or len(distinct_values) <= max(
        min(_MAX_DISCRETE_VALUES, len(history.observed_indices) // 4), 2
    )
    x = np.where(codes >= 0, codes, np.nan) if is_discrete else history.values / np.abs(history.value_range).max()

    def compute_loss(errors: np.ndarray) -> float:
        errors = errors[np.isfinite(errors)]
        return float(np.mean(errors != 0 if is_discrete else errors**2)) if len(errors) else np.inf

    max_lag = min(max(2 * history.data.frequency.seasonal_period, 8), history.row_count // 2)
    lags = np.unique(np.linspace(1, max_lag, 8).round().astype(int))
    changes = [x[lag:] - x[:-lag] for lag in lags]
    losses = {FillRule("last"): compute_loss(np.concatenate(changes))}
    if is_discrete:
        losses[FillRule("constant", history.modal_value or 0.0)] = compute_loss(
            x - np.bincount(codes[codes >= 0]).argmax()
        )
    else:
        slope = _compute_drift(history) / np.abs(history.value_range).max()
        drift_errors = np.concatenate([change - slope * lag for change, lag in zip(changes, lags, strict=True)])
        losses[FillRule("mean")] = compute_loss(x - np.nanmean(x))
        if slope > 0 or history.value_range[0] < 0:  # a falling price would drift below zero
            losses[FillRule("drift")] = _DRIFT_PENALTY * compute_loss(drift_errors)
    seasonal_period = history.data.frequency.seasonal_period
    if (
        get_short_cycle_name(history.data.frequency)
        and history.row_count >= 4 * seasonal_period
        and np.isfinite(x[-seasonal_period:]).all()
    ):
        losses[FillRule("last_cycle")] = compute_loss(
            np.concatenate([x[lag:] - x[:-lag] for lag in (seasonal_period, 2 * seasonal_period)])
        )
    rows_per_year = round(_get_periods_per_year(history))
    if rows_per_year > 1 and history.row_count >= 2 * rows_per_year and np.isfinite(x[-rows_per_year:]).all():
        losses[FillRule("last_year")] = compute_loss(x[rows_per_year:] - x[:-rows_per_year])
    return min(losses, key=losses.__getitem__)
