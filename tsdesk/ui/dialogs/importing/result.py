"""A table and a chart of the data that the current import options produce."""

from PySide6.QtWidgets import QWidget

from tsdesk.analysis.exploration.series import get_numeric_columns
from tsdesk.data.dataset import Dataset
from tsdesk.data.panel_data import PanelData
from tsdesk.presentation.chart_spec import Axis, Chart, Line
from tsdesk.presentation.dataset_table import build_dataset_table, describe_dataset
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.tables import Index, TableView
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.text import ElidedLabel, Heading

_MAX_PREVIEW_COLUMNS = 60


class ImportResultView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._data: Dataset | None = None
        self.summary = ElidedLabel(colour_role="muted")
        self.table = TableView()
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.chart = ChartView(compact=True)
        self.table.selectionModel().currentColumnChanged.connect(self._on_column_changed)
        heading, views = create_row(Heading("Result"), self.summary, spacing=10), create_row(spacing=10)
        heading.setStretch(1, 1)
        views.addWidget(self.table, 1)
        views.addWidget(self.chart, 1)
        self.setLayout(create_column(heading, views))

    def show_source(self, source: PanelData) -> None:
        self._data = data = source.build_dataset()
        series_note = f"; the first of {len(source.keys):,} series: {', '.join(source.keys[0])}" if source.keys else ""
        self.summary.setText(describe_dataset(data) + series_note)
        self.table.show_table(build_dataset_table(data.replace_frame(data.frame.iloc[:, :_MAX_PREVIEW_COLUMNS])))
        self._plot_column(get_numeric_columns(data)[0])

    def _on_column_changed(self, index: Index) -> None:
        if index.isValid() and (selected_column := self.table.table.columns[index.column()]).is_numeric:
            self._plot_column(selected_column.name)

    def _plot_column(self, name: str) -> None:
        assert self._data is not None
        frame = self._data.frame
        line = Line(
            self._data.get_local_times(len(frame)).to_numpy(), frame[name].to_numpy(), label=name, in_legend=False
        )
        self.chart.show_chart(
            Chart(name, Axis(frequency=self._data.frequency), Axis(unit=self._data.get_unit(name)), (line,))
        )
