import zipfile

import msgspec
import openpyxl
import pandas as pd
import pytest

from tsdesk.project import store


@pytest.fixture
def accounts(tmp_path):
    rows = [f"Q{part} FY{year},{100 + 10 * part + year}" for year in range(19, 24) for part in range(1, 5)]
    path = tmp_path / "accounts.csv"
    path.write_text("\n".join(["Quarter,Revenue", *rows]))
    return path


def test_fiscal_labels_name_the_option(tsdesk_command, accounts):
    result = tsdesk_command("forecast", accounts, "--model", "SNAIVE(Revenue)", "--horizon", 4)
    assert result.status == 2
    assert '--fiscal-year-end "September"' in result.err


def test_output_project_and_reports_keep_the_labels(tsdesk_command, accounts, tmp_path):
    options = ["--fiscal-year-end", "January", "--horizon", 4, "--save", "plan.tsdesk"]
    frame = tsdesk_command("forecast", accounts, "--model", "SNAIVE(Revenue)", *options).frame
    assert frame["mean"].to_dict() == {"Q1 FY24": 133, "Q2 FY24": 143, "Q3 FY24": 153, "Q4 FY24": 163}
    accounts.write_text(accounts.read_text() + "\nQ1 FY24,140")
    for name in ("plan.html", "plan.xlsx"):
        assert tsdesk_command("report", "plan.tsdesk", name, "--data", accounts).status == 0
    assert "in Q1 FY25" in (tmp_path / "plan.html").read_text(encoding="utf-8")
    values = {
        value for sheet in openpyxl.load_workbook(tmp_path / "plan.xlsx") for row in sheet.values for value in row
    }
    assert {"Q2 FY24", "Q1 FY25", "FY24"} <= values


def test_format_1_project_reloads_fiscal_labels_as_calendar_quarters(tsdesk_command, accounts, tmp_path):
    options = ["--fiscal-year-end", "none", "--horizon", 4, "--save", "plan.tsdesk"]
    assert tsdesk_command("forecast", accounts, "--model", "SNAIVE(Revenue)", *options).status == 0
    with zipfile.ZipFile(tmp_path / "plan.tsdesk") as archive:
        document = msgspec.msgpack.decode(archive.read("project.msgpack"))
    del document["source"]["choices"]["fiscal_year_end"]
    with zipfile.ZipFile(tmp_path / "plan.tsdesk", "w") as archive:
        archive.writestr("format", "1")
        archive.writestr("project.msgpack", msgspec.msgpack.encode(document))
    assert store.load_project(tmp_path / "plan.tsdesk").source.build_dataset().span == "2019 Q1 to 2023 Q4"
    accounts.write_text(accounts.read_text() + "\nQ1 FY24,140")
    result = tsdesk_command("report", "plan.tsdesk", "plan.html", "--data", accounts)
    assert result.status == 0, result.err
    assert "2019 Q1 to 2024 Q1" in (tmp_path / "plan.html").read_text(encoding="utf-8")


def test_report_of_weekly_data_has_fiscal_year_totals(tsdesk_command, tmp_path):
    weeks = pd.date_range("2022-01-03", periods=120, freq="7D")
    pd.DataFrame({"Date": weeks, "Sales": weeks.day}).to_csv(tmp_path / "weekly.csv", index=False)
    options = ["--fiscal-year-end", "June", "--horizon", 20, "--report", "weekly.html"]
    assert tsdesk_command("forecast", "weekly.csv", "--model", "MEAN(Sales)", *options).status == 0
    text = (tmp_path / "weekly.html").read_text(encoding="utf-8")
    assert all(expected in text for expected in ("Totals by fiscal year", "FY2024", "FY2025"))
