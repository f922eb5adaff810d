"""Maximum-likelihood estimates of one form of ETS, on data scaled to about 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdesk.models.ets.form import EtsForm
from tsdesk.models.ets.kernel import ALPHA, BETA, GAMMA, LEVEL, PHI, SEASON, SLOPE, maximize_likelihood
from tsdesk.stats.arrays import interpolate_missing
from tsdesk.stats.classical_decomposition import compute_seasonal_indices
from tsdesk.stats.information_criteria import compute_aicc_penalty

_SMOOTHING_BOUNDS = ((1e-4, 1e-4, 1e-4, 0.8), (0.9999, 0.9999, 0.9999, 0.98))
# The likelihood often has one local optimum with smoothing weights near zero and another with large weights.
_STARTS = ((0.1, 0.02, 0.02, 0.97), (0.6, 0.15, 0.2, 0.9))
_INITIAL_CYCLE_COUNT = 5
# Beyond this many rows times the period squared, the initial seasonal states are fixed at the decomposition's.
_MAX_SEASONAL_COST = 10_000_000


@dataclass(frozen=True, eq=False)
class EtsEstimate:
    """`values` are in the kernel's order; `free_indices` were optimised. `parameter_count` excludes the variance."""

    form: EtsForm
    values: np.ndarray
    free_indices: np.ndarray
    parameter_count: int
    sum_of_squares: float
    nobs: int

    @property
    def aicc(self) -> float:
        """Up to a constant that all forms share. Errors below rounding count as equal, so the smaller form wins."""
        return self.nobs * np.log(max(self.sum_of_squares / self.nobs, 1e-20)) + compute_aicc_penalty(
            self.parameter_count + 1, self.nobs
        )


def get_weight_indices(form: EtsForm) -> list[int]:
    presence = {ALPHA: True, BETA: form.trend != "N", GAMMA: form.season != "N", PHI: form.trend == "Ad"}
    return [index for index, is_present in presence.items() if is_present]


@dataclass(frozen=True, eq=False)
class EtsEstimator:
    """`y` starts with an observed value. `fixed_weights` holds the spec's weights, by index in the values."""

    y: np.ndarray
    period: int
    fixed_weights: Mapping[int, float]

    def count_parameters(self, form: EtsForm) -> int:
        """Return the number of weights and initial states to estimate."""
        return (
            len(self._get_free_weight_indices(form))
            + 1
            + (form.trend != "N")
            + (0 if form.season == "N" else self.period - 1)
        )

    def estimate_form(self, form: EtsForm) -> EtsEstimate | None:
        """Return the best local optimum, or None if infeasible, as when a multiplicative form forecasts below zero."""
        period = 1 if form.season == "N" else self.period
        state_indices = [LEVEL] if form.trend == "N" else [LEVEL, SLOPE]
        if len(self.y) * period**2 <= _MAX_SEASONAL_COST:
            # One seasonal state is aliased with the level, so it is fixed.
            state_indices += range(SEASON + 1, SEASON + period)
        free_indices = np.array(self._get_free_weight_indices(form) + state_indices)
        bounds = np.repeat([[-np.inf], [np.inf]], SEASON + period, axis=1)
        bounds[:, :LEVEL] = _SMOOTHING_BOUNDS
        bounds[:, ALPHA] = bounds[:, ALPHA].clip(self.fixed_weights.get(BETA, 0), 1 - self.fixed_weights.get(GAMMA, 0))
        optima = []
        for start in _STARTS:
            values = self._build_start(form, start)
            values[free_indices] = values[free_indices].clip(*bounds[:, free_indices])
            sum_of_squares = maximize_likelihood(
                self.y, values, free_indices, bounds, form.error == "M", form.season == "M"
            )
            if np.isfinite(sum_of_squares):
                optima.append(
                    EtsEstimate(form, values, free_indices, self.count_parameters(form), sum_of_squares, self.nobs)
                )
        return min(optima, key=lambda optimum: optimum.sum_of_squares, default=None)

    def _get_free_weight_indices(self, form: EtsForm) -> list[int]:
        return [index for index in get_weight_indices(form) if index not in self.fixed_weights]

    @cached_property
    def nobs(self) -> int:
        return int(np.isfinite(self.y).sum())

    def _build_start(self, form: EtsForm, smoothing: tuple[float, ...]) -> np.ndarray:
        level, intercept, slope, seasons = self._compute_initial_states(form.season)
        # A line through noisy first values can start at or below zero, where relative errors have no meaning.
        has_slope = form.trend != "N" and (form.error == "A" or intercept + slope > level / 4)
        values = np.array([0.0, 0.0, 0.0, 1.0, *((intercept, slope) if has_slope else (level, 0.0)), *seasons])
        for index in get_weight_indices(form):
            values[index] = self.fixed_weights.get(index, smoothing[index])
        return values

    @cached_property
    def _initial_state_cache(self) -> dict[str, tuple[float, float, float, np.ndarray]]:
        return {}

    def _compute_initial_states(self, season: str) -> tuple[float, float, float, np.ndarray]:
        """Return the mean, intercept, slope and seasonal indices from a classical decomposition of the first cycles."""
        if season not in self._initial_state_cache:
            period = 1 if season == "N" else self.period
            y = interpolate_missing(self.y)[: max(_INITIAL_CYCLE_COUNT * period, 10)]
            remove = np.divide if season == "M" else np.subtract
            seasons = np.zeros(1) if period == 1 else compute_seasonal_indices(y, period, remove)
            adjusted = remove(y, np.resize(seasons, len(y)))[: max(2 * period, 10)]
            time = np.arange(len(adjusted)) - (len(adjusted) - 1) / 2
            slope = time @ adjusted / max(time @ time, 1)
            self._initial_state_cache[season] = adjusted.mean(), adjusted.mean() + slope * (time[0] - 1), slope, seasons
        return self._initial_state_cache[season]
