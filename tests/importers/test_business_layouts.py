"""Sheets as companies lay them out: code headings, years over their periods, measures in headings, and subtotals."""

import calendar
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.data.import_options import ImportOptions
from tsdesk.errors import AmbiguousOptionError
from tsdesk.importers.reader import load_panel
from tsdesk.project import store

MONTHS = pd.date_range("2019-01", periods=24, freq="MS")
MONTH_NAMES = list(calendar.month_abbr[1:])
QUARTERS = ["Q1", "Q2", "Q3", "Q4"]
YEARS = [2017, 2018, 2019]


def generate_values(*shape, seed=0):
    """Values whose quarterly totals look like years."""
    return np.random.default_rng(seed).integers(350, 550, shape)


@pytest.fixture
def write_rows(write_lines):
    return lambda rows: write_lines(*(",".join(f'"{cell}"' for cell in row) for row in rows))


def assert_frame(frame, index, expected_columns):
    assert list(frame.index) == list(index)
    assert {name: list(values) for name, values in frame.items()} == {
        name: list(values) for name, values in expected_columns.items()
    }


@pytest.mark.parametrize("first_code", [1001, 1981, 40001, 201901])
@pytest.mark.parametrize(("time_name", "time_format"), [("Month", "%Y-%m"), ("", "%b %Y"), ("Period", "%Y%m")])
def test_code_headings_are_not_periods(write_rows, first_code, time_name, time_format):
    codes, values = [str(first_code + offset) for offset in range(40)], generate_values(24, 40)
    rows = [[month.strftime(time_format), *row] for month, row in zip(MONTHS, values, strict=True)]
    frame = tsdesk.read(write_rows([[time_name, *codes], *rows])).frame
    assert_frame(frame, MONTHS, dict(zip(codes, values.T, strict=True)))


def test_code_headings_beside_a_year_column_are_column_names(write_rows):
    rows = [[year, *row] for year, row in zip(YEARS, generate_values(3, 40), strict=True)]
    frame = tsdesk.read(write_rows([["Year", *range(1001, 1041)], *rows])).frame
    assert (list(frame.index.year), frame.shape[1]) == (YEARS, 40)


def test_code_headings_without_dates_require_start_option(write_rows):
    rows = [[name, *row] for name, row in zip("ABC", generate_values(3, 40), strict=True)]
    with pytest.raises(AmbiguousOptionError, match="No column of dates"):
        tsdesk.read(write_rows([["Product", *range(1001, 1041)], *rows]))


@pytest.mark.parametrize("label_name", ["Product", "SKU", "Item code", "Account no"])
def test_year_headings_take_precedence_over_launch_dates(write_rows, label_name):
    values = generate_values(30, 8)
    rows = [[f"Item {index}", f"{MONTHS[index % 20]:%F}", *row] for index, row in enumerate(values)]
    frame = tsdesk.read(write_rows([[label_name, "Launch date", *range(2015, 2023)], *rows])).frame
    assert (list(frame.index.year), list(frame["Item 7"])) == (list(range(2015, 2023)), list(values[7]))


def test_memory_grows_linearly_with_column_count(write_rows):
    peak_sizes = []
    for column_count in (1250, 5000):
        rows = [
            [f"{month:%Y-%m}", *row] for month, row in zip(MONTHS[:6], generate_values(6, column_count), strict=True)
        ]
        path = write_rows([["Month", *(f"x{index}" for index in range(column_count))], *rows])
        tracemalloc.start()
        source = load_panel(path)
        peak_sizes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (source.frequency, len(source.columns)) == ("monthly", column_count)
    assert peak_sizes[1] < 6 * peak_sizes[0]


def build_banded_rows(parts, total_label, year_offset=0, is_total_first=False):
    values = generate_values(2, len(YEARS), len(parts))
    rows = [[""], [""], ["Sales"], ["Cost"]]
    for year_index, year in enumerate(YEARS):
        rows[0] += [year if offset == year_offset else "" for offset in range(len(parts) + 1)]
        total = total_label.format(year=year, short_year=year % 100)
        rows[1] += [total, *parts] if is_total_first else [*parts, total]
        for row, year_values in zip(rows[2:], values[:, year_index], strict=True):
            row += [year_values.sum(), *year_values] if is_total_first else [*year_values, year_values.sum()]
    return rows, {"Sales": values[0].ravel(), "Cost": values[1].ravel()}


