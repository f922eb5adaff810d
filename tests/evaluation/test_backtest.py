from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import tsdesk
from tsdesk.errors import Failure
from tsdesk.evaluation.backtest import Backtest, request_backtest
from tsdesk.evaluation.settings import BacktestSettings
from tsdesk.formula.parser import parse
from tsdesk.presentation.text.backtest import describe_backtest
from tsdesk.presentation.views.backtest import (
    build_accuracy_table,
    build_horizon_chart,
    build_horizon_table,
    build_past_forecasts_chart,
)
from tsdesk.tasks import InlineExecutor


def compute_backtest(*args, **options) -> Backtest:
    return tsdesk.backtest(*args, **options).backtest


US_CHANGE_SPEC = "TSLM(Consumption ~ Income + Production + Savings + Unemployment)"


def test_holdout_matches_r(dataset, reference):
    summary = tsdesk.backtest(dataset("us_change"), {"four": US_CHANGE_SPEC}, 14, method="holdout", ex_ante=False)
    expected = reference("diagnostics")["us_tslm"]["holdout_from_2016_Q1"]
    assert {name: summary.frame[name]["four"] for name in expected} == pytest.approx(expected, rel=1e-7)
    assert list(summary.frame.index) == ["four", "Seasonal naive", "Naive"]
    assert "14 quarters after 2015 Q4" in repr(summary)
    assert "Ex post" in repr(summary)


def test_rolling_origins_match_r(dataset, reference):
    summary = tsdesk.backtest(dataset("aus_beer"), {"beer": "Beer ~ trend() + season()"}, 4, origins=31, step=1)
    assert summary.backtest.split.origins[0] == 40
    for row in reference("diagnostics")["beer_season_rolling_origin_first_40_rows_step_1"]:
        accuracy = summary.by_horizon.loc["beer", row["h"]]
        assert (accuracy["RMSE"], accuracy["MAE"]) == pytest.approx((row["RMSE"], row["MAE"]), rel=1e-7)


@pytest.mark.parametrize(
    "spec",
    [
        "ARIMA(box_cox(y) ~ x + lag(x, 2) + fourier())",
        "TSLM(y ~ x + kind + lag(y) + trend())",
        "(ETS(y) + ARIMA(log(y) ~ x)) / 2",
    ],
)
def test_rows_after_origin_do_not_leak_into_forecast(series, spec):
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=90).cumsum(), rng.choice(["a", "b"], 90)
    y = 50 + 2 * x + 5 * np.sin(np.arange(90) * np.pi / 6) + rng.normal(size=90)
    test_mask = np.arange(90) >= 78
    perturbed_data = series(
        y=np.where(test_mask, 9 * y, y), x=np.where(test_mask, -7 * x, x), kind=np.where(test_mask, "c", kind)
    )
    first, second = (
        compute_backtest(data, [spec], 12, origins=2, step=3) for data in (series(y=y, x=x, kind=kind), perturbed_data)
    )
    name = next(iter(first.forecasts_by_model))
    assert np.isfinite(first.get_forecasts(name)).all()
    np.testing.assert_array_equal(first.get_forecasts(name), second.get_forecasts(name))
    np.testing.assert_array_equal(first.actuals.mae_scale, second.actuals.mae_scale)


def test_fitted_model_reselects_fourier_order(dataset):
    data, spec = dataset("air_passengers"), "TSLM(Passengers ~ trend() + fourier())"
    assert str(compute_backtest(data, tsdesk.fit(data, spec), 6, origins=1).forecasts_by_model[spec].spec) == spec


def test_keep_choices_fixes_selections_and_is_described(dataset):
    data, spec = dataset("air_passengers"), "(ETS(box_cox(Passengers)) + TSLM(Passengers ~ trend() + fourier())) / 2"
    backtest = compute_backtest(data, {"model": spec}, 6, origins=2, keep_choices=True)
    smoothing, harmonic = map(str, backtest.forecasts_by_model["model"].spec.members)
    assert smoothing.startswith('ETS(box_cox(Passengers, 0) ~ error("A") + trend(')
    assert "fourier(K = " in harmonic
    assert "chosen on the whole history" in describe_backtest(backtest)


