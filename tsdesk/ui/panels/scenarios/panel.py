"""The Scenarios dock."""

from PySide6.QtWidgets import QMenu, QStackedWidget

from tsdesk.errors import CellError, Failure
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.pipeline.project_results import get_forecast
from tsdesk.presentation.text.scenarios import describe_extrapolation
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.forecast_options import ScenarioPicker
from tsdesk.ui.panels.scenarios.commands import GridCommands
from tsdesk.ui.panels.scenarios.dragging import PredictorChart
from tsdesk.ui.panels.scenarios.grid import ScenarioGrid
from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.buttons import SegmentedControl, create_icon_button
from tsdesk.ui.widgets.text import ElidedLabel, Label

_MENU_ACTION_GROUPS = (
    ("new_scenario", "duplicate_scenario", "rename_scenario", "delete_scenario"),
    ("import_scenario", "goal_seek"),
)


class ScenariosPanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.picker = ScenarioPicker(context)
        self.views = SegmentedControl("View", ["Grid", "Chart"])
        self.grid = ScenarioGrid()
        self.commands = GridCommands(context, self.grid)
        self.chart = PredictorChart(context)
        self.error_label = Label(colour_role="error", wrap=True)
        self.status_label = ElidedLabel()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.grid)
        self._stack.addWidget(self.chart)
        add_button = create_icon_button(
            "plus", "Add a copy of this scenario", lambda: context.trigger_action("duplicate_scenario")
        )
        menu_button = create_icon_button("dots-horizontal", "Scenario menu")
        menu_button.setMenu(self._build_menu())
        controls = create_row(self.picker, add_button, menu_button, self.views, spacing=2)
        controls.setStretch(0, 1)
        self.body.setContentsMargins(6, 4, 6, 4)
        self.body.setSpacing(3)
        self.body.addLayout(controls)
        self.body.addWidget(self._stack, 1)
        self.body.addWidget(self.error_label)
        self.body.addWidget(self.status_label)
        self.setFocusProxy(self.grid)
        # The last command's error message, and the scenario inputs that it applies to.
        self._command_error: tuple[str, ScenarioInputs | None] = ("", None)
        self._rendered_inputs: ScenarioInputs | None = None
        self.commands.command_finished.connect(self._on_command_finished)
        self.views.index_selected.connect(self.request_refresh)
        self.chart.predictor.activated.connect(self.request_refresh)
        context.panel_requested.connect(self._reveal_error_cell)

    def refresh(self) -> None:
        if (fit := self.require_fit("plan the future values of its predictors")) is None:
            return
        inputs = self.controller.request_future(fit)
        if not inputs.columns:
            lag_hint = "Its predictors are lagged, so the history reaches to the end of this horizon."
            hint = lag_hint if fit.spec.columns else "Add a predictor to the model to try out what-ifs here."
            self.show_placeholder("This model needs no future values", hint, icon_name="table-check")
            return
        self.picker.update_scenarios()
        result = get_forecast(inputs)
        failure = result if isinstance(result, Failure) else None
        if inputs != self._rendered_inputs:
            self._rendered_inputs = inputs
            self.grid.show_inputs(inputs, failure.error if failure and isinstance(failure.error, CellError) else None)
        is_draggable = any(predictor.history.is_numeric for predictor in inputs.columns)
        self.views.setVisible(is_draggable)
        self._stack.setCurrentIndex(self.views.index if is_draggable else 0)
        if self._stack.currentWidget() is self.chart:
            current_index = self.controller.project.scenarios.index(self.controller.current_scenario)
            self.chart.show_scenarios(self.controller.results.request_futures(fit), current_index)
        self._update_messages(inputs, failure)

    def _update_messages(self, inputs: ScenarioInputs, failure: Failure | None) -> None:
        message = (self._command_error[0] if self._command_error[1] == inputs else "") or (
            failure.message if failure else ""
        )
        extrapolation = describe_extrapolation(inputs)
        is_chart_visible = self._stack.currentWidget() is self.chart
        self.error_label.set_colour_role("error" if message else "warning")
        message = message or ("" if is_chart_visible or inputs.pending_label else extrapolation)
        self.error_label.setText(message)
        self.error_label.setVisible(bool(message))
        # The chart always has a one-line status, so that it is not resized during a drag.
        default_status = "Drag a point to change it." if is_chart_visible else ""
        status_text = f"{inputs.pending_label}…" if inputs.pending_label else extrapolation or default_status
        self.status_label.setText(status_text)
        self.status_label.set_colour_role("warning" if status_text == extrapolation else "muted")
        self.status_label.setVisible(bool(status_text) and not message)

    def _on_command_finished(self, error_message: str) -> None:
        """Refresh synchronously, so that the next command sees this command's result."""
        self._command_error = (error_message, self._rendered_inputs)
        self.refresh_now()

    def _reveal_error_cell(self, panel_key: str) -> None:
        if panel_key == "scenarios":
            self.refresh_now()
            if self.grid.cells.cell_error is not None:
                self.views.set_index(0)
                self.grid.select_error_cell()
                self.request_refresh()

    def _build_menu(self) -> QMenu:
        menu = QMenu(self)
        for keys in _MENU_ACTION_GROUPS:
            menu.addSeparator()
            menu.addActions([self.context.actions[key] for key in keys])
        fill_menu = menu.addMenu("Fill &every column by")
        fill_menu.addActions([action for key, action in self.context.actions.items() if key.startswith("fill_by_")])
        return menu
