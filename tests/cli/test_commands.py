import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tsdesk.cli.arguments import IMPORT_OPTIONS
from tsdesk.data.import_options import ImportOptions
from tsdesk.models import registry
from tsdesk.project import store


def test_invalid_spec_is_underlined_and_other_models_are_fitted(forecast):
    result = forecast("aus_beer.csv", "Beer ~ trend() + Pirce", "SNAIVE(Beer)")
    assert "    Beer ~ trend() + Pirce\n                     ^^^^^\n" in result.err
    assert list(result.frame["mean"]) == [419, 488, 414, 374]


@pytest.mark.parametrize(
    ("file", "spec", "options", "message"),
    [
        ("nowhere.csv", "NAIVE(y)", [], "nowhere.csv"),
        ("beer.tsdesk", "NAIVE(y)", [], "tsdesk report PROJECT OUT"),
        ("aus_beer.csv", "NAIVE(Wine)", [], "no column called Wine"),
        ("insurance.csv", "Quotes ~ TVadverts", [], "future values of TVadverts for 4 months from 2005-05"),
        ("aus_beer.csv", "NAIVE(Beer)", ["--report", "beer.txt"], "End it in .pdf"),
        ("aus_beer.csv", "NAIVE(Beer)", ["--save", "beer.csv"], "Save it as beer.tsdesk"),
        ("aus_beer.csv", "NAIVE(Beer)", ["--save", "gone/beer.tsdesk"], "its directory does not exist"),
        ("aus_beer.csv", "NAIVE(Beer)", ["--level", "0.95"], "Give a percentage"),
        ("aus_retail.csv", "NAIVE(Turnover)", [], '--key "State=Australian Capital Territory"'),
        ("import/ask_day_first_or_month_first.csv", "NAIVE(Units)", [], '--date-order "dmy"'),
        ("import/ask_no_time_column.csv", "NAIVE(Sales)", [], "--start 2020-01 --frequency monthly"),
    ],
)
def test_user_error_exits_with_status_2_and_advice(forecast, file, spec, options, message):
    result = forecast(file, spec, options=options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_window_without_a_display_exits_with_status_2(tsdesk_command, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    result = tsdesk_command()
    assert result.status == 2 and "no screen" in result.err


def test_a_short_file_of_future_values_is_not_filled(forecast):
    Path("plan.csv").write_text("TVadverts\n8\n9\n")
    result = forecast("insurance.csv", "Quotes ~ TVadverts", options=["--future", "plan.csv"])
    assert result.status == 2 and "In plan: TVadverts in 2005-07 is blank" in result.err


def test_a_report_never_replaces_its_data(forecast, data_file):
    shutil.copy(data_file("aus_beer.csv"), "beer.csv")
    assert forecast("beer.csv", "NAIVE(Beer)", options=["--report", "./beer.csv"]).status == 2
    assert Path("beer.csv").read_bytes() == data_file("aus_beer.csv").read_bytes()


def test_every_import_choice_is_an_option(forecast):
    assert set(IMPORT_OPTIONS) == set(ImportOptions.__struct_fields__)
    result = forecast("import/ask_day_first_or_month_first.csv", "NAIVE(Units)", options=["--date-order", "dmy"])
    assert result.frame["mean"].to_dict() == {f"2024-0{month}": 240 for month in range(1, 5)}


def test_a_saved_project_is_refreshed_with_next_months_file(forecast, tsdesk_command, data_file):
    lines = data_file("aus_beer.csv").read_text().splitlines(keepends=True)
    Path("old.csv").write_text("".join(lines[:-1]))
    assert forecast("old.csv", "NAIVE(Beer)", options=["--save", "beer.tsdesk"]).frame["mean"].iloc[0] == 414
    saved = store.load_project(Path("beer.tsdesk"))
    Path("old.csv").unlink()
    assert tsdesk_command("report", "beer.tsdesk", "before.csv").status == 0
    result = tsdesk_command("report", "beer.tsdesk", "after.csv", "--data", data_file("aus_beer.csv"))
    assert "Actuals for 2010 Q2." in result.err
    first_rows = [tuple(pd.read_csv(name).iloc[0, :2]) for name in ("before.csv", "after.csv")]
    assert first_rows == [("2010 Q2", 414), ("2010 Q3", 374)]
    assert store.load_project(Path("beer.tsdesk")) == saved


def test_response_option_chooses_the_recommended_model(forecast):
    result = forecast("aus_beer.csv", options=["--response", "Beer", "--save", "beer.tsdesk"])
    project = store.load_project(Path("beer.tsdesk"))
    assert f"{project.get_model(project.chosen).name} is recommended for Beer" in result.err
    assert result.frame["mean"].idxmax() == "2010 Q4"


def test_diagnostics_and_robust_errors_match_the_reference(forecast, reference):
    options = ["--baseline", "--errors", "HC3", "--show", "diagnostics", "--show", "components", "--backtest"]
    result = forecast("us_change.csv", "Consumption ~ Income + Production + Savings + Unemployment", options=options)
    expected = reference("diagnostics")["us_tslm"]
    assert result.parse_statistic("Durbin-Watson") == pytest.approx(expected["durbin_watson"], abs=1e-3)
    assert f" {expected['std_error_HC3']['Income']:.4g} " in result.err
    assert "Components of" in result.err and "Seasonal naive" in result.err


def test_a_search_adds_the_best_variation(forecast):
    result = forecast(
        "insurance.csv", "ARIMA(Quotes ~ TVadverts + pdq(d = 0))", options=["--search", "lags", "--baseline"]
    )
    assert "lag(TVadverts, 0:1)" in result.ranked_names[0]


def test_search_skips_a_model_that_it_does_not_apply_to(forecast):
    result = forecast(
        "insurance.csv", "NAIVE(Quotes)", "Quotes ~ TVadverts", options=["--search", "lags", "--baseline"]
    )
    assert result.status == 0 and "NAIVE(Quotes) is left out of the search" in result.err
    assert len(result.ranked_names) == 3


def test_recommended_model_is_not_fitted_again(forecast, monkeypatch):
    fitted_specs, fit_model = [], registry.fit
    monkeypatch.setattr(registry, "fit", lambda data, spec: fitted_specs.append(spec) or fit_model(data, spec))
    result = forecast("aus_beer.csv", options=["--response", "Beer"])
    assert "Forecast by Average" in result.err
    assert fitted_specs and not any(spec.members for spec in fitted_specs)


def test_batch_report_format_is_validated_before_fitting(forecast):
    result = forecast("aus_retail.csv", "NAIVE(Turnover)", options=["--all-series", "--report", "x.pdf"])
    assert result.status == 2 and "Forecasting" not in result.err


def test_all_series_prints_a_forecast_per_key(forecast):
    result = forecast("import/tsibble_months_with_key.csv", "NAIVE(Turnover)", horizon=1, options=["--all-series"])
    assert result.frame["mean"].loc[["Highlands", "Plains"]].tolist() == [68.5, 127.9]


def test_explore_prints_cross_correlations(tsdesk_command, data_file):
    result = tsdesk_command("explore", data_file("insurance.csv"), "--column", "Quotes", "--predictor", "TVadverts")
    frame = pd.read_csv(data_file("insurance.csv"))
    assert f"{frame['Quotes'].corr(frame['TVadverts']):.4g}" in result.out.split("Cross correlation")[1]


def test_python_and_the_command_line_load_no_qt(data_file):
    script = (
        "import sys, tsdesk; from tsdesk.cli.main import main; [getattr(tsdesk, name) for name in tsdesk.__all__];"
        "main(['forecast', sys.argv[1], '--model', 'NAIVE(Beer)', '--horizon', '1']);"
        "sys.exit(bool({'PySide6', 'matplotlib', 'numba'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script, data_file("aus_beer.csv")], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[1].startswith("2010 Q3,374,374,")


def test_missing_future_values_of_another_model_do_not_stop_the_forecast(forecast):
    Path("plan.csv").write_text("Income\n1\n")
    options = ["--future", "plan.csv", "--show", "components"]
    result = forecast(
        "us_change.csv", "Consumption ~ Income", "Consumption ~ lag(Savings, 0:9)", horizon=1, options=options
    )
    assert len(result.frame) == 1 and "no forecast to split into components. Savings in 2019 Q3 is blank" in result.err
