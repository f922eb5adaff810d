"""Tests of whether an anomaly is predictable, from the calendar or from a predictor, and so must stay in the fit."""

from collections.abc import Iterator

import numpy as np

from tsdesk.selection.conditions.anomalies import Anomaly
from tsdesk.selection.conditions.baseline import compute_running_median, estimate_scale

_DAYS_PER_YEAR = 365.25
# Easter and the lunar holidays move by up to about this many days from one year to the next.
_MOVING_HOLIDAY_DAYS = 35
# The fractions of an anomaly's magnitude that another cycle must show, and that a predictor must account for.
_MIN_RECURRING_FRACTION, _MIN_MOVING_FRACTION, _MIN_EXPLAINED_FRACTION = 0.35, 0.6, 0.3
_MIN_PREDICTOR_Z_SCORE = 4.0


def is_recurring(anomaly: Anomaly, days: np.ndarray, deviations: np.ndarray, days_per_row: float) -> bool:
    """Return whether at least half of the other weeks, months, quarters or years have a similar departure.

    `days` holds each row's time in days, and `deviations` its departure from the level around it.
    """
    first_day, last_day = days[anomaly.indices[0]], days[anomaly.indices[-1]]
    relative_deviations = deviations / anomaly.magnitude
    for cycle_days, tolerance_days, min_fraction in _generate_cycles(days_per_row):
        if last_day - first_day + 2 * tolerance_days >= 0.75 * cycle_days:
            continue
        offsets = days - first_day + tolerance_days
        cycles = np.floor(offsets / cycle_days).astype(int)
        mask = (offsets - cycles * cycle_days <= last_day - first_day + 2 * tolerance_days) & (cycles != 0)
        if mask.any():
            starts = np.unique(cycles[mask], return_index=True)[1]
            match_count = np.count_nonzero(np.maximum.reduceat(relative_deviations[mask], starts) >= min_fraction)
            if 2 * match_count >= len(starts):
                return True
    return False


def _generate_cycles(days_per_row: float) -> Iterator[tuple[float, float, float]]:
    """Yield each cycle's length in days, the tolerance in days, and the fraction of the magnitude that must recur."""
    yield _DAYS_PER_YEAR, max(days_per_row / 2, 4), _MIN_RECURRING_FRACTION
    yield _DAYS_PER_YEAR, _MOVING_HOLIDAY_DAYS, _MIN_MOVING_FRACTION
    if days_per_row < 10:
        yield _DAYS_PER_YEAR / 4, max(days_per_row, 4), _MIN_RECURRING_FRACTION
        yield _DAYS_PER_YEAR / 12, 4, _MIN_RECURRING_FRACTION
    if days_per_row < 2:
        yield 7, 1 / 20, _MIN_RECURRING_FRACTION


def compute_predictor_deviations(predictor: np.ndarray, window: int) -> np.ndarray:
    """Return an indicator's departure from its usual value, or a numeric predictor's from its running median."""
    is_indicator = ((predictor == predictor.min()) | (predictor == predictor.max())).all()
    return np.asarray(predictor - (np.median(predictor) if is_indicator else compute_running_median(predictor, window)))


def is_explained(anomaly: Anomaly, deviations: np.ndarray, predictor_deviations: np.ndarray) -> bool:
    """Return whether the predictor's effect in the other rows accounts for the anomaly, or it is itself exceptional."""
    peak_indices = np.array(anomaly.indices)
    peak_indices = peak_indices[deviations[peak_indices] / anomaly.magnitude >= 0.5]
    value = float(np.median(predictor_deviations[peak_indices if len(peak_indices) else anomaly.indices]))
    if value == 0:
        return False
    other_values, other_deviations = (np.delete(array, anomaly.indices) for array in (predictor_deviations, deviations))
    similar_mask = other_values / value >= 0.7
    if np.count_nonzero(similar_mask) < 2 and abs(value) > _MIN_PREDICTOR_Z_SCORE * estimate_scale(other_values):
        return True
    slope = other_values @ other_deviations / max(other_values @ other_values, np.finfo(float).tiny)
    effects = [slope * value, *([np.median(other_deviations[similar_mask])] if similar_mask.any() else [])]
    return bool(max(effect / anomaly.magnitude for effect in effects) >= _MIN_EXPLAINED_FRACTION)
