"""Moving windows and exponential smoothing, against pandas."""

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.formula.design import fit_design
from tsdesk.formula.parser import parse
from tsdesk.models import registry

ROW_COUNT, HORIZON = 90, 9


def smooth_series(x, alpha):
    return x.ewm(alpha=alpha, adjust=False, ignore_na=True).mean()


def aggregate_windows(x, length, method):
    complete_mask = x.notna().cummax().shift(length - 1, fill_value=False)
    return x.rolling(length, min_periods=1).agg(method).where(complete_mask)


EXPECTED = {
    "moving_average(x)": lambda x: aggregate_windows(x, 3, "mean"),
    "moving_average(x, 14)": lambda x: aggregate_windows(x, 14, "mean"),
    "moving_max(x, 2)": lambda x: aggregate_windows(x, 2, "max"),
    "moving_max(-x, 7)": lambda x: aggregate_windows(-x, 7, "max"),
    "moving_average(x > 20, 5)": lambda x: aggregate_windows((x > 20).where(x.notna()).astype(float), 5, "mean"),
    "ewma(x)": lambda x: smooth_series(x, 0.3),
    "ewma(x, alpha = 1)": lambda x: x.ffill(),
    "lag(ewma(x, 0.1), 4)": lambda x: smooth_series(x, 0.1).shift(4),
    "lag(ewma(x), 20)": lambda x: smooth_series(x, 0.3).shift(20),
    "ewma(lag(log(x), 2), 0.05)": lambda x: smooth_series(np.log(x).shift(2), 0.05),
    "difference(ewma(moving_max(x, 5)))": lambda x: smooth_series(aggregate_windows(x, 5, "max"), 0.3).diff(),
    "moving_average(ewma(ewma(x)), 6)": lambda x: aggregate_windows(
        smooth_series(smooth_series(x, 0.3), 0.3), 6, "mean"
    ),
}


def create_data(x, effect=0):
    dates, y = pd.date_range("2024-01-01", periods=len(x)), np.random.default_rng(0).normal(100, 1, len(x))
    return tsdesk.read(pd.DataFrame({"date": dates, "y": y + effect, "x": x}))


@pytest.fixture(scope="module")
def history():
    x = np.random.default_rng(1).uniform(10, 30, ROW_COUNT)
    x[[0, 1, 30, 50, 51, 52, 53, ROW_COUNT - 2]] = np.nan
    return x


@pytest.mark.parametrize("term", EXPECTED)
def test_history_and_future_paths_match_pandas(term, history):
    data, paths = create_data(history), np.random.default_rng(2).uniform(10, 30, (3, HORIZON))
    design = fit_design(parse(f"y ~ {term}"), data, ROW_COUNT)
    past = design.build_matrix(data, ROW_COUNT)[:, 0]
    future = np.broadcast_to(design.build_future_matrix(data, ROW_COUNT, HORIZON, {"x": paths})[..., 0], paths.shape)
    for path, actual in zip(paths, future, strict=True):
        expected = EXPECTED[term](pd.Series([*history, *path])).to_numpy()
        assert [*past, *actual] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("term", EXPECTED)
def test_rows_after_the_origin_are_not_read(term, history):
    values, matrices = {"x": np.full(HORIZON, 15.0)}, []
    for data in (create_data(history), create_data(history[:70])):
        matrices.append(fit_design(parse(f"y ~ {term}"), data, 70).build_future_matrix(data, 70, HORIZON, values))
    assert (matrices[0] == matrices[1]).all()


@pytest.mark.parametrize(
    ("term", "expected"),
    [("ewma(x)", {"x": 5}), ("moving_max(lag(x, 2), 7)", {"x": 3}), ("lag(spline(ewma(x)), 5)", {})],
)
def test_only_needed_future_values_are_required(term, expected, history):
    assert fit_design(parse(f"y ~ {term}"), create_data(history), ROW_COUNT).get_required_steps(5) == expected


@pytest.mark.parametrize(
    ("term", "weights"), [("moving_average(x)", [1 / 3, 1 / 3, 1 / 3, 0, 0]), ("ewma(x)", 0.3 * 0.7 ** np.arange(5))]
)
def test_interval_accumulates_the_errors_of_a_projected_predictor(term, weights):
    x = pd.Series(np.random.default_rng(5).normal(20, 2, 400))
    fit = registry.fit(create_data(x, 100 * EXPECTED[term](x)), f"y ~ {term}")
    forecast = build_scenario_inputs(fit, 5, Scenario("Projected", (("x", FillRule("arima")),))).get_forecast()
    low, high = forecast.to_frame([95]).iloc[:, -2:].to_numpy().T
    expected = 100 * x.std() * np.sqrt(np.cumsum(np.square(weights)))
    assert (high - low) / (2 * 1.96) == pytest.approx(expected, rel=0.06)


def test_average_of_zeros_is_exactly_zero():
    data = create_data(np.array([1e9 / 3, 0.1, 0.7, *[0] * 20, 1]))
    assert not fit_design(parse("y ~ moving_average(x, 4)"), data, 24).build_matrix(data, 24)[6:23].any()


def test_window_of_a_date_term_starts_before_the_data(history):
    data = create_data(history)
    matrix = fit_design(parse("y ~ moving_max(month_end(), 3)"), data, ROW_COUNT).build_matrix(data, ROW_COUNT)
    assert matrix[:4, 0].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("term", "future", "message"),
    [
        ("moving_average(x, 100)", [], "shorter than window = 100"),
        ("ewma(x, 0)", [], "alpha must be"),
        ("ewma(log(x - 15))", [], "cannot be worked out"),
        ("ewma(log(x))", [1, -1], "cannot be worked out for 2024-04-01"),
        ("moving_max(log(x), 4)", [1, -1], "cannot be worked out for 2024-04-01"),
        ("moving_average(x, 4)", [1, np.nan], "needs a value of x for 2024-04-01"),
    ],
)
def test_invalid_input_raises(term, future, message, history):
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.fit(create_data(history), f"y ~ {term}").forecast(2, pd.DataFrame({"x": future}))
