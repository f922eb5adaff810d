"""The base class of dialogs that apply one edit. The dialog stays open and shows the Error if the edit fails."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from tsdesk.app.edits import Edit
from tsdesk.errors import Error
from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.notice import Notice


class EditDialog(QDialog):
    def __init__(self, context: UiContext, title: str, accept_label: str) -> None:
        super().__init__(context.window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(440)
        self.context = context
        self.body = create_column(spacing=10)
        self.notice = Notice()
        self.accept_button = create_button(accept_label, self.accept, primary=True)
        buttons = create_row(None, create_button("Cancel", self.reject), self.accept_button, spacing=8)
        self.setLayout(create_column(self.body, self.notice, buttons, spacing=12, margin=14))
        self.accept_button.setDefault(True)

    def open(self) -> None:
        # Qt's default height assumes that the text wraps at a narrower width.
        self.ensurePolished()
        if self.hasHeightForWidth():
            self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))
        if self.focusWidget() is None:
            self.accept_button.setFocus()
        super().open()

    def build_edit(self) -> Edit:
        raise NotImplementedError

    def accept(self) -> None:
        controller = self.context.controller
        previous_notes = controller.data.notes if controller.data else ()
        try:
            controller.apply_edit(self.build_edit())
        except Error as error:
            self.notice.show_message(str(error), "error")
            return
        if controller.data and (new_notes := [note for note in controller.data.notes if note not in previous_notes]):
            self.context.show_banner(" ".join(new_notes[:4]))
        super().accept()
