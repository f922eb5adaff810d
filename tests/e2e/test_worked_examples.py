"""The four textbook examples, from the file dialog to the displayed values."""

import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tsdesk.presentation.chart_spec import Line
from tsdesk.ui.tables import TableView

PREDICTORS = "Income + Production + Savings + Unemployment"


def start_project(window, path, horizon, *specs):
    window.answer_file_dialog(path)
    window.click_widget("Open a spreadsheet…")
    window.wait_until_idle()
    window.submit_value(window.toolbar.horizon, horizon)
    for spec in specs:
        add_model(window, spec)


def add_model(window, spec):
    window.press_key_sequence("Ctrl+N")
    window.enter_spec(spec)


def get_fit_statistics(window):
    details = window.show_panel("details")
    window.click_widget("Fit", details)
    window.wait_until_idle()
    (table,) = (view.table for view in details.findChildren(TableView) if view.isVisible())
    return {row[0]: row[1] for row in table.format_rows()}


def get_ranked_specs(window):
    names = window.show_panel("models").view.table.columns[0].values
    return [next(model.spec for model in window.controller.project.models if model.name == name) for name in names]


def paste_future(window, column, values):
    grid = window.show_panel("scenarios").grid
    first_index = grid.cells.index(grid.cells.actual_row_count, grid.cells.names.index(column))
    grid.scrollTo(first_index)
    window.qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=grid.visualRect(first_index).center())
    QApplication.clipboard().setText("\n".join(map(str, values)))
    window.press_key_sequence("Ctrl+V")
    window.wait_until_idle()


def rename_scenario(window, name):
    window.click_menu_item("Scenario", "Rename scenario…")
    window.qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None)
    window.qtbot.keyClicks(QApplication.activeModalWidget().focusWidget(), f"{name}\r")
    window.wait_until_idle()


def get_forecast_lines(window):
    return {line.label: line.y for line in window.show_panel("forecast").chart.chart.layers if isinstance(line, Line)}


def test_consumption_fit_statistics_match_reference(window, data_file):
    start_project(window, data_file("us_change.csv"), 8, f"TSLM(Consumption ~ {PREDICTORS})")
    fit_statistics = get_fit_statistics(window)
    assert [fit_statistics[name] for name in ("Adjusted R²", "Leave-one-out CV", "AICc")] == [
        "0.7635",
        "0.1039",
        "-456.14",
    ]
    add_model(window, f"ARIMA(Consumption ~ 0 + {PREDICTORS} + pdq(0,1,2) + PDQ(0,0,0))")
    fit_statistics = get_fit_statistics(window)
    assert [fit_statistics[name] for name in ("Log likelihood", "AICc")] == ["-47.13", "108.86"]
    assert [row[1] for row in window.get_panel("models").view.table.format_rows()] == ["106.00", "108.86"]


def test_electricity_scenario_difference_matches_reference(window, data_file, tmp_path):
    pd.read_csv(data_file("vic_elec_daily.csv"), parse_dates=["Date"]).to_excel(tmp_path / "demand.xlsx", index=False)
    spec = 'ARIMA(Demand ~ Temperature + I(Temperature^2) + (Day_Type == "Weekday"))'
    start_project(window, tmp_path / "demand.xlsx", 14, spec)
    assert float(get_fit_statistics(window)["AICc"].replace(",", "")) <= 2433.3
    paste_future(window, "Temperature", [26] * 14)
    rename_scenario(window, "26 degrees")
    window.click_widget("Add a copy of this scenario")
    rename_scenario(window, "Heat wave")
    paste_future(window, "Temperature", [26] * 4 + [41] * 3)
    difference = get_forecast_lines(window)["Heat wave"] - get_forecast_lines(window)["26 degrees"]
    # fable's coefficients are -7.614 for Temperature and 0.181 for its square.
    assert difference == pytest.approx([0] * 4 + [-7.614 * 15 + 0.181 * (41**2 - 26**2)] * 3 + [0] * 7, abs=0.2)

    window.click_widget("Export report")
    window.wait_until_idle()
    window.answer_file_dialog(tmp_path / "demand.pdf")
    window.click_widget("Export…", parent=QApplication.activeModalWidget())
    window.wait_until_idle()
    first_page = PdfReader(tmp_path / "demand.pdf").pages[0].extract_text()
    assert "26 degrees" in first_page and "Heat wave" in first_page


def test_advertising_lag_selection_and_forecast_match_reference(window, data_file):
    specs = [f"ARIMA(Quotes ~ lag(TVadverts, 0:{max_lag}) + pdq(d = 0))" for max_lag in (0, 2, 3, 1)]
    start_project(window, data_file("insurance.csv"), 20, *specs)
    assert get_ranked_specs(window)[0] == specs[-1]
    paste_future(window, "TVadverts", [8] * 20)
    forecast = get_forecast_lines(window)["Baseline (mean)"]
    # fable's forecast settles at 13.34.
    assert (len(forecast), forecast[-1]) == (20, pytest.approx(13.34, abs=0.1))


def test_cafe_fourier_order_ranking_matches_reference(window, data_file):
    specs = [f"ARIMA(log(Turnover) ~ fourier(K = {k}) + PDQ(0,0,0))" for k in range(1, 7)]
    start_project(window, data_file("aus_cafe.csv"), 24, *specs)
    assert set(get_ranked_specs(window)[:2]) == set(specs[4:]) and get_ranked_specs(window)[2:] == specs[3::-1]
