"""Columns that are differenced once before the search, with missing values imputed and marked for the filter."""

from dataclasses import dataclass, replace

import numpy as np

from tsdesk.models.arima.kernel import MISSING, SCORED, START_UP
from tsdesk.stats.arrays import difference_series, interpolate_missing

_MISSING_DECAY_WIDTHS = 30  # a missing value's effect typically decays within this multiple of the state size


@dataclass(frozen=True, eq=False)
class DifferencedData:
    """`values` begins at `first_row` of the history, and has one row for each of `row_kinds`.

    It continues as if the columns were zero after the history, so that a filter ends on its predicted state.
    `initial_missing_rows` counts from the first observed row. `polynomial` is (1 - B)^d (1 - B^period)^D.
    """

    values: np.ndarray
    row_kinds: np.ndarray
    initial_missing_rows: np.ndarray
    polynomial: np.ndarray
    period: int
    first_row: int

    @property
    def row_count(self) -> int:
        return len(self.row_kinds)

    @property
    def scored_count(self) -> int:
        return int(np.count_nonzero(self.row_kinds == SCORED))

    def replace_values(self, values: np.ndarray) -> DifferencedData:
        return replace(self, values=values)


def difference_columns(
    columns: np.ndarray, observed_mask: np.ndarray, d: int, seasonal_d: int, period: int
) -> DifferencedData:
    """Difference `columns`, treating rows outside `observed_mask` as missing."""
    start = int(np.argmax(observed_mask))
    columns, observed_mask = columns[start:], observed_mask[start:]
    lost_row_count = d + seasonal_d * period
    row_kinds = np.where(observed_mask, SCORED, MISSING).astype(np.int8)
    initial_missing_rows = np.flatnonzero(~observed_mask[:lost_row_count])
    if not observed_mask.all():
        columns = _impute_missing(columns, observed_mask, d, seasonal_d, period)
        # The level of a season that is never observed does not affect the likelihood, so interpolate it.
        for season in np.flatnonzero(count_observed_by_season(observed_mask, period) == 0) if seasonal_d else ():
            columns[season::period] += _interpolate_columns(columns, observed_mask)[season] - columns[season]
            initial_missing_rows = np.setdiff1d(initial_missing_rows, season + period * np.arange(seasonal_d))
        row_kinds[_find_start_up_rows(np.flatnonzero(observed_mask), d, seasonal_d, period)] = START_UP

    def apply_differences(values: np.ndarray) -> np.ndarray:
        padded = np.concatenate((values, np.zeros((lost_row_count, *values.shape[1:]))))
        return difference_series(difference_series(padded, seasonal_d, period), d)

    polynomial = apply_differences(np.eye(1, lost_row_count + 1, lost_row_count)[0])
    return DifferencedData(
        apply_differences(columns),
        row_kinds[lost_row_count:],
        initial_missing_rows,
        polynomial,
        period,
        start + lost_row_count,
    )


def estimate_missing_cost(observed_mask: np.ndarray, state_size: int) -> float:
    """Estimate the operations that missing values add to one run of a filter with `state_size` states."""
    missing_rows = np.flatnonzero(~observed_mask)
    return (
        float(np.minimum(np.diff(missing_rows, append=len(observed_mask)), _MISSING_DECAY_WIDTHS * state_size).sum())
        * state_size**2
    )


def count_observed_by_season(observed_mask: np.ndarray, period: int) -> np.ndarray:
    return np.bincount(np.flatnonzero(observed_mask) % period, minlength=period)


def _find_start_up_rows(observed_rows: np.ndarray, d: int, seasonal_d: int, period: int) -> np.ndarray:
    """Return the observed rows that differencing consumes: the first D in each season, and the first d others."""
    consumed_mask = np.zeros(len(observed_rows), dtype=bool)
    for _ in range(seasonal_d):
        remaining_indices = np.flatnonzero(~consumed_mask)
        consumed_mask[remaining_indices[np.unique(observed_rows[remaining_indices] % period, return_index=True)[1]]] = (
            True
        )
    consumed_mask[np.flatnonzero(~consumed_mask)[:d]] = True
    return observed_rows[consumed_mask]


def _impute_missing(columns: np.ndarray, observed_mask: np.ndarray, d: int, seasonal_d: int, period: int) -> np.ndarray:
    """Impute missing values so that a column in the null space of the differences stays in it.

    The likelihood does not depend on the imputed values, but an aliased column must still difference to zero.
    """
    time = np.linspace(-1, 1, len(observed_mask))[:, None]
    augmented = np.hstack((time ** np.arange(seasonal_d, seasonal_d + d), columns))
    # Frisch-Waugh regression: within each season, and then on the powers of time that all seasons share.
    pattern = np.zeros_like(augmented)
    for season in range(period if seasonal_d else 0):
        basis, season_mask = time[season::period] ** np.arange(seasonal_d), observed_mask[season::period]
        pattern[season::period] = basis @ np.linalg.lstsq(basis[season_mask], augmented[season::period][season_mask])[0]
    powers, remainder = np.hsplit(augmented - pattern, [d])
    pattern = pattern[:, d:] + powers @ np.linalg.lstsq(powers[observed_mask], remainder[observed_mask])[0]
    return np.where(observed_mask[:, None], columns, pattern + _interpolate_columns(columns - pattern, observed_mask))


def _interpolate_columns(columns: np.ndarray, observed_mask: np.ndarray) -> np.ndarray:
    return np.column_stack([interpolate_missing(np.where(observed_mask, column, np.nan)) for column in columns.T])
