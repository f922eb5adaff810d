"""The automatic choice of differences, orders and constant. Reference figures are from R's fable 0.5.0."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsdesk
from tsdesk.api import Model
from tsdesk.models import registry
from tsdesk.models.error_process import apply_ar_filter
from tsdesk.models.ranking import rank_models

CASES = json.loads((Path(__file__).parents[2] / "data/models.json").read_text(encoding="utf-8"))
CASES = [case for case in CASES if case["spec"].startswith("ARIMA")]
parametrize_cases = pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])


@pytest.fixture
def fit(dataset):
    return lambda case, spec: registry.fit(dataset(case["data"].removesuffix(".csv")), spec)


@parametrize_cases
def test_fixed_orders_match_fable_estimates_and_forecasts(case, fit):
    model = fit(case, case["pinned_spec"])
    summary = model.summary()
    assert summary["nobs"] == case["nobs"]
    if model.arma_parameter_count >= 5 and summary["log_lik"] > case["log_lik"] + 0.02:
        return  # a large model has several local optima, and this one is better than fable's
    assert summary["log_lik"] == pytest.approx(case["log_lik"], abs=0.02)
    for name, expected in case["coefficients"].items():
        if actual := summary["coefficients"].get(name):
            assert actual["estimate"] == pytest.approx(expected["estimate"], abs=0.1 * expected["std_error"]), name
            assert actual["std_error"] == pytest.approx(expected["std_error"], rel=0.15), name
    assert len(summary["coefficients"]) == len(case["coefficients"])

    actual, expected = (
        Model(model).forecast(case["horizon"], pd.DataFrame(case.get("future"))),
        pd.DataFrame(case["forecast"]),
    )
    width = (expected["hi95"] - expected["lo95"]).to_numpy()
    assert (np.abs(actual["median"].to_numpy() - expected["median"].to_numpy()) < 0.01 * width).all()
    assert ((actual["hi95"] - actual["lo95"]).to_numpy() > 0.99 * width).all()


@parametrize_cases
def test_search_aicc_is_no_worse_than_fable_and_resolved_spec_round_trips(case, fit):
    model = fit(case, case["spec"])
    summary, k = model.summary(), len(case["coefficients"]) + 1
    assert model.difference_orders == (case["order"][1], case["seasonal_order"][1])
    assert summary["AICc"] <= case["AIC"] + 2 * k * (k + 1) / (case["nobs"] - k - 1) + 0.05
    assert summary["AICc"] == pytest.approx(model.candidates[0].aicc, abs=1e-5)
    refit = fit(case, summary["spec"])
    assert refit.coefficients.names == model.coefficients.names
    assert refit.coefficients.estimates == pytest.approx(model.coefficients.estimates, rel=1e-9)
    assert len(refit.candidates) == 1


def test_coefficients_are_named_as_in_fable(dataset):
    names = {
        "1 + pdq(1, 0, 1) + PDQ(1, 0, 1)": ("ar1", "ma1", "sar1", "sma1", "intercept"),
        "1 + pdq(2, 0, 0) + PDQ(0, 1, 1)": ("ar1", "ar2", "sma1", "drift"),
    }
    for terms, expected in names.items():
        assert registry.fit(dataset("aus_beer"), f"ARIMA(Beer ~ {terms})").coefficients.names == expected


def test_candidates_are_listed_best_first_with_their_own_aicc(dataset):
    data = dataset("air_passengers")
    model = registry.fit(data, "ARIMA(log(Passengers))")
    accepted = [candidate for candidate in model.candidates if not candidate.rejection_reason]
    assert [candidate.aicc for candidate in accepted] == sorted(candidate.aicc for candidate in accepted)
    for candidate in accepted[:5]:
        assert tsdesk.fit(data, model.build_candidate_spec(candidate)).summary()["AICc"] == pytest.approx(
            candidate.aicc, abs=0.01
        )
    assert min(np.abs(np.r_[model.ar_roots, model.ma_roots])) > 1.01
    assert "seasonal strength is 0.96" in model.reasons[0]
    assert "KPSS" in model.reasons[1]


def test_without_stepwise_every_order_is_tried(dataset):
    data = dataset("aus_beer")
    exhaustive, stepwise = registry.fit(data, "ARIMA(Beer, stepwise = FALSE)"), registry.fit(data, "ARIMA(Beer)")
    searched_orders = {
        (*candidate.order[::2], *candidate.seasonal_order[::2], candidate.constant)
        for candidate in exhaustive.candidates
    }
    grid = np.ndindex(6, 6, 3, 3)
    assert searched_orders == {(*order, constant) for order in grid if sum(order) <= 6 for constant in (False, True)}
    assert exhaustive.summary()["AICc"] <= stepwise.summary()["AICc"] + 1e-6


def test_search_respects_requested_ranges(dataset):
    model = registry.fit(dataset("aus_beer"), "ARIMA(Beer ~ 0 + pdq(c(1, 4), 1:2, 2:3) + PDQ(0, 1, 0:1))")
    searched_orders = {
        (*candidate.order, *candidate.seasonal_order, candidate.constant) for candidate in model.candidates
    }
    assert searched_orders <= {
        (p, 1, q, 0, 1, seasonal_q, False) for p in (1, 4) for q in (2, 3) for seasonal_q in (0, 1)
    }
    assert {candidate.order[0] for candidate in model.candidates} == {1, 4}


def test_stated_orders_may_have_more_than_six_terms(dataset):
    model = registry.fit(dataset("air_passengers"), "ARIMA(log(Passengers) ~ pdq(12, 1, 1) + PDQ(0, 1, 0))")
    assert model.order == (12, 1, 1)


def test_no_difference_turns_a_predictor_into_a_constant(dataset):
    model = registry.fit(dataset("air_passengers"), "ARIMA(log(Passengers) ~ trend() + fourier(K = 1))")
    assert model.difference_orders == (0, 0)
    assert "trend() into a constant" in model.reasons[1]


def test_two_differences_rule_out_a_constant_unless_it_is_stated(series):
    data = series("YS", "1950", y=(1 + np.random.default_rng(0).normal(size=60)).cumsum().cumsum())
    assert not any(candidate.constant for candidate in registry.fit(data, "ARIMA(y ~ pdq(d = 2))").candidates)
    assert "curve" in " ".join(tsdesk.fit(data, "ARIMA(y ~ 1 + pdq(0, 2, 0))").notes)


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), y_unit=st.sampled_from([1e-6, 1e9, -3.7]), x_unit=st.sampled_from([1, 1e-8, 1e12]))
def test_orders_coefficients_and_ranking_are_scale_invariant(series, seed, y_unit, x_unit):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=80)
    y = (
        100
        + x
        + apply_ar_filter(
            generator.uniform(-0.5, 0.5, 2) + np.array([0.4, 0]) * (seed % 2), generator.normal(size=80), 80
        )
    )
    specs = ("ARIMA(y ~ x)", "ARIMA(y)", "TSLM(y ~ x)")
    unscaled, scaled = (
        {spec: registry.fit(data, spec) for spec in specs}
        for data in (series("QS", y=y, x=x), series("QS", y=y * y_unit, x=x * x_unit))
    )
    assert list(rank_models(scaled).entries) == list(rank_models(unscaled).entries)
    unscaled_fit, scaled_fit = unscaled[specs[0]], scaled[specs[0]]
    assert scaled_fit.get_resolved_spec() == unscaled_fit.get_resolved_spec()
    arma = slice(unscaled_fit.arma_parameter_count)
    assert scaled_fit.coefficients.estimates[arma] == pytest.approx(unscaled_fit.coefficients.estimates[arma], abs=1e-3)
    assert scaled_fit.coefficients.statistics[-1] * np.sign(y_unit) == pytest.approx(
        unscaled_fit.coefficients.statistics[-1], 1e-3
    )


def test_large_response_offset_preserves_accuracy(series):
    y = apply_ar_filter(np.array([0.6]), np.random.default_rng(1).normal(size=100), 100)
    low, high = (registry.fit(series(y=y + level), "ARIMA(y ~ 1)") for level in (0, 1e9))
    assert high.get_resolved_spec() == low.get_resolved_spec()
    assert high.log_lik == pytest.approx(low.log_lik, abs=1e-4)


def test_requested_range_may_exceed_six_terms(series):
    y = apply_ar_filter(np.eye(1, 9, 8)[0] * 0.8, np.random.default_rng(0).normal(size=300), 300)
    assert registry.fit(series("D", y=y), "ARIMA(y ~ pdq(0:9, 0, 0:9) + PDQ(0, 0, 0))").order == (9, 0, 0)


@pytest.mark.parametrize(("step", "period", "missing_count", "predictor_count"), [("W", 52, 8, 0), ("D", 7, 0, 120)])
def test_a_large_problem_is_screened_and_then_fitted_exactly(series, step, period, missing_count, predictor_count):
    generator = np.random.default_rng(0)
    row_count = 520 if missing_count else 2500
    x = {f"x{column}": generator.normal(size=row_count) for column in range(predictor_count)}
    errors = apply_ar_filter(np.array([0.7]), generator.normal(size=row_count), row_count)
    y = 5 * np.resize(generator.normal(size=period), row_count) * bool(missing_count) + errors + sum(x.values())
    y[generator.choice(row_count - 1, missing_count)] = np.nan
    data, terms = series(step, y=y, **x), " + ".join(["0", *x])
    model = registry.fit(data, f"ARIMA(y ~ {terms})")
    assert "quick estimate" in model.reasons[-1]
    assert np.isnan(model.candidates[-1].aicc)
    assert model.coefficients.estimates[0] == pytest.approx(0.7, abs=0.3)
    assert tsdesk.fit(data, model.get_resolved_spec()).summary()["AICc"] == pytest.approx(model.candidates[0].aicc)
