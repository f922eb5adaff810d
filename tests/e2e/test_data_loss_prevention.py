"""The window never overwrites an input file or discards user input."""

import shutil

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from tsdesk.app.commands.importing import switch_series
from tsdesk.app.controller import Controller
from tsdesk.app.examples import EXAMPLES
from tsdesk.project import store
from tsdesk.project.document import ModelEntry
from tsdesk.project.recovery import RecoveryStore
from tsdesk.project.report_settings import PART_HEADINGS, ReportSettings
from tsdesk.ui.actions.project_files import open_example
from tsdesk.ui.panels.details.coefficients import CoefficientsPage


def write_sales(path, month_count=24, stores=("North",)):
    rows = [
        f"{2020 + index // 12}-{index % 12 + 1:02},{name},{50 + index * 7 % 11}"
        for name in stores
        for index in range(month_count)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["Month,Store,Sales", *rows]))
    return path


def save_as(window, path):
    window.answer_file_dialog(path)
    window.click_menu_item("File", "Save as…")
    window.wait_until_idle()


def reopen_project(window):
    window.click_widget(window.toolbar.buttons["save"])
    window.wait_until_idle()
    path = window.controller.path
    window.click_menu_item("File", "Close project")
    window.wait_until_idle()
    window.open_file(path)


def click_modal_button(window, text):
    window.click_widget(text, parent=QApplication.activeModalWidget())
    window.wait_until_idle()


def answer_next_message_box(window, text):
    """Click `text` in the next message box. The returned list receives the box's question."""
    questions, timer = [], QTimer(window, interval=10)

    def click_button():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            timer.stop()
            questions.append(box.text())
            window.click_widget(text, parent=box)

    timer.timeout.connect(click_button)
    timer.start()
    return questions


def save_other_model(path):
    store.save_project(replace(store.load_project(path), models=(ModelEntry(1, "Theirs", "NAIVE(Sales)"),)), path)


@pytest.fixture
def project_path(window, tmp_path):
    report = ReportSettings(without_parts=tuple(part for part in PART_HEADINGS if part != "summary"))
    source_path = write_sales(tmp_path / "before" / "sales.csv", stores=("North", "South"))
    window.load_test_project(source_path, ("Mine", "TSLM(Sales ~ trend())"), report=report)
    save_as(window, path := source_path.with_name("plan.tsdesk"))
    return path


def test_all_series_export_does_not_replace_the_source(window, project_path):
    source_path = project_path.with_name("sales.csv")
    expected = source_path.read_bytes()
    panel = window.show_panel("series")
    window.click_widget("Apply current model", parent=panel)
    window.wait_until_idle()
    window.answer_file_dialog(source_path)
    answer_next_message_box(window, "Yes")
    window.click_widget("Export forecasts…", parent=panel)
    window.wait_until_idle()
    assert "sales.csv was not written: it holds the data" in window.context.banner.text()
    assert source_path.read_bytes() == expected


@pytest.mark.parametrize("input_name", ["sales.csv", "plan.tsdesk"])
def test_report_does_not_replace_an_input_through_a_link(window, project_path, input_name):
    input_path, link = project_path.with_name(input_name), project_path.with_name("link.pdf")
    link.symlink_to(input_path)
    expected = input_path.read_bytes()
    window.click_menu_item("File", "Export report…")
    window.wait_until_idle()
    window.answer_file_dialog(link)
    answer_next_message_box(window, "Yes")
    click_modal_button(window, "Export…")
    assert "link.pdf was not written" in window.context.banner.text()
    assert input_path.read_bytes() == expected


def test_chart_image_does_not_replace_the_source(window, project_path, qtbot):
    source_path, link = project_path.with_name("sales.csv"), project_path.with_name("link.png")
    link.symlink_to(source_path)
    expected = source_path.read_bytes()
    chart = window.show_panel("explore").chart
    window.answer_file_dialog(link)
    answer_next_message_box(window, "Yes")
    menu = window.request_context_menu(chart)
    action = next(action for action in menu.actions() if "Save as an image" in action.text())
    with qtbot.captureExceptions() as exceptions:
        qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
    assert "it holds the data" in str(exceptions[0][1])
    assert source_path.read_bytes() == expected


@pytest.mark.parametrize(("answer", "expected_prefix"), [("Cancel", b"old"), ("Replace", b"%PDF")])
def test_added_suffix_asks_before_replacing_a_file(window, project_path, answer, expected_prefix):
    (path := project_path.with_name("Plan v1.2.pdf")).write_bytes(b"old")
    window.click_menu_item("File", "Export report…")
    window.wait_until_idle()
    window.answer_file_dialog(path.with_name("Plan v1.2"))
    questions = answer_next_message_box(window, answer)
    click_modal_button(window, "Export…")
    assert questions == ["Plan v1.2.pdf already exists. Replace it?"]
    assert path.read_bytes().startswith(expected_prefix)


@pytest.mark.parametrize("operation", [shutil.move, shutil.copytree])
def test_reload_reads_the_source_beside_a_moved_project(window, project_path, tmp_path, operation):
    operation(project_path.parent, tmp_path / "after")
    write_sales(tmp_path / "after" / "sales.csv", 25, ("North", "South"))
    window.open_file(tmp_path / "after" / "plan.tsdesk")
    window.click_menu_item("Data", "Reload")
    window.wait_until_idle()
    assert len(window.controller.data.frame) == 25


