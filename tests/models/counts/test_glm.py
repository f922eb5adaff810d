"""GLM against statsmodels, a direct loop over the level's recursion, and simulations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, signal, stats

import tsdesk
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.counts.likelihood import CountLikelihood
from tsdesk.models.distributions import FuturePredictors

ROW_COUNT = 120


def simulate_counts(seed, level_std_dev=0.0, row_count=ROW_COUNT):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=row_count)
    mean = np.exp(1 + 0.4 * x + generator.normal(0, level_std_dev, row_count).cumsum())
    return generator.poisson(mean * generator.gamma(4, 1 / 4, row_count)).astype(float), x


def compute_means(y, x, intercept, slope, alpha, phi):
    bases, level, means = np.exp(intercept + slope * x), 1.0, []
    for count, base in zip(y, bases, strict=True):
        means.append(base * level)
        prior_weight = (1 - alpha) * bases.mean()
        level = 1 - phi + phi * (prior_weight * level + alpha * count) / (prior_weight + alpha * base)
    return np.array(means)


def test_poisson_matches_statsmodels(read_series):
    y, x = simulate_counts(0)
    expected = sm.GLM(y, sm.add_constant(x), sm.families.Poisson()).fit()
    fit = registry.fit(read_series(y, x=x), 'GLM(y ~ x, family = "poisson", level = "fixed")')
    assert fit.coefficients.estimates == pytest.approx(expected.params)
    assert fit.coefficients.std_errors == pytest.approx(expected.bse, rel=1e-4)
    assert fit.summary()["AIC"] == pytest.approx(expected.aic)
    assert predict_horizon(fit, 1, {"x": 2.0}).mean == pytest.approx(expected.predict([[1, 2.0]]))


def test_negative_binomial_matches_statsmodels(read_series):
    y, x = simulate_counts(0)
    expected = sm.NegativeBinomial(y, sm.add_constant(x)).fit(disp=False, gtol=1e-9)
    fit = registry.fit(read_series(y, x=x), 'GLM(y ~ x, level = "fixed")')
    assert fit.coefficients.estimates == pytest.approx(expected.params, rel=1e-3)
    # statsmodels uses the observed information.
    assert fit.coefficients.std_errors == pytest.approx(expected.bse, rel=0.05)
    assert fit.summary()["AIC"] == pytest.approx(expected.aic)


@pytest.mark.parametrize("level", ["adaptive", "damped"])
def test_level_maximises_the_likelihood_of_a_direct_loop(read_series, level):
    y, x = simulate_counts(1, 0.2)
    fit = registry.fit(read_series(y, x=x), f'GLM(y ~ x, level = "{level}")')

    def compute_deviance(parameters):
        *mean_parameters, dispersion = parameters
        means = compute_means(y, x, *mean_parameters)
        return -2 * stats.nbinom.logpmf(y, 1 / dispersion, 1 / (1 + dispersion * means)).sum()

    bounds = [(-5, 5), (-5, 5), (0, 1), (0.3 if level == "damped" else 1, 1), (0.01, 5)]
    expected = optimize.minimize(compute_deviance, [1, 0, 0.3, 1, 0.5], method="SLSQP", bounds=bounds)
    assert -2 * fit.log_lik == pytest.approx(expected.fun, abs=0.01)
    assert fit.fitted == pytest.approx(compute_means(y, x, *fit.beta, fit.alpha, fit.phi))


def test_level_is_chosen_by_aicc_and_reproduced_by_the_resolved_spec(read_series):
    generator = np.random.default_rng(0)
    shocks = generator.normal(0, 0.3, 300)
    for persistence, expected_kind in ((0.5, "damped"), (1, "adaptive")):
        y = generator.poisson(np.exp(3 + signal.lfilter([1 - persistence / 2], [1, -persistence], shocks)))
        fit = registry.fit(data := read_series(y), "GLM(y)")
        assert fit.level_kind == expected_kind
        assert fit.get_search().candidates[0].aicc == pytest.approx(fit.summary()["AICc"])
        assert registry.fit(data, fit.get_resolved_spec()).log_lik == pytest.approx(fit.log_lik)


def test_estimates_do_not_depend_on_the_units_of_a_predictor(read_series):
    y, x = simulate_counts(1, 0.2)
    fits = [registry.fit(read_series(y, x=values), "GLM(y ~ x)") for values in (x, 1e9 * x + 1e11, 1e-6 * x)]
    assert all(fit.fitted == pytest.approx(fits[0].fitted, rel=1e-3) for fit in fits)


def test_intervals_include_coefficient_uncertainty(read_series):
    y, x = simulate_counts(0, row_count=30)
    fit = registry.fit(read_series(y, x=x), 'GLM(y ~ x, family = "poisson", level = "fixed")')
    forecast = predict_horizon(fit, 1, {"x": 5.0})
    lower, upper = forecast.compute_interval(95)
    assert lower < stats.poisson.ppf(0.025, forecast.mean) and upper > stats.poisson.ppf(0.975, forecast.mean)
    assert lower % 1 == upper % 1 == 0


@pytest.mark.parametrize("level", ["fixed", "adaptive", "damped"])
def test_paths_have_the_moments_of_the_marginal_distributions(read_series, level):
    y, x = simulate_counts(1, 0.1)
    fit = registry.fit(read_series(y, x=x), f'GLM(y ~ x, level = "{level}")')
    forecast = predict_horizon(fit, 12, {"x": np.linspace(-1, 2, 12)})
    paths, mean = forecast.simulate_paths(100_000), forecast.mean
    assert paths.mean(axis=0) == pytest.approx(mean, rel=0.02)
    assert paths.var(axis=0) == pytest.approx(mean + forecast.dispersion * mean**2, rel=0.06)
    assert np.quantile(paths, 0.975, axis=0) == pytest.approx(forecast.compute_quantile(0.975), abs=1)


def test_mean_averages_over_projected_predictors(read_series):
    y, x = simulate_counts(0)
    fit = registry.fit(read_series(y, x=x), 'GLM(y ~ x, level = "fixed")')
    paths = np.random.default_rng(0).normal(0, 2, (500, 1))
    predictors = FuturePredictors(fit.data.get_periods(ROW_COUNT, ROW_COUNT + 1), {"x": np.zeros(1)}, {"x": paths})
    forecast, expected = fit.predict_distribution(predictors), np.exp(fit.beta[0] + fit.beta[1] * paths).mean()
    assert forecast.mean == pytest.approx([expected])
    assert forecast.simulate_paths(100_000).mean() == pytest.approx(expected, rel=0.02)
    assert forecast.compute_quantile(0.975) > predict_horizon(fit, 1, {"x": 0.0}).compute_quantile(0.975)


def test_response_lag_enters_as_log1p(read_series):
    y, _ = simulate_counts(1, 0.2)
    expected = sm.GLM(y[1:], sm.add_constant(np.log1p(y[:-1])), sm.families.Poisson()).fit()
    model = tsdesk.fit(read_series(y), 'GLM(y ~ lag(y), family = "poisson", level = "fixed")')
    assert model.summary()["coefficients"]["log1p(lag(y))"]["estimate"] == pytest.approx(expected.params[1])
    assert model.forecast(3)["mean"].iloc[0] == pytest.approx(expected.predict([[1, np.log1p(y[-1])]])[0], rel=0.05)
    assert tsdesk.components(model, 3).frame["y"].iloc[1:].notna().all()


def test_missing_rows_are_left_out(read_series):
    y, x = simulate_counts(1, 0.2)
    expected = registry.fit(read_series(np.delete(y, [0, 50]), x=np.delete(x, [0, 50])), "GLM(y ~ x)")
    y[0], x[50] = np.nan, np.nan
    assert registry.fit(read_series(y, x=x), "GLM(y ~ x)").log_lik == pytest.approx(expected.log_lik)


def test_components_show_a_zero_count_as_zero(read_series):
    y, x = simulate_counts(1, 0.2)
    model = tsdesk.fit(read_series(y, x=x), "GLM(y ~ x + fourier(K = 1))")
    table = tsdesk.components(model, 3, {"x": 1.0}).frame
    assert (y == 0).any() and table.notna().all(axis=None)
    assert table["y"].to_numpy() == pytest.approx(np.append(y, model.forecast(3, {"x": 1.0})["mean"]))
    assert table["Seasonally adjusted"].to_numpy() == pytest.approx(table["y"] / np.exp(table["Season"]))
    assert table[["Trend", "Season", "x", "Residual"]].sum(axis=1).to_numpy() == pytest.approx(table["Total"])
    assert table["Residual"].iloc[-3:].tolist() == [0, 0, 0]


@pytest.mark.parametrize(("value", "code", "text"), [(-2, "negative_count", "-2"), (2.5, "fractional_count", "2.5")])
def test_invalid_count_is_rejected_with_its_period(read_series, value, code, text):
    with pytest.raises(tsdesk.Error, match=f"{text}, in 1990-03") as error:
        tsdesk.fit(read_series([1, 0, value, 4, 2, 0, 1]), "GLM(y)")
    assert error.value.code == code


def test_transformed_response_is_rejected(read_series):
    with pytest.raises(tsdesk.Error, match="takes no transform"):
        tsdesk.fit(read_series(simulate_counts(0)[0]), "GLM(sqrt(y))")


@pytest.mark.parametrize("month", [0, 6], ids=["baseline", "dummy"])
def test_separation_is_rejected_with_its_periods(read_series, month):
    y = (simulate_counts(0)[0] + 1) * (np.arange(ROW_COUNT) % 12 != month)
    with pytest.raises(tsdesk.Error, match=f"1990-{month + 1:02}") as error:
        tsdesk.fit(read_series(y), "GLM(y ~ season())")
    assert error.value.code == "separation"


def test_predictor_with_both_signs_on_zero_rows_is_not_separation(read_series):
    y, x = np.tile([3.0, 0, 2, 0], 6), np.tile([0.0, 1, 0, -2], 6)
    expected = sm.GLM(y, sm.add_constant(x), sm.families.Poisson()).fit()
    fit = registry.fit(read_series(y, x=x), 'GLM(y ~ x, family = "poisson", level = "fixed")')
    assert fit.beta == pytest.approx(expected.params)


def test_intervals_cover_simulated_counts_and_totals(read_series):
    covered = []
    for seed in range(60):
        y, x = simulate_counts(seed, 0.08, 72)
        forecast = predict_horizon(registry.fit(read_series(y[:60], x=x[:60]), "GLM(y ~ x)"), 12, {"x": x[60:]})
        lower, upper = forecast.compute_interval(95)
        low_total, high_total = np.quantile(forecast.sample.sum(axis=1), [0.025, 0.975])
        covered.append((((lower <= y[60:]) & (y[60:] <= upper)).mean(), low_total <= y[60:].sum() <= high_total))
    single, total = np.mean(covered, axis=0)
    assert 0.93 < single < 0.99 and total > 0.85


@pytest.mark.parametrize("seed", range(20))
def test_extreme_history_has_ordered_finite_limits(read_series, seed):
    generator = np.random.default_rng(seed)
    row_count, scale = generator.integers(5, 80), 10.0 ** generator.integers(0, 9)
    y = np.ceil(scale * generator.gamma(0.3, size=row_count)) * (generator.random(row_count) < generator.random())
    y[generator.integers(row_count)] += 1
    for spec in ("GLM(y)", 'GLM(y, family = "poisson")'):
        table = tsdesk.fit(read_series(y), spec).forecast(24)
        assert np.isfinite(table.to_numpy()).all() and table.min(axis=None) >= 0
        assert (np.diff(table[["lo95", "lo80", "median", "hi80", "hi95"]]) >= 0).all()


@pytest.mark.parametrize("spec", ["GLM(y)", "GLM(y ~ trend())"])
def test_constant_history_forecasts_its_value(read_series, spec):
    forecast = tsdesk.fit(read_series(np.full(20, 7.0)), spec).forecast(2)
    pd.testing.assert_series_equal(forecast["mean"], pd.Series(7.0, forecast.index, name="mean"), rtol=1e-3)


def test_gradient_and_jacobian_match_finite_differences():
    y, x = simulate_counts(1, 0.2)
    x, parameters = sm.add_constant(x), np.array([0.8, 0.3, 0.25, 0.9, 0.4])
    likelihood = CountLikelihood(x, y, parameters)
    gradient = optimize.approx_fprime(parameters, lambda values: CountLikelihood(x, y, values).log_likelihood)
    jacobian = optimize.approx_fprime(parameters, lambda values: CountLikelihood(x, y, values).level)
    assert likelihood.compute_gradient() == pytest.approx(gradient * [1, 1, 1, 1, parameters[-1]], abs=1e-3)
    assert likelihood.level_jacobian == pytest.approx(jacobian[:, :-1], abs=1e-4)
