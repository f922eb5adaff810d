"""All series imported from one file, in a serializable form."""

from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd

from tsdesk.data import limits
from tsdesk.data.adjustments import Adjustments, apply_adjustments
from tsdesk.data.column_values import ColumnValues
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency
from tsdesk.data.import_options import AggregationMethod, ImportOptions
from tsdesk.data.joining import join_predictors
from tsdesk.data.unit_types import Unit
from tsdesk.data.zones import convert_to_zone
from tsdesk.errors import Error

# A series that lacks fewer of the other series' observed periods may only be reported late.
_MIN_OMITTED_ROW_COUNT = 2


class StoredColumn(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    values: bytes  # little-endian float64, or int32 indices into `levels` with -1 for a missing value
    levels: tuple[str, ...] | None = None
    unit: Unit = "number"

    def decode_rows(self, rows: slice) -> ColumnValues:
        if self.levels is None:
            return np.frombuffer(self.values, "<f8")[rows]
        codes = np.frombuffer(self.values, "<i4")[rows]
        return pd.Categorical.from_codes(codes, list(self.levels)).remove_unused_categories()


class Join(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Predictors from a second file or sheet."""

    source: PanelData
    columns: tuple[tuple[str, AggregationMethod], ...]  # each with its aggregation method, used if `source` is finer


class PanelData(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The rows of all series, sorted by series and then by time. Periods with no row are not stored."""

    name: str
    path: str | None
    choices: ImportOptions
    frequency: str  # a `Frequency.key`
    time_name: str
    times: bytes  # little-endian microseconds from 1970, in UTC if there is a zone
    columns: tuple[StoredColumn, ...]
    key_names: tuple[str, ...] = ()
    keys: tuple[tuple[str, ...], ...] = ()  # one per series; empty when the file holds a single series
    bounds: tuple[int, ...] = ()  # the first row of each series, then the number of rows
    notes: tuple[str, ...] = ()
    zone: str | None = None
    joins: tuple[Join, ...] = ()
    # Text columns that are constant within a series, such as Category: one value per series, "" if missing.
    attributes: tuple[tuple[str, tuple[str, ...]], ...] = ()
    table_cells: str | None = None  # range of the whole table around the option `cells` when the file was read

    def __repr__(self) -> str:
        return f"<{Frequency.from_name(self.frequency)} source {self.name}>"

    def build_dataset(self, adjustments: Adjustments | None = None) -> Dataset:
        """Build the series that `adjustments` selects, with its joined predictors and the adjustments applied."""
        adjustments = adjustments or Adjustments()
        key = self.get_selected_key(adjustments)
        data = self.build_series(key)
        for join in self.joins:
            data = join_predictors(
                data, join.source.find_matching_series(self.key_names, key), dict(join.columns), join.source.name
            )
        final_period = data.frame.index[-1] if self._is_omitted_from_plan(key) else None
        data = apply_adjustments(data, adjustments, key)
        return replace(data, date_order=self.choices.date_order, final_period=final_period)

    def get_selected_key(self, adjustments: Adjustments) -> tuple[str, ...]:
        return adjustments.key or next(iter(self.keys), ())

    def get_attributes(self, key: tuple[str, ...]) -> dict[str, str]:
        """Return the attribute values of the series `key`, by column name. Missing values are omitted."""
        series_index = self.keys.index(key) if key in self.keys else 0
        values_by_name = {name: values[series_index : series_index + 1] for name, values in self.attributes}
        return {name: values[0] for name, values in values_by_name.items() if any(values)}

    def build_series(self, key: tuple[str, ...]) -> Dataset:
        """Build the series `key` as imported, without joins or adjustments."""
        if key and key not in self.keys:
            raise Error(f"{self.name} has no series {', '.join(key)}. Choose another in the Data panel.")
        series_index = self.keys.index(key) if key else 0
        try:
            return self._decode_rows(slice(*self.bounds[series_index : series_index + 2]))
        except (ValueError, IndexError, KeyError, OverflowError) as error:
            raise Error(f"The stored copy of {self.name} is damaged. Reload the data from its file.") from error

    def find_matching_series(self, key_names: tuple[str, ...], key: tuple[str, ...]) -> Dataset | None:
        """Return the series that matches `key` of another file with `key_names`, such as the same store's prices, or
        None.
        """
        values_by_name = {name.casefold(): value for name, value in zip(key_names, key, strict=True)}
        matching_key = tuple(values_by_name.get(name.casefold(), "") for name in self.key_names)
        return self.build_series(matching_key) if not matching_key or matching_key in self.keys else None

    def localize_times(self, times: np.ndarray) -> pd.DatetimeIndex:
        """Convert stored `times` to an index in `zone`, if that is set."""
        return convert_to_zone(pd.DatetimeIndex(times), self.zone)

    def _is_omitted_from_plan(self, key: tuple[str, ...]) -> bool:
        """Return whether the series with the median end has future rows, and complete rows after the end of `key`."""
        if len(self.keys) < 2:
            return False
        times = np.frombuffer(self.times, "<i8")
        last_times = times[np.array(self.bounds[1:]) - 1]
        median_index = int(np.argsort(last_times)[len(last_times) // 2])
        rows = slice(*self.bounds[median_index : median_index + 2])
        complete_mask = np.ones(rows.stop - rows.start, dtype=bool)
        for column in self.columns:
            if column.levels is None:
                complete_mask &= pd.notna(column.decode_rows(rows))
        later_mask = times[rows] > last_times[self.keys.index(key)]
        return not complete_mask[-1] and bool((complete_mask & later_mask).sum() >= _MIN_OMITTED_ROW_COUNT)

    def _decode_rows(self, rows: slice) -> Dataset:
        frequency = Frequency.from_name(self.frequency)
        index = self.localize_times(np.frombuffer(self.times, "<M8[us]")[rows])
        columns = {column.name: column.decode_rows(rows) for column in self.columns}
        period_count = int(frequency.count_steps(index[0], index[-1:])[0]) + 1
        if period_count != len(index):
            limits.validate_period_count(period_count, " to ".join(frequency.format_labels(index[[0, -1]])))
            source_indices = np.full(period_count, -1)
            source_indices[frequency.count_steps(index[0], index)] = np.arange(len(index))
            columns = {
                name: pd.api.extensions.take(values, source_indices, allow_fill=True)
                for name, values in columns.items()
            }
            index = frequency.build_index(index[0], period_count)
        units = {column.name: column.unit for column in self.columns if column.unit != "number"}
        return Dataset(pd.DataFrame(columns, index.rename(self.time_name)), frequency, self.notes, units=units)
