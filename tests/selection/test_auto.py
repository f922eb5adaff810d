from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.api import Model
from tsdesk.formula.parser import parse
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.presentation.text.recommendation import describe_recommendation
from tsdesk.selection.auto.baseline import SelectionRule
from tsdesk.selection.auto.candidates import list_univariate_candidates
from tsdesk.selection.auto.challenges import ChallengeOutcome, ChallengeRunner
from tsdesk.selection.auto.features import CandidateSpec, extract_features
from tsdesk.selection.auto.recommend import recommend_model
from tsdesk.selection.spec_search.columns import find_usable_columns


def generate_noise(row_count, seed=0):
    return np.random.default_rng(seed).normal(size=row_count)


def assert_finite_and_ordered(forecast):
    values = forecast[["lo95", "lo80", "median", "hi80", "hi95"]].to_numpy()
    assert np.isfinite(forecast.to_numpy()).all()
    assert (np.diff(values, axis=1) >= -1e-9).all()


@pytest.mark.parametrize(
    ("step", "row_count", "periods"),
    [
        ("YS", 30, ()),
        ("QS", 40, (4,)),
        ("MS", 72, (12,)),
        ("W-MON", 200, (365.25 / 7,)),
        ("B", 150, (5,)),
        ("D", 800, (7, 365.25)),
        ("h", 600, (24, 168)),
        ("30min", 1100, (48, 336)),
    ],
)
def test_seasonality_is_forecast_at_every_frequency(series, step, row_count, periods):
    horizon = round(max(periods, default=4))
    time = np.arange(row_count + horizon)
    signal = 100 + 2 * time / row_count + sum(10 * np.sin(2 * np.pi * time / period) for period in periods)
    data = series(step, y=signal[:row_count] + generate_noise(row_count))
    recommendation = recommend_model(data, "y", horizon)
    forecast = Model(recommendation.fit).forecast(horizon)
    assert_finite_and_ordered(forecast)
    assert np.abs(forecast["mean"] - signal[row_count:]).mean() < 1.5
    assert 5 <= len(recommendation.candidates) <= 10
    for candidate in recommendation.candidates:
        assert parse(str(candidate.spec)) == candidate.spec
    assert tsdesk.fit(data, str(recommendation.chosen.spec)).forecast(horizon).equals(forecast)


EDGE_CASES = {
    **{f"{count} rows": 10 + generate_noise(count) for count in (2, 3, 4, 5, 6, 7, 11, 13, 24, 25)},
    "zeros": np.random.default_rng(1).poisson(0.4, 60).astype(float),
    "one sale": np.where(np.arange(40) == 17, 5.0, 0.0),
    "a few zeros": np.maximum(3 + 2 * generate_noise(60), 0),
    "negative": -50 + generate_noise(60).cumsum(),
    "missing values": np.where(np.random.default_rng(2).random(80) < 0.3, np.nan, 20 + generate_noise(80)),
    "a season always missing": np.where(np.arange(80) % 12 == 5, np.nan, 20 + 5 * np.sin(np.arange(80) * np.pi / 6)),
    "falling to zero": np.linspace(100, 2, 50) + generate_noise(50) / 2,
    "a step": np.repeat([1.0, 1000.0], 20),
    "tiny": 1e-9 * (10 + generate_noise(50)),
    "huge": 1e14 + 1e6 * generate_noise(50),
    "doubling": 2.0 ** np.arange(30),
}


@pytest.mark.parametrize("kind", EDGE_CASES)
def test_edge_cases_get_finite_ordered_forecast(series, kind):
    y = EDGE_CASES[kind]
    forecast = tsdesk.auto(series(y=y), "y", 18).forecast(18)
    assert_finite_and_ordered(forecast)
    assert np.nanmin(y) < 0 or forecast["mean"].min() >= 0


@pytest.mark.parametrize(
    ("y", "expected"),
    [([7] * 20, [7, 7]), ([0] * 5, [0, 0]), (range(1, 11), [11, 12]), (range(40), [40, 41]), ([3, 9, 4] * 12, [3, 9])],
)
def test_exact_fit_is_extrapolated(series, y, expected):
    fit = tsdesk.auto(series(y=np.array(y, dtype=float)), "y", 2)
    assert fit.forecast(2)["mean"].to_numpy() == pytest.approx(expected)
    assert recommend_model(series(y=np.array(y, dtype=float)), "y", 2).rule is SelectionRule.EXACT_FIT


def test_recommendation_is_scale_invariant(dataset):
    data = dataset("aus_beer")
    plain, scaled = (tsdesk.auto(item, "Beer", 8) for item in (data, data.replace_frame(data.frame * 1e9)))
    assert scaled.summary()["spec"] == plain.summary()["spec"]
    assert scaled.forecast(8).to_numpy() == pytest.approx(plain.forecast(8).to_numpy() * 1e9, rel=1e-4)


