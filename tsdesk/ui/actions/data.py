"""The actions that open, paste, reload and join data. Files are read in a worker."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from tsdesk.app.commands import importing
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.panel_data import PanelData
from tsdesk.errors import Error, Failure
from tsdesk.importers.formats.source_workbook import DataOrigin, PastedText, is_small_text
from tsdesk.importers.preview import ImportPreview, preview_import, preview_join_import
from tsdesk.pipeline.reload import ReloadAnswers, ReloadPlan, plan_reload
from tsdesk.presentation.text.reload import (
    ReloadQuestion,
    build_questions,
    format_file_changes,
    format_reload,
    parse_answers,
)
from tsdesk.ui.actions.definition import ActionDefinition, has_data
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.importing.dialog import ImportDialog
from tsdesk.ui.dialogs.importing.join import JoinDialog
from tsdesk.ui.dialogs.importing.periods import PeriodsDialog
from tsdesk.ui.dialogs.importing.reload import ReloadDialog
from tsdesk.ui.file_dialogs import SPREADSHEET_FILTERS, ask_open_path


def open_spreadsheet(context: UiContext, path: Path) -> None:
    _open_origin(context, path)


def paste_data(context: UiContext) -> None:
    mime_data = QApplication.clipboard().mimeData()
    file_paths = [url.toLocalFile() for url in mime_data.urls() if url.isLocalFile()] if mime_data else []
    text = QApplication.clipboard().text()
    if not file_paths and "\n" not in text.strip():
        raise Error("There is no table to paste. Copy the cells in your spreadsheet, with their dates and headings.")
    _open_origin(context, Path(file_paths[0]) if file_paths else PastedText(text))


def _open_origin(context: UiContext, origin: DataOrigin) -> None:
    def start_project(source: PanelData) -> None:
        project = importing.create_project(source)
        # Pasted cells have no file, so the project starts as unsaved.
        context.replace_project(lambda: context.controller.set_project(project, is_saved=source.path is not None))

    _start_import(context, origin, (preview_import, origin, ImportOptions()), "Open", start_project)


def _start_import(
    context: UiContext,
    origin: DataOrigin,
    job: tuple[Any, ...],
    accept_label: str,
    on_accepted: Callable[[PanelData], object],
    needs_review: Callable[[ImportPreview], bool] = lambda result: not result.import_log.is_routine,
    validate: Callable[[PanelData], None] = lambda source: None,
) -> None:
    """Run the preview `job` and pass its data to `on_accepted`, through the import dialog if `needs_review`."""
    history = context.controller.history

    def on_previewed(result: ImportPreview | Failure) -> None:
        if isinstance(result, Failure):
            context.report_failure(result)
        elif accept_label != "Open" and context.controller.history is not history:
            return
        elif result.excerpt is None and len(result.import_log.sheet_names) < 2:
            context.show_banner(str(result.error), "error")
        elif result.source and not needs_review(result):
            with context.report_errors():
                on_accepted(result.source)
        else:
            ImportDialog(context, origin, result, accept_label, on_accepted, validate).open()

    context.controller.executor.submit_task(
        f"Reading {origin.name if isinstance(origin, Path) else 'the cells'}",
        *job,
        on_finished=on_previewed,
        is_disk_io=is_small_text(origin),
    )


def _get_source(context: UiContext) -> PanelData:
    source = context.controller.project.source
    assert source is not None
    return source


def _has_file(context: UiContext) -> bool:
    return has_data(context) and _get_source(context).path is not None


def reload_data(context: UiContext, path: Path | None = None, *, review: bool = False) -> None:
    """Read `path`, by default the project's data file, with the saved import options."""

    source = _get_source(context)
    path = path or Path(source.path or "")
    if not path.exists():
        locate_action = ("Find it…", partial(replace_data, context))
        context.show_banner(
            f"{path.name} is no longer in {path.parent}. The project still has its own copy.", "error", [locate_action]
        )
        return
    job = (preview_import, path, source.choices)
    _start_import(context, path, job, "Apply", partial(_plan_reload, context), needs_review=lambda _: review)


def replace_data(context: UiContext) -> None:
    if path := ask_open_path(context.window, "Choose the file to read instead", SPREADSHEET_FILTERS):
        reload_data(context, path)


