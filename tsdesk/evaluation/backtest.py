"""Backtests of several models, scored on the same origins and periods."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Literal

import msgspec
import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error, Failure
from tsdesk.evaluation.known_predictors import is_known_in_advance
from tsdesk.evaluation.metrics import BacktestActuals
from tsdesk.evaluation.rolling_origin import (
    FIRST_LIMIT_INDEX,
    MEAN_INDEX,
    MEDIAN_INDEX,
    BacktestForecasts,
    concatenate_forecasts,
    forecast_from_origins,
    resolve_spec,
)
from tsdesk.evaluation.settings import BacktestSettings
from tsdesk.evaluation.splits import RollingOriginSplit, build_split
from tsdesk.formatting import format_list
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.exclusions import mask_leading_exclusions
from tsdesk.formula.model_definitions import get_definition
from tsdesk.formula.parser import parse
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Name
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import DEFAULT_LEVELS
from tsdesk.models.training_data import count_history_rows
from tsdesk.tasks import Executor, InlineExecutor

# Small tasks report progress and let other work run in between, but each one has a serialization cost.
_MIN_ORIGINS_PER_TASK, _MAX_TASKS_PER_MODEL = 5, 16
# Above this many rows, the default is to keep the choices made on the full history, which is much faster.
_MAX_RESELECTION_ROWS = 1_000
# Above this many rows, one origin is slow enough to be a task.
_MAX_CHUNKED_ROWS = 5_000

type PointStatistic = Literal["mean", "median"]
type _Chunks = tuple[BacktestForecasts | Failure, ...]
type _ModelInput = str | Spec | FittedModel


@dataclass(frozen=True, eq=False)
class Backtest:
    """`forecasts_by_model` holds the finished models. `settings.ex_ante` selects which forecasts are scored.

    `hidden_names` are not listed, but still limit the scored periods, so that hiding a model changes no error.
    """

    data: Dataset
    response: str
    split: RollingOriginSplit
    settings: BacktestSettings
    forecasts_by_model: Mapping[str, BacktestForecasts | Failure]
    levels: tuple[float, ...] = DEFAULT_LEVELS
    point: PointStatistic = "mean"
    pending_names: tuple[str, ...] = ()
    hidden_names: frozenset[str] = frozenset()

    @cached_property
    def ranked_names(self) -> list[str]:
        """The model names, lowest RMSE first."""
        names = (name for name in self.forecasts_by_model if name not in self.hidden_names)
        return sorted(names, key=lambda name: np.nan_to_num(self.get_accuracy(name)["RMSE"], nan=np.inf))

    @property
    def benchmark_names(self) -> list[str]:
        return [name for name, result in self._completed.items() if get_definition(result.spec.family).is_benchmark]

    @cached_property
    def projected_predictors(self) -> tuple[str, ...]:
        """The predictors that some model needs after an origin, and that are not known in advance."""
        return tuple(dict.fromkeys(name for result in self._completed.values() for name in result.projected_predictors))

    @cached_property
    def known_predictors(self) -> tuple[str, ...]:
        """The predictors that some model needs after an origin, and that keep their actual values in both modes."""
        return tuple(dict.fromkeys(name for result in self._completed.values() for name in result.known_predictors))

    @cached_property
    def counterpart(self) -> Backtest:
        """The ex post backtest if this one is ex ante, and vice versa."""
        return replace(self, settings=msgspec.structs.replace(self.settings, ex_ante=not self.settings.ex_ante))

    @property
    def is_interrupted(self) -> bool:
        return any(isinstance(result, Failure) and result.is_interrupted for result in self.forecasts_by_model.values())

    @cached_property
    def actuals(self) -> BacktestActuals:
        return BacktestActuals.from_series(
            self.data.frame[self.response].to_numpy(), self.data.frequency.seasonal_period, self.split
        )

    @cached_property
    def scored_mask(self) -> np.ndarray:
        """By origin and step, whether there is an actual value and a forecast from every scored model."""
        return reduce(np.logical_and, self._forecast_masks.values(), np.isfinite(self.actuals.values))

    @property
    def excluded_count(self) -> int:
        """The number of actual values that are not scored because some model has no forecast for them."""
        return int(np.isfinite(self.actuals.values).sum() - self.scored_mask.sum())

    def is_scored(self, name: str) -> bool:
        return name in self._forecast_masks and bool(self.scored_mask.any())

    def get_failure(self, name: str) -> Failure | None:
        """Return the failure of the model's task, or else of its earliest failed origin."""
        result = self.forecasts_by_model[name]
        return result if isinstance(result, Failure) else result.failure

    def get_forecasts(self, name: str) -> np.ndarray:
        """Return the forecasts by origin, statistic and step."""
        if (result := self._completed.get(name)) is None:
            return np.full(
                (len(self.split.origins), FIRST_LIMIT_INDEX + 2 * len(self.levels), self.split.horizon), np.nan
            )
        return result.ex_ante if self.settings.ex_ante else result.ex_post

    def get_point_forecasts(self, name: str) -> np.ndarray:
        return self.get_forecasts(name)[:, self._point_index]

    def compute_measures(self, name: str, by: Literal["step", "origin"] | None = None) -> dict[str, np.ndarray]:
        mask, axis = self.scored_mask & (name in self._forecast_masks), {"step": 0, "origin": 1, None: None}[by]
        return self.actuals.compute_measures(self.get_forecasts(name), self._point_index, self.levels, mask, axis)

    def get_accuracy(self, name: str) -> dict[str, float]:
        """Return each measure over all origins and steps."""
        return self._accuracy[name]

    def get_origin_errors(self, name: str) -> np.ndarray:
        """Return the RMSE of each origin's forecast."""
        return self._origin_errors[name]

    @cached_property
    def _origin_errors(self) -> dict[str, np.ndarray]:
        return {name: self.compute_measures(name, "origin")["RMSE"] for name in self.forecasts_by_model}

    @cached_property
    def _accuracy(self) -> dict[str, dict[str, float]]:
        return {
            name: {measure: float(value) for measure, value in self.compute_measures(name).items()}
            for name in self.forecasts_by_model
        }

    @property
    def _point_index(self) -> int:
        return {"mean": MEAN_INDEX, "median": MEDIAN_INDEX}[self.point]

    @cached_property
    def _completed(self) -> dict[str, BacktestForecasts]:
        return {
            name: result for name, result in self.forecasts_by_model.items() if isinstance(result, BacktestForecasts)
        }

    @cached_property
    def _forecast_masks(self) -> dict[str, np.ndarray]:
        """The masks of the models that forecast over half of the actual values. Others would shrink `scored_mask`."""
        observed_mask = np.isfinite(self.actuals.values)
        masks = {name: observed_mask & np.isfinite(self.get_point_forecasts(name)) for name in self._completed}
        return {name: mask for name, mask in masks.items() if 2 * mask.sum() > observed_mask.sum()}


