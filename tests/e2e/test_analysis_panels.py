import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QSpinBox

US_SPEC = "Consumption ~ Income + Production + Savings + Unemployment"


def show_page(window, page, key="details"):
    panel = window.show_panel(key)
    window.click_widget(page, panel)
    window.wait_until_idle()
    return panel


def get_column_values(view, name):
    return next(column.values for column in view.table.columns if column.name == name)


def get_specs(window):
    return [model.spec for model in window.controller.project.models]


def test_autocorrelated_ols_residuals_suggest_arima_errors(window):
    window.load_test_project("us_change.csv", US_SPEC)
    window.click_widget("Add ARIMA errors", window.show_panel("details"))
    assert get_specs(window) == [US_SPEC, f"ARIMA({US_SPEC})"]


def test_equation_wraps_only_between_factors(window):
    window.load_test_project("us_change.csv", "ARIMA(Consumption ~ 0 + Income + pdq(2, 1, 2) + PDQ(0, 0, 0))")
    factors = re.findall(r"\(1.*?\)", window.show_panel("details").page.equation.text())
    assert len(factors) == 3 and not any(" " in factor for factor in factors)


def test_predictors_are_listed_before_arma_terms(window):
    window.load_test_project("us_change.csv", "ARIMA(Consumption ~ 0 + Income + pdq(1, 0, 1) + PDQ(0, 0, 0))")
    view = show_page(window, "Coefficients").page.table.view
    coefficients = window.controller.get_fit(window.controller.current_model).summary()["coefficients"]
    assert get_column_values(view, "Term") == ["Income", "ar1", "ma1"]
    assert get_column_values(view, "Estimate") == [coefficients[name]["estimate"] for name in ("Income", "ar1", "ma1")]


def test_overview_includes_qq_plot_in_a_large_window(window):
    window.load_test_project("us_change.csv", US_SPEC)
    panel = window.show_panel("diagnostics")
    assert [chart.title for chart in panel.grid.charts] == ["Over time", "ACF", "Histogram"]
    window.resize(1920, 1000)
    window.wait_until_idle()
    assert [chart.title for chart in panel.grid.charts] == ["Over time", "ACF", "Histogram", "Q-Q plot"]


def test_suggested_specs_are_added_as_new_models(window):
    window.load_test_project("air_passengers.csv", "Passengers ~ trend() + season()")
    details = window.show_panel("details")
    assert "Residuals are still autocorrelated (Ljung-Box p < 0.001)" in window.get_visible_text(details)
    window.click_widget("Also: growing variance, not normal", details)
    window.wait_until_idle()
    window.click_widget("Take the log", details)
    window.wait_until_idle()
    assert "log(Passengers) = " in window.get_visible_text(details)
    window.click_widget("Add ARIMA errors", details)
    window.wait_until_idle()
    assert get_specs(window)[1:] == [f"{family}(log(Passengers) ~ trend() + season())" for family in ("TSLM", "ARIMA")]
    assert window.controller.current_model.name == "Model 1, log, ARIMA errors"
    assert list(window.controller.results.rankings[0].entries) == [3, 2, 1]
    window.controller.select_models([2])
    window.wait_until_idle()
    window.click_widget("Add ARIMA errors", details)
    assert len(get_specs(window)) == 3 and window.controller.current_model.id == 3
    window.press_key_sequence("Ctrl+Z")
    assert len(get_specs(window)) == 2


