"""Suggested forecasts for series with each condition, against the means that generated them."""

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.cli.main import main


def add_noise(means, std_dev=0.05):
    return (np.asarray(means) * np.exp(std_dev * np.random.default_rng(1).standard_normal(len(means)))).round()


def read_open_rows(frequency, means, name="y"):
    """Return data that starts on a Monday, and has no row where `means` is zero."""
    frame = pd.DataFrame(
        {"date": pd.date_range("2024-01-01", periods=len(means), freq=frequency), name: add_noise(means)}
    )
    return tsdesk.read(frame[frame[name] > 0])


def assert_forecast(data, expected_means, expected_note, tolerance=0.12):
    """Also assert that the suggested spec refits to the same forecast, and that the data is unchanged."""
    frame, horizon = data.frame.copy(), len(expected_means)
    model = tsdesk.auto(data, "y", horizon)
    forecast = model.forecast(horizon)
    assert expected_note in model.notes[0]
    np.testing.assert_allclose(forecast["mean"], expected_means, rtol=tolerance)
    assert (forecast[np.equal(expected_means, 0)] == 0).all(axis=None)
    pd.testing.assert_frame_equal(tsdesk.fit(data, str(model.spec)).forecast(horizon), forecast)
    pd.testing.assert_frame_equal(data.frame, frame)
    return forecast


def test_zeros_before_launch(series):
    data = series(y=add_noise([0] * 30 + [640] * 16))
    assert_forecast(data, [640] * 6, "Before launch (2000-01 to 2002-06): left out of the fit.")


def test_discontinued_item(series):
    data = series(y=add_noise([420] * 36 + [0] * 9))
    assert_forecast(data, [0] * 6, "Discontinued (2003-01 onwards): forecast as zero.")


def test_growing_business_with_an_off_season(series):
    means = np.tile([0, 0, 0, 0, 60, 300, 650, 600, 150, 0, 0, 0], 6) * np.repeat(1.2 ** np.arange(6), 12)
    assert_forecast(series(y=add_noise(means[:60], 0.03)), means[60:], "Off season (Oct to Apr)", tolerance=0.3)


def test_quarterly_off_season_names_whole_quarters(series):
    data = series("QS", y=add_noise(np.tile([0, 300, 600, 200], 6)))
    assert_forecast(data, [0, 300, 600, 200], "Off season (Jan to Mar)")


def test_weekday_without_rows():
    week = [800, 850, 900, 1000, 1400, 1900, 0]
    assert_forecast(read_open_rows("D", week * 20), np.roll(week, 1), "Closed (Sunday): forecast as zero.")


def test_hours_without_rows():
    day = [0] * 8 + [220, 250, 450, 750, 900, 750, 450, 280, 220, 200] + [0] * 6
    assert_forecast(read_open_rows("h", day * 15), np.roll(day, 6), "Closed (18:00 to 08:00)")


def test_price_without_rows_is_not_forecast_as_zero():
    model = tsdesk.auto(read_open_rows("D", ([500] * 6 + [0]) * 12, "Price"), "Price", 8)
    assert "Closed (Sunday): forecast as the preceding value." in model.notes[0]
    np.testing.assert_allclose(model.forecast(8)["mean"], 500, rtol=0.12)


def test_closure_does_not_widen_the_intervals(series):
    data = series(start="2018-01-01", y=add_noise([1000] * 26 + [460, 0, 0] + [1000] * 19))
    forecast = assert_forecast(data, [1000] * 12, "Closure (2020-03 to 2020-05): left out of the fit.")
    assert 600 < forecast["lo95"].min() < forecast["hi95"].max() < 1500


def test_stock_out_is_found_although_revenue_falls_with_it(series):
    units = add_noise([900] * 44 + [0, 90, 900, 900])
    model = tsdesk.auto(series(y=units, Revenue=2.5 * units), "y", 3)
    assert "Stock-out or outage (2003-09 to 2003-10)" in model.notes[0]


