"""Synthetic values in the layouts of weather services, statistics offices, banks and shops."""

import datetime as dt
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.importers.reader import load_panel

MONTHS = pd.date_range("2019-01", periods=36, freq="MS")
MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"


def format_rows(row_format, index=MONTHS):
    return [
        row_format.format(d=time, v=row_index + 0.5, q=time.quarter, t=time.year + (time.month - 0.5) / 12)
        for row_index, time in enumerate(index)
    ]


def assert_sequential_values(data, name, index=MONTHS):
    assert dict(data.frame[name].items()) == {time: row_index + 0.5 for row_index, time in enumerate(index)}


def test_weather_station_text_with_flags_is_read(read_lines):
    header = [
        "Northfield",
        "Location 507800E 176700N, Lat 51.479 Lon -0.449, 25m amsl",
        "Estimated data is marked with a * after the value.",
    ]
    rows = format_rows("   {d.year}  {d.month:2}  {v:5}*    ---   55.1#")
    data = read_lines(
        *header,
        "   yyyy  mm   tmax      af     sun",
        "              degC    days   hours",
        *rows[:-1],
        rows[-1] + "  Provisional",
    )
    assert_sequential_values(data, "tmax")
    assert data.frame["sun"].count() == 36


def test_comments_are_skipped_and_sentinels_are_missing(read_lines):
    rows = format_rows("{d.year},{d.month},{t:.4f},{v},3")
    rows[4] = rows[4][:-1] + "-99.99"
    data = read_lines("# Use of data; see notes, 2024", "#", "year,month,decimal date,average,spread", *rows)
    assert_sequential_values(data, "average")
    assert data.frame["spread"].isna().sum() == 1


def test_season_columns_after_months_are_dropped(read_lines):
    rows = [
        f"{2019 + year}," + ",".join(f"{12 * year + month + 0.5}".lstrip("0") for month in range(12)) + ",-.17,***,***"
        for year in range(3)
    ]
    assert_sequential_values(
        read_lines("Global means", "Year," + MONTH_NAMES.replace(" ", ",") + ",J-D,DJF,MAM", *rows), "Global means"
    )


def test_sdmx_constant_code_columns_are_dropped(write_lines):
    rows = [
        row
        for geo, name in (("XA", "Arvenia"), ("XB", "Belmora"))
        for row in format_rows(f"ESTAT:X(1.0),11/07/24 23:00:00,M,{geo},{name},{{d:%Y-%m}},{{v}},,1,0")
    ]
    path = write_lines("DATAFLOW,LAST UPDATE,freq,geo,Country,TIME_PERIOD,OBS_VALUE,OBS_FLAG,DECIMALS,UNIT_MULT", *rows)
    assert load_panel(path).keys == (("Arvenia",), ("Belmora",))
    assert_sequential_values(data := tsdesk.read(path, key={"geo": "XB"}), "OBS_VALUE")
    assert list(data.frame) == ["OBS_VALUE"]


def test_dutch_period_codes_are_parsed(read_lines):
    quarters = pd.date_range("2019", periods=12, freq="QS")
    rows = [
        *format_rows('"{d:%Y}MM{d:%m}";"  {v}"'),
        *format_rows('"{d:%Y}KW0{q}";"{v}"', quarters),
        '"2019JJ00";"7.5"',
    ]
    assert_sequential_values(read_lines("Perioden;Omzet", *rows), "Omzet")
    assert_sequential_values(read_lines("Perioden;Omzet", *rows, frequency="quarterly"), "Omzet", quarters)


def test_measure_and_period_in_one_heading_are_split(read_lines):
    assert_sequential_values(
        read_lines(
            "region," + ",".join(format_rows("Exports {d:%YM%m}")), "0180 Capital," + ",".join(format_rows("{v}"))
        ),
        "0180 Capital",
    )


def test_year_headings_with_flag_columns_are_parsed(read_lines):
    years = pd.date_range("2001", periods=12, freq="YS")
    assert_sequential_values(
        read_lines(
            "Area," + ",".join(format_rows("Y{d:%Y},Y{d:%Y}F", years)),
            "Arvenia," + ",".join(format_rows("{v},A", years)),
        ),
        "Arvenia",
        years,
    )


