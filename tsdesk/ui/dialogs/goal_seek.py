"""Goal seek: the value of one predictor at which a total reaches a target."""

from functools import partial

import shiboken6
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLayout, QSpinBox

from tsdesk.app.commands import scenarios
from tsdesk.errors import Error, Failure
from tsdesk.forecasting.goal_seek import Goal, GoalChangeKind, GoalSolution, solve_goal
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.forecasting.totals import build_aggregation_periods, get_default_span, get_span_names
from tsdesk.presentation.text.scenarios import describe_goal_solution
from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.number_field import NumberField, localise_number
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import Label

_CHANGE_LABELS: dict[GoalChangeKind, str] = {
    "value": "Hold it at one value",
    "amount": "Add an amount",
    "percent": "Change by a percentage",
}
_PROMPT = "Type a target, and press Find."


def open_goal_seek_dialog(
    context: UiContext, aggregation_period: str = "", target: str = "", period_index: int = 0
) -> None:
    """Open the dialog for the current model and scenario, with the period `period_index` selected."""
    future = context.controller.request_current_future()
    if future is None or not any(predictor.history.is_numeric for predictor in future.columns):
        raise Error("Goal seek changes a predictor. Choose a model that needs future values of one.")
    if future.pending_label:
        raise Error(f"{future.pending_label}. Try again in a moment.")
    future.get_forecast()
    dialog = GoalSeekDialog(context, future, aggregation_period, target)
    dialog.period_picker.setCurrentIndex(min(max(period_index, 0), dialog.period_picker.count() - 1))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


class GoalSeekDialog(QDialog):
    def __init__(self, context: UiContext, inputs: ScenarioInputs, aggregation_period: str, target: str) -> None:
        super().__init__(context.window)
        self.setWindowTitle("Goal seek")
        self._context, self._inputs = context, inputs
        self._requested_goal: Goal | None = None
        self._solution: GoalSolution | None = None
        frequency = inputs.fit.data.frequency
        self.aggregation_picker, self.period_picker = Picker("Total by"), Picker("Period")
        self.aggregation_picker.set_items(get_span_names(frequency), aggregation_period or get_default_span(frequency))
        response_unit = inputs.fit.data.get_unit(inputs.fit.spec.response)
        self.target_field = NumberField("Target", unit=response_unit, history=inputs.fit.actual)
        self.target_field.setText(target)
        self.criterion_picker = Picker("Reached")
        self.criterion_picker.set_items(["On average (the mean)", "With a chance of"])
        self.probability_field = QSpinBox(minimum=1, maximum=99, value=50, suffix="%")
        self.probability_field.setAccessibleName("Chance")
        self.criterion_picker.setCurrentIndex(int(context.controller.project.point == "median"))
        self.predictor_picker, self.change_picker = Picker("Predictor"), Picker("How it changes")
        self.predictor_picker.set_items(
            [name for name, predictor in inputs.columns_by_name.items() if predictor.history.is_numeric]
        )
        self.change_picker.set_items(_CHANGE_LABELS)
        self.result_notice = Notice()
        self.find_button = create_button("Find", self._start_goal_seek, primary=True)
        self.add_button = create_button("Add as a scenario", self._add_scenario)
        self._build_layout()
        self._connect_signals()
        self._update_periods()
        self.find_button.setDefault(True)
        self.target_field.setFocus()

    def _build_layout(self) -> None:
        form = QFormLayout()
        form.addRow("Total for the", create_row(self.aggregation_picker, self.period_picker))
        form.addRow("Should &reach", self.target_field)
        form.addRow("", create_row(self.criterion_picker, self.probability_field))
        form.addRow("&By changing", self.predictor_picker)
        form.addRow("&How", self.change_picker)
        future = self._inputs
        description = (
            f"Totals of {future.fit.spec.response} include the actuals so far. All else stays as in {future.name}."
        )
        buttons = create_row(None, create_button("Close", self.reject), self.add_button, self.find_button)
        layout = create_column(
            Label(description, "muted", wrap=True), form, self.result_notice, None, buttons, spacing=10, margin=14
        )
        layout.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        self.result_notice.setMinimumHeight(4 * self.fontMetrics().height() + 16)
        self.result_notice.label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)

    def _connect_signals(self) -> None:
        self.aggregation_picker.currentIndexChanged.connect(self._update_periods)
        for picker in (self.period_picker, self.criterion_picker, self.predictor_picker, self.change_picker):
            picker.currentIndexChanged.connect(self._clear_solution)
        self.target_field.textChanged.connect(self._clear_solution)
        self.probability_field.valueChanged.connect(self._clear_solution)

    def _update_periods(self) -> None:
        self.period_picker.set_items(
            build_aggregation_periods(
                self._inputs.fit, self._inputs.horizon, self.aggregation_picker.currentText()
            ).labels
        )
        self._clear_solution()

    def _clear_solution(self) -> None:
        self._requested_goal = self._solution = None
        self.probability_field.setEnabled(bool(self.criterion_picker.currentIndex()))
        self.add_button.setEnabled(False)
        self.result_notice.show_message(_PROMPT, "muted")

    def _start_goal_seek(self) -> None:
        self._clear_solution()
        try:
            target = self.target_field.parse_number()
        except Error as error:
            self.result_notice.show_message(str(error), "error")
            return
        self._requested_goal = goal = Goal(
            self.predictor_picker.currentText(),
            target,
            self.aggregation_picker.currentText(),
            self.period_picker.currentText(),
            self.change_picker.value,
            self.probability_field.value() / 100 if self.criterion_picker.currentIndex() else None,
        )
        self.result_notice.show_message("Seeking…", "muted")
        self._context.controller.executor.submit_task(
            "Seeking the goal", solve_goal, self._inputs, goal, on_finished=partial(self._on_solved, goal)
        )

    def _on_solved(self, goal: Goal, result: GoalSolution | Failure) -> None:
        if not shiboken6.isValid(self) or goal is not self._requested_goal:
            return
        if isinstance(result, Failure):
            self.result_notice.show_message(result.message, "error")
            return
        self._solution = result
        text = describe_goal_solution(self._inputs, goal, result, localise_number)
        self.result_notice.show_message(
            text, "warning" if result.is_extrapolated or result.missing_period_count else "good"
        )
        self.add_button.setEnabled(True)

    def _add_scenario(self) -> None:
        if self._requested_goal is not None and self._solution is not None:
            with self._context.report_errors():
                scenarios.add_solution(self._context.controller, self._requested_goal, self._solution)
            self.accept()
