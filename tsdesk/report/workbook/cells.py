"""Typed cell writers: text is never parsed as a formula, and dates and numbers are native Excel values."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import quote_sheetname, xl_range_abs

from tsdesk import formatting
from tsdesk.data.frequency import Frequency
from tsdesk.data.unit_types import DURATION_UNITS, PERCENT_UNITS, Unit
from tsdesk.data.units import should_show_seconds
from tsdesk.presentation.table_spec import TableColumn
from tsdesk.project.report_settings import Paper
from tsdesk.report.document import COLOURS
from tsdesk.report.mpl.fonts import sanitize_text, to_single_line
from tsdesk.report.page import estimate_em_width

LINE_HEIGHT = 13.5
CellStyle = dict[str, Any]

CELL_STYLES: dict[str, CellStyle] = {
    "title": {"font_size": 18, "bold": True},
    "section": {"font_size": 14, "bold": True, "font_color": COLOURS["accent"]},
    "heading": {"bold": True},
    "lead": {"font_size": 12},
    "small": {"font_size": 9, "font_color": COLOURS["grey"]},
    "code": {"font_name": "Consolas", "bg_color": COLOURS["ground"]},
    "header": {
        "bold": True,
        "font_color": "white",
        "bg_color": COLOURS["accent"],
        "text_wrap": True,
        "valign": "vcenter",
    },
    "cell": {"bottom": 1, "bottom_color": COLOURS["rule"]},
    "marked": {"bottom": 1, "bottom_color": COLOURS["rule"], "bold": True, "bg_color": COLOURS["ground"]},
}
_BASE_STYLE = {"font_name": "Arial", "font_size": 10, "font_color": COLOURS["ink"], "valign": "top"}
_PAPER_CODES: dict[Paper, int] = {"Letter": 1, "Legal": 5, "A3": 8, "A4": 9}
# Excel's day numbers are wrong before March 1900, and it has none before that year.
_EXCEL_EPOCH, MIN_SERIAL_DATE = np.datetime64("1899-12-30"), 61
MAX_CELL_TEXT_LENGTH, MAX_SHEET_NAME_LENGTH, MAX_ROW_HEIGHT = 32_000, 31, 409


class WorkbookWriter:
    def __init__(self, workbook: Workbook, paper: Paper) -> None:
        self.workbook = workbook
        self._paper = paper
        self._formats: dict[tuple, Any] = {}

    def get_format(self, style: CellStyle) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(_BASE_STYLE | style)
        return self._formats[key]

    def add_sheet(self, requested_name: str) -> SheetWriter:
        """Add a sheet, with `requested_name` adjusted to be unique and valid in Excel."""
        # Excel counts a name's length in UTF-16 units.
        sanitized_name = (
            " ".join(re.sub(r"[][:*?/\\'\U00010000-\U0010ffff]", " ", to_single_line(requested_name)).split())
            or "Sheet"
        )
        reserved_names = {"history", *(name.lower() for name in self.workbook.sheetnames)}
        name, suffix_number = sanitized_name[:MAX_SHEET_NAME_LENGTH].rstrip(), 1
        while name.lower() in reserved_names:
            suffix_number += 1
            name = f"{sanitized_name[: MAX_SHEET_NAME_LENGTH - 6].rstrip()} ({suffix_number})"
        worksheet = self.workbook.add_worksheet(name)
        worksheet.hide_gridlines(2)
        worksheet.set_paper(_PAPER_CODES[self._paper])
        worksheet.fit_to_pages(1, 0)
        worksheet.set_footer("&L&8&A&R&8Page &P of &N")
        return SheetWriter(self, worksheet)


class SheetWriter:
    """Rows and columns are zero-based. `worksheet` is the XlsxWriter object."""

    def __init__(self, book: WorkbookWriter, worksheet: Any) -> None:
        self.book, self.worksheet = book, worksheet
        self.name: str = worksheet.name

    def get_range_address(self, top: int, left: int, bottom: int, right: int) -> str:
        return f"{quote_sheetname(self.name)}!{xl_range_abs(top, left, bottom, right)}"

    def write_value(self, row: int, column: int, value: float | str, style: CellStyle) -> None:
        cell_format = self.book.get_format(style)
        if not isinstance(value, str):
            finite = math.isfinite(value)
            (self.worksheet.write_number if finite else self.worksheet.write_blank)(row, column, value, cell_format)
        elif not (text := sanitize_text(value)[:MAX_CELL_TEXT_LENGTH]):
            self.worksheet.write_blank(row, column, None, cell_format)
        elif text.startswith("<r>"):
            # XlsxWriter would take this for its own markup of rich text.
            self.worksheet.write_rich_string(row, column, text[0], text[1], text[2:], cell_format)
        else:
            self.worksheet.write_string(row, column, text, cell_format)

    def write_formula(self, row: int, column: int, formula: str, value: float, style: CellStyle) -> None:
        """Write `formula` with the cached `value`, which Excel's Protected View displays."""
        cached_value = float(value) if math.isfinite(value) else "#N/A"
        self.worksheet.write_formula(row, column, f"={formula}", self.book.get_format(style), cached_value)

    def write_merged(self, row: int, left: int, span: int, value: float | str, style: CellStyle) -> None:
        if span > 1:
            self.worksheet.merge_range(row, left, row, left + span - 1, "", self.book.get_format(style))
        self.write_value(row, left, value, style)

    def write_note(self, top: int, column: int, width: float, text: str) -> None:
        """Write `text` in a small font, one line per cell, without changing row heights."""
        lines = [line for part in text.splitlines() for line in textwrap.wrap(part, round(1.1 * width))]
        for row, line in enumerate(lines, top):
            self.write_value(row, column, line, CELL_STYLES["small"])

    def write_paragraph(self, row: int, left: int, widths: Sequence[float], text: str, style: CellStyle) -> None:
        """Write wrapped text across columns of `widths`. Excel does not auto-fit merged rows, so set the height."""
        self.write_merged(row, left, len(widths), text, style | {"text_wrap": True})
        self.fit_row_height(row, [(text, sum(widths))], style.get("font_size", 10))

    def fit_row_height(self, row: int, texts: Sequence[tuple[str, float]], font_size: float = 10) -> None:
        """Set the row height to fit each (text, width) pair."""
        lines = max(
            sum(math.ceil(estimate_column_width(line) * font_size / 10 / width) or 1 for line in text.split("\n"))
            for text, width in texts
        )
        self.worksheet.set_row(row, min(lines * LINE_HEIGHT * font_size / 10 + 3, MAX_ROW_HEIGHT))

    def write_header(self, row: int, left: int, names: Sequence[tuple[str, bool]], widths: Sequence[float]) -> None:
        """Write a header row from (name, is_numeric) pairs."""
        for column_index, (name, numeric) in enumerate(names, left):
            self.write_value(row, column_index, name, get_header_style(numeric))
        self.fit_row_height(row, [(name, 0.8 * width) for (name, _), width in zip(names, widths, strict=False)])

    def write_periods(
        self, top: int, column: int, index: pd.DatetimeIndex, frequency: Frequency, style: CellStyle
    ) -> None:
        # Excel has no date format for fiscal periods, so their labels are text.
        days = [] if frequency.fiscal_marker else to_serial_dates(index)
        values: Sequence[float | str] = days or frequency.format_labels(index)
        monthly_styles = [
            style | {"num_format": _get_date_format(frequency, month), "align": "left", "indent": 1}
            for month in range(12)
        ]
        for row, (value, month) in enumerate(zip(values, index.month, strict=True), top):
            self.write_value(row, column, value, monthly_styles[month - 1])

    def write_column(
        self, top: int, column_index: int, column: TableColumn, bold_rows: frozenset[int] = frozenset()
    ) -> None:
        if column.frequency is not None:
            self.write_periods(
                top, column_index, pd.DatetimeIndex(column.values), column.frequency, CELL_STYLES["cell"]
            )
            return
        for row in range(len(column.values)):
            self.write_value(top + row, column_index, *build_cell(column, row, row in bold_rows))


