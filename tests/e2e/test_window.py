import collections
import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version

import pypdf
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog

from tsdesk.app.controller import Controller
from tsdesk.app.examples import EXAMPLES
from tsdesk.errors import Failure
from tsdesk.models.base import FittedModel
from tsdesk.project import store
from tsdesk.resources import get_manual_directory
from tsdesk.ui import error_reporting
from tsdesk.ui.actions.menus import ACTIONS
from tsdesk.ui.layout import DOCK_DEFINITIONS
from tsdesk.ui.manual import ManualWindow
from tsdesk.ui.preferences import get_preferences
from tsdesk.ui.theme import get_theme


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.key)
def test_every_example_opens_fits_and_saves(window, example, tmp_path):
    window.click_widget(example.title)
    window.wait_until_idle()
    results = window.controller.results.fits.values()
    assert [result for result in results if not isinstance(result, FittedModel)] == []
    assert len(results) == len(example.models)
    assert window.get_panel("forecast").content.isVisible()
    assert not window.isWindowModified()
    store.save_project(window.controller.project, tmp_path / "example.tsdesk")
    assert store.load_project(tmp_path / "example.tsdesk") == window.controller.project


def test_explore_tab_switches_to_forecast_after_the_first_model(window):
    window.open_file("aus_cafe.csv")
    assert window.workspace.lazy_panels["explore"].isVisible()
    window.enter_spec("TSLM(Turnover ~ trend())")
    assert window.workspace.lazy_panels["forecast"].isVisible()


def test_report_is_exported_in_four_clicks_without_a_spec(window, data_file, tmp_path):
    window.answer_file_dialog(data_file("aus_airpassengers.csv"))
    for text in ("Open a spreadsheet…", "Suggest models", "Export report"):
        window.click_widget(text)
        window.wait_until_idle()
    window.answer_file_dialog(tmp_path / "report.pdf")
    window.click_widget("Export…", parent=QApplication.activeModalWidget())
    window.wait_until_idle()
    first_page = pypdf.PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    assert "Forecast of Passengers" in first_page
    assert window.controller.current_model.name in first_page


def test_startup_imports_no_heavy_library_and_builds_no_panel():
    script = """
import sys
from PySide6.QtWidgets import QApplication
from tsdesk.ui.application import Controller, WorkerPool, open_window
from tsdesk.ui.layout import DOCK_DEFINITIONS
from tsdesk.ui.panel import Panel
application = QApplication([])
window = open_window(Controller(WorkerPool()))
application.processEvents()
print(window.findChildren(Panel))
for definition in DOCK_DEFINITIONS:
    definition.import_panel_class()
heavy = "statsmodels numba matplotlib typst openpyxl holidays babel scipy.stats scipy.signal".split()
print([name for name in heavy if name in sys.modules])
"""
    with tempfile.TemporaryDirectory() as home:
        stdout = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"TSDESK_HOME": home})
    assert stdout.split() == [b"[]", b"[]"]


@pytest.mark.parametrize("size", [(1366, 700), (1920, 1010)])
def test_docks_fit_the_screen_and_chart_gets_over_half_the_width(window, size):
    window.resize(*size)
    window.load_test_project("us_change.csv", "TSLM(Consumption ~ Income)")
    window.context.show_banner("A message of more than one line. " * 10)
    window.wait_until_idle()
    assert window.size().toTuple() == size
    for dock in window.workspace.docks.values():
        assert window.workspace.rect().contains(dock.geometry())
        assert dock.width() >= 280
        assert dock.height() >= 200
    assert window.workspace.tabs.width() > size[0] / 2


def test_layout_is_persisted_and_can_be_reset(window, make_window, workers):
    window.load_test_project("insurance.csv")
    default_geometry = {key: dock.geometry() for key, dock in window.workspace.docks.items()}
    window.click_widget("Close Diagnostics")
    window.close()
    window = make_window(Controller(workers))
    window.load_test_project("insurance.csv")
    assert not window.workspace.docks["diagnostics"].isVisible()
    window.click_widget("Float or dock Data")
    window.click_menu_item("View", "Reset layout")
    window.wait_until_idle()
    assert {key: dock.geometry() for key, dock in window.workspace.docks.items()} == default_geometry


def test_shortcut_focuses_each_panel_even_when_closed(window):
    window.load_test_project("insurance.csv", "TSLM(Quotes ~ TVadverts)")
    window.click_widget("Close Models")
    for definition in DOCK_DEFINITIONS:
        if definition.key != "series":
            window.press_key_sequence(definition.shortcut)
            window.wait_until_idle()
            assert window.get_panel(definition.key).isAncestorOf(QApplication.focusWidget()), definition.key


