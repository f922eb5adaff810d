"""Editing future values and reading the forecast, by mouse and keyboard."""

from functools import partial
from random import Random

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QLocale, QPoint, Qt
from PySide6.QtWidgets import QApplication

import tsdesk
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.presentation.chart_spec import Band, Line, Points

from .scenario_grid import LEFT, SHIFT, ScenarioGridDriver, activate_window, submit_dialog, wait_for_dialog

ELECTRICITY_SPEC = (
    'ARIMA(Demand ~ Temperature + I(Temperature^2) + (Day_Type == "Weekday") + pdq(2, 1, 2) + PDQ(2, 0, 0))'
)
CONSUMPTION_SPEC = "Consumption ~ Income + Savings"


def get_chart_layers(window, layer_type):
    window.wait_until_idle()
    return {
        layer.label: layer for layer in window.get_panel("forecast").chart.chart.layers if isinstance(layer, layer_type)
    }


def get_table_columns(panel):
    return {column.name: list(column.values) for column in panel.table.table.columns}


def test_two_scenarios_on_one_chart_match_the_python_api(window, dataset):
    window.load_test_project("vic_elec_daily.csv", ELECTRICITY_SPEC, horizon=14)
    driver = ScenarioGridDriver(window)
    assert driver.get_cell_texts("Day_Type", 5) == ["Holiday", "Weekday", "Weekend", "Weekend", "Weekday"]
    assert driver.get_cell_texts("Temperature", 1, first_step=-1)[0].startswith("25.5")
    assert "Baseline (mean)" in get_chart_layers(window, Line)

    driver.select_rule("Temperature", "Constant…")
    submit_dialog(window, "26")
    window.click_menu_item("Scenario", "Rename scenario…")
    submit_dialog(window, "26 degrees")
    window.click_widget("Add a copy of this scenario")
    window.click_menu_item("Scenario", "Rename scenario…")
    submit_dialog(window, "Heat wave")
    driver.click_cell("Temperature", 4)
    driver.type_text("38\n41\n44\n")

    fit = tsdesk.fit(dataset("vic_elec_daily"), ELECTRICITY_SPEC)
    days = ["Holiday", "Weekday", *(["Weekend"] * 2 + ["Weekday"] * 5) * 2][:14]
    lines = get_chart_layers(window, Line)
    for name, temperatures in {"26 degrees": [26] * 14, "Heat wave": [26] * 4 + [38, 41, 44] + [26] * 7}.items():
        expected = fit.forecast(14, pd.DataFrame({"Temperature": temperatures, "Day_Type": days}))
        assert lines[name].y == pytest.approx(expected["mean"].to_numpy())
        assert get_chart_layers(window, Band)[f"{name}, 95%"].high == pytest.approx(expected["hi95"].to_numpy())
    assert lines["26 degrees"].colour != lines["Heat wave"].colour
    assert [driver.grid.cells.get_cell_state(driver.get_index("Temperature", step)) for step in (5, 6)] == [
        "plain",
        "outside",
    ]
    assert "outside its past range (9.8 to 43.2) in 1 day" in window.get_visible_text(driver.panel)


def test_fill_down_updates_the_forecast_without_refitting(window, dataset):
    spec = "ARIMA(Quotes ~ pdq(d = 0) + TVadverts + lag(TVadverts))"
    window.load_test_project("insurance.csv", spec, horizon=20)
    fit = window.controller.get_fit(window.controller.current_model)
    driver = ScenarioGridDriver(window)
    driver.click_cell("TVadverts", 0)
    driver.type_text("8\n")
    window.press_key_sequence("Up")
    window.press_key_sequence("Ctrl+Shift+Down")
    window.press_key_sequence("Ctrl+D")
    assert window.controller.progress is None
    assert window.controller.get_fit(window.controller.current_model) is fit
    expected = tsdesk.fit(dataset("insurance"), spec).forecast(20, pd.DataFrame({"TVadverts": [8] * 20}))
    assert get_chart_layers(window, Line)["Baseline (mean)"].y == pytest.approx(expected["mean"].to_numpy())
    table = get_table_columns(window.show_panel("table"))
    assert table["80% low"] == pytest.approx(expected["lo80"].to_numpy())
    assert (len(table["Period"]), driver.get_source_text("TVadverts")) == (20, "Typed")


