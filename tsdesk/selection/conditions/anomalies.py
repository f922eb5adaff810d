"""Temporary departures from a series' usual values: spikes, and dips such as stock-outs and closures.

The input has only the observed rows of the open periods, so a range of indices may span closed periods.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsdesk.selection.conditions.baseline import Baseline, compute_running_median, estimate_scale, fit_baseline
from tsdesk.selection.conditions.zero_runs import find_long_zero_runs, find_runs

MIN_VALUE_COUNT = 10
# The offset of the log, as a fraction of the median. It bounds the depth of a zero.
_LOG_OFFSET_FRACTION = 0.1
_MIN_Z_SCORE, _MIN_POISSON_Z_SCORE = 6.0, 4.0
_MIN_SPIKE_HEIGHT, _MIN_DIP_DEPTH = math.log(1.6), math.log(1.8)
# A dip that ends further than this below its starting level is a level shift.
_MAX_RECOVERY_SHORTFALL = math.log(1.7)
_MAX_DIP_YEARS = 3
# A dip must be this far below nearly all the values around it.
_MIN_DIP_MARGIN = math.log(1.3)
_MAX_ONSET_COUNT = 200


class Anomaly(NamedTuple):
    """`magnitude` is the signed peak departure, on the scale of `AnomalyDetector.baseline`."""

    indices: range
    magnitude: float


@dataclass(frozen=True, eq=False)
class AnomalyDetector:
    """`phases` are as for `fit_baseline`. A dip is measured from the median of the `reference_length` earlier rows."""

    values: np.ndarray
    phases: list[np.ndarray]
    rows_per_year: float
    reference_length: int

    @cached_property
    def is_non_negative(self) -> bool:
        return bool(self.values.min() >= 0)

    @cached_property
    def baseline(self) -> Baseline:
        """The decomposition of the log of a non-negative series, and otherwise of the series itself."""
        return fit_baseline(self.transformed_values, self.phases)

    @cached_property
    def transformed_values(self) -> np.ndarray:
        if not self.is_non_negative:
            return self.values
        return np.asarray(np.log(self.values + _LOG_OFFSET_FRACTION * np.median(self.values[self.values > 0])))

    def find_spikes(self) -> list[Anomaly]:
        """Return the extreme runs after which the series returns to its level. Low runs of a log are dips instead."""
        residuals, scale = self.baseline.residuals, self.baseline.scale
        if self.is_non_negative:
            # Noise may be additive or multiplicative, so a spike must be extreme on both scales.
            differences = np.exp(self.transformed_values) * -np.expm1(-residuals)
            spike_mask = residuals > max(_MIN_Z_SCORE * scale, _MIN_SPIKE_HEIGHT)
            spike_mask &= differences > _MIN_Z_SCORE * estimate_scale(differences)
            if self._is_count:
                spike_mask &= differences > _MIN_Z_SCORE * np.sqrt(np.maximum(self.values - differences, 1))
        else:
            spike_mask = np.abs(residuals) > max(_MIN_Z_SCORE * scale, 2 * estimate_scale(self._deviations))
        spikes = (Anomaly(run, float(max(residuals[run], key=abs))) for run in find_runs(spike_mask))
        return [spike for spike in spikes if self._is_temporary(spike)]

    def find_dips(self) -> list[Anomaly]:
        """Return the abrupt falls that end in a recovery, and the runs of zeros that noise cannot explain."""
        if not self.is_non_negative:
            return []
        dips = list(self._generate_dips())
        for run in find_long_zero_runs(self.values):
            if not any(run.start < dip.indices.stop and dip.indices.start < run.stop for dip in dips):
                depth = self.baseline.adjusted[run].min() - np.median(self.baseline.adjusted[self.values > 0])
                dips += [Anomaly(run, float(depth))] * bool(depth < -_MIN_DIP_DEPTH)
        return sorted(dips, key=lambda dip: dip.indices.start)

    @cached_property
    def _is_count(self) -> bool:
        return bool((self.values == self.values.round()).all())

    @cached_property
    def _deviations(self) -> np.ndarray:
        return np.asarray(self.values - np.median(self.values))

    def _is_temporary(self, spike: Anomaly) -> bool:
        adjusted, start, stop = self.baseline.adjusted, spike.indices.start, spike.indices.stop
        neighbors = [*adjusted[max(start - 1, 0) : start], *adjusted[stop : stop + 1]]
        peak = max(adjusted[spike.indices] * np.sign(spike.magnitude))
        is_isolated = all(peak - value * np.sign(spike.magnitude) > abs(spike.magnitude) / 3 for value in neighbors)
        # At either end of the series, a spike cannot be told from a level shift.
        return start > 0 and stop < len(adjusted) and is_isolated

    def _generate_dips(self) -> Iterator[Anomaly]:
        adjusted, scale = self.baseline.adjusted, self.baseline.scale
        window = min(self.reference_length, len(adjusted) // 3) | 1
        trailing_medians = compute_running_median(adjusted, window, window // 2)
        levels = np.append(trailing_medians[0], trailing_medians[:-1])
        onset_mask = adjusted < levels - max(_MIN_Z_SCORE * scale, _MIN_DIP_DEPTH)
        onset_mask[:2] = False
        stop = 0
        for onset in (run.start for run in find_runs(onset_mask)[-_MAX_ONSET_COUNT:]):
            if onset >= stop and (indices := self._find_dip_extent(onset, levels[onset], stop, window)):
                magnitude = float(adjusted[indices].min() - levels[onset])
                if self._is_below_surroundings(indices, window) and not self._is_poisson_noise(indices, levels[onset]):
                    stop = indices.stop
                    yield Anomaly(indices, magnitude)

    def _find_dip_extent(self, onset: int, level: float, min_start: int, window: int) -> range:
        """Return the rows from the start of the fall to the recovery, or else the run of zeros at `onset`."""
        adjusted = self.baseline.adjusted
        tolerance = float(np.clip(2.5 * self.baseline.scale, 0.1, 0.4))
        start = onset
        while start > max(min_start, onset - window // 2, 1) and adjusted[start - 1] < level - tolerance:
            start -= 1
        later = adjusted[onset : onset + round(_MAX_DIP_YEARS * self.rows_per_year) + window]
        # The median of each row and the next ones, so that one high value is not a recovery.
        span = min(max(window // 4, 3), len(later) - 1) | 1
        sustained = np.minimum(later, compute_running_median(later, span, -(span // 2)))
        sustained[-1] = later[-1] if onset + len(later) == len(adjusted) else sustained[-1]
        if sustained.max() >= level - _MAX_RECOVERY_SHORTFALL:
            # The level after the dip may be lower than the level before it.
            recovered = later[np.argmax(sustained >= level - _MAX_RECOVERY_SHORTFALL) :]
            target = min(level, float(np.quantile(recovered, 0.6)), sustained.max())
            length = int(np.argmax(sustained >= target - tolerance))
            if 2 * length < len(adjusted):
                return range(start, onset + length) if length else range(0)
        zero_count = int(np.argmax(np.append(self.values[onset:], 1) != 0))
        return range(start, onset + zero_count) if zero_count else range(0)

    def _is_poisson_noise(self, indices: range, level: float) -> bool:
        shortfalls = np.exp(self.transformed_values[indices]) * np.expm1(level - self.baseline.adjusted[indices])
        expected_total = max((self.values[indices] + shortfalls).sum(), 0)
        return self._is_count and bool(shortfalls.sum() < _MIN_POISSON_Z_SCORE * math.sqrt(expected_total))

    def _is_below_surroundings(self, indices: range, window: int) -> bool:
        """Return False for a trough of a cycle, and for the return to normal between two peaks."""
        radius = max(3 * len(indices), 4 * window)
        adjusted = self.baseline.adjusted
        surroundings = np.r_[max(indices.start - radius, 0) : indices.start, indices.stop : indices.stop + radius]
        surroundings = surroundings[surroundings < len(adjusted)]
        surroundings = surroundings[self.values[surroundings] > 0]
        trough = np.quantile(adjusted[indices], 0.25)
        return len(surroundings) > 0 and bool(trough < np.quantile(adjusted[surroundings], 0.15) - _MIN_DIP_MARGIN)
