"""A table's rows with parsed times and values, before regularization into series."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.data import limits
from tsdesk.data.column_values import ColumnValues
from tsdesk.data.frequency import COMMON_FREQUENCIES, Frequency
from tsdesk.data.frequency_inference import to_datetime_index, to_epoch_seconds
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.cells import EMPTY, SourceSheet
from tsdesk.data.parsing.date_fields import Int64Array
from tsdesk.data.parsing.fiscal_labels import LabelStyle
from tsdesk.data.parsing.keywords import detect_time_unit, is_period_total, is_total, quote_text
from tsdesk.data.parsing.kinds import NUMERIC, TEXT
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.row_times import RowTimes
from tsdesk.data.unit_types import Unit
from tsdesk.data.zones import convert_to_zone
from tsdesk.errors import AmbiguousOptionError, Error, OptionValue
from tsdesk.formatting import format_count, format_list
from tsdesk.importers.fiscal_options import get_requested_frequency
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.table_detection.region import TableLayout
from tsdesk.importers.table_detection.table import ExtractedTable
from tsdesk.importers.values import build_categorical, match_key_value, read_values, validate_formula_results

RESOLUTION_FREQUENCY_NAMES = {
    Resolution.YEAR: "yearly",
    Resolution.HALF: "half-yearly",
    Resolution.QUARTER: "quarterly",
    Resolution.MONTH: "monthly",
    Resolution.WEEK: "weekly",
}
_MAX_KEY_LEVEL_COUNT = 20_000  # a column with more distinct texts is free text
_DATE_ORDER_LABELS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}


@dataclass(frozen=True)
class Records:
    times: Int64Array  # seconds from 1970: local, or UTC once `zone` is set
    columns: dict[str, ColumnValues]
    resolution: Resolution = Resolution.DAY
    utc_offsets: Int64Array | None = None
    time_zone: str | None = None
    units: dict[str, Unit] = field(default_factory=dict)  # omits plain number columns
    label_style: LabelStyle | None = None
    frequency: Frequency | None = None  # set once `times` are the index times of fiscal periods

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: Any) -> Records:
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        offsets = None if self.utc_offsets is None else self.utc_offsets[rows]
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, times=self.times[rows], columns=columns, utc_offsets=offsets)

    @property
    def numbers(self) -> dict[str, NDArray[np.float64]]:
        return {name: values for name, values in self.columns.items() if isinstance(values, np.ndarray)}

    def to_index(self) -> pd.DatetimeIndex:
        return convert_to_zone(to_datetime_index(self.times), self.time_zone)

    def drop_columns(self, names: list[str]) -> Records:
        return replace(self, columns={name: values for name, values in self.columns.items() if name not in names})


def get_label_frequency(resolution: Resolution) -> Frequency | None:
    """Return the frequency of labels such as 2025 Q1, or None for dates and times."""
    return (
        Frequency.from_name(RESOLUTION_FREQUENCY_NAMES[resolution])
        if resolution in RESOLUTION_FREQUENCY_NAMES
        else None
    )


def build_records(
    layout: TableLayout, table: ExtractedTable, sheet: SourceSheet, options: ImportOptions, import_log: ImportLog
) -> Records:
    _validate_cell_counts(layout, sheet, options)
    if table.times is None and (options.start is None or options.frequency is None):
        validate_formula_results(table.columns)
        raise _build_missing_dates_error(options)
    if table.times:
        _validate_date_order(table.times, table, import_log)
    columns: dict[str, ColumnValues] = {name: build_categorical(texts) for name, texts in table.labels.items()}
    # A long table's series may each have their own unit, but transactions that are to be added up may not.
    is_long_table = table.times is not None and table.times.spacing.time_count < 0.6 * len(table.times.seconds)
    values, units = read_values(
        table.columns, sheet, options, import_log, has_mixed_units=is_long_table and not options.aggregate
    )
    columns |= values
    if table.times is None:
        return replace(_build_undated_records(columns, len(layout.body.rows), options, import_log), units=units)
    times = table.times
    records = Records(times.seconds, columns, units=units, utc_offsets=times.offsets, label_style=times.label_style)
    requested_mask = _find_requested_rows(records, options)
    keep_mask = _validate_row_times(records, times, requested_mask, table, import_log) & _resolve_undated_rows(
        records, layout, table, import_log
    )
    resolution, resolution_mask = _select_resolution(
        times, keep_mask & requested_mask if (keep_mask & requested_mask).any() else keep_mask, options, import_log
    )
    return drop_total_series(replace(records, resolution=resolution)[keep_mask & resolution_mask], options, import_log)


def drop_total_series(records: Records, options: ImportOptions, import_log: ImportLog) -> Records:
    """Drop the rows of a long table that are labelled as totals, if they do add up the other rows of their time."""
    if options.subtotals == "keep" or any(is_total(value) for _, value in options.key):
        return records
    is_total_row, labels = np.zeros(len(records), bool), []
    for values in records.columns.values():
        if not isinstance(values, pd.Categorical) or len(values.categories) > _MAX_KEY_LEVEL_COUNT:
            continue
        if levels := [level for level in values.categories if is_total(level)]:
            is_total_row |= np.asarray(values.isin(levels))
            labels += levels
    if not is_total_row.any() or is_total_row.all():
        return records
    time_indices = pd.factorize(records.times)[0]
    for numbers in records.numbers.values():
        totals, details = (
            np.bincount(time_indices, np.nan_to_num(numbers) * mask) for mask in (is_total_row, ~is_total_row)
        )
        # Each level of subtotals adds up the details once more.
        ratios = totals[totals != 0] / np.where(details == 0, np.inf, details)[totals != 0]
        level_count = np.rint(np.median(ratios)) if len(ratios) > 1 else 0
        if level_count >= 1 and np.mean(np.abs(ratios - level_count) < 2e-3 * level_count) >= 0.9:
            import_log.inferred_options["subtotals"] = "drop"
            count = format_count(int(is_total_row.sum()), "subtotal row")
            import_log.add_note(f"Left out {count}: {format_list(map(quote_text, labels), 3)}.")
            return records[~is_total_row]
    return records


def _find_requested_rows(records: Records, options: ImportOptions) -> NDArray[np.bool_]:
    """Return a mask of the rows that may match `options.key`, whose frequency can differ from the other rows'."""
    row_mask = np.ones(len(records), bool)
    requested_values = {name.strip().casefold(): value for name, value in options.key}
    for name, values in records.columns.items():
        if name.casefold() in requested_values:
            row_mask &= match_key_value(values, requested_values[name.casefold()]) | pd.isna(values)
    return row_mask


