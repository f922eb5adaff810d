"""Seeded property test: a table of several items and measures, written in any layout and style, reads back whole.

`test_mixtures.py` follows one column through the spellings of dates and numbers. This compares every cell of a table.
"""

import csv
import io
import random
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tsdesk.data.import_options import ImportOptions
from tsdesk.importers.formats import text as text_sheets
from tsdesk.importers.reader import load_panel

PERIOD_FORMATS = {
    "MS": ["%Y-%m", "%b %Y", "%b-%y", "%Y-%m-%d", "%YM%m"],
    "QS": ["%Y Q{quarter}", "Q{quarter} %Y"],
    "YS": ["%Y"],
    "W-MON": ["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y"],
    "D": ["%Y-%m-%d", "%d.%m.%Y", "%b %d, %Y"],
}
NUMBER_FORMATS = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:,.2f} €"]
TITLE_ROWS = [["Müller & Söhne"], ["Sales report 2024"], ["Printed", "2024-07-09"], ["All amounts in €"], []]
FOOTER_ROWS = [["Source: the ledger"], ["Figures for 2024 are provisional"], []]
CATEGORIES = ["Café", "Tea, loose", 'Pipes 1/2"', "Spares"]


@dataclass(frozen=True)
class Panel:
    step: str
    periods: pd.DatetimeIndex
    categories: dict[str, str]  # by product
    measures: list[str]
    values: np.ndarray  # by product, period and measure


