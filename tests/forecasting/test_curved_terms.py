"""The forecast under a curved term of a projected predictor is the mean over its paths."""

import numpy as np
import pytest
from scipy.signal import lfilter

from tsdesk.analysis.components import decompose_scenario
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.report.workbook.calculation_sheet import CalculationSheet, InputRange

PROJECTED = Scenario("Projected").replace_rule("x", FillRule("arima"))
HORIZON = 6


@pytest.fixture(scope="module")
def data(series):
    rng = np.random.default_rng(3)
    x = lfilter([1], [1, -0.7], rng.normal(size=150))
    return series(x=x, y=lfilter([1], [1, -0.3], 50 + 3 * x**2 + rng.normal(size=150)))


@pytest.mark.parametrize(
    "spec",
    ["y ~ x + I(x^2)", "y ~ poly(x, 2)", "ARIMA(y ~ I(x^2) + pdq(1, 0, 0) + PDQ(0, 0, 0))", "y ~ I(x^2) + lag(y)"],
)
def test_quadratic_mean_matches_closed_form(data, spec):
    model = registry.fit(data, spec)
    inputs = build_scenario_inputs(model, HORIZON, PROJECTED)
    projection = predict_horizon(registry.fit(data, "ARIMA(x)"), HORIZON)
    # The two-point distribution with the same mean and variance gives the exact mean of a quadratic.
    expected = np.mean(
        [
            predict_horizon(model, HORIZON, {"x": projection.mean + sign * np.sqrt(projection.variance)}).mean
            for sign in (-1, 1)
        ],
        axis=0,
    )
    plug_in, mean = predict_horizon(model, HORIZON, inputs.frame).mean, inputs.get_forecast().mean
    assert (expected - plug_in > 2).all()
    # The 400 paths match the variance with a divisor of 399.
    assert mean - plug_in == pytest.approx((expected - plug_in) * 399 / 400)
    assert decompose_scenario(inputs).total[-HORIZON:] == pytest.approx(mean)


def test_floor_on_paths_does_not_shift_a_linear_effect(series):
    rng = np.random.default_rng(2)
    x = rng.exponential(1.0, 60)
    model = registry.fit(series(x=x, y=20 + 4 * x + rng.normal(size=60)), "y ~ x")
    inputs = build_scenario_inputs(model, HORIZON, PROJECTED)
    assert inputs.get_predictors().paths["x"].min() == pytest.approx(x.min() / 10)
    assert inputs.get_forecast().mean == pytest.approx(model.beta[0] + model.beta[1] * inputs.frame["x"].to_numpy())


def test_workbook_contributions_sum_to_the_mean_over_paths(data):
    model = registry.fit(data, "y ~ I(x^2)")
    inputs = build_scenario_inputs(model, HORIZON, PROJECTED)
    sheet = CalculationSheet(
        model, inputs, InputRange("A", 0, inputs.index, {"x": inputs.frame["x"].to_numpy()}), "mean"
    )
    total = sum(column.coefficient * column.values for column in sheet._columns if column.coefficient is not None)
    assert total == pytest.approx(inputs.get_forecast().mean)
