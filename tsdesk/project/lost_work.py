"""Lists the user input in a saved project that overwriting it with another project would lose."""

from collections.abc import Iterator

from msgspec.structs import replace

from tsdesk.project.document import Project

# Compared by content below, or replaced on request: the command requires --horizon.
_SPECIAL_FIELDS = (
    "source",
    "future_paths",
    "alternate_source_paths",
    "models",
    "chosen",
    "recommended_spec",
    "scenarios",
    "horizon",
)
_ID_FIELDS = ("max_deleted_model_id", "max_deleted_scenario_id")
_FIELD_DESCRIPTIONS = {
    "adjustments": "the corrections and other changes to the data",
    "analysis": "the targets and test settings",
    "batch": "the All series settings",
    "levels": "the interval levels",
    "point": "the kind of point forecast",
}


def list_lost_work(saved: Project, new: Project, command_specs: tuple[str, ...] | None) -> list[str]:
    """Describe each user input in `saved` that `new` lacks.

    `command_specs` holds the --model values of the command that wrote `saved`, or None if the window wrote it.
    The rest of a command's project was derived from files and options, so a later command may refresh it.
    """
    if command_specs is None:
        return list(_iterate_lost_entries(saved, new))
    specs = {model.spec for model in new.models}
    scenario_names = {scenario.name for scenario in new.scenarios}
    return [f'the model "{spec}"' for spec in command_specs if spec not in specs] + [
        f'the scenario "{scenario.name}"'
        for scenario in saved.scenarios
        if scenario.typed and scenario.name not in scenario_names
    ]


def _iterate_lost_entries(saved: Project, new: Project) -> Iterator[str]:
    default = Project()
    models = {(model.name, model.spec) for model in new.models}
    yield from (f'the model "{model.name}"' for model in saved.models if (model.name, model.spec) not in models)
    for scenario in saved.scenarios:
        if not any(replace(scenario, id=other.id) == other for other in (*new.scenarios, *default.scenarios)):
            yield f'the scenario "{scenario.name}"'
    chosen, new_chosen = saved.get_model(saved.chosen), new.get_model(new.chosen)
    if chosen and (new_chosen is None or new_chosen.spec != chosen.spec):
        yield "the choice of model for the report"
    if saved.source:
        if saved.source.path is None:
            yield "the data, which is in no other file"
        yield from (f"the predictors joined from {join.source.name}" for join in saved.source.joins)
    for field in Project.__struct_fields__:
        value = getattr(saved, field)
        if field not in _SPECIAL_FIELDS + _ID_FIELDS and value not in (getattr(new, field), getattr(default, field)):
            yield _FIELD_DESCRIPTIONS.get(field, f"the {field} settings")
