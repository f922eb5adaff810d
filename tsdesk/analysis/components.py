"""The additive decomposition of a fitted model and its forecast, and the seasonally adjusted series."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd

from tsdesk.analysis.term_effects import DEFAULT_NAMES, SEASON_KEY, TREND_KEY, compute_term_effects
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formula.transforms import Transform
from tsdesk.models.base import FittedModel
from tsdesk.models.closed_periods import compute_unmodeled_mask
from tsdesk.models.counts.results import GlmModel
from tsdesk.models.distributions import FuturePredictors
from tsdesk.models.future_predictors import PredictorValues
from tsdesk.models.linear_predictor import LinearPredictorFit
from tsdesk.stats.decomposition import decompose_stl

type ComponentKind = Literal[
    "trend", "season", "calendar", "event", "predictor", "interaction", "own", "error", "floor"
]

# STL's input is extended by this many forecast cycles, to reduce its end effects.
_STL_PADDING_CYCLES, _MAX_STL_PADDING_ROWS = 6, 5000


@dataclass(frozen=True, eq=False)
class ModelComponent:
    name: str
    kind: ComponentKind
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Components:
    """Arrays cover the `history_row_count` rows of the history, then the forecast. `parts` sum to `total`.

    Both are on the scale of `transform`, so the forecast's total is its median, or for counts its mean. The first part
    is the trend, which includes the level; the others are deviations from it. `zero_mask` marks the counts of 0 under a
    log link, whose total is a finite substitute for log(0).
    """

    response: str
    index: pd.DatetimeIndex
    history_row_count: int
    transform: Transform
    total: np.ndarray
    parts: tuple[ModelComponent, ...]
    uses_stl: bool = False  # whether a season without terms was separated by STL
    zero_mask: np.ndarray | bool = False

    @property
    def response_values(self) -> np.ndarray:
        """The response and its forecast, in its own units."""
        return np.where(self.zero_mask, 0.0, self.transform.invert_values(self.total))

    @cached_property
    def local_times(self) -> np.ndarray:
        """The start of each period in naive local time."""
        return np.asarray(self.index.tz_localize(None))

    @property
    def has_seasonality(self) -> bool:
        return any(part.kind in ("season", "calendar") for part in self.parts)

    @property
    def seasonally_adjusted(self) -> np.ndarray:
        """The response and its forecast without seasonal and calendar effects, in its own units."""
        effects = sum(part.values for part in self.parts if part.kind in ("season", "calendar"))
        return np.where(self.zero_mask, 0.0, self.transform.invert_values(self.total - effects))

    @property
    def frame(self) -> pd.DataFrame:
        """The response, then the parts and their total on the transformed scale, then the adjusted series."""
        columns = [
            (self.response, self.response_values),
            *((part.name, part.values) for part in self.parts),
        ]
        columns += [("Total", self.total)] * (not self.transform.is_linear)
        columns += [("Seasonally adjusted", self.seasonally_adjusted)] if self.has_seasonality else []
        table = pd.DataFrame(
            np.column_stack([values for _, values in columns]), self.index, [name for name, _ in columns]
        )
        table.insert(0, "Forecast", np.arange(len(table)) >= self.history_row_count, allow_duplicates=True)
        return table


def decompose_model(
    model: FittedModel, horizon: int = 0, future: pd.DataFrame | PredictorValues | FuturePredictors | None = None
) -> Components:
    """Decompose the history and `horizon` forecast periods. `future` holds the predictors' future values."""
    predictors = None
    if horizon:
        predictors = future if isinstance(future, FuturePredictors) else model.align_predictors(horizon, future)
    # The effect of a projected predictor is its mean over the simulated paths.
    values = {**predictors.values, **predictors.paths} if predictors else {}
    transform = model.component_scale
    # The median of a low count is a step function, and often 0.
    point = "mean" if any(member.is_discrete for member in model.base_models) else "median"
    forecast = getattr(model.predict_distribution(predictors), point) if predictors else np.empty(0)
    total = transform.transform_values(np.concatenate((model.training_response, forecast)))
    unmodeled_mask = compute_unmodeled_mask(model.spec, model.data, 0, len(total))
    zero_mask = np.isneginf(total) & ~unmodeled_mask & model.is_discrete
    total[np.isinf(total) | unmodeled_mask] = np.nan
    if model.regression:
        parts, uses_stl = _decompose_regression(model.regression, horizon, values)
        # The median is clipped to the transform's range, and the components are not.
        parts += _build_floor_parts(model, parts, unmodeled_mask)
        total[model.row_count :] = sum(part.values[model.row_count :] for part in parts)
        total[zero_mask] = sum(part.values[zero_mask] for part in parts)
    else:
        parts, uses_stl = _decompose_fitted_values(model, transform, total)
    for values_by_row in (total, *(part.values for part in parts[1:])):
        values_by_row[unmodeled_mask] = np.nan
    index = model.data.get_index(len(total))
    return Components(model.spec.response, index, model.row_count, transform, total, tuple(parts), uses_stl, zero_mask)


