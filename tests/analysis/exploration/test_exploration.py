import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.stattools import acf

import tsdesk
from tsdesk.analysis.exploration.correlation import compute_autocorrelation, compute_cross_correlation, compute_scatter
from tsdesk.analysis.exploration.decomposition import decompose_column
from tsdesk.analysis.exploration.periodogram import compute_periodogram
from tsdesk.analysis.exploration.seasonal_profile import compute_seasonal_profile
from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.analysis.exploration.stationarity import Stationarity, assess_stationarity
from tsdesk.models import registry


def add_missing_values(values, fraction, seed=0):
    return np.where(np.random.default_rng(seed).random(len(values)) < fraction, np.nan, values)


def test_kpss_matches_r(dataset, series, reference):
    data, expected = dataset("google_2015"), reference("diagnostics")["google_2015"]
    # R drops market holidays, which tsdesk keeps as missing values.
    close = data.frame["Close"].dropna().to_numpy()
    results = assess_stationarity(series("YS", "1700", level=close, difference=np.append(np.nan, np.diff(close))))
    for name, result in results.items():
        assert result.kpss == pytest.approx((expected[name]["kpss_stat"], expected[name]["kpss_pvalue"]), rel=1e-8)
    assert [result.orders for result in results.values()] == [(expected["level"]["ndiffs"], 0), (0, 0)]
    assert [result.conclusion for result in results.values()] == [Stationarity.NONSTATIONARY, Stationarity.STATIONARY]
    with_holidays = assess_stationarity(data)["Close"]
    assert with_holidays.kpss.statistic == pytest.approx(expected["level"]["kpss_stat"], rel=0.05)
    assert with_holidays.orders == (1, 0)


def test_stl_strengths_match_r(dataset, reference):
    data, expected = dataset("air_passengers"), reference("diagnostics")["air_passengers"]
    components = decompose_column(data, TransformedColumn("Passengers", log=True))
    assert components.trend_strength == pytest.approx(expected["trend_strength"], abs=0.001)
    assert components.seasonal_strength == pytest.approx(expected["seasonal_strength_year"], abs=0.001)
    assert assess_stationarity(data)["Passengers"].orders[1] == expected["nsdiffs"]


def test_missing_values_do_not_distort_seasonal_component(series):
    time = np.arange(120)
    season = 10 * (time % 12 == 11) - 10 / 12
    y = 0.5 * time + season
    y[[11, 40, 59, 60, 95]] = np.nan
    assert decompose_column(series(y=y), TransformedColumn("y")).seasonal == pytest.approx(season, abs=0.5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, lambda y: y),
        ({"differences": 1}, lambda y: y.diff()),
        ({"differences": 2}, lambda y: y.diff().diff()),
        ({"seasonal": True, "differences": 1, "log": True}, lambda y: np.log(y).diff(12).diff()),
    ],
)
def test_acf_of_differences_matches_statsmodels(dataset, options, expected):
    data = dataset("air_passengers")
    result = compute_autocorrelation(data, TransformedColumn("Passengers", **options))
    assert result.acf[:24] == pytest.approx(acf(expected(data.frame["Passengers"]).dropna(), nlags=24)[1:])


def test_leading_predictor_has_positive_lag(series):
    x, noise = np.random.default_rng(2).normal(size=(2, 300))
    y = np.roll(x, 3) + 0.3 * noise
    complete = compute_cross_correlation(series(y=y, x=x), TransformedColumn("y"), TransformedColumn("x")).frame[
        "correlation"
    ]
    assert complete[3] == pytest.approx(np.sum((y[3:] - y.mean()) * (x[:-3] - x.mean())) / (300 * x.std() * y.std()))
    incomplete = compute_cross_correlation(
        series(y=add_missing_values(y, 0.2), x=add_missing_values(x, 0.2, 1)),
        TransformedColumn("y"),
        TransformedColumn("x"),
    )
    assert incomplete.frame["correlation"].idxmax() == 3 and incomplete.correlations.max() > 0.85
    assert not incomplete.is_persistent
    assert compute_cross_correlation(
        series(y=noise.cumsum(), x=x.cumsum()), TransformedColumn("y"), TransformedColumn("x")
    ).is_persistent


def test_scatter_groups_and_lags(dataset):
    data = dataset("vic_elec_daily")
    frame, result = (
        data.frame,
        compute_scatter(data, TransformedColumn("Demand"), TransformedColumn("Temperature"), 1, "Day_Type"),
    )
    assert result.correlation == pytest.approx(frame["Demand"].corr(frame["Temperature"].shift()))
    assert [result.group_names[index] for index in result.group_indices] == frame["Day_Type"].iloc[1:].tolist()
    by_season = compute_scatter(data, TransformedColumn("Demand"), TransformedColumn("Temperature"), seasonality="year")
    assert by_season.group_names[0] == "Jan to Mar"


