"""A popup that shows a form beside its anchor control."""

from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHideEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tsdesk.ui.panels.spec.forms import SpecForm
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.boxes import create_column, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.text import Heading, Label

_WIDTH_IN_CHARACTERS = 52
_MARGIN = 10


class Popover(QWidget):
    """Edits apply immediately. Done or an outside click keeps them; Cancel or Escape reverts them."""

    cancelled = Signal()
    closed = Signal()

    def __init__(self, form: SpecForm, anchor: QRect, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.form = form
        self._anchor = anchor
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAccessibleName(form.title)
        self.error_notice = Notice()
        self.done_button = create_button("Done", self.close, primary=True)
        self.cancel_button = create_button("Cancel", self._cancel_edits)
        self._content = create_column(Heading(form.title), Label(form.summary, "muted", wrap=True), form, None)
        self._buttons = create_row(None, self.cancel_button, self.done_button)
        self.setLayout(
            create_column(
                create_scroll_area(self._content), self.error_notice, self._buttons, spacing=8, margin=_MARGIN
            )
        )
        # Resizing is deferred, since added or hidden rows have no size until the layout has run.
        self._resize_timer = QTimer(self, singleShot=True, interval=0)
        self._resize_timer.timeout.connect(self._update_geometry)
        form.edited.connect(self._resize_timer.start)

    def show_at_anchor(self) -> None:
        self._update_geometry()
        self.show()
        self._update_geometry()
        self.focusNextChild()

    def show_error(self, message: str) -> None:
        if message != self.error_notice.text():
            self.error_notice.show_message(message, "error")
            self._resize_timer.start()

    def _update_geometry(self) -> None:
        screen = self.screen().availableGeometry()
        width = max(
            self.fontMetrics().averageCharWidth() * _WIDTH_IN_CHARACTERS, self.form.minimumSizeHint().width() + 12
        )
        width = max(width, self.width() - 2 * _MARGIN if self.isVisible() else 0)
        notice_height = self.error_notice.heightForWidth(width) + 8 if self.error_notice.text() else 0
        height = (
            self._content.totalHeightForWidth(width)
            + notice_height
            + self.done_button.sizeHint().height()
            + 10
            + 2 * _MARGIN
        )
        self.resize(width + 2 * _MARGIN, min(height, screen.height() - 20))
        # Prefer a position above the anchor, so that the spec text below stays visible.
        top_if_above = self._anchor.top() - self.height() - 3
        top_left = QPoint(
            self._anchor.left(), top_if_above if top_if_above >= screen.top() else self._anchor.bottom() + 3
        )
        left = max(min(top_left.x(), screen.right() - self.width()), screen.left())
        self.move(left, max(min(top_left.y(), screen.bottom() - self.height()), screen.top()))

    def _cancel_edits(self) -> None:
        self.cancelled.emit()
        self.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape or (event.key() == Qt.Key.Key_Return and self.cancel_button.hasFocus()):
            self._cancel_edits()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.close()
        else:
            super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.closed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(get_theme().colours.outline))
            painter.setBrush(QColor(get_theme().colours.surface))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
