"""No command replaces an input file, or what a person entered in a project."""

import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from tsdesk.data.adjustments import Adjustments, Correction
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.panel_data import Join
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.importers.reader import load_panel
from tsdesk.project import store
from tsdesk.project.analysis_settings import AnalysisSettings
from tsdesk.project.document import ModelEntry
from tsdesk.project.report_settings import ReportSettings

FORECAST = ("forecast", "work/sales.csv", "--model", "Sales ~ Price", "--horizon", 2, "--future", "work/future.csv")
PROJECT_PATH = Path("work/plan.tsdesk")


def write_table(path, header, row_count=12):
    rows = (f"{2020 + index // 12}-{index % 12 + 1:02},{50 + index * 7 % 11},{index % 5}" for index in range(row_count))
    Path(path).write_text("\n".join([header, *rows]))


def read_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def project(tsdesk_command):
    Path("work").mkdir()
    write_table("work/sales.csv", "Month,Sales,Price")
    write_table("work/new.csv", "Month,Sales,Price", 13)
    write_table("work/weather.csv", "Month,Rain,Wind")
    Path("work/future.csv").write_text("Price\n3\n4\n")
    assert tsdesk_command(*FORECAST, "--save", PROJECT_PATH).status == 0
    return store.load_project(PROJECT_PATH)


def add_join(project):
    join = Join(load_panel(Path("work/weather.csv"), ImportOptions()), (("Rain", "sum"),))
    return replace(project, source=replace(project.source, joins=(join,)))


@pytest.mark.parametrize("name", ["sales.csv", "future.csv"])
@pytest.mark.parametrize(
    ("option", "link_name"), [("--report", None), ("--report", "link.pdf"), ("--save", "link.tsdesk")]
)
def test_forecast_does_not_replace_its_inputs(tsdesk_command, project, name, option, link_name):
    if link_name:
        Path(link_name).symlink_to(f"work/{name}")
    expected = read_files()
    result = tsdesk_command(*FORECAST, "--overwrite", option, link_name or f"work/{name}")
    assert (result.status, read_files()) == (2, expected)
    assert "holds the data" in result.err


@pytest.mark.parametrize("name", ["sales.csv", "weather.csv", "future.csv", "new.csv"])
@pytest.mark.parametrize("operation", [shutil.move, shutil.copytree])
def test_report_does_not_replace_inputs_in_a_moved_directory(tsdesk_command, project, operation, name):
    store.save_project(add_join(project), PROJECT_PATH)
    operation("work", "after")
    expected = read_files()
    result = tsdesk_command("report", "after/plan.tsdesk", f"after/{name}", "--data", "after/new.csv")
    assert (result.status, read_files()) == (2, expected)
    assert "holds the data" in result.err


@pytest.mark.parametrize(
    ("fields", "description"),
    [
        ({"models": (ModelEntry(1, "Mine", "NAIVE(Sales)"),)}, 'the model "Mine"'),
        ({"scenarios": (Scenario("future", (("Price", FillRule("last")),)),)}, 'the scenario "future"'),
        ({"adjustments": Adjustments(corrections=(Correction("Sales", "2020-03", 1.0),))}, "the corrections"),
        ({"report": ReportSettings(notes="Agreed in March")}, "the report settings"),
        ({"analysis": AnalysisSettings(ljung_box_lags=4)}, "the targets and test settings"),
        ({"chosen": 1}, "the choice of model"),
        (None, "the predictors joined from weather.csv"),
    ],
)
def test_save_does_not_lose_entered_work_without_overwrite(tsdesk_command, project, fields, description):
    store.save_project(replace(project, **fields) if fields else add_join(project), PROJECT_PATH)
    expected = read_files()
    result = tsdesk_command(*FORECAST, "--save", PROJECT_PATH)
    assert (result.status, read_files()) == (2, expected)
    assert f"would lose {description}" in result.err and "--overwrite" in result.err
    assert tsdesk_command(*FORECAST, "--save", PROJECT_PATH, "--overwrite").status == 0
    assert store.load_project(PROJECT_PATH) == project


def test_save_does_not_drop_the_model_of_an_earlier_command(forecast, project):
    result = forecast("work/sales.csv", "NAIVE(Sales)", options=["--save", PROJECT_PATH])
    assert 'would lose the model "Sales ~ Price" and the scenario "future"' in result.err
    assert store.load_project(PROJECT_PATH) == project


def test_save_does_not_replace_an_unreadable_project(tsdesk_command, project):
    PROJECT_PATH.write_bytes(b"truncated")
    assert tsdesk_command(*FORECAST, "--save", PROJECT_PATH).status == 2
    assert PROJECT_PATH.read_bytes() == b"truncated"


def test_repeated_command_refreshes_its_own_project(tsdesk_command, project):
    shutil.copy("work/new.csv", "work/sales.csv")
    Path("work/future.csv").write_text("Price\n1\n2\n")
    assert tsdesk_command(*FORECAST, "--save", PROJECT_PATH).status == 0
    refreshed = store.load_project(PROJECT_PATH)
    assert (len(refreshed.source.build_dataset().frame), refreshed.scenarios[0].typed[0].values) == (13, (1, 2))