def test_date_headings_after_coordinate_columns_are_parsed(write_lines):
    days = pd.date_range("2020-01-22", periods=40)
    values = ",".join(format_rows("{v}", days))
    path = write_lines(
        "Province,Country,Lat,Long," + ",".join(format_rows("{d.month}/{d.day}/{d:%y}", days)),
        f",Arvenia,33.9,67.7,{values}",
        f"North,Belmora,1.5,2.5,{values}",
        f"South,Belmora,1.7,2.5,{values}",
        f",Dovria,4.5,5.5,{values}",
    )
    assert_sequential_values(tsdesk.read(path, key={"Country": "Dovria"}), "Value", days)
    assert list(tsdesk.read(path).frame) == ["Arvenia", "North Belmora", "South Belmora", "Dovria"]


def test_annual_block_after_monthly_block_is_excluded(read_lines):
    assert_sequential_values(
        read_lines(
            "Made from the 202407 database.",
            "",
            ",Market,Size",
            *format_rows("{d:%Y%m},  {v},  -2.56"),
            "",
            " Annual Factors: January-December ",
            ",Market,Size",
            "  2019, 29.4, -2.0",
            "  2020, 35.3, 4.5",
            "",
            "Copyright 2024",
        ),
        "Market",
    )


def test_maturity_headings_are_column_names(read_lines):
    days = pd.date_range("2024-01-02", periods=30, freq="B")
    assert_sequential_values(
        read_lines('Date,"1 Mo","2 Yr","10 Yr"', *format_rows("{d:%m/%d/%Y},5.1,4.2,{v}", days)[::-1]), "10 Yr", days
    )


def test_sunday_based_week_numbers_are_detected(read_lines):
    weeks = [(2014, week) for week in range(40, 54)] + [(2015, week) for week in range(1, 20)]
    rows = [f"National,X,{year},{week},{row_index + 0.5}" for row_index, (year, week) in enumerate(weeks)]
    data = read_lines("SHARE OF VISITS", "REGION TYPE,REGION,YEAR,WEEK,Visits", *rows)
    assert_sequential_values(data, "Visits", pd.date_range("2014-09-28", periods=len(weeks), freq="7D"))


def test_compact_date_and_hour_columns_are_combined(read_lines):
    hours = pd.date_range("2024-01-01", periods=72, freq="h")
    rows = [f"  260,{time:%Y%m%d},{time.hour + 1:5},{row_index + 0.5:6}" for row_index, time in enumerate(hours)]
    assert_sequential_values(
        read_lines("# SOURCE: the weather service", "# STN,YYYYMMDD,   HH,    T", "", *rows), "T", hours
    )


def test_year_heading_rows_apply_to_following_months(read_lines):
    rows = [
        row
        for year in range(3)
        for row in [f"{2019 + year},,", *format_rows(",{d:%B},{v}")[12 * year : 12 * year + 12]]
    ]
    assert_sequential_values(read_lines("Year,Month,Sales", *rows), "Sales")


def test_months_autoconverted_to_days_are_corrected(workbook):
    rows = [[dt.date(2025, month.month, month.year - 2000), row_index + 0.5] for row_index, month in enumerate(MONTHS)]
    assert_sequential_values(tsdesk.read(workbook(S=[["Month", "Sales"], *rows])), "Sales")


def test_bank_statement_is_summed_by_month(read_lines):
    lines = [
        *("Account;DE00 1234 5678", "Balance on 30.04.2024;1.234,56 EUR", ""),
        "Buchungstag;Valuta;Text;Soll;Haben",
        *("29.04.2024;30.04.2024;Miete;-1.200,00;", "03.03.2024;04.03.2024;Gehalt;;2.500,00"),
        *(
            "17.01.2024;17.01.2024;Bäcker;-4,20;",
            "17.01.2024;18.01.2024;Markt 24;-55,80;",
            "02.01.2024;02.01.2024;Zins;;0,50",
        ),
    ]
    frame = read_lines(*lines, frequency="monthly", aggregate="sum").frame
    np.testing.assert_allclose(frame[["Soll", "Haben"]].T, [[-60, 0, 0, -1200], [0.5, 0, 2500, 0]])


def test_statement_sections_qualify_duplicate_names(read_lines):
    values = ",".join(format_rows("{v}"))
    rows = [
        "Income",
        f"  Shop,{values},1",
        f"  Other,{values},1",
        f"Total income,{values},1",
        "Costs",
        f"  Other,{values},1",
    ]
    data = read_lines(
        "Example Ltd",
        "Profit and loss",
        "January 2019 - December 2021",
        "",
        "," + ",".join(format_rows("{d:%b %Y}")) + ",Total",
        *rows,
    )
    assert list(data.frame) == ["Income Shop", "Income Other", "Total income", "Costs Other"]
    assert_sequential_values(data, "Total income")


