"""The plot widget: axes, grid and layers for the visible range of a chart."""

from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QGraphicsView

from tsdesk.presentation.axis_layout import compute_x_layout, compute_y_layout
from tsdesk.presentation.axis_scale import Range
from tsdesk.presentation.chart_geometry import ChartGeometry, LayerGeometry
from tsdesk.presentation.chart_spec import Chart, Layer, ReferenceLine
from tsdesk.presentation.text_fitting import TextMetrics
from tsdesk.ui.plots.marks import LayerItems, PlotViewport
from tsdesk.ui.theme import get_theme

_TOP_MARGIN, _RIGHT_MARGIN, _TICK_OFFSET, _LABEL_OVERHANG = 8, 10, 5, 60


class _FixedTickAxis(pg.AxisItem):
    """An axis with precomputed ticks, whose bounding rectangle includes labels that overhang its ends."""

    def __init__(self, side: str, view_box: pg.ViewBox) -> None:
        super().__init__(side, linkView=view_box, maxTickLength=0)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickTextOffset=_TICK_OFFSET, autoExpandTextSpace=False, tickAlpha=255)
        self.setGrid(255)
        self.setZValue(-1000)
        self._style_key: tuple[object, ...] = ()

    def boundingRect(self) -> QRectF:
        area: QRectF = super().boundingRect()
        return area.adjusted(-_LABEL_OVERHANG, -_TOP_MARGIN - 2, _LABEL_OVERHANG, _TOP_MARGIN + 2)

    def generateDrawSpecs(self, painter: QPainter) -> Any:
        """Shift labels that the widget's edge would clip."""
        specs = super().generateDrawSpecs(painter)
        if specs is not None and self.orientation == "bottom":
            left, right = 1 - self.x(), self.getViewWidget().width() - self.x() - 1
            for label_rect, _, _ in specs[2]:
                label_rect.moveLeft(min(max(label_rect.left(), left), right - label_rect.width()))
        return specs

    def apply_style(self, label: str, has_grid: bool) -> None:
        colours = get_theme().colours
        if self._style_key != (style_key := (label, has_grid, colours)):
            self._style_key = style_key
            self.setPen(colours.outline if self.orientation == "bottom" else None)
            self.setTickPen(pg.mkPen(colours.border if has_grid else None))
            self.setTextPen(colours.muted)
            self.setLabel(escape(label), color=colours.muted)

    def set_fixed_geometry(self, rect: QRectF) -> None:
        self.setMinimumSize(rect.size())
        self.setMaximumSize(rect.size())
        self.setGeometry(rect)
        self.resizeEvent()


