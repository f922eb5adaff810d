"""Contract tests that every panel must pass."""

import random

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QTextDocument
from PySide6.QtWidgets import QAbstractItemView, QApplication, QComboBox, QLabel, QScrollArea, QScrollBar, QWidget

from tsdesk.app import edits
from tsdesk.project.document import Project
from tsdesk.ui.layout import DOCK_DEFINITIONS
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.tables import TableView

PANEL_KEYS = [definition.key for definition in DOCK_DEFINITIONS if definition.key != "series"]
FIT_PANEL_KEYS = ("forecast", "components", "table", "scenarios", "details", "diagnostics")
SPEC = "TSLM(Quotes ~ TVadverts + season())"


def iterate_panels(window):
    return ((key, window.show_panel(key)) for key in PANEL_KEYS)


def find_visible_children(panel, widget_type=QWidget):
    return [widget for widget in panel.findChildren(widget_type) if widget.isVisible()]


@pytest.mark.parametrize("definition", DOCK_DEFINITIONS, ids=lambda definition: definition.key)
def test_panel_shows_placeholder_without_data(window, definition, qtbot):
    panel = definition.import_panel_class()(window.context)
    qtbot.addWidget(panel)
    panel.show()
    assert "Open a spreadsheet" in window.get_visible_text(panel)


def test_every_panel_shows_text_without_a_model(window):
    window.load_test_project("insurance.csv")
    assert [key for key, panel in iterate_panels(window) if not window.get_visible_text(panel).strip()] == []


def test_fit_error_replaces_the_previous_result(window):
    window.load_test_project("insurance.csv", SPEC)
    assert all(window.show_panel(key).content.isVisible() for key in FIT_PANEL_KEYS)
    window.add_models("TSLM(Quotes ~ Radio)")
    assert [key for key in FIT_PANEL_KEYS if "Radio" not in window.get_visible_text(window.show_panel(key))] == []


def test_panels_clear_stale_content_when_the_dataset_changes(window):
    window.load_test_project("insurance.csv", SPEC)
    panels = dict(iterate_panels(window))
    window.controller.set_project(Project())
    window.wait_until_idle()
    assert window.welcome.isVisible()
    window.load_test_project("google_2015.csv", "NAIVE(Close)", horizon=1)
    assert [key for key in panels if "Quotes" in window.get_visible_text(window.show_panel(key))] == []


@pytest.mark.parametrize("name_suffix", ["", ", as published in the final and seasonally adjusted edition"])
def test_nothing_is_clipped_on_a_small_screen(window, data_file, tmp_path, name_suffix):
    frame = pd.read_csv(data_file("vic_elec_daily.csv"), index_col=0).add_suffix(name_suffix)
    frame.to_csv(path := tmp_path / f"demand{name_suffix}.csv")
    window.resize(1366, 700)
    window.load_test_project(path, "TSLM({0} ~ {1} + I({1}^2) + {2} + {3})".format(*(f"`{name}`" for name in frame)))
    for key, panel in iterate_panels(window):
        assert panel.minimumSizeHint().width() <= panel.parentWidget().width(), key
        assert panel.minimumSizeHint().height() <= panel.parentWidget().height(), key
        for area in find_visible_children(panel, QScrollArea):
            assert area.widget().width() <= area.viewport().width(), key


def test_every_control_has_an_accessible_name(window):
    window.load_test_project("insurance.csv", SPEC)
    unnamed_controls = []
    for key, panel in iterate_panels(window):
        for control in find_visible_children(panel):
            is_subcontrol = (
                isinstance(control, QScrollBar) or control.focusProxy() or control.parent().focusProxy() is control
            )
            if control.focusPolicy() & Qt.FocusPolicy.TabFocus and not is_subcontrol:
                accessible_name = QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
                if not (
                    control.accessibleName() if isinstance(control, QComboBox | QAbstractItemView) else accessible_name
                ):
                    unnamed_controls.append((key, type(control).__name__))
    assert unnamed_controls == []


