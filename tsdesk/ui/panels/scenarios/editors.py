"""The scenario grid's cell delegate: a line edit for numbers and a combo box for categories."""

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPalette
from PySide6.QtWidgets import QComboBox, QLineEdit, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from tsdesk.ui.panels.scenarios.model import ScenarioGridModel
from tsdesk.ui.tables import Index, Role
from tsdesk.ui.theme import get_icon, get_theme

DROP_DOWN_WIDTH = 18
_CORNER_MARKER_SIZE = 7


class CellDelegate(QStyledItemDelegate):
    text_entered = Signal(int, int, str, bool)  # row, column, text, and whether to fill the selection

    def __init__(self, cells: ScenarioGridModel, parent: QObject) -> None:
        super().__init__(parent)
        self._cells = cells
        self._should_fill_selection = False

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        unfocused_option = QStyleOptionViewItem(option)
        unfocused_option.state &= ~QStyle.StateFlag.State_HasFocus
        unfocused_option.palette.setColor(QPalette.ColorRole.HighlightedText, index.data(Role.ForegroundRole))
        super().paint(painter, unfocused_option, index)
        rect, colours, state = option.rect, get_theme().colours, self._cells.get_cell_state(index)
        painter.save()
        if state in ("outside", "invalid"):
            # A corner marker supplements the background colour, which the selection hides.
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.warning if state == "outside" else colours.error))
            corner = rect.topLeft()
            painter.drawPolygon(
                [corner, corner + QPoint(_CORNER_MARKER_SIZE + 1, 0), corner + QPoint(0, _CORNER_MARKER_SIZE + 1)]
            )
        if self._cells.is_required(index) and not self._cells.get_predictor(index).history.is_numeric:
            get_icon("chevron-down").paint(
                painter, QRect(rect.right() - DROP_DOWN_WIDTH + 3, rect.top(), 13, rect.height())
            )
        painter.restore()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        history = self._cells.get_predictor(index).history
        editor: QLineEdit | QComboBox
        if history.is_numeric:
            editor = QLineEdit(parent, alignment=Qt.AlignmentFlag.AlignRight)
        else:
            editor = QComboBox(parent)
            editor.addItems(history.levels)
            editor.view().pressed.connect(lambda item_index: self._commit_item(editor, item_index.row()))
            editor.view().activated.connect(lambda item_index: self._commit_item(editor, item_index.row()))
        editor.setAccessibleName(f"{history.column} in {self._cells.labels[index.row()]}")
        return editor

    def _commit_item(self, editor: QComboBox, item_index: int) -> None:
        editor.hidePopup()
        editor.setCurrentIndex(item_index)
        self.commitData.emit(editor)
        self.closeEditor.emit(editor)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        text = index.data(Role.EditRole)
        if isinstance(editor, QComboBox):
            editor.setCurrentIndex(editor.findText(text))
        elif isinstance(editor, QLineEdit):
            editor.setText(text)
        self._should_fill_selection = False

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QComboBox) and editor.currentIndex() >= 0:
            self.text_entered.emit(index.row(), index.column(), editor.currentText(), self._should_fill_selection)
        elif isinstance(editor, QLineEdit) and (editor.isModified() or self._should_fill_selection):
            self.text_entered.emit(index.row(), index.column(), editor.text(), self._should_fill_selection)

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        is_enter_key = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (is_enter_key and event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent)):
            return super().eventFilter(editor, event)
        # Commit synchronously: Qt's queued commit can lose the next key press.
        self._should_fill_selection = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        hints = QStyledItemDelegate.EndEditHint
        hint = hints.NoHint if self._should_fill_selection else hints.SubmitModelCache
        self.commitData.emit(editor)
        self.closeEditor.emit(editor, hint)
        return True