@pytest.mark.parametrize(
    "total_label", ["Year", "FY", "Total", "Full year", "FY{short_year}", "{year}", "12M", "Jan-Dec", "Gesamtjahr", ""]
)
@pytest.mark.parametrize("parts", [QUARTERS, MONTH_NAMES, ["H1", "H2"], ["I", "II", "III", "IV"], [1, 2, 3, 4]])
def test_year_bands_exclude_total_columns(write_rows, parts, total_label):
    rows, expected = build_banded_rows(parts, total_label)
    index = pd.date_range("2017", periods=3 * len(parts), freq=f"{12 // len(parts)}MS")
    assert_frame(tsdesk.read(write_rows([["Results"], *rows])).frame, index, expected)


@pytest.mark.parametrize(("year_offset", "is_total_first"), [(1, False), (2, False), (4, False), (0, True), (2, True)])
def test_year_label_at_any_offset_spans_its_quarters(write_rows, year_offset, is_total_first):
    rows, expected = build_banded_rows(QUARTERS, "Year", year_offset, is_total_first)
    data = tsdesk.read(write_rows(rows))
    assert_frame(data.frame, pd.date_range("2017", periods=12, freq="QS"), expected)
    assert not any("attributes" in note for note in data.notes)


def test_cumulative_columns_among_quarters_are_dropped(write_rows):
    rows, expected = build_banded_rows(["Q1", "Q2", "H1", "Q3", "9M", "Q4"], "Year")
    expected = {name: values.reshape(3, 6)[:, [0, 1, 3, 5]].ravel() for name, values in expected.items()}
    assert_frame(tsdesk.read(write_rows(rows)).frame, pd.date_range("2017", periods=12, freq="QS"), expected)


def test_year_heading_of_a_total_dates_preceding_quarters(write_rows):
    rows, expected = build_banded_rows(QUARTERS, "{year}")
    assert_frame(tsdesk.read(write_rows(rows[1:])).frame, pd.date_range("2017", periods=12, freq="QS"), expected)


def test_mistyped_month_under_a_year_is_reported(write_rows):
    rows, _ = build_banded_rows(MONTH_NAMES, "Year")
    rows[1][6] = "Jnu"
    with pytest.raises(tsdesk.Error, match="Jnu"):
        tsdesk.read(write_rows(rows))


HEADING_FORMATS = ["{measure} {year}", "{year} {measure}", "{measure}_{year}", "{measure}{year}", "{measure} ({year})"]


@pytest.mark.parametrize("heading_format", HEADING_FORMATS)
@pytest.mark.parametrize("measures", [["Sales"], ["Sales", "Unit price"], ["Actual", "Budget"]])
@pytest.mark.parametrize(("part_name", "parts"), [("Month", MONTH_NAMES), ("Month", range(1, 13)), ("", QUARTERS)])
def test_years_in_headings_combine_with_row_periods(write_rows, heading_format, measures, part_name, parts):
    values = generate_values(len(parts), len(YEARS), len(measures))
    headings = [heading_format.format(measure=measure, year=year) for year in YEARS for measure in measures]
    rows = [[part, *row.ravel()] for part, row in zip(parts, values, strict=True)]
    path = write_rows([["Report"], [part_name, *headings], *rows, ["Total", *values.sum(axis=0).ravel()]])
    index = pd.date_range("2017", periods=3 * len(parts), freq=f"{12 // len(parts)}MS")
    expected = {name: values[..., offset].T.ravel() for offset, name in enumerate(measures)}
    assert_frame(tsdesk.read(path).frame, index, expected)


@pytest.mark.parametrize(
    ("heading_format", "step"),
    [("Sales %Y", "YS"), ("Sales %b %Y", "MS"), ("%Y-%m Sales", "MS"), ("Sales Q{quarter} %Y", "QS"), ("CO2 %Y", "YS")],
)
def test_periods_in_headings_give_a_column_per_item(write_rows, heading_format, step):
    index, values = pd.date_range("2017", periods=6, freq=step), generate_values(2, 6)
    headings = [period.strftime(heading_format.format(quarter=period.quarter)) for period in index]
    rows = [["Product", *headings, "Growth 2021/22"], ["Tea", *values[0], 3], ["Coffee", *values[1], 4]]
    assert_frame(tsdesk.read(write_rows(rows)).frame, index, {"Tea": values[0], "Coffee": values[1]})


