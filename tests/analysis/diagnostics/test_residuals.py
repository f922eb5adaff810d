import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.signal import lfilter
from statsmodels.stats.diagnostic import acorr_breusch_godfrey, acorr_ljungbox

import tsdesk
from tsdesk.analysis.diagnostics.diagnosis import diagnose_model
from tsdesk.models import registry
from tsdesk.stats import regression
from tsdesk.stats.autocorrelation import compute_correlogram
from tsdesk.stats.residual_tests import Alternative, SkipReason, run_ljung_box_test

US_SPEC = "TSLM(Consumption ~ Income + Production + Savings + Unemployment)"
CASES = json.loads((Path(__file__).parents[2] / "data" / "models.json").read_text(encoding="utf-8"))


def test_statistics_match_r(dataset, reference):
    _, breusch_godfrey, durbin_watson, breusch_pagan, _ = diagnose_model(
        registry.fit(dataset("us_change"), US_SPEC)
    ).tests
    expected = reference("diagnostics")["us_tslm"]
    for result, key in ((breusch_godfrey, "breusch_godfrey_order_8"), (breusch_pagan, "breusch_pagan")):
        assert {"statistic": result.statistic, "p_value": result.p_value} == pytest.approx(expected[key], rel=1e-7)
    assert durbin_watson.statistic == pytest.approx(expected["durbin_watson"], rel=1e-8)


def compute_arma_distance(fit, case):
    terms = list(fit.summary()["coefficients"].items())[: fit.arma_parameter_count]
    return max((abs(term["estimate"] - case["coefficients"][name]["estimate"]) for name, term in terms), default=0)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_ljung_box_matches_fable(dataset, series, case):
    data = dataset(case["data"].removesuffix(".csv"))
    if case["data"] == "google_2015.csv":
        # fable drops market holidays, which tsdesk keeps as missing values.
        data = series("D", Close=data.frame["Close"].dropna().to_numpy())
    fit = registry.fit(data, case.get("pinned_spec") or case["spec"])
    expected = case["ljung_box"]
    result = diagnose_model(fit, lags=expected["lag"]).tests[0]
    assert (result.lags, result.degrees_of_freedom) == (14, 14 - expected["dof"])
    if fit.spec.family != "ARIMA":
        assert (result.statistic, result.p_value) == pytest.approx(
            (expected["statistic"], expected["p_value"]), abs=1e-6
        )
    elif fit.log_lik > case["log_lik"] and compute_arma_distance(fit, case) > 0.05:
        # A higher local maximum of the likelihood than fable's has different residuals.
        assert result.is_significant == (expected["p_value"] < 0.05)
    else:
        # fable counts the start-up rows of a differenced model, whose residuals are next to zero.
        startup_count = fit.order[1] + fit.seasonal_order[1] * fit.period
        assert np.isnan(fit.innovations[:startup_count]).all()
        fable_equivalent = run_ljung_box_test(
            compute_correlogram(np.append(np.zeros(startup_count), fit.innovations[startup_count:]), 1),
            14,
            expected["dof"],
        )
        assert fable_equivalent.statistic == pytest.approx(expected["statistic"], rel=0.03 if startup_count else 0.005)
        assert result.statistic == pytest.approx(expected["statistic"], rel=0.08 if startup_count else 0.005)


@pytest.mark.parametrize(
    ("name", "spec", "expected"),
    [
        ("us_change", "Consumption ~ Income", (8, 8)),
        ("air_passengers", "ARIMA(log(Passengers) ~ pdq(0,1,1) + PDQ(0,1,1))", (24, 22)),
        ("insurance", "Quotes ~ TVadverts", (8, 8)),
        ("aus_airpassengers", "NAIVE(Passengers)", (9, 9)),
    ],
)
def test_default_lags_and_degrees_of_freedom(dataset, name, spec, expected):
    result = diagnose_model(registry.fit(dataset(name), spec)).tests[0]
    assert (result.lags, result.degrees_of_freedom) == expected