def test_cell_entry_moves_the_cursor_and_is_undoable(window):
    window.load_test_project("us_change.csv", CONSUMPTION_SPEC)
    driver = ScenarioGridDriver(window)
    initial_values = driver.get_values("Income", 3)
    driver.click_cell("Income", 0)
    driver.type_text("1\t2\n3\n")
    assert (driver.get_values("Income", 1), driver.get_values("Savings", 2)) == ([1], [2, 3])
    driver.type_text("9")
    window.press_key_sequence("Escape")
    window.press_key_sequence("F2")
    window.press_key_sequence("Return")
    assert driver.get_source_text("Savings") == "Historical mean; 2 typed"
    driver.type_text("1o\n")
    assert 'Savings in 2020 Q2: "1o" is not a number' in window.get_visible_text(driver.panel)
    driver.click_cell("Income", 1)
    driver.click_cell("Savings", 2, SHIFT)
    driver.type_text("4")
    window.press_key_sequence("Ctrl+Return")
    assert (driver.get_values("Income", 3), driver.get_values("Savings", 3)) == ([1, 4, 4], [2, 4, 4])
    assert "needs a number" not in window.get_visible_text(driver.panel)
    for _ in range(4):
        window.press_key_sequence("Ctrl+Z")
        window.wait_until_idle()
    assert driver.get_values("Income", 3) == initial_values
    driver.click_cell("Income", -1)
    driver.type_text("7\n")
    assert window.controller.project.scenarios == (Scenario("Baseline", id=1),)


@pytest.mark.parametrize(
    ("locale", "text"), [("en_GB", "1,234\t-2.5\r\n0.5\t$3\r\n"), ("de_DE", "1.234\t-2,5\n0,5\t3 €\n")]
)
def test_copy_and_paste_use_the_locale_number_format(window, monkeypatch, locale, text):
    monkeypatch.setattr(QLocale, "system", lambda: QLocale(locale))
    window.load_test_project("us_change.csv", CONSUMPTION_SPEC)
    driver = ScenarioGridDriver(window)
    driver.click_cell("Income", 1)
    driver.paste_text(text)
    assert (driver.get_values("Income", 3)[1:], driver.get_values("Savings", 3)[1:]) == ([1234, 0.5], [-2.5, 3])
    window.press_key_sequence("Ctrl+C")
    assert QApplication.clipboard().text() == "1234\t-2.5\n0.5\t3\n".replace(".", QLocale(locale).decimalPoint())
    assert driver.get_cell_texts("Savings", 1, first_step=1)[0].startswith(text.split()[1])


def test_paste_aligns_by_header_and_date_and_can_extend_the_horizon(window):
    window.load_test_project("us_change.csv", CONSUMPTION_SPEC, horizon=3)
    driver = ScenarioGridDriver(window)
    driver.click_cell("Income", 0)
    driver.paste_text("savings\tIncome\n1\t2\n3\t4\n")
    assert (driver.get_values("Income", 2), driver.get_values("Savings", 2)) == ([2, 4], [1, 3])
    driver.paste_text("2019 Q4\t7\t8\n2020 Q1\t9\t10\n")
    assert (driver.get_values("Income", 3), driver.get_values("Savings", 3)) == ([2, 7, 9], [1, 8, 10])
    driver.click_cell("Savings", 2)
    driver.paste_text("1\t2")
    assert "room only for Savings" in window.get_visible_text(driver.panel)
    driver.paste_text("5\n6\n7")
    window.click_widget("Forecast 5 quarters")
    assert driver.get_values("Savings", 5) == [1, 8, 5, 6, 7]


