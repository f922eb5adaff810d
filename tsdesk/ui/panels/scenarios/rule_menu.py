"""The menu of fill rules for one column."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from tsdesk.app.commands import scenarios
from tsdesk.forecasting.fill_rules import FILL_METHODS, get_short_cycle_name
from tsdesk.forecasting.predictor_history import PredictorHistory
from tsdesk.forecasting.scenario import FillMethodName, FillRule
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.presentation.text.scenarios import describe_rule
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.fill_rule import FillRuleDialog
from tsdesk.ui.widgets.text import format_tooltip

_SEPARATOR_BEFORE_METHODS = ("mean", "constant", "blank")


def add_rule_actions(menu: QMenu, context: UiContext, inputs: ScenarioInputs, name: str) -> None:
    history, group = inputs.columns_by_name[name].history, QActionGroup(menu)
    menu.setToolTipsVisible(True)
    for method, definition in FILL_METHODS.items():
        if method in _SEPARATOR_BEFORE_METHODS:
            menu.addSeparator()
        if not _is_method_applicable(method, history):
            continue
        text = f"{definition.name}…" if definition.has_parameters else describe_rule(FillRule(method), history)
        action = menu.addAction(text, partial(_select_method, context, inputs, name, method))
        action.setToolTip(format_tooltip(definition.help))
        action.setCheckable(True)
        action.setChecked(method == context.controller.current_scenario.get_rule(name).method)
        action.setEnabled(method != "scenario" or len(context.controller.project.scenarios) > 1)
        group.addAction(action)


def _is_method_applicable(method: FillMethodName, history: PredictorHistory) -> bool:
    if method == "calendar":
        return history.calendar is not None
    if method == "last_cycle":
        return bool(get_short_cycle_name(history.data.frequency))
    return history.is_numeric or FILL_METHODS[method].supports_categories


def _select_method(context: UiContext, inputs: ScenarioInputs, name: str, method: FillMethodName) -> None:
    if FILL_METHODS[method].has_parameters:
        FillRuleDialog(context, inputs, name, method).open()
    else:
        context.apply_edit(scenarios.set_rule(inputs.name, [name], FillRule(method)))
