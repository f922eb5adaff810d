"""The control for the fiscal year end: a list of months that also accepts a typed rule."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit

from tsdesk.data.fiscal import MONTH_NAMES, NO_FISCAL_YEAR
from tsdesk.ui.widgets.text import format_tooltip

_AUTOMATIC = "Automatic"
_EXAMPLE_RULES = ("Saturday nearest 31 January", "last Saturday of September", "Sunday nearest 31 December")


class YearEndSelector(QComboBox):
    value_selected = Signal(object)  # a value for the option fiscal_year_end

    def __init__(self) -> None:
        super().__init__()
        self._editor = QLineEdit()
        self.setLineEdit(self._editor)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(20)
        self.addItems([_AUTOMATIC, NO_FISCAL_YEAR.capitalize(), *MONTH_NAMES, *_EXAMPLE_RULES])
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 28)
        self.setToolTip(format_tooltip(f"Choose a month, or type a rule such as “{_EXAMPLE_RULES[0]}”."))
        self.activated.connect(self._emit_value)
        self._editor.editingFinished.connect(self._emit_value)

    def show_value(self, value: str | None, inferred_value: str | None) -> None:
        if self._editor.isModified():
            return
        with QSignalBlocker(self):
            self.setCurrentIndex(self.findText(value or _AUTOMATIC, Qt.MatchFlag.MatchFixedString))
            self._editor.setText(NO_FISCAL_YEAR.capitalize() if value == NO_FISCAL_YEAR else value or "")
        self._editor.setCursorPosition(0)
        self._editor.setPlaceholderText(f"Auto: {inferred_value}" if inferred_value else _AUTOMATIC)

    def _emit_value(self) -> None:
        text = self.currentText().strip()
        self._editor.setModified(False)
        self.value_selected.emit(
            {"": None, _AUTOMATIC.lower(): None, NO_FISCAL_YEAR: NO_FISCAL_YEAR}.get(text.lower(), text)
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.accept()  # Enter commits the text, and must not also accept the dialog
