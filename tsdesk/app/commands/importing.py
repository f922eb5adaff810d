"""Edits of a project's data source and adjustments."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from tsdesk.app.edits import Edit
from tsdesk.data.adjustments import Adjustments, Correction
from tsdesk.data.frequency import Frequency
from tsdesk.data.import_options import AggregationMethod
from tsdesk.data.joining import validate_join_frequency
from tsdesk.data.panel_data import Join, PanelData
from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.formatting import format_list
from tsdesk.project.document import Project

if TYPE_CHECKING:
    from tsdesk.pipeline.reload import ReloadAnswers, ReloadPlan

CellAddress = tuple[str, str]  # a column and a period's label


def create_project(source: PanelData) -> Project:
    """Return a project whose horizon is about one seasonal period."""
    frequency = Frequency.from_name(source.frequency)
    horizons = {"yearly": 5, "half-yearly": 4, "quarterly": 8, "weekly": 13, "daily": 14, "business-daily": 10}
    default_horizon = min(frequency.seasonal_period, 288) if frequency.unit in ("second", "period") else 12
    return Project(source=source, horizon=horizons.get(str(frequency), default_horizon))


def replace_source(source: PanelData, label: str) -> Edit:
    """Keep the models, the scenarios and those adjustments that are valid for `source`."""

    def update_project(project: Project) -> Project:
        adjustments = project.adjustments
        if adjustments.key not in source.keys:
            adjustments = replace(adjustments, key=())
        if project.source and Frequency.from_name(project.source.frequency) != Frequency.from_name(source.frequency):
            adjustments = replace(adjustments, corrections=())  # a correction holds only at its own frequency
        if adjustments.frequency and not Frequency.from_name(source.frequency).can_downsample_to(
            Frequency.from_name(adjustments.frequency)
        ):
            adjustments = replace(adjustments, frequency=None, summaries=())
        if project.source and not adjustments.key and project.source.get_selected_key(adjustments) in source.keys:
            adjustments = replace(
                adjustments, key=project.source.get_selected_key(adjustments)
            )  # a new series may sort before it
        if (adjustments.start or adjustments.end) and isinstance(
            call_capturing_errors(source.build_dataset, adjustments), Failure
        ):
            adjustments = replace(adjustments, start=None, end=None)
        return replace(project, source=source, adjustments=adjustments)

    return Edit(label, update_project)


def build_reload_edit(plan: ReloadPlan, answers: ReloadAnswers) -> Edit:
    def update_project(project: Project) -> Project:
        adjustments = project.adjustments
        adjustments = replace(
            adjustments,
            key=adjustments.key if answers.key is None else answers.key,
            end=None if answers.remove_end else adjustments.end,
            corrections=tuple(item for item in adjustments.corrections if item not in answers.discarded_corrections),
        )
        return replace_source(plan.reload.source, "").apply_to(replace(project, adjustments=adjustments))

    return Edit("Reload data", update_project)


def add_join(join_source: PanelData, columns: Mapping[str, AggregationMethod]) -> Edit:
    def update_project(project: Project) -> Project:
        source = project.source
        assert source is not None
        validate_join(source, join_source)
        return replace(
            project, source=replace(source, joins=(*source.joins, Join(join_source, tuple(columns.items()))))
        )

    return Edit("Join predictors", update_project)


def validate_join(source: PanelData, join_source: PanelData) -> None:
    key_names = {name.casefold() for name in source.key_names}
    if unmatched_names := [name for name in join_source.key_names if name.casefold() not in key_names]:
        raise Error(
            f"{join_source.name} has a series for each {format_list(unmatched_names)}, and the data has not. "
            "Under Several series, choose to make each a column."
        )
    validate_join_frequency(
        join_source.name, Frequency.from_name(join_source.frequency), Frequency.from_name(source.frequency)
    )


def remove_join(join_index: int) -> Edit:
    def update_project(project: Project) -> Project:
        source = project.source
        assert source is not None
        return replace(
            project, source=replace(source, joins=source.joins[:join_index] + source.joins[join_index + 1 :])
        )

    return Edit("Remove joined predictors", update_project)


def change_adjustments(label: str, **fields: Any) -> Edit:
    return _build_adjustments_edit(label, lambda project: replace(project.adjustments, **fields))


def switch_series(key: tuple[str, ...]) -> Edit:
    return change_adjustments("Switch series", key=key)


def mark_category(column: str, is_category: bool) -> Edit:
    return _set_column_flag(
        "Treat as a category" if is_category else "Treat as a number", "categories", column, is_category
    )


def mark_known(column: str, is_known: bool) -> Edit:
    return _set_column_flag("Change what is known in advance", "known", column, is_known)


def correct_values(values: Mapping[CellAddress, float | str | None]) -> Edit:
    """Override cells of the current series. None excludes a value."""

    def update_adjustments(project: Project) -> Adjustments:
        key, frequency = _get_correction_scope(project)
        new_corrections = (
            Correction(column, period, value, key, frequency) for (column, period), value in values.items()
        )
        return replace(project.adjustments, corrections=(*_get_other_corrections(project, values), *new_corrections))

    is_exclusion = all(value is None for value in values.values())
    return _build_adjustments_edit(
        f"{'Exclude' if is_exclusion else 'Correct'} value{'s' * (len(values) > 1)}", update_adjustments
    )


def restore_values(cells: Collection[CellAddress]) -> Edit:
    def update_adjustments(project: Project) -> Adjustments:
        return replace(project.adjustments, corrections=_get_other_corrections(project, cells))

    return _build_adjustments_edit("Restore the file's values", update_adjustments)


def get_active_corrections(project: Project) -> dict[CellAddress, float | str | None]:
    """The corrections to the current series at its current frequency."""
    scope = _get_correction_scope(project)
    return {
        (correction.column, correction.period): correction.value
        for correction in project.adjustments.corrections
        if (correction.key, correction.frequency) == scope
    }


def _get_correction_scope(project: Project) -> tuple[tuple[str, ...], str | None]:
    assert project.source is not None
    return project.source.get_selected_key(project.adjustments), project.adjustments.frequency


def _get_other_corrections(project: Project, cells: Collection[CellAddress]) -> tuple[Correction, ...]:
    scope, corrections = _get_correction_scope(project), project.adjustments.corrections
    return tuple(
        correction
        for correction in corrections
        if (correction.key, correction.frequency) != scope or (correction.column, correction.period) not in cells
    )


def _set_column_flag(label: str, field: str, column: str, is_set: bool) -> Edit:
    def update_adjustments(project: Project) -> Adjustments:
        other_names = tuple(name for name in getattr(project.adjustments, field) if name != column)
        return replace(project.adjustments, **{field: (*other_names, column) if is_set else other_names})

    return _build_adjustments_edit(label, update_adjustments)


def _build_adjustments_edit(label: str, build_adjustments: Callable[[Project], Adjustments]) -> Edit:
    return Edit(label, lambda project: replace(project, adjustments=build_adjustments(project)))
