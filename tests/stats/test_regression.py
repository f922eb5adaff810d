import numpy as np
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from statsmodels.stats.diagnostic import acorr_breusch_godfrey
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson

from tsdesk.stats.regression import compute_robust_covariance, compute_vif, fit_cochrane_orcutt, orthonormalize_rows
from tsdesk.stats.residual_tests import run_breusch_godfrey_test, run_durbin_watson_test


@pytest.fixture(params=[30, 400])
def ols(request):
    """A statsmodels fit with correlated predictors and AR(1) errors."""
    rng = np.random.default_rng(request.param)
    x = sm.add_constant(rng.normal(size=(request.param, 3)).cumsum(axis=1))
    return sm.OLS(x.sum(axis=1) + lfilter([1], [1, -0.3], rng.normal(size=len(x))), x).fit()


def test_vif_matches_statsmodels(ols):
    x = ols.model.exog
    expected = [variance_inflation_factor(x, index) for index in (1, 2, 3)]
    assert compute_vif((x - x.mean(axis=0))[:, 1:].T) == pytest.approx(expected)


@pytest.mark.parametrize("lags", [None, 0, 4])
def test_robust_covariance_matches_statsmodels(ols, lags):
    expected = ols.cov_HC3 if lags is None else ols.get_robustcov_results("HAC", maxlags=lags).cov_params()
    factor = np.linalg.cholesky(ols.normalized_cov_params)
    assert compute_robust_covariance(ols.model.exog, ols.resid, factor, ols.scale, lags) == pytest.approx(expected)


def test_cochrane_orcutt_matches_statsmodels(ols):
    table = np.column_stack((ols.model.endog, ols.model.exog))
    ar, innovations = fit_cochrane_orcutt([table[2:], table[1:-1], table[:-2]], 50)
    # At convergence, each of the two alternating regressions reproduces the other's input.
    expected = sm.GLSAR(ols.model.endog, ols.model.exog, rho=ar).fit()
    assert innovations == pytest.approx(expected.wresid, abs=1e-8)
    assert ar == pytest.approx(sm.tsa.AutoReg(expected.resid, 2, trend="n").fit().params)


def test_breusch_godfrey_matches_statsmodels(ols):
    result = run_breusch_godfrey_test(ols.resid, orthonormalize_rows(ols.model.exog.T.copy()), 5)
    expected = tuple(acorr_breusch_godfrey(ols, 5, result_object=True))[:2]
    assert (result.statistic, result.p_value) == pytest.approx(expected)


def test_durbin_watson_matches_statsmodels(ols):
    result = run_durbin_watson_test(ols.resid, orthonormalize_rows(ols.model.exog.T.copy()))
    assert result.statistic == pytest.approx(durbin_watson(ols.resid))
