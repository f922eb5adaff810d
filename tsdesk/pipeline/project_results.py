"""The results of a project, for the window, the commands, the reports and Python alike."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import msgspec

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis, diagnose_model
from tsdesk.analysis.diagnostics.spec_suggestions import SuggestedSpec
from tsdesk.data.dataset import Dataset
from tsdesk.data.panel_data import PanelData
from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.evaluation.backtest import Backtest, request_backtest
from tsdesk.evaluation.comparison import ErrorComparison, compare_errors
from tsdesk.evaluation.known_predictors import add_known_predictors, find_scenario_predictors
from tsdesk.forecasting.aggregation import has_closed_form
from tsdesk.forecasting.scenario import Scenario
from tsdesk.forecasting.scenario_forecast import ScenarioInputs, build_scenario_inputs
from tsdesk.formula.parser import parse
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import Forecast
from tsdesk.models.ranking import Ranking, rank_models_by_response
from tsdesk.project.document import ModelEntry, Project
from tsdesk.selection.auto.recommend import Recommendation, recommend_model
from tsdesk.selection.model_choice import ChoiceReason, ModelChoice, get_dynamics, select_by_backtest
from tsdesk.selection.suggested_specs import SuggestionTrial, request_trial
from tsdesk.tasks import Executor

type SeriesKey = tuple[str, ...]
type FitsById = Mapping[int, FittedModel | Failure]

# Up to these sizes, aggregating a forecast in the calling thread does not stall the window.
_MAX_INLINE_EXACT_HORIZON = 200
_MAX_INLINE_SIMULATED_HORIZON = 12
_MAX_INLINE_COLUMN_COUNT = 4


class ProjectResults:
    """The results of the project's selected series. `select_series` gives those of another key.

    Properties are a snapshot of the tasks that had finished when first read, so construct a new instance after results
    arrive. `request_*` methods return None while pending. `fits` and `choice` supply results computed elsewhere.
    """

    def __init__(
        self, project: Project, executor: Executor, fits: FitsById | None = None, choice: ModelChoice | None = None
    ) -> None:
        self.project = project
        self.executor = executor
        if fits is not None:
            self.fits = fits
        if choice is not None:
            self.choice = choice
        self._table_backtests: dict[str, Backtest | Failure] = {}

    def select_series(self, key: SeriesKey) -> ProjectResults:
        adjustments = msgspec.structs.replace(self.project.adjustments, key=key)
        return ProjectResults(msgspec.structs.replace(self.project, adjustments=adjustments), self.executor)

    @cached_property
    def data(self) -> Dataset:
        if self.project.source is None:
            raise Error("There is no data to forecast. Open a spreadsheet.")
        return self.executor.cache.compute(PanelData.build_dataset, self.project.source, self.project.adjustments)

    @cached_property
    def fits(self) -> FitsById:
        """The finished fits and failures. A pending model has no entry."""
        results = ((model.id, self.request_fit(model.spec, model.name)) for model in self.project.models)
        return {model_id: result for model_id, result in results if result is not None}

    @property
    def is_fitting(self) -> bool:
        return len(self.fits) < len(self.project.models)

    @cached_property
    def rankings(self) -> list[Ranking[int]]:
        """The fitted models by id, ranked within each response."""
        return self.executor.cache.compute(_rank_fits, tuple(self.fits.items()))

    @cached_property
    def choice(self) -> ModelChoice | None:
        """Which model the report uses, and why. None until a model is fitted or chosen."""
        return self.select_model()

    def select_model(self, excluded_ids: Collection[int] = ()) -> ModelChoice | None:
        """Return the chosen model unless it failed, or else the best of the first response by AICc and the backtest.

        `excluded_ids` cannot replace the first model by AICc.
        """
        project = self.project
        if (chosen_model := project.get_model(project.chosen)) and not self.chosen_failure:
            is_suggested = chosen_model.spec == project.recommended_spec
            return ModelChoice(chosen_model.name, ChoiceReason.SUGGESTED if is_suggested else ChoiceReason.USER)
        if not self.rankings:
            return None
        ranking, names_by_id = self.rankings[0], {model.id: model.name for model in project.models}
        first_id, *other_ids = ranking.entries
        other_ids = [model_id for model_id in other_ids if model_id not in excluded_ids]
        names = tuple(names_by_id[model_id] for model_id in (first_id, *other_ids))
        unranked_names = frozenset(names_by_id[model_id] for model_id, entry in ranking.entries.items() if entry.note)
        if len(ranking.entries) == 1 and not self.is_fitting:
            reason = ChoiceReason.ONLY_MODEL
        elif not (project.backtest.selects_model and (other_ids or self.is_fitting)):
            reason = ChoiceReason.AICC_ONLY
        elif isinstance(backtest := self.request_table_backtest(ranking.response), Backtest):
            dynamics = (self.executor.cache.compute(get_dynamics, self.fits[key]) for key in (first_id, *other_ids))
            models = tuple(zip(names, dynamics, strict=True))
            return self.executor.cache.compute(select_by_backtest, backtest, models, unranked_names)
        else:
            reason = ChoiceReason.BACKTEST_UNAVAILABLE
        return ModelChoice(names[0], reason, names[0] not in unranked_names)

    @property
    def is_selecting(self) -> bool:
        """Whether the report's model may change when the pending tasks finish."""
        return self.choice is not None and self.choice.reason is ChoiceReason.BACKTEST_PENDING

    @property
    def leading_model(self) -> ModelEntry | None:
        """The model for the report."""
        return next((model for model in self.project.models if self.choice and model.name == self.choice.name), None)

    @property
    def leading_fit(self) -> FittedModel | None:
        fit = self.fits.get(model.id) if (model := self.leading_model) else None
        return fit if isinstance(fit, FittedModel) else None

    @property
    def chosen_failure(self) -> Failure | None:
        result = self.fits.get(self.project.chosen or 0)
        return result if isinstance(result, Failure) else None

    def request_fit(self, spec_text: str, model_name: str = "") -> FittedModel | Failure | None:
        if isinstance(spec := self.executor.cache.compute(call_capturing_errors, parse, spec_text), Failure):
            return spec
        if self.project.source is None:
            return Failure("There is no data to fit this to. Open a spreadsheet.")
        label = f"Fitting {model_name}"
        return self.executor.request(label, registry.fit, self.data, spec, requires_jit=registry.requires_jit(spec))

    def request_recommendation(self, response: str, horizon: int) -> Recommendation | Failure | None:
        """Also cache the recommended fit, so that listing its spec does not fit it again."""
        result = self.executor.request(
            "Suggest models",
            recommend_model,
            self._get_evaluation_data(response, horizon),
            response,
            horizon,
            self.project.get_dismissals(response),
            requires_jit=True,
        )
        if isinstance(result, Recommendation):
            self.executor.cache.add(
                (registry.fit, (self.data, result.chosen.spec)), replace(result.fit, data=self.data)
            )
        return result

    def request_diagnosis(self, fit: FittedModel, is_background: bool = False) -> Diagnosis | Failure | None:
        return self.executor.request("Checking the residuals", diagnose_model, fit, is_background=is_background)

    def request_backtest(self, response: str, models: Iterable[ModelEntry] | None = None) -> Backtest:
        """Backtest those of `models` (default: all) that have a fit of `response`. Invalid settings raise Error."""
        results = {model.name: self.fits.get(model.id) for model in (self.project.models if models is None else models)}
        fits = {
            name: fit for name, fit in results.items() if isinstance(fit, FittedModel) and fit.spec.response == response
        }
        pending_names = tuple(name for name, fit in results.items() if fit is None)
        return self._request_fits_backtest(response, fits, pending_names, not self.project.backtest.enabled)

    def request_table_backtest(self, response: str) -> Backtest | Failure:
        """Return the backtest of all models of `response`, which the table, the tab, the report and `choice` share."""
        if response not in self._table_backtests:
            self._table_backtests[response] = call_capturing_errors(self.request_backtest, response)
        return self._table_backtests[response]

    def request_trial(self, fit: FittedModel, suggestion: SuggestedSpec) -> SuggestionTrial | None:
        """Return the evidence for offering `suggestion`, judged at the horizon unless the backtest is off."""
        compare_fits = self.request_comparison if self.project.backtest.is_active else None
        return request_trial(self.executor, fit, suggestion, compare_fits)

    def request_comparison(self, fit: FittedModel, baseline: FittedModel) -> ErrorComparison | Failure | None:
        """Backtest `fit` against `baseline`. Either may be unlisted: the tasks are the same as if it were listed."""
        fits = {"the remedy": fit, "the model": baseline}
        backtest = call_capturing_errors(self._request_fits_backtest, fit.spec.response, fits, (), True)
        if isinstance(backtest, Failure):
            return backtest
        if any(name in backtest.pending_names for name in fits):
            return None
        return compare_errors(backtest, *fits) or Failure("The backtest could not score both models.")

    def _request_fits_backtest(
        self, response: str, fits: Mapping[str, FittedModel], pending_names: tuple[str, ...], is_low_priority: bool
    ) -> Backtest:
        project, data = self.project, self._get_evaluation_data(response, self.project.horizon)
        settings = project.horizon, project.backtest, project.levels, project.point
        return request_backtest(
            self.executor, data, fits, *settings, pending_names, response=response, is_low_priority=is_low_priority
        )

    def _get_evaluation_data(self, response: str, horizon: int) -> Dataset:
        """Return the data, with the predictors whose values the scenarios state marked as known in advance."""
        scenarios = tuple(scenario for scenario in self.project.scenarios if scenario.typed or scenario.rules)
        if not scenarios or response not in self.data.frame:
            return self.data
        compute = self.executor.cache.compute
        names = compute(find_scenario_predictors, self.data, scenarios, response, horizon)
        return compute(add_known_predictors, self.data, names)

    def request_future(self, fit: FittedModel, scenario: Scenario) -> ScenarioInputs:
        """Return the predictor values of `fit` under `scenario`. Its `waiting` names any pending task."""
        return build_scenario_inputs(fit, self.project.horizon, scenario, self.project.scenarios, self.executor)

    def request_futures(self, fit: FittedModel) -> list[ScenarioInputs]:
        return [self.request_future(fit, scenario) for scenario in self.project.scenarios]

    def request_aggregate[T](
        self, label: str, function: Callable[..., T], future: ScenarioInputs, *args: Hashable
    ) -> T | Failure | None:
        """Return `function(future, *args)`, computed inline where that is fast enough to follow every edit."""
        max_horizon = (
            _MAX_INLINE_EXACT_HORIZON if has_closed_form(future.get_forecast()) else _MAX_INLINE_SIMULATED_HORIZON
        )
        is_small = max(len(future.columns), len(self.project.scenarios)) <= _MAX_INLINE_COLUMN_COUNT
        if is_small and future.horizon <= max_horizon and not future.predictor_forecasts:
            return self.executor.cache.compute(call_capturing_errors, function, future, *args)
        return self.executor.request(label, function, future, *args)


def get_forecast(future: ScenarioInputs) -> Forecast | Failure | None:
    """Return the forecast or its Failure, or None while a fill rule is pending."""
    if future.pending_label:
        return None
    if isinstance(result := call_capturing_errors(future.get_forecast), Failure):
        failures = (column.failure for column in future.columns)
        return next((failure for failure in failures if failure and failure.is_interrupted), result)
    return result


def _rank_fits(results: tuple[tuple[int, FittedModel | Failure], ...]) -> list[Ranking[int]]:
    return rank_models_by_response({model_id: fit for model_id, fit in results if isinstance(fit, FittedModel)})
