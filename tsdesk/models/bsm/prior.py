"""A fixed quasi-random sample from the prior of the structural model's hyperparameters.

Variances are relative to a common scale, which is estimated. The ranges were tuned on the series in docs/accuracy.md.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tsdesk.models.bsm.kernel import CYCLE, DRIFT, FIRST_SEASON, LEVEL, SLOPE

SAMPLE_COUNT = 128
_DIFFUSE_VARIANCE = 1e6
_HALTON_BASES = (2, 3, 5, 7, 11, 13, 17, 19, 23)


@dataclass(frozen=True, eq=False)
class PriorSample:
    """The first axis of each array is the sample. `half_life` is the age in rows at which an error has half weight."""

    noise_variances: np.ndarray
    slope_persistences: np.ndarray
    cycle_persistences: np.ndarray
    shock_covariances: np.ndarray
    initial_covariances: np.ndarray
    half_life: float


@cache
def build_prior_sample(seasonal_period: int, time_scale: int) -> PriorSample:
    """`time_scale` is the number of rows over which a trend is as persistent as over one row of yearly data."""
    points = [_compute_halton_coordinates(base) for base in _HALTON_BASES]

    def draw_log_uniform(dimension: int, low: float, high: float) -> np.ndarray:
        return np.asarray(low * (high / low) ** points[dimension])

    is_yearly = time_scale == 1
    level_share = 1 / (1 + np.exp(5 - 9 * points[0]))
    trend_scale = level_share + 0.05
    slope_variance = (0.7 if is_yearly else 1.5) * draw_log_uniform(1, 1e-3, 3) * trend_scale / time_scale**1.5
    slope_persistence = np.exp(-1 / (draw_log_uniform(2, 0.5, 15) * time_scale**0.7))
    drift_variance = (3 if is_yearly else 1) * draw_log_uniform(3, 0.01, 10) * trend_scale / time_scale**1.3
    cycle_variance = draw_log_uniform(4, 0.02, 7)
    cycle_persistence = np.exp(-1 / (draw_log_uniform(5, 0.45, 6) * time_scale))

    initial, shocks = np.zeros((2, SAMPLE_COUNT, FIRST_SEASON + seasonal_period, FIRST_SEASON + seasonal_period))
    initial[:, LEVEL, LEVEL], shocks[:, LEVEL, LEVEL] = _DIFFUSE_VARIANCE, level_share**2
    initial[:, SLOPE, SLOPE], shocks[:, SLOPE, SLOPE] = slope_variance, slope_variance * (1 - slope_persistence**2)
    initial[:, CYCLE, CYCLE], shocks[:, CYCLE, CYCLE] = cycle_variance, cycle_variance * (1 - cycle_persistence**2)
    initial[:, DRIFT, DRIFT] = drift_variance
    if seasonal_period > 1:
        correlations = _compute_seasonal_correlations(seasonal_period, 2.5 * points[7])
        season_variance = draw_log_uniform(6, 0.02, 600)
        shock_variance = draw_log_uniform(8, 0.008, 2) * season_variance / (1 + season_variance) / seasonal_period
        initial[:, FIRST_SEASON:, FIRST_SEASON:] = correlations * season_variance[:, None, None]
        shocks[:, FIRST_SEASON:, FIRST_SEASON:] = correlations * shock_variance[:, None, None]
    return PriorSample(1 - level_share, slope_persistence, cycle_persistence, shocks, initial, 10 + 3 * time_scale)


def _compute_seasonal_correlations(period: int, decay_exponents: np.ndarray) -> np.ndarray:
    """Return the correlations of zero-sum seasonal states whose harmonic k has a variance of k ** -decay_exponent."""
    orders, seasons = np.arange(1, period // 2 + 1), np.arange(period)
    variances = orders ** -decay_exponents[:, None] * np.where(2 * orders == period, 0.5, 1)
    cosines = np.cos(2 * np.pi * np.multiply.outer(orders, seasons[:, None] - seasons) / period)
    return np.tensordot(variances / variances.sum(axis=1, keepdims=True), cosines, 1)


def _compute_halton_coordinates(base: int) -> np.ndarray:
    """Return one dimension of a Halton sequence with permuted digits. Importing scipy.stats.qmc takes 0.5 s."""
    generator, indices = np.random.default_rng(base), np.arange(SAMPLE_COUNT)
    return np.sum([generator.permutation(base)[indices // base**k % base] / base ** (k + 1) for k in range(8)], axis=0)
