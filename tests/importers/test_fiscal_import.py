import random

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.data.adjustments import Adjustments
from tsdesk.errors import AmbiguousOptionError
from tsdesk.importers.reader import load_panel_from_mapping

RETAIL_YEAR_END = "Saturday nearest 31 January"


def create_lines(labels, header="Period"):
    return [f"{header},Sales", *(f"{label},{100 + 7 * row % 31}" for row, label in enumerate(labels))]


def create_labels(label_format, part_count, years=range(2019, 2023)):
    return [
        label_format.format(y=year, yy=year % 100, previous=year - 1, pp=(year - 1) % 100, n=part)
        for year in years
        for part in range(1, part_count + 1)
    ]


def get_labels(data):
    return data.frequency.format_labels(data.frame.index)


def compute_period_starts(weeks, first_year, year_count, month=1, weekday=5, variation="nearest"):
    """Period starts from pandas's 52/53-week years, and the start of the year after them."""
    offset = pd.offsets.FY5253(weekday=weekday, startingMonth=month, variation=variation)
    years = range(first_year, first_year + year_count + 1)
    starts = [pd.Timestamp(offset.get_year_end(pd.Timestamp(year, 6, 1))) + pd.Timedelta(days=1) for year in years]
    week_offsets = np.cumsum([0, *weeks[:-1]]).tolist()
    return pd.DatetimeIndex(
        [start + pd.Timedelta(weeks=week) for start in starts[:-1] for week in week_offsets] + starts[-1:]
    )


@pytest.mark.parametrize(
    ("label_format", "part_count", "frequency"),
    [
        *(
            (text, 4, "3MS")
            for text in ("Q{n} FY{yy}", "FY{y} Q{n}", "FY{yy}Q{n}", "{n}QFY{yy}", "Q{n}-FY{yy}", "FY {y} Qtr {n}")
        ),
        *((text, 4, "3MS") for text in ("{previous}/{yy} Q{n}", "Q{n} {previous}-{yy}", "Q{n} FY{pp}/{yy}")),
        *((text, 12, "MS") for text in ("FY{yy} P{n:02}", "P{n} FY{yy}", "{previous}/{yy} P{n:02}", "FY{y}-M{n:02}")),
        ("H{n} FY{yy}", 2, "6MS"),
    ],
)
def test_fiscal_labels_require_year_end_and_round_trip(read_lines, label_format, part_count, frequency):
    labels = create_labels(label_format, part_count)
    with pytest.raises(AmbiguousOptionError, match=r"fiscal year end.*\"December\"") as raised:
        read_lines(*create_lines(labels))
    assert raised.value.option == "fiscal_year_end"
    for month, start in (("January", "2018-02"), ("June", "2018-07")):
        data = read_lines(*create_lines(labels), fiscal_year_end=month)
        assert list(data.frame.index) == list(pd.date_range(start, periods=len(labels), freq=frequency))
        assert get_labels(data) == labels
        assert data.get_row_indices(labels) == list(range(len(labels)))


def test_fiscal_year_name_start_uses_starting_year(read_lines):
    data = read_lines(*create_lines(create_labels("Q{n} FY{yy}", 4)), fiscal_year_end=3, fiscal_year_name="start")
    assert (data.start, data.span) == (pd.Timestamp("2019-04-01"), "Q1 FY19 to Q4 FY22")
    assert "Q1 FY19 runs from 1 April 2019 to 30 June 2019" in " ".join(data.notes)


def test_fiscal_headings_exclude_year_totals(read_lines):
    labels = [label for year in (19, 20, 21) for label in (*(f"Q{n} FY{year}" for n in range(1, 5)), f"FY{year}")]
    lines = ["," + ",".join(labels), "Revenue," + ",".join(["1", "2", "3", "4", "10"] * 3)]
    data = read_lines(*lines, fiscal_year_end="September")
    assert (data.span, data.start, data.frame["Revenue"].sum()) == ("Q1 FY19 to Q4 FY21", pd.Timestamp("2018-10"), 30)
    yearly = read_lines(*lines, fiscal_year_end="September", frequency="annually")
    assert (yearly.span, yearly.start) == ("FY19 to FY21", pd.Timestamp("2018-10"))


@pytest.mark.parametrize(
    ("header", "label_format", "part_count", "span"),
    [
        ("Fiscal Year,Quarter", "{y},{n}", 4, "FY2019 Q1 to FY2022 Q4"),
        ("Year,Quarter", "FY{yy},Q{n}", 4, "FY19 Q1 to FY22 Q4"),
        ("FY,Period", "{yy},{n}", 12, "FY2019 P01 to FY2022 P12"),
        ("Fiscal Year,Fiscal Month", "{y},{n}", 12, "FY2019 P01 to FY2022 P12"),
    ],
)
def test_fiscal_year_and_period_columns_are_combined(read_lines, header, label_format, part_count, span):
    lines = create_lines(create_labels(label_format, part_count), header)
    with pytest.raises(AmbiguousOptionError, match="fiscal year end"):
        read_lines(*lines)
    data = read_lines(*lines, fiscal_year_end="June")
    assert (data.span, data.start, list(data.frame)) == (span, pd.Timestamp("2018-07"), ["Sales"])


