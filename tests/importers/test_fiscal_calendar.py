import calendar
import datetime as dt
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.data.fiscal import WEEK_PATTERNS, FiscalCalendar, parse_calendar_key, parse_year_end
from tsdesk.data.frequency import Frequency
from tsdesk.presentation.ticks import compute_period_ticks

YEAR_FORMATS = ["FY{yy}", "FY{yyyy}", "FY {yyyy}", "{yyyy}", "{yyyy}/{next_yy}", "FY{yy}/{next_yy}"]
PERIOD_FORMATS = ["{year} P{nn}", "P{n} {year}", "{year}-P{nn}", "Period {n} {year}"]
NRF = replace(parse_year_end("Saturday nearest 31 January"), pattern="4-5-4", year_name="start")


def create_random_frequency(seed):
    rng = random.Random(seed)
    fiscal_calendar = FiscalCalendar(
        rng.randint(1, 12),
        rng.choice([None, *range(7)]),
        rng.choice([0, 3, 7]),
        rng.choice(list(WEEK_PATTERNS)),
        rng.choice(["end", "start"]),
        rng.choice(YEAR_FORMATS),
        rng.choice(PERIOD_FORMATS),
    )
    name = rng.choice(["yearly", "half-yearly", "quarterly", "monthly", "monthly"])
    name = "13-period" if name == "monthly" and fiscal_calendar.period_count == 13 else name
    return Frequency.from_name(name).replace_calendar(fiscal_calendar)


def get_periods(frequency, start, count):
    return frequency.build_index(frequency.locate_dates(pd.DatetimeIndex([start]))[0], count)


@pytest.mark.parametrize("variation", ["nearest", "last"])
@pytest.mark.parametrize("month", range(1, 13))
def test_year_ends_equal_those_of_pandas(month, variation):
    for weekday in range(7):
        offset = pd.offsets.FY5253(weekday=weekday, startingMonth=month, variation=variation)
        fiscal_calendar = FiscalCalendar(month, weekday, 3 if variation == "nearest" else 0)
        years = np.arange(1960, 2050)
        expected = [offset.get_year_end(dt.datetime(year, 6, 1)) + dt.timedelta(1) for year in years.tolist()]
        starts = fiscal_calendar.get_year_starts(years + (month == 12)).astype("M8[D]")
        assert list(pd.DatetimeIndex(starts)) == expected


def test_retail_calendar_has_its_published_53_week_years():
    years = np.arange(2006, 2029)
    assert years[NRF.get_year_starts(years + 1) - NRF.get_year_starts(years) == 371].tolist() == [
        2006,
        2012,
        2017,
        2023,
        2028,
    ]
    monthly = Frequency("month", 1, NRF)
    starts, stops = monthly.get_bounds(pd.date_range("2023-02", periods=12, freq="MS"))
    assert (starts[0], stops[-1]) == (pd.Timestamp("2023-01-29"), pd.Timestamp("2024-02-04"))
    assert list((stops - starts).days // 7) == [4, 5, 4, 4, 5, 4, 4, 5, 4, 4, 5, 5]


@pytest.mark.parametrize("seed", range(120))
def test_periods_partition_the_days(seed):
    frequency = create_random_frequency(seed)
    index = get_periods(frequency, "1965-03-17", 90)
    starts, stops = frequency.get_bounds(index)
    assert list(starts[1:]) == list(stops[:-1])
    assert starts[0] <= pd.Timestamp("1965-03-17") < stops[0]
    days = pd.date_range(starts[0], stops[-1], inclusive="left")
    assert np.array_equal(frequency.locate_dates(days), index.repeat((stops - starts).days))
    assert frequency.count_steps(index[40], index).tolist() == list(range(-40, 50))
    assert list(frequency.floor_times(index)) == list(index)


@pytest.mark.parametrize("seed", range(120))
def test_labels_and_keys_round_trip(seed):
    frequency = create_random_frequency(seed)
    index = get_periods(frequency, "1996-05-05", 70)
    labels = frequency.format_labels(index)
    assert [frequency.parse_period_start(label) for label in labels] == list(index)
    restored = Frequency.from_name(frequency.key)
    assert restored == frequency
    assert restored.format_labels(index) == labels
    assert list(restored.get_bounds(index)[0]) == list(frequency.get_bounds(index)[0])


@pytest.mark.parametrize("seed", range(40))
def test_ticks_are_at_the_periods_that_they_name(seed):
    frequency = create_random_frequency(seed)
    for count in (5, 14, 60):
        low, high = get_periods(frequency, "2001-05-05", count)[[0, -1]].as_unit("s").asi8
        ticks = compute_period_ticks(low, high, 8, frequency)
        assert 1 <= len(ticks) <= 9
        assert [frequency.parse_period_start(label).timestamp() for _, label in ticks] == [
            position for position, _ in ticks
        ]


@pytest.mark.parametrize("offset", range(-7, 14))
def test_every_year_end_rule_round_trips(offset):
    for month in range(1, 13):
        fiscal_calendar = FiscalCalendar(month, calendar.FRIDAY, offset)
        assert parse_calendar_key(fiscal_calendar.key) == fiscal_calendar


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, "June") for text in ("June", "jun", "6", "30 June", "June 30th", "end of June")),
        ("the Saturday closest to January 31st", "Saturday nearest 31 January"),
        ("Last Fri in Sept", "last Friday of September"),
        ("first Saturday of February", "first Saturday of February"),
    ],
)
def test_year_end_variants_are_normalized(text, expected):
    assert parse_year_end(text).year_end == expected


@pytest.mark.parametrize("text", ["", "13", "5 April", "Saturday", "June July", "last June", "nearest 45 June Sat"])
def test_invalid_year_end_is_a_user_error(text):
    with pytest.raises(tsdesk.Error, match="is not a fiscal year end"):
        parse_year_end(text)


@pytest.mark.parametrize(
    ("name", "expected"), [("annually", "yearly"), ("Annual", "yearly"), ("semi-annually", "half-yearly")]
)
def test_frequency_synonyms_are_accepted(name, expected):
    assert str(Frequency.from_name(name)) == expected
