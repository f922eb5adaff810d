"""Key columns, such as store and product, that identify the series in a long table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.data import limits
from tsdesk.data.column_values import ColumnValues, to_categorical
from tsdesk.data.parsing.date_fields import Int64Array
from tsdesk.data.parsing.keywords import deduplicate_names, is_identifier_header
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.importers.records import Records
from tsdesk.importers.values import match_key_value

Key = tuple[str, ...]


def resolve_column_name(records: Records, name: str) -> str:
    matches = [column_name for column_name in records.columns if column_name.casefold() == name.strip().casefold()]
    if not matches:
        raise Error(
            f'There is no column "{name}" to tell series apart by. The columns are {format_list(records.columns, 8)}.'
        )
    return name if name in matches else matches[0]


def filter_by_key(records: Records, key: tuple[tuple[str, str], ...]) -> Records:
    """Return the rows that match each (column name, value) pair of `key`, without those columns."""
    for name, requested_value in key:
        name = resolve_column_name(records, name)
        row_mask = match_key_value(records.columns[name], requested_value)
        if not row_mask.any():
            levels = to_categorical(records.columns[name]).remove_unused_categories().categories
            raise Error(f'No rows have "{requested_value}" as their {name}. There are {format_list(levels, 8)}.')
        records = records[row_mask].drop_columns([name])
    return records


def _split_groups(groups: Int64Array, values: ColumnValues) -> tuple[Int64Array, int]:
    """Split `groups` by `values`. Return each row's new group index, and the group count."""
    codes = to_categorical(values).codes.astype(np.int64) + 1
    pairs = groups * (codes.max() + 1) + codes
    if pairs.max() > 8 * len(pairs):
        new_groups, distinct_pairs = pd.factorize(pairs, sort=True)
        return new_groups, len(distinct_pairs)
    is_present = np.zeros(pairs.max() + 1, bool)
    is_present[pairs] = True
    group_indices = np.cumsum(is_present) - 1
    return group_indices[pairs], int(group_indices[-1]) + 1


def forward_fill_labels(records: Records) -> Records:
    """Forward fill each label column that has one value per block of rows, if it identifies the blocks."""
    time_groups, distinct_times = pd.factorize(records.times)
    columns = dict(records.columns)
    for name, values in records.columns.items() if len(distinct_times) < 0.7 * len(records) else ():
        observed_mask = np.asarray(pd.notna(values))
        if not observed_mask[0] or not 1 < observed_mask.sum() <= len(observed_mask) / 3:
            continue
        filled = values[np.maximum.accumulate(np.where(observed_mask, np.arange(len(observed_mask)), 0))]
        is_restart = np.sign(np.diff(records.times)) == -np.sign(np.median(np.diff(records.times)))
        if (
            _is_key_candidate(filled)
            and is_restart[observed_mask[1:]].mean() > 0.8
            and _split_groups(time_groups, filled)[1] > 1.5 * len(distinct_times)
        ):
            columns[name] = filled
    return replace(records, columns=columns)


def infer_key_columns(records: Records) -> list[str]:
    """Return a minimal set of columns that gives each series one row per time, or an empty list."""
    time_groups, distinct_times = pd.factorize(records.times)
    row_count, group_count = len(records), len(distinct_times)
    numeric_names = list(records.numbers)
    candidates = [
        name for name, values in records.columns.items() if _is_key_candidate(values) and [name] != numeric_names
    ]
    # Text and identifiers take priority over numeric columns, which can separate rows by chance.
    preferred_names = [name for name in candidates if name not in numeric_names or is_identifier_header(name)]
    keys: list[str] = []
    series, selected_series_count = np.zeros(row_count, np.int64), 1
    while group_count < row_count:
        scores: list[tuple[int, int, tuple[bool, int], str]] = []
        for name in sorted(set(candidates[:40]) - set(keys), key=lambda name: name not in preferred_names):
            if name not in preferred_names and scores and max(scores)[1] == row_count:
                break
            split_count, series_count = (
                _split_groups(time_groups, records.columns[name])[1],
                _split_groups(series, records.columns[name])[1],
            )
            coverage = split_count / (series_count * len(distinct_times))
            max_series_count = row_count if len(distinct_times) == 1 and name in preferred_names else row_count / 2
            if (
                split_count > group_count
                and coverage >= (0.1 if name in preferred_names else 0.4)
                and series_count <= max_series_count
            ):
                scores.append(
                    (
                        round(coverage * 5) + 2 * (name in preferred_names),
                        split_count,
                        (_has_name_levels(records.columns[name]), -candidates.index(name)),
                        name,
                    )
                )
        if not scores or (keys and group_count > 0.98 * row_count and max(scores)[3] not in preferred_names):
            break
        keys.append(max(scores)[3])
        time_groups, group_count = _split_groups(time_groups, records.columns[keys[-1]])
        series, selected_series_count = _split_groups(series, records.columns[keys[-1]])
    repeated_count = row_count - len(distinct_times)
    is_sufficient = row_count - group_count <= 0.05 * repeated_count and (
        repeated_count >= 0.15 * row_count or (repeated_count > 5 and selected_series_count < 4)
    )
    return _drop_redundant_keys(records, keys, group_count) if is_sufficient else []


