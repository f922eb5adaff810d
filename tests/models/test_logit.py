"""The scaled logit, against statsmodels on a manually transformed response and scipy's quadrature."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import integrate, special, stats

import tsdesk
from tsdesk.formula.logit_transform import LogitTransform
from tsdesk.models import registry
from tsdesk.presentation.text.effect_sizes import convert_effects, describe_effect_scale

TIME = np.arange(1.0, 73)
COVERAGE = np.round(100 * special.expit(-2 + 0.1 * TIME[:48] + np.random.default_rng(0).normal(0, 0.1, 48)), 1)


def read_percentages(values):
    dates = pd.date_range("2020", periods=len(values), freq="MS")
    return tsdesk.read(pd.DataFrame({"date": dates, "y": [f"{value:.1f}%" for value in values]}))


def integrate_mean(location, std_dev):
    return integrate.quad(lambda u: special.expit(location + std_dev * u) * stats.norm.pdf(u), -9, 9, limit=200)[0]


@pytest.mark.parametrize(
    ("response", "lower", "upper"),
    [("scaled_logit(y)", 0, 100), ("logit(y, 5, 120)", 5, 120), ("scaled_logit(y / 100, upper = 2)", 0, 200)],
)
def test_forecast_and_density_match_statsmodels(response, lower, upper):
    y = np.round(lower + (upper - lower) * COVERAGE / 100, 1)
    data, p = read_percentages(y), (y - lower) / (upper - lower)
    reference = sm.OLS(special.logit(p), sm.add_constant(TIME[:48])).fit()
    prediction = reference.get_prediction(sm.add_constant(TIME[48:]))
    quantiles = special.expit(prediction.summary_frame()[["mean", "obs_ci_lower", "obs_ci_upper"]].to_numpy())
    means = list(map(integrate_mean, prediction.predicted_mean, prediction.se_obs, strict=True))
    forecast = tsdesk.fit(data, f"{response} ~ trend()").forecast(24)[["median", "lo95", "hi95", "mean"]]
    assert forecast.to_numpy() == pytest.approx(lower + (upper - lower) * np.column_stack((quantiles, means)))
    log_likelihood = reference.llf - np.log((upper - lower) * p * (1 - p)).sum()
    assert registry.fit(data, f"{response} ~ trend()").log_density.sum() == pytest.approx(log_likelihood)


@pytest.mark.parametrize(("location", "std_dev"), [(0.3, 0.0), (4, 1), (-2, 5), (3, 15)])
def test_mean_matches_adaptive_quadrature(location, std_dev):
    mean = LogitTransform(upper=1.0).compute_mean(location, std_dev**2)
    assert mean == pytest.approx(integrate_mean(location, std_dev), abs=1e-5)


def test_values_on_a_limit_move_inward_by_half_the_smallest_distance():
    values = np.array([0, 20, 55, 70, 90, 99.8, 100, 100])
    fit = registry.fit(read_percentages(values), "MEAN(scaled_logit(y))")
    assert fit.beta[0] == pytest.approx(special.logit(values.clip(0.1, 99.9) / 100).mean())
    assert np.isfinite(fit.log_density).all()
    assert "fitted as 0.1 inside" in fit.notes[0]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ("scaled_logit(y)", "needs its upper limit.*upper = 100"),
        ("scaled_logit(y, 0, 90)", "from 0 to 90, but y is outside those limits in"),
        ("scaled_logit(y, 100, 0)", "lower = 100 must be below upper = 0"),
    ],
)
def test_invalid_limits_are_refused(series, response, message):
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.fit(series(y=COVERAGE), f"{response} ~ trend()")


def test_effects_are_converted_at_the_median():
    fit, median = registry.fit(read_percentages(COVERAGE), "scaled_logit(y) ~ trend()"), np.median(COVERAGE)
    expected = 100 * special.expit(special.logit(median / 100) + 0.5) - median
    assert convert_effects(fit, np.array(0.5)) == pytest.approx(expected)
    assert "log odds" in describe_effect_scale(fit)


def test_suggestion_keeps_a_saturating_percentage_below_100():
    forecast = tsdesk.auto(read_percentages(COVERAGE), "y", 24).forecast(24)
    assert forecast["mean"].to_numpy() == pytest.approx(100 * special.expit(-2 + 0.1 * TIME[48:]), abs=2)
    assert forecast["hi95"].max() <= 100


@pytest.mark.parametrize("rates", [np.linspace(95, 8, 48), np.full(48, 4.0), np.linspace(-5, 90, 48)])
def test_suggestion_does_not_bound_a_growth_rate(rates):
    data = read_percentages(rates + np.random.default_rng(1).normal(0, 0.5, 48))
    assert "logit" not in str(tsdesk.auto(data, "y", 6).spec)
