"""Detection of outlying dates, which are probably mistyped."""

import numpy as np

from tsdesk.data.frequency_inference import get_distinct_times
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array

MIN_TIME_COUNT = 10
MAX_FAR_COUNT = 3  # at each end


def find_far_times(times: Int64Array) -> Int64Array:
    """Return the distinct `times` (in seconds) that lie beyond an unusually long gap near either end."""
    times = get_distinct_times(times)
    if len(times) < MIN_TIME_COUNT:
        return times[:0]
    edge_count = min(MAX_FAR_COUNT, len(times) // 8)
    gaps = np.diff(times)
    inner_gaps = gaps[edge_count : len(gaps) - edge_count]
    median_gap, inner_span = np.median(inner_gaps), inner_gaps.sum()
    # A mistyped year moves a date by at least a year. Series with off-season gaps need a longer one.
    max_gap = min(max(360 * SECONDS_PER_DAY, 8 * median_gap, 3 * inner_gaps.max()), max(inner_span, 30 * median_gap))
    start = max((index + 1 for index in range(edge_count) if gaps[index] > max_gap), default=0)
    end_indices = range(len(gaps) - edge_count, len(gaps))
    stop = min((index + 1 for index in end_indices if gaps[index] > max_gap), default=len(times))
    return np.concatenate([times[:start], times[stop:]])