def to_serial_dates(index: pd.DatetimeIndex) -> list[float]:
    """Return Excel serial dates, or an empty list if any is before March 1900."""
    days = (index.tz_localize(None).to_numpy() - _EXCEL_EPOCH) / np.timedelta64(1, "D")
    return list(days.tolist()) if (days >= MIN_SERIAL_DATE).all() else []


def get_header_style(is_numeric: bool) -> CellStyle:
    return CELL_STYLES["header"] | {"align": "right" if is_numeric else "left", "indent": 1}


def build_cell(column: TableColumn, row: int, is_bold: bool) -> tuple[float | str, CellStyle]:
    value, numeric = column.values[row], column.is_numeric
    style = {"align": "right" if numeric else "left", "indent": 1, "text_wrap": not numeric}
    style |= CELL_STYLES["marked" if is_bold else "cell"] | {"num_format": _get_column_format(column, value)}
    if numeric and column.unit != "number":
        divisor, code = get_unit_format(column.unit, column.decimal_places, has_negatives=column.has_negatives)
        return float(value) / divisor, style | {"num_format": code}
    return float(value) if numeric else column.format_cell(row), style


def estimate_column_width(text: str) -> float:
    """Return an upper estimate of the width of `text` in Excel's column width unit."""
    return 1.8 * estimate_em_width(text)


