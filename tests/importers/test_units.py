"""Percentages, durations and times past midnight, from every source."""

import datetime as dt
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import tsdesk
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.units import convert_values, format_value, format_value_for_editing, parse_value
from tsdesk.importers.formats.source_workbook import PastedText
from tsdesk.importers.reader import load_panel
from tsdesk.importers.unit_alignment import align_units

DAYS = pd.date_range("2020-01-01", periods=80).date.tolist()
RANDOM = np.random.default_rng(1)
PERCENTAGES = RANDOM.integers(1, 400, len(DAYS)) / 10
COUNTS = RANDOM.integers(1, 2400, len(DAYS))  # minutes or seconds


def write_workbook(path, rows, **options):
    """A cell is a value, or a (value, number format) pair."""
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd", **options}) as workbook:
        sheet = workbook.add_worksheet()
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                if isinstance(cell, tuple):
                    sheet.write(row_index, column_index, cell[0], workbook.add_format({"num_format": cell[1]}))
                else:
                    sheet.write(row_index, column_index, cell)
    return path


def build_time_rows(number_format, style):
    """72 hours from 1:00 on 1 March 2020."""
    rows = [["Date", "Time", "Load"]]
    for hour in range(1, 73):
        day = {"hour_ending": (hour - 1) // 24, "filled_ending": (hour - 1) // 24, "filled": hour // 24}.get(style, 0)
        time = (hour - 1) % 24 + 1 if style == "hour_ending" else hour
        rows.append([dt.date(2020, 3, 1 + day), (time / 24, number_format), hour * 7 % 31])
    return rows


TIME_CASES = [(code, style) for code in ("hh:mm", "[h]:mm") for style in ("hour_ending", "filled", "filled_ending")]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Workbooks, with LibreOffice's ods, xls and CSV export of each."""
    directory = tmp_path_factory.mktemp("units")
    rows = [["Date", "Discount", "Worked", "Call", "Literal"]]
    for day, percentage, count in zip(DAYS, PERCENTAGES, COUNTS, strict=True):
        durations = (count / 1440, "[h]:mm"), (count / 86_400, "mm:ss")
        rows.append([day, (percentage / 100, "0.0%"), *durations, (percentage, '0.0"%"')])
    paths = [write_workbook(directory / "units.xlsx", rows)]
    paths += [write_workbook(directory / f"time{n}.xlsx", build_time_rows(*case)) for n, case in enumerate(TIME_CASES)]
    for suffix in ("ods", "xls", "csv") if (soffice := shutil.which("soffice")) else ():
        command = [soffice, f"-env:UserInstallation={(directory / 'profile').as_uri()}", "--headless", "--convert-to"]
        target = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true" if suffix == "csv" else suffix
        subprocess.run([*command, target, "--outdir", directory, *paths], check=True, capture_output=True, timeout=300)
    return directory


def read_converted(path: Path):
    if path.suffix != ".xlsx" and not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    return tsdesk.read(path)


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "csv"])
def test_workbook_and_its_exports_give_the_same_numbers(directory, suffix):
    data = read_converted(directory / f"units.{suffix}")
    assert data.frame["Discount"].tolist() == data.frame["Literal"].tolist() == PERCENTAGES.tolist()
    np.testing.assert_allclose(data.frame[["Worked", "Call"]].T, [COUNTS / 60] * 2)
    expected = ["percent", "duration", "duration"] if suffix == "csv" else ["percent", "hours", "minutes"]
    assert [data.get_unit(name) for name in ("Discount", "Worked", "Call")] == expected


def test_xls_durations_are_hours(directory):
    data = read_converted(directory / "units.xls")
    np.testing.assert_allclose(data.frame[["Worked", "Call"]].T, [COUNTS / 60, COUNTS / 3600])


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls", "csv"])
@pytest.mark.parametrize("case_index", range(len(TIME_CASES)))
def test_time_column_reaches_or_passes_midnight(directory, case_index, suffix):
    frame = read_converted(directory / f"time{case_index}.{suffix}").frame
    assert frame.index.tolist() == pd.date_range("2020-03-01 01:00", periods=72, freq="h").tolist()
    assert frame["Load"].tolist() == [hour * 7 % 31 for hour in range(1, 73)]


