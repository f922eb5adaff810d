"""A model's forecast under a scenario."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from tsdesk.errors import CellError, Error
from tsdesk.forecasting.fill import PredictorFuture, fill_column, request_predictor_forecast
from tsdesk.forecasting.predictor_forecast import PredictorForecast, PredictorSimulation, compute_path_count
from tsdesk.forecasting.predictor_history import PredictorHistory
from tsdesk.forecasting.scenario import FillRule, Scenario, get_period_keys
from tsdesk.formatting import format_count, format_list
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import Forecast, FuturePredictors
from tsdesk.models.future_predictors import validate_horizon
from tsdesk.models.linear_predictor import LinearPredictorFit
from tsdesk.tasks import SUBTASK_EXECUTOR, Executor

BASELINE = Scenario(name="Baseline")

# For a predictor with no rule, whose future values are not in the data:
#   error      raise Error
#   automatic  fill it by the calendar or the simple rule that suits its history, and take the values as known
#   project    forecast it by automatic ARIMA and widen the intervals, unless it is a category or follows the calendar
type MissingPolicy = Literal["error", "automatic", "project"]


@dataclass(frozen=True)
class ScenarioInputs:
    """The future values that one model needs under one scenario.

    `simulation` covers the ARIMA-filled predictors of every scenario, so that all scenarios share its paths.
    """

    name: str
    fit: FittedModel
    horizon: int
    columns: tuple[PredictorFuture, ...]
    simulation: PredictorSimulation

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_forecast"}

    @property
    def predictor_forecasts(self) -> tuple[PredictorForecast, ...]:
        return self.simulation.predictor_forecasts

    @cached_property
    def required_step_counts(self) -> dict[str, int]:
        """The number of future values that the forecast reads, by predictor."""
        return {
            name: step_count for name, step_count in self.fit.get_required_steps(self.horizon).items() if step_count
        }

    @cached_property
    def index(self) -> pd.DatetimeIndex:
        return self.fit.data.get_periods(self.fit.row_count, self.fit.row_count + self.horizon)

    @property
    def columns_by_name(self) -> dict[str, PredictorFuture]:
        return {column_future.history.column: column_future for column_future in self.columns}

    @property
    def frame(self) -> pd.DataFrame:
        """The future values, missing where the forecast does not read them."""
        columns = {
            name: pd.Series(column_future.values[: self.required_step_counts[name]])
            for name, column_future in self.columns_by_name.items()
        }
        return pd.DataFrame(columns, pd.RangeIndex(self.horizon)).set_axis(self.index)

    @property
    def pending_label(self) -> str:
        """The label of a pending task that the forecast depends on, or an empty string."""
        return next(
            (
                column_future.pending_label
                for column_future in self.columns
                if column_future.pending_label and self._get_missing_mask(column_future).any()
            ),
            "",
        )

    @property
    def extrapolated_counts(self) -> dict[str, int]:
        """For each predictor that leaves the range of its history, the number of required cells that do."""
        counts = {
            name: int(column_future.extrapolation_mask[: self.required_step_counts[name]].sum())
            for name, column_future in self.columns_by_name.items()
        }
        return {name: count for name, count in counts.items() if count}

    def count_typed_cells(self, column_name: str) -> int:
        """Return the number of the column's required cells that override its rule."""
        return int(self.columns_by_name[column_name].manual_mask[: self.required_step_counts[column_name]].sum())

    def replace_columns(self, columns: Mapping[str, PredictorFuture]) -> ScenarioInputs:
        return replace(self, columns=tuple((self.columns_by_name | dict(columns)).values()))

    def get_forecast(self) -> Forecast:
        """Return the forecast from these values. It is computed once per instance."""
        return self._forecast

    @cached_property
    def _forecast(self) -> Forecast:
        return self.fit.predict_distribution(self.get_predictors())

    def get_predictors(self) -> FuturePredictors:
        """Return the values and simulated paths for `predict_distribution`. Raise CellError for an invalid cell."""
        for column_future in self.columns:
            self._validate_column(column_future)
        return FuturePredictors(
            self.index,
            {name: column_future.values for name, column_future in self.columns_by_name.items()},
            self._simulate_paths(),
        )

    def _get_missing_mask(self, column_future: PredictorFuture) -> np.ndarray:
        return column_future.missing_mask[: self.required_step_counts[column_future.history.column]]

    def _validate_column(self, column_future: PredictorFuture) -> None:
        name, missing_mask = column_future.history.column, self._get_missing_mask(column_future)
        if column_future.failure is not None and (missing_mask & ~column_future.manual_mask[: len(missing_mask)]).any():
            raise Error(column_future.failure.message, code="fill_failed")
        invalid_steps = np.flatnonzero(missing_mask | column_future.unseen_level_mask[: len(missing_mask)])
        if not len(invalid_steps):
            return
        step = int(invalid_steps[0])
        cell_label = f"{name} in {self.fit.data.frequency.format_label(self.index[step])}"
        if missing_mask[step]:
            count_text = (
                f", as {'is' if missing_mask.sum() == 2 else 'are'} {missing_mask.sum() - 1:,} more"
                if missing_mask.sum() > 1
                else ""
            )
            raise CellError(f"{cell_label} is blank{count_text}. Enter a value, or fill it by a rule.", (name,), step)
        raise CellError(
            f'{cell_label} is "{column_future.values[step]}", which the history never has. '
            f"Choose {format_list(column_future.history.levels, conjunction='or')}.",
            (name,),
            step,
        )

    def _simulate_paths(self) -> dict[str, np.ndarray]:
        paths = {}
        for name, column_future in self.columns_by_name.items():
            if column_future.uncertainty_scale[: self.required_step_counts[name]].any():
                values = column_future.values
                lower_bound = np.minimum(column_future.history.projection_floor, np.where(values < 0, -np.inf, values))
                deviations = column_future.uncertainty_scale * self.simulation.deviations[name]
                paths[name] = _clip_preserving_mean(values + deviations, values, lower_bound)
        return paths


