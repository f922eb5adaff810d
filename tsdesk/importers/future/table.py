"""A table of future values with its dates parsed, and its construction from a DataFrame."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import YEARLY, Frequency
from tsdesk.data.frequency_inference import to_datetime_index, to_epoch_seconds
from tsdesk.data.import_options import DateOrder
from tsdesk.data.parsing.cells import EMPTY, Cells
from tsdesk.data.parsing.date_fields import Int64Array, parse_date_fields
from tsdesk.data.parsing.keywords import is_time_header, quote_text
from tsdesk.data.parsing.kinds import PART, PERIOD, classify_cells
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.periods import parse_fiscal_span
from tsdesk.data.row_times import DateDialect, RowTimes, parse_row_times
from tsdesk.data.unit_types import Unit
from tsdesk.errors import Error
from tsdesk.importers.formats.frames import build_frame_sheet
from tsdesk.importers.records import RESOLUTION_FREQUENCY_NAMES, get_label_frequency
from tsdesk.importers.table_detection.time_columns import find_time_components

DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class FutureDates:
    """One interpretation of a table's dates, with one element for each row."""

    local_times: pd.DatetimeIndex  # without a time zone
    utc_offsets: Int64Array | None = None  # in seconds
    label_frequency: Frequency | None = None  # the length of each row's period, for labels such as 2025 Q1
    date_order: DateOrder | None = None  # None if the notation is unambiguous


@dataclass(frozen=True)
class FutureTable:
    """`interpretations` is empty for a table without dates, and has several elements for dates such as 3/02/2025."""

    frame: pd.DataFrame
    interpretations: tuple[FutureDates, ...] = ()
    units: dict[str, Unit] = field(default_factory=dict)


def build_future_table(frame: pd.DataFrame, data: Dataset, first_row: int) -> FutureTable:
    """Find the dates of `frame` in its index, or in the columns that `data` does not have.

    `first_row` is the row of `data` at which the forecast starts.
    """
    if not len(frame):
        return FutureTable(frame)
    candidates = _get_date_candidates(frame, data)
    for index in range(candidates.shape[1]):
        column = candidates.iloc[:, index]
        if not _is_date_column(column, data):
            continue
        has_values = frame.loc[:, frame.columns.isin(data.frame.columns)].notna().any(axis=1).to_numpy()
        row_mask = column.notna().to_numpy() | has_values
        other_columns = candidates.iloc[row_mask, np.arange(candidates.shape[1]) != index]
        if not row_mask.any():
            return FutureTable(frame[row_mask])
        return FutureTable(frame[row_mask], _parse_dates(column[row_mask], other_columns, data, first_row))
    return FutureTable(frame)


def has_valid_times(cells: Cells) -> bool:
    """Whether at least half of `cells` are periods. A number below 1000 is a count or a value, never a short year."""
    return bool((parse_row_times({"main": cells}, DateDialect()).valid_mask & ~(cells.values < 1000)).mean() >= 0.5)


def read_split_times(main_cells: Cells, other_columns: pd.DataFrame, dialect: DateDialect) -> RowTimes:
    """Read `main_cells` together with those of `other_columns` that refine it, such as Month after Year."""
    times = parse_row_times({"main": main_cells}, dialect)
    if other_columns.empty or not times.valid_mask.any():
        return times
    cells = _convert_to_cells(other_columns)
    names = [str(name) for name in other_columns.columns]
    # `find_time_components` searches only if the main times repeat, and those of a few future rows may not.
    repeated_times = times[np.tile(np.arange(len(main_cells)), 2)]
    roles = find_time_components(cells, classify_cells(cells, "en"), names, list(range(len(names))), -1, repeated_times)
    fields = {role: cells[:, index] for role, index in roles.items()}
    return parse_row_times({"main": main_cells, **fields}, dialect) if fields else times


def _convert_to_cells(frame: pd.DataFrame) -> Cells:
    return build_frame_sheet(frame.reset_index(drop=True)).cells[1:]


