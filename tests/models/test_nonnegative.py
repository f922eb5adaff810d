"""The floor at zero, against statsmodels' unconstrained forecasts and independent simulation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import tsdesk
from tsdesk.analysis.components import decompose_model
from tsdesk.forecasting.aggregation import aggregate_forecast
from tsdesk.forecasting.comparison import compare_scenarios
from tsdesk.forecasting.goal_seek import Goal, solve_goal
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.formula.model_definitions import load_definitions
from tsdesk.formula.parser import parse
from tsdesk.formula.rewrite import replace_family
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.distributions import GaussianForecast

ROW_COUNT, HORIZON = 48, 24
TIME = np.arange(1.0, ROW_COUNT + HORIZON + 1)


@pytest.fixture(scope="module")
def declining(series):
    """A line that reaches zero 12 months after the history."""
    return series(y=np.round(120 - 2 * TIME[:ROW_COUNT] + np.random.default_rng(0).normal(0, 5, ROW_COUNT)))


@pytest.fixture(scope="module")
def priced(series):
    generator = np.random.default_rng(1)
    price = generator.uniform(2, 8, ROW_COUNT)
    return series(y=100 - 10 * price + generator.normal(0, 3, ROW_COUNT), price=price)


def build_price_inputs(fit, price):
    return build_scenario_inputs(fit, 3, Scenario(f"At {price}", (("price", FillRule("constant", price)),)))


def predict_reference_trend(data):
    model = sm.OLS(data.frame["y"].to_numpy(), sm.add_constant(TIME[:ROW_COUNT])).fit()
    table = model.get_prediction(sm.add_constant(TIME[ROW_COUNT:])).summary_frame()
    return table[["mean", "obs_ci_lower", "obs_ci_upper"]].to_numpy()


def test_forecast_is_the_unconstrained_one_clipped_at_zero(declining):
    expected = predict_reference_trend(declining)
    assert expected[0].min() > 0 > expected[-1].max()
    clipped, unconstrained = (
        tsdesk.fit(declining, f"TSLM(y ~ trend(){argument})").forecast(HORIZON)[["mean", "lo95", "hi95"]].to_numpy()
        for argument in ("", ", allow_negative = TRUE")
    )
    assert unconstrained == pytest.approx(expected)
    assert clipped == pytest.approx(np.maximum(expected, 0))


@pytest.mark.parametrize(
    "spec",
    [
        *(f"{name}(y)" for name, definition in load_definitions().items() if definition.example.startswith(name)),
        "RW(y ~ drift())",
        "TSLM(log1p(y) ~ trend(degree = 3))",
        "(RW(y ~ drift()) + TSLM(y ~ trend())) / 2",
    ],
)
def test_no_family_forecasts_a_negative_value(declining, spec):
    forecast = predict_horizon(registry.fit(declining, spec), 60)
    totals = aggregate_forecast(forecast, np.array([[0, 12], [12, 60], [59, 60]]))
    assert forecast.to_frame([80, 99.9]).to_numpy().min() >= 0
    assert forecast.simulate_paths(200).min() >= 0
    assert min(totals.mean.min(), totals.compute_quantile(0.001).min()) >= 0
    assert totals.compute_exceedance_probability(np.zeros(3)).tolist() == [1, 1, 1]


def test_one_negative_value_lifts_the_floor(series, declining):
    data = series(y=np.r_[-1, declining.frame["y"].iloc[1:]])
    assert tsdesk.fit(data, "y ~ trend()").forecast(HORIZON)["mean"].to_numpy() == pytest.approx(
        predict_reference_trend(data)[:, 0]
    )


def test_forecast_far_above_zero_keeps_its_closed_form(series, declining):
    forecast = predict_horizon(registry.fit(series(y=declining.frame["y"].to_numpy() + 1000), "y ~ trend()"), HORIZON)
    assert isinstance(forecast, GaussianForecast)


def test_description_says_when_the_floor_binds(declining):
    fit = registry.fit(declining, "y ~ trend()")
    assert "zero" not in predict_horizon(fit, 1).uncertainty_sources
    assert "the lower limits stop at zero" in predict_horizon(fit, 12).uncertainty_sources
    assert "the forecast and its limits stop at zero" in predict_horizon(fit, HORIZON).uncertainty_sources


def test_allow_negative_survives_edits_and_applies_to_a_combination(declining):
    spec = parse("TSLM(y ~ trend(), allow_negative = TRUE)")
    assert str(replace_family(spec, "ARIMA")) == "ARIMA(y ~ trend(), allow_negative = TRUE)"
    assert tsdesk.fit(declining, f"({spec} + RW(y ~ drift())) / 2").forecast(HORIZON)["mean"].iloc[-1] < -10


def test_long_total_of_intermittent_demand_is_not_biased_upward(series):
    generator = np.random.default_rng(2)
    y = generator.poisson(5, 400) * (generator.random(400) < 0.2)
    forecast = predict_horizon(registry.fit(series("D", y=y), "MEAN(y)"), 365)
    total = aggregate_forecast(forecast, np.array([[0, 365]]))
    expected = stats.t(399, 365 * y.mean(), y.std(ddof=1) * np.sqrt(365 + 365**2 / 400))
    assert forecast.mean == pytest.approx(y.mean())
    assert np.concatenate(total.compute_interval(95)) == pytest.approx(expected.interval(0.95))


def test_totals_agree_with_steps_where_the_mean_is_clipped(declining):
    forecast, steps = predict_horizon(registry.fit(declining, "y ~ trend()"), HORIZON), np.arange(HORIZON)
    expected = np.maximum(predict_reference_trend(declining), 0)
    totals = aggregate_forecast(forecast, np.vstack((np.column_stack((steps, steps + 1)), [0, HORIZON])))
    low, high = totals.compute_interval(95)
    assert np.column_stack((totals.mean, low, high))[:-1] == pytest.approx(expected, abs=0.5)
    assert totals.mean[-1] == pytest.approx(expected[:, 0].sum())
    assert low[-1] < totals.mean[-1] < high[-1] < expected[:, 2].sum()


def test_scenario_difference_and_goal_use_the_clipped_forecast(priced):
    fit = registry.fit(priced, "y ~ price")
    intercept, slope = sm.OLS(priced.frame["y"], sm.add_constant(priced.frame["price"])).fit().params
    base, prohibitive = build_price_inputs(fit, 5.0), build_price_inputs(fit, 30.0)
    difference = compare_scenarios(base, [prohibitive]).others[0]
    assert difference.values.tolist() == [0, 0, 0, 0]
    assert difference.change[:3] == pytest.approx(-(intercept + 5 * slope))
    assert difference.low[:3] == pytest.approx(-base.get_forecast().compute_quantile(0.975), rel=0.01)
    assert solve_goal(prohibitive, Goal("price", 60, "horizon")).value == pytest.approx((20 - intercept) / slope)
    with pytest.raises(tsdesk.Error, match=r"The closest it comes is 0\."):
        solve_goal(base, Goal("price", -10, "horizon"))


def test_components_sum_to_the_clipped_forecast(declining):
    components = decompose_model(registry.fit(declining, "y ~ trend()"), HORIZON)
    expected = predict_reference_trend(declining)[:, 0]
    assert components.total[ROW_COUNT:] == pytest.approx(np.maximum(expected, 0), abs=1e-9)
    assert components.frame["Floor at zero"].iloc[ROW_COUNT:].to_numpy() == pytest.approx(np.maximum(-expected, 0))
    assert sum(part.values for part in components.parts) == pytest.approx(components.total)


@pytest.mark.parametrize("method", ["arima", "drift"])
def test_projected_predictor_stays_positive(series, declining, method):
    x = declining.frame["y"].to_numpy()
    fit = registry.fit(series(y=np.log(x) + np.random.default_rng(3).normal(0, 0.1, ROW_COUNT), x=x), "y ~ log(x)")
    inputs = build_scenario_inputs(fit, HORIZON, Scenario("Projected", (("x", FillRule(method)),)))
    assert inputs.frame["x"].iloc[-1] == pytest.approx(x.min() / 10)
    assert np.isfinite(inputs.get_forecast().to_frame().to_numpy()).all()


def test_combination_is_zero_in_its_members_closed_periods(series):
    y = np.random.default_rng(4).normal(50, 2, 70) * (pd.date_range("2024-01-01", periods=70).day_of_week < 6)
    model = tsdesk.fit(series("D", "2024-01-01", y=y), '(MEAN(y, closed = "Sunday") + NAIVE(y, closed = "Sunday")) / 2')
    assert (model.forecast(7)["hi95"] == 0).tolist() == [False] * 6 + [True]
