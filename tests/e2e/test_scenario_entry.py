"""Dated pastes, relative changes and units in the scenario grid, by mouse and keyboard."""

import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication

from tsdesk.ui.widgets.number_field import NumberField

from .scenario_grid import SHIFT, ScenarioGridDriver, activate_window, submit_dialog, wait_for_dialog


@pytest.fixture
def shop_grid(window, tmp_path):
    """Monthly data to January 2025, which ends with a Price of 25.11, a Discount of 10% and Hours of 7:30."""
    rng = np.random.default_rng(0)
    price, discount = [*rng.uniform(20, 30, 35).round(2), 25.11], [*rng.integers(0, 25, 35), 10]
    columns = {
        "Month": pd.date_range(end="2025-01", periods=36, freq="MS").strftime("%d/%m/%Y"),
        "Sales": (1000 - 10 * np.array(price) + 20 * np.array(discount) + rng.normal(size=36)).round(1),
        "Price": price,
        "Discount": [f"{value}%" for value in discount],
        "Hours": [*(f"{hours}:15" for hours in rng.integers(5, 40, 35)), "7:30"],
    }
    pd.DataFrame(columns).to_csv(path := tmp_path / "shop.csv", index=False)
    window.load_test_project(path, "Sales ~ Price + Discount + Hours", horizon=5)
    driver = ScenarioGridDriver(window)
    for name in ("Price", "Discount", "Hours"):
        driver.select_rule(name, "Last value")
    activate_window(window)
    return driver


def test_relative_change_and_formula(window, shop_grid, monkeypatch):
    shop_grid.click_cell("Price", 0)
    shop_grid.type_text("=25.11*1.05\n-5%\n=1/0\n")
    assert "Price in 2025-04" in window.get_visible_text(shop_grid.panel)
    assert shop_grid.get_cell_texts("Price", 3) == ["26.37", "23.85", "25.11"]
    shop_grid.click_cell("Price", 1)
    shop_grid.click_cell("Price", 3, SHIFT)
    shop_grid.type_text("+5%")
    window.press_key_sequence("Ctrl+Return")
    assert shop_grid.get_cell_texts("Price", 5) == ["26.37", "25.05", "26.37", "26.37", "25.11"]
    window.press_key_sequence("Ctrl+Z")
    assert shop_grid.get_values("Price", 3) == [26.3655, 23.8545, 25.11]
    monkeypatch.setattr(QLocale, "system", lambda: QLocale("de_DE"))
    shop_grid.click_cell("Price", 3)
    shop_grid.type_text("=25,11*1,05\n")
    shop_grid.paste_text("+5%")
    assert shop_grid.get_cell_texts("Price", 2, first_step=3) == ["26,37", "26,37"]


def test_percentages_and_durations_are_typed_shown_and_copied_in_their_units(window, shop_grid):
    shop_grid.click_cell("Discount", 0)
    shop_grid.type_text("12%\n+=5%\n+5%\n")
    assert "ambiguous" in window.get_visible_text(shop_grid.panel)
    shop_grid.click_cell("Hours", 0)
    shop_grid.type_text("8:15\n+=1:00\n")
    assert shop_grid.get_cell_texts("Discount", 4, first_step=-1) == ["10%", "12%", "15%", "10%"]
    assert shop_grid.get_cell_texts("Hours", 3) == ["8:15", "8:30", "7:30"]
    shop_grid.click_cell("Discount", 0)
    shop_grid.click_cell("Hours", 1, SHIFT)
    window.press_key_sequence("Ctrl+C")
    assert QApplication.clipboard().text() == "12%\t8:15\n15%\t8:30\n"
    shop_grid.click_cell("Discount", 3)
    window.press_key_sequence("Ctrl+V")
    assert (shop_grid.get_values("Discount", 5)[3:], shop_grid.get_values("Hours", 5)[3:]) == ([12, 15], [8.25, 8.5])
    shop_grid.select_rule("Discount", "Constant…")
    submit_dialog(window, "=15%/2")
    assert shop_grid.get_values("Discount", 1) == [7.5]
    assert shop_grid.get_source_text("Discount") == "Held at 7.5%"


def test_pasted_range_of_relative_changes_is_rejected(window, shop_grid):
    for text in ("+5%\n+6%\n", "2025-02\t+5%\n2025-03\t+6%\n"):
        shop_grid.click_cell("Price", 0)
        shop_grid.paste_text(text)
        assert "could be a value of Price or a change" in window.get_visible_text(shop_grid.panel)
        assert shop_grid.get_values("Price", 2) == [25.11, 25.11]


def test_percentages_in_rule_fields_and_goal_seek(window, shop_grid):
    window.click_menu_item("Scenario", "New scenario")
    window.wait_until_idle()
    for name, expected_value, expected_rule in (("Price", 27.621, "10%"), ("Discount", 20, "10 percentage points")):
        rule_dialog = shop_grid.select_rule(name, "Another scenario…")
        window.submit_value(rule_dialog.findChild(NumberField), "10%")
        activate_window(window)
        assert shop_grid.get_values(name, 1) == pytest.approx([expected_value])
        assert shop_grid.get_source_text(name) == f"Baseline + {expected_rule}"
    window.click_menu_item("Scenario", "Goal seek…")
    goal_dialog = wait_for_dialog(window)
    window.select_combo_item(goal_dialog.predictor_picker, "Discount")
    window.submit_value(goal_dialog.target_field, "=5*1000")
    assert re.search(r"Hold Discount at -?[\d.]+% in every month", window.get_visible_text(goal_dialog))


def test_dated_paste_keeps_omitted_periods_and_offers_interpolation(window, shop_grid):
    shop_grid.click_cell("Price", 0)
    shop_grid.paste_text("1/05/2025\t28\n1/03/2025\t26\n")
    assert shop_grid.get_values("Price", 5) == [25.11, 26, 25.11, 28, 25.11]
    window.click_widget("Interpolate")
    assert shop_grid.get_values("Price", 5) == [25.11, 26, 27, 28, 25.11]
    shop_grid.click_cell("Price", 0)
    shop_grid.paste_text("2024-01\t1\n2024-02\t2\n")
    assert "before the forecast" in window.get_visible_text()
    shop_grid.paste_text("2025 Q2\t24\n")
    assert shop_grid.get_values("Price", 5) == [25.11, 26, 27, 28, 25.11]
    window.click_widget("Repeat in each month")
    assert shop_grid.get_values("Price", 5) == [25.11, 26, 24, 24, 24]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_hourly_weather_pasted_into_half_hourly_data(window, tmp_path, separator):
    times = pd.date_range(end="2014-12-31 23:30", periods=200, freq="30min")
    temperature = np.random.default_rng(0).uniform(10, 30, 200).round(1)
    frame = pd.DataFrame({"Time": times.strftime("%d/%m/%Y %H:%M"), "Load": 3 * temperature, "Heat": temperature})
    frame.to_csv(path := tmp_path / "load.csv", index=False)
    window.load_test_project(path, "Load ~ Heat", horizon=6)
    driver = ScenarioGridDriver(window)
    driver.click_cell("Heat", 3)
    driver.paste_text("".join(f"1/01/2015{separator}{hour}:00\t{value}\n" for hour, value in enumerate([20, 22, 21])))
    assert driver.get_values("Heat", 6) == [20, 21, 22, 21.5, 21, 21]
    assert "interpolated" in window.get_visible_text()
