"""Building a report from its sections. A failed section states the cause, and the others are unaffected."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pandas as pd

from tsdesk.errors import Failure, call_capturing_errors
from tsdesk.evaluation.backtest import Backtest
from tsdesk.project.report_settings import PART_HEADINGS, ReportPart
from tsdesk.report.document import Block, Paragraph, Report, ReportSection, SvgCache
from tsdesk.report.first_page import fill_first_page
from tsdesk.report.logo import read_logo
from tsdesk.report.sections import forecasts, method, model, model_comparison, summary
from tsdesk.report.study import ReportContext, format_default_title
from tsdesk.selection.model_choice import ModelChoice

_SECTIONS: dict[ReportPart, Callable[[ReportContext], Iterable[Block]]] = {
    "summary": summary.build_summary_section,
    "forecast": forecasts.build_forecast_section,
    "scenarios": forecasts.build_scenarios_section,
    "ranking": model_comparison.build_ranking_section,
    "model": model.build_model_section,
    "diagnostics": model.build_diagnostics_section,
    "backtest": model_comparison.build_backtest_section,
    "components": model.build_components_section,
    "method": method.build_method_section,
}


@dataclass(eq=False)
class SectionCache:
    """The sections and chart images built so far for one set of models and scenarios."""

    backtest: Backtest | None = None
    choice: ModelChoice | None = None
    blocks: dict[ReportPart, tuple[Block, ...]] = field(default_factory=dict)
    failures: dict[ReportPart, Failure] = field(default_factory=dict)
    svg_cache: SvgCache = field(default_factory=dict)

    def merge_from(self, other: SectionCache) -> None:
        """Adopt the contents of `other`, this cache's copy from a worker process, if it has grown."""
        if len(other.blocks) + len(other.svg_cache) > len(self.blocks) + len(self.svg_cache):
            self.blocks, self.failures, self.svg_cache = other.blocks, other.failures, other.svg_cache


def compose_report(context: ReportContext, section_cache: SectionCache) -> Report:
    """Return the report, adding any missing sections to `section_cache`."""
    settings, sections = context.project.report, []
    for part, heading in PART_HEADINGS.items():
        if part not in settings.without_parts and (blocks := _get_section_blocks(part, context, section_cache)):
            sections.append(ReportSection(heading, blocks, is_front_matter=part == "summary"))
    if notes := [Paragraph(line, "own") for line in settings.notes.splitlines() if line.strip()]:
        sections.insert(
            sum(section.is_front_matter for section in sections),
            ReportSection("Notes", tuple(notes), is_front_matter=True),
        )
    title = settings.title.strip() or format_default_title(context.response)
    logo = settings.logo and read_logo(settings.logo)
    date_text = summary.format_long_date(pd.Timestamp.now())
    report = Report(
        title, _format_subtitle(context), settings.author.strip(), date_text, logo, settings.paper, tuple(sections)
    )
    return fill_first_page(report)


def _get_section_blocks(part: ReportPart, context: ReportContext, section_cache: SectionCache) -> tuple[Block, ...]:
    if part not in section_cache.blocks:
        blocks: list[Block] = []
        if isinstance(failure := call_capturing_errors(lambda: blocks.extend(_SECTIONS[part](context))), Failure):
            section_cache.failures[part] = failure
            blocks.append(Paragraph(f"Not available. {failure.message}"))
        section_cache.blocks[part] = tuple(blocks)
    return section_cache.blocks[part]


def _format_subtitle(context: ReportContext) -> str:
    fit, project = context.fit, context.project
    boundary_labels = context.frequency.format_labels(
        fit.data.get_periods(fit.row_count, fit.row_count + project.horizon)[[0, -1]]
    )
    key = ", ".join(project.source.get_selected_key(project.adjustments)) if project.source else ""
    span = f"{str(context.frequency).capitalize()}, {' to '.join(dict.fromkeys(boundary_labels))}"
    member_text = f" ({len(fit.spec.members)} models combined)" if fit.spec.members else ""
    return " · ".join(part for part in (key, span, f"Model: {context.model_entry.name}{member_text}") if part)
