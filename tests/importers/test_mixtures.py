"""Seeded property tests: files that combine many formats are read_lines, and corrupt files raise only user errors."""

import csv
import io
import random
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from babel.dates import format_date

import tsdesk

DATE_FORMATS = {
    "MS": [
        "%Y-%m",
        "%YM%m",
        "%b-%y",
        "%Y %b",
        "%B %Y",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%Y%m",
        "%m.%Y",
        "de",
        "fr",
        "es",
        "split",
    ],
    "ME": ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "serial", "typed"],
    "QS": ["%Y Q{q}", "Q{q} %Y", "%Y-Q{q}", "%b-%Y", "typed", "split"],
    "YS": ["%Y", "%d/%m/%Y", "FY%Y"],
    "W-FRI": ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "serial", "typed"],
    "D": ["%Y-%m-%d", "%d.%m.%y", "%m/%d/%Y", "%b %d, %Y", "%Y%m%d", "serial", "typed"],
    "B": ["%Y-%m-%d", "%d-%b-%y", "%m/%d/%Y", "typed"],
    "h": ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "serial", "typed", "split"],
}
TITLES = [
    ["Sales report"],
    ["Source:", "Example office"],
    ["Printed", "2024-07-09"],
    ["Base year", "2015"],
    [],
    ["# 2019 to 2024, all shops"],
]
FOOTERS = [
    ["Note: figures for 2024 are provisional"],
    ["Last updated:"],
    ["12 August 2024"],
    [],
    ["(1) Revised", "see note 2"],
]


def build_time_cells(time, date_format, step):
    if date_format == "split":
        parts = {"h": [f"{time:%Y-%m-%d}", f"{time:%H:%M}"], "QS": [time.year, f"Q{time.quarter}"]}
        return parts.get(step, [time.year, f"{time:%B}"])
    if date_format == "serial":
        return [round((time - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), 6 if step == "h" else None)]
    if date_format == "typed":
        return [time.to_pydatetime()]
    return [
        format_date(time, "LLLL y", date_format)
        if date_format.isalpha()
        else time.strftime(date_format.format(q=time.quarter))
    ]


def format_number_cell(value, style, has_decimal_comma, marker):
    if np.isnan(value):
        return marker
    if style is None:
        return value
    text = style.format(abs(value) if "(" in style else value)
    text = text.strip("()") if value >= 0 else text
    return text.translate(str.maketrans(",.", ".,")) if has_decimal_comma else text


def generate_mixed_file(seed, directory):
    """Return the path of a random file, and its expected Sales series."""
    rng = random.Random(seed)
    step = rng.choice(list(DATE_FORMATS))
    date_format, is_workbook, has_decimal_comma = (
        rng.choice(DATE_FORMATS[step]),
        rng.random() < 0.25,
        rng.random() < 0.35,
    )
    start = rng.choice(["1985-01-01"] if step == "YS" else ["1998-07-01", "2016-01-01", "2019-05-01"])
    index = pd.date_range(start, periods=rng.randint(310, 330) if step == "h" else rng.randint(20, 38), freq=step)
    level = rng.choice([3, 50, 2000, 45000, 2e6])
    sales = np.array([round(level * rng.gauss(1, rng.choice([0.02, 0.7])), rng.choice([1, 2])) for _ in index])
    sales[rng.sample(range(2, len(index) - 2), rng.choice([0, 2]))] = np.nan
    style = rng.choice(
        ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} %", "({:,.2f})", "{:.2f} p", *[None] * 6 * is_workbook]
    )
    marker = rng.choice(["", ".", "..", ":", "NA", "n/a", "null", "-"])
    time_headings = (
        [rng.choice(["Date", "Period", "Zeit", ""])]
        if date_format != "split"
        else ["Date", "Time"]
        if step == "h"
        else ["Year", "Period"]
    )
    extra_column_count = rng.randint(0, 2)
    rows = [
        [
            *build_time_cells(time, date_format, step),
            format_number_cell(value, style, has_decimal_comma, marker),
            *rng.sample(range(900, 3000), extra_column_count),
        ]
        for time, value in zip(index, sales, strict=True)
    ]
    rows = [[*time_headings, "Sales", *["Cost", "Stock"][:extra_column_count]], *rows[:: rng.choice([1, 1, -1])]]
    if rng.random() < 0.3:
        rows.append(["Total", *[""] * (len(time_headings) - 1), *[123456] * (1 + extra_column_count)])
    if rng.random() < 0.25 and step != "h":
        rows = [list(line) for line in zip(*rows, strict=True)]
    elif rng.random() < 0.3:
        rows.insert(rng.randint(3, 12), rng.choice([[], rows[0]]))
    rows = [*rng.sample(TITLES, rng.randint(0, 4)), *rows, *rng.sample(FOOTERS, rng.randint(0, 3))]
    rows = [[""] * (seed % 3) + row for row in rows]
    periods = index.to_period("M").to_timestamp() if step == "ME" else index
    return save_rows(rows, directory, rng, is_workbook), pd.Series(sales, periods)


