import numpy as np
import pytest

from tsdesk.forecasting.comparison import compare_scenarios
from tsdesk.forecasting.manual_values import add_manual_values
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.nonnegative import remove_floor

PROJECTED = Scenario("Projected").replace_rule("Income", FillRule("arima"))


@pytest.fixture(scope="module")
def fit(dataset):
    return registry.fit(dataset("us_change"), "Consumption ~ Income + Savings")


def compute_added_variance(future):
    return (
        remove_floor(future.get_forecast()).variance
        - remove_floor(predict_horizon(future.fit, future.horizon, future.frame)).variance
    )


@pytest.mark.parametrize("horizon", [8, 600])
def test_forecast_predictor_adds_variance_times_squared_coefficient(fit, horizon):
    predictor_forecast = predict_horizon(registry.fit(fit.data, "ARIMA(Income)"), horizon)
    future = build_scenario_inputs(fit, horizon, PROJECTED)
    assert future.frame["Income"].to_numpy() == pytest.approx(predictor_forecast.mean)
    assert compute_added_variance(future) == pytest.approx(fit.beta[1] ** 2 * predictor_forecast.variance)
    assert "projecting Income" in future.get_forecast().uncertainty_sources


def test_predictor_forecast_errors_are_correlated(fit):
    income, savings = (registry.fit(fit.data, f"ARIMA({name})") for name in ("Income", "Savings"))
    a, b = (
        beta * np.sqrt(predictor_model.sigma2)
        for beta, predictor_model in zip(fit.beta[1:], (income, savings), strict=True)
    )
    correlation = np.corrcoef(income.innovations, savings.innovations)[0, 1]
    future = build_scenario_inputs(fit, 4, PROJECTED.replace_rule("Savings", FillRule("arima")))
    assert compute_added_variance(future)[0] == pytest.approx(a**2 + b**2 + 2 * correlation * a * b, rel=0.03)


def test_manual_value_adds_no_variance(fit):
    added = compute_added_variance(
        build_scenario_inputs(fit, 3, add_manual_values(PROJECTED, {"Income": {1: 0.5}}, fit.data, fit.row_count))
    )
    assert (added > 1e-9).tolist() == [True, False, True]


def test_only_shared_predictor_uncertainty_cancels_in_difference(fit):
    richer = Scenario("Richer").replace_rule("Income", FillRule("scenario", 1.0, other="Projected"))
    both = PROJECTED.replace_rule("Savings", FillRule("arima"))
    both = Scenario("Both", both.rules)
    scenarios = (PROJECTED, richer, both)
    base, *others = (build_scenario_inputs(fit, 2, scenario, scenarios) for scenario in scenarios)
    shared, unshared = compare_scenarios(base, others).others
    critical = 1.97220  # Student's t at 97.5% with 195 degrees of freedom
    errors = np.sqrt(np.diag(fit.beta_covariance))
    assert shared.high[0] - shared.change[0] == pytest.approx(critical * errors[1], rel=1e-4)
    savings = predict_horizon(registry.fit(fit.data, "ARIMA(Savings)"), 2)
    assert unshared.high[0] - unshared.change[0] == pytest.approx(
        critical * abs(fit.beta[2]) * np.sqrt(savings.variance[0]), rel=0.01
    )


def test_simulated_positive_predictor_stays_in_log_domain(series):
    rng = np.random.default_rng(2)
    x = rng.exponential(1.0, 60)
    x[-2:] = np.nan
    y = np.log(np.nan_to_num(x, nan=1.0)) + rng.normal(size=60)
    future = build_scenario_inputs(
        registry.fit(series(x=x, y=y), "y ~ log(x)"), 5, Scenario("A").replace_rule("x", FillRule("arima"))
    )
    assert (compute_added_variance(future) > 0).all()
