"""Writing a project's report to a file, in the format of its suffix."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tsdesk.errors import Error, Failure
from tsdesk.forecasting.scenario_forecast import build_forecasts_frame
from tsdesk.formatting import format_list
from tsdesk.models.base import FittedModel
from tsdesk.pipeline.project_results import FitsById
from tsdesk.project.document import Project
from tsdesk.project.output_file import validate_output_path, write_output_file
from tsdesk.project.report_settings import FORMAT_LABELS, PART_HEADINGS
from tsdesk.report.compose import SectionCache, compose_report
from tsdesk.report.csv_text import format_csv
from tsdesk.report.study import ReportContext


@dataclass(frozen=True)
class ReportPreview:
    """The PDF's pages as PNG images, and the cache for the next preview or export."""

    pages: list[bytes]
    section_cache: SectionCache


def validate_report_format(path: Path) -> str:
    """Return the lower-case suffix of `path`. Raise Error if it is not a report format."""
    if (suffix := path.suffix.lower()) not in FORMAT_LABELS:
        raise Error(
            f"{path.name} does not say which kind of report to write. End it in "
            f"{format_list(FORMAT_LABELS, conjunction='or')}."
        )
    return suffix


def export_report(
    project: Project,
    fits: FitsById,
    path: Path | str,
    section_cache: SectionCache | None = None,
    input_paths: Iterable[Path] = (),
) -> dict[str, Failure]:
    """Write the report, given each model's fit by its id. Returns the sections and scenarios that could not be made.

    `input_paths` are protected in addition to the project's own.
    """
    path, section_cache, input_paths = Path(path), section_cache or SectionCache(), (*project.input_paths, *input_paths)
    suffix, study = (
        validate_report_format(path),
        ReportContext(project, fits, section_cache.backtest, section_cache.choice),
    )
    validate_output_path(path, input_paths)  # before the slow part too
    write_output_file(path, _render_content(suffix, study, section_cache), input_paths=input_paths)
    excluded_parts = PART_HEADINGS if suffix == ".csv" else project.report.without_parts
    failures = study.failed_scenarios | {
        PART_HEADINGS[part]: cause for part, cause in section_cache.failures.items() if part not in excluded_parts
    }
    if (failure := study.results.chosen_failure) and (model := project.get_model(project.chosen)):
        failures[f"The chosen model “{model.name}”"] = failure
    return failures


def _render_content(suffix: str, context: ReportContext, section_cache: SectionCache) -> bytes:
    """Import only the writer for `suffix`, as each loads a large library."""
    if suffix == ".csv":
        text = format_csv(
            build_forecasts_frame(context.require_futures(), context.project.levels, context.has_scenarios),
            context.frequency,
        )
        # Without the byte order mark, Excel misreads accents.
        return text.encode("utf-8" if text.isascii() else "utf-8-sig")
    report = compose_report(context, section_cache)
    if suffix == ".pdf":
        from tsdesk.report.pdf import render_pdf

        return render_pdf(report.move_long_tables_to_appendix(), section_cache.svg_cache)
    if suffix == ".html":
        from tsdesk.report.html import render_html

        return render_html(report.move_long_tables_to_appendix(), section_cache.svg_cache)
    if suffix == ".docx":
        from tsdesk.report.docx import render_docx

        return render_docx(report.move_long_tables_to_appendix())
    from tsdesk.report.workbook.book import render_xlsx

    return render_xlsx(report, context)


def render_preview(
    project: Project, fit_items: Iterable[tuple[int, FittedModel | Failure]], width: int, section_cache: SectionCache
) -> ReportPreview:
    from tsdesk.report.pdf import render_page_images

    report = compose_report(
        ReportContext(project, dict(fit_items), section_cache.backtest, section_cache.choice), section_cache
    )
    return ReportPreview(
        render_page_images(report.move_long_tables_to_appendix(), width, section_cache.svg_cache), section_cache
    )