@pytest.mark.parametrize("offset", ["Z", "+05:30"])
def test_constant_utc_offset_keeps_local_times(read_lines, offset):
    hours = pd.date_range("2024-03-30", periods=72, freq="h")
    assert_sequential_values(
        read_lines("time,load", *format_rows("{d:%Y-%m-%dT%H:%M}" + offset + ",{v}", hours)), "load", hours
    )


def test_local_midnights_in_utc_are_daily(read_lines):
    days = pd.date_range("2024-03-01", periods=60, tz="Europe/Berlin")
    assert_sequential_values(
        read_lines("time,load", *format_rows("{d:%Y-%m-%dT%H:%M}Z,{v}", days.tz_convert("UTC"))),
        "load",
        days.tz_localize(None),
    )


def test_keyed_series_cross_daylight_saving_transition(write_lines):
    hours = pd.date_range("2023-10-28", periods=60, freq="h", tz="Europe/Berlin")
    path = write_lines("Time,Shop,Load", *format_rows("{d:%F %H:%M},A,1\n{d:%F %H:%M},B,{v}", hours))
    assert_sequential_values(load_panel(path).build_series(("B",)), "Load", hours)


def test_month_13_annual_total_is_dropped(read_lines):
    assert_sequential_values(read_lines("Code,YYYYMM,Value", *format_rows("A,{d:%Y%m},{v}"), "A,201913,999.5"), "Value")


def test_year_and_day_of_year_columns_are_combined(read_lines):
    days = pd.date_range("2023-12-01", periods=100)
    assert_sequential_values(
        read_lines("YEAR,DOY,T2M", *format_rows("{d.year},{d.day_of_year},{v}", days)), "T2M", days
    )


def test_value_column_allows_a_unit_per_measure(read_lines):
    assert_sequential_values(
        read_lines("Date,Measure,Value", *format_rows("{d},Margin,{v}%\n{d},Cost,${v}"), spread=True), "Cost"
    )


def test_metadata_block_may_contain_empty_rows(read_lines):
    details = ["Title,Cash rate", "Units,Per cent", "", "", "Source,Bank", "Series ID,FIRM1"]
    assert_sequential_values(read_lines("INTEREST RATES", *details, *format_rows("{d:%Y-%m},{v}")), "Cash rate")


def test_metadata_row_is_not_the_header_of_years(read_lines):
    years = pd.date_range("1990", periods=20, freq="YS")
    details = [",Sales", ",$000", "Series ID,A1X", "Start,2001-03-01", "Base year,2015"]
    assert_sequential_values(read_lines(*details, *format_rows("{d:%Y},{v}", years)), "Sales", years)


def test_repeated_header_without_units_continues_table(read_lines):
    rows = format_rows("{d:%Y-%m},{v}")
    assert_sequential_values(read_lines("Month,Sales", ",EUR", *rows[:10], "Month,Sales", *rows[10:]), "Sales")


def test_repeated_header_in_long_table_is_not_a_section(read_lines):
    north, south = format_rows("{d:%Y-%m},North,{v}"), format_rows("{d:%Y-%m},South,1")
    header = "Month,Shop,Sales"
    data = read_lines("Report", header, *north[:9], header, *north[9:], *south, key={"Shop": "North"})
    assert list(data.frame) == ["Sales"]


def test_nonconsecutive_row_numbers_are_dropped(read_lines):
    rows = [f"{1 + 2 * row_index},{row}" for row_index, row in enumerate(format_rows("{d:%Y-%m},{v}"))]
    assert list(read_lines("Base period:,2015=100", ",Month,Sales", *rows, "1) Provisional").frame) == ["Sales"]


def test_right_aligned_group_headings_are_joined(read_lines):
    data = read_lines(",South,,North,", "Out,In,Out,In,", *format_rows("1,2,3,{v},{d:%Y-%m}"))
    assert list(data.frame) == ["South Out", "South In", "North Out", "North In"]


def test_sparse_year_beside_missing_value_is_filled(read_lines):
    rows = [
        f"{time.year if time.month == 1 else ''};{time:%B};{row_index - 1.5}" for row_index, time in enumerate(MONTHS)
    ]
    data = read_lines(";;Index", "2019;January;...", ";February;...", *rows[2:])
    assert_sequential_values(data, "Index", MONTHS[2:])


def test_month_numbers_under_year_headings_are_combined(read_lines):
    lines = [
        ",".join([header, *format_rows(form)])
        for header, form in (("", "{d:%Y}"), ("Item", "{d.month}"), ("Tea", "{v}"))
    ]
    assert_sequential_values(read_lines(*lines), "Tea")


