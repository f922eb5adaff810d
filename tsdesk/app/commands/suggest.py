"""Suggest models: the short list is added as soon as it arrives, and the recommendation follows."""

from collections.abc import Callable, Hashable, Iterable

from msgspec.structs import replace

from tsdesk.app import edits
from tsdesk.app.controller import Controller
from tsdesk.errors import Error, Failure
from tsdesk.forecasting.scenario_forecast import apply_missing_policy
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.editor.default_spec import build_default_spec
from tsdesk.formula.parser import parse
from tsdesk.project.document import Project
from tsdesk.selection.auto.candidates import CandidateSpec, list_univariate_candidates
from tsdesk.selection.auto.recommend import Recommendation

_LABEL = "Suggest models"


def guess_response(controller: Controller) -> str:
    """Return the current model's response, or else the column that looks like one."""
    data, model = controller.results.data, controller.current_model
    try:
        response = bind_columns(parse(model.spec), data).response if model else None
    except Error:
        response = None
    return build_default_spec(data, response).response


def add_recommendation(recommendation: Recommendation, group: Hashable = None) -> edits.Edit:
    """List the candidates and choose the recommended one.

    The first scenario then projects its unknown predictors, as did the backtest that selected it.
    """

    def update_project(project: Project) -> Project:
        project = _add_candidates(recommendation.candidates).apply_to(project)
        first_scenario = apply_missing_policy(recommendation.fit, project.scenarios[0], "project", project.horizon)
        model_id = edits.find_model_id(project, str(recommendation.chosen.spec))
        project = mark_suggested(project, (str(candidate.spec) for candidate in recommendation.candidates))
        project = replace(project, recommended_spec=model.spec if (model := project.get_model(model_id)) else "")
        return replace(project, chosen=model_id, scenarios=(first_scenario, *project.scenarios[1:]))

    return edits.Edit(_LABEL, update_project, group)


def mark_suggested(project: Project, spec_texts: Iterable[str]) -> Project:
    """Add `spec_texts` to the project's `suggested_specs`, and drop those that are no longer listed."""
    suggested_specs = {*project.suggested_specs, *spec_texts}
    return replace(
        project, suggested_specs=tuple(model.spec for model in project.models if model.spec in suggested_specs)
    )


def _delete_previous_suggestions(recommendation: Recommendation, group: Hashable) -> edits.Edit:
    """Delete the unedited suggestions for the same response that are not among the new candidates."""

    def update_project(project: Project) -> Project:
        obsolete_specs = set(project.suggested_specs) - {str(item.spec) for item in recommendation.candidates}
        model_ids = [
            model.id
            for model in project.models
            if model.spec in obsolete_specs and parse(model.spec).response == recommendation.fit.spec.response
        ]
        return edits.delete_models(model_ids).apply_to(project)

    return edits.Edit(_LABEL, update_project, group)


def _add_candidates(candidates: Iterable[CandidateSpec], group: Hashable = None) -> edits.Edit:
    return edits.add_unlisted_models([(candidate.name, str(candidate.spec)) for candidate in candidates], _LABEL, group)


class SuggestCommand:
    """Applies the results as they arrive, as one undo step.

    With `replaces_previous`, the earlier suggestions stay until the recommendation arrives, and are then deleted.
    """

    def __init__(self, controller: Controller, response: str, replaces_previous: bool = False) -> None:
        self._controller, self._response = controller, response
        self._data, self._history, self._horizon = controller.data, controller.history, controller.project.horizon
        self._added_models: set[tuple[int, str]] = set()
        self._has_shortlist = self._replaces_previous = replaces_previous

    def start_requests(self, on_finished: Callable[[Recommendation | Failure | None], None]) -> None:
        """`on_finished` receives None if the data changes or the step is undone first."""
        self._on_finished = on_finished
        self._controller.add_listener(self._apply_available_results)
        self._controller.retry_interrupted()

    def revert_edits(self) -> None:
        """Stop, and delete the suggested models that the user has not edited."""
        self._controller.remove_listener(self._apply_available_results)
        if self._history is self._controller.history:
            model_ids = {model_id for model_id, _ in self._added_models & self._get_listed_models()}
            self._controller.apply_edit(edits.delete_models(model_ids))

    def _apply_available_results(self) -> None:
        controller = self._controller
        is_undone = self._added_models and self._added_models.isdisjoint(self._get_listed_models())
        if is_undone or controller.data != self._data or controller.history is not self._history:
            self._finish_command(None)
            return
        dismissals = controller.project.get_dismissals(self._response)
        candidates = controller.executor.request(
            _LABEL, list_univariate_candidates, self._data, self._response, dismissals
        )
        result = controller.results.request_recommendation(self._response, self._horizon)
        if result is not None or isinstance(candidates, Failure):
            self._finish_command(result or (candidates if isinstance(candidates, Failure) else None))
        elif candidates is not None and not self._has_shortlist:
            self._has_shortlist = True
            self._apply_edit(_add_candidates(candidates, self))

    def _finish_command(self, result: Recommendation | Failure | None) -> None:
        self._controller.remove_listener(self._apply_available_results)
        if isinstance(result, Recommendation):
            if self._replaces_previous:
                self._apply_edit(_delete_previous_suggestions(result, self))
            self._apply_edit(add_recommendation(result, self))
            self._controller.select_models([self._controller.project.chosen or 0])
        self._on_finished(result)

    def _apply_edit(self, edit: edits.Edit) -> None:
        previous_models = self._get_listed_models()
        self._controller.apply_edit(edit)
        self._added_models |= self._get_listed_models() - previous_models

    def _get_listed_models(self) -> set[tuple[int, str]]:
        return {(model.id, model.spec) for model in self._controller.project.models}
