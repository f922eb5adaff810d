"""An incomplete period is never taken as a whole one, on import, in the Data panel or in a join."""

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.data.adjustments import Adjustments, Correction
from tsdesk.data.aggregation import downsample_dataset
from tsdesk.data.fiscal import FiscalCalendar
from tsdesk.data.frequency import MONTHLY, QUARTERLY
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.joining import join_predictors
from tsdesk.importers.reader import load_panel

NAN = np.nan
DAYS = pd.date_range("2024-01-01", "2024-12-31")
MONTH_LENGTHS = np.array([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31.0])


def build_table(index, values=1.0, time_name="Date"):
    return pd.DataFrame({time_name: index, "Sales": values})


def aggregate_on_import(table, frequency="monthly", method="sum"):
    return tsdesk.read(table, frequency=frequency, aggregate=method)


def aggregate_in_panel(table, frequency="monthly", method="sum"):
    return load_panel(table).build_dataset(Adjustments(frequency=frequency, summaries=(("Sales", method),)))


def aggregate_in_join(table, frequency="monthly", method="sum"):
    index = pd.date_range(
        "2023-12-25" if frequency != "monthly" else "2023-10-01",
        periods=5,
        freq={"monthly": "MS", "weekly": "7D", "daily": "D"}[frequency],
    )
    data = join_predictors(
        tsdesk.read(pd.DataFrame({"Date": index, "Y": 1.0})), tsdesk.read(table), {"Sales": method}, "other"
    )
    sales = data.frame[["Sales"]]
    return data.replace_frame(sales.loc[sales.first_valid_index() : sales.last_valid_index()])


@pytest.fixture(params=[aggregate_on_import, aggregate_in_panel, aggregate_in_join])
def aggregate_table(request):
    return request.param


def assert_sales(data, expected):
    np.testing.assert_allclose(data.frame["Sales"], expected)


def assert_note(data, text):
    assert text in " ".join(data.notes)


@pytest.mark.parametrize("method", ["sum", "mean", "max", "last"])
@pytest.mark.parametrize("has_blank_rows", [True, False])
def test_month_with_21_missing_days_is_missing(aggregate_table, method, has_blank_rows):
    table = build_table(DAYS, np.where((DAYS >= "2024-06-10") & (DAYS <= "2024-06-30"), NAN, 100.5))
    data = aggregate_table(table if has_blank_rows else table.dropna(), method=method)
    expected = 100.5 * (MONTH_LENGTHS if method == "sum" else np.ones(12))
    expected[5] = NAN
    assert_sales(data, expected)
    assert_note(data, "Left 2024-06 blank: over 20% of the days are missing.")


def test_sum_is_scaled_by_the_missing_weekday(aggregate_table):
    table = build_table(DAYS, np.where(DAYS.day_of_week == 5, 500.0, 100.0))
    data = aggregate_table(table[DAYS != "2024-06-08"])
    assert data.frame["Sales"].iloc[5] == pytest.approx(25 * 100 + 5 * 500)
    assert_note(data, "Scaled up the sum for 2024-06")


@pytest.mark.parametrize(
    ("method", "expected"),
    [("sum", [1305, 2325]), ("mean", [45, 75]), ("max", [59, 90]), ("first", [31, 60, 91]), ("last", [30, 59, 90])],
)
def test_truncated_first_and_last_periods_are_dropped(aggregate_table, method, expected):
    data = aggregate_table(build_table(DAYS[2:119], np.arange(2.0, 119)), method=method)
    assert_sales(data, expected)
    assert_note(data, "the data covers only part of the month")


@pytest.mark.parametrize("method", ["sum", "mean"])
@pytest.mark.parametrize(("time_name", "start"), [("Week", "2024-01-01"), ("Week ending", "2024-01-07")])
def test_weeks_are_prorated_across_months(aggregate_table, time_name, start, method):
    weeks = pd.date_range(start, periods=53, freq="7D")
    data = aggregate_table(build_table(weeks, 700.0, time_name), method=method)
    assert_sales(data, 100 * MONTH_LENGTHS if method == "sum" else np.full(12, 700))
    assert_note(data, "shared between them by its days")