def test_tab_order_visits_every_dock_without_a_focus_trap(window):
    window.load_test_project("insurance.csv", SPEC)
    window.show_panel("forecast")
    initial_widget, visited_widgets = QApplication.focusWidget(), []
    while len(visited_widgets) < 400 and initial_widget not in visited_widgets:
        window.press_key_sequence("Tab")
        visited_widgets.append(QApplication.focusWidget())
    assert initial_widget in visited_widgets, f"trapped in {visited_widgets[-1]}"
    assert [
        key for key, dock in window.workspace.docks.items() if not any(map(dock.isAncestorOf, visited_widgets))
    ] == []


def test_user_text_is_never_parsed_as_html(window, data_file, tmp_path):
    frame = pd.read_csv(data_file("insurance.csv")).rename(columns={"Quotes": "<u>y", "TVadverts": "<u>x"})
    frame.to_csv(path := tmp_path / "marked.csv", index=False)
    window.load_test_project(path, ("<u>m", "TSLM(`<u>y` ~ `<u>x`)"))

    def is_parsed_as_html(text):
        document = QTextDocument()
        document.setHtml(text)
        return "<u>" in text and "<u>" not in document.toPlainText()

    for key, panel in iterate_panels(window):
        rich_texts = [
            label.text()
            for label in find_visible_children(panel, QLabel)
            if label.textFormat() != Qt.TextFormat.PlainText
        ]
        assert (
            list(
                filter(is_parsed_as_html, [*rich_texts, *(widget.toolTip() for widget in find_visible_children(panel))])
            )
            == []
        ), key


def snapshot_panel(window, panel):
    charts = [view.canvas.plot for view in find_visible_children(panel, ChartView) if view.chart]
    tables = [view.table.format_rows() for view in find_visible_children(panel, TableView)]
    return (
        sorted(window.get_visible_text(panel).splitlines()),
        tables,
        [repr(shape.y) for plot in charts for shape in plot.shapes],
    )


@pytest.mark.parametrize("seed", range(2))
def test_panels_match_new_instances_after_random_edits(window, qtbot, seed):
    rng, controller = random.Random(seed), window.controller
    specs = (
        SPEC,
        "TSLM(log(Quotes) ~ lag(TVadverts, 0:1))",
        "NAIVE(Quotes)",
        "MEAN(TVadverts)",
        "TSLM(Quotes ~ Radio)",
    )
    action_keys = ("undo", "undo", "redo", "delete_model", "duplicate_model", "choose_model", "retry")
    operations = (
        lambda: controller.add_models([("", rng.choice(specs))]),
        lambda: window.context.apply_edit(edits.change_spec(rng.randint(1, 3), rng.choice(specs))),
        lambda: window.context.apply_edit(edits.rename_model(rng.randint(1, 3), rng.choice("ABC"))),
        lambda: controller.select_models(rng.sample(range(1, 5), rng.randint(1, 2))),
        lambda: window.toolbar.horizon.setValue(rng.choice([1, 5, 30])),
        lambda: window.context.show_panel(rng.choice(PANEL_KEYS)),
        *(lambda key=key: window.context.trigger_action(key) for key in action_keys),
    )
    window.load_test_project("insurance.csv", SPEC)
    for iteration in range(1, 121):
        rng.choice(operations)()
        if iteration == 50:
            window.context.trigger_action("cancel")
        qtbot.wait(rng.choice([0, 1, 5]))
    controller.retry_interrupted()
    for definition in DOCK_DEFINITIONS:
        if definition.key in (*FIT_PANEL_KEYS, "models"):
            existing_panel, new_panel = (
                window.show_panel(definition.key),
                definition.import_panel_class()(window.context),
            )
            qtbot.addWidget(new_panel)
            new_panel.resize(existing_panel.size())
            new_panel.show()
            window.wait_until_idle()
            assert snapshot_panel(window, existing_panel) == snapshot_panel(window, new_panel), definition.key
