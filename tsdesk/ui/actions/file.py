"""The actions of the File menu, and undo, redo and copy."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from tsdesk.app.controller import Controller
from tsdesk.app.examples import EXAMPLES
from tsdesk.ui.actions import project_files
from tsdesk.ui.actions.definition import ActionDefinition, has_data
from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.text import escape_mnemonics

_Key = QKeySequence.StandardKey


def _build_history_action(
    verb: str, step: Callable[[Controller], None], get_edit_name: Callable[[UiContext], str | None]
) -> ActionDefinition:
    """Build the Undo or Redo action, whose label includes the name from `get_edit_name`."""
    key = verb.lower()

    def step_history(context: UiContext) -> None:
        # A success message about a reload or a suggestion may no longer be true.
        if context.banner.colour_role == "good":
            context.banner.dismiss()
        step(context.controller)

    def format_label(context: UiContext) -> str:
        name = escape_mnemonics(get_edit_name(context) or "")
        return f"&{verb} {name[:1].lower()}{name[1:]}".strip()

    return ActionDefinition(
        key,
        f"&{verb}",
        "Edit",
        step_history,
        icon=key,
        shortcut=getattr(_Key, verb),
        is_enabled=lambda context: get_edit_name(context) is not None,
        get_label=format_label,
        group=10,
    )


def _send_copy_shortcut(context: UiContext) -> None:
    """Send Ctrl+C to the focused widget, which implements copying itself."""
    if focused_widget := QApplication.focusWidget():
        QApplication.sendEvent(
            focused_widget, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
        )


ACTIONS = (
    ActionDefinition(
        "open",
        "&Open…",
        "File",
        project_files.show_open_dialog,
        icon="folder-open-outline",
        shortcut=_Key.Open,
        tip="Open a spreadsheet or a tsdesk project",
        group=10,
    ),
    *(
        ActionDefinition(
            f"example_{example.key}",
            example.title,
            "File",
            partial(project_files.open_example, example=example),
            tip=example.summary,
            group=10,
            submenu="Open an e&xample",
        )
        for example in EXAMPLES
    ),
    ActionDefinition(
        "save",
        "&Save",
        "File",
        project_files.save_project,
        icon="content-save-outline",
        shortcut=_Key.Save,
        tip="Save the data, models, scenarios and report settings in one file",
        is_enabled=has_data,
        group=20,
    ),
    ActionDefinition(
        "save_as",
        "Save &as…",
        "File",
        project_files.save_project_as,
        shortcut="Ctrl+Shift+S",
        is_enabled=has_data,
        group=20,
    ),
    ActionDefinition(
        "close", "&Close project", "File", project_files.close_project, shortcut="Ctrl+W", is_enabled=has_data, group=90
    ),
    ActionDefinition("quit", "&Quit", "File", lambda context: context.window.close(), shortcut="Ctrl+Q", group=90),
    _build_history_action(
        "Undo", lambda controller: controller.undo_edit(), lambda context: context.controller.history.undo_label
    ),
    _build_history_action(
        "Redo", lambda controller: controller.redo_edit(), lambda context: context.controller.history.redo_label
    ),
    ActionDefinition(
        "copy", "&Copy\tCtrl+C", "Edit", _send_copy_shortcut, icon="content-copy", is_enabled=has_data, group=30
    ),
)
