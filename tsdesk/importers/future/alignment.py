"""The assignment of future values to forecast steps, for every source: pasted cells, files and DataFrames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import DAILY, WEEKLY, Frequency
from tsdesk.data.frequency_inference import Spacing, infer_spacing, to_datetime_index, to_epoch_seconds
from tsdesk.data.import_options import DateOrder
from tsdesk.errors import AmbiguousOptionError, Error
from tsdesk.importers.future.cells import convert_to_column_unit, parse_column_texts
from tsdesk.importers.future.resampling import (
    ResamplingMethod,
    aggregate_finer_rows,
    compute_steps,
    expand_coarser_rows,
    interpolate_rows,
)
from tsdesk.importers.future.table import FutureDates, FutureTable

# Sub-daily rows at a regular interval up to this are samples of a continuous quantity, and are interpolated.
MAX_INTERPOLATED_INTERVAL_SECONDS = 6 * 3600
_MIN_REGULAR_ROW_COUNT, _MIN_REGULAR_FILL = 3, 0.8


@dataclass(frozen=True)
class AlignedValues:
    """`frame` is indexed by step, ascending from 0 for the first forecast period, and omits steps without a row."""

    frame: pd.DataFrame
    past_row_count: int = 0  # rows that were omitted as they precede the forecast
    resampling: ResamplingMethod | None = None

    @property
    def omitted_step_count(self) -> int:
        """The number of steps without a row between the first and the last row."""
        steps = self.frame.index
        return int(steps[-1] - steps[0]) + 1 - len(steps) if len(steps) else 0


def align_future_table(
    table: FutureTable,
    column_names: Sequence[str],
    data: Dataset,
    first_row: int,
    resampling: ResamplingMethod | None = None,
    fallback_date_order: DateOrder | None = None,
) -> AlignedValues:
    """Assign the rows to the periods from row `first_row` of `data`, in the units of its columns.

    Raises `AmbiguousOptionError` if the table has another frequency and needs a `resampling` method.
    `fallback_date_order` decides for dates such as 3/02/2025 if neither `data` nor the dates themselves do.
    """
    frame = table.frame[list(column_names)].reset_index(drop=True)
    if not table.interpretations:
        return AlignedValues(_convert_columns(frame, table, data, first_row, None))
    results: list[tuple[FutureDates, AlignedValues | AmbiguousOptionError]] = []
    errors = []
    for dates in sorted(table.interpretations, key=lambda dates: dates.date_order != data.date_order):
        if dates.date_order == "ymd" and results:  # 01/02/03 is read year first only as a last resort
            continue
        try:
            rows = _convert_columns(frame, table, data, first_row, dates)
            results.append((dates, _align_rows(rows, dates, data, first_row, resampling)))
        except AmbiguousOptionError as question:
            results.append((dates, question))
        except Error as error:
            errors.append(error)
    if not results:
        raise errors[0]
    result = _select_interpretation(results, data, fallback_date_order)
    if isinstance(result, AmbiguousOptionError):
        raise result
    return result


def _select_interpretation(
    results: list[tuple[FutureDates, AlignedValues | AmbiguousOptionError]],
    data: Dataset,
    fallback_date_order: DateOrder | None,
) -> AlignedValues | AmbiguousOptionError:
    def get_priority(candidate: tuple[FutureDates, AlignedValues | AmbiguousOptionError]) -> tuple[bool, ...]:
        dates, result = candidate
        steps = result.frame.index if isinstance(result, AlignedValues) else pd.Index([])
        is_consecutive = len(steps) > 0 and steps[-1] - steps[0] + 1 == len(steps)
        return (
            dates.date_order == data.date_order,
            is_consecutive,
            is_consecutive and steps[0] == 0,
            dates.date_order == fallback_date_order,
        )

    best, *others = sorted(results, key=get_priority, reverse=True)
    for other in others:
        differing = np.flatnonzero(other[0].local_times != best[0].local_times)
        if len(differing) and get_priority(other) == get_priority(best):
            first, second = sorted(dates.local_times[differing[0]] for dates, _ in (best, other))
            raise Error(
                "The dates of the future values could have the day or the month first. "
                f"Write them year first, like {first:%Y-%m-%d} or {second:%Y-%m-%d}."
            )
    return best[1]


def _convert_columns(
    frame: pd.DataFrame, table: FutureTable, data: Dataset, first_row: int, dates: FutureDates | None
) -> pd.DataFrame:
    """Convert numeric columns to floats in the units of `data`, and category columns to objects."""
    columns = {}
    for name in map(str, frame.columns):
        column = frame[name]
        if isinstance(data.frame[name].dtype, pd.CategoricalDtype):
            columns[name] = column.astype(object)
        elif column.dtype.kind in "biuf":
            values = column.to_numpy(float, na_value=np.nan)
            columns[name] = pd.Series(convert_to_column_unit(values, table.units.get(name, "number"), data, name))
        else:
            texts = ["" if pd.isna(value) else str(value) for value in column]
            values, invalid_indices = parse_column_texts(texts, data, name, ".")
            if invalid_indices:
                index = invalid_indices[0]
                times = data.get_periods(first_row, first_row + index + 1) if dates is None else dates.local_times
                period = data.frequency.format_label(times[index])
                raise Error(f'{name} in {period} is "{texts[index][:40]}", which is not a number. Correct it.')
            columns[name] = pd.Series(values)
    return pd.DataFrame(columns)


def _align_rows(
    frame: pd.DataFrame, dates: FutureDates, data: Dataset, first_row: int, resampling: ResamplingMethod | None
) -> AlignedValues:
    frequency = data.frequency
    spacing = infer_spacing(to_epoch_seconds(dates.local_times))
    label_frequency = dates.label_frequency
    if frequency.unit == "second" and spacing.time_count > 1 and dates.local_times.is_normalized:
        label_frequency = label_frequency or DAILY
    if label_frequency is not None and label_frequency.seconds > 1.5 * frequency.seconds:
        rows = _remove_repeated_rows(frame.set_axis(dates.local_times))
        _validate_unique_index(rows.index, label_frequency.format_labels(pd.DatetimeIndex(rows.index)))
        _validate_not_past(rows, _get_end_steps(rows, label_frequency, data) - first_row, data, first_row)
        expanded = expand_coarser_rows(rows, label_frequency, data, resampling)
        return _build_result(expanded, first_row, resampling)

    rows = _remove_repeated_rows(_index_by_time(frame, dates, spacing, data))
    times = pd.DatetimeIndex(rows.index)
    steps = compute_steps(times, data)
    _validate_not_past(rows, steps - first_row, data, first_row)
    is_finer_label = label_frequency is not None and 1.5 * label_frequency.seconds < frequency.seconds
    is_repeated = pd.Index(steps).duplicated() & (steps >= first_row)
    has_finer_spacing = spacing.is_regular and 1.2 * spacing.frequency.seconds < frequency.seconds
    if is_finer_label or (is_repeated.any() and has_finer_spacing and times.is_unique):
        _validate_unique_index(times, frequency.format_labels(times))
        source_frequency = label_frequency if label_frequency and is_finer_label else spacing.frequency
        aggregated = aggregate_finer_rows(rows, source_frequency, data, first_row, resampling)
        return _build_result(aggregated, first_row, resampling)

    if is_repeated.any():
        _validate_unique_index(pd.Index(steps[steps >= first_row]), _get_labels(steps[steps >= first_row], data))
    rows = rows.set_axis(steps)[~pd.Index(steps).duplicated()]
    if resampling == "interpolate":
        return _build_result(interpolate_rows(rows, data, first_row), first_row, resampling)
    if _is_sampled_less_often(spacing, frequency):
        interval = round(spacing.frequency.seconds / frequency.seconds)
        result = _build_result(interpolate_rows(rows, data, first_row, interval), first_row, "interpolate")
        return replace(result, past_row_count=int(np.count_nonzero(steps < first_row)))
    return _build_result(rows, first_row, None)


def _is_sampled_less_often(spacing: Spacing, frequency: Frequency) -> bool:
    interval = spacing.frequency.seconds
    return (
        frequency.seconds < interval <= MAX_INTERPOLATED_INTERVAL_SECONDS
        and not interval % frequency.seconds
        and spacing.time_count >= _MIN_REGULAR_ROW_COUNT
        and spacing.coverage >= _MIN_REGULAR_FILL
    )


def _index_by_time(frame: pd.DataFrame, dates: FutureDates, spacing: Spacing, data: Dataset) -> pd.DataFrame:
    """Index the rows by times that are comparable with the index of `data`."""
    local_times, time_zone = dates.local_times, data.start.tz
    if time_zone is not None and dates.utc_offsets is not None:
        instants = to_datetime_index(to_epoch_seconds(local_times) - dates.utc_offsets)
        return frame.set_axis(instants.tz_localize("UTC").tz_convert(time_zone))
    is_regular = spacing.is_regular and spacing.time_count >= _MIN_REGULAR_ROW_COUNT
    if is_regular and spacing.frequency == data.frequency and data.frequency.calendar is None:
        # As on import: a reading stamped a few seconds early, or a month that ends a few days late.
        local_times = to_datetime_index(spacing.get_period_starts(to_epoch_seconds(local_times)))
    if time_zone is not None:
        return _localize_rows(frame, local_times, data)
    if (
        dates.label_frequency == WEEKLY and data.frequency.fiscal_marker != "W"
    ):  # a week label belongs to the period that it overlaps most
        local_times += pd.Timedelta(days=3)
    frame = frame.set_axis(local_times)
    if dates.utc_offsets is not None:  # data without a time zone has one row for a repeated hour
        max_offsets = pd.Series(dates.utc_offsets).groupby(local_times.to_numpy()).transform("max").to_numpy()
        frame = frame[dates.utc_offsets == max_offsets]
    return frame[pd.DatetimeIndex(frame.index).day_of_week < 5] if data.frequency.unit == "weekday" else frame


def _localize_rows(frame: pd.DataFrame, local_times: pd.DatetimeIndex, data: Dataset) -> pd.DataFrame:
    """A repeated hour takes its two rows in the table's direction, or its only row twice. A skipped hour has none."""
    is_descending = np.mean(np.diff(to_epoch_seconds(local_times)) < 0) > 0.5 if len(frame) > 1 else False
    is_second_occurrence = local_times.duplicated(keep="last" if is_descending else "first")
    times = local_times.tz_localize(data.start.tz, ambiguous=~is_second_occurrence, nonexistent="NaT")
    later_times = local_times.tz_localize(data.start.tz, ambiguous=np.zeros(len(frame), bool), nonexistent="NaT")
    is_single = (times != later_times) & ~local_times.duplicated(keep=False)
    rows = pd.concat([frame.set_axis(times), frame.set_axis(later_times)[is_single]])
    return rows[rows.index.notna()]


