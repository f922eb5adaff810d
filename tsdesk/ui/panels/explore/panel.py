"""Exploratory plots of the data, which need no model."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QStackedWidget, QWidget

from tsdesk.analysis.exploration.seasonal_profile import get_seasonalities
from tsdesk.analysis.exploration.series import TransformedColumn, get_categorical_columns, get_numeric_columns
from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error, Failure
from tsdesk.formula.editor.default_spec import guess_response
from tsdesk.models.base import FittedModel
from tsdesk.presentation.chart_spec import Chart
from tsdesk.presentation.table_spec import Table
from tsdesk.stats.autocorrelation import MAX_DISPLAY_LAG, get_default_display_lags
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.chart_grid import ChartGrid
from tsdesk.ui.panels.explore.views import VIEWS, ExplorationOptions, ExplorationView
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.tables import TableView
from tsdesk.ui.widgets.boxes import create_column, create_container, create_flow_layout, create_row, create_scroll_area
from tsdesk.ui.widgets.empty import EmptyState
from tsdesk.ui.widgets.pickers import DefaultingSpinBox, Picker
from tsdesk.ui.widgets.text import Label

_DIFFERENCE_LABELS = {
    (0, False): "No difference",
    (1, False): "First difference",
    (2, False): "Second difference",
    (0, True): "Seasonal difference",
    (1, True): "Seasonal and first",
}
_SEASONALITY_LABELS = {"day": "time of day", "week": "day of week", "year": "time of year"}


class ExplorePanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.views = self._create_view_list()
        self.column = Picker("Column", self.request_refresh)
        self.predictor_picker = Picker("Column to compare with", self.request_refresh)
        self.difference = Picker("Difference", self.request_refresh)
        self.seasonality_picker = Picker("Cycle", self.request_refresh)
        self.colour = Picker("Colour the points by", self.request_refresh)
        self.lag = DefaultingSpinBox("Periods by which the other column comes first", self.request_refresh)
        self.lag.setPrefix("Lag ")
        self.max_lag_box = DefaultingSpinBox("Lags to show", self.request_refresh)
        self.max_lag_box.setSuffix(" lags")
        self.log = QCheckBox("Log")
        self.log.toggled.connect(self.request_refresh)
        self._controls: dict[str, QWidget] = {
            "column": self.column,
            "predictor": create_container(create_row(Label("against", "muted"), self.predictor_picker)),
            "seasonality": self.seasonality_picker,
            "difference": self.difference,
            "log": self.log,
            "colour": self.colour,
            "lag": self.lag,
            "max_lag": self.max_lag_box,
        }
        self.chart, self.grid, self.table = ChartView(), ChartGrid(two_column_min_width=420, row_height=96), TableView()
        self.error_placeholder, self.note = EmptyState(), Label(colour_role="muted", wrap=True)
        self._stack = QStackedWidget()
        self._grid_page = create_scroll_area(create_column(self.grid))
        for page in (self.chart, self._grid_page, self.table, self.error_placeholder):
            self._stack.addWidget(page)
        main = create_column(create_flow_layout(*self._controls.values()), self._stack, self.note)
        main.setStretch(1, 1)
        self.body.addLayout(create_row(self.views, main, spacing=10))
        # The controls stay usable under the busy overlay.
        self.busy_overlay.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._rendered_state: tuple[object, ...] = ()

    def refresh(self) -> None:
        if (data := self.require_data()) is None:
            return
        view = VIEWS[self.views.currentItem().text()]
        options = self._read_options(data, view.controls.split())
        try:
            result = self._request_result(view, options)
            if result is not None and (view, options) != self._rendered_state:
                self._show_output(view.render(result, options))
                self._rendered_state = (view, options)
        except Error as error:
            self._show_error(str(error))

    def _create_view_list(self) -> QListWidget:
        views = QListWidget()
        views.setAccessibleName("Kind of plot")
        views.ensurePolished()  # so that the rows take their height from the style sheet
        views.addItems(list(VIEWS))
        views.setCurrentRow(0)
        views.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        views.setFixedWidth(max(map(views.fontMetrics().horizontalAdvance, VIEWS)) + 26)
        views.currentRowChanged.connect(self.request_refresh)
        return views

    def _read_options(self, data: Dataset, control_names: list[str]) -> ExplorationOptions:
        """Update the controls for `data`, show those in `control_names`, and return their values."""
        for name, control in self._controls.items():
            control.setVisible(name in control_names)
        numeric_columns, seasonalities = get_numeric_columns(data), get_seasonalities(data.frequency)
        fit = self.controller.get_fit(model) if (model := self.controller.current_model) else None
        response, model_columns = (
            (fit.spec.response, fit.spec.columns) if isinstance(fit, FittedModel) else (guess_response(data), ())
        )
        name = self.column.set_items(numeric_columns, response)
        other_column = self.predictor_picker.set_items(
            (candidate for candidate in numeric_columns if candidate != name), next(iter(model_columns), None)
        )
        is_seasonal = data.frequency.seasonal_period > 1
        differences = self.difference.set_items(
            {key: text for key, text in _DIFFERENCE_LABELS.items() if is_seasonal or not key[1]}
        )
        self.seasonality_picker.setVisible("seasonality" in control_names and len(seasonalities) > 1)
        colours: dict[tuple[str | None, str | None], str] = {(None, None): "One colour"}
        colours |= {(category, None): f"By {category}" for category in get_categorical_columns(data)}
        colours |= {(None, seasonality): f"By {_SEASONALITY_LABELS[seasonality]}" for seasonality in seasonalities}
        return ExplorationOptions(
            data,
            TransformedColumn(name, self.log.isChecked(), *(differences if "difference" in control_names else ())),
            other_column,
            self.seasonality_picker.set_items({seasonality: f"By {seasonality}" for seasonality in seasonalities}),
            self.colour.set_items(colours, next((key for key in colours if key[0] in model_columns), None)),
            self.lag.set_default_and_range(0, 0, min(len(data.frame) // 2, 999)),
            self.max_lag_box.set_default_and_range(
                get_default_display_lags(len(data.frame), data.frequency.seasonal_period),
                1,
                min(len(data.frame), MAX_DISPLAY_LAG),
            ),
        )

    def _request_result(self, view: ExplorationView, options: ExplorationOptions) -> Any:
        """Return the input of `view.render`, or None if its task is pending or has failed."""
        if view.build_task is None:
            return options
        function: Any
        function, *arguments = view.build_task(options)
        result = self.controller.executor.request("Exploring the data", function, options.data, *arguments)
        if isinstance(result, Failure):
            self._show_error(result.message, result.is_interrupted)
            return None
        if result is None:
            self.show_pending("Working it out")
        return result

    def _show_error(self, message: str, is_interrupted: bool = False) -> None:
        actions = [("Try again", self.controller.retry_interrupted)] * is_interrupted
        self.error_placeholder.show_message(
            "Stopped" if is_interrupted else "Nothing to show", message, actions, "information-outline"
        )
        self._show_page(self.error_placeholder)
        self._rendered_state = ()

    def _show_output(self, output: Sequence[Chart] | Table) -> None:
        if isinstance(output, Table):
            self.table.show_table(output)
            self._show_page(self.table, output.caption)
        elif len(output) == 1:
            self.chart.show_chart(output[0])
            self._show_page(self.chart)
        else:
            self.grid.show_charts(output)
            self._show_page(self._grid_page, output[0].caption)

    def _show_page(self, page: QWidget, note: str = "") -> None:
        self._stack.setCurrentWidget(page)
        self.note.setText(note)
        self.note.setVisible(bool(note))
