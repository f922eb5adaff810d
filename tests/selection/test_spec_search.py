import numpy as np
import pytest

import tsdesk
from tsdesk import search
from tsdesk.errors import Failure
from tsdesk.formula.parser import parse
from tsdesk.selection.spec_search.columns import find_usable_columns
from tsdesk.selection.spec_search.search import SpecSearch


def test_small_predictor_grid_is_searched_exhaustively(dataset):
    results = search(dataset("us_change"), "TSLM(Consumption ~ Income)", "predictors")
    assert len(results) == 16
    assert results.index[0] == "Income + Production + Savings + Unemployment"
    assert results["AICc"].iloc[0] == pytest.approx(105.76, abs=0.005)
    assert results.index[-1] == "No predictors"


def test_large_predictor_grid_is_searched_stepwise(series):
    rng = np.random.default_rng(0)
    x = {f"x{index}": rng.normal(size=200) for index in range(20)}
    results = search(series(y=3 * x["x4"] - 2 * x["x11"] + x["x19"] + rng.normal(size=200), **x), "y ~ x0 + trend()")
    assert len(results) < 200
    assert {"x4", "x11", "x19"} <= set(results.index[0].split(" + "))
    assert results["spec"].iloc[0].endswith("+ trend())")


def test_lags_are_ranked_on_common_rows(dataset):
    results = search(dataset("insurance"), "ARIMA(Quotes ~ TVadverts + pdq(d = 0))", "lags")
    assert results["spec"].iloc[0] == "ARIMA(Quotes ~ lag(TVadverts, 0:1) + pdq(d = 0))"


def test_max_lag_is_selected_per_predictor(series):
    rng = np.random.default_rng(1)
    a, b, kind = rng.normal(size=300), rng.normal(size=300), rng.choice(["p", "q"], 300)
    data = series("QS", y=np.roll(a, 3) + b + np.roll(b, 1) + 0.1 * rng.normal(size=300), a=a, b=b, kind=kind)
    results = search(data, "y ~ lag(a, 2) + kind + b", "lags")
    assert results["spec"].iloc[0] == "TSLM(y ~ lag(a, 2:3) + kind + lag(b, 0:1))"


def test_fourier_order_is_selected_per_period(series):
    t = np.arange(1500)
    y = np.sin(4 * np.pi * t / 7) + np.cos(18 * np.pi * t / 365.25) + np.sin(8 * np.pi * t / 365.25)
    data = series("D", y=y + np.random.default_rng(3).normal(0, 0.3, 1500))
    results = search(data, 'y ~ fourier(period = "week") + fourier(period = "year", K = 2)', "fourier")
    assert results["delta"]["K = 2 and 9"] < 2
    assert len(results) < 60


def test_fourier_terms_replace_seasonal_orders(dataset):
    results = search(dataset("aus_cafe"), "ARIMA(log(Turnover))", "fourier")
    assert len(results) == 6
    assert results["spec"]["K = 1"] == "ARIMA(log(Turnover) ~ fourier(K = 1) + PDQ(0, 0, 0))"
    assert results.index[0] in ("K = 5", "K = 6")


def test_transforms_are_ranked_on_response_scale(series, dataset):
    results = search(dataset("air_passengers"), "Passengers ~ trend() + season()", "transform")
    assert results["AICc"]["Logarithm"] < results["AICc"]["No transform"]
    line = series(y=100 + 5 * np.arange(80) + np.random.default_rng(0).normal(size=80))
    assert search(line, "y ~ trend()", "transform").index[0] == "No transform"


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        ("predictors", "no_predictors"),
        ("lags", "no_numeric_predictors"),
        ("transform", "negative_response"),
        ("x", "invalid_argument"),
    ],
)
def test_empty_search_space_raises_error(series, kind, code):
    with pytest.raises(tsdesk.Error) as raised:
        search(series(y=np.arange(-5.0, 30)), "y ~ trend()", kind)
    assert raised.value.code == code


def test_near_duplicates_identifiers_and_sparse_columns_are_unusable(series):
    rng = np.random.default_rng(2)
    walk = 100 + rng.normal(size=203).cumsum()
    y, sparse = walk[1:201], np.where(np.arange(200) % 2, np.nan, rng.normal(size=200))
    columns = {"open": walk[:200], "high": y + rng.uniform(0, 1, 200), "leader": walk[3:], "sparse": sparse}
    data = series(
        y=y, **columns, volume=rng.normal(size=200), label=[f"n{index}" for index in range(200)], same=np.ones(200)
    )
    assert find_usable_columns(data, "y") == {"leader": 1, "volume": 0}


def test_search_limits_pending_fits_and_matches_inline_result(dataset, manual_executor):
    data, spec = dataset("us_change"), parse("TSLM(Consumption ~ Income)")
    spec_search = SpecSearch(data, spec, "predictors")
    for finished_count in range(16):
        spec_search.request_fits(manual_executor)
        assert spec_search.remaining_count == 16 - finished_count
        assert len(manual_executor.pending_keys) == min(2, 16 - finished_count)
        manual_executor.finish_tasks(1)
    spec_search.request_fits(manual_executor)
    assert spec_search.remaining_count == 0
    assert spec_search.frame.equals(search(data, spec))


def test_interrupted_fit_stops_search(dataset, manual_executor):
    spec_search = SpecSearch(dataset("us_change"), parse("TSLM(Consumption ~ Income)"), "predictors")
    spec_search.request_fits(manual_executor)
    manual_executor.finish_tasks(1, Failure("Cancelled", is_interrupted=True))
    spec_search.request_fits(manual_executor)
    assert spec_search.is_stopped
    assert not spec_search.results
