"""Large buttons with a title and a description."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QLinearGradient, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from tsdesk.presentation.chart_spec import get_hex_colour
from tsdesk.ui.theme import get_icon, get_theme
from tsdesk.ui.widgets.text import create_semibold_font


class _Card(QAbstractButton):
    def __init__(self, title: str, description: str) -> None:
        super().__init__()
        self.title, self.description = title, description
        self.setAccessibleName(title)
        self.setAccessibleDescription(description)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def _paint_background(self, painter: QPainter, border_colour: str, background: str) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(get_theme().colours.accent if self.hasFocus() else border_colour))
        painter.setBrush(QColor(background))
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)

    def _paint_title(self, painter: QPainter, rect: QRect, scale: float) -> QRect:
        """Paint the title, set the painter's font and pen for the description, and return the rest of `rect`."""
        font = create_semibold_font(self.font(), scale)
        metrics = QFontMetrics(font)
        painter.setFont(font)
        painter.setPen(QColor(get_theme().colours.text))
        painter.drawText(rect, 0, metrics.elidedText(self.title, Qt.TextElideMode.ElideMiddle, rect.width()))
        painter.setFont(self.font())
        painter.setPen(QColor(get_theme().colours.muted))
        return rect.adjusted(0, metrics.height() + 1, 0, 0)


class FileCard(_Card):
    """Shows a file's name above its directory."""

    def __init__(self, name: str, directory: str, icon_name: str) -> None:
        super().__init__(name, directory)
        self._icon_name = icon_name

    def sizeHint(self) -> QSize:
        return QSize(200, 2 * self.fontMetrics().height() + 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        background = get_theme().colours.hover if self.underMouse() else "transparent"
        with QPainter(self) as painter:
            self._paint_background(painter, background, background)
            get_icon(self._icon_name, "accent").paint(painter, QRect(7, self.height() // 2 - 11, 22, 22))
            description_rect = self._paint_title(painter, self.rect().adjusted(37, 5, -8, 0), 1.0)
            directory = self.fontMetrics().elidedText(
                self.description, Qt.TextElideMode.ElideMiddle, description_rect.width()
            )
            painter.drawText(description_rect, 0, directory)


class SeriesCard(_Card):
    """Shows a sparkline above a title and a summary."""

    _SPARKLINE_HEIGHT = 92

    def __init__(self, title: str, summary: str, values: Sequence[float], colour_index: int) -> None:
        super().__init__(title, summary)
        self._values, self._colour_index = values, colour_index

    def sizeHint(self) -> QSize:
        return QSize(210, self._SPARKLINE_HEIGHT + 4 * self.fontMetrics().height() + 26)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = get_theme().colours
        with QPainter(self) as painter:
            self._paint_background(painter, colours.accent if self.underMouse() else colours.border, colours.surface)
            self._paint_series(painter, QRectF(14, 16, self.width() - 28, self._SPARKLINE_HEIGHT - 18))
            description_rect = self._paint_title(
                painter, self.rect().adjusted(14, self._SPARKLINE_HEIGHT + 8, -12, 0), 1.15
            )
            painter.drawText(description_rect, Qt.TextFlag.TextWordWrap, self.description)

    def _paint_series(self, painter: QPainter, rect: QRectF) -> None:
        min_value, max_value = min(self._values), max(self._values)
        x_scale, y_scale = rect.width() / (len(self._values) - 1), 0.88 * rect.height() / (max_value - min_value)
        points = [
            QPointF(rect.left() + index * x_scale, rect.top() + (max_value - y) * y_scale)
            for index, y in enumerate(self._values)
        ]
        colour = QColor(get_hex_colour(self._colour_index, get_theme().colours.is_dark))
        gradient = QLinearGradient(rect.topLeft(), rect.bottomLeft())
        for stop, alpha in ((0, 70), (1, 0)):
            gradient.setColorAt(stop, QColor(colour.red(), colour.green(), colour.blue(), alpha))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(gradient)
        painter.drawPolygon([*points, rect.bottomRight(), rect.bottomLeft()])
        painter.setPen(QPen(colour, 1))
        painter.drawPolyline(points)