def test_tab_in_last_cell_and_ctrl_tab_move_focus_out_of_the_grid(window):
    window.load_test_project("us_change.csv", CONSUMPTION_SPEC, horizon=2)
    driver = ScenarioGridDriver(window)
    driver.click_cell("Income", 1)
    driver.type_text("\t")
    assert driver.grid.hasFocus()
    driver.type_text("\t")
    assert not driver.grid.hasFocus()
    driver.click_cell("Income", 0)
    window.press_key_sequence("Ctrl+Tab")
    assert not driver.grid.hasFocus()


def test_fill_handle_extrapolates_linearly(window):
    window.load_test_project("us_change.csv", CONSUMPTION_SPEC, horizon=6)
    driver = ScenarioGridDriver(window)
    driver.click_cell("Income", 0)
    driver.paste_text("0.1\n0.2")
    target, viewport = driver.scroll_to_cell("Income", 3), driver.grid.viewport()
    window.qtbot.mousePress(viewport, LEFT, pos=driver.grid.get_fill_handle_rect().center())
    window.qtbot.mouseMove(viewport, target)
    window.qtbot.mouseRelease(viewport, LEFT, pos=target)
    assert driver.get_values("Income", 4) == [0.1, 0.2, 0.3, 0.4]
    window.qtbot.mouseDClick(viewport, LEFT, pos=driver.grid.get_fill_handle_rect().center())
    assert driver.get_values("Income", 6) == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]


def test_categorical_cells_use_a_combo_box_and_report_invalid_values(window):
    window.load_test_project("vic_elec_daily.csv", "Demand ~ Day_Type + lag(Temperature, 2)", horizon=4)
    driver = ScenarioGridDriver(window)
    assert driver.get_cell_texts("Temperature", 2, first_step=2) == ["not needed"] * 2
    driver.scroll_to_cell("Day_Type", 1)
    cell_rect = driver.grid.visualRect(driver.get_index("Day_Type", 1))
    window.qtbot.mouseClick(driver.grid.viewport(), LEFT, pos=QPoint(cell_rect.right() - 8, cell_rect.center().y()))
    list_view = driver.grid.indexWidget(driver.get_index("Day_Type", 1)).view()
    window.qtbot.mouseClick(
        list_view.viewport(), LEFT, pos=list_view.visualRect(list_view.model().index(0, 0)).center()
    )
    activate_window(window)
    driver.click_cell("Day_Type", 2)
    driver.type_text("h\n")
    assert driver.get_cell_texts("Day_Type", 4) == ["Holiday", "Holiday", "Holiday", "Weekend"]

    driver.paste_text("Strike")
    assert 'Day_Type in 2015-01-04 is "Strike"' in window.get_visible_text(driver.panel)
    assert driver.grid.cells.get_cell_state(driver.get_index("Day_Type", 3)) == "invalid"
    driver.paste_text("weekday")
    driver.click_cell("Temperature", 1)
    window.press_key_sequence("Del")
    window.wait_until_idle()
    assert "Temperature in 2015-01-02 is blank" in window.get_visible_text(window.get_panel("forecast"))
    window.click_widget("Back to the rule", window.get_panel("forecast"))
    assert np.isfinite(get_chart_layers(window, Line)["Baseline (mean)"].y).all()
    assert driver.get_cell_texts("Day_Type", 1, first_step=3) == ["Weekday"]


