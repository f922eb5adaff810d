"""The same thirty months in the table layouts that users create."""

import datetime as dt

import pandas as pd
import pytest

import tsdesk
from tsdesk.errors import AmbiguousOptionError
from tsdesk.importers.reader import load_panel


@pytest.fixture
def assert_series(months):
    def assert_monthly_values(data, name="Sales"):
        assert str(data.frequency) == "monthly"
        assert dict(data.frame[name].items()) == {pd.Timestamp(month): value for month, value in months}

    return assert_monthly_values


def format_lines(months, row_format):
    return [
        row_format.format(d=month, v=value, w=value * 2, n=index + 1) for index, (month, value) in enumerate(months)
    ]


def group_by_year(months):
    return {year: [(month, value) for month, value in months if month.year == year] for year in (2020, 2021, 2022)}


@pytest.mark.parametrize(
    ("header", "row_format"),
    [
        ("Year,Month,Sales", "{d.year},{d.month},{v}"),
        ("Month,Year,Sales", "{d:%b},{d.year},{v}"),
        ("Sales,Monat,Jahr", "{v},{d:%m},{d.year}"),
        ("Year,Quarter,Month,Sales", "{d.year},1,{d:%B},{v}"),
        ("Year,Month,Day,Sales", "{d.year},{d.month},1,{v}"),
        ("Series ID,Year,Period,Label,Sales", "CU00SA0,{d.year},M{d:%m},{d:%Y %b},{v}"),
        ("series_id\tyear\tperiod\tSales\tfootnote_codes", "CU00SA0   \t{d.year}\tM{d:%m}\t   {v}\t"),
        ("Year,Month,Sales", "{d.year},{d:%m - %b},{v}"),
        ("Year,Period,Sales", "{d.year},{d.month},{v}"),
        ("yr  mon   Sales", "{d.year}  {d.month:3}  {v:6}"),
        ("No.,Month,Sales", "{n},{d:%b %Y},{v}"),
        ('"Month" "Sales"', '"{n}" "{d:%Y-%m}" {v}'),
        ("Printed,Month,Sales", "2024-07-09,{d:%b %Y},{v}"),
        ("End,Start,Sales", "{d:%Y-%m}-28,{d},{v}"),
        ("Month|Sales|Note", "{d}|{v}|fine, thanks"),
        ("| Month | Sales |\n|---|---|", "| {d} | {v} |"),
        ("Month,Note,Sales", '{d},"a; b; c\nd",{v}'),
        ("Month;Region;Sales", "{d};North, east;{v},0"),
        ("Month,Sales,Cost\n,EUR,EUR", "{d},{v},{w}"),
        ("Month,Sales,Cost\n(yyyy-mm),(units),(£)", "{d},{v},{w}"),
        (",Figures,\nMonth,Sales,Cost", "{d},{v},{w}"),
        ("Price,Sales,Cost\nTicker,ACME,ACME\nDate,,", "{d},{v},{w}"),
        ("Report,,\nFrom,2020-01-01,\n2024-07-09,17,\n,,\nMonth,Sales,Cost\n,,", "{d},{v},{w}"),
        ("Month,Sales\nUnit,Count\nMultiplier,1\nCode,X17", "{d},{v}"),
        ("GEO,REF_DATE,UOM,SCALAR_ID,VECTOR,COORDINATE,Sales,STATUS", "Canada,{d:%Y-%m},Dollars,3,v123,1.1.1,{v},A"),
    ],
)
def test_time_and_value_columns_are_detected(read_lines, months, assert_series, header, row_format):
    assert_series(read_lines(header, *format_lines(months, row_format)))


def test_sparse_year_column_is_filled_and_subtotals_dropped(read_lines, months, assert_series):
    rows = ["Year,Month,Sales"]
    for year, year_months in group_by_year(months).items():
        rows += [f"{year if month.month == 1 else ''},{month:%b},{value}" for month, value in year_months]
        rows += [f"{year} Total,,{sum(value for _, value in year_months)}"]
    assert_series(read_lines(*rows, "Grand Total,,9999"))


@pytest.mark.parametrize("heading", ["{year},1234", "{year},"])
def test_pivot_table_years_apply_to_following_months(read_lines, months, assert_series, heading):
    rows = [
        row
        for year, year_months in group_by_year(months).items()
        for row in [heading.format(year=year), *format_lines(year_months, "{d:%b},{v}")]
    ]
    assert_series(read_lines("Row Labels,Sales", *rows, "Grand Total,9999"))


