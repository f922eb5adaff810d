"""Future values of predictors, read from a file or pasted cells."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency_inference import to_datetime_index
from tsdesk.data.import_options import DecimalMark, ImportOptions
from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.row_times import DateDialect
from tsdesk.errors import AmbiguousOptionError, Error
from tsdesk.importers.fiscal_import import apply_fiscal_calendar
from tsdesk.importers.fiscal_options import get_continuation_options
from tsdesk.importers.formats.source_workbook import DataOrigin, SourceWorkbook, open_workbook
from tsdesk.importers.future.table import (
    DATE_ORDERS,
    FutureDates,
    FutureTable,
    build_future_table,
    read_split_times,
)
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.reader import read_records
from tsdesk.importers.records import Records, get_label_frequency
from tsdesk.importers.values import remove_missing_markers


def read_future(
    origin: DataOrigin, data: Dataset, first_row: int, decimal_mark: DecimalMark | None = None
) -> FutureTable:
    """Read the rows as they are written, with every valid interpretation of their dates.

    `first_row` is the row of `data` at which the forecast starts. `decimal_mark` decides for 1,234.
    """
    options = get_continuation_options(data.frequency, ImportOptions(decimal=decimal_mark))
    workbook = open_workbook(origin, options)
    try:
        if results := _read_dated_records(workbook, options, data):
            first_records, _ = results[0]
            interpretations = tuple(dates for records, dates in results if len(records) == len(first_records))
            return FutureTable(_build_frame(first_records), interpretations, first_records.units)
        # The start is a placeholder: the rows of an undated table are consecutive steps.
        undated_options = options.replace_options(start="2000-01-03", frequency="daily")
        records = _read_rows(workbook, undated_options, ImportLog())
    except AmbiguousOptionError as question:
        raise Error(f"{workbook.name} cannot be read as future values. {question}") from None
    return replace(build_future_table(_build_frame(records), data, first_row), units=records.units)


def _read_rows(workbook: SourceWorkbook, options: ImportOptions, import_log: ImportLog) -> Records:
    records, _ = read_records(workbook, options, import_log, requires_numbers=False)
    return apply_fiscal_calendar(records, options, import_log)[0]


def _read_dated_records(
    workbook: SourceWorkbook, options: ImportOptions, data: Dataset
) -> list[tuple[Records, FutureDates]]:
    """Return one result for each valid date order, longest first, or an empty list if the table has no dates."""
    import_log = ImportLog()
    try:
        records = _read_rows(workbook, options, import_log)
    except AmbiguousOptionError as question:
        if question.option == "start":
            return []
        if question.option != "date_order":
            raise
    else:
        # A predictor's values may resemble years or day numbers.
        if all(name in data.frame for name in import_log.inferred_options["time"]):
            return []
        if "date_order" not in import_log.inferred_options:
            return [(records, _get_dates(records, data))]
    results, errors = [], []
    for date_order in DATE_ORDERS:
        try:
            records = _read_rows(workbook, options.replace_options(date_order=date_order), ImportLog())
        except Error as error:
            errors.append(error)
        else:
            results.append((records, replace(_get_dates(records, data), date_order=date_order)))
    if not results:
        raise errors[0]
    return sorted(results, key=lambda result: -len(result[0]))


def _get_dates(records: Records, data: Dataset) -> FutureDates:
    """Return the dates, refined by a Month or Time column that was read as values because no date repeats."""
    local_times = to_datetime_index(records.times)
    other_columns = pd.DataFrame({name: values for name, values in records.columns.items() if name not in data.frame})
    is_date_only = (
        records.resolution == Resolution.DAY
        and data.frequency.unit == "second"
        and not (records.times % SECONDS_PER_DAY).any()
    )
    if not other_columns.empty and not records.frequency and (is_date_only or records.resolution == Resolution.YEAR):
        for name in other_columns:
            if records.units.get(str(name)) in ("hours", "duration"):
                other_columns[name] = [_format_time_of_day(hours) for hours in other_columns[name]]
        labels = local_times.strftime("%Y-%m-%d" if is_date_only else "%Y").tolist()
        times = read_split_times(Cells.from_texts(labels), other_columns, DateDialect())
        if times.valid_mask.all():
            return FutureDates(
                to_datetime_index(times.seconds), times.offsets, get_label_frequency(times.modal_resolution)
            )
    return FutureDates(local_times, records.utc_offsets, records.frequency or get_label_frequency(records.resolution))


def _format_time_of_day(hours: float) -> str:
    if not np.isfinite(hours):
        return ""
    minutes, seconds = divmod(round(hours * 3600), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _build_frame(records: Records) -> pd.DataFrame:
    """Return the columns of `records`, with markers such as NA in a text column as missing values."""
    frame = pd.DataFrame(records.columns)
    for name, values in records.columns.items():
        if isinstance(values, pd.Categorical):
            frame[name] = remove_missing_markers(values)
    return frame