def test_several_measures_in_headings_give_a_series_per_item(write_rows):
    header = ["Category", "Product", "Units 2018", "Units 2019", "Units 2020", "Price 2019", "Price 2020"]
    path = write_rows(
        [header, ["Hot", "Tea", 1, 2, 3, 4, 5], ["", "Cocoa", 6, 7, 8, 9, 10], ["Cold", "Cola", *"13579"]]
    )
    source = load_panel(path)
    assert (source.key_names, source.get_attributes(("Cocoa",))) == (("Product",), {"Category": "Hot"})
    frame = source.build_series(("Cocoa",)).frame.fillna(-1)
    assert_frame(frame, pd.date_range("2018", periods=3, freq="YS"), {"Units": [6, 7, 8], "Price": [-1, 9, 10]})
    assert load_panel(path, source.choices).keys == source.keys


def test_key_column_is_detected_with_years_in_headings(write_rows):
    values = generate_values(2, 12, 2)
    rows = [
        [region if month_index == 0 else "", MONTH_NAMES[month_index], *values[region_index, month_index]]
        for region_index, region in enumerate(["North", "South"])
        for month_index in range(12)
    ]
    path = write_rows([["Region", "Month", "Sales 2019", "Sales 2020"], *rows])
    assert_frame(tsdesk.read(path, key={"Region": "South"}).frame, MONTHS, {"Sales": values[1].T.ravel()})


def test_single_year_in_heading_gives_one_period(write_rows):
    path = write_rows([["Region", "Budget 2027 units"], ["North", 552000], ["South", 387000], ["West", 250000]])
    data = tsdesk.read(path)
    assert str(data.frequency) == "yearly"
    assert_frame(data.frame, [pd.Timestamp("2027")], {"North": [552000], "South": [387000], "West": [250000]})
    source = load_panel(path, ImportOptions(spread=False))
    assert (source.key_names, source.build_series(("West",)).frame["Budget units"].tolist()) == (("Region",), [250000])


@pytest.mark.parametrize("header", [["Period", "GDP 2015"], ["Region", "Index 2015=100"], ["Region", "Store 2001"]])
def test_base_year_or_code_in_heading_is_not_a_period(write_rows, header):
    with pytest.raises(AmbiguousOptionError, match="No column of dates"):
        tsdesk.read(write_rows([header, *zip(["early", "middle", "late"], [5, 7, 9], strict=True)]))


def test_dates_down_take_precedence_over_years_in_headings(write_rows):
    rows = [[f"{month:%F}", *row] for month, row in zip(MONTHS, generate_values(24, 2), strict=True)]
    frame = tsdesk.read(write_rows([["Date", "Plan 2018", "Plan 2019"], *rows])).frame
    assert (list(frame.columns), len(frame)) == (["Plan 2018", "Plan 2019"], 24)


GROUPS = {
    "Vests": ["Classic Vest, S", "Classic Vest, M"],
    "Caps": ["Logo Cap"],
    "Care": ["Total Care Wax", "Oil", "Rag"],
}
PRODUCTS = [product for products in GROUPS.values() for product in products]
PRODUCT_VALUES = dict(zip(PRODUCTS, generate_values(6, 24) * 3, strict=True))


