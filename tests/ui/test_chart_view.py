import numpy as np
import pandas as pd
import pyqtgraph as pg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from tsdesk.data.frequency import QUARTERLY, Frequency
from tsdesk.presentation.chart_spec import Axis, Band, Bars, Chart, Line, Points, ReferenceLine, get_hex_colour
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.boxes import create_column, create_scroll_area

LEFT = Qt.MouseButton.LeftButton
QUARTERS = pd.date_range("2010", periods=40, freq="QS").to_numpy()
SALES = 100.0 + np.arange(40)


def build_quarterly_chart(*layers, label="Sales", **options):
    return Chart("Forecast", Axis(frequency=QUARTERLY), Axis(label), layers, **options)


def build_fan_chart(shift=0.0):
    future, mean = QUARTERS[32:], SALES[32:] + shift
    return build_quarterly_chart(
        Band(future, mean - 5, mean + 5, label="Plan, 80%", in_legend=False),
        Line(QUARTERS[:32], SALES[:32], label="Actual", colour="ink"),
        Line(future, mean, label="Plan", bold=True),
    )


@pytest.fixture
def view(qtbot):
    get_theme().set_mode("light")
    chart_view = ChartView()
    qtbot.addWidget(chart_view)
    chart_view.resize(800, 450)
    chart_view.show_chart(build_fan_chart())
    with qtbot.waitActive(chart_view):
        chart_view.show()
    return chart_view


def send_wheel_event(view, position, notch_count):
    viewport = view.canvas.viewport()
    default_arguments = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    event = QWheelEvent(
        QPointF(position),
        QPointF(viewport.mapToGlobal(position)),
        QPoint(),
        QPoint(0, 120 * notch_count),
        *default_arguments,
    )
    QApplication.sendEvent(viewport, event)
    view.canvas.update_layout()


def drag_mouse(qtbot, view, start, end):
    viewport = view.canvas.viewport()
    qtbot.mousePress(viewport, LEFT, pos=start)
    qtbot.mouseMove(viewport, (start + end) / 2)
    qtbot.mouseMove(viewport, end)
    qtbot.mouseRelease(viewport, LEFT, pos=end)
    view.canvas.update_layout()


def get_pixel_colour(view, x, y):
    return view.canvas.grab().toImage().pixelColor(view.to_pixel_position(x, y))


def find_visible_items(view, item_type):
    view.canvas.update_layout()
    return [item for item in view.canvas.scene().items() if isinstance(item, item_type) and item.isVisible()]


def test_hover_readout_shows_the_period_and_all_its_values(qtbot, view):
    qtbot.mouseMove(view.canvas.viewport(), view.to_pixel_position(QUARTERS[33], 120))
    readout = view.canvas.readout
    assert readout.heading == "2018 Q2"
    assert [(entry.label, entry.value) for entry in readout.entries] == [("Plan", "133"), ("Plan, 80%", "128 to 138")]


def test_arrow_keys_step_the_readout(qtbot, view):
    for key in (Qt.Key.Key_Right,) * 3 + (Qt.Key.Key_Left,):
        qtbot.keyClick(view.canvas, key)
    assert view.canvas.readout.heading == "2010 Q2"


def test_wheel_zooms_about_the_pointer_and_button_resets(qtbot, view):
    position, full_range = view.to_pixel_position(QUARTERS[10], 110), view.canvas.x_range
    send_wheel_event(view, position, 4)
    assert np.ptp(view.canvas.x_range) < 0.5 * np.ptp(full_range)
    assert abs(view.to_pixel_position(QUARTERS[10], 110).x() - position.x()) <= 2
    assert view.canvas.y_range[1] < 125, "y follows what is in view"
    qtbot.mouseClick(view.reset_button, LEFT)
    view.canvas.update_layout()
    assert view.canvas.x_range == full_range
    assert not view.reset_button.isVisible()


def test_drag_selects_a_range_and_pan_is_clamped_to_the_data(qtbot, view):
    drag_mouse(qtbot, view, view.to_pixel_position(QUARTERS[8], 120), view.to_pixel_position(QUARTERS[16], 120))
    plot = view.canvas.plot
    assert view.canvas.x_range == pytest.approx(plot.x_scale.to_range(QUARTERS[[8, 16]]), abs=10 * 86_400)
    for _ in range(3):
        drag_mouse(qtbot, view, QPoint(100, 100), QPoint(750, 100))
    assert view.canvas.x_range[0] == plot.full_x_range[0]
    qtbot.mouseDClick(view.canvas.viewport(), LEFT)
    assert view.canvas.x_zoom is None


def test_zoom_and_items_persist_until_the_axes_change(view):
    send_wheel_event(view, QPoint(700, 200), 2)
    zoom, curves = view.canvas.x_zoom, set(find_visible_items(view, pg.PlotCurveItem))
    view.show_chart(build_fan_chart(shift=9))
    assert view.canvas.x_zoom == zoom is not None
    assert set(find_visible_items(view, pg.PlotCurveItem)) == curves
    view.show_chart(build_quarterly_chart(Line(QUARTERS, SALES), label="Costs"))
    assert view.canvas.x_zoom is None
    assert len(find_visible_items(view, pg.PlotCurveItem)) == 1


def test_wheel_does_not_zoom_inside_a_scroll_area(qtbot):
    view = ChartView(compact=True)
    view.setMinimumHeight(900)
    view.show_chart(build_fan_chart())
    page = create_scroll_area(create_column(view))
    qtbot.addWidget(page)
    page.resize(300, 300)
    page.show()
    send_wheel_event(view, QPoint(150, 100), 1)
    assert view.canvas.x_zoom is None