def _plan_reload(context: UiContext, new_source: PanelData, sheets: str | None = None) -> None:
    """Compare `new_source` with the project in a worker, ask any questions that arise, and apply the reload."""

    project = context.controller.project

    def on_planned(plan: ReloadPlan | Failure) -> None:
        if isinstance(plan, Failure):
            context.report_failure(plan)
        elif context.controller.project.source is not project.source:
            return
        elif context.controller.project != project:  # edited while the worker ran
            _plan_reload(context, new_source, sheets)
        elif questions := build_questions(plan):
            ReloadDialog(context, " ".join(format_file_changes(plan)), questions, partial(on_answered, plan)).open()
        else:
            _apply_reload(context, plan, ReloadAnswers())

    def on_answered(plan: ReloadPlan, answers: list[tuple[ReloadQuestion, str]]) -> None:
        if plan.has_later_sheets:
            _plan_reload(context, new_source, sheets=answers[0][1])
        else:
            _apply_reload(context, plan, parse_answers(plan, answers))

    context.controller.executor.submit_task(
        "Comparing the data", plan_reload, project, new_source, True, sheets, on_finished=on_planned
    )


def _apply_reload(context: UiContext, plan: ReloadPlan, answers: ReloadAnswers) -> None:
    previous_project = context.controller.project
    if context.apply_edit(importing.build_reload_edit(plan, answers)):
        cell_ranges = plan.reload.main.extended_range
        actions = [("Keep the earlier range", partial(_restore_range, context, cell_ranges[0]))] if cell_ranges else []
        context.show_banner(
            " ".join(format_reload(plan, previous_project, context.controller.project)), "good", actions
        )


def _restore_range(context: UiContext, cell_range: str) -> None:
    if _has_file(context):
        source = _get_source(context)
        path = Path(source.path or "")
        job = (preview_import, path, source.choices.replace_options(cells=cell_range))
        _start_import(context, path, job, "Apply", partial(_plan_reload, context), needs_review=lambda _: False)


def join_data(context: UiContext, path: Path | None = None) -> None:
    path = path or ask_open_path(context.window, "Choose the file with the predictors", SPREADSHEET_FILTERS)
    if path is None:
        return

    source = _get_source(context)

    def open_join_dialog(other: PanelData) -> None:
        importing.validate_join(source, other)
        JoinDialog(context, other).open()

    job = (preview_join_import, source, path)
    _start_import(context, path, job, "Continue", open_join_dialog, validate=partial(importing.validate_join, source))


def _open_periods_dialog(context: UiContext) -> None:
    PeriodsDialog(context).open()


ACTIONS = (
    ActionDefinition(
        "paste_data",
        "&Paste as new data",
        "Edit",
        paste_data,
        icon="content-paste",
        shortcut=QKeySequence.StandardKey.Paste,
        tip="Start a project from cells copied in a spreadsheet",
        group=30,
    ),
    ActionDefinition(
        "reload",
        "&Reload",
        "Data",
        reload_data,
        icon="refresh",
        shortcut="F5",
        tip="Read the file again, keeping your models and scenarios",
        is_enabled=_has_file,
        group=10,
    ),
    ActionDefinition(
        "replace_data",
        "Reload from &another file…",
        "Data",
        replace_data,
        tip="Read a newer file in the same way, keeping your models and scenarios",
        is_enabled=has_data,
        group=10,
    ),
    ActionDefinition(
        "import_choices",
        "&Import choices…",
        "Data",
        partial(reload_data, review=True),
        icon="table-cog",
        tip="See how the file was read, and change it",
        is_enabled=_has_file,
        group=10,
    ),
    ActionDefinition(
        "join",
        "&Join predictors…",
        "Data",
        join_data,
        icon="table-column-plus-after",
        tip="Add columns from another file or sheet, matched by date",
        is_enabled=has_data,
        group=20,
    ),
    ActionDefinition(
        "periods",
        "&Date range and frequency…",
        "Data",
        _open_periods_dialog,
        icon="calendar-range",
        tip="Use part of the data, or make it coarser",
        is_enabled=has_data,
        group=20,
    ),
)