def test_custom_lags_and_degrees_of_freedom(dataset):
    fit = registry.fit(dataset("us_change"), US_SPEC)
    expected = acorr_ljungbox(fit.residuals, [30], model_df=4).iloc[0]
    result = diagnose_model(fit, lags=30, parameter_count=4).tests[0]
    assert (result.statistic, result.p_value) == pytest.approx(tuple(expected))
    assert diagnose_model(fit, lags=3, parameter_count=3).tests[0].skip_reason is SkipReason.TOO_FEW_LAGS
    for lags in (500, 0, 2.5, "8"):
        with pytest.raises(tsdesk.Error) as raised:
            diagnose_model(fit, lags=lags)
        assert raised.value.code == "invalid_lags"


def test_breusch_godfrey_preserves_missing_rows(dataset):
    fit = registry.fit(dataset("us_change_gaps"), "Consumption ~ Income + Savings")
    observed_mask, zero_filled = np.isfinite(fit.residuals), np.nan_to_num(fit.residuals)
    lags = np.column_stack([np.append(np.zeros(k), zero_filled[:-k]) for k in range(1, 9)])
    expected = (
        observed_mask.sum()
        * sm.OLS(zero_filled[observed_mask], np.hstack((fit.build_matrix(), lags))[observed_mask]).fit().rsquared
    )
    without_missing_rows = acorr_breusch_godfrey(
        sm.OLS(fit.actual[observed_mask], fit.build_matrix()[observed_mask]).fit(), 8, result_object=True
    )[0]
    assert diagnose_model(fit).tests[1].statistic == pytest.approx(expected)
    assert expected != pytest.approx(without_missing_rows, rel=0.01)


def test_jarque_bera_matches_scipy(dataset):
    fit = registry.fit(dataset("us_change"), US_SPEC)
    result = diagnose_model(fit).tests[4]
    assert (result.statistic, result.p_value) == pytest.approx(tuple(stats.jarque_bera(fit.residuals)))
    assert result.alternative is Alternative.HEAVY_TAILS


def test_rejection_rates_are_near_nominal(series):
    rng = np.random.default_rng(4)
    data = series(y=rng.normal(size=100), x=rng.normal(size=100).cumsum())
    fits = (
        registry.fit(data.replace_frame(data.frame.assign(y=y)), "y ~ x + trend()") for y in rng.normal(size=(200, 100))
    )
    rates = np.mean([[result.is_significant for result in diagnose_model(fit).tests] for fit in fits], axis=0)
    assert (rates < 0.1).all() and rates.mean() > 0.02


def test_long_series_reports_sample_size(series, monkeypatch):
    monkeypatch.setattr(regression, "MAX_AUXILIARY_CELLS", 6000)
    rng = np.random.default_rng(6)
    x, noise = rng.normal(size=(2, 4000))
    independent, autocorrelated = (
        diagnose_model(registry.fit(series("D", y=x + errors, x=x), "y ~ x")).tests[1]
        for errors in (noise, lfilter([1], [1, -0.5], noise))
    )
    assert 0 < autocorrelated.sample_size < 4000
    assert autocorrelated.is_significant and not independent.is_significant


def test_inapplicable_tests_are_skipped(dataset):
    arima = diagnose_model(registry.fit(dataset("us_change"), "ARIMA(Consumption ~ Income + pdq(1,0,2) + PDQ(0,0,0))"))
    assert [result.is_available for result in arima.tests] == [True, False, False, True, True]
    assert arima.regression.run_tests()[0].is_significant and not arima.tests[0].is_significant
    dynamic = diagnose_model(registry.fit(dataset("us_change"), "Consumption ~ lag(Consumption)"))
    assert dynamic.tests[1].is_available and dynamic.tests[2].skip_reason is SkipReason.DYNAMIC_MODEL
    assert dynamic.regression is None