def _get_date_candidates(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Return the index levels and the columns not in `data`, starting with one named like its time column."""
    index = frame.index
    levels = [index.get_level_values(level).to_series() for level in range(index.nlevels)]
    if index.name is None and index.dtype.kind in "iu":
        is_year_index = data.frequency.seconds >= YEARLY.seconds and index.min() >= 1000
        levels = [levels[0].rename("Year")] if is_year_index else []
    columns = [*levels, *(column for name, column in frame.items() if name not in data.frame)]
    columns.sort(key=lambda column: (column.name != data.frame.index.name, str(column.name).casefold() != "year"))
    if not columns:
        return pd.DataFrame()
    return pd.concat([column.reset_index(drop=True).rename(column.name or "") for column in columns], axis=1)


def _is_date_column(column: pd.Series, data: Dataset) -> bool:
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    cells = _convert_to_cells(column.dropna().iloc[:200].to_frame())[:, 0]
    if not len(cells):
        return False
    kinds = classify_cells(cells, "en")
    if (kinds == PERIOD).mean() >= 0.5 or (column.dtype.kind == "O" and _parse_fiscal_labels(cells, data)):
        return True
    if column.name != data.frame.index.name and not is_time_header(str(column.name)):
        return False
    return bool((kinds == PART).all()) or has_valid_times(cells)


def _parse_dates(
    column: pd.Series, other_columns: pd.DataFrame, data: Dataset, first_row: int
) -> tuple[FutureDates, ...]:
    if column.isna().any():
        row_number = int(column.index[column.isna()][0]) + 1
        raise Error(f"Row {row_number} of the future values has no date. Add the date, or remove the row.")
    if isinstance(column.dtype, pd.PeriodDtype):
        periods = pd.PeriodIndex(column)
        grains = {"Y": Resolution.YEAR, "Q": Resolution.QUARTER, "M": Resolution.MONTH, "W": Resolution.WEEK}
        grain = grains.get(periods.freqstr[0], Resolution.DAY)
        return (FutureDates(periods.to_timestamp().as_unit("us"), None, get_label_frequency(grain)),)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        instants = pd.DatetimeIndex(column).as_unit("us")
        local_times = instants.tz_localize(None)
        return (FutureDates(local_times, to_epoch_seconds(local_times) - to_epoch_seconds(instants)),)
    cells = _convert_to_cells(column.to_frame())[:, 0]
    may_be_split = not other_columns.empty and (cells.values >= 0).all()  # a year, with its month in another column
    if not may_be_split and (fiscal_dates := _parse_fiscal_labels(cells, data)):
        return (fiscal_dates,)
    if (classify_cells(cells, "en") == PART).all():
        return (_infer_years(cells, data.get_periods(first_row, first_row + 1)[0]),)
    results = [read_split_times(cells, other_columns, DateDialect(order=order)) for order in DATE_ORDERS]
    if not (valid_results := [times for times in results if times.valid_mask.all()]):
        row_index = int(np.argmin(max(results, key=lambda times: times.valid_mask.sum()).valid_mask))
        text = "An empty cell" if cells.cell_types[row_index] == EMPTY else quote_text(cells.get_text(row_index))
        raise Error(f"{text} in row {row_index + 1} of the future values is not a date. Write it like 2025-04-30.")
    dates = (
        FutureDates(
            to_datetime_index(times.seconds), times.offsets, get_label_frequency(times.modal_resolution), times.order
        )
        for times in valid_results
    )
    return tuple({interpretation.date_order: interpretation for interpretation in dates}.values())


def _parse_fiscal_labels(cells: Cells, data: Dataset) -> FutureDates | None:
    """Parse labels such as Q3 FY21 in the fiscal calendar of `data`. Return None if any cell is not one."""
    if (calendar := data.frequency.calendar) is None:
        return None
    starts, lengths = [], []
    for text in cells.to_texts():
        if (span := parse_fiscal_span(text, calendar, data.frequency.fiscal_marker)) is None:
            return None
        starts.append(span[0])
        lengths.append((span[1] - span[0]).total_seconds())
    candidates = [
        data.frequency,
        *(Frequency.from_name(name).replace_calendar(calendar) for name in RESOLUTION_FREQUENCY_NAMES.values()),
    ]
    frequency = min(candidates, key=lambda candidate: abs(np.log(candidate.seconds / np.median(lengths))))
    start_times = pd.DatetimeIndex(starts)
    return FutureDates(
        frequency.locate_dates(start_times) if frequency.unit == "month" else start_times, None, frequency
    )


def _infer_years(cells: Cells, forecast_start: pd.Timestamp) -> FutureDates:
    """Date each label without a year, such as March or Q2, by its next occurrence from `forecast_start`."""
    fields = parse_date_fields(cells)
    grain = Resolution(int(fields.resolution[0]))
    frequency = get_label_frequency(grain)
    fields = replace(fields, year=np.full(len(cells), forecast_start.year))
    if frequency is None or frequency.unit != "month" or (fields.resolution != grain).any():
        raise Error(f"{quote_text(cells.get_text(0))} in the future values has no year. Write it like 2025-04-30.")
    first_period = frequency.floor_times(pd.DatetimeIndex([forecast_start.tz_localize(None)]))
    fields.year += fields.to_seconds() < to_epoch_seconds(first_period)[0]
    fields.year += pd.Series(fields.part).groupby(fields.part).cumcount().to_numpy()
    return FutureDates(to_datetime_index(fields.to_seconds()), None, frequency)
