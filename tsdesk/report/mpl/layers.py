"""Draws a chart's layers on matplotlib axes, decimated to the resolution of the page."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from tsdesk.presentation.chart_geometry import LayerGeometry, find_isolated_points
from tsdesk.presentation.chart_spec import Band, Bars, Line, Points, ReferenceLine, get_hex_colour
from tsdesk.presentation.decimation import compute_envelope, decimate_min_max, select_distinct_points

type Style = dict[str, Any]

_DASHES = (0, (3.5, 2))
_MAX_MARKER_COUNT = 120


@dataclass(frozen=True)
class LayerRenderer:
    """`axes` has its limits set. `bin_count` is its horizontal resolution."""

    axes: Axes
    bin_count: int

    def draw_layer(self, shape: LayerGeometry, layer_index: int) -> Artist:
        """Draw the layer and return its legend handle."""
        layer = shape.layer
        style: Style = {"color": get_hex_colour(layer.colour), "zorder": 2 + layer_index / 10_000}
        x, y, base = shape.clip_points(self.axes.get_xlim(), self.axes.get_ylim())
        match layer:
            case Line():
                return self._draw_line(layer, x, y, style)
            case Band():
                return self._draw_band(layer, x, base, y, style)
            case Points():
                return self._draw_points(layer, np.column_stack((x, y)), style)
            case Bars():
                return self._draw_bars(layer, x, base, y, style)
            case ReferenceLine():
                style |= {"linewidth": 0.7, "linestyle": _DASHES if layer.dashed else "-"}
                return self.axes.axvline(x[0], **style) if layer.vertical else self.axes.axhline(y[0], **style)

    def _draw_line(self, line: Line, x: np.ndarray, y: np.ndarray, style: Style) -> Line2D:
        point_count, is_dense = len(x), len(x) > self.bin_count
        x, y = decimate_min_max(x, y, self.bin_count)
        has_markers = line.markers and point_count <= _MAX_MARKER_COUNT
        if len(marker_indices := (np.flatnonzero if has_markers else find_isolated_points)(np.isfinite(y))):
            style |= {"marker": "o", "markersize": 4.5 if point_count == 1 else 2.4, "markevery": marker_indices}
        width = (1.6 if line.bold else 1.0) * (0.5 if is_dense else 1)
        dashes = _DASHES if line.dashed and not is_dense else "-"
        return self.axes.plot(x, y, linewidth=width, linestyle=dashes, markeredgewidth=0, **style)[0]

    def _draw_band(self, band: Band, x: np.ndarray, low: np.ndarray, high: np.ndarray, style: Style) -> Artist:
        if len(band.x) == len(x) == 1:
            style |= {"alpha": min(0.35 + band.opacity, 1), "marker": "_", "markersize": 9, "markeredgewidth": 1.4}
            return self.axes.plot([x[0], x[0]], [low[0], high[0]], linewidth=2, **style)[0]
        x, low, high = compute_envelope(x, low, high, self.bin_count)
        self.axes.fill_between(x, low, high, alpha=band.opacity, linewidth=0, **style)
        return Patch(color=style["color"], alpha=band.opacity, linewidth=0)

    def _draw_points(self, points: Points, positions: np.ndarray, style: Style) -> Line2D:
        size = 5.0 if points.large else 3.0 if len(positions) <= 500 else 1.8
        x, y = positions[select_distinct_points(self.axes.transData.transform(positions), size / 2)].T
        style |= {"markerfacecolor": "white", "markeredgewidth": 0.8} if points.hollow else {"markeredgewidth": 0}
        return self.axes.plot(x, y, linestyle="none", marker="o", markersize=size, **style)[0]

    def _draw_bars(self, bars: Bars, x: np.ndarray, base: np.ndarray, top: np.ndarray, style: Style) -> Patch:
        if len(x) > self.bin_count:
            x, low, high = compute_envelope(x, np.fmin(base, top), np.fmax(base, top), self.bin_count)
            self.axes.fill_between(x, low, high, linewidth=0, step="mid", **style)
        else:
            left, right = x - bars.width / 2, x + bars.width / 2
            corners = np.array([[left, base], [left, top], [right, top], [right, base]]).transpose(2, 0, 1)
            rectangles = list(corners[np.isfinite(corners).all(axis=(1, 2))])
            self.axes.add_collection(PolyCollection(rectangles, linewidth=0, **style), autolim=False)
        return Patch(color=style["color"], linewidth=0)
