"""Parsing, formatting and matching of periods that recur every week or year."""

import numpy as np
import pandas as pd
import pytest

from tsdesk.formula.recurring_periods import WeeklyPeriods, YearlyPeriods, parse_recurring_periods

TIMES = pd.date_range("1968-12-20", "1973-01-10", freq="90min")


@pytest.mark.parametrize(
    ("text", "expected_mask"),
    [
        ("Sunday", TIMES.day_name() == "Sunday"),
        ("sundays", TIMES.day_name() == "Sunday"),
        ("Sat to Mon", TIMES.day_name().isin(["Saturday", "Sunday", "Monday"])),
        ("18:00 to 7:30", (TIMES.hour >= 18) | (TIMES.hour + TIMES.minute / 60 < 7.5)),
        ("Saturday 15:00 to 24:00", (TIMES.day_name() == "Saturday") & (TIMES.hour >= 15)),
        ("Oct to Apr", (TIMES.month >= 10) | (TIMES.month <= 4)),
        ("February", TIMES.month == 2),
        ("Dec 25", TIMES.strftime("%m-%d") == "12-25"),
        ("Feb 20 to Mar 2", (TIMES.strftime("%m-%d") >= "02-20") & (TIMES.strftime("%m-%d") <= "03-02")),
    ],
)
def test_mask_matches_the_calendar(text, expected_mask):
    assert (parse_recurring_periods(text).compute_mask(TIMES.to_numpy()) == expected_mask).all()


@pytest.mark.parametrize(
    "text", ["", "Su", "Feb 30", "Jan 0", "Mar 2020", "25:00 to 26:00", "9:00 to 9:00", "Mon to May"]
)
def test_invalid_text_is_not_recurring(text):
    assert parse_recurring_periods(text) is None


def test_formatted_periods_parse_to_the_same_mask():
    generator, times = np.random.default_rng(0), TIMES.to_numpy()[::7]
    for _ in range(200):
        start_minute, stop_minute = (30 * generator.choice(48, 2, replace=False)).tolist()
        for periods in (
            WeeklyPeriods(*generator.integers(7, size=2).tolist(), start_minute, stop_minute),
            YearlyPeriods(*generator.integers(366, size=2).tolist()),
        ):
            assert (parse_recurring_periods(str(periods)).compute_mask(times) == periods.compute_mask(times)).all()
