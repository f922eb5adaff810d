"""Forecasting with lags of the response, as in y ~ lag(y)."""

from dataclasses import dataclass

import numpy as np

from tsdesk.errors import Error
from tsdesk.models.collinearity import compute_triangular_factor
from tsdesk.models.error_process import apply_ar_filter
from tsdesk.models.linear_predictor import LinearPredictorFit

# Rows older than this multiple of the maximum lag have a negligible effect on estimates of recent missing values.
_WINDOW_LAG_MULTIPLE = 8


@dataclass(frozen=True, eq=False)
class ResponseLags:
    """`lags` maps a regression column to its lag, and `weights[k - 1]` is the coefficient of lag k.

    `recent_values` is the end of the transformed response. Missing values hold estimates, with `recent_loadings`.
    """

    lags: dict[int, int]
    weights: np.ndarray
    recent_values: np.ndarray
    recent_loadings: np.ndarray

    def fill_lag_columns(self, x: np.ndarray, exogenous_forecast: np.ndarray) -> np.ndarray:
        """Return `x` with its lag columns filled, given `exogenous_forecast`, the sum of all other terms."""
        horizon, max_lag = len(x), len(self.weights)
        path = np.concatenate(
            (
                self.recent_values,
                apply_ar_filter(
                    self.weights,
                    exogenous_forecast + self._compute_history_contribution(self.recent_values, horizon),
                    horizon,
                ),
            )
        )
        x = x.copy()
        for column, lag in self.lags.items():
            x[:, column] = path[max_lag - lag :][:horizon]
        return x

    def compute_missing_loadings(self, horizon: int) -> np.ndarray:
        return self._compute_history_contribution(self.recent_loadings, horizon)

    def _compute_history_contribution(self, history: np.ndarray, horizon: int) -> np.ndarray:
        """Return the direct contribution of `history` to each future period."""
        contribution = np.zeros((horizon, *history.shape[1:]))
        for lag in set(self.lags.values()):
            contribution[:lag] += self.weights[lag - 1] * history[-lag:][:horizon]
        return contribution


def build_response_lags(fit: LinearPredictorFit, lags: dict[int, int]) -> ResponseLags:
    max_lag = max(lags.values())
    weights = np.zeros(max_lag)
    np.add.at(weights, np.array(list(lags.values())) - 1, fit.beta[list(lags)])
    start = max(fit.row_count - _WINDOW_LAG_MULTIPLE * max_lag, 0)
    z = fit.transform.transform_values(fit.training_response[start:])
    if np.isfinite(z[-max_lag:]).all():
        return ResponseLags(lags, weights, z[-max_lag:], np.empty((max_lag, 0)))
    exogenous_effects = np.delete(fit.build_matrix()[start:], list(lags), axis=1) @ np.delete(fit.beta, list(lags))
    estimates = _estimate_missing_values(z, exogenous_effects, weights)
    if estimates is None or fit.has_error_process:
        period = fit.data.frequency.format_label(fit.data.frame.index[start + np.flatnonzero(np.isnan(z))[-1]])
        raise Error(
            f"The forecast reads {fit.spec.response} in {period}, which is blank. Enter that value, or remove the "
            f"lags of {fit.spec.response} and let ARIMA errors carry the past, as they allow for gaps."
        )
    return ResponseLags(lags, weights, estimates[0][-max_lag:], estimates[1][-max_lag:] * np.sqrt(fit.sigma2))


def _estimate_missing_values(
    z: np.ndarray, exogenous_effects: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return `z` with missing values estimated and their loadings for a unit variance, or None if unidentified.

    Each residual is linear in the missing values, so with independent errors this is a least-squares problem.
    """
    max_lag, missing_rows = len(weights), np.flatnonzero(np.isnan(z))
    kernel = np.concatenate(([1.0], -weights))
    imputed = np.nan_to_num(z)
    residuals = np.convolve(imputed, kernel, "valid") - exogenous_effects[max_lag:]
    distance = np.arange(max_lag, len(z))[:, None] - missing_rows
    jacobian = np.where((distance >= 0) & (distance <= max_lag), kernel[distance.clip(0, max_lag)], 0.0)
    finite_mask = np.isfinite(residuals)
    inverse = np.linalg.pinv(jacobian[finite_mask])
    identified_mask = np.isclose((inverse * jacobian[finite_mask].T).sum(axis=1), 1.0)
    if not identified_mask[missing_rows >= len(z) - max_lag].all():
        return None
    imputed[missing_rows] = -inverse @ residuals[finite_mask]
    loadings = np.zeros((len(z), min(inverse.shape)))
    loadings[missing_rows] = compute_triangular_factor(inverse.T).T
    return imputed, loadings