@pytest.mark.parametrize(
    ("answer", "expected_name"), [("Cancel", "Theirs"), ("Save as…", "Theirs"), ("Replace", "Mine")]
)
def test_save_asks_when_the_file_changed_on_disk(window, project_path, answer, expected_name):
    save_other_model(project_path)
    window.submit_value(window.toolbar.horizon, 20)
    window.close()
    click_modal_button(window, "Save")
    assert "plan.tsdesk has changed on disk" in QApplication.activeModalWidget().text()
    if answer == "Save as…":
        window.answer_file_dialog(project_path.with_name("mine"))
    click_modal_button(window, answer)
    assert store.load_project(project_path).models[0].name == expected_name
    assert window.isVisible() == (answer == "Cancel")
    if answer == "Save as…":
        assert store.load_project(project_path.with_name("mine.tsdesk")).horizon == 20


def test_repeated_saves_and_mtime_change_are_not_conflicts(window, project_path):
    project_path.touch()
    for horizon in (20, 21):
        window.toolbar.horizon.setValue(horizon)
        window.click_widget(window.toolbar.buttons["save"])
    window.wait_until_idle()
    assert (QApplication.activeModalWidget(), store.load_project(project_path).horizon) == (None, 21)


def test_recovered_work_asks_before_replacing_a_newer_save(make_window, workers, project_path, tmp_path):
    file = store.ProjectFile(project_path)
    (directory := tmp_path / "recovery").mkdir()
    store.save_project(replace(file.load()[0], horizon=33), directory / "ab.tsdesk")
    (directory / "ab.origin").write_text(str(project_path), encoding="utf-8")
    (directory / "ab.digest").write_text(file.digest)
    save_other_model(project_path)
    window = make_window(Controller(workers, recovery := RecoveryStore(directory)))
    window.click_widget("Recover")
    window.wait_until_idle()
    window.click_widget(window.toolbar.buttons["save"])
    window.wait_until_idle()
    click_modal_button(window, "Cancel")
    recovery.close()
    assert store.load_project(project_path).models[0].name == "Theirs"


def focus_widget(window, widget):
    """Activate `window` and focus `widget`. Without a window manager, closing a popup does not restore focus."""
    window.activateWindow()
    widget.setFocus()
    window.qtbot.waitUntil(widget.hasFocus)


def show_totals(window):
    panel = window.show_panel("table")
    window.click_widget("Totals", parent=panel)
    window.wait_until_idle()
    return panel


def test_totals_target_is_saved_undoable_and_specific_to_its_series(window, project_path):
    panel = show_totals(window)
    window.select_combo_item(panel.period_picker, "quarter")
    focus_widget(window, panel.target)
    window.submit_value(panel.target, 165)
    window.submit_value(panel.target, 170)
    window.press_key_sequence("Ctrl+Z")
    window.wait_until_idle()
    assert panel.target.text() == "165"
    expected_probabilities = list(panel.table.table.columns[-1].values)
    assert panel.table.table.columns[-1].name == "Chance"
    reopen_project(window)
    panel = show_totals(window)
    assert (panel.period_picker.currentText(), panel.target.text(), window.isWindowModified()) == (
        "quarter",
        "165",
        False,
    )
    assert list(panel.table.table.columns[-1].values) == expected_probabilities
    window.submit_value(panel.target, "many")
    assert "Target needs a number" in panel.notice.text() and not window.isWindowModified()
    window.context.apply_edit(switch_series(("South",)))
    window.wait_until_idle()
    assert panel.target.text() == ""


def test_diagnostic_settings_are_saved_and_undoable(window, project_path):
    panel = window.show_panel("diagnostics")
    window.select_combo_item(panel.view, "Tests")
    default_lags = panel.tests.lags.value()
    focus_widget(window, panel.tests.lags)
    window.submit_value(panel.tests.lags, 9)
    window.press_key_sequence("Ctrl+Z")
    window.wait_until_idle()
    assert panel.tests.lags.value() == default_lags != 9
    window.submit_value(panel.tests.lags, 9)
    window.submit_value(panel.tests.parameter_count_box, 2)
    window.click_widget("Coefficients", parent=window.show_panel("details"))
    window.wait_until_idle()
    page = window.get_panel("details").findChild(CoefficientsPage)
    window.select_combo_item(page.errors, "Newey-West")
    window.submit_value(page.lags, 7)
    reopen_project(window)
    window.show_panel("details")
    assert (page.errors.currentText(), page.lags.value()) == ("Newey-West", 7)
    window.show_panel("diagnostics")
    assert (panel.tests.lags.value(), panel.tests.parameter_count_box.value()) == (9, 2)
    window.load_test_project("insurance.csv", "TSLM(Quotes ~ TVadverts)")
    window.show_panel("diagnostics")
    assert (panel.tests.lags.value(), panel.tests.parameter_count_box.value()) == (8, 0)


def test_edit_during_example_load_prompts_to_save(window, project_path):
    open_example(window.context, EXAMPLES[0])
    window.toolbar.horizon.setValue(20)
    window.wait_until_idle()
    click_modal_button(window, "Cancel")
    assert (window.controller.path, window.controller.project.horizon) == (project_path, 20)


def test_closing_prompts_to_save_an_unsubmitted_spec(window, project_path):
    editor = window.show_panel("spec").editor
    editor.selectAll()
    window.qtbot.keyClicks(editor, "Sales ~ trend() + ")
    if popup := QApplication.activePopupWidget():
        popup.close()
    window.close()
    click_modal_button(window, "Save")
    assert [model.spec for model in store.load_project(project_path).models] == [
        "TSLM(Sales ~ trend())",
        "Sales ~ trend() +",
    ]
    assert not window.isVisible()
