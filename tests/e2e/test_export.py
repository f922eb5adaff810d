import pypdf
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tsdesk.app.commands.scenarios import rename_scenario
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.project import store
from tsdesk.project.report_settings import PART_HEADINGS, ReportSettings

MINIMAL_SETTINGS = ReportSettings(
    without_parts=tuple(part for part in PART_HEADINGS if part not in ("summary", "ranking"))
)


@pytest.fixture
def dialog(window):
    scenarios = (Scenario("Usual"), Scenario("<b>More", (("TVadverts", FillRule("constant", 10.0)),)))
    models = (("Adverts", "Quotes ~ TVadverts"), ("Flat", "MEAN(Quotes)"))
    window.load_test_project("insurance.csv", *models, scenarios=scenarios, report=MINIMAL_SETTINGS)
    window.click_menu_item("File", "Export report…")
    window.wait_until_idle()
    return QApplication.activeModalWidget()


def toggle_item(qtbot, list_widget, text):
    (item,) = list_widget.findItems(text, Qt.MatchFlag.MatchExactly)
    qtbot.mouseClick(list_widget.viewport(), Qt.MouseButton.LeftButton, pos=list_widget.visualItemRect(item).center())
    QApplication.processEvents()


def test_settings_apply_to_preview_file_and_saved_project(window, dialog, qtbot, tmp_path):
    assert dialog.status.text() == "2 pages"
    initial_page = dialog.view.pages[0]
    Image.new("RGB", (90, 30), "red").save(tmp_path / "logo.jpg")
    window.answer_file_dialog(tmp_path / "logo.jpg")
    window.click_widget("Choose logo…", dialog)
    toggle_item(qtbot, dialog.sections, "Model ranking")
    toggle_item(qtbot, dialog.models, "Flat")
    toggle_item(qtbot, dialog.scenarios, "Usual")
    qtbot.keyClick(dialog.paper, Qt.Key.Key_Down)
    window.wait_until_idle()
    assert dialog.status.text() == "1 page"
    assert dialog.view.pages[0] != initial_page

    qtbot.keyClicks(dialog.title, "Plan <b> 1/2")
    qtbot.keyClicks(dialog.notes, "=1+1")
    window.answer_file_dialog(tmp_path / "plan")
    window.click_widget("Export…", dialog)
    window.wait_until_idle()
    assert window.context.banner.text() == "plan.pdf was written."
    (page,) = pypdf.PdfReader(tmp_path / "plan.pdf").pages
    assert all(text in page.extract_text() for text in ("Plan <b> 1/2", "“<b>More”", "=1+1"))
    assert (len(page.images), round(page.mediabox.width)) == (1, 612)

    store.save_project(window.controller.project, tmp_path / "plan.tsdesk")
    saved_settings = store.load_project(tmp_path / "plan.tsdesk").report
    assert (saved_settings.title, saved_settings.without_models, saved_settings.logo[:4]) == (
        "Plan <b> 1/2",
        (2,),
        b"\x89PNG",
    )
    window.controller.undo_edit()
    assert window.controller.project.report == MINIMAL_SETTINGS


def test_report_model_and_last_scenario_cannot_be_excluded(window, dialog, qtbot):
    toggle_item(qtbot, dialog.models, "Adverts")
    dialog.scenarios.setCurrentRow(0)
    qtbot.keyClick(dialog.scenarios, Qt.Key.Key_Space)
    QApplication.processEvents()
    toggle_item(qtbot, dialog.scenarios, "<b>More")
    qtbot.keyClick(dialog.model, Qt.Key.Key_Down)
    qtbot.keyClicks(dialog.author, "Finance")
    window.click_widget("Close", dialog)
    window.wait_until_idle()
    project = window.controller.project
    assert (project.report.without_models, project.report.without_scenarios) == ((), (1,))
    assert (project.chosen, project.report.author) == (2, "Finance")


def test_export_to_locked_workbook_can_be_retried(window, dialog, qtbot, tmp_path):
    (tmp_path / "notes.png").write_text("words")
    window.answer_file_dialog(tmp_path / "notes.png")
    window.click_widget("Choose logo…", dialog)
    window.wait_until_idle()
    assert "notes.png could not be read as an image" in dialog.notice.text()

    qtbot.keyClicks(dialog.format, "E")
    window.answer_file_dialog(tmp_path / "plan.xlsx")
    window.click_widget("Export…", dialog)
    (tmp_path / "plan.xlsx").touch()
    (lock_file := tmp_path / "~$plan.xlsx").touch()
    window.wait_until_idle()
    assert "open in another program, such as Excel" in window.context.banner.text()
    lock_file.unlink()
    window.click_widget("Try again")
    window.wait_until_idle()
    assert (tmp_path / "plan.xlsx").read_bytes().startswith(b"PK")


def test_scenario_exclusion_follows_rename_and_is_cleared_on_delete(window, dialog, qtbot):
    controller = window.controller
    toggle_item(qtbot, dialog.scenarios, "Usual")
    window.click_widget("Close", dialog)
    rename_scenario(controller, "Plan")
    assert controller.project.report.without_scenarios == (controller.current_scenario.id,)
    window.click_menu_item("Scenario", "Delete scenario")
    window.click_menu_item("Scenario", "New scenario")
    assert [scenario.id for scenario in controller.project.scenarios] == [2, 3]


def test_window_stays_open_during_export(window, dialog, tmp_path):
    window.answer_file_dialog(tmp_path / "late.pdf")
    window.click_widget(dialog.export)
    window.close()
    assert window.isVisible() and window.context.banner.text() == "late.pdf is still being written."
    window.wait_until_idle()
    assert len(pypdf.PdfReader(tmp_path / "late.pdf").pages) == 2 and window.context.pending_exports == []
