"""Adjustments and joins, as edits to a project."""

import numpy as np
import pandas as pd
import pytest

from tsdesk.app.commands import importing
from tsdesk.errors import Error
from tsdesk.importers.reader import load_panel
from tsdesk.project.document import Project

NAN = np.nan


def build_table(start, step, time="Date", **columns):
    return pd.DataFrame({time: pd.date_range(start, periods=len(next(iter(columns.values()))), freq=step), **columns})


def build_project(origin, *edits):
    project = Project(load_panel(origin))
    for edit in edits:
        project = edit.apply_to(project)
    return project


def get_dataset(project):
    return project.source.build_dataset(project.adjustments)


DAYS = build_table("2024-01-01", "D", Sales=np.ones(100), Price=np.arange(100), Day=["a", "b"] * 50)


@pytest.mark.parametrize(
    ("how", "values"),
    [
        ("sum", [465, 1305, 2325]),
        ("mean", [15, 45, 75]),
        ("last", [30, 59, 90]),
        ("max", [30, 59, 90]),
    ],
)
def test_downsampling_aggregates_per_column_and_drops_partial_periods(how, values):
    data = get_dataset(
        build_project(
            DAYS, importing.change_adjustments("", frequency="monthly", summaries=(("Price", how), ("Sales", "max")))
        )
    )
    np.testing.assert_array_equal(data.frame["Price"], values)
    assert "Day" not in data.frame


def test_amounts_add_up_and_prices_average_by_default():
    data = get_dataset(build_project(DAYS, importing.change_adjustments("", frequency="weekly")))
    assert data.frame.iloc[0].to_dict() == {"Sales": 7, "Price": 3}


def test_days_with_a_clock_change_have_all_their_hours():
    hours = pd.DataFrame({"Load": 1.0}, pd.date_range("2023-10-28", "2023-10-31", freq="h", tz="Europe/Paris")[:-1])
    assert list(
        get_dataset(build_project(hours, importing.change_adjustments("", frequency="daily"))).frame["Load"]
    ) == [24, 25, 24]


def test_range_covers_whole_typed_periods():
    assert (
        get_dataset(build_project(DAYS, importing.change_adjustments("", start="Feb 2024", end="2024 Q1"))).span
        == "2024-02-01 to 2024-03-31"
    )
    with pytest.raises(Error, match="runs from 2024-01-01 to 2024-04-09"):
        get_dataset(build_project(DAYS, importing.change_adjustments("", end="2023")))


def test_corrections_reach_coarser_data_and_can_be_restored():
    correction = importing.correct_values(
        {("Sales", "2024-01-02"): 11.0, ("Price", "2024-01-01"): None, ("Day", "2024-01-01"): "c"}
    )
    assert get_dataset(build_project(DAYS, correction)).frame["Day"].iloc[0] == "c"
    assert get_dataset(
        build_project(DAYS, correction, importing.change_adjustments("", frequency="weekly"))
    ).frame.iloc[0].tolist() == [
        17,
        3.5,
    ]
    assert (
        get_dataset(build_project(DAYS, correction, importing.restore_values([("Sales", "2024-01-02")])))
        .frame["Sales"]
        .sum()
        == 100
    )


def test_corrections_belong_to_one_series():
    long_table = pd.concat([build_table("2024", "MS", Sales=[1, 2, 3], Shop=[shop] * 3) for shop in "AB"])
    project = build_project(long_table, importing.correct_values({("Sales", "2024-02"): 9.0}))
    assert list(get_dataset(project).frame["Sales"]) == [1, 9, 3]
    assert list(get_dataset(importing.switch_series(("B",)).apply_to(project)).frame["Sales"]) == [1, 2, 3]


def test_corrections_do_not_follow_the_data_to_another_frequency():
    monthly = importing.replace_source(load_panel(build_table("2024", "MS", Sales=[31, 29, 31])), "")
    assert (
        get_dataset(build_project(DAYS, importing.correct_values({("Sales", "2024-01-02"): 2.0}), monthly))
        .frame["Sales"]
        .iloc[0]
        == 31
    )


def test_columns_can_be_marked_categorical_or_known_in_advance():
    data = get_dataset(
        build_project(DAYS[:12], importing.mark_category("Price", True), importing.mark_known("Day", True))
    )
    assert list(data.frame["Price"].cat.categories) == [str(number) for number in range(12)]
    assert data.known_predictors == {"Day"}


def test_join_from_finer_data_runs_on_as_future_rows():
    join = importing.add_join(load_panel(DAYS), {"Price": "mean", "Sales": "sum"})
    frame = get_dataset(build_project(build_table("2023-12", "MS", Sales=[5, 6, 7]), join)).frame
    np.testing.assert_array_equal(
        frame[["Sales", "Price", "Sales 2"]].T, [[5, 6, 7, NAN], [NAN, 15, 45, 75], [NAN, 31, 29, 31]]
    )


@pytest.mark.parametrize(("time", "mean"), [("Week", 15), ("Week ending", 9)])
def test_days_go_to_the_week_that_the_header_describes(time, mean):
    project = build_project(
        build_table("2024-01-13", "7D", time, Sales=[1, 2, 3]), importing.add_join(load_panel(DAYS), {"Price": "mean"})
    )
    assert get_dataset(project).frame["Price"].iloc[0] == mean


def test_join_of_weeks_dated_by_other_days_and_of_days_to_business_days():
    join = importing.add_join(load_panel(build_table("2024-01-07", "7D", Ads=[7, 8, 9])), {"Ads": "sum"})
    assert list(get_dataset(build_project(build_table("2024-01-08", "7D", Sales=[1, 2, 3]), join)).frame["Ads"]) == [
        7,
        8,
        9,
    ]
    project = build_project(
        build_table("2024-01-04", "B", Close=[1, 2, 3]), importing.add_join(load_panel(DAYS), {"Price": "sum"})
    )
    assert list(get_dataset(project).frame["Price"][:3]) == [3, 4, 7]


def test_join_matches_keys_and_rejects_a_lower_frequency():
    sales, prices = (
        pd.concat(
            [build_table("2024", "MS", **{name: [index] * 3}, Shop=[shop] * 3) for index, shop in enumerate("AB")]
        )
        for name in ("Sales", "Price")
    )
    project = build_project(
        sales, importing.add_join(load_panel(prices), {"Price": "mean"}), importing.switch_series(("B",))
    )
    assert list(get_dataset(project).frame["Price"]) == [1, 1, 1]
    with pytest.raises(Error, match="is monthly, and the data is daily"):
        build_project(DAYS, importing.add_join(load_panel(sales[:3]), {"Sales": "sum"}))
