"""Regression by least squares: TSLM, and MEAN, which is a TSLM with no terms."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.model_definitions import ModelDefinition
from tsdesk.formula.rewrite import replace_family
from tsdesk.formula.spec import Spec
from tsdesk.models.candidates import SuggestedFix
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.collinearity import select_independent_columns
from tsdesk.models.error_process import build_white_noise
from tsdesk.models.linear_predictor import prepend_constant
from tsdesk.models.regression import RegressionFit
from tsdesk.models.residual_covariance import ResidualCovariance, compute_basis, estimate_residual_covariance
from tsdesk.models.training_data import build_training_data

# The first forecast estimates the residual covariance, in the window's thread. For a design matrix with more values
# or rows than this, that would be a visible delay, so the fit does it, in its worker.
_MAX_LAZY_BASIS_SIZE, _MAX_LAZY_ROW_COUNT = 1_000_000, 10_000


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LeastSquaresFit(RegressionFit):
    """`statistics` holds r_squared, adj_r_squared, f_statistic, f_p_value and the leave-one-out CV.

    `covariance_factor` is computed from the design matrix, since factoring `beta_covariance` loses half the digits.
    """

    is_least_squares = True

    statistics: dict[str, float]
    # Holds `residual_covariance`, which may be None, if the fit estimated it. A field survives `dataclasses.replace`.
    precomputed_covariance: tuple[ResidualCovariance | None] | None = None
    covariance_factor: np.ndarray

    @property
    def goodness_of_fit(self) -> dict[str, float]:
        return self.statistics

    @property
    def standard_error_note(self) -> str:
        return "Classical standard errors assume independent residuals with a steady spread."

    @cached_property
    def beta_covariance_factor(self) -> np.ndarray:
        return self.covariance_factor

    @cached_property
    def residual_covariance(self) -> ResidualCovariance | None:
        if self.precomputed_covariance:
            return self.precomputed_covariance[0]
        return self._estimate_residual_covariance(
            compute_basis(self.residuals, self.build_matrix(), self.covariance_factor, self.sigma2)
        )

    def precompute_residual_covariance(self, basis: np.ndarray) -> LeastSquaresFit:
        """Return a copy that holds `residual_covariance`, reusing the orthonormal `basis` of the fit."""
        return replace(self, precomputed_covariance=(self._estimate_residual_covariance(basis),))

    def _estimate_residual_covariance(self, basis: np.ndarray) -> ResidualCovariance | None:
        return estimate_residual_covariance(
            self.residuals, basis, self.covariance_factor, self.sigma2, self.data.frequency
        )

    @property
    def deviance(self) -> float:
        """T log(SSE/T), as Hyndman and Athanasopoulos give it, which leaves out the likelihood's constant."""
        return super().deviance - self.nobs * (1 + math.log(2 * math.pi))

    def suggest_autocorrelation_fix(self) -> SuggestedFix:
        return SuggestedFix(
            "arima" if self.spec.family == MEAN.name else "arima_errors", replace_family(self.spec, "ARIMA")
        )


