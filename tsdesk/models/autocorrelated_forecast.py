"""The forecast of a least-squares fit or a seasonal random walk whose residuals are autocorrelated."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tsdesk.formatting import format_number
from tsdesk.models.distributions import GaussianForecast, compute_critical_value

# A single period's 95% interval is at most this multiple of the width of the normal interval for independent errors,
# in the first steps and in later ones, so that it stays comparable with the textbook's and with other programs'.
_MAX_INITIAL_WIDTH_RATIO, _MAX_WIDTH_RATIO = 1.24, 1.68
# The description mentions the limit if it narrows an interval by more than this fraction.
_NOTABLE_REDUCTION = 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class AutocorrelatedForecast(GaussianForecast):
    """`psi` and `loadings` allow for the autocorrelation, and define sums and paths.

    The mean uses `classical_variance`, which assumes independent errors, so that point forecasts are the textbook's.
    `max_variance` limits the interval of a single period.
    """

    classical_variance: np.ndarray
    max_variance: np.ndarray

    @cached_property
    def joint_variance(self) -> np.ndarray:
        return np.asarray(np.cumsum(self.psi**2) + np.einsum("ij,ij->i", self.loadings, self.loadings))

    @cached_property
    def variance(self) -> np.ndarray:
        return np.asarray(self.joint_variance.clip(self.classical_variance, self.max_variance))

    @property
    def mean(self) -> np.ndarray:
        return self.transform.compute_mean(self.location, self.classical_variance)


def apply_autocorrelation(
    classical: GaussianForecast, psi: np.ndarray, loadings: np.ndarray, initial_step_count: int = 1
) -> AutocorrelatedForecast:
    """Return `classical` with the errors of `psi` and `loadings`, and a description that says so."""
    forecast = AutocorrelatedForecast(
        index=classical.index,
        frequency=classical.frequency,
        uncertainty_sources=f"{classical.uncertainty_sources} They allow for the residuals' autocorrelation",
        location=classical.location,
        psi=psi,
        loadings=loadings,
        transform=classical.transform,
        degrees_of_freedom=classical.degrees_of_freedom,
        classical_variance=classical.variance,
        max_variance=_compute_max_variance(classical, initial_step_count),
    )
    ratio = float(np.sqrt(forecast.joint_variance / forecast.variance).max())
    limitation = (
        f" in totals, but only partly in single periods, whose errors may be up to {format_number(ratio, 2)} times as "
        "large as shown. ARIMA errors would allow for it in full."
    )
    return replace(
        forecast,
        uncertainty_sources=forecast.uncertainty_sources + (limitation if ratio > 1 + _NOTABLE_REDUCTION else "."),
    )


@np.errstate(all="ignore")
def _compute_max_variance(classical: GaussianForecast, initial_step_count: int) -> np.ndarray:
    def compute_width(half_width: np.ndarray) -> np.ndarray:
        upper, lower = (classical.transform.invert_values(classical.location + sign * half_width) for sign in (1, -1))
        return np.asarray(np.abs(upper - lower))

    std_dev, steps = np.sqrt(classical.variance), np.arange(len(classical.location))
    max_ratio = np.where(steps < initial_step_count, _MAX_INITIAL_WIDTH_RATIO, _MAX_WIDTH_RATIO)
    max_width = max_ratio * compute_width(compute_critical_value(0.975, np.inf) * std_dev)
    half_width = compute_critical_value(0.975, classical.degrees_of_freedom) * std_dev
    # Interpolate between the scales 1 and `max_ratio`. Where the width is convex in the scale, this is a lower bound.
    width, scaled_width = compute_width(half_width), compute_width(max_ratio * half_width)
    fraction = np.nan_to_num((max_width - width) / (scaled_width - width), nan=1.0).clip(0, 1)
    return np.asarray(classical.variance * (1 + fraction * (max_ratio - 1)) ** 2)
