import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import lognorm

import tsdesk

PREDICTORS = "Income + Production + Savings + Unemployment"


def rank_specs(data, *specs):
    return tsdesk.rank({spec: tsdesk.fit(data, spec) for spec in specs})


def test_least_squares_and_arima_share_one_scale(dataset):
    tslm, arima = f"Consumption ~ {PREDICTORS}", f"ARIMA(Consumption ~ 0 + {PREDICTORS} + pdq(0,1,2) + PDQ(0,0,0))"
    table = rank_specs(dataset("us_change"), arima, tslm)
    assert list(table.index) == [tslm, arima]
    assert list(table["AICc"]) == pytest.approx([106.00, 108.86], abs=0.01)
    assert table["weight"].iloc[0] == pytest.approx(1 / (1 + np.exp(-2.86 / 2)), abs=0.002)
    assert table.attrs["common_rows"] == "1970 Q2 to 2019 Q2 (197 rows)"


def test_lags_are_scored_on_the_same_rows(dataset, reference):
    specs = [case["pinned_spec"] for case in reference("models") if case["id"].startswith("insurance_lag")]
    # The expected figures are for these orders with an intercept, which fable's search leaves out at two lags.
    specs = [spec.replace("~ 0 +", "~ 1 +") for spec in specs]
    table = rank_specs(dataset("insurance"), *specs)
    assert list(table.loc[specs, "AICc"]) == pytest.approx([66.04, 62.07, 66.53, 65.46], abs=0.02)


def test_a_log_model_is_scored_in_the_responses_units(dataset):
    y = dataset("souvenirs").frame["Sales"].to_numpy()
    density = lognorm.logpdf(y, np.log(y).std(), scale=np.exp(np.log(y).mean())).sum()
    assert rank_specs(dataset("souvenirs"), "MEAN(log(Sales))")["AICc"].item() == pytest.approx(
        -2 * density + 4 + 12 / 81
    )


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([1e-6, 0.3, 1e9]))
def test_units_do_not_change_the_order(series, seed, unit):
    y = np.exp(np.random.default_rng(seed).normal(0.01, 0.1, 48).cumsum())
    specs = ("y ~ trend()", "log(y) ~ trend()", "sqrt(y) ~ trend()", "NAIVE(y)", "SNAIVE(log(y))", "y ~ lag(y)")
    assert rank_specs(series(y=y * unit), *specs)["delta"].to_dict() == pytest.approx(
        rank_specs(series(y=y), *specs)["delta"].to_dict(), abs=1e-6
    )


def test_model_without_aicc_ranks_last_with_a_reason(series):
    table = rank_specs(series(y=[1.0, 3, 2, 5, 4]), "y ~ trend(degree = 2)", "MEAN(y)")
    assert list(table.index) == ["MEAN(y)", "y ~ trend(degree = 2)"]
    assert table["note"].iloc[1] == "It has 4 parameters for 5 rows, so it has no AICc."


def test_different_responses_or_values_are_never_ranked_together(dataset, series):
    with pytest.raises(tsdesk.Error, match="Consumption and Income"):
        rank_specs(dataset("us_change"), "MEAN(Consumption)", "MEAN(Income)")
    y = np.random.default_rng(0).normal(size=20)
    with pytest.raises(tsdesk.Error, match="different values of y"):
        tsdesk.rank({"a": tsdesk.fit(series(y=y), "MEAN(y)"), "b": tsdesk.fit(series(y=2 * y), "MEAN(y)")})
