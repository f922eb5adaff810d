"""A chart of one predictor whose future points can be dragged."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from tsdesk.app.commands import scenarios
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.presentation.text.scenarios import describe_column_source
from tsdesk.presentation.views.scenarios import build_predictor_chart
from tsdesk.ui.context import UiContext
from tsdesk.ui.panels.scenarios.rule_menu import add_rule_actions
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import escape_mnemonics, format_tooltip

_MAX_RULE_WIDTH = 150


class PredictorChart(QWidget):
    _inputs: ScenarioInputs

    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self.predictor = Picker("Predictor")
        self.rule = QPushButton(flat=True)
        self.rule.setAccessibleName("Fill rule")
        self._rule_menu = QMenu(self)
        self._rule_menu.aboutToShow.connect(self._populate_rule_menu)
        self.rule.setMenu(self._rule_menu)
        self.view = ChartView(titled=False, compact=True)
        self.view.point_moved.connect(self._on_point_moved)
        self.view.point_dropped.connect(self._on_point_dropped)
        controls = create_row(self.predictor, self.rule, spacing=2)
        controls.setStretch(0, 1)
        self.setLayout(create_column(controls, self.view, spacing=1))
        self._drag_undo_group = object()
        self._rendered_state: object = None

    def show_scenarios(self, all_inputs: Sequence[ScenarioInputs], current_index: int) -> None:
        self._inputs = inputs = all_inputs[current_index]
        self.predictor.set_items(
            [name for name, predictor in inputs.columns_by_name.items() if predictor.history.is_numeric]
        )
        name = self.predictor.currentText()
        if self._rendered_state != (state := (name, all_inputs, current_index)):
            self._rendered_state = state
            rule_text = self.fontMetrics().elidedText(
                describe_column_source(inputs, name), Qt.TextElideMode.ElideRight, _MAX_RULE_WIDTH
            )
            self.rule.setText(f"{escape_mnemonics(rule_text)}    ")
            self.rule.setToolTip(format_tooltip(describe_column_source(inputs, name)))
            self.view.show_chart(build_predictor_chart(name, all_inputs, current_index))

    def _populate_rule_menu(self) -> None:
        self._rule_menu.clear()
        add_rule_actions(self._rule_menu, self._context, self._inputs, self.predictor.currentText())

    def _on_point_moved(self, layer: object, step: int, value: float) -> None:
        """Set the cell at `step` to `value`, rounded to about the resolution of one pixel."""
        name = self.predictor.currentText()
        y_min, y_max = self.view.canvas.y_range
        value = round(value, 2 - math.floor(math.log10(y_max - y_min)))
        self._context.apply_edit(
            scenarios.set_cells(self._inputs, {name: {step: value}}, "Drag a value", self._drag_undo_group)
        )

    def _on_point_dropped(self, layer: object, step: int, value: float) -> None:
        self._on_point_moved(layer, step, value)
        self._drag_undo_group = object()
