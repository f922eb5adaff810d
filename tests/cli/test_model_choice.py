import pandas as pd
import pytest

ADVERTS, SEASONS = "Sales ~ Adverts", "Sales ~ season()"


def test_backtest_selects_among_models_unless_aicc_is_requested(forecast, advertising_file, tsdesk_command):
    path = advertising_file()
    result = forecast(path, ADVERTS, SEASONS, horizon=12, options=["--baseline", "--save", "p.tsdesk"])
    assert result.ranked_names == [ADVERTS, SEASONS]
    assert f"Using {SEASONS}. Why this model: lowest error 12 months ahead." in result.err
    assert "--choose-by aicc" in result.err
    assert result.frame["mean"].iloc[0] == pytest.approx(pd.read_csv(path)["Sales"][::12].mean())
    result = forecast(path, ADVERTS, SEASONS, horizon=12, options=["--baseline", "--choose-by", "AICc"])
    assert f"Forecast by {ADVERTS}." in result.err and "RMSE" not in result.err.split("Using")[0]
    assert f"Using {SEASONS}." in tsdesk_command("report", "p.tsdesk", "out.csv").err
    assert f"Using {ADVERTS}." in tsdesk_command("report", "p.tsdesk", "out.csv", "--choose-by", "aicc").err


def test_future_file_makes_its_predictors_known(forecast, advertising_file, tmp_path):
    (tmp_path / "plan.csv").write_text("Adverts\n" + "60\n" * 12)
    result = forecast(advertising_file(), ADVERTS, SEASONS, horizon=12, options=["--future", "plan.csv"])
    assert f"Using {ADVERTS}. Why this model: lowest AICc, and lowest error 12 months ahead." in result.err


def test_model_without_future_values_does_not_replace_the_first_by_aicc(forecast, data_file, tmp_path):
    # NAIVE has the lower AICc, and the regression has the lower error two years ahead.
    frame = pd.read_csv(data_file("air_passengers.csv")).assign(Fleet=[40 + 3 * (row // 4) for row in range(144)])
    frame.to_csv(tmp_path / "indexed.csv", index=False)
    specs = "NAIVE(Passengers)", "Passengers ~ Fleet"
    assert f"Forecast by {specs[1]}." in forecast("indexed.csv", *specs, horizon=24, options=["--baseline"]).err
    result = forecast("indexed.csv", *specs, horizon=24)
    assert result.status == 0 and f"Forecast by {specs[0]}." in result.err


def test_suggestion_names_the_option_for_a_planned_predictor(tsdesk_command, campaign_file, tmp_path):
    arguments = "forecast", campaign_file, "--response", "Sales", "--horizon", 6
    assert 'Is Adverts planned or known in advance? If so, add --known "Adverts"' in tsdesk_command(*arguments).err
    result = tsdesk_command(*arguments, "--known", "Advertz")
    assert result.status == 2 and '--known "Advertz" is not a column' in result.err
    result = tsdesk_command(*arguments, "--known", "adverts")
    assert "Future values in Baseline. Adverts" in result.err and "planned" not in result.err
    (tmp_path / "plan.csv").write_text("Adverts\n" + "0\n100\n" * 3)
    result = tsdesk_command(*arguments, "--future", "plan.csv")
    assert list(result.frame["mean"]) == pytest.approx([1000, 1400] * 3, rel=0.05)
    assert "planned" not in result.err and result.err.count("Read plan.csv") == 1