def test_action_keys_and_shortcuts_are_unique(window):
    assert len({action.key for action in ACTIONS}) == len(ACTIONS)
    keys = collections.Counter(key.toString() for item in window.context.actions.values() for key in item.shortcuts())
    assert [key for key, count in keys.items() if count > 1] == []


def test_theme_selection_is_applied_and_persisted(window):
    window.click_menu_item("View", "Theme", "Dark")
    assert window.grab().toImage().pixelColor(5, 400).lightness() < 60
    assert get_preferences().value("theme") == "dark"
    window.click_menu_item("View", "Theme", "Follow the system")
    assert not get_theme().colours.is_dark


def test_status_bar_shows_progress_and_cancels(window, qtbot):
    results = []
    window.controller.executor.submit_task("Pondering", time.sleep, 600, on_finished=results.append)
    qtbot.waitUntil(window.status_bar.cancel_button.isVisible)
    assert window.status_bar.activity_label.text() == "Pondering…"
    window.click_widget(window.status_bar.cancel_button)
    window.wait_until_idle()
    assert results == [Failure("Cancelled.", is_interrupted=True)]
    assert not window.status_bar.progress_bar.isVisible()


def test_status_bar_reports_jit_compilation(make_window, controller, monkeypatch, qtbot):
    monkeypatch.setattr("tsdesk.ui.status._MAX_KERNEL_LOAD_MS", 1)
    monkeypatch.setattr(type(controller.workers), "is_compiling", True)
    window = make_window(controller)
    qtbot.waitUntil(lambda: "only the first time" in window.status_bar.kernel_label.text())
    monkeypatch.setattr(type(controller.workers), "is_compiling", False)
    window.load_test_project("insurance.csv", "TSLM(Quotes ~ TVadverts)")
    assert not window.status_bar.kernel_label.text()


def test_manual_scales_images_to_page_width(window, monkeypatch, tmp_path):
    (tmp_path / "images").mkdir()
    window.grab().save(str(tmp_path / "images" / "wide.png"))
    (tmp_path / "tutorial.md").write_text("# First\n\n![The window](images/wide.png)\n", encoding="utf-8")
    monkeypatch.setattr("tsdesk.ui.manual.get_manual_directory", lambda: tmp_path)
    window.press_key_sequence("F1")
    window.wait_until_idle()
    page = window.findChild(ManualWindow).page
    assert page.document().size().height() > 250
    assert not page.horizontalScrollBar().maximum()


def test_cancelled_fit_shows_a_message_and_can_be_retried(window):
    window.load_test_project("insurance.csv")
    window.controller.add_models([("Adverts", "TSLM(Quotes ~ TVadverts)")])
    window.controller.cancel_tasks()
    window.wait_until_idle()
    assert "Stopped" in window.get_visible_text(window.get_panel("details"))
    window.press_key_sequence("F9")
    window.wait_until_idle()
    assert isinstance(window.controller.results.fits[1], FittedModel)


def test_uncaught_exception_is_reported_and_project_is_kept(window, monkeypatch, caplog):
    window.load_test_project("insurance.csv", "TSLM(Quotes ~ TVadverts)")
    project = window.controller.project
    monkeypatch.setattr(
        sys, "excepthook", lambda *exc_info: error_reporting.report_uncaught_exception(window.context, *exc_info)
    )
    monkeypatch.setattr(window.controller, "undo_edit", lambda: 1 / 0)
    window.click_widget(window.toolbar.buttons["undo"])
    assert "ZeroDivisionError" in window.context.banner.text()
    assert "Traceback" in caplog.text
    window.click_widget("Copy the details")
    assert "1 / 0" in QApplication.clipboard().text()
    assert window.controller.project is project


def test_manual_opens_at_a_heading_and_searches(window, qtbot):
    window.click_menu_item("Help", "Keyboard shortcuts")
    manual_window = window.findChild(ManualWindow)
    assert manual_window.contents.currentItem().text() == "The window"
    assert manual_window.page.verticalScrollBar().value() > 0
    qtbot.keyClicks(manual_window.search_field, "recovery copy")
    assert manual_window.page.textCursor().selectedText() == "recovery copy"
    qtbot.keyClick(manual_window.search_field, Qt.Key.Key_Escape)
    assert not manual_window.isVisible()


def test_manual_lists_every_shortcut(window):
    page = (get_manual_directory() / "window.md").read_text(encoding="utf-8")
    keys = {action.shortcut().toString() for action in window.context.actions.values()}
    # Redo has another key on each platform.
    assert {key for key in keys if key not in page} <= {window.context.actions["redo"].shortcut().toString()}


def test_about_dialog_shows_the_version(window):
    window.click_menu_item("Help", "About tsdesk")
    assert f"Version {version('tsdesk')}" in window.get_visible_text(window.findChild(QDialog))
