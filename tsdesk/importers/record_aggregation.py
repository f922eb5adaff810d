"""The `aggregate` and `absent_rows` import options. Records are sorted by series, then by time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.data import limits
from tsdesk.data.aggregation import (
    AGGREGATION_LABELS,
    aggregate_column,
    aggregate_groups,
    build_aggregation_notes,
    get_default_aggregation,
)
from tsdesk.data.column_values import ColumnValues
from tsdesk.data.frequency import Frequency
from tsdesk.data.frequency_inference import Spacing, to_epoch_seconds
from tsdesk.data.import_options import AggregationMethod, ImportOptions
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array
from tsdesk.data.parsing.keywords import deduplicate_names, is_identifier_header, is_only_total
from tsdesk.data.period_grid import build_period_grid
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.ledger import find_truncated_periods, insert_zero_rows, is_ledger, omits_zeros
from tsdesk.importers.records import Records


def fill_absent_rows(
    records: Records,
    series: Int64Array,
    spacing: Spacing,
    frequency: Frequency,
    options: ImportOptions,
    import_log: ImportLog,
) -> tuple[Records, Int64Array]:
    """Apply `absent_rows` to records that have at most one row per period. Prices and rates stay missing."""
    if options.absent_rows != "zero":
        if spacing.coverage < 1 or len(records) < spacing.time_count * (int(series.max()) + 1):
            import_log.inferred_options["absent_rows"] = "gap"
        return records, series
    import_log.add_note(f"A {frequency.noun} with no rows counts as zero.")
    summed_names = [
        name for name in records.numbers if get_default_aggregation(name, records.units.get(name, "number")) == "sum"
    ] or list(records.numbers)
    return insert_zero_rows(records, series, frequency, summed_names)


def aggregate_records(
    original: Records,
    aligned: Records,
    series: Int64Array,
    repeated_mask: np.ndarray,
    spacing: Spacing,
    frequency: Frequency,
    options: ImportOptions,
    import_log: ImportLog,
) -> tuple[Records, Int64Array]:
    """Aggregate to one row per series and period. `aligned` is `original` with each time at its period's start."""
    method = options.aggregate
    assert method is not None
    if not (detail_mask := _find_detail_rows(aligned, repeated_mask)).all():
        import_log.add_note("Left out the rows marked as totals, so that nothing counts twice.")
        original, aligned, series = original[detail_mask], aligned[detail_mask], series[detail_mask]
    result, result_series = _combine_rows(aligned, series, method)
    import_log.add_note(f"Took the {AGGREGATION_LABELS[method].lower()} of the rows in each {frequency.noun}.")
    if dropped_names := [name for name in aligned.columns if name not in result.columns]:
        import_log.add_note(f"Left out {format_list(dropped_names)}, which cannot be combined.")
    is_finer = spacing.is_regular and spacing.frequency.seconds < frequency.seconds
    if options.absent_rows:
        has_events = options.absent_rows == "zero" or not spacing.is_regular or not aligned.numbers
    else:
        has_events = is_ledger(original, series, spacing) or (is_finer and omits_zeros(original, series, spacing))
    import_log.inferred_options["absent_rows"] = "zero" if has_events and method == "sum" else "gap"
    readings = (
        replace(original.drop_columns(dropped_names), times=spacing.get_period_starts(original.times))
        if is_finer
        else aligned
    )
    if has_events and is_finer and spacing.frequency.seconds > 2 * SECONDS_PER_DAY:
        # Rows dated by week or month cover that whole period, so they are shared and truncated like readings.
        combined, combined_series = _combine_rows(readings, series, method)
        if method == "sum":
            combined, combined_series = _complete_ledger_sums(
                combined, combined_series, readings, series, spacing.frequency, options, import_log
            )
        return _aggregate_readings(combined, combined_series, spacing.frequency, frequency, method, import_log)
    if has_events:
        if method == "sum":
            result, result_series = _complete_ledger_sums(
                result, result_series, aligned, series, frequency, options, import_log
            )
        if is_finer or not spacing.is_regular:
            return _drop_truncated_periods(original, result, result_series, frequency, import_log)
        return result, result_series
    if not is_finer:
        _log_repeated_periods(aligned, series, frequency, import_log)
        return (
            _mask_partial_sums(result, result_series, aligned, series, frequency, import_log)
            if method == "sum"
            else result
        ), result_series
    return _aggregate_readings(readings, series, spacing.frequency, frequency, method, import_log)


