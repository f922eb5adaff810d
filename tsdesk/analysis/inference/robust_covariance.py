"""Least squares standard errors that are robust to heteroscedasticity or autocorrelation."""

from dataclasses import replace

import numpy as np

from tsdesk.models.coefficients import Coefficients
from tsdesk.models.tslm import LeastSquaresFit
from tsdesk.stats.regression import compute_robust_covariance


def compute_newey_west_lag_count(row_count: int) -> int:
    """Return the lag count by the rule of Newey and West (1994)."""
    return int(4 * (row_count / 100) ** (2 / 9))


def apply_robust_covariance(fit: LeastSquaresFit, lags: int | None) -> Coefficients:
    """Return coefficients with Newey-West errors over `lags` lags, or HC3 for None. Missing rows have zero weight."""
    if fit.sigma2 == 0:
        return fit.coefficients
    x, factor = (
        fit.build_matrix()[:, fit.estimated_indices],
        fit.covariance_factor[fit.estimated_indices] / np.sqrt(fit.sigma2),
    )
    return replace(fit.coefficients, covariance=compute_robust_covariance(x, fit.residuals, factor, fit.sigma2, lags))
