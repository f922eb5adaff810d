"""Estimation of the errors' autocovariance as a nonnegative mixture of kernels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdesk.stats.whittle import build_whittle_likelihood

ITERATION_COUNT = 30
MAX_LAG = 600
# The kernels are fitted to at most this many of the latest rows.
MAX_ROW_COUNT = 10_000
# White noise of this fraction of the variance keeps the covariance matrix well conditioned.
MIN_NOISE_FRACTION = 1e-4


@dataclass(frozen=True, eq=False)
class KernelMixture:
    """The candidate kernels for `row_count` rows. If `is_subdaily`, `seasonal_period` is the rows in a day."""

    row_count: int
    seasonal_period: int
    is_subdaily: bool
    is_white_noise: bool = False

    @property
    def max_lag(self) -> int:
        """The order of the autoregression that represents the mixture."""
        if self.is_white_noise:
            return 0
        # Whitening takes time in proportion to the order, so a long series uses fewer days.
        day_count = 7 if self.row_count <= MAX_ROW_COUNT else 3
        max_lag = day_count * self.seasonal_period + 2 if self.is_subdaily else 110 if self.seasonal_period > 40 else 60
        return min(self.row_count // 2, max_lag, MAX_LAG)

    @cached_property
    def kernels(self) -> np.ndarray:
        """One autocorrelation function in each row, from lag 0. The first is white noise."""
        row_count, period = min(self.row_count, MAX_ROW_COUNT), self.seasonal_period
        lags = np.arange(row_count + 1.0)
        if self.is_white_noise:
            return np.eye(1, len(lags))
        time_scales = np.geomspace(0.7, row_count / 2, int(np.log(row_count) / 1.1) + 2)
        kernels = [lags == 0, *(np.exp(-lags / scale) for scale in time_scales)]
        smooth_scales = period / np.array([24, 8]) if self.is_subdaily else row_count * np.array([0.03, 0.1, 0.4])
        kernels += [(1 + lags / scale) * np.exp(-lags / scale) for scale in smooth_scales]
        if self.is_subdaily and period < MAX_LAG:
            distances = np.sin(np.pi * lags / period) ** 2
            kernels += [
                np.exp(-distances / width - lags / period / days) for width in (0.005, 0.04, 0.3) for days in (1.5, 8)
            ]
        elif 1 < period <= 13:
            kernels += [(lags % period == 0) * np.exp(-lags / period / cycles) for cycles in (2, 10)]
        return np.array(kernels, dtype=float)

    def compute_autocovariance(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray(weights @ self.kernels[:, : self.max_lag + 1])

    def estimate_weights(self, series: np.ndarray) -> np.ndarray:
        """Maximize the debiased Whittle likelihood of the summed periodograms of the rows of `series`.

        The first row is the residuals. Any others are their estimation errors, whose power a regression removes.
        Quasi-differencing keeps the power at low frequencies from leaking into the others.
        """
        series = series[:, -MAX_ROW_COUNT:]
        initial_weights = np.full(len(self.kernels), series[0].var() / len(self.kernels) + 1e-14)
        likelihood = build_whittle_likelihood(self.kernels, series[0], draws=series[1:])
        weights = likelihood.estimate_weights(ITERATION_COUNT, initial_weights)
        weights[0] += MIN_NOISE_FRACTION * weights.sum() + 1e-12
        return weights
