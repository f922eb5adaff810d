"""The status line under the spec editor, which shows help or a validation error."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.buttons import Callback, create_button
from tsdesk.ui.widgets.text import Label, format_tooltip

_MAX_ERROR_LINE_COUNT = 4


class SpecStatusLine(QWidget):
    """Help text has a fixed line count, so that the editor does not move during typing."""

    def __init__(self) -> None:
        super().__init__()
        self.message = ""
        self.is_error = False
        self._line_count = 2
        self._on_fix: Callback = lambda: None
        self.label = Label(wrap=True)
        font = self.label.font()
        font.setPointSizeF(font.pointSizeF() * 0.92)
        self.label.setFont(font)
        self.label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.fix_button = create_button("Fix it", lambda: self._on_fix(), flat=True)
        layout = create_row(self.label, self.fix_button, spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.fix_button.hide()

    def set_line_count(self, line_count: int) -> None:
        self._line_count = line_count
        self._elide_message()

    def show_help(self, text: str) -> None:
        self._show_message(text, False, None)

    def show_error(self, text: str, on_fix: Callback | None = None) -> None:
        self._show_message(text, True, on_fix)

    def _show_message(self, text: str, is_error: bool, on_fix: Callback | None) -> None:
        self.message, self.is_error = text, is_error
        self._on_fix = on_fix or self._on_fix
        self.fix_button.setVisible(on_fix is not None)
        self.label.set_colour_role("error" if is_error else "muted")
        self.setAccessibleName(text)
        self._elide_message()

    def _count_wrapped_lines(self, text: str) -> int:
        width = self.width() - (0 if self.fix_button.isHidden() else self.fix_button.sizeHint().width() + 2)
        metrics = self.label.fontMetrics()
        height = metrics.boundingRect(0, 0, max(width - 2, 40), 0, Qt.TextFlag.TextWordWrap, text).height()
        return round(height / metrics.lineSpacing())

    def _elide_message(self) -> None:
        words = self.message[:600].split(" ")
        line_count = (
            max(min(self._count_wrapped_lines(" ".join(words)), _MAX_ERROR_LINE_COUNT), self._line_count, 2)
            if self.is_error
            else self._line_count
        )
        visible_text = " ".join(words)
        while len(words) > 1 and self._count_wrapped_lines(visible_text) > max(line_count, 1):
            words.pop()
            visible_text = " ".join(words).rstrip(".,:") + "…"
        self.label.setText(visible_text)
        self.label.setToolTip(format_tooltip("" if visible_text == self.message else self.message))
        self.setFixedHeight(line_count * self.label.fontMetrics().lineSpacing() + 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._elide_message()