def _remove_repeated_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort by time, without the rows that repeat another's time and values."""
    if not rows.index.is_unique:
        rows = rows[~rows.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    return rows.sort_index(kind="stable")


def _get_labels(row_indices: np.ndarray, data: Dataset) -> list[str]:
    return data.frequency.format_labels(data.frequency.shift_period(data.start, row_indices))


def _get_end_steps(rows: pd.DataFrame, label_frequency: Frequency, data: Dataset) -> np.ndarray:
    starts = pd.DatetimeIndex(rows.index)
    ends = label_frequency.shift_period(starts[0], label_frequency.count_steps(starts[0], starts) + 1)
    return compute_steps(ends, data) - 1


def _validate_unique_index(index: pd.Index, labels: list[str]) -> None:
    if not index.is_unique:
        period = labels[int(np.argmax(index.duplicated()))]
        raise Error(f"The future values have more than one row for {period}. Give one row a period.")


def _validate_not_past(rows: pd.DataFrame, steps: np.ndarray, data: Dataset, first_row: int) -> None:
    has_values = rows.notna().any(axis=1).to_numpy()
    if has_values.any() and (steps[has_values] < 0).all():
        last_period, first_period = _get_labels(np.array([steps[has_values].max(), 0]) + first_row, data)
        raise Error(
            f"The future values end in {last_period}, before the forecast, which starts in {first_period}. "
            "Correct their dates, or remove the dates to use one row for each step."
        )


def _build_result(rows: pd.DataFrame, first_row: int, resampling: ResamplingMethod | None) -> AlignedValues:
    """`rows` is indexed by row of the data."""
    is_future = np.asarray(rows.index >= first_row)
    past_row_count = 0 if resampling else int(np.count_nonzero(~is_future))
    return AlignedValues(rows.set_axis(rows.index - first_row)[is_future], past_row_count, resampling)