def test_year_in_january_label_applies_to_following_months(read_lines, months, assert_series):
    assert_series(
        read_lines(
            "Month,Sales", *(f"{month:%Y %b},{v}" if month.month == 1 else f"{month:%b},{v}" for month, v in months)
        )
    )


@pytest.mark.parametrize(
    "subtotal",
    [
        "Total {year},{sum}",
        ",{sum}",
        "{year},{sum}",
        "Summe,{sum}",
        "FY{year},{sum}",
        "Q4,{sum}",
        "Jan-Dec {year},{sum}",
    ],
)
def test_subtotals_and_repeated_headers_are_dropped(read_lines, months, assert_series, subtotal):
    rows = []
    for year, year_months in group_by_year(months).items():
        total = subtotal.format(year=year, sum=sum(value for _, value in year_months))
        rows += ["Month,Sales", *format_lines(year_months, "{d:%b %Y},{v}"), total, ""]
    assert_series(read_lines(*rows))


def test_remark_in_the_middle_does_not_split_the_table(read_lines, months, assert_series):
    rows = format_lines(months, "{d},{v}")
    assert_series(read_lines("Month,Sales", *rows[:9], "Note:,shop refitted", *rows[9:]))


def test_second_table_below_is_excluded(read_lines, months, assert_series):
    data = read_lines(
        "Month,Sales", *format_lines(months, "{d},{v}"), "", "Month,Refunds", *format_lines(months[:9], "{d},{w}")
    )
    assert_series(data)
    assert any("another table" in note for note in data.notes)


def test_sections_become_series(write_lines, months, assert_series):
    path = write_lines(
        "North",
        "Month,Sales",
        *format_lines(months, "{d},{w}"),
        "",
        "South",
        "Month,Sales",
        *format_lines(months, "{d},{v}"),
    )
    assert_series(tsdesk.read(path, key={"Section": "South"}))


def test_tables_side_by_side_keep_their_own_dates(read_lines, months, assert_series):
    later = [*format_lines(months[3:], "{d},{w}"), ",", ",", ","]
    data = read_lines(
        "Date,Sales,,Date,Cost", *(f"{a},,{b}" for a, b in zip(format_lines(months, "{d},{v}"), later, strict=True))
    )
    assert_series(data)
    assert (data.frame["Cost"].iloc[3:] == 2 * data.frame["Sales"].iloc[3:]).all()


def test_financial_year_and_month_columns_are_combined(read_lines, months, assert_series):
    starts = [month.year - (month.month < 4) for month, _ in months]
    rows = [
        f"{year}/{(year + 1) % 100},{month:%b},{value}" for year, (month, value) in zip(starts, months, strict=True)
    ]
    assert_series(read_lines("Year,Month,Sales", *rows))


def test_years_across_and_months_down_are_unpivoted(read_lines, months, assert_series):
    values = dict(months)
    rows = [
        ",".join(
            [
                f"{dt.date(2020, month, 1):%B}",
                *(str(values.get(dt.date(year, month, 1), "")) for year in group_by_year(months)),
            ]
        )
        for month in range(1, 13)
    ]
    assert_series(read_lines("Sales", "Month,2020,2021,2022", *rows, "Total,1,2,3"))


@pytest.mark.parametrize(
    "names",
    [
        "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec",
        "1,2,3,4,5,6,7,8,9,10,11,12",
        "janv.,févr.,mars,avr.,mai,juin,juil.,août,sept.,oct.,nov.,déc.",
    ],
)
def test_years_down_and_months_across_are_unpivoted(read_lines, months, assert_series, names):
    rows = [
        ",".join([str(year), *(str(value) for _, value in year_months)])
        for year, year_months in group_by_year(months).items()
    ]
    assert_series(read_lines("Sales", f"Year,{names}", *rows[::-1]))


def test_grid_with_key_column_gives_one_series_per_region(write_lines, months, assert_series):
    rows = [
        f"{region},{year},{','.join(format_lines(year_months, row_format))}"
        for region, row_format in (("N", "{w}"), ("S", "{v}"))
        for year, year_months in group_by_year(months).items()
    ]
    path = write_lines("Sales", "Region,Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec", *rows)
    assert_series(tsdesk.read(path, key={"Region": "S"}))


