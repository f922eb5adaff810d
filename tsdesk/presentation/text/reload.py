"""The sentences and questions of a reload, for the window and the command line."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from tsdesk.data.adjustments import Correction
from tsdesk.data.frequency import Frequency
from tsdesk.data.unit_types import Unit
from tsdesk.data.units import format_value_for_editing
from tsdesk.formatting import format_count, format_list, format_number
from tsdesk.importers.changes import CellChange, SourceChanges, ValueChanges
from tsdesk.importers.keys import Key
from tsdesk.importers.reloading import FileReload
from tsdesk.pipeline.reload import ReloadAnswers, ReloadPlan, RevisedCorrection
from tsdesk.project.document import Project

MAX_SEPARATE_CORRECTION_COUNT = 4
_TYPE_NAMES = {"text": "text", "number": "plain numbers", "percent": "percentages", "fraction": "percentages"}


@dataclass(frozen=True)
class ReloadQuestion:
    """`option` is the command's option that answers it. `labels` has the text for each of that option's values."""

    option: str
    text: str
    labels: Mapping[str, str]
    corrections: tuple[RevisedCorrection, ...] = ()


def build_questions(plan: ReloadPlan) -> list[ReloadQuestion]:
    """A question on sheets comes alone, because its answer changes the plan."""
    source, changes = plan.reload.source, plan.reload.main.changes
    assert changes is not None
    if plan.has_later_sheets:
        text = f'The project reads the sheet "{source.choices.sheet}", but another sheet has later periods.'
        return [ReloadQuestion("sheets", text, {"detect": "Read the later periods", "keep": "Read only this sheet"})]
    questions = []
    if plan.missing_key is not None:
        text = (
            f"{source.name} has no series {format_key(plan.missing_key)}, which the project is about."
            if plan.missing_key
            else f"{source.name} has {changes.series_count:,} series, where the project had one."
        )
        labels = {format_key(key): format_key(key) for key in source.keys} or {"all": "The file's only series"}
        questions.append(ReloadQuestion("series", f"{text} Which series should be forecast?", labels))
    if plan.missing_columns:
        text = (
            f"The new data has no column {format_list(plan.missing_columns, conjunction='or')}, which your models use."
        )
        questions.append(ReloadQuestion("missing_columns", text, {"accept": "Reload anyway; those models will fail"}))
    if plan.exceeded_end:
        last_period = format_period(changes.values["actuals"].periods[-1], changes.frequency)
        text = f"The actuals now run to {last_period}, but your date range ends at {plan.exceeded_end}."
        labels = {"remove": "Use the new actuals", "keep": f"Still end at {plan.exceeded_end}"}
        questions.append(ReloadQuestion("end_date", text, labels))
    revised = plan.revised_corrections
    for group in [(item,) for item in revised] if len(revised) <= MAX_SEPARATE_CORRECTION_COUNT else [revised]:
        text = _format_revised_correction(group[0])
        if len(group) > 1:
            text = f"The file has revised {len(group):,} values that you had corrected. For example: {text}"
        suffix = "s" * (len(group) > 1)
        labels = {"discard": f"Use the file's value{suffix}", "keep": f"Keep my correction{suffix}"}
        questions.append(ReloadQuestion("corrections", text, labels, group))
    return questions


def parse_answers(plan: ReloadPlan, answers: Iterable[tuple[ReloadQuestion, str]]) -> ReloadAnswers:
    """Convert each question's value, a key of its `labels`, to the arguments of the reload."""
    key, remove_end = None, False
    discarded_corrections: set[Correction] = set()
    for question, value in answers:
        if question.option == "series":
            key = next((key for key in plan.reload.source.keys if format_key(key) == value), ())
        remove_end |= (question.option, value) == ("end_date", "remove")
        if value == "discard":
            discarded_corrections.update(item.correction for item in question.corrections)
    return ReloadAnswers(key, remove_end, frozenset(discarded_corrections))


def format_file_changes(plan: ReloadPlan) -> list[str]:
    """What is new in the main file and in each joined file."""
    sentences = _format_file_reload(plan.reload.main)
    for join in plan.reload.joins:
        if join.error:
            sentences.append(f"Kept the earlier values from {join.name}. {join.error}")
        elif join_sentences := _format_file_reload(join, is_join=True):
            sentences.append(f"In {join.name}: {' '.join(join_sentences)}")
    return sentences


def format_reload(plan: ReloadPlan, before: Project, after: Project) -> list[str]:
    """The whole message for a reload that changed the project from `before` to `after`."""
    sentences = [*format_file_changes(plan), *_format_project_changes(plan, before, after)]
    return [f"Read {plan.reload.source.name}.", *(sentences or ["Nothing has changed."])]


def _format_project_changes(plan: ReloadPlan, before: Project, after: Project) -> list[str]:
    """What the reload did to the saved choices, and the new data that they still exclude."""
    assert before.source is not None and after.source is not None and plan.reload.main.changes is not None
    old, new = before.adjustments, after.adjustments
    sentences = []
    if plan.missing_key is not None and after.source.keys:
        sentences.append(f"The project is now about {format_key(after.source.get_selected_key(new))}.")
    if plan.exceeded_end and new.end:
        sentences.append(f"The new actuals are not used: your date range still ends at {new.end}.")
    if old.start and not new.start:
        sentences.append("Removed your date range, which holds none of the new data.")
    elif old.end and not new.end:
        sentences.append(f"Your date range no longer ends at {old.end}.")
    if new.start and "earlier" in plan.reload.main.changes.values:
        sentences.append(f"Your date range still starts at {new.start}.")
    if old.frequency and not new.frequency:
        sentences.append(f"The data is no longer made {Frequency.from_name(old.frequency)}.")
    if removed_count := len(old.corrections) - len(new.corrections):
        sentences.append(f"Removed {format_count(removed_count, 'correction')}.")
    if retained_count := len({item.correction for item in plan.revised_corrections} & set(new.corrections)):
        sentences.append(f"Kept {format_count(retained_count, 'correction')} in place of the file's revised values.")
    if plan.overriding_scenarios:
        sentences.append(f"Values typed in {format_list(plan.overriding_scenarios)} override the file's new plans.")
    if new.frequency or after.source.joins:
        old_notes = {*before.source.build_dataset(old).notes, *after.source.notes}
        sentences += [note for note in after.source.build_dataset(new).notes if note not in old_notes]
    return sentences


