"""Fixtures for the real main window, with helpers that send mouse and keyboard events."""

from pathlib import Path

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLabel, QLineEdit, QMenu, QWidget

from tsdesk.data.import_options import ImportOptions
from tsdesk.evaluation.settings import BacktestSettings
from tsdesk.importers.reader import load_panel
from tsdesk.project.document import Project
from tsdesk.ui.window import MainWindow

# Long enough for the ARIMA kernel to compile on a busy machine.
TIMEOUT_MS = 300_000


def strip_mnemonic(text):
    return text.replace("&&", "\0").replace("&", "").replace("\0", "&").split("\t")[0]


def get_label_text(label):
    is_rich_text = label.textFormat() == Qt.TextFormat.RichText
    return QTextDocumentFragment.fromHtml(label.text()).toPlainText() if is_rich_text else label.text()


class Window(MainWindow):
    def __init__(self, controller, qtbot, data_file):
        super().__init__(controller)
        self.qtbot = qtbot
        self._data_file = data_file

    def wait_until_idle(self):
        """Wait until no job is running and every visible panel is up to date."""
        for _ in range(2):
            QApplication.processEvents()
            self.qtbot.waitUntil(lambda: self.context.is_idle, timeout=TIMEOUT_MS)

    def open_file(self, name):
        """Open a path, or an example or test file by name, as File > Open does once it is chosen."""
        self.open_path(name if isinstance(name, Path) else self._data_file(name))
        self.wait_until_idle()

    def load_test_project(self, name, *specs, **fields):
        """Start a project from file `name` with models `specs` and Project `fields`, skipping the import dialog.

        The background backtest is off unless `fields` sets `backtest`, as `wait_until_idle` would wait for it.
        """
        fields.setdefault("backtest", BacktestSettings(selects_model=False))
        source = load_panel(self._data_file(name) if isinstance(name, str) else name, ImportOptions())
        self.controller.set_project(Project(source, **fields))
        self.add_models(*specs)

    def add_models(self, *specs):
        """Add specs, or (name, spec) pairs, and wait for their fits. The last is selected."""
        self.controller.add_models(("", spec) if isinstance(spec, str) else spec for spec in specs)
        self.wait_until_idle()

    def enter_spec(self, spec):
        """Type a spec into the editor and press Enter, which adds it as a model."""
        editor = self.show_panel("spec").editor
        editor.selectAll()
        editor.insertPlainText(spec)
        self.qtbot.keyClick(editor, Qt.Key.Key_Return)
        self.wait_until_idle()

    def show_panel(self, key):
        self.context.show_panel(key)
        self.wait_until_idle()
        return self.get_panel(key)

    def click_widget(self, target, parent=None):
        """Click a widget, or the visible button with this text or accessible name."""
        if isinstance(target, str):
            buttons = [button for button in (parent or self).findChildren(QAbstractButton) if button.isVisible()]
            matches = [
                button for button in buttons if target in (strip_mnemonic(button.text()), button.accessibleName())
            ]
            assert matches, (
                f"No button {target!r} among {[strip_mnemonic(b.text()) or b.accessibleName() for b in buttons]}"
            )
            target = matches[0]
        self.qtbot.mouseClick(target, Qt.MouseButton.LeftButton)

    def click_row(self, view, row, modifier=Qt.KeyboardModifier.NoModifier):
        position = view.visualRect(view.model().index(row, 0)).center()
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, position)
        self.wait_until_idle()

    def click_heading(self, view, name):
        header, column_index = view.horizontalHeader(), [column.name for column in view.table.columns].index(name)
        position = QPoint(header.sectionViewportPosition(column_index) + header.sectionSize(column_index) // 2, 8)
        self.qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=position)
        self.wait_until_idle()

    def submit_value(self, box, value):
        """Replace the text of `box` with `value`, and press Enter."""
        box.selectAll()
        self.qtbot.keyClicks(box, f"{value}\r")
        self.wait_until_idle()

    def select_combo_item(self, box, text):
        """Select the first item of combo box `box` that starts with `text`, using the keyboard."""
        item_index = box.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert item_index >= 0, [box.itemText(index) for index in range(box.count())]
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(item_index, 0))
        self.qtbot.keyClick(box.view(), Qt.Key.Key_Return)
        self.wait_until_idle()

    def press_key_sequence(self, keys):
        """Press a key sequence such as "Ctrl+Z" in the widget that has the focus."""
        if QApplication.activeWindow() is None:
            # With no window manager, nothing restores the focus when a dialog closes.
            with self.qtbot.waitActive(self):
                self.activateWindow()
        self.qtbot.keySequence(QApplication.focusWidget() or self, keys)

    def click_menu_item(self, *texts, menu=None):
        """Click through the menu bar, or through an open `menu`, by the items' texts."""
        menu = menu or self.menuBar()
        for text in texts:
            items = {strip_mnemonic(action.text()): action for action in menu.actions()}
            assert text in items, f"No item {text!r} among {list(items)}"
            assert items[text].isEnabled(), f"{text!r} is disabled"
            self.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(items[text]).center())
            if menu := QMenu.menuInAction(items[text]):
                self.qtbot.waitUntil(menu.isVisible)

    def request_context_menu(self, widget, position=None):
        """Send a context menu event to `widget` and return the menu that opens."""
        position = position or QPoint(5, 5)
        QApplication.sendEvent(
            widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, position, widget.mapToGlobal(position))
        )
        return QApplication.activePopupWidget()

    def answer_file_dialog(self, path):
        """Submit `path` in the next file dialog, or cancel it if `path` is None. Call before the dialog opens."""
        timer = QTimer(self, interval=10)

        def submit_path():
            if isinstance(dialog := QApplication.activeModalWidget(), QFileDialog):
                timer.stop()
                if path is None:
                    dialog.reject()
                else:
                    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
                    dialog.accept()

        timer.timeout.connect(submit_path)
        timer.start()

    def get_visible_text(self, widget=None):
        """Return the text of every visible label in `widget`, one per line."""
        return "\n".join(get_label_text(label) for label in (widget or self).findChildren(QLabel) if label.isVisible())


@pytest.fixture
def make_window(qtbot, data_file, tmp_path, monkeypatch):
    """Return a factory that opens a 1366 by 768 window on a controller, with per-test preferences."""
    monkeypatch.setenv("TSDESK_HOME", str(tmp_path / "home"))
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    windows = []

    def create_window(controller):
        windows.append(window := Window(controller, qtbot, data_file))
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1366, 768)
        with qtbot.waitActive(window):
            window.show()
        return window

    yield create_window
    for window in windows:
        window.controller.workers.on_poll_needed = lambda: None
        for child in window.findChildren(QWidget):
            if child.isWindow():
                child.hide()
        window.force_close()
        window.deleteLater()
    # With no screen, Qt frees the clipboard after the interpreter exits, and crashes if it holds copied cells.
    QApplication.clipboard().clear()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def window(make_window, controller):
    return make_window(controller)
