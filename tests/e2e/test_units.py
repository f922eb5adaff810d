"""Percentages and durations in the window, in reports, and in a project of format 1."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tsdesk.cli.main import main
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.panel_data import Join
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.importers.reader import load_panel
from tsdesk.importers.reloading import reload_source
from tsdesk.models import registry
from tsdesk.project import store
from tsdesk.project.document import ModelEntry, Project
from tsdesk.report.export import export_report

FORMAT_1_PROJECT = Path(__file__).parents[1] / "data" / "projects" / "format-1-percentages.tsdesk"
DISCOUNTS = [5 + index * 7 % 16 for index in range(30)]


@pytest.fixture
def workbook_path(tmp_path):
    """The workbook from which FORMAT_1_PROJECT was saved. Margin is 50% less Discount."""
    workbook = openpyxl.Workbook()
    workbook.active.append(["Month", "Margin", "Discount", "Worked"])
    for index, month in enumerate(pd.date_range("2020", periods=30, freq="MS")):
        discount = DISCOUNTS[index] / 100
        workbook.active.append([month, 0.5 - discount + (index % 3 - 1) / 1e5, discount, (37.5 + index * 5 % 7) / 24])
        for cell, code in zip(workbook.active[index + 2][1:], ("0.0%", "0%", "[h]:mm"), strict=True):
            cell.number_format = code
    workbook.save(tmp_path / "margins.xlsx")
    return tmp_path / "margins.xlsx"


def type_value(window, column_index, text):
    """Type into the first row of the Values table, and return the cell's text before and after."""
    window.click_widget("Values", panel := window.show_panel("data"))
    window.wait_until_idle()
    view = panel.values
    index = view.model().index(0, column_index)
    previous_text = index.data()
    view.scrollTo(index)
    window.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(index).center())
    window.press_key_sequence("F2")
    window.qtbot.keyClicks(QApplication.focusWidget(), text)
    window.press_key_sequence("Return")
    window.wait_until_idle()
    return previous_text, view.model().index(0, column_index).data()


def test_values_are_shown_and_typed_in_their_unit(window, workbook_path):
    window.load_test_project(workbook_path, "Margin ~ trend()")
    assert type_value(window, 2, "10%") == ("5%", "10%")
    assert type_value(window, 3, "40:15") == ("37:30", "40:15")
    assert window.controller.data.frame.iloc[0, 1:].tolist() == [10, 40.25]
    table = window.show_panel("table").table
    window.wait_until_idle()
    assert all(text.endswith("%") for text in table.table.format_rows()[0][1:])


def test_format_1_project_keeps_fractions_after_reload(window, workbook_path):
    project = store.load_project(FORMAT_1_PROJECT)
    window.controller.set_project(project)
    type_value(window, 2, "10%")
    assert window.controller.data.frame["Discount"].iloc[:2].tolist() == [0.1, 0.12]
    reloaded = reload_source(project.source, load_panel(workbook_path, project.source.choices)).source
    window.controller.set_project(Project(reloaded))
    assert type_value(window, 2, "10%") == ("5%", "10%")
    assert window.controller.data.frame["Discount"].iloc[:2].tolist() == [0.1, 0.12]
    workbook_path.with_suffix(".csv").write_text(
        "Month,Discount\n" + "".join(f"2020-{month:02},{DISCOUNTS[month - 1]}%\n" for month in range(1, 13))
    )
    from_csv = reload_source(reloaded, load_panel(workbook_path.with_suffix(".csv"), reloaded.choices)).source
    assert from_csv.build_dataset().frame["Discount"].iloc[:2].tolist() == [0.05, 0.12]


@pytest.mark.filterwarnings("ignore:Unable to read chart")
def test_exported_workbook_has_real_percentages(workbook_path, tmp_path):
    source, spec = load_panel(workbook_path, ImportOptions()), "Margin ~ Discount + Worked"
    scenario = Scenario("Held", (("Discount", FillRule("last")), ("Worked", FillRule("last"))))
    project = Project(source, models=(ModelEntry(1, "Model", spec),), horizon=2, scenarios=(scenario,))
    path = tmp_path / "report.xlsx"
    assert export_report(project, {1: registry.fit(source.build_dataset(), spec)}, path) == {}
    workbook = openpyxl.load_workbook(path)
    first_row = next(row for row in workbook["Data"].iter_rows() if row[0].is_date)
    assert (first_row[2].value, first_row[2].number_format[-1], first_row[3].number_format) == (0.05, "%", "[h]:mm")
    assert first_row[3].value == pd.Timedelta(hours=37.5)
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    sheet = workbook["What-if"]
    assert sheet.cell(sheet.max_row, 2).number_format.endswith("0%")
    sheet.cell(sheet.max_row, 2).value = 0.1  # what typing 10% stores
    workbook.save(path)
    command = [
        soffice,
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
    ]
    subprocess.run([*command, "--outdir", tmp_path / "out", path], check=True, capture_output=True, timeout=300)
    result = openpyxl.load_workbook(tmp_path / "out" / path.name, data_only=True)["What-if"].cell(sheet.max_row, 4)
    np.testing.assert_allclose(result.value, 40, atol=0.01)


@pytest.mark.parametrize(("options", "expected"), [([], 40), (["--percentages", "fraction"], 0.4)])
def test_future_csv_agrees_with_the_workbook(workbook_path, tmp_path, capsys, options, expected):
    (future_path := tmp_path / "future.csv").write_text("Month,Discount\n2022-07,10%\n2022-08,10%\n")
    arguments = ["--model", "Margin ~ Discount", "--horizon", "2", "--future", str(future_path), *options]
    assert main(["forecast", str(workbook_path), *arguments]) == 0
    assert float(capsys.readouterr().out.splitlines()[1].split(",")[1]) == pytest.approx(expected, rel=1e-3)


def test_joined_column_keeps_its_unit(workbook_path):
    months = pd.date_range("2020", periods=30, freq="MS")
    source = load_panel(pd.DataFrame({"Sales": DISCOUNTS}, months))
    join = Join(load_panel(workbook_path), (("Discount", "mean"), ("Worked", "sum")))
    assert replace(source, joins=(join,)).build_dataset().units == {"Discount": "percent", "Worked": "hours"}