def test_covariance_type_selection_and_coefficient_interpretation(window, reference):
    window.load_test_project("us_change.csv", US_SPEC)
    page, expected = show_page(window, "Coefficients").page, reference("diagnostics")["us_tslm"]
    view = page.table.view
    assert get_column_values(view, "VIF")[1:] == pytest.approx(list(expected["vif"].values()))
    window.select_combo_item(page.errors, "HC3")
    assert get_column_values(view, "SE") == pytest.approx(list(expected["std_error_HC3"].values()))
    window.select_combo_item(page.errors, "Newey-West")
    assert page.lags.value() == 4
    assert get_column_values(view, "SE") == pytest.approx(list(expected["std_error_newey_west_lag_4"].values()))
    previous_std_error = get_column_values(view, "SE")[1]
    window.qtbot.keyClick(page.lags, Qt.Key.Key_Up)
    window.wait_until_idle()
    assert get_column_values(view, "SE")[1] != previous_std_error
    window.click_row(view, 1)
    assert page.table.description.text() == "For a rise of 1 in Income, Consumption is 0.741 higher."
    show_page(window, "Fit")
    assert ["AICc", "-456.14"] in window.get_panel("details").page.table.view.table.format_rows()


def test_selected_models_are_compared_in_columns(window):
    window.load_test_project("us_change.csv", ("Small", "Consumption ~ Income"), ("Full", US_SPEC))
    details = window.show_panel("details")
    window.controller.select_models([1, 2])
    window.wait_until_idle()
    rows = details.page.table.view.table.format_rows()
    assert [row[:3] for row in rows[1:3]] == [["Income", "0.2718", "0.7406"], ["Production", "", "0.04717"]]
    window.controller.select_models([1])
    window.wait_until_idle()
    assert "Equation" in window.get_visible_text(details)


def test_search_candidate_can_be_added_as_a_model(window):
    window.load_test_project("insurance.csv", "ARIMA(Quotes ~ TVadverts)")
    page = show_page(window, "Search").page
    assert "KPSS" in window.get_visible_text(page)
    label, aicc = (get_column_values(page.table, name)[1] for name in ("Model", "AICc"))
    window.click_row(page.table, 1)
    window.click_widget("Add as a model", page)
    window.wait_until_idle()
    added_fit = window.controller.get_fit(window.controller.current_model)
    assert len(get_specs(window)) == 2 and added_fit.label == f"ARIMA{label}"
    assert added_fit.summary()["AICc"] == pytest.approx(aicc, abs=0.05)


def test_every_plot_renders_for_innovation_and_regression_residuals(window):
    window.load_test_project("us_change.csv", "ARIMA(Consumption ~ Income + pdq(1,0,2) + PDQ(0,0,0))")
    panel = window.show_panel("diagnostics")
    assert panel.headline.text().startswith("No autocorrelation")
    show_page(window, "Regression", "diagnostics")
    assert panel.headline.text().startswith("Autocorrelated")
    titles = []
    for view_index in range(2, panel.view.count()):
        window.select_combo_item(panel.view, panel.view.itemText(view_index))
        titles.append(panel.chart.chart.title)
    assert {"Inverse roots", "PACF of regression residuals", "Regression residuals against Savings"} <= set(titles)
    assert len(set(titles)) == 12 and panel.view.currentText() == "Against Unemployment (not used)"
    window.add_models("Consumption ~ Income")
    assert not panel.kind.isVisible() and panel.chart.chart.title == "Residuals against Unemployment"


def test_ljung_box_parameters_are_editable_and_results_copyable(window):
    window.load_test_project("us_change.csv", US_SPEC)
    panel = window.show_panel("diagnostics")
    window.select_combo_item(panel.view, "Tests")
    assert "17.1 on 8 df, p = 0.029" in window.get_visible_text(panel)
    window.submit_value(panel.tests.lags, 14)
    assert "21.8 on 14 df, p = 0.083" in window.get_visible_text(panel)
    window.submit_value(panel.tests.parameter_count_box, 4)
    assert "21.8 on 10 df, p = 0.016" in window.get_visible_text(panel)
    window.click_widget("Copy the tests", panel)
    assert "14 lags, 10 df" in QApplication.clipboard().text()
    show_page(window, "Back to the usual lags and degrees of freedom", "diagnostics")
    assert (panel.tests.lags.value(), panel.tests.parameter_count_box.value()) == (8, 0)


