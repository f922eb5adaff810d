"""Buttons with accessible names and argument-free callbacks."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QFrame,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
)

from tsdesk.ui.theme import IconColour, get_icon
from tsdesk.ui.widgets.text import escape_mnemonics, format_tooltip

Callback = Callable[[], object]


def create_button(
    text: str, on_clicked: Callback, icon_name: str = "", *, primary: bool = False, flat: bool = False
) -> QPushButton:
    """Create a push button. `primary` styles it as the main action, and `flat` as a link."""
    push_button = QPushButton(escape_mnemonics(text))
    push_button.setAutoDefault(False)
    push_button.setFlat(flat)
    push_button.setProperty("primary", primary)
    if icon_name:
        push_button.setIcon(get_icon(icon_name, "white" if primary else "accent" if flat else "muted"))
        push_button.setIconSize(QSize(21, 16))  # wider than the icon, because Qt adds no spacing before the text
    push_button.clicked.connect(lambda: on_clicked())
    return push_button


def create_icon_button(
    icon_name: str, name: str, on_clicked: Callback | None = None, foreground: IconColour = "muted"
) -> QToolButton:
    """Create an icon-only button. If `on_clicked` is None, a click opens the button's menu."""
    tool_button = QToolButton()
    tool_button.setIcon(get_icon(icon_name, foreground))
    tool_button.setToolTip(format_tooltip(name))
    tool_button.setAccessibleName(name)
    tool_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if on_clicked is None:
        tool_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    else:
        tool_button.clicked.connect(lambda: on_clicked())
    return tool_button


class SegmentedControl(QFrame):
    """A row of mutually exclusive buttons. `index_selected` is emitted for user clicks only."""

    index_selected = Signal(int)

    def __init__(self, name: str, labels: Sequence[str]) -> None:
        super().__init__()
        self.setProperty("segments", True)
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.button_group = QButtonGroup(self)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(1, 1, 1, 1)
        layout.setSpacing(1)
        for index, label in enumerate(labels):
            segment = QToolButton()
            segment.setText(escape_mnemonics(label))
            segment.setProperty("segment", True)
            segment.setCheckable(True)
            segment.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.button_group.addButton(segment, index)
            layout.addWidget(segment)
        self.button_group.idToggled.connect(self._update_tab_stop)
        self.set_index(0)
        self.button_group.idClicked.connect(self.index_selected)

    @property
    def index(self) -> int:
        return self.button_group.checkedId()

    def set_index(self, index: int) -> None:
        self.button_group.button(index).setChecked(True)

    def _update_tab_stop(self, index: int, checked: bool) -> None:
        """Make the checked segment the only tab stop. The arrow keys move between segments."""
        segment = self.button_group.button(index)
        segment.setFocusPolicy(Qt.FocusPolicy.TabFocus if checked else Qt.FocusPolicy.NoFocus)
        if checked and any(sibling.hasFocus() for sibling in self.button_group.buttons()):
            segment.setFocus()
