"""The Scenario menu."""

from functools import partial

from PySide6.QtWidgets import QInputDialog

from tsdesk.app.commands import scenarios
from tsdesk.forecasting.fill_rules import FILL_METHODS
from tsdesk.forecasting.scenario import FillMethodName, FillRule
from tsdesk.models.base import FittedModel
from tsdesk.ui.actions.definition import ActionDefinition, has_data
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.goal_seek import open_goal_seek_dialog
from tsdesk.ui.file_dialogs import SPREADSHEET_FILTERS, ask_open_path
from tsdesk.ui.panels.scenarios.importing import import_future_values


def _has_predictors(context: UiContext) -> bool:
    controller = context.controller
    fit = controller.get_fit(model) if (model := controller.current_model) else None
    return isinstance(fit, FittedModel) and any(fit.get_required_steps(controller.project.horizon).values())


def _has_multiple_scenarios(context: UiContext) -> bool:
    return len(context.controller.project.scenarios) > 1


def _add_scenario(context: UiContext) -> None:
    scenarios.add_empty_scenario(context.controller)
    context.show_panel("scenarios")


def _duplicate_scenario(context: UiContext) -> None:
    scenarios.duplicate_scenario(context.controller)
    context.show_panel("scenarios")


def _rename_scenario(context: UiContext) -> None:
    def apply_name(name: str) -> None:
        with context.report_errors():
            scenarios.rename_scenario(context.controller, name)

    dialog = QInputDialog(context.window)
    dialog.setWindowTitle("Rename the scenario")
    dialog.setLabelText("Name:")
    dialog.setTextValue(context.controller.current_scenario.name)
    dialog.textValueSelected.connect(apply_name)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def _delete_scenario(context: UiContext) -> None:
    name = context.controller.current_scenario.name
    if context.apply_edit(scenarios.delete_scenario(name)):
        context.show_status(f"Deleted {name}. Undo brings it back.")


def _import_future_values(context: UiContext) -> None:
    if path := ask_open_path(context.window, "Import future values", SPREADSHEET_FILTERS):
        source = context.controller.project.source
        import_future_values(context, path, "Import future values", source.choices.decimal if source else None)


def _fill_all_predictors(method: FillMethodName, context: UiContext) -> None:
    """Set `method` for every predictor. Categorical predictors keep their rule if `method` is numeric only."""
    if (future := context.controller.request_current_future()) is not None:
        names = [
            name
            for name, predictor in future.columns_by_name.items()
            if predictor.history.is_numeric or FILL_METHODS[method].supports_categories
        ]
        context.apply_edit(scenarios.set_rule(future.name, names, FillRule(method)))


def _goal_seek(context: UiContext) -> None:
    open_goal_seek_dialog(context)


ACTIONS = (
    ActionDefinition(
        "new_scenario", "&New scenario", "Scenario", _add_scenario, icon="plus", is_enabled=has_data, group=10
    ),
    ActionDefinition(
        "duplicate_scenario",
        "&Duplicate scenario",
        "Scenario",
        _duplicate_scenario,
        icon="content-duplicate",
        is_enabled=has_data,
        group=10,
    ),
    ActionDefinition(
        "rename_scenario",
        "&Rename scenario…",
        "Scenario",
        _rename_scenario,
        icon="rename-box",
        is_enabled=has_data,
        group=10,
    ),
    ActionDefinition(
        "delete_scenario",
        "De&lete scenario",
        "Scenario",
        _delete_scenario,
        icon="trash-can-outline",
        is_enabled=_has_multiple_scenarios,
        group=10,
    ),
    ActionDefinition(
        "import_scenario",
        "&Import future values…",
        "Scenario",
        _import_future_values,
        icon="file-import-outline",
        tip="Read this scenario's values from a file, matching columns by name",
        is_enabled=_has_predictors,
        group=20,
    ),
    *(
        ActionDefinition(
            f"fill_by_{method}",
            definition.name,
            "Scenario",
            partial(_fill_all_predictors, method),
            tip=definition.help,
            is_enabled=_has_predictors,
            group=20,
            submenu="Fill &every column by",
        )
        for method, definition in FILL_METHODS.items()
        if not definition.has_parameters and method not in ("calendar", "last_cycle", "blank")
    ),
    ActionDefinition(
        "goal_seek",
        "&Goal seek…",
        "Scenario",
        _goal_seek,
        icon="target",
        tip="Find the value of a predictor that reaches a target",
        is_enabled=_has_predictors,
        group=30,
    ),
)
