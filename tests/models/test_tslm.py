import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import tsdesk
from tsdesk.api import Model
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon

CASES = json.loads((Path(__file__).parents[1] / "data/models.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", [c for c in CASES if c["spec"].startswith("TSLM")], ids=lambda case: case["id"])
def test_statistics_and_forecasts_match_fable(case, dataset):
    model = registry.fit(dataset(case["data"].removesuffix(".csv")), case["spec"])
    summary = model.summary()
    for name in ("log_lik", "AIC", "AICc", "BIC", "sigma2", "r_squared", "adj_r_squared", "CV", "f_statistic"):
        assert summary[name] == pytest.approx(case[name], rel=1e-6), name
    forecast = Model(model).forecast(case["horizon"], future=pd.DataFrame(case.get("future")))
    expected = np.array(case["forecast"]["median"], dtype=float)
    if case["id"] == "insurance_loglog":
        # fable gives no first forecast here: it loses the last TVadverts, which the lag reads.
        b0, b1, b2 = (term["estimate"] for term in case["coefficients"].values())
        expected[0] = np.exp(b0 + b1 * np.log(8) + b2 * np.log(model.data.frame["TVadverts"].iloc[-1]))
    assert forecast["median"].to_numpy() == pytest.approx(expected, rel=1e-6)


def test_intervals_match_statsmodels(dataset):
    frame = dataset("us_change").frame
    future = pd.DataFrame({"Income": [1.0, -3.0], "Savings": [0.5, 20.0]})
    expected = sm.OLS(frame["Consumption"], sm.add_constant(frame[["Income", "Savings"]])).fit()
    bounds = expected.get_prediction(sm.add_constant(future)).conf_int(obs=True, alpha=0.2)
    model = tsdesk.fit(dataset("us_change"), "Consumption ~ Income + Savings")
    assert model.forecast(2, future)[["lo80", "hi80"]].to_numpy() == pytest.approx(bounds)
    income = model.summary()["coefficients"]["Income"]
    assert [income["lo95"], income["hi95"]] == pytest.approx(list(expected.conf_int().loc["Income"]))
    assert income["p_value"] == pytest.approx(expected.pvalues["Income"])


def test_the_mean_of_a_log_model_is_bias_adjusted(dataset):
    model = registry.fit(dataset("souvenirs"), "log(Sales) ~ trend() + season()")
    forecast, x, x_future = predict_horizon(model, 3), model.build_matrix(), model.build_future_matrix(3, {})
    variance = model.sigma2 * (1 + np.diag(x_future @ np.linalg.solve(x.T @ x, x_future.T)))
    assert forecast.mean == pytest.approx(forecast.median * np.exp(variance / 2))


def test_lagged_predictor_reads_history(series):
    x = np.array([1.0, 4, 2, 8, 3, 7, 6, 5])
    model = tsdesk.fit(series(y=np.r_[np.nan, 2 * x[:-1]], x=x), "y ~ lag(x)")
    assert list(model.forecast(2, pd.DataFrame({"x": [0, 0]}))["mean"]) == pytest.approx([10, 0], abs=1e-9)


def test_lag_beyond_the_horizon_requires_no_future_values(series):
    x = np.random.default_rng(0).normal(size=20)
    model = tsdesk.fit(series(y=np.r_[[1.0] * 3, 3 * x[:-3]], x=x), "y ~ lag(x, 3)")
    assert list(model.forecast(2)["mean"]) == pytest.approx(3 * x[-3:-1])


def test_future_values_are_matched_by_name_and_date(dataset):
    model = tsdesk.fit(dataset("us_change"), "Consumption ~ Income + Savings")
    future = pd.DataFrame({"Income": [1.0, 2.0], "Savings": [5.0, 0.0]})
    expected = model.forecast(2, future)
    pd.testing.assert_frame_equal(model.forecast(2, future[["Savings", "Income"]]), expected)
    dated = future.set_axis(pd.to_datetime(["2019-09-30", "2019-12-31"]))
    pd.testing.assert_frame_equal(model.forecast(2, dated.iloc[::-1]), expected)


@pytest.mark.parametrize(
    ("future", "message"),
    [
        (None, "future values of Income for 2 quarters from 2019 Q3"),
        ({"Incomes": [1, 2]}, "future values of Income"),
        ({"Income": [1, 2], "Quarter": ["2020 Q3", "2020 Q4"]}, "Income for 2019 Q3 and 2019 Q4"),
        ({"Income": [1, 2], "Quarter": ["2019-07-01", "2019-07-01"]}, "more than one row for 2019 Q3"),
        ({"Income": [1.0]}, "Income.*2019 Q4"),
        ({"Income": [np.nan, 1.0]}, "Income.*2019 Q3"),
    ],
)
def test_a_missing_future_value_is_never_filled(dataset, future, message):
    model = tsdesk.fit(dataset("us_change"), "Consumption ~ Income")
    with pytest.raises(tsdesk.Error, match=message):
        model.forecast(2, future and pd.DataFrame(future))


def test_future_rows_of_the_data_are_the_default(series):
    model = tsdesk.fit(series(y=[2.0, 8, 4, 6, np.nan, np.nan], x=[1.0, 4, 2, 3, 10, 20]), "y ~ x")
    assert list(model.forecast(2)["mean"]) == pytest.approx([20, 40])


@pytest.mark.parametrize("horizon", [0, -1, 2.5, 10**9, "12", None])
def test_invalid_horizon_raises_user_error(dataset, horizon):
    with pytest.raises(tsdesk.Error, match="whole number of periods"):
        tsdesk.fit(dataset("aus_beer"), "MEAN(Beer)").forecast(horizon)


@pytest.mark.parametrize(("values", "expected"), [([7.0] * 20, [7, 7]), (np.arange(1.0, 11), [11, 12])])
def test_an_exact_fit_forecasts_with_a_note(series, values, expected):
    model = tsdesk.fit(series(y=values), "y ~ trend()")
    assert model.forecast(2).to_numpy() == pytest.approx(np.tile(expected, (6, 1)).T)
    assert "exactly" in model.summary()["notes"][-1]
    assert np.isnan(model.summary()["AICc"])


@pytest.fixture
def dummy_data(series):
    quarters = {f"q{q + 1}": (np.arange(24) % 4 == q) * 1.0 for q in range(4)}
    return series("QS", y=np.random.default_rng(1).normal(size=24), zero=np.zeros(24), **quarters)


def test_redundant_terms_are_dropped_and_named(dummy_data):
    model = tsdesk.fit(dummy_data, "y ~ q1 + q2 + q3 + q4 + zero")
    assert model.notes == (
        "q4 was dropped because it duplicates (Intercept), q1, q2 and q3.",
        "zero was dropped because it is zero in every fitted row.",
    )
    future = pd.DataFrame({"q1": [0], "q2": 0, "q3": 0, "q4": 1, "zero": 0})
    assert model.forecast(1, future)["mean"].item() == pytest.approx(dummy_data.frame["y"].iloc[3::4].mean())


@pytest.mark.parametrize(
    ("overrides", "cell"), [({"zero": [0, 1]}, "zero in 2006 Q2"), ({"q4": [0, 1]}, "q4 in 2006 Q2")]
)
def test_future_values_that_break_collinearity_raise_user_error(dummy_data, overrides, cell):
    future = pd.DataFrame({"q1": [1, 0], "q2": [0, 1], "q3": 0, "q4": 0, "zero": 0} | overrides)
    with pytest.raises(tsdesk.Error, match=cell):
        tsdesk.fit(dummy_data, "y ~ q1 + q2 + q3 + q4 + zero").forecast(2, future)


def test_effects_that_sum_to_zero_are_all_reported(series):
    data = series("QS", y=np.random.default_rng(8).normal(size=40))
    means = data.frame["y"].to_numpy().reshape(-1, 4).mean(axis=0)
    terms = tsdesk.fit(data, 'y ~ season(coding = "sum")').summary()["coefficients"]
    assert [term["estimate"] for term in terms.values()] == pytest.approx([means.mean(), *(means - means.mean())])


def test_too_few_rows_raise_user_error(series):
    with pytest.raises(tsdesk.Error, match=r"at least 14 rows.*there are 10"):
        tsdesk.fit(series(y=np.arange(10.0) ** 2), "y ~ trend() + season()")


def test_a_missing_k_is_chosen_by_aicc(series):
    time = np.arange(240)
    y = 3 * np.sin(2 * np.pi * 3 * time / 12) + np.random.default_rng(2).normal(size=240)
    data = series(y=y)
    scores = {k: tsdesk.fit(data, f"y ~ fourier(K = {k})").summary()["AICc"] for k in range(1, 7)}
    best = min(scores, key=scores.get)
    assert best >= 3
    assert tsdesk.fit(data, "y ~ fourier()").summary()["spec"] == f"TSLM(y ~ fourier(K = {best}))"


@pytest.mark.parametrize("spec", ["y ~ trend() + x", "y ~ lag(y) + x", "RW(y ~ drift())"])
def test_intervals_have_nominal_coverage(series, spec):
    rng = np.random.default_rng(3)
    hits = []
    for _ in range(400):
        x, noise = rng.normal(size=(2, 63))
        y = {"trend": 0.1 * np.arange(63) + x + noise, "RW": np.cumsum(0.3 + noise)}.get(
            "trend" if "trend" in spec else spec[:2], np.convolve(x + noise, 0.6 ** np.arange(63))[:63]
        )
        band = tsdesk.fit(series(y=y[:60], x=x[:60]), spec).forecast(3, pd.DataFrame({"x": x[60:]})).iloc[-1]
        hits.append((band.lo80 <= y[-1] <= band.hi80, band.lo95 <= y[-1] <= band.hi95))
    # Three standard errors of 400 trials.
    assert np.all(np.abs(np.mean(hits, axis=0) - (0.8, 0.95)) < (0.06, 0.033))


def test_large_predictor_offset_preserves_intervals_and_robust_errors(series):
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    centred, shifted = (tsdesk.fit(series(y=y, x=x + origin), "y ~ x") for origin in (0, 1e8))
    assert shifted.forecast(1, {"x": 1e8 + 1}).to_numpy() == pytest.approx(
        centred.forecast(1, {"x": 1}).to_numpy(), rel=1e-5
    )
    errors = [tsdesk.details(model, "HC3").frame["std_error"]["x"] for model in (centred, shifted)]
    assert errors[1] == pytest.approx(errors[0], rel=1e-5)


def test_fourier_order_is_limited_by_history_length(series):
    data = series("D", y=100 + np.random.default_rng(0).normal(size=120).cumsum())
    with pytest.raises(tsdesk.Error, match=r"only 120 of the period's 365\.25 days, so K can be at most 1\."):
        tsdesk.fit(data, 'y ~ fourier(period = "year", K = 3)')
    assert tsdesk.fit(data, 'y ~ fourier(period = "year")').notes == ("AICc chose K = 1.",)


def test_jointly_near_singular_columns_are_dropped(series):
    # Each is a new direction less all those before it, so the inverse doubles with every column.
    directions = np.linalg.qr(np.random.default_rng(0).normal(size=(90, 61)))[0]
    x = directions[:, :60] @ (np.eye(60) - np.triu(np.ones((60, 60)), 1))
    model = registry.fit(series(y=directions[:, 60], **{f"x{index}": x[:, index] for index in range(60)}), "y ~ 0 + .")
    assert model.aliased_columns and np.linalg.cond(x[:, model.estimated_indices]) < 1e14
