"""GAM through the public interface: recovery of simulated effects, coverage and edge cases."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.signal import lfilter

import tsdesk
from tsdesk.forecasting import aggregation
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon


def build_frame(frequency, y, start="2015-01-05", **columns):
    return pd.DataFrame({"date": pd.date_range(start, periods=len(y), freq=frequency), "y": y, **columns})


def fit_model(frame, spec, **options):
    return registry.fit(tsdesk.read(frame, **options), spec)


def simulate_errors(random, row_count, coefficient=0.6):
    return lfilter([1], [1, -coefficient], random.normal(size=row_count + 50))[50:]


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def daily_frame(random):
    x, noise = random.uniform(0, 30, 500), random.normal(size=500)
    kind = random.choice(["a", "b", "c"], 500)
    y = 100 + 0.1 * (x - 18) ** 2 + 6 * (kind == "b") + 8 * (np.arange(500) % 7 == 5) + simulate_errors(random, 500)
    return build_frame("D", y, x=x, noise=noise, kind=kind)


def test_curve_and_category_are_recovered_and_noise_is_shrunk(daily_frame):
    model = fit_model(daily_frame, "GAM(y ~ x + noise + kind)")
    curve = model.effect_curves[0]
    expected = 0.1 * ((curve.x - 18) ** 2 - (curve.median - 18) ** 2)
    assert curve.weights @ model.beta == pytest.approx(expected, abs=1.5)
    estimates = {name: row["estimate"] for name, row in model.coefficients.to_dict().items()}
    assert [estimates[name] for name in ("kind[b]", "kind[c]", "noise")] == pytest.approx([6, 0, 0], abs=0.6)
    assert estimates["x"] == pytest.approx(0.2 * (daily_frame["x"].mean() - 18), abs=0.1)
    term_edf = model.summary()["term_edf"]
    assert term_edf["x, curve"] > 4 > 2.5 > term_edf["noise, curve"]
    assert model.summary()["edf"] == pytest.approx(sum(term_edf.values()) + 1, abs=0.01)


def test_details_describe_a_curve_by_its_shape(daily_frame):
    table = tsdesk.details(tsdesk.fit(tsdesk.read(daily_frame), "GAM(y ~ x + kind)")).frame
    assert list(table.index) == ["(Intercept)", "x", "kind[b]", "kind[c]"]
    assert table.loc["x", "reading"].startswith("As x rises from")


def test_linear_gam_approaches_least_squares(random):
    x = random.normal(size=(300, 2))
    frame = build_frame("MS", 5 + x @ [2, -1] + random.normal(size=300), "1990", a=x[:, 0], b=x[:, 1])
    model = fit_model(frame, 'GAM(y ~ I(a) + I(b), shapes = "none", autocorrelation = FALSE)')
    expected = sm.OLS(frame["y"], sm.add_constant(x)).fit()
    assert model.coefficients.estimates == pytest.approx(expected.params, rel=0.01)
    assert model.coefficients.std_errors == pytest.approx(expected.bse, rel=0.01)
    assert model.summary()["AICc"] == pytest.approx(-2 * expected.llf + 8 + 40 / 295, abs=0.05)


def test_log_density_is_normal_in_the_response_units(daily_frame):
    model = fit_model(daily_frame, "GAM(log(y) ~ x)")
    rows = slice(len(model.error_process.ar), None)
    std_dev = np.sqrt(np.mean(model.innovations**2))
    expected = stats.lognorm.logpdf(daily_frame["y"].to_numpy()[rows], std_dev, scale=model.fitted[rows])
    assert model.log_density[rows] == pytest.approx(expected)


def test_aicc_ranks_gam_above_a_straight_line_only_for_a_curve(daily_frame, random):
    straight = daily_frame.assign(y=daily_frame["x"] + random.normal(size=500))
    for frame, expected in ((daily_frame, "gam"), (straight, "line")):
        data = tsdesk.read(frame)
        models = {"gam": tsdesk.fit(data, "GAM(y ~ x)"), "line": tsdesk.fit(data, "y ~ x")}
        assert tsdesk.rank(models).index[0] == expected


@pytest.mark.parametrize(
    "spec",
    [
        "GAM(y ~ x + kind)",
        "GAM(sqrt(y) ~ spline(x) + season() + trend() + lag(sqrt(y)))",
        "GAM(y ~ x * kind, smoothness = 5, delays = FALSE)",
    ],
)
def test_resolved_spec_and_pickle_reproduce_the_forecast(daily_frame, spec):
    future = {"x": np.array([3.0, 25, 40]), "kind": np.array(["a", "b", "c"])}
    model = fit_model(daily_frame, spec)
    expected = predict_horizon(model, 3, future).compute_interval(95)
    for other in (fit_model(daily_frame, str(model.get_resolved_spec())), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(predict_horizon(other, 3, future).compute_interval(95), expected, rtol=1e-10)


def test_stated_terms_and_arguments_replace_automatic_terms(daily_frame):
    def list_terms(spec):
        return list(fit_model(daily_frame, spec).term_degrees_of_freedom)

    assert list_terms('GAM(y ~ I(x), shapes = "trend")') == ["I(x)", "trend", "trend changes"]
    assert list_terms('GAM(y ~ x, shapes = "none", delays = FALSE)') == ["x", "x, curve"]
    assert not {"weekday", "trend changes", "x, curve"} & {*list_terms("GAM(y ~ spline(x) + season() + trend())")}
    assert not any("×" in name for name in list_terms("GAM(y ~ x, interactions = FALSE)"))
    edf = [fit_model(daily_frame, f"GAM(y ~ x, smoothness = {value})").summary()["edf"] for value in (0.1, 1, 100)]
    assert edf == sorted(edf, reverse=True)


@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_forecast_does_not_depend_on_units(daily_frame, factor):
    scaled = daily_frame.assign(y=daily_frame["y"] * factor, x=daily_frame["x"] / factor)
    expected = predict_horizon(fit_model(daily_frame, "GAM(y ~ x)"), 5, {"x": np.full(5, 25.0)})
    actual = predict_horizon(fit_model(scaled, "GAM(y ~ x)"), 5, {"x": np.full(5, 25 / factor)})
    assert actual.compute_quantile(0.9) / factor == pytest.approx(expected.compute_quantile(0.9), rel=1e-6)


def test_future_matrix_continues_the_history(random):
    frame = build_frame("h", random.normal(size=1500), x=np.cumsum(random.normal(size=1500)))
    model = fit_model(frame, "GAM(y ~ x)")
    future = model.design.build_future_matrix(model.data, 1400, 100, {"x": frame["x"].to_numpy()[1400:]})
    np.testing.assert_allclose(future, model.build_matrix()[1400:, 1:], atol=1e-7)


def test_components_sum_to_the_response_and_the_forecast(daily_frame):
    model = tsdesk.fit(tsdesk.read(daily_frame), "GAM(y ~ x * kind)")
    future = {"x": 25.0, "kind": "b"}
    parts = tsdesk.components(model, 7, future).parts
    expected = [*daily_frame["y"], *model.forecast(7, future)["median"]]
    assert sum(part.values for part in parts) == pytest.approx(expected)


def test_holiday_flag_gets_the_weekend_profile_but_a_promotion_does_not(random):
    times = pd.date_range("2021-01-04", periods=24 * 105, freq="h")
    days = np.arange(len(times)) // 24
    holiday, promotion = np.isin(days, [9, 31, 58, 100]), np.isin(days, [2, 15, 24, 38, 45, 66, 72, 80, 102])
    is_workday = (times.day_of_week < 5) & ~holiday
    mean = 50 + 40 * is_workday * np.exp(-(((times.hour.to_numpy() - 9) / 2) ** 2)) + 15 * promotion
    frame = build_frame("h", mean + random.normal(size=len(mean)), times[0], a=holiday * 1, b=promotion * 1)
    model = fit_model(frame[:-168], "GAM(y ~ a + b)")
    forecast = predict_horizon(model, 168, {name: frame[name].to_numpy()[-168:] for name in "ab"})
    assert forecast.median == pytest.approx(mean[-168:], abs=2.5)
    assert {"a, adjacent days", "b, delayed"} <= {*model.term_degrees_of_freedom}
    estimates = model.coefficients.estimates[1:]
    assert estimates == pytest.approx([-40 * 2 * np.pi**0.5 / 24, 15], abs=0.6)


@pytest.mark.parametrize(
    ("frequency", "row_count", "is_peak"),
    [
        ("D", 400, lambda times: times.day == 1),
        ("D", 400, lambda times: times.is_month_end),
        ("7D", 260, lambda times: times.isocalendar().week.to_numpy() == 51),
    ],
)
def test_calendar_peak_is_forecast(random, frequency, row_count, is_peak):
    times = pd.date_range("2018-01-01", periods=row_count + 60, freq=frequency)
    mean = np.where(is_peak(times), 300.0, 100.0)
    frame = build_frame(frequency, (mean * random.lognormal(0, 0.04, len(mean)))[:row_count], times[0])
    assert predict_horizon(fit_model(frame, "GAM(log(y))"), 60).median == pytest.approx(mean[row_count:], rel=0.08)


@pytest.mark.parametrize(
    ("frequency", "period"),
    [("15min", 96), ("h", 24), ("D", 7), ("B", 5), ("7D", 365.25 / 7), ("MS", 12), ("QS", 4), ("6MS", 2)],
)
def test_season_is_forecast_at_each_frequency_with_missing_values(random, frequency, period):
    row_count = max(int(8 * period), 60)
    mean = 100 + 20 * np.cos(2 * np.pi * np.arange(row_count + 12) / period)
    y = mean[:row_count] + random.normal(size=row_count)
    y[1:-1][random.random(row_count - 2) < 0.15] = np.nan
    forecast = predict_horizon(fit_model(build_frame(frequency, y), "GAM(y)"), 12)
    assert forecast.median == pytest.approx(mean[row_count:], abs=3)


@pytest.mark.parametrize(("marker", "period_count"), [("P", 13), ("P", 12), ("Q", 4)])
def test_season_follows_fiscal_periods(random, marker, period_count):
    labels = [f"FY{year} {marker}{part + 1}" for year in range(2010, 2020) for part in range(period_count)]
    profile = 100 + 40 * (np.arange(period_count) == 2)
    frame = pd.DataFrame({"period": labels, "y": np.tile(profile, 10) + random.normal(size=len(labels))})
    assert predict_horizon(fit_model(frame, "GAM(y)", fiscal_year_end="June"), period_count).median == pytest.approx(
        profile, abs=3
    )


def test_one_extreme_value_changes_neither_the_forecast_nor_its_interval(random):
    y = 300 + 200 * np.sin(np.arange(720) * np.pi / 12) + random.normal(0, 10, 720)
    clean = predict_horizon(fit_model(build_frame("h", y), "GAM(sqrt(y))"), 24)
    y[500] = 50_000
    forecast = predict_horizon(fit_model(build_frame("h", y), "GAM(sqrt(y))"), 24)
    for probability in (0.025, 0.5, 0.975):
        assert forecast.compute_quantile(probability) == pytest.approx(clean.compute_quantile(probability), abs=25)


def test_more_predictors_than_rows(random):
    columns = {f"x{index}": random.normal(size=60) for index in range(80)}
    model = fit_model(build_frame("MS", 100 + 8 * columns["x3"] + random.normal(size=60), **columns), "GAM(y ~ .)")
    estimates = model.coefficients.estimates[1:]
    assert estimates[3] == pytest.approx(8, abs=1.5)
    assert np.abs(np.delete(estimates, 3)).max() < 1


@pytest.mark.parametrize(("y", "expected"), [([7.0] * 20, [7, 7]), (np.arange(1.0, 11), [11, 12])])
def test_exact_series_is_continued_with_a_note(y, expected):
    model = fit_model(build_frame("MS", y), "GAM(y)")
    assert predict_horizon(model, 2).mean == pytest.approx(expected)
    assert "fits the data exactly" in model.notes[0]


def test_three_rows_give_a_finite_interval_around_their_range():
    low, high = predict_horizon(fit_model(build_frame("YS", [10.0, 14, 11]), "GAM(y)"), 2).compute_interval(95)
    assert (low < 10).all() and (high > 14).all() and (high < 50).all()


def test_constant_predictor_is_dropped_and_cannot_be_changed(daily_frame):
    model = fit_model(daily_frame.assign(rate=2.0), "GAM(y ~ x + rate)")
    assert model.notes == ("rate was dropped because it duplicates (Intercept).",)
    with pytest.raises(tsdesk.Error, match="cannot show"):
        predict_horizon(model, 2, {"x": np.ones(2), "rate": np.full(2, 3.0)})


@pytest.mark.parametrize(
    ("spec", "row_count", "message"),
    [
        ('GAM(y, shapes = "day")', 50, 'shapes = "day" is not possible for daily data'),
        ("GAM(y ~ 0 + x)", 50, "needs its intercept"),
        ("GAM(y, smoothness = 0)", 50, "smoothness must be a number"),
        ("GAM(y ~ lag(x, 2))", 4, "at least 3 rows"),
    ],
)
def test_invalid_spec_is_refused(daily_frame, spec, row_count, message):
    with pytest.raises(tsdesk.Error, match=message):
        fit_model(daily_frame[:row_count], spec)


def test_replayed_origins_are_near_a_refit(daily_frame):
    model = fit_model(daily_frame, "GAM(y ~ x + kind)")
    future = {name: daily_frame[name].to_numpy()[470:480] for name in ("x", "kind")}
    expected = predict_horizon(fit_model(daily_frame[:470], "GAM(y ~ x + kind)"), 10, future).median
    forecasts = model.replay_origins([470, 5], 10)
    assert forecasts[0] == pytest.approx(expected, abs=0.5)
    assert np.isnan(forecasts[1]).all()


def test_closed_form_total_agrees_with_simulated_paths(random):
    y = 100 + simulate_errors(random, 1000, 0.9) * (1 + 3 * (np.arange(1000) % 24 > 12))
    forecast = fit_model(build_frame("h", y), "GAM(y, allow_negative = TRUE)")
    forecast = predict_horizon(forecast, 24)
    paths = forecast.simulate_paths(40_000)
    assert np.quantile(paths, 0.9, axis=0) == pytest.approx(forecast.compute_quantile(0.9), abs=0.25)
    total = aggregation.aggregate_forecast(forecast, np.array([[0, 24]]))
    assert total.compute_quantile(0.9)[0] == pytest.approx(np.quantile(paths.sum(axis=1), 0.9), abs=3)


@pytest.mark.parametrize(("frequency", "row_count", "coefficient"), [("D", 200, 0.7), ("MS", 60, 0.5), ("YS", 20, 1.0)])
def test_intervals_cover_single_periods_and_totals(frequency, row_count, coefficient):
    period_hits, total_hits = [], []
    for seed in range(80):
        random = np.random.default_rng(seed)
        x = random.normal(size=row_count + 6)
        y = 100 + 2 * x + simulate_errors(random, row_count + 6, coefficient)
        model = fit_model(build_frame(frequency, y[:-6], "2001", x=x[:-6]), "GAM(y ~ x)")
        forecast = predict_horizon(model, 6, {"x": x[-6:]})
        low, high = forecast.compute_interval(95)
        period_hits += [*((low <= y[-6:]) & (y[-6:] <= high))]
        low, high = np.quantile(forecast.simulate_paths(1000).sum(axis=1), [0.025, 0.975])
        total_hits.append(low <= y[-6:].sum() <= high)
    assert 0.92 <= np.mean(period_hits) <= 0.995
    assert np.mean(total_hits) >= 0.88


def test_effect_is_linear_beyond_the_observed_range(random):
    x = simulate_errors(random, 1000, 0.95)
    model = fit_model(build_frame("h", 100 + x**2 + random.normal(size=1000), x=x), "GAM(y ~ x)")
    medians = [model.build_future_matrix(200, {"x": np.full(200, value)})[-1] @ model.beta for value in (50, 100, 150)]
    assert medians[2] - medians[1] == pytest.approx(medians[1] - medians[0], rel=1e-6)


def test_working_day_effect_is_that_of_a_weekday_holiday(random):
    days = np.arange(300)
    is_workday = (days % 7 < 5) & (days % 23 != 3)
    is_workday[40] = True  # a Saturday
    frame = build_frame("D", 100 + 30 * is_workday + random.normal(size=300), workday=is_workday * 1)
    assert fit_model(frame, "GAM(y ~ workday)").coefficients.estimates[1] == pytest.approx(30, abs=2)
