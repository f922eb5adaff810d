import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tsdesk
from tsdesk.api import Model
from tsdesk.errors import CellError
from tsdesk.forecasting.fill import fill_column
from tsdesk.forecasting.manual_values import (
    add_manual_values,
    align_columns,
    build_cells,
    build_scenario,
    remove_manual_values,
)
from tsdesk.forecasting.predictor_history import PredictorHistory
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import (
    BASELINE,
    build_all_scenario_inputs,
    build_scenario_inputs,
    forecast_scenario,
)
from tsdesk.importers.future.table import build_future_table
from tsdesk.models import registry
from tsdesk.presentation.text.scenarios import describe_column_source, describe_extrapolation, describe_fill_method

NAN = np.nan


def fill_by_rule(data, rule=None, horizon=4, row_count=None, column="x"):
    scenario = Scenario("A").replace_rule(column, rule or FillRule())
    return fill_column(PredictorHistory(data, column, row_count or len(data.frame)), scenario, (), horizon)


@pytest.mark.parametrize(
    ("rule", "expected", "message"),
    [
        (FillRule("mean"), [6, 6, 6, 6], "Historical mean"),
        (FillRule("last"), [10, 10, 10, 10], "Last value"),
        (FillRule("last_year"), [4, 9, 5, 10], "Same period last year"),
        (FillRule("drift"), [12, 14, 16, 18], "Drift"),
        (FillRule("constant", 8.0), [8, 8, 8, 8], "Held at 8"),
        (FillRule("ramp", 16.0, periods=3), [12, 14, 16, 16], "Ramp to 16 in 3 quarters"),
        (FillRule("ramp", 6.0, start=0.0, periods=4), [0, 2, 4, 6], "Ramp from 0 to 6 in 4 quarters"),
        (FillRule("growth", 10.0), [11, 12.1, 13.31, 14.641], "Growth of 10% a quarter"),
        (FillRule("growth", 46.41, yearly=True), [11, 12.1, 13.31, 14.641], "Growth of 46.41% a year"),
    ],
)
def test_rule_values_match_manual_calculation(series, rule, expected, message):
    column = fill_by_rule(series("quarterly", x=[2, 4, 9, 5, 10]), rule)
    assert column.values == pytest.approx(expected)
    assert describe_fill_method(column) == message


def test_rules_start_from_last_observed_value(series):
    data = series(x=[1, 2, 3, NAN, NAN])
    assert fill_by_rule(data, FillRule("drift"), 2).values == pytest.approx([6, 7])
    assert fill_by_rule(data, FillRule("last"), 2).values == pytest.approx([3, 3])


def test_last_year_aligns_by_date_and_skips_missing_values(series):
    days = pd.date_range("2015-01-01", "2016-02-27")
    data = series("daily", x=days.month * 100 + days.day)
    assert fill_by_rule(data, FillRule("last_year"), 4).values.tolist() == [228, 301, 301, 302]
    values = fill_by_rule(data, FillRule("last_year"), 1000).values
    assert values[-1] == 1123  # 23 November 2018
    assert fill_by_rule(
        series("quarterly", x=[1, 2, 3, 4, NAN, 6, 7, 8]), FillRule("last_year"), 5
    ).values.tolist() == [
        1,
        6,
        7,
        8,
        1,
    ]
    assert "no value a year before" in fill_by_rule(series(x=[1, 2, 3]), FillRule("last_year")).failure.message


def test_last_cycle_is_default_for_daily_seasonality_and_skips_missing_values(series):
    hours = np.arange(200)
    x = np.sin(hours * np.pi / 12) + np.random.default_rng(0).normal(size=200) / 20
    assert describe_fill_method(fill_by_rule(series("hourly", x=x))) == "Repeat the last day"
    days = [1, 2, 3, 4, 5, 6, 7, 8, NAN, 10]
    assert fill_by_rule(series("daily", x=days), FillRule("last_cycle"), 8).values.tolist() == [4, 5, 6, 7, 8, 2, 10, 4]


