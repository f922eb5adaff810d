"""Capture the manual's screenshots from the real window.

Usage: xvfb-run -a -s "-screen 0 1920x1080x24" python packaging/screenshots.py
"""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QListWidget, QWidget

from tsdesk.app.controller import Controller
from tsdesk.jobs.workers import WorkerPool
from tsdesk.ui.application import open_window
from tsdesk.ui.theme import get_theme
from tsdesk.ui.window import MainWindow

OUTPUT_DIRECTORY = Path(__file__).resolve().parents[1] / "docs" / "images"


def wait_until_idle(window: MainWindow) -> None:
    QTest.qWait(200)
    while not window.context.is_idle:
        QTest.qWait(200)


def trigger_action(window: MainWindow, action_key: str) -> None:
    window.context.trigger_action(action_key)
    wait_until_idle(window)


def click_button(window: MainWindow, panel: QWidget, text: str) -> None:
    button = next(child for child in panel.findChildren(QAbstractButton) if child.isVisible() and child.text() == text)
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    wait_until_idle(window)


def save_screenshot(widget: QWidget, name: str) -> None:
    widget.grab().save(str(OUTPUT_DIRECTORY / f"{name}.png"))


def capture_tutorial(window: MainWindow) -> None:
    trigger_action(window, "example_electricity")
    window.context.banner.dismiss()
    wait_until_idle(window)
    save_screenshot(window, "window")
    save_screenshot(window.get_panel("spec"), "builder")

    trigger_action(window, "show_explore")
    view_list = window.get_panel("explore").findChildren(QListWidget)[0]
    view_list.setCurrentItem(view_list.findItems("Scatter", Qt.MatchFlag.MatchStartsWith)[0])
    wait_until_idle(window)
    save_screenshot(window.get_panel("explore"), "explore")

    trigger_action(window, "backtest")
    save_screenshot(window.get_panel("backtest"), "backtest")

    trigger_action(window, "show_table")
    click_button(window, window.get_panel("table"), "Compare scenarios")
    save_screenshot(window.get_panel("table"), "compare")

    trigger_action(window, "export_report")
    dialog = QApplication.activeModalWidget()
    assert dialog is not None
    save_screenshot(dialog, "export")


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home_directory, closing(WorkerPool()) as workers:
        os.environ["TSDESK_HOME"] = home_directory
        application = QApplication([])
        window = open_window(Controller(workers))
        get_theme().set_mode("light")
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1440, 860)
        capture_tutorial(window)
        application.quit()


if __name__ == "__main__":
    main()
