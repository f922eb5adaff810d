"""The GAM's array-level algorithms, against dense linear algebra and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import toeplitz
from scipy.optimize import minimize_scalar
from statsmodels.regression.linear_model import GLS
from statsmodels.tsa.arima_process import arma_acovf, arma_generate_sample

from tsdesk.models.error_process import apply_ar_filter
from tsdesk.models.gam import bases, posterior, replay
from tsdesk.models.gam.autoregression import Autoregression
from tsdesk.models.gam.covariance import KernelMixture
from tsdesk.models.gam.estimation import DAILY_SETTINGS, AdditiveProblem, estimate_additive_model
from tsdesk.models.gam.posterior import RidgePrior, solve_ridge

AR_POLYNOMIAL = [1, -0.5, -0.3, 0.2]
ROW_COUNT = 200
COVARIANCE = toeplitz(arma_acovf(AR_POLYNOMIAL, [1], ROW_COUNT))
PROCESS = Autoregression(COVARIANCE[0, :6])


@pytest.fixture
def random():
    return np.random.default_rng(1)


def build_prior(column_count):
    ones = np.ones(column_count)
    return RidgePrior(np.zeros(column_count, dtype=int), ones, ones == 0, ones)


def test_autoregression_recovers_its_coefficients():
    assert PROCESS.coefficients == pytest.approx([0.5, 0.3, -0.2, 0, 0], abs=1e-10)
    assert PROCESS.innovation_variance == pytest.approx(1)
    assert PROCESS.long_run_variance == pytest.approx(2 * COVARIANCE[0].sum() - COVARIANCE[0, 0])


def test_whitened_regression_equals_statsmodels_gls(random):
    values = random.normal(size=(ROW_COUNT, 4))
    whitened = PROCESS.whiten_rows(values, np.ones(ROW_COUNT, dtype=bool))
    assert whitened == pytest.approx(np.linalg.solve(np.linalg.cholesky(COVARIANCE), values))
    expected = GLS(values[:, -1], values[:, :-1], COVARIANCE).fit()
    result = solve_ridge(whitened.T @ whitened, np.zeros(3))
    assert result.mean == pytest.approx(expected.params)
    assert result.inverse_factor.T @ result.inverse_factor == pytest.approx(expected.normalized_cov_params)


def test_first_innovation_after_missing_rows_is_the_conditional_error(random):
    values, mask = random.normal(size=ROW_COUNT), np.ones(ROW_COUNT, dtype=bool)
    mask[50:53] = False
    weights = np.linalg.solve(COVARIANCE[:50, :50], COVARIANCE[:50, 53])
    variance = COVARIANCE[0, 0] - weights @ COVARIANCE[:50, 53]
    whitened = PROCESS.whiten_rows(values, mask)
    assert whitened[50:54] == pytest.approx([0, 0, 0, (values[53] - weights @ values[:50]) / variance**0.5])


def test_forecast_after_trailing_missing_rows_is_the_conditional_distribution(random):
    values, mask = random.normal(size=50), np.arange(50) < 48
    weights = np.linalg.solve(COVARIANCE[:48, :48], COVARIANCE[:48, 50:58]).T
    state = PROCESS.compute_state(PROCESS.fill_missing(values, mask))
    assert apply_ar_filter(PROCESS.coefficients, state, 8) == pytest.approx(weights @ values[:48])
    loadings = apply_ar_filter(PROCESS.coefficients, PROCESS.compute_state_factor(mask), 8)
    variances = np.cumsum(PROCESS.compute_impulse_response(8) ** 2) + (loadings**2).sum(axis=1)
    assert variances == pytest.approx(COVARIANCE[0, 0] - np.diag(weights @ COVARIANCE[:48, 50:58]))


def test_effective_degrees_of_freedom_sum_to_the_trace_of_the_hat_matrix(random):
    values, penalties = random.normal(size=(30, 9)), random.uniform(1, 50, 8)
    x = values[:, :-1]
    hat_matrix = x @ np.linalg.solve(x.T @ x + np.diag(penalties), x.T)
    edf = solve_ridge(values.T @ values, penalties).effective_degrees_of_freedom
    assert edf.sum() == pytest.approx(np.trace(hat_matrix))


def test_evidence_updates_maximize_the_marginal_likelihood(random, monkeypatch):
    monkeypatch.setattr(posterior, "TERM_PRIOR_WEIGHT", 0.0)
    monkeypatch.setattr(posterior, "ITERATION_COUNT", 50)
    x = random.normal(size=(80, 20))
    y = x @ random.normal(0, 0.3, 20) + random.normal(size=80)
    values = np.column_stack((x, y))
    variances, noise_variance = posterior.estimate_variances(values.T @ values, 80, build_prior(20), np.ones(20))

    def compute_deviance(variance):
        return -stats.multivariate_normal.logpdf(y, cov=variance * x @ x.T + noise_variance * np.eye(80))

    assert variances == pytest.approx(minimize_scalar(compute_deviance, bounds=(1e-3, 2)).x, rel=1e-3)


def test_kernel_mixture_recovers_an_autocovariance(random):
    series = arma_generate_sample([1, -0.8], [1], 8000, distrvs=random.standard_normal) + random.normal(size=8000)
    mixture = KernelMixture(8000, 1, is_subdaily=False)
    expected = arma_acovf([1, -0.8], [1], 6) + np.eye(6)[0]
    estimated = mixture.compute_autocovariance(mixture.estimate_weights(series[None]))
    assert estimated[:6] == pytest.approx(expected, abs=0.3)


def test_replayed_forecast_equals_a_dense_fit_to_the_earlier_rows(random):
    x = np.column_stack((np.ones(60), random.normal(size=(60, 3))))
    values = np.column_stack((x, x @ [0.2, 1, -1, 0] + np.cumsum(random.normal(0, 0.2, 60))))
    mask, mixture = np.ones(60, dtype=bool), KernelMixture(60, 1, is_subdaily=False)
    problem = AdditiveProblem(
        values, mask, np.zeros(4, bool), np.zeros(60, int), build_prior(4), mixture, DAILY_SETTINGS
    )
    estimate = estimate_additive_model(problem)
    forecasts, _ = replay.replay_origins(estimate, values, mask, [58, 31], 3)

    precision = np.linalg.inv(toeplitz(estimate.regression_errors.autocovariance))
    past, y = x[:31], values[:31, -1]
    beta = np.linalg.solve(past.T @ precision @ past + np.diag(estimate.posterior.penalties), past.T @ precision @ y)
    covariance = toeplitz(estimate.errors.autocovariance)
    error = covariance[-1, :-1] @ np.linalg.solve(covariance[:-1, :-1], (y - past @ beta)[1:])
    assert forecasts[1, 0] == pytest.approx(x[31] @ beta + error)
    assert np.isnan(forecasts[0]).tolist() == [False, False, True]


def test_mean_absolute_t_matches_scipy():
    assert stats.t.expect(abs, args=(replay.TAIL_DEGREES_OF_FREEDOM,)) == pytest.approx(replay.MEAN_ABSOLUTE_T)


def test_smoothing_equals_pandas(random):
    values = random.normal(size=(2, 300))
    expected = pd.DataFrame(values.T).ewm(halflife=6.5, adjust=False).mean().to_numpy().T
    assert bases.smooth_exponentially(values, 6.5) == pytest.approx(expected)
