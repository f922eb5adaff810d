"""The light and dark themes, and icons in their colours."""

from functools import cache
from typing import Literal, cast
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from tsdesk.ui.colours import DARK, LIGHT, ColourRole, Colours
from tsdesk.ui.icon_engine import SvgIconEngine
from tsdesk.ui.stylesheet import build_stylesheet

ThemeMode = Literal["system", "light", "dark"]
IconColour = ColourRole | Literal["white", "disabled"]

_Role = QPalette.ColorRole
_COLOUR_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}


class Theme(QObject):
    """The application's colours. Custom-painted widgets repaint on `changed`."""

    changed = Signal()

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self._application = application
        self._styled_windows: WeakSet[QWidget] = WeakSet()
        self.mode: ThemeMode = "system"
        self.colours = self._select_colours()
        application.setStyle("Fusion")
        application.styleHints().colorSchemeChanged.connect(self._update_colours)
        self._apply_colours()

    def set_mode(self, mode: ThemeMode) -> None:
        self.mode = mode
        # Title bars and native dialogs use this colour scheme.
        self._application.styleHints().setColorScheme(_COLOUR_SCHEMES[mode])
        self._update_colours()

    def apply_style(self, window: QWidget) -> None:
        """Apply the style sheet to the top-level `window` now and after each theme change.

        An application-wide style sheet would take up to six times as long to replace.
        """
        self._styled_windows.add(window)
        window.setStyleSheet(build_stylesheet(self.colours))

    def _select_colours(self) -> Colours:
        if self.mode == "system":
            scheme = self._application.styleHints().colorScheme()
            return DARK if scheme == Qt.ColorScheme.Dark else LIGHT
        return DARK if self.mode == "dark" else LIGHT

    def _update_colours(self) -> None:
        if (colours := self._select_colours()) is not self.colours:
            self.colours = colours
            self._apply_colours()
            self.changed.emit()

    def _apply_colours(self) -> None:
        self._application.setPalette(_build_palette(self.colours))
        for window in filter(isValid, list(self._styled_windows)):
            window.setStyleSheet(build_stylesheet(self.colours))


@cache
def get_theme() -> Theme:
    """Return the application's Theme, which is created and applied on first use."""
    return Theme(cast(QApplication, QApplication.instance()))


@cache
def get_icon(name: str, foreground: IconColour = "muted") -> QIcon:
    """Return the icon in resources/icons/material/`name`.svg."""

    def get_colour(disabled: bool) -> str:
        return getattr(get_theme().colours, "disabled" if disabled else foreground, foreground)

    return QIcon(SvgIconEngine(name, get_colour))


def _build_palette(colours: Colours) -> QPalette:
    palette = QPalette(QColor(colours.raised), QColor(colours.window))
    roles = {
        _Role.WindowText: colours.text,
        _Role.Text: colours.text,
        _Role.ButtonText: colours.text,
        _Role.ToolTipText: colours.text,
        _Role.HighlightedText: colours.text,
        _Role.Base: colours.surface,
        _Role.ToolTipBase: colours.surface,
        _Role.AlternateBase: colours.raised,
        _Role.PlaceholderText: colours.muted,
        _Role.Highlight: colours.selection,
        _Role.Accent: colours.primary,
        _Role.Link: colours.accent,
        _Role.LinkVisited: colours.accent,
        _Role.Mid: colours.outline,
        _Role.Midlight: colours.border,
    }
    for role, colour in roles.items():
        palette.setColor(role, QColor(colour))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours.disabled))
    return palette
