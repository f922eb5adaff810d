import pandas as pd
import pytest

from tsdesk.data.frequency import BUSINESS_DAILY, HOURLY, QUARTERLY, YEARLY
from tsdesk.presentation.ticks import compute_log_ticks, compute_number_ticks, compute_period_ticks


def get_labels(ticks):
    return [text for _, text in ticks]


def test_number_ticks_are_round_and_lag_ticks_are_integers():
    assert get_labels(compute_number_ticks(-0.13, 0.31, 5)) == ["-0.1", "0.0", "0.1", "0.2", "0.3"]
    assert get_labels(compute_number_ticks(0.5, 3.2, 10, is_integer=True)) == ["1", "2", "3"]
    assert compute_log_ticks(0, 3, 4) == [(0, "1"), (1, "10"), (2, "100"), (3, "1,000")]


@pytest.mark.parametrize(
    ("frequency", "start", "end", "expected"),
    [
        (YEARLY, "2017-10", "2020-02", ["2018", "2019", "2020"]),
        (QUARTERLY, "2018-12", "2019-08", ["2019 Q1", "2019 Q2", "2019 Q3"]),
        (BUSINESS_DAILY, "2019-12-30", "2020-01-02", ["30 Dec 2019", "31 Dec", "1 Jan 2020", "2 Jan"]),
    ],
)
def test_no_tick_falls_inside_a_period(frequency, start, end, expected):
    assert (
        get_labels(compute_period_ticks(pd.Timestamp(start).timestamp(), pd.Timestamp(end).timestamp(), 20, frequency))
        == expected
    )


def test_tick_position_matches_its_label():
    start = pd.Timestamp("2020-03-01 05:10").timestamp()
    position, text = compute_period_ticks(start, start + 4 * 3600, 5, HOURLY)[1]
    assert (pd.Timestamp(position, unit="s"), text) == (pd.Timestamp("2020-03-01 07:00"), "07:00")
