"""A chart's layers as axis positions, and the padded ranges that contain them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdesk.presentation.axis_scale import AxisScale, Range
from tsdesk.presentation.chart_spec import Band, Bars, Chart, Layer, Line, Points, ReferenceLine

# Fractions of the data range that are added at each end.
_X_MARGIN, _SCATTER_X_MARGIN, _Y_MARGIN = 0.015, 0.04, 0.06
# Larger positions overflow in the back ends' transforms.
_MAX_POSITION = 1e290
_EMPTY = np.empty(0)


@dataclass(frozen=True, eq=False)
class LayerGeometry:
    """`base` is the other end of a band or bar, and otherwise equals `y`. A reference line has only `x` or only `y`."""

    layer: Layer
    x: np.ndarray
    y: np.ndarray
    base: np.ndarray

    @cached_property
    def is_sorted(self) -> bool:
        return bool(np.all(self.x[1:] >= self.x[:-1]))

    def select_points(self, x_range: Range, neighbour_count: int = 0) -> slice | np.ndarray:
        """Return an index of the points in `x_range`, plus `neighbour_count` on each side (all, if unsorted)."""
        if isinstance(self.layer, ReferenceLine) or (neighbour_count and not self.is_sorted):
            return slice(None)
        if not self.is_sorted:
            return (self.x >= x_range[0]) & (self.x <= x_range[1])
        start, stop = np.searchsorted(self.x, x_range[0]), np.searchsorted(self.x, x_range[1], side="right")
        return slice(max(start - neighbour_count, 0), stop + neighbour_count)

    def clip_points(self, x_range: Range, y_range: Range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the x, y and base to draw. Values far outside `y_range` are clipped, as renderers overflow on them."""
        visible, margin = self.select_points(x_range, neighbour_count=1), 50 * (y_range[1] - y_range[0])
        low, high = y_range[0] - margin, y_range[1] + margin
        return self.x[visible], self.y[visible].clip(low, high), self.base[visible].clip(low, high)

    def find_next_point(self, start: float, direction: int) -> tuple[float, float] | None:
        """Return the nearest finite point to the right of `start`, or to its left if `direction` is -1."""
        if isinstance(self.layer, ReferenceLine):
            return None
        distances = (self.x - start) * direction
        candidates = np.flatnonzero((distances > 0) & np.isfinite(self.y))
        if not candidates.size:
            return None
        index = candidates[distances[candidates].argmin()]
        return float(self.x[index]), float(self.y[index])


class ChartGeometry:
    """The scales, positions and x ranges of a chart, which depend on neither the zoom nor the back end."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.y_scale = AxisScale(chart.y)
        self.shapes = [_build_layer_geometry(layer, AxisScale(chart.x), self.y_scale) for layer in chart.layers]
        data_shapes = [shape for shape in self.shapes if not isinstance(shape.layer, ReferenceLine)]
        is_numeric = chart.x.frequency is None and not chart.x.categories
        is_integer = is_numeric and all(np.array_equal(shape.x, shape.x.round()) for shape in data_shapes)
        self.x_scale = AxisScale(chart.x, is_integer and not chart.x.logarithmic)
        has_points = any(isinstance(shape.layer, Points) and len(shape.x) > 1 for shape in data_shapes)
        # A scatter plot zooms on both axes and is read by nearest point; other charts zoom and are read along x.
        self.is_scatter = chart.square or (has_points and is_numeric)
        self.full_x_range = self.initial_x_range = self._compute_full_x_range()
        if chart.initial_x_limits is not None:
            self.initial_x_range = _pad_range(
                self.x_scale.to_range(chart.initial_x_limits), _X_MARGIN, self.x_scale.period
            )

    def _compute_full_x_range(self) -> Range:
        axis, period = self.chart.x, self.x_scale.period
        if axis.limits is not None:
            return _pad_range(self.x_scale.to_range(axis.limits), 0, period)
        low, high = _find_bounds(shape.x for shape in self.shapes) or (0.0, 0.0)
        if axis.categories:
            return min(low, 0) - 0.5, max(high, len(axis.categories) - 1) + 0.5
        half_width = max((layer.width / 2 for layer in self.chart.layers if isinstance(layer, Bars)), default=0)
        margin = _SCATTER_X_MARGIN if self.is_scatter else _X_MARGIN
        return _pad_range((low - half_width, high + half_width), margin, period)

    def compute_y_range(
        self, x_range: Range, shapes: list[LayerGeometry] | None = None, min_margin: float = 0.0
    ) -> Range:
        """Return the padded range of `shapes` (by default all) within `x_range`. `min_margin` is a fraction of it."""
        axis, shapes = self.chart.y, self.shapes if shapes is None else shapes
        if axis.limits is not None:
            return _pad_range(self.y_scale.to_range(axis.limits), 0, self.y_scale.period)
        if axis.categories:
            return -0.5, len(axis.categories) - 0.5
        bounds = _find_bounds(y[shape.select_points(x_range)] for shape in shapes for y in (shape.y, shape.base))
        bounds = bounds or _find_bounds(shape.y for shape in shapes) or (0.0, 1.0)
        return _pad_range(bounds, max(_Y_MARGIN, min_margin), self.y_scale.period)


def find_runs(mask: np.ndarray) -> np.ndarray:
    """Return one row (start, stop) for each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def find_isolated_points(mask: np.ndarray) -> np.ndarray:
    """Return the indices of true values with no true neighbour. No line segment shows these, so they need markers."""
    runs = find_runs(mask)
    return runs[runs[:, 1] - runs[:, 0] == 1, 0]


def _build_layer_geometry(layer: Layer, x_scale: AxisScale, y_scale: AxisScale) -> LayerGeometry:
    if isinstance(layer, ReferenceLine):
        if layer.vertical:
            return LayerGeometry(layer, x_scale.to_positions(layer.position), _EMPTY, _EMPTY)
        return LayerGeometry(layer, _EMPTY, y_scale.to_positions(layer.position), _EMPTY)
    x, y = x_scale.to_positions(layer.x), y_scale.to_positions(layer.high if isinstance(layer, Band) else layer.y)
    x, y = np.where(np.isfinite(x), [x, y], np.nan)
    if isinstance(layer, Line | Points):
        y[np.isinf(y)] = np.nan
        return LayerGeometry(layer, x, y, y)
    base = y_scale.to_positions(layer.low if isinstance(layer, Band) else layer.base, nonpositive=-np.inf)
    return LayerGeometry(layer, x, y, np.broadcast_to(base, y.shape))


def _find_bounds(arrays: Iterable[np.ndarray]) -> Range | None:
    finite_arrays = [finite for array in arrays if (finite := array[np.abs(array) < _MAX_POSITION]).size]
    if not finite_arrays:
        return None
    return min(float(array.min()) for array in finite_arrays), max(float(array.max()) for array in finite_arrays)


def _pad_range(bounds: Range, fraction: float, period: float) -> Range:
    """Add `fraction` of the range at each end. A range that is zero up to rounding gets `period`, or 10%, instead."""
    low, high = bounds
    magnitude, margin = max(abs(low), abs(high)), fraction * (high - low)
    if high - low <= max(1e-11 * magnitude, 1e-100):
        margin = max(period or (0.1 * magnitude if magnitude > 1e-100 else 1.0), 1e-9 * magnitude)
    return low - margin, high + margin
