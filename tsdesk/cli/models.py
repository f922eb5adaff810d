"""Fitting a project's models and printing their results."""

from tsdesk.cli.console import format_table, print_message
from tsdesk.errors import Failure, SpecError, call_capturing_errors
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.models.base import FittedModel
from tsdesk.pipeline.project_results import ProjectResults
from tsdesk.presentation.text.model_choice import describe_choice
from tsdesk.presentation.text.scenarios import describe_column_source, describe_extrapolation
from tsdesk.presentation.views.ranking import add_error_column, build_ranking_rows, build_ranking_table
from tsdesk.project.document import Project
from tsdesk.tasks import Executor, require_result

# The characters of a long spec to print on either side of an error.
_CONTEXT_CHARACTER_COUNT = 50


def fit_models(project: Project, executor: Executor) -> ProjectResults:
    results = ProjectResults(project, executor)
    for model in project.models:
        print_message(f"Fitting {model.name}")
        if isinstance(failure := results.request_fit(model.spec), Failure):
            print_message(f"  {failure.message}", _underline_error(model.spec, failure))
    return results


def _underline_error(spec: str, failure: Failure) -> str:
    """Return `spec` with the range of its SpecError underlined."""
    if not isinstance(error := failure.error, SpecError):
        return ""
    start = max(error.start - _CONTEXT_CHARACTER_COUNT, 0)
    excerpt = spec[start : error.start + 2 * _CONTEXT_CHARACTER_COUNT].replace("\n", " ").replace("\t", " ")
    return (
        f"    {excerpt}\n    "
        f"{' ' * (error.start - start)}{'^' * min(max(error.end - error.start, 1), 2 * _CONTEXT_CHARACTER_COUNT)}"
    )


def print_ranking(results: ProjectResults) -> None:
    rankings = results.rankings
    rows = [
        row for row in build_ranking_rows(results.project.models, results.fits, rankings, {}) if row.fit is not None
    ]
    if rows:
        column_names = ("Fitted as", "BIC", *(["Note"] if any(row.note for row in rows) else []))
        table = build_ranking_table(rows, rankings, column_names)
        if results.choice and results.choice.comparison:
            table = add_error_column(table, rows, results.request_backtest(rankings[0].response))
        print_message(format_table(table, "Models, best first"))


def print_choice(results: ProjectResults) -> None:
    if (choice := results.choice) is None or len(results.project.models) == 1:
        return
    advice = " To choose by AICc alone, add --choose-by aicc." if choice.overrides_aicc else ""
    print_message(f"\nUsing {choice.name}. {describe_choice(choice, results.data.frequency)}{advice}")


def print_details(name: str, fit: FittedModel, errors: str) -> None:
    from tsdesk.presentation.text.model_details import build_model_details
    from tsdesk.presentation.views.details import (
        build_coefficients_table,
        build_lag_totals_table,
        build_statistics_table,
    )

    model_details = build_model_details(fit, errors if fit.is_least_squares else "classical")
    print_message(f"\n{name}", *fit.format_equation().lines, *fit.notes)
    tables = (
        build_coefficients_table(model_details),
        build_lag_totals_table(model_details),
        build_statistics_table(fit),
    )
    print_message(*(format_table(table) for table in tables if len(table)))


def print_orders(name: str, fit: FittedModel) -> None:
    from tsdesk.presentation.views.details import build_candidates_table

    if search := fit.get_search():
        print_message(format_table(build_candidates_table(search), f"Orders tried for {name}"))


def print_diagnostics(name: str, fit: FittedModel, results: ProjectResults) -> None:
    from tsdesk.presentation.text.diagnostics import describe_diagnosis, describe_suggestion
    from tsdesk.presentation.text.suggested_specs import describe_trial
    from tsdesk.presentation.views.diagnostics import build_tests_table

    diagnosis = require_result(results.request_diagnosis(fit))
    print_message(format_table(build_tests_table(diagnosis.tests), f"Residuals of {name}"))
    print_message(*(finding.text for finding in describe_diagnosis(fit, diagnosis).findings))
    for suggestion in diagnosis.suggestions:
        if trial := results.request_trial(fit, suggestion):
            remedy, trial_text = describe_suggestion(suggestion), describe_trial(trial, fit.data.frequency)
            print_message(f"{remedy.label}: {remedy.spec}", trial_text and f"  {trial_text}")


def print_components(name: str, future: ScenarioInputs) -> None:
    from tsdesk.analysis.components import decompose_scenario
    from tsdesk.presentation.views.components import build_components_table

    if isinstance(failure := call_capturing_errors(future.get_forecast), Failure):
        print_message(f"\n{name} has no forecast to split into components. {failure.message}")
        return
    print_message(
        format_table(
            build_components_table(decompose_scenario(future), future.fit.data.frequency), f"Components of {name}"
        )
    )
    print_future(future)


def print_future(future: ScenarioInputs) -> None:
    sources_text = "; ".join(
        f"{name}: {describe_column_source(future, name, 'from the file')}" for name in future.required_step_counts
    )
    print_message(sources_text and f"\nFuture values in {future.name}. {sources_text}.", describe_extrapolation(future))


def print_backtest(results: ProjectResults, response: str) -> None:
    from tsdesk.presentation.views.backtest import build_accuracy_table

    backtest = results.request_backtest(response)
    print_message(format_table(build_accuracy_table(backtest)))
