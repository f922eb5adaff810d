"""Edits of the scenarios."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Literal

from msgspec.structs import replace

from tsdesk.app import edits
from tsdesk.app.controller import Controller
from tsdesk.app.edits import Edit, make_unique_name
from tsdesk.errors import Error
from tsdesk.forecasting.fill import resolve_scenario_chain
from tsdesk.forecasting.goal_seek import Goal, GoalSolution
from tsdesk.forecasting.manual_values import ValuesByColumn, add_manual_values, remove_manual_values
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import format_number
from tsdesk.formula.rewrite import add_knot, add_term, build_term_call
from tsdesk.models.base import FittedModel
from tsdesk.project.document import ModelEntry, Project

EventKind = Literal["spike", "step", "ramp", "knot"]

MAX_SCENARIO_COUNT = 24


def add_scenario(controller: Controller, scenario: Scenario, label: str = "Add scenario") -> None:
    """Add `scenario` under a unique name and a new id, and select it."""
    scenarios = controller.project.scenarios
    if len(scenarios) >= MAX_SCENARIO_COUNT:
        raise Error(f"A project holds at most {MAX_SCENARIO_COUNT} scenarios. Delete one first.")
    name = make_unique_name(scenario.name, {other.name for other in scenarios})
    controller.apply_edit(edits.set_fields(label, scenarios=(*scenarios, replace(scenario, name=name, id=0))))
    controller.select_scenario(name)


def add_empty_scenario(controller: Controller) -> None:
    add_scenario(controller, Scenario(f"Scenario {len(controller.project.scenarios) + 1}"))


def duplicate_scenario(controller: Controller) -> None:
    add_scenario(controller, controller.current_scenario, "Duplicate scenario")


def add_solution(controller: Controller, goal: Goal, solution: GoalSolution) -> None:
    """Add a copy of the current scenario with the rule of `solution`."""
    solved_scenario = controller.current_scenario.replace_rule(goal.column, solution.rule)
    add_scenario(
        controller, replace(solved_scenario, name=f"Reach {format_number(goal.target, 6)}"), "Add goal as a scenario"
    )


def rename_scenario(controller: Controller, name: str) -> None:
    """Rename the current scenario, also in the rules that follow it."""
    old_name, name, scenarios = controller.current_scenario.name, " ".join(name.split()), controller.project.scenarios
    if not name:
        raise Error("A scenario needs a name. Type one, or press Escape to keep the old one.")
    name = make_unique_name(name, {scenario.name for scenario in scenarios} - {old_name})

    def rename_references(scenario: Scenario) -> Scenario:
        rules = tuple(
            (column, replace(rule, other=name) if rule.other == old_name else rule) for column, rule in scenario.rules
        )
        return replace(scenario, name=name if scenario.name == old_name else scenario.name, rules=rules)

    controller.apply_edit(edits.set_fields("Rename scenario", scenarios=tuple(map(rename_references, scenarios))))


def delete_scenario(name: str) -> Edit:
    def update_project(project: Project) -> Project:
        remaining_scenarios = tuple(scenario for scenario in project.scenarios if scenario.name != name)
        if not remaining_scenarios:
            raise Error("A project needs one scenario. Add another before deleting this one.")
        for scenario in remaining_scenarios:
            for column, rule in scenario.rules:
                if rule.method == "scenario" and rule.other == name:
                    raise Error(
                        f"{column} in {scenario.name} follows {name}. Give it another rule, then delete {name}."
                    )
        deleted_ids = [scenario.id for scenario in project.scenarios if scenario.name == name]
        return replace(
            project,
            scenarios=remaining_scenarios,
            max_deleted_scenario_id=max([project.max_deleted_scenario_id, *deleted_ids]),
        )

    return Edit("Delete scenario", update_project)


def set_rule(name: str, columns: Iterable[str], rule: FillRule) -> Edit:
    """Fill `columns` by `rule`, discarding their manual values."""
    column_names = tuple(columns)

    def apply_rule(project: Project, scenario: Scenario) -> Scenario:
        for column in column_names:
            scenario = scenario.replace_rule(column, rule)
            resolve_scenario_chain(column, scenario, project.scenarios)
        return scenario

    return _build_scenario_edit("Fill by rule", name, apply_rule)


def set_cells(
    future: ScenarioInputs, cells: ValuesByColumn, label: str = "Change future values", group: Hashable = None
) -> Edit:
    fit = future.fit
    return _build_scenario_edit(
        label, future.name, lambda _, scenario: add_manual_values(scenario, cells, fit.data, fit.row_count), group
    )


def restore_cells(future: ScenarioInputs, steps: Mapping[str, Iterable[int]]) -> Edit:
    fit = future.fit
    return _build_scenario_edit(
        "Back to the rule",
        future.name,
        lambda _, scenario: remove_manual_values(scenario, steps, fit.data, fit.row_count),
    )


def _build_scenario_edit(
    label: str, name: str, update_scenario: Callable[[Project, Scenario], Scenario], group: Hashable = None
) -> Edit:
    def update_project(project: Project) -> Project:
        scenarios = tuple(update_scenario(project, item) if item.name == name else item for item in project.scenarios)
        return replace(project, scenarios=scenarios)

    return Edit(label, update_project, group)


def add_event(controller: Controller, model: ModelEntry, fit: FittedModel, event: EventKind, period: str) -> None:
    """Add the event's term to `model`. If its family accepts no terms, add a model of a related family instead."""
    spec = add_knot(fit.spec, period) if event == "knot" else add_term(fit.spec, build_term_call(event, start=period))
    if spec.family != fit.spec.family:
        controller.add_models([(f"{model.name} with a {event}", str(spec))], f"Add {event}")
    else:
        controller.apply_edit(edits.change_spec(model.id, str(spec), label=f"Add {event}"))
        # It stays the current model even if it no longer ranks first.
        controller.select_models(controller.selection or [model.id])
