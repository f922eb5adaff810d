"""The Table tab: forecast values, scenario comparison and totals."""

from functools import partial

from PySide6.QtWidgets import QSplitter, QStackedWidget

from tsdesk.app.commands.settings import change_analysis_settings
from tsdesk.errors import Failure
from tsdesk.forecasting.comparison import compare_scenarios, compute_waterfall
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.forecasting.totals import HORIZON_SPAN, compute_totals, get_default_span, get_span_names
from tsdesk.models.distributions import DEFAULT_LEVELS, Forecast
from tsdesk.pipeline.project_results import get_forecast
from tsdesk.presentation.table_spec import Table
from tsdesk.presentation.views.forecast import build_forecast_table, get_response_unit
from tsdesk.presentation.views.scenarios import (
    build_scenario_comparison_table,
    build_totals_table,
    build_waterfall_chart,
)
from tsdesk.project.analysis_settings import TargetScope
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.goal_seek import open_goal_seek_dialog
from tsdesk.ui.panels.forecast_base import ForecastingPanel
from tsdesk.ui.panels.forecast_options import ForecastOptionsBar, ScenarioPicker
from tsdesk.ui.panels.setting_fields import TargetField
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.tables import TableView
from tsdesk.ui.widgets.boxes import create_container, create_flow_layout, create_row
from tsdesk.ui.widgets.buttons import SegmentedControl, create_button
from tsdesk.ui.widgets.empty import EmptyState
from tsdesk.ui.widgets.notice import MessageAction, Notice
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import ElidedLabel, Label, format_tooltip

_FORECAST, _COMPARE, _TOTALS = range(3)