def build_budget_rows(style):
    """`style` says where a group's name and subtotal are."""
    is_one_column = style in ("headings", "unlabelled", "compact")
    rows = [[*([] if is_one_column else ["Category"]), "Product", *MONTHS.strftime("%b %Y"), "Total"]]

    def add_row(labels, products):
        values = sum(PRODUCT_VALUES[product] for product in products) if products else None
        rows.append([*labels, *([f"{value:,}" for value in (*values, values.sum())] if products else [])])

    for group, products in GROUPS.items():
        if style not in ("repeated", "once"):
            add_row([group] if is_one_column else [group, ""], products if style in ("compact", "outline") else [])
        for index, product in enumerate(products):
            category = group if style == "repeated" or (style == "once" and index == 0) else ""
            add_row([product] if is_one_column else [category, product], [product])
        subtotal_labels = {
            "repeated": [f"SubTotal {group}", ""],
            "once": [f"{group} Total", ""],
            "own column": ["", "Total"],
            "headings": [f"Total {group}"],
            "unlabelled": [""] if len(products) > 1 else None,
        }.get(style)
        if subtotal_labels:
            add_row(subtotal_labels, products)
    add_row(["Grand Total"] if is_one_column else ["Grand Total", ""], PRODUCTS)
    return [["Budget"], [], *rows]


BUDGET_STYLES = ["repeated", "once", "own column", "outline", "headings", "unlabelled", "compact"]


@pytest.mark.parametrize("style", BUDGET_STYLES)
def test_budget_subtotal_rows_are_dropped(write_rows, style):
    data = tsdesk.read(write_rows(build_budget_rows(style)))
    assert_frame(data.frame, MONTHS, PRODUCT_VALUES)
    assert any("subtotal rows" in note for note in data.notes)


@pytest.mark.parametrize("style", BUDGET_STYLES)
def test_budget_groups_are_attributes(write_rows, style):
    source = load_panel(write_rows(build_budget_rows(style)), ImportOptions(spread=False))
    assert {key: list(source.get_attributes(key).values()) for key in source.keys} == {
        (product,): [group] for group, products in GROUPS.items() for product in products
    }


def test_subtotals_can_be_kept(write_rows):
    frame = tsdesk.read(write_rows(build_budget_rows("headings")), subtotals="keep").frame
    assert list(frame["Total Vests"]) == list(PRODUCT_VALUES["Classic Vest, S"] + PRODUCT_VALUES["Classic Vest, M"])


def test_format_1_project_keeps_its_keys_on_reload(write_rows, data_file):
    saved = store.load_project(data_file("projects/format-1-budget.tsdesk")).source
    reloaded = load_panel(write_rows(build_budget_rows("headings")), saved.choices)
    assert ("Total Vests",) in saved.keys
    assert (reloaded.key_names, reloaded.keys) == (saved.key_names, saved.keys)
    assert reloaded.get_attributes(("Oil",)) == {"Section": "Care"}


def test_keys_under_each_month_survive_a_reload(write_rows):
    rows = [["", *MONTHS.strftime("%b %Y").repeat(2)], ["Kind", *["Actual", "Budget"] * 24]]
    path = write_rows([*rows, ["Sales", *generate_values(48)], ["Cost", *generate_values(48, seed=1)]])
    source = load_panel(path)
    assert load_panel(path, source.choices).keys == source.keys == (("Actual",), ("Budget",))


def test_lines_of_a_financial_statement_are_kept(write_rows):
    goods, services, cost = generate_values(3, 24)
    lines = {"Total revenue": goods + services, "Cost": cost, "Profit": goods + services - cost}
    lines = {"Goods": goods, "Services": services, **lines, "Average price": cost // 7}
    rows = [["", *MONTHS.strftime("%b %Y")], ["Revenue"], *([name, *values] for name, values in lines.items())]
    assert_frame(tsdesk.read(write_rows(rows)).frame, MONTHS, lines)


def test_total_rows_of_a_long_table_are_not_added_twice(write_rows):
    values = generate_values(24, 2)
    rows = [
        [f"{month:%Y-%m}", region, value]
        for month, row in zip(MONTHS, values, strict=True)
        for region, value in zip(["North", "South", "Total"], [*row, row.sum()], strict=True)
    ]
    path = write_rows([["Month", "Region", "Sales"], *rows])
    assert load_panel(path).keys == (("North",), ("South",))
    assert list(tsdesk.read(path, aggregate="sum").frame["Sales"]) == list(values.sum(axis=1))
    assert list(tsdesk.read(path, key={"Region": "Total"}).frame["Sales"]) == list(values.sum(axis=1))


PREAMBLE = [
    "Hilltop",
    "Location: 450900E 207200N, Lat 51.761 Lon -1.262, 63 metres",
    "Sunshine from an automatic Smith & Jones sensor is marked with a #, and is otherwise from a card recorder.",
]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["yyyy mm tmax rain", "        degC   mm"], ["tmax", "rain"]),
        (["# year month tmax rain"], ["tmax", "rain"]),
        (["Year Month tmax rain", "---- ----- ---- ----"], ["tmax", "rain"]),
    ],
)
def test_preamble_of_space_separated_file_is_skipped(write_lines, header, names):
    values = generate_values(24, 2)
    lines = [
        f"{month.year} {month.month:2} {high:4} {rain:4}" for month, (high, rain) in zip(MONTHS, values, strict=True)
    ]
    lines[-3:] = [f"{line} Provisional" for line in lines[-3:]]
    data = tsdesk.read(write_lines(*PREAMBLE, *header, *lines, name="station.txt"))
    assert_frame(data.frame.iloc[:, :2], MONTHS, dict(zip(names, values.T, strict=True)))
    assert list(data.frame.columns[2:]) in ([], ["Column E"])
    assert not any("which is empty" in note for note in data.notes)


