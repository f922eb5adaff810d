"""The hover readout: the values under the pointer, and the card that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from tsdesk.presentation.chart_geometry import ChartGeometry, LayerGeometry
from tsdesk.presentation.chart_spec import Band, Bars, Colour, Points, ReferenceLine, get_hex_colour
from tsdesk.ui.colours import Colours
from tsdesk.ui.widgets.text import create_semibold_font

_MAX_ENTRY_COUNT = 12
_MAX_HOVER_DISTANCE = 24  # pixels from the pointer to a scatter plot's point
_PADDING = 7


@dataclass(frozen=True)
class ReadoutEntry:
    label: str
    value: str
    colour: Colour | None = None
    y: float | None = None  # the position of the highlight marker


@dataclass(frozen=True)
class Readout:
    x: float
    heading: str
    entries: tuple[ReadoutEntry, ...]


def find_nearest_point(
    shapes: Sequence[LayerGeometry], position: QPointF, pixel_size: QPointF, max_distance: float
) -> tuple[LayerGeometry, int] | None:
    """Return the shape and index of the point nearest to `position` on screen, if within `max_distance` pixels."""
    match = None
    for shape in shapes:
        distances = np.hypot((shape.x - position.x()) / pixel_size.x(), (shape.y - position.y()) / pixel_size.y())
        if (distances <= max_distance).any():
            index = int(np.nanargmin(distances))
            match, max_distance = (shape, index), distances[index]
    return match


def build_readout(
    plot: ChartGeometry, shapes: Sequence[LayerGeometry], position: QPointF, pixel_size: QPointF
) -> Readout | None:
    shapes = [shape for shape in shapes if not isinstance(shape.layer, ReferenceLine) and len(shape.x)]
    if plot.is_scatter:
        return _build_point_readout(
            plot, [shape for shape in shapes if isinstance(shape.layer, Points)] or shapes, position, pixel_size
        )
    candidates = [(shape, _find_nearest_index(shape, position.x())) for shape in shapes]
    x = min(
        (shape.x[index] for shape, index in candidates),
        key=lambda candidate_x: abs(candidate_x - position.x()),
        default=np.nan,
    )
    matches = [(shape, index) for shape, index in candidates if shape.x[index] == x and np.isfinite(shape.y[index])]
    labelled_matches = [(shape, index) for shape, index in matches if shape.layer.label] or matches
    if len(labelled_matches) > _MAX_ENTRY_COUNT:
        nearest_matches = sorted(labelled_matches, key=lambda pair: abs(pair[0].y[pair[1]] - position.y()))[
            :_MAX_ENTRY_COUNT
        ]
        labelled_matches = [pair for pair in labelled_matches if pair in nearest_matches]
    entries = tuple(dict.fromkeys(_build_entry(plot, shape, index) for shape, index in labelled_matches))
    if not entries:
        return None
    axis = plot.chart.x
    heading = (
        plot.x_scale.format_position(x)
        if axis.frequency or axis.categories
        else f"{axis.label} {plot.x_scale.format_position(x)}".strip()
    )
    return Readout(float(x), heading, tuple(sorted(entries, key=lambda entry: entry.y is None)))


def _find_nearest_index(shape: LayerGeometry, x: float) -> int:
    start = max(int(np.searchsorted(shape.x, x)) - 1, 0) if shape.is_sorted else 0
    candidates = shape.x[start : start + 2] if shape.is_sorted else shape.x
    return start + int(np.nan_to_num(np.abs(candidates - x), nan=np.inf).argmin())


def _build_entry(plot: ChartGeometry, shape: LayerGeometry, index: int) -> ReadoutEntry:
    layer, y = shape.layer, float(shape.y[index])
    label = layer.label or plot.chart.y.label
    if isinstance(layer, Band):
        return ReadoutEntry(
            label,
            f"{plot.y_scale.format_position(shape.base[index])} to {plot.y_scale.format_position(y)}",
            layer.colour,
        )
    if isinstance(layer, Bars) and not plot.chart.y.logarithmic:
        return ReadoutEntry(label, plot.y_scale.format_position(y - shape.base[index]), layer.colour, y)
    return ReadoutEntry(label, plot.y_scale.format_position(y), layer.colour, y)


def _build_point_readout(
    plot: ChartGeometry, shapes: Sequence[LayerGeometry], position: QPointF, pixel_size: QPointF
) -> Readout | None:
    if (match := find_nearest_point(shapes, position, pixel_size, _MAX_HOVER_DISTANCE)) is None:
        return None
    shape, index = match
    x, y = float(shape.x[index]), float(shape.y[index])
    x_entry = ReadoutEntry(plot.chart.x.label or "Across", plot.x_scale.format_position(x))
    y_entry = ReadoutEntry(plot.chart.y.label or "Up", plot.y_scale.format_position(y), shape.layer.colour, y)
    return Readout(x, shape.layer.label, (x_entry, y_entry))


def paint_card(painter: QPainter, readout: Readout, anchor_x: float, area: QRectF, colours: Colours) -> None:
    """Paint the card at the top of `area`, beside the pixel column `anchor_x`, on the side with more space."""
    regular_font, bold_font = painter.font(), create_semibold_font(painter.font())
    metrics, bold_metrics = QFontMetrics(regular_font), QFontMetrics(bold_font)
    line_height = metrics.height() + 2
    value_width = max(metrics.horizontalAdvance(entry.value) for entry in readout.entries)
    label_width = max(metrics.horizontalAdvance(entry.label) for entry in readout.entries)
    label_width = max(min(label_width + 1, 220, int(area.width()) - value_width - 2 * _PADDING - 28), 0)
    width = (
        max(label_width + value_width + 26, min(bold_metrics.horizontalAdvance(readout.heading) + 1, 260))
        + 2 * _PADDING
    )
    height = line_height * (len(readout.entries) + bool(readout.heading)) + 2 * _PADDING - 4
    left = anchor_x + 12 if anchor_x < area.center().x() else anchor_x - 12 - width
    card = QRectF(max(min(left, area.right() - width), area.left()), area.top() + 2, width, height)
    background = QColor(colours.surface)
    background.setAlphaF(0.94)
    painter.setPen(QPen(QColor(colours.outline)))
    painter.setBrush(background)
    painter.drawRoundedRect(card, 5, 5)
    text_rect = QRectF(card.left() + _PADDING, card.top() + _PADDING - 2, width - 2 * _PADDING, line_height)
    align_left, align_right = Qt.AlignmentFlag.AlignVCenter, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
    if readout.heading:
        painter.setFont(bold_font)
        painter.setPen(QColor(colours.text))
        painter.drawText(
            text_rect, align_left, bold_metrics.elidedText(readout.heading, Qt.TextElideMode.ElideRight, 260)
        )
        painter.setFont(regular_font)
        text_rect.translate(0, line_height)
    for entry in readout.entries:
        if entry.colour is not None:
            swatch = QColor(get_hex_colour(entry.colour, colours.is_dark))
            swatch.setAlphaF(0.4 if entry.y is None else 1.0)
            painter.fillRect(QRectF(text_rect.left(), text_rect.center().y() - 4, 8, 8), swatch)
        painter.setPen(QColor(colours.muted))
        label = metrics.elidedText(entry.label, Qt.TextElideMode.ElideRight, label_width)
        painter.drawText(text_rect.adjusted(14, 0, 0, 0), align_left, label)
        painter.setPen(QColor(colours.text))
        painter.drawText(text_rect, align_right, entry.value)
        text_rect.translate(0, line_height)
