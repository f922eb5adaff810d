import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image

from tsdesk.data.frequency import QUARTERLY, Frequency
from tsdesk.presentation.chart_spec import Axis, Band, Bars, Chart, Line, Points, ReferenceLine, get_hex_colour
from tsdesk.presentation.decimation import decimate_min_max
from tsdesk.report.mpl.figure import build_figure, render_chart


def extract_svg_texts(svg):
    """Return the texts of an SVG, which matplotlib writes as comments before their paths."""
    return re.findall("<!-- (.*?) -->", svg.decode())


def get_colour_mask(png, colour):
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)
    return np.abs(pixels - list(bytes.fromhex(get_hex_colour(colour)[1:]))).sum(axis=2) < 90


def test_dates_are_labelled_as_periods():
    x = QUARTERLY.build_index(pd.Timestamp("2019-01-01"), 4).to_numpy()
    svg = render_chart(Chart("", Axis(frequency=QUARTERLY), Axis(), (Line(x, np.arange(4.0)),)), "svg")
    assert [text for text in extract_svg_texts(svg) if "Q" in text] == ["2019 Q1", "2019 Q2", "2019 Q3", "2019 Q4"]


def test_labels_are_not_parsed_as_math_or_dropped_from_the_legend():
    line = Line(np.arange(2.0), np.arange(2.0), label="_$\\frac{$")
    assert {"$a$ and $b", "$x^$", "_$\\frac{$"} <= set(
        extract_svg_texts(render_chart(Chart("$a$ and\x00$b", Axis("$x^$"), Axis(), (line,)), "svg"))
    )


def test_long_names_stay_inside_the_image():
    name = "A very long name, " * 12
    lines = tuple(
        Line(np.arange(3.0), np.arange(3.0) * 1e9, label=f"{name}{index}", colour=index) for index in range(6)
    )
    figure = build_figure(Chart(name, Axis(name, categories=(name,) * 3), Axis(name), lines), 240, 220)
    figure.set_dpi(200)  # the export resolution; at 72 dpi, hinting widens some fonts
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    boxes = [text.get_window_extent(renderer) for text in figure.findobj(Text) if text.get_text().startswith("A ")]
    assert len(boxes) >= 12
    assert all(figure.bbox.padded(2).contains(*corner) for box in boxes for corner in box.get_points())


def test_long_series_renders_to_a_small_file_and_keeps_its_outlier():
    half_hourly, y = Frequency("second", 1800), np.random.default_rng(0).normal(size=50_000)
    y[31_234] = 40
    x = half_hourly.build_index(pd.Timestamp("2012"), len(y)).to_numpy()
    line = Chart("", Axis(frequency=half_hourly), Axis(), (Band(x, y - 9, y - 8, colour=1), Line(x, y)))
    assert len(render_chart(line, "svg")) < 120_000
    assert len(render_chart(Chart("", Axis(), Axis(), (Points(y, y[::-1]),)), "svg")) < 300_000
    line_row_mask = get_colour_mask(render_chart(line, "png", dpi=200), 0).any(axis=1)
    assert line_row_mask.argmax() < 0.15 * len(line_row_mask)


@settings(max_examples=40)
@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=200), st.integers(1, 20))
def test_decimation_keeps_end_points_and_extremes_in_order(values, bin_count):
    x, y = decimate_min_max(np.arange(len(values)), np.array(values), bin_count)
    assert (x[0], x[-1], y.min(), y.max()) == (0, len(values) - 1, min(values), max(values))
    assert (np.diff(x) > 0).all()
    assert len(x) <= 2 * bin_count + 2


@pytest.mark.parametrize(
    "layer",
    [
        Line(np.array([1.0]), np.array([7.0])),
        Line(np.arange(3.0), np.array([np.nan, 1e-12, np.nan])),
        Band(np.array([1.0]), np.array([1.0]), np.array([2.0]), opacity=0.7),
        Band(np.arange(2.0), np.arange(2.0), np.array([1, np.inf]), opacity=1),
        Bars(np.arange(5000.0), np.ones(5000)),
        Points(np.array([1.0, np.nan]), np.array([1e200, 1])),
        ReferenceLine(3.0, dashed=False),
    ],
)
@pytest.mark.parametrize("logarithmic", [False, True])
def test_isolated_and_extreme_values_are_visible(layer, logarithmic):
    assert get_colour_mask(
        render_chart(Chart("", Axis(), Axis(logarithmic=logarithmic), (layer,)), "png", 120, 90), 0
    ).any()


def test_square_chart_has_equal_width_and_height():
    unit_circle = np.exp(1j * np.linspace(0, 7, 99))
    box = (
        build_figure(
            Chart("Roots", Axis("Real"), Axis(), (Line(unit_circle.real, unit_circle.imag),), square=True), 480, 260
        )
        .axes[0]
        .bbox
    )
    assert box.width == pytest.approx(box.height)


def test_rendering_imports_neither_pyplot_nor_qt():
    code = "import sys, tsdesk.report.mpl.figure; print({'matplotlib.pyplot', 'PySide6'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
