"""The filter that turns a model's errors into innovations, and with it the model into ordinary least squares."""

from dataclasses import dataclass, replace

import numpy as np

from tsdesk.models.base import FittedModel
from tsdesk.stats.arrays import forward_fill, shift_series
from tsdesk.stats.regression import orthonormalize_rows


@dataclass(frozen=True, eq=False)
class PrewhiteningFilter:
    """The rows of `basis` are orthonormal, span the filtered regressors, and are zero outside `likelihood_mask`."""

    ar: np.ndarray
    ma: np.ndarray
    likelihood_mask: np.ndarray
    basis: np.ndarray

    @property
    def degrees_of_freedom(self) -> int:
        return int(self.likelihood_mask.sum()) - len(self.basis)

    def filter_column(self, column: np.ndarray) -> np.ndarray:
        """Filter a column of the training data, taking it as constant before its first row."""
        column = forward_fill(column)
        return self._invert_ma(self._apply_ar(column, column[0]) * self.likelihood_mask) * self.likelihood_mask

    def filter_from_zero(self, values: np.ndarray) -> np.ndarray:
        """Filter `values` with zero initial conditions and no mask."""
        return self._invert_ma(self._apply_ar(values, 0.0))

    def compute_residuals(self, filtered: np.ndarray) -> np.ndarray:
        """Return the residuals of `filtered` regressed on `basis`."""
        return filtered - (self.basis @ filtered) @ self.basis

    def _apply_ar(self, values: np.ndarray, initial_value: float) -> np.ndarray:
        lags = np.flatnonzero(self.ar) + 1
        return values - sum(self.ar[lag - 1] * shift_series(values, int(lag), initial_value) for lag in lags)

    def _invert_ma(self, values: np.ndarray) -> np.ndarray:
        if not self.ma.any():
            return values
        from scipy.signal import lfilter

        return np.asarray(lfilter([1.0], np.concatenate(([1.0], self.ma)), values))


def build_prewhitening_filter(fit: FittedModel) -> PrewhiteningFilter:
    """A model without a regression is treated as a constant with independent errors."""
    mask = np.isfinite(fit.innovations)
    if (regression := fit.regression) is None:
        return PrewhiteningFilter(np.empty(0), np.empty(0), mask, mask[None] / np.sqrt(mask.sum()))
    prewhitening = PrewhiteningFilter(*regression.error_polynomials, mask, np.empty((0, fit.row_count)))
    matrix, regressors = regression.build_matrix(), np.empty((len(regression.estimated_indices), fit.row_count))
    for regressor, column_index in zip(regressors, regression.estimated_indices, strict=True):
        regressor[:] = prewhitening.filter_column(np.ascontiguousarray(matrix[:, column_index]))
    return replace(prewhitening, basis=orthonormalize_rows(regressors))
