"""The boundary of the Python interface: argument validation, and isolation from later edits of the frame."""

import pickle

import numpy as np
import pytest

import tsdesk


@pytest.fixture
def data(series):
    generator = np.random.default_rng(0)
    x = generator.normal(10, 2, 48)
    return series(y=5 + 3 * x + generator.normal(size=48), x=x)


@pytest.mark.parametrize(
    ("call", "parameter"),
    [
        (lambda data, model: tsdesk.details(1), "model"),
        (lambda data, model: tsdesk.diagnose("y ~ x"), "model"),
        (lambda data, model: tsdesk.diagnose(model, lags="3"), "lags"),
        (lambda data, model: tsdesk.components(data), "model"),
        (lambda data, model: tsdesk.components(model, -1), "horizon"),
        (lambda data, model: tsdesk.rank([model]), "models"),
        (lambda data, model: tsdesk.rank({"a": "y ~ x"}), "models['a']"),
        (lambda data, model: tsdesk.fit(data.frame, "y ~ x"), "data"),
        (lambda data, model: tsdesk.fit(data, 3), "spec"),
        (lambda data, model: tsdesk.search(data, "y ~ x", "orders"), "kind"),
        (lambda data, model: tsdesk.explore(data, 0), "column"),
        (lambda data, model: tsdesk.backtest(data, 3), "models"),
        (lambda data, model: tsdesk.backtest(data, model, origins=5001), "origins"),
        (lambda data, model: tsdesk.backtest(data, model, point="mode"), "point"),
        (lambda data, model: tsdesk.backtest(data, model, ex_ante="no"), "ex_ante"),
        (lambda data, model: tsdesk.backtest(data, model, origin=3), "origin"),
        (lambda data, model: tsdesk.forecast_all(data.frame, "y ~ x", tested="no"), "tested"),
        (lambda data, model: model.forecast(1, {"x": 1}, levels="95"), "levels"),
    ],
)
def test_invalid_argument_is_an_error_that_names_the_parameter(data, call, parameter):
    with pytest.raises(tsdesk.Error) as error:
        call(data, tsdesk.fit(data, "y ~ x"))
    assert error.value.code == "invalid_argument"
    assert str(error.value).startswith(f"{parameter}=")


def test_point_is_matched_in_any_case(data):
    mean, capitalized, median = (
        tsdesk.backtest(data, "log(y) ~ trend()", 2, point=point).frame["RMSE"] for point in ("mean", "Mean", "median")
    )
    assert capitalized.equals(mean) and not median.equals(mean)


def test_editing_the_frame_changes_later_models_only(data):
    data.frame["x"] /= 1000
    first = tsdesk.auto(data, "y", 2)
    expected = first.forecast(2)
    data.frame["x"] *= 1000
    actual = tsdesk.auto(data, "y", 2).forecast(2)
    assert first.spec.columns == ("x",)
    assert actual.equals(tsdesk.auto(tsdesk.read(data.frame), "y", 2).forecast(2))
    assert actual["mean"].to_numpy() == pytest.approx(expected["mean"], rel=1e-3)
    assert first.forecast(2).equals(expected)


def test_added_integer_column_is_a_number(data):
    data.frame["t"] = range(1, 49)
    assert tsdesk.fit(data, "y ~ t").summary()["AICc"] == pytest.approx(
        tsdesk.fit(data, "y ~ trend()").summary()["AICc"]
    )


def test_removed_rows_are_an_error(data):
    data = data.replace_frame(data.frame.drop(data.frame.index[5]))
    with pytest.raises(tsdesk.Error, match=r"tsdesk\.read"):
        tsdesk.fit(data, "y ~ x")


def test_model_survives_pickling(data):
    model = tsdesk.fit(data, "y ~ x")
    assert pickle.loads(pickle.dumps(model)).forecast(2, {"x": 9}).equals(model.forecast(2, {"x": 9}))
