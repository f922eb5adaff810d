from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsdesk.data.frequency import QUARTERLY
from tsdesk.presentation.axis_layout import compute_x_layout, compute_y_layout
from tsdesk.presentation.axis_scale import AxisScale
from tsdesk.presentation.chart_geometry import ChartGeometry
from tsdesk.presentation.chart_spec import Axis, Band, Chart, Line
from tsdesk.presentation.text_fitting import TextMetrics

METRICS = TextMetrics(16, lambda text: 7 * len(text))


@settings(max_examples=100)
@given(st.floats(0, 1e9), st.floats(3e7, 2e9), st.integers(300, 1500), st.booleans())
def test_x_labels_are_in_range_and_do_not_overlap(low, span, width, is_time_axis):
    scale = AxisScale(Axis(frequency=QUARTERLY if is_time_axis else None))
    ticks = compute_x_layout(scale, (low, low + span), width, METRICS).ticks
    assert ticks
    assert all(low - 1 <= position <= low + span + 1 for position, _ in ticks)
    for (left, left_label), (right, right_label) in pairwise(ticks):
        assert (right - left) / span * width >= 7 * (len(left_label) + len(right_label)) / 2


def test_layout_is_independent_of_the_unit_of_length():
    scale, limits = AxisScale(Axis(frequency=QUARTERLY)), (1.2e9, 1.4e9)
    half_metrics = TextMetrics(8, lambda text: 3.5 * len(text))
    assert compute_x_layout(scale, limits, 600, METRICS) == compute_x_layout(scale, limits, 300, half_metrics)


@pytest.mark.parametrize(
    ("unit", "limits", "expected"),
    [
        ("percent", (0, 21), ["0%", "10%", "20%"]),
        ("fraction", (0, 0.21), ["0%", "10%", "20%"]),
        ("hours", (7, 7.55), ["7:00", "7:15", "7:30"]),
    ],
)
def test_tick_labels_use_the_axis_unit(unit, limits, expected):
    assert [label for _, label in compute_y_layout(AxisScale(Axis(unit=unit)), limits, 50, METRICS).ticks] == expected


def test_readout_text_uses_the_axis_unit():
    assert AxisScale(Axis(unit="minutes")).format_position(4.25) == "4:15"


@pytest.mark.parametrize(("max_line_count", "expected"), [(1, "Televisi…rts"), (2, "Television\nadverts")])
def test_long_category_is_wrapped_or_elided(max_line_count, expected):
    scale = AxisScale(Axis(categories=("Television adverts", "Net")))
    assert compute_x_layout(scale, (-0.5, 1.5), 180, METRICS, max_line_count).ticks == [(0, expected), (1, "Net")]


def test_y_range_pads_the_finite_values_in_the_initial_view():
    x, y = pd.date_range("2010", periods=4, freq="QS").to_numpy(), np.array([900.0, 100, 150, 200])
    layers = (Line(x, y), Band(x, y, y + np.inf))
    geometry = ChartGeometry(Chart("", Axis(frequency=QUARTERLY), Axis(), layers, initial_x_limits=(x[1], x[3])))
    assert geometry.compute_y_range(geometry.initial_x_range) == pytest.approx((94, 206))
