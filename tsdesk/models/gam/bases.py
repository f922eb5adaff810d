"""The basis functions of the automatic terms. Each returns an array shaped (..., rows, columns)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial, reduce

import numpy as np
from numpy.typing import ArrayLike
from pandas.tseries.offsets import Easter

from tsdesk.models.gam.timeline import SATURDAY, Timeline

# The time constant with which a trend flattens after the history, as a fraction of the history's length.
TREND_DAMPING = 0.5
# The smallest norm per knot by which a curve is divided. It keeps a curve small if few rows determine it.
MIN_CURVE_SCALE = 0.35


@dataclass(frozen=True, eq=False)
class BasisInputs:
    """`predictors` is shaped (..., rows, columns). It has no NaN, and may start earlier than `timeline`."""

    timeline: Timeline
    predictors: np.ndarray
    _cache: dict[Basis, np.ndarray] = field(default_factory=dict)

    def evaluate_basis(self, basis: Basis) -> np.ndarray:
        if basis not in self._cache:
            self._cache[basis] = basis(self)
        return self._cache[basis]

    def evaluate_product(self, bases: Sequence[Basis]) -> np.ndarray:
        """Return the row-wise Kronecker product of `bases`."""
        return reduce(_multiply_rows, map(self.evaluate_basis, bases))

    def sum_product(self, bases: Sequence[Basis]) -> np.ndarray:
        """Return the column sums of the product of `bases`, without forming it."""
        last = self.evaluate_basis(bases[-1])
        if len(bases) == 1:
            return np.asarray(last.sum(axis=-2))
        sums = self.evaluate_product(bases[:-1]).mT @ last
        return np.asarray(sums.reshape(*sums.shape[:-2], -1))

    def trim_context(self, values: np.ndarray) -> np.ndarray:
        """Drop the entries of the last axis that precede `timeline`."""
        return values[..., -len(self.timeline.row_indices) :]


type Basis = Callable[[BasisInputs], np.ndarray]


def _multiply_rows(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    products = left[..., :, None] * right[..., None, :]
    return np.asarray(products.reshape(*products.shape[:-2], -1))


def _stack_columns(columns: Sequence[np.ndarray]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=float)


def _shift_values(values: np.ndarray, lag: int) -> np.ndarray:
    """Lag the last axis, repeating the value at the edge. A negative `lag` is a lead."""
    length = values.shape[-1]
    return values[..., np.clip(np.arange(length) - lag, 0, length - 1)]


def compute_harmonics(phase_name: str, order: int, decay: float, inputs: BasisInputs) -> np.ndarray:
    """Return Fourier pairs with unit total variance, whose amplitudes fall as harmonic ** -`decay`."""
    phases, phase_indices = np.unique(getattr(inputs.timeline, phase_name).round(9), return_inverse=True)
    harmonics = np.arange(1.0, order + 1)
    amplitudes = harmonics**-decay / np.linalg.norm(harmonics**-decay)
    angles = 2 * np.pi * np.outer(phases, harmonics)
    return np.hstack((np.cos(angles) * amplitudes, np.sin(angles) * amplitudes))[phase_indices]


def compute_indicators(field_name: str, levels: Sequence[int], inputs: BasisInputs) -> np.ndarray:
    return np.equal.outer(getattr(inputs.timeline, field_name), levels).astype(float)


def compute_month_days(inputs: BasisInputs) -> np.ndarray:
    """Return indicators of days 1 to 28, the last 3 days, and the first and last business day of the month."""
    timeline = inputs.timeline
    day, weekday = timeline.day_of_month, timeline.weekday
    remaining_days = timeline.month_length - 1 - day
    is_first = ((day == 0) & (weekday < SATURDAY)) | ((day <= 2) & (weekday == 0))
    is_last = ((remaining_days == 0) & (weekday < SATURDAY)) | ((remaining_days <= 2) & (weekday == SATURDAY - 1))
    columns = (np.equal.outer(day, range(28)), np.equal.outer(remaining_days, range(3)), is_first, is_last)
    return np.column_stack(columns).astype(float)


def compute_trading_days(inputs: BasisInputs) -> np.ndarray:
    """Return each row's business days less 5/7 of its days."""
    timeline = inputs.timeline
    end_dates = timeline.dates + timeline.durations.round().astype("m8[D]")
    return np.asarray(np.busday_count(timeline.dates, end_dates) - timeline.durations * 5 / 7)[:, None]


