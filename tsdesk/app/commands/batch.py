"""Commands of the All series panel."""

from msgspec.structs import replace

from tsdesk.app import edits
from tsdesk.app.commands.suggest import guess_response, mark_suggested
from tsdesk.app.controller import Controller
from tsdesk.formula.exclusions import edit_exclusions, get_exclusions
from tsdesk.formula.parser import parse
from tsdesk.pipeline.series_forecast import BatchResult, SeriesResult
from tsdesk.project.batch_settings import BatchSettings
from tsdesk.project.document import Project

_OPENED_MODEL_NAME = "From all series"


def apply_to_all_series(controller: Controller, use_recommendation: bool) -> None:
    """Forecast each series with its own recommendation, or else with the current model."""
    if use_recommendation or (model := controller.current_model) is None:
        settings = BatchSettings(response=guess_response(controller))
    else:
        # The conditions that were detected in this series are not those of the others.
        is_suggested = model.spec in controller.project.suggested_specs
        spec = parse(model.spec)
        settings = BatchSettings(spec=str(edit_exclusions(spec, removed=get_exclusions(spec) if is_suggested else ())))
    controller.apply_edit(edits.set_fields("Forecast all series", batch=settings))
    controller.retry_interrupted()


def open_series(controller: Controller, batch: BatchResult, result: SeriesResult) -> None:
    """Switch to the series of `result`, with its model listed and selected."""
    batch_specs = {series.spec for series in batch.results}

    def switch_series(project: Project) -> Project:
        project = replace(project, adjustments=replace(project.adjustments, key=result.key))
        if not result.spec or edits.find_model_id(project, result.spec) is not None:
            return project
        # Reuse one row for each series in turn, so that browsing does not fill the table.
        for model in project.models:
            if model.name == _OPENED_MODEL_NAME and model.spec in batch_specs:
                return edits.change_spec(model.id, result.spec).apply_to(project)
        return edits.add_models([(_OPENED_MODEL_NAME, result.spec)]).apply_to(project)

    def update_project(project: Project) -> Project:
        return mark_suggested(switch_series(project), () if project.batch.spec else [result.spec])

    controller.apply_edit(edits.Edit("Open series", update_project))
    if (model_id := edits.find_model_id(controller.project, result.spec)) is not None:
        controller.select_models([model_id])
