"""Open, save and close projects. Unsaved work is never discarded without confirmation."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

from tsdesk.app.examples import Example
from tsdesk.errors import Failure
from tsdesk.project.document import Project
from tsdesk.project.recovery import RecoveryFile
from tsdesk.project.store import PROJECT_SUFFIX, SaveConflictError, is_project_path
from tsdesk.ui.actions.data import open_spreadsheet
from tsdesk.ui.context import UiContext
from tsdesk.ui.file_dialogs import (
    SPREADSHEET_FILTERS,
    SPREADSHEET_PATTERNS,
    ask_open_path,
    ask_save_path,
    create_question_box,
)
from tsdesk.ui.preferences import add_recent_file, remove_recent_file
from tsdesk.ui.widgets.notice import Notice

_PROJECT_FILTER = f"tsdesk projects (*{PROJECT_SUFFIX})"
_OPEN_FILTERS = (
    f"Spreadsheets and projects ({SPREADSHEET_PATTERNS} *{PROJECT_SUFFIX});;{_PROJECT_FILTER};;{SPREADSHEET_FILTERS}"
)
_Button = QMessageBox.StandardButton


def get_project_name(context: UiContext) -> str:
    """Return the stem of the project's file name, or else of its data file's name."""
    controller = context.controller
    source = controller.project.source
    return (controller.path or Path(source.name if source else "Untitled")).stem


def show_open_dialog(context: UiContext) -> None:
    if path := ask_open_path(context.window, "Open a spreadsheet or a project", _OPEN_FILTERS):
        open_path(context, path)


def open_path(context: UiContext, path: Path) -> None:
    if not is_project_path(path):
        open_spreadsheet(context, path)
        return

    def on_opened(failure: Failure | None) -> None:
        if failure is None:
            add_recent_file(path)
        else:
            context.report_failure(failure)

    context.replace_project(partial(context.controller.open_project, path, on_opened))


def open_recent_file(context: UiContext, path: Path) -> None:
    if path.exists():
        open_path(context, path)
        return

    def remove_from_list() -> None:
        remove_recent_file(path)
        context.controller.notify_listeners()

    message = f"{path.name} is no longer in {path.parent}. If it was moved, find it with File > Open."
    context.show_banner(message, "error", [("Remove it from the list", remove_from_list)])


def open_example(context: UiContext, example: Example) -> None:
    def begin_example(project: Project) -> None:
        context.controller.set_project(project)
        context.show_banner(example.guide)

    def handle_result(previous_project: Project, result: Project | Failure) -> None:
        if isinstance(result, Failure):
            context.report_failure(result)
        elif context.controller.project is previous_project:
            begin_example(result)
        else:  # edited after the question about unsaved changes
            context.replace_project(partial(begin_example, result))

    def load_example() -> None:
        on_finished = partial(handle_result, context.controller.project)
        context.controller.executor.submit_task(
            "Opening the example", example.build_project, on_finished=on_finished, is_disk_io=True
        )

    context.replace_project(load_example)


def close_project(context: UiContext) -> None:
    context.replace_project(lambda: context.controller.set_project(Project()))


def save_project(context: UiContext, on_saved: Callable[[], object] | None = None) -> None:
    """Save the project, then call `on_saved` if the write succeeded."""
    if context.controller.path is None:
        save_project_as(context, on_saved)
    else:
        _write_project(context, context.controller.path, on_saved)


def save_project_as(
    context: UiContext, on_saved: Callable[[], object] | None = None, suggested_path: Path | None = None
) -> None:
    name = str(suggested_path or get_project_name(context) + PROJECT_SUFFIX)
    if path := ask_save_path(context.window, "Save the project", name, _PROJECT_FILTER):
        _write_project(context, path, on_saved)


def _write_project(
    context: UiContext, path: Path, on_saved: Callable[[], object] | None, overwrite: bool = False
) -> None:
    history = context.controller.history

    def on_written(failure: Failure | None) -> None:
        if failure and isinstance(failure.error, SaveConflictError) and context.controller.history is history:
            _resolve_save_conflict(context, path, on_saved)
            return
        if failure is not None:
            context.show_banner(failure.message, "error", [("Save as…", partial(save_project_as, context, on_saved))])
            return
        add_recent_file(path)
        context.show_status(f"Saved {path.name}")
        if on_saved is not None:
            confirm_unsaved_work(context, on_saved)  # covers edits made during the write

    context.controller.save_project(path, on_written, overwrite)


def _add_save_buttons(box: QMessageBox, discard_label: str) -> None:
    box.setStandardButtons(_Button.Save | _Button.Discard | _Button.Cancel)
    box.setDefaultButton(_Button.Save)
    box.button(_Button.Discard).setText(discard_label)


def _resolve_save_conflict(context: UiContext, path: Path, on_saved: Callable[[], object] | None) -> None:
    box = create_question_box(
        context.window,
        "The project file has changed",
        f"{path.name} has changed on disk since this window opened or saved it.",
        "Another window or person may have saved it. Save under another name to keep both versions. "
        "If you replace it, their changes will be lost.",
    )
    _add_save_buttons(box, discard_label="&Replace")
    box.button(_Button.Save).setText("Save &as…")

    def handle_answer(answer: int) -> None:
        with context.report_errors():
            if answer == _Button.Save:
                numbered_paths = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
                save_project_as(
                    context, on_saved, next(candidate for candidate in numbered_paths if not candidate.exists())
                )
            elif answer == _Button.Discard:
                _write_project(context, path, on_saved, overwrite=True)

    box.finished.connect(handle_answer)
    box.open()


def confirm_unsaved_work(context: UiContext, on_confirmed: Callable[[], object]) -> None:
    if not context.has_unsaved_work:
        on_confirmed()
        return
    question = f"Save your changes to {get_project_name(context)}?"
    details = "If you do not save them, they will be lost."
    if context.commit_spec_draft:
        details += " Save also adds the spec that you typed to the list of models."
    box = create_question_box(context.window, "Unsaved changes", question, details)
    _add_save_buttons(box, discard_label="&Don't save")

    def handle_answer(answer: int) -> None:
        with context.report_errors():
            if answer == _Button.Save:
                if context.commit_spec_draft:
                    context.commit_spec_draft()
                save_project(context, on_confirmed)
            elif answer == _Button.Discard:
                on_confirmed()

    box.finished.connect(handle_answer)
    box.open()


def offer_recovery(context: UiContext, notice: Notice) -> None:
    """Offer the newest recovery file of a killed or crashed process. If ignored, it is offered again at the
    next start.
    """
    recovery_files = context.controller.recovery.list_orphaned_files() if context.controller.recovery else []
    if not recovery_files:
        notice.dismiss()
        return
    recovery_file = recovery_files[0]

    def on_recovered(failure: Failure | None) -> None:
        if failure is None:
            notice.dismiss()
            context.show_status("Your work has been recovered. Save it to keep it.")
        else:
            context.report_failure(failure)

    def discard_file() -> None:
        recovery_file.delete_files()
        offer_recovery(context, notice)

    recover_file = partial(
        context.replace_project, partial(context.controller.recover_project, recovery_file, on_recovered)
    )
    notice.show_message(
        _format_recovery_message(recovery_file), "warning", [("Recover", recover_file), ("Discard", discard_file)]
    )


def _format_recovery_message(recovery_file: RecoveryFile) -> str:
    subject = f"changes to {recovery_file.origin.path.name}" if recovery_file.origin else "work"
    return (
        f"tsdesk stopped with unsaved {subject}. A copy from {recovery_file.modified_time.day} "
        f"{recovery_file.modified_time:%B at %H:%M} was kept."
    )
