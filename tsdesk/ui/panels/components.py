"""The Components panel: the current model's decomposition into trend, season, predictors and errors."""

from PySide6.QtWidgets import QStackedWidget

from tsdesk.analysis.components import Components, decompose_model, decompose_scenario
from tsdesk.errors import Failure
from tsdesk.models.base import FittedModel
from tsdesk.pipeline.project_results import get_forecast
from tsdesk.presentation.text.components import describe_component_scale
from tsdesk.presentation.views.components import (
    build_adjusted_chart,
    build_component_charts,
    build_components_table,
    build_effects_chart,
)
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.chart_grid import ChartGrid
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.tables import TableView
from tsdesk.ui.widgets.boxes import create_column, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import SegmentedControl
from tsdesk.ui.widgets.empty import EmptyState
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.text import ElidedLabel

_VIEWS = ("Each part", "Together", "Seasonally adjusted", "Table")
_EACH, _TOGETHER, _ADJUSTED, _TABLE = range(len(_VIEWS))
_TASK_LABEL = "Splitting the model into parts"


class ComponentsPanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.switch = SegmentedControl("View of the components", _VIEWS)
        self.switch.index_selected.connect(self.request_refresh)
        self.subject, self.note, self.notice = (
            ElidedLabel(colour_role="muted"),
            ElidedLabel(colour_role="muted"),
            Notice(),
        )
        self.grid = ChartGrid(two_column_min_width=520, row_height=92)
        self.chart, self.table, self._placeholder = ChartView(), TableView(), EmptyState()
        hint = "Add season() or fourier() to it, or see the decomposition under Explore, which needs no model."
        self._placeholder.show_message("This model has no season to take out", hint)
        self._grid_page = create_scroll_area(create_column(self.grid))
        self._stack = QStackedWidget()
        for page in (self._grid_page, self.chart, self.table, self._placeholder):
            self._stack.addWidget(page)
        top = create_row(self.switch, self.subject, spacing=10)
        top.setStretch(1, 1)
        self.body.addLayout(top)
        self.body.addWidget(self.notice)
        self.body.addWidget(self._stack, 1)
        self.body.addWidget(self.note)
        self._displayed_state: tuple[object, ...] = ()

    def refresh(self) -> None:
        fit = self.require_fit("see what it is made of")
        if fit is None or (decomposition := self.require_result(self._request_components(fit), _TASK_LABEL)) is None:
            return
        view, frequency = self.switch.index, fit.data.frequency
        if (decomposition, view) == self._displayed_state:
            return
        self._displayed_state = (decomposition, view)
        self.note.setVisible(view in (_EACH, _TABLE))
        if view == _EACH:
            self.grid.show_charts(build_component_charts(decomposition, frequency))
            self.note.setText(describe_component_scale(decomposition))
            self._stack.setCurrentWidget(self._grid_page)
        elif view == _TABLE:
            self.table.show_table(build_components_table(decomposition, frequency))
            self.note.setText(self.table.table.caption)
            self._stack.setCurrentWidget(self.table)
            self.table.scrollToBottom()
        elif view == _ADJUSTED and not decomposition.has_seasonality:
            self._stack.setCurrentWidget(self._placeholder)
        else:
            self.chart.show_chart(
                (build_adjusted_chart if view == _ADJUSTED else build_effects_chart)(decomposition, frequency)
            )
            self._stack.setCurrentWidget(self.chart)

    def _request_components(self, fit: FittedModel) -> Components | Failure | None:
        """Request the decomposition with the current scenario's forecast, or of the history alone if that forecast
        fails.
        """
        controller = self.controller
        future = controller.request_future(fit)
        forecast = get_forecast(future)
        name = controller.current_model.name if controller.current_model else ""
        self.subject.setText(f"{name}, under {future.name}" if future.columns else name)
        warning = f"Only the history is shown. {forecast.message}" if isinstance(forecast, Failure) else ""
        if warning != self.notice.text():
            self.notice.show_message(warning, "warning")
        if forecast is None:
            return None
        return (
            controller.executor.request(_TASK_LABEL, decompose_model, fit)
            if warning
            else controller.executor.request(_TASK_LABEL, decompose_scenario, future)
        )
