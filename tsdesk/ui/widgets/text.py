"""Plain-text labels and tooltips. By default, Qt would interpret users' text as HTML."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from tsdesk.ui.colours import ColourRole

_MAX_UNWRAPPED_TOOLTIP_LENGTH = 60


def format_tooltip(text: str) -> str:
    """Escape `text` for setToolTip or ToolTipRole. Long lines wrap."""
    if not text:
        return ""
    white_space = "pre" if max(map(len, text.splitlines())) <= _MAX_UNWRAPPED_TOOLTIP_LENGTH else "pre-wrap"
    return f'<p style="white-space:{white_space}">{escape(text)}</p>'


def escape_mnemonics(text: str) -> str:
    """Escape & in `text`, which buttons, tabs and menu items treat as a mnemonic prefix."""
    return text.replace("&", "&&")


def set_style_property(widget: QWidget, name: str, value: object) -> None:
    """Set a dynamic property that the style sheet selects on, and repolish `widget`."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


class Label(QLabel):
    """A plain-text label. With `wrap`, its text wraps and is selectable."""

    def __init__(self, text: str = "", colour_role: ColourRole = "text", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        self.set_colour_role(colour_role)
        if wrap:
            self.setMinimumWidth(40)
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def set_colour_role(self, colour_role: ColourRole) -> None:
        set_style_property(self, "colour_role", colour_role)


class Heading(Label):
    """A semibold label at `scale` times the default font size."""

    def __init__(self, text: str = "", scale: float = 1.0, *, wrap: bool = False) -> None:
        super().__init__(text, wrap=wrap)
        self.setFont(create_semibold_font(self.font(), scale))


class Paragraphs(Label):
    """Paragraphs with a hanging indent and an optional `bullet`. Hidden while empty."""

    def __init__(self, bullet: str = "") -> None:
        super().__init__(wrap=True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self._bullet = bullet and f"{bullet}&nbsp;"
        self._indent = self.fontMetrics().horizontalAdvance(f"{bullet} " if bullet else "nn")

    def set_lines(self, lines: Sequence[str]) -> None:
        texts = (escape(line).replace("\n", "<br>") for line in lines)
        style = f"margin: 0 0 3px {self._indent}px; text-indent: -{self._indent}px"
        self.setText("".join(f'<p style="{style}">{self._bullet}{text}</p>' for text in texts))
        self.setVisible(bool(lines))


class ElidedLabel(Label):
    """A single-line label that elides overflowing text, and has the full text as its tooltip."""

    def __init__(self, text: str = "", colour_role: ColourRole = "text") -> None:
        super().__init__(text, colour_role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(format_tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(24, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        rect = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, rect.width())
        with QPainter(self) as painter:
            painter.drawText(rect, self.alignment(), text)


def create_semibold_font(font: QFont, scale: float = 1.0) -> QFont:
    """Return a semibold copy of `font` at `scale` times its size."""
    font = QFont(font)
    font.setWeight(QFont.Weight.DemiBold)
    font.setPointSizeF(font.pointSizeF() * scale)
    return font