@pytest.mark.parametrize("date_1904", [False, True])
def test_time_column_accumulating_over_months_is_parsed(tmp_path, date_1904):
    times = pd.date_range("2020-01-01", periods=2000, freq="h")
    rows = [[time.date(), (hour / 24, "h:mm"), hour * 7 % 31] for hour, time in enumerate(times)]
    path = write_workbook(tmp_path / "a.xlsx", [["Date", "Time", "Load"], *rows], date_1904=date_1904)
    assert tsdesk.read(path).frame.index.tolist() == times.tolist()


@pytest.mark.parametrize("seed", range(12))
def test_percentages_are_read_in_any_layout_and_with_partial_formatting(tmp_path, seed):
    random = np.random.default_rng(seed)
    expected = np.where(random.random(len(DAYS)) < 0.05 * (seed % 2), np.nan, PERCENTAGES)
    formatted_count = random.choice([70, len(DAYS)])
    rows = [["Date", "Sales", "Discount"]]
    for index, (day, value) in enumerate(zip(DAYS, expected, strict=True)):
        code = random.choice(["0%", "0.00%", "0.0%;[Red]-0.0%"]) if index < formatted_count else "General"
        rows.append([day, int(COUNTS[index]), (None if np.isnan(value) else value / 100, code)])
    rows = list(zip(*rows, strict=True)) if seed % 3 == 0 else rows
    data = tsdesk.read(write_workbook(tmp_path / "a.xlsx", [[]] * int(random.integers(0, 20)) + rows))
    np.testing.assert_array_equal(data.frame["Discount"], expected)
    assert (data.frame["Sales"].tolist(), data.units) == (COUNTS.tolist(), {"Discount": "percent"})


def test_long_table_has_a_scale_for_each_measure(tmp_path):
    rows = [[day, "Price", 0.25] for day in DAYS] + [[day, "Margin", (0.25, "0%")] for day in DAYS]
    frame = tsdesk.read(write_workbook(tmp_path / "a.xlsx", [["Date", "Measure", "Value"], *rows]), spread=True).frame
    assert frame.mean().to_dict() == {"Margin": 25, "Price": 0.25}


def test_fraction_option_keeps_workbook_values(directory):
    data = tsdesk.read(directory / "units.xlsx", percentages="fraction")
    np.testing.assert_allclose(data.frame["Discount"], PERCENTAGES / 100)
    assert data.get_unit("Discount") == "fraction"


def test_timedelta_column_is_hours():
    worked = pd.to_timedelta(np.where(np.arange(80) == 3, np.nan, COUNTS * 50 - 3000), "min")
    data = tsdesk.read(pd.DataFrame({"Worked": worked}, pd.DatetimeIndex(DAYS)))
    np.testing.assert_allclose(data.frame["Worked"], worked.total_seconds() / 3600)
    assert data.units == {"Worked": "hours"}
    assert tsdesk.read(PastedText(pd.DataFrame({"Date": DAYS, "Worked": worked}).to_csv(index=False))).frame.equals(
        data.frame
    )


def test_duration_beside_a_key_or_a_time_column_is_not_the_time(read_lines):
    texts = [f"{count % 9}:{count % 60:02}" for count in COUNTS]
    keyed = [f"{DAYS[index // 2]},{'AB'[index % 2]},{text},{index * 7 % 31}" for index, text in enumerate(texts)]
    data = read_lines("Date,Team,Handle time,Calls", *keyed, key={"Team": "A"})
    assert (str(data.frequency), data.units) == ("daily", {"Handle time": "duration"})
    hourly = [f"{DAYS[index // 24]},{index % 24}:00,{text}" for index, text in enumerate(texts)]
    data = read_lines("Date,Time,Wait", *hourly)
    assert str(data.frequency) == "hourly"
    np.testing.assert_allclose(data.frame["Wait"], COUNTS % 9 + COUNTS % 60 / 60)


