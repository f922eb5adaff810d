"""Validation of the horizon, and alignment of user-supplied future predictor values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_count, format_list
from tsdesk.formula.name_matching import match_name
from tsdesk.importers.future.alignment import align_future_table
from tsdesk.importers.future.table import FutureTable, build_future_table

MAX_HORIZON = 20_000

PredictorValues = Mapping[str, np.ndarray]


def validate_horizon(horizon: int) -> int:
    if not (isinstance(horizon, Real) and 1 <= horizon <= MAX_HORIZON and horizon == int(horizon)):
        raise Error(f"The horizon is {horizon!r}. Give a whole number of periods from 1 to {MAX_HORIZON:,}.")
    return int(horizon)


def align_future_values(
    future: pd.DataFrame | PredictorValues, required_steps: Mapping[str, int], index: pd.DatetimeIndex, data: Dataset
) -> dict[str, np.ndarray]:
    """Return each required column, matched by name, with one value or NaN for each period of `index`."""
    column_names = [name for name, step_count in required_steps.items() if step_count]
    if not column_names:
        return {}
    if isinstance(future, pd.Series):
        future = future.to_frame()
    if not isinstance(future, pd.DataFrame | Mapping):
        raise Error(f"Give the future values as a DataFrame with a column for {format_list(column_names)}.")
    values: dict[str, np.ndarray] = {}
    if isinstance(future, pd.DataFrame):
        values = _align_frame(future, column_names, index, data)
    else:
        # A key that is not a column of the data may hold the dates.
        other_columns = {
            key: column for key, column in future.items() if match_name(str(key), data.frame.columns) is None
        }
        for key, column in future.items():
            if (name := match_name(str(key), data.frame.columns)) in column_names and (
                key == name or name not in future
            ):
                values |= _align_column(name, column, other_columns, index, data)
    if missing_names := [name for name in column_names if name not in values]:
        periods = format_count(max(required_steps[name] for name in missing_names), data.frequency.noun)
        raise Error(
            f"The forecast needs future values of {format_list(missing_names)} for {periods} from "
            f"{data.frequency.format_label(index[0])}. Give a column for each, one row a period."
        )
    return {name: values[name] for name in column_names}


def match_column_names(table: FutureTable, data: Dataset, required_names: Sequence[str]) -> FutureTable:
    """Return `table` with its columns spelt as in `data`. Raise Error if one of `required_names` occurs twice."""
    frame = table.frame
    data_names = dict.fromkeys([*data.frame.columns, str(data.frame.index.name)])
    matches = {name: match_name(str(name), data_names) for name in frame.columns if name not in data_names}
    new_names = {name: data_name for name, data_name in matches.items() if data_name and data_name not in frame}
    frame = frame.rename(columns=new_names)
    if duplicate_names := [name for name in frame.columns[frame.columns.duplicated()] if name in required_names]:
        raise Error(f"The future values have two columns named {duplicate_names[0]}. Keep one of them.")
    return replace(table, frame=frame, units={new_names.get(name, name): unit for name, unit in table.units.items()})


def _align_column(
    name: str, column: np.ndarray, other_columns: PredictorValues, index: pd.DatetimeIndex, data: Dataset
) -> dict[str, np.ndarray]:
    """Align one value of a dict: a Series with an index, a sequence, or a scalar for every period."""
    if isinstance(column, pd.Series) and not isinstance(column.index, pd.RangeIndex):
        return _align_frame(column.to_frame(name), [name], index, data)
    values = np.asarray(column)
    if not values.size:
        return {}
    parallel_columns = {key: pd.Index(other).array for key, other in other_columns.items() if np.ndim(other) == 1}
    is_parsed = values.dtype.kind in "biuf" or isinstance(data.frame[name].dtype, pd.CategoricalDtype)
    if values.ndim > 1 or (is_parsed and not parallel_columns):
        return {name: _pad_values(values, len(index))}
    if not values.ndim:
        values = np.full(max(map(len, parallel_columns.values()), default=len(index)), values)
    columns = {key: pd.Series(other) for key, other in (parallel_columns | {name: values}).items()}
    return _align_frame(pd.DataFrame(columns), [name], index, data)


def _align_frame(
    frame: pd.DataFrame, column_names: Sequence[str], index: pd.DatetimeIndex, data: Dataset
) -> dict[str, np.ndarray]:
    frame = match_column_names(FutureTable(frame), data, column_names).frame
    present_names = [name for name in column_names if name in frame and len(frame)]
    if not present_names:
        return {}
    is_aligned = frame.index[: len(index)].equals(index[: len(frame)])
    first_row = int(data.frequency.count_steps(data.start, index[:1])[0])
    # The data's own future rows, which every backtest origin passes, need no date parsing.
    if is_aligned and len(frame) <= len(index) and frame.columns.isin(data.frame.columns).all():
        table = FutureTable(frame)
    else:
        table = build_future_table(frame, data, first_row)
    aligned_frame = align_future_table(table, present_names, data, first_row).frame.reindex(range(len(index)))
    return {name: aligned_frame[name].to_numpy() for name in present_names}


def _pad_values(values: np.ndarray, length: int) -> np.ndarray:
    if values.ndim == 0:
        return np.full(length, values)
    if len(values) >= length:
        return values[:length]
    padded = np.full(length, np.nan, dtype=float if values.dtype.kind in "iuf" else object)
    padded[: len(values)] = values
    return padded
