import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from tsdesk.app.controller import Controller
from tsdesk.project import store
from tsdesk.project.recovery import RecoveryStore

SPEC = "TSLM(Quotes ~ TVadverts)"


@pytest.fixture
def project_path(window, tmp_path):
    """The path of a one-model project, saved through the file dialog with the suffix omitted."""
    window.load_test_project("insurance.csv", ("Adverts", SPEC))
    window.answer_file_dialog(tmp_path / "plan")
    window.press_key_sequence("Ctrl+S")
    window.wait_until_idle()
    return tmp_path / "plan.tsdesk"


def click_modal_button(window, text):
    window.click_widget(text, parent=QApplication.activeModalWidget())
    window.wait_until_idle()


def test_save_close_and_reopen_from_the_welcome_page(window, project_path):
    assert window.windowTitle().startswith("plan")
    assert not window.isWindowModified()
    window.click_menu_item("File", "Close project")
    window.wait_until_idle()
    assert [card.title for card in window.welcome.recent_cards] == ["plan.tsdesk", "insurance.csv"]
    window.click_widget("plan.tsdesk")
    window.wait_until_idle()
    assert [model.spec for model in window.controller.project.models] == [SPEC]
    assert window.workspace.isVisible()


def test_undo_to_saved_state_clears_the_modified_flag(window, project_path):
    window.submit_value(window.toolbar.horizon, 20)
    assert window.isWindowModified()
    window.click_widget(window.toolbar.buttons["undo"])
    window.wait_until_idle()
    assert (window.toolbar.horizon.value(), window.isWindowModified()) == (12, False)
    window.click_widget(window.toolbar.buttons["redo"])
    assert window.controller.project.horizon == 20


def test_uncommitted_horizon_is_saved_and_undoable(window, project_path):
    window.press_key_sequence("Alt+O")
    window.qtbot.keyClicks(QApplication.focusWidget(), "30")
    window.click_widget(window.toolbar.buttons["save"])
    window.wait_until_idle()
    assert store.load_project(project_path).horizon == 30
    window.press_key_sequence("Ctrl+Z")
    assert window.controller.project.horizon == 12


@pytest.mark.parametrize(
    ("choice", "expected_visible", "horizon"), [("Cancel", True, 12), ("Don't save", False, 12), ("Save", False, 20)]
)
def test_closing_prompts_to_save_changes(window, project_path, choice, expected_visible, horizon):
    window.submit_value(window.toolbar.horizon, 20)
    window.close()
    click_modal_button(window, choice)
    assert (window.isVisible(), store.load_project(project_path).horizon) == (expected_visible, horizon)


def test_failed_save_keeps_window_open_and_project_modified(window, project_path):
    window.submit_value(window.toolbar.horizon, 20)
    project_path.unlink()
    project_path.mkdir()
    window.close()
    click_modal_button(window, "Save")
    assert window.isVisible()
    assert "plan.tsdesk was not written" in window.context.banner.text()
    assert window.controller.is_modified


def test_cancelling_the_save_dialog_aborts_close(window):
    window.load_test_project("insurance.csv", SPEC)
    window.close()
    window.answer_file_dialog(None)
    click_modal_button(window, "Save")
    assert window.isVisible()


def test_save_as_always_appends_the_project_suffix(window, tmp_path):
    window.load_test_project("insurance.csv", SPEC)
    window.answer_file_dialog(tmp_path / "plan 1.2")
    window.click_menu_item("File", "Save as…")
    window.wait_until_idle()
    assert window.controller.path == tmp_path / "plan 1.2.tsdesk"


def test_corrupt_file_is_rejected_and_current_project_is_kept(window, project_path, tmp_path):
    corrupt_path = tmp_path / "damaged.tsdesk"
    corrupt_path.write_bytes(project_path.read_bytes()[:200])
    window.answer_file_dialog(corrupt_path)
    window.press_key_sequence("Ctrl+O")
    window.wait_until_idle()
    assert "damaged.tsdesk is damaged" in window.context.banner.text()
    assert window.controller.path == project_path


def test_missing_recent_file_can_be_removed_from_the_list(window, project_path):
    window.click_menu_item("File", "Close project")
    window.wait_until_idle()
    project_path.unlink()
    window.click_menu_item("File", "Open recent", "plan.tsdesk")
    window.click_widget("Remove it from the list")
    window.wait_until_idle()
    assert [card.title for card in window.welcome.recent_cards] == ["insurance.csv"]


def test_dropped_file_opens_after_unsaved_changes_prompt(window, data_file):
    window.load_test_project("insurance.csv", SPEC)
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(data_file("aus_cafe.csv"))])
    event_args = (Qt.DropAction.CopyAction, mime_data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    for event_type in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(window, event_type(QPointF(600, 300), *event_args))
    window.wait_until_idle()
    click_modal_button(window, "Don't save")
    assert list(window.controller.data.frame) == ["Turnover"]


# Runs the application, opens the project in argv[1] and types a horizon without saving.
UNSAVED_EDIT_SCRIPT = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from tsdesk.ui.application import run_application

def type_horizon():
    window = QApplication.activeWindow()
    if window and window.toolbar.horizon.isEnabled():
        timer.stop()
        window.toolbar.horizon.selectAll()
        QTest.keyClicks(window.toolbar.horizon, "33\\r")

application = QApplication([])
timer = QTimer(interval=50, timeout=type_horizon)
timer.start()
run_application(Path(sys.argv[1]))
"""


def test_work_is_recovered_after_the_process_is_killed(window, make_window, project_path, workers, tmp_path, qtbot):
    recovery_directory = tmp_path / "home" / "recovery"
    recovery = RecoveryStore(recovery_directory)
    with subprocess.Popen([sys.executable, "-c", UNSAVED_EDIT_SCRIPT, project_path], cwd=tmp_path) as process:
        try:
            qtbot.waitUntil(lambda: any(recovery_directory.glob("[0-9a-f]*.tsdesk")), timeout=120_000)
            assert not recovery.list_orphaned_files(), "the recovery file of a running process is not abandoned"
        finally:
            process.kill()
    window = make_window(Controller(workers, recovery))
    assert "unsaved changes to plan.tsdesk" in window.recovery_notice.text()
    window.click_widget("Recover")
    window.wait_until_idle()
    assert (window.toolbar.horizon.value(), window.isWindowModified()) == (33, True)
    window.press_key_sequence("Ctrl+S")
    window.wait_until_idle()
    recovery.close()
    assert store.load_project(project_path).horizon == 33
    assert not any(Path(recovery_directory).iterdir())


def test_unsaved_changes_buttons_are_not_clipped(window):
    window.load_test_project("insurance.csv", SPEC)
    window.click_menu_item("File", "Close project")
    buttons = QApplication.activeModalWidget().buttons()
    assert len(buttons) == 3 and all(button.width() >= button.sizeHint().width() for button in buttons)
