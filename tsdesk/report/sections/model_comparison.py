"""The ranking and backtest sections."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis, diagnose_model
from tsdesk.data.unit_types import PERCENT_UNITS
from tsdesk.data.units import format_value
from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.evaluation.backtest import Backtest
from tsdesk.evaluation.metrics import format_coverage_name
from tsdesk.formatting import compute_decimal_places, format_count, format_list, format_number, format_percent
from tsdesk.models.base import FittedModel
from tsdesk.models.ranking import RankingEntry
from tsdesk.presentation.text.backtest import MEASURE_DESCRIPTIONS, describe_unscored
from tsdesk.presentation.text.diagnostics import summarize_diagnosis
from tsdesk.presentation.text.model_choice import describe_choice
from tsdesk.presentation.views.backtest import build_accuracy_table, build_horizon_chart, build_past_forecasts_chart
from tsdesk.presentation.views.ranking import add_error_column, build_ranking_rows, build_ranking_table
from tsdesk.report.document import Block, BulletList, ChartRow, DefinitionList, Paragraph
from tsdesk.report.study import ReportContext

MAX_CHART_LINES = 5


def build_ranking_section(context: ReportContext) -> Iterator[Block]:
    fits = {id: fit for id, fit in context.fits.items() if isinstance(fit, FittedModel)}
    diagnoses = {
        id: context.diagnosis if fit is context.fit else call_capturing_errors(diagnose_model, fit)
        for id, fit in fits.items()
    }
    verdicts = {
        id: summarize_diagnosis(diagnosis) for id, diagnosis in diagnoses.items() if isinstance(diagnosis, Diagnosis)
    }
    rows = build_ranking_rows(context.models, context.fits, context.rankings, verdicts)
    yield Paragraph(f"{_describe_rank(context)} {_describe_choice(context)}".strip())
    yield Paragraph(
        "AICc weighs how well a model fits, one step ahead, against how much it has to estimate, and lower "
        "is better. A difference (Δ) under 2 is too small to matter; one over 10 is decisive."
    )
    if extra_predictors := _find_predictors_of_better_models(context):
        yield Paragraph(
            f"Models above it in the table use {format_list(extra_predictors)}. AICc takes their values as known, "
            "whereas a forecast "
            "has to assume them, so a better rank need not mean a better forecast."
        )
    fitted_rows = [row for row in rows if row.fit]
    table = build_ranking_table(fitted_rows, context.rankings, leading_id=context.model_entry.id)
    is_compared = len(fitted_rows) > 1 and context.project.backtest.is_active
    if is_compared and isinstance(context.backtest, Backtest):
        table = add_error_column(table, fitted_rows, context.backtest)
    yield table
    annotated_rows = [row for row in rows if row.note and not (row.fit is context.fit and context.fit.spec.members)]
    notes = [f"“{row.entry.name}”{'' if row.fit else ' could not be fitted'}: {row.note}" for row in annotated_rows]
    if notes:
        yield BulletList(tuple(notes))


def _describe_choice(context: ReportContext) -> str:
    choice = context.results.choice
    if choice is None or len(context.models) == 1:
        return ""
    if all(model.name != choice.baseline_name for model in context.models):
        return describe_choice(choice, context.frequency, include_evidence=False)
    return describe_choice(choice, context.frequency)


def _get_ranking_entries(context: ReportContext) -> dict[int, RankingEntry]:
    return next(ranked.entries for ranked in context.rankings if ranked.response == context.response)


def _find_predictors_of_better_models(context: ReportContext) -> list[str]:
    """Return the predictors required by higher-ranked models but not by the reported model."""
    order, horizon = list(_get_ranking_entries(context)), context.project.horizon
    better_fits = [context.fits[id] for id in order[: order.index(context.model_entry.id)]]
    required_predictors = dict.fromkeys(
        name for fit in better_fits if isinstance(fit, FittedModel) for name in fit.get_required_steps(horizon)
    )
    return [name for name in required_predictors if name not in context.fit.get_required_steps(horizon)]


def _describe_rank(context: ReportContext) -> str:
    name, entries = context.model_entry.name, _get_ranking_entries(context)
    model_entry, scored_count = entries[context.model_entry.id], sum(not entry.note for entry in entries.values())
    if model_entry.note or scored_count == 1:
        clause = ", which has no AICc and so is listed last" if model_entry.note and scored_count else ""
        return f"This report uses “{name}”{clause}."
    if next(iter(entries)) == context.model_entry.id:
        return f"This report uses “{name}”, the best of {format_count(scored_count, 'model')} by AICc."
    return f"This report uses “{name}”, whose AICc is {format_number(model_entry.delta, 2)} above the best."


def build_backtest_section(context: ReportContext) -> Iterator[Block]:
    backtest_result, name = context.backtest, context.model_entry.name
    if isinstance(backtest_result, Failure):
        raise backtest_result.error or Error(backtest_result.message)
    assert backtest_result is not None
    yield Paragraph(
        "A backtest refits on earlier data and compares the forecasts with what came next. "
        f"{_describe_accuracy(context, backtest_result)}"
    )
    table = build_accuracy_table(backtest_result, include_notes=False)
    yield replace(table, bold_rows=frozenset({backtest_result.ranked_names.index(name)}))
    if notes := [
        f"“{other}”: {describe_unscored(backtest_result, other)}"
        for other in backtest_result.ranked_names
        if not backtest_result.is_scored(other)
    ]:
        yield BulletList(tuple(notes))
    if backtest_result.is_scored(name):
        yield ChartRow((build_past_forecasts_chart(backtest_result, [name]),), 0.4)
        others = [other for other in backtest_result.ranked_names if other != name and backtest_result.is_scored(other)]
        if backtest_result.split.horizon > 1 and len(backtest_result.split.origins) > 1:
            yield ChartRow((build_horizon_chart(backtest_result, [name, *others][:MAX_CHART_LINES]),), 0.34)
    yield Paragraph("What the measures mean", "heading")
    yield DefinitionList(tuple(MEASURE_DESCRIPTIONS.items()))


def has_zero_error(context: ReportContext, backtest_result: Backtest) -> bool:
    """Return whether the backtest RMSE is within floating-point rounding error of zero."""
    return bool(
        backtest_result.get_accuracy(context.model_entry.name)["RMSE"] <= 1e-12 * np.nanmax(np.abs(context.fit.actual))
    )


def format_mean_error(context: ReportContext, backtest_result: Backtest) -> str:
    accuracy = backtest_result.get_accuracy(context.model_entry.name)
    if has_zero_error(context, backtest_result):
        return "0"
    # MAPE is unbounded for actual values near zero.
    is_mape_meaningful = accuracy["MAPE"] < 100 and np.nanmin(context.fit.actual) > 0
    unit, error = backtest_result.data.get_unit(backtest_result.response), accuracy["MAE"]
    error_text = (
        format_number(error, 3) if unit == "number" else format_value(error, unit, compute_decimal_places(error, 3))
    )
    if unit in PERCENT_UNITS:
        error_text = error_text.replace("%", " percentage points")
    return error_text + (f" ({format_percent(accuracy['MAPE'] / 100)})" if is_mape_meaningful else "")


def _describe_accuracy(context: ReportContext, backtest_result: Backtest) -> str:
    name = context.model_entry.name
    if not backtest_result.is_scored(name):
        return f"For “{name}” there is no result."
    accuracy, rank_index = backtest_result.get_accuracy(name), backtest_result.ranked_names.index(name)
    rank = (
        f"Of the {len(backtest_result.ranked_names)} tested, "
        f"{f'“{backtest_result.ranked_names[0]}”' if rank_index else 'it'} was the most accurate."
    )
    coverage = accuracy.get(format_coverage_name(context.level))
    coverage_clause = (
        ""
        if coverage is None
        else f", and its {context.level:g}% interval held {format_percent(coverage, 0)} of the actual values"
    )
    return f"On average “{name}” missed by {format_mean_error(context, backtest_result)}{coverage_clause}. {rank}"