def format_key(key: Key) -> str:
    return " / ".join(key)


def format_period(time: pd.Timestamp, frequency: Frequency) -> str:
    """Such as "January 2027", "2027 Q1" or "4 January 2027". Fiscal periods keep their labels."""
    if frequency.fiscal_marker is None:
        if (frequency.unit, frequency.step) == ("month", 1):
            return f"{time.month_name()} {time.year}"
        if frequency.unit in ("day", "weekday"):
            prefix = f"the {frequency.noun} of " * (frequency.step > 1)
            return f"{prefix}{time.day} {time.month_name()} {time.year}"
    return frequency.format_label(time)


def _format_periods(periods: Sequence[pd.Timestamp] | pd.DatetimeIndex, frequency: Frequency) -> str:
    first, last = format_period(periods[0], frequency), format_period(periods[-1], frequency)
    if len(periods) < 3:
        return first if len(periods) == 1 else f"{first} and {last}"
    return f"{format_count(len(periods), frequency.noun)} from {first} to {last}"


def _format_cell_value(value: float | str | None, unit: Unit) -> str:
    if value is None or isinstance(value, str):
        return value or "blank"
    return format_number(value, 8) if unit == "number" else format_value_for_editing(value, unit)


def _format_cell(change: CellChange, frequency: Frequency) -> str:
    series = f" for {format_key(change.key)}" if change.key else ""
    return f"{change.column}{series} in {format_period(change.time, frequency)}"


def _format_revised_correction(item: RevisedCorrection) -> str:
    change, value = item.change, item.correction.value
    old_text, new_text, corrected_text = (
        _format_cell_value(cell, change.unit) for cell in (change.old_value, change.new_value, value)
    )
    action = "excluded it" if value is None else f"corrected it to {corrected_text}"
    return f"{_format_cell(change, item.frequency)} was {old_text}, and you {action}. The file now has {new_text}."


def _format_example(label: str, values: ValueChanges, frequency: Frequency) -> str:
    change = values.example
    old_text, new_text = (_format_cell_value(value, change.unit) for value in (change.old_value, change.new_value))
    count = f"{values.count:,} values, such as " * (values.count > 1)
    return f"{label}: {count}{_format_cell(change, frequency)}, from {old_text} to {new_text}."


def _format_file_reload(result: FileReload, is_join: bool = False) -> list[str]:
    changes = result.changes
    assert changes is not None
    if changes.is_restructured:
        return [f"The data is now {changes.frequency}, with {changes.series_count:,} series.", *changes.notes]
    sentences = _format_value_changes(changes, is_join)
    if changes.removed_periods:
        sentences.append(f"No longer in the file: {_format_periods(changes.removed_periods, changes.frequency)}.")
    for label, names in (
        ("New series", [format_key(key) for key in changes.added_keys]),
        ("Series no longer in the file", [format_key(key) for key in changes.removed_keys]),
        ("New columns, not joined" if is_join else "New columns", changes.added_columns),
        ("Columns no longer in the file", changes.removed_columns),
    ):
        if names:
            sentences.append(f"{label}: {format_list(names)}.")
    sentences += [f"{name} now holds {_TYPE_NAMES.get(kind, 'durations')}." for name, kind in changes.retyped_columns]
    sentences += [
        f"{name} has changed for {format_list(map(format_key, keys))}." for name, keys in changes.changed_attributes
    ]
    if result.extended_range:
        sentences.append("The range of cells grew from {} to {}.".format(*result.extended_range))
    return [*sentences, *changes.notes]


def _format_value_changes(changes: SourceChanges, is_join: bool) -> list[str]:
    frequency, sentences = changes.frequency, []
    if actuals := changes.values.get("actuals"):
        scope = f", in {actuals.series_count:,} of {changes.series_count:,} series"
        scope *= actuals.series_count < changes.series_count
        sentences.append(
            f"{'Values' if is_join else 'Actuals'} for {_format_periods(actuals.periods, frequency)}{scope}."
        )
        if changes.unreported_keys:
            names = format_list(map(format_key, changes.unreported_keys), conjunction="or")
            sentences.append(f"Nothing for {names} in {format_period(actuals.periods[-1], frequency)}.")
    if extended := changes.values.get("extended"):
        verb = "runs" if len(extended.columns) == 1 else "run"
        sentences.append(
            f"{format_list(extended.columns)} now {verb} to {format_period(extended.periods[-1], frequency)}."
        )
    if earlier := changes.values.get("earlier"):
        sentences.append(f"Earlier history: {_format_periods(earlier.periods, frequency)}.")
    for kind, label in {
        "revised": "Revised",
        "replanned": "Changed plan",
        "filled": "Filled in",
        "removed": "Removed",
    }.items():
        if values := changes.values.get(kind):
            sentences.append(_format_example(label, values, frequency))
    return sentences