def build_number_format(decimal_places: int) -> str:
    return "0.000E+00" if decimal_places > 12 else f"#,##0.{'0' * decimal_places}".rstrip(".")


def get_unit_format(unit: Unit, decimal_places: int, *, has_negatives: bool = False) -> tuple[float, str]:
    """Return the divisor that turns a stored value into a cell's value, and the cell's number format.

    Excel cannot show a negative time, so durations that may be negative are decimal numbers.
    """
    if unit in PERCENT_UNITS:
        is_fraction = unit == "fraction"
        return 1 if is_fraction else 100, f"{build_number_format(max(decimal_places - 2 * is_fraction, 0))}%"
    if unit not in DURATION_UNITS or has_negatives:
        return 1, build_number_format(decimal_places) + {"hours": ' "h"', "minutes": ' "min"'}.get(unit, "")
    if unit == "minutes":
        return 1440, "[m]:ss"
    return 24, "[h]:mm:ss" if should_show_seconds(unit, decimal_places) else "[h]:mm"


def get_stored_scale_format(unit: Unit, decimal_places: int) -> str:
    """Return the number format of a cell that holds the stored value itself, such as 10 for 10%."""
    code = get_unit_format(unit, decimal_places, has_negatives=True)[1]
    return code.replace("%", '"%"') if unit == "percent" else code


def _get_column_format(column: TableColumn, value: Any) -> str:
    match column.kind:
        case "number":
            return build_number_format(column.decimal_places)
        case "varied":
            text = formatting.format_number(value)
            return "0.000E+00" if "e" in text else build_number_format(len(text.partition(".")[2]))
        case "p":
            return '[<0.001]"< 0.001";0.000'
        case "percent":
            return f"{build_number_format(column.decimal_places)}%"
        case _:
            return "@"


def _get_date_format(frequency: Frequency, month: int) -> str:
    """Return the number format for a period starting in `month` (0 is January). Excel has no quarter code."""
    if frequency.fiscal_marker:
        return "@"
    if frequency.unit == "month" and frequency.step in (3, 6):
        return f'yyyy "{frequency.format_label(pd.Timestamp(2000, month + 1, 1)).split()[1]}"'
    if frequency.unit == "month":
        return "yyyy\\-mm" if frequency.step % 12 else "yyyy"
    time_format = " hh:mm:ss" if frequency.step % 60 else " hh:mm"
    return f"yyyy\\-mm\\-dd{time_format if frequency.unit == 'second' else ''}"