def _validate_cell_counts(layout: TableLayout, sheet: SourceSheet, options: ImportOptions) -> None:
    """Raise `Error` if a row has extra cells, as when an unquoted 1,234 is split in a comma-separated file."""
    names = layout.header.names
    last_named_column = max((column for column, name in enumerate(names) if name), default=len(names))
    if sheet.separator != "," or options.cells or layout.region.is_across or last_named_column + 1 >= len(names):
        return
    rows = layout.body.rows
    last_kinds, extra_kinds = (
        layout.region.kinds[rows, last_named_column],
        layout.region.kinds[rows, last_named_column + 1],
    )
    shifted_mask = (extra_kinds == NUMERIC) | (
        (extra_kinds == TEXT) & (last_kinds == NUMERIC) & (np.mean(last_kinds == NUMERIC) < 0.5)
    )
    if shifted_mask.any():
        row = layout.region.cells.get_sheet_position((rows[np.argmax(shifted_mask)], last_named_column))[0]
        raise Error(
            f"Row {row + 1} has more cells than the header has names. If its numbers contain commas, "
            "save the file again from a spreadsheet program; otherwise name the extra column."
        )


def _build_missing_dates_error(options: ImportOptions) -> AmbiguousOptionError:
    if options.start is None:
        return AmbiguousOptionError(
            "No column of dates was found. What is the first period, and the frequency?", "start"
        )
    return AmbiguousOptionError(
        "How far apart are the rows?",
        "frequency",
        [OptionValue(str(frequency).capitalize(), str(frequency)) for frequency in COMMON_FREQUENCIES],
    )


