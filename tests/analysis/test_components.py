import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.analysis.components import decompose_model
from tsdesk.api import Model
from tsdesk.models import registry

TIME = np.arange(96)
SEASON = np.tile([4.0, -1, 0, -3, 2, 5, -2, 1, 0, -4, -5, 3], 8)


@pytest.mark.parametrize(
    ("name", "spec", "names"),
    [
        ("aus_beer", "Beer ~ trend() + season()", "Trend, Season, Residual"),
        (
            "aus_cafe",
            'log(Turnover) ~ trend() + fourier(K = 2) + easter() + step("2010-01")',
            "Trend, Season, Calendar, Events, Residual",
        ),
        (
            "us_change_gaps",
            "ARIMA(Consumption ~ lag(Income, 0:1) + Savings + pdq(1,0,1))",
            "Trend, Income, Savings, Error process",
        ),
        (
            "us_change",
            "Consumption ~ lag(Consumption) + Income * Savings",
            "Trend, Income, Savings, Income and Savings, Own past, Residual",
        ),
        ("air_passengers", "ARIMA(log(Passengers) ~ pdq(0,1,1) + PDQ(0,1,1))", "Trend, Season, Error process"),
        ("air_passengers", "SNAIVE(sqrt(Passengers))", "Trend, Season, Error process"),
        ("air_passengers", "ETS(Passengers)", "Trend, Season, Residual"),
        ("google_2015", "RW(Close ~ drift())", "Trend, Error process"),
        ("aus_airpassengers", "LOGISTIC(Passengers)", "Trend, Residual"),
        ("aus_beer", "(SNAIVE(Beer) + TSLM(Beer ~ season())) / 2", "Trend, Season, Residual"),
        (
            "vic_elec_daily",
            'Demand ~ season("week") + fourier(period = "year", K = 2)',
            "Trend, Season (week), Season (year), Residual",
        ),
    ],
)
def test_components_sum_to_history_and_forecast(dataset, name, spec, names):
    fit = registry.fit(dataset(name), spec)
    future = pd.DataFrame({"Income": np.linspace(0, 2, 9), "Savings": 1.0})
    decomposition = decompose_model(fit, 9, future)
    assert ", ".join(part.name for part in decomposition.parts) == names
    total = decomposition.transform.invert_values(sum(part.values for part in decomposition.parts))
    likelihood_mask = np.isfinite(fit.innovations)
    assert total[: fit.row_count][likelihood_mask] == pytest.approx(fit.actual[likelihood_mask], abs=1e-9)
    assert total[fit.row_count :] == pytest.approx(Model(fit).forecast(9, future)["median"].to_numpy())
    assert decomposition.frame["Forecast"].sum() == 9


def test_known_components_are_recovered(series):
    x = np.random.default_rng(0).normal(10, 2, 96)
    y = 100 + 0.5 * TIME + SEASON + 3 * x
    y[30] = np.nan
    table = decompose_model(registry.fit(series(y=y, x=x), "y ~ trend() + season() + x")).frame
    assert table["Season"].to_numpy() == pytest.approx(SEASON)
    assert table["x"].to_numpy() == pytest.approx(3 * (x - x.mean()))
    assert table["Trend"].to_numpy() == pytest.approx(100 + 0.5 * TIME + 3 * x.mean())
    assert table["Seasonally adjusted"].to_numpy() == pytest.approx(y - SEASON, nan_ok=True)


@pytest.mark.parametrize("spec", ["log(y) ~ trend() + season()", "ARIMA(log(y) ~ pdq(0,1,1) + PDQ(0,1,1))", "ETS(y)"])
def test_adjustment_removes_multiplicative_season(series, spec):
    level = 100 * 1.01 ** np.arange(108)
    y = level[:96] * np.exp(SEASON / 20 + np.random.default_rng(1).normal(0, 0.003, 96))
    assert decompose_model(registry.fit(series(y=y), spec), 12).seasonally_adjusted == pytest.approx(level, rel=0.03)


def test_future_values_are_required_only_with_a_horizon(dataset):
    fit = registry.fit(dataset("insurance"), "Quotes ~ TVadverts")
    with pytest.raises(tsdesk.Error, match="future values of TVadverts"):
        decompose_model(fit, 3)
    assert not decompose_model(fit).has_seasonality


def test_components_use_forecast_predictors(dataset):
    fit = Model(registry.fit(dataset("insurance"), "Quotes ~ TVadverts"), projects_predictors=True)
    assert tsdesk.components(fit, 3).total[-3:] == pytest.approx(fit.forecast(3)["median"].to_numpy())


def test_interactions_are_centered_and_separate_from_the_season(series):
    x = np.random.default_rng(0).normal(20, 2, 96)
    y = 100 + SEASON * (1 + 0.3 * (x - x.mean())) + 3 * x
    table = decompose_model(registry.fit(series(y=y, x=x), "y ~ season() * x")).frame
    interaction = 0.3 * SEASON * (x - x.mean())
    assert table["Season"].to_numpy() == pytest.approx(SEASON)
    assert table["x"].to_numpy() == pytest.approx(3 * (x - x.mean()))
    assert table["Season and x"].to_numpy() == pytest.approx(interaction - interaction.mean())


@pytest.mark.parametrize(
    "terms",
    [
        "season() * poly(x, 2)",
        "season() * x * z",
        "fourier(K = 2) * x + z",
        "x * kind + trend() * x",
        'x * step("2004-01") + lag(y)',
    ],
)
def test_components_do_not_depend_on_the_predictor_origin(series, terms):
    x, z, y = np.random.default_rng(0).normal(size=(3, 96))
    tables = [
        decompose_model(
            registry.fit(series(y=y, x=x + offset, z=z, kind=list("abc") * 32), f"y ~ {terms}"),
            2,
            pd.DataFrame({"x": [offset, offset + 1], "z": 0.5, "kind": "b"}),
        ).frame
        for offset in (0.0, 20.0)
    ]
    pd.testing.assert_frame_equal(*tables, atol=1e-6)


def test_trend_interaction_belongs_to_the_season(series):
    table = decompose_model(
        registry.fit(series(y=50 + TIME + SEASON * (1 + TIME / 50)), "y ~ trend() * season()")
    ).frame
    assert list(table) == ["Forecast", "y", "Trend", "Season", "Residual", "Seasonally adjusted"]
    assert np.diff(table["Seasonally adjusted"]) == pytest.approx(1)
