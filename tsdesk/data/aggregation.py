"""Aggregation of rows into coarser periods. An incomplete period is scaled or missing, never treated as complete."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsdesk.data.column_values import ColumnValues
from tsdesk.data.coverage import Mask, compute_closed_mask, compute_seasonal_weights, compute_span_mask
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency
from tsdesk.data.import_options import AggregationMethod
from tsdesk.data.parsing.date_fields import Int64Array
from tsdesk.data.parsing.keywords import build_word_set, split_words
from tsdesk.data.period_grid import PeriodGrid, build_period_grid
from tsdesk.data.unit_types import PERCENT_UNITS, Unit
from tsdesk.errors import Error
from tsdesk.formatting import format_list

MIN_COVERAGE = 0.8  # the observed fraction of a period below which its value is missing
MIN_SPARSE_RUN_COUNT = 5

AGGREGATION_LABELS: dict[AggregationMethod, str] = {
    "sum": "Sum",
    "mean": "Average",
    "first": "First value",
    "last": "Last value",
    "max": "Maximum",
}
_LEVEL_WORDS = build_word_set(
    "price rate ratio index temperature temp average avg mean percent pct share margin yield humidity pressure "
    "speed open high low close balance stock level cpi preis prix precio"
)


def get_default_aggregation(name: str, unit: Unit) -> AggregationMethod:
    """Return "mean" for prices, rates and other levels, and "sum" for everything else."""
    return "mean" if unit in PERCENT_UNITS or "%" in name or not _LEVEL_WORDS.isdisjoint(split_words(name)) else "sum"


def aggregate_groups(values: ColumnValues, groups: Int64Array, method: AggregationMethod) -> ColumnValues | None:
    """Aggregate each run of equal `groups`. Return None if categories vary within a run, unless `method` is first or
    last.
    """
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    if not isinstance(values, pd.Categorical):
        return _reduce_groups(values, starts, method)
    codes = np.where(values.codes < 0, np.nan, values.codes)
    if method not in ("first", "last") and (np.fmax.reduceat(codes, starts) > np.fmin.reduceat(codes, starts)).any():
        return None
    reduced_codes = _reduce_groups(codes, starts, "last" if method == "last" else "first")
    return pd.Categorical.from_codes(np.nan_to_num(reduced_codes, nan=-1).astype(int), dtype=values.dtype)


def _reduce_groups(values: np.ndarray, starts: Int64Array, method: AggregationMethod) -> np.ndarray:
    """Reduce the groups that begin at `starts`, skipping NaN. A group with no observed value is NaN."""
    if method == "max":
        return np.fmax.reduceat(values, starts)
    observed_mask = ~np.isnan(values)
    counts = np.add.reduceat(observed_mask, starts, dtype=np.int64)
    if method in ("sum", "mean"):
        result = np.add.reduceat(np.where(observed_mask, values, 0), starts) / (
            np.maximum(counts, 1) if method == "mean" else 1
        )
    else:
        result = np.append(values[observed_mask], np.nan)[np.cumsum(counts) - (counts if method == "first" else 1)]
    return np.where(counts > 0, result, np.nan)


@dataclass(frozen=True)
class AggregatedColumn:
    """Arrays with one row per series and one column per target period."""

    values: np.ndarray
    truncated_mask: Mask  # missing, because the series starts or ends inside the period
    incomplete_mask: Mask  # missing, because too many of the period's rows are
    estimated_mask: Mask  # computed although some of the period's rows are missing
    has_closures: bool
    is_split: bool  # whether rows were shared between periods


def aggregate_column(
    values: np.ndarray, grid: PeriodGrid, method: AggregationMethod, uncorrected_values: np.ndarray | None = None
) -> AggregatedColumn:
    """Aggregate `values`, which has one row per series, over the periods of `grid`.

    Closures are inferred from `uncorrected_values` if given, so that an excluded value is not taken for a holiday.
    """
    values = _pad_rows(values, grid)
    observed_mask = ~np.isnan(values)

    source_mask = observed_mask if uncorrected_values is None else ~np.isnan(_pad_rows(uncorrected_values, grid))
    span_mask = compute_span_mask(observed_mask | source_mask)
    expected_mask = observed_mask | ~compute_closed_mask(source_mask, grid)
    missing_mask = expected_mask & ~observed_mask

    rows, groups, shares = grid.segment_rows, grid.segment_groups, grid.segment_shares
    is_split = grid.has_split_rows and method in ("sum", "mean")
    if grid.has_split_rows and not is_split:
        rows = np.flatnonzero((grid.row_groups >= 0) & (grid.row_groups < len(grid.index)))
        groups, shares = grid.row_groups[rows], np.ones(len(rows))
    shape = len(values), len(grid.index)
    bins = (groups + shape[1] * np.arange(shape[0])[:, None]).ravel()

    def sum_by_period(row_values: np.ndarray) -> np.ndarray:
        return np.bincount(bins, (row_values[:, rows] * shares).ravel(), shape[0] * shape[1]).reshape(shape)

    def reduce_by_period(row_values: np.ndarray) -> np.ndarray:
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        reduced = np.full(shape, np.nan)
        reduced.flat[bins[starts]] = _reduce_groups(row_values[:, rows].ravel(), starts, method)
        return reduced

    observed_counts, missing_counts = sum_by_period(observed_mask), sum_by_period(missing_mask)
    has_values = observed_counts > 0
    coverage = observed_counts / np.where(has_values, observed_counts + missing_counts, 1)
    outside_mask = missing_mask & ~span_mask
    if method == "sum":
        result = sum_by_period(np.where(observed_mask, values, 0))
        if (missing_mask & span_mask).any():
            weights = compute_seasonal_weights(values, grid)
            observed_weights = sum_by_period(weights * observed_mask)
            result *= 1 + sum_by_period(weights * missing_mask) / np.where(observed_weights > 0, observed_weights, 1)
    else:
        result = reduce_by_period(values)
    if method in ("first", "last"):
        # Only the rows between the chosen observation and its edge of the period matter.
        ranks = np.cumsum(expected_mask, axis=1)
        edge_ranks = reduce_by_period(np.where(expected_mask, ranks, np.nan))
        distances = np.abs(edge_ranks - reduce_by_period(np.where(observed_mask, ranks, np.nan)))
        coverage = 1 - distances / np.where(has_values, observed_counts + missing_counts, 1)
        has_started = np.logical_or.accumulate(observed_mask, axis=1)
        outside_mask &= has_started if method == "last" else ~has_started
    truncated_mask = has_values & (sum_by_period(outside_mask) > 0)
    incomplete_mask = has_values & ~truncated_mask & (coverage < MIN_COVERAGE - 1e-9)
    if method != "sum":
        incomplete_mask &= ~_is_sparse(observed_mask, missing_mask & span_mask)
    valid_mask = has_values & ~truncated_mask & ~incomplete_mask
    return AggregatedColumn(
        np.where(valid_mask, result, np.nan),
        truncated_mask,
        incomplete_mask,
        valid_mask & (coverage < 1),
        bool((span_mask & ~expected_mask).any()),
        is_split,
    )


def _pad_rows(values: np.ndarray, grid: PeriodGrid) -> np.ndarray:
    padded_values = np.full((len(values), len(grid.local_time)), np.nan)
    padded_values[:, grid.data_rows] = values
    return padded_values


def _is_sparse(observed_mask: Mask, missing_mask: Mask) -> Mask:
    """Return whether each series is sampled only occasionally, like a price that is recorded when it is checked."""
    run_counts = (missing_mask[:, 1:] & ~missing_mask[:, :-1]).sum(axis=1, keepdims=True)
    is_mostly_missing = missing_mask.sum(axis=1, keepdims=True) > observed_mask.sum(axis=1, keepdims=True)
    return np.asarray(is_mostly_missing & (run_counts >= MIN_SPARSE_RUN_COUNT))


def build_aggregation_notes(
    results: Mapping[tuple[str, AggregationMethod], AggregatedColumn], grid: PeriodGrid
) -> list[str]:
    """Build notes on incomplete periods from `results`, keyed by column name and method. Equal notes are merged."""
    unit, period = grid.frequency.noun, grid.target.noun
    names_by_note: dict[str, list[str]] = {}
    for (name, method), result in results.items():
        estimate = (
            f"Scaled up the sum for {{}}, to allow for missing {unit}s."
            if method == "sum"
            else f"Some {unit}s are missing in {{}}, so the rest were used."
        )
        for mask, template in (
            (result.truncated_mask, f"Left out {{}}: the data covers only part of the {period}."),
            (result.incomplete_mask, f"Left {{}} blank: over {1 - MIN_COVERAGE:.0%} of the {unit}s are missing."),
            (result.estimated_mask, estimate),
        ):
            if mask.any():
                periods = format_list(grid.target.format_labels(grid.index[mask.any(axis=0)]))
                if (series_count := int(mask.any(axis=1).sum())) < len(mask):
                    periods += f" in {series_count:,} of {len(mask):,} series"
                names_by_note.setdefault(template.format(periods), []).append(name)
        if result.has_closures and method == "sum":
            note = f"Holidays and {unit}s that regularly have no value count as closed, not as missing."
            names_by_note.setdefault(note, []).append(name)
        if result.is_split:
            note = f"A {unit} that lies in two {period}s is shared between them by its days."
            names_by_note.setdefault(note, []).append(name)
    return [
        note if len(names) == len(results) else f"{format_list(names)}: {note}" for note, names in names_by_note.items()
    ]


def downsample_dataset(
    data: Dataset,
    target: Frequency,
    methods: Mapping[str, AggregationMethod],
    origin: pd.Timestamp | None = None,
    uncorrected_data: Dataset | None = None,
) -> Dataset:
    """Aggregate `data` to the coarser frequency `target`, on calendar periods or on periods that start at `origin`."""
    if not data.frequency.can_downsample_to(target):
        raise Error(f"{str(data.frequency).capitalize()} data cannot be made {target}. Choose a coarser frequency.")
    grid = build_period_grid(data.frequency, data.start, len(data.frame), target, str(data.frame.index.name), origin)
    groups = grid.row_groups[grid.data_rows]
    columns: dict[str, ColumnValues] = {}
    results: dict[tuple[str, AggregationMethod], AggregatedColumn] = {}
    for name, column in data.frame.items():
        values, method = column.values, methods.get(name, get_default_aggregation(name, data.get_unit(name)))
        if isinstance(values, np.ndarray):
            uncorrected_values = uncorrected_data.frame[name].to_numpy()[None] if uncorrected_data else None
            results[name, method] = aggregate_column(values[None], grid, method, uncorrected_values)
            columns[name] = results[name, method].values[0]
        elif (combined := aggregate_groups(values, groups - groups[0], method)) is not None:
            positions = pd.Index(np.unique(groups)).get_indexer(np.arange(len(grid.index)))
            columns[name] = pd.api.extensions.take(combined, positions, allow_fill=True)
    notes = build_aggregation_notes(results, grid)
    if dropped_names := [name for name in data.frame if name not in columns]:
        notes.append(f"Left out {format_list(dropped_names)}: text that changes within a {target.noun}.")
    frame = pd.DataFrame(columns, grid.index.rename(target.noun.capitalize()))
    frame = frame.loc[frame.first_valid_index() : frame.last_valid_index()]
    return replace(
        data,
        frame=frame,
        frequency=target,
        notes=(*data.notes, *notes),
        known_predictors=data.known_predictors & set(columns),
    )
