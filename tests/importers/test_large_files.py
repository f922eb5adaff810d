"""The fast path for long files agrees with the default parser, and files beyond the limits are rejected."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tsdesk
from tsdesk.data import limits

ROW_COUNT = 20_000


@pytest.fixture
def frame():
    random = np.random.default_rng(3)
    columns = {
        "Load": random.normal(900, 300, ROW_COUNT).round(2),
        "Count": np.arange(ROW_COUNT) // 10 + 1.0,
        "Kind": random.choice(["peak", "off, peak"], ROW_COUNT),
    }
    frame = pd.DataFrame(columns, pd.date_range("2020-01-01", periods=ROW_COUNT, freq="h", name="Time", unit="us"))
    frame.iloc[[9000, 15_000], 0] = np.nan
    return frame


def assert_frame_matches(data, frame):
    pd.testing.assert_frame_equal(data.frame.astype({"Kind": "str"}), frame, check_freq=False)


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
        {"sep": "\t", "na_rep": ".", "lineterminator": "\r\n"},
        {"quoting": 1, "na_rep": "null", "date_format": "%Y-%m-%dT%H:%M:%SZ"},
        {"float_format": "${:,.2f}".format},
    ],
)
def test_long_file_skips_titles_and_footnotes(write_lines, frame, style):
    assert_frame_matches(tsdesk.read(write_lines("Meter 17", "", frame.to_csv(**style), "Source: the meter")), frame)


def test_long_file_preserves_free_text(write_lines, frame):
    frame["Kind"] = [
        f"order {row:x} for {row % 977:x} of the {row % 31:x} kind" + "s" * (row % 53) for row in range(ROW_COUNT)
    ]
    assert_frame_matches(tsdesk.read(write_lines(frame.to_csv())), frame)


def test_thousands_separator_only_in_middle_rows_is_detected(write_lines, frame):
    frame["Count"] = 1500.0 - abs(np.arange(ROW_COUNT) - ROW_COUNT / 2) // 10
    frame["Load"] = 5.0
    formatted = frame.assign(Count=[f"{count:,.0f}".replace(",", ".") for count in frame["Count"]], Load=5)
    assert_frame_matches(tsdesk.read(write_lines(formatted.to_csv(sep=";"))), frame)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2021-02-30 00:00:00,1,1,peak", "in A10001 is not a date"),
        ("2021-02-20 15:00:00,about 5,1,peak", '"about 5" in B10001'),
        ("2021-02-20 15:00:00,1,234.5,1,peak", "Row 10001 has more cells"),
    ],
)
def test_error_in_middle_rows_reports_cell_address(write_lines, frame, row, message):
    lines = frame.to_csv().splitlines()
    lines[10_000] = row
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.read(write_lines(*lines))


def test_limits_exceed_realistic_file_sizes():
    assert limits.MAX_ROWS >= 2_000_000
    assert limits.MAX_COLUMNS >= 2000


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "rows"), ("MAX_CELLS", "cells"), ("MAX_BYTES", "MB")])
def test_text_beyond_a_limit_is_rejected(write_lines, frame, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 15_000)
    with pytest.raises(tsdesk.Error, match=f"{message}.*the limit is"):
        tsdesk.read(write_lines(frame.to_csv()))


def test_too_many_columns_are_rejected(read_lines):
    with pytest.raises(tsdesk.Error, match="columns, and the limit is 20,000"):
        read_lines("," * 30_000, "1,2")


def test_xlsx_with_distant_cell_is_rejected(workbook, months):
    excel_workbook = openpyxl.load_workbook(path := workbook(Data=[["Month", "Sales"], *months]))
    excel_workbook.active["XFD1048576"] = "x"
    excel_workbook.save(path)
    with pytest.raises(tsdesk.Error, match="stray cells"):
        tsdesk.read(path)


def test_ods_with_distant_cell_is_rejected(data_file, tmp_path):
    distant_cell_xml = (
        b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row><table:table-row>'
        b'<table:table-cell table:number-columns-repeated="999"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row></table:table>'
    )
    sample = data_file("import/company_year_and_month_columns.ods")
    with zipfile.ZipFile(sample) as original, zipfile.ZipFile(tmp_path / "a.ods", "w") as copy:
        for name in original.namelist():
            copy.writestr(name, original.read(name).replace(b"</table:table>", distant_cell_xml))
    with pytest.raises(tsdesk.Error, match="1,000,065,000 cells"):
        tsdesk.read(tmp_path / "a.ods")


def test_workbook_beyond_uncompressed_size_limit_is_rejected(workbook, months, monkeypatch):
    with zipfile.ZipFile(path := workbook(Data=months), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 3_000_000)
    monkeypatch.setattr(limits, "MAX_BYTES", 2_000_000)
    with pytest.raises(tsdesk.Error, match="Once unpacked"):
        tsdesk.read(path)


def test_far_date_beyond_period_limit_is_rejected(read_lines):
    times = [*pd.date_range("2024-01-01", periods=50, freq="min").astype(str), "1924-01-01 00:00:00"]
    with pytest.raises(tsdesk.Error, match="periods, and the limit is 10,000,000"):
        read_lines("Time,Load", *(f"{time},1" for time in times), far_dates="keep")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        (b"%PDF-1.7", "not a spreadsheet"),
    ],
)
def test_corrupt_or_binary_file_is_rejected(tmp_path, content, message):
    (tmp_path / "a.xlsx").write_bytes(content)
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.read(tmp_path / "a.xlsx")


def test_missing_file_and_invalid_options_raise_errors(tmp_path, write_lines):
    with pytest.raises(tsdesk.Error, match="was not found"):
        tsdesk.read(tmp_path / "gone.csv")
    for options, message in (({"sheets": 1}, "not an import option"), ({"aggregate": "add"}, "'sum', 'mean'")):
        with pytest.raises(tsdesk.Error, match=message):
            tsdesk.read(write_lines("a"), **options)
