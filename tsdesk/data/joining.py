"""Predictors from a second table, matched by date."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.data import limits
from tsdesk.data.aggregation import downsample_dataset
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import BUSINESS_DAILY, DAILY, Frequency
from tsdesk.data.import_options import AggregationMethod
from tsdesk.data.parsing.keywords import deduplicate_names
from tsdesk.data.period_grid import get_period_offset
from tsdesk.errors import Error
from tsdesk.formatting import format_count, format_list


def needs_aggregation(joined_frequency: Frequency, target_frequency: Frequency) -> bool:
    return joined_frequency != target_frequency and {target_frequency, joined_frequency} != {DAILY, BUSINESS_DAILY}


def validate_join_frequency(name: str, joined_frequency: Frequency, target_frequency: Frequency) -> None:
    if joined_frequency != target_frequency and str(joined_frequency) == str(target_frequency):
        raise Error(f"{name} and the data have different fiscal years. Set the same fiscal year end for both.")
    if needs_aggregation(joined_frequency, target_frequency) and not joined_frequency.can_downsample_to(
        target_frequency
    ):
        raise Error(
            f"{name} is {joined_frequency}, and the data is {target_frequency}. It needs the same frequency, "
            f"or a finer one."
        )


def _match_frequency(other: Dataset, data: Dataset, methods: Mapping[str, AggregationMethod], name: str) -> Dataset:
    """Aggregate `other` to the periods of `data` if it is finer."""
    validate_join_frequency(name, other.frequency, data.frequency)
    if not needs_aggregation(other.frequency, data.frequency):
        return other
    if data.frequency == BUSINESS_DAILY:
        return downsample_dataset(other, DAILY, methods)
    return downsample_dataset(other, data.frequency, methods, get_first_period_start(data))


def _align_rows(other: Dataset, data: Dataset) -> pd.DataFrame:
    """Return the frame of `other`, indexed by the row indices of `data`."""
    target_frequency = data.frequency
    frame, index = other.frame, pd.DatetimeIndex(other.frame.index)
    if target_frequency == BUSINESS_DAILY:
        frame, index = frame[index.day_of_week < 5], index[index.day_of_week < 5]
    if data.start.tz is None:
        index = index.tz_localize(None)
    elif index.tz is None:
        index = index.tz_localize(data.start.tz, ambiguous=np.ones(len(index), bool), nonexistent="NaT")
        frame, index = frame[index.notna()], index.dropna()
    if target_frequency.unit == "day" and target_frequency.step > 1:
        # Weeks are matched to the one they overlap most.
        period_offset = get_first_period_start(other) - other.start
        index = index + period_offset + pd.Timedelta(days=target_frequency.step // 2)
    row_indices = pd.Index(target_frequency.count_steps(get_first_period_start(data), index))
    return frame.set_axis(row_indices)[~row_indices.duplicated()]


def get_first_period_start(data: Dataset) -> pd.Timestamp:
    """Return the start of the first period: six days before its date if the time column is named "Week ending"."""
    return data.start - get_period_offset(data.frequency, str(data.frame.index.name))


def join_predictors(
    data: Dataset, other: Dataset | None, columns: Mapping[str, AggregationMethod], name: str
) -> Dataset:
    """Join `columns` of `other` to `data`. Values past the end of `data` become future rows."""
    if other is None:
        return replace(data, notes=(*data.notes, f"{name} has nothing for this series."))
    predictors = replace(other, frame=other.frame[[column for column in columns if column in other.frame]], notes=())
    predictors = _match_frequency(predictors, data, columns, name)
    aligned_frame = _align_rows(predictors, data).dropna(how="all")
    row_count = max(len(data.frame), int(aligned_frame.index.max()) + 1 if len(aligned_frame) else 0)
    limits.validate_period_count(row_count, f"{data.frequency.format_label(data.start)} to the end of {name}")
    index = data.get_index(row_count)
    names = deduplicate_names([*data.frame.columns, *aligned_frame.columns])[data.frame.shape[1] :]
    units = {
        new_name: other.units[old_name]
        for old_name, new_name in zip(aligned_frame.columns, names, strict=True)
        if old_name in other.units
    }
    aligned_frame = aligned_frame.reindex(range(row_count)).set_axis(index).set_axis(names, axis=1)
    missing_row_count = int(aligned_frame.iloc[: len(data.frame)].isna().all(axis=1).sum())
    note = f"Joined {format_list(names) or 'nothing'} from {name}"
    note += (
        f", which has nothing for {format_count(missing_row_count, data.frequency.noun)}." if missing_row_count else "."
    )
    frame = pd.concat([data.frame.reindex(index), aligned_frame], axis=1)
    return replace(
        data,
        frame=frame,
        notes=(*data.notes, note, *(f"In {name}: {text}" for text in predictors.notes)),
        units={**data.units, **units},
    )
