"""Differences, shifts, imputation and sampling of series."""

import numpy as np
import pandas as pd

# Variation below this fraction of a series' magnitude is rounding error.
RELATIVE_TOLERANCE = 1e-11
_MIN_RUN_FRACTION = 0.1


def difference_series(values: np.ndarray, order: int, lag: int = 1) -> np.ndarray:
    """Difference `order` times along the first axis. Each difference shortens the result by `lag` rows."""
    for _ in range(order):
        values = values[lag:] - values[:-lag]
    return values


def shift_series(values: np.ndarray, lag: int, fill_value: float = np.nan) -> np.ndarray:
    """Delay `values` by `lag` rows, padding the start with `fill_value`."""
    return np.concatenate((np.full(min(lag, len(values)), fill_value), values[: max(len(values) - lag, 0)]))


def forward_fill(values: np.ndarray) -> np.ndarray:
    """Replace each missing value with the previous observation, or with the first if there is none."""
    return values if np.isfinite(values).all() else pd.Series(values).ffill().bfill().to_numpy()


def interpolate_missing(values: np.ndarray) -> np.ndarray:
    """Interpolate missing values linearly. Leading and trailing ones take the nearest observation."""
    observed_rows = np.flatnonzero(np.isfinite(values))
    if len(observed_rows) in (0, len(values)):
        return values
    return np.interp(np.arange(len(values)), observed_rows, values[observed_rows])


def get_observed_span(values: np.ndarray) -> slice:
    """Return the rows from the first observation to the last."""
    observed_rows = np.flatnonzero(np.isfinite(values))
    return slice(observed_rows[0], observed_rows[-1] + 1) if len(observed_rows) else slice(0)


def get_longest_observed_run(values: np.ndarray, min_length: int) -> np.ndarray:
    """Return the longest run without missing values.

    If it is shorter than `min_length` or than a tenth of the observations, return the whole observed span instead.
    """
    observed_mask = np.isfinite(values)
    if observed_mask.all() or not observed_mask.any():
        return values[observed_mask]
    starts, stops = np.flatnonzero(np.diff(observed_mask, prepend=False, append=False)).reshape(-1, 2).T
    longest = np.argmax(stops - starts)
    if stops[longest] - starts[longest] >= max(min_length, _MIN_RUN_FRACTION * observed_mask.sum()):
        return values[starts[longest] : stops[longest]]
    return values[starts[0] : stops[-1]]


def has_variation(values: np.ndarray, scale: float = 0.0) -> bool:
    """Return whether the observations differ by more than rounding error at their own magnitude or at `scale`."""
    observed = values[np.isfinite(values)]
    return len(observed) > 1 and bool(np.ptp(observed) > RELATIVE_TOLERANCE * max(scale, np.abs(observed).max()))


def sample_rows(rows: np.ndarray, max_count: int) -> np.ndarray:
    """Return at most `max_count` of `rows`, sorted. The sample is random, so that it cannot alias a seasonality."""
    return rows if len(rows) <= max_count else np.sort(np.random.default_rng(0).choice(rows, max_count, replace=False))