def test_half_year_columns_after_numbered_months_are_dropped(read_lines):
    rows = [f"{2019 + year}," + ",".join(format_rows("{v}")[12 * year :][:12]) + ",9,9" for year in range(3)]
    assert_sequential_values(read_lines("Year,1,2,3,4,5,6,7,8,9,10,11,12,HALF1,HALF2", *rows), "Value")


def test_half_year_columns_before_months_are_dropped(read_lines):
    rows = [f"{2019 + year},9,9," + ",".join(format_rows("{v}")[12 * year :][:12]) for year in range(3)]
    assert list(read_lines("Year,HALF1,HALF2," + MONTH_NAMES.replace(" ", ","), *rows).frame) == ["Value"]


def test_first_row_with_invalid_date_is_logged(read_lines):
    assert '"Dcember"' in " ".join(read_lines("Month,Sales", "Dcember,4", *format_rows("{d:%b-%y},{v}")).notes)


def test_compact_dates_with_thousands_separators_are_parsed(read_lines):
    rows = [f'"{int(f"{time:%Y%m%d}"):,}",{row_index + 0.5}' for row_index, time in enumerate(MONTHS)]
    assert_sequential_values(read_lines("Date,Sales", *rows), "Sales")


def test_unnamed_year_month_and_day_columns_are_combined(read_lines):
    days = pd.date_range("2020-11-01", periods=90)
    assert_sequential_values(read_lines(*format_rows("{d:%Y;%m;%d};{v}", days)), "Value", days)


@pytest.mark.parametrize("cell_format", ["{d:%H.%M.%S}", "{d:%H} - 00"])
def test_informal_time_of_day_formats_are_parsed(read_lines, cell_format):
    hours = pd.date_range("2020-01-20", periods=72, freq="h")
    assert_sequential_values(
        read_lines("Date;Time;Load", *format_rows("{d:%d/%m/%Y};" + cell_format + ";{v}", hours)), "Load", hours
    )


def test_empty_row_for_skipped_hour_is_not_missing(read_lines):
    hours = pd.date_range("2023-03-25", periods=72, freq="h")
    rows = [f"{time},{'' if time == pd.Timestamp('2023-03-26 02:00') else 5}" for time in hours]
    assert list(read_lines("Time,Load", *rows).frame["Load"]) == [5] * 71


def test_final_partial_month_quote_keeps_monthly_frequency(read_lines):
    assert_sequential_values(
        read_lines("Date,Close", *format_rows("{d:%F},{v}"), "2021-12-28,9", aggregate="first"), "Close"
    )


def test_fixed_width_columns_allow_empty_cells(read_lines):
    rows = ["      Qtr1  Qtr2  Qtr3  Qtr4", "2019               0.5   1.5"]
    rows += [
        f"{2020 + year}" + "".join(f"{4 * year + row_index + 2.5:6}" for row_index in range(4)) for year in range(3)
    ]
    assert_sequential_values(read_lines(*rows), "Value", pd.date_range("2019-07", periods=14, freq="QS"))


def test_requested_series_may_have_coarser_frequency(read_lines):
    quarters = MONTHS[::3]
    rows = format_rows("AUS,{d:%Y}-Q{q},{v}", quarters) + format_rows("AUT,{d:%Y-%m},1")
    assert_sequential_values(read_lines("Place,Time,Value", *rows, key={"Place": "AUS"}), "Value", quarters)


def test_spreadsheet_week_numbers_are_parsed(read_lines):
    days = pd.Series(1, pd.date_range("2021-01-03", "2023-12-30"))
    new_years = {year: int(dt.date(year, 1, 1).weekday() != 6) for year in (2021, 2022, 2023)}
    weeks = days.groupby(lambda day: f"{day.year},{int(f'{day:%U}') + new_years[day.year]}", sort=False).sum()
    data = read_lines("Year,Week,Days", *(f"{week},{count}" for week, count in weeks.items()), aggregate="sum")
    assert dict(data.frame["Days"].items()) == dict.fromkeys(days.index[::7], 7)


@pytest.mark.parametrize("cell_format", ["45,{}", "45.{}", "45 {}", "45.{},00", "45{},0"])
def test_formatted_serial_dates_are_parsed(read_lines, cell_format):
    data = read_lines(
        "Date\tSales", *(f"{cell_format.format(200 + row_index)}\t{row_index + 0.5}" for row_index in range(40))
    )
    assert_sequential_values(data, "Sales", pd.date_range("2023-10-01", periods=40))