def _clip_preserving_mean(paths: np.ndarray, mean: np.ndarray, lower_bound: np.ndarray) -> np.ndarray:
    """Clip `paths` at `lower_bound`, then shrink them toward it until each step has its `mean` again."""
    is_clipped = (paths < lower_bound).any(axis=0)
    bound = lower_bound[is_clipped]
    excess = np.maximum(paths[:, is_clipped] - bound, 0.0)
    paths = paths.copy()
    paths[:, is_clipped] = bound + excess * (mean[is_clipped] - bound) / np.maximum(excess.mean(axis=0), 1e-300)
    return paths


def forecast_scenario(model: FittedModel, scenario: Scenario, missing_policy: MissingPolicy, horizon: int) -> Forecast:
    """Return the forecast of `model` under `scenario`. `build_scenario_inputs` also gives its inputs."""
    return _fill_predictors(model, horizon, scenario, (), SUBTASK_EXECUTOR, missing_policy).get_forecast()


def apply_missing_policy(
    model: FittedModel,
    scenario: Scenario,
    missing_policy: MissingPolicy,
    horizon: int,
    executor: Executor = SUBTASK_EXECUTOR,
) -> Scenario:
    """Return `scenario` with the rules that `missing_policy` implies for the predictors that have no rule."""
    if missing_policy == "error":
        if names := [name for name in model.get_required_steps(horizon) if scenario.get_rule(name) == FillRule()]:
            _validate_supplied(model, scenario, names, horizon)
    elif missing_policy == "project":
        constrained_names, data = _find_constrained_predictors(model), model.data
        for name in model.get_required_steps(horizon):
            if (
                name in constrained_names
                or scenario.get_rule(name) != FillRule()
                or scenario.get_cells(name, data.frequency)
            ):
                continue
            history = executor.cache.compute(PredictorHistory, data, name, model.row_count, False)
            if history.is_numeric and not data.frame[name].iloc[model.row_count :].count() and not history.calendar:
                scenario = scenario.replace_rule(name, FillRule("arima"))
    return scenario


