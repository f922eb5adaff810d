"""One model refitted at past origins. Each fit receives only the rows up to its origin."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error, Failure
from tsdesk.forecasting.scenario_forecast import BASELINE, forecast_scenario
from tsdesk.formula.exclusions import remove_unseen_closures
from tsdesk.formula.rewrite import replace_argument, replace_response
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Call, Node
from tsdesk.formula.term_registry import get_term
from tsdesk.models import registry
from tsdesk.models.base import FittedModel, predict_horizon
from tsdesk.models.distributions import DEFAULT_LEVELS, Forecast

MEAN_INDEX, MEDIAN_INDEX, FIRST_LIMIT_INDEX = range(3)


@dataclass(frozen=True, eq=False)
class BacktestForecasts:
    """Forecasts indexed by origin, statistic and step, with NaN where a forecast failed.

    The statistics are the mean, the median, and the lower and upper limit of each level. `ex_post` uses the actual
    predictor values, and `ex_ante` forecasts `projected_predictors`. `failure` is that of the earliest failed origin.
    """

    spec: Spec
    ex_post: np.ndarray
    ex_ante: np.ndarray
    projected_predictors: tuple[str, ...] = ()
    failure: Failure | None = None
    known_predictors: tuple[str, ...] = ()


def forecast_from_origins(
    data: Dataset, spec: Spec, origins: range, horizon: int, levels: tuple[float, ...] = DEFAULT_LEVELS
) -> BacktestForecasts:
    forecasts = np.full((2, len(origins), FIRST_LIMIT_INDEX + 2 * len(levels), horizon), np.nan)
    projected: dict[str, None] = {}
    known: dict[str, None] = {}
    failures: list[Failure] = []

    def call_or_nan(origin: int, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except Error as error:
            label = data.frequency.format_label(data.frame.index[origin - 1])
            failures.append(Failure(f"At {label}: {error}", error.with_traceback(None)))
            return np.nan

    for index, origin in enumerate(origins):
        if isinstance(fit := call_or_nan(origin, _fit_origin, data.take_first_rows(origin), spec), FittedModel):
            fit = fit.ignore_unseen_effects()
            forecasts[:, index] = call_or_nan(origin, _forecast_origin, fit, data, origin, horizon, levels, ())
            predictors = fit.get_required_steps(origin + horizon - fit.row_count)
            known |= dict.fromkeys(name for name in predictors if name in data.known_predictors)
            if unknown := [name for name in predictors if name not in data.known_predictors]:
                forecasts[1, index] = call_or_nan(origin, _forecast_origin, fit, data, origin, horizon, levels, unknown)
                projected |= dict.fromkeys(unknown)
    return BacktestForecasts(
        spec, forecasts[0], forecasts[1], tuple(projected), next(iter(failures), None), tuple(known)
    )


def resolve_spec(fit: FittedModel) -> Spec:
    """Return the spec with every automatic selection fixed: the orders or form, K and lambda."""
    if fit.spec.members:
        return replace(fit.spec, members=tuple(map(resolve_spec, fit.base_models)))

    def set_lambda(node: Node) -> Node:
        if isinstance(node, Call) and get_term(node).build_transform:
            return replace_argument(node, "lambda", fit.transform.lam)
        return node.map_children(set_lambda)

    spec = fit.get_resolved_spec()
    return (
        replace_response(spec, set_lambda(spec.response_expression))
        if fit.transform.estimated_parameter_count
        else spec
    )


def concatenate_forecasts(chunks: Sequence[BacktestForecasts]) -> BacktestForecasts:
    """Concatenate the forecasts of consecutive ranges of origins."""
    return BacktestForecasts(
        chunks[0].spec,
        np.concatenate([chunk.ex_post for chunk in chunks]),
        np.concatenate([chunk.ex_ante for chunk in chunks]),
        tuple(dict.fromkeys(name for chunk in chunks for name in chunk.projected_predictors)),
        next((chunk.failure for chunk in chunks if chunk.failure), None),
        tuple(dict.fromkeys(name for chunk in chunks for name in chunk.known_predictors)),
    )


def _fit_origin(history: Dataset, spec: Spec) -> FittedModel:
    return registry.fit(history, remove_unseen_closures(spec, history))


def _forecast_origin(
    fit: FittedModel,
    data: Dataset,
    origin: int,
    horizon: int,
    levels: Sequence[float],
    unknown_predictors: Collection[str],
) -> np.ndarray:
    # If the response is missing just before the origin, the forecast starts earlier.
    step_count = origin + horizon - fit.row_count
    required_steps = fit.get_required_steps(step_count)
    missing_mask = np.zeros(step_count, dtype=bool)
    if not required_steps:
        forecast = predict_horizon(fit, step_count, {})
    else:
        known_names = [name for name in required_steps if name not in unknown_predictors]
        actual = data.frame[known_names].iloc[: origin + horizon]
        for name in known_names:
            count = required_steps[name]
            missing_mask[step_count - count :] |= actual[name].iloc[fit.row_count :].isna().to_numpy()[:count]
        future = actual.ffill().iloc[fit.row_count :]
        forecast = _forecast_ex_ante(fit, future) if unknown_predictors else predict_horizon(fit, step_count, future)
    limits = [limit for level in levels for limit in forecast.compute_interval(level)]
    return np.where(missing_mask, np.nan, [forecast.mean, forecast.median, *limits])[:, -horizon:]


def _forecast_ex_ante(fit: FittedModel, known_future: pd.DataFrame) -> Forecast:
    """Forecast from `known_future`, with the other predictors filled by the calendar or by automatic ARIMA."""
    history = fit.data.frame.iloc[: fit.row_count]
    frame = pd.concat([history, known_future.reindex(columns=history.columns).astype(history.dtypes)])
    return forecast_scenario(replace(fit, data=fit.data.replace_frame(frame)), BASELINE, "project", len(known_future))