def compute_durations(mean_duration: float, inputs: BasisInputs) -> np.ndarray:
    return (inputs.timeline.durations / mean_duration - 1)[:, None]


@cache
def _get_festival_day(festival: str, year: int) -> int:
    """Return the days from 1970-01-01."""
    date = datetime(year, 1, 1) + Easter() if festival == "easter" else datetime(year, 12, 25)
    return date.toordinal() - datetime(1970, 1, 1).toordinal()


def compute_festival_windows(festival: str, windows: Sequence[tuple[int, int]], inputs: BasisInputs) -> np.ndarray:
    """Return each row's overlap with each of `windows`, which are day offsets from Easter Sunday or 25 December."""
    anchor_days = np.array([_get_festival_day(festival, year) for year in inputs.timeline.years])
    return _stack_columns([inputs.timeline.compute_overlap(anchor_days, *window) for window in windows])


def compute_trend(knots: Sequence[float], row_count: int, inputs: BasisInputs) -> np.ndarray:
    """Return a hinge at each of `knots`, which are fractions of `row_count`. Time is damped after the history."""
    time = inputs.timeline.row_indices / row_count
    time = np.minimum(time, 1) - TREND_DAMPING * np.expm1(-np.maximum(time - 1, 0) / TREND_DAMPING)
    return np.asarray(np.maximum(np.subtract.outer(time, knots), 0))


def compute_ramps(ramp_count: int, row_count: int, inputs: BasisInputs) -> np.ndarray:
    """Return consecutive ramps from -1 to 0, whose weighted sum is a random walk that is zero at the end."""
    time = inputs.timeline.row_indices * (ramp_count + 0.5) / row_count
    return np.asarray((np.subtract.outer(time, range(ramp_count)).clip(0, 1) - 1) / np.sqrt(ramp_count))


@dataclass(frozen=True, eq=False)
class Flag:
    """An indicator that the predictor at `column_index` is on the `sign` side of `threshold`."""

    column_index: int
    threshold: float
    sign: float

    def compute_values(self, inputs: BasisInputs, lag: int = 0) -> np.ndarray:
        values = self.sign * (inputs.predictors[..., self.column_index] - self.threshold) > 0
        # A lead beyond the last row is not set.
        is_available = np.arange(values.shape[-1]) - lag < values.shape[-1]
        return inputs.trim_context(_shift_values(values, lag) & is_available if lag else values)

    def __call__(self, inputs: BasisInputs) -> np.ndarray:
        return _stack_columns([self.compute_values(inputs)])


def compute_days_off(holidays: Sequence[Flag], inputs: BasisInputs) -> np.ndarray:
    masks = (holiday.compute_values(inputs) for holiday in holidays)
    return _stack_columns([reduce(np.logical_or, masks, inputs.timeline.weekday >= SATURDAY)])


def compute_weekdays(weekdays: Sequence[int], holidays: Sequence[Flag], inputs: BasisInputs) -> np.ndarray:
    """Return an indicator of each of `weekdays`. A holiday from Monday to Friday counts as a Sunday."""
    weekday = inputs.timeline.weekday
    for holiday in holidays:
        weekday = np.where(holiday.compute_values(inputs) & (weekday < SATURDAY), SATURDAY + 1, weekday)
    return np.equal.outer(weekday, weekdays).astype(float)


def compute_affine(basis: Basis, slope: float, intercept: float, inputs: BasisInputs) -> np.ndarray:
    return slope * inputs.evaluate_basis(basis) + intercept


def compute_clipped(basis: Basis, low: float, high: float, inputs: BasisInputs) -> np.ndarray:
    return inputs.evaluate_basis(basis).clip(low, high)


def compute_adjacent_days(holiday: Flag, rows_per_day: int, inputs: BasisInputs) -> np.ndarray:
    """Return indicators of the workdays after and before a holiday, of bridge days, and of a long weekend."""
    weekday = inputs.timeline.weekday
    flags = {lag: holiday.compute_values(inputs, lag * rows_per_day) for lag in range(-2, 3)}
    is_workday = (weekday < SATURDAY) & ~flags[0]
    is_after, is_before = flags[1] & is_workday, flags[-1] & is_workday
    is_long_weekend = (weekday >= SATURDAY) & (flags[-2] | flags[-1] | flags[1] | flags[2])
    return _stack_columns([is_after, is_before, is_after & (weekday == 4), is_before & (weekday == 0), is_long_weekend])


