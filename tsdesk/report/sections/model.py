"""Report sections on the selected model: coefficients, residual diagnostics and components."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from tsdesk.analysis.components import ModelComponent, decompose_scenario
from tsdesk.analysis.components import decompose_model as split
from tsdesk.errors import Error, Failure
from tsdesk.formatting import format_count, format_list
from tsdesk.formula.editor.labels import describe_member
from tsdesk.models.base import FittedModel
from tsdesk.presentation.chart_spec import Chart, Line
from tsdesk.presentation.text.diagnostics import describe_diagnosis
from tsdesk.presentation.text.model_details import ModelDetails
from tsdesk.presentation.views.components import build_component_charts
from tsdesk.presentation.views.details import (
    build_coefficients_table,
    build_effect_charts,
    build_lag_totals_table,
    build_statistics_table,
)
from tsdesk.presentation.views.diagnostics import build_overview_charts, build_tests_table
from tsdesk.presentation.views.penalized_terms import build_terms_table
from tsdesk.project.analysis_settings import AnalysisSettings
from tsdesk.report.document import (
    Block,
    BulletList,
    ChartRow,
    DefinitionList,
    Paragraph,
    ReportVerdict,
    VerdictList,
    build_chart_rows,
)
from tsdesk.report.mpl.fonts import force_left_to_right
from tsdesk.report.saved_settings import compute_coefficient_details, run_residual_tests
from tsdesk.report.study import ReportContext

_MAX_COMPONENT_CHARTS = 12
_MAX_JOINED_NAMES = 8
_MAX_ZERO_CROSSINGS, _VISIBLE_ZERO_CROSSINGS = 150, 24


def build_model_section(context: ReportContext) -> Iterator[Block]:
    model, name = context.fit, f"“{context.model_entry.name}”"
    if model.spec.members:
        yield Paragraph(
            f"{name} is the average of {format_count(len(model.base_models), 'model')}. Their errors partly cancel, "
            "so an average often forecasts better than any one of them."
        )
        for position, member in enumerate(model.base_models, 1):
            yield Paragraph(f"Model {position} of {len(model.base_models)}: {describe_member(member.spec)}", "heading")
            yield from _build_model_blocks(member, "It", context.project.analysis)
    else:
        yield from _build_model_blocks(model, name, context.project.analysis)
    yield replace(
        build_statistics_table(model),
        title="Fit statistics" + " of the average" * bool(model.spec.members),
        caption=model.aicc_unavailable_reason or "These are on the model's own rows and scale, unlike the ranking's.",
    )
    if model.notes:
        yield Paragraph("Notes on the fit", "heading")
        yield BulletList(model.notes)


def _build_model_blocks(fit: FittedModel, name: str, settings: AnalysisSettings) -> Iterator[Block]:
    lines, legend = fit.format_equation()
    reasons = search.reasons if (search := fit.get_search()) else ()
    yield Paragraph(f"{name} was fitted as {fit.label} to {format_count(fit.nobs, fit.data.frequency.noun)}.")
    yield Paragraph("\n".join(map(force_left_to_right, lines)), "code")
    yield Paragraph(" ".join((legend, *reasons)), "small")
    model_details = compute_coefficient_details(fit, settings)
    if model_details.terms.interpretations:
        yield from _build_interpretation_blocks(fit, model_details)
        yield from (ChartRow((chart,), 0.36) for chart in build_effect_charts(fit, model_details))
        table = build_coefficients_table(model_details, include_interpretations=False)
        yield replace(table, caption=f"Terms with p below 0.05 are bold. {table.caption}")
    if terms_table := build_terms_table(fit):
        yield terms_table
    if model_details.totals.interpretations:
        yield build_lag_totals_table(model_details, include_interpretations=False)


def _build_interpretation_blocks(fit: FittedModel, model_details: ModelDetails) -> Iterator[Block]:
    terms, totals, caveat = model_details.terms, model_details.totals, model_details.caveat
    pairs = list(zip(terms.coefficients.names, terms.interpretations, strict=True))
    pairs += zip((f"Total of {name}" for name in totals.coefficients.names), totals.interpretations, strict=True)
    # List the ARMA coefficients last, after the predictors.
    arma_pairs = [(name, sentence) for name, sentence in pairs if name in model_details.inference.arma_names]
    arma_sentence = f"Together, these say how a surprise carries over into later {fit.data.frequency.noun}s."
    pairs = [pair for pair in pairs if pair not in arma_pairs]
    pairs += [(name, arma_sentence if len(arma_pairs) > 1 else sentence) for name, sentence in arma_pairs]
    # Consecutive terms with the same interpretation, such as a sine and cosine pair, share a line.
    groups = groupby((pair for pair in pairs if pair[1]), key=lambda pair: pair[1])
    if pairs := [(_join_names([name for name, _ in group]), sentence) for sentence, group in groups]:
        yield Paragraph("The coefficients in words", "heading")
        yield DefinitionList(tuple(pairs))
        if caveat:
            yield Paragraph(caveat, "small")


def _join_names(names: list[str]) -> str:
    return format_list(names, 2) if len(names) > _MAX_JOINED_NAMES else ", ".join(names)


def build_diagnostics_section(context: ReportContext) -> Iterator[Block]:
    diagnosis = context.diagnosis
    if isinstance(diagnosis, Failure):
        raise diagnosis.error or Error(diagnosis.message)
    yield Paragraph("Residuals are what the model failed to predict. If it has caught the pattern, they look random.")
    findings = describe_diagnosis(context.fit, diagnosis).findings
    yield VerdictList(tuple(ReportVerdict(finding.severity, finding.text) for finding in findings))
    if charts := build_overview_charts(context.fit, diagnosis):
        yield from build_chart_rows(charts)
        test_results = run_residual_tests(diagnosis, context.project.analysis)
        yield replace(
            build_tests_table([result for result in test_results if result.is_available]),
            caption="A p below 0.05 means that the test finds a problem.",
        )


def build_components_section(context: ReportContext) -> Iterator[Block]:
    decomposition = decompose_scenario(context.futures[0]) if context.futures else split(context.fit)
    trend_chart, *part_charts = build_component_charts(decomposition, context.frequency)
    scenario_text = (
        f", under the scenario “{context.futures[0].name}”" if context.futures and context.has_scenarios else ""
    )
    yield Paragraph(f"The model splits {context.response} into these parts{scenario_text}.")
    yield ChartRow((trend_chart,), 0.36)
    part_charts = [
        _limit_visible_cycles(chart, part) for chart, part in zip(part_charts, decomposition.parts[1:], strict=True)
    ]
    captions = [chart.caption for chart in part_charts]
    part_charts = [
        replace(chart, caption="") if chart.caption in captions[:index] else chart
        for index, chart in enumerate(part_charts)
    ]
    yield from build_chart_rows(
        part_charts[: _MAX_COMPONENT_CHARTS - 1] + part_charts[_MAX_COMPONENT_CHARTS - 1 :][-1:], 0.27
    )
    if len(part_charts) > _MAX_COMPONENT_CHARTS:
        yield Paragraph(
            f"{format_count(len(part_charts) - _MAX_COMPONENT_CHARTS, 'more part')} can be seen in tsdesk.", "small"
        )


def _limit_visible_cycles(chart: Chart, part: ModelComponent) -> Chart:
    """Limit the view of a seasonal chart to its latest cycles if it has too many to be legible in print."""
    zero_crossing_count = int(np.count_nonzero(np.diff(part.values[np.isfinite(part.values)] > 0)))
    if part.kind != "season" or zero_crossing_count <= _MAX_ZERO_CROSSINGS:
        return chart
    times = np.concatenate([layer.x for layer in chart.layers if isinstance(layer, Line)])
    view = times[-len(times) * _VISIBLE_ZERO_CROSSINGS // zero_crossing_count], times[-1]
    return replace(chart, initial_x_limits=view, caption=f"{chart.caption} The last few cycles are shown.")