def test_recommendation_beats_seasonal_naive_on_real_series(dataset):
    for name, column in (("air_passengers", "Passengers"), ("aus_cafe", "Turnover")):
        data = dataset(name)
        training_data, actual = data.take_first_rows(len(data.frame) - 24), data.frame[column].to_numpy()[-24:]
        fits = recommend_model(training_data, column, 24).fit, registry.fit(training_data, f"SNAIVE({column})")
        recommended_mae, benchmark_mae = (np.abs(predict_horizon(fit, 24).mean - actual).mean() for fit in fits)
        assert recommended_mae < 0.75 * benchmark_mae


def test_true_predictors_and_lags_are_found_among_noise(series):
    recovered_count = 0
    for seed in range(4):
        x = {name: generate_noise(120, 10 * seed + index) for index, name in enumerate(["a", "b c", "d", "e", "f"])}
        y = 50 + 2 * x["a"] - 1.5 * np.roll(x["b c"], 2) + generate_noise(120, 100 + seed)
        spec = tsdesk.auto(series(y=y, **x), "y", 6).spec
        recovered_count += [str(term) for term in spec.terms] == ["a", "lag(`b c`, 2)"]
    assert recovered_count >= 3


def test_recommended_regression_forecasts_with_or_without_future_values(series):
    x = generate_noise(100, 1)
    fit = tsdesk.auto(series(y=20 + 3 * np.roll(x, 1) + generate_noise(100, 2), x=x), "y", 4)
    projected, conditional = fit.forecast(4), fit.forecast(4, pd.DataFrame({"x": [1.0, 1, 1, 1]}))
    assert conditional["mean"].to_numpy()[1:] == pytest.approx(23, abs=0.6)
    assert projected["mean"].iloc[0] == pytest.approx(conditional["mean"].iloc[0])
    assert (projected["hi95"] - projected["lo95"]).iloc[-1] > 2 * (conditional["hi95"] - conditional["lo95"]).iloc[-1]


def test_challenge_errors_equal_default_backtest(dataset):
    recommendation = recommend_model(dataset("insurance"), "Quotes", 3)
    mae = tsdesk.backtest(dataset("insurance"), dict(recommendation.candidates[-2:]), 3).frame["MAE"]
    (challenge,) = recommendation.challenges
    assert (challenge.ex_ante_mae, challenge.baseline_mae) == pytest.approx((mae["Dynamic regression"], mae["Average"]))
    assert f"{mae['Dynamic regression']:.2f} if projected, {mae['Average']:.2f} without it" in describe_recommendation(
        recommendation
    )


def test_independent_random_walks_are_not_selected(series):
    for seed in range(4):
        walks = {name: 100 + generate_noise(150, 10 * seed + index).cumsum() for index, name in enumerate("yabcd")}
        assert not tsdesk.auto(series(**walks), "y", 12).spec.columns


def test_near_duplicates_are_used_only_if_known_in_advance(series):
    close = 100 + generate_noise(251).cumsum()
    half_range = np.abs(generate_noise(250, 1)) / 3
    data = series("B", Open=close[:-1], High=close[1:] + half_range, Low=close[1:] - half_range[::-1], Close=close[1:])
    assert not any(candidate.spec.columns for candidate in recommend_model(data, "Close", 10).candidates)
    assert tsdesk.auto(replace(data, known_predictors=frozenset({"High"})), "Close", 10).spec.columns == ("High",)


def test_rescaled_response_is_rejected_as_leakage(series):
    units = 100 + generate_noise(120).cumsum()
    recommendation = recommend_model(series(revenue=37 * units + generate_noise(120, 1), units=units), "revenue", 12)
    assert not recommendation.chosen.spec.columns
    assert recommendation.challenges[0].outcome is ChallengeOutcome.BETTER_ONLY_EX_POST


def test_summands_of_response_are_rejected_as_leakage(series):
    costs, profit = 50 + generate_noise(60, 1), 10 + generate_noise(60, 2)
    recommendation = recommend_model(series(revenue=costs + profit, costs=costs, profit=profit), "revenue", 6)
    assert not recommendation.chosen.spec.columns
    assert recommendation.challenges[0].ex_post_mae == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("response", ["Open", "Close"])
def test_share_price_uses_only_lagged_columns(dataset, response):
    recommendation = recommend_model(dataset("import/yahoo_trading_days_null_row"), response, 12)
    assert all(str(term).startswith("lag(") for term in recommendation.candidates[-2].spec.terms)
    assert not recommendation.fit.get_required_steps(1)


