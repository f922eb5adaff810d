"""The actions on the models that are selected in the model table.

The panels are imported on use, because they load only after the window is visible.
"""

from tsdesk.app import edits
from tsdesk.errors import Failure
from tsdesk.formatting import format_count
from tsdesk.selection.model_choice import ChoiceReason
from tsdesk.ui.actions.definition import ActionDefinition, has_data, has_models
from tsdesk.ui.context import UiContext


def _get_target_model_ids(context: UiContext) -> tuple[int, ...]:
    current_model = context.controller.current_model
    return context.controller.selection or ((current_model.id,) if current_model else ())


def _duplicate_models(context: UiContext) -> None:
    previous_count = len(context.controller.project.models)
    context.controller.apply_edit(edits.duplicate_models(_get_target_model_ids(context)))
    context.controller.select_models(model.id for model in context.controller.project.models[previous_count:])


def _delete_models(context: UiContext) -> None:
    model_ids = _get_target_model_ids(context)
    context.controller.apply_edit(edits.delete_models(model_ids))
    context.show_status(
        f"Deleted {format_count(len(model_ids), 'model')}. Undo brings {'it' if len(model_ids) == 1 else 'them'} back."
    )


def _is_report_model(context: UiContext) -> bool:
    current_model = context.controller.current_model
    return current_model is not None and current_model.id == context.controller.project.chosen


def _toggle_report_model(context: UiContext) -> None:
    context.controller.apply_edit(
        edits.choose_model(None if _is_report_model(context) else _get_target_model_ids(context)[0])
    )


def _rename_model(context: UiContext) -> None:
    from tsdesk.ui.panels.models.view import ModelsView

    context.show_panel("models")
    if view := context.window.findChild(ModelsView):
        view.rename_current_model()


def _start_new_model(context: UiContext) -> None:
    from tsdesk.ui.panels.spec.panel import SpecPanel

    context.show_panel("spec")
    if panel := context.window.findChild(SpecPanel):
        panel.start_new_model()


def _has_interrupted_fits(context: UiContext) -> bool:
    results = context.controller.results
    if results.choice is not None and results.choice.reason is ChoiceReason.BACKTEST_STOPPED:
        return True
    return any(isinstance(result, Failure) and result.is_interrupted for result in results.fits.values())


ACTIONS = (
    ActionDefinition(
        "new_model",
        "&New model",
        "Model",
        _start_new_model,
        icon="plus",
        shortcut="Ctrl+N",
        is_enabled=has_data,
        group=1,
    ),
    ActionDefinition(
        "rename_model", "&Rename", "Model", _rename_model, icon="pencil-outline", is_enabled=has_models, group=60
    ),
    ActionDefinition(
        "duplicate_model",
        "D&uplicate",
        "Model",
        _duplicate_models,
        icon="content-duplicate",
        is_enabled=has_models,
        group=60,
    ),
    ActionDefinition(
        "delete_model", "&Delete", "Model", _delete_models, icon="trash-can-outline", is_enabled=has_models, group=60
    ),
    ActionDefinition(
        "choose_model",
        "Use in the re&port",
        "Model",
        _toggle_report_model,
        icon="star-outline",
        shortcut="Ctrl+Shift+P",
        tip="Report on this model, whichever ranks first",
        is_enabled=has_models,
        get_label=lambda context: (
            "Let the best model be in the re&port" if _is_report_model(context) else "Use in the re&port"
        ),
        group=60,
    ),
    ActionDefinition(
        "cancel",
        "&Cancel",
        "Model",
        lambda context: context.controller.cancel_tasks(),
        icon="stop-circle-outline",
        shortcut="Ctrl+.",
        tip="Stop all that is being worked out",
        is_enabled=lambda context: context.controller.progress is not None,
        group=90,
    ),
    ActionDefinition(
        "retry",
        "Fit stopped models a&gain",
        "Model",
        lambda context: context.controller.retry_interrupted(),
        icon="play-outline",
        shortcut="F9",
        is_enabled=_has_interrupted_fits,
        group=90,
    ),
)
