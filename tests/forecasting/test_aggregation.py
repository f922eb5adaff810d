"""Totals, differences, probabilities and goal seek, against closed forms and independent simulations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import tsdesk
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import HOURLY
from tsdesk.forecasting.comparison import compare_scenarios, compute_waterfall
from tsdesk.forecasting.goal_seek import Goal, solve_goal
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.forecasting.totals import compute_totals
from tsdesk.models import registry


def build_constant_inputs(fit, horizon, name="A", **values):
    return build_scenario_inputs(
        fit,
        horizon,
        Scenario(name, tuple((column, FillRule("constant", float(value))) for column, value in values.items())),
    )


def fit_reference_ols(shop, transform=lambda y: y):
    return sm.OLS(transform(shop.frame["Sales"]), sm.add_constant(shop.frame[["Price", "Adverts"]])).fit()


@pytest.mark.parametrize("response", ["Sales", "Sales / 1000"])
def test_yearly_total_adds_actuals_to_joint_distribution(shop, response):
    result = compute_totals(
        build_constant_inputs(registry.fit(shop, f"{response} ~ Price + Adverts"), 12, Price=7, Adverts=12),
        "year",
        target=1150,
    )
    reference, weights = fit_reference_ols(shop), 8 * np.array([1, 7, 12])
    actual = shop.frame["Sales"]["2018"].sum()
    scale = np.sqrt(8 * reference.scale + weights @ reference.cov_params() @ weights)
    distribution = stats.t(37, actual + weights @ reference.params, scale)
    expected = [
        actual,
        distribution.mean(),
        *distribution.interval(0.8),
        *distribution.interval(0.95),
        distribution.sf(1150),
    ]
    assert result.loc["2018", ["actual", "mean", "lo80", "hi80", "lo95", "hi95", "chance"]].tolist() == pytest.approx(
        expected
    )
    assert result.filter(like="periods").to_numpy().tolist() == [[4, 8, 0], [0, 4, 8]]


def test_random_walk_total_variance_matches_closed_form(shop):
    fit = registry.fit(shop, "NAIVE(Sales)")
    result = compute_totals(build_scenario_inputs(fit, 5), "quarter", levels=[95])
    half_width = stats.t(fit.coefficients.degrees_of_freedom).ppf(0.975) * np.sqrt(
        fit.sigma2 * np.array([2**2 + 1, 3 * 3**2 + 2**2 + 1])
    )
    assert list(result.index) == ["2018 Q2", "2018 Q3"]
    assert (result["hi95"] - result["mean"]).tolist() == pytest.approx(half_width)


def test_log_totals_and_differences_match_simulation(shop):
    fit, reference = registry.fit(shop, "log(Sales) ~ Price + Adverts"), fit_reference_ols(shop, np.log)
    rng, count = np.random.default_rng(5), 200_000
    t_scale = np.sqrt(37 / rng.chisquare(37, (count, 1)))
    beta = reference.params.to_numpy() + t_scale * rng.multivariate_normal(np.zeros(3), reference.cov_params(), count)
    noise = t_scale * rng.normal(0, np.sqrt(reference.scale), (count, 6))
    low, high = (np.exp((beta @ [1, price, 20])[:, None] + noise).sum(axis=1) for price in (8, 4))
    expensive, cheap = (
        build_constant_inputs(fit, 6, Price=8, Adverts=20),
        build_constant_inputs(fit, 6, "B", Price=4, Adverts=20),
    )

    result = compute_totals(expensive, "horizon", target=610).iloc[0]
    assert result[["lo95", "median", "hi95"]].tolist() == pytest.approx(
        np.quantile(low, [0.025, 0.5, 0.975]), abs=0.07 * low.std()
    )
    assert result["mean"] == pytest.approx(low.mean(), rel=1e-3)
    assert result["chance"] == pytest.approx((low >= 610).mean(), abs=0.012)
    change = compare_scenarios(expensive, [cheap]).others[0]
    assert [change.low[-1], change.high[-1]] == pytest.approx(
        np.quantile(high - low, [0.025, 0.975]), abs=0.07 * (high - low).std()
    )


def test_difference_has_only_coefficient_uncertainty(shop):
    fit = registry.fit(shop, "Sales ~ Price + Adverts")
    frame = compare_scenarios(
        build_constant_inputs(fit, 3, Price=5, Adverts=20), [build_constant_inputs(fit, 3, "B", Price=7, Adverts=20)]
    ).frame
    low, high = 2 * fit_reference_ols(shop).conf_int().loc["Price"]
    assert frame["B lo95"].tolist() == pytest.approx([low, low, low, 3 * low])
    assert frame["B hi95"].tolist() == pytest.approx([high, high, high, 3 * high])
    assert frame.loc["Total", "B difference"] == pytest.approx(6 * fit_reference_ols(shop).params["Price"])


def test_aggregation_periods_use_local_calendar(series):
    weekly = registry.fit(series("weekly", "2024-01-04", y=range(1, 7)), "MEAN(y)")
    result = compute_totals(build_scenario_inputs(weekly, 4), "month")
    assert result[["actual", "actual_periods", "forecast_periods", "missing_periods"]].to_numpy().tolist() == [
        [11, 2, 3, 0],
        [0, 0, 1, 3],
    ]
    index = HOURLY.build_index(pd.Timestamp("2024-10-25", tz="Europe/Berlin"), 48)
    hourly = registry.fit(Dataset(pd.DataFrame({"y": np.arange(48.0)}, index), HOURLY), "MEAN(y)")
    assert compute_totals(build_scenario_inputs(hourly, 49))["forecast_periods"].to_dict() == {
        "2024-10-27": 25,
        "2024-10-28": 24,
    }


def test_missing_actual_is_counted(series):
    fit = registry.fit(series(y=[1, np.nan, 3, 2]), "MEAN(y)")
    assert compute_totals(build_scenario_inputs(fit, 8)).iloc[0][["actual", "missing_periods"]].tolist() == [6, 1]
    with pytest.raises(tsdesk.Error, match="Use month, quarter, year or horizon"):
        compute_totals(build_scenario_inputs(fit, 8), "week")


def test_waterfall_contributions_sum_to_difference(shop):
    fit = registry.fit(shop, "Sales ~ Price * Adverts")
    base, other = (
        build_constant_inputs(fit, 2, Price=5, Adverts=10),
        build_constant_inputs(fit, 2, "B", Price=7, Adverts=30),
    )
    _, price, adverts, both = fit.beta
    result = compute_waterfall(base, other)
    assert result.contributions == pytest.approx(
        {"Price": 2 * 2 * (price + 20 * both), "Adverts": 2 * 20 * (adverts + 6 * both)}
    )
    assert result.end == pytest.approx(other.get_forecast().mean.sum())
    assert list(compute_waterfall(base, build_constant_inputs(fit, 2, "C", Price=6, Adverts=10)).contributions) == [
        "Price"
    ]


def test_collinear_predictors_share_one_contribution(shop):
    fit = registry.fit(shop.replace_frame(shop.frame.assign(Pence=shop.frame["Price"] * 100)), "Sales ~ Price + Pence")
    result = compute_waterfall(
        build_constant_inputs(fit, 1, Price=5, Pence=500), build_constant_inputs(fit, 1, "B", Price=6, Pence=600)
    )
    assert result.contributions == pytest.approx({"Price and Pence": fit.beta[1]})


def test_goal_seek_solves_the_regression_for_one_predictor(shop):
    future = build_constant_inputs(registry.fit(shop, "Sales ~ Price + Adverts"), 12, Price=6, Adverts=20)
    constant, price, adverts = fit_reference_ols(shop).params
    expected = ((1500 - shop.frame["Sales"]["2018"].sum()) / 8 - constant - 6 * price) / adverts
    assert solve_goal(future, Goal("Adverts", 1500)).value == pytest.approx(expected)
    assert solve_goal(future, Goal("Adverts", 1500, change="amount")).value == pytest.approx(expected - 20)
    solution = solve_goal(future, Goal("Adverts", 1500, change="percent"))
    assert (solution.value, solution.is_extrapolated) == (pytest.approx(5 * expected - 100), expected > 30)


@pytest.mark.parametrize("spec", ["Sales ~ Price + Adverts", "log(Sales) ~ log(Price) + Adverts"])
def test_goal_solution_has_requested_probability(shop, spec):
    fit = registry.fit(shop, spec)
    goal = (
        Goal("Price", 700, "quarter", "2018 Q3", probability=0.9)
        if "log" in spec
        else Goal("Price", 340, "quarter", "2018 Q3", probability=0.9)
    )
    price = solve_goal(build_constant_inputs(fit, 6, Price=6, Adverts=20), goal).value
    result = compute_totals(build_constant_inputs(fit, 6, Price=price, Adverts=20), "quarter", target=goal.target)
    assert result.loc["2018 Q3", "chance"] == pytest.approx(0.9, abs=1e-3)


def test_goal_seek_returns_nearest_root_or_raises(series):
    x = np.linspace(0, 40, 30)
    fit = registry.fit(series(x=x, y=100 + (x - 21) ** 2), "y ~ x + I(x^2)")
    assert solve_goal(build_constant_inputs(fit, 1, x=26), Goal("x", 109, "month")).value == pytest.approx(24)
    assert solve_goal(build_constant_inputs(fit, 1, x=12), Goal("x", 109, "month")).value == pytest.approx(18)
    assert solve_goal(build_constant_inputs(fit, 1, x=38), Goal("x", 100.01, "month")).value == pytest.approx(21.1)
    with pytest.raises(tsdesk.Error, match=r"closest it comes is 100\."):
        solve_goal(build_constant_inputs(fit, 1, x=26), Goal("x", 50, "month"))
    stepped = registry.fit(series(x=x, y=10.0 * (x > 18)), "y ~ (x > 18)")
    with pytest.raises(tsdesk.Error, check=lambda error: error.code == "goal_unreachable"):
        solve_goal(build_constant_inputs(stepped, 1, x=26), Goal("x", 5, "month"))
    with pytest.raises(tsdesk.Error, check=lambda error: error.code == "goal_predictor_ineffective"):
        solve_goal(build_constant_inputs(registry.fit(fit.data, "y ~ lag(x)"), 2, x=26), Goal("x", 5, "month"))