def _has_name_levels(values: ColumnValues) -> bool:
    """Return whether the levels are names, which are preferred to codes as keys."""
    return isinstance(values, pd.Categorical) and any(char.islower() for char in values.categories[-1])


def _is_key_candidate(values: ColumnValues) -> bool:
    if isinstance(values, pd.Categorical):
        return len(values.categories) > 1
    return bool((values == np.floor(values)).all())


def _drop_redundant_keys(records: Records, keys: list[str], group_count: int) -> list[str]:
    """Drop a key, such as region, that is determined by a later one, such as store."""
    for name in keys[:-1]:
        groups, remaining_count = pd.factorize(records.times)[0], 0
        for other in keys:
            if other != name:
                groups, remaining_count = _split_groups(groups, records.columns[other])
        if remaining_count == group_count:
            keys = [other for other in keys if other != name]
    return [name for name in records.columns if name in keys]


def assign_series_indices(records: Records, names: list[str]) -> tuple[Int64Array, list[Key]]:
    """Return each row's series index, and the sorted keys."""
    series = np.zeros(len(records), np.int64)
    for name in names:
        series = _split_groups(series, records.columns[name])[0]
    if not names:
        return series, []
    first_rows = np.unique(series, return_index=True)[1]
    columns = [to_categorical(records.columns[name][first_rows]) for name in names]
    texts = [["(blank)" if pd.isna(text) else text for text in column] for column in columns]
    return series, list(zip(*texts, strict=True))


def collect_attributes(records: Records, series: Int64Array) -> dict[str, list[str]]:
    """Return the text columns that are constant within each series, such as a product's category.

    Each maps to its value by series index, with "" for a missing value.
    """
    sample_rows = np.zeros(int(series.max()) + 1, np.int64)
    sample_rows[series] = np.arange(len(series))
    attributes = {}
    for name, values in records.columns.items():
        if isinstance(values, pd.Categorical) and ((codes := values.codes[sample_rows])[series] == values.codes).all():
            attributes[name] = np.append(values.categories.to_numpy(object), "")[codes].tolist()
    return attributes


def pivot_series_to_columns(records: Records, series: Int64Array, keys: list[Key]) -> Records:
    """Return records with one column for each series and measure."""
    times, rows = np.unique(records.times, return_inverse=True)
    limits.validate_sheet_size("With a column for each series, the table", len(times), len(keys) * len(records.columns))
    row_indices = np.full((len(keys), len(times)), -1)
    row_indices[series, rows] = np.arange(len(records))
    names, columns = [], []
    for key, series_rows in zip(keys, row_indices, strict=True):
        for name, values in records.columns.items():
            names.append(" ".join(key if len(records.columns) == 1 else (*key, name)))
            columns.append(pd.api.extensions.take(values, series_rows, allow_fill=True))
    names = deduplicate_names(names)
    measures = zip(names, list(records.columns) * len(keys), strict=True)
    units = {name: records.units[measure] for name, measure in measures if measure in records.units}
    return replace(records, times=times, columns=dict(zip(names, columns, strict=True)), utc_offsets=None, units=units)
