"""The dialog that selects the response column and the horizon."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QSpinBox

from tsdesk.analysis.exploration.series import get_numeric_columns
from tsdesk.data.dataset import Dataset
from tsdesk.models.future_predictors import MAX_HORIZON
from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.pickers import Picker


class ResponseDialog(QDialog):
    def __init__(
        self, context: UiContext, data: Dataset, response: str, on_accepted: Callable[[str, int], None]
    ) -> None:
        super().__init__(context.window)
        self.setWindowTitle("Suggest models")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.response = Picker("Column to forecast")
        self.response.setMinimumWidth(220)
        self.response.set_items(get_numeric_columns(data), response)
        self.horizon = QSpinBox(minimum=1, maximum=MAX_HORIZON)
        self.horizon.setAccessibleName("Periods to forecast")
        self.horizon.setValue(context.controller.project.horizon)
        form = QFormLayout()
        form.addRow("&Column to forecast", self.response)
        form.addRow(f"{data.frequency.noun.capitalize()}s &ahead", self.horizon)
        suggest_button = create_button("Suggest", self.accept, primary=True)
        suggest_button.setDefault(True)
        self.setLayout(
            create_column(
                form, create_row(None, create_button("Cancel", self.reject), suggest_button), spacing=14, margin=14
            )
        )
        self.accepted.connect(lambda: on_accepted(self.response.value, self.horizon.value()))