def test_predictor_with_future_rows_is_used(series):
    price = 10 + generate_noise(84, 4)
    sales = np.append(200 - 8 * price[:72] + generate_noise(72, 5), np.full(12, np.nan))
    fit = tsdesk.auto(series(sales=sales, price=price), "sales", 12)
    assert fit.forecast(12)["mean"].to_numpy() == pytest.approx(200 - 8 * price[72:], abs=1.5)


def test_electricity_demand_rises_in_cold_and_in_heat(dataset):
    model = tsdesk.auto(dataset("vic_elec_daily"), "Demand", 14)
    cold, mild, hot = (
        model.forecast(1, pd.DataFrame({"Temperature": [value], "Holiday": [0.0], "Day_Type": ["Weekday"]}))[
            "mean"
        ].iloc[0]
        for value in (11.0, 22.0, 38.0)
    )
    assert cold > 1.03 * mild
    assert hot > 1.15 * mild


def test_features_of_reference_series(dataset):
    assert extract_features(dataset("air_passengers"), "Passengers").prefers_log
    assert not extract_features(dataset("us_change"), "Consumption").fourier_orders
    assert 6 <= extract_features(dataset("us_gasoline"), "Barrels").fourier_orders["year"] <= 14
    assert all(
        registry.fit(dataset("aus_cafe"), item.spec)
        for item in list_univariate_candidates(dataset("aus_cafe"), "turnover")
    )


@pytest.mark.parametrize(
    ("response", "horizon", "message"), [("Demnd", 3, "Demand"), ("Day_Type", 3, "text"), ("Demand", 0, "horizon")]
)
def test_invalid_response_or_horizon_raises_error(dataset, response, horizon, message):
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.auto(dataset("vic_elec_daily"), response, horizon)


def test_each_challenger_is_scored_against_same_baseline(series):
    x = generate_noise(60, 1)
    data = replace(
        series(y=10 + 3 * x + generate_noise(60, 2), x=x, z=generate_noise(60, 3)), known_predictors=frozenset("xz")
    )
    runner = ChallengeRunner(registry.fit(data, "MEAN(y)"), parse("NAIVE(y)"), (), 3)
    informative, misspecified = (
        runner.run_challenge(CandidateSpec(spec, parse(spec)), registry.fit(data, spec))
        for spec in ("y ~ x", "y ~ 0 + z")
    )
    assert (informative.outcome, misspecified.outcome) == (ChallengeOutcome.ACCEPTED, ChallengeOutcome.NOT_BETTER)
    assert informative.baseline_mae == misspecified.baseline_mae


def append_future_rows(y, horizon):
    return np.append(y[:-horizon], np.full(horizon, np.nan))


def test_known_predictor_is_used_on_two_years_of_weekly_data(series):
    price = np.exp(0.2 * generate_noise(123, 1))
    sales = 500 * price**-2 * np.exp(0.2 * np.sin(np.arange(123) / 8.3) + 0.05 * generate_noise(123, 2))
    recommendation = recommend_model(series("W-THU", sales=append_future_rows(sales, 13), price=price), "sales", 13)
    assert (recommendation.rule, recommendation.challenges) == (SelectionRule.KNOWN_PREDICTORS, ())
    assert predict_horizon(recommendation.fit, 13).median == pytest.approx(sales[-13:], rel=0.25)


def test_distant_lag_of_known_predictor_is_found(series):
    adverts = generate_noise(90, 1)
    sales = 100 + 5 * np.roll(adverts, 4) + generate_noise(90, 2)
    model = tsdesk.auto(series(sales=append_future_rows(sales, 6), adverts=adverts), "sales", 6)
    assert [str(term) for term in model.spec.terms] == ["adverts", "lag(adverts, 4)"]
    assert np.abs(model.forecast(6)["mean"] - sales[-6:]).mean() < 1.5


def test_challenge_survives_baseline_that_fails_at_early_origins(series):
    x = generate_noise(28, 1)
    data = replace(series(y=50 + 5 * x + generate_noise(28, 2), x=x), known_predictors=frozenset("x"))
    runner = ChallengeRunner(registry.fit(data, 'ETS(y ~ season("A"))'), parse("BSM(y)"), (), 6)
    challenge = runner.run_challenge(CandidateSpec("Regression", parse("y ~ x")), registry.fit(data, "y ~ x"))
    assert challenge.outcome is ChallengeOutcome.ACCEPTED


def test_heat_wave_peak_is_forecast_from_half_hourly_temperatures(dataset):
    data = dataset("vic_elec_half_hourly")
    stop = data.get_row_index("2014-01-20")
    frame = data.frame.iloc[stop - 20_000 : stop]
    training_data = data.replace_frame(frame.assign(Demand=append_future_rows(frame["Demand"], 336)))
    forecast = tsdesk.auto(training_data, "Demand", 336).forecast(336)
    assert forecast["mean"].max() == pytest.approx(9345, rel=0.08)


