"""Build the menus and shortcuts from the action definitions."""

from functools import partial
from itertools import groupby
from typing import get_args

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from tsdesk.ui.actions import data, export, file, models, scenario, search, view
from tsdesk.ui.actions.definition import ActionDefinition, MenuName
from tsdesk.ui.actions.project_files import open_recent_file
from tsdesk.ui.context import UiContext
from tsdesk.ui.preferences import get_recent_files
from tsdesk.ui.theme import get_icon
from tsdesk.ui.widgets.text import escape_mnemonics, format_tooltip

ACTIONS: tuple[ActionDefinition, ...] = tuple(
    action for module in (file, data, search, models, scenario, export, view) for action in module.ACTIONS
)

_MENU_ROLES = {"quit": QAction.MenuRole.QuitRole, "about": QAction.MenuRole.AboutRole}


class Menus(QObject):
    """Populates `context.actions` and the menu bar, and updates their state."""

    def __init__(self, context: UiContext, menu_bar: QMenuBar) -> None:
        super().__init__(menu_bar)
        self._context = context
        context.actions.update((action.key, self._create_qt_action(action)) for action in ACTIONS)
        self.recent_menu = QMenu("Open &recent", menu_bar)
        self.recent_menu.aboutToShow.connect(self._populate_recent_menu)
        for name in get_args(MenuName):
            actions = sorted((action for action in ACTIONS if action.menu == name), key=lambda action: action.group)
            self._populate_menu(menu_bar.addMenu(f"&{name}"), actions)
        context.changed.connect(self.update_actions)
        self.update_actions()

    def update_actions(self) -> None:
        for action in ACTIONS:
            qt_action = self._context.actions[action.key]
            qt_action.setEnabled(action.is_enabled(self._context))
            if action.is_checked is not None:
                qt_action.setChecked(action.is_checked(self._context))
            if action.get_label is not None and (text := action.get_label(self._context)) != qt_action.text():
                qt_action.setText(text)
                _set_tooltip(qt_action, action)

    def _create_qt_action(self, action: ActionDefinition) -> QAction:
        qt_action = QAction(action.text, self)
        qt_action.setCheckable(action.is_checked is not None)
        qt_action.setMenuRole(_MENU_ROLES.get(action.key, QAction.MenuRole.NoRole))
        if action.icon:
            qt_action.setIcon(get_icon(action.icon))
        if isinstance(action.shortcut, QKeySequence.StandardKey):
            qt_action.setShortcuts(action.shortcut)
        else:
            qt_action.setShortcut(action.shortcut)
        qt_action.setStatusTip(action.tip)
        _set_tooltip(qt_action, action)
        qt_action.triggered.connect(lambda: self._run_action(action))
        self._context.window.addAction(qt_action)
        return qt_action

    def _run_action(self, action: ActionDefinition) -> None:
        if action.key != "copy":
            self._context.commit_focused_editor()
        # Key auto-repeat can trigger the action again before its enabled state is updated.
        if action.is_enabled(self._context):
            with self._context.report_errors():
                action.run(self._context)
        self.update_actions()

    def _populate_menu(self, menu: QMenu, actions: list[ActionDefinition]) -> None:
        submenus: dict[str, QMenu] = {}
        for _, group in groupby(actions, key=lambda action: action.group):
            menu.addSeparator()
            for action in group:
                if action.submenu and action.submenu not in submenus:
                    submenus[action.submenu] = menu.addMenu(action.submenu)
                submenus.get(action.submenu, menu).addAction(self._context.actions[action.key])
                if action.key == "open":
                    menu.addMenu(self.recent_menu)

    def _populate_recent_menu(self) -> None:
        self.recent_menu.clear()
        for path in get_recent_files():
            recent_action = self.recent_menu.addAction(
                escape_mnemonics(path.name), partial(open_recent_file, self._context, path)
            )
            recent_action.setStatusTip(str(path))
        if self.recent_menu.isEmpty():
            self.recent_menu.addAction("No recent files").setEnabled(False)


def _set_tooltip(qt_action: QAction, action: ActionDefinition) -> None:
    shortcut_text = qt_action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    qt_action.setToolTip(
        format_tooltip((action.tip or qt_action.iconText()) + (f" ({shortcut_text})" if shortcut_text else ""))
    )