def test_prorated_weeks_match_a_daily_calculation(aggregate_table):
    values = np.random.default_rng(1).uniform(100, 900, 53)
    daily = pd.Series(np.repeat(values / 7, 7), pd.date_range("2024-01-01", periods=371))
    data = aggregate_table(build_table(pd.date_range("2024-01-01", periods=53, freq="7D"), values))
    assert_sales(data, daily["2024":"2024"].resample("MS").sum())


def test_hourly_sums_by_day_handle_missing_hours(aggregate_table):
    hours = pd.date_range("2024-01-01 06:00", "2024-01-10 11:00", freq="h")
    is_missing = ((hours.day == 4) & (hours.hour > 11)) | (hours == "2024-01-06 03:00")
    assert_sales(aggregate_table(build_table(hours[~is_missing], 2.0), "daily"), [48, 48, NAN, 48, 48, 48, 48, 48])


def test_opening_hours_are_whole_days(aggregate_table):
    hours = pd.date_range("2024-01-01", "2024-01-09", freq="h")
    assert_sales(aggregate_table(build_table(hours[(hours.hour >= 9) & (hours.hour < 17)], 2.0), "daily"), [16] * 8)


def test_closed_sundays_and_annual_closures_are_not_missing(aggregate_table):
    days = pd.date_range("2024-01-01", "2026-12-31")
    days = days[(days.day_of_week < 6) & (days.strftime("%m-%d") != "12-25")]
    data = aggregate_table(build_table(days, 20.0))
    assert_sales(data, pd.Series(20.0, days).resample("MS").sum())
    assert_note(data, "count as closed")


def test_business_day_holidays_are_closed_and_long_runs_are_missing(aggregate_table):
    days = pd.bdate_range("2024-01-02", "2024-06-26").difference(pd.to_datetime(["2024-03-29", "2024-04-01"]))
    days = days.difference(pd.bdate_range("2024-02-05", "2024-02-16"))
    assert_sales(aggregate_table(build_table(days, 10.0)), [220, NAN, 200, 210, 230])


def test_excluded_business_day_is_not_a_holiday():
    source = load_panel(build_table(pd.bdate_range("2024-01-08", periods=20), 10.0))
    exclusion = Correction("Sales", "2024-01-17", None)
    assert_sales(source.build_dataset(Adjustments(frequency="weekly", corrections=(exclusion,))), [50] * 4)


def test_occasional_prices_are_averaged():
    prices = np.where(np.random.default_rng(2).random(366) < 0.25, 4.0, NAN)
    frame = load_panel(build_table(DAYS).assign(Price=prices)).build_dataset(Adjustments(frequency="monthly")).frame
    assert list(frame["Price"][1:-1]) == [4] * 10


def test_each_series_has_its_own_coverage():
    table = pd.concat([build_table(DAYS[:91], 5.0).assign(Shop="A"), build_table(DAYS[:70], 7.0).assign(Shop="B")])
    source = load_panel(table, ImportOptions(frequency="monthly", aggregate="sum", keys=("Shop",)))
    assert [list(source.build_series(key).frame["Sales"]) for key in source.keys] == [[155, 145, 155], [217, 203]]
    assert_note(source, "2024-03 in 1 of 2 series")


def test_total_is_missing_until_every_shop_has_reported():
    months = pd.date_range("2024-01", periods=12, freq="MS")
    table = pd.concat([build_table(months[: 12 - (shop == "C")], 5.0).assign(Shop=shop) for shop in "ABC"])
    assert_sales(tsdesk.read(table, aggregate="sum"), [15] * 11 + [NAN])


def build_ledger(start, end, seed=3):
    random = np.random.default_rng(seed)
    days = pd.bdate_range(start, end).repeat(random.integers(4, 20, len(pd.bdate_range(start, end))))
    times = days + pd.to_timedelta(random.integers(9 * 3600, 17 * 3600, len(days)), "s")
    return build_table(times.sort_values(), random.integers(5, 90, len(days)).astype(float))


@pytest.mark.parametrize("seed", range(5))
def test_ledger_days_without_rows_are_zero(seed):
    ledger = build_ledger("2024-01-02", "2024-08-30", seed)  # 31 August is a Saturday
    ledger = ledger[~ledger["Date"].between("2024-06-05", "2024-06-26")]
    data = aggregate_on_import(ledger)
    assert_sales(data, ledger.set_index("Date")["Sales"].resample("MS").sum())
    assert_note(data, "no rows counts as zero")


