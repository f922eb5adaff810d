"""Tick fitting for the window, the report images and Excel. Spacings are multiples of the font's line height."""

import math
from dataclasses import dataclass

import numpy as np

from tsdesk.presentation.axis_scale import AxisScale, Range
from tsdesk.presentation.text_fitting import TextMetrics
from tsdesk.presentation.ticks import Tick

# The preferred and the minimum distance between ticks.
_X_SPACINGS, _Y_SPACINGS = (3.2, 1.4), (1.6, 1.0)
_LABEL_GAP, _CATEGORY_GAP = 1.0, 0.2
_MAX_Y_CATEGORY_WIDTH = 12


@dataclass(frozen=True)
class AxisLayout:
    """The visible range of an axis and its ticks, as positions of its `AxisScale`. A label may contain newlines."""

    limits: Range
    ticks: list[Tick]

    @property
    def line_count(self) -> int:
        return max((label.count("\n") + 1 for _, label in self.ticks), default=1)

    @property
    def tick_spacing(self) -> float:
        """The smallest distance between ticks, or the whole range if there are fewer than two."""
        return float(min(np.diff([position for position, _ in self.ticks]), default=self.limits[1] - self.limits[0]))

    def measure_label_width(self, metrics: TextMetrics) -> float:
        return max((metrics.measure_width(label) for _, label in self.ticks), default=0)


def compute_y_layout(scale: AxisScale, limits: Range, height: float, metrics: TextMetrics) -> AxisLayout:
    if not scale.axis.categories:
        tick_count = _choose_tick_count(scale, limits, height / metrics.line_height, _Y_SPACINGS)
        return AxisLayout(limits, scale.compute_ticks(limits, tick_count))
    stride = math.ceil(metrics.line_height * (limits[1] - limits[0]) / height)
    max_width = _MAX_Y_CATEGORY_WIDTH * metrics.line_height
    ticks = _get_category_ticks(scale, limits, stride)
    return AxisLayout(limits, [(position, metrics.elide_text(name, max_width)) for position, name in ticks])


def compute_x_layout(
    scale: AxisScale, limits: Range, width: float, metrics: TextMetrics, max_line_count: int = 1
) -> AxisLayout:
    """Return as many ticks as fit in `width` without overlap. Category names wrap to `max_line_count` lines."""
    unit_width = width / (limits[1] - limits[0])
    if scale.axis.categories:
        return AxisLayout(limits, _fit_category_ticks(scale, limits, unit_width, metrics, max_line_count))
    tick_count = _choose_tick_count(scale, limits, width / metrics.line_height, _X_SPACINGS)
    layout = AxisLayout(limits, scale.compute_ticks(limits, tick_count))
    while tick_count > 2:
        # Measuring text is slow in matplotlib, so only the longest label is measured.
        label_width = metrics.measure_width(max((label for _, label in layout.ticks), key=len, default=""))
        if label_width + _LABEL_GAP * metrics.line_height <= layout.tick_spacing * unit_width:
            break
        tick_count = tick_count * 3 // 4
        ticks = scale.compute_ticks(limits, tick_count)
        if len(ticks) < 2 < len(layout.ticks):
            return AxisLayout(limits, layout.ticks[::2])
        layout = AxisLayout(limits, ticks)
    return layout


def _choose_tick_count(scale: AxisScale, limits: Range, length: float, spacings: tuple[float, float]) -> int:
    """`length` is in line heights. A short axis gets up to 5, since a single tick does not show the scale."""
    tick_count = max(2, round(length / spacings[0]), min(5, int(length / spacings[1])))
    return next((count for count in range(tick_count, 6) if len(scale.compute_ticks(limits, count)) > 1), tick_count)


def _get_category_ticks(scale: AxisScale, limits: Range, stride: int) -> list[Tick]:
    names = scale.axis.categories
    indices = range(max(0, math.ceil(limits[0])), min(len(names), math.floor(limits[1]) + 1))
    return [(index, names[index]) for index in indices if index % stride == 0]


def _fit_category_ticks(
    scale: AxisScale, limits: Range, unit_width: float, metrics: TextMetrics, max_line_count: int
) -> list[Tick]:
    """Over 12 categories are taken as a sequence, such as weeks, whose labels are skipped in preference to elided."""
    ticks, gap = _get_category_ticks(scale, limits, 1), _CATEGORY_GAP * metrics.line_height
    min_width = metrics.line_height * (max(5.3 / max_line_count, 2) if len(ticks) > 12 else 1.4)
    label_width = min(AxisLayout(limits, ticks[:60]).measure_label_width(metrics), min_width)
    stride = math.ceil((label_width + gap) / unit_width)
    return [
        (position, "\n".join(metrics.wrap_text(name, stride * unit_width - gap, max_line_count)))
        for position, name in _get_category_ticks(scale, limits, stride)
    ]
