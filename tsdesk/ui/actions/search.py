"""The actions that find and test models: suggestions, searches, backtests and many series."""

from functools import partial

from tsdesk.analysis.exploration.series import get_numeric_columns
from tsdesk.app import edits
from tsdesk.app.commands.batch import apply_to_all_series
from tsdesk.app.commands.settings import mark_all_known, run_backtest
from tsdesk.app.commands.suggest import SuggestCommand, guess_response
from tsdesk.errors import Error, Failure
from tsdesk.formatting import format_list
from tsdesk.formula.parser import parse
from tsdesk.presentation.text.model_choice import format_planned_question
from tsdesk.presentation.text.recommendation import describe_recommendation
from tsdesk.selection.auto.recommend import Recommendation
from tsdesk.selection.spec_search.search import SpecSearch
from tsdesk.selection.spec_search.spaces import SearchKind
from tsdesk.ui.actions.definition import ActionDefinition, has_data, has_keys, has_models
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.response import ResponseDialog
from tsdesk.ui.dialogs.search import SearchDialog

_SEARCH_LABELS: dict[SearchKind, tuple[str, str, str]] = {
    "predictors": ("&Predictors…", "Search predictors", "Try this model with different sets of predictors"),
    "lags": ("&Lags…", "Search lags", "Try this model's predictors with more and fewer lags"),
    "fourier": ("&Fourier terms…", "Search Fourier terms", "Try this model with each K for its Fourier terms"),
    "transform": ("&Transform…", "Search transforms", "Try this model with a logarithm, a root and Box-Cox"),
}


def _suggest_models(context: UiContext, response: str = "", planned_predictors: tuple[str, ...] = ()) -> None:
    def on_finished(result: Recommendation | Failure | None) -> None:
        if context.banner.text() == progress_text:
            context.banner.dismiss()
        if isinstance(result, Failure):
            context.report_failure(result)
        elif result is not None:
            text = describe_recommendation(result)
            actions = [("Backtest", partial(context.trigger_action, "backtest")), *column_actions]
            if names := tuple(name for name in planned_predictors if name in result.chosen.spec.columns):
                text += f" Enter your plan for {format_list(names)} under Scenarios."
            if challenge := result.conditional_challenge:
                names = challenge.projected_predictors
                text += f" {format_planned_question(names)}"
                actions.insert(0, ("Yes, mark as known", partial(_suggest_with_known, context, response, names)))
            context.show_banner(text, "accent" if challenge else "good", actions)

    response = response or guess_response(context.controller)
    progress_text = f"Looking for the best models of {response}…"
    command = SuggestCommand(context.controller, response)
    has_other_columns = len(get_numeric_columns(context.controller.results.data)) > 1
    column_actions = [("Another column…", partial(_ask_response, context, command))] if has_other_columns else []
    context.show_banner(progress_text, actions=column_actions)
    command.start_requests(on_finished)


def _suggest_with_known(context: UiContext, response: str, predictors: tuple[str, ...]) -> None:
    if context.apply_edit(mark_all_known(predictors)):
        _suggest_models(context, response, predictors)


def _ask_response(context: UiContext, previous_command: SuggestCommand | None = None) -> None:
    def on_accepted(response: str, horizon: int) -> None:
        if previous_command is not None:
            previous_command.revert_edits()
        if context.apply_edit(edits.set_fields("Change horizon", horizon=horizon)):
            _suggest_models(context, response)

    if (data := context.controller.data) is not None:
        ResponseDialog(context, data, guess_response(context.controller), on_accepted).open()


def _open_search(kind: SearchKind, context: UiContext) -> None:
    if (model := context.controller.current_model) is None:
        return
    if isinstance(result := context.controller.get_fit(model), Failure) and result.error is not None:
        raise Error(f"{model.name} must be fixed before a search can start from it. {result.message}")
    search = SpecSearch(context.controller.results.data, parse(model.spec), kind)
    context.controller.retry_interrupted()
    SearchDialog(context, f"{_SEARCH_LABELS[kind][1]} from {model.name}", search).show()


def _run_backtest(context: UiContext) -> None:
    context.controller.apply_edit(run_backtest())
    context.show_panel("backtest")


def _apply_to_all(use_recommendation: bool, context: UiContext) -> None:
    apply_to_all_series(context.controller, use_recommendation)
    context.show_panel("series")


ACTIONS = (
    ActionDefinition(
        "suggest",
        "&Suggest models",
        "Model",
        _suggest_models,
        icon="auto-fix",
        shortcut="Ctrl+M",
        tip="Fill the model table with a varied list, and recommend one",
        is_enabled=has_data,
        group=20,
    ),
    ActionDefinition("suggest_for", "Suggest models &for…", "Model", _ask_response, is_enabled=has_data, group=20),
    *(
        ActionDefinition(
            f"search_{kind}",
            text,
            "Model",
            partial(_open_search, kind),
            tip=tip,
            is_enabled=has_models,
            group=20,
            submenu="S&earch",
        )
        for kind, (text, _, tip) in _SEARCH_LABELS.items()
    ),
    ActionDefinition(
        "backtest",
        "&Backtest",
        "Model",
        _run_backtest,
        icon="history",
        shortcut="Ctrl+B",
        tip="See how each model would have forecast the past",
        is_enabled=has_models,
        group=20,
    ),
    ActionDefinition(
        "apply_all",
        "Apply this model to &all series",
        "Model",
        partial(_apply_to_all, False),
        is_enabled=lambda context: has_keys(context) and has_models(context),
        group=70,
    ),
    ActionDefinition(
        "suggest_all",
        "Suggest a model for eac&h series",
        "Model",
        partial(_apply_to_all, True),
        is_enabled=has_keys,
        group=70,
    ),
)
