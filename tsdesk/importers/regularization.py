"""Converts records to regular series: one frequency, and one row per period for each key."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tsdesk.data import limits
from tsdesk.data.column_values import ColumnValues
from tsdesk.data.far_dates import find_far_times
from tsdesk.data.frequency import BUSINESS_DAILY, DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, Frequency
from tsdesk.data.frequency_inference import (
    Spacing,
    get_distinct_times,
    infer_spacing,
    measure_spacing,
    to_datetime_index,
    to_epoch_seconds,
)
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array
from tsdesk.data.parsing.keywords import is_identifier_header
from tsdesk.data.parsing.notation import Resolution
from tsdesk.errors import AmbiguousOptionError, Error, OptionValue
from tsdesk.formatting import format_count, format_list
from tsdesk.importers import daylight_saving
from tsdesk.importers import keys as key_columns
from tsdesk.importers.duplicates import resolve_duplicate_periods
from tsdesk.importers.fiscal_import import apply_fiscal_calendar
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.keys import Key
from tsdesk.importers.records import Records, get_label_frequency, get_observed_row_mask
from tsdesk.importers.values import remove_missing_markers

_METADATA_COLUMN_NAMES = ("DECIMALS", "UNIT_MULT", "COORDINATE", "BASE_PER", "LATITUDE", "LONGITUDE", "ELEVATION")


@dataclass(frozen=True)
class RegularizedRecords:
    """The records are sorted by series, then by time."""

    records: Records
    frequency: Frequency
    key_names: list[str]
    keys: list[Key]
    bounds: list[int]  # the first row of each series, then the number of rows
    attributes: dict[str, list[str]] = field(default_factory=dict)  # column name to one value per series


def regularize_records(records: Records, options: ImportOptions, import_log: ImportLog) -> RegularizedRecords:
    if get_distinct_times(records.times) is not records.times:
        records = key_columns.forward_fill_labels(records)
    records, calendar = apply_fiscal_calendar(key_columns.filter_by_key(records, options.key), options, import_log)
    spacing = _infer_record_spacing(records)
    if spacing.frequency.unit == "second" or not spacing.is_regular:
        records = daylight_saving.infer_zone_from_offsets(records, import_log)
        spacing = _infer_record_spacing(records) if records.utc_offsets is None else spacing
    records, spacing = _resolve_daylight_saving(records, np.zeros(len(records), np.int64), spacing, import_log)
    records, key_names = _select_key_columns(records, spacing, options, import_log)
    import_log.inferred_options["keys"] = tuple(key_names)
    series, keys = key_columns.assign_series_indices(records, key_names)
    attributes: dict[str, list[str]] = {}
    if key_names or options.key:
        records = records.drop_columns(key_names)
        attributes = key_columns.collect_attributes(records, series)
        records = records.drop_columns(list(attributes))
        records, spacing = _resolve_daylight_saving(records, series, spacing, import_log)
    records = _mask_missing_markers(_drop_metadata_columns(records, import_log))
    keep_mask = _find_content_rows(records, series, spacing)
    keep_mask = keep_mask & _resolve_far_dates(
        records, get_distinct_times(records.times[keep_mask]), options, import_log
    )
    if not keep_mask.all():
        records, series = records[keep_mask], series[keep_mask]
        records = records.drop_columns([name for name, values in records.columns.items() if _is_empty_text(values)])
        spacing = _infer_record_spacing(records)
    frequency = _select_frequency(records, spacing, options)
    frequency = frequency.replace_calendar(calendar or frequency.calendar)
    aligned = _align_to_period_starts(records, spacing, frequency, options)
    records, series = resolve_duplicate_periods(records, aligned, series, keys, spacing, frequency, options, import_log)
    import_log.inferred_options["frequency"] = str(frequency)
    if key_names and options.spread:
        if attributes:
            import_log.add_note(f"Left out {format_list(attributes)}: series that are columns have no attributes.")
        attributes = {}
        records, series, key_names, keys = (
            key_columns.pivot_series_to_columns(records, series, keys),
            series[:0],
            [],
            [],
        )
    if not key_names:
        return RegularizedRecords(records, frequency, [], [], [0, len(records)], attributes)
    series_indices, first_rows = np.unique(series, return_index=True)
    import_log.add_note(f"Found {len(series_indices):,} series, told apart by {format_list(key_names)}.")
    attributes = {name: [values[index] for index in series_indices] for name, values in attributes.items()}
    if attributes:
        import_log.add_note(f"Kept as attributes of each series: {format_list(attributes)}.", is_routine=True)
    bounds = [*first_rows.tolist(), len(records)]
    return RegularizedRecords(
        records, frequency, key_names, [keys[index] for index in series_indices], bounds, attributes
    )


def _infer_record_spacing(records: Records) -> Spacing:
    """Infer the spacing from the rows with numbers, because a bank's file may list weekends without values."""
    if records.frequency and len(records):
        return measure_spacing(records.times, records.frequency)
    observed_mask = get_observed_row_mask(records)
    spacing = infer_spacing(
        records.times if observed_mask.all() or observed_mask.sum() < 2 else records.times[observed_mask]
    )
    label_frequency = get_label_frequency(records.resolution)
    has_closing_months = (
        records.resolution == Resolution.MONTH and spacing.frequency == YEARLY and spacing.coverage == 1
    )
    if label_frequency and not has_closing_months and (spacing.time_count < 4 or not spacing.is_regular):
        return replace(
            spacing, frequency=label_frequency, anchor=int(records.times[0]), shift_seconds=0, is_regular=True
        )
    if (
        spacing.frequency.seconds > SECONDS_PER_DAY * 1.5
        and spacing.time_count < 4
        and observed_mask.any()
        and not observed_mask.all()
    ):
        return infer_spacing(records.times)
    return spacing


