"""The choices of `tsdesk report --data`."""

from pathlib import Path

import pandas as pd
import pytest

from tsdesk.data.adjustments import Adjustments, Correction
from tsdesk.data.import_options import ImportOptions
from tsdesk.importers.reader import load_panel
from tsdesk.project import store
from tsdesk.project.document import ModelEntry, Project


def write_shops(name, **sales):
    rows = [f"2024-{month:02},{shop},{value}" for shop in sales for month, value in enumerate(sales[shop], 1)]
    Path(name).write_text("\n".join(["Month,Shop,Sales", *rows]))
    return Path(name)


@pytest.fixture
def run_report(tsdesk_command):
    """Save a naive forecast of shop A, and report on `new_sales`."""

    def run_command(new_sales, *options, cells=None, **adjustments):
        source = load_panel(write_shops("old.csv", A=[1, 2, 3, 4], B=[5, 6, 7, 8]), ImportOptions(cells=cells))
        project = Project(source, Adjustments(**adjustments), (ModelEntry(1, "Naive", "NAIVE(Sales)"),))
        store.save_project(project, Path("plan.tsdesk"))
        return tsdesk_command(
            "report", "plan.tsdesk", "out.csv", "--data", write_shops("new.csv", **new_sales), *options
        )

    return run_command


def read_first_forecast():
    return tuple(pd.read_csv("out.csv").iloc[0, :2])


NEXT_MONTH = {"A": [1, 2, 3, 4, 50], "B": [5, 6, 7, 8, 9]}
REVISED = {"A": [1, 2, 3, 41], "B": [5, 6, 7, 8]}
CORRECTED = {"corrections": (Correction("Sales", "2024-04", 40.0, ("A",)),)}


@pytest.mark.parametrize(
    ("new_sales", "adjustments", "option", "value", "expected"),
    [
        (NEXT_MONTH, {"end": "2024-04"}, "--end-date", "remove", ("2024-06", 50)),
        (NEXT_MONTH, {"end": "2024-04"}, "--end-date", "keep", ("2024-05", 4)),
        ({"B": [5, 6, 7, 8], "C": [1, 1, 2, 9]}, {}, "--series", "C", ("2024-05", 9)),
        (REVISED, CORRECTED, "--corrections", "discard", ("2024-05", 41)),
        (REVISED, CORRECTED, "--corrections", "keep", ("2024-05", 40)),
    ],
)
def test_conflict_needs_an_option(run_report, new_sales, adjustments, option, value, expected):
    result = run_report(new_sales, **adjustments)
    assert (result.status, option in result.err, Path("out.csv").exists()) == (2, True, False)
    assert run_report(new_sales, option, value, **adjustments).status == 0
    assert read_first_forecast() == expected


def test_unknown_series_is_an_error(run_report):
    result = run_report({"B": [5, 6, 7, 8], "C": [1, 1, 2, 9]}, "--series", "Z")
    assert result.status == 2
    assert '--series "Z" is not in the file. Add --series with "B" or "C".' in result.err


def test_range_grows_unless_kept(run_report):
    assert "grew from A1:C9 to A1:C11" in run_report(NEXT_MONTH, cells="A1:C9").err
    assert "Did not read 2 rows" in run_report(NEXT_MONTH, "--range", "keep", cells="A1:C9").err


def test_new_data_file_is_not_overwritten(run_report, tsdesk_command):
    run_report(NEXT_MONTH)
    content = Path("new.csv").read_text()
    assert tsdesk_command("report", "plan.tsdesk", "new.csv", "--data", "new.csv").status == 2
    assert Path("new.csv").read_text() == content