def _find_detail_rows(records: Records, repeated_mask: np.ndarray) -> np.ndarray:
    """Return a mask that excludes the rows labelled "Total" in groups that also have other rows."""
    total_mask = np.zeros(len(records), bool)
    for values in records.columns.values():
        if isinstance(values, pd.Categorical) and len(values.categories) < 1000:
            total_mask |= values.isin([level for level in values.categories if is_only_total(level)])
    if not total_mask.any():
        return ~total_mask
    groups = np.cumsum(~repeated_mask)
    return ~total_mask | ~np.isin(groups, groups[~total_mask])


def _find_group_starts(records: Records, series: Int64Array) -> np.ndarray:
    """Return a mask of the first row of each series and time."""
    return np.append(True, (np.diff(records.times) != 0) | (np.diff(series) != 0))


def _combine_rows(records: Records, series: Int64Array, method: AggregationMethod) -> tuple[Records, Int64Array]:
    """Aggregate to one row per series and time, dropping identifiers and text that varies."""
    start_mask = _find_group_starts(records, series)
    if start_mask.all():
        return records, series
    groups = np.cumsum(start_mask) - 1
    columns: dict[str, ColumnValues] = {}
    for name, values in records.columns.items():
        if not is_identifier_header(name) and (combined := aggregate_groups(values, groups, method)) is not None:
            columns[name] = combined
    return replace(records[start_mask], columns=columns), series[start_mask]


def _log_repeated_periods(records: Records, series: Int64Array, frequency: Frequency, import_log: ImportLog) -> None:
    """Name occasional repeats, so that a reload reports new ones that a saved `aggregate` resolves."""
    repeated_mask = ~_find_group_starts(records, series)
    if 0 < np.mean(repeated_mask) < 0.2:
        periods = frequency.format_labels(records[repeated_mask].to_index().unique().sort_values()[::-1])
        import_log.add_note(f"Combined several rows for {format_list(periods)}.")


def _mask_partial_sums(
    sums: Records,
    sum_series: Int64Array,
    records: Records,
    series: Int64Array,
    frequency: Frequency,
    import_log: ImportLog,
) -> Records:
    """Set a sum to missing if it has fewer values than usual, as when one of three shops has not reported.

    A lasting change in the count, such as a shop that opens or closes, is not a missing value.
    """
    if len(sums) == len(records):
        return sums
    starts = np.flatnonzero(_find_group_starts(records, series))
    columns = dict(sums.columns)
    for name, values in sums.numbers.items():
        counts = pd.Series(np.add.reduceat(~np.isnan(records.numbers[name]), starts, dtype=np.int64))
        positive_counts = counts.where(counts > 0)
        by_series = positive_counts.groupby(sum_series)
        later_max = positive_counts[::-1].groupby(sum_series[::-1]).cummax()[::-1]
        is_last = by_series.shift(-1).isna()
        reference = np.minimum(by_series.cummax(), later_max).where(~is_last, by_series.shift(1))
        partial_mask = (positive_counts < np.minimum(reference, by_series.transform("median"))).to_numpy()
        if partial_mask.any():
            columns[name] = np.where(partial_mask, np.nan, values)
            periods = format_list(frequency.format_labels(sums[partial_mask].to_index().unique()))
            import_log.add_note(f"{name}: Some of the rows to add up are missing in {periods}, so the sum is missing.")
    return replace(sums, columns=columns)