def save_rows(rows, directory, rng, is_workbook):
    if is_workbook:
        excel_workbook = openpyxl.Workbook()
        for row in rows:
            excel_workbook.active.append([cell if cell != "" else None for cell in row])
        excel_workbook.save(directory / "mixed.xlsx")
        return directory / "mixed.xlsx"
    width = max(map(len, rows)) * (rng.random() < 0.5)
    text = io.StringIO()
    options = {"delimiter": rng.choice(",;\t|"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    csv.writer(text, **options).writerows(row + [""] * (width - len(row)) for row in rows)
    (directory / "mixed.csv").write_bytes(
        text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )
    return directory / "mixed.csv"


@pytest.mark.parametrize("seed", range(150))
def test_mixed_formats_give_the_expected_series(seed, tmp_path):
    path, sales = generate_mixed_file(seed, tmp_path)
    actual = tsdesk.read(path).frame["Sales"]
    assert list(actual.index) == list(sales.index)
    np.testing.assert_array_equal(actual, sales)


def generate_keyed_file(seed, directory):
    """Return a random file with keys, a grid or sparse labels, its Sales series, and the options that select it."""
    rng = random.Random(seed)
    index = pd.date_range(rng.choice(["1998-07", "2016-01"]), periods=rng.randint(26, 50), freq="MS")
    sales = pd.Series([round(rng.uniform(-300, 4000), 1) for _ in index], index)
    sales.iloc[rng.sample(range(2, len(index) - 2), rng.choice([0, 2]))] = np.nan
    style, has_decimal_comma = rng.choice(["{:.1f}", "{:,.2f}", "{:,.2f} €"]), rng.random() < 0.4
    marker, language = rng.choice(["", "..", "-", "n/a"]), rng.choice(["en", "en", "de", "fr", "it", "nl"])
    month_format, shops = rng.choice(["LLL", "LLLL"]), rng.choice([[], [], ["North", "South"], [101, 102, 205]])
    has_sparse_years, is_grid, has_subtotals = (rng.random() < 0.4 for _ in range(3))

    def format_cell(month, shop):
        value = sales.get(month, np.nan) + (0 if shop == (shops or [None])[-1] else 17)
        return format_number_cell(value, style, has_decimal_comma, marker if month in sales else "")

    names = [format_date(month, month_format, language) for month in pd.date_range("2020", periods=12, freq="MS")]
    rows = [[*["Shop"] * bool(shops), rng.choice(["Year", "Jahr", ""]), *(names if is_grid else ["Month", "Sales"])]]
    rows[0] += ["Total"] * (is_grid and has_subtotals)
    for shop in shops or [None]:
        for year in sorted(set(index.year)):
            key_cells, months = [shop] * bool(shops), pd.date_range(str(year), periods=12, freq="MS")
            if is_grid:
                rows.append(
                    [*key_cells, year, *(format_cell(month, shop) for month in months), *[9999] * has_subtotals]
                )
                continue
            for row_index, month in enumerate(months.intersection(index)):
                rows.append(
                    [
                        *key_cells,
                        "" if has_sparse_years and row_index else year,
                        names[month.month - 1],
                        format_cell(month, shop),
                    ]
                )
            rows += [[*key_cells, rng.choice(["", year]), "Total", 9999]] * has_subtotals
    if rng.random() < 0.3 and not (is_grid and shops):
        rows = [list(line) for line in zip(*rows, strict=True)]
    rows = [*rng.sample(TITLES, rng.randint(0, 3)), *rows, *rng.sample(FOOTERS, rng.randint(0, 3))]
    return save_rows(rows, directory, rng, rng.random() < 0.2), sales, {"key": {"Shop": shops[-1]}} if shops else {}


@pytest.mark.parametrize("seed", range(80))
def test_keys_grids_and_sparse_labels_give_the_expected_series(seed, tmp_path):
    path, sales, options = generate_keyed_file(seed, tmp_path)
    frame = tsdesk.read(path, **options).frame
    assert list(frame.index) == list(sales.index)
    np.testing.assert_array_equal(frame.to_numpy().T, [sales])


SAMPLES = sorted(path for path in (Path(__file__).parents[1] / "data" / "import").iterdir() if path.suffix != ".json")


def generate_corrupt_file(seed, directory):
    rng = random.Random(seed)
    sample = rng.choice(SAMPLES)
    lines = sample.read_bytes().split(b"\n")[: rng.choice([1, 2, 3, 5, 12, 40, 400])]
    for _ in range(rng.randint(0, 4)):
        index = rng.randrange(len(lines))
        offset = rng.randint(0, len(lines[index]))
        inserted_bytes = rng.choice(
            [b"", b",", b";", b'"', b"9", b"-", b"\t", b"\n", b"Total", b"Jan", b"2020", b"1e999", b":00"]
        )
        lines[index] = rng.choice(
            [lines[index][:offset] + inserted_bytes + lines[index][offset + rng.randint(0, 9) :], rng.choice(lines)]
        )
    path = directory / sample.name
    path.write_bytes(b"\n".join(lines))
    overrides = [
        *({"frequency": name} for name in ("monthly", "weekly", "hourly", "business-daily")),
        *({"orientation": orientation} for orientation in ("down", "across", "grid")),
        *({"aggregate": "sum"}, {"aggregate": "last"}, {"cells": "B2:D"}, {"cells": "X9:A1"}, {"header_rows": 0}),
        *({"header_rows": 3}, {"time": "B"}, {"time": ("A", "B")}, {"start": "2020-01", "frequency": "daily"}),
        *(
            {"keys": ()},
            {"spread": True},
            {"spread": False},
            {"date_order": "ymd"},
            {"separator": " "},
            {"unreadable": "text"},
        ),
    ]
    return path, {
        name: value for override in rng.sample(overrides, rng.randint(0, 3)) for name, value in override.items()
    }


@pytest.mark.parametrize("seed", range(300))
def test_corrupt_file_is_read_or_raises_user_error(seed, tmp_path):
    path, options = generate_corrupt_file(seed, tmp_path)
    try:
        data = tsdesk.read(path, **options)
    except tsdesk.Error as error:
        assert str(error).endswith(".")
    else:
        assert data.frame.index.equals(data.frequency.build_index(data.start, len(data.frame)))
        assert data.frame.columns.is_unique
        assert not np.isinf(data.frame.select_dtypes("number")).any(axis=None)