def test_white_noise_predictor_helps_only_ex_post(series):
    rng = np.random.default_rng(3)
    x = rng.normal(size=120)
    data = series(y=10 + 5 * x + 0.1 * rng.normal(size=120), x=x)
    backtest = compute_backtest(data, {"x": "y ~ x"}, 6, origins=12, step=6)
    assert backtest.projected_predictors == ("x",)
    assert backtest.counterpart.get_accuracy("x")["RMSE"] < 0.2
    assert backtest.get_accuracy("x")["RMSE"] == pytest.approx(
        np.sqrt(np.mean((backtest.actuals.values - 10) ** 2)), rel=0.1
    )
    assert backtest.get_accuracy("x")["cover95"] > 0.85
    assert [column.name for column in build_accuracy_table(backtest).columns][2:4] == ["RMSE", "RMSE ex post"]
    known_backtest = compute_backtest(
        replace(data, known_predictors=frozenset({"x"})), {"x": "y ~ x"}, 6, origins=12, step=6
    )
    assert known_backtest.get_accuracy("x") == backtest.counterpart.get_accuracy("x")
    assert not known_backtest.projected_predictors


def test_factor_of_numbers_is_scored_ex_ante(series):
    count = np.random.default_rng(7).integers(1, 4, 60).astype(float)
    backtest = compute_backtest(series(y=count**2 + np.arange(60) % 2, count=count), {"levels": "y ~ factor(count)"}, 3)
    assert backtest.is_scored("levels")


def test_lag_equal_to_horizon_needs_no_projection(series):
    x = np.random.default_rng(4).normal(size=60)
    backtest = compute_backtest(series(y=np.roll(x, 3) * 2, x=x), {"lagged": "y ~ lag(x, 3)"}, 3)
    assert not backtest.projected_predictors
    assert backtest.get_accuracy("lagged")["RMSE"] == pytest.approx(0, abs=1e-9)


def test_model_without_forecasts_is_not_scored(dataset):
    summary = tsdesk.backtest(
        dataset("insurance"), {"overfitted": "Quotes ~ lag(TVadverts, 0:17)"}, 12, method="holdout"
    )
    backtest: Backtest = summary.backtest
    assert np.isnan(summary.frame.loc["overfitted"].drop("note").to_numpy(float)).all()
    assert not backtest.is_scored("overfitted")
    assert summary.frame["note"]["overfitted"].endswith(f"At 2004-04: {backtest.get_failure('overfitted').error}")
    assert backtest.ranked_names[-1] == "overfitted"
    assert np.isfinite(backtest.get_accuracy("Naive")["RMSE"])


def test_models_are_scored_on_common_forecasts(series):
    y = np.random.default_rng(5).normal(size=40)
    backtest = compute_backtest(series(y=y), {"seasons": "y ~ season()"}, 1, origins=30, step=1)
    assert backtest.scored_mask.sum() == 27
    assert backtest.get_accuracy("Naive")["MAE"] == pytest.approx(np.abs(np.diff(y))[-27:].mean())
    assert backtest.excluded_count == 3


def test_mape_is_nan_with_zeros_and_missing_values_are_skipped(series):
    y = np.array([1.0, 3, 2, 5, 4, 6, 3, np.nan, 0, np.nan, 2])
    accuracy = compute_backtest(series(y=y), ["NAIVE(y)"], method="holdout", horizon=3).get_accuracy("NAIVE(y)")
    assert np.isnan(accuracy["MAPE"])
    assert (accuracy["ME"], accuracy["MAE"], accuracy["MASE"]) == pytest.approx((-2, 2, 1))


def test_intervention_after_origin_has_no_effect(series):
    y = 10.0 + 5 * (np.arange(60) >= 55) + np.random.default_rng(6).normal(0, 0.01, 60)
    backtest = compute_backtest(series(y=y), {"step": 'y ~ step("2004-08")'}, 10, method="holdout")
    assert backtest.get_point_forecasts("step")[0] == pytest.approx(np.full(10, 10), abs=0.02)