def _complete_ledger_sums(
    sums: Records,
    sum_series: Int64Array,
    records: Records,
    series: Int64Array,
    frequency: Frequency,
    options: ImportOptions,
    import_log: ImportLog,
) -> tuple[Records, Int64Array]:
    """Add the Count column, and a row of zeros for each period with no transaction."""
    counts = np.bincount(np.cumsum(_find_group_starts(records, series)) - 1).astype(float)
    columns = {
        name: np.nan_to_num(values) if isinstance(values, np.ndarray) else values
        for name, values in sums.columns.items()
    }
    sums = replace(sums, columns=columns | {deduplicate_names([*columns, "Count"])[-1]: counts})
    if options.absent_rows == "gap":
        return sums, sum_series
    import_log.add_note("Read the rows as transactions: a time with no rows counts as zero.")
    return insert_zero_rows(sums, sum_series, frequency, list(sums.numbers))


def _drop_truncated_periods(
    ledger: Records, result: Records, series: Int64Array, frequency: Frequency, import_log: ImportLog
) -> tuple[Records, Int64Array]:
    truncated_mask = np.isin(result.times, find_truncated_periods(ledger, result.to_index(), frequency))
    if truncated_mask.all():
        raise _build_incomplete_error(frequency)
    if truncated_mask.any():
        periods = format_list(frequency.format_labels(result[truncated_mask].to_index().unique()))
        import_log.add_note(f"Left out {periods}: the data covers only part of the {frequency.noun}.")
    return result[~truncated_mask], series[~truncated_mask]


def _aggregate_readings(
    records: Records,
    series: Int64Array,
    frequency: Frequency,
    target: Frequency,
    method: AggregationMethod,
    import_log: ImportLog,
) -> tuple[Records, Int64Array]:
    """Aggregate readings at `frequency` to the coarser `target`."""
    readings, reading_series = _combine_rows(records, series, method)
    if method == "sum":
        readings = _mask_partial_sums(readings, reading_series, records, series, frequency, import_log)
    index = readings.to_index()
    steps = frequency.count_steps(index.min(), index)
    series_numbers, ranks = np.unique(reading_series, return_inverse=True)
    shape = len(series_numbers), int(steps.max()) + 1
    if shape[0] * shape[1] > limits.MAX_CELLS:
        raise Error(
            f"{shape[0]:,} series of {shape[1]:,} {frequency.noun}s exceed the limit of {limits.MAX_CELLS:,} cells. "
            "Look for a mistyped date, or read fewer series."
        )
    grid = build_period_grid(
        frequency, index.min(), shape[1], target, " ".join(import_log.inferred_options.get("time", ()))
    )
    period_count = len(grid.index)
    groups = grid.row_groups[grid.data_rows][steps] + ranks * period_count
    columns: dict[str, ColumnValues] = {}
    results = {}
    for name, values in readings.columns.items():
        if isinstance(values, np.ndarray):
            table = np.full(shape, np.nan)
            table[ranks, steps] = values
            results[name, method] = aggregate_column(table, grid, method)
            columns[name] = results[name, method].values.ravel()
        elif (combined := aggregate_groups(values, groups, method)) is not None:
            positions = pd.Index(np.unique(groups)).get_indexer(np.arange(shape[0] * period_count))
            columns[name] = pd.api.extensions.take(combined, positions, allow_fill=True)
    for note in build_aggregation_notes(results, grid):
        import_log.add_note(note)
    valid_mask = np.zeros(shape[0] * period_count, bool)
    for result in results.values():
        valid_mask |= ~np.isnan(result.values.ravel())
    if not valid_mask.any():
        raise _build_incomplete_error(target)
    times = np.tile(to_epoch_seconds(grid.index), shape[0])
    zone = readings.time_zone if target.unit == "second" else None
    aggregated = replace(readings, times=times, columns=columns, utc_offsets=None, time_zone=zone)
    return aggregated[valid_mask], np.repeat(series_numbers, period_count)[valid_mask]


def _build_incomplete_error(frequency: Frequency) -> Error:
    return Error(f'The data covers no whole {frequency.noun}. Choose a finer frequency than "{frequency}".')
