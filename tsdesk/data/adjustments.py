"""User changes to imported data, which are reapplied after a reload."""

from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd

from tsdesk.data.aggregation import downsample_dataset
from tsdesk.data.column_values import to_categorical
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency
from tsdesk.data.import_options import AggregationMethod
from tsdesk.errors import Error


class Correction(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A replacement `value` for one cell. None excludes the cell."""

    column: str
    period: str
    value: float | str | None
    key: tuple[str, ...] = ()
    frequency: str | None = None  # the coarser frequency it was made at, if any


class Adjustments(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    key: tuple[str, ...] = ()  # one of PanelData.keys; empty means the first
    start: str | None = None
    end: str | None = None
    frequency: str | None = None  # a coarser frequency than the file's
    summaries: tuple[tuple[str, AggregationMethod], ...] = ()  # the aggregation method by column name
    corrections: tuple[Correction, ...] = ()
    categories: tuple[str, ...] = ()  # number columns treated as categories
    known: tuple[str, ...] = ()  # predictors known in advance


def apply_adjustments(data: Dataset, adjustments: Adjustments, key: tuple[str, ...]) -> Dataset:
    """Apply `adjustments` to the series `key`, ignoring those for columns or periods that `data` no longer has."""
    corrections = [correction for correction in adjustments.corrections if correction.key == key]
    uncorrected_data = data
    data = _apply_corrections(data, [correction for correction in corrections if correction.frequency is None])
    target = Frequency.from_name(adjustments.frequency) if adjustments.frequency else data.frequency
    target = target.replace_calendar(data.frequency.calendar or target.calendar)
    if target != data.frequency:
        data = downsample_dataset(data, target, dict(adjustments.summaries), uncorrected_data=uncorrected_data)
        data = _apply_corrections(
            data, [correction for correction in corrections if correction.frequency == str(target)]
        )
    if adjustments.start or adjustments.end:
        data = _restrict_date_range(data, adjustments.start, adjustments.end)
    if names := [name for name in adjustments.categories if name in data.frame]:
        data = data.replace_frame(
            data.frame.assign(**{name: to_categorical(data.frame[name].values) for name in names})
        )
    known_predictors = frozenset(name for name in adjustments.known if name in data.frame)
    return replace(data, known_predictors=known_predictors) if known_predictors else data


def _apply_corrections(data: Dataset, corrections: list[Correction]) -> Dataset:
    if not corrections:
        return data
    columns = {c.column: data.frame[c.column].values.copy() for c in corrections if c.column in data.frame}
    for correction, row_index in zip(corrections, data.get_row_indices([c.period for c in corrections]), strict=True):
        values, value = columns.get(correction.column), correction.value
        if values is None or not 0 <= row_index < len(values):
            continue
        if isinstance(values, pd.Categorical):
            if isinstance(value, float):
                continue
            if value is not None and value not in values.categories:
                values = columns[correction.column] = values.set_categories(sorted([*values.categories, value]))
        elif isinstance(value, str):
            continue
        values[row_index] = np.nan if value is None else value
    return data.replace_frame(data.frame.assign(**columns))


def _restrict_date_range(data: Dataset, start: str | None, end: str | None) -> Dataset:
    start_index = max(data.get_row_index(start), 0) if start else 0
    stop_index = max(data.get_last_row_index(end) + 1, 0) if end else None
    frame = data.frame.iloc[start_index:stop_index]
    if frame.empty:
        raise Error(f"No data lies in that date range. The data runs from {data.span}.")
    return data.replace_frame(frame)