def _validate_supplied(model: FittedModel, scenario: Scenario, column_names: Sequence[str], horizon: int) -> None:
    """Raise Error unless the data's future rows or typed cells cover every required period of these columns."""
    data, step_counts = model.data, model.get_required_steps(horizon)
    index = data.get_periods(model.row_count, model.row_count + horizon)
    missing_steps = {}
    for name in column_names:
        is_supplied = np.isin(get_period_keys(index), list(scenario.get_cells(name, data.frequency)))
        is_observed = data.frame[name].iloc[model.row_count : model.row_count + horizon].notna().to_numpy()
        is_supplied[: len(is_observed)] |= is_observed
        if len(steps := np.flatnonzero(~is_supplied[: step_counts[name]])):
            missing_steps[name] = steps
    if missing_steps:
        steps = np.unique(np.concatenate(list(missing_steps.values())))
        raise Error(
            f"The forecast needs future values of {format_list(missing_steps)} for "
            f"{format_count(len(steps), data.frequency.noun)} from {data.frequency.format_label(index[steps[0]])}.",
            code="missing_future_values",
        )


def build_scenario_inputs(
    model: FittedModel,
    horizon: int,
    scenario: Scenario = BASELINE,
    scenarios: Sequence[Scenario] = (),
    executor: Executor = SUBTASK_EXECUTOR,
    missing_policy: MissingPolicy = "automatic",
) -> ScenarioInputs:
    """Return the values that `fit` needs under `scenario`, which may follow others in `scenarios`.

    Equal values return the identical object, so its forecast is computed once.
    """
    return executor.cache.compute(copy, _fill_predictors(model, horizon, scenario, scenarios, executor, missing_policy))


def _fill_predictors(
    model: FittedModel,
    horizon: int,
    scenario: Scenario,
    scenarios: Sequence[Scenario],
    executor: Executor,
    missing_policy: MissingPolicy,
) -> ScenarioInputs:
    horizon = validate_horizon(horizon)
    scenario = apply_missing_policy(model, scenario, missing_policy, horizon, executor)
    constrained_names = _find_constrained_predictors(model)
    histories = [
        executor.cache.compute(PredictorHistory, model.data, name, model.row_count, name in constrained_names)
        for name, step_count in model.get_required_steps(horizon).items()
        if step_count
    ]
    task_results = (
        request_predictor_forecast(history, executor)
        for history in histories
        if history.is_numeric
        and any(other_scenario.get_rule(history.column).method == "arima" for other_scenario in (scenario, *scenarios))
    )
    projections = tuple(result for result in task_results if isinstance(result, PredictorForecast))
    simulated_path_count = compute_path_count(
        horizon, sum(len(regression.beta) for regression in _get_regressions(model))
    )
    simulation = executor.cache.compute(PredictorSimulation, projections, horizon, simulated_path_count)
    columns = tuple(fill_column(history, scenario, scenarios, horizon, executor) for history in histories)
    return ScenarioInputs(scenario.name, model, horizon, columns, simulation)


def _get_regressions(fit: FittedModel) -> list[LinearPredictorFit]:
    return [model.regression for model in fit.base_models if model.regression]


def _find_constrained_predictors(model: FittedModel) -> set[str]:
    """Return the predictors that are collinear with a dropped column, or are numbers read as factors."""
    columns = []
    for regression in _get_regressions(model):
        columns += [column for column in regression.design.columns if column.has_factor_call]
        columns += [
            column
            for aliased_column in regression.aliased_columns
            for column in regression.get_collinear_columns(aliased_column)
        ]
    return {source for column in columns for source in column.sources}


def build_all_scenario_inputs(
    model: FittedModel, horizon: int, scenarios: Sequence[Scenario], missing_policy: MissingPolicy
) -> list[ScenarioInputs]:
    """Return the inputs of each scenario, or of only the first if the model reads no future values."""
    distinct_scenarios = (
        scenarios if any(model.get_required_steps(validate_horizon(horizon)).values()) else scenarios[:1]
    )
    return [
        build_scenario_inputs(model, horizon, scenario, scenarios, missing_policy=missing_policy)
        for scenario in distinct_scenarios
    ]


def build_forecasts_frame(
    futures: Sequence[ScenarioInputs], levels: Sequence[float], include_scenario_name: bool
) -> pd.DataFrame:
    """Return a row for each scenario and period, with a leading "scenario" column if `include_scenario_name`."""
    frames = [future.get_forecast().to_frame(levels).rename_axis(future.index.name or "Period") for future in futures]
    for future, frame in zip(futures, frames, strict=True):
        if include_scenario_name:
            frame.insert(0, "scenario", future.name)
    return pd.concat(frames)