def test_default_rule_selection_is_scale_invariant(series):
    rng = np.random.default_rng(0)
    histories = {
        "Historical mean": rng.normal(size=120),
        "Last value": np.cumsum(rng.normal(size=120)),
        "Drift": np.arange(120) + rng.normal(size=120) / 5,
        "Same period last year": np.tile(rng.normal(size=12), 10) + rng.normal(size=120) / 10,
        "Held at 0": rng.random(120) < 0.15,
    }
    for scale in (1e-9, 1.0, 1e200):
        assert [describe_fill_method(fill_by_rule(series(x=x * scale))) for x in histories.values()] == list(histories)


def test_future_rows_take_precedence_and_keep_missing_values(series):
    data = series(x=[5, 5, 5, 5, 7, NAN, 9])
    column = fill_by_rule(data, horizon=5, row_count=4)
    assert column.values == pytest.approx([7, NAN, 9, 5, 5], nan_ok=True)
    assert describe_fill_method(column) == "Data, then last value"
    assert describe_fill_method(fill_by_rule(data, horizon=1, row_count=4)) == "From the data"
    assert fill_by_rule(data, FillRule("last"), row_count=4).values.tolist() == [5, 5, 5, 5]


def test_scenario_rule_inherits_manual_values(shop):
    base = add_manual_values(
        Scenario("Base").replace_rule("Price", FillRule("constant", 5.0)), {"Price": {1: 7.0}}, shop, 40
    )
    dearer = Scenario("Dearer").replace_rule("Price", FillRule("scenario", 10.0, other="Base", percent=True))
    cheaper = Scenario("Cheaper").replace_rule("Price", FillRule("scenario", -1.0, other="Dearer"))
    column = fill_column(PredictorHistory(shop, "Price", 40), cheaper, (base, dearer, cheaper), 3)
    assert column.values == pytest.approx([4.5, 6.7, 4.5])
    assert describe_fill_method(column) == "Dearer − 1"


def test_cyclic_or_unknown_scenario_reference_raises(shop):
    first, second = (Scenario(a).replace_rule("Price", FillRule("scenario", other=b)) for a, b in ("AB", "BA"))
    fit = registry.fit(shop, "Sales ~ Price")
    with pytest.raises(tsdesk.Error, match="leads back"):
        build_scenario_inputs(fit, 3, first, (first, second)).get_forecast()
    with pytest.raises(tsdesk.Error, match="named B"):
        build_scenario_inputs(fit, 3, first).get_forecast()


def test_manual_values_are_keyed_by_period_and_frequency(shop, series):
    scenario = add_manual_values(Scenario("A"), {"Price": {2: 99.0}}, shop.take_first_rows(38), 38)
    scenario = msgspec.msgpack.decode(msgspec.msgpack.encode(scenario), type=Scenario)
    assert fill_column(PredictorHistory(shop, "Price", 40), scenario, (), 2).manual_mask.tolist() == [True, False]
    scenario = add_manual_values(Scenario("A"), {"Price": {0: 99.0}}, shop.take_first_rows(12), 12)
    quarters = series("quarterly", Price=[1, 2, 3, 4])
    assert not fill_column(PredictorHistory(quarters, "Price", 4), scenario, (), 2).manual_mask.any()


@given(st.dictionaries(st.integers(0, 30), st.none() | st.floats(-1e9, 1e9)))
def test_manual_values_change_only_their_cells_and_are_reversible(shop, cells):
    scenario = add_manual_values(Scenario("A"), {"Price": cells}, shop, 40)
    history = PredictorHistory(shop, "Price", 40)
    expected = fill_column(history, Scenario("A"), (), 20).values.copy()
    for step, value in cells.items():
        expected[step : step + 1] = NAN if value is None else value
    np.testing.assert_array_equal(fill_column(history, scenario, (), 20).values, expected)
    assert remove_manual_values(scenario, {"Price": cells}, shop, 40) == Scenario("A")


