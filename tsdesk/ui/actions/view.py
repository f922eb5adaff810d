"""The actions of the View and Help menus."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from tsdesk.ui.actions.definition import ActionDefinition, has_data, has_keys
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.about import AboutDialog
from tsdesk.ui.error_reporting import show_log
from tsdesk.ui.layout import DOCK_DEFINITIONS, DockDefinition
from tsdesk.ui.manual import show_manual
from tsdesk.ui.preferences import get_preferences
from tsdesk.ui.theme import ThemeMode


def _build_panel_action(definition: DockDefinition) -> ActionDefinition:
    return ActionDefinition(
        f"show_{definition.key}",
        definition.title,
        "View",
        lambda context: context.show_panel(definition.key),
        shortcut=definition.shortcut,
        is_enabled=has_keys if definition.key == "series" else has_data,
        group=10 if definition.area == "centre" else 20,
    )


def _build_theme_action(mode: ThemeMode, text: str) -> ActionDefinition:
    def select_theme(context: UiContext) -> None:
        context.theme.set_mode(mode)
        get_preferences().setValue("theme", mode)

    return ActionDefinition(
        f"theme_{mode}",
        text,
        "View",
        select_theme,
        is_checked=lambda context: context.theme.mode == mode,
        group=80,
        submenu="&Theme",
    )


def _build_manual_action(
    key: str, text: str, page: str, shortcut: str | QKeySequence.StandardKey = ""
) -> ActionDefinition:
    def show_page(context: UiContext) -> None:
        show_manual(context.window, page)

    return ActionDefinition(
        key, text, "Help", show_page, icon="" if page else "book-open-outline", shortcut=shortcut, group=10
    )


def _open_about_dialog(context: UiContext) -> None:
    AboutDialog(context.window).open()


def _toggle_full_screen(context: UiContext) -> None:
    context.window.setWindowState(context.window.windowState() ^ Qt.WindowState.WindowFullScreen)


ACTIONS = (
    *map(_build_panel_action, DOCK_DEFINITIONS),
    _build_theme_action("system", "Follow the &system"),
    _build_theme_action("light", "&Light"),
    _build_theme_action("dark", "&Dark"),
    ActionDefinition(
        "full_screen", "&Full screen", "View", _toggle_full_screen, icon="fullscreen", shortcut="F11", group=80
    ),
    ActionDefinition(
        "reset_layout",
        "&Reset layout",
        "View",
        lambda context: context.layout_reset_requested.emit(),
        icon="view-dashboard-outline",
        tip="Put every panel back in its usual place",
        is_enabled=has_data,
        group=80,
    ),
    _build_manual_action("manual", "&Manual", "", "F1"),
    _build_manual_action("manual_specs", "The &spec language", "specs.md"),
    _build_manual_action("manual_keys", "&Keyboard shortcuts", "window.md#keyboard"),
    ActionDefinition(
        "log", "Show the &log", "Help", lambda context: show_log(), tip="What tsdesk recorded about faults", group=80
    ),
    ActionDefinition("about", "&About tsdesk", "Help", _open_about_dialog, icon="information-outline", group=80),
)
