"""The context that panels, dialogs and actions share: the controller and the main window's services."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QWidget

from tsdesk.errors import Error, Failure
from tsdesk.ui.colours import ColourRole
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.notice import MessageAction, Notice

if TYPE_CHECKING:
    from tsdesk.app.controller import Controller
    from tsdesk.app.edits import Edit

# The minimum interval between panel refreshes while job results are arriving.
_MIN_REFRESH_INTERVAL_SECONDS = 0.15


class UiContext(QObject):
    """Drives the controller from Qt's event loop. `UiContext(controller)` is enough to build and test a panel."""

    changed = Signal()  # emitted once per burst of controller changes
    panel_requested = Signal(str)
    layout_reset_requested = Signal()
    status_requested = Signal(str)
    _poll_requested = Signal()

    def __init__(self, controller: Controller, window: QWidget | None = None) -> None:
        super().__init__(window)
        self.controller = controller
        self.theme = get_theme()
        self.window = window or QWidget()  # the parent for dialogs
        self.banner = Notice(banner=True)
        self.banner.setParent(self.window)
        self.actions: dict[str, QAction] = {}
        # The main window replaces this with its prompt about unsaved work.
        self.confirm_unsaved_work: Callable[[Callable[[], object]], object] = lambda proceed: proceed()
        # Set while the spec editor holds typed text that is in no model. Calling it adds that text as a model.
        self.commit_spec_draft: Callable[[], None] | None = None
        self.pending_exports: list[str] = []  # the names of unfinished exports
        self._is_polling = False
        self._last_change_time = 0.0
        self._last_edit_error = ""
        self._scheduled_calls: dict[Callable[[], object], None] = {}
        self._change_timer = self._create_timer(self._emit_changed)
        self._call_timer = self._create_timer(self._run_next_call)
        self._poll_timer = self._create_timer(self._poll_controller)
        self._poll_requested.connect(self._poll_timer.start, Qt.ConnectionType.QueuedConnection)
        controller.workers.on_poll_needed = self._poll_requested.emit
        controller.add_listener(self._on_controller_changed)

    def show_banner(self, text: str, colour_role: ColourRole = "accent", actions: Sequence[MessageAction] = ()) -> None:
        """Show `text` in the window's banner until it is dismissed or replaced."""
        self.banner.show_message(
            text, colour_role, [(label, self._wrap_banner_action(callback)) for label, callback in actions]
        )

    def show_status(self, text: str) -> None:
        """Show `text` in the status bar for a few seconds."""
        self.status_requested.emit(text)

    def report_failure(self, failure: Failure) -> None:
        if failure.is_interrupted:
            self.show_status(failure.message)
        else:
            self.show_banner(failure.message, "error")

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Catch an Error raised in the block and show it in the banner."""
        try:
            yield
        except Error as error:
            self.show_banner(str(error), "error")

    def apply_edit(self, edit: Edit) -> bool:
        """Apply `edit` and return whether it succeeded. Its Error stays in the banner until an edit succeeds."""
        try:
            self.controller.apply_edit(edit)
        except Error as error:
            self._last_edit_error = str(error)
            self.show_banner(self._last_edit_error, "error")
            return False
        if self._last_edit_error and self.banner.text() == self._last_edit_error:
            self.banner.dismiss()
        return True

    @property
    def has_unsaved_work(self) -> bool:
        return self.controller.is_modified or self.commit_spec_draft is not None

    def replace_project(self, on_confirmed: Callable[[], object]) -> None:
        """Call `on_confirmed`, which replaces the project, after unsaved work is saved or discarded."""
        self.confirm_unsaved_work(on_confirmed)

    def track_export(self, name: str, on_finished: Callable[[Any], None]) -> Callable[[Any], None]:
        """Register the export `name` and return its completion callback. Until that runs, closing needs
        confirmation.
        """

        def finish_export(result: object) -> None:
            self.pending_exports.remove(name)
            on_finished(result)

        self.pending_exports.append(name)
        return finish_export

    def commit_focused_editor(self) -> None:
        """Commit the focused editor's text, which toolbar buttons and shortcuts would otherwise miss."""
        if isinstance(editor := QApplication.focusWidget(), QAbstractSpinBox | QLineEdit):
            editor.clearFocus()
            if editor.isVisible():
                editor.setFocus()

    def show_panel(self, key: str) -> None:
        """Raise and focus the dock or centre tab `key`, one of the keys in layout.py."""
        self.panel_requested.emit(key)

    def trigger_action(self, key: str) -> None:
        self.actions[key].trigger()

    def schedule_call(self, callback: Callable[[], object]) -> None:
        """Queue `callback`, unless it is queued already. One callback runs per event loop iteration."""
        self._scheduled_calls[callback] = None
        self._call_timer.start()

    @property
    def is_idle(self) -> bool:
        """Whether no job is running and no refresh is pending."""
        has_pending_calls = self._scheduled_calls or self._change_timer.isActive() or self._poll_timer.isActive()
        return self.controller.progress is None and not has_pending_calls

    def _create_timer(self, slot: Callable[[], None]) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=0)
        timer.timeout.connect(slot)
        return timer

    def _wrap_banner_action(self, callback: Callable[[], object]) -> Callable[[], None]:
        def run_action() -> None:
            self.banner.dismiss()
            with self.report_errors():
                callback()

        return run_action

    def _poll_controller(self) -> None:
        self._is_polling = True
        try:
            with self.report_errors():
                self.controller.poll_results()
        finally:
            self._is_polling = False

    def _on_controller_changed(self) -> None:
        is_streaming = self._is_polling and self.controller.progress is not None
        delay_seconds = (
            max(self._last_change_time + _MIN_REFRESH_INTERVAL_SECONDS - time.monotonic(), 0) if is_streaming else 0
        )
        if not (is_streaming and self._change_timer.isActive()):
            self._change_timer.start(round(1000 * delay_seconds))

    def _emit_changed(self) -> None:
        self._last_change_time = time.monotonic()
        self.changed.emit()

    def _run_next_call(self) -> None:
        callback = next(iter(self._scheduled_calls))
        del self._scheduled_calls[callback]
        if self._scheduled_calls:
            self._call_timer.start()
        callback()
