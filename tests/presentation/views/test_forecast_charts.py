import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsdesk
from tsdesk.forecasting.comparison import Waterfall, compare_scenarios, compute_waterfall
from tsdesk.forecasting.fill_rules import FILL_METHODS
from tsdesk.forecasting.manual_values import add_manual_values
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.forecasting.totals import compute_totals, get_span_names
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.presentation.chart_spec import Band, Bars, Points
from tsdesk.presentation.views.forecast import PlottedForecast, build_forecast_chart, build_forecast_table
from tsdesk.presentation.views.scenarios import (
    build_assumptions_table,
    build_predictor_chart,
    build_scenario_comparison_table,
    build_totals_table,
    build_waterfall_chart,
)


def build_naive_chart(data, spec, horizon, forecast_count=1):
    fit = registry.fit(data, spec)
    return build_forecast_chart(
        [PlottedForecast(f"S{index}", fit, predict_horizon(fit, horizon), index) for index in range(forecast_count)]
    )


def test_horizon_1_is_a_marker_with_error_bars(dataset):
    chart = build_naive_chart(dataset("insurance"), "NAIVE(Quotes)", 1)
    assert [len(layer.x) for layer in chart.layers if isinstance(layer, Band)] == [1, 1]
    assert [layer.y.tolist() for layer in chart.layers if isinstance(layer, Points)] == [[14.49168]]


def test_initial_view_crops_a_long_history(dataset):
    assert build_naive_chart(dataset("insurance"), "NAIVE(Quotes)", 12).initial_x_limits is None
    view = build_naive_chart(dataset("vic_elec_daily"), "NAIVE(Demand)", 14).initial_x_limits
    assert view == (np.datetime64("2014-10-23"), np.datetime64("2015-01-14"))


def test_only_the_first_of_many_forecasts_has_intervals(dataset):
    chart = build_naive_chart(dataset("insurance"), "NAIVE(Quotes)", 3, forecast_count=4)
    assert [layer.label for layer in chart.layers if isinstance(layer, Band)] == ["S0, 95%", "S0, 80%"]
    assert (
        chart.caption
        == "Lines are means; bands are 80% and 95% intervals for S0. The intervals cover random variation."
    )


def test_median_column_is_included_only_if_it_differs_from_the_mean(dataset):
    def get_column_names(spec):
        return [
            column.name
            for column in build_forecast_table(
                predict_horizon(registry.fit(dataset("insurance"), spec), 2), [90]
            ).columns
        ]

    assert get_column_names("MEAN(Quotes)") == ["Period", "Mean", "90% low", "90% high"]
    assert get_column_names("MEAN(log(Quotes))") == ["Period", "Mean", "Median", "90% low", "90% high"]


def test_waterfall_bars_are_cumulative():
    chart = build_waterfall_chart(Waterfall("A", "B", "Sales", 100.0, {"Price": -3.0, "Adverts": 5.0}))
    bars = {layer.label: (np.ravel(layer.base)[0], layer.y[0]) for layer in chart.layers if isinstance(layer, Bars)}
    assert bars == {"Raises": (0, 5), "Lowers": (5, 2), "Net": (0, 2)}
    assert chart.x.categories == ("Adverts", "Price", "Net")


def test_totals_table_reports_period_coverage(dataset):
    future = build_scenario_inputs(registry.fit(dataset("insurance"), "NAIVE(Quotes)"), 10)
    rows = build_totals_table(future, compute_totals(future, levels=()), ()).format_rows()
    assert [row[:3] for row in rows] == [
        ["2005", "All", f"{15.47126 + 18.43898 + 17.49186 + 14.49168:.2f}"],
        ["2006", "2 of 12 months", ""],
    ]


RULES = st.builds(
    FillRule,
    st.sampled_from([method for method in FILL_METHODS if method != "arima"]),
    st.sampled_from([0.0, 3.0, -150.0, 1e12, "a"]),
    periods=st.integers(1, 9),
    yearly=st.booleans(),
    other=st.sampled_from(["A", "B"]),
    percent=st.booleans(),
)


@settings(max_examples=60)
@given(
    st.sampled_from(["YS", "QS", "MS", "W-SUN", "B", "D", "h"]),
    st.sampled_from(["y ~ x + kind", "log(y) ~ lag(x, 2) + kind + lag(log(y))", "sqrt(y) ~ log(x) * kind"]),
    st.sampled_from([1, 2, 40]),
    st.tuples(st.sampled_from(["x", "x", "kind"]), RULES),
    st.dictionaries(st.integers(0, 2), st.sampled_from([None, 0.0, 2.0, 1e9]), max_size=1),
    st.sampled_from(["mean", "median"]),
)
def test_any_scenario_renders_or_raises_a_user_error(frequency, spec, horizon, rule, cells, point):
    rng = np.random.default_rng(0)
    columns = {"y": rng.uniform(1, 9, 30), "x": rng.uniform(1, 9, 30), "kind": rng.choice(["a", "b"], 30)}
    data = tsdesk.read(pd.DataFrame(columns, pd.date_range("1990", periods=30, freq=frequency)))
    fit = registry.fit(data, spec)
    scenarios = (Scenario("A"), add_manual_values(Scenario("B").replace_rule(*rule), {"x": cells}, data, 30))
    base, future = (build_scenario_inputs(fit, horizon, scenario, scenarios) for scenario in scenarios)
    assert len(build_assumptions_table(future).format_rows()) == horizon
    if "x" in future.required_step_counts:
        assert len(build_predictor_chart("x", [base, future], 1).layers[-1].y) == future.required_step_counts["x"]
    try:
        forecast = future.get_forecast()
    except tsdesk.Error as error:
        assert "went wrong" not in str(error)
        return
    assert len(build_forecast_table(forecast, point=point).format_rows()) == horizon
    assert (
        len(build_scenario_comparison_table(compare_scenarios(base, [future], point=point)).format_rows())
        == horizon + 1
    )
    assert build_waterfall_chart(compute_waterfall(base, future)).x.categories[-1] == "Net"
    aggregation_period = get_span_names(data.frequency)[-2]
    totals_frame = compute_totals(future, aggregation_period, target=5)
    assert build_totals_table(future, totals_frame, [80], point, 5).format_rows()
    assert totals_frame["forecast_periods"].sum() == horizon
    if np.abs(forecast.mean).max() < 1e200:
        assert (totals_frame["mean"] - totals_frame["actual"]).sum() == pytest.approx(forecast.mean.sum())
