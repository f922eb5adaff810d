"""One regular time series with all its columns."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.data.import_options import DateOrder
from tsdesk.data.periods import parse_labels
from tsdesk.data.unit_types import Unit


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A frame on a regular index of period starts. Columns are float64 or categories of text.

    The index has a time zone only where sub-daily data follows clock changes. The frame may end with future rows
    that hold only predictors. The future values of `known_predictors` are known in advance.
    """

    frame: pd.DataFrame
    frequency: Frequency
    notes: tuple[str, ...] = ()
    known_predictors: frozenset[str] = frozenset()
    units: Mapping[str, Unit] = field(default_factory=dict)  # omits plain number columns
    date_order: DateOrder | None = None  # of the source file, if its dates are written like 3/02/2025
    final_period: pd.Timestamp | None = None  # set if the rows end there, while the file plans ahead for other series

    def __repr__(self) -> str:
        return f"<{self.frequency} data, {self.span}: {', '.join(self.frame.columns)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a fit can depend on."""
        metadata = (
            self.frequency,
            self.start,
            len(self.frame),
            list(self.frame.columns),
            sorted(self.known_predictors),
            *([self.final_period] if self.final_period else []),
        )
        digest = hashlib.sha256(repr((metadata, sorted(self.units.items()))).encode())
        for _, column in self.frame.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                digest.update(repr(list(column.cat.categories)).encode())
                digest.update(np.ascontiguousarray(column.cat.codes).data)
            else:
                digest.update(np.ascontiguousarray(column).data)
        return digest.hexdigest()[:32]

    @cached_property
    def start(self) -> pd.Timestamp:
        return pd.Timestamp(self.frame.index[0])

    @property
    def span(self) -> str:
        """The first and last period, such as "1970 Q1 to 2019 Q2"."""
        return f"{self.frequency.format_label(self.start)} to {self.frequency.format_label(self.frame.index[-1])}"

    def get_index(self, row_count: int) -> pd.DatetimeIndex:
        """Return the index of the first `row_count` periods, extended past the end of the data if necessary."""
        if row_count <= len(self.frame):
            return pd.DatetimeIndex(self.frame.index[:row_count])
        return self.frequency.build_index(self.start, row_count).rename(self.frame.index.name)

    def get_local_times(self, row_count: int) -> pd.DatetimeIndex:
        """Return the first `row_count` periods as naive local times."""
        return self.get_index(row_count).tz_localize(None)

    def get_periods(self, start_index: int, stop_index: int) -> pd.DatetimeIndex:
        """Return the periods of the rows from `start_index` up to `stop_index`, which may lie outside the data."""
        return self.frequency.shift_period(self.start, np.arange(start_index, stop_index)).rename(self.frame.index.name)

    def get_row_index(self, period: str | pd.Timestamp) -> int:
        """Return the index of the row that contains `period`. It may be negative or past the end."""
        time = self.frequency.parse_period_start(period) if isinstance(period, str) else period
        if self.start.tz is None:
            time = time.tz_localize(None)
        elif time.tz is None:
            time = time.tz_localize(self.start.tz, ambiguous=True, nonexistent="shift_forward")
        return int(self.frequency.count_steps(self.start, pd.DatetimeIndex([time]))[0])

    def get_row_indices(self, labels: list[str]) -> list[int]:
        """Return the row index of each of `labels`, which are in the format of `Frequency.format_labels`."""
        if len(labels) < 20 or self.start.tz is not None or self.frequency.calendar:
            return [self.get_row_index(label) for label in labels]
        return self.frequency.count_steps(self.start, parse_labels(labels)).tolist()

    def get_last_row_index(self, period: str) -> int:
        """Return the index of the last row within `period`: December for "2020" in monthly data."""
        return self.get_row_index(self.frequency.parse_index_span(period)[1])

    def get_unit(self, column_name: str) -> Unit:
        return self.units.get(column_name, "number")

    def take_first_rows(self, row_count: int) -> Dataset:
        return self.replace_frame(self.frame.iloc[:row_count])

    def replace_frame(self, frame: pd.DataFrame) -> Dataset:
        return replace(self, frame=frame)
