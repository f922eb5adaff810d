"""The definition of a menu item, toolbar button or shortcut."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from PySide6.QtGui import QKeySequence

from tsdesk.ui.context import UiContext

MenuName = Literal["File", "Edit", "View", "Data", "Model", "Scenario", "Help"]


def is_always_enabled(context: UiContext) -> bool:
    return True


def has_data(context: UiContext) -> bool:
    return context.controller.data is not None


def has_keys(context: UiContext) -> bool:
    source = context.controller.project.source
    return source is not None and bool(source.keys)


def has_models(context: UiContext) -> bool:
    return has_data(context) and bool(context.controller.project.models)


@dataclass(frozen=True)
class ActionDefinition:
    """A user action. An Error that `run` raises is shown in the banner.

    The toolbar refers to the keys "open", "suggest" and "export_report".
    """

    key: str  # for UiContext.trigger_action and UiContext.actions
    text: str  # with & before the mnemonic, and … if a dialog follows
    menu: MenuName
    run: Callable[[UiContext], object]
    icon: str = ""  # a name for theme.get_icon
    shortcut: str | QKeySequence.StandardKey = ""
    tip: str = ""  # a sentence for the status bar and the tooltip
    is_enabled: Callable[[UiContext], bool] = is_always_enabled
    is_checked: Callable[[UiContext], bool] | None = None
    get_label: Callable[[UiContext], str] | None = None  # overrides `text` on each update
    group: int = 50  # menus are sorted by group, with a separator between groups
    submenu: str = ""
