import pytest
from PySide6.QtCore import Qt

from tsdesk.models.base import FittedModel
from tsdesk.ui.dialogs.response import ResponseDialog
from tsdesk.ui.dialogs.search import SearchDialog


def get_model_names(window):
    return [model.name for model in window.controller.project.models]


def test_suggest_adds_candidates_and_selects_the_recommendation(window):
    window.load_test_project("air_passengers.csv")
    window.click_widget("Suggest models")
    window.wait_until_idle()
    controller = window.controller
    assert {"Naive", "Seasonal naive", "Exponential smoothing", "ARIMA", "Harmonic regression"} < set(
        get_model_names(window)
    )
    assert all(isinstance(controller.get_fit(model), FittedModel) for model in controller.project.models)
    assert controller.current_model.name == "Average"
    assert controller.project.chosen == controller.current_model.id
    assert window.context.banner.text().startswith("Average is recommended for Passengers: ")

    initial_models = controller.project.models
    window.click_widget("Suggest models")
    window.wait_until_idle()
    assert controller.project.models == initial_models
    window.press_key_sequence("Ctrl+Z")
    assert not controller.project.models


def test_another_column_replaces_the_suggestions(window, qtbot):
    window.load_test_project("us_change.csv")
    window.click_widget("Suggest models")
    window.wait_until_idle()
    assert "Dynamic regression" in get_model_names(window)
    window.click_widget("Another column…")
    dialog = window.findChild(ResponseDialog)
    qtbot.keyClicks(dialog.response, "Unem")
    dialog.horizon.selectAll()
    qtbot.keyClicks(dialog.horizon, "3")
    window.click_widget("Suggest", parent=dialog)
    window.wait_until_idle()
    assert {fit.spec.response for fit in window.controller.results.fits.values()} == {"Unemployment"}
    assert window.controller.project.horizon == 3


def test_stale_suggestion_is_discarded_after_the_dataset_changes(window):
    window.load_test_project("air_passengers.csv")
    window.click_widget("Suggest models")
    window.load_test_project("insurance.csv")
    assert not get_model_names(window)
    assert not window.context.banner.text()


def test_cancel_stops_the_suggestion(window):
    window.load_test_project("air_passengers.csv")
    window.click_widget("Suggest models")
    window.controller.cancel_tasks()
    window.wait_until_idle()
    assert not get_model_names(window)
    assert not window.context.banner.text()


@pytest.mark.parametrize(
    ("file_name", "spec", "menu_item", "count", "expected_best"),
    [
        ("us_change.csv", "Consumption ~ Income", "Predictors…", 16, "Income + Production + Savings + Unemployment"),
        ("insurance.csv", "ARIMA(Quotes ~ TVadverts + pdq(d = 0))", "Lags…", 5, "TVadverts lags 0 to 1"),
        ("aus_beer.csv", "Beer ~ trend() + season()", "Fourier terms…", 2, "K = 2"),
        ("air_passengers.csv", "Passengers ~ trend() + season()", "Transform…", 4, "Logarithm"),
    ],
)
def test_search_ranks_candidates_and_adds_the_best(window, file_name, spec, menu_item, count, expected_best):
    window.load_test_project(file_name, spec)
    window.click_menu_item("Model", "Search", menu_item)
    window.wait_until_idle()
    dialog = window.findChild(SearchDialog)
    assert len(dialog.view.table) == count
    assert f"All {count} models were tried" in dialog.status.text()
    window.click_widget("Add to the models", parent=dialog)
    assert window.controller.current_model.name == expected_best
    assert isinstance(window.controller.get_fit(window.controller.current_model), FittedModel)


def test_multiple_candidates_can_be_added(window, qtbot):
    window.load_test_project("us_change.csv", "Consumption ~ trend()")
    window.click_menu_item("Model", "Search", "Predictors…")
    window.wait_until_idle()
    view = (dialog := window.findChild(SearchDialog)).view
    for row, modifier in ((1, Qt.KeyboardModifier.NoModifier), (3, Qt.KeyboardModifier.ControlModifier)):
        position = view.visualRect(view.model().index(row, 0)).center()
        qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, position)
    expected_names = [view.table.columns[0].values[row] for row in (1, 3)]
    window.click_widget("Add to the models", parent=dialog)
    assert get_model_names(window)[1:] == expected_names


def test_search_reports_invalid_input_and_can_be_stopped(window):
    window.load_test_project("us_change.csv", "ARIMA(Consumption)")
    window.click_menu_item("Model", "Search", "Lags…")
    assert "no numeric predictor" in window.context.banner.text()
    window.context.trigger_action("search_predictors")
    dialog = window.findChild(SearchDialog)
    window.click_widget("Stop", parent=dialog)
    window.wait_until_idle()
    assert dialog.status.text().startswith("Stopped")
    assert len(dialog.view.table) == 1  # the listed model, whose fit is cached