def test_infrequent_categories_are_pooled(series):
    x = np.arange(100.0)
    result = compute_scatter(
        series(y=x**2, x=x, shop=[f"s{min(index, 20)}" for index in range(100)]),
        TransformedColumn("y"),
        TransformedColumn("x"),
        category="shop",
    )
    assert len(result.group_names) == 8 and result.group_names[-1] == "Other" and "s20" in result.group_names


def test_seasonal_profile_follows_calendar(series, dataset):
    y = np.arange(30.0)
    y[5] = np.nan
    table = compute_seasonal_profile(series(start="2000-11-01", y=y), TransformedColumn("y")).frame
    assert table.index.tolist() == ["2000", "2001", "2002", "2003"]
    assert table.loc["2001", "Jan"] == 2 and np.isnan(table.loc["2001", "Apr"]) and table.loc["2001", "May"] == 6
    data = dataset("vic_elec_half_hourly")
    by_day = data.frame["Demand"].groupby(data.frame.index.day_of_week).mean()
    assert compute_seasonal_profile(data, TransformedColumn("Demand"), "week", coarse=True).means == pytest.approx(
        by_day.to_numpy(), rel=0.005
    )


def test_daylight_saving_does_not_split_cycle():
    times = pd.date_range("2023-10-27", "2023-10-31 23:30", freq="30min", tz="Europe/London")
    data = tsdesk.read(pd.DataFrame({"time": times, "y": np.arange(len(times)) % 7.0}))
    assert compute_seasonal_profile(data, TransformedColumn("y")).cycle_count == 5


def test_periodogram_finds_peaks_despite_missing_values(series):
    time, noise = np.arange(730), np.random.default_rng(3).normal(size=730)
    y = 0.05 * time + 3 * np.sin(time * 2 * np.pi / 7) + 2 * np.sin(time * 2 * np.pi / 17) + noise
    peaks = compute_periodogram(series("D", y=add_missing_values(y, 0.15)), TransformedColumn("y")).peaks
    assert [(round(peak.period), peak.seasonality) for peak in peaks] == [(7, "week"), (17, None)]


@pytest.mark.parametrize("ar", [0, 0.9])
def test_periodogram_false_positive_rate_is_low(series, ar):
    data = series(y=np.arange(200.0))
    noise = lfilter([1], [1, -ar], np.random.default_rng(4).normal(size=(100, 200)))
    assert (
        np.mean(
            [
                bool(compute_periodogram(data.replace_frame(data.frame.assign(y=y)), TransformedColumn("y")).peaks)
                for y in noise
            ]
        )
        <= 0.06
    )


def test_invalid_series_raises_error_with_code(series, dataset):
    data = series(y=[3.0, 0, 4, 1, 5], flat=[2.0] * 5)
    for analyze, column, code in [
        (compute_autocorrelation, TransformedColumn("flat"), "constant_series"),
        (compute_autocorrelation, TransformedColumn("y", seasonal=True), "too_few_observations"),
        (compute_autocorrelation, TransformedColumn("y", log=True), "nonpositive_values"),
        (decompose_column, TransformedColumn("y"), "too_few_periods"),
        (compute_periodogram, TransformedColumn("z"), "unknown_column"),
    ]:
        with pytest.raises(tsdesk.Error) as raised:
            analyze(data, column)
        assert raised.value.code == code
    assert {result.conclusion for result in assess_stationarity(data).values()} == {Stationarity.TOO_FEW_OBSERVATIONS}
    assert list(tsdesk.explore(dataset("aus_airpassengers"))) == ["stationarity", "autocorrelation", "periodogram"]
    assert len(tsdesk.explore(dataset("us_change"), "Consumption", "Income")) == 6


@pytest.mark.parametrize("missing_count", [0, 3, 30])
def test_differencing_orders_equal_arima(series, missing_count):
    rng, time, selected_orders = np.random.default_rng(5), np.arange(96), set()
    for _ in range(40):
        y = lfilter([1], [1, -rng.choice([0.3, 0.9, 1])], rng.normal(size=96))
        y += rng.uniform(0, 3) * np.sin(time * np.pi / 6)
        y[rng.choice(96, missing_count, replace=False)] = np.nan
        data = series(y=y)
        expected = registry.fit(data, "ARIMA(y ~ pdq(p = 0, q = 0) + PDQ(P = 0, Q = 0))").difference_orders
        assert assess_stationarity(data)["y"].orders == expected
        selected_orders.add(expected)
    assert selected_orders >= {(0, 0), (1, 0), (0, 1)}


def test_level_shift_across_missing_value_is_inconclusive(series):
    y = np.random.default_rng(0).normal(size=100) + 10 * (np.arange(100) > 60)
    y[60] = np.nan
    result = assess_stationarity(series("YS", "1900", y=y))["y"]
    assert (result.orders, result.kpss.p_value, result.conclusion) == ((0, 0), 0.01, Stationarity.INCONCLUSIVE)
