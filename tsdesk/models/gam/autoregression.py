"""The autoregression that matches an autocovariance: whitening and forecasting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, lapack, toeplitz

from tsdesk.models.error_process import apply_ar_filter

_BLOCK_ROW_COUNT = 64


def factor_cholesky(matrix: np.ndarray) -> np.ndarray:
    """Return the lower Cholesky factor of the symmetric `matrix`, which is overwritten."""
    return np.asarray(cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False))


def invert_triangular(factor: np.ndarray) -> np.ndarray:
    """Return the inverse of the lower triangular `factor`, which is overwritten."""
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])


@dataclass(frozen=True, eq=False)
class Autoregression:
    """The stationary process of order len(`autocovariance`) - 1 that has `autocovariance` at lags 0 to its order."""

    autocovariance: np.ndarray

    @property
    def order(self) -> int:
        return len(self.autocovariance) - 1

    @cached_property
    def _filters(self) -> np.ndarray:
        """Row t maps values 0 to t to the standardized innovation at t."""
        return invert_triangular(factor_cholesky(toeplitz(self.autocovariance)))

    @property
    def innovation_variance(self) -> float:
        return float(self._filters[-1, -1] ** -2)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """The weights of lags 1 to `order`."""
        return np.asarray(-self._filters[-1, -2::-1] / self._filters[-1, -1])

    @property
    def long_run_variance(self) -> float:
        """The sum of the autocovariances at all lags."""
        return float(self.innovation_variance / (1 - self.coefficients.sum()) ** 2)

    def fill_missing(self, values: np.ndarray, observed_mask: np.ndarray) -> np.ndarray:
        """Return `values` with each missing row replaced by its forecast from the earlier rows."""
        if observed_mask.all():
            return values
        values, weights = np.array(values, order="C"), -self._filters / np.diag(self._filters)[:, None]
        for row_index in np.flatnonzero(~observed_mask).tolist():
            lag_count = min(row_index, self.order)
            values[row_index] = weights[lag_count, :lag_count] @ values[row_index - lag_count : row_index]
        return values

    def compute_variances(self, observed_mask: np.ndarray) -> np.ndarray:
        """Return the variance of each row's one-step error. After missing rows it is that of a multi-step forecast."""
        row_indices = np.arange(len(observed_mask))
        last_observed = np.r_[-1, np.maximum.accumulate(np.where(observed_mask, row_indices, -1))[:-1]]
        gap_lengths = np.minimum(row_indices - last_observed - 1, self.order)
        growth = np.cumsum(self.compute_impulse_response(gap_lengths.max() + 1) ** 2)[gap_lengths]
        return np.asarray(np.minimum(self._compute_std_devs(len(row_indices)) ** 2 * growth, self.autocovariance[0]))

    def _compute_std_devs(self, row_count: int) -> np.ndarray:
        return np.asarray(1 / np.diag(self._filters)[np.minimum(np.arange(row_count), self.order)])

    def whiten_rows(self, values: np.ndarray, observed_mask: np.ndarray) -> np.ndarray:
        """Return the standardized one-step errors of each column of `values`, with zero in missing rows."""
        values, order = self.fill_missing(values, observed_mask), self.order
        row_count, whitened = len(values), np.empty(values.shape)
        whitened[: order + 1] = self._filters[:row_count, :row_count] @ values[: order + 1]
        padding = np.zeros(_BLOCK_ROW_COUNT - 1)
        band = toeplitz(np.r_[self._filters[-1, 0], padding], np.r_[self._filters[-1], padding])
        for start in range(order + 1, row_count, _BLOCK_ROW_COUNT):
            size = min(_BLOCK_ROW_COUNT, row_count - start)
            np.matmul(band[:size, : order + size], values[start - order : start + size], out=whitened[start:][:size])
        if not observed_mask.all():
            scales = observed_mask * self._compute_std_devs(row_count) / np.sqrt(self.compute_variances(observed_mask))
            np.multiply(whitened.T, scales, out=whitened.T)
        return whitened

    def compute_impulse_response(self, horizon: int) -> np.ndarray:
        return apply_ar_filter(self.coefficients, np.ones(1), horizon)

    def compute_state(self, values: np.ndarray) -> np.ndarray:
        """Return the state, in Harvey's form, that follows the rows of `values`, none of which is missing."""
        if not self.order:
            return values[:0]
        weights = np.triu(toeplitz(self.coefficients[::-1]))
        return np.asarray(weights @ values[-self.order :])

    def compute_state_factor(self, observed_mask: np.ndarray) -> np.ndarray:
        """Return the loadings of the state on the standardized innovations of the latest missing rows."""
        missing_rows = np.flatnonzero(~observed_mask[len(observed_mask) - self.order :])
        errors = np.zeros((self.order, len(missing_rows)))
        for column_index, row_index in enumerate(missing_rows):
            errors[row_index] = self.coefficients[:row_index][::-1] @ errors[:row_index]
            errors[row_index, column_index] = self.innovation_variance**0.5
        return self.compute_state(errors)

    def compute_forecast_weights(self, horizon: int) -> np.ndarray:
        """Return the matrix that maps the last `order` values, oldest first, to the next `horizon` forecasts."""
        return apply_ar_filter(self.coefficients, self.compute_state(np.eye(self.order)), horizon)