def test_unread_cells_may_be_missing(series):
    x = [1, 4, 2, 8, 3, 7, 6, 5]
    data = series(x=x, y=[NAN, *(2 * value for value in x[:-1])])
    scenario = add_manual_values(Scenario("A"), {"x": {0: 0.0, 1: None}}, data, 8)
    future = build_scenario_inputs(registry.fit(data, "y ~ lag(x)"), 2, scenario)
    assert future.get_forecast().mean == pytest.approx([10, 0], abs=1e-9)
    assert describe_column_source(future, "x") == "Typed"
    assert (
        len(build_all_scenario_inputs(registry.fit(data, "y ~ lag(x, 3)"), 2, (scenario, Scenario("B")), "automatic"))
        == 1
    )


@pytest.mark.parametrize(
    ("spec", "cells", "column", "step", "message"),
    [
        ("y ~ x", {"x": {2: None}}, "x", 2, "x in 2016-03 is blank"),
        ("y ~ kind", {"kind": {1: "c"}}, "kind", 1, 'kind in 2016-02 is "c"'),
        ('y ~ (kind == "a")', {"kind": {1: "c"}}, "kind", 1, "Choose a or b"),
        ("y ~ x + zero", {"zero": {3: 1.0}}, "zero", 3, "zero in 2016-04"),
        ("y ~ lag(log(x))", {"x": {1: -1.0}}, "x", 1, "above zero"),
    ],
)
def test_cell_error_identifies_column_and_step(series, spec, cells, column, step, message):
    rng = np.random.default_rng(0)
    data = series(y=rng.normal(size=12), x=rng.uniform(1, 2, 12), kind="abbabaaabbba", zero=[0] * 12)
    future = build_scenario_inputs(registry.fit(data, spec), 4, add_manual_values(Scenario("A"), cells, data, 12))
    with pytest.raises(CellError, match=message) as error:
        future.get_forecast()
    assert (error.value.columns, error.value.step) == ((column,), step)


def test_default_fill_preserves_collinearity(series):
    rng = np.random.default_rng(3)
    a, b = rng.normal(size=60), np.arange(60.0) + rng.normal(size=60)
    fit = registry.fit(series(y=a + rng.normal(size=60), a=a, b=b, both=a + b), "y ~ a + b + both")
    future = build_scenario_inputs(fit, 3)
    assert np.isfinite(future.get_forecast().mean).all()
    assert future.frame["both"].to_numpy() == pytest.approx((future.frame["a"] + future.frame["b"]).to_numpy())


@pytest.mark.parametrize(
    ("spec", "x"),
    [
        ("y ~ factor(x)", np.random.default_rng(0).integers(1, 15, 60)),
        ("y ~ (x == 2)", np.random.default_rng(0).integers(1, 4, 60)),
        ("y ~ log(x)", np.linspace(60, 1, 60)),
    ],
)
def test_default_fill_stays_in_term_domain(series, spec, x):
    future = build_scenario_inputs(registry.fit(series(x=x, y=np.random.default_rng(1).normal(size=60)), spec), 3)
    assert np.isfinite(future.get_forecast().mean).all()
    assert future.frame["x"].isin(x).all()


def test_extrapolated_values_are_flagged(shop):
    scenario = add_manual_values(Scenario("A"), {"Price": {0: 3.0, 2: 9.0}}, shop, 40)
    future = build_scenario_inputs(registry.fit(shop, "Sales ~ Price + Adverts"), 3, scenario)
    assert future.columns_by_name["Price"].extrapolation_mask.tolist() == [True, False, True]
    assert describe_extrapolation(future).startswith("Price is outside its past range")
    assert describe_extrapolation(future).endswith("in 2 months.")


