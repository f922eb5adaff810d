"""The summary section: headline, key figures, forecast chart, scenario table and caveats."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.data.units import format_value
from tsdesk.evaluation.backtest import Backtest
from tsdesk.forecasting.aggregation import aggregate_forecast
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import compute_decimal_places, format_count, format_fixed, format_list, format_number
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.views.forecast import (
    PlottedForecast,
    build_forecast_chart,
    compute_shared_decimals,
    get_response_unit,
)
from tsdesk.report.document import Block, BulletList, ChartRow, KeyFigure, KeyFigureRow, Paragraph
from tsdesk.report.sections.caveats import generate_caveats
from tsdesk.report.sections.model_comparison import format_mean_error
from tsdesk.report.study import ReportContext

_MAGNITUDE_SUFFIXES = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))


def build_summary_section(context: ReportContext) -> Iterator[Block]:
    project = context.project
    if context.futures:
        main_scenario = context.futures[0]
        yield Paragraph(_describe_forecast(context, main_scenario), "lead")
        yield KeyFigureRow(tuple(_build_key_figures(context, main_scenario)))
        displayed_forecasts = [
            PlottedForecast(
                future.name if context.has_scenarios else "Forecast", context.fit, future.get_forecast(), colour
            )
            for colour, future in enumerate(context.futures)
        ]
        title = f"{context.response}: history and forecast"
        chart = build_forecast_chart(
            displayed_forecasts, project.levels, project.point, include_fitted=False, title=title
        )
        yield ChartRow((chart,))
    else:
        yield Paragraph(f"There is no forecast of {context.response} yet, for the reason below.", "lead")
    if len(context.futures) > 1:
        yield _build_scenario_table(context)
    yield from _build_backtest_summary(context)
    yield Paragraph("Bear in mind", "heading")
    yield BulletList(tuple(generate_caveats(context)))


def _format_amounts(context: ReportContext, *values: float) -> list[str]:
    """Format `values` with a shared suffix ("598.2 million") and enough decimals to distinguish the extremes."""
    finite = [float(value) for value in values if math.isfinite(value)] or [0.0]
    magnitude, value_range = max(map(abs, finite)), max(finite) - min(finite)
    divisor, suffix = next(
        ((divisor, suffix) for divisor, suffix in _MAGNITUDE_SUFFIXES if divisor <= magnitude < 1e15), (1.0, "")
    )
    distinguishing_digits = (
        math.ceil(math.log10(magnitude / value_range)) + 1 if 1e-9 * magnitude < value_range < math.inf else 0
    )
    digits = max(3 if magnitude < 10 else 4, distinguishing_digits)

    decimals = compute_decimal_places(max(abs(finite[0]), magnitude / 10) / divisor, digits)
    if (response_unit := get_response_unit(context.fit)) != "number":
        decimal_places = compute_decimal_places(max(abs(finite[0]), magnitude / 10), max(3, distinguishing_digits))
        return [format_value(value, response_unit, decimal_places) or "an unbounded value" for value in values]
    use_fixed_decimals = 1e-4 < magnitude < 1e15 and value_range > 1e-9 * magnitude
    texts = (
        format_fixed(value / divisor, decimals) if use_fixed_decimals else format_number(value / divisor, digits)
        for value in values
    )
    return [f"{text}{suffix}" if text else "an unbounded value" for text in texts]


def _describe_period(frequency: Frequency, time: pd.Timestamp) -> str:
    if frequency.fiscal_marker:
        return f"in {frequency.format_label(time)}"
    if frequency.unit == "month":
        return f"in {time.month_name()} {time.year}" if frequency.step == 1 else f"in {frequency.format_label(time)}"
    if frequency.unit == "second":
        return f"at {frequency.format_label(time).split()[1]} on {format_long_date(time)}"
    return (
        f"on {format_long_date(time)}"
        if frequency.step == 1
        else f"in the {frequency.noun} of {format_long_date(time)}"
    )


def format_long_date(time: pd.Timestamp) -> str:
    return f"{time.day} {time.month_name()} {time.year}"


def _build_backtest_summary(context: ReportContext) -> Iterator[Block]:
    backtest_result, name = context.backtest, context.model_entry.name
    if isinstance(backtest_result, Backtest) and backtest_result.is_scored(name):
        horizon = backtest_result.split.horizon
        horizon_text = f"{'up to ' * (horizon > 1)}{format_count(horizon, context.frequency.noun)} ahead"
        required_predictors = list(context.fit.get_required_steps(horizon))
        forecast_predictors = [
            name
            for name in required_predictors
            if backtest_result.settings.ex_ante and name in backtest_result.projected_predictors
        ]
        predictor_clause = (
            required_predictors
            and f", {'without ' * bool(forecast_predictors)}knowing the future of "
            f"{format_list(forecast_predictors or required_predictors)}"
        )
        yield Paragraph("Track record", "heading")
        yield Paragraph(
            f"Tried on past data{predictor_clause or ''}, this model's forecasts {horizon_text} missed by "
            f"{format_mean_error(context, backtest_result)} on average."
        )


def _describe_forecast(context: ReportContext, future: ScenarioInputs) -> str:
    forecast, horizon_text = future.get_forecast(), format_count(future.horizon, context.frequency.noun)
    figures = (getattr(forecast, context.project.point), *forecast.compute_interval(context.level))
    value, low, high = _format_amounts(context, *(values[-1] for values in figures))
    scenario = f"Under the scenario “{future.name}”, " if context.has_scenarios else ""
    period_text = _describe_period(context.frequency, forecast.index[-1])
    interval_text = f"It is {context.level:g}% likely to lie between {low} and {high}."
    if low == high:
        interval_text = "The model fits the history exactly, so it gives no range."
    return (
        f"{scenario}{context.response} is forecast to be {value} {period_text}, {horizon_text} ahead. {interval_text}"
    )


def _build_key_figures(context: ReportContext, future: ScenarioInputs) -> Iterator[KeyFigure]:
    fit, forecast, point = context.fit, future.get_forecast(), context.project.point
    low, high = forecast.compute_interval(context.level)

    def build_interval_figure(label: str, value: float, low: float, high: float) -> KeyFigure:
        value_text, low_text, high_text = _format_amounts(context, value, low, high)
        return KeyFigure(
            label,
            value_text,
            f"{context.level:g}%: {low_text.removesuffix(' ' + high_text.split()[-1])} to {high_text}",
        )

    yield KeyFigure(
        "Latest actual",
        _format_amounts(context, fit.actual[-1])[0],
        context.frequency.format_label(fit.data.frame.index[fit.row_count - 1]),
    )
    for step in dict.fromkeys((0, future.horizon - 1)):
        label = context.frequency.format_label(forecast.index[step])
        yield build_interval_figure(label, getattr(forecast, point)[step], low[step], high[step])
    if future.horizon > 1:
        total = aggregate_forecast(forecast, np.array([[0, future.horizon]]))
        averages = (
            values[0] / future.horizon
            for values in (total.get_point_forecast(point), *total.compute_interval(context.level))
        )
        yield build_interval_figure(f"Average {context.frequency.noun}", *averages)


@np.errstate(invalid="ignore")
def _build_scenario_table(context: ReportContext) -> Table:
    base, point, full_range = context.futures[0], context.project.point, np.array([[0, context.project.horizon]])
    forecasts = [future.get_forecast() for future in context.futures]
    endpoint_values = np.array([getattr(forecast, point)[[0, -1]] for forecast in forecasts])
    averages = (
        np.array([aggregate_forecast(forecast, full_range).get_point_forecast(point)[0] for forecast in forecasts])
        / base.horizon
    )
    limits = [
        aggregate_forecast(forecast, full_range, forecasts[0]).compute_interval(context.level)
        for forecast in forecasts[1:]
    ]
    differences = np.column_stack((averages[1:] - averages[0], np.array(limits)[..., 0] / base.horizon))
    differences = np.vstack((np.full(3, np.nan), differences))
    column_values = dict(zip(context.frequency.format_labels(base.index[[0, -1]]), endpoint_values.T, strict=True))
    column_values |= {"Average": averages} if base.horizon > 1 else {}
    column_values |= zip(
        ("Difference", f"{context.level:g}% low", f"{context.level:g}% high"), differences.T, strict=True
    )
    decimals = max(compute_shared_decimals(endpoint_values.ravel()) - 1, 0)
    columns = [
        TableColumn(name, values, "number", decimals, unit=get_response_unit(context.fit))
        for name, values in column_values.items()
    ]
    caption = f"Differences are from “{base.name}”, for an average {context.frequency.noun}, with their interval."
    names = TableColumn("Scenario", [future.name for future in context.futures])
    return Table("Scenarios compared", (names, *columns), caption, frozenset({0}))
