"""Edits of the project's analysis, backtest and report settings."""

from collections.abc import Hashable, Iterable
from functools import reduce
from typing import Any

from msgspec.structs import replace

from tsdesk.app.commands.importing import mark_known
from tsdesk.app.edits import Edit
from tsdesk.project.analysis_settings import TargetScope, TotalsTarget
from tsdesk.project.document import Project


def change_analysis_settings(label: str, group: Hashable = None, **fields: Any) -> Edit:
    return Edit(label, lambda project: replace(project, analysis=replace(project.analysis, **fields)), group)


def change_backtest(label: str = "Change backtest", group: Hashable = None, **fields: Any) -> Edit:
    """Also enable the backtest, unless `fields` sets `enabled`."""
    changes = {"enabled": True} | fields
    return Edit(label, lambda project: replace(project, backtest=replace(project.backtest, **changes)), group)


def run_backtest() -> Edit:
    """Enable the backtest. If it was turned off, it also selects the report's model again."""

    def update_project(project: Project) -> Project:
        selects_model = project.backtest.selects_model or not project.backtest.enabled
        return change_backtest(selects_model=selects_model).apply_to(project)

    return Edit("Run backtest", update_project)


def mark_all_known(columns: Iterable[str]) -> Edit:
    """Mark `columns` as known in advance."""

    def update_project(project: Project) -> Project:
        return reduce(lambda result, column: mark_known(column, True).apply_to(result), columns, project)

    return Edit("Mark as known in advance", update_project)


def change_report(group: Hashable = None, **fields: Any) -> Edit:
    label = "Change report settings"
    return Edit(label, lambda project: replace(project, report=replace(project.report, **fields)), group)


def set_totals_target(scope: TargetScope, value: float | None) -> Edit:
    """A `value` of None removes the target."""

    def update_project(project: Project) -> Project:
        if project.analysis.get_target_value(scope) == value:
            return project
        targets = [target for target in project.analysis.totals_targets if target.scope != scope]
        if value is not None:
            targets.append(TotalsTarget(scope, value))
        return replace(project, analysis=replace(project.analysis, totals_targets=tuple(targets)))

    return Edit("Change target", update_project)