def align_frame(frame, data, column_names):
    return align_columns(build_future_table(frame, data, 40), column_names, data, 40)


def test_future_table_is_matched_by_name_and_date_without_filling(shop):
    fit = registry.fit(shop, "Sales ~ Price + Adverts")
    frame = pd.DataFrame({"adverts": [20.0, 25.0], "Price": [5.0, 6.0]})
    scenario = build_scenario("File", align_frame(frame, shop, ["Price", "Adverts"]), shop, 40)
    expected = Model(fit).forecast(2, frame.rename(columns={"adverts": "Adverts"}))
    pd.testing.assert_frame_equal(build_scenario_inputs(fit, 2, scenario).get_forecast().to_frame(), expected)
    with pytest.raises(CellError, match="Price in 2018-07 is blank"):
        build_scenario_inputs(fit, 3, scenario).get_forecast()
    dated = frame.set_axis(pd.DatetimeIndex(["2018-08-31", "2018-06-30"]))
    assert build_cells(align_frame(dated, shop, ["Price"]), shop, 40) == {"Price": {1: 6.0, 3: 5.0}}


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"Cost": [1.0]}), "nothing under Price"),
        (pd.DataFrame({"Price": ["5", "dear"]}), 'Price in 2018-06 is "dear"'),
        (pd.DataFrame({"Price": [1.0]}, pd.DatetimeIndex(["2016-01-01"])), "before the forecast"),
        (pd.DataFrame({"Price": [1.0]}, pd.DatetimeIndex(["9000-01-01"])), "the most is 20,000"),
    ],
)
def test_invalid_future_table_raises(shop, frame, message):
    with pytest.raises(tsdesk.Error, match=message):
        align_frame(frame, shop, ["Price"])


def test_missing_policy_decides_how_predictors_without_a_rule_are_filled(shop):
    model = registry.fit(shop, "Sales ~ Price + Adverts")
    scenario = add_manual_values(BASELINE, {"Price": {0: 5.0, 1: 6.0}}, shop, 40)
    with pytest.raises(tsdesk.Error, match="of Adverts for 2 months from 2018-05") as error:
        forecast_scenario(model, scenario, "error", 2)
    assert error.value.code == "missing_future_values"
    complete_scenario = scenario.replace_rule("Adverts", FillRule("constant", 20.0))
    expected = tsdesk.fit(shop, "Sales ~ Price + Adverts").forecast(2, {"Price": [5, 6], "Adverts": 20})["mean"]
    assert forecast_scenario(model, complete_scenario, "error", 2).mean == pytest.approx(expected.to_numpy())
    automatic, projected = (forecast_scenario(model, scenario, policy, 2) for policy in ("automatic", "project"))
    assert (np.ptp(projected.compute_interval(95), axis=0) > 1.5 * np.ptp(automatic.compute_interval(95), axis=0)).all()


@pytest.mark.parametrize("name", ["Load factor(%)", "factor(x)"])
def test_ex_ante_backtest_does_not_depend_on_the_predictor_name(series, name):
    random = np.random.default_rng(0)
    x = 50 + np.arange(60) + random.normal(size=60)
    y = 3 * x + random.normal(size=60)
    actual, expected = (
        tsdesk.backtest(series(y=y, **{column: x}), {"model": f"y ~ `{column}`"}, 6, origins=2).frame
        for column in (name, "Load")
    )
    pd.testing.assert_frame_equal(actual.select_dtypes("number"), expected.select_dtypes("number"))


@pytest.mark.parametrize("term", ["factor(x)", "lag(factor(x))", "factor(x):trend()"])
def test_factor_of_a_number_is_not_projected(series, term):
    x = np.random.default_rng(0).integers(1, 4, 60)
    model = registry.fit(series(y=np.random.default_rng(1).normal(x), x=x), f"y ~ {term}")
    assert build_scenario_inputs(model, 3, missing_policy="project").columns[0].values.tolist() == [x[-1]] * 3
