"""The dialog for a fill rule's parameters: constant, ramp, growth or another scenario."""

from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from tsdesk.app.commands import scenarios
from tsdesk.app.edits import Edit
from tsdesk.data.unit_types import PERCENT_UNITS, Unit
from tsdesk.data.units import format_value
from tsdesk.forecasting.fill_rules import FILL_METHODS, compute_rule_values
from tsdesk.forecasting.scenario import FillMethodName, FillRule
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.models.future_predictors import MAX_HORIZON
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.editing import EditDialog
from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.number_field import NumberField, localise_number
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import Heading, Label


class FillRuleDialog(EditDialog):
    def __init__(self, context: UiContext, inputs: ScenarioInputs, predictor_name: str, method: FillMethodName) -> None:
        super().__init__(context, FILL_METHODS[method].name, "Fill")
        self._inputs, self._predictor_history = inputs, inputs.columns_by_name[predictor_name].history
        self._period_noun = inputs.fit.data.frequency.noun
        current_rule = context.controller.current_scenario.get_rule(predictor_name)
        self._previous_rule = current_rule if current_rule.method == method else None
        self._form = QFormLayout()
        form_builders = {
            "constant": self._build_constant_form,
            "ramp": self._build_ramp_form,
            "growth": self._build_growth_form,
            "scenario": self._build_scenario_form,
        }
        self._build_rule = form_builders[method]()
        self.body.addWidget(Heading(f"{predictor_name} in {inputs.name}", wrap=True))
        self.body.addWidget(Label(f"{FILL_METHODS[method].help}. {self._describe_history()}", "muted", wrap=True))
        self.body.addLayout(self._form)
        next(field for field in self.findChildren(QWidget) if isinstance(field, NumberField | Picker)).setFocus()

    def _describe_history(self) -> str:
        if not isinstance(last_value := self._predictor_history.last_value, float):
            return ""
        min_text, max_text, last_text = (
            localise_number(format_value(value, self._predictor_history.unit))
            for value in (*self._predictor_history.value_range, last_value)
        )
        return f"The history runs from {min_text} to {max_text}, and ends at {last_text}."

    def _create_field(self, name: str, value: object, placeholder: str = "", unit: Unit | None = None) -> NumberField:
        """Create a field in `unit`, which defaults to the column's unit."""
        number, history = value if isinstance(value, float) else None, () if unit else self._predictor_history.values
        return NumberField(name, number, placeholder, unit or self._predictor_history.unit, history)

    def _create_value_field(self, name: str, default: object, unit: Unit | None = None) -> NumberField:
        field = self._create_field(name, self._previous_rule.value if self._previous_rule else default, unit=unit)
        field.selectAll()
        return field

    def _build_constant_form(self) -> Callable[[], FillRule]:
        if self._predictor_history.is_numeric:
            value_field = self._create_value_field("Value", self._predictor_history.last_value)
            self._form.addRow("&Value", value_field)
            return lambda: FillRule("constant", value_field.parse_number())
        level_picker = Picker("Value")
        level_picker.set_items(
            self._predictor_history.levels,
            str(self._previous_rule.value if self._previous_rule else self._predictor_history.modal_value),
        )
        self._form.addRow("&Value", level_picker)
        return lambda: FillRule("constant", level_picker.currentText())

    def _build_ramp_form(self) -> Callable[[], FillRule]:
        start_field = self._create_field(
            "The start", self._previous_rule.start if self._previous_rule else None, "After the last value"
        )
        end_field = self._create_value_field("The end", self._predictor_history.last_value)
        length_field = QSpinBox(minimum=1, maximum=MAX_HORIZON, suffix=f" {self._period_noun}s")
        length_field.setAccessibleName("Length")
        length_field.setValue(
            self._previous_rule.periods
            if self._previous_rule
            else self._inputs.required_step_counts[self._predictor_history.column]
        )
        self._form.addRow("&To", end_field)
        self._form.addRow("&In", length_field)
        self._form.addRow("&Starting at", start_field)
        return lambda: FillRule(
            "ramp", end_field.parse_number(), start_field.parse_optional_number(), length_field.value()
        )

    def _build_growth_form(self) -> Callable[[], FillRule]:
        rate_field, period_picker = self._create_value_field("The growth", 0.0, "number"), Picker("Growth in each")
        period_picker.set_items([f"% a {noun}" for noun in dict.fromkeys((self._period_noun, "year"))])
        period_picker.setCurrentIndex(
            period_picker.count() - 1 if self._previous_rule and self._previous_rule.yearly else 0
        )
        self._form.addRow("Grows by", create_row(rate_field, period_picker))
        return lambda: FillRule("growth", _read_percentage(rate_field), yearly=bool(period_picker.currentIndex()))

    def _build_scenario_form(self) -> Callable[[], FillRule]:
        scenario_picker = Picker("Scenario")
        names = [
            scenario.name
            for scenario in self.context.controller.project.scenarios
            if scenario.name != self._inputs.name
        ]
        scenario_picker.set_items(names, self._previous_rule.other if self._previous_rule else "")
        self._form.addRow("&Follows", scenario_picker)
        if not self._predictor_history.is_numeric:
            return lambda: FillRule("scenario", other=scenario_picker.currentText())
        was_proportional = bool(self._previous_rule and self._previous_rule.percent)
        has_percentages = self._predictor_history.unit in PERCENT_UNITS
        amount_field, mode_picker = (
            self._create_value_field("The amount", 0.0, "number" if was_proportional else None),
            Picker("Unit"),
        )
        modes = ["percentage points", "per cent of its value"] if has_percentages else ["in its own units", "per cent"]
        mode_picker.set_items(modes, modes[was_proportional])
        self._form.addRow("Plus", create_row(amount_field, mode_picker))

        def select_mode(text: str) -> None:
            if text.strip().endswith("%") and not has_percentages:
                mode_picker.setCurrentIndex(1)

        def build_rule() -> FillRule:
            if mode_picker.currentIndex():
                return FillRule(
                    "scenario", _read_percentage(amount_field), other=scenario_picker.currentText(), percent=True
                )
            # The mode says percentage points, so 2 is 2% even where the column stores fractions.
            scale = 100 if self._predictor_history.unit == "fraction" else 1
            amount_field.unit = self._predictor_history.unit
            value = _read_percentage(amount_field) / scale if has_percentages else amount_field.parse_number()
            return FillRule("scenario", value, other=scenario_picker.currentText())

        amount_field.textEdited.connect(select_mode)
        return build_rule

    def build_edit(self) -> Edit:
        rule = self._build_rule()
        if rule.method != "scenario":
            compute_rule_values(self._predictor_history, rule, 1)
        return scenarios.set_rule(self._inputs.name, [self._predictor_history.column], rule)


def _read_percentage(field: NumberField) -> float:
    """Parse `field` as a percentage: 5, 5% and =10%/2 all return 5."""
    field.unit = "percent"
    return field.parse_number()
