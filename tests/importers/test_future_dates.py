"""Dated future values are aligned with their periods and converted to the data's units, for every source."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsdesk
from tsdesk.app.scenario_paste import build_dated_table, split_clipboard_text
from tsdesk.app.scenario_sheet import CellBlock
from tsdesk.errors import AmbiguousOptionError, Error
from tsdesk.forecasting.manual_values import align_columns, build_cells
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.importers.formats.source_workbook import PastedText
from tsdesk.importers.future.reader import read_future
from tsdesk.importers.future.table import build_future_table
from tsdesk.models import registry

SOURCES = ["file", "paste", "paste with header", "date column", "date index"]


def create_data(frequency, end, date_format="%Y-%m-%d %H:%M", time_zone=None, row_count=60, value_format="{}"):
    times = pd.date_range(end=end, periods=row_count, freq=frequency, tz=time_zone)
    x = np.arange(row_count) % 11 + 5.5
    dates = times if time_zone else times.strftime(date_format)
    columns = {"Date": dates, "y": 2 * x, "x": [value_format.format(value) for value in x]}
    return tsdesk.read(pd.DataFrame(columns))


def align_rows(source, data, rows, resampling=None):
    """The values of x by step, for rows of (date, value) texts."""
    first_row, text = len(data.frame), "".join("\t".join(map(str, row)) + "\n" for row in rows)
    if source == "file":
        table = read_future(PastedText("Date,x\n" + text.replace("\t", ",")), data, first_row)
    elif source.startswith("paste"):
        future = build_scenario_inputs(registry.fit(data, "y ~ x"), 2)
        clipboard_rows = split_clipboard_text("Date\tx\n" * source.endswith("header") + text)
        table = read_future(
            PastedText(build_dated_table(future, clipboard_rows, CellBlock(("x",), range(1)))), data, first_row
        )
    else:
        frame = pd.DataFrame(rows, columns=["When", "x"])
        table = build_future_table(frame.set_index("When") if source == "date index" else frame, data, first_row)
    return build_cells(align_columns(table, ["x"], data, first_row, resampling), data, first_row)["x"]


@settings(max_examples=150)
@given(
    st.sampled_from(SOURCES),
    st.sampled_from(["MS", "QS", "W-SUN", "D", "B", "h"]),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y-%m-%d", "%d %b %Y", "%d/%m/%y"]),
    st.lists(st.integers(0, 40), min_size=1, max_size=8, unique=True),
)
def test_unsorted_and_sparse_rows_align_with_their_periods(source, frequency, date_format, steps):
    date_format += " %H:%M" * (frequency == "h")
    data = create_data(frequency, "2025-01-31 23:00" if frequency == "h" else "2025-01-31", date_format)
    periods = data.get_periods(60, 101)
    result = align_rows(source, data, [(periods[step].strftime(date_format), step + 0.5) for step in steps])
    assert {step: result[step] for step in steps} == {step: step + 0.5 for step in steps}
    assert frequency == "h" or len(result) == len(steps)


@pytest.mark.parametrize("source", SOURCES)
class TestEverySource:
    def test_data_date_order_decides(self, source):
        for date_format, step in (("%d/%m/%Y", 2), ("%m/%d/%Y", 29)):
            assert align_rows(source, create_data("D", "2025-01-31", date_format), [("3/02/2025", 7)]) == {step: 7}

    def test_consecutive_dates_decide_if_the_data_has_no_date_order(self, source):
        rows = [("2/03/2025", 7), ("2/04/2025", 8)]
        assert align_rows(source, create_data("D", "2025-01-31"), rows) == {2: 7, 3: 8}

    def test_undecidable_date_order_is_an_error(self, source):
        with pytest.raises(Error, match="2025-02-03 or 2025-03-02"):
            align_rows(source, create_data("D", "2025-01-31"), [("3/02/2025", 7)])

    def test_past_dates_are_an_error(self, source):
        with pytest.raises(Error, match="end in 2024-02, before the forecast"):
            align_rows(source, create_data("MS", "2025-01"), [("2024-01", 7), ("2024-02", 8)])

    def test_past_rows_and_exact_duplicates_are_omitted(self, source):
        rows = [("2025-01", 1), ("2025-02", 7), ("2025-02", 7), ("2025-03", 8)]
        assert align_rows(source, create_data("MS", "2025-01"), rows) == {0: 7, 1: 8}

    def test_conflicting_rows_are_an_error(self, source):
        with pytest.raises(Error, match="more than one row for 2025-02"):
            align_rows(source, create_data("MS", "2025-01"), [("2025-02", 7), ("2025-02", 8), ("2025-03", 8)])

    def test_invalid_date_is_an_error(self, source):
        rows = [("2025-02-01", 1), ("2025-02-31", 2), ("2025-02-03", 3), ("2025-02-04", 4)]
        with pytest.raises(Error, match="2025-02-31"):
            align_rows(source, create_data("D", "2025-01-31"), rows)

    def test_labels_without_a_year_are_the_next_such_periods(self, source):
        rows = [("Dec", 7), ("Jan", 8), ("Feb", 9)]
        assert align_rows(source, create_data("MS", "2024-10"), rows) == {1: 7, 2: 8, 3: 9}

    def test_year_labels_align_with_yearly_data(self, source):
        assert align_rows(source, create_data("YS", "2024", "%Y"), [("2027", 7), ("2026", 8)]) == {1: 8, 2: 7}

    def test_hourly_values_are_interpolated_for_half_hourly_data(self, source):
        data = create_data("30min", "2014-12-31 23:30", "%d/%m/%Y %H:%M")
        rows = [("1/01/2015 0:00", 20), ("1/01/2015 1:00", 22), ("1/01/2015 2:00", 21)]
        assert align_rows(source, data, rows) == dict(enumerate([20, 21, 22, 21.5, 21, 21]))

    def test_weekly_events_in_daily_data_are_interpolated_only_on_request(self, source):
        data, rows = create_data("D", "2025-01-31"), [("2025-02-01", 0), ("2025-02-08", 7), ("2025-02-15", 14)]
        assert align_rows(source, data, rows) == {0: 0, 7: 7, 14: 14}
        assert align_rows(source, data, rows, "interpolate") == pytest.approx({step: step for step in range(15)})

    def test_coarser_labels_need_a_method(self, source):
        data, rows = create_data("MS", "2025-01"), [("2025 Q1", 30), ("2025 Q2", 60)]
        with pytest.raises(AmbiguousOptionError, match="quarterly and the data is monthly"):
            align_rows(source, data, rows)
        assert align_rows(source, data, rows, "repeat") == dict(enumerate([30, 30, 60, 60, 60]))
        assert align_rows(source, data, rows, "divide") == dict(enumerate([10, 10, 20, 20, 20]))

    def test_finer_rows_need_a_method_and_complete_periods(self, source):
        data = create_data("MS", "2025-01")
        rows = [(f"{day:%Y-%m-%d}", 2) for day in pd.date_range("2025-02-01", "2025-04-10")]
        with pytest.raises(AmbiguousOptionError, match="daily and the data is monthly"):
            align_rows(source, data, rows)
        assert align_rows(source, data, rows, "sum") == {0: 56, 1: 62}
        assert align_rows(source, data, rows, "mean") == {0: 2, 1: 2}

    @pytest.mark.parametrize("style", ["local", "local descending", "offset", "utc"])
    def test_repeated_hour_aligns_with_both_occurrences(self, source, style):
        data = create_data("h", "2023-10-28 23:00", time_zone="Europe/London", row_count=5300)
        times = pd.date_range("2023-10-29", periods=5, freq="h", tz="Europe/London")
        times = times.tz_convert("UTC") if style == "utc" else times
        labels = [f"{time:%Y-%m-%d %H:%M}" if "local" in style else time.isoformat() for time in times]
        rows = list(zip(labels, range(5), strict=True))
        assert align_rows(source, data, rows[:: -1 if "descending" in style else 1]) == dict(enumerate(range(5)))

    def test_percentages_take_the_scale_of_the_column(self, source):
        rows = [("2025-02", "10%"), ("2025-03", "12.5%")]
        for value_format, scale in (("{}%", 1), ("{}e-2", 0.01)):
            data = create_data("MS", "2025-01", value_format=value_format)
            assert align_rows(source, data, rows) == {0: 10 * scale, 1: 12.5 * scale}


@pytest.mark.parametrize(
    ("frequency", "text", "expected"),
    [
        ("h", "Date,Time,x\n2025-02-01,3:00,7\n2025-02-02,1:00,8", {3: 7, 25: 8}),
        ("h", "Date,Time,x\n2025-02-01,3:00,7\n2025-02-01,4:00,8", {3: 7, 4: 8}),
        ("MS", "Year,Month,x\n2025,Dec,7\n2026,Jan,8", {10: 7, 11: 8}),
        ("MS", "Year,Month,x\n2025,3,7\n2025,4,8", {1: 7, 2: 8}),
        ("MS", "x,Month\n7,2025-03\n8,2025-04", {1: 7, 2: 8}),
        ("MS", "Period,x\n1,7\n2,8\n3,9", {0: 7, 1: 8, 2: 9}),
        ("MS", "x\n2000\n2001\n2002", {0: 2000, 1: 2001, 2: 2002}),
    ],
)
def test_dates_are_detected_in_any_column(tmp_path, frequency, text, expected):
    data = create_data(frequency, "2025-01-31 23:00" if frequency == "h" else "2025-01")
    (path := tmp_path / "plan.csv").write_text(text)
    for table in (read_future(path, data, 60), build_future_table(pd.read_csv(path), data, 60)):
        assert build_cells(align_columns(table, ["x"], data, 60), data, 60) == {"x": expected}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Month\tx\n01/07/2022\t1.5\n01/08/2022\t2.5", [1.5, 2.5]),
        ("Month;x\n07/01/2022;1,5\n08/01/2022;2,5", [1.5, 2.5]),
        ("Month,x\n2022-07,3", [3]),
        (",2022-07,2022-08,2022-09\nx,1,2,3", [1, 2, 3]),
    ],
)
def test_file_date_and_number_formats_are_parsed(text, expected):
    data = create_data("MS", "2022-06")
    assert align_columns(read_future(PastedText(text), data, 60), ["x"], data, 60).frame["x"].to_dict() == dict(
        enumerate(expected)
    )


def test_file_with_only_a_text_column_is_read():
    assert list(read_future(PastedText("Promotion\nYes\nNo"), create_data("MS", "2022-06"), 60).frame["Promotion"]) == [
        "Yes",
        "No",
    ]


def create_fiscal_data(label_format, period_count, **options):
    """Four fiscal years, to the end of FY24."""
    parts = [(year, part) for year in range(21, 25) for part in range(1, period_count + 1)]
    x = np.arange(len(parts)) % 11 + 5.5
    labels = [label_format.format(year=year, part=part) for year, part in parts]
    return tsdesk.read(pd.DataFrame({"Period": labels, "y": 2 * x, "x": x}), **options)


@pytest.mark.parametrize("source", SOURCES)
def test_fiscal_labels_and_dates_align_with_fiscal_periods(source):
    quarters = create_fiscal_data("Q{part} FY{year}", 4, fiscal_year_end="June")
    assert align_rows(source, quarters, [("Q3 FY25", 7), ("Q1 FY25", 8)]) == {0: 8, 2: 7}
    assert align_rows(source, quarters, [("2024-12-31", 7), ("2025-03-31", 8)]) == {1: 7, 2: 8}
    assert align_rows(source, quarters, [("FY25", 8), ("FY26", 12)], "divide") == dict(enumerate([2] * 4 + [3] * 4))
    periods = create_fiscal_data("FY{year} P{part}", 13, fiscal_year_end="Saturday nearest January")
    assert align_rows(source, periods, [("FY25 P2", 7), ("FY25 P13", 8)]) == {1: 7, 12: 8}


@pytest.mark.parametrize("source", SOURCES)
def test_dates_align_with_4_4_5_periods(source):
    data = create_fiscal_data(
        "FY{year} P{part}", 12, fiscal_year_end="Saturday nearest January", fiscal_periods="4-4-5"
    )
    assert align_rows(source, data, [("FY25 P2", 7), ("FY25 P3", 8)]) == {1: 7, 2: 8}
    starts, ends = data.frequency.get_bounds(data.get_periods(48, 54))
    for dates in (starts, ends - pd.Timedelta(days=1)):
        rows = [(f"{date:%Y-%m-%d}", step) for step, date in enumerate(dates)]
        assert align_rows(source, data, rows) == {step: step for step in range(6)}


def write_percentage_workbook(path, start, fractions):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Month", "Sales", "Discount"])
    for month, fraction in zip(pd.date_range(start, periods=len(fractions), freq="MS"), fractions, strict=True):
        workbook.active.append([month.to_pydatetime(), 1000 + 2000 * fraction, fraction])
        workbook.active.cell(workbook.active.max_row, 3).number_format = "0%"
    workbook.save(path)
    return path


@pytest.mark.parametrize("percentages", ["percent", "fraction"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_future_file_agrees_with_a_workbook_percentage_column(tmp_path, percentages, suffix):
    history_path = write_percentage_workbook(tmp_path / "sales.xlsx", "2023-01", [0, 0.05, 0.2, 0.15] * 6)
    data = tsdesk.read(history_path, percentages=percentages)
    (tmp_path / "plan.csv").write_text("Month,discount\n2025-01,10%\n2025-02,5%\n")
    write_percentage_workbook(tmp_path / "plan.xlsx", "2025-01", [0.1, 0.05])
    aligned = align_columns(read_future(tmp_path / f"plan.{suffix}", data, 24), ["Discount"], data, 24)
    model = tsdesk.fit(data, "Sales ~ Discount")
    assert list(model.forecast(2, aligned.frame)["mean"]) == pytest.approx([1200, 1100])
    assert list(model.forecast(2, {"Discount": "10%"})["mean"]) == pytest.approx([1200, 1200])
