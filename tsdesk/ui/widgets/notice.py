"""An inline message with action buttons."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from tsdesk.ui.colours import ColourRole
from tsdesk.ui.widgets.boxes import clear_layout, create_column, create_flow_layout, create_row
from tsdesk.ui.widgets.buttons import Callback, create_button, create_icon_button
from tsdesk.ui.widgets.glyph import IconWidget
from tsdesk.ui.widgets.text import Label, set_style_property

MessageAction = tuple[str, Callback]

ICONS_BY_COLOUR_ROLE: dict[ColourRole, str] = {
    "text": "information-outline",
    "muted": "information-outline",
    "accent": "information-outline",
    "good": "check-circle-outline",
    "warning": "alert-outline",
    "error": "alert-circle-outline",
}


class Notice(QFrame):
    """Hidden while its text is empty. A `banner` has its buttons on the right, and a close button."""

    def __init__(
        self,
        text: str = "",
        colour_role: ColourRole = "accent",
        actions: Sequence[MessageAction] = (),
        *,
        banner: bool = False,
    ) -> None:
        super().__init__()
        self._icon_widget = IconWidget(16)
        self.label = Label(wrap=True)
        self.buttons: list[QPushButton] = []
        self._button_layout = create_row() if banner else create_flow_layout(spacing=4)
        layout = create_row(self._icon_widget, spacing=7, margin=7)
        if banner:
            layout.setContentsMargins(8, 3, 3, 3)
            layout.addWidget(self.label, 1)
            layout.addLayout(self._button_layout)
            layout.addWidget(create_icon_button("close", "Dismiss the message", self.dismiss))
        else:
            layout.setAlignment(self._icon_widget, Qt.AlignmentFlag.AlignTop)
            layout.addLayout(create_column(self.label, self._button_layout, spacing=4), 1)
        self.setLayout(layout)
        self._set_content(text, colour_role, actions)
        if not text:
            self.hide()

    def show_message(
        self, text: str, colour_role: ColourRole = "accent", actions: Sequence[MessageAction] = ()
    ) -> None:
        """Show `text` with a button for each (label, callback) in `actions`."""
        self._set_content(text, colour_role, actions)
        self.setVisible(bool(text))

    def dismiss(self) -> None:
        self.show_message("")

    def text(self) -> str:
        return self.label.text()

    def _set_content(self, text: str, colour_role: ColourRole, actions: Sequence[MessageAction]) -> None:
        self.colour_role = colour_role
        set_style_property(self, "notice", colour_role)
        self._icon_widget.show_icon(ICONS_BY_COLOUR_ROLE[colour_role], colour_role)
        self.label.setText(text)
        self.setAccessibleName(text)
        clear_layout(self._button_layout)
        self.buttons = [create_button(label, callback) for label, callback in actions]
        for action_button in self.buttons:
            self._button_layout.addWidget(action_button)
