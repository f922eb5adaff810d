"""Separators, encodings, accounting zeros, code columns, and the parser for long files."""

import csv
import io
import itertools

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.errors import AmbiguousOptionError
from tsdesk.importers.formats import text as text_module
from tsdesk.importers.formats.source_workbook import PastedText

DATE_FORMATS = ["2020-01-{:02}", "{:02}.01.2020", "Jan {}, 2020", "{}/01/2020 10:00", "2020 W{:02}", "{} März 2020"]
NUMBER_FORMATS = [
    "1{}",
    "1{},5",
    "1.{}",
    "1,2{:02}.50",
    "1.2{:02},50",
    "1 2{:02},5",
    "$1,2{:02}",
    "{},5 %",
    "(1,2{:02})",
]


def build_csv(rows, separator=","):
    csv.writer(buffer := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("separator", "\t;,|")
@pytest.mark.parametrize("first_line", ["header", "title", "data"])
def test_separator_is_detected_for_every_date_and_number_style(separator, first_line):
    for date, number, count in itertools.product(DATE_FORMATS, NUMBER_FORMATS, (1, 3)):
        rows = [[date.format(day), *[number.format(day)] * count] for day in range(1, 20)]
        prefix = {"header": build_csv([["Date", *"ABC"[:count]]], separator), "title": "Sales, by day\n", "data": ""}
        text = prefix[first_line] + build_csv(rows, separator)
        assert text_module.build_text_sheet("data", text, None).separator == separator, text[:80]


@pytest.mark.parametrize(
    ("encoding", "header", "expected_encoding"),
    [
        ("gbk", "月份,销量", "gb18030"),
        ("cp1251", "Месяц,Продажи", "cp1251"),
        ("cp1250", "Miesiąc,Sprzedaż", "cp1250"),
        ("cp1250", "Měsíc,Tržby", "cp1250"),
        ("cp949", "날짜,매출", "cp949"),
    ],
)
def test_legacy_encoding_error_offers_the_correct_encoding_first(write_lines, encoding, header, expected_encoding):
    date_format = {"gbk": "2020年{}月", "cp949": "2020년 {}월"}.get(encoding, "2020-{:02}")
    path = write_lines(
        header, *(f"{date_format.format(month)},{month * 7}" for month in range(1, 13)), encoding=encoding
    )
    with pytest.raises(AmbiguousOptionError, match="encoding") as raised:
        tsdesk.read(path)
    assert (raised.value.option, raised.value.choices[0].value) == ("encoding", expected_encoding)
    frame = tsdesk.read(path, encoding=expected_encoding).frame
    assert frame[header.split(",")[1]].tolist() == list(range(7, 85, 7))


@pytest.mark.parametrize(
    "name", ["Größe", "Sales £", "Temp °C", "Dust µg/m³", "Año", "Preço", "Beløb", "Perù", "Ásia", "Café – “x”"]
)
def test_western_european_text_needs_no_encoding_option(write_lines, name):
    path = write_lines(f"Month,{name}", *(f"2020-{month:02},{month * 7}" for month in range(1, 13)), encoding="cp1252")
    assert tsdesk.read(path).frame[name].sum() == 546


def test_requested_encoding_that_fails_is_an_error(write_lines):
    path = write_lines("Month,Sales", "2020-01,1", "2020-02,2", "2020-03,3,Продажи", encoding="cp1251")
    with pytest.raises(tsdesk.Error, match="not valid utf-8 text: line 4"):
        tsdesk.read(path, encoding="utf-8")
    with pytest.raises(tsdesk.Error, match="not a text encoding"):
        tsdesk.read(path, encoding="base64")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 1,223.00 ", " -   ", " (45.00)", " 12.50 "], [1223, 0, -45, 12.5]),
        ([" 23.00 ", " -   ", " 45.00 ", " 12.50 "], [23, 0, 45, 12.5]),
        ([" 1,223 ", " - ", " 45 ", " 12 "], [1223, 0, 45, 12]),
        ([" 1.223,00 ", " -   ", " 45,00 ", " 12,50 "], [1223, 0, 45, 12.5]),
        (["1,223.00", "-", "45.00", "12.50"], [1223, np.nan, 45, 12.5]),
        (["1223 ", "-    ", "45   ", "12.5 "], [1223, np.nan, 45, 12.5]),
        ([" 23 ", " - ", " 45 ", " 12 "], [23, np.nan, 45, 12]),
    ],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_dash_is_zero_only_in_the_accounting_format(cells, expected, separator):
    rows = [["Month", "Sales"], *([f"2020-0{month}", cell] for month, cell in enumerate(cells, 1))]
    np.testing.assert_array_equal(tsdesk.read(PastedText(build_csv(rows, separator))).frame["Sales"], expected)


@pytest.mark.parametrize("name", ["POSTALCODE", "ZipCode", "PLZ", "ORDERNUMBER", "Phone", "Código postal"])
def test_code_column_with_some_letters_is_text(read_lines, name):
    codes = ["N 2034" if month == 5 else str(77000 + month * 37 % 11) for month in range(1, 13)]
    frame = read_lines(
        f"Month,{name},Amount", *(f"2020-{m:02},{code},{m * 3}" for m, code in enumerate(codes, 1))
    ).frame
    assert frame[name].tolist() == codes


COLUMN_STYLES = {
    "integer": lambda value: f"{value:.0f}",
    "decimal": lambda value: f"{value:.2f}",
    "boolean": lambda value: "TRUE" if value > 900 else "FALSE",
    "lowercase": lambda value: "true" if value > 900 else "false",
    "accounting": lambda value: " -   " if value < 300 else f" {value:,.2f} ",
    "small": lambda value: " -   " if value < 20 else f" {value / 10:.2f} ",
    "percentage": lambda value: f"{value / 20:.1f}%",
    "duration": lambda value: f"{value // 60:.0f}:{int(value % 60):02}",
    "category": lambda value: ("North", "South", "East")[int(value) % 3],
}


@pytest.mark.parametrize("seed", range(24))
def test_long_and_short_parsers_give_the_same_data(monkeypatch, seed):
    random = np.random.default_rng(seed)
    names = ["decimal", *random.choice([name for name in COLUMN_STYLES if name != "decimal"], 3, replace=False)]
    times = pd.date_range("2020", periods=3000, freq="h").strftime(("%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M")[seed % 2])
    missing_text, missing_share = str(random.choice(["", "NA"])), random.choice([0, 0.001, 0.05])
    columns = [
        [missing_text if random.random() < missing_share else COLUMN_STYLES[name](value) for value in values]
        for name, values in zip(names, random.uniform(0, 2000, (4, len(times))), strict=True)
    ]
    text = build_csv([["Time", *map(str.title, names)], *zip(times, *columns, strict=True)], ",;\t"[seed % 3])
    expected = tsdesk.read(PastedText(text))
    results, parse_long = [], text_module.parse_long_text
    monkeypatch.setattr(text_module, "_MIN_LONG_TEXT_LENGTH", 0)
    monkeypatch.setattr(text_module, "parse_long_text", lambda *args: results.append(parse_long(*args)) or results[0])
    actual = tsdesk.read(PastedText(text))
    assert results[0] is not None
    pd.testing.assert_frame_equal(actual.frame, expected.frame)
    assert actual.units == expected.units
