"""The tasks that preview and export the report."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tsdesk.app.controller import Controller
from tsdesk.errors import Failure
from tsdesk.evaluation.backtest import Backtest
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.pipeline.project_results import ProjectResults
from tsdesk.project.report_settings import ReportSettings
from tsdesk.report.compose import SectionCache
from tsdesk.report.export import ReportPreview, export_report, render_preview
from tsdesk.report.study import format_default_title, request_report_backtest
from tsdesk.selection.model_choice import ModelChoice

_MAX_FILE_STEM_LENGTH = 60


def get_default_title(results: ProjectResults) -> str:
    return format_default_title(fit.spec.response) if (fit := results.leading_fit) else "Forecast"


def build_file_name(results: ProjectResults) -> str:
    settings = results.project.report
    words = re.sub(r'[\x00-\x1f<>:"/\\|?*]', " ", settings.title.strip() or get_default_title(results)).split()
    return f"{' '.join(words)[:_MAX_FILE_STEM_LENGTH].strip(' .') or 'Forecast'}{settings.format}"


def request_preview(results: ProjectResults, width: int) -> list[bytes] | Failure | None:
    """Return the PDF's pages as PNG images `width` pixels wide, or None while they are pending."""
    backtest = None if results.is_fitting else request_report_backtest(results)
    if results.is_fitting or results.is_selecting or (isinstance(backtest, Backtest) and backtest.pending_names):
        return None
    project = replace(results.project, report=replace(results.project.report, format=".pdf"))
    section_cache = _get_section_cache(results, backtest)
    arguments = project, tuple(results.fits.items()), width, section_cache
    preview = results.executor.request(
        "Previewing the report", render_preview, *arguments, requires_jit=_requires_jit(results)
    )
    if not isinstance(preview, ReportPreview):
        return preview
    section_cache.merge_from(preview.section_cache)
    return preview.pages


def submit_export(
    controller: Controller, path: Path, on_finished: Callable[[dict[str, Failure] | Failure], None]
) -> None:
    """`on_finished` receives the omitted sections and scenarios, or the Failure if no file was written."""
    results = controller.results
    section_cache = _get_section_cache(results, request_report_backtest(results))
    task = partial(export_report, results.project, results.fits, path, section_cache, controller.input_paths)
    controller.executor.submit_task(
        f"Writing {path.name}", task, on_finished=on_finished, requires_jit=_requires_jit(results)
    )


def _get_section_cache(results: ProjectResults, backtest: Backtest | Failure | None) -> SectionCache:
    """Return the cache shared by all reports that differ only in title, notes, page setup or included sections."""
    settings = results.project.report
    content_settings = ReportSettings(
        without_parts=("backtest",) if "backtest" in settings.without_parts else (),
        without_models=settings.without_models,
        without_scenarios=settings.without_scenarios,
    )
    is_complete = isinstance(backtest, Backtest) and not (backtest.pending_names or backtest.is_interrupted)
    content = replace(results.project, report=content_settings), tuple(results.fits.items())
    choice = None if results.is_selecting else results.choice
    return results.executor.cache.compute(_create_section_cache, content, backtest if is_complete else None, choice)


def _create_section_cache(content_key: object, backtest: Backtest | None, choice: ModelChoice | None) -> SectionCache:
    return SectionCache(backtest, choice)


def _requires_jit(results: ProjectResults) -> bool:
    """A report may refit the models, and projects predictors by ARIMA."""
    specs = [fit.spec for fit in results.fits.values() if isinstance(fit, FittedModel)]
    return any(map(registry.requires_jit, specs)) or bool(results.leading_fit and results.leading_fit.spec.columns)
