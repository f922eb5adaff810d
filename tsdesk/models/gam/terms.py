"""Selection of the automatic terms from the frequency, the length of the history and the predictors' values."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from tsdesk.models.gam import bases
from tsdesk.models.gam.bases import Basis, BasisInputs, Flag
from tsdesk.models.gam.timeline import DAYS_PER_YEAR, SATURDAY

# The half-lives of a predictor's smoothed copies, in days.
SUBDAILY_HALF_LIVES, DAILY_HALF_LIVES = (0.125, 1.0), (1.5,)
# Each shape needs rows that are shorter than this.
MAX_DAYS_PER_ROW = {"trend": np.inf, "day": 1, "week": 1.5, "month": 8, "year": 200, "holidays": 100}


@dataclass(frozen=True, eq=False)
class PenalizedTerm:
    """A block of columns, the product of `bases`, whose coefficients share a prior variance.

    `prior_scale` is the initial prior standard deviation, in standard deviations of the response. If `is_sparse`, each
    coefficient also has a variance of its own. `input_indices` are the predictors that the term describes.
    """

    name: str
    group: str
    bases: tuple[Basis, ...]
    prior_scale: float
    input_indices: tuple[int, ...] = ()
    is_sparse: bool = False

    @cached_property
    def dependencies(self) -> set[int]:
        """The predictors that the term reads, including the holidays that make a day off."""
        return bases.find_input_indices(self.bases)


def list_possible_shapes(days_per_row: float) -> tuple[str, ...]:
    return tuple(shape for shape, max_days in MAX_DAYS_PER_ROW.items() if days_per_row < max_days)


def list_default_shapes(row_count: int, days_per_row: float) -> tuple[str, ...]:
    """Return the calendar shapes that `row_count` rows can estimate."""
    min_day_counts = {
        "trend": max(200, 5 * days_per_row),
        "day": 1.5,
        "week": 7,
        "month": 85 if days_per_row >= 1 else 330,
        "year": 1.15 * DAYS_PER_YEAR,
        "holidays": 330 if days_per_row < 8 else 3 * DAYS_PER_YEAR,
    }
    shapes = list_possible_shapes(days_per_row)
    return tuple(shape for shape in shapes if row_count * days_per_row >= min_day_counts[shape])


@dataclass(frozen=True, eq=False)
class TermSelector:
    """`response` is NaN in unusable rows. `predictor_names` names the columns that get automatic terms, by index."""

    inputs: BasisInputs
    response: np.ndarray
    days_per_row: float
    predictor_names: dict[int, str]
    shapes: Collection[str]
    has_curves: bool = True
    has_delays: bool = True
    has_interactions: bool = True

    def select_terms(self) -> list[PenalizedTerm]:
        terms = [
            *self._build_trend_terms(),
            *self._build_day_terms(),
            *self._build_week_terms(),
            *self._build_month_terms(),
            *self._build_year_terms(),
            *self._build_festival_terms(),
            *self._build_flag_terms(),
            *self._build_numeric_terms(),
        ]
        return [term for term in terms if self.has_interactions or len(term.bases) == 1]

    @property
    def _row_count(self) -> int:
        return len(self.response)

    @property
    def _is_daily_or_finer(self) -> bool:
        return self.days_per_row < 1.5

    @property
    def _rows_per_day(self) -> int:
        return max(round(1 / self.days_per_row), 1)

    @cached_property
    def _observed_mask(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.response))

    @cached_property
    def _flags(self) -> dict[int, Flag]:
        """The predictors with two values, oriented so that they are set on the minority of weekdays."""
        flags = {}
        weekday_mask = (self.inputs.timeline.weekday < SATURDAY) | (not self._is_daily_or_finer)
        for index in self.predictor_names:
            values = self.inputs.predictors[:, index]
            low, high = values.min(), values.max()
            if low < high and ((values == low) | (values == high)).all():
                is_mostly_high = 2 * (values[weekday_mask] == high).sum() > weekday_mask.sum()
                flags[index] = Flag(index, (low + high) / 2, -1.0 if is_mostly_high else 1.0)
        return flags

    @cached_property
    def holidays(self) -> tuple[Flag, ...]:
        """The flags that mark a few whole weekdays on which the response resembles a weekend's."""
        return tuple(filter(self._is_holiday, self._flags.values())) if self._has_weekends else ()

    @property
    def _has_weekends(self) -> bool:
        return self._is_daily_or_finer and "week" in self.shapes

    def _is_holiday(self, flag: Flag) -> bool:
        timeline, flag_mask = self.inputs.timeline, flag.compute_values(self.inputs)
        weekend_mask = timeline.weekday >= SATURDAY
        day_indices = timeline.days - timeline.days.min()
        flagged_day_count = len(np.unique(day_indices[flag_mask]))
        if flag_mask.sum() < 0.45 * flagged_day_count * self._rows_per_day:
            return False
        if (flag_mask & ~weekend_mask).sum() > 0.12 * (~weekend_mask).sum():
            return False
        if flagged_day_count < 6 or flag_mask[weekend_mask].mean() > 0.9:
            return True
        hours = (timeline.day_phase * 24).astype(int)
        with np.errstate(invalid="ignore"):
            workday, weekend, flagged = (
                np.bincount(hours[mask], self.response[mask], 24) / np.bincount(hours[mask], minlength=24)
                for mask in self._observed_mask & [~flag_mask & ~weekend_mask, weekend_mask, flag_mask & ~weekend_mask]
            )
        return bool(np.nansum((flagged - workday - 0.2 * (weekend - workday)) * (weekend - workday)) >= 0)

    @cached_property
    def _days_off(self) -> Basis:
        return partial(bases.compute_days_off, self.holidays)

    def _build_profile_slope(self) -> Basis:
        """Return the slope of the mean daily profile. A multiple of it moves the profile, as a clock change does."""
        slot_count, mask = self._rows_per_day, self._observed_mask
        slots = bases.compute_day_slots(slot_count, self._days_off, self.inputs)[mask]
        totals = np.bincount(slots, self.response[mask] - self.response[mask].mean(), 2 * slot_count)
        profiles = (totals / np.bincount(slots, minlength=2 * slot_count).clip(1)).reshape(2, slot_count)
        slopes = (np.roll(profiles, 1, axis=1) - np.roll(profiles, -1, axis=1)).ravel()
        return partial(bases.compute_profile, slopes / (slopes.std() or 1.0), self._days_off)

    @cached_property
    def _weekly_ramps(self) -> Basis:
        return self._build_ramps(int(np.clip(self._row_count * self.days_per_row // 7, 1, 12)))

    def _build_ramps(self, ramp_count: int) -> Basis:
        return partial(bases.compute_ramps, ramp_count, self._row_count)

    def _build_harmonics(self, cycle: str, order: int, decay: float) -> Basis:
        cycle_days = {"day": 1, "month": DAYS_PER_YEAR / 12, "year": DAYS_PER_YEAR}[cycle]
        max_order = max(int(cycle_days / self.days_per_row / 2 + 0.1), 1)
        return partial(bases.compute_harmonics, f"{cycle}_phase", min(order, max_order), decay)

    def _build_trend_terms(self) -> Iterator[PenalizedTerm]:
        if "trend" in self.shapes:
            yield PenalizedTerm("trend", "trend", (partial(bases.compute_trend, [0.0], self._row_count),), 0.09)
            knots = [knot / 7 for knot in range(1, 7)]
            yield PenalizedTerm("trend changes", "trend", (partial(bases.compute_trend, knots, self._row_count),), 0.2)

    def _build_day_terms(self) -> Iterator[PenalizedTerm]:
        if "day" not in self.shapes:
            return
        yield PenalizedTerm("time of day", "day", (self._build_harmonics("day", 14, 0.7),), 1.0)
        yield PenalizedTerm(
            "shift of time of day × time", "day", (self._build_profile_slope(), self._weekly_ramps), 0.05
        )
        if "year" in self.shapes:
            harmonics = self._build_harmonics("day", 5, 0.7), self._build_harmonics("year", 2, 1)
            yield PenalizedTerm("time of day × time of year", "day", harmonics, 0.2)
        if self._has_weekends:
            yield PenalizedTerm(
                "time of day × day off", "day", (self._build_harmonics("day", 10, 0.7), self._days_off), 0.5
            )
            weekdays = partial(bases.compute_weekdays, (0, 4, 5, 6), self.holidays)
            yield PenalizedTerm("time of day × weekday", "day", (self._build_harmonics("day", 3, 1), weekdays), 0.1)

    def _build_week_terms(self) -> Iterator[PenalizedTerm]:
        if not self._has_weekends:
            return
        weekdays = partial(bases.compute_weekdays, range(7), self.holidays)
        yield PenalizedTerm("weekday", "week", (weekdays,), 0.2)
        yield PenalizedTerm("day off", "week", (self._days_off,), 0.5)
        yield PenalizedTerm("day off × time", "week", (self._days_off, self._weekly_ramps), 0.1)
        if "year" in self.shapes:
            yield PenalizedTerm(
                "day off × time of year", "week", (self._days_off, self._build_harmonics("year", 2, 1)), 0.1
            )

    def _build_month_terms(self) -> Iterator[PenalizedTerm]:
        if "month" in self.shapes:
            yield PenalizedTerm("time of month", "month", (self._build_harmonics("month", 3, 0.5),), 0.03)
            if self._is_daily_or_finer:
                yield PenalizedTerm("day of month", "month", (bases.compute_month_days,), 0.01, is_sparse=True)

    def _build_year_terms(self) -> Iterator[PenalizedTerm]:
        if "year" not in self.shapes:
            return
        yield PenalizedTerm("time of year", "year", (self._build_harmonics("year", 3, 1),), 0.3)
        if self.days_per_row < 50:
            order = 14 if self._is_daily_or_finer else 26
            yield PenalizedTerm("time of year, detail", "year", (self._build_harmonics("year", order, 0.5),), 0.2)
        if self.days_per_row == 7:
            weeks = partial(bases.compute_indicators, "week_of_year", range(53))
            yield PenalizedTerm("week of year", "year", (weeks,), 0.03, is_sparse=True)
        if self.days_per_row > 20 and self._row_count * self.days_per_row > 4 * DAYS_PER_YEAR:
            yield PenalizedTerm(
                "time of year × time", "year", (self._build_harmonics("year", 3, 0.5), self._build_ramps(3)), 0.2
            )

    def _build_festival_terms(self) -> Iterator[PenalizedTerm]:
        if "holidays" not in self.shapes:
            return
        christmas, easter = (partial(partial, bases.compute_festival_windows, name) for name in ("christmas", "easter"))
        if self._is_daily_or_finer:
            windows = [(-10, -2), (-1, -1), (0, 0), (1, 1), (2, 5), (6, 6), (7, 7)]
            yield PenalizedTerm("year end", "calendar", (christmas(windows),), 0.2)
            workdays = partial(bases.compute_affine, self._days_off, -1, 1)
            yield PenalizedTerm("year end × workday", "calendar", (christmas([(-2, 8), (-1, 12)]), workdays), 0.2)
            yield PenalizedTerm(
                "Easter", "calendar", (easter([(-6, -4), (-3, -3), (-2, -2), (-1, 0), (1, 1), (2, 5)]),), 0.1
            )
            return
        yield PenalizedTerm("Easter", "calendar", (easter([(-7, -1), (0, 6)]),), 0.1 if self.days_per_row < 8 else 0.3)
        if self.days_per_row < 8:
            yield PenalizedTerm("year end", "calendar", (christmas([(-14, -8), (-7, -1), (0, 6)]),), 0.2)
        if self.days_per_row > 20:
            yield PenalizedTerm("trading days", "calendar", (bases.compute_trading_days,), 0.02)
            yield PenalizedTerm("period length", "calendar", (partial(bases.compute_durations, self.days_per_row),), 1)

    def _build_flag_terms(self) -> Iterator[PenalizedTerm]:
        for index, flag in self._flags.items():
            name, build_term = self.predictor_names[index], partial(PenalizedTerm, input_indices=(index,))
            if flag not in self.holidays:
                if self.has_delays:
                    yield build_term(f"{name}, delayed", "predictor", (self._standardize(index, lag=1),), 0.02)
                if "day" in self.shapes:
                    yield build_term(
                        f"{name} × time of day", "predictor", (flag, self._build_harmonics("day", 2, 0.5)), 0.05
                    )
                continue
            if self.has_delays:
                adjacent_days = partial(bases.compute_adjacent_days, flag, self._rows_per_day)
                yield build_term(f"{name}, adjacent days", "predictor", (adjacent_days,), 0.2)
            weekend = partial(bases.compute_days_off, ())
            yield build_term(f"{name} × weekend", "predictor", (flag, weekend), 0.3)
            weekdays = partial(bases.compute_indicators, "weekday", range(SATURDAY))
            yield build_term(f"{name} × weekday", "predictor", (flag, weekdays), 0.05)
            if "year" in self.shapes:
                yield build_term(
                    f"{name} × time of year", "predictor", (flag, self._build_harmonics("year", 6, 0)), 0.1
                )

    def _standardize(self, index: int, half_life: float = 0, lag: int = 0) -> Basis:
        source = partial(bases.compute_predictor, index, half_life, lag)
        values = self.inputs.evaluate_basis(source)[self._observed_mask]
        std_dev = values.std() if np.ptp(values) else np.inf
        return partial(bases.compute_affine, source, 1 / std_dev, -values.mean() / std_dev)

    def _fit_curve(self, source: Basis, knot_count: int) -> Sequence[Basis]:
        """Return the curve of `source`, or an empty sequence if it has none."""
        values = self.inputs.evaluate_basis(source)[self._observed_mask, 0]
        curve = bases.fit_curve(source, values, knot_count) if self.has_curves and np.ptp(values) else None
        return [curve] if curve else []

    def _build_numeric_terms(self) -> Iterator[PenalizedTerm]:
        for index, name in self.predictor_names.items():
            if index in self._flags:
                continue
            build_term = partial(PenalizedTerm, group="predictor", input_indices=(index,))
            line = self._standardize(index)
            for curve in self._fit_curve(line, 5 if self._row_count > 200 else 3):
                yield build_term(f"{name}, curve", bases=(curve,), prior_scale=0.1)
            if not self._is_daily_or_finer:
                if self.has_delays:
                    yield build_term(f"{name}, delayed", bases=(self._standardize(index, lag=1),), prior_scale=0.08)
                continue
            half_lives = SUBDAILY_HALF_LIVES if self.days_per_row < 1 else DAILY_HALF_LIVES
            for half_life in half_lives if self.has_delays else ():
                smoothed = self._standardize(index, half_life / self.days_per_row)
                basis = partial(bases.concatenate_bases, (smoothed, *self._fit_curve(smoothed, 2)))
                yield build_term(f"{name}, smoothed over {half_life * 24:g} hours", bases=(basis,), prior_scale=0.05)
            shape = partial(bases.concatenate_bases, (line, *self._fit_curve(line, 1)))
            if self.has_delays and self.days_per_row < 1:
                smoothed = self._standardize(index, half_lives[0] / self.days_per_row)
                # Clipping keeps the product from growing quadratically beyond the observed range.
                values = self.inputs.evaluate_basis(smoothed)
                clipped = partial(bases.compute_clipped, smoothed, float(values.min()), float(values.max()))
                yield build_term(f"{name} × smoothed {name}", bases=(shape, clipped), prior_scale=0.03)
            if self._has_weekends:
                contrast = partial(bases.compute_affine, self._days_off, 1, -0.3)
                yield build_term(f"{name} × day off", bases=(shape, contrast), prior_scale=0.05)
            if "day" in self.shapes:
                harmonics = self._build_harmonics("day", 2, 0.5)
                yield build_term(f"{name} × time of day", bases=(shape, harmonics), prior_scale=0.08)
            if "year" in self.shapes:
                harmonics = self._build_harmonics("year", 1, 1)
                yield build_term(f"{name} × time of year", bases=(line, harmonics), prior_scale=0.05)
