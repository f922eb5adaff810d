"""The window, the command line and Python give the same results."""

import io

import pandas as pd
import pytest

import tsdesk
from tsdesk.cli.main import main
from tsdesk.pipeline.batch import request_batch
from tsdesk.pipeline.project_results import get_forecast
from tsdesk.report.export import export_report

SPECS = ("Passengers ~ trend() + season()", "ETS(Passengers)", "SNAIVE(Passengers)")
FILE_NAME = "air_passengers.csv"


@pytest.fixture
def run_forecast(capsys, data_file):
    """Return the command's CSV output and its standard error."""

    def run_command(file_name, specs, *options):
        model_options = [word for spec in specs for word in ("--model", spec)]
        assert main(["forecast", str(data_file(file_name)), "--horizon", "12", *model_options, *options]) == 0
        output, messages = capsys.readouterr()
        return pd.read_csv(io.StringIO(output)).select_dtypes("number"), messages

    return run_command


@pytest.fixture
def data(dataset):
    return dataset("air_passengers")


def get_window_forecast(window):
    return get_forecast(window.controller.request_current_future()).to_frame((80, 95))


def get_column(view, name):
    return list(next(column.values for column in view.table.columns if column.name == name))


def parse_printed_rows(messages, title, row_count):
    """Return the first number of each row of the printed table `title`, by the row's name."""
    lines = messages.split(f"\n{title}")[1].splitlines()[2 : 2 + row_count]
    rows = [[cell for cell in line.split("  ") if cell] for line in lines]
    return {row[0]: float(row[1].replace(",", "")) for row in rows}


def assert_same_values(expected, *frames):
    for frame in frames:
        assert frame.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-6)


def test_ranking_and_forecast(window, run_forecast, data):
    models = {spec: tsdesk.fit(data, spec) for spec in SPECS}
    expected = tsdesk.rank(models)["AICc"]
    window.load_test_project(FILE_NAME, *zip(SPECS, SPECS, strict=True))
    window.controller.select_models([])
    frame, messages = run_forecast(FILE_NAME, SPECS)
    printed = parse_printed_rows(messages, "Models, best first", len(SPECS))
    view = window.get_panel("models").view
    assert get_column(view, "Model") == list(printed) == list(expected.index)
    assert get_column(view, "AICc") == pytest.approx(list(expected))
    assert printed == pytest.approx(expected.to_dict(), abs=0.006)
    assert_same_values(models[expected.index[0]].forecast(12), frame, get_window_forecast(window))


def test_backtest(window, run_forecast, data):
    expected = tsdesk.backtest(data, SPECS).frame["ME"].to_dict()
    window.load_test_project(FILE_NAME, *zip(SPECS, SPECS, strict=True))
    window.click_menu_item("Model", "Backtest")
    view = window.show_panel("backtest").table
    assert dict(zip(get_column(view, "Model"), get_column(view, "ME"), strict=True)) == pytest.approx(expected)
    messages = run_forecast(FILE_NAME, SPECS, "--backtest")[1]
    assert parse_printed_rows(messages, view.table.title, len(expected)) == pytest.approx(expected, rel=1e-3)


def test_recommendation_with_projected_predictors(window, run_forecast, dataset):
    model = tsdesk.auto(dataset("us_change"), "Consumption", 12)
    window.load_test_project("us_change.csv")
    window.click_widget("Suggest models")
    window.wait_until_idle()
    frame, messages = run_forecast("us_change.csv", (), "--response", "Consumption")
    reason, _, question = window.context.banner.text().partition(" Are ")
    assert reason == model.notes[0] and reason in messages
    assert question.endswith("planned or known in advance?") and question in messages
    assert_same_values(model.forecast(12), frame, get_window_forecast(window))


def test_remedies(window, run_forecast, data):
    remedies = tsdesk.diagnose(tsdesk.fit(data, SPECS[0])).remedies
    window.load_test_project(FILE_NAME, SPECS[0])
    panel = window.show_panel("details")
    window.click_widget("Also: growing variance, not normal", panel)
    window.wait_until_idle()
    tooltips = [button.toolTip() for notice in panel.page.verdicts._notices for button in notice.buttons]
    messages = run_forecast(FILE_NAME, SPECS[:1], "--show", "diagnostics")[1]
    assert len(remedies) == len(tooltips) > 1
    for remedy, tooltip in zip(remedies, tooltips, strict=True):
        assert remedy.spec in tooltip and f"{remedy.label}: {remedy.spec}" in messages


def test_all_series(window, run_forecast, data_file):
    file_name, spec = "import/tsibble_months_with_key.csv", "Turnover ~ trend()"
    expected = tsdesk.forecast_all(data_file(file_name), spec)
    window.load_test_project(file_name, spec)
    window.click_menu_item("Model", "Apply this model to all series")
    window.wait_until_idle()
    batch = request_batch(window.controller.results)
    assert_same_values(expected.frame, batch.frame, run_forecast(file_name, [spec], "--all-series")[0])
    assert list(batch.overview["RMSE"]) == pytest.approx(list(expected.overview["RMSE"]))
    key = batch.results[0].key
    assert_same_values(expected.frame.loc[key], get_window_forecast(window))


def test_failed_chosen_model_is_reported_by_the_table_and_the_export(window, tmp_path):
    window.load_test_project(FILE_NAME, ("Typo", "NAIVE(Pasengers)"), ("Flat", "MEAN(Passengers)"), chosen=1)
    view = window.get_panel("models").view
    assert view.table.bold_rows == {get_column(view, "Model").index("Flat")}
    assert view.model().index(1, 1).data().startswith("The report uses “Flat” instead.")
    results = window.controller.results
    assert list(export_report(results.project, results.fits, tmp_path / "report.html")) == ["The chosen model “Typo”"]
    assert "so this report uses “Flat”" in (tmp_path / "report.html").read_text(encoding="utf-8")