def test_scenario_reference_survives_rename_and_blocks_deletion(window):
    window.load_test_project("us_change.csv", CONSUMPTION_SPEC, horizon=4)
    driver = ScenarioGridDriver(window)
    ramp_dialog = driver.select_rule("Income", "Ramp…")
    window.qtbot.keyClicks(ramp_dialog.focusWidget(), "much")
    window.press_key_sequence("Return")
    assert "The end needs a number" in window.get_visible_text(ramp_dialog)
    window.press_key_sequence("Ctrl+A")
    submit_dialog(window, "2")
    assert driver.get_values("Income", 4) == pytest.approx(np.linspace(0.5933994984, 2, 5)[1:])
    window.click_menu_item("Scenario", "New scenario")
    window.wait_until_idle()
    driver.select_rule("Income", "Another scenario…")
    window.press_key_sequence("Tab")
    submit_dialog(window, "1")
    assert (driver.get_values("Income", 4)[-1], driver.get_source_text("Income")) == (3, "Baseline + 1")

    window.qtbot.keyClick(driver.panel.picker, Qt.Key.Key_Up)
    window.click_menu_item("Scenario", "Rename scenario…")
    submit_dialog(window, "<b>Plan</b> & co")
    window.click_menu_item("Scenario", "Delete scenario")
    assert "Income in Scenario 2 follows <b>Plan</b> & co" in window.context.banner.text()
    window.qtbot.keyClick(driver.panel.picker, Qt.Key.Key_Down)
    assert driver.get_source_text("Income") == "<b>Plan</b> & co + 1"
    window.click_menu_item("Scenario", "Delete scenario")
    assert len(window.controller.project.scenarios) == 1


def test_projected_predictor_widens_prediction_intervals(window):
    window.load_test_project("us_change.csv", CONSUMPTION_SPEC)
    fixed_band = get_chart_layers(window, Band)["95% interval"]
    ScenarioGridDriver(window).select_rule("Income", "Automatic ARIMA")
    projected_band = get_chart_layers(window, Band)["95% interval"]
    assert (projected_band.high - projected_band.low > 1.5 * (fixed_band.high - fixed_band.low)).all()
    assert "the uncertainty of projecting Income" in window.get_visible_text(window.get_panel("forecast"))


def test_future_rows_fill_the_baseline_until_a_file_is_imported(window, tmp_path):
    months = pd.date_range("2020-01", periods=12, freq="MS")
    price = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 7, 8.0])
    window.load_test_project(
        pd.DataFrame({"Sales": [*(2 * price[:10]), None, None], "Price": price}, months), "Sales ~ Price", horizon=2
    )
    driver = ScenarioGridDriver(window)
    assert driver.get_source_text("Price") == "From the data"
    assert get_chart_layers(window, Line)["Baseline (mean)"].y == pytest.approx([14, 16])
    (path := tmp_path / "plan.csv").write_text("Month;Note;price\n01/11/2020;a;2,5\n01/12/2020;b;3,5\n")
    window.answer_file_dialog(path)
    window.click_menu_item("Scenario", "Import future values…")
    assert get_chart_layers(window, Line)["Baseline (mean)"].y == pytest.approx([5, 7])


def test_dragging_a_point_updates_the_forecast_as_one_undo_step(window):
    window.load_test_project("insurance.csv", "Quotes ~ TVadverts", horizon=6)
    driver = ScenarioGridDriver(window)
    window.click_widget("Chart", driver.panel)
    initial_forecast = get_chart_layers(window, Line)["Baseline (mean)"].y
    view = driver.panel.chart.view
    points = view.chart.layers[-1]
    start, middle, end = (view.to_pixel_position(points.x[2], y) for y in (points.y[2], 10, 11))
    window.qtbot.mousePress(view.canvas.viewport(), LEFT, pos=start)
    window.qtbot.mouseMove(view.canvas.viewport(), middle)
    assert (get_chart_layers(window, Line)["Baseline (mean)"].y > initial_forecast).tolist() == [
        step == 2 for step in range(6)
    ]
    window.qtbot.mouseRelease(view.canvas.viewport(), LEFT, pos=end)
    assert driver.get_values("TVadverts", 3)[2] == pytest.approx(11, abs=0.1)
    window.press_key_sequence("Ctrl+Z")
    assert get_chart_layers(window, Line)["Baseline (mean)"].y.tolist() == initial_forecast.tolist()


