"""Add as new keeps the builder's edits visible, and the model table shows each model's terms."""

import pytest
from PySide6.QtWidgets import QApplication

from tsdesk.formula.model_definitions import get_definition

ORIGINAL_SPEC = "Consumption ~ Income"
EDITED_SPEC = "TSLM(Consumption ~ Income + Savings)"


def get_specs(window):
    return [model.spec for model in window.controller.project.models]


def select_family(window, family):
    window.select_combo_item(window.get_panel("spec").builder.family, get_definition(family).title)


@pytest.fixture
def panel(window):
    window.load_test_project("us_change.csv", ORIGINAL_SPEC)
    panel = window.show_panel("spec")
    window.click_widget(panel.builder.add_buttons["Predictor"])
    window.click_menu_item("Savings", menu=QApplication.activePopupWidget())
    window.wait_until_idle()
    return panel


@pytest.mark.parametrize("families", [["ARIMA"], ["MEAN", "ARIMA"]])
def test_predictor_added_before_a_family_change_stays_in_both_models(window, panel, families):
    for family in families:
        select_family(window, family)
    window.click_widget("Add as new")
    window.wait_until_idle()
    assert get_specs(window) == [EDITED_SPEC, "ARIMA(Consumption ~ Income + Savings)"]
    assert window.context.banner.text() == f"Model 1 is {EDITED_SPEC} again. Model 2 is {get_specs(window)[1]}."
    window.click_widget("Take back its earlier edits too")
    window.wait_until_idle()
    columns = {column.name: column.values for column in window.show_panel("models").view.table.columns}
    terms = dict(zip(columns["Model"], columns["Terms"], strict=True))
    assert terms == {"Model 1": "Income", "Model 2": "Income + Savings"}


def test_returning_to_the_first_family_restores_its_terms(window, panel):
    select_family(window, "MEAN")
    select_family(window, "TSLM")
    assert get_specs(window) == [EDITED_SPEC]
    window.click_widget("Add as new")
    assert get_specs(window) == [ORIGINAL_SPEC, EDITED_SPEC]
    assert f"Model 1 is {ORIGINAL_SPEC} again" in window.context.banner.text()