def _build_floor_parts(
    model: FittedModel, parts: list[ModelComponent], unmodeled_mask: np.ndarray
) -> list[ModelComponent]:
    """Return the component that raises a negative forecast to zero, if any step needs one."""
    transform, total = model.component_scale, np.sum([part.values for part in parts], axis=0)
    clipped_mask = (transform.invert_values(total) < 0) & (np.arange(len(total)) >= model.row_count) & ~unmodeled_mask
    if not (model.is_nonnegative and clipped_mask.any()):
        return []
    values = np.where(clipped_mask, transform.transform_values(0.0) - total, 0.0)
    return [ModelComponent("Floor at zero", "floor", values)]


def decompose_scenario(future: ScenarioInputs) -> Components:
    return decompose_model(future.fit, future.horizon, future.get_predictors())


def _decompose_regression(
    model: LinearPredictorFit, horizon: int, values: PredictorValues
) -> tuple[list[ModelComponent], bool]:
    """Return the components, and whether STL was used."""
    parts = compute_term_effects(model, horizon, values)
    trend = parts.pop(TREND_KEY)
    period, row_count = model.state_period, len(trend)
    padding = min(_STL_PADDING_CYCLES * period, _MAX_STL_PADDING_ROWS)
    errors = np.concatenate((model.residuals, model.forecast_errors(horizon + padding)))
    if uses_stl := 1 < period <= model.row_count / 2:
        stl_trend, season = decompose_stl(errors, period)
        errors -= season
        parts[SEASON_KEY] = parts.get(SEASON_KEY, 0.0) + season[:row_count]
    if any(model.difference_orders):
        # Integrated errors have no mean to revert to, so they carry the response's level.
        level = stl_trend if uses_stl else np.full(len(errors), np.nanmean(errors[: model.row_count]))
        trend, errors = trend + level[:row_count], errors - level
    if isinstance(model, GlmModel):
        level = np.concatenate((model.log_levels, errors[model.row_count :]))
        trend, errors = trend + level[:row_count], errors - level
    keys = sorted(parts, key=lambda key: (list(DEFAULT_NAMES).index(key[0]), key != SEASON_KEY))
    return [
        ModelComponent("Trend", "trend", trend),
        *(ModelComponent(name, cast(ComponentKind, kind), parts[kind, name]) for kind, name in keys),
        ModelComponent("Error process" if model.has_error_process else "Residual", "error", errors[:row_count]),
    ], uses_stl


def _decompose_fitted_values(
    model: FittedModel, transform: Transform, total: np.ndarray
) -> tuple[list[ModelComponent], bool]:
    """Decompose a model without a regression: its trend is the one-step forecasts minus their STL season."""
    fitted_values = np.concatenate((transform.transform_values(model.fitted), total[model.row_count :]))
    fitted_values[~np.isfinite(fitted_values)] = np.nan
    residual = ModelComponent("Residual", "error", total - fitted_values)
    period = max(_iter_seasonal_periods(model), default=1)
    if not 1 < period <= np.isfinite(fitted_values).sum() / 2:
        return [ModelComponent("Trend", "trend", fitted_values), residual], False
    season = decompose_stl(fitted_values, period)[1]
    return [
        ModelComponent("Trend", "trend", fitted_values - season),
        ModelComponent("Season", "season", season),
        residual,
    ], True


def _iter_seasonal_periods(model: FittedModel) -> Iterator[int]:
    for member in model.base_models:
        has_terms = member.regression and any(column.group == "season" for column in member.regression.design.columns)
        yield member.data.frequency.seasonal_period if has_terms else member.state_period
