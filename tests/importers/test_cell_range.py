"""A selected range follows its table, and stops at footers and other tables."""

import msgspec
import pandas as pd
import pytest

from tsdesk.data.import_options import ImportOptions
from tsdesk.errors import Error
from tsdesk.importers.reader import load_panel
from tsdesk.importers.reloading import reload_source

MONTHS = [f"{month:%Y-%m}" for month in pd.date_range("2024-01", periods=40, freq="MS")]
OTHER_ROWS = [[month, 999] for month in MONTHS]
FOOTERS = {
    "none": [],
    "total": [["Total", 5000]],
    "unlabelled total": [["", 5000]],
    "remark": [["Source: ledger", ""], ["2027-12", "printed"]],
    "average": [["Average of 12 months", 120]],
    "second table": [["", ""], ["Month", "Budget"], *OTHER_ROWS],
    "adjacent table with the same header": [["Month", "Sales"], *OTHER_ROWS],
    "titled table with later dates": [["", ""], ["Budget", ""], *OTHER_ROWS[32:]],
    "table without a header": [["", ""], *OTHER_ROWS],
}


def build_rows(row_count):
    return [["Month", "Sales"], *([month, 100 + index] for index, month in enumerate(MONTHS[:row_count]))]


@pytest.fixture
def reload_rows(tmp_path):
    """Read `old_rows` with the range `cells`, then reload from `new_rows`."""

    def write_rows(rows, is_across):
        frame = pd.DataFrame(rows, dtype=object)
        (frame.T if is_across else frame).to_csv(tmp_path / "data.csv", header=False, index=False)
        return tmp_path / "data.csv"

    def run_reload(old_rows, new_rows, cells, is_across=False, is_format_1=False):
        old = load_panel(write_rows(old_rows, is_across), ImportOptions(cells=cells))
        old = msgspec.structs.replace(old, table_cells=None, notes=()) if is_format_1 else old
        return reload_source(old, load_panel(write_rows(new_rows, is_across), old.choices))

    return run_reload


@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize(("cells", "expected_cells"), [("A1:B25", "A1:B31"), ("A1:Y2", "A1:AE2")])
@pytest.mark.parametrize("footer", FOOTERS)
def test_range_grows_to_the_end_of_its_table(reload_rows, footer, cells, expected_cells, is_format_1):
    old_rows, new_rows = (build_rows(count) + FOOTERS[footer] for count in (24, 30))
    source = reload_rows(old_rows, new_rows, cells, cells == "A1:Y2", is_format_1).source
    assert source.choices.cells == expected_cells
    assert source.build_dataset().frame.to_dict("list") == {"Sales": list(range(100, 130))}


@pytest.mark.parametrize("footer", FOOTERS)
def test_range_is_unchanged_if_table_is_unchanged(reload_rows, footer):
    rows = build_rows(24) + FOOTERS[footer]
    assert reload_rows(rows, rows, "A1:B25", is_format_1=True).source.choices.cells == "A1:B25"


def test_range_grows_past_subtotals_and_blank_rows(reload_rows):
    rows = build_rows(30)
    source = reload_rows(rows[:25], [*rows[:25], ["Total 2025", 1400], ["", ""], *rows[25:]], "A1:B25").source
    assert list(source.build_dataset().frame["Sales"]) == list(range(100, 130))


def test_newest_first_table_keeps_its_oldest_rows(reload_rows):
    old_rows, new_rows = ([rows[0], *rows[:0:-1]] for rows in (build_rows(24), build_rows(30)))
    assert reload_rows(old_rows, new_rows, "A1:B25").source.build_dataset().span == "2024-01 to 2026-06"


def test_range_that_excluded_rows_stays_and_reports_them(reload_rows):
    result = reload_rows(build_rows(26), build_rows(30), "A1:B25")
    assert result.source.choices.cells == "A1:B25"
    assert result.main.changes.notes == ("Did not read 6 rows of data after the range of cells.",)


def test_rows_after_a_heading_are_reported(reload_rows):
    result = reload_rows(build_rows(24), [*build_rows(24), ["Provisional", ""], *build_rows(27)[25:]], "A1:B25")
    assert result.main.changes.notes == ("Did not read 3 rows of data after the range of cells.",)


def test_mistyped_date_among_new_rows_is_an_error(reload_rows):
    rows = build_rows(30)
    rows[27][0] = "Mrach 2026"
    with pytest.raises(Error, match="A28"):
        reload_rows(build_rows(24), rows, "A1:B25")


def add_column(rows, name):
    return [[*row, name if index == 0 else index] for index, row in enumerate(rows)]


@pytest.mark.parametrize(("cells", "is_across"), [("A1:B25", False), ("A1:Y2", True)])
def test_range_extends_to_new_series_but_not_total(reload_rows, cells, is_across):
    new_rows = add_column(add_column(build_rows(30), "Export"), "Total")
    frame = reload_rows(build_rows(24), new_rows, cells, is_across).source.build_dataset().frame
    assert (list(frame), len(frame)) == (["Sales", "Export"], 30)


def test_excluded_column_remains_excluded(reload_rows):
    old_rows, new_rows = (add_column(build_rows(count), "Cost") for count in (24, 30))
    assert reload_rows(old_rows, new_rows, "A1:B25").source.choices.cells == "A1:B31"
    result = reload_rows(old_rows, new_rows, "A1:B25", is_format_1=True)
    assert result.source.choices.cells == "A1:B31"
    assert "Cost" in result.main.changes.notes[0]