def _build_undated_records(
    columns: dict[str, ColumnValues], row_count: int, options: ImportOptions, import_log: ImportLog
) -> Records:
    assert options.start is not None and options.frequency is not None
    frequency = get_requested_frequency(options)
    start = frequency.parse_period_start(options.start).tz_localize(None)
    limits.validate_end_year(start.year + row_count * frequency.seconds / (365.25 * 86_400))
    import_log.add_note(f"Dated the rows from {frequency.format_label(start)}, one per {frequency.noun}.")
    return Records(
        to_epoch_seconds(frequency.build_index(start, row_count)),
        columns,
        frequency=frequency if frequency.calendar else None,
    )


def _validate_date_order(times: RowTimes, table: ExtractedTable, import_log: ImportLog) -> None:
    def build_option_value(candidate: RowTimes) -> OptionValue:
        first, last = to_datetime_index(np.sort(candidate.seconds[candidate.valid_mask])[[0, -1]])
        span = f"{first.day} {first:%B %Y} to {last.day} {last:%B %Y}"
        frequency_text = f", {candidate.spacing.frequency}" if candidate.spacing.is_regular else ""
        return OptionValue(f"{_DATE_ORDER_LABELS[candidate.order or 'dmy']}: {span}{frequency_text}", candidate.order)

    if times.alternatives:
        row = int(np.argmax(times.seconds != times.alternatives[0].seconds))
        message = f"In dates such as {table.fields['main'].get_text(row)}, does the day or the month come first?"
        raise AmbiguousOptionError(message, "date_order", map(build_option_value, (times, *times.alternatives)))
    if times.order:
        import_log.inferred_options["date_order"] = times.order
        import_log.add_note(f"Dates are written {_DATE_ORDER_LABELS[times.order].lower()}.", is_routine=True)
    for note in times.notes:
        import_log.add_note(note)


def get_observed_row_mask(records: Records) -> NDArray[np.bool_]:
    observed_mask = np.zeros(len(records), bool)
    for values in records.numbers.values():
        observed_mask |= ~np.isnan(values)
    return observed_mask


def _validate_row_times(
    records: Records, times: RowTimes, requested_mask: NDArray[np.bool_], table: ExtractedTable, import_log: ImportLog
) -> NDArray[np.bool_]:
    """Return the mask of valid times. Raise `Error` for any other row that has numbers and is not a total."""
    if times.valid_mask.all():
        return times.valid_mask
    # In a grid of months by days, 30 February is an empty cell or a placeholder.
    allows_invalid_days = import_log.inferred_options.get("orientation") == "grid" and "day" in table.fields
    for row in (
        np.flatnonzero(~times.valid_mask & requested_mask & get_observed_row_mask(records)).tolist()
        if not allows_invalid_days
        else []
    ):
        texts = [cells.get_text(row) for cells in table.fields.values()]
        is_coarser = Resolution.NONE < times.resolution[row] < times.modal_resolution
        if is_coarser or (
            len(texts) > 1 and (not texts[-1] or is_period_total(texts[-1]) or detect_time_unit(texts[-1]))
        ):
            import_log.add_note("Left out the subtotals.")
            continue
        addresses = format_list(dict.fromkeys(cells.get_address(row) for cells in table.fields.values()))
        raise Error(
            f"{quote_text(' '.join(texts))} in {addresses} is not a date like the others. Correct it in the file."
        )
    return times.valid_mask


def _resolve_undated_rows(
    records: Records, layout: TableLayout, table: ExtractedTable, import_log: ImportLog
) -> NDArray[np.bool_]:
    """Return a mask of the rows to keep, in which an empty time cell repeats the date above.

    Unlabelled totals are excluded, and an isolated missing date raises `Error`.
    """
    keep_mask = np.ones(len(records), bool)
    cells = layout.region.cells[:, layout.roles["main"]]
    undated_rows = np.flatnonzero(cells.cell_types[layout.body.rows] == EMPTY)
    if len(table.fields) > 1 or len(records) != len(layout.body.rows) or not len(undated_rows):
        return keep_mask
    keep_mask[undated_rows[_detect_subtotal_rows(records, undated_rows)]] = False
    remaining_rows = undated_rows[keep_mask[undated_rows]]
    if len(remaining_rows) >= max(3, 0.05 * len(records)):
        import_log.add_note("A date that is given once applies until the next one.")
    elif len(remaining_rows) and remaining_rows[0] < len(records) - len(
        undated_rows[undated_rows >= remaining_rows[0]]
    ):
        raise Error(
            f"{cells.get_address(layout.body.rows[remaining_rows[0]])} has no date, "
            "but there are figures beside it. Add the date."
        )
    else:
        keep_mask[remaining_rows] = False
    if not keep_mask.all():
        import_log.add_note(
            f"Left out {format_count(int(np.sum(~keep_mask)), 'row')} with no date, taken to be totals."
        )
    return keep_mask