def test_working_day_flag_is_used_without_future_values(series):
    dates = pd.date_range("2021-01-01", periods=420)
    is_working_day = (dates.day_of_week < 5) & (np.random.default_rng(0).random(420) > 0.03)
    y = 100 + 50 * is_working_day + generate_noise(420)
    model = tsdesk.auto(series("D", "2021-01-01", y=y, working=is_working_day.astype(float)), "y", 7)
    assert model.spec.columns == ("working",)


@pytest.mark.parametrize("day", [1, 15, -1])
def test_peak_on_one_day_of_month_is_forecast(series, day):
    dates = pd.date_range("2023-01-01", periods=270)
    signal = np.where(dates.is_month_end if day < 0 else dates.day == day, 900.0, 300.0)
    data = series("D", "2023-01-01", y=signal[:230] + 10 * generate_noise(230))
    assert tsdesk.auto(data, "y", 40).forecast(40)["mean"].to_numpy() == pytest.approx(signal[230:], rel=0.2)


def test_peak_in_one_iso_week_is_forecast_across_week_53(series):
    dates = pd.date_range("2019-01-07", periods=262, freq="W-MON")
    signal = np.where(dates.isocalendar()["week"] == 51, 2500.0, 1000.0)
    data = series("W-MON", "2019-01-07", y=signal[:248] + 20 * generate_noise(248))
    assert tsdesk.auto(data, "y", 14).forecast(14)["mean"].to_numpy() == pytest.approx(signal[248:], rel=0.15)


def test_daily_random_walk_gets_no_additive_model(series):
    assert recommend_model(series("B", y=100 + generate_noise(250).cumsum()), "y", 10).rule is SelectionRule.COMBINATION


def test_unplanned_predictor_that_helps_only_if_known_is_reported(series):
    adverts = np.where(np.random.default_rng(3).random(60) < 0.3, 100.0, 0.0)
    data = series(y=1000 + 4 * adverts + 20 * generate_noise(60), adverts=adverts)
    challenge = recommend_model(data, "y", 6).conditional_challenge
    assert challenge.projected_predictors == ("adverts",)
    assert challenge.ex_post_mae < 0.3 * challenge.baseline_mae
    planned = recommend_model(replace(data, known_predictors=frozenset({"adverts"})), "y", 6)
    assert (planned.chosen.spec.columns, planned.conditional_challenge) == (("adverts",), None)


@pytest.mark.parametrize("receipt_step", [1, 7])
def test_summed_receipt_numbers_and_row_numbers_are_not_predictors(receipt_step):
    generator = np.random.default_rng(0)
    dates = pd.Timestamp("2021") + pd.to_timedelta(np.sort(generator.integers(0, 1095, 3000)), "D")
    quantities = generator.integers(1, 5, 3000)
    columns = {"Receipt": 1000 + receipt_step * np.arange(3000), "Quantity": quantities}
    ledger = pd.DataFrame({"Date": dates, **columns, "Amount": generator.gamma(2, 30, 3000)})
    data = tsdesk.read(ledger, frequency="monthly", aggregate="sum")
    data = data.replace_frame(data.frame.assign(Row=np.arange(1.0, len(data.frame) + 1)))
    assert set(find_usable_columns(data, "Amount")) == {"Quantity", "Count"}


def test_extreme_future_predictor_is_extrapolated_linearly(series):
    adverts = np.append(5 + generate_noise(59, 1), 100)
    sales = 25 + 5 * adverts + generate_noise(60, 2)
    model = tsdesk.auto(series(sales=append_future_rows(sales, 6), adverts=adverts), "sales", 6)
    assert model.forecast(6)["mean"].to_numpy() == pytest.approx(sales[-6:], rel=0.15)


def test_note_names_predictor_with_missing_future_value(series):
    x = generate_noise(60, 1)
    data = series(y=append_future_rows(50 + 5 * x + generate_noise(60), 6), x=np.where(np.arange(60) == 57, np.nan, x))
    assert "x could not be used: look for a missing future value" in tsdesk.auto(data, "y", 6).notes[0]


def test_member_with_compounding_errors_does_not_dominate_the_interval(series):
    y = np.append(100 * np.exp(0.1 * generate_noise(8, seed=1)), 3000)
    data = series(step="YS", y=y)
    assert tsdesk.fit(data, 'ETS(y ~ trend("Ad"))').forecast(5)["hi95"].max() > 1000 * y.max()
    assert tsdesk.auto(data, "y", 5).forecast(5)["hi95"].max() < 10 * y.max()