@pytest.mark.parametrize("row_count", [4, 5, 9, 14, 26, 31, 200])
@pytest.mark.parametrize("horizon", [1, 12, 500])
def test_default_split_is_valid_for_any_length(series, row_count, horizon):
    backtest = compute_backtest(series(y=np.random.default_rng(row_count).normal(size=row_count)), "MEAN(y)", horizon)
    assert backtest.split.origins[-1] + backtest.split.horizon == row_count
    assert backtest.split.origins[0] >= row_count // 2
    assert all(np.isfinite(backtest.get_accuracy(name)["RMSE"]) for name in backtest.ranked_names)
    assert len(build_horizon_table(backtest, "Naive")) == backtest.split.horizon
    assert build_past_forecasts_chart(backtest, backtest.ranked_names).layers
    assert len(build_horizon_chart(backtest, backtest.ranked_names, "cover95").layers) == len(backtest.ranked_names) + 1


@pytest.mark.parametrize(
    ("options", "code", "fragments"),
    [
        ({"origins": 500, "step": 1}, "too_many_origins", ("origins=500", "26")),
        ({"origins": 5001}, "invalid_argument", ("origins=5001", "5,000")),
        ({"step": 0}, "invalid_argument", ("step=0",)),
        ({"point": "mode"}, "invalid_argument", ("point='mode'", "'median'")),
        ({"method": "both"}, "invalid_argument", ("method='both'", "'holdout'")),
        ({"folds": 3}, "invalid_argument", ("folds=3",)),
        ({"models": []}, "no_common_response", ("models",)),
        ({"models": ["MEAN(Quotes)", "MEAN(TVadverts)"]}, "no_common_response", ("models", "TVadverts")),
    ],
)
def test_invalid_argument_error_names_parameter_and_limit(dataset, options, code, fragments):
    with pytest.raises(tsdesk.Error) as raised:
        tsdesk.backtest(dataset("insurance"), **{"models": "NAIVE(Quotes)"} | options)
    assert raised.value.code == code
    assert all(fragment in str(raised.value) for fragment in fragments)


@pytest.mark.parametrize(("row_count", "code"), [(3, "history_too_short"), (10, "horizon_too_long")])
def test_split_requires_three_training_rows(series, row_count, code):
    data, settings = series(y=np.arange(row_count)), BacktestSettings(horizon=row_count - 2)
    with pytest.raises(tsdesk.Error) as raised:
        request_backtest(InlineExecutor(), data, {}, 1, settings, response="y")
    assert raised.value.code == code


def test_point_statistic_is_case_insensitive(dataset):
    data, spec = dataset("air_passengers"), "NAIVE(log(Passengers))"
    mean, capitalized, median = (tsdesk.backtest(data, spec, point=point).frame for point in ("mean", "Mean", "median"))
    assert capitalized.equals(mean)
    assert median["RMSE"][spec] == pytest.approx(median["RMSE"]["Naive"])
    assert mean["RMSE"][spec] != pytest.approx(mean["RMSE"]["Naive"])


def test_backtest_is_assembled_as_tasks_finish(dataset, manual_executor):
    data, models = dataset("aus_beer"), {"Trend": parse("TSLM(Beer ~ trend())")}
    request = partial(request_backtest, manual_executor, data, models, 4, BacktestSettings())
    assert request().pending_names == ("Trend", "Naive", "Seasonal naive")
    manual_executor.finish_tasks(3)  # Each model has two tasks.
    assert (request().ranked_names, request().pending_names) == (["Trend"], ("Naive", "Seasonal naive"))
    assert request() is request()
    assert request().get_accuracy("Trend") == compute_backtest(data, models, 4).get_accuracy("Trend")
    manual_executor.finish_tasks(1, Failure("Cancelled", is_interrupted=True))
    assert request().is_interrupted
    assert not request().is_scored("Naive")


@pytest.mark.parametrize("spec", ["y ~ factor(count)", "y ~ . + factor(count) - count"])
def test_factor_column_is_projected_as_categorical(series, spec):
    rng = np.random.default_rng(0)
    data = series(y=rng.normal(size=48), count=rng.integers(1, 4, 48))
    assert np.isfinite(compute_backtest(data, {"model": spec}, 2, origins=3).get_accuracy("model")["RMSE"])