class ChartCanvas(pg.GraphicsView):
    """Changes mark the layout as stale, and it is recomputed once before the next paint."""

    zoomed = Signal()

    def __init__(self) -> None:
        self.plot: ChartGeometry | None = None
        self._is_layout_stale = True
        super().__init__()
        self.setInteractive(False)
        self.setAntialiasing(True)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        self.view_box = pg.ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self.view_box.disableAutoRange()
        self._y_axis, self._x_axis = _FixedTickAxis("left", self.view_box), _FixedTickAxis("bottom", self.view_box)
        for item in (self._y_axis, self._x_axis, self.view_box):
            self.addItem(item)
        self._layer_items: list[LayerItems] = []
        self.hidden_labels: set[str] = set()
        self.export_pixel_ratio: float | None = None  # set while rendering to an image
        self.x_zoom: Range | None = None
        self.y_zoom: Range | None = None
        self.x_range = self.y_range = (0.0, 1.0)
        self._area = QRectF(0, 0, 1, 1)
        get_theme().changed.connect(self.schedule_redraw)

    def show_chart(self, chart: Chart | None) -> None:
        previous, self.plot = self.plot, None if chart is None else ChartGeometry(chart)
        if previous is None or self.plot is None or not self._can_keep_zoom(previous, self.plot):
            self.hidden_labels.clear()
            self.set_zoom(None)
        self.schedule_redraw()

    def _can_keep_zoom(self, old: ChartGeometry, new: ChartGeometry) -> bool:
        """Return whether `new` has the axes of `old` and data within the zoom, so that the zoom can be kept."""
        has_same_axes = (old.chart.x, old.chart.y.label) == (new.chart.x, new.chart.y.label)
        overlaps_zoom = self.x_zoom is None or (
            self.x_zoom[0] < new.full_x_range[1] and self.x_zoom[1] > new.full_x_range[0]
        )
        return has_same_axes and overlaps_zoom and (not new.is_scatter or old.chart.title == new.chart.title)

    def set_zoom(self, x: Range | None, y: Range | None = None) -> None:
        """Set the visible ranges. None selects the chart's default."""
        self.x_zoom, self.y_zoom = x, y
        self.schedule_redraw()
        self.zoomed.emit()

    def schedule_redraw(self) -> None:
        self._is_layout_stale = True
        self.viewport().update()

    @property
    def visible_shapes(self) -> list[LayerGeometry]:
        """The layers that the user has not hidden."""
        return [shape for shape in self.plot.shapes if not self._is_hidden(shape.layer)] if self.plot else []

    def _is_hidden(self, layer: Layer) -> bool:
        """A layer without a legend entry, such as "Heat wave, 80%", is hidden with "Heat wave"."""
        prefixes = tuple(f"{label}, " for label in self.hidden_labels)
        return layer.label in self.hidden_labels or (not layer.in_legend and layer.label.startswith(prefixes))

    @property
    def area(self) -> QRectF:
        """The plot area inside the axes, in pixels."""
        self.update_layout()
        return self._area

    @property
    def pixel_size(self) -> QPointF:
        """The size of one pixel in axis positions."""
        area = self.area
        (left, right), (bottom, top) = self.x_range, self.y_range
        return QPointF((right - left) / area.width(), (top - bottom) / area.height())

    def to_plot(self, point: QPointF) -> QPointF:
        area, pixel = self.area, self.pixel_size
        x_offset, y_offset = point.x() - area.left(), area.bottom() - point.y()
        return QPointF(self.x_range[0] + x_offset * pixel.x(), self.y_range[0] + y_offset * pixel.y())

    def to_pixels(self, x: float, y: float) -> QPointF:
        area, pixel = self.area, self.pixel_size
        return area.bottomLeft() + QPointF((x - self.x_range[0]) / pixel.x(), (self.y_range[0] - y) / pixel.y())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._is_layout_stale = True

    def paintEvent(self, event: QPaintEvent) -> None:
        self.update_layout()
        super().paintEvent(event)

    def update_layout(self) -> None:
        if not self._is_layout_stale:
            return
        self._is_layout_stale = False
        if self.backgroundBrush().color() != QColor(get_theme().colours.surface):
            self.setBackground(get_theme().colours.surface)
        for item in (self.view_box, self._y_axis, self._x_axis):
            item.setVisible(self.plot is not None)
        if self.plot is not None:
            self.x_range = self.x_zoom or self.plot.initial_x_range
            self.y_range = self.y_zoom or self.compute_y_range(self.plot, self.x_range)
            self._update_axes(self.plot)
            self._draw_layers(self.plot)

    def compute_y_range(self, plot: ChartGeometry, x_range: Range) -> Range:
        """Keep a margin of at least 6 pixels, so that a marker on an extreme value is not clipped."""
        return plot.compute_y_range(x_range, self.visible_shapes, min_margin=6 / max(self.height() - 40, 30))

    def _update_axes(self, plot: ChartGeometry) -> None:
        chart, font_metrics = plot.chart, self.fontMetrics()
        line_height = font_metrics.height()
        metrics = TextMetrics(line_height, font_metrics.horizontalAdvance)
        bottom_margin = (1 + bool(chart.x.label)) * line_height + _TICK_OFFSET + 2
        height = max(self.height() - _TOP_MARGIN - bottom_margin, 10)
        y_layout = compute_y_layout(plot.y_scale, self.y_range, height, metrics)
        # Round up to 8 pixels, so that the plot area does not jitter as labels change during a pan.
        label_width = (y_layout.measure_label_width(metrics) // 8 + 1) * 8
        left_margin = label_width + _TICK_OFFSET + 3 + (line_height + 2 if chart.y.label else 0)
        width = max(self.width() - left_margin - _RIGHT_MARGIN, 10)
        area = QRectF(left_margin, _TOP_MARGIN, width, height)
        if chart.square:
            side = min(width, height)
            area = QRectF(left_margin + (width - side) // 2, _TOP_MARGIN + (height - side) // 2, side, side)
        self._area = area
        self.view_box.setGeometry(area)
        self.view_box.setRange(xRange=self.x_range, yRange=self.y_range, padding=0)
        self._y_axis.apply_style(metrics.elide_text(chart.y.label, area.height() + 2 * _TOP_MARGIN), has_grid=True)
        self._x_axis.apply_style(metrics.elide_text(chart.x.label, width), has_grid=plot.is_scatter)
        self._y_axis.set_fixed_geometry(QRectF(area.left() - left_margin, area.top(), left_margin, area.height()))
        self._x_axis.set_fixed_geometry(QRectF(area.left(), area.bottom(), area.width(), bottom_margin))
        self._y_axis.setTicks([y_layout.ticks])
        self._x_axis.setTicks([compute_x_layout(plot.x_scale, self.x_range, area.width(), metrics).ticks])

    def _draw_layers(self, plot: ChartGeometry) -> None:
        shapes = self.visible_shapes
        point_count = sum(
            len(shape.x[shape.select_points(self.x_range)])
            for shape in shapes
            if not isinstance(shape.layer, ReferenceLine)
        )
        size = (self._area.width(), self._area.height(), self.export_pixel_ratio or self.devicePixelRatio())
        viewport = PlotViewport(self.x_range, self.y_range, *size, get_theme().colours, point_count)
        self._layer_items += [LayerItems(self.view_box) for _ in range(len(shapes) - len(self._layer_items))]
        for layer_index, layer_items in enumerate(self._layer_items):
            layer_items.draw_layer(shapes[layer_index] if layer_index < len(shapes) else None, viewport, layer_index)
