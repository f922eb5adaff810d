"""The sheets of an Excel or OpenDocument workbook as cells."""

import datetime as dt
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile
from zlib import error as UnpackError

import numpy as np
import pandas as pd
import python_calamine as calamine
from numpy.typing import NDArray

from tsdesk.data import limits
from tsdesk.data.parsing.cells import DATE, EMPTY, NUMBER, TEXT, UNSAVED, CellFormat, Cells, SourceSheet
from tsdesk.errors import Error
from tsdesk.importers.formats.archive import open_package

_DATE_TYPES = (dt.date, dt.datetime, pd.Timestamp)


class WorkbookReader:
    def __init__(self, name: str, content: bytes) -> None:
        self._name = name
        with self._translate_read_errors():
            self._package = open_package(name, content) if content.startswith(b"PK") else None
            self._workbook = calamine.load_workbook(io.BytesIO(content))
        sheets = [sheet for sheet in self._workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        self.sheet_names = [sheet.name for sheet in sheets]
        self.visible_sheet_names = [
            sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]

    def read_sheet(self, name: str) -> SourceSheet:
        with self._translate_read_errors():
            sheet_metadata = self._package.open_sheet(name) if self._package else None
            unsaved_formulas = sheet_metadata.find_unsaved_formulas() if sheet_metadata else []
            sheet = self._workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.end:
                limits.validate_sheet_size(f'Sheet "{name}"', sheet.end[0] + 1, sheet.end[1] + 1)
            rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
        column_count = len(rows[0]) if rows else 0
        objects = np.fromiter(chain.from_iterable(rows), object, len(rows) * column_count).reshape(
            len(rows), column_count
        )
        shape = np.max([objects.shape, *((row + 1, column + 1) for row, column in unsaved_formulas)], axis=0)
        limits.validate_sheet_size(f'Sheet "{name}"', *shape.tolist())
        cells = Cells.create_empty(*shape.tolist())
        value_cells = cells[: len(rows), :column_count]
        put_objects(value_cells, objects)
        from_1904 = bool(self._package and self._package.from_1904)
        with self._translate_read_errors():
            formats = (
                sheet_metadata.read_formats(value_cells.cell_types != EMPTY)
                if sheet_metadata
                else _infer_time_formats(value_cells)
            )
        _apply_formats(value_cells, formats, from_1904)
        for cell_index in unsaved_formulas:
            cells.cell_types[cell_index], cells.values[cell_index], cells.texts[cell_index] = UNSAVED, np.nan, "=…"
        return SourceSheet(name, cells, uses_1904_epoch=from_1904)

    @contextmanager
    def _translate_read_errors(self) -> Iterator[None]:
        try:
            yield
        except calamine.PasswordError:
            raise Error(f"{self._name} is protected by a password. Save a copy without one, and open that.") from None
        except Error, KeyboardInterrupt, SystemExit, MemoryError:
            raise
        except BaseException as error:
            # The Rust reader reports some damage as a panic, which has no importable class.
            corruption_errors = (
                calamine.CalamineError,
                BadZipFile,
                UnpackError,
                ParseError,
                ExpatError,
                KeyError,
                ValueError,
                OSError,
            )
            if (
                not isinstance(error, (*corruption_errors, EOFError, RuntimeError))
                and type(error).__name__ != "PanicException"
            ):
                raise
            raise Error(
                f"{self._name} is damaged, or is not a workbook. Open it in your spreadsheet program and save it again."
            ) from error


def _infer_time_formats(cells: Cells) -> NDArray[np.int8]:
    """For xls and xlsb, whose formats are unknown: a date before 1930 in a column of times is a time past 24:00."""
    has_times = (cells.formats == CellFormat.HOURS).any(axis=0)
    is_overflow = has_times & (cells.cell_types == DATE) & (cells.values < pd.Timestamp("1930").timestamp())
    return is_overflow * np.int8(CellFormat.HOURS)


def _apply_formats(cells: Cells, formats: NDArray[np.int8], from_1904: bool) -> None:
    if not formats.any():
        return
    is_time = formats >= CellFormat.HOURS
    # calamine returns a time of 24:00 or more as a date after the epoch, or from ods as an ISO 8601 duration.
    is_overflow = is_time & (cells.cell_types == DATE)
    seconds = cells.values[is_overflow] - pd.Timestamp("1904" if from_1904 else "1899-12-31").timestamp()
    if not from_1904:
        seconds += (seconds >= 60 * 86_400) * 86_400  # Excel counts a 29 February 1900
    cells.set_texts(is_overflow, [_format_seconds(value) for value in seconds.tolist()])
    is_iso = is_time & (cells.cell_types >= TEXT) & (cells.formats != CellFormat.HOURS)
    is_iso[is_iso] = [text.lstrip("-").startswith("PT") for text in cells.texts[is_iso]]
    cells.set_texts(is_iso, [_format_time(pd.Timedelta(text)) for text in cells.texts[is_iso]])
    is_time &= is_overflow | is_iso | (cells.formats == CellFormat.HOURS)
    np.copyto(cells.formats, formats, where=is_time | ((formats == CellFormat.PERCENT) & (cells.cell_types == NUMBER)))


def put_objects(cells: Cells, objects: NDArray[np.object_]) -> None:
    """Fill cells from Python values of any mix of types."""
    types = np.fromiter(map(type, objects.flat), object, objects.size)
    codes, distinct_types = pd.factorize(types)
    for code, value_type in enumerate(distinct_types):
        mask = (codes == code).reshape(objects.shape)
        values = objects[mask]
        if value_type in (type(None), type(pd.NA), type(pd.NaT)):
            continue
        if issubclass(value_type, (bool, np.bool_)):
            cells.set_texts(mask, ["TRUE" if value else "FALSE" for value in values])
        elif issubclass(value_type, (int, float, np.integer, np.floating)):
            cells.set_numbers(mask, values.astype(float))
        elif value_type in _DATE_TYPES and not any(getattr(value, "tzinfo", None) for value in values):
            cells.set_dates(mask, pd.DatetimeIndex(values).to_numpy())
        elif issubclass(value_type, (dt.time, dt.timedelta)):
            cells.set_texts(mask, [_format_time(value) for value in values])
            cells.formats[mask] = CellFormat.HOURS
        else:
            cells.set_texts(mask, values.tolist() if value_type is str else [str(value) for value in values])


def _format_time(time: dt.time | dt.timedelta) -> str:
    elapsed = dt.datetime.combine(dt.date.min, time, None) - dt.datetime.min if isinstance(time, dt.time) else time
    return _format_seconds(elapsed.total_seconds())


def _format_seconds(total_seconds: float) -> str:
    seconds, milliseconds = divmod(round(abs(total_seconds) * 1000), 1000)
    if seconds and not 2 < milliseconds < 998:  # a fraction of a day can make 10:00 into 09:59:59.999
        seconds, milliseconds = seconds + (milliseconds > 2), 0
    fraction = f".{milliseconds:03}" if milliseconds else ""
    return f"{'-' * (total_seconds < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"
