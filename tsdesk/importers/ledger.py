"""Transaction ledgers, in which a period with no row is a zero, unlike readings, in which it is missing."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.data import limits
from tsdesk.data.frequency import Frequency
from tsdesk.data.frequency_inference import Spacing, to_epoch_seconds
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array
from tsdesk.data.parsing.keywords import is_identifier_header
from tsdesk.importers.records import Records

MIN_EXPECTED_ROW_COUNT = 5  # a Poisson count with this mean is zero with probability 0.007
MIN_ABSENT_RUN_COUNT = 5
COMPARISON_WINDOW_COUNT = 8


def is_ledger(records: Records, series: Int64Array, spacing: Spacing) -> bool:
    """Whether the rows are events, as opposed to readings at regular intervals."""
    if not spacing.is_regular or not records.numbers:
        return True
    # An order number changes from row to row, whereas a meter's number does not.
    identifiers = (values for name, values in records.columns.items() if is_identifier_header(name))
    if any(len(pd.unique(values)) > max(len(records) / 10, len(np.unique(series))) for values in identifiers):
        return True
    row_counts = np.unique(records.times + series * (np.ptp(records.times) + 1), return_counts=True)[1]
    return bool(np.mean(row_counts != np.median(row_counts)) > 0.25)


def omits_zeros(records: Records, series: Int64Array, spacing: Spacing) -> bool:
    """Whether regular rows are counts whose zeros have no row: scattered rows are absent, and ones are common."""
    index = replace(records, times=spacing.get_period_starts(records.times)).to_index()
    steps = np.diff(spacing.frequency.count_steps(index.min(), index))
    if np.count_nonzero((steps > 1) & (np.diff(series) == 0)) < MIN_ABSENT_RUN_COUNT:
        return False
    return any(
        np.mean(values == 1) >= 0.05 and not (values == 0).any() and (values == np.round(values)).all()
        for values in records.numbers.values()
    )


def find_truncated_periods(records: Records, periods: pd.DatetimeIndex, frequency: Frequency) -> list[int]:
    """Return the first and last of `periods`, as seconds, if the ledger starts or ends inside them."""
    times = np.sort(to_epoch_seconds(records.to_index().tz_localize(None)))
    first_period, last_period = periods.min(), periods.max()
    starts, stops = frequency.get_bounds(pd.DatetimeIndex([first_period, last_period]).tz_localize(None))
    start, stop = int(to_epoch_seconds(starts)[0]), int(to_epoch_seconds(stops)[1])
    if (starts[0].month, starts[0].day) == (1, 1) and frequency.seconds > SECONDS_PER_DAY:
        start += SECONDS_PER_DAY  # New Year's Day is usually closed
    is_truncated = (
        _is_unrecorded(times - times[0], int(times[0]) - start, frequency),
        _is_unrecorded(times[-1] - times[::-1], stop - 1 - int(times[-1]), frequency),
    )
    return sorted(set(to_epoch_seconds(pd.DatetimeIndex([first_period, last_period]))[list(is_truncated)].tolist()))


def _is_unrecorded(distances: Int64Array, window_length: int, frequency: Frequency) -> bool:
    """Whether the `window_length` seconds outside one end of the ledger would normally hold transactions.

    `distances` are the sorted seconds from that end to each transaction. The window is compared with the same
    weekdays and hours inside the ledger, so that weekends and nights are not taken for unrecorded time.
    """
    span = int(distances[-1])
    if window_length <= 0 or not span:
        return False
    cycle_seconds = 7 * SECONDS_PER_DAY if span >= 21 * SECONDS_PER_DAY else SECONDS_PER_DAY
    stops = (window_length // cycle_seconds + 1 + np.arange(COMPARISON_WINDOW_COUNT)) * cycle_seconds
    stops = stops[stops <= span]
    expected_row_count = (len(distances) - 1) * window_length / span
    if len(stops):
        row_counts = np.searchsorted(distances, stops) - np.searchsorted(distances, stops - window_length)
        if np.mean(row_counts > 0) < 0.75:
            return False
        expected_row_count = float(np.mean(row_counts))
    is_most_of_period = window_length > frequency.seconds / 2
    return expected_row_count >= MIN_EXPECTED_ROW_COUNT / (2 if is_most_of_period else 1)


def insert_zero_rows(
    records: Records, series: Int64Array, frequency: Frequency, zero_names: list[str]
) -> tuple[Records, Int64Array]:
    """Extend every series to the whole span. New rows are zero in the columns `zero_names`, and otherwise missing."""
    index = records.to_index()
    steps = frequency.count_steps(index.min(), index)
    series_numbers, ranks = np.unique(series, return_inverse=True)
    period_count = int(steps.max()) + 1
    row_count = period_count * len(series_numbers)
    limits.validate_period_count(row_count, f"{frequency.format_label(index.min())} on, {len(series_numbers):,} series")
    rows = np.full(row_count, -1)
    rows[ranks * period_count + steps] = np.arange(len(records))
    columns = {
        name: pd.api.extensions.take(values, rows, allow_fill=True, fill_value=0.0 if name in zero_names else None)
        for name, values in records.columns.items()
    }
    times = np.tile(to_epoch_seconds(frequency.build_index(index.min(), period_count)), len(series_numbers))
    return replace(records, times=times, columns=columns, utc_offsets=None), np.repeat(series_numbers, period_count)
