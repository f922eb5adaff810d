"""The autocorrelation functions whose mixture describes a regression's residuals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_DAILY_KERNEL_WIDTHS, _DAILY_KERNEL_DAYS = (0.005, 0.04, 0.3), (1.5, 8)
_MAX_SEASONAL_KERNEL_PERIOD, _SEASONAL_KERNEL_CYCLES = 13, (2, 10)


@dataclass(frozen=True, eq=False)
class ResidualKernels:
    """White noise, then exponential kernels, then recurring ones. If `is_subdaily`, `seasonal_period` is a day."""

    row_count: int
    seasonal_period: int
    is_subdaily: bool

    @cached_property
    def time_scales(self) -> np.ndarray:
        """The time scales of the exponential kernels, in rows."""
        return np.geomspace(0.7, self.row_count, int(np.log(self.row_count) / 1.1) + 2)

    def evaluate_kernels(self, lag_count: int) -> np.ndarray:
        """Return one autocorrelation function in each row, from lag 0."""
        lags, period = np.arange(float(lag_count)), self.seasonal_period

        def compute_decay(time_scale: float) -> np.ndarray:
            # Truncation avoids subnormal numbers, which are slow.
            nonzero_count = int(40 * time_scale) + 1
            decay = np.zeros(lag_count)
            decay[:nonzero_count] = np.exp(-lags[:nonzero_count] / time_scale)
            return decay

        kernels = [lags == 0, *map(compute_decay, self.time_scales)]
        if self.is_subdaily:
            kernels += [(1 + lags / scale) * compute_decay(scale) for scale in (period / 24, period / 8)]
            distances = np.sin(np.pi * np.arange(period) / period) ** 2
            kernels += [
                np.resize(np.exp(-distances / width), lag_count) * compute_decay(period * days)
                for width in _DAILY_KERNEL_WIDTHS
                for days in _DAILY_KERNEL_DAYS
            ]
        elif 1 < period <= _MAX_SEASONAL_KERNEL_PERIOD:
            kernels += [(lags % period == 0) * compute_decay(period * cycles) for cycles in _SEASONAL_KERNEL_CYCLES]
        return np.array(kernels, dtype=float)