def test_residual_context_menu_adds_an_intervention(window):
    window.load_test_project("us_change.csv", US_SPEC)
    panel = window.show_panel("diagnostics")
    window.select_combo_item(panel.view, "Over time")
    menu = window.request_context_menu(
        panel.chart.canvas, panel.chart.to_pixel_position(np.datetime64("1995-01-01"), 0)
    )
    item_text = next(action.text() for action in menu.actions() if action.text().startswith("Add a step at 199"))
    window.click_menu_item(item_text, menu=menu)
    assert get_specs(window)[1].endswith(f'+ step("{item_text[-7:]}"))')


def test_insufficient_data_shows_a_message(window):
    window.load_test_project(
        pd.DataFrame({"Month": pd.date_range("2020-01", periods=5, freq="MS"), "y": [3.0, 1, 4, 1, 5]}), "MEAN(y)"
    )
    for key in ("details", "diagnostics"):
        assert "With 5 scored rows, there are too few degrees of freedom" in window.get_visible_text(
            window.show_panel(key)
        )
    show_page(window, "Seasonally adjusted", "components")
    assert "no season to take out" in window.get_visible_text(window.get_panel("components"))


def test_exploration_views_work_without_a_model(window):
    window.load_test_project("vic_elec_daily.csv")
    panel = window.show_panel("explore")

    def show_view(name):
        item = panel.views.findItems(name, Qt.MatchFlag.MatchExactly)[0]
        position = panel.views.visualItemRect(item).center()
        window.qtbot.mouseClick(panel.views.viewport(), Qt.MouseButton.LeftButton, pos=position)
        window.wait_until_idle()
        return window.get_visible_text(panel)

    assert "365 values from 165.6 to 346.7" in window.get_visible_text(panel)
    assert "lowest on Sun" in show_view("Seasonal plot")
    window.select_combo_item(panel.seasonality_picker, "By year")
    assert "highest in Jul" in show_view("Subseries plot")
    assert "7 days (the week" in show_view("Periodogram")
    assert "the season's 0.7" in show_view("Decomposition")
    assert "Demand against Temperature" in show_view("Scatter plot")
    window.select_combo_item(panel.colour, "By Day_Type")
    assert list(panel.chart.legend.entries) == ["Holiday", "Weekday", "Weekend"]
    assert "Cross-correlation of Demand with Temperature" in show_view("Cross-correlation")
    window.select_combo_item(panel.difference, "Seasonal difference")
    assert "PACF of Demand, seasonal difference" in show_view("ACF and PACF")
    show_view("Stationarity")
    assert list(get_column_values(panel.table, "Column")) == ["Demand", "Temperature"]


def test_user_error_keeps_controls_visible(window):
    window.load_test_project("us_change.csv")
    panel = window.show_panel("explore")
    window.qtbot.keyClick(panel.log, Qt.Key.Key_Space)
    window.wait_until_idle()
    assert "Consumption is zero or negative in 1970 Q4" in window.get_visible_text(panel) and panel.log.isVisible()
    window.qtbot.keyClick(panel.log, Qt.Key.Key_Space)
    window.wait_until_idle()
    assert panel.chart.isVisible()


def test_components_update_with_the_horizon(window):
    window.load_test_project("us_change.csv", "Consumption ~ trend() + season() + Income", horizon=4)
    panel = window.show_panel("components")
    assert [chart.title for chart in panel.grid.charts] == ["Consumption and its trend", "Season", "Income", "Residual"]
    show_page(window, "Seasonally adjusted", "components")
    assert panel.chart.chart.title == "Consumption, seasonally adjusted"
    show_page(window, "Table", "components")
    assert panel.table.table.format_rows()[-1][0] == "2020 Q2" and len(panel.table.table.bold_rows) == 4
    window.submit_value(
        next(box for box in window.findChildren(QSpinBox) if "horizon" in box.accessibleName().lower()), 6
    )
    assert panel.table.table.format_rows()[-1][0] == "2020 Q4"
