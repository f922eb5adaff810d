"""Forecast caveats in non-technical language."""

from collections.abc import Iterator

import numpy as np

from tsdesk.errors import Failure
from tsdesk.evaluation.backtest import Backtest
from tsdesk.evaluation.metrics import format_coverage_name
from tsdesk.formatting import format_count, format_list, format_percent
from tsdesk.presentation.text.diagnostics import describe_caveats
from tsdesk.presentation.text.scenarios import describe_extrapolation
from tsdesk.report.sections.model_comparison import has_zero_error
from tsdesk.report.study import ReportContext
from tsdesk.selection.conditions.descriptions import describe_conditions
from tsdesk.selection.conditions.detection import list_model_conditions

MAX_LISTED_ITEMS = 3
# Intervals are reported as too narrow when backtest coverage is this far below nominal.
COVERAGE_TOLERANCE = 0.15


def generate_caveats(context: ReportContext) -> Iterator[str]:
    yield from _describe_failures(context)
    yield from _describe_assumptions(context)
    yield from _describe_conditions(context)
    if not isinstance(context.diagnosis, Failure):
        yield from describe_caveats(context.fit, context.diagnosis)
    if isinstance(context.backtest, Backtest):
        yield from _describe_poor_accuracy(context, context.backtest)
    yield from _describe_short_history(context)
    yield from _describe_divergent_mean(context)
    yield from context.fit.notes[:MAX_LISTED_ITEMS]
    yield "The forecast assumes that the patterns of the past continue. Its intervals allow for no new kind of event."


def _describe_conditions(context: ReportContext) -> list[str]:
    project, fit = context.project, context.fit
    is_recommended, dismissals = project.is_recommended(context.model_entry), project.get_dismissals(fit.spec.response)
    return describe_conditions(list_model_conditions(fit.spec, fit.data, is_recommended, dismissals))


def _describe_failures(context: ReportContext) -> Iterator[str]:
    chosen = context.project.get_model(context.project.chosen)
    if chosen is not None and chosen.id != context.model_entry.id:
        yield (
            f"The chosen model, “{chosen.name}”, could not be fitted, so this report uses “{context.model_entry.name}”."
        )
    failures = list(context.failed_scenarios.items())
    for name, failure in failures[:MAX_LISTED_ITEMS]:
        yield f"“{name}” has no forecast. {failure.message}" if context.has_scenarios else failure.message
    if failures[MAX_LISTED_ITEMS:]:
        yield f"There is also no forecast for {format_list(name for name, _ in failures[MAX_LISTED_ITEMS:])}."


def _describe_assumptions(context: ReportContext) -> Iterator[str]:
    if not (context.futures and context.has_scenarios):
        return
    yield f"The forecast depends on what is assumed about {format_list(context.futures[0].required_step_counts)}."
    extrapolating = [future for future in context.futures if future.extrapolated_counts]
    for future in extrapolating[:MAX_LISTED_ITEMS]:
        yield f"“{future.name}” goes beyond what the model has seen: {describe_extrapolation(future)}"


def _describe_poor_accuracy(context: ReportContext, backtest_result: Backtest) -> Iterator[str]:
    name = context.model_entry.name
    if not backtest_result.is_scored(name) or has_zero_error(context, backtest_result):
        return
    accuracy, model_names = backtest_result.get_accuracy(name), {model.name for model in context.models}
    benchmarks = [other_name for other_name in backtest_result.ranked_names if other_name not in model_names]
    if benchmarks and backtest_result.get_accuracy(benchmarks[0])["RMSE"] < accuracy["RMSE"]:
        yield f"On past data, the simple benchmark “{benchmarks[0]}” was more accurate than this model."
    if (coverage := accuracy.get(format_coverage_name(context.level), 1.0)) < context.level / 100 - COVERAGE_TOLERANCE:
        yield (
            f"On past data only {format_percent(coverage, 0)} of actual values fell inside the {context.level:g}% "
            "interval, so the intervals may be too narrow."
        )


def _describe_short_history(context: ReportContext) -> Iterator[str]:
    observation_count, horizon, noun = context.fit.nobs, context.project.horizon, context.frequency.noun
    if 2 * horizon >= observation_count:
        history_text = format_count(observation_count, noun)
        yield f"The forecast runs {format_count(horizon, noun)} ahead of only {history_text} of usable history."


def _describe_divergent_mean(context: ReportContext) -> Iterator[str]:
    if context.futures and context.project.point == "mean":
        forecast = context.futures[0].get_forecast()
        divergent_mask = (forecast.mean > forecast.compute_quantile(0.9)) & ~np.isclose(
            forecast.mean, forecast.median, atol=0
        )
        if len(steps := np.flatnonzero(divergent_mask | ~np.isfinite(forecast.mean))):
            period = context.frequency.format_label(forecast.index[steps[0]])
            yield f"From {period} the forecast is so uncertain that its mean is misleading. Go by the median."