def test_bare_number_among_durations_is_unreadable(read_lines):
    lines = [f"{day},{'7.5' if index == 4 else f'{index * 7 % 31}:30'},{index % 3}" for index, day in enumerate(DAYS)]
    with pytest.raises(tsdesk.Error, match="B6"):
        read_lines("Date,Worked,Staff", *lines)
    assert read_lines("Date,Worked,Staff", *lines, unreadable="gap").frame["Worked"].isna().sum() == 1


@pytest.mark.parametrize(
    ("previous_style", "reloaded_style", "scale"),
    [("{fraction}", "{percent}%", 0.01), ("{percent}", "{percent}%", 1), ("{percent}%", "{fraction}", 1)],
)
def test_reload_keeps_the_scale_when_the_format_changes(previous_style, reloaded_style, scale):
    def load_style(style):
        lines = [
            f"{d},{style.format(percent=p, fraction=f'{p / 100:.4f}')}" for d, p in zip(DAYS, PERCENTAGES, strict=True)
        ]
        return load_panel(PastedText("\n".join(["Date,Discount", *lines])), ImportOptions())

    data = align_units(load_style(previous_style), load_style(reloaded_style)).build_dataset()
    np.testing.assert_allclose(data.frame["Discount"], PERCENTAGES * scale)
    assert parse_value("10%", data.get_unit("Discount")) == pytest.approx(10 * scale)


@pytest.mark.parametrize(
    ("text", "unit", "history", "expected"),
    [
        ("10%", "percent", (), 10),
        ("10", "percent", (), 10),
        ("7 %", "fraction", (), 0.07),
        ("10%", "number", [0, 0.05, 0.2], 0.1),
        ("10%", "number", [0, 5, 20], 10),
        ("0.75%", "number", [0.25, 0.5], 0.75),
        ("37:30", "hours", (), 37.5),
        ("-0:45", "hours", (), -0.75),
        ("1:30:00", "minutes", (), 90),
        ("1h 15m", "hours", (), 1.25),
        ("90 s", "minutes", (), 1.5),
        ("2.5", "hours", (), 2.5),
    ],
)
def test_parse_value_converts_to_column_unit(text, unit, history, expected):
    assert parse_value(text, unit, ".", history) == expected


@pytest.mark.parametrize(("text", "unit"), [("10%", "hours"), ("1:30", "percent"), ("1:75", "hours"), ("1%", "number")])
def test_text_in_another_or_an_ambiguous_unit_is_an_error(text, unit):
    with pytest.raises(tsdesk.Error):
        parse_value(text, unit, ".", [0.1])


def test_values_are_formatted_and_converted_by_unit():
    cases = [(12.5, "percent"), (0.125, "fraction"), (np.float64(-37.5), "hours"), (0.0725, "hours"), (4.25, "minutes")]
    assert [format_value(*case) for case in cases] == ["12.5%", "12.5%", "-37:30", "0:04:21", "4:15"]
    assert convert_values([90], "minutes", "hours") == [1.5]


@pytest.mark.parametrize("unit", ["number", "percent", "fraction", "hours", "minutes", "duration"])
@pytest.mark.parametrize("decimal_mark", ".,")
def test_text_for_editing_parses_back(unit, decimal_mark):
    random = np.random.default_rng(0)
    for value in [
        *random.normal(0, 50, 20),
        *random.integers(-9000, 9000, 20) / 3600,
        *random.integers(0, 900, 20) / 60,
    ]:
        text = format_value_for_editing(value, unit, decimal_mark)
        assert parse_value(text, unit, decimal_mark) == pytest.approx(value, rel=1e-10)


def test_one_unsaved_formula_among_values_is_an_error(workbook, months):
    rows = [[day, "=1+1" if index == 20 else value] for index, (day, value) in enumerate(months)]
    path = workbook(Data=[["Month", "Sales"], *rows])
    assert openpyxl.load_workbook(path)["Data"]["B22"].value == "=1+1"
    with pytest.raises(tsdesk.Error, match="B22"):
        tsdesk.read(path)
