"""Application start-up and shutdown."""

import gc
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import get_args

# Imported first, because PySide6 reads the source of every module that is imported after it.
from tsdesk.app.controller import Controller

# isort: split
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

# Import pyqtgraph now: a deferred import would block the visible window.
import tsdesk.ui.plots.view  # noqa: F401
from tsdesk.jobs.workers import WorkerPool
from tsdesk.project.recovery import RecoveryStore
from tsdesk.resources import get_resource_path
from tsdesk.ui import error_reporting
from tsdesk.ui.preferences import get_preferences, get_state_directory
from tsdesk.ui.theme import ThemeMode, get_theme
from tsdesk.ui.window import MainWindow


def run_application(path: Path | None = None) -> int:
    """Run the event loop until the window closes, and return the exit status. Open `path` if it is given."""
    application = QApplication.instance() or QApplication(sys.argv[:1])
    workers, recovery = WorkerPool(), RecoveryStore(get_state_directory() / "recovery")
    try:
        window = open_window(Controller(workers, recovery))
        sys.excepthook = partial(error_reporting.report_uncaught_exception, window.context)
        if sys.platform == "darwin":
            application.installEventFilter(_FileOpenEventFilter(window))
        QTimer.singleShot(0, window, partial(finish_startup, window, path))
        exit_status = application.exec()
    finally:
        sys.excepthook = sys.__excepthook__
        workers.close()
    # Keep the recovery file for the next run unless the user closed the window.
    if not window.isVisible():
        recovery.close()
    return exit_status


def open_window(controller: Controller) -> MainWindow:
    error_reporting.start_logging()
    QApplication.setApplicationName("tsdesk")
    QApplication.setDesktopFileName("tsdesk")
    QApplication.setWindowIcon(QIcon(str(get_resource_path("icons/tsdesk.svg"))))
    saved_mode = get_preferences().value("theme")
    get_theme().set_mode(next((mode for mode in get_args(ThemeMode) if mode == saved_mode), "system"))
    window = MainWindow(controller)
    window.show()
    return window


def finish_startup(window: MainWindow, path: Path | None = None) -> None:
    """Start the workers, open `path`, and build the panels incrementally. Call this after the window is shown."""
    window.controller.workers.start_workers()
    window.controller.notify_listeners()
    if path is not None:
        window.open_path(path)
    for lazy_panel in window.workspace.lazy_panels.values():
        window.context.schedule_call(lazy_panel.definition.import_panel_class)
        window.context.schedule_call(lazy_panel.build_panel)
    # Preload the export dialog, one slow import per event loop iteration.
    for module in ("report.logo", "app.report_tasks", "ui.dialogs.export"):
        window.context.schedule_call(partial(import_module, f"tsdesk.{module}"))
    # The first interval needs scipy.fft and scipy.special, which it imports. That is too slow for the UI thread.
    window.context.schedule_call(Thread(target=import_module, args=["scipy.fft"]).start)
    # These objects live until exit, and garbage collection passes over them would block the window.
    window.context.schedule_call(gc.freeze)


class _FileOpenEventFilter(QObject):
    """Handles QFileOpenEvent, which macOS sends for a double-clicked file in place of an argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.open_path(Path(event.file()))
        return isinstance(event, QFileOpenEvent)
