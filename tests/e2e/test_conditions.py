"""Seeing, undoing and saving the treatment of business conditions in the window."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from tsdesk.pipeline.batch import request_batch

CLOSURE, OUTLIER = "Closure: 2020-03 to 2020-05", "Outlier: 2021-08"


def write_file(path, **values_by_site):
    frames = [
        pd.DataFrame(
            {"Month": pd.date_range("2018-01-01", periods=len(values), freq="MS"), "Site": site, "Visitors": values}
        )
        for site, values in values_by_site.items()
    ]
    pd.concat(frames).to_csv(path, index=False)
    return path


def simulate_museum():
    values = np.random.default_rng(0).normal(1000, 40, 60).round()
    values[[26, 27, 28, 43]] = 460, 0, 0, 4000
    return values


def suggest_models(window):
    window.click_widget("Suggest models")
    window.wait_until_idle()


@pytest.fixture
def museum_window(window, tmp_path):
    window.load_test_project(write_file(tmp_path / "museum.csv", North=simulate_museum(), South=simulate_museum()))
    suggest_models(window)
    return window


def get_chips(window):
    return {chip.label: chip for chip in window.show_panel("forecast").conditions.chips}


def get_treated_labels(window):
    return [label for label, chip in get_chips(window).items() if chip.removable]


def remove_chip(window, label):
    chip = get_chips(window)[label]
    window.qtbot.mouseClick(chip, Qt.MouseButton.LeftButton, pos=chip.close_button_rect.center())
    window.wait_until_idle()


def test_suggestion_names_and_marks_each_condition(museum_window):
    window = museum_window
    assert "Closure (2020-03 to 2020-05): left out of the fit." in window.context.banner.text()
    assert get_treated_labels(window) == [CLOSURE, OUTLIER]
    layers = {layer.label: layer for layer in window.show_panel("forecast").chart.chart.layers}
    assert (layers["Closure"].y.tolist(), layers["Outlier"].y.tolist()) == ([460, 0, 0], [4000])
    assert layers["Actual"].y.tolist() == simulate_museum().tolist()


def test_removing_a_chip_is_one_undo_step(museum_window):
    window, initial_project = museum_window, museum_window.controller.project
    remove_chip(window, CLOSURE)
    project = window.controller.project
    assert get_treated_labels(window) == [OUTLIER]
    assert not any("2020-03" in model.spec or "(2)" in model.name for model in project.models)
    assert window.controller.current_model.id == project.chosen
    window.press_key_sequence("Ctrl+Z")
    assert window.controller.project == initial_project
    assert get_treated_labels(window) == [CLOSURE, OUTLIER]


def test_dismissal_is_saved_and_respected_until_it_is_reversed(museum_window, tmp_path):
    window = museum_window
    remove_chip(window, OUTLIER)
    window.answer_file_dialog(tmp_path / "plan")
    window.press_key_sequence("Ctrl+S")
    window.wait_until_idle()
    window.click_menu_item("File", "Close project")
    window.open_file(tmp_path / "plan.tsdesk")
    suggest_models(window)
    assert not any("2021-08" in model.spec for model in window.controller.project.models)
    window.click_widget(get_chips(window)[OUTLIER])
    window.wait_until_idle()
    assert get_treated_labels(window) == [CLOSURE, OUTLIER]
    assert window.controller.project.dismissals == ()


def test_all_series_respects_a_dismissal_in_its_own_series_only(museum_window):
    window = museum_window
    remove_chip(window, OUTLIER)
    window.click_menu_item("Model", "Suggest a model for each series")
    window.wait_until_idle()
    warnings = request_batch(window.controller.results).warnings
    assert [("Closure (" in text, "Outlier (2021-08)" in text) for text in warnings] == [(True, False), (True, True)]
    window.click_menu_item("Model", "Apply this model to all series")
    window.wait_until_idle()
    assert "exclude" not in window.controller.project.batch.spec


def test_typed_model_is_untreated_until_a_period_is_excluded(window, tmp_path):
    window.load_test_project(write_file(tmp_path / "museum.csv", North=simulate_museum()), "MEAN(Visitors)")
    panel = window.show_panel("forecast")
    assert not panel.conditions.isVisible()
    position = panel.chart.to_pixel_position(np.datetime64("2021-08-01"), 2000)
    menu = window.request_context_menu(panel.chart.canvas.viewport(), position)
    window.click_menu_item("Exclude 2021-08 from the fit", menu=menu)
    window.wait_until_idle()
    assert window.controller.current_model.spec == 'MEAN(Visitors, exclude = "2021-08")'
    remove_chip(window, OUTLIER)
    assert [model.spec for model in window.controller.project.models] == ["MEAN(Visitors)"]


def test_intermittent_demand_can_be_dismissed(window, tmp_path):
    generator = np.random.default_rng(0)
    demand = generator.integers(1, 9, 48) * (generator.random(48) < 0.4)
    window.load_test_project(write_file(tmp_path / "spares.csv", North=demand))
    suggest_models(window)
    intermittent_spec = window.controller.current_model.spec
    remove_chip(window, "Intermittent demand")
    assert get_treated_labels(window) == []
    assert window.controller.current_model.spec != intermittent_spec