def fit(data: Dataset, spec: Spec, intercept_name: str = "(Intercept)") -> LeastSquaresFit:
    from scipy.linalg import qr, solve_triangular

    training_data = build_training_data(data, spec)
    degree = None if spec.constant is False or training_data.design.no_intercept else 0
    intercept = [] if degree is None else [intercept_name]
    names = intercept + [column.name for column in training_data.design.columns]
    x, z = prepend_constant(training_data.x, degree), training_data.z[training_data.observed_mask]
    training_data.validate_row_count(len(z), len(names) + 1)
    estimated_indices, aliased_columns = select_independent_columns(x[training_data.observed_mask], names)
    if not estimated_indices:
        raise Error("There is nothing to estimate in this model. Add a term, or remove the 0 to allow an intercept.")
    # Normalised columns keep the solution accurate in any units.
    exog = x[training_data.observed_mask][:, estimated_indices]
    column_norms = np.linalg.norm(exog, axis=0)
    basis, r = qr(exog / column_norms, mode="economic", overwrite_a=True, check_finite=False)
    inverse_r = solve_triangular(r, np.eye(len(r))) / column_norms[:, None]

    beta, covariance_factor = np.zeros(len(names)), np.zeros((len(names), len(estimated_indices)))
    beta[estimated_indices] = solve_triangular(r, z @ basis) / column_norms
    residuals = training_data.z - x @ beta
    statistics = training_data.score_errors(residuals, len(estimated_indices))
    covariance_factor[estimated_indices] = math.sqrt(statistics["sigma2"]) * inverse_r
    covariance, estimated_block = covariance_factor @ covariance_factor.T, np.ix_(estimated_indices, estimated_indices)
    has_constant = degree is not None or training_data.design.no_intercept
    model = LeastSquaresFit(
        **statistics,
        coefficients=Coefficients(
            tuple(names[index] for index in estimated_indices),
            beta[estimated_indices],
            covariance[estimated_block],
            len(z) - len(estimated_indices),
        ),
        residuals=statistics["innovations"],
        notes=tuple(term.note for term in aliased_columns),
        design=training_data.design,
        constant_degree=degree,
        beta=beta,
        beta_covariance=covariance,
        covariance_factor=covariance_factor,
        error_process=build_white_noise(len(names)),
        aliased_columns=aliased_columns,
        statistics=_compute_goodness_of_fit(
            z, residuals[training_data.observed_mask], basis, has_constant, is_exact_fit=statistics["sigma2"] == 0
        ),
    )
    if basis.size > _MAX_LAZY_BASIS_SIZE or len(basis) > _MAX_LAZY_ROW_COUNT:
        return model.precompute_residual_covariance(basis)
    return model


def _compute_goodness_of_fit(
    z: np.ndarray, residuals: np.ndarray, basis: np.ndarray, has_constant: bool, is_exact_fit: bool
) -> dict[str, float]:
    """`basis` is an orthonormal basis of the regression's columns."""
    from scipy.special import fdtrc

    if is_exact_fit:
        return {"r_squared": 1.0, "adj_r_squared": 1.0, "f_statistic": math.nan, "f_p_value": math.nan, "CV": 0.0}
    model_df, residual_df = basis.shape[1] - has_constant, len(z) - basis.shape[1]
    total_squares, residual_squares = ((z - has_constant * z.mean()) ** 2).sum(), residuals @ residuals
    with np.errstate(divide="ignore"):
        unexplained_fraction = residual_squares / total_squares
    f_statistic = (total_squares / residual_squares - 1) * residual_df / model_df if model_df else math.nan
    # A row with leverage 1 (a dummy) cannot be predicted from the others, so it has no leave-one-out error.
    leverage = np.einsum("ij,ij->i", basis, basis)
    predictable_mask = leverage < 1 - 1e-9
    return {
        "r_squared": float(1 - unexplained_fraction),
        "adj_r_squared": float(1 - unexplained_fraction * (len(z) - has_constant) / residual_df),
        "f_statistic": float(f_statistic),
        "f_p_value": float(fdtrc(model_df, residual_df, max(f_statistic, 0))),
        "CV": float(np.mean((residuals[predictable_mask] / (1 - leverage[predictable_mask])) ** 2)),
    }


TSLM = ModelDefinition(
    name="TSLM",
    title="Regression",
    summary="Linear regression by least squares.",
    example="TSLM(y ~ x + trend() + season())",
    aliases=("lm",),
    estimator=fit,
    estimation_method="Least squares.",
    accepts_terms=True,
    has_default_intercept=True,
    detects_exact_fit=True,
)
MEAN = ModelDefinition(
    name="MEAN",
    title="Mean",
    summary="A benchmark: the average of the history.",
    example="MEAN(y)",
    estimator=partial(fit, intercept_name="mean"),
    estimation_method="The mean of the history.",
    regression_family=TSLM.name,
)
