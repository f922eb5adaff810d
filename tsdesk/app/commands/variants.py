"""Adding variants of a model to the model table."""

from collections.abc import Sequence

from tsdesk.app import edits
from tsdesk.app.controller import Controller
from tsdesk.project.document import ModelEntry

_MAX_NAME_LENGTH = 40


def add_variants(controller: Controller, model: ModelEntry, variants: Sequence[tuple[str, str]]) -> None:
    """Add variants of `model`, given as (name suffix, spec), unless already listed, and select one."""
    add_unlisted_models(controller, [(_build_name(model, suffix), spec) for suffix, spec in variants], "Add model")


def add_unlisted_models(controller: Controller, models: Sequence[tuple[str, str]], label: str) -> None:
    """Add the (name, spec) pairs whose spec is not in the model table, and select the first pair's model."""
    controller.apply_edit(edits.add_unlisted_models(models, label))
    controller.select_models(edits.find_model_id(controller.project, spec) or 0 for _, spec in models[:1])


def _build_name(model: ModelEntry, suffix: str) -> str:
    """Append `suffix`, eliding earlier suffixes from a long name."""
    stem = model.name if len(model.name) + len(suffix) < _MAX_NAME_LENGTH else model.name.partition(", ")[0] + ", …"
    return f"{stem}, {suffix}"
