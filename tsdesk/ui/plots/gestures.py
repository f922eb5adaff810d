"""Mouse and keyboard handling for the canvas: hover, zoom, pan and drag.

No event reaches pyqtgraph's scene, so its context menus and exporters never appear.
"""

from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QApplication, QScrollArea

from tsdesk.presentation.axis_scale import Range
from tsdesk.presentation.chart_spec import Chart, Points, get_hex_colour
from tsdesk.ui.plots.canvas import ChartCanvas
from tsdesk.ui.plots.readout import Readout, build_readout, find_nearest_point, paint_card
from tsdesk.ui.theme import get_theme

_HIT_RADIUS = 9  # pixels
_ZOOM_FACTOR = 0.8  # range multiplier per wheel notch
_Key = Qt.Key


@dataclass
class _DragState:
    start_position: QPointF
    x_range: Range
    y_range: Range
    y_zoom: Range | None
    is_box_zoom: bool
    point: tuple[int, int] | None  # the layer index and point index of the dragged point
    has_moved: bool = False


class InteractiveCanvas(ChartCanvas):
    point_moved = Signal(object, int, float)
    point_dropped = Signal(object, int, float)

    def __init__(self) -> None:
        super().__init__()
        self.readout: Readout | None = None
        self._press: _DragState | None = None
        self._selection_rect: QRectF | None = None

    def show_chart(self, chart: Chart | None) -> None:
        self.readout = None
        super().show_chart(chart)

    def scale_view(self, factor: float, anchor: QPointF | None = None) -> None:
        """Zoom in (`factor` < 1) or out, keeping the pixel `anchor` fixed."""
        centre = self.to_plot(self.area.center() if anchor is None else anchor)
        x, y = self.x_range, self.y_range
        self._set_clamped_zoom(
            (centre.x() + (x[0] - centre.x()) * factor, centre.x() + (x[1] - centre.x()) * factor),
            (centre.y() + (y[0] - centre.y()) * factor, centre.y() + (y[1] - centre.y()) * factor),
        )

    def _set_clamped_zoom(self, x: Range, y: Range) -> None:
        """Zoom to the ranges, clamped to the data. `y` applies to scatter plots only; other charts autoscale it."""
        if (plot := self.plot) is None:
            return
        self.readout = None
        x = _clamp_range(x, plot.full_x_range, 3 * plot.x_scale.period)
        if x == plot.initial_x_range:
            self.set_zoom(None)
        else:
            self.set_zoom(
                x, _clamp_range(y, self.compute_y_range(plot, plot.full_x_range), 0) if plot.is_scatter else None
            )

    def _pan_view(self, x: Range, y: Range, offset: QPointF) -> None:
        x_shift, y_shift = (
            offset.x() * (x[1] - x[0]) / self.area.width(),
            offset.y() * (y[1] - y[0]) / self.area.height(),
        )
        self._set_clamped_zoom((x[0] - x_shift, x[1] - x_shift), (y[0] + y_shift, y[1] + y_shift))

    def _find_draggable_point(self, position: QPointF) -> tuple[int, int] | None:
        shapes = [shape for shape in self.visible_shapes if isinstance(shape.layer, Points) and shape.layer.draggable]
        match = find_nearest_point(shapes, self.to_plot(position), self.pixel_size, _HIT_RADIUS)
        return (self.plot.shapes.index(match[0]), match[1]) if match and self.plot else None

    def _drag_point(self, point: tuple[int, int], position: QPointF, is_dropped: bool) -> None:
        layer_index, point_index = point
        plot = self.plot
        if plot is None or layer_index >= len(plot.shapes) or point_index >= len(plot.shapes[layer_index].y):
            return
        shape = plot.shapes[layer_index]
        y = shape.y.copy()
        y[point_index] = self.to_plot(position).y()
        plot.shapes[layer_index] = replace(shape, y=y, base=y)
        self.readout = build_readout(
            plot, [plot.shapes[layer_index]], QPointF(shape.x[point_index], y[point_index]), self.pixel_size
        )
        self.schedule_redraw()
        (self.point_dropped if is_dropped else self.point_moved).emit(
            shape.layer, point_index, plot.y_scale.to_value(float(y[point_index]))
        )

    def _update_readout(self, position: QPointF | None) -> None:
        is_inside = position is not None and self.area.contains(position)
        readout = (
            build_readout(self.plot, self.visible_shapes, self.to_plot(position), self.pixel_size)
            if self.plot and position and is_inside
            else None
        )
        if readout != self.readout:
            self.readout = readout
            self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.plot is not None:
            is_box_zoom = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            point = self._find_draggable_point(event.position())
            self._press = _DragState(event.position(), self.x_range, self.y_range, self.y_zoom, is_box_zoom, point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, press = event.position(), self._press
        if press is None:
            self._update_readout(position)
            is_over_handle = self.plot is not None and self._find_draggable_point(position) is not None
            self.viewport().setCursor(Qt.CursorShape.SizeVerCursor if is_over_handle else Qt.CursorShape.ArrowCursor)
            return
        press.has_moved |= (position - press.start_position).manhattanLength() >= QApplication.startDragDistance() / 3
        if not press.has_moved or self.plot is None:
            return
        if press.point is not None:
            self.y_zoom = press.y_range
            self._drag_point(press.point, position, is_dropped=False)
        elif press.is_box_zoom or (press.x_range == self.plot.full_x_range and press.y_zoom is None):
            # The full range cannot be panned, so a drag selects a range to zoom to.
            self._selection_rect = QRectF(press.start_position, position).normalized()
            if not self.plot.is_scatter:
                self._selection_rect = QRectF(
                    self._selection_rect.left(), self.area.top(), self._selection_rect.width(), self.area.height()
                )
            self.viewport().update()
        else:
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self._pan_view(press.x_range, press.y_range, position - press.start_position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, box, self._press, self._selection_rect = self._press, self._selection_rect, None, None
        self.viewport().unsetCursor()
        if press is not None and press.has_moved and press.point is not None:
            self._drag_point(press.point, event.position(), is_dropped=True)
            self.y_zoom = press.y_zoom
        elif box is not None and min(box.width(), box.height()) > _HIT_RADIUS:
            low, high = self.to_plot(box.bottomLeft()), self.to_plot(box.topRight())
            self._set_clamped_zoom((low.x(), high.x()), (low.y(), high.y()))
        self.schedule_redraw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom(None)

    def leaveEvent(self, event: QEvent) -> None:
        self._update_readout(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_control_pressed = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if self.plot is None or (self._is_in_scroll_area() and not is_control_pressed):
            event.ignore()
        elif abs(event.angleDelta().x()) > abs(event.angleDelta().y()):
            self.update_layout()
            self._pan_view(self.x_range, self.y_range, QPointF(event.angleDelta().x() / 2, 0))
        else:
            self.scale_view(_ZOOM_FACTOR ** (event.angleDelta().y() / 120), event.position())

    def _is_in_scroll_area(self) -> bool:
        """Return whether an ancestor scroll area can scroll, in which case it gets plain wheel events."""
        widget = self.parentWidget()
        while widget is not None and not (isinstance(widget, QScrollArea) and widget.verticalScrollBar().maximum()):
            widget = widget.parentWidget()
        return widget is not None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        directions = {_Key.Key_Left: (1, 0), _Key.Key_Right: (-1, 0), _Key.Key_Up: (0, 1), _Key.Key_Down: (0, -1)}
        if key in (_Key.Key_Plus, _Key.Key_Equal, _Key.Key_Minus):
            self.scale_view(_ZOOM_FACTOR**-2 if key == _Key.Key_Minus else _ZOOM_FACTOR**2)
        elif key in (_Key.Key_0, _Key.Key_Home):
            self.set_zoom(None)
        elif key in directions and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            offset = QPointF(*directions[_Key(key)]) * (self.area.width() / 8)
            self._pan_view(self.x_range, self.y_range, offset)
        elif key in (_Key.Key_Left, _Key.Key_Right):
            self._step_readout(-directions[_Key(key)][0])
        else:
            event.ignore()

    def _step_readout(self, direction: int) -> None:
        """Move the readout to the next point on the right, or on the left if `direction` is -1."""
        self.update_layout()
        start = self.readout.x if self.readout else self.x_range[direction < 0]
        candidates = [point for shape in self.visible_shapes if (point := shape.find_next_point(start, direction))]
        if candidates and self.plot is not None:
            x, y = min(candidates, key=lambda point: point[0] * direction)
            if not self.x_range[0] <= x <= self.x_range[1]:
                self._pan_view(
                    self.x_range, self.y_range, QPointF(self.area.center().x() - self.to_pixels(x, y).x(), 0)
                )
            self.readout = build_readout(self.plot, self.visible_shapes, QPointF(x, y), self.pixel_size)
            self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        colours = get_theme().colours
        with QPainter(self.viewport()) as painter:
            if self._selection_rect is not None:
                selection_colour = QColor(colours.accent)
                painter.setPen(selection_colour)
                selection_colour.setAlphaF(0.12)
                painter.setBrush(selection_colour)
                painter.drawRect(self._selection_rect & self.area)
            elif self.readout is not None and self.plot is not None:
                self._paint_readout(painter, self.readout, has_guide_line=not self.plot.is_scatter)

    def _paint_readout(self, painter: QPainter, readout: Readout, has_guide_line: bool) -> None:
        colours, area = get_theme().colours, self.area
        anchor = self.to_pixels(readout.x, 0).x()
        if has_guide_line and area.left() <= anchor <= area.right():
            painter.setPen(QColor(colours.outline))
            painter.drawLine(QPointF(anchor, area.top()), QPointF(anchor, area.bottom()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours.surface), 1.5))
        for entry in readout.entries:
            if entry.y is not None and entry.colour is not None:
                painter.setBrush(QColor(get_hex_colour(entry.colour, colours.is_dark)))
                painter.drawEllipse(self.to_pixels(readout.x, entry.y), 4.5, 4.5)
        paint_card(painter, readout, anchor, QRectF(self.rect()).adjusted(2, 0, -2, 0), colours)


def _clamp_range(limits: Range, bounds: Range, min_width: float) -> Range:
    """Return `limits` shifted into `bounds`, and widened to at least `min_width`."""
    full_width = bounds[1] - bounds[0]
    width = max(limits[1] - limits[0], min_width, 1e-6 * full_width, 1e-12 * abs(bounds[1]))
    if width >= 0.999 * full_width:
        return bounds
    low = min(max((limits[0] + limits[1] - width) / 2, bounds[0]), bounds[1] - width)
    return low, low + width