def _resolve_daylight_saving(
    records: Records, series: Int64Array, spacing: Spacing, import_log: ImportLog
) -> tuple[Records, Spacing]:
    if (
        spacing.frequency.unit != "second"
        or not spacing.is_regular
        or spacing.coverage == 1 == spacing.time_count / len(records)
    ):
        return records, spacing
    zoned_records = daylight_saving.infer_zone_from_transitions(records, series, spacing, import_log)
    return zoned_records, spacing if zoned_records is records else _infer_record_spacing(zoned_records)


def _select_key_columns(
    records: Records, spacing: Spacing, options: ImportOptions, import_log: ImportLog
) -> tuple[Records, list[str]]:
    """Return the records and key names. `options.aggregate` also merges the series, unless one repeats a period."""
    if options.keys is not None:
        return records, list(dict.fromkeys(key_columns.resolve_column_name(records, name) for name in options.keys))
    if not spacing.is_regular or len(get_distinct_times(records.times)) == len(records):
        return records, []
    names = key_columns.infer_key_columns(records)
    if not names or not options.aggregate:
        return records, names
    rows = pd.DataFrame({"series": key_columns.assign_series_indices(records, names)[0], "time": records.times})
    if options.frequency is None and rows.duplicated().any():
        return records, names
    import_log.add_note(f"Combined the rows of every {format_list(names)}. Choose key columns to keep them apart.")
    return records.drop_columns([name for name in names if name in records.numbers]), []


def _drop_metadata_columns(records: Records, import_log: ImportLog) -> Records:
    """Drop the constant code and unit columns that statistics offices repeat on every row."""
    if len(records.columns) < 3 or len(records) < 8:
        return records
    constant_names = [
        name
        for name, values in records.columns.items()
        if (values[:50] == values[0]).all() and (values == values[0]).all()
    ]
    metadata_names = [
        name
        for name in constant_names
        if name not in records.numbers or is_identifier_header(name) or name.upper() in _METADATA_COLUMN_NAMES
    ]
    if len(metadata_names) < 3 and not any(name.upper() in _METADATA_COLUMN_NAMES for name in metadata_names):
        return records
    import_log.add_note(f"Left out {format_list(metadata_names)}, which are the same on every row.")
    return records.drop_columns(metadata_names)


def _mask_missing_markers(records: Records) -> Records:
    """Set markers such as NA in text columns to missing. Call after key selection: in a key, NA may be Namibia."""
    columns = dict(records.columns)
    for name, values in columns.items():
        if isinstance(values, pd.Categorical) and len(values.categories) < 1000:
            columns[name] = remove_missing_markers(values)
    return replace(records, columns=columns)


def _find_content_rows(records: Records, series: Int64Array, spacing: Spacing) -> np.ndarray:
    """Return a mask of the rows with numbers, and of later rows with a text predictor."""
    observed_mask = get_observed_row_mask(records)
    if not records.numbers:
        return ~observed_mask
    if not observed_mask.any():
        raise Error("The table has dates but no numbers. Check that the right sheet and cells are chosen.")
    if observed_mask.all():
        return observed_mask
    predictor_mask = np.zeros(len(records), bool)
    for values in records.columns.values():
        if isinstance(values, pd.Categorical) and _is_text_predictor(
            values.codes[observed_mask], values.codes[~observed_mask]
        ):
            predictor_mask |= values.codes >= 0
    predictor_mask &= (records.times > records.times[observed_mask].min()) & np.isin(series, series[observed_mask])
    if spacing.frequency != DAILY:
        predictor_mask &= ~np.isin(
            spacing.get_period_starts(records.times), spacing.get_period_starts(records.times[observed_mask])
        )
    return observed_mask | predictor_mask