def test_year_and_month_header_rows_are_combined(read_lines, months, assert_series):
    years = ",".join(str(month.year) if month.month == 1 else "" for month, _ in months)
    rows = [
        f",{years}",
        *(
            f"{name}," + ",".join(format_lines(months, row_format))
            for name, row_format in (("", "{d:%b}"), ("Sales", "{v}"), ("Cost", "{w}"))
        ),
    ]
    assert_series(read_lines("Profit and loss", *rows))


def test_stacked_horizontal_blocks_are_concatenated(read_lines, months, assert_series):
    rows = []
    for year_months in group_by_year(months).values():
        rows += [
            f"{name}," + ",".join(format_lines(year_months, row_format))
            for name, row_format in (("Item", "{d:%b-%y}"), ("Sales", "{v}"), ("Cost", "{w}"))
        ]
        rows += [""]
    assert_series(read_lines(*rows))


def test_second_header_row_becomes_key(write_lines, months, assert_series):
    rows = [
        f"{name}," + ",".join(format_lines(months, row_format))
        for name, row_format in (("", "{d:%b-%y},"), ("Kind", "Actual,Budget"), ("Sales", "{v},{w}"))
    ]
    assert_series(tsdesk.read(write_lines(*rows), key={"Kind": "Actual"}))


def test_many_rows_across_become_series(write_lines, months, assert_series):
    rows = [
        f"P{index},{2015 + index % 5}-0{index % 9 + 1}-1{index % 7},"
        + ",".join(format_lines(months, "{v}" if index == 7 else "{w}"))
        for index in range(300)
    ]
    path = write_lines("Product,Launched," + ",".join(format_lines(months, "{d:%Y-%m}")), *rows)
    assert len(load_panel(path).keys) == 300
    assert_series(tsdesk.read(path, key={"Product": "P7"}), "Value")


def test_grid_of_days_by_half_hours_is_unpivoted(read_lines):
    slots = pd.date_range("2024-05-01", periods=48, freq="30min").strftime("%H:%M")
    rows = [
        f"{day:%d/%m/%Y}," + ",".join(str(48 * index + slot) for slot in range(48))
        for index, day in enumerate(pd.date_range("2024-05-01", periods=20))
    ]
    data = read_lines("Date," + ",".join(slots) + ",Total", *(f"{row},1" for row in rows))
    assert (str(data.frequency), list(data.frame.iloc[:, 0])) == ("half-hourly", list(range(960)))


def test_grid_of_months_by_days_is_unpivoted(read_lines):
    days = pd.date_range("2023-01-01", "2024-12-31")
    rows = [
        f"{y},{m}," + ",".join(map(str, values))
        for (y, m), values in pd.Series(range(len(days))).groupby([days.year, days.month])
    ]
    data = read_lines("Year,Month," + ",".join(map(str, range(1, 32))), *rows)
    assert (str(data.frequency), list(data.frame.iloc[:, 0])) == ("daily", list(range(len(days))))


@pytest.mark.parametrize(
    ("header", "row_format"),
    [("Hour", "{t.hour}"), ("Hour ending", "{n}"), ("Time", "{t:%H%M}"), ("Zeit", "{t:%H:%M} - {n:02}:00")],
)
def test_date_and_hour_columns_are_combined(read_lines, header, row_format):
    index = pd.date_range("2024-05-01", periods=72, freq="h")
    data = read_lines(
        f"Date,{header},Load",
        *(f"{t:%F},{row_format.format(t=t, n=t.hour + 1)},{row_index}" for row_index, t in enumerate(index)),
    )
    assert dict(data.frame["Load"].items()) == dict(zip(index, range(72), strict=True))


def test_workbook_date_and_time_cells_are_combined(workbook):
    index = pd.date_range("2024-05-01", periods=72, freq="h")
    data = tsdesk.read(
        workbook(S=[["Date", "Time", "Load"], *([t.date(), t.time(), row_index] for row_index, t in enumerate(index))])
    )
    assert dict(data.frame["Load"].items()) == dict(zip(index, range(72), strict=True))


def test_sparse_date_column_is_forward_filled(write_lines, months, assert_series):
    path = write_lines("Month,Shop,Sales", *format_lines(months, "{d},A,{w}\n,B,{v}"))
    assert_series(tsdesk.read(path, key={"Shop": "B"}))


