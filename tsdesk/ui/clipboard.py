"""Copy cells to the clipboard as tab-separated text and HTML, the formats that spreadsheets paste."""

import csv
import io
import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from PySide6.QtCore import QLocale, QMimeData
from PySide6.QtWidgets import QApplication

from tsdesk.data.unit_types import Unit
from tsdesk.data.units import format_value_for_editing


class Quantity(NamedTuple):
    """A number that is copied in its unit's notation, such as 10% or 37:30."""

    value: float
    unit: Unit


ClipboardCell = str | float | Quantity

# Excel and LibreOffice paste a cell with these attributes as text: no formula, and "1-2" is not a date.
_TEXT_CELL_TEMPLATE = '<td style=\'mso-number-format:"\\@"\' sdnum="1033;0;@">{}</td>'
_FORMULA_PREFIXES = ("=", "+", "-", "@")
_MAX_HTML_CELLS = 200_000


def copy_cells(rows: Sequence[Sequence[ClipboardCell]]) -> None:
    """Copy numbers at full precision with the locale's decimal mark, and escape text that looks like a formula."""
    decimal_point = QLocale.system().decimalPoint()
    text_buffer = io.StringIO()
    writer = csv.writer(text_buffer, dialect="excel-tab", lineterminator="\n")
    writer.writerows(
        [_escape_formula(cell) if isinstance(cell, str) else _format_number(cell, decimal_point) for cell in row]
        for row in rows
    )
    mime_data = QMimeData()
    mime_data.setText(text_buffer.getvalue())
    if sum(map(len, rows)) <= _MAX_HTML_CELLS:
        body = "".join(f"<tr>{''.join(_format_html_cell(cell, decimal_point) for cell in row)}</tr>" for row in rows)
        mime_data.setHtml(f'<html><head><meta charset="utf-8"></head><body><table>{body}</table></body></html>')
    QApplication.clipboard().setMimeData(mime_data)


def _format_number(value: float | Quantity, decimal_point: str) -> str:
    if isinstance(value, Quantity):
        return format_value_for_editing(*value).replace(".", decimal_point)
    return f"{value:z.15g}".replace(".", decimal_point) if math.isfinite(value) else ""


def _escape_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(_FORMULA_PREFIXES) else text


def _format_html_cell(cell: ClipboardCell, decimal_point: str) -> str:
    return (
        _TEXT_CELL_TEMPLATE.format(escape(cell))
        if isinstance(cell, str)
        else f"<td>{_format_number(cell, decimal_point)}</td>"
    )
