"""The calendar fields of consecutive rows."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

DAYS_PER_YEAR = 365.25
SATURDAY = 5
VARIANCE_GROUP_COUNT = 24
# The weekday of 1970-01-01, with Monday as 0.
_EPOCH_WEEKDAY = 3


@dataclass(frozen=True, eq=False)
class Timeline:
    """`start_days` are local times in days from 1970-01-01, and `durations` are in days.

    `year_phase` is in [0, 1). `week_of_year` is the zero-based ISO or fiscal week.
    """

    row_indices: np.ndarray
    start_days: np.ndarray
    durations: np.ndarray
    year_phase: np.ndarray
    week_of_year: np.ndarray

    @cached_property
    def days(self) -> np.ndarray:
        return np.floor(self.start_days).astype(np.int64)

    @cached_property
    def dates(self) -> np.ndarray:
        return self.days.astype("M8[D]")

    @cached_property
    def weekday(self) -> np.ndarray:
        return (self.days + _EPOCH_WEEKDAY) % 7

    @cached_property
    def day_phase(self) -> np.ndarray:
        return np.asarray(self.start_days - self.days)

    @cached_property
    def day_of_month(self) -> np.ndarray:
        """Zero-based."""
        return np.asarray((self.dates - self.dates.astype("M8[M]")).astype(np.int64))

    @cached_property
    def month_length(self) -> np.ndarray:
        months = self.dates.astype("M8[M]")
        return np.asarray(((months + np.timedelta64(1, "M")).astype("M8[D]") - months).astype(np.int64))

    @cached_property
    def month_phase(self) -> np.ndarray:
        return np.asarray(self.day_of_month / self.month_length)

    @cached_property
    def years(self) -> range:
        """The calendar years of the rows, and one more at each end."""
        first_year, last_year = self.dates[[0, -1]].astype("M8[Y]").astype(np.int64) + 1970
        return range(max(first_year - 1, 1), min(last_year + 2, 10_000))

    @property
    def variance_groups(self) -> np.ndarray:
        """The two-hour slot and whether it is a weekend, as one integer. Rows longer than a day are in group 0."""
        groups = 2 * (self.day_phase * 12 + 1e-6).astype(int) + (self.weekday >= SATURDAY)
        return np.asarray(groups * (self.durations <= 1))

    def take_rows(self, indices: np.ndarray) -> Timeline:
        return Timeline(*(getattr(self, field.name)[indices] for field in fields(self)))

    def compute_overlap(self, anchor_days: np.ndarray, first_offset: int, last_offset: int) -> np.ndarray:
        """Return the fraction of each row, or of its day, within the inclusive offsets from sorted `anchor_days`."""
        length = last_offset - first_offset + 1
        edges = np.add.outer(anchor_days + first_offset, [0, length]).ravel()
        cumulative_days = np.add.outer(np.arange(len(anchor_days)) * length, [0, length]).ravel()
        durations = np.maximum(self.durations, 1)
        before, after = (np.interp(days, edges, cumulative_days) for days in (self.days, self.days + durations))
        return np.asarray((after - before) / durations)