@pytest.mark.parametrize("has_times", [True, False])
@pytest.mark.parametrize("end", ["2024-07-03", "2024-07-19", "2024-07-29"])
def test_ledger_drops_truncated_first_and_last_months(end, has_times):
    ledger = build_ledger("2024-01-17", end)
    data = aggregate_on_import(ledger if has_times else ledger.assign(Date=ledger["Date"].dt.normalize()))
    assert data.span == "2024-02 to 2024-06"
    assert_note(data, "Left out 2024-01 and 2024-07")


def test_counts_without_zero_rows_are_a_ledger():
    counts = np.random.default_rng(4).poisson(1.5, 366).astype(float)
    table = build_table(DAYS, counts)[counts > 0]
    assert_sales(aggregate_on_import(table), pd.Series(counts, DAYS).resample("MS").sum())
    assert tsdesk.read(table, frequency="monthly", aggregate="sum", absent_rows="gap").frame["Sales"].isna().any()


def test_absent_rows_option_overrides_inference():
    table = build_table(DAYS[:91], 10.0).assign(Price=2.5).drop(range(35, 56))
    assert_sales(tsdesk.read(table, frequency="monthly", aggregate="sum", absent_rows="zero"), [310, 80, 310])
    frame = tsdesk.read(table, absent_rows="zero").frame
    np.testing.assert_array_equal(frame.iloc[40], [0, NAN])


def test_data_without_a_whole_period_is_an_error():
    with pytest.raises(tsdesk.Error, match="covers no whole year"):
        aggregate_on_import(build_table(DAYS[:200]), "yearly")


@pytest.mark.parametrize("seed", range(10))
def test_constant_rate_is_exact_or_missing(aggregate_table, seed):
    random = np.random.default_rng(seed)
    step = random.choice([1, 7, 14])
    dates = pd.date_range(DAYS[random.integers(40)], "2024-12-01", freq=f"{step}D")
    data = aggregate_table(build_table(dates[random.random(len(dates)) > 0.08], 100.0 * step))
    sales = data.frame["Sales"].dropna()
    assert len(sales) >= 4
    np.testing.assert_allclose(sales, 100 * sales.index.days_in_month)


@pytest.mark.parametrize(("step", "value"), [(1, 100.0), (7, 700.0)])
def test_fiscal_periods_hold_whole_weeks(step, value):
    calendar = FiscalCalendar(12, 6, pattern="4-4-5")  # the year 2024 starts on Monday 1 January
    data = tsdesk.read(build_table(pd.date_range("2024-01-01", "2024-07-14", freq=f"{step}D"), value))
    months = downsample_dataset(data, MONTHLY.replace_calendar(calendar), {})
    assert_sales(months, [2800, 2800, 3500] * 2)
    assert_sales(downsample_dataset(months, QUARTERLY.replace_calendar(calendar), {}), [9100] * 2)


def test_percentages_are_averaged_by_default():
    source = load_panel(build_table(DAYS[:60]).assign(Discount=["10%", "20%"] * 30))
    assert source.build_dataset(Adjustments(frequency="weekly")).frame["Discount"].iloc[0] == pytest.approx(100 / 7)


def test_readings_with_a_meter_number_are_not_a_ledger():
    table = build_table(DAYS[:91], 10.0).assign(**{"Meter ID": 4711}).drop(range(35, 56))
    assert_sales(aggregate_on_import(table), [310, NAN, 310])


def test_weekly_ledger_is_prorated_across_months():
    table = build_table(pd.date_range("2024-01-01", periods=14, freq="7D"), 700.0).drop(6)
    assert_sales(tsdesk.read(table, frequency="monthly", aggregate="sum", absent_rows="zero"), [3100, 2200, 3100])


def test_monthly_ledger_drops_only_a_truncated_quarter():
    months = pd.date_range("2024-01", periods=11, freq="MS")
    table = build_table(months.repeat([8, 9, 10] * 3 + [8, 9]), 2.0).assign(**{"Order no": range(98)})
    assert_sales(aggregate_on_import(table, "quarterly"), [54] * 3)
