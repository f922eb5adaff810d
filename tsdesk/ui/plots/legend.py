"""The legend, in a strip above the plot so that it covers no data. A click toggles a series."""

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from tsdesk.presentation.chart_spec import Band, Bars, Chart, Layer, Line, Points, get_hex_colour
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.text import format_tooltip

_SWATCH_WIDTH, _ENTRY_GAP, _MAX_LABEL_WIDTH, _MAX_LINE_COUNT = 22, 14, 240, 3


class Legend(QWidget):
    toggled = Signal(str)

    def __init__(self, hidden_labels: set[str]) -> None:
        super().__init__()
        self.entries: dict[str, list[Layer]] = {}
        self._hidden_labels = hidden_labels
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_chart(self, chart: Chart | None) -> None:
        previous_labels, self.entries = list(self.entries), {}
        for layer in chart.layers if chart else ():
            if layer.label and layer.in_legend:
                self.entries.setdefault(layer.label, []).append(layer)
        if list(self.entries) != previous_labels:
            self.setAccessibleName(f"Legend: {', '.join(self.entries)}")
            self.updateGeometry()
        self.update()

    def compute_entry_rects(self, width: int) -> dict[str, QRect]:
        """Return each entry's rectangle, omitting entries beyond `_MAX_LINE_COUNT` lines."""
        metrics = self.fontMetrics()
        rects: dict[str, QRect] = {}
        x, line_index, height = 0, 0, metrics.height() + 2
        for label in self.entries:
            entry_width = min(
                _SWATCH_WIDTH + min(metrics.horizontalAdvance(label) + 1, _MAX_LABEL_WIDTH), max(width, 1)
            )
            needs_overflow_label = line_index == _MAX_LINE_COUNT - 1 and len(rects) < len(self.entries) - 1
            if x and x + entry_width > width - (
                metrics.horizontalAdvance("+999 more") + _ENTRY_GAP if needs_overflow_label else 0
            ):
                x, line_index = 0, line_index + 1
            if line_index == _MAX_LINE_COUNT:
                break
            rects[label] = QRect(x, line_index * height, entry_width, height)
            x += entry_width + _ENTRY_GAP
        return rects

    def heightForWidth(self, width: int) -> int:
        return max((rect.bottom() + 1 for rect in self.compute_entry_rects(width).values()), default=0)

    def sizeHint(self) -> QSize:
        return QSize(200, 0)

    def _find_label(self, point: QPointF) -> str:
        return next(
            (label for label, rect in self.compute_entry_rects(self.width()).items() if rect.contains(point.toPoint())),
            "",
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (label := self._find_label(event.position())):
            self.toggled.emit(label)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (label := self._find_label(QPointF(event.pos()))):
            verb = "show" if label in self._hidden_labels else "hide"
            QToolTip.showText(event.globalPos(), format_tooltip(f"{label}\nClick to {verb} it."), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, rects = get_theme().colours, self.compute_entry_rects(self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for label, rect in rects.items():
                painter.setOpacity(0.35 if label in self._hidden_labels else 1.0)
                for layer in self.entries[label]:
                    _paint_swatch(painter, layer, QRectF(rect.left(), rect.center().y() - 4, _SWATCH_WIDTH - 6, 10))
                text_rect = rect.adjusted(_SWATCH_WIDTH, 0, 0, 0)
                text = self.fontMetrics().elidedText(
                    label.replace("\n", " "), Qt.TextElideMode.ElideRight, text_rect.width()
                )
                painter.setPen(QColor(colours.muted))
                painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, text)
            if omitted_count := len(self.entries) - len(rects):
                painter.setOpacity(1.0)
                overflow_rect = QRect(rect.right() + _ENTRY_GAP, rect.top(), self.width(), rect.height())
                painter.drawText(overflow_rect, Qt.AlignmentFlag.AlignVCenter, f"+{omitted_count} more")


def _paint_swatch(painter: QPainter, layer: Layer, area: QRectF) -> None:
    colour = QColor(get_hex_colour(layer.colour, get_theme().colours.is_dark))
    if isinstance(layer, Band | Bars):
        colour.setAlphaF(min(1.6 * layer.opacity, 1.0) if isinstance(layer, Band) else 1.0)
        painter.fillRect(area, colour)
    elif isinstance(layer, Points):
        painter.setPen(QPen(colour, 1.4))
        painter.setBrush(Qt.BrushStyle.NoBrush if layer.hollow else colour)
        painter.drawEllipse(area.center(), 3, 3)
    else:
        pen = QPen(colour, 2.4 if isinstance(layer, Line) and layer.bold else 1.6, c=Qt.PenCapStyle.FlatCap)
        if layer.dashed:
            pen.setDashPattern([2.5, 1.5])
        painter.setPen(pen)
        painter.drawLine(QPointF(area.left(), area.center().y()), QPointF(area.right(), area.center().y()))
