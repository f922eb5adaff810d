"""The differences between two versions of a source, as records."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.data.panel_data import PanelData, StoredColumn
from tsdesk.data.unit_types import Unit
from tsdesk.importers.keys import Key

_BEFORE_ALL_TIMES = np.iinfo(np.int64).min


@dataclass(frozen=True)
class CellChange:
    """One cell's value in the old and the new source. None is a missing value."""

    key: Key
    column: str
    time: pd.Timestamp
    old_value: float | str | None
    new_value: float | str | None
    unit: Unit = "number"


@dataclass(frozen=True)
class ValueChanges:
    """The cells with one kind of change. `example` is the latest of them in the first column."""

    count: int
    columns: tuple[str, ...]
    periods: pd.DatetimeIndex
    series_count: int
    example: CellChange


@dataclass(frozen=True)
class SourceChanges:
    """`values` has an entry for each of these kinds of change that occurred:

    - actuals: values of the actual columns after the last one in the old source
    - extended: such values of the other columns, typically plans
    - earlier: values before the old source's first period
    - filled: any other value that was missing
    - revised, replanned: changed values, up to and after the old source's last actual
    - removed: values that are now missing, in periods, series and columns that remain
    """

    name: str
    frequency: Frequency
    series_count: int
    is_restructured: bool = False  # the frequency or the key columns differ, so cells were not compared
    values: dict[str, ValueChanges] = field(default_factory=dict)
    removed_periods: tuple[pd.Timestamp, ...] = ()
    added_columns: tuple[str, ...] = ()
    removed_columns: tuple[str, ...] = ()
    retyped_columns: tuple[tuple[str, str], ...] = ()  # each with its new unit, or "text"
    added_keys: tuple[Key, ...] = ()
    removed_keys: tuple[Key, ...] = ()
    unreported_keys: tuple[Key, ...] = ()  # series that had the last old actual and lack the last new one
    changed_attributes: tuple[tuple[str, tuple[Key, ...]], ...] = ()  # each with the series whose value changed
    notes: tuple[str, ...] = ()  # the import notes that the old source did not have


def compare_sources(old: PanelData, new: PanelData, response_names: Collection[str] = ()) -> SourceChanges:
    """`response_names` are the columns that hold actuals. If none is in the source, the data decides."""
    frequency, series_count = Frequency.from_name(new.frequency), max(len(new.keys), 1)
    # A note on the number of series would repeat `added_keys` and `removed_keys`.
    notes = tuple(note for note in new.notes if note not in old.notes and "series, told apart by" not in note)
    if (Frequency.from_name(old.frequency), old.key_names) != (frequency, new.key_names):
        return SourceChanges(new.name, frequency, series_count, is_restructured=True, notes=notes)
    changed_attributes = _compare_attributes(old, new)
    if (old.times, old.columns, old.keys, old.bounds) == (new.times, new.columns, new.keys, new.bounds):
        return SourceChanges(new.name, frequency, series_count, changed_attributes=changed_attributes, notes=notes)
    old_types, new_types = ({column.name: _get_type(column) for column in source.columns} for source in (old, new))
    old_keys, new_keys = set(old.keys), set(new.keys)
    comparison = _CellComparison(old, new, [name for name in new_types if new_types[name] == old_types.get(name)])
    actual_names = comparison.find_actual_columns(response_names)
    return SourceChanges(
        new.name,
        frequency,
        series_count,
        values=comparison.classify_changes(actual_names),
        removed_periods=tuple(_to_index(old, np.setdiff1d(_get_times(old), _get_times(new)))),
        added_columns=tuple(name for name in new_types if name not in old_types),
        removed_columns=tuple(name for name in old_types if name not in new_types),
        retyped_columns=tuple((name, kind) for name, kind in new_types.items() if old_types.get(name, kind) != kind),
        added_keys=tuple(key for key in new.keys if key not in old_keys),
        removed_keys=tuple(key for key in old.keys if key not in new_keys),
        unreported_keys=comparison.find_unreported_keys(actual_names),
        changed_attributes=changed_attributes,
        notes=notes,
    )


def _compare_attributes(old: PanelData, new: PanelData) -> tuple[tuple[str, tuple[Key, ...]], ...]:
    old_values = {
        (name, key): value for name, values in old.attributes for key, value in zip(old.keys, values, strict=False)
    }
    changed_keys = {
        name: tuple(
            key for key, value in zip(new.keys, values, strict=False) if old_values.get((name, key), value) != value
        )
        for name, values in new.attributes
    }
    return tuple((name, keys) for name, keys in changed_keys.items() if keys)


def _get_type(column: StoredColumn) -> str:
    return column.unit if column.levels is None else "text"


def _get_times(source: PanelData) -> np.ndarray:
    return np.frombuffer(source.times, "<i8")


def _to_index(source: PanelData, times: np.ndarray) -> pd.DatetimeIndex:
    return source.localize_times(times.view("M8[us]"))


