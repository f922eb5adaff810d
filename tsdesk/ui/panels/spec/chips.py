"""The chip buttons and compact combo boxes of the spec builder."""

from typing import Any, Literal

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from tsdesk.ui.theme import get_icon, get_theme
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import escape_mnemonics, format_tooltip

ChipVariant = Literal["term", "setting", "add", "error"]

_PADDING = 7
_ICON_SIZE = 13
_CLOSE_BUTTON_WIDTH = 19


class Chip(QAbstractButton):
    """A button for a term, a setting or an add menu. Its close icon and the Delete key emit `removed`."""

    removed = Signal()

    def __init__(
        self, label: str, icon_name: str, variant: ChipVariant = "term", tooltip_text: str = "", removable: bool = False
    ) -> None:
        super().__init__()
        self.variant = variant
        self.removable = removable
        self._icon_name = icon_name
        self._is_over_close_button = False
        self.set_label(label)
        self.setAccessibleDescription(tooltip_text + " Press Delete to remove it." * removable)
        self.setToolTip(format_tooltip(tooltip_text))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def set_label(self, label: str) -> None:
        self.label = " ".join(label.split())
        self.setText(escape_mnemonics(self.label))
        self.setAccessibleName(f"Add {label.lower()}" if self.variant == "add" else label)

    def set_variant(self, variant: ChipVariant) -> None:
        self.variant = variant
        self.update()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        width = (
            _PADDING
            + _ICON_SIZE
            + 3
            + metrics.horizontalAdvance(self.label)
            + 1
            + (_CLOSE_BUTTON_WIDTH if self.removable else _PADDING)
        )
        return QSize(width, metrics.height() + 8)

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height())

    @property
    def close_button_rect(self) -> QRect:
        return (
            QRect(self.width() - _CLOSE_BUTTON_WIDTH, 0, _CLOSE_BUTTON_WIDTH, self.height())
            if self.removable
            else QRect()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = get_theme().colours
        background, border, foreground = {
            "term": (colours.accent_background, colours.selection, colours.text),
            "setting": (colours.raised, colours.border, colours.text),
            "add": (colours.surface, colours.outline, colours.accent),
            "error": (colours.error_background, colours.error, colours.error),
        }[self.variant]
        if not self.isEnabled():
            background, border, foreground = colours.surface, colours.border, colours.disabled
        elif self.underMouse():
            background = colours.selection if self.variant == "term" else colours.hover
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            is_dashed = self.variant == "add" and not self.hasFocus()
            pen_style = Qt.PenStyle.DashLine if is_dashed else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(colours.accent if self.hasFocus() else border), 1, pen_style))
            painter.setBrush(QColor(background))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            painter.setPen(QColor(foreground))
            self._paint_content(painter)

    def _paint_content(self, painter: QPainter) -> None:
        foreground: Any = (
            {"setting": "muted", "error": "error"}.get(self.variant, "accent") if self.isEnabled() else "disabled"
        )
        get_icon(self._icon_name, foreground).paint(painter, self._get_icon_rect(_PADDING - 1, _ICON_SIZE + 1))
        text_rect = self.rect().adjusted(
            _PADDING + _ICON_SIZE + 3, 0, -(_CLOSE_BUTTON_WIDTH if self.removable else _PADDING), 0
        )
        label = self.fontMetrics().elidedText(self.label, Qt.TextElideMode.ElideMiddle, text_rect.width())
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, label)
        if self.removable:
            is_close_hovered = self._is_over_close_button and self.underMouse()
            close_colour: Any = "error" if is_close_hovered else "muted" if self.isEnabled() else "disabled"
            get_icon("close", close_colour).paint(
                painter, self._get_icon_rect(self.close_button_rect.left() + 3, _ICON_SIZE - 1)
            )

    def _get_icon_rect(self, left: int, size: int) -> QRect:
        return QRect(left, (self.height() - size) // 2, size, size)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._is_over_close_button = self.close_button_rect.contains(event.position().toPoint())
        self.update()
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.isDown() and self.close_button_rect.contains(event.position().toPoint()):
            self.setDown(False)
            self.removed.emit()
        else:
            super().mouseReleaseEvent(event)

    def event(self, event: QEvent) -> bool:
        is_delete_key = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
        if is_delete_key and self.removable and event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self.removed.emit()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


class CompactPicker(Picker):
    """A combo box sized to its current text."""

    def __init__(self, name: str) -> None:
        super().__init__(name, self.updateGeometry)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def sizeHint(self) -> QSize:
        return QSize(self.measure_width(self.currentText()), self.fontMetrics().height() + 8)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling the builder must not change the model under the pointer.
        event.ignore()
