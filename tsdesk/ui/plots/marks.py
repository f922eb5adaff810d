"""The pyqtgraph items that draw each layer type. Items are reused between charts.

Only the visible points are drawn, decimated to the pixel resolution.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from tsdesk.presentation.axis_scale import Range
from tsdesk.presentation.chart_geometry import LayerGeometry, find_isolated_points, find_runs
from tsdesk.presentation.chart_spec import Band, Bars, Layer, Line, Points, ReferenceLine, get_hex_colour
from tsdesk.presentation.decimation import compute_envelope, decimate_min_max
from tsdesk.ui.colours import Colours

# Qt strokes a pen wider than a pixel ten times more slowly, so long lines get a hairline.
_MAX_WIDE_PEN_POINTS = 700
_MAX_SYMBOL_POINTS = 2500
_CELL_SIZE = 2  # pixels per side of a density image's cell


@dataclass(frozen=True)
class PlotViewport:
    """The visible ranges, and the plot area's size in logical pixels."""

    x_range: Range
    y_range: Range
    width: float
    height: float
    pixel_ratio: float
    colours: Colours
    point_count: int  # visible points in all layers

    @property
    def pixel_width(self) -> float:
        return (self.x_range[1] - self.x_range[0]) / self.width

    def get_colour(self, layer: Layer, opacity: float = 1.0) -> QColor:
        colour = QColor(get_hex_colour(layer.colour, self.colours.is_dark))
        colour.setAlphaF(min(opacity, 1.0))
        return colour

    def create_pen(self, colour: QColor, width: float, dashed: bool = False) -> QPen:
        pen: QPen = pg.mkPen(colour, width=width * self.pixel_ratio)
        if dashed:
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            pen.setDashPattern([4, 3])
        return pen


