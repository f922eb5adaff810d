"""The plan for reloading a project's data, for the window and the command line."""

import math
from dataclasses import dataclass

import pandas as pd
from msgspec.structs import replace

from tsdesk.data.adjustments import Adjustments, Correction
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency
from tsdesk.data.panel_data import PanelData
from tsdesk.errors import Error
from tsdesk.forecasting.scenario import get_period_keys
from tsdesk.formula.name_matching import match_name
from tsdesk.formula.parser import parse
from tsdesk.importers.changes import CellChange
from tsdesk.importers.keys import Key
from tsdesk.importers.reloading import SourceReload, find_later_sheets, reload_source
from tsdesk.project.document import Project


@dataclass(frozen=True)
class RevisedCorrection:
    """A correction whose cell has another value in the new source than in the old one."""

    correction: Correction
    change: CellChange
    frequency: Frequency


@dataclass(frozen=True)
class ReloadPlan:
    """A new source, and its conflicts with the project's saved choices. Each conflict needs an answer."""

    reload: SourceReload
    has_later_sheets: bool = False
    missing_key: Key | None = None  # () if the project's series was the whole table
    missing_columns: tuple[str, ...] = ()  # used by a model
    exceeded_end: str | None = None  # the saved end date, if there are new actuals after it
    revised_corrections: tuple[RevisedCorrection, ...] = ()
    overriding_scenarios: tuple[str, ...] = ()  # no conflict: their typed values override changed plans


@dataclass(frozen=True)
class ReloadAnswers:
    key: Key | None = None
    remove_end: bool = False
    discarded_corrections: frozenset[Correction] = frozenset()


def plan_reload(project: Project, new: PanelData, grow_range: bool = True, sheets: str | None = None) -> ReloadPlan:
    """Compare `new`, read with the saved choices, with the project. `sheets` is None, "detect" or "keep"."""
    old = project.source
    assert old is not None
    is_same_sheet = new.choices.sheet == old.choices.sheet
    later_source = find_later_sheets(new) if sheets != "keep" and is_same_sheet else None
    if later_source and sheets == "detect":
        new, later_source = later_source, None
    old_names = _get_column_names(old)
    response_names, used_names = _find_model_columns(project, old_names)
    reload = reload_source(old, new, response_names, grow_range=grow_range)
    source, key, end = reload.source, old.get_selected_key(project.adjustments), project.adjustments.end
    assert reload.main.changes is not None
    actuals = reload.main.changes.values.get("actuals")
    frequency = Frequency.from_name(source.frequency)
    is_end_exceeded = (
        end and actuals and actuals.periods[-1].tz_localize(None) > frequency.parse_index_span(end)[1].tz_localize(None)
    )
    new_names = _get_column_names(source)
    return ReloadPlan(
        reload,
        later_source is not None,
        None if key in (source.keys or ((),)) else key,
        tuple(name for name in old_names if name in used_names and name not in new_names),
        end if is_end_exceeded else None,
        _find_revised_corrections(project, source),
        _find_overriding_scenarios(project, source),
    )


def _get_column_names(source: PanelData) -> list[str]:
    names = [column.name for column in source.columns]
    for join in source.joins:
        names += [column.name for column in join.source.columns if column.name in dict(join.columns)]
    return names


def _find_model_columns(project: Project, column_names: list[str]) -> tuple[set[str], set[str]]:
    """The responses among `column_names`, and all columns that the project's valid specs use."""
    responses = {project.batch.response}
    predictors: set[str] = set()
    for text in (*(model.spec for model in project.models), project.batch.spec):
        try:
            spec = parse(text)
        except Error:
            continue
        responses.add(spec.response)
        predictors.update(spec.columns)
    response_names, predictor_names = (
        {name for text in texts if text and (name := match_name(text, column_names))}
        for texts in (responses, predictors)
    )
    return response_names, response_names | predictor_names


def _load_both_versions(old: PanelData, new: PanelData, adjustments: Adjustments) -> tuple[Dataset, Dataset] | None:
    """Both sources with `adjustments`, or None if they cannot be compared cell by cell."""
    try:
        old_data, new_data = old.build_dataset(adjustments), new.build_dataset(adjustments)
    except Error:
        return None
    return (old_data, new_data) if old_data.frequency == new_data.frequency else None


def _get_value(data: Dataset, column: str, row: int) -> float | str | None:
    if column not in data.frame or not 0 <= row < len(data.frame):
        return None
    value = data.frame[column].iloc[row]
    return None if pd.isna(value) else value if isinstance(value, str) else float(value)


def _is_same_value(first: float | str | None, second: float | str | None) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=1e-12)
    return first == second


def _find_revised_corrections(project: Project, new: PanelData) -> tuple[RevisedCorrection, ...]:
    """The project stores the old source, so a correction need not record the value that it replaced."""
    assert project.source is not None
    groups: dict[tuple[Key, str | None], list[Correction]] = {}
    for correction in project.adjustments.corrections:
        groups.setdefault((correction.key, correction.frequency), []).append(correction)
    revised_corrections = []
    for (key, frequency), corrections in groups.items():
        adjustments = Adjustments(key=key, frequency=frequency, summaries=project.adjustments.summaries)
        if project.source.key_names != new.key_names or not (
            versions := _load_both_versions(project.source, new, adjustments)
        ):
            continue
        old_data, new_data = versions
        periods = [correction.period for correction in corrections]
        for correction, old_row, new_row in zip(
            corrections, old_data.get_row_indices(periods), new_data.get_row_indices(periods), strict=True
        ):
            column = correction.column
            old_value, new_value = _get_value(old_data, column, old_row), _get_value(new_data, column, new_row)
            if new_value is None or any(_is_same_value(new_value, value) for value in (old_value, correction.value)):
                continue
            change = CellChange(
                key, column, new_data.frame.index[new_row], old_value, new_value, new_data.get_unit(column)
            )
            revised_corrections.append(RevisedCorrection(correction, change, new_data.frequency))
    return tuple(revised_corrections)


def _find_overriding_scenarios(project: Project, new: PanelData) -> tuple[str, ...]:
    """Scenarios with a typed value for a future period whose value in the file is new or changed."""
    assert project.source is not None
    if not any(scenario.typed for scenario in project.scenarios):
        return ()
    adjustments = replace(project.adjustments, key=project.source.get_selected_key(project.adjustments))
    if not (versions := _load_both_versions(project.source, new, adjustments)):
        return ()
    old_data, new_data = versions
    responses = _find_model_columns(project, list(new_data.frame))[0]
    is_future = new_data.frame[list(responses)][::-1].isna().all(axis=1).cummin()[::-1]
    new_values = new_data.frame[is_future].astype(object)
    changed_cells = new_values.notna() & (new_values != old_data.frame.reindex_like(new_values).astype(object))
    changed_periods = {name: set(get_period_keys(mask.index[mask]).tolist()) for name, mask in changed_cells.items()}
    return tuple(
        scenario.name
        for scenario in project.scenarios
        if any(
            periods & scenario.get_cells(name, new_data.frequency).keys() for name, periods in changed_periods.items()
        )
    )