def test_unsorted_compact_dates_are_parsed_under_any_heading(read_lines):
    rows = format_rows("{d:%Y%m%d},{v}")
    assert_sequential_values(read_lines("Booked,Sales", *rows[1::2], *rows[::2]), "Sales")


def test_year_heading_takes_precedence_over_similar_numbers(read_lines):
    years = pd.date_range("1950", periods=20, freq="YS")
    assert read_lines(
        "Staff,Year", *(f"{2000 + row_index},{1950 + row_index}" for row_index in range(20))
    ).frame.index.equals(years)


def test_print_date_is_not_a_time_column(read_lines):
    with pytest.raises(tsdesk.Error, match="No column of dates"):
        read_lines("Printed,2024-05-01", "", "Sales,Adverts,Price", *format_rows("{v},{v},3"))


@pytest.mark.parametrize(("past_flag", "future_flag"), [("Survey", "Survey"), ("Final{q}", "Missing")])
def test_status_flags_do_not_create_future_rows(read_lines, past_flag, future_flag):
    assert_sequential_values(
        read_lines("Month,Sales,Status", *format_rows("{d:%Y-%m},{v}," + past_flag), f"2022-01,,{future_flag}"), "Sales"
    )


def test_zero_and_letter_codes_are_categories(read_lines):
    rows = [
        f"{row},{'ab'[row_index % 2] if row_index % 9 == 4 else 0}"
        for row_index, row in enumerate(format_rows("{d:%Y-%m},{v}"))
    ]
    assert list(read_lines("Month,Sales,Holiday", *rows).frame["Holiday"].cat.categories) == ["0", "a", "b"]


def build_profit_lines(*values):
    return ["Month,Profit", *(f"{time:%Y-%m},{value}" for time, value in zip(MONTHS, values, strict=False))]


@pytest.mark.parametrize(
    ("values", "missing_count"),
    [((12, -999, -4, 20), 1), ((5000, -999, -999, -999, 10), 3), ((12, -999, -400, 20), 0), (("$5", "-$999", "$8"), 0)],
)
def test_sentinel_is_distinguished_from_real_loss(read_lines, values, missing_count):
    assert read_lines(*build_profit_lines(*values)).frame["Profit"].isna().sum() == missing_count


def test_ambiguous_sentinel_requires_option(read_lines):
    lines = build_profit_lines(200, -999, 3000, 900)
    with pytest.raises(tsdesk.Error, match=r"is -999 a real value.*stand_ins"):
        read_lines(*lines)
    assert read_lines(*lines, stand_ins="keep").frame["Profit"].sum() == 3101
    assert read_lines(*lines, stand_ins="gap").frame["Profit"].sum() == 4100


def test_unsaved_date_formulas_raise_error(workbook):
    with pytest.raises(tsdesk.Error, match=r"Date \(A2:A10\) holds formulas"):
        tsdesk.read(workbook(Data=[["Date", "Sales"], *(["=TODAY()", row_index] for row_index in range(9))]))


def test_unsaved_ods_formula_raises_error(tmp_path):
    sample = Path(__file__).parents[1] / "data" / "import" / "company_year_and_month_columns.ods"
    with ZipFile(sample) as source, ZipFile(tmp_path / "book.ods", "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            if name == "content.xml":
                start = content.rindex(b"<table:table-cell ", 0, content.rindex(b'value-type="float"'))
                remainder = content[start:].partition(b"</table:table-cell>")[2]
                content = content[:start] + b'<table:table-cell table:formula="of:=1+1"/>' + remainder
            copy.writestr(name, content)
    with pytest.raises(tsdesk.Error, match=r"\([A-Z]64\) holds formulas"):
        tsdesk.read(tmp_path / "book.ods")


@pytest.mark.parametrize(
    "transform",
    [
        lambda frame: frame.set_index("Month")["Sales"],
        lambda frame: frame.set_axis(range(2000, 2036)),
        lambda frame: frame.astype({"Month": "category"}),
    ],
)
def test_series_integer_index_and_categorical_dates_are_read(transform):
    data = tsdesk.read(transform(pd.DataFrame({"Month": MONTHS, "Sales": np.arange(36) + 0.5})))
    assert list(data.frame) == ["Sales"]
    assert_sequential_values(data, "Sales")


def test_single_column_with_decimal_commas_is_parsed(read_lines):
    rows = [row.replace(".", ",") for row in format_rows("{v}")]
    assert_sequential_values(read_lines("Sales", *rows, start="2019-01", frequency="monthly"), "Sales")
