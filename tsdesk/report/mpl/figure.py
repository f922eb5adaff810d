"""Renders a chart as SVG or PNG with matplotlib. All lengths are in points.

Margins are computed from text sizes here, because matplotlib's layout engines draw a figure twice.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from tsdesk.presentation.axis_layout import AxisLayout, compute_x_layout, compute_y_layout
from tsdesk.presentation.chart_geometry import ChartGeometry
from tsdesk.presentation.chart_spec import Band, Chart, get_hex_colour
from tsdesk.report.mpl.fonts import force_left_to_right, to_single_line
from tsdesk.report.mpl.layers import LayerRenderer
from tsdesk.report.mpl.text_metrics import FontFallback

_TITLE_SIZE, _TEXT_SIZE = 9.5, 7.5
_TEXT_COLOUR, _GRID_COLOUR, _AXIS_COLOUR = "#52606D", "#E6E9ED", "#9AA5B1"
_MAX_LEGEND_ENTRIES = 16
_RC_PARAMS: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.hashsalt": "tsdesk",
    "lines.solid_capstyle": "butt",
    "path.simplify_threshold": 0.05,
    "legend.frameon": False,
    "legend.labelcolor": _TEXT_COLOUR,
}
_NO_METADATA = {"svg": dict.fromkeys(("Creator", "Date", "Format", "Type")), "png": {"Software": None}}


def render_chart(
    chart: Chart, image_format: Literal["svg", "png"], width: float = 480, height: float = 260, dpi: float = 200
) -> bytes:
    """Return the bytes of an image file. SVG text is converted to paths, so viewers do not need the fonts."""
    with _use_default_rc_params():
        file = io.BytesIO()
        build_figure(chart, width, height).savefig(
            file, format=image_format, dpi=dpi, metadata=_NO_METADATA[image_format]
        )
    return file.getvalue()


@contextmanager
def _use_default_rc_params() -> Iterator[None]:
    """Ignore the user's matplotlibrc, and disable math text parsing."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_RC_PARAMS)
        # A character that no installed font has is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph .* missing", UserWarning)
        yield


