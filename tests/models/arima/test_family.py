"""ARIMA on degenerate input, and the coverage of its intervals."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsdesk
from tsdesk.api import Model
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.error_process import apply_ar_filter


def generate_noise(row_count, seed=0):
    return np.random.default_rng(seed).normal(size=row_count)


def join_notes(model):
    return " ".join(model.summary()["notes"])


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([7.0] * 20, [7, 7]),
        ([0.0] * 20, [0, 0]),
        ([0.1] * 40, [0.1, 0.1]),
        (np.arange(1.0, 11), [11, 12]),
        (np.arange(1, 61) * 0.1, [6.1, 6.2]),
        ([1, 2, np.nan, 4, 5, 6, np.nan, 8], [9, 10]),
        (np.arange(1.0, 31) ** 2, [961, 1024]),
        ([3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8] * 4, [3, 1]),
    ],
)
def test_an_exact_pattern_is_continued_with_a_note(series, y, expected):
    model = registry.fit(series(y=y), "ARIMA(y)")
    for column, values in Model(model).forecast(2).items():
        assert list(values) == pytest.approx(expected, abs=1e-8), column
    assert "exactly" in join_notes(model)


def test_lagged_predictor_reads_history(series):
    x = np.array([1.0, 4, 2, 8, 3, 7, 6, 5])
    model = tsdesk.fit(series(y=np.r_[np.nan, 2 * x[:-1]], x=x), "ARIMA(y ~ lag(x))")
    assert list(model.forecast(2, pd.DataFrame({"x": [0, 0]}))["mean"]) == pytest.approx([10, 0], abs=1e-9)


def test_lag_beyond_the_horizon_requires_no_future_values(series):
    x = generate_noise(60)
    model = tsdesk.fit(series(y=3 * np.roll(x, 3) + 0.01 * generate_noise(60, 1), x=x), "ARIMA(y ~ lag(x, 3))")
    assert list(model.forecast(2)["mean"]) == pytest.approx(3 * x[-3:-1], abs=0.03)


def test_scenario_columns_may_come_in_any_order(dataset):
    model = tsdesk.fit(dataset("us_change"), "ARIMA(Consumption ~ Income + Savings)")
    future = pd.DataFrame({"Income": [1.0, 2.0], "Savings": [5.0, -5.0]})
    assert model.forecast(2, future[["Savings", "Income"]]).equals(model.forecast(2, future))


@pytest.mark.parametrize(("step", "rows"), [("MS", 10), ("MS", 24), ("W-MON", 95)])
def test_short_history_gives_a_nonseasonal_model_with_a_note(series, step, rows):
    model = registry.fit(series(step, y=50 + generate_noise(rows)), "ARIMA(y)")
    assert model.seasonal_order == (0, 0, 0)
    assert model.arma_parameter_count <= 3
    assert "No season could be estimated" in join_notes(model)


@settings(max_examples=150)
@given(
    y=st.lists(st.sampled_from([0.0, 0.0, 1.0, 2.5, -40.0, 1e6, np.nan]), min_size=3, max_size=30),
    terms=st.sampled_from(["1", "0", "trend()", "season()", "pdq(d = 2)", "PDQ(D = 1)", "pdq(2, 0, 2) + PDQ(1, 0, 1)"]),
)
def test_short_series_gives_finite_forecast_or_user_error(series, y, terms):
    try:
        forecast = tsdesk.fit(series("QS", y=[1.0, *y]), f"ARIMA(y ~ {terms})").forecast(5)
    except tsdesk.Error:
        return
    assert np.isfinite(forecast.to_numpy()).all()
    assert (forecast["lo95"] <= forecast["hi95"]).all()


def test_too_few_rows_error_states_the_counts(series):
    with pytest.raises(tsdesk.Error, match=r"at least 16 rows.* are 14"):
        tsdesk.fit(series(y=generate_noise(14)), "ARIMA(y ~ pdq(0, 1, 1) + PDQ(0, 1, 1))")


def test_start_up_and_missing_rows_stay_aligned_and_are_not_scored(dataset):
    frame = dataset("air_passengers").frame.copy()
    frame.iloc[[0, 5, 70]] = np.nan
    model = registry.fit(
        dataset("air_passengers").replace_frame(frame), "ARIMA(log(Passengers) ~ pdq(0,1,1) + PDQ(0,1,1))"
    )
    # June 1950 is the first June that is known, so it too has nothing to be differenced against.
    unscored = [*range(14), 17, 70]
    for values in (model.innovations, model.fitted, model.log_density):
        assert list(np.flatnonzero(np.isnan(values))) == unscored
    assert model.nobs == 144 - 3 - 13


@pytest.mark.parametrize("missing_rows", [[], [2, 30, 31]])
def test_seasonal_dummies_are_dropped_under_a_seasonal_difference(dataset, missing_rows):
    data = dataset("aus_beer")
    frame = data.frame.copy()
    frame.iloc[missing_rows] = np.nan
    with_dummies, without = (
        registry.fit(data.replace_frame(frame), f"ARIMA(Beer ~ {terms}pdq(0, 0, 1) + PDQ(0, 1, 1))")
        for terms in ("season() + ", "")
    )
    assert len(with_dummies.aliased_columns) == 3
    assert "was dropped because differencing already removes it" in join_notes(with_dummies)
    assert Model(with_dummies).forecast(8).to_numpy() == pytest.approx(Model(without).forecast(8).to_numpy())


def test_redundant_columns_are_named_with_what_they_duplicate(series):
    quarters = {f"q{quarter + 1}": (np.arange(60) % 4 == quarter) * 1.0 for quarter in range(4)}
    data = series("QS", y=10 + quarters["q1"] + generate_noise(60), never=np.zeros(60), **quarters)
    model = tsdesk.fit(data, "ARIMA(y ~ q1 + q2 + q3 + q4 + never)")
    assert "q4 was dropped because it duplicates intercept, q1, q2 and q3." in model.notes
    assert "never was dropped because it is zero in every fitted row." in model.notes
    future = pd.DataFrame({name: values[:2] for name, values in quarters.items()} | {"never": [0, 1]})
    with pytest.raises(tsdesk.Error, match="never in 2015 Q2"):
        model.forecast(2, future)


def test_a_trend_and_a_drift_are_not_both_estimated(dataset):
    data = dataset("aus_airpassengers")
    assert registry.fit(data, "ARIMA(Passengers ~ trend() + pdq(0, 1, 0))").coefficients.names == ("trend()",)
    model = registry.fit(data, "ARIMA(Passengers ~ 1 + trend() + pdq(0, 1, 0))")
    assert "after differencing it duplicates drift" in join_notes(model)
    assert model.coefficients.estimates == pytest.approx([np.diff(model.actual).mean()])


def test_unseen_category_raises_user_error(dataset):
    model = tsdesk.fit(dataset("vic_elec_daily"), "ARIMA(Demand ~ Day_Type + pdq(1, 0, 0) + PDQ(0, 0, 0))")
    with pytest.raises(tsdesk.Error, match=r"Day_Type.*2015-01-02"):
        model.forecast(2, pd.DataFrame({"Day_Type": ["Holiday", "Strike"]}))


def test_term_and_transform_validation_applies_to_arima(series):
    data = series("D", y=np.r_[0.0, 9 + generate_noise(50)])
    with pytest.raises(tsdesk.Error, match=r"2000-01-01.*log1p"):
        tsdesk.fit(data, "ARIMA(log(y))")
    with pytest.raises(tsdesk.Error, match='period = "year"'):
        tsdesk.fit(data, "ARIMA(y ~ fourier(K = 4))")


@pytest.mark.parametrize("terms", ["PDQ(0, 1, 1, period = 365)", 'PDQ(period = "year")'])
def test_long_period_error_suggests_valid_fourier_terms(series, terms):
    data = series("D", y=generate_noise(1200))
    with pytest.raises(tsdesk.Error, match="too long") as error:
        tsdesk.fit(data, f"ARIMA(y ~ {terms})")
    suggested_terms = str(error.value).split("instead: ")[1].rstrip(".")
    assert len(registry.fit(data, f"ARIMA(y ~ {suggested_terms})").design.columns) == 10


def test_missing_value_cost_limit_raises_user_error(series):
    y = np.where(np.arange(60_000) % 100 == 50, np.nan, generate_noise(60_000))
    with pytest.raises(tsdesk.Error, match=r"600 blank rows.*fourier"):
        tsdesk.fit(series("h", y=y), "ARIMA(y ~ PDQ(0, 1, 1, period = 168))")


def test_a_long_default_season_is_left_out_with_a_note(series):
    assert "fourier(period = 288" in join_notes(registry.fit(series("5min", y=generate_noise(900)), "ARIMA(y)"))


def test_seasonal_orders_need_a_season(dataset):
    with pytest.raises(tsdesk.Error, match="period above 1"):
        tsdesk.fit(dataset("aus_airpassengers"), "ARIMA(Passengers ~ PDQ(1, 0, 0))")


@pytest.mark.parametrize("terms", ["", " ~ pdq(0, 1, 1) + PDQ(0, 1, 1)", " ~ pdq(0, 2, 1) + PDQ(0, 1, 1)"])
def test_unobserved_season_does_not_affect_other_seasons(series, terms):
    y = np.tile([5.0, np.nan, 9, 2, 7, 20, 3], 30) + 0.2 * generate_noise(210)
    model = registry.fit(series("D", y=y), f"ARIMA(y{terms})")
    assert "The season of 2000-01-02 is always blank" in join_notes(model)
    assert model.nobs == 180 - 6 - model.order[1]
    forecast = Model(model).forecast(7)
    assert forecast["mean"].to_numpy() == pytest.approx([5, 7, 9, 2, 7, 20, 3], abs=1.5)
    assert (forecast["hi95"] < 25).all()


def test_stated_orders_on_the_unit_circle_are_fitted_with_a_warning(series):
    model = registry.fit(series(y=generate_noise(200)), "ARIMA(y ~ 0 + pdq(0, 1, 1) + PDQ(0, 0, 0))")
    assert model.coefficients.estimates == pytest.approx([-1], abs=0.01)
    assert "unit circle" in join_notes(model)


def test_fit_round_trips_through_pickle(dataset):
    model = registry.fit(dataset("aus_beer"), "ARIMA(Beer)")
    assert Model(pickle.loads(pickle.dumps(model))).forecast(4).equals(Model(model).forecast(4))


@pytest.mark.parametrize(
    ("terms", "ar", "ma"),
    [
        ("1 + x + pdq(1, 0, 1) + PDQ(0, 0, 0)", [0.6], [0.3]),
        ("1 + x + pdq(0, 1, 1) + PDQ(0, 0, 0)", [1.0], [-0.4]),
        ("0 + x + pdq(0, 0, 0) + PDQ(0, 1, 1)", [0, 0, 0, 1.0], [0, 0, 0, -0.5]),
    ],
)
def test_intervals_have_nominal_coverage(series, terms, ar, ma):
    row_count, horizon, run_count = 120, 8, 400
    generator, template = (
        np.random.default_rng(0),
        series("QS", y=generate_noise(row_count), x=generate_noise(row_count)),
    )
    covered_counts = np.zeros((2, horizon))
    for _ in range(run_count):
        x, shocks = generator.normal(size=(2, row_count + horizon))
        y = 2 * x + apply_ar_filter(np.array(ar), np.convolve(shocks, [1, *ma]), row_count + horizon)
        history = np.where(np.isin(np.arange(row_count), (50, row_count - 2)), np.nan, y[:row_count])
        model = registry.fit(
            template.replace_frame(template.frame.assign(y=history, x=x[:row_count])), f"ARIMA(y ~ {terms})"
        )
        forecast = predict_horizon(model, horizon, {"x": x[row_count:]})
        covered_counts += [
            (low <= y[row_count:]) & (y[row_count:] <= high) for low, high in map(forecast.compute_interval, (80, 95))
        ]
    assert covered_counts.mean(axis=1) / run_count == pytest.approx([0.8, 0.95], abs=0.025)
    assert covered_counts[:, 0] / run_count == pytest.approx([0.8, 0.95], abs=0.05)
