import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tsdesk.presentation.chart_spec import Band, Line

US_SPEC = "TSLM(Consumption ~ Income + Production + Savings + Unemployment)"


def get_rows_by_name(view):
    columns = view.table.columns
    return {
        name: {column.name: column.values[row_index] for column in columns}
        for row_index, name in enumerate(columns[0].values)
    }


def click_and_wait(window, text, panel):
    window.click_widget(text, parent=panel)
    window.wait_until_idle()


def test_holdout_accuracy_ex_post_and_ex_ante(window, reference):
    window.load_test_project("us_change.csv", ("Four", US_SPEC))
    panel = window.show_panel("backtest")
    click_and_wait(window, "Run the backtest", panel)
    assert set(get_rows_by_name(panel.table)) == {"Four", "Naive", "Seasonal naive"}
    click_and_wait(window, "Hold-out", panel)
    window.submit_value(panel.numbers["horizon"], 14)
    expected = reference("diagnostics")["us_tslm"]["holdout_from_2016_Q1"]
    row = get_rows_by_name(panel.table)["Four"]
    assert row["RMSE ex post"] == pytest.approx(expected["RMSE"])
    assert row["RMSE"] > 1.5 * expected["RMSE"]
    assert "Ex ante" in panel.caption.text()

    click_and_wait(window, "Ex post", panel)
    assert get_rows_by_name(panel.table)["Four"]["MASE"] == pytest.approx(expected["MASE"])
    model_row = {column.name: column.values[0] for column in window.get_panel("models").view.table.columns}
    assert model_row["RMSE ex post"] == pytest.approx(expected["RMSE"])
    click_and_wait(window, "Past forecasts", panel)
    assert [layer.label for layer in panel.chart.chart.layers if isinstance(layer, Band)] == [
        "80% interval",
        "95% interval",
    ]


def test_rolling_origin_accuracy_by_horizon(window, reference):
    window.load_test_project("aus_beer.csv", ("Seasons", "Beer ~ trend() + season()"))
    window.click_menu_item("Model", "Backtest")
    window.wait_until_idle()
    panel = window.get_panel("backtest")
    for field, value in (("horizon", 4), ("step", 1), ("origins", 31)):
        window.submit_value(panel.numbers[field], value)
    expected = [row["RMSE"] for row in reference("diagnostics")["beer_season_rolling_origin_first_40_rows_step_1"]]
    click_and_wait(window, "Horizon table", panel)
    assert [row["RMSE"] for row in get_rows_by_name(panel.steps).values()] == pytest.approx(expected)
    click_and_wait(window, "By horizon", panel)
    lines = {layer.label: layer.y for layer in panel.chart.chart.layers}
    assert set(lines) == {"Seasons", "Naive", "Seasonal naive"}
    assert lines["Seasons"] == pytest.approx(expected)
    click_and_wait(window, "Past forecasts", panel)
    assert sum(isinstance(layer, Line) and layer.label == "Seasons" for layer in panel.chart.chart.layers) == 31
    assert not panel.mode.isVisible()


def test_panel_updates_after_edits_invalid_settings_and_cancellation(window, qtbot):
    window.load_test_project("insurance.csv", ("Mean", "MEAN(Quotes)"))
    window.press_key_sequence("Ctrl+B")
    window.wait_until_idle()
    panel = window.get_panel("backtest")
    window.submit_value(panel.numbers["origins"], 400)
    assert "exceeds the maximum of" in panel.notice.text()
    assert not panel.table.isVisible()
    click_and_wait(window, "Use the usual settings", panel)

    window.add_models(("Greedy", "Quotes ~ lag(TVadverts, 0:17)"))
    assert get_rows_by_name(panel.table)["Greedy"]["Note"].startswith("Not available")
    position = panel.table.visualRect(
        panel.table.model().index(list(get_rows_by_name(panel.table)).index("Mean"), 0)
    ).center()
    qtbot.mouseClick(panel.table.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert window.controller.current_model.name == "Mean"

    window.click_widget("Hold-out", parent=panel)
    panel.refresh_now()
    window.controller.cancel_tasks()
    window.wait_until_idle()
    assert "stopped" in panel.notice.text()
    click_and_wait(window, "Carry on", panel)
    assert get_rows_by_name(panel.table)["Mean"]["RMSE"] > 0

    window.click_widget("More backtest settings")
    window.click_menu_item("Keep the orders and lambda", menu=QApplication.activePopupWidget())
    window.wait_until_idle()
    assert "chosen on the whole history" in panel.caption.text()


def test_past_forecasts_chart_is_visible_only_in_a_large_window(window):
    window.resize(1366, 640)
    window.load_test_project("air_passengers.csv", ("Mean", "MEAN(Passengers)"))
    window.click_menu_item("Model", "Backtest")
    panel = window.show_panel("backtest")
    assert panel.table.isVisible() and not panel.chart.isVisible()
    window.resize(1920, 1000)
    window.wait_until_idle()
    assert panel.chart.isVisible() and "Mean" in [layer.label for layer in panel.chart.chart.layers]
    assert panel.table.verticalScrollBar().maximum() == 0


def test_undo_in_a_spin_box_reverts_the_setting(window):
    window.load_test_project("air_passengers.csv", "MEAN(Passengers)")
    window.press_key_sequence("Ctrl+B")
    box = window.show_panel("backtest").numbers["origins"]
    box.setFocus()
    window.submit_value(box, 3)
    window.press_key_sequence("Ctrl+Z")
    window.wait_until_idle()
    assert window.controller.project.backtest.origins is None and box.value() == 10
