"""The Edit type, and edits of the model table. An edit is a labelled function from one project to the next."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.formula.parser import parse
from tsdesk.project.document import ModelEntry, Project


@dataclass(frozen=True)
class Edit:
    """`label` follows "Undo" in the menu. Edits in a row with the same `group`, such as one drag, undo as one."""

    label: str
    apply_to: Callable[[Project], Project]
    group: Hashable = None


def set_fields(label: str, group: Hashable = None, **fields: Any) -> Edit:
    """Give fields of the project new values, as in set_fields("Change horizon", horizon=24)."""
    return Edit(label, lambda project: replace(project, **fields), group)


def make_unique_name(base_name: str, existing_names: Collection[str]) -> str:
    """Return `base_name`, with a numeric suffix if it is in `existing_names`."""
    name, suffix_number = base_name, 1
    while name in existing_names:
        suffix_number += 1
        name = f"{base_name} ({suffix_number})"
    return name


def add_models(models: Iterable[tuple[str, str]], label: str = "Add model", group: Hashable = None) -> Edit:
    """Add (name, spec) pairs at the end. A blank name becomes "Model 3"."""
    new_models = tuple(models)

    def update_project(project: Project) -> Project:
        entries = list(project.models)
        existing_names = {model.name for model in entries}
        for model_id, (name, spec) in enumerate(new_models, project.next_model_id):
            entries.append(
                ModelEntry(model_id, make_unique_name(name.strip() or f"Model {model_id}", existing_names), spec)
            )
            existing_names.add(entries[-1].name)
        return replace(project, models=tuple(entries))

    return Edit(label, update_project, group)


def add_unlisted_models(models: Sequence[tuple[str, str]], label: str, group: Hashable = None) -> Edit:
    """Add the (name, spec) pairs whose spec is not already in the model table."""

    def update_project(project: Project) -> Project:
        return add_models(model for model in models if find_model_id(project, model[1]) is None).apply_to(project)

    return Edit(label, update_project, group)


def find_model_id(project: Project, spec_text: str) -> int | None:
    """Return the id of the first model whose spec equals `spec_text` once parsed."""
    if isinstance(spec := call_capturing_errors(parse, spec_text), Failure):
        return None
    return next((model.id for model in project.models if call_capturing_errors(parse, model.spec) == spec), None)


def change_spec(model_id: int, spec: str, group: Hashable = None, label: str = "Change model") -> Edit:
    return Edit(label, lambda project: _replace_model_fields(project, model_id, spec=spec), group)


def rename_model(model_id: int, name: str) -> Edit:
    def update_project(project: Project) -> Project:
        if not name.strip():
            raise Error("A model needs a name. Type one, or press Escape to keep the old one.")
        existing_names = {model.name for model in project.models if model.id != model_id}
        return _replace_model_fields(project, model_id, name=make_unique_name(name.strip(), existing_names))

    return Edit("Rename model", update_project)


def duplicate_models(model_ids: Collection[int]) -> Edit:
    def update_project(project: Project) -> Project:
        return add_models((model.name, model.spec) for model in project.models if model.id in model_ids).apply_to(
            project
        )

    return Edit("Duplicate model", update_project)


def delete_models(model_ids: Collection[int]) -> Edit:
    def update_project(project: Project) -> Project:
        models = tuple(model for model in project.models if model.id not in model_ids)
        excluded_ids = tuple(model_id for model_id in project.report.without_models if model_id not in model_ids)
        chosen_id = None if project.chosen in model_ids else project.chosen
        report = replace(project.report, without_models=excluded_ids)
        max_id = max([project.max_deleted_model_id, *(model.id for model in project.models if model.id in model_ids)])
        return replace(project, models=models, chosen=chosen_id, report=report, max_deleted_model_id=max_id)

    return Edit("Delete models" if len(model_ids) > 1 else "Delete model", update_project)


def choose_model(model_id: int | None) -> Edit:
    return set_fields("Choose model for the report", chosen=model_id)


def _replace_model_fields(project: Project, model_id: int, **fields: str) -> Project:
    return replace(
        project, models=tuple(replace(model, **fields) if model.id == model_id else model for model in project.models)
    )
