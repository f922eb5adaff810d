"""Totals by month, quarter or year, including the actual values to date, and the probability of reaching a target."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.errors import Error
from tsdesk.forecasting.aggregation import aggregate_forecast
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import format_list
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import DEFAULT_LEVELS

HORIZON_SPAN = "horizon"


@dataclass(frozen=True, eq=False)
class AggregationPeriods:
    """The calendar periods that overlap the forecast horizon.

    `step_ranges` has each period's start and stop step. `actual_totals` sums its `actual_counts` observed values, and
    `missing_counts` counts its rows that are neither observed nor forecast.
    """

    labels: list[str]
    step_ranges: np.ndarray
    actual_totals: np.ndarray
    actual_counts: np.ndarray
    missing_counts: np.ndarray

    def find_index(self, label: str | None) -> int:
        """Return the index of the period `label`, or 0 if `label` is None."""
        if label is not None and label not in self.labels:
            raise Error(
                f"The forecast has no total for {label}. Choose {format_list(self.labels, conjunction='or')}.",
                code="unknown_total_period",
            )
        return 0 if label is None else self.labels.index(label)


def _get_span_frequencies(frequency: Frequency) -> dict[str, Frequency]:
    """Return the coarser frequencies by span name. Periods that do not nest in calendar spans have only fiscal ones."""
    calendar, spans = frequency.calendar, {}
    for coarse_frequency in frequency.replace_calendar(None).list_coarser_frequencies():
        has_fiscal_periods = frequency.fiscal_marker or (
            frequency.unit == "month" and calendar and calendar.is_week_based
        )
        if coarse_frequency.unit != "second" and not has_fiscal_periods:
            spans[coarse_frequency.noun] = coarse_frequency
    for coarse_frequency in frequency.list_coarser_frequencies() if calendar else ():
        if coarse_frequency.unit == "period" or (
            coarse_frequency.unit == "month" and (coarse_frequency.step > 1 or (calendar and calendar.is_week_based))
        ):
            spans[f"fiscal {coarse_frequency.noun}"] = coarse_frequency
    return spans


def get_span_names(frequency: Frequency) -> list[str]:
    """Return the valid values of `by`: the data's period, calendar spans, then fiscal spans, each finest first."""
    return [frequency.noun, *_get_span_frequencies(frequency), HORIZON_SPAN]


def get_default_span(frequency: Frequency) -> str:
    spans = _get_span_frequencies(frequency)
    if frequency.unit == "second":
        preferred_names = ["day"]
    elif frequency.unit in ("month", "period"):
        preferred_names = ["fiscal year", "year"]
    else:
        preferred_names = ["fiscal period", "fiscal month", "month"]
    return next((name for name in preferred_names if name in spans), HORIZON_SPAN)


def get_report_spans(frequency: Frequency) -> list[str]:
    """Return the default span, and the fiscal year too if the data has one."""
    return list(
        dict.fromkeys([get_default_span(frequency), *({"fiscal year"} & _get_span_frequencies(frequency).keys())])
    )


def build_aggregation_periods(model: FittedModel, horizon: int, by: str) -> AggregationPeriods:
    """Return the periods of the span `by`, one of `get_span_names`. "year" selects "fiscal year" if there is no other.

    A row belongs to the period in which it starts.
    """
    data, frequency = model.data, model.data.frequency
    span_names = get_span_names(frequency)
    by = f"fiscal {by}" if by not in span_names and f"fiscal {by}" in span_names else by
    by = frequency.noun if frequency.fiscal_marker and by == f"fiscal {frequency.noun}" else by
    if by not in span_names:
        advice = ", or set a fiscal year end" * (by.startswith("fiscal") and not frequency.calendar)
        raise Error(
            f'{str(frequency).capitalize()} data has no totals by "{by}". Use '
            f"{format_list(span_names, 12, 'or')}{advice}.",
            code="unknown_total_span",
        )
    if by in (HORIZON_SPAN, frequency.noun):
        index = data.get_periods(model.row_count, model.row_count + horizon)
        bounds = np.array([0, horizon]) if by == HORIZON_SPAN else np.arange(horizon + 1)
        end_labels = dict.fromkeys(frequency.format_labels(index[[0, -1]]))
        zeros = np.zeros(len(bounds) - 1, dtype=int)
        labels = [" to ".join(end_labels)] if by == HORIZON_SPAN else frequency.format_labels(index)
        return AggregationPeriods(labels, np.column_stack((bounds[:-1], bounds[1:])), zeros * 0.0, zeros, zeros)
    coarse_frequency = _get_span_frequencies(frequency)[by]
    first_start, last_start = coarse_frequency.convert_index(
        data.get_periods(model.row_count, model.row_count + horizon)[[0, -1]], frequency
    )
    starts = coarse_frequency.build_index(
        first_start, int(coarse_frequency.count_steps(first_start, pd.DatetimeIndex([last_start]))[0]) + 2
    )
    bounds = (
        _find_first_rows(model, starts if frequency.unit == "month" else coarse_frequency.get_bounds(starts)[0])
        - model.row_count
    )
    step_ranges = np.column_stack((bounds[:-1], bounds[1:])).clip(0, horizon)
    actual_values = model.actual[max(model.row_count + bounds[0], 0) :]
    is_first = np.arange(len(step_ranges)) == 0
    actual_counts = is_first * int(np.isfinite(actual_values).sum())
    missing_counts = np.diff(bounds) - actual_counts - (step_ranges[:, 1] - step_ranges[:, 0])
    return AggregationPeriods(
        coarse_frequency.format_labels(starts[:-1]),
        step_ranges,
        is_first * np.nansum(actual_values),
        actual_counts,
        missing_counts,
    )


def _find_first_rows(model: FittedModel, starts: pd.DatetimeIndex) -> np.ndarray:
    """Return, for each local time in `starts`, the first row that starts at or after it."""
    data = model.data
    if data.start.tz is not None:
        starts = starts.tz_localize(data.start.tz, ambiguous=np.ones(len(starts), bool), nonexistent="shift_forward")
    row_indices = data.frequency.count_steps(data.start, starts)
    return row_indices + (data.frequency.shift_period(data.start, row_indices) < starts)


def compute_totals(
    future: ScenarioInputs, by: str | None = None, levels: Iterable[float] = DEFAULT_LEVELS, target: float | None = None
) -> pd.DataFrame:
    """Return a row for each period of `by`: the actual total to date, then the total's mean, median and intervals.

    The last columns count the actual, forecast and missing rows. With a `target`, the column "chance" is the
    probability that the total is at least `target`.
    """
    periods = build_aggregation_periods(future.fit, future.horizon, by or get_default_span(future.fit.data.frequency))
    distribution = aggregate_forecast(future.get_forecast(), periods.step_ranges)
    columns = {"mean": distribution.mean, "median": distribution.compute_quantile(0.5)}
    for level in levels:
        columns[f"lo{level:g}"], columns[f"hi{level:g}"] = distribution.compute_interval(level)
    frame = pd.DataFrame(
        {"actual": periods.actual_totals} | {name: values + periods.actual_totals for name, values in columns.items()},
        pd.Index(periods.labels, name="period"),
    )
    if target is not None:
        frame["chance"] = distribution.compute_exceedance_probability(target - periods.actual_totals)
    return frame.assign(
        actual_periods=periods.actual_counts,
        forecast_periods=periods.step_ranges[:, 1] - periods.step_ranges[:, 0],
        missing_periods=periods.missing_counts,
    )
