import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

from tsdesk.evaluation.settings import BacktestSettings
from tsdesk.forecasting.scenario import FillRule, Scenario

HEAT_WAVE = Scenario("Heat wave").replace_rule("Temperature", FillRule("constant", 30.0))
MODELS = (("Adverts", "Sales ~ Adverts"), ("Seasons", "Sales ~ season()"))


def get_errors(view):
    columns = {column.name: column.values for column in view.table.columns}
    return dict(zip(columns["Model"], columns["RMSE"], strict=True))


def get_starred(window):
    """Return the bold model's name, and the reason under the table."""
    panel = window.get_panel("models")
    (row_index,) = panel.view.table.bold_rows
    return panel.view.rows[row_index].entry.name, panel.choice_label.text()


def click_backtest_option(window, text):
    window.click_widget("More backtest settings")
    window.click_menu_item(text, menu=QApplication.activePopupWidget())
    window.wait_until_idle()


def test_table_shows_the_backtest_error_and_why_a_model_is_starred(window, advertising_file):
    window.load_test_project(advertising_file(), *MODELS, backtest=BacktestSettings())
    view = window.show_panel("models").view
    errors = get_errors(view)
    assert list(errors) == ["Adverts", "Seasons"] and errors["Seasons"] < 0.9 * errors["Adverts"]
    assert get_starred(window) == ("Seasons", "Lowest error 12 months ahead")
    assert errors.items() <= get_errors(window.show_panel("backtest").table).items()

    window.click_row(view, 0)
    window.click_menu_item("Model", "Use in the report")
    window.wait_until_idle()
    assert get_starred(window) == ("Adverts", "Your choice")
    window.click_menu_item("Model", "Let the best model be in the report")
    window.wait_until_idle()

    click_backtest_option(window, "Choose the report's model by the backtest")
    assert get_starred(window) == ("Adverts", "Lowest AICc") and get_errors(view) == errors
    click_backtest_option(window, "Turn the backtest off")
    assert "RMSE" not in [column.name for column in view.table.columns]
    window.click_widget("Run the backtest")
    window.wait_until_idle()
    assert get_starred(window) == ("Seasons", "Lowest error 12 months ahead")


def test_star_is_provisional_while_the_backtest_runs_or_is_stopped(window, advertising_file):
    window.load_test_project(advertising_file(), *MODELS, backtest=BacktestSettings())
    window.controller.select_models([])
    panel = window.show_panel("models")
    box = window.show_panel("backtest").numbers["origins"]
    box.selectAll()
    window.qtbot.keyClicks(box, "9\r")
    panel.refresh_now()
    assert get_starred(window) == ("Adverts", "Lowest AICc while the backtest runs")
    assert window.controller.current_model.name == "Seasons"
    window.controller.cancel_tasks()
    window.wait_until_idle()
    assert get_starred(window) == ("Adverts", "Lowest AICc, as the backtest was stopped")
    window.press_key_sequence("F9")
    window.wait_until_idle()
    assert get_starred(window) == ("Seasons", "Lowest error 12 months ahead")


@pytest.fixture
def heat_file(tmp_path):
    """Daily demand that responds to temperature with a delay. ARIMA errors then underestimate a hot spell's effect."""
    random = np.random.default_rng(0)
    temperature = pd.Series(22 + 8 * np.sin(np.arange(400) / 15) + random.normal(0, 1, 400))
    demand = 1000 + 50 * temperature.ewm(alpha=0.3).mean() + random.normal(0, 2, 400)
    frame = pd.DataFrame({"Demand": demand, "Temperature": temperature})
    frame.set_axis(pd.date_range("2020-01-01", periods=400, name="Date")).round(2).to_csv(tmp_path / "heat.csv")
    return tmp_path / "heat.csv"


def test_remedy_that_forecasts_worse_is_announced_and_does_not_take_the_report(window, heat_file):
    window.load_test_project(
        heat_file,
        ("Heat", "Demand ~ Temperature"),
        horizon=60,
        backtest=BacktestSettings(origins=5),
        scenarios=(HEAT_WAVE,),
    )
    assert "With “Add ARIMA errors” it forecasts worse 60 days ahead" in window.get_visible_text(
        window.show_panel("details")
    )
    window.click_widget("Add ARIMA errors")
    window.wait_until_idle()
    assert list(get_errors(window.get_panel("models").view)) == ["Heat, ARIMA errors", "Heat"]
    assert get_starred(window) == ("Heat", "Lowest error 60 days ahead")
    assert not window.get_panel("models").view.horizontalScrollBar().maximum()
    banner_text = window.context.banner.text()
    assert "It forecasts worse 60 days ahead" in banner_text and "The report uses “Heat”." in banner_text
    window.click_widget("Remove it")
    assert [model.name for model in window.controller.project.models] == ["Heat"]


def test_suggest_asks_whether_a_predictor_is_planned(window, campaign_file):
    window.load_test_project(campaign_file, horizon=6)
    window.click_menu_item("Model", "Suggest models")
    window.wait_until_idle()
    assert "Is Adverts planned or known in advance?" in window.context.banner.text()
    assert not window.controller.project.adjustments.known
    window.click_widget("Yes, mark as known")
    window.wait_until_idle()
    assert window.controller.project.adjustments.known == ("Adverts",)
    assert window.controller.results.leading_fit.spec.columns == ("Adverts",)
    assert get_starred(window)[1] == "Suggested"
    assert "Enter your plan for Adverts" in window.context.banner.text()
