"""The order in which the detectors run on a series. Each sees only the rows that the earlier ones left."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from tsdesk.formula.recurring_periods import (
    MINUTES_PER_DAY,
    RecurringPeriods,
    get_days_of_year,
    get_minutes_of_day,
    get_weekdays,
)
from tsdesk.selection.conditions.anomalies import MIN_VALUE_COUNT, Anomaly, AnomalyDetector
from tsdesk.selection.conditions.baseline import compute_running_median
from tsdesk.selection.conditions.explanations import compute_predictor_deviations, is_explained, is_recurring
from tsdesk.selection.conditions.records import ConditionKind
from tsdesk.selection.conditions.schedule import find_closed_hours, find_closed_weekdays, find_off_seasons
from tsdesk.selection.conditions.zero_runs import count_leading_zeros, count_trailing_zeros, is_intermittent
from tsdesk.stats.arrays import interpolate_missing

_DAYS_PER_YEAR = 365.25
# By the longest period, in days, to which it applies: the days of zeros after which an item is discontinued.
_MIN_DISCONTINUED_DAYS = {0.9: 14, 2: 28, 20: 56, 100: 85, np.inf: 700}
_MIN_CLOSURE_DAYS = 75
# A short dip without a zero is a stock-out at this depth on the log scale, and otherwise an outlier.
_MIN_STOCK_OUT_DEPTH = 1.2
_MAX_ANOMALY_ROWS = 20_000
# A shorter range of days without rows is a gap in the records, such as an exchange holiday.
_MIN_MISSING_SEASON_DAYS = 27
# Anomalies beyond this many, or this fraction of the rows, are the tail of the series' distribution.
_MAX_ANOMALY_COUNT, _MAX_ANOMALY_FRACTION = 10, 0.02
# An anomaly with less than this fraction of its magnitude before seasonal adjustment is a peak that has moved.
_MIN_UNADJUSTED_FRACTION = 0.4


class Finding(NamedTuple):
    """`periods` is a range of row indices, or None for intermittent demand."""

    kind: ConditionKind
    periods: RecurringPeriods | range | None = None


class SeriesScanner:
    """`y` has NaN where missing and is observed in its first and last rows. `times` are naive local start times.

    `get_predictors` returns numeric or indicator columns, and is called only if there is an anomaly to explain.
    """

    def __init__(
        self,
        y: np.ndarray,
        times: np.ndarray,
        days_per_row: float,
        get_predictors: Callable[[], Iterable[np.ndarray]] = tuple,
    ) -> None:
        self._y, self._times, self._days_per_row, self._get_predictors = y, times, days_per_row, get_predictors
        self._active_mask = np.nan_to_num(y) != 0
        self._open_mask = np.ones(len(y), dtype=bool)
        self._off_season_mask = np.zeros(len(y), dtype=bool)

    def find_conditions(self) -> list[Finding]:
        if not self._active_mask.any():
            return []
        findings = [] if self._active_mask.all() else self._find_schedule()
        rows = np.flatnonzero(self._open_mask & np.isfinite(self._y))
        if not self._active_mask[rows].any():
            return []
        values = self._y[rows]
        if values.min() >= 0:
            min_days = next(days for limit, days in _MIN_DISCONTINUED_DAYS.items() if self._days_per_row <= limit)
            min_count = max(int(np.count_nonzero(rows > rows[-1] - min_days / self._days_per_row)), 2)
            leading_count = count_leading_zeros(values[: np.flatnonzero(values)[-1] + 1])
            trailing_count = count_trailing_zeros(values[leading_count:], min_count)
            rows = rows[leading_count : len(rows) - trailing_count]
            findings += [Finding(ConditionKind.LEADING_ZEROS, range(rows[0]))] * bool(leading_count)
            findings += [Finding(ConditionKind.DISCONTINUED, range(rows[-1] + 1, len(self._y)))] * bool(trailing_count)
            if is_intermittent(self._y[rows]):
                return findings + [Finding(ConditionKind.INTERMITTENT)] * (not trailing_count)
        return findings + (self._find_anomalies(rows[-_MAX_ANOMALY_ROWS:]) if len(rows) >= MIN_VALUE_COUNT else [])

    def _find_schedule(self) -> list[Finding]:
        active_rows, findings = np.flatnonzero(self._active_mask), []
        span_mask = np.zeros(len(self._y), dtype=bool)
        span_mask[active_rows[0] : active_rows[-1] + 1] = True
        detectors = (
            (ConditionKind.CLOSED_DAYS, find_closed_weekdays, self._days_per_row < 2),
            (ConditionKind.OFF_SEASON, find_off_seasons, self._days_per_row < 200),
            (ConditionKind.CLOSED_HOURS, find_closed_hours, self._days_per_row < 0.9),
        )
        for kind, find_periods, is_applicable in detectors:
            # Zeros at the start and the end may belong to an off season.
            mask = self._open_mask & (span_mask | (kind is ConditionKind.OFF_SEASON))
            for periods in find_periods(self._times[mask], self._active_mask[mask]) if is_applicable else ():
                closed_mask = periods.compute_mask(self._times)
                if kind is ConditionKind.OFF_SEASON:
                    day_count = max(len(np.unique(get_days_of_year(self._times[closed_mask]))), self._days_per_row)
                    if np.isnan(self._y[closed_mask]).all() and day_count < _MIN_MISSING_SEASON_DAYS:
                        continue
                    self._off_season_mask |= closed_mask
                self._open_mask &= ~closed_mask
                findings.append(Finding(kind, periods))
        return findings

    def _find_anomalies(self, rows: np.ndarray) -> list[Finding]:
        rows_per_day = len(rows) / ((rows[-1] - rows[0] + 1) * self._days_per_row)
        reference_length = max(round((28 if self._days_per_row >= 0.9 else 7) * rows_per_day), 5)
        detector = AnomalyDetector(
            self._y[rows], self._get_phases(rows), rows_per_day * _DAYS_PER_YEAR, reference_length
        )
        dips = detector.find_dips()
        spikes = [
            spike for spike in detector.find_spikes() if not any(spike.indices.start in dip.indices for dip in dips)
        ]
        max_count = int(np.clip(_MAX_ANOMALY_FRACTION * len(rows), 2, _MAX_ANOMALY_COUNT))
        anomalies = _drop_frequent(spikes, max_count) + _drop_frequent(dips, _MAX_ANOMALY_COUNT)
        findings = []
        for anomaly in sorted(self._drop_predictable(anomalies, detector, rows), key=lambda item: item.indices.start):
            span = range(rows[anomaly.indices[0]], rows[anomaly.indices[-1]] + 1)
            has_zero = anomaly.magnitude < 0 and detector.is_non_negative and not detector.values[anomaly.indices].all()
            # The ends of a season are low, and their dates vary from year to year.
            zero_days = np.count_nonzero(detector.values[anomaly.indices] == 0) * self._days_per_row
            is_season_end = anomaly.magnitude < 0 and zero_days < _MIN_MISSING_SEASON_DAYS
            if is_season_end and self._off_season_mask[max(span.start - 1, 0) : span.stop + 1].any():
                continue
            is_long = len(span) > 1 and len(span) * self._days_per_row >= _MIN_CLOSURE_DAYS
            if anomaly.magnitude < 0 and is_long:
                findings.append(Finding(ConditionKind.CLOSURE, span))
            elif has_zero or (detector.is_non_negative and anomaly.magnitude < -_MIN_STOCK_OUT_DEPTH and len(span) > 1):
                findings.append(Finding(ConditionKind.STOCK_OUT, span))
            else:
                findings.append(Finding(ConditionKind.OUTLIER, span))
        return findings

    def _get_phases(self, rows: np.ndarray) -> list[np.ndarray]:
        times = self._times[rows]
        if self._days_per_row < 0.9:
            minutes = get_minutes_of_day(times)
            return [minutes, get_weekdays(times) * MINUTES_PER_DAY + minutes]
        if self._days_per_row < 2:
            return [get_weekdays(times)]
        rows_per_year = _DAYS_PER_YEAR / self._days_per_row
        return (
            [np.floor((rows + 0.5) % rows_per_year).clip(max=round(rows_per_year) - 1)] if rows_per_year > 1.5 else []
        )

    def _drop_predictable(self, anomalies: list[Anomaly], detector: AnomalyDetector, rows: np.ndarray) -> list[Anomaly]:
        days = (self._times[rows] - self._times[0]) / np.timedelta64(1, "D")
        get_predictors = cache(lambda: [interpolate_missing(column[rows]) for column in self._get_predictors()])
        # Seasonal adjustment hides a moving holiday in the years in which it falls in its usual period.
        series = [detector.baseline.adjusted, *([detector.transformed_values] if self._days_per_row >= 7 else [])]

        @cache
        def compute_deviations(window: int) -> list[np.ndarray]:
            return [values - compute_running_median(values, window) for values in series]

        @cache
        def compute_predictors(window: int) -> list[np.ndarray]:
            return [compute_predictor_deviations(column, window) for column in get_predictors()]

        def is_predictable(anomaly: Anomaly) -> bool:
            # Windows double, so that anomalies of similar length share their running medians.
            length = max(4 * len(anomaly.indices), 2 * detector.reference_length)
            window = min(2 ** int(np.ceil(np.log2(length))), len(rows) - 1) | 1
            deviations = compute_deviations(window)
            if max(deviations[-1][anomaly.indices] / anomaly.magnitude) < _MIN_UNADJUSTED_FRACTION:
                return True
            return any(is_recurring(anomaly, days, values, self._days_per_row) for values in deviations) or any(
                is_explained(anomaly, deviations[0], column) for column in compute_predictors(window)
            )

        return [anomaly for anomaly in anomalies if not is_predictable(anomaly)]


def _drop_frequent(anomalies: list[Anomaly], max_count: int) -> list[Anomaly]:
    """With more than `max_count` anomalies, keep those whose size is over twice that of the largest of the rest."""
    if len(anomalies) <= max_count:
        return anomalies
    sizes = np.array([abs(anomaly.magnitude) * np.sqrt(len(anomaly.indices)) for anomaly in anomalies])
    return [
        anomaly for anomaly, size in zip(anomalies, sizes, strict=True) if size > 2 * np.sort(sizes)[-max_count - 1]
    ]
