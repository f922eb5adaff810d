from itertools import pairwise

import holidays
import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.analysis.exploration.seasonal_profile import compute_seasonal_profile
from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.forecasting.totals import compute_totals, get_span_names
from tsdesk.models.registry import fit

RETAIL_OPTIONS = {"fiscal_year_end": "Saturday nearest 31 January", "fiscal_year_name": "start"}
# The National Retail Federation's 4-5-4 calendar for 2021 to 2024. The year 2023 has 53 weeks.
RETAIL_WEEKS = [4, 5, 4] * 11 + [4, 5, 5] + [4, 5, 4] * 4
RETAIL_BOUNDS = pd.Timestamp("2021-01-31") + pd.to_timedelta(7 * np.cumsum([0, *RETAIL_WEEKS]), "D")


def read_periods(labels, values, **options):
    return tsdesk.read(pd.DataFrame({"Period": labels, "y": values}), **options)


def read_retail_periods(values):
    labels = [f"FY{year} P{part:02}" for year in range(21, 25) for part in range(1, 13)]
    return read_periods(labels, values, fiscal_periods="4-5-4", **RETAIL_OPTIONS)


def read_quarters(values):
    labels = [f"Q{part} FY{year}" for year in range(19, 25) for part in range(1, 5)]
    return read_periods(labels[: len(values)], values, fiscal_year_end="January")


def fit_and_total(data, spec, horizon, by):
    return compute_totals(build_scenario_inputs(fit(data, spec), horizon), by)


@pytest.mark.parametrize(
    ("term", "count_days"),
    [
        ("days_in_period()", len),
        ('holidays("US")', None),
        (
            'date_spans("2022-07-30", "2022-08-02")',
            lambda days: days.isin(pd.date_range("2022-07-30", "2022-08-02")).mean(),
        ),
        ('date_spans("FY22 W05")', lambda days: days.isin(pd.date_range("2022-02-27", periods=7)).mean()),
    ],
)
def test_calendar_terms_count_the_real_days_of_accounting_months(term, count_days):
    public_holidays = holidays.US(years=range(2021, 2026))
    count_days = count_days or (lambda days: np.mean([day in public_holidays for day in days]))
    spans = pairwise(RETAIL_BOUNDS)
    values = [5 + 100 * count_days(pd.date_range(start, stop, inclusive="left")) for start, stop in spans]
    assert fit(read_retail_periods(values), f"y ~ {term}").fitted == pytest.approx(values)


@pytest.mark.parametrize("period", ["Q3 FY21", "FY2021 Q3", "2020/21 Q3", "2020-09-15", "Aug FY21"])
def test_step_at_a_fiscal_label(period):
    values = [10.0] * 10 + [25.0] * 14
    assert fit(read_quarters(values), f'y ~ step("{period}")').fitted == pytest.approx(values)


@pytest.mark.parametrize("period", ["FY21 P03", "2021-04", "2021-05-01", "FY21 W13"])
def test_spike_in_an_accounting_month(period):
    values = [10.0 + 7 * (row == 2) for row in range(48)]  # 4 April to 1 May 2021
    assert fit(read_retail_periods(values), f'y ~ spike("{period}")').fitted == pytest.approx(values)


def test_period_outside_the_calendar_is_a_user_error():
    with pytest.raises(tsdesk.Error, match="not a period of the fiscal calendar"):
        fit(read_quarters(np.arange(24.0)), 'y ~ step("Q5 FY21")')


def test_seasons_count_from_the_start_of_the_fiscal_year():
    table = tsdesk.details(tsdesk.fit(read_quarters([10, 12, 15, 30] * 6), "y ~ season()")).frame
    assert table.loc[["season[Q2]", "season[Q3]", "season[Q4]"]].iloc[:, 0].tolist() == pytest.approx([2, 5, 20])


@pytest.mark.parametrize("spec", ["y ~ season()", "y ~ fourier(K = 6)", "SNAIVE(y)"])
def test_13_period_seasonality_survives_a_53_week_year(spec):
    labels = [f"{year} P{part}" for year in range(2018, 2023) for part in range(1, 14)]
    data = read_periods(labels, [part**2 for part in range(1, 14)] * 5)
    table = fit_and_total(data, spec, 13, "period")
    assert table["mean"].to_dict() == pytest.approx({f"2023 P{part}": part**2 for part in range(1, 14)})
    assert fit_and_total(data, spec, 13, None)["mean"].to_dict() == pytest.approx({"2023": 819})


def test_fiscal_year_totals_include_the_actuals_so_far():
    table = fit_and_total(read_quarters(([10, 12, 15, 30] * 6)[:22]), "SNAIVE(y)", 6, None)
    assert table["actual"].to_dict() == {"FY24": 22, "FY25": 0}
    assert table["mean"].tolist() == pytest.approx([67, 67])


@pytest.mark.parametrize(
    ("step", "options", "by", "expected"),
    [
        ("MS", {"fiscal_year_end": "June"}, "fiscal year", {"FY2024": 12}),
        ("MS", {"fiscal_year_end": "June"}, "year", {"2023": 12}),
        ("MS", {"fiscal_year_end": "August"}, "fiscal quarter", {"FY2024 Q1": 3}),
        ("D", {"fiscal_year_end": "June"}, "fiscal year", {"FY2024": 366}),
        ("D", RETAIL_OPTIONS, "fiscal year", {"FY2023": 371}),
        ("W-SAT", RETAIL_OPTIONS, "fiscal year", {"FY2023": 53}),
        ("W-SUN", RETAIL_OPTIONS, "fiscal quarter", {"FY2023 Q4": 14}),
        ("D", RETAIL_OPTIONS | {"fiscal_periods": "4-5-4"}, "fiscal month", {"2023-12": 35}),
        ("D", RETAIL_OPTIONS | {"fiscal_periods": "13"}, "fiscal period", {"FY2023 P13": 35}),
    ],
)
def test_totals_of_dated_data_by_fiscal_span(step, options, by, expected):
    index = pd.date_range("2021-01-01", "2023-10-15", freq=step)
    data = tsdesk.read(pd.DataFrame({"Date": index, "y": 1.0}), **options)
    table = fit_and_total(data, "MEAN(y)", len(index) // 2, by)
    assert table.loc[list(expected), "mean"].to_dict() == pytest.approx(expected)


def test_fiscal_quarters_have_no_calendar_year_totals():
    assert get_span_names(read_quarters(np.arange(24.0)).frequency) == ["quarter", "fiscal year", "horizon"]


def test_seasonal_profile_has_a_row_for_each_fiscal_year():
    profile = compute_seasonal_profile(read_retail_periods(np.arange(48.0)), TransformedColumn("y"))
    assert profile.cycle_labels == ("FY21", "FY22", "FY23", "FY24")
    assert (profile.season_labels[0], profile.recent_cycles[1, 0]) == ("P1", 12)