def request_backtest(
    executor: Executor,
    data: Dataset,
    models: Mapping[str, Spec | FittedModel],
    horizon: int,
    settings: BacktestSettings,
    levels: Iterable[float] = DEFAULT_LEVELS,
    point: PointStatistic = "mean",
    pending_names: Iterable[str] = (),
    *,
    response: str = "",
    include_benchmarks: bool = True,
    is_low_priority: bool = False,
) -> Backtest:
    """Request the forecasts of `models`, which are fits or bound specs, and return the backtest of the finished ones.

    `pending_names` are models that the caller is still fitting. `response` is required if `models` is empty.
    The result is the same object until an input or a task changes.
    """
    specs = {name: model if isinstance(model, Spec) else _get_requested_spec(model) for name, model in models.items()}
    response, levels = response or _get_common_response(specs.values()), tuple(levels)
    settings = _resolve_settings(settings, data, response)
    if settings.keep_choices:
        specs |= {name: resolve_spec(model) for name, model in models.items() if isinstance(model, FittedModel)}
    split = build_split(mask_leading_exclusions(data, response, specs.values()), response, settings, horizon)
    if include_benchmarks:
        specs = _add_benchmarks(specs, data, response, split)
    chunks = {}
    for name, spec in specs.items():
        model_data = executor.cache.compute(_select_columns, data, response, tuple(spec.columns), horizon)
        chunks[name] = _request_chunks(executor, name, model_data, spec, split, levels, is_low_priority)
    finished = tuple((name, results) for name, results in chunks.items() if results)
    pending = (*pending_names, *(name for name, results in chunks.items() if not results))
    return executor.cache.compute(_build_backtest, data, response, split, settings, finished, levels, point, pending)


