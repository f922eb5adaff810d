"""The main window: menus, toolbar, the welcome page or the workspace, and the status bar."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from tsdesk.app.controller import Controller
from tsdesk.ui.actions import project_files
from tsdesk.ui.actions.menus import Menus
from tsdesk.ui.context import UiContext
from tsdesk.ui.layout import DockWorkspace
from tsdesk.ui.panel import Panel
from tsdesk.ui.preferences import add_recent_file, get_preferences
from tsdesk.ui.status import StatusBar
from tsdesk.ui.toolbar import Toolbar
from tsdesk.ui.welcome import WelcomePage
from tsdesk.ui.widgets.boxes import create_column, create_container
from tsdesk.ui.widgets.notice import Notice


class MainWindow(QMainWindow):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.context = context = UiContext(controller, self)
        context.theme.apply_style(self)
        context.confirm_unsaved_work = partial(project_files.confirm_unsaved_work, context)
        self.menus = Menus(context, self.menuBar())
        self.toolbar = Toolbar(context)
        self.status_bar = StatusBar(context)
        self.recovery_notice = Notice(banner=True)
        self.welcome = WelcomePage(context)
        self.workspace = DockWorkspace(context)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        page = create_column(self.recovery_notice, context.banner, spacing=0)
        page.addWidget(self._pages, 1)
        for notice in (self.recovery_notice, context.banner):
            notice.setProperty("banner", True)
        self.setCentralWidget(create_container(page))
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status_bar)
        self.setAcceptDrops(True)
        self._history = controller.history
        self._is_close_confirmed = False
        controller.add_listener(self._reset_for_new_project)
        context.changed.connect(self._update_from_state)
        context.panel_requested.connect(self._show_panel)
        context.layout_reset_requested.connect(self.workspace.reset_layout)
        self._restore_geometry()
        self._update_from_state()
        project_files.offer_recovery(context, self.recovery_notice)

    def get_panel(self, key: str) -> Panel:
        return self.workspace.lazy_panels[key].show_panel()

    def open_path(self, path: Path) -> None:
        with self.context.report_errors():
            project_files.open_path(self.context, path)

    def _restore_geometry(self) -> None:
        saved_geometry = get_preferences().value("geometry")
        if not (isinstance(saved_geometry, QByteArray) and self.restoreGeometry(saved_geometry)):
            self.resize(self.screen().availableSize() * 0.85)
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _show_panel(self, key: str) -> None:
        self._update_from_state()
        self.workspace.show_panel(key)

    def _reset_for_new_project(self) -> None:
        """Reset the window if the project was replaced. This runs synchronously, to dismiss only older messages."""
        if self.controller.history is self._history:
            return
        self._history = self.controller.history
        self.context.commit_spec_draft = None
        self.context.banner.dismiss()
        self.workspace.select_initial_tab()
        source = self.controller.project.source
        if self.controller.path is None and source is not None and source.path:
            add_recent_file(Path(source.path))

    def _update_from_state(self) -> None:
        has_data = self.controller.data is not None
        if not has_data:
            self.workspace.save_layout()
        self._pages.setCurrentWidget(self.workspace if has_data else self.welcome)
        # [*] is Qt's placeholder for the modified marker; doubling escapes it.
        name = project_files.get_project_name(self.context).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – tsdesk" if has_data else "tsdesk[*]")
        self.setWindowModified(self.controller.is_modified)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _get_dropped_path(event.mimeData()) is not None:
            # After a MoveAction, a file manager would delete the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if (path := _get_dropped_path(event.mimeData())) is not None:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            # Deferred, so that a modal prompt does not block the drag source.
            self.context.schedule_call(partial(self.open_path, path))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.context.commit_focused_editor()
        if self.context.pending_exports and not self._is_close_confirmed:
            event.ignore()
            close_action = ("Close anyway", partial(self.context.replace_project, self.force_close))
            self.context.show_banner(
                f"{self.context.pending_exports[0]} is still being written.", "warning", [close_action]
            )
            return
        if self.context.has_unsaved_work and not self._is_close_confirmed:
            event.ignore()
            self.context.replace_project(self.force_close)
            return
        get_preferences().setValue("geometry", self.saveGeometry())
        self.workspace.save_layout()

    def force_close(self) -> None:
        self._is_close_confirmed = True
        self.close()


def _get_dropped_path(mime_data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in mime_data.urls() if url.isLocalFile()), None)