def _is_empty_text(values: ColumnValues) -> bool:
    return isinstance(values, pd.Categorical) and bool(values.isna().all())


def _is_text_predictor(observed_row_codes: np.ndarray, other_row_codes: np.ndarray) -> bool:
    """Return whether the categories continue into rows without numbers, unlike a constant or a "missing" flag."""
    valid_codes = observed_row_codes[observed_row_codes >= 0]
    return (
        len(valid_codes) > len(observed_row_codes) / 2
        and valid_codes.min() < valid_codes.max()
        and bool(np.isin(other_row_codes, valid_codes).any())
    )


def _resolve_far_dates(
    records: Records, times: Int64Array, options: ImportOptions, import_log: ImportLog
) -> np.ndarray:
    """Return a mask of the rows to keep, applying `options.far_dates` to outlying dates that may be mistyped."""
    keep_mask = np.ones(len(records), bool)
    if options.far_dates == "keep" or not len(far_times := find_far_times(times)):
        return keep_mask
    frequency = records.frequency or get_label_frequency(records.resolution) or DAILY
    dates = format_list(frequency.format_labels(to_datetime_index(far_times)))
    if options.far_dates is None:
        span = " to ".join(frequency.format_labels(to_datetime_index(np.setdiff1d(times, far_times)[[0, -1]])))
        raise AmbiguousOptionError(
            f"The dates run from {span}, except for {dates}. If that is a slip, correct it in the file.",
            "far_dates",
            [OptionValue("Leave out those rows", "drop"), OptionValue("Keep them, with a long gap", "keep")],
        )
    import_log.add_note(f"Left out the rows dated {dates}, far from the rest.")
    return ~np.isin(records.times, far_times)


def _select_frequency(records: Records, spacing: Spacing, options: ImportOptions) -> Frequency:
    if options.frequency:
        requested = Frequency.from_name(options.frequency)
        if (
            spacing.is_regular
            and spacing.coverage > 0.9
            and spacing.time_count > 5
            and spacing.frequency.seconds > 1.5 * requested.seconds
        ):
            raise Error(
                f"The data is {spacing.frequency}, so it cannot be read as {requested}. Choose another frequency."
            )
        return requested
    if spacing.is_regular:
        return spacing.frequency
    span = np.ptp(records.times)
    candidates = [
        candidate
        for candidate in (DAILY, WEEKLY, MONTHLY, QUARTERLY, YEARLY)
        if span >= 2 * candidate.seconds or not span
    ]
    candidates = [Frequency("second", 3600)] * bool(0 < span < 3600 * len(records)) + (candidates or [DAILY])
    problem = "The dates are unevenly spaced, like a list of transactions" if span else "There is only one date"
    raise AmbiguousOptionError(
        f"{problem}. Which periods should the rows be grouped into?",
        "frequency",
        [OptionValue(f"{frequency.noun.capitalize()}s", str(frequency)) for frequency in candidates],
    )


def _align_to_period_starts(
    records: Records, spacing: Spacing, frequency: Frequency, options: ImportOptions
) -> Records:
    if options.start is not None:
        return records
    if spacing.is_regular and frequency == spacing.frequency:
        aligned = replace(records, times=spacing.get_period_starts(records.times))
    elif frequency == WEEKLY and spacing.time_count < 3 and records.resolution == Resolution.DAY:
        aligned = replace(records, times=records.times // SECONDS_PER_DAY * SECONDS_PER_DAY)
    else:
        zone = records.time_zone if frequency.unit == "second" else None
        # Only fiscal periods and calendar months are index times. Other rows have real dates.
        is_indexed = records.frequency or (spacing.is_regular and spacing.frequency.unit == "month" == frequency.unit)
        index = records.to_index()
        index = frequency.convert_index(index, spacing.frequency) if is_indexed else frequency.locate_dates(index)
        aligned = replace(records, times=to_epoch_seconds(index), time_zone=zone)
    if frequency == BUSINESS_DAILY and not options.aggregate and spacing.frequency != frequency:
        weekend_row_count = np.count_nonzero(records.to_index().day_of_week > 4)
        if weekend_row_count:
            raise Error(
                f"The data cannot be business-daily: it has {format_count(int(weekend_row_count), 'row')} at weekends."
            )
    ends = to_datetime_index(np.array([aligned.times.min(), aligned.times.max()]))
    limits.validate_period_count(
        int(frequency.count_steps(ends[0], ends)[1]) + 1, " to ".join(frequency.format_labels(ends))
    )
    return aligned
