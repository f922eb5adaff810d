"""Detection of spurious regression: a predictor is significant only because it and the response both trend."""

from dataclasses import dataclass

import numpy as np

from tsdesk.models.base import FittedModel
from tsdesk.stats.regression import fit_ols, select_auxiliary_rows
from tsdesk.stats.residual_tests import SIGNIFICANCE_LEVEL
from tsdesk.stats.unit_root import is_nonstationary, run_adf_test

_MIN_DEGREES_OF_FREEDOM = 15
_MAX_COINTEGRATION_SERIES = 6  # The limit of MacKinnon's tables.


@dataclass(frozen=True)
class SpuriousRegression:
    predictors: tuple[str, ...]
    is_explained_by_trend: bool


def detect_spurious_regression(model: FittedModel) -> SpuriousRegression | None:
    """Find nonstationary predictors of a least squares fit that are significant in levels but not in differences.

    If the Engle-Granger test finds cointegration, only those that lose significance beside a linear trend count.
    """
    if not model.is_least_squares or (fit := model.regression) is None:
        return None
    names, p_values = fit.coefficients.names, fit.coefficients.p_values
    numeric = {column.name: column for column in fit.design.columns if column.sources and column.level is None}
    significant = [
        index for index, name in enumerate(names) if p_values[index] < SIGNIFICANCE_LEVEL and name in numeric
    ]
    has_response_lags = any(column.response_lag for column in numeric.values())
    if not significant or fit.coefficients.degrees_of_freedom < _MIN_DEGREES_OF_FREEDOM or has_response_lags:
        return None
    if not is_nonstationary(y := fit.transform.transform_values(fit.training_response)):
        return None
    x = fit.build_matrix()[:, fit.estimated_indices]
    if not (trending := [index for index in significant if is_nonstationary(x[:, index])]):
        return None
    # Lags and powers of one data column are tested jointly, with a Bonferroni correction.
    sources = [numeric[name].sources if name in numeric else () for name in names]
    difference_p_values = _compute_p_values(np.diff(y), np.diff(x, axis=0), np.ones(fit.row_count - 1))
    groups = {index: difference_p_values[[source == sources[index] for source in sources]] for index in trending}
    if not (unrelated := [index for index, group in groups.items() if group.min() * len(group) > SIGNIFICANCE_LEVEL]):
        return None
    detrended_p_values = _compute_p_values(y, x, np.arange(float(fit.row_count)))
    explained = [index for index in unrelated if detrended_p_values[index] > SIGNIFICANCE_LEVEL]
    cointegration = run_adf_test(fit.residuals, min(len(trending) + 1, _MAX_COINTEGRATION_SERIES))
    spurious = explained if cointegration.p_value < SIGNIFICANCE_LEVEL else unrelated
    return SpuriousRegression(tuple(names[index] for index in spurious), bool(explained)) if spurious else None


def _compute_p_values(y: np.ndarray, x: np.ndarray, control: np.ndarray) -> np.ndarray:
    """Return the p-values of the columns of `x` in the regression of `y` on `x` and `control`."""
    rows = select_auxiliary_rows(np.isfinite(y) & np.isfinite(x).all(axis=1), x.shape[1] + 1)
    if len(rows) < x.shape[1] + 4:
        return np.zeros(x.shape[1])
    regressors = np.column_stack((x[rows], control[rows]))
    regressors /= np.maximum(np.linalg.norm(regressors, axis=0), 1e-300)
    with np.errstate(all="ignore"):
        return np.nan_to_num(fit_ols(y[rows], regressors).pvalues[:-1], nan=1.0)
