"""Least squares: auxiliary regressions, autoregressive errors, collinearity and robust covariances."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from tsdesk.stats.arrays import sample_rows

MAX_AUXILIARY_CELLS = 3_000_000
_MIN_EIGENVALUE = 1e-13
_CHUNK_SIZE = 50_000


def select_auxiliary_rows(usable_mask: np.ndarray, column_count: int) -> np.ndarray:
    """Return the rows for a test's auxiliary regression: a random sample if all would exceed MAX_AUXILIARY_CELLS."""
    return sample_rows(np.flatnonzero(usable_mask), max(MAX_AUXILIARY_CELLS // column_count, 5 * column_count))


def fit_ols(y: np.ndarray, x: np.ndarray) -> Any:
    """Return statsmodels' result for an auxiliary regression, in which `x` may be rank deficient."""
    from statsmodels.regression.linear_model import OLS
    from statsmodels.tools.sm_exceptions import SingularMatrixWarning

    with warnings.catch_warnings(action="ignore", category=SingularMatrixWarning):
        return OLS(y, x, hasconst=False).fit()


def solve_normal_equations(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return minimum-norm least squares coefficients. The columns of `x` must have comparable norms."""
    return np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-11)[0]


def fit_cochrane_orcutt(
    lagged_tables: Sequence[np.ndarray], iteration_count: int, initial_coefficients: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a regression with autoregressive errors, and return the AR coefficients and the innovations.

    Each of `lagged_tables` holds the response and then the predictors at one lag, starting with lag 0. statsmodels'
    GLSAR supports neither a subset of lags nor missing rows.
    """
    current, *earlier = lagged_tables
    ar = np.zeros(len(earlier))
    for iteration in range(iteration_count if earlier else 1):
        if iteration == 0 and initial_coefficients is not None:
            coefficients = initial_coefficients
        else:
            filtered = current - sum(weight * table for weight, table in zip(ar, earlier, strict=True))
            coefficients = solve_normal_equations(filtered[:, 0], filtered[:, 1:])
        contrast = np.append(1.0, -coefficients)
        errors = np.array([table @ contrast for table in lagged_tables])
        ar = np.linalg.lstsq(errors[1:].T, errors[0])[0]
    return ar, errors[0] - ar @ errors[1:]


def orthonormalize_rows(vectors: np.ndarray) -> np.ndarray:
    """Overwrite `vectors` with an orthonormal basis of its rows, and return the basis.

    This uses the Gram matrix, because a QR factorisation of a million observations takes seconds.
    """
    for _ in range(2):  # The second pass corrects the rounding error of the first.
        eigenvalues, eigenvectors, norms = _decompose_gram_matrix(vectors)
        rank_mask = eigenvalues > _MIN_EIGENVALUE
        rotation = (eigenvectors[:, rank_mask] / np.sqrt(eigenvalues[rank_mask])).T / norms
        for start in range(0, vectors.shape[1], _CHUNK_SIZE):
            vectors[: len(rotation), start : start + _CHUNK_SIZE] = rotation @ vectors[:, start : start + _CHUNK_SIZE]
        vectors = vectors[: len(rotation)]
        if eigenvalues[rank_mask].min(initial=1.0) > 1e-5:
            break
    return vectors


def compute_vif(centered_predictors: np.ndarray) -> np.ndarray:
    """Return the variance inflation factor of each row of `centered_predictors`, or NaN where it is exactly collinear.

    These are the diagonal of the inverse correlation matrix. statsmodels fits one regression per predictor, which is
    80 to 500 times slower.
    """
    eigenvalues, eigenvectors, _ = _decompose_gram_matrix(centered_predictors)
    rank_mask = eigenvalues > _MIN_EIGENVALUE
    factors = (eigenvectors[:, rank_mask] ** 2 / eigenvalues[rank_mask]).sum(axis=1)
    return np.where((eigenvectors[:, ~rank_mask] ** 2).sum(axis=1) > 1e-8, np.nan, factors)


def compute_robust_covariance(
    x: np.ndarray, residuals: np.ndarray, covariance_factor: np.ndarray, variance: float, lags: int | None
) -> np.ndarray:
    """Return the Newey-West covariance over `lags` lags, or HC3 if `lags` is None.

    `covariance_factor` times its transpose is the inverse of X'X. A row with a missing residual keeps its position in
    time with zero weight. A row with leverage 1, such as a spike's, is assigned the model's residual `variance`.
    statsmodels' `get_robustcov_results` handles neither case.
    """
    from statsmodels.stats.sandwich_covariance import S_hac_simple

    observed_mask = np.isfinite(residuals)
    basis = x @ covariance_factor
    basis[~observed_mask] = 0.0
    influence, leverage = basis @ covariance_factor.T, np.einsum("ij,ij->i", basis, basis)
    saturated_mask = leverage > 1 - 1e-8
    saturated_covariance = variance * influence[saturated_mask].T @ influence[saturated_mask]
    weights = np.where(observed_mask & ~saturated_mask, residuals, 0.0)
    if lags is None:
        weights[~saturated_mask] /= 1 - leverage[~saturated_mask]
    influence *= weights[:, None]
    return S_hac_simple(influence, nlags=lags or 0) + saturated_covariance


def _decompose_gram_matrix(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the eigenvalues and eigenvectors of the Gram matrix of the normalised rows, and the rows' norms."""
    gram = vectors @ vectors.T
    norms = np.sqrt(np.diag(gram))
    norms[norms == 0] = 1.0
    eigenvalues, eigenvectors = np.linalg.eigh(gram / norms / norms[:, None])
    return eigenvalues, eigenvectors, norms