def test_sparse_key_column_is_forward_filled(write_lines, months, assert_series):
    blocks = [
        [f"{shop if index == 0 else ''},{row}" for index, row in enumerate(format_lines(months, row_format))]
        for shop, row_format in (("A", "{d},{w}"), ("B", "{d},{v}"), ("C", "{d},{w}"))
    ]
    assert_series(
        tsdesk.read(write_lines("Shop,Month,Sales", *(row for block in blocks for row in block)), key={"Shop": "B"})
    )


def test_missing_date_error_reports_cell_address(read_lines, months):
    rows = format_lines(months, "{d},{v}")
    with pytest.raises(tsdesk.Error, match="A7 has no date"):
        read_lines("Month,Sales", *rows[:5], ",17", *rows[6:])


def test_unquoted_thousands_separator_is_rejected(read_lines, months):
    with pytest.raises(tsdesk.Error, match="Row 2 has more cells"):
        read_lines("Month,Sales", *format_lines(months, "{d},1,{v}"))


def test_unclosed_quotation_mark_is_rejected(read_lines, months):
    rows = format_lines(months, "{d},{v},ok")
    with pytest.raises(tsdesk.Error, match="Row 7 opens a quotation"):
        read_lines("Month,Sales,Note", *rows[:5], '2020-06-01,5,"oops', *rows[6:])


@pytest.mark.parametrize(("header", "first_value"), [("Order ID", 45001), ("Sales", 2001), ("Stock", 45001)])
def test_numbers_resembling_periods_are_not_dates(read_lines, header, first_value):
    steps = range(30) if "ID" in header else [index * 7 % 31 for index in range(30)]
    with pytest.raises(AmbiguousOptionError, match="No column of dates"):
        read_lines(f"{header},Cost", *(f"{first_value + step},5" for step in steps))


def test_file_without_header_gets_default_column_name(read_lines, months, assert_series):
    assert_series(read_lines(*format_lines(months, "{d},{v}")), "Value")


def test_options_override_table_detection(read_lines, months, assert_series):
    rows = [
        "x,x,x",
        "Shipped,Ordered,Sales",
        *format_lines(months, "2019-01-{n:02},{d},{v}"),
        "2019-01-31,2022-07-01,9",
    ]
    assert_series(read_lines(*rows, time="Ordered", cells="A2:C32", header_rows=1, orientation="down"))
    assert_series(read_lines(*rows, time="B", cells="A2:C32"))


def test_longest_sheet_is_read_and_others_are_logged(workbook, months, assert_series):
    path = workbook(
        Notes=[["Read me"], [dt.date(2024, 1, 1), 3]],
        Short=[["Month", "Cost"], *months[:9]],
        Data=[["Month", "Sales"], *months],
    )
    assert_series(data := tsdesk.read(path))
    assert any('also data on "Short"' in note for note in data.notes)
    assert len(tsdesk.read(path, sheet="short").frame) == 9


def test_yearly_sheets_are_concatenated(workbook, months, assert_series):
    assert_series(
        tsdesk.read(
            workbook(
                **{
                    f"Y{year}": [["Month", "Sales"], *year_months]
                    for year, year_months in group_by_year(months).items()
                }
            )
        )
    )


def test_unsaved_formula_outside_the_data_is_ignored(workbook, months, assert_series):
    assert_series(tsdesk.read(workbook(S=[["Month", "Sales"], *months, ["Total", "=SUM(B2:B31)"]])))


def test_html_table_with_xls_suffix_is_read(write_lines, months, assert_series):
    rows = "".join(format_lines(months, "<tr><td>{d}</td><td><b>{v}</b></td></tr>"))
    assert_series(
        tsdesk.read(
            write_lines(f"<html><table><tr><th>Month</th><th>Sales</th></tr>{rows}</table></html>", name="bank.xls")
        )
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_unicode_and_western_encodings_are_detected(write_lines, months, assert_series, encoding):
    assert_series(
        tsdesk.read(write_lines("Mois;Vérifié €", *format_lines(months, "{d};{v}"), encoding=encoding)), "Vérifié €"
    )


def test_encoding_option_is_applied(write_lines, months, assert_series):
    assert_series(
        tsdesk.read(
            write_lines("Месяц;Продажи", *format_lines(months, "{d};{v}"), encoding="cp1251"), encoding="cp1251"
        ),
        "Продажи",
    )
