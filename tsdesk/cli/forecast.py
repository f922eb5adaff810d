"""tsdesk forecast"""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from tsdesk.app.commands.settings import mark_all_known
from tsdesk.app.commands.suggest import add_recommendation
from tsdesk.app.edits import add_models, make_unique_name
from tsdesk.cli import models, outputs
from tsdesk.cli.console import format_frame, print_message
from tsdesk.cli.inputs import load_source
from tsdesk.data.adjustments import Adjustments
from tsdesk.data.panel_data import PanelData
from tsdesk.errors import CellError, Error, Failure, call_capturing_errors
from tsdesk.evaluation.settings import MAX_ORIGINS, BacktestSettings
from tsdesk.forecasting.manual_values import align_columns, build_scenario
from tsdesk.forecasting.scenario import Scenario
from tsdesk.forecasting.scenario_forecast import (
    MissingPolicy,
    ScenarioInputs,
    apply_missing_policy,
    build_all_scenario_inputs,
    build_forecasts_frame,
)
from tsdesk.formatting import format_list
from tsdesk.formula.name_matching import match_name
from tsdesk.formula.parser import parse
from tsdesk.importers.future.reader import read_future
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import DEFAULT_LEVELS, validate_level
from tsdesk.models.future_predictors import validate_horizon
from tsdesk.models.training_data import count_history_rows
from tsdesk.pipeline.project_results import ProjectResults
from tsdesk.presentation.text.future_values import describe_alignment
from tsdesk.presentation.text.model_choice import format_planned_question
from tsdesk.presentation.text.recommendation import describe_recommendation
from tsdesk.project.document import ModelEntry, Project
from tsdesk.report.csv_text import format_csv
from tsdesk.selection.spec_search.search import SpecSearch
from tsdesk.selection.spec_search.spaces import SearchKind
from tsdesk.tasks import InlineExecutor, require_result


def run_command(arguments: Namespace) -> None:
    project = _build_project(arguments)
    if arguments.report:
        outputs.validate_report_path(arguments.report)
    if arguments.save:
        outputs.validate_project_path(arguments.save)
    source = load_source(arguments, allow_multiple_series=arguments.all_series)
    project = mark_all_known(_match_columns(arguments.known, source)).apply_to(project)
    if arguments.all_series:
        from tsdesk.cli.all_series import forecast_all_series

        forecast_all_series(source, project, arguments)
        return

    executor = InlineExecutor()
    results = ProjectResults(replace(project, source=source), executor)
    # A suggestion tests the predictors of --future as known, so the files are read first.
    response = match_name(arguments.response, results.data.frame.columns) if arguments.response else None
    scenarios = tuple(_read_scenarios(arguments.future or [], results, response)) if response else ()
    results = ProjectResults(replace(results.project, scenarios=scenarios or project.scenarios), executor)
    project = _add_models(results, response or arguments.response, arguments)
    results = models.fit_models(project, executor)
    if not results.rankings:
        raise Error("No model could be fitted, for the reasons above.")
    if arguments.future:
        scenarios = scenarios or tuple(_read_scenarios(arguments.future, results, results.rankings[0].response))
        project = replace(project, scenarios=scenarios)
    missing_policy: MissingPolicy = "automatic" if arguments.baseline or arguments.response else "error"
    results = _select_model(ProjectResults(project, executor), missing_policy)
    leading_model, leading_fit = results.leading_model, results.leading_fit
    assert leading_model is not None and leading_fit is not None
    _print_models(results, arguments)
    if project.backtest.enabled:
        models.print_backtest(results, leading_fit.spec.response)

    futures = _build_futures(project, leading_fit, missing_policy)
    frame = build_forecasts_frame(futures, project.levels, include_scenario_name=len(futures) > 1)
    print_message(f"\nForecast by {leading_model.name}. {futures[0].get_forecast().uncertainty_sources}")
    if arguments.save:
        outputs.write_project(project, arguments)
    if arguments.report:
        outputs.write_report(results, arguments.report)
    sys.stdout.write(format_csv(frame, results.data.frequency))


def _build_project(arguments: Namespace) -> Project:
    if arguments.origins is not None and not 1 <= arguments.origins <= MAX_ORIGINS:
        raise Error(f"--origins takes a number from 1 to {MAX_ORIGINS:,}.")
    backtest = BacktestSettings(
        enabled=bool(arguments.backtest or arguments.origins or arguments.ex_post),
        method=arguments.backtest or "rolling",
        origins=arguments.origins,
        ex_ante=not arguments.ex_post,
        selects_model=arguments.choose_by != "aicc",
    )
    levels = tuple(sorted(set(map(validate_level, arguments.level or DEFAULT_LEVELS))))
    return Project(horizon=validate_horizon(arguments.horizon), levels=levels, backtest=backtest)


