"""The forecast and scenario sections."""

from collections.abc import Iterator
from dataclasses import replace

from tsdesk.data.units import format_value
from tsdesk.forecasting.comparison import compare_scenarios, compute_waterfall
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.forecasting.totals import compute_totals, get_report_spans, get_span_names
from tsdesk.formatting import format_list, format_number
from tsdesk.presentation.chart_spec import Chart, Points
from tsdesk.presentation.text.scenarios import describe_column_source, describe_extrapolation
from tsdesk.presentation.views.forecast import build_forecast_table, compute_x_limits, get_response_unit
from tsdesk.presentation.views.scenarios import (
    build_assumptions_table,
    build_predictor_chart,
    build_scenario_comparison_table,
    build_totals_table,
    build_waterfall_chart,
)
from tsdesk.report.document import Block, Paragraph, build_chart_rows
from tsdesk.report.saved_settings import get_totals_target
from tsdesk.report.study import ReportContext

MAX_PREDICTOR_CHARTS = 6
MAX_PREDICTORS_PER_SENTENCE = 5


def build_forecast_section(context: ReportContext) -> Iterator[Block]:
    levels, point, main = context.project.levels, context.project.point, context.require_futures()[0]
    if not context.fit.transform.is_linear:
        yield Paragraph(
            "The mean is the average outcome, and means add up over periods. The median is the middle outcome: the "
            "actual value is as likely to fall above it as below."
        )
    for future in context.futures:
        suffix = f": {future.name}" if context.has_scenarios else ""
        table = build_forecast_table(
            future.get_forecast(), levels, point, f"Forecast{suffix}", get_response_unit(context.fit)
        )
        has_same_uncertainty_sources = (
            future is not main and future.get_forecast().uncertainty_sources == main.get_forecast().uncertainty_sources
        )
        yield replace(table, caption="") if has_same_uncertainty_sources else table
        for index, span in enumerate(_list_totals_periods(context) if future.horizon > 1 else ()):
            target = get_totals_target(context.project, context.response, span)
            totals = compute_totals(future, span, levels, target)
            table = build_totals_table(future, totals, levels, point, target, include_uncertainty_sources=False)
            caption = table.caption if future is main else ""
            if target is not None:
                caption = (
                    f"{caption} Chance is the probability of a total of at least {format_number(target, 8)}.".strip()
                )
            yield replace(table, title=f"Totals by {span}{suffix}" if index else f"Totals{suffix}", caption=caption)


def _list_totals_periods(context: ReportContext) -> list[str]:
    """Return the default periods, then any other period that has a saved target."""
    periods_with_target = [
        period
        for period in get_span_names(context.frequency)
        if get_totals_target(context.project, context.response, period) is not None
    ]
    return list(dict.fromkeys([*get_report_spans(context.frequency), *periods_with_target]))


def build_scenarios_section(context: ReportContext) -> Iterator[Block]:
    """Yield no blocks if the forecast requires no future predictor values."""
    if not context.has_scenarios:
        return
    required_predictors = [
        name for name, steps in context.fit.get_required_steps(context.project.horizon).items() if steps
    ]
    yield Paragraph(
        f"The model needs future values of {format_list(required_predictors, 12)}. A scenario is one set of "
        f"such values."
    )
    for name, failure in context.failed_scenarios.items():
        yield Paragraph(f"“{name}” has no forecast. {failure.message}")
    if not context.futures:
        return
    base, *others = context.futures
    numeric = [name for name, predictor in base.columns_by_name.items() if predictor.history.is_numeric][
        :MAX_PREDICTOR_CHARTS
    ]
    charts = [_adapt_chart_for_print(build_predictor_chart(name, context.futures), context) for name in numeric]
    yield from build_chart_rows(charts)
    if charts:
        yield Paragraph("Dashed lines mark the range of the history.", "small")
    yield _build_assumptions(base)
    yield from (_build_changed_assumptions(other, base) for other in others)
    for other in others:
        table = build_scenario_comparison_table(compare_scenarios(base, [other], context.level, context.project.point))
        yield replace(table, title=f"{other.name} against {base.name}", caption=table.caption * (other is others[0]))
    waterfalls = [compute_waterfall(base, other) for other in others]
    yield from build_chart_rows(
        [build_waterfall_chart(decomposition) for decomposition in waterfalls if len(decomposition.contributions) > 1]
    )


def _build_changed_assumptions(future: ScenarioInputs, base: ScenarioInputs) -> Block:
    """Describe only the predictors whose values differ from `base`."""
    values, base_values = future.frame, base.frame
    changed_predictors = tuple(
        predictor for name, predictor in future.columns_by_name.items() if not values[name].equals(base_values[name])
    )
    if not changed_predictors:
        return Paragraph(f"“{future.name}” has the same future values as “{base.name}”.")
    suffix = f" The other predictors are as in “{base.name}”." if len(changed_predictors) < len(future.columns) else ""
    return _build_assumptions(replace(future, columns=changed_predictors), suffix)


def _build_assumptions(future: ScenarioInputs, suffix: str = "") -> Block:
    """Return a table, or a sentence if all values are constant over the horizon."""
    if (future.frame.nunique() > 1).any() or len(future.columns) > MAX_PREDICTORS_PER_SENTENCE:
        table = build_assumptions_table(future)
        return replace(table, caption=table.caption + suffix)
    clauses = []
    for name, predictor in future.columns_by_name.items():
        value, source, method = predictor.values[0], describe_column_source(future, name), predictor.fill_method
        is_constant = method.rule.method == "constant" and method.data_coverage == "none"
        is_typed = future.count_typed_cells(name) == future.required_step_counts[name]
        rule = "" if is_constant or is_typed else f" ({source[0].lower()}{source[1:]})"
        if predictor.history.is_numeric:
            unit = future.fit.data.get_unit(name)
            value = format_number(value, 6) if unit == "number" else format_value(value, unit)
        clauses.append(f"{name} is {value}{rule}")
    sentence = f"In “{future.name}”, {format_list(clauses)} in every {future.fit.data.frequency.noun}."
    return Paragraph(f"{sentence} {describe_extrapolation(future)}".strip() + suffix)


def _adapt_chart_for_print(chart: Chart, context: ReportContext) -> Chart:
    """Remove the draggable points from a predictor chart and show the full horizon."""
    row_count, horizon = context.fit.row_count, context.project.horizon
    layers = tuple(replace(layer, in_legend=True) for layer in chart.layers if not isinstance(layer, Points))
    view = compute_x_limits(context.fit.data, row_count, min(max(4 * horizon, 24), row_count), horizon)
    return replace(chart, layers=layers, caption="", initial_x_limits=view)
