"""The overview of every series in a long file."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QLineEdit

from tsdesk.app.commands.batch import open_series
from tsdesk.errors import Failure, call_capturing_errors
from tsdesk.formatting import format_count
from tsdesk.pipeline.batch import request_batch
from tsdesk.pipeline.series_forecast import BatchResult, SeriesResult
from tsdesk.presentation.table_spec import Table
from tsdesk.presentation.views.batch import build_batch_overview_table
from tsdesk.project.batch_settings import BatchSettings
from tsdesk.ui.context import UiContext
from tsdesk.ui.file_dialogs import ask_save_path
from tsdesk.ui.panel import Panel
from tsdesk.ui.tables import TableView, compute_row_order
from tsdesk.ui.widgets.boxes import create_flow_layout
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.text import ElidedLabel


class SeriesPanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self._batch: BatchResult | None = None
        self._unfiltered_table = Table("", ())
        self._rows: list[SeriesResult] = []
        self._sorted_by: int | None = None
        self._is_descending = False
        self._rendered_state: tuple[object, ...] = ()
        self.filter = QLineEdit(placeholderText="Find a series", clearButtonEnabled=True)
        self.filter.setAccessibleName("Find a series")
        self.apply_button = create_button("Apply current model", partial(context.trigger_action, "apply_all"))
        self.export_button = create_button("Export forecasts…", self._export_forecasts, "tray-arrow-down")
        self.status = ElidedLabel(colour_role="muted")
        self.notice = Notice()
        self.view = TableView()
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        suggest = create_button("Suggest for each", partial(context.trigger_action, "suggest_all"), "auto-fix")
        self.body.addLayout(create_flow_layout(self.filter, self.apply_button, suggest, self.export_button))
        self.body.addWidget(self.notice)
        self.body.addWidget(self.view, 1)
        self.body.addWidget(self.status)
        self.setFocusProxy(self.view)
        self.filter.textChanged.connect(self.request_refresh)
        self.view.horizontalHeader().sectionClicked.connect(self._sort_by_column)
        self.view.clicked.connect(self._open_series)
        self.view.doubleClicked.connect(lambda: context.show_panel("forecast"))
        enter_shortcut = QShortcut(
            QKeySequence(Qt.Key.Key_Return), self.view, context=Qt.ShortcutContext.WidgetShortcut
        )
        enter_shortcut.activated.connect(lambda: self._open_series(self.view.currentIndex()))
        context.changed.connect(self._renew_request)

    def refresh(self) -> None:
        project = self.controller.project
        if self.require_data() is None or project.source is None:
            return
        if not project.source.keys or project.batch == BatchSettings():
            self._batch = None
            self._show_start_placeholder(len(project.source.keys))
            return
        if (batch := request_batch(self.controller.results)) is not self._batch:
            self._batch, self._unfiltered_table = batch, build_batch_overview_table(batch)
            self.notice.show_message(
                "Stopped before all were done." * batch.is_interrupted,
                "warning",
                [("Carry on", self.controller.retry_interrupted)],
            )
        self.apply_button.setEnabled(bool(project.models))
        self.export_button.setEnabled(not batch.is_pending and not batch.is_interrupted)
        self.status.setText(self._format_status(batch))
        key = project.source.get_selected_key(project.adjustments)
        if self._rendered_state != (state := (batch, self.filter.text(), self._sorted_by, self._is_descending, key)):
            self._rendered_state = state
            self._show_batch(batch, key)

    def _show_start_placeholder(self, series_count: int) -> None:
        actions = [("Suggest for each", partial(self.context.trigger_action, "suggest_all"))]
        if self.controller.project.models:
            actions.insert(0, ("Apply current model", partial(self.context.trigger_action, "apply_all")))
        hint = "Use one model for them all, or let tsdesk suggest a model for each."
        self.show_placeholder(f"Forecast all {series_count:,} series", hint, actions, "view-list-outline")

    def _format_status(self, batch: BatchResult) -> str:
        project, results = self.controller.project, batch.results
        model_text = project.batch.spec or f"A suggestion for each {project.batch.response}"
        if batch.is_pending:
            return f"{len(results):,} of {batch.series_count:,} series done… {model_text}"
        forecast_count = sum(result.forecast is not None for result in results)
        count_text = f"{forecast_count:,} of {batch.series_count:,} series forecast."
        return f"{count_text} Accuracy is on the latest periods, held out. {model_text}"

    def _show_batch(self, batch: BatchResult, key: tuple[str, ...]) -> None:
        table, results, header = self._unfiltered_table, batch.results, self.view.horizontalHeader()
        order = list(range(len(table)))
        is_sorted = self._sorted_by is not None and self._sorted_by < len(table.columns)
        header.setSortIndicatorShown(is_sorted)
        if is_sorted and self._sorted_by is not None:
            order = compute_row_order(table.columns[self._sorted_by], self._is_descending)
            header.setSortIndicator(self._sorted_by, Qt.SortOrder(int(self._is_descending)))
        words = self.filter.text().casefold().split()
        order = [
            row_index
            for row_index in order
            if all(word in " ".join(results[row_index].key).casefold() for word in words)
        ]
        self._rows = [results[row_index] for row_index in order]
        columns = tuple(
            replace(column, values=[column.values[row_index] for row_index in order]) for column in table.columns
        )
        current_rows = frozenset(row_index for row_index, result in enumerate(self._rows) if result.key == key)
        self.view.show_table(replace(table, columns=columns, bold_rows=current_rows))

    def _sort_by_column(self, column_index: int) -> None:
        # Numeric columns sort descending first, so that the largest errors and totals lead.
        self._is_descending = (
            not self._is_descending
            if column_index == self._sorted_by
            else self._unfiltered_table.columns[column_index].is_numeric
        )
        self._sorted_by = column_index
        self.view.clearSelection()
        self.request_refresh()

    def _open_series(self, index: QModelIndex) -> None:
        if index.isValid() and self._batch is not None:
            with self.context.report_errors():
                open_series(self.controller, self._batch, self._rows[index.row()])
                self.context.show_status("The other panels now show this series. Double-click it to see its forecast.")

    def _renew_request(self) -> None:
        """Keep requesting a pending batch while the panel is hidden, or the next edit would cancel it."""
        if not self.isVisible() and self._batch is not None and self._batch.is_pending:
            batch = call_capturing_errors(request_batch, self.controller.results)
            if not (isinstance(batch, BatchResult) and batch.is_pending):
                self._batch = None

    def _export_forecasts(self) -> None:
        name_filter = "Excel workbook (*.xlsx);;CSV file (*.csv)"
        batch = self._batch
        if (
            batch is None
            or (path := ask_save_path(self, "Export all forecasts", "Forecasts.xlsx", name_filter)) is None
        ):
            return

        def on_exported(failure: Failure | None) -> None:
            if failure is not None:
                self.context.report_failure(failure)
                return
            failed_count = sum(result.forecast is None for result in batch.results)
            failed_text = f" It lacks {format_count(failed_count, 'forecast')} that failed." if failed_count else ""
            self.context.show_banner(
                f"{path.name} holds the forecasts of {batch.series_count - failed_count:,} series.{failed_text}", "good"
            )

        from tsdesk.report.batch_export import write_forecasts

        arguments = batch, self.controller.results.data.frequency, path, self.controller.input_paths
        on_finished = self.context.track_export(path.name, on_exported)
        self.controller.executor.submit_task(
            f"Writing {path.name}", write_forecasts, *arguments, on_finished=on_finished
        )
