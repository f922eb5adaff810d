"""A driver for the scenario grid and its dialogs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tsdesk.presentation.text.scenarios import describe_column_source

LEFT, NO_MODIFIER, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


class ScenarioGridDriver:
    """Sends mouse and keyboard events to the scenario grid. Step 0 is the first future row."""

    def __init__(self, window):
        self.window, self.qtbot = window, window.qtbot
        self.panel = window.show_panel("scenarios")
        self.grid = self.panel.grid

    def get_index(self, column, step):
        return self.grid.cells.index(step + self.grid.cells.actual_row_count, self.grid.cells.names.index(column))

    def scroll_to_cell(self, column, step):
        self.grid.scrollTo(self.get_index(column, step))
        return self.grid.visualRect(self.get_index(column, step)).center()

    def click_cell(self, column, step, modifier=NO_MODIFIER):
        self.qtbot.mouseClick(self.grid.viewport(), LEFT, modifier, self.scroll_to_cell(column, step))

    def type_text(self, text):
        for character in text:
            key = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}.get(character, character)
            self.qtbot.keyClick(QApplication.focusWidget(), key)

    def paste_text(self, text):
        QApplication.clipboard().setText(text)
        self.window.press_key_sequence("Ctrl+V")
        self.window.wait_until_idle()

    def get_cell_texts(self, column, count, first_step=0):
        self.window.wait_until_idle()
        return [self.get_index(column, step).data() for step in range(first_step, first_step + count)]

    def get_values(self, column, count):
        self.window.wait_until_idle()
        return self.grid.cells.inputs.frame[column].tolist()[:count]

    def select_rule(self, column, text):
        position = self.grid.header.get_rule_rect(self.grid.cells.names.index(column)).center()
        self.qtbot.mouseClick(self.grid.header.viewport(), LEFT, pos=position)
        self.window.click_menu_item(text, menu=QApplication.activePopupWidget())
        if text.endswith("…"):
            return wait_for_dialog(self.window)
        return self.window.wait_until_idle()

    def get_source_text(self, column):
        self.window.wait_until_idle()
        return describe_column_source(self.grid.cells.inputs, column)


def wait_for_dialog(window):
    window.qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None)
    dialog = QApplication.activeModalWidget()
    window.qtbot.waitUntil(dialog.isActiveWindow)
    return dialog


def submit_dialog(window, text):
    """Type into the open dialog, and press Enter."""
    window.qtbot.keyClicks(wait_for_dialog(window).focusWidget(), text)
    window.press_key_sequence("Return")
    activate_window(window)


def activate_window(window):
    window.activateWindow()
    window.qtbot.waitUntil(window.isActiveWindow)
    window.wait_until_idle()