def compute_predictor(column_index: int, half_life: float, lag: int, inputs: BasisInputs) -> np.ndarray:
    """Return a predictor, lagged by `lag` rows and exponentially smoothed if `half_life` is not zero."""
    values = inputs.predictors[..., column_index]
    if half_life:
        values = smooth_exponentially(values, half_life)
    return inputs.trim_context(_shift_values(values, lag) if lag else values)[..., None]


def smooth_exponentially(values: np.ndarray, half_life: float) -> np.ndarray:
    """Solve the recursion by doubling, because importing scipy.signal takes longer than a fit."""
    decay, lag = 0.5 ** (1 / half_life), 1
    smoothed = (1 - decay) * (values - values[..., :1])
    while lag < values.shape[-1] and decay**lag > np.finfo(float).eps:
        smoothed[..., lag:] += decay**lag * smoothed[..., :-lag]
        lag *= 2
    return np.asarray(smoothed + values[..., :1])


@dataclass(frozen=True, eq=False)
class Curve:
    """A linear spline of `source` that is orthogonal to a straight line over the history, with unit total variance.

    It is constant outside `limits`, the observed range.
    """

    source: Basis
    limits: tuple[float, float]
    knots: np.ndarray
    intercepts: np.ndarray
    slopes: np.ndarray
    scale: float

    def __call__(self, inputs: BasisInputs) -> np.ndarray:
        values = inputs.evaluate_basis(self.source).clip(*self.limits)
        return compute_hinge(values, self.knots, self.intercepts, self.slopes, self.scale)


def compute_hinge(
    values: np.ndarray, knot: ArrayLike, intercept: ArrayLike, slope: ArrayLike, scale: float
) -> np.ndarray:
    return np.asarray((np.abs(np.subtract(values, knot)) - np.add(intercept, np.multiply(slope, values))) / scale)


def fit_curve(source: Basis, values: np.ndarray, knot_count: int) -> Curve | None:
    """Return the curve with knots at quantiles of the standardized `values`, or None if they allow no curvature."""
    sorted_values = np.sort(values)
    low, high = sorted_values[[0, -1]]
    probabilities = np.arange(1, knot_count + 1) / (knot_count + 1) * 1.1 - 0.05
    knots = np.unique(sorted_values[(probabilities.clip(0, 1) * (len(values) - 1)).round().astype(int)])
    knots = knots[(low < knots) & (knots < high)]
    if not len(knots):
        # One value, such as zero rainfall, fills most rows.
        knots = np.array([(low + high) / 2])
    distances = np.abs(values[:, None] - knots)
    intercepts, slopes = distances.mean(axis=0), values @ distances / len(values)
    scale = np.linalg.norm(distances - intercepts - np.outer(values, slopes)) / np.sqrt(len(values))
    if scale < 1e-6:
        return None
    return Curve(source, (low, high), knots, intercepts, slopes, max(scale, MIN_CURVE_SCALE * len(knots) ** 0.5))


def compute_day_slots(slot_count: int, days_off: Basis, inputs: BasisInputs) -> np.ndarray:
    """Return each row's slot of the day, plus `slot_count` on a day off."""
    slots = (inputs.timeline.day_phase * slot_count + 1e-6).astype(int) % slot_count
    return np.asarray(slots + slot_count * inputs.evaluate_basis(days_off)[..., 0].astype(int))


def compute_profile(table: np.ndarray, days_off: Basis, inputs: BasisInputs) -> np.ndarray:
    """Look up each row in `table`, which has a workday's slots and then a day off's."""
    return np.asarray(table[compute_day_slots(len(table) // 2, days_off, inputs)])[..., None]


def concatenate_bases(parts: Sequence[Basis], inputs: BasisInputs) -> np.ndarray:
    return np.concatenate([inputs.evaluate_basis(part) for part in parts], axis=-1)


def find_input_indices(item: object) -> set[int]:
    """Return the predictors that a basis, or a tuple of bases, reads."""
    match item:
        case Flag(column_index=index):
            return {index}
        case Curve(source=source):
            return find_input_indices(source)
        case partial():
            return {item.args[0]} if item.func is compute_predictor else find_input_indices(item.args)
        case tuple():
            return set().union(*map(find_input_indices, item))
    return set()
