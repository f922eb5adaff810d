"""Keys, repeated times and DataFrames."""

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.data.import_options import ImportOptions
from tsdesk.errors import AmbiguousOptionError
from tsdesk.importers.formats.source_workbook import PastedText
from tsdesk.importers.reader import load_panel


@pytest.fixture
def shops(months):
    rows = [
        (month, shop, f"Shop {shop}", region, product, value + shop + len(product), row_index % 2)
        for row_index, (month, value) in enumerate(months)
        for shop, region in ((1, "NA"), (2, "NA"), (10, "EU"))
        for product in ("Tea", "Coffee")
    ]
    return pd.DataFrame(rows, columns=["Month", "Shop", "Name", "Region", "Product", "Units", "Promotion"])


def test_keys_are_minimal_and_any_column_selects(shops):
    source = load_panel(shops)
    assert (len(source.key_names), len(source.keys)) == (2, 6)
    for key in ({"Shop": 10, "product": "tea"}, {"Region": "EU", "Product": "Tea"}):
        assert tsdesk.read(shops, key=key).frame["Units"].iloc[0] == 113
    with pytest.raises(AmbiguousOptionError, match="2 series"):
        tsdesk.read(shops, key={"Region": "NA", "Product": "Tea"})
    with pytest.raises(tsdesk.Error, match="There are Coffee and Tea"):
        tsdesk.read(shops, key={"Product": "Milk"})


def test_aggregate_merges_series_unless_a_series_has_duplicates(shops):
    shops = shops[["Month", "Shop", "Product", "Units"]]
    assert tsdesk.read(shops, aggregate="sum").frame.iloc[0].to_dict() == {"Units": shops["Units"][:6].sum()}
    repeated = pd.concat([shops, shops[:1].assign(Units=1)])
    with pytest.raises(AmbiguousOptionError, match="first for 1, Tea"):
        load_panel(repeated)
    assert load_panel(repeated, ImportOptions(aggregate="last")).build_series(("1", "Tea")).frame["Units"].iloc[0] == 1


def test_spread_gives_one_column_per_series(shops):
    frame = tsdesk.read(shops[["Month", "Shop", "Product", "Units"]], key={"Shop": 1}, spread=True).frame
    assert frame.iloc[0].to_dict() == {"Coffee": 107, "Tea": 104}


def test_total_rows_do_not_count_twice(shops):
    totals = shops.groupby("Month", as_index=False)["Units"].sum()
    table = pd.concat([shops[["Month", "Product", "Units"]], totals.assign(Product="Total")])
    assert list(tsdesk.read(table, aggregate="sum").frame["Units"]) == list(totals["Units"])


def test_exact_duplicate_is_dropped_and_conflict_requires_aggregate(read_lines, months):
    rows = [f"{month},{value}" for month, value in months]
    assert len(read_lines("Month,Sales", *rows, rows[3]).frame) == 30
    with pytest.raises(AmbiguousOptionError, match="2020-04 appears more than once"):
        read_lines("Month,Sales", *rows, "2020-04-01,5")
    assert read_lines("Month,Sales", *rows, "2020-04-01,5", aggregate="last").frame["Sales"].iloc[3] == 5


ORDERS = [
    "Order no,Date,Shop,Amount",
    *("1,2024-01-02 09:10,A,10", "2,2024-01-20 10:31,B,5", "3,2024-01-20 10:31,B,5", "4,2024-03-03 17:45,A,-2"),
    "5,2024-04-29 08:00,B,7",
]


def test_period_without_transactions_is_zero(read_lines):
    frame = read_lines(*ORDERS, frequency="monthly", aggregate="sum").frame
    assert frame.to_dict("list") == {"Amount": [20, 0, -2, 7], "Count": [3, 0, 1, 1]}
    assert read_lines(*ORDERS, frequency="monthly", aggregate="mean").frame["Amount"].isna().tolist() == [0, 1, 0, 0]


def test_transactions_are_summed_by_key(write_lines):
    source = load_panel(write_lines(*ORDERS), ImportOptions(frequency="monthly", aggregate="sum", keys=("Shop",)))
    assert [list(source.build_series(key).frame["Amount"]) for key in source.keys] == [[10, 0, -2, 0], [10, 0, 0, 7]]


def test_transactions_without_times_get_no_keys(read_lines):
    random = np.random.default_rng(5)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(random.integers(0, 90, 150)), "D")
    rows = [
        f"{day:%F},{random.choice(['Pan', 'Pot', 'Lid'])},{random.integers(1, 9)},{random.integers(100, 900) / 10}"
        for day in days
    ]
    with pytest.raises(AmbiguousOptionError, match="aggregate"):
        read_lines("Date,Item,Quantity,Amount", *rows)
    frame = read_lines("Date,Item,Quantity,Amount", *rows, aggregate="sum").frame
    assert (frame["Count"].sum(), frame["Amount"].isna().sum()) == (150, 0)


def test_events_without_numbers_are_counted(read_lines):
    lines = ["Opened,Subject", "2024-01-03,Printer", "2024-01-09,Screen", "2024-03-20,Mouse", "2024-03-21,Desk"]
    assert list(read_lines(*lines, frequency="monthly", aggregate="sum").frame["Count"]) == [2, 0, 2]


def test_incomplete_periods_are_dropped(read_lines):
    days = pd.date_range("2024-01-01", "2024-03-10")
    data = read_lines("Date,Sales", *(f"{day:%F},1" for day in days), frequency="monthly", aggregate="sum")
    assert list(data.frame["Sales"]) == [31, 29]
    assert "Left out 2024-03: the data covers only part of the month." in data.notes


def test_frequency_finer_than_the_data_is_rejected(read_lines, months):
    with pytest.raises(tsdesk.Error, match="monthly, so it cannot be read as daily"):
        read_lines("Month,Sales", *(f"{month},{value}" for month, value in months), frequency="daily")


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2020Q1", periods=4, freq="Q"),
        pd.date_range("2020-01-01", periods=4, freq="QS"),
        pd.date_range("2020-01-01", periods=4, freq="QE", tz="Asia/Tokyo"),
        pd.Index(["2020 Q1", "2020 Q2", "2020 Q3", "2020 Q4"]),
    ],
)
def test_dataframe_index_and_dtypes_are_converted(index):
    columns = {
        "y": pd.array([1, None, 3, 4], "Int64"),
        "b": [True, False] * 2,
        "c": pd.Categorical([1, 2, 1, 2]),
        7: 0.5,
    }
    data = tsdesk.read(pd.DataFrame(columns, index))
    assert data.span == "2020 Q1 to 2020 Q4"
    assert data.frame.iloc[2].to_dict() == {"y": 3, "b": "TRUE", "c": "1", "7": 0.5}
    assert tsdesk.read(data.frame) == data


def test_header_is_kept_above_rows_that_hold_only_a_date():
    frame = pd.DataFrame({"date": pd.date_range("2020", periods=90), "y": [np.nan] * 80 + [1.0] * 10})
    for origin in (frame, PastedText(frame.to_csv(index=False))):
        assert tsdesk.read(origin).frame["y"].tolist() == [1] * 10


def test_dataframe_rows_are_not_searched_for_dates():
    frame = pd.DataFrame({"a": [2001, 2002, 2003], "b": [5, 6, 7]}).T.reset_index(drop=True)
    with pytest.raises(AmbiguousOptionError, match="No column of dates"):
        tsdesk.read(frame)