def run_backtest(
    data: Dataset,
    models: Iterable[_ModelInput] | Mapping[str, _ModelInput],
    horizon: int,
    settings: BacktestSettings,
    levels: Iterable[float],
    point: PointStatistic,
) -> Backtest:
    """Backtest specs or fitted models in this process. Models that have no names are named by their specs."""
    if not isinstance(models, Mapping):
        models = {
            str(_get_requested_spec(model) if isinstance(model, FittedModel) else model): model for model in models
        }

    def resolve_model(model: _ModelInput) -> Spec | FittedModel:
        if isinstance(model, FittedModel):
            return model
        spec = bind_columns(parse(str(model)), data)
        return registry.fit(data, model) if _resolve_settings(settings, data, spec.response).keep_choices else spec

    resolved = {name: resolve_model(model) for name, model in models.items()}
    return request_backtest(InlineExecutor(), data, resolved, horizon, settings, levels, point)


def _resolve_settings(settings: BacktestSettings, data: Dataset, response: str) -> BacktestSettings:
    if settings.keep_choices is not None:
        return settings
    return msgspec.structs.replace(settings, keep_choices=count_history_rows(data, response) > _MAX_RESELECTION_ROWS)


def _select_columns(data: Dataset, response: str, predictors: tuple[str, ...], horizon: int) -> Dataset:
    """Return only what one model's tasks read, so that a change to another column does not restart them."""
    row_count = count_history_rows(data, response)
    known_predictors = frozenset(name for name in predictors if is_known_in_advance(data, name, row_count, horizon))
    return replace(data, frame=data.frame[[response, *predictors]], known_predictors=known_predictors)


def _get_requested_spec(fit: FittedModel) -> Spec:
    """Return the spec without the selections that were made on the full history."""
    return fit.requested_spec or fit.spec


def _add_benchmarks(
    specs: Mapping[str, Spec], data: Dataset, response: str, split: RollingOriginSplit
) -> dict[str, Spec]:
    """Return `specs`, followed by naive and seasonal naive unless they are already included."""
    benchmarks = {"Naive": Spec("NAIVE", Name(response))}
    if 1 < data.frequency.seasonal_period < split.origins[0]:
        benchmarks["Seasonal naive"] = Spec("SNAIVE", Name(response))
    missing = {name: spec for name, spec in benchmarks.items() if spec not in specs.values()}
    return {**specs, **{f"{name} (benchmark)" if name in specs else name: spec for name, spec in missing.items()}}


def _get_common_response(specs: Iterable[Spec]) -> str:
    responses = list(dict.fromkeys(spec.response for spec in specs))
    if len(responses) != 1:
        problem = f"has the responses {format_list(responses)}" if responses else "is empty"
        raise Error(f"models {problem}. Pass one or more models of a single response.", code="no_common_response")
    return responses[0]


def _request_chunks(
    executor: Executor,
    name: str,
    data: Dataset,
    spec: Spec,
    split: RollingOriginSplit,
    levels: tuple[float, ...],
    is_low_priority: bool,
) -> _Chunks:
    """Return the result for each range of origins, or () while any is pending."""
    # Predictors that are not known are forecast by ARIMA.
    requires_jit = registry.requires_jit(spec) or not data.known_predictors.issuperset(spec.columns)
    min_size = _MIN_ORIGINS_PER_TASK if len(data.frame) <= _MAX_CHUNKED_ROWS else 1
    size = max(min_size, math.ceil(len(split.origins) / _MAX_TASKS_PER_MODEL))
    results = []
    for start in range(0, len(split.origins), size):
        args = data, spec, split.origins[start : start + size], split.horizon, levels
        results.append(
            executor.request(
                f"Backtesting {name}",
                forecast_from_origins,
                *args,
                requires_jit=requires_jit,
                is_background=True,
                is_low_priority=is_low_priority,
            )
        )
    return () if None in results else tuple(filter(None, results))


def _build_backtest(
    data: Dataset,
    response: str,
    split: RollingOriginSplit,
    settings: BacktestSettings,
    finished: tuple[tuple[str, _Chunks], ...],
    *options: Any,
) -> Backtest:
    def merge_chunks(chunks: _Chunks) -> BacktestForecasts | Failure:
        failure = next((chunk for chunk in chunks if isinstance(chunk, Failure)), None)
        return failure or concatenate_forecasts([chunk for chunk in chunks if isinstance(chunk, BacktestForecasts)])

    return Backtest(
        data, response, split, settings, {name: merge_chunks(chunks) for name, chunks in finished}, *options
    )
