"""The questions that a reload asks before it changes the project."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from tsdesk.presentation.text.reload import ReloadQuestion
from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import Label

DIALOG_WIDTH = 520


class ReloadDialog(QDialog):
    """`on_accepted` gets each question with its answer. Cancel leaves the project unchanged."""

    def __init__(
        self,
        context: UiContext,
        summary: str,
        questions: Sequence[ReloadQuestion],
        on_accepted: Callable[[list[tuple[ReloadQuestion, str]]], None],
    ) -> None:
        super().__init__(context.window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Reload")
        self.pickers = [Picker(question.text, self._update_accept_button) for question in questions]
        self.accept_button = create_button("Reload", self.accept, primary=True)
        layout = create_column(spacing=14, margin=14)
        if summary:
            layout.addWidget(Label(summary, "muted", wrap=True))
        for question, picker in zip(questions, self.pickers, strict=True):
            # No series is preselected, so that Enter cannot switch to an arbitrary one.
            placeholder = {None: "Choose a series"} if question.option == "series" else {}
            picker.set_items(dict([*placeholder.items(), *question.labels.items()]))
            layout.addLayout(create_column(Label(question.text, wrap=True), picker, spacing=4))
        layout.addLayout(create_row(None, create_button("Cancel", self.reject), self.accept_button, spacing=8))
        self.setLayout(layout)
        self.accept_button.setDefault(True)
        self._update_accept_button()
        self.accepted.connect(
            lambda: on_accepted(
                [(question, picker.value) for question, picker in zip(questions, self.pickers, strict=True)]
            )
        )
        self.ensurePolished()
        self.resize(DIALOG_WIDTH, self.heightForWidth(DIALOG_WIDTH))

    def _update_accept_button(self) -> None:
        self.accept_button.setEnabled(all(picker.value is not None for picker in self.pickers))
