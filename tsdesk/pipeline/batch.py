"""The project's batch: one spec, or the recommendation, applied to every series key."""

import math
from itertools import batched

import numpy as np
from msgspec.structs import replace

from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.evaluation.backtest import request_backtest
from tsdesk.evaluation.settings import BacktestSettings
from tsdesk.evaluation.splits import build_split
from tsdesk.forecasting.fill_rules import FILL_METHODS
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.formula.parser import parse
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.pipeline.project_results import ProjectResults, SeriesKey
from tsdesk.pipeline.series_forecast import BatchResult, SeriesResult
from tsdesk.project.document import Project
from tsdesk.selection.auto.recommend import recommend_model
from tsdesk.selection.conditions.descriptions import describe_conditions
from tsdesk.selection.conditions.detection import classify_exclusions
from tsdesk.tasks import InlineExecutor, require_result

type _ChunkResult = tuple[tuple[SeriesKey, ...], tuple[SeriesResult, ...] | Failure]

# Each task pickles the whole source, so use only enough tasks to show progress.
_MAX_CHUNK_COUNT = 40
# A holdout MASE above this indicates a structural break.
_MAX_ACCEPTABLE_MASE = 3.0


def request_batch(results: ProjectResults, has_holdout: bool = True) -> BatchResult:
    """Return the batch of the finished series. Raise Error for settings that would fail for every series.

    With `has_holdout`, each series is also fitted without its last horizon, and scored on it.
    """
    project, source = results.project, results.project.source
    if source is None:
        raise Error("There is no data to forecast. Open a spreadsheet.")
    if not source.keys:
        raise Error(
            f"{source.name} holds a single series. Many series need a column that tells them apart, such as Store."
        )
    if not (project.batch.spec or project.batch.response):
        raise Error("Give a spec for all the series, or the column to suggest models for.")
    spec = parse(project.batch.spec) if project.batch.spec else None
    requires_jit = spec is None or registry.requires_jit(spec) or bool(spec.columns)
    # Only these fields are in the cache key, so that no other edit restarts the batch.
    inputs = Project(
        source,
        replace(project.adjustments, key=()),
        horizon=project.horizon,
        levels=project.levels,
        point=project.point,
        backtest=BacktestSettings(enabled=has_holdout, method="holdout", keep_choices=False),
        batch=project.batch,
        dismissals=() if spec else project.dismissals,
    )
    finished_chunks = []
    for keys in batched(source.keys, math.ceil(len(source.keys) / _MAX_CHUNK_COUNT), strict=False):
        result = results.executor.request(
            "Forecasting all series", _forecast_chunk, inputs, keys, requires_jit=requires_jit, is_background=True
        )
        if result is not None:
            finished_chunks.append((keys, result))
    return results.executor.cache.compute(_build_batch, source.key_names, tuple(finished_chunks), len(source.keys))


def _build_batch(key_names: tuple[str, ...], chunks: tuple[_ChunkResult, ...], series_count: int) -> BatchResult:
    series: list[SeriesResult] = []
    for keys, result in chunks:
        series += [SeriesResult.from_failure(key, result) for key in keys] if isinstance(result, Failure) else result
    is_interrupted = any(isinstance(result, Failure) and result.is_interrupted for _, result in chunks)
    return BatchResult(key_names, tuple(series), series_count, is_interrupted)


def _forecast_chunk(project: Project, keys: tuple[SeriesKey, ...]) -> tuple[SeriesResult, ...]:
    def forecast_key(key: SeriesKey) -> SeriesResult:
        result = call_capturing_errors(_forecast_series, ProjectResults(project, InlineExecutor()).select_series(key))
        return SeriesResult.from_failure(key, result) if isinstance(result, Failure) else result

    return tuple(map(forecast_key, keys))


def _forecast_series(results: ProjectResults) -> SeriesResult:
    project = results.project
    spec_text = project.batch.spec
    if spec_text:
        fit = require_result(results.request_fit(spec_text))
        conditions = classify_exclusions(fit.spec, fit.data)
    else:
        recommendation = require_result(results.request_recommendation(project.batch.response, project.horizon))
        fit, conditions = recommendation.fit, recommendation.conditions
    future = build_scenario_inputs(fit, project.horizon, missing_policy="project")
    forecast = fit.predict_distribution(future.get_predictors()).to_frame(project.levels)
    warnings = [*describe_conditions(conditions), *fit.notes]
    if fill_descriptions := [
        f"{name}: {FILL_METHODS[future.columns_by_name[name].fill_method.rule.method].name}"
        for name in future.required_step_counts
        if fit.data.frame[name].iloc[fit.row_count :].count() < future.required_step_counts[name]
    ]:
        warnings.append(f"Future values were filled in ({'; '.join(fill_descriptions)}).")
    if forecast["mean"].min() < 0 <= np.nanmin(fit.actual):
        warnings.append("The forecast goes below zero, which the history never does.")
    accuracy = call_capturing_errors(_score_holdout, results, fit) if project.backtest.enabled else {}
    if isinstance(accuracy, Failure):
        warnings.append(f"Its accuracy is not available. {accuracy.message}")
        accuracy = {}
    if accuracy.get("MASE", 0) > _MAX_ACCEPTABLE_MASE:
        warnings.append("The model would have forecast the latest periods poorly.")
    key, start, total = project.adjustments.key, forecast.index[0], float(forecast["mean"].sum())
    return SeriesResult(key, fit.label, spec_text or str(fit.spec), forecast, accuracy, tuple(warnings), start, total)


def _score_holdout(results: ProjectResults, fit: FittedModel) -> dict[str, float]:
    """Return the holdout accuracy. A recommendation is recomputed without the held-out periods."""
    project, data, response = results.project, results.data, fit.spec.response
    if not project.batch.spec:
        train_size = build_split(data, response, project.backtest, project.horizon).origins[0]
        fit = recommend_model(
            data.take_first_rows(train_size), response, project.horizon, project.get_dismissals(response)
        ).fit
    settings = project.horizon, project.backtest, project.levels, project.point
    backtest = request_backtest(results.executor, data, {"": fit}, *settings, include_benchmarks=False)
    if not backtest.is_scored(""):
        failure = backtest.get_failure("")
        raise Error(failure.message if failure else "The periods to test on are blank.")
    return backtest.get_accuracy("")
