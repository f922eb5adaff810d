"""The dialog that selects the columns of a second table to join."""

from tsdesk.app.commands import importing
from tsdesk.app.edits import Edit
from tsdesk.data.aggregation import get_default_aggregation
from tsdesk.data.frequency import Frequency
from tsdesk.data.joining import needs_aggregation
from tsdesk.data.panel_data import PanelData
from tsdesk.errors import Error
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.editing import EditDialog
from tsdesk.ui.dialogs.importing.summaries import AggregationList
from tsdesk.ui.widgets.text import Label


class JoinDialog(EditDialog):
    def __init__(self, context: UiContext, joined_source: PanelData) -> None:
        super().__init__(context, "Join predictors", "Join")
        self._joined_source = joined_source
        source = context.controller.project.source
        assert source is not None
        project_frequency = Frequency.from_name(source.frequency)
        other_frequency = Frequency.from_name(joined_source.frequency)
        is_aggregated = needs_aggregation(other_frequency, project_frequency)
        method_text = f"combined for each {project_frequency.noun}" if is_aggregated else "matched by date"
        text = (
            f"{joined_source.name} is {other_frequency}, from {joined_source.build_dataset().span}. The ticked "
            f"columns are {method_text}."
        )
        default_methods = {
            column.name: get_default_aggregation(column.name, column.unit) for column in joined_source.columns
        }
        self.columns = AggregationList(default_methods, is_checkable=True, show_methods=is_aggregated)
        self.body.addWidget(Label(text, wrap=True))
        self.body.addWidget(self.columns)

    def build_edit(self) -> Edit:
        if not (columns := self.columns.get_methods()):
            raise Error("Tick at least one column.")
        return importing.add_join(self._joined_source, columns)
