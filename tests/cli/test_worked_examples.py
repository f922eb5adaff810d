from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader

PREDICTORS = "Income + Production + Savings + Unemployment"


def test_consumption_statistics_match_the_textbook(forecast):
    result = forecast("us_change.csv", f"TSLM(Consumption ~ {PREDICTORS})", options=["--baseline"])
    assert [result.parse_statistic(name) for name in ("Adjusted R²", "Leave-one-out CV")] == pytest.approx(
        [0.763, 0.104], abs=6e-4
    )
    assert result.parse_statistic("AICc") == -456.14
    assert list(result.frame.index) == ["2019 Q3", "2019 Q4", "2020 Q1", "2020 Q2"]
    assert list(result.frame) == ["mean", "median", "lo80", "hi80", "lo95", "hi95"]
    result = forecast(
        "us_change.csv", f"ARIMA(Consumption ~ {PREDICTORS} + 0 + pdq(0,1,2) + PDQ(0,0,0))", options=["--baseline"]
    )
    assert (result.parse_statistic("Log likelihood"), result.parse_statistic("AICc")) == (-47.13, 108.86)


def test_heat_wave_scenario_raises_electricity_demand(forecast, data_file):
    pd.read_csv(data_file("vic_elec_daily.csv"), parse_dates=["Date"]).to_excel("demand.xlsx", index=False)
    days = pd.date_range("2015-01-01", periods=14)
    kinds = ["Holiday", *("Weekend" if day.day_of_week > 4 else "Weekday" for day in days[1:])]
    for name, degrees in (("Mild", 26), ("Heat wave", 41)):
        pd.DataFrame({"Day_Type": kinds, "Temperature": degrees}).to_csv(f"{name}.csv", index=False)
    spec = 'ARIMA(Demand ~ Temperature + I(Temperature^2) + (Day_Type == "Weekday"))'
    options = ["--future", "Mild.csv", "--future", "Heat wave.csv", "--report", "demand.pdf"]
    result = forecast("demand.xlsx", spec, horizon=14, options=options)
    assert result.parse_statistic("AICc") <= 2433.3
    means = result.frame.pivot(columns="scenario", values="mean")
    assert len(means) == 14 and (means["Heat wave"] > means["Mild"] + 50).all()
    first_page = PdfReader("demand.pdf").pages[0].extract_text()
    assert "Mild" in first_page and "Heat wave" in first_page


def test_advertising_lag_of_one_ranks_first(forecast, reference):
    Path("plan.csv").write_text("TVadverts\n" + "8\n" * 20)
    specs = [f"ARIMA(Quotes ~ pdq(d = 0) + lag(TVadverts, 0:{depth}))" for depth in range(4)]
    result = forecast("insurance.csv", *specs, horizon=20, options=["--future", "plan.csv"])
    assert result.ranked_names[0] == specs[1]
    assert len(result.frame) == 20
    # The search finds a slightly better error model than fable's, so the forecasts are compared at fable's orders.
    case = next(case for case in reference("models") if case["id"] == "insurance_lag1")
    result = forecast("insurance.csv", case["pinned_spec"], horizon=20, options=["--future", "plan.csv"])
    assert list(result.frame["mean"]) == pytest.approx(case["forecast"]["mean"], abs=0.02)


def test_cafe_fourier_orders_rank_as_in_the_textbook(forecast):
    specs = [f"ARIMA(log(Turnover) ~ fourier(K = {k}) + PDQ(0,0,0))" for k in range(1, 7)]
    result = forecast("aus_cafe.csv", *specs, horizon=24)
    assert set(result.ranked_names[:2]) == set(specs[4:]) and result.ranked_names[2:] == specs[3::-1]
    assert (result.frame["mean"] > result.frame["median"]).all()
