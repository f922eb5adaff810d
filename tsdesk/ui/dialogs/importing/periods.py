"""The dialog that restricts the date range and downsamples the data."""

from PySide6.QtWidgets import QFormLayout, QLineEdit

from tsdesk.analysis.exploration.series import get_numeric_columns
from tsdesk.app.commands import importing
from tsdesk.app.edits import Edit
from tsdesk.data.adjustments import Adjustments
from tsdesk.data.aggregation import get_default_aggregation
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.editing import EditDialog
from tsdesk.ui.dialogs.importing.summaries import AggregationList
from tsdesk.ui.widgets.pickers import Picker


class PeriodsDialog(EditDialog):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context, "Date range and frequency", "Apply")
        project = context.controller.project
        assert project.source is not None
        adjustments = project.adjustments
        full_data = project.source.build_dataset(Adjustments(key=adjustments.key))
        first_label, last_label = full_data.frequency.format_labels(full_data.frame.index[[0, -1]])
        self.start = QLineEdit(
            adjustments.start or "", placeholderText=f"The start ({first_label})", clearButtonEnabled=True
        )
        self.end = QLineEdit(adjustments.end or "", placeholderText=f"The end ({last_label})", clearButtonEnabled=True)
        self.frequency = Picker("Frequency", self._update_column_list)
        frequency_labels: dict[str | None, str] = {
            str(frequency): str(frequency).capitalize() for frequency in full_data.frequency.list_coarser_frequencies()
        }
        self.frequency.set_items(
            {None: f"{str(full_data.frequency).capitalize()}, as in the file", **frequency_labels},
            adjustments.frequency,
        )
        saved_methods = dict(adjustments.summaries)
        self.columns = AggregationList(
            {
                name: saved_methods.get(name, get_default_aggregation(name, full_data.get_unit(name)))
                for name in get_numeric_columns(full_data)
            }
        )
        form = QFormLayout()
        for label, control in (("&From", self.start), ("&To", self.end), ("Fre&quency", self.frequency)):
            control.setAccessibleName(label.replace("&", ""))
            form.addRow(label, control)
        self.body.addLayout(form)
        self.body.addWidget(self.columns)
        self._update_column_list()
        self.start.setFocus()

    def _update_column_list(self) -> None:
        self.columns.setVisible(self.frequency.currentIndex() > 0)
        self.adjustSize()

    def build_edit(self) -> Edit:
        frequency = self.frequency.value
        return importing.change_adjustments(
            "Change the date range or frequency",
            start=self.start.text().strip() or None,
            end=self.end.text().strip() or None,
            frequency=frequency,
            summaries=tuple(self.columns.get_methods().items()) if frequency else (),
        )