def test_median_and_interval_levels_with_horizon_one(window):
    window.load_test_project("air_passengers.csv", "log(Passengers) ~ trend() + season()", horizon=1)
    panel = window.show_panel("forecast")
    mean = get_chart_layers(window, Points)["Forecast (mean)"].y[0]
    window.click_widget("Median", panel)
    assert get_chart_layers(window, Points)["Forecast (median)"].y[0] < mean
    window.click_widget("Interval levels", panel)
    window.click_menu_item("50%", menu=QApplication.activePopupWidget())
    assert list(get_chart_layers(window, Band)) == ["95% interval", "80% interval", "50% interval"]
    assert list(get_table_columns(window.show_panel("table")))[:4] == ["Period", "Median", "Mean", "50% low"]
    assert "needs no future values" in window.get_visible_text(window.get_panel("scenarios"))


def test_selected_models_are_overlaid(window):
    window.load_test_project(
        "us_change.csv", ("Regression", CONSUMPTION_SPEC), ("Naive", "NAIVE(Consumption)"), ("Other", "MEAN(Income)")
    )
    window.controller.select_models([1, 2, 3])
    lines = get_chart_layers(window, Line)
    assert lines["Naive"].y == pytest.approx([1.113516703] * 12)
    assert lines["Naive"].colour != lines["Regression"].colour
    assert "Not shown: Other (another response)." in window.get_visible_text(window.get_panel("forecast"))


@pytest.mark.parametrize(
    ("spec", "item", "expected"),
    [
        ("Quotes ~ TVadverts", "Add a spike at 2003-06", ['TSLM(Quotes ~ TVadverts + spike("2003-06"))']),
        ("Quotes ~ TVadverts", "Add a ramp from 2003-06", ['TSLM(Quotes ~ TVadverts + ramp("2003-06"))']),
        ("Quotes ~ trend()", "Add a trend knot at 2003-06", ['TSLM(Quotes ~ trend(knots = "2003-06"))']),
        ("MEAN(Quotes)", "Add a step from 2003-06", ["MEAN(Quotes)", 'TSLM(Quotes ~ step("2003-06"))']),
    ],
)
def test_chart_context_menu_adds_an_intervention(window, spec, item, expected):
    window.load_test_project("insurance.csv", spec)
    view = window.show_panel("forecast").chart
    menu = window.request_context_menu(view.canvas.viewport(), view.to_pixel_position(np.datetime64("2003-06-01"), 14))
    window.click_menu_item(item, menu=menu)
    assert [model.spec for model in window.controller.project.models] == expected
    assert "Fitted" in get_chart_layers(window, Line)


def test_scenario_comparison_totals_and_goal_seek(window):
    scenarios = [
        Scenario(name).replace_rule("TVadverts", FillRule("constant", value))
        for name, value in (("Low", 7.0), ("High", 9.0))
    ]
    window.load_test_project("insurance.csv", "Quotes ~ TVadverts", horizon=8, scenarios=tuple(scenarios))
    fit = window.controller.get_fit(window.controller.current_model)
    constant, slope = fit.beta
    panel = window.show_panel("table")
    window.click_widget("Compare scenarios", panel)
    window.wait_until_idle()
    assert get_table_columns(panel)["Difference"] == pytest.approx([2 * slope] * 8 + [16 * slope])
    assert panel.waterfall.chart.x.categories == ("TVadverts", "Net")

    window.click_widget("Totals", panel)
    window.wait_until_idle()
    total = fit.actual[-4:].sum() + 8 * (constant + 7 * slope)
    window.click_widget(panel.target)
    window.qtbot.keyClicks(panel.target, f"{total:.9f}")
    window.press_key_sequence("Return")
    window.wait_until_idle()
    assert (get_table_columns(panel)["Total (mean)"], get_table_columns(panel)["Chance"]) == (
        pytest.approx([total]),
        pytest.approx([0.5]),
    )

    window.click_widget("Goal seek…", panel)
    goal_dialog = wait_for_dialog(window)
    window.press_key_sequence("Ctrl+A")
    window.qtbot.keyClicks(goal_dialog.target_field, f"{total + 24 * slope:.9f}")
    window.press_key_sequence("Return")
    window.wait_until_idle()
    assert goal_dialog.result_notice.text() == "Hold TVadverts at 10 in every month."
    window.click_widget("Add as a scenario", goal_dialog)
    window.wait_until_idle()
    assert get_table_columns(panel)["Total (mean)"] == pytest.approx([total + 24 * slope])
    assert len(window.controller.project.scenarios) == 3


