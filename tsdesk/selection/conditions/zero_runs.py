"""Runs of zeros in a non-negative series: before a launch, after a discontinuation, and between sporadic demands.

Each function takes the observed values of the open periods, without missing values.
"""

import math

import numpy as np

# Syntetos and Boylan's limit: a mean interval of 1.32 periods between demands.
_INTERMITTENT_ZERO_FRACTION = 1 - 1 / 1.32
_MAX_LAUNCH_P_VALUE = 0.005
# A false discontinuation forecasts zero with certainty, so it needs stronger evidence.
_MAX_DISCONTINUATION_P_VALUE = 0.0005
_MAX_LONG_RUN_P_VALUE = 0.001
# A series with this many values and no other zero needs no significance test.
_MIN_UNINTERRUPTED_COUNT = 6
_MAX_LONG_RUN_COUNT = 4


def find_runs(mask: np.ndarray) -> list[range]:
    """Return the index range of each run of True."""
    bounds = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [range(start, stop) for start, stop in bounds.tolist()]


def count_leading_zeros(values: np.ndarray) -> int:
    """Return the number of zeros before a launch, or 0 if the later zero frequency explains them."""
    run_length = int(np.argmax(values != 0))
    is_launch = len(values) - run_length >= 2 and _is_significant_prefix(values, run_length, _MAX_LAUNCH_P_VALUE)
    return run_length if is_launch else 0


def count_trailing_zeros(values: np.ndarray, min_run_length: int) -> int:
    """Return the number of zeros after a discontinuation, or 0.

    The run must have `min_run_length` values, and be over 1.5 times as long as any run from which demand resumed.
    """
    run_length = int(np.argmax(values[::-1] != 0))
    max_earlier_length = max(map(len, find_runs(np.trim_zeros(values) == 0)), default=0)
    if run_length < min_run_length or run_length <= 1.5 * max_earlier_length:
        return 0
    return run_length if _is_significant_prefix(values[::-1], run_length, _MAX_DISCONTINUATION_P_VALUE) else 0


def find_long_zero_runs(values: np.ndarray) -> list[range]:
    """Return the runs of 3 or more zeros that are too long for the frequency of zeros in the shorter runs."""
    runs = sorted(find_runs(values == 0), key=len, reverse=True)
    zero_count, value_count, long_run_count = sum(map(len, runs)), len(values), 0
    for count, run in enumerate(runs[:_MAX_LONG_RUN_COUNT], 1):
        zero_count, value_count = zero_count - len(run), value_count - len(run)
        zero_probability = (zero_count + 1) / (value_count + 2)
        is_rare = zero_probability < _INTERMITTENT_ZERO_FRACTION
        if len(run) >= 3 and is_rare and len(values) * zero_probability ** len(run) < _MAX_LONG_RUN_P_VALUE:
            long_run_count = count
    return runs[:long_run_count]


def is_intermittent(values: np.ndarray) -> bool:
    """Return whether zeros are frequent outside the long runs, which are closures."""
    long_run_length = sum(map(len, find_long_zero_runs(values)))
    zero_count = np.count_nonzero(values == 0) - long_run_length
    return bool(values.any() and zero_count >= max(_INTERMITTENT_ZERO_FRACTION * (len(values) - long_run_length), 2))


def _is_significant_prefix(values: np.ndarray, run_length: int, max_p_value: float) -> bool:
    """Test the probability that a random permutation of `values` starts with `run_length` zeros."""
    zero_count = int(np.count_nonzero(values == 0))
    if zero_count == run_length and len(values) - run_length >= _MIN_UNINTERRUPTED_COUNT:
        return True
    offsets = np.arange(run_length)
    return bool(np.log((zero_count - offsets) / (len(values) - offsets)).sum() < math.log(max_p_value))