@pytest.mark.parametrize(("label_name", "first_code"), [("Store", 1001), ("Store", 2001), ("Filiale", 40001)])
@pytest.mark.parametrize(("heading_format", "step"), [("%b %Y", "MS"), ("%Y", "YS"), ("Sales %Y", "YS")])
def test_code_labels_are_not_periods(write_rows, label_name, first_code, heading_format, step):
    codes, values = [str(first_code + offset) for offset in range(40)], generate_values(40, 5)
    index = pd.date_range("2017", periods=5, freq=step)
    rows = [
        [label_name, *index.strftime(heading_format)],
        *([code, *row] for code, row in zip(codes, values, strict=True)),
    ]
    assert_frame(tsdesk.read(write_rows(rows)).frame, index, dict(zip(codes, values, strict=True)))


@pytest.mark.parametrize("year_position", ["corner", "title", "band"])
def test_yearly_blocks_are_concatenated(write_rows, year_position):
    values, rows = generate_values(2, len(YEARS), 12), []
    for year_index, year in enumerate(YEARS):
        rows += {"corner": [], "title": [[f"Sales {year}"]], "band": [["", year]]}[year_position]
        rows.append([year if year_position == "corner" else "Product", *MONTH_NAMES, "Total"])
        rows += [[name, *row, row.sum()] for name, row in zip(["Tea", "Cola"], values[:, year_index], strict=True)]
        rows.append([])
    expected = {"Tea": values[0].ravel(), "Cola": values[1].ravel()}
    assert_frame(tsdesk.read(write_rows(rows)).frame, pd.date_range("2017", periods=36, freq="MS"), expected)


@pytest.mark.parametrize(
    ("header_rows", "units_columns"),
    [
        ([["", "Units", "", "Revenue", ""], ["Month", 2019, 2020, 2019, 2020]], [0, 1]),
        ([["", 2019, "", 2020, ""], ["Month", "Units", "Revenue", "Units", "Revenue"]], [0, 2]),
    ],
)
def test_measures_and_years_are_read_from_two_header_rows(write_rows, header_rows, units_columns):
    values = generate_values(12, 4)
    path = write_rows([*header_rows, *([month, *row] for month, row in zip(MONTH_NAMES, values, strict=True))])
    expected = {"Units": values[:, units_columns], "Revenue": np.delete(values, units_columns, axis=1)}
    assert_frame(tsdesk.read(path).frame, MONTHS, {name: grid.T.ravel() for name, grid in expected.items()})


@pytest.mark.parametrize("headings", [["Sales 2019", "Sales 2020"], [2019, 2020]])
@pytest.mark.parametrize("column_step", [1, -1])
def test_month_column_is_detected_on_either_side(write_rows, headings, column_step):
    values = generate_values(12, 2)
    rows = [["Month", *headings], *([month, *row] for month, row in zip(MONTH_NAMES, values, strict=True))]
    frame = tsdesk.read(write_rows([["# Exported: 2021-04-15"], *(row[::column_step] for row in rows)])).frame
    assert (list(frame.index), frame.to_numpy().ravel().tolist()) == (list(MONTHS), values.T.ravel().tolist())
