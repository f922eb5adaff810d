"""The kernel against statsmodels' Kalman filter, which shares no method with it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.tools import constrain_stationary_univariate

import tsdesk
from tsdesk.models import registry
from tsdesk.models.arima.differenced import difference_columns
from tsdesk.models.arima.likelihood import Likelihood, filter_columns
from tsdesk.models.error_process import apply_ar_filter

ORDERS = st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 2), st.integers(0, 2))


def build_sarimax(y, x, order, seasonal_order, period):
    seasonal = (*seasonal_order, period) if any(seasonal_order) else (0, 0, 0, 0)
    return SARIMAX(y, x, order, seasonal, use_exact_diffuse=True, tolerance=0)


@settings(max_examples=120)
@given(
    order=ORDERS,
    d=st.integers(0, 2),
    seasonal_d=st.integers(0, 1),
    period=st.sampled_from([5, 7, 12]),
    missing_fraction=st.sampled_from([0, 0, 0.02, 0.2]),
    seed=st.integers(0, 10**6),
)
def test_filter_matches_statsmodels_at_any_point(order, d, seasonal_d, period, missing_fraction, seed):
    generator = np.random.default_rng(seed)
    y = generator.normal(size=150).cumsum()
    y[1:][generator.random(149) < missing_fraction] = np.nan
    parts = zip(order, (1, -1, 1, -1), strict=True)
    terms = np.array(
        [sign * term for n, sign in parts if n for term in constrain_stationary_univariate(generator.uniform(-1, 1, n))]
    )
    data = difference_columns(y[:, None], np.isfinite(y), d, seasonal_d, period)
    result = filter_columns(data, order, terms)

    p, q, seasonal_p, seasonal_q = order
    expected = build_sarimax(y, None, (p, d, q), (seasonal_p, seasonal_d, seasonal_q), period).filter([*terms, 1.0])
    scored_rows = np.flatnonzero(np.isfinite(result.errors))
    assert len(scored_rows) == np.isfinite(y).sum() - d - seasonal_d * period
    # Only an initial missing value is approximated, by a very large variance.
    tolerances = {"rel": 2e-3, "abs": 2e-2} if len(data.initial_missing_rows) else {"rel": 1e-6, "abs": 1e-6}
    assert result.errors[scored_rows] == pytest.approx(
        expected.forecasts_error[0, scored_rows + data.first_row], **tolerances
    )
    assert result.variances[scored_rows] == pytest.approx(
        expected.forecasts_error_cov[0, 0, scored_rows + data.first_row], **tolerances
    )

    forecast = expected.get_forecast(30)
    assert apply_ar_filter(result.ar, result.states[:, 0], 30) == pytest.approx(forecast.predicted_mean, **tolerances)
    loadings = apply_ar_filter(result.ar, np.eye(len(result.states)), 30)
    psi = apply_ar_filter(result.ar, np.r_[1.0, result.ma], 30)
    variances = np.cumsum(psi**2) + np.einsum("ij,jk,ik->i", loadings, result.state_covariance, loadings)
    assert variances == pytest.approx(forecast.var_pred_mean, **tolerances)


@pytest.mark.parametrize("predictor_count", [1, 7, 8, 20])
@pytest.mark.parametrize(
    ("order", "seasonal_order"), [((1, 0, 1), (0, 0, 0)), ((0, 1, 1), (0, 1, 1)), ((8, 1, 0), (1, 0, 0))]
)
@pytest.mark.parametrize("has_missing", [False, True])
def test_fit_maximizes_the_exact_likelihood(series, predictor_count, order, seasonal_order, has_missing):
    generator = np.random.default_rng(predictor_count)
    x = generator.normal(size=(160, predictor_count))
    y = x.sum(axis=1) + apply_ar_filter(np.array([0.9]), generator.normal(size=160), 160) + generator.normal(size=160)
    if has_missing:
        y[[3, 40, 41, 42, 158]], x[[20, 90], 0] = np.nan, np.nan
    names = [f"x{column}" for column in range(predictor_count)]
    data = series(y=y, **dict(zip(names, x.T, strict=True)))
    model = registry.fit(data, f"ARIMA(y ~ 0 + {' + '.join(names)} + pdq{order} + PDQ{seasonal_order})")

    oracle = build_sarimax(np.where(np.isfinite(x[:, 0]), y, np.nan), np.nan_to_num(x), order, seasonal_order, 12)
    scored_mask = np.isfinite(model.innovations)
    estimates = np.roll(model.coefficients.estimates, predictor_count)
    variance = np.mean(model.innovations[scored_mask] ** 2)
    assert model.log_density[scored_mask] == pytest.approx(
        oracle.loglikeobs([*estimates, variance])[scored_mask], abs=1e-4
    )
    assert np.isnan(model.log_density[~scored_mask]).all()
    for _ in range(3):
        step = 0.003 * generator.normal(size=len(estimates))
        for perturbed in (estimates + step, estimates - step):
            assert oracle.loglikeobs([*perturbed, variance])[scored_mask].sum() < model.log_lik + 1e-4


def test_covariance_matches_the_inverse_of_the_full_hessian(dataset):
    data = dataset("insurance")
    model = registry.fit(data, "ARIMA(Quotes ~ 1 + TVadverts + pdq(1, 0, 1) + PDQ(0, 0, 0))")
    x = np.column_stack((np.ones(model.row_count), data.frame["TVadverts"]))
    point = [*np.roll(model.coefficients.estimates, 2), np.mean(model.innovations**2)]
    expected = SARIMAX(model.actual, x, (1, 0, 1)).smooth(point, cov_type="approx").cov_params()[:-1, :-1]
    assert np.roll(model.coefficients.covariance, 2, (0, 1)) == pytest.approx(expected, rel=5e-3, abs=1e-6)


def test_missing_predictor_in_last_row_adds_one_forecast_step(dataset):
    frame = dataset("us_change").frame.copy()
    spec = "ARIMA(Consumption ~ 1 + Income + pdq(1, 0, 1) + PDQ(0, 0, 0))"
    expected = tsdesk.fit(tsdesk.read(frame.iloc[:-1]), spec).forecast(4, pd.DataFrame({"Income": [0.0, 1, 2, 3]}))
    frame.loc[frame.index[-1], "Income"] = np.nan
    forecast = tsdesk.fit(tsdesk.read(frame), spec).forecast(3, pd.DataFrame({"Income": [1.0, 2, 3]}))
    assert forecast.to_numpy() == pytest.approx(expected.to_numpy()[1:], abs=1e-4)


@given(order=ORDERS, period=st.sampled_from([4, 12]), seed=st.integers(0, 10**6))
def test_near_unit_roots_are_detected(order, period, seed):
    generator = np.random.default_rng(seed)
    likelihood = Likelihood(
        difference_columns(generator.normal(size=(60, 1)), np.ones(60, dtype=bool), 0, 0, period), order
    )
    optimum = likelihood.maximize_likelihood(order, tuple(generator.normal(size=sum(order))), tolerance=np.inf)
    parts = np.split(likelihood.compute_estimates(order, optimum.point).values, np.cumsum(order)[:-1])
    moduli = [
        np.abs(np.roots(np.r_[sign * terms[::-1], 1])).min(initial=np.inf) ** (1 / spacing)
        for terms, sign, spacing in zip(parts, (-1, 1, -1, 1), (1, 1, period, period), strict=True)
    ]
    assert min(moduli) > 1
    assert optimum.has_unit_root == (min(moduli) <= 1.01)