def _match_columns(names: list[str], source: PanelData) -> list[str]:
    """Return the column that each of `names` spells. Raise Error if there is none."""
    columns = list(source.build_dataset(Adjustments()).frame.columns) if names else []
    if unmatched_names := [name for name in names if not match_name(name, columns)]:
        raise Error(f'--known "{unmatched_names[0]}" is not a column. The columns are {format_list(columns)}.')
    return [match_name(name, columns) or name for name in names]


def _select_model(results: ProjectResults, missing_policy: MissingPolicy) -> ProjectResults:
    """Return `results` with a choice in which no model that lacks future values replaces the first by AICc."""
    project = results.project
    excluded_ids = [
        model_id
        for model_id, fit in results.fits.items()
        if missing_policy == "error"
        and isinstance(fit, FittedModel)
        and any(
            isinstance(call_capturing_errors(apply_missing_policy, fit, scenario, "error", project.horizon), Failure)
            for scenario in project.scenarios
        )
    ]
    return ProjectResults(project, results.executor, choice=results.select_model(excluded_ids))


def _add_models(results: ProjectResults, response: str | None, arguments: Namespace) -> Project:
    project = results.project
    if response:
        recommendation = require_result(results.request_recommendation(response, project.horizon))
        print_message(describe_recommendation(recommendation))
        if challenge := recommendation.conditional_challenge:
            options = " ".join(f'--known "{name}"' for name in challenge.projected_predictors)
            question = format_planned_question(challenge.projected_predictors)
            print_message(f"{question} If so, add {options}, or give the values with --future FILE.")
        project = add_recommendation(recommendation).apply_to(project)
    else:
        project = add_models((spec, spec) for spec in arguments.model).apply_to(project)
    if arguments.search:
        base_models = [model for model in project.models if project.chosen in (None, model.id)]
        best_specs = [spec for model in base_models if (spec := _search_specs(results, model, arguments.search))]
        project = add_models((spec, spec) for spec in best_specs).apply_to(project)
    return project


def _search_specs(results: ProjectResults, model: ModelEntry, kind: SearchKind) -> str | None:
    """Return the best variation of `model`, or None if this `kind` of search does not apply to it."""
    try:
        search = SpecSearch(results.data, parse(model.spec), kind)
    except Error as error:
        print_message(f"{model.name} is left out of the search. {error}")
        return None
    search.request_fits(results.executor)
    frame = search.frame
    print_message(format_frame(frame.head(10), f"The best of {len(frame):,} variations of {model.name}"), " ")
    return str(frame["spec"].iloc[0])


def _read_scenarios(paths: list[Path], results: ProjectResults, response: str) -> Iterator[Scenario]:
    project, data = results.project, results.data
    row_count = count_history_rows(data, response)
    names: list[str] = []
    for path in paths:
        names.append(make_unique_name(path.stem, names))
        table = read_future(path, data, row_count, project.source.choices.decimal if project.source else None)
        try:
            aligned = align_columns(table, data.frame.columns, data, row_count)
        except Error as error:
            raise Error(f"In {path.name}: {error}") from None
        print_message(f"\nRead {path.name}: {describe_alignment(aligned, data, row_count)}")
        yield build_scenario(names[-1], aligned, data, row_count)


def _print_models(results: ProjectResults, arguments: Namespace) -> None:
    models.print_ranking(results)
    models.print_choice(results)
    for model in results.project.models:
        if not isinstance(fit := results.fits[model.id], FittedModel):
            continue
        if model == results.leading_model or "details" in arguments.show:
            models.print_details(model.name, fit, arguments.errors)
        if "orders" in arguments.show:
            models.print_orders(model.name, fit)
        if "diagnostics" in arguments.show:
            models.print_diagnostics(model.name, fit, results)
        if "components" in arguments.show:
            models.print_components(model.name, results.request_future(fit, results.project.scenarios[0]))


def _build_futures(project: Project, fit: FittedModel, missing_policy: MissingPolicy) -> list[ScenarioInputs]:
    try:
        futures = build_all_scenario_inputs(fit, project.horizon, project.scenarios, missing_policy)
    except Error as error:
        raise Error(f"{error} Use --future FILE, or --baseline to fill them by rule.") from None
    for future in futures:
        try:
            future.get_forecast()
        except CellError as error:
            raise Error(f"In {future.name}: {error}") from None
        models.print_future(future)
    return futures