def build_figure(chart: Chart, width: float, height: float) -> Figure:
    builder, geometry = _FigureBuilder(chart, width, height), ChartGeometry(chart)
    metrics, line_height = builder.metrics, builder.metrics.line_height
    legend_labels = builder.elide_legend_labels()
    column_count = builder.count_legend_columns(legend_labels)
    legend_top = builder.draw_title()
    top = legend_top - (line_height + 1.5) * -(-len(legend_labels) // column_count) - 5
    x_range = geometry.initial_x_range
    y_range = geometry.compute_y_range(x_range)
    y_layout = compute_y_layout(geometry.y_scale, y_range, max(top - 3 * line_height, 10), metrics)
    left = (line_height + 4 if chart.y.label else 0) + y_layout.measure_label_width(metrics) + 6
    max_plot_width = top - 5 - line_height * (1 + bool(chart.x.label)) if chart.square else width
    plot_width = max(min(width - left - 4, max_plot_width), 10)
    x_layout = compute_x_layout(geometry.x_scale, x_range, plot_width, metrics, max_line_count=3)
    bottom = 5 + line_height * (x_layout.line_count + bool(chart.x.label))

    axes = builder.figure.add_axes((left / width, bottom / height, plot_width / width, max(top - bottom, 10) / height))
    axes.set_axis_off()
    axes.set(xlim=x_range, ylim=y_range)
    builder.draw_axes(axes, x_layout, y_layout)
    renderer = LayerRenderer(axes, int(1.5 * plot_width))
    artists = [(shape.layer, renderer.draw_layer(shape, index)) for index, shape in enumerate(geometry.shapes)]
    handles = {layer.label: handle for layer, handle in reversed(artists) if layer.in_legend}
    builder.draw_legend({elided: handles[label] for label, elided in legend_labels.items()}, column_count, legend_top)
    return builder.figure


class _FigureBuilder:
    """Draws the title, legend and axes of a figure."""

    def __init__(self, chart: Chart, width: float, height: float) -> None:
        self.chart, self.width, self.height = chart, width, height
        self.figure = Figure((width / 72, height / 72), dpi=72)
        self._transform = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        axis_texts = (chart.x.label, chart.y.label, *chart.x.categories, *chart.y.categories)
        self._fonts = FontFallback(["…", chart.title, *axis_texts, *(layer.label for layer in chart.layers)])
        self.metrics = self._fonts.get_metrics(_TEXT_SIZE)

    def _draw_text(self, x: float, y: float, text: str, is_title: bool = False, **style: Any) -> None:
        size, colour = (_TITLE_SIZE, get_hex_colour("ink")) if is_title else (_TEXT_SIZE, _TEXT_COLOUR)
        font = self._fonts.get_font(size, is_title)
        self.figure.text(
            x, y, to_single_line(text), transform=self._transform, fontproperties=font, color=colour, **style
        )

    def draw_title(self) -> float:
        """Draw the title and return the height that remains below it."""
        if not self.chart.title:
            return self.height
        lines = self._fonts.get_metrics(_TITLE_SIZE, is_bold=True).wrap_text(self.chart.title, self.width - 2, 2)
        for index, line in enumerate(lines):
            self._draw_text(
                0.5, self.height - _TITLE_SIZE * (1.1 + 1.3 * index), force_left_to_right(line), is_title=True
            )
        return self.height - 1.3 * _TITLE_SIZE * len(lines) - 4

    def elide_legend_labels(self) -> dict[str, str]:
        """Map each legend label to its elided text. Trailing spaces keep equal texts distinct."""
        layers = sorted(self.chart.layers, key=lambda layer: isinstance(layer, Band))
        labels = dict.fromkeys(layer.label for layer in layers if layer.label and layer.in_legend)
        max_width = self.width / (2 if len(labels) > 3 else 1) - 34
        elided_labels: dict[str, str] = {}
        for label in list(labels)[:_MAX_LEGEND_ENTRIES]:
            elided = self.metrics.elide_text(to_single_line(label), max_width)
            elided_labels[label] = elided + " " * sum(text.rstrip() == elided for text in elided_labels.values())
        return elided_labels

    def count_legend_columns(self, labels: dict[str, str]) -> int:
        widths = [self.metrics.measure_width(text) + 4 * _TEXT_SIZE for text in labels.values()]
        for column_count in range(len(widths), 1, -1):
            # matplotlib splits the entries into columns in the same way.
            if sum(column.max() for column in np.array_split(widths, column_count)) <= self.width:
                return column_count
        return 1

    def draw_legend(self, handles: dict[str, Artist], column_count: int, top: float) -> None:
        if not handles:
            return
        self.figure.legend(
            list(handles.values()),
            list(handles),
            loc="upper left",
            bbox_to_anchor=(1 / self.width, top / self.height),
            ncols=column_count,
            prop=self._fonts.get_font(_TEXT_SIZE),
            borderpad=0,
            borderaxespad=0,
            handlelength=1.9,
            handletextpad=0.6,
            columnspacing=1.5,
            labelspacing=0.35,
        )

    def draw_axes(self, axes: Axes, x_layout: AxisLayout, y_layout: AxisLayout) -> None:
        """Draw the grid, ticks and labels as plain lines and text, which is much faster than matplotlib's axes."""
        metrics, ((left, bottom), (right, top)) = self.metrics, axes.bbox.get_points()
        x_ticks = [(float(np.interp(x, x_layout.limits, (left, right))), label) for x, label in x_layout.ticks]
        y_ticks = [(float(np.interp(y, y_layout.limits, (bottom, top))), label) for y, label in y_layout.ticks]
        grid_lines = [[(left, y), (right, y)] for y, _ in y_ticks]
        axis_lines = [[(left, bottom), (right, bottom)], *([(x, bottom), (x, bottom - 2.5)] for x, _ in x_ticks)]
        for lines, colour in ((grid_lines, _GRID_COLOUR), (axis_lines, _AXIS_COLOUR)):
            collection = LineCollection(lines, transform=self._transform, color=colour, linewidth=0.5, zorder=-1)
            self.figure.add_artist(collection)
        for y, label in y_ticks:
            self._draw_text(left - 4, y - 0.35 * _TEXT_SIZE, label, ha="right")
        for x, label in x_ticks:
            for line_number, line in enumerate(label.split("\n"), 1):
                margin = 0 if 40 < x < self.width - 40 else metrics.measure_width(line) / 2 + 0.5
                y = bottom - 1.5 - metrics.line_height * line_number
                self._draw_text(min(max(x, margin), self.width - margin), y, line, ha="center")
        if label := self.chart.x.label:
            self._draw_text((left + right) / 2, 2.5, metrics.elide_text(label, right - left), ha="center")
        if label := self.chart.y.label:
            label = metrics.elide_text(label, top - bottom)
            self._draw_text(_TEXT_SIZE + 1, (bottom + top) / 2, label, ha="center", rotation=90, rotation_mode="anchor")
