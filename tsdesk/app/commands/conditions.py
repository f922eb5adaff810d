"""Commands that turn the treatment of a condition off and on."""

from collections.abc import Callable, Hashable

from msgspec.structs import replace

from tsdesk.app import edits
from tsdesk.app.commands.suggest import SuggestCommand
from tsdesk.app.controller import Controller
from tsdesk.errors import Failure
from tsdesk.formula.exclusions import edit_exclusions
from tsdesk.formula.parser import parse
from tsdesk.project.document import ModelEntry, Project
from tsdesk.selection.auto.recommend import Recommendation
from tsdesk.selection.conditions.descriptions import format_condition
from tsdesk.selection.conditions.records import Condition, Dismissal


def set_condition_treated(
    controller: Controller,
    model: ModelEntry,
    response: str,
    condition: Condition,
    is_treated: bool,
    on_suggested: Callable[[Recommendation | Failure | None], None],
) -> bool:
    """Record the decision and update `model`, as one undo step. Return whether a new suggestion has started.

    A suggested model is replaced, because its transform and members depend on the treatment. Any other is edited.
    """
    is_suggested = condition.kind is not None and model.spec in controller.project.suggested_specs
    command = SuggestCommand(controller, response, replaces_previous=True) if is_suggested else None
    controller.apply_edit(_build_edit(None if is_suggested else model, response, condition, is_treated, command))
    if command:
        command.start_requests(on_suggested)
    return is_suggested


def _build_edit(
    model: ModelEntry | None, response: str, condition: Condition, is_treated: bool, group: Hashable
) -> edits.Edit:
    def update_project(project: Project) -> Project:
        obsolete = [item for item in project.get_dismissals(response) if item.matches(condition)]
        dismissals = [item for item in project.dismissals if item not in obsolete]
        if condition.kind is not None and not is_treated:
            dismissals.append(Dismissal(condition.kind, condition.periods, response, project.series_key))
        if model is not None and condition.exclusion is not None:
            added, removed = ([condition.exclusion], []) if is_treated else ([], [condition.exclusion])
            spec = edit_exclusions(parse(model.spec), added, removed)
            project = edits.change_spec(model.id, str(spec)).apply_to(project)
        return replace(project, dismissals=tuple(dismissals))

    return edits.Edit(f"{'Apply' if is_treated else 'Remove'} “{format_condition(condition)}”", update_project, group)
