"""The columns that are eligible as predictors of a response."""

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.evaluation.known_predictors import is_known_in_advance
from tsdesk.models.training_data import count_history_rows

_MIN_OBSERVED_FRACTION = 0.8
_MAX_LEVELS = 12
_MIN_ROWS_PER_LEVEL = 5
# A near duplicate's RMS difference from the response is below _MAX_DISTANCE_TO_STD standard deviations of the response,
# or below _MAX_DISTANCE_TO_MEAN of its mean while the difference varies less than _MAX_STD_RATIO times as much.
_MAX_DISTANCE_TO_STD, _MAX_DISTANCE_TO_MEAN, _MAX_STD_RATIO = 0.35, 0.1, 0.75
_MAX_LEAD = 12
_MIN_SERIAL_ROWS = 12


def find_usable_columns(data: Dataset, response: str) -> dict[str, int]:
    """Return the minimum lag of each column that varies, is mostly observed and is not an identifier.

    A near duplicate of the response leaks it at lag 0. It is usable from lag 1 if it leads the response.
    """
    frame = data.frame.iloc[: count_history_rows(data, response)]
    y = frame[response].to_numpy()
    observed_mask = np.isfinite(y)
    min_lags, identifier_names = {}, _find_identifiers(frame.select_dtypes("number"), response)
    for name, column in frame.items():
        values = column[observed_mask]
        if name == response or values.notna().mean() < _MIN_OBSERVED_FRACTION or (count := values.nunique()) < 2:
            continue
        if isinstance(column.dtype, pd.CategoricalDtype):
            if count <= min(_MAX_LEVELS, len(values) // _MIN_ROWS_PER_LEVEL):
                min_lags[str(name)] = 0
        elif str(name) in identifier_names:
            continue
        elif is_known_in_advance(data, str(name), len(frame)) or not _is_near_duplicate(column.to_numpy(), y):
            min_lags[str(name)] = 0
        elif _is_leading(column.to_numpy(), y):
            min_lags[str(name)] = 1
    return min_lags


def _find_identifiers(frame: pd.DataFrame, response: str) -> set[str]:
    """Return the columns of serial numbers, such as a row number, and of a ledger's sums of serial numbers.

    A sum of serial numbers follows the number of transactions, but its mean per transaction always rises.
    """
    columns = {str(name): column.to_numpy() for name, column in frame.items()}
    integers = {name: x for name, x in columns.items() if (x >= 0).all() and (x == np.round(x)).all()}
    identifier_names = {name for name, x in integers.items() if (np.diff(x) == 1).all()}
    fluctuating = {name: x for name, x in integers.items() if (np.diff(x[x > 0]) < 0).any()}
    for counts in fluctuating.values():
        # The first rows rule out nearly every pair of columns at little cost.
        rows = np.flatnonzero(counts)
        if len(rows) >= _MIN_SERIAL_ROWS:
            identifier_names.update(
                name
                for name, sums in fluctuating.items()
                if all((np.diff(sums[subset] / counts[subset]) > 0).all() for subset in (rows[:_MIN_SERIAL_ROWS], rows))
                and _are_consecutive_sums(sums[rows], counts[rows])
            )
    return identifier_names - {response}


def _are_consecutive_sums(sums: np.ndarray, counts: np.ndarray) -> bool:
    """Return whether the means are at least as far apart as disjoint runs of distinct integers must be."""
    return bool(np.mean(np.diff(sums / counts) >= 0.9 * (counts[1:] + counts[:-1]) / 2) > 0.9)


def _is_near_duplicate(x: np.ndarray, y: np.ndarray) -> bool:
    """Return whether `x` approximates `y` or its first lag, as a day's high and open approximate its close."""
    differences, std_dev = _compute_closest_differences(x, y), np.nanstd(y)
    distance = np.sqrt(np.mean(differences**2))
    tracks_level = (
        distance < _MAX_DISTANCE_TO_MEAN * abs(np.nanmean(y)) and differences.std() < _MAX_STD_RATIO * std_dev
    )
    return bool(tracks_level or distance < _MAX_DISTANCE_TO_STD * std_dev)


def _is_leading(x: np.ndarray, y: np.ndarray) -> bool:
    std_dev = _compute_closest_differences(x, y).std()
    return any(_subtract_lagged(y, x, lag).std() < std_dev for lag in range(1, min(_MAX_LEAD + 1, len(y) // 2)))


def _compute_closest_differences(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return min(_subtract_lagged(y, x, 0), _subtract_lagged(x, y, 1), key=np.std)


def _subtract_lagged(a: np.ndarray, b: np.ndarray, lag: int) -> np.ndarray:
    """Return the finite values of a[t] - b[t - lag], or a sentinel with a huge variance if there are none."""
    differences = a[lag:] - b[: len(b) - lag]
    return differences[np.isfinite(differences)] if np.isfinite(differences).any() else np.array([-1e150, 1e150])
