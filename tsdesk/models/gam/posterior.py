"""Bayesian ridge regression with one prior variance for each term, estimated from the marginal likelihood."""

from dataclasses import dataclass

import numpy as np

from tsdesk.models.gam.autoregression import factor_cholesky, invert_triangular

ITERATION_COUNT = 4
# The weight of the initial prior variance in each update, in effective degrees of freedom.
TERM_PRIOR_WEIGHT, SPARSE_PRIOR_WEIGHT = 0.5, 2.0
# A sparse coefficient starts with this variance, so that the first update can see a large effect.
INITIAL_SPARSE_VARIANCE = 0.1


@dataclass(frozen=True, eq=False)
class RidgePrior:
    """Each array has one entry for each column. The estimated penalties are multiplied by `penalty_factors`."""

    term_indices: np.ndarray
    variances: np.ndarray
    sparse_mask: np.ndarray
    penalty_factors: np.ndarray

    @property
    def initial_variances(self) -> np.ndarray:
        return np.where(self.sparse_mask, INITIAL_SPARSE_VARIANCE, self.variances)

    def update_variances(self, posterior: RidgePosterior) -> np.ndarray:
        """Apply MacKay's fixed-point update, shrunk towards `variances`."""
        squares, edf = posterior.mean**2, posterior.effective_degrees_of_freedom
        term_squares, term_edf = (np.bincount(self.term_indices, x)[self.term_indices] for x in (squares, edf))
        return np.where(
            self.sparse_mask,
            (squares + SPARSE_PRIOR_WEIGHT * self.variances) / (edf + SPARSE_PRIOR_WEIGHT),
            (term_squares + TERM_PRIOR_WEIGHT * self.variances) / (term_edf + TERM_PRIOR_WEIGHT),
        )


@dataclass(frozen=True, eq=False)
class RidgePosterior:
    """For a unit noise variance, the coefficients' covariance is `inverse_factor.T @ inverse_factor`."""

    penalties: np.ndarray
    mean: np.ndarray
    inverse_factor: np.ndarray

    @property
    def effective_degrees_of_freedom(self) -> np.ndarray:
        """The diagonal of (X'X + P)^-1 X'X."""
        return np.asarray(1 - self.penalties * np.einsum("ij,ij->j", self.inverse_factor, self.inverse_factor)).clip(0)


def factor_penalized_gram(gram: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Return the Cholesky factor of X'X + P. `gram` is the Gram matrix of the columns followed by the response."""
    precision = gram[:-1, :-1].copy()
    precision.flat[:: len(precision) + 1] += penalties
    return factor_cholesky(precision)


def solve_ridge(gram: np.ndarray, penalties: np.ndarray) -> RidgePosterior:
    # The floor keeps collinear columns positive definite when the noise is negligible.
    penalties = np.maximum(penalties, 1e-11 * np.diag(gram)[:-1])
    inverse_factor = invert_triangular(factor_penalized_gram(gram, penalties))
    return RidgePosterior(penalties, inverse_factor.T @ (inverse_factor @ gram[-1, :-1]), inverse_factor)


def estimate_variances(
    gram: np.ndarray, row_count: int, prior: RidgePrior, variances: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the prior variances, updated from `variances`, and the noise variance."""
    noise_variance = 1.0
    for _ in range(ITERATION_COUNT):
        posterior = solve_ridge(gram, noise_variance / variances)
        weights = np.append(posterior.mean, -1.0)
        sum_of_squares = max(weights @ gram @ weights, 1e-9 * gram[-1, -1])
        noise_variance = sum_of_squares / max(row_count - posterior.effective_degrees_of_freedom.sum(), 1)
        variances = prior.update_variances(posterior)
    return variances, float(noise_variance)