class _CellComparison:
    """The columns `names` of both sources, aligned on the union of their rows. Removed series are excluded."""

    def __init__(self, old: PanelData, new: PanelData, names: list[str]) -> None:
        self._new, self._keys = new, new.keys or ((),)
        key_numbers = {key: series_index for series_index, key in enumerate(self._keys)}
        old_series, new_series = (
            np.repeat([key_numbers.get(key, -1) for key in source.keys or [()]], np.diff(source.bounds))
            for source in (old, new)
        )
        distinct_times, time_ranks = np.unique(np.concatenate([_get_times(old), _get_times(new)]), return_inverse=True)
        row_ids = np.concatenate([old_series, new_series]) * len(distinct_times) + time_ranks
        old_ids, new_ids = np.split(row_ids, [len(old_series)])
        distinct_ids = np.unique(row_ids[row_ids >= 0])
        self._series, self._times = (
            distinct_ids // len(distinct_times),
            distinct_times[distinct_ids % len(distinct_times)],
        )
        old_rows, new_rows = np.full((2, len(distinct_ids)), -1)
        for rows, ids in ((old_rows, old_ids), (new_rows, new_ids)):
            rows[np.searchsorted(distinct_ids, ids[ids >= 0])] = np.flatnonzero(ids >= 0)
        self._old_values, self._new_values = (
            {
                column.name: pd.api.extensions.take(np.asarray(column.decode_rows(slice(None))), rows, allow_fill=True)
                for column in source.columns
                if column.name in names
            }
            for source, rows in ((old, old_rows), (new, new_rows))
        )
        self._old_start = int(_get_times(old).min())
        self._is_old_series = np.isin(self._series, old_series)
        self._old_ends, self._new_ends = (
            {name: int(self._times[pd.notna(values[name])].max(initial=_BEFORE_ALL_TIMES)) for name in names}
            for values in (self._old_values, self._new_values)
        )

    def find_actual_columns(self, response_names: Collection[str]) -> list[str]:
        """Return the responses, or else the numeric columns that end first, and all columns with the same end."""
        ends = self._new_ends
        reference_ends = {ends[name] for name in response_names if name in ends}
        if not reference_ends:
            number_ends = [end for name, end in ends.items() if self._new_values[name].dtype != object]
            reference_ends = set(sorted(number_ends)[:1])
        return [name for name, end in ends.items() if end in reference_ends]

    def classify_changes(self, actual_names: list[str]) -> dict[str, ValueChanges]:
        last_actual = max((self._old_ends[name] for name in actual_names), default=int(self._times.max()))
        is_future, is_earlier = self._times > last_actual, self._times < self._old_start
        is_remaining_period = np.isin(self._times, _get_times(self._new))
        masks_by_kind: dict[str, dict[str, np.ndarray]] = {}
        for name, new_values in self._new_values.items():
            old_values = self._old_values[name]
            had_value, has_value = pd.notna(old_values), pd.notna(new_values)
            is_added, is_later = has_value & ~had_value, self._times > self._old_ends[name]
            is_changed = had_value & has_value & ~_are_equal(old_values, new_values)
            for kind, mask in {
                "actuals" if name in actual_names else "extended": is_added & is_later,
                "earlier": is_added & ~is_later & is_earlier & self._is_old_series,
                "filled": is_added & ~is_later & ~is_earlier & self._is_old_series,
                "revised": is_changed & ~is_future,
                "replanned": is_changed & is_future,
                "removed": had_value & ~has_value & is_remaining_period,
            }.items():
                if mask.any():
                    masks_by_kind.setdefault(kind, {})[name] = mask
        return {kind: self._summarize_cells(masks) for kind, masks in masks_by_kind.items()}

    def _summarize_cells(self, masks: dict[str, np.ndarray]) -> ValueChanges:
        row_mask = np.logical_or.reduce(list(masks.values()))
        name, mask = next(iter(masks.items()))
        row = int(np.argmax(np.where(mask, self._times, _BEFORE_ALL_TIMES)))
        old_value, new_value = (
            None if pd.isna(values[name][row]) else values[name][row] for values in (self._old_values, self._new_values)
        )
        time = _to_index(self._new, self._times[row : row + 1])[0]
        unit = next(column.unit for column in self._new.columns if column.name == name)
        return ValueChanges(
            sum(int(column_mask.sum()) for column_mask in masks.values()),
            tuple(masks),
            _to_index(self._new, np.unique(self._times[row_mask])),
            len(np.unique(self._series[row_mask])),
            CellChange(self._keys[self._series[row]], name, time, old_value, new_value, unit),
        )

    def find_unreported_keys(self, actual_names: list[str]) -> tuple[Key, ...]:
        name = next((name for name in actual_names if self._new_ends[name] > self._old_ends[name]), None)
        if name is None:
            return ()
        old_series = self._series[pd.notna(self._old_values[name]) & (self._times == self._old_ends[name])]
        new_series = self._series[pd.notna(self._new_values[name]) & (self._times == self._new_ends[name])]
        return tuple(self._keys[series_index] for series_index in np.setdiff1d(old_series, new_series))


def _are_equal(old_values: np.ndarray, new_values: np.ndarray) -> np.ndarray:
    """Compare with a tolerance for rounding, as when the same rows are summed in another order."""
    if old_values.dtype == object:
        return np.asarray(old_values == new_values)
    return np.isclose(old_values, new_values, rtol=1e-12, atol=0)
