"""The placeholder of a panel that has no content: the reason, and buttons for the next step."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from tsdesk.ui.colours import ColourRole
from tsdesk.ui.widgets.boxes import clear_layout, create_column, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.glyph import IconWidget
from tsdesk.ui.widgets.notice import MessageAction
from tsdesk.ui.widgets.text import Heading, Label


class EmptyState(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._icon_widget = IconWidget(32)
        self.title = Heading(scale=1.1, wrap=True)
        self.hint = Label(colour_role="muted", wrap=True)
        self.buttons: list[QPushButton] = []
        self._button_layout = create_row()
        for label in (self.title, self.hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        items = (
            create_row(None, self._icon_widget, None),
            self.title,
            self.hint,
            create_row(None, self._button_layout, None),
        )
        self.setLayout(create_column(create_scroll_area(create_column(None, *items, None, margin=12))))

    def show_message(
        self,
        title: str,
        hint: str = "",
        actions: Sequence[MessageAction] = (),
        icon_name: str = "chart-line",
        colour_role: ColourRole = "muted",
    ) -> None:
        self._icon_widget.show_icon(icon_name, colour_role)
        self.title.setText(title)
        self.hint.setText(hint)
        self._callbacks = [callback for _, callback in actions]
        # Reuse unchanged buttons, so that a refresh between press and release does not lose the click.
        if [label for label, _ in actions] != [action_button.accessibleName() for action_button in self.buttons]:
            clear_layout(self._button_layout)
            self.buttons = [self._add_button(index, label) for index, (label, _) in enumerate(actions)]

    def _add_button(self, index: int, label: str) -> QPushButton:
        action_button = create_button(label, lambda: self._callbacks[index]())
        action_button.setAccessibleName(label)
        self._button_layout.addWidget(action_button)
        return action_button
