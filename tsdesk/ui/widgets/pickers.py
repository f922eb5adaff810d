"""Controls whose items or range depend on the data, and which keep the user's selection while it is valid."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QPaintEvent
from PySide6.QtWidgets import QComboBox, QSpinBox, QStyle, QStyleOptionComboBox, QStylePainter

from tsdesk.ui.widgets.text import format_tooltip

# In pixels.
_FRAME_WIDTH, _MAX_HINT_WIDTH, _MAX_POPUP_WIDTH = 32, 200, 480
_UNDO_REDO_KEYS = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)


class Picker(QComboBox):
    """A combo box that elides long labels. `on_changed` is not called for changes made by `set_items`."""

    def __init__(self, name: str, on_changed: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(format_tooltip(name))
        self.setMaxVisibleItems(20)
        self._items: list[tuple[Any, str]] = []
        self._longest_label = ""
        self._user_selection: list[Hashable] = []
        self._on_changed = on_changed
        self.currentIndexChanged.connect(self._record_selection)

    @property
    def value(self) -> Any:
        return self._items[self.currentIndex()][0] if self._items else None

    def set_items(self, items: Mapping[Any, str] | Iterable[str], default: Hashable = None) -> Any:
        """Set the labels by value, and return the selected value: the user's, else `default`, else the first."""
        labels = items if isinstance(items, Mapping) else {text: text for text in items}
        selected_value = next(
            (value for value in (*self._user_selection, default) if value in labels), next(iter(labels), None)
        )
        with QSignalBlocker(self):
            if list(labels.items()) != self._items:
                self._items = list(labels.items())
                self._longest_label = max(labels.values(), key=len, default="")
                self.clear()
                self.addItems(list(labels.values()))
            self.setCurrentIndex(list(labels).index(selected_value) if labels else -1)
        self.updateGeometry()
        return self.value

    def reset_items(self, items: Mapping[Any, str] | Iterable[str], value: Hashable) -> None:
        """Set `items` and select `value`, discarding the user's selection, for state that is stored elsewhere."""
        self._user_selection = []
        self.set_items(items, value)

    def _record_selection(self) -> None:
        self._user_selection = [self.value]
        self._on_changed()

    def measure_width(self, text: str) -> int:
        icon_width = 0 if self.itemIcon(0).isNull() else self.iconSize().width() + 4
        return min(self.fontMetrics().horizontalAdvance(text) + icon_width + _FRAME_WIDTH, _MAX_HINT_WIDTH)

    def sizeHint(self) -> QSize:
        return QSize(self.measure_width(self._longest_label) + 6, self.fontMetrics().height() + 10)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(70, self.sizeHint().height()))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 28, _MAX_POPUP_WIDTH))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control, sub_control = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        available_width = self.style().subControlRect(control, option, sub_control, self).width()
        available_width -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, available_width
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


class ProjectSpinBox(QSpinBox):
    """A spin box for an integer that is stored in the project."""

    def event(self, event: QEvent) -> bool:
        """Leave the undo and redo shortcuts to the window's actions; QSpinBox would apply them to its text."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and any(map(event.matches, _UNDO_REDO_KEYS))
        ):
            return False
        return super().event(event)


class DefaultingSpinBox(QSpinBox):
    """A spin box that tracks a default value until the user changes it."""

    def __init__(self, name: str, on_changed: Callable[[], object]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(format_tooltip(name))
        self.setKeyboardTracking(False)
        self.user_value: int | None = None
        self._on_changed = on_changed
        self.valueChanged.connect(self._record_user_value)

    def set_default_and_range(self, default: int, minimum: int, maximum: int) -> int:
        """Set the range, and return the user's value or else `default`, clamped to that range."""
        value = min(max(default if self.user_value is None else self.user_value, minimum), maximum)
        if (self.minimum(), self.maximum(), self.value()) != (minimum, maximum, value):
            self.blockSignals(True)
            self.setRange(minimum, maximum)
            self.setValue(value)
            self.blockSignals(False)
        return value

    def _record_user_value(self, value: int) -> None:
        self.user_value = value
        self._on_changed()