def test_month_names_resolve_within_fiscal_year(read_lines):
    index = pd.date_range("2018-07", periods=30, freq="MS")
    labels = [f"{time:%b} FY{time.year % 100 + (time.month > 6)}" for time in index]
    assert list(read_lines(*create_lines(labels), fiscal_year_end="June").frame.index) == list(index)
    two_columns = read_lines(*create_lines([f"{label[4:]},{label[:3]}" for label in labels], "Year,Month"))
    assert list(two_columns.frame.index) == list(index)
    assert two_columns.get_row_index("Q2 FY19") == 3


@pytest.mark.parametrize(
    ("header", "label_format"),
    [
        *(
            ("Period", text)
            for text in ("{y} P{n:02}", "{y} P{n}", "{y}-P{n:02}", "{y}P{n:02}", "P{n} {y}", "Period {n} {y}")
        ),
        *(("Year,Period", text) for text in ("{y},{n}", "{y},P{n:02}", "{yy},{n}")),
    ],
)
def test_13_period_labels_need_no_options(read_lines, header, label_format):
    labels = create_labels(label_format, 13)
    data = read_lines(*create_lines(labels, header))
    expected = [pd.Timestamp.fromisocalendar(year, week, 1) for year in range(2019, 2023) for week in range(1, 53, 4)]
    assert (list(data.frame.index), data.frequency.seasonal_period, list(data.frame)) == (expected, 13, ["Sales"])
    assert get_labels(data) == (labels if header == "Period" else create_labels("{y} P{n:02}", 13))


def test_grid_of_years_by_13_periods_is_unpivoted(read_lines):
    rows = [f"{year}," + ",".join(map(str, range(1, 14))) for year in (2020, 2021, 2022)]
    data = read_lines("Year," + ",".join(f"P{n}" for n in range(1, 14)), *rows)
    assert (data.span, data.frame.iloc[:, 0].tolist()) == ("2020 P1 to 2022 P13", list(range(1, 14)) * 3)


@pytest.mark.parametrize("row_count", [9, 30])
def test_year_and_period_columns_of_12_are_months(read_lines, row_count):
    data = read_lines(*create_lines(create_labels("{y},{n}", 12)[:row_count], "Year,Period"))
    assert list(data.frame.index) == list(pd.date_range("2019", periods=row_count, freq="MS"))


def test_period_13_contradicts_a_12_period_pattern(read_lines):
    with pytest.raises(tsdesk.Error, match="has a period 13"):
        read_lines(*create_lines(create_labels("{y} P{n}", 13)), fiscal_year_end="June", fiscal_periods="4-4-5")


@pytest.mark.parametrize(
    ("header", "label_format"), [("Week", "FY{y} W{n:02}"), ("Fiscal Year,Fiscal Week", "{y},{n}")]
)
def test_fiscal_weeks_support_53_week_years(read_lines, header, label_format):
    labels = [label_format.format(y=y, n=n) for y in (2022, 2023, 2024) for n in range(1, 53 + (y == 2023))]
    data = read_lines(*create_lines(labels, header), fiscal_year_end=RETAIL_YEAR_END, fiscal_year_name="start")
    assert list(data.frame.index) == list(pd.date_range("2022-01-30", "2025-01-26", freq="7D"))
    assert get_labels(data)[104] == "FY2023 W53"
    with pytest.raises(tsdesk.Error, match="FY2023 W53 does not exist"):
        read_lines(*create_lines(labels, header), fiscal_year_end=RETAIL_YEAR_END)


@pytest.mark.parametrize("seed", range(60))
def test_accounting_period_dates_give_the_month_of_most_days_and_real_spans(read_lines, seed):
    rng = random.Random(seed)
    weeks = rng.choice([(4, 4, 5), (4, 5, 4), (5, 4, 4)]) * 4
    rule = (rng.randint(1, 12), rng.randrange(7), rng.choice(["nearest", "last"]))
    bounds = compute_period_starts(weeks, rng.randint(1995, 2022), rng.randint(2, 8), *rule)[rng.randrange(12) :]
    are_starts = rng.random() < 0.5
    dates = bounds[:-1] if are_starts else bounds[1:] - pd.Timedelta(days=1)
    header = rng.choice(["Date", "Period start" if are_starts else "Period ending"])
    values = [days * rng.randint(95, 105) for days in (bounds[1:] - bounds[:-1]).days]
    data = read_lines(
        f"{header},Sales", *(f"{date:%Y-%m-%d},{value}" for date, value in zip(dates, values, strict=True))
    )
    expected = (bounds[:-1] + (bounds[1:] - bounds[:-1]) / 2).to_period("M").to_timestamp()
    assert (str(data.frequency), list(data.frame.index)) == ("monthly", list(expected))
    assert data.frame["Sales"].tolist() == values
    assert list(data.frequency.get_bounds(data.frame.index)[0][1:]) == list(bounds[1:-1])