def generate_panel(rng, step, product_count, period_count, measure_count):
    periods = pd.date_range(rng.choice(["1996-01-01", "2011-01-01"]), periods=period_count, freq=step)
    categories = {
        f"Item {index:04}": CATEGORIES[index * min(4, product_count // 2) // product_count]
        for index in range(product_count)
    }
    level = rng.choice([8, 500, 2000, 45_000])  # quarterly totals near 2,000 and values near 45,000 look like dates
    shape = (product_count, period_count, measure_count)
    values = (np.random.default_rng(rng.getrandbits(32)).lognormal(0, rng.choice([0.05, 0.6]), shape) * level).round(2)
    if period_count > 3 and rng.random() < 0.5:
        values[rng.randrange(product_count), rng.randrange(1, period_count - 1)] = np.nan
    return Panel(step, periods, categories, ["Units", "Net cost"][:measure_count], values)


def format_periods(panel, rng):
    period_format = rng.choice(PERIOD_FORMATS[panel.step])
    return [period.strftime(period_format.format(quarter=period.quarter)) for period in panel.periods]


def add_labels(panel, rng, header_rows, value_rows):
    """Return one row per product, with repeated, sparse or heading categories, and optional totals."""
    style, has_totals = rng.choice(["repeated", "once", "heading"]), rng.random() < 0.5
    rows = [["", "", *row] for row in header_rows[:-1]] + [["Category", "Product", *header_rows[-1]]]
    products, categories = list(panel.categories), np.array(list(panel.categories.values()))
    for category in dict.fromkeys(panel.categories.values()):
        indices = np.flatnonzero(categories == category)
        rows += [[category]] * (style == "heading")
        for index in indices:
            is_labelled = style == "repeated" or (style == "once" and index == indices[0])
            rows.append([category if is_labelled else "", products[index], *value_rows[index]])
        rows += [[f"{category} Total", "", *np.nansum(value_rows[indices], axis=0)]] * has_totals
    return rows + [["Grand Total", "", *np.nansum(value_rows, axis=0)]] * has_totals


def build_long_rows(panel, rng):
    labels = format_periods(panel, rng)
    rows = [
        [label, category, product, *panel.values[product_index, period_index]]
        for product_index, (product, category) in enumerate(panel.categories.items())
        for period_index, label in enumerate(labels)
    ]
    order = rng.choice(["product", "period", "random"])
    if order == "period":
        rows = [row for offset in range(len(labels)) for row in rows[offset :: len(labels)]]
        if rng.random() < 0.5:
            totals = np.nansum(panel.values, axis=0)
            rows += [[label, "Total", "", *total] for label, total in zip(labels, totals, strict=True)]
    elif order == "random":
        rng.shuffle(rows)
    return [["Period", "Category", "Product", *panel.measures], *rows]


def build_across_rows(panel, rng):
    headings, values = format_periods(panel, rng), panel.values[..., 0]
    if rng.random() < 0.5:
        headings, values = [*headings, "Total"], np.column_stack([values, np.nansum(values, axis=1)])
    return add_labels(panel, rng, [headings], values)


def build_banded_rows(panel, rng):
    years, parts, columns = [], [], []
    total_label = rng.choice([None, "Year", "FY", "Total"])
    for year in panel.periods.year.unique():
        periods, values = panel.periods[panel.periods.year == year], panel.values[:, panel.periods.year == year, 0]
        parts += [f"{period:%b}" if panel.step == "MS" else f"Q{period.quarter}" for period in periods]
        columns.append(values)
        if total_label:
            parts.append(total_label)
            columns.append(np.nansum(values, axis=1, keepdims=True))
        years += [str(year), *[""] * (len(parts) - len(years) - 1)]
    return add_labels(panel, rng, [years, parts], np.hstack(columns))


def build_heading_rows(panel, rng):
    heading_format, labels = rng.choice(["{measure} {label}", "{label} {measure}"]), format_periods(panel, rng)
    headings = [heading_format.format(measure=measure, label=label) for label in labels for measure in panel.measures]
    return add_labels(panel, rng, [headings], panel.values.reshape(len(panel.values), -1))


def build_grid_rows(panel, rng):
    part_count = {"MS": 12, "QS": 4}[panel.step]
    parts = [f"{period:%b}" if part_count == 12 else f"Q{period.quarter}" for period in panel.periods[:part_count]]
    rows = [
        [category, product, str(year), *panel.values[index, panel.periods.year == year, 0]]
        for index, (product, category) in enumerate(panel.categories.items())
        for year in panel.periods.year.unique()
    ]
    return [["Category", "Product", "Year", *parts], *rows]


# Each layout's builder, frequencies and maximum number of measures.
LAYOUTS = {
    "long": (build_long_rows, list(PERIOD_FORMATS), 2),
    "across": (build_across_rows, list(PERIOD_FORMATS), 1),
    "banded": (build_banded_rows, ["MS", "QS"], 1),
    "headings": (build_heading_rows, ["MS", "QS", "YS"], 2),
    "grid": (build_grid_rows, ["MS", "QS"], 1),
}


def save_rows(rows, rng, directory, *, is_workbook):
    rows = [*rng.sample(TITLE_ROWS, rng.randint(0, 3)), *rows, *rng.sample(FOOTER_ROWS, rng.randint(0, 2))]
    indent = [""] * rng.randint(0, 2)
    if is_workbook:
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append([None if cell == "" or pd.isna(cell) else cell for cell in indent + row])
        workbook.save(directory / "table.xlsx")
        return directory / "table.xlsx"
    number_format, marker = rng.choice(NUMBER_FORMATS), rng.choice(["", "n/a", ".."])
    marks = str.maketrans(",.", rng.choice([",.", ".,"]))

    def format_cell(cell):
        if isinstance(cell, str):
            return cell
        return marker if np.isnan(cell) else number_format.format(cell).translate(marks)

    buffer, width = io.StringIO(), max(map(len, rows)) * rng.randint(0, 1)
    writer = csv.writer(
        buffer,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    writer.writerows([*indent, *map(format_cell, row), *[""] * (width - len(row))] for row in rows)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    (directory / "table.csv").write_bytes(buffer.getvalue().encode(encoding))
    return directory / "table.csv"


def assert_round_trip(path, panel):
    source = load_panel(path, ImportOptions(spread=False))
    assert (source.key_names, source.keys) == (("Product",), tuple((product,) for product in panel.categories))
    assert dict(source.attributes) == {"Category": tuple(panel.categories.values())}
    for key, expected in zip(source.keys, panel.values, strict=True):
        frame = source.build_series(key).frame
        np.testing.assert_array_equal(frame.index, panel.periods)
        np.testing.assert_allclose(frame.to_numpy(float), expected, rtol=1e-12)
    assert len(panel.measures) == 1 or list(frame.columns) == panel.measures
    return source


def assert_seed_round_trips(layout, seed, directory):
    rng = random.Random(f"{layout} {seed}")
    build_rows, steps, max_measure_count = LAYOUTS[layout]
    step = rng.choice(steps)
    period_count = rng.choice([5, 8, 12] if step == "YS" else [14, 24, 39])
    panel = generate_panel(rng, step, rng.choice([4, 9, 55]), period_count, rng.randint(1, max_measure_count))
    path = save_rows(build_rows(panel, rng), rng, directory, is_workbook=rng.random() < 0.2)
    source = assert_round_trip(path, panel)
    reloaded = load_panel(path, source.choices)
    assert (reloaded.keys, reloaded.times, reloaded.columns) == (source.keys, source.times, source.columns)


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_table_reads_back_from_any_layout(layout, seed, tmp_path):
    assert_seed_round_trips(layout, seed, tmp_path)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_table_reads_back_on_both_sides_of_the_long_text_threshold(layout, seed, tmp_path, monkeypatch):
    rng = random.Random(f"{layout} {seed}")
    build_rows, _, measure_count = LAYOUTS[layout]
    panel = generate_panel(rng, "MS", 40 if layout == "long" else 150, 96, measure_count)
    path = save_rows(build_rows(panel, rng), rng, tmp_path, is_workbook=False)
    for threshold in (0, path.stat().st_size):
        monkeypatch.setattr(text_sheets, "_MIN_LONG_TEXT_LENGTH", threshold)
        assert_round_trip(path, panel)