def _detect_subtotal_rows(records: Records, rows: Int64Array) -> NDArray[np.bool_]:
    """Mark each of `rows` that equals the sum since the previous one. Fewer than half matching counts as chance."""
    is_sum = np.zeros(len(rows), bool)
    for values in records.numbers.values():
        cumulative_sums = np.append(0, np.cumsum(np.nan_to_num(values)))
        block_sums = cumulative_sums[rows] - cumulative_sums[np.append(0, rows[:-1] + 1)]
        is_sum |= np.isclose(values[rows], block_sums, rtol=1e-4) & (np.diff(rows, prepend=-1) > 2) & (block_sums != 0)
    return is_sum & (np.mean(is_sum) >= 0.5)


def _select_resolution(
    times: RowTimes, keep_mask: NDArray[np.bool_], options: ImportOptions, import_log: ImportLog
) -> tuple[Resolution, NDArray[np.bool_]]:
    """Return the requested or else the finest resolution among mixed years, quarters and months, and its row mask."""
    if times.resolution.min() == times.resolution.max():
        return Resolution(int(times.resolution[0])), times.valid_mask
    resolutions = times.resolution.copy()
    date_mask, month_mask = keep_mask & (resolutions == Resolution.DAY), keep_mask & (resolutions == Resolution.MONTH)
    if date_mask.any() and month_mask.any():
        # Spreadsheets turn some typed months into dates, and leave others as they are.
        date_months = times.seconds[date_mask].astype("M8[s]").astype("M8[M]")
        if len(np.unique(date_months)) == len(np.unique(times.seconds[date_mask])):
            resolutions[date_mask] = Resolution.MONTH
    counts = np.bincount(resolutions[keep_mask], minlength=Resolution.DAY + 1)
    available = [Resolution(int(resolution)) for resolution in np.flatnonzero(counts)]
    requested = [
        resolution
        for resolution in available
        if options.frequency
        and RESOLUTION_FREQUENCY_NAMES.get(resolution) == str(Frequency.from_name(options.frequency))
    ]
    selected = (requested or [resolution for resolution in available if counts[resolution] >= counts.max() / 10])[-1]
    if len(available) > 1:
        resolution_names = [RESOLUTION_FREQUENCY_NAMES.get(resolution, "dated") for resolution in available]
        import_log.add_note(
            f"The file has {format_list(resolution_names)} figures. "
            f"Read the {resolution_names[available.index(selected)]} ones; "
            "choose a frequency to read others."
        )
    return selected, resolutions == selected


def merge_records(parts: list[Records]) -> Records:
    """Merge the records of several tables. Columns with the same name are concatenated unless their times overlap."""
    if len(parts) == 1:
        return parts[0]
    frames: list[pd.DataFrame] = []
    units: dict[str, Unit] = {}
    for part_number, part in enumerate(parts, 1):
        frame = pd.DataFrame(part.columns, index=part.times)
        conflicting_names = {
            name for other in frames if other.index.isin(frame.index).any() for name in other if name in frame
        }
        frames.append(frame.rename(columns={name: f"{name} {part_number}" for name in conflicting_names}))
        units |= {
            f"{name} {part_number}" if name in conflicting_names else name: unit for name, unit in part.units.items()
        }
    combined = pd.concat(frames)
    if all(frame.index.is_unique for frame in frames):
        combined = combined.groupby(level=0).first()
    columns: dict[str, ColumnValues] = {
        str(name): values.to_numpy(float)
        if values.dtype.kind == "f"
        else build_categorical(values.astype("str").fillna("").to_numpy(object))
        for name, values in combined.items()
    }
    resolution = max(part.resolution for part in parts)
    return Records(
        combined.index.to_numpy(np.int64), columns, resolution, units=units, label_style=parts[0].label_style
    )