class LayerItems:
    """The graphics items of one layer, created on demand."""

    def __init__(self, view_box: pg.ViewBox) -> None:
        self._view_box = view_box
        self._items: dict[type, Any] = {}
        self._used_types: set[type] = set()

    def draw_layer(self, shape: LayerGeometry | None, viewport: PlotViewport, layer_index: int) -> None:
        self._used_types.clear()
        if shape is not None:
            self._draw_shape(shape, viewport)
        for item_type, item in self._items.items():
            item.setVisible(item_type in self._used_types)
            item.setZValue(layer_index)

    def _get_item(self, item_type: type) -> Any:
        if item_type not in self._items:
            self._items[item_type] = (
                item_type(x=[], height=[], width=1) if item_type is pg.BarGraphItem else item_type()
            )
            self._view_box.addItem(self._items[item_type], ignoreBounds=True)
        self._used_types.add(item_type)
        return self._items[item_type]

    def _draw_shape(self, shape: LayerGeometry, viewport: PlotViewport) -> None:
        layer = shape.layer
        if isinstance(layer, ReferenceLine):
            self._draw_reference_line(layer, shape, viewport)
            return
        x, y, base = shape.clip_points(viewport.x_range, viewport.y_range)
        if isinstance(layer, Points):
            self._draw_points(layer, x, y, viewport)
        elif isinstance(layer, Bars):
            self._draw_bars(layer, x, y, base, viewport)
        elif isinstance(layer, Band):
            self._draw_band(layer, x, base, y, viewport)
        else:
            self._draw_line(layer, x, y, shape.is_sorted, viewport)

    def _draw_reference_line(self, layer: ReferenceLine, shape: LayerGeometry, viewport: PlotViewport) -> None:
        if not np.isfinite([*shape.x, *shape.y]).all():
            return
        x, y = (
            (np.repeat(shape.x, 2), viewport.y_range) if layer.vertical else (viewport.x_range, np.repeat(shape.y, 2))
        )
        pen = viewport.create_pen(viewport.get_colour(layer), 1, layer.dashed)
        self._get_item(pg.PlotCurveItem).setData(np.array(x), np.array(y), pen=pen, antialias=False, connect="finite")

    def _draw_line(self, layer: Line, x: np.ndarray, y: np.ndarray, is_sorted: bool, viewport: PlotViewport) -> None:
        if np.isnan(y).all():
            return
        is_dense = is_sorted and len(x) > 2 * viewport.width
        if is_dense:
            x, y = decimate_min_max(x, y, int(viewport.width))
        use_wide_pen = len(x) <= _MAX_WIDE_PEN_POINTS and (
            viewport.point_count <= 4 * _MAX_WIDE_PEN_POINTS or layer.bold
        )
        width = 0 if not use_wide_pen else 2.2 if layer.bold else 1.4
        pen = viewport.create_pen(viewport.get_colour(layer), width, layer.dashed and not is_dense)
        self._get_item(pg.PlotCurveItem).setData(x, y, pen=pen, antialias=not is_dense, connect="finite")
        marker_indices = (
            slice(None) if layer.markers and len(x) < viewport.width / 6 else find_isolated_points(np.isfinite(y))
        )
        if len(x[marker_indices]):
            self._draw_symbols(
                x[marker_indices], y[marker_indices], 8 if len(x) == 1 else 5, viewport.get_colour(layer), None
            )

    def _draw_band(self, layer: Band, x: np.ndarray, low: np.ndarray, high: np.ndarray, viewport: PlotViewport) -> None:
        x, low, high = compute_envelope(x, low, high, int(viewport.width))
        runs = find_runs(np.isfinite(low) & np.isfinite(high))
        single_point_mask = np.diff(runs)[:, 0] == 1
        outline = QPainterPath()
        for start, stop in runs[~single_point_mask]:
            outline_x = np.concatenate([x[start:stop], x[start:stop][::-1]])
            outline.addPath(pg.arrayToQPath(outline_x, np.concatenate([low[start:stop], high[start:stop][::-1]])))
        path_item = self._get_item(QGraphicsPathItem)
        path_item.setPen(QPen(Qt.PenStyle.NoPen))
        path_item.setBrush(viewport.get_colour(layer, layer.opacity))
        path_item.setPath(outline)
        if single_point_mask.any():
            indices = runs[single_point_mask, 0]
            pen = viewport.create_pen(viewport.get_colour(layer, 0.45 + 2 * layer.opacity), 1.6)
            self._get_item(pg.ErrorBarItem).setData(
                x=x[indices],
                y=low[indices],
                top=high[indices] - low[indices],
                bottom=0 * indices,
                beam=10 * viewport.pixel_width,
                pen=pen,
            )

    def _draw_bars(self, layer: Bars, x: np.ndarray, y: np.ndarray, base: np.ndarray, viewport: PlotViewport) -> None:
        finite_mask = np.isfinite(x) & np.isfinite(y)
        if finite_mask.any():
            bottoms = np.nan_to_num(base[finite_mask], nan=viewport.y_range[0])
            width = max(layer.width, 1.1 * viewport.pixel_width)
            self._get_item(pg.BarGraphItem).setOpts(
                x=x[finite_mask],
                y0=bottoms,
                height=y[finite_mask] - bottoms,
                width=width,
                brush=viewport.get_colour(layer),
                pen=pg.mkPen(None),
            )

    def _draw_points(self, layer: Points, x: np.ndarray, y: np.ndarray, viewport: PlotViewport) -> None:
        visible_mask = (
            (x >= viewport.x_range[0])
            & (x <= viewport.x_range[1])
            & (y >= viewport.y_range[0])
            & (y <= viewport.y_range[1])
        )
        x, y = x[visible_mask], y[visible_mask]
        if len(x) > _MAX_SYMBOL_POINTS:
            self._draw_density_image(layer, x, y, viewport)
            return
        size = 9 if layer.large or layer.draggable else 5.5 if len(x) < 400 and viewport.width > 300 else 4
        if layer.hollow:
            self._draw_symbols(x, y, size + 1, QColor(0, 0, 0, 0), viewport.get_colour(layer))
        else:
            self._draw_symbols(x, y, size, viewport.get_colour(layer, 1 if len(x) < 60 else 0.7), None)

    def _draw_symbols(self, x: np.ndarray, y: np.ndarray, size: float, fill: QColor, edge: QColor | None) -> None:
        pen = pg.mkPen(None) if edge is None else pg.mkPen(edge, width=1.4)
        self._get_item(pg.ScatterPlotItem).setData(x, y, size=size, brush=fill, pen=pen, antialias=True)

    def _draw_density_image(self, layer: Points, x: np.ndarray, y: np.ndarray, viewport: PlotViewport) -> None:
        """Draw many points as an image whose opacity increases with the point count per cell."""
        column_count, row_count = max(int(viewport.width / _CELL_SIZE), 1), max(int(viewport.height / _CELL_SIZE), 1)
        rect = QRectF(
            viewport.x_range[0],
            viewport.y_range[0],
            viewport.x_range[1] - viewport.x_range[0],
            viewport.y_range[1] - viewport.y_range[0],
        )
        column_indices = np.minimum(((x - rect.x()) / rect.width() * column_count).astype(int), column_count - 1)
        row_indices = np.minimum(((y - rect.y()) / rect.height() * row_count).astype(int), row_count - 1)
        counts = np.bincount(row_indices * column_count + column_indices, minlength=row_count * column_count).reshape(
            row_count, column_count
        )
        lookup_table = np.array(
            [viewport.get_colour(layer, 1 - 0.45**count).getRgb() for count in range(6)], dtype=np.uint8
        )
        image = np.minimum(counts, len(lookup_table) - 1).astype(np.uint8)
        self._get_item(pg.ImageItem).setImage(
            image, autoLevels=False, axisOrder="row-major", lut=lookup_table, levels=(0, len(lookup_table)), rect=rect
        )