def test_legend_is_outside_the_plot_and_toggles_a_series_with_its_intervals(qtbot, view):
    assert not view.legend.geometry().intersects(view.canvas.geometry())
    assert get_pixel_colour(view, QUARTERS[35], 138) != QColor("white")
    qtbot.mouseClick(view.legend, LEFT, pos=view.legend.compute_entry_rects(view.legend.width())["Plan"].center())
    assert [shape.layer.label for shape in view.canvas.visible_shapes] == ["Actual"]


def test_horizon_1_is_drawn_as_a_marker_with_an_error_bar(view):
    x, y = QUARTERS[-1:], np.array([130.0])
    view.show_chart(
        build_quarterly_chart(Line(QUARTERS[:-1], SALES[:-1], colour="ink"), Band(x, y - 10, y + 10), Line(x, y))
    )
    assert get_pixel_colour(view, x[0], 130) == QColor(get_hex_colour(0))
    assert get_pixel_colour(view, x[0], 123) != QColor("white")


def test_long_line_is_decimated_and_keeps_its_maximum(view):
    x = pd.date_range("2012", periods=50_000, freq="30min").to_numpy()
    y = np.zeros(len(x))
    y[31_234], y[100:200] = 9.0, np.nan
    view.show_chart(Chart("Long", Axis(frequency=Frequency("second", 1800)), Axis(), (Line(x, y),)))
    (curve,) = find_visible_items(view, pg.PlotCurveItem)
    assert len(curve.yData) < 2000
    assert np.nanmax(curve.yData) == 9


def test_density_image_covers_only_the_points(view):
    x = np.random.default_rng(1).uniform(0, 1, 20_000)
    view.show_chart(Chart("Dense", Axis(), Axis(), (Points(x, x + x[::-1] / 10),)))
    assert get_pixel_colour(view, 0.85, 0.9).blue() > get_pixel_colour(view, 0.85, 0.9).red() + 50
    assert get_pixel_colour(view, 0.85, 0.13) == QColor("white")


def test_dragging_a_point_reports_its_new_value(qtbot, view):
    layer = Points(QUARTERS[32:], SALES[32:], draggable=True)
    view.show_chart(build_quarterly_chart(Line(QUARTERS[:32], SALES[:32]), layer))
    moves = []
    view.point_moved.connect(lambda *move: moves.append(move))
    with qtbot.waitSignal(view.point_dropped) as dropped:
        drag_mouse(qtbot, view, view.to_pixel_position(QUARTERS[34], 134), view.to_pixel_position(QUARTERS[34], 115))
    assert dropped.args == [layer, 2, pytest.approx(115, abs=0.3)]
    assert moves
    assert layer.y[2] == 134, "the chart spec is not mutated"


def test_context_menu_has_date_and_image_actions_but_no_exporter(view):
    view.menu_at_date.connect(lambda menu, date: menu.addAction(f"Spike at {date:%Y-%m}"))
    viewport, position = view.canvas.viewport(), view.to_pixel_position(QUARTERS[5], 120) - QPoint(3, 0)
    QApplication.sendEvent(
        viewport, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, position, viewport.mapToGlobal(position))
    )
    menu = QApplication.activePopupWidget()
    actions = {action.text(): action for action in menu.actions()}
    assert next(iter(actions)) == "Spike at 2011-04"
    assert not any("xport" in text for text in actions)
    actions["&Copy as an image"].trigger()
    menu.close()
    assert QApplication.clipboard().image().width() >= 2 * view.width()


def test_labels_are_not_parsed_as_html(view):
    name = "<b>R&D</b>"
    view.show_chart(Chart(name, Axis(name), Axis(name), (Line(SALES, SALES, label=name),), caption=name))
    labels = [axis.label.toPlainText().strip() for axis in find_visible_items(view, pg.AxisItem)]
    assert labels == [name, name]
    assert view.title.textFormat() == view.caption.textFormat() == Qt.TextFormat.PlainText


def test_background_follows_the_theme(view):
    get_theme().set_mode("dark")
    background = view.canvas.grab().toImage().pixelColor(1, 1)
    get_theme().set_mode("light")
    assert background.lightness() < 60


values = st.lists(st.floats(-1e30, 1e30) | st.sampled_from([np.nan, np.inf, 0.0, 7.0]), max_size=6).map(np.array)


def test_any_values_can_be_drawn_hovered_and_zoomed(qtbot, view):
    @settings(max_examples=60)
    @given(values, st.booleans(), st.booleans(), st.integers(130, 500))
    def check_chart(y, is_time_axis, logarithmic, size):
        x = QUARTERS[: len(y)] if is_time_axis else y[::-1]
        layers = [Line(x, y, label="a"), Band(x, y - 1, y * 2), Points(x, y), ReferenceLine(0.0)]
        layers += [] if is_time_axis else [Bars(x, y)]
        view.resize(size, size)
        x_axis = Axis(frequency=QUARTERLY if is_time_axis else None)
        view.show_chart(Chart("Any", x_axis, Axis(logarithmic=logarithmic), tuple(layers)))
        qtbot.mouseMove(view.canvas.viewport(), view.canvas.area.center().toPoint())
        send_wheel_event(view, QPoint(size // 2, 30), 30)
        view.grab()
        assert np.isfinite([view.canvas.x_range, view.canvas.y_range]).all()
        assert np.ptp(view.canvas.y_range) > 0

    check_chart()
