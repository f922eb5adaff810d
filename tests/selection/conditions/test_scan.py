"""Detection rates and false alarm rates on seeded simulations."""

import numpy as np
import pandas as pd
import pytest

from tsdesk.selection.conditions.scan import SeriesScanner

# By pandas frequency: days per row, seasonal period, and the range of row counts.
FREQUENCIES = {
    "QS": (91.3125, 4, (16, 60)),
    "MS": (30.4375, 12, (36, 120)),
    "W-MON": (7, 52.18, (120, 260)),
    "D": (1, 7, (90, 1100)),
    "h": (1 / 24, 24, (400, 1500)),
}
SEED_COUNT = 20
every_frequency = pytest.mark.parametrize("frequency", FREQUENCIES)


def generate_series(frequency, min_row_count=0):
    """Yield a generator, a positive series with a random trend, season and noise, its times, and an inner row."""
    _, period, (low, high) = FREQUENCIES[frequency]
    for seed in range(SEED_COUNT):
        generator = np.random.default_rng(seed)
        rows = np.arange(generator.integers(max(low, min_row_count), high))
        times = pd.date_range("2016-01-01", periods=len(rows) + seed, freq=frequency)[seed:]
        season = generator.choice([0, 0.15, 0.4]) * np.sin(2 * np.pi * rows / period + seed)
        noise = generator.choice([0.03, 0.06, 0.1]) * generator.standard_normal(len(rows))
        y = 10 ** generator.uniform(2, 4) * np.exp(generator.uniform(-0.3, 0.7) * rows / len(rows) + season + noise)
        yield generator, y.round(), times, int(generator.integers(len(rows) // 4, 2 * len(rows) // 3))


def scan_series(y, times, frequency, predictors=()):
    observed_rows = np.flatnonzero(np.isfinite(y))
    span = slice(observed_rows[0], observed_rows[-1] + 1)
    scanner = SeriesScanner(y[span], times.to_numpy()[span], FREQUENCIES[frequency][0], lambda: predictors)
    return scanner.find_conditions()


def format_findings(findings):
    return [(finding.kind, str(finding.periods)) for finding in findings]


@every_frequency
def test_ordinary_series_and_low_counts_have_no_condition(frequency):
    for generator, y, times, _ in generate_series(frequency):
        assert scan_series(y, times, frequency) == []
        assert scan_series(y - y.mean(), times, frequency) == []
        assert scan_series(np.append(1.0, generator.poisson(4, len(y) - 1)), times, frequency) == []


@every_frequency
@pytest.mark.parametrize("factor", [0.25, 3])
def test_level_shift_is_not_an_anomaly(frequency, factor):
    for _, y, times, row in generate_series(frequency):
        y[row:] *= factor
        assert scan_series(y, times, frequency) == []


@every_frequency
def test_promotion_that_a_predictor_marks_is_not_an_outlier(frequency):
    for generator, y, times, row in generate_series(frequency):
        promotion = np.zeros(len(y))
        promotion[[row, *generator.choice(len(y), generator.integers(3))]] = 1
        assert scan_series(y * (1 + 4 * promotion), times, frequency, [promotion]) == []
        price = 10 + 0.1 * generator.standard_normal(len(y)) - 3 * promotion
        assert scan_series(y * (1 + 4 * promotion), times, frequency, [price]) == []


@pytest.mark.parametrize(
    ("frequency", "select_peaks"),
    [
        ("MS", lambda times: times.month == 12),
        ("MS", lambda times: times.month == 3 + (times.year % 3 > 0)),
        ("W-MON", lambda times: (times.month == 11) & (times.day > 23)),
        ("D", lambda times: times.day == 1),
        ("h", lambda times: (times.day_of_week == 4) & (times.hour == 20)),
    ],
)
def test_recurring_peak_is_not_an_outlier(frequency, select_peaks):
    for _, y, times, _ in generate_series(frequency):
        assert scan_series(np.where(select_peaks(times), 4 * y, y), times, frequency) == []


@every_frequency
def test_outlier_is_found_beside_an_unrelated_predictor(frequency):
    for generator, y, times, row in generate_series(frequency):
        y[row] *= 10
        assert scan_series(y, times, frequency, [generator.random(len(y))]) == [("outlier", range(row, row + 1))]


def test_outlier_is_found_in_a_series_with_negative_values():
    for _, y, times, row in generate_series("MS"):
        y -= y.mean()
        y[row] -= 30 * y.std()
        assert scan_series(y, times, "MS") == [("outlier", range(row, row + 1))]


@every_frequency
def test_leading_zeros_end_at_the_launch(frequency):
    for _, y, times, row in generate_series(frequency):
        y[:row] = 0
        assert scan_series(y, times, frequency) == [("leading_zeros", range(row))]


@every_frequency
def test_long_trailing_zeros_are_a_discontinuation(frequency):
    for _, y, times, row in generate_series(frequency, min_row_count=1100 * (frequency == "h")):
        y[row:] = 0
        assert scan_series(y, times, frequency) == [("discontinued", range(row, len(y)))]


@pytest.mark.parametrize("frequency", ["MS", "W-MON", "D", "h"])
@pytest.mark.parametrize("is_ongoing", [False, True])
def test_short_run_of_zeros_is_a_stock_out(frequency, is_ongoing):
    for _, y, times, row in generate_series(frequency):
        row = len(y) - 2 if is_ongoing else row
        y[row : row + 2] = 0
        [(kind, rows)] = scan_series(y, times, frequency)
        assert kind == "stock_out"
        assert {row, row + 1} <= set(rows) <= set(range(row - 2, row + 4))


@pytest.mark.parametrize(("frequency", "length"), [("MS", 4), ("W-MON", 14), ("D", 90)])
@pytest.mark.parametrize("depth", [0, 0.1])
def test_closure_includes_its_partial_first_period(frequency, length, depth):
    for _, y, times, row in generate_series(frequency, min_row_count=6 * length):
        y[row] *= 0.45
        y[row + 1 : row + length] *= depth
        [(kind, rows)] = scan_series(y, times, frequency)
        assert kind == "closure"
        assert set(range(row, row + length)) <= set(rows)
        assert len(rows) <= 1.2 * length + 2


@every_frequency
def test_intermittent_demand_has_no_other_condition(frequency):
    for generator, y, times, _ in generate_series(frequency):
        demand = (1.0 + generator.poisson(5, len(y))) * (generator.random(len(y)) < 0.35)
        assert scan_series(demand, times, frequency) == [("intermittent", None)]


@pytest.mark.parametrize("closed_value", [0, np.nan])
def test_closed_weekdays_and_hours_are_found(closed_value):
    for _, y, times, _ in generate_series("D"):
        y[times.day_of_week.isin([6, 0])] = closed_value
        assert format_findings(scan_series(y, times, "D")) == [("closed_days", "Sunday to Monday")]
    for _, y, times, _ in generate_series("h", min_row_count=700):
        closing_hours = np.array([18, 18, 18, 18, 18, 13, 0])[times.day_of_week]
        y[(times.hour < 8) | (times.hour >= closing_hours)] = closed_value
        assert format_findings(scan_series(y, times, "h")) == [
            ("closed_days", "Sunday"),
            ("closed_hours", "18:00 to 08:00"),
            ("closed_hours", "Saturday 13:00 to 18:00"),
        ]


def test_sunday_that_opens_every_december_is_not_closed():
    for _, y, times, _ in generate_series("D", min_row_count=760):
        y[(times.day_of_week == 6) & (times.month != 12)] = 0
        assert "closed_days" not in dict(scan_series(y, times, "D"))


@pytest.mark.parametrize("frequency", ["MS", "W-MON", "D"])
def test_off_season_covers_only_zeros(frequency):
    for generator, y, times, _ in generate_series(frequency, min_row_count=800 * (frequency == "D")):
        closed_mask = (times.month - generator.integers(12)) % 12 < generator.integers(3, 8)
        [(kind, periods)] = scan_series(np.where(closed_mask, 0, y), times, frequency)
        assert kind == "off_season"
        assert (periods.compute_mask(times.to_numpy()) == closed_mask).all()


def test_closure_at_the_start_of_a_season_is_found():
    times = pd.date_range("2017-01-01", periods=84, freq="MS")
    y = np.tile([0, 0, 0, 200, 400, 600, 900, 900, 300, 0, 0, 0], 7) * np.random.default_rng(0).normal(1, 0.05, 84)
    y[39:42] = 0
    assert format_findings(scan_series(y, times, "MS")) == [
        ("off_season", "Oct 1 to Mar 1"),
        ("closure", "range(39, 42)"),
    ]