def test_random_edits_never_leave_a_stale_chart_or_table(window):
    window.load_test_project(
        "us_change.csv", "Consumption ~ Income + lag(Savings)", "ARIMA(Consumption ~ Savings + pdq(1, 0, 0))"
    )
    controller, driver, rng = window.controller, ScenarioGridDriver(window), Random(4)
    table = window.show_panel("table")

    def press_in_grid(keys):
        if driver.grid.isVisible():
            driver.click_cell(rng.choice(driver.grid.cells.names), 0)
            driver.type_text(keys) if keys.endswith("\n") else window.press_key_sequence(keys)

    operations = [
        *(partial(press_in_grid, keys) for keys in ("1\n", "-3\n", "Del", "Ctrl+Del", "Ctrl+D", "Ctrl+C", "Ctrl+V")),
        *(
            partial(window.context.trigger_action, key)
            for key in ("undo", "redo", "duplicate_scenario", "delete_scenario")
        ),
        *(partial(window.context.trigger_action, f"fill_by_{method}") for method in ("arima", "drift")),
        lambda: window.toolbar.horizon.setValue(rng.choice([1, 3, 9])),
        lambda: controller.select_models([rng.choice([1, 2])]),
        lambda: window.qtbot.mouseClick(table.pages.group.button(rng.randrange(3)), LEFT),
    ]
    for _ in range(40):
        if controller.project.models:
            rng.choice(operations)()
        else:
            controller.redo_edit()
        window.show_panel(rng.choice(["forecast", "table"]))
        if (model := controller.current_model) is None:
            continue
        project = controller.project
        future = build_scenario_inputs(
            controller.get_fit(model), project.horizon, controller.current_scenario, project.scenarios
        )
        assert driver.grid.cells.inputs.frame.equals(future.frame)
        if future.frame.isna().iloc[0].any():
            assert "is blank" in window.get_visible_text(driver.panel)
        elif table.isVisible() and table.pages.index == 0:
            assert get_table_columns(table)["Mean"] == pytest.approx(future.get_forecast().mean)
        elif not table.isVisible():
            chart_layers = get_chart_layers(window, Line | Points)
            line = chart_layers.get(future.name) or chart_layers[f"{future.name} (mean)"]
            assert line.y == pytest.approx(future.get_forecast().mean)


def test_cancelled_predictor_forecast_can_be_retried(window):
    window.load_test_project("us_change.csv", CONSUMPTION_SPEC)
    window.context.trigger_action("fill_by_arima")
    window.get_panel("forecast").refresh_now()
    assert window.get_panel("forecast").busy_overlay.text() == "Projecting Income…"
    window.controller.cancel_tasks()
    window.wait_until_idle()
    window.click_widget("Try again", window.get_panel("forecast"))
    window.wait_until_idle()
    assert "projecting Income and Savings" in window.get_visible_text(window.get_panel("forecast"))


def test_grid_chart_and_totals_support_horizon_5000(window):
    window.load_test_project("vic_elec_daily.csv", "log(Demand) ~ Temperature + Day_Type", horizon=5000)
    driver = ScenarioGridDriver(window)
    driver.click_cell("Temperature", 4999)
    driver.type_text("40\n")
    assert get_chart_layers(window, Line)["Baseline (mean)"].y.argmax() == 4999
    panel = window.show_panel("table")
    window.click_widget("Totals", panel)
    window.wait_until_idle()
    assert sum(get_table_columns(panel)["Total (mean)"]) == pytest.approx(
        get_chart_layers(window, Line)["Baseline (mean)"].y.sum()
    )