class ForecastTablePanel(ForecastingPanel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.pages = SegmentedControl("Table", ["Forecast", "Compare scenarios", "Totals"])
        self.model_name = ElidedLabel(colour_role="muted")
        self.options = ForecastOptionsBar(context)
        self.scenario = ScenarioPicker(context)
        self.baseline_picker = Picker("Compared with")
        self.period_picker = Picker("Total by", self._store_totals_period)
        self.target = TargetField(context)
        self.target.setMaximumWidth(100)
        self.target.setToolTip(format_tooltip("Type a total to see the chance of reaching it"))
        self.goal_button = create_button("Goal seek…", self._open_goal_seek, "target")
        self._scenario_control = create_container(create_row(Label("Scenario"), self.scenario))
        self._baseline_control = create_container(create_row(Label("Compared with"), self.baseline_picker))
        self._totals_controls = [
            create_container(create_row(Label("Total by"), self.period_picker)),
            create_container(create_row(Label("Target"), self.target)),
        ]
        self.notice = Notice()
        self.table = TableView()
        self.waterfall = ChartView(compact=True)
        self.caption = Label(colour_role="muted", wrap=True)
        self._placeholder = EmptyState()
        self._build_layout()
        self._rendered_state: object = None
        for signal in (self.pages.index_selected, self.baseline_picker.activated, self.target.validated):
            signal.connect(self.request_refresh)

    def _build_layout(self) -> None:
        self._results_splitter = QSplitter(childrenCollapsible=False)
        self.waterfall.setContentsMargins(8, 0, 0, 0)
        self._results_splitter.addWidget(self.table)
        self._results_splitter.addWidget(self.waterfall)
        self._results_splitter.setSizes([6000, 4000])
        self._stack = QStackedWidget()
        self._stack.addWidget(self._results_splitter)
        self._stack.addWidget(self._placeholder)
        heading = create_row(self.pages, self.model_name, self.options)
        heading.setStretch(1, 1)
        self.body.setContentsMargins(8, 4, 8, 6)
        self.body.addLayout(heading)
        self.body.addLayout(
            create_flow_layout(
                self._scenario_control, self._baseline_control, *self._totals_controls, self.goal_button, spacing=12
            )
        )
        self.body.addWidget(self.notice)
        self.body.addWidget(self._stack, 1)
        self.body.addWidget(self.caption)

    def refresh(self) -> None:
        if (fit := self.require_fit("see its forecast in figures")) is None:
            return
        inputs = self.controller.request_future(fit)
        self._update_controls(inputs)
        if (forecast := self.require_forecast(inputs)) is None:
            return
        if self.pages.index == _COMPARE:
            self._show_comparison(inputs)
        elif self.pages.index == _TOTALS:
            self._show_totals(inputs)
        elif self._update_rendered_state(forecast):
            project = self.controller.project
            self._show_table(
                build_forecast_table(forecast, project.levels, project.point, unit=get_response_unit(inputs.fit))
            )

    def _update_controls(self, inputs: ScenarioInputs) -> None:
        page, model, frequency = self.pages.index, self.controller.current_model, inputs.fit.data.frequency
        other_names = [scenario.name for scenario in self.controller.project.scenarios if scenario.name != inputs.name]
        self.model_name.setText(f"{inputs.fit.spec.response}, by {model.name}" if model else "")
        self.options.update_from_state()
        self.scenario.update_scenarios()
        self.baseline_picker.set_items(other_names)
        project, periods = self.controller.project, get_span_names(frequency)
        period = project.analysis.totals_period
        self.period_picker.reset_items(periods, period if period in periods else get_default_span(frequency))
        series_key = project.source.get_selected_key(project.adjustments) if project.source else ()
        self.target.show_target(
            TargetScope(series_key, inputs.fit.spec.response, self.period_picker.value or HORIZON_SPAN)
        )
        self._scenario_control.setVisible(bool(inputs.columns))
        self._baseline_control.setVisible(page == _COMPARE and bool(inputs.columns and other_names))
        for control in self._totals_controls:
            control.setVisible(page == _TOTALS)
        self.goal_button.setVisible(
            page == _TOTALS and any(predictor.history.is_numeric for predictor in inputs.columns)
        )
        self.waterfall.setVisible(page == _COMPARE)

    def _show_comparison(self, inputs: ScenarioInputs) -> None:
        project = self.controller.project
        if not inputs.columns:
            self._show_results_placeholder(
                "All scenarios are alike", "This model needs no future values of predictors.", []
            )
            return
        if len(project.scenarios) == 1:
            action = ("Duplicate the scenario", partial(self.context.trigger_action, "duplicate_scenario"))
            self._show_results_placeholder(
                "Nothing to compare yet", "Make a second scenario, and change its values.", [action]
            )
            return
        all_inputs = self.controller.results.request_futures(inputs.fit)
        # The baseline is whichever of the two selected scenarios comes first in the project, as in the report.
        baseline, inputs = (
            scenario for scenario in all_inputs if scenario.name in (inputs.name, self.baseline_picker.value)
        )
        all_inputs.sort(key=lambda scenario: scenario.name != inputs.name)
        results = {scenario: get_forecast(scenario) for scenario in all_inputs}
        if pending_message := next((scenario.pending_label for scenario in all_inputs if scenario.pending_label), ""):
            self.show_pending(pending_message)
            return
        if isinstance(failure := results[baseline], Failure):
            self._show_results_placeholder(
                f"{baseline.name} has no forecast", failure.message, self.build_recovery_actions(baseline, failure)
            )
            return
        alternatives = tuple(
            scenario for scenario, result in results.items() if scenario != baseline and isinstance(result, Forecast)
        )
        level, task_label = max(project.levels or DEFAULT_LEVELS), "Comparing the scenarios"
        comparison = self.controller.results.request_aggregate(
            task_label, compare_scenarios, baseline, alternatives, level, project.point
        )
        contributions = self.controller.results.request_aggregate(task_label, compute_waterfall, baseline, inputs)
        comparison, contributions = (
            self.require_result(comparison, task_label),
            self.require_result(contributions, task_label),
        )
        if (
            comparison is not None
            and contributions is not None
            and self._update_rendered_state(comparison, contributions, all_inputs)
        ):
            failure_messages = [
                f"{scenario.name} is left out. {error.message}"
                for scenario, error in results.items()
                if isinstance(error, Failure)
            ]
            self._show_table(build_scenario_comparison_table(comparison), " ".join(failure_messages[:2]))
            self.waterfall.show_chart(build_waterfall_chart(contributions))

    def _store_totals_period(self) -> None:
        self.context.apply_edit(
            change_analysis_settings("Change totals period", totals_period=self.period_picker.value)
        )

    def _show_totals(self, inputs: ScenarioInputs) -> None:
        project, error_message = self.controller.project, self.target.error_message
        target = None if error_message else self.target.stored_value
        period, task_label = self.period_picker.currentText() or HORIZON_SPAN, "Adding up the forecast"
        result = self.controller.results.request_aggregate(
            task_label, compute_totals, inputs, period, project.levels, target
        )
        if (frame := self.require_result(result, task_label)) is not None and self._update_rendered_state(
            inputs, period, target, error_message
        ):
            self._show_table(build_totals_table(inputs, frame, project.levels, project.point, target), error_message)

    def _update_rendered_state(self, *inputs: object) -> bool:
        """Store the page, the forecast options and `inputs`. Return whether they differ from the previous call's."""
        project = self.controller.project
        previous_state, self._rendered_state = (
            self._rendered_state,
            (self.pages.index, project.levels, project.point, *inputs),
        )
        return previous_state != self._rendered_state

    def _show_table(self, table: Table, error_message: str = "") -> None:
        self.table.show_table(table)
        self.caption.setText(table.caption)
        self.notice.show_message(error_message, "error")
        self._stack.setCurrentWidget(self._results_splitter)

    def _show_results_placeholder(self, title: str, description: str, actions: list[MessageAction]) -> None:
        """Replace only the results with a placeholder, so that the page selector stays usable."""
        self._rendered_state = None
        self._placeholder.show_message(title, description, actions, "compare-horizontal")
        self.caption.setText("")
        self.notice.dismiss()
        self._stack.setCurrentWidget(self._placeholder)

    def _open_goal_seek(self) -> None:
        with self.context.report_errors():
            open_goal_seek_dialog(
                self.context, self.period_picker.currentText(), self.target.text(), self.table.currentIndex().row()
            )
