"""The floor at zero for the forecasts of a response that has never been negative."""

from dataclasses import dataclass

import numpy as np

from tsdesk.models.distributions import Forecast, GaussianForecast, Seed

# A Gaussian forecast is left as it is if no step is negative with more than this probability.
_NEGLIGIBLE_PROBABILITY = 1e-12
# The description mentions the floor if it binds at this quantile, the lower limit of the 95% interval.
_NOTABLE_PROBABILITY = 0.025


@dataclass(frozen=True, eq=False, kw_only=True)
class NonNegativeForecast(Forecast):
    """`source` with its mean, quantiles and paths clipped at zero.

    The mean is not that of the clipped paths, which is biased upward: least squares estimates the mean whatever the
    errors' distribution, and only the Gaussian tail below zero is wrong.
    """

    source: Forecast

    @property
    def mean(self) -> np.ndarray:
        return np.maximum(self.source.mean, 0.0)

    @property
    def median(self) -> np.ndarray:
        return np.maximum(self.source.median, 0.0)

    def compute_quantile(self, p: float) -> np.ndarray:
        return np.maximum(self.source.compute_quantile(p), 0.0)

    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        return np.maximum(self.source.simulate_paths(path_count, seed), 0.0)

    def compute_cdf(self, values: np.ndarray) -> np.ndarray:
        return np.where(values < 0, 0.0, self.source.compute_cdf(values))

    def compute_log_probability(self, values: np.ndarray) -> np.ndarray:
        return np.where(values < 0, -np.inf, self.source.compute_log_probability(values))


def apply_floor(forecast: Forecast, response: str) -> Forecast:
    """Return `forecast` clipped at zero, or `forecast` itself if it cannot be negative."""
    if forecast.is_discrete or (
        isinstance(forecast, GaussianForecast) and not _has_negative_quantile(forecast, _NEGLIGIBLE_PROBABILITY)
    ):
        return forecast
    description = forecast.uncertainty_sources
    if _has_negative_quantile(forecast, _NOTABLE_PROBABILITY):
        subject = "the forecast and its limits" if _has_negative_quantile(forecast, 0.5) else "the lower limits"
        description += (
            f" {response} has never been negative, so {subject} stop at zero (allow_negative = TRUE lifts this)."
        )
    return NonNegativeForecast(
        index=forecast.index, frequency=forecast.frequency, uncertainty_sources=description, source=forecast
    )


def remove_floor(forecast: Forecast) -> Forecast:
    return forecast.source if isinstance(forecast, NonNegativeForecast) else forecast


def get_clipped_mask(forecast: Forecast) -> np.ndarray:
    """Return the steps whose mean the floor raises to zero."""
    if isinstance(forecast, NonNegativeForecast):
        return forecast.source.mean < 0
    return np.zeros(len(forecast.index), dtype=bool)


def _has_negative_quantile(forecast: Forecast, p: float) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool((forecast.compute_quantile(p) < 0).any())
