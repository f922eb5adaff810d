import numpy as np
import pytest
import statsmodels.api as sm

import tsdesk
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.presentation.text.model_details import build_model_details

US = "TSLM(Consumption ~ Income + Production + Savings + Unemployment)"


@pytest.mark.parametrize(("errors", "key"), [("HC3", "std_error_HC3"), ("Newey-West", "std_error_newey_west_lag_4")])
def test_robust_errors_match_r(dataset, reference, errors, key):
    table = build_model_details(registry.fit(dataset("us_change"), US), errors).frame
    assert table["std_error"].to_dict() == pytest.approx(reference("diagnostics")["us_tslm"][key], rel=1e-7)
    assert table["statistic"].to_numpy() == pytest.approx((table["estimate"] / table["std_error"]).to_numpy())


def test_variance_inflation_matches_r(dataset, reference):
    result = build_model_details(registry.fit(dataset("us_change"), US))
    assert result.inference.vif == pytest.approx(reference("diagnostics")["us_tslm"]["vif"], rel=1e-8)
    assert result.collinearity_warning == ""


def test_collinearity_warning_requires_distinct_predictors(series):
    a, noise, y = np.random.default_rng(0).normal(size=(3, 60))
    data = series(y=y, a=a + 20, b=a + 0.05 * noise)
    assert build_model_details(registry.fit(data, "y ~ a + b")).collinearity_warning.startswith(
        "a and b move closely together"
    )
    squared = build_model_details(registry.fit(data, "y ~ a + I(a^2)"))
    assert squared.inference.vif["a"] > 100 and squared.collinearity_warning == ""


def test_newey_west_lags_count_missing_rows(dataset):
    fit = registry.fit(dataset("us_change_gaps"), "Consumption ~ Income")
    rows = np.flatnonzero(np.isfinite(fit.residuals))
    x, u = fit.build_matrix()[rows], fit.residuals[rows]
    weights = np.maximum(1 - np.abs(rows[:, None] - rows) / 7, 0)
    covariance = np.linalg.pinv(x) @ (weights * np.outer(u, u)) @ np.linalg.pinv(x).T
    assert build_model_details(fit, "newey-west", 6).terms.coefficients.covariance == pytest.approx(covariance)


@pytest.mark.parametrize("errors", ["HC3", "Newey-West"])
def test_robust_error_at_leverage_one_uses_model_variance(dataset, errors):
    fit = registry.fit(dataset("us_change"), 'Consumption ~ Income + spike("1980 Q2")')
    assert build_model_details(fit, errors).frame["std_error"].iloc[-1] == pytest.approx(
        fit.coefficients.std_errors[-1], rel=0.05
    )


def test_distributed_lag_total_matches_statsmodels(dataset):
    fit = registry.fit(dataset("insurance"), "Quotes ~ TVadverts + lag(TVadverts, 1:2)")
    expected = sm.OLS(fit.actual, fit.build_matrix(), missing="drop").fit().t_test([0, 1, 1, 1])
    total = build_model_details(fit).frame.loc["Total: TVadverts"]
    assert (total["estimate"], total["std_error"]) == pytest.approx((expected.effect.item(), expected.sd.item()))
    assert total["reading"].startswith("For a lasting rise of 1 in TVadverts, Quotes is ")
    assert total["reading"].endswith("higher after 2 months.")


def test_long_run_effect_equals_forecast_limit(dataset):
    fit = registry.fit(dataset("us_change"), "Consumption ~ lag(Consumption) + lag(Income, 0:1)")
    low, high = (predict_horizon(fit, 200, {"Income": np.full(200, level)}).mean[-1] for level in (0.0, 1.0))
    assert build_model_details(fit).frame.loc["Total: Income, long run", "estimate"] == pytest.approx(high - low)


def test_unlagged_terms_have_no_total(dataset):
    fit = registry.fit(
        dataset("aus_cafe"), "Turnover ~ trend() + trading_days() + season() + fourier(period = 60, K = 2)"
    )
    assert build_model_details(fit).totals.interpretations == ()


def test_sum_coding_reports_all_levels(dataset):
    first, second = (
        build_model_details(
            registry.fit(dataset("aus_beer"), f'Beer ~ trend() + season(coding = "sum", baseline = "{baseline}")')
        ).frame
        for baseline in ("Q4", "Q1")
    )
    assert first["estimate"].filter(like="season").sum() == pytest.approx(0, abs=1e-9)
    for field in ("estimate", "std_error"):
        assert first[field].to_dict() == pytest.approx(second[field].to_dict())


def test_unsupported_standard_error_kind_raises(dataset):
    with pytest.raises(tsdesk.Error, check=lambda error: error.code == "robust_errors_unavailable"):
        build_model_details(registry.fit(dataset("aus_beer"), "SNAIVE(Beer)"), "HC3")
    with pytest.raises(tsdesk.Error, match="Use classical, HC3 or Newey-West"):
        build_model_details(registry.fit(dataset("aus_beer"), "MEAN(Beer)"), "white")


@pytest.mark.parametrize(("name", "spec"), [("insurance", "ARIMA(Quotes ~ TVadverts)"), ("aus_beer", "ETS(Beer)")])
def test_refitted_candidate_has_listed_aicc(dataset, name, spec):
    fit = registry.fit(dataset(name), spec)
    best = [candidate for candidate in fit.get_search().candidates if not candidate.rejection_reason][:4]
    assert best[0].is_selected and best[0].aicc == pytest.approx(fit.summary()["AICc"])
    for candidate in best:
        assert tsdesk.fit(fit.data, candidate.spec).summary()["AICc"] == pytest.approx(candidate.aicc, abs=0.05)


def test_combination_lists_its_members(dataset):
    fit = registry.fit(dataset("aus_beer"), "(SNAIVE(Beer) + MEAN(Beer)) / 2")
    assert [str(member.spec) for member in fit.get_search().candidates] == ["SNAIVE(Beer)", "MEAN(Beer)"]
    assert fit.members[0].get_search() is None