def test_zeros_that_a_column_explains_stay_in_the_fit(series):
    is_open = np.ones(60)
    is_open[[20, 33, 34]] = 0
    assert "exclude" not in str(tsdesk.auto(series(y=add_noise(900 * is_open), Open=is_open), "y", 3).spec)


def test_ignore_leaves_a_kind_untreated(series):
    data = series(y=add_noise([0] * 10 + [100] * 20 + [3000] + [100] * 20))
    assert tsdesk.auto(data, "y", 3).notes[0].endswith("Outlier (2002-07): left out of the fit.")
    spec_text = str(tsdesk.auto(data, "y", 3, ignore="outlier").spec)
    assert "2000-01 to 2000-10" in spec_text
    assert "2002-07" not in spec_text
    with pytest.raises(tsdesk.Error, match="leading_zeros"):
        tsdesk.auto(data, "y", 3, ignore=["outliers"])


def test_random_sparse_and_short_series_get_a_finite_forecast(series):
    generator = np.random.default_rng(0)
    for _ in range(40):
        values = generator.choice([0, 0, 1, 500, np.nan], generator.integers(3, 40), p=generator.dirichlet([0.5] * 5))
        data = series(generator.choice(["MS", "QS", "D", "YS"]), y=np.ones(len(values) + 3))
        data = data.replace_frame(data.frame.assign(y=np.concatenate(([0, 1], values, [0]))))
        assert np.isfinite(tsdesk.auto(data, "y", 4).forecast(4)).all(axis=None)


@pytest.mark.parametrize(("future_count", "early_count", "is_zero"), [(6, 10, True), (0, 10, False), (6, 1, False)])
def test_item_without_planned_rows_is_discontinued(future_count, early_count, is_zero):
    units = np.append(add_noise([200] * 30), [np.nan] * future_count)
    item = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=len(units), freq="MS"), "y": units, "Price": 5.0})
    frame = pd.concat([item.assign(Item="A"), item.assign(Item="B"), item[: 30 - early_count].assign(Item="C")])
    batch = tsdesk.forecast_all(frame, response="y", horizon=3)
    assert ("Discontinued (2025-09 onwards)" in batch.overview["warnings"].iloc[2]) == is_zero
    assert (batch.frame["mean"] == 0).tolist() == [False] * 6 + [is_zero] * 3


def test_report_names_the_conditions(tmp_path, capsys):
    data_path, project_path, report_path = (str(tmp_path / name) for name in ("a.csv", "a.tsdesk", "a.html"))
    values = add_noise([1000] * 26 + [460, 0, 0] + [1000] * 19)
    pd.DataFrame({"date": pd.date_range("2018", periods=48, freq="MS"), "y": values}).to_csv(data_path, index=False)
    assert main(["forecast", data_path, "--response", "y", "--horizon", "6", "--save", project_path]) == 0
    assert main(["report", project_path, report_path]) == 0
    sentence = "Closure (2020-03 to 2020-05): left out of the fit."
    assert sentence in capsys.readouterr().err
    assert sentence in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_daily_season_of_two_years_keeps_its_shape(series):
    times = pd.date_range("2021-04-01", "2024-07-31")
    position = (times.day_of_year.to_numpy() - 90) / 122
    means = np.where(times.month.isin([4, 5, 6, 7]), 100 + 900 * np.sin(np.pi * position) ** 2, 0)
    forecast = tsdesk.auto(series("D", "2021-04-01", y=add_noise(means[:-426])), "y", 426).forecast(426)
    assert np.abs(forecast["mean"] - means[-426:]).sum() < 0.15 * means[-426:].sum()


def test_irrelevant_known_price_does_not_change_intermittent_demand(series):
    generator = np.random.default_rng(0)
    demand = np.append(generator.integers(1, 7, 60) * (generator.random(60) < 0.35), [np.nan] * 12)
    forecast = tsdesk.auto(series(y=demand, Price=generator.normal(20, 1, 72)), "y", 12).forecast(12)
    pd.testing.assert_frame_equal(forecast, tsdesk.auto(series(y=demand[:60]), "y", 12).forecast(12))
