"""The inputs of a report: the leading model, the models compared with it, and its forecast under each scenario."""

from dataclasses import replace
from functools import cached_property

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis
from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.evaluation.backtest import Backtest
from tsdesk.forecasting.scenario import Scenario
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.models.ranking import Ranking
from tsdesk.pipeline.project_results import FitsById, ProjectResults
from tsdesk.project.document import ModelEntry, Project
from tsdesk.selection.model_choice import ModelChoice
from tsdesk.tasks import InlineExecutor

_NOT_FITTED = Failure("It had not been fitted when this report was made.")


def request_report_backtest(results: ProjectResults) -> Backtest | Failure | None:
    """Return the model table's backtest or, if that is turned off, one of the leading model alone."""
    project, model, fit = results.project, results.leading_model, results.leading_fit
    if model is None or fit is None or "backtest" in project.report.without_parts:
        return None
    if project.backtest.is_active:
        return results.request_table_backtest(fit.spec.response)
    return call_capturing_errors(results.request_backtest, fit.spec.response, [model])


def _get_compared_models(project: Project, leading_model: ModelEntry) -> list[ModelEntry]:
    excluded_ids = set(project.report.without_models) - {leading_model.id}
    return [model for model in project.models if model.id not in excluded_ids]


def format_default_title(response: str) -> str:
    return f"Forecast of {response}"


class ReportContext:
    """Each result is computed when a section first reads it. Pass `backtest` and `choice` if they are known."""

    def __init__(
        self, project: Project, fits: FitsById, backtest: Backtest | None = None, choice: ModelChoice | None = None
    ) -> None:
        fits = {model.id: fits.get(model.id, _NOT_FITTED) for model in project.models}
        self.results = ProjectResults(project, InlineExecutor(), fits, choice)
        if (entry := self.results.leading_model) is None or (fit := self.results.leading_fit) is None:
            raise Error(_describe_missing_fit(project, fits))
        self.project, self.model_entry, self.fit = project, entry, fit
        self.models = _get_compared_models(project, entry)
        self.fits = {model.id: fits[model.id] for model in self.models}
        self.response, self.frequency = fit.spec.response, fit.data.frequency
        # The one level that sentences and key figures quote.
        self.level = max(project.levels, default=95.0)
        self._backtest = backtest

    @cached_property
    def rankings(self) -> list[Ranking[int]]:
        return ProjectResults(self.project, self.results.executor, self.fits).rankings

    @cached_property
    def diagnosis(self) -> Diagnosis | Failure:
        diagnosis = self.results.request_diagnosis(self.fit)
        assert diagnosis is not None
        return diagnosis

    @cached_property
    def backtest(self) -> Backtest | Failure | None:
        backtest = self._backtest or request_report_backtest(self.results)
        if not isinstance(backtest, Backtest):
            return backtest
        hidden_names = frozenset(model.name for model in self.project.models if model not in self.models)
        return replace(backtest, hidden_names=hidden_names)

    @cached_property
    def futures(self) -> list[ScenarioInputs]:
        """The scenarios that have a forecast. The first is the main one."""
        return [result for result in self._scenario_results.values() if isinstance(result, ScenarioInputs)]

    @property
    def failed_scenarios(self) -> dict[str, Failure]:
        """The scenarios that have no forecast, by name."""
        return {name: result for name, result in self._scenario_results.items() if isinstance(result, Failure)}

    @cached_property
    def has_scenarios(self) -> bool:
        """Whether the forecast depends on any assumption."""
        return any(self.fit.get_required_steps(self.project.horizon).values())

    def require_futures(self) -> list[ScenarioInputs]:
        """Return `futures`, or raise Error with the cause if there are none."""
        if not self.futures:
            name, failure = next(iter(self.failed_scenarios.items()))
            raise Error(f"There is no forecast{f' under {name}' if self.has_scenarios else ''}. {failure.message}")
        return self.futures

    @cached_property
    def _scenario_results(self) -> dict[str, ScenarioInputs | Failure]:
        all_scenarios = self.project.scenarios
        included_scenarios = [
            scenario for scenario in all_scenarios if scenario.id not in self.project.report.without_scenarios
        ]
        scenarios = (included_scenarios or all_scenarios[:1])[: None if self.has_scenarios else 1]
        return {scenario.name: call_capturing_errors(self._build_validated_future, scenario) for scenario in scenarios}

    def _build_validated_future(self, scenario: Scenario) -> ScenarioInputs:
        future = self.results.request_future(self.fit, scenario)
        future.get_forecast()
        return future


def _describe_missing_fit(project: Project, fits: FitsById) -> str:
    for model in project.models:
        if isinstance(failure := fits.get(model.id), Failure) and failure is not _NOT_FITTED:
            return f"There is nothing to report, as no model could be fitted. {model.name}: {failure.message}"
    return "There is nothing to report yet. Add a model first."
