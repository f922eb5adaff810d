"""Automatic ARIMA forecasts of predictors, and simulated paths that propagate their uncertainty to the response."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.formula.syntax import quote_name
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import GaussianForecast, convolve_rows
from tsdesk.models.linear_predictor import compute_covariance_factor

_MAX_TRAINING_ROWS = 3000
# A longer seasonal period uses Fourier terms, because seasonal ARIMA would be slow and imprecise.
_MAX_SEASONAL_PERIOD = 24
_FOURIER_PAIRS = 4
_PATH_COUNT_RANGE = (40, 400)
# Each edit computes paths × horizon × terms values, and must be fast enough for dragging a point.
_MAX_SIMULATED_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class PredictorForecast:
    """A predictor's ARIMA model. Its history ends `trailing_missing_count` periods before the response's."""

    fit: FittedModel
    trailing_missing_count: int

    def predict(self, horizon: int) -> GaussianForecast:
        """Return the forecast without a floor, which `PredictorHistory.clip_projection` applies."""
        future = self.fit.align_predictors(self.trailing_missing_count + horizon)
        return cast(GaussianForecast, self.fit.predict_unconstrained(future))


def forecast_predictor(data: Dataset, column: str, row_count: int) -> PredictorForecast:
    """Fit automatic ARIMA to the first `row_count` rows of `column`."""
    seasonal_period = data.frequency.seasonal_period
    training_frame = data.frame[[column]].iloc[
        max(row_count - max(_MAX_TRAINING_ROWS, 3 * seasonal_period), 0) : row_count
    ]
    terms = ""
    if seasonal_period > _MAX_SEASONAL_PERIOD:
        terms = " ~ PDQ(0, 0, 0)" + (
            f" + fourier(K = {_FOURIER_PAIRS})" if len(training_frame) >= 2 * seasonal_period else ""
        )
    model = registry.fit(data.replace_frame(training_frame), f"ARIMA({quote_name(column)}{terms})")
    return PredictorForecast(model, len(training_frame) - model.row_count)


def compute_path_count(horizon: int, term_count: int) -> int:
    return int(np.clip(_MAX_SIMULATED_VALUES // (horizon * max(term_count, 1)), *_PATH_COUNT_RANGE))


@dataclass(frozen=True)
class PredictorSimulation:
    """Jointly simulated errors of the predictor forecasts, computed on first use."""

    predictor_forecasts: tuple[PredictorForecast, ...]
    horizon: int
    path_count: int

    @cached_property
    def deviations(self) -> dict[str, np.ndarray]:
        return _simulate_deviations(self.predictor_forecasts, self.horizon, self.path_count)


def _simulate_deviations(
    predictor_forecasts: tuple[PredictorForecast, ...], horizon: int, path_count: int
) -> dict[str, np.ndarray]:
    """Return `path_count` simulated forecast errors for each predictor, one path per row.

    Shocks have the correlation of the predictors' innovations. Each period's variance is matched exactly, and so is the
    full covariance if `path_count` exceeds the number of random draws per path.
    """
    forecasts = [predictor_forecast.predict(horizon) for predictor_forecast in predictor_forecasts]
    step_count = max(len(forecast.location) for forecast in forecasts)
    sizes = [step_count * len(forecasts), *(forecast.loadings.shape[1] for forecast in forecasts)]
    shocks, *coefficient_draws = np.split(
        _draw_moment_matched_normals(path_count, sum(sizes)), np.cumsum(sizes)[:-1], axis=1
    )
    shocks = (
        shocks.reshape(path_count, step_count, -1)
        @ compute_covariance_factor(_compute_innovation_correlation(predictor_forecasts)).T
    )
    deviations = {}
    for index, (predictor_forecast, forecast) in enumerate(zip(predictor_forecasts, forecasts, strict=True)):
        paths = (
            convolve_rows(forecast.psi, shocks[:, -len(forecast.location) :, index])
            + coefficient_draws[index] @ forecast.loadings.T
        )
        std_devs = paths.std(axis=0, ddof=1)
        paths *= np.sqrt(forecast.variance) / np.where(std_devs > 0, std_devs, 1.0)
        deviations[predictor_forecast.fit.spec.response] = paths[:, -horizon:]
    return deviations


def _draw_moment_matched_normals(path_count: int, size: int) -> np.ndarray:
    draws = np.random.default_rng(0).standard_normal((path_count, size))
    draws -= draws.mean(axis=0)
    return np.linalg.qr(draws)[0] * np.sqrt(path_count - 1) if size < path_count else draws


def _compute_innovation_correlation(predictor_forecasts: tuple[PredictorForecast, ...]) -> np.ndarray:
    models = [predictor_forecast.fit for predictor_forecast in predictor_forecasts]
    innovations = pd.concat(
        [pd.Series(model.innovations, model.data.get_index(model.row_count)) for model in models], axis=1, sort=True
    )
    correlation = np.nan_to_num(innovations.corr(min_periods=8).to_numpy())
    np.fill_diagonal(correlation, 1.0)
    return correlation