@pytest.mark.parametrize("schedule", ["WOM-1SAT", "WOM-3FRI", "WOM-4MON", "LWOM-SUN"])
def test_nth_weekday_dates_stay_in_their_calendar_month(read_lines, schedule):
    dates = pd.date_range("2019-01-01", periods=40, freq=schedule)
    data = read_lines(*create_lines(dates.strftime("%Y-%m-%d"), "Date"))
    assert (list(data.frame.index), data.frequency.calendar) == (list(dates.to_period("M").to_timestamp()), None)


def test_accounting_periods_that_follow_no_rule_are_still_monthly(read_lines):
    dates = pd.Timestamp("2020-02-02") + pd.to_timedelta(
        np.cumsum([0, *[4, 4, 5, 5, 4, 4, 4, 5, 4, 4, 4, 5] * 2]) * 7, "D"
    )
    data = read_lines(*create_lines(dates.strftime("%Y-%m-%d"), "Period start"))
    assert list(data.frame.index) == list(pd.date_range("2020-02", periods=25, freq="MS"))


def test_dates_that_contradict_the_stated_rule_are_an_error(read_lines):
    dates = compute_period_starts((4, 4, 5) * 4, 2020, 3).strftime("%Y-%m-%d")
    with pytest.raises(tsdesk.Error, match="do not start or end the periods"):
        read_lines(*create_lines(dates), fiscal_year_end="last Tuesday of March")


def test_13_period_dates_support_53_week_years(read_lines):
    dates = compute_period_starts((4,) * 13, 2021, 4)[:-1]
    data = read_lines(*create_lines(dates.strftime("%Y-%m-%d"), "Period start"))
    assert (str(data.frequency), list(data.frame.index)) == ("13-period", list(dates))


def test_quarter_end_dates_follow_requested_year_end(read_lines):
    dates = ["2022-12-31", "2023-04-01", "2023-07-01", "2023-09-30", "2023-12-30", "2024-03-30", "2024-06-29"]
    data = read_lines(*create_lines(dates, "Quarter ended"), fiscal_year_end="September")
    assert (data.span, data.start) == ("FY2023 Q1 to FY2024 Q3", pd.Timestamp("2022-10-01"))
    month_ends = pd.date_range("2020-04-30", periods=8, freq="3ME").strftime("%Y-%m-%d")
    data = read_lines(*create_lines(month_ends, "Date"), fiscal_year_end="January")
    assert (data.span, data.start) == ("FY2021 Q1 to FY2022 Q4", pd.Timestamp("2020-02-01"))


@pytest.mark.parametrize("label_format", ["FY{yy}", "{previous}/{yy}", "FY {y}"])
def test_yearly_fiscal_labels_need_no_options(read_lines, label_format):
    labels = create_labels(label_format, 1, range(2012, 2023))
    assert get_labels(read_lines(*create_lines(labels))) == labels
    data = read_lines(*create_lines(labels), fiscal_year_end="March")
    assert (get_labels(data), data.start) == (labels, pd.Timestamp("2011-04-01"))


def test_undated_rows_accept_fiscal_start(read_lines):
    lines = ["Sales", *map(str, range(3, 30, 2))]
    with pytest.raises(AmbiguousOptionError, match="fiscal year end"):
        read_lines(*lines, start="Q2 FY19", frequency="quarterly")
    data = read_lines(*lines, start="Q2 FY19", frequency="quarterly", fiscal_year_end="January")
    assert (data.span, data.start) == ("Q2 FY19 to Q3 FY22", pd.Timestamp("2018-05-01"))


def test_daily_rows_are_summed_into_accounting_months(write_lines):
    bounds = compute_period_starts((4, 5, 4) * 4, 2022, 2)
    path = write_lines(
        "Date,Sales", *(f"{day:%Y-%m-%d},1" for day in pd.date_range(bounds[0], bounds[-1], inclusive="left"))
    )
    options = {"fiscal_year_end": RETAIL_YEAR_END, "fiscal_periods": "4-5-4"}
    on_import = tsdesk.read(path, frequency="monthly", aggregate="sum", **options)
    after_import = load_panel_from_mapping(path, options).build_dataset(Adjustments(frequency="monthly"))
    for data in (on_import, after_import):
        assert (data.span, data.frame["Sales"].tolist()) == (
            "2022-02 to 2024-01",
            list((bounds[1:] - bounds[:-1]).days),
        )


def test_months_are_summed_into_fiscal_years_and_restricted_by_fiscal_labels(write_lines):
    path = write_lines(
        "Month,Sales", *(f"{month:%Y-%m},{month.year}" for month in pd.date_range("2018-07", "2021-06", freq="MS"))
    )
    source = load_panel_from_mapping(path, {"fiscal_year_end": "June"})
    assert source.build_dataset(Adjustments(start="Q2 FY19", end="FY20")).span == "2018-10 to 2020-06"
    assert source.build_dataset(Adjustments(start="2019 Q1", end="2019")).span == "2019-01 to 2019-12"
    yearly = source.build_dataset(Adjustments(frequency="yearly"))
    assert (yearly.span, yearly.frame["Sales"].tolist()) == ("FY2019 to FY2021", [24222, 24234, 24246])
