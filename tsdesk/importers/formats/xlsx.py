"""What calamine does not report about an xlsx sheet: its extent, cell formats and formulas without saved results.

openpyxl parses a cell several times more slowly than calamine. Substring searches therefore select the rows that it
has to parse, and most sheets need few or none.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from tsdesk.data import limits
from tsdesk.data.parsing.cells import CellFormat, parse_column_letters

_MAIN_NAMESPACE = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_STRICT_NAMESPACE = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
_TRUE_VALUES = ("1", "true")
_MIN_BISECTION_BYTES = 4000
# The text that follows the closing tag or the attributes of a formula whose result is missing or empty.
_NO_RESULT_SUFFIXES = (b"</{}c>", b"<{}v></", b"<{}v/>", b"<{}v />", b"<{}v xml:space")


class _XmlCell(NamedTuple):
    row_index: int
    column_index: int
    style_id: int
    value: Any
    is_numeric_formula: bool


class XlsxPackage:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        settings = {key: value for element in workbook for key, value in element.attrib.items()}
        self.from_1904 = settings.get("date1904") in _TRUE_VALUES
        self._recalculates_on_load = settings.get("fullCalcOnLoad") in _TRUE_VALUES
        relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {item.get("Id"): str(PurePosixPath("/xl", item.get("Target", "")))[1:] for item in relationships}
        self._sheet_members = {
            sheet.get("name", ""): targets[value]
            for sheet in workbook.iterfind(".//{*}sheet")
            for attribute, value in sheet.attrib.items()
            if attribute.endswith("}id")
        }
        self._style_formats = _read_style_formats(archive)

    def open_sheet(self, name: str) -> XlsxSheet | None:
        if self._sheet_members.get(name) not in self._archive.namelist():
            return None
        sheet = XlsxSheet(
            self._archive.read(self._sheet_members[name]), self._style_formats, self._recalculates_on_load
        )
        sheet.validate_extent(name)
        return sheet


def _read_style_formats(archive: ZipFile) -> dict[int, CellFormat]:
    """Return the cell format of each style id that shows a percentage or a time without a date."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    # openpyxl's Stylesheet rejects a whole workbook for one nonstandard fill or font.
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/{*}numFmt")}
    format_ids = [style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    formats = {key: _classify_number_format(key, codes.get(key)) for key in set(format_ids) - {"0"}}
    return {style_id: formats[key] for style_id, key in enumerate(format_ids) if formats.get(key)}


def _classify_number_format(format_id: str, custom_code: str | None) -> CellFormat:
    from openpyxl.styles import numbers

    code = custom_code or numbers.BUILTIN_FORMATS.get(int(format_id), "")
    tokens = set()
    characters = iter(numbers.STRIP_RE.sub("", code).split(";")[0].lower().replace("am/pm", ""))
    for character in characters:
        if character in "\\_*":  # the next character is a literal
            next(characters, None)
        else:
            tokens.add(character)
    if "%" in tokens:
        return CellFormat.PERCENT
    if tokens & {"d", "y"} or not (tokens & {"h", "s"} or "[m" in code.lower()):
        return CellFormat.GENERAL
    return CellFormat.HOURS if "h" in tokens else CellFormat.MINUTES


class XlsxSheet:
    def __init__(self, xml: bytes, style_formats: dict[int, CellFormat], recalculates_on_load: bool) -> None:
        self._xml = xml
        self._style_formats = style_formats
        self._recalculates_on_load = recalculates_on_load
        tag_start = xml.find(b"sheetData")
        self._prefix = xml[xml.rfind(b"<", 0, tag_start) + 1 : tag_start]  # a namespace prefix such as "x:"
        self._body_start = xml.find(b">", tag_start) + 1
        self._row_end_tag = b"</" + self._prefix + b"row>"

    @cached_property
    def _rows(self) -> list[bytes]:
        return self._xml[self._body_start :].split(self._row_end_tag)[:-1]

    @cached_property
    def _has_addresses(self) -> bool:
        """Whether rows can be parsed out of sequence. The standard makes the r attribute optional."""
        return b' r="' in self._xml[self._body_start : self._xml.find(b">", self._body_start)]

    def _parse_rows(self, rows: Iterable[bytes]) -> Iterator[_XmlCell]:
        from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, WorkSheetParser

        cell_parser = WorkSheetParser(None, defaultdict(str), data_only=True)
        xml_parser: Any = ElementTree.XMLPullParser()
        xml_parser.feed(self._xml[: self._body_start].replace(_STRICT_NAMESPACE, _MAIN_NAMESPACE))
        for row in rows:
            xml_parser.feed(row + self._row_end_tag)
            xml_parser.flush()
            for element in [element for _, element in xml_parser.read_events() if element.tag == ROW_TAG]:
                for cell, node in zip(cell_parser.parse_row(element)[1], element, strict=True):
                    is_formula = node.find(FORMULA_TAG) is not None and node.get("t") != "str"
                    yield _XmlCell(cell["row"] - 1, cell["column"] - 1, cell["style_id"], cell["value"], is_formula)
                element.clear()

    def _parse_rows_containing(self, markers: list[bytes]) -> Iterator[_XmlCell]:
        if not markers:
            return iter(())
        return self._parse_rows(
            row for row in self._rows if not self._has_addresses or any(marker in row for marker in markers)
        )

    def validate_extent(self, name: str) -> None:
        """calamine allocates the whole rectangle around the filled cells, so one stray cell can exhaust memory."""
        address_start = self._xml.rfind(b' r="', 0, self._xml.rfind(b"</" + self._prefix + b"c>"))
        address = self._xml[address_start : address_start + 20].split(b'"')[1] if address_start > 0 else b""
        row_count = int(address.lstrip(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ") or 0)
        if row_count * (parse_column_letters("XFD") + 1) <= limits.MAX_CELLS:
            return
        # The opening quotes of addresses such as r="AB1", which lie beyond column Z.
        data = np.frombuffer(self._xml, np.uint8)
        is_capital = data[:-2] - np.uint8(ord("A")) < 26
        quotes = np.flatnonzero(is_capital[1:-1] & is_capital[2:])
        quotes = quotes[(data[quotes] == ord('"')) & (data[quotes - 2] == ord("r")) & (quotes > self._body_start)]
        letters = data[quotes[:, None] + np.arange(1, 4)].astype(np.int32) - ord("A") + 1
        two_letters = letters[:, 0] * 26 + letters[:, 1]
        column_counts = np.where(letters[:, 2] > 0, two_letters * 26 + letters[:, 2], two_letters)
        if row_count * int(column_counts.max(initial=26)) <= limits.MAX_CELLS:
            return
        # The bound counts empty cells and cell text too, so the rows beyond it decide.
        starts = quotes[column_counts > limits.MAX_CELLS // row_count]
        markers = [b'"' + letter_pair for letter_pair in {self._xml[start + 1 : start + 3] for start in starts}]
        cells = self._parse_rows_containing(markers) if markers else self._parse_rows(self._rows[-1:])
        for cell in cells:
            if cell.value is not None:
                limits.validate_sheet_size(f'Sheet "{name}"', row_count, cell.column_index + 1)

    def find_unsaved_formulas(self) -> list[tuple[int, int]]:
        """Return the row and column index of each formula that has no saved result."""
        xml, prefix = self._xml, self._prefix
        formula_end = b"</" + prefix + b"f>"
        if formula_end not in xml:
            return []
        # Some libraries write 0 for every result and leave the calculation to Excel.
        result_start = formula_end + b"<" + prefix + b"v>"
        has_placeholders = self._recalculates_on_load and xml.count(result_start) == sum(
            xml.count(result_start + value) for value in (b"0<", b"<")
        )
        suffixes = [suffix.replace(b"{}", prefix) for suffix in _NO_RESULT_SUFFIXES]
        markers = [end + suffix for end in (formula_end, b'"/>') for suffix in suffixes if end + suffix in xml]
        formula_start = b"<" + prefix + b"f"
        cells = self._parse_rows_containing([formula_start] if has_placeholders else markers)
        return [
            (cell.row_index, cell.column_index)
            for cell in cells
            if cell.is_numeric_formula and (has_placeholders or cell.value is None)
        ]

    def read_formats(self, filled_mask: NDArray[np.bool_]) -> NDArray[np.int8]:
        """Return the `CellFormat` of each cell. `filled_mask` marks the cells that have a value."""
        formats = np.zeros(filled_mask.shape, np.int8)
        markers = {b' s="%d"' % style_id: cell_format for style_id, cell_format in self._style_formats.items()}
        if markers := {marker: cell_format for marker, cell_format in markers.items() if marker in self._xml}:
            end = self._xml.rfind(self._row_end_tag) + len(self._row_end_tag)
            self._read_range_formats(self._body_start, end, markers, filled_mask, formats)
        return formats * filled_mask

    def _read_range_formats(
        self,
        start: int,
        end: int,
        markers: dict[bytes, CellFormat],
        filled_mask: NDArray[np.bool_],
        formats: NDArray[np.int8],
    ) -> None:
        """Fill `formats` for the rows in bytes `start` to `end`, bisecting until a range has uniform columns.

        A range is uniform if its first and last rows agree, and it has as many formatted cells as that predicts.
        """
        xml, tag = self._xml, self._row_end_tag
        counts = np.zeros(len(CellFormat), int)
        for marker, cell_format in markers.items():
            counts[cell_format] += xml.count(marker, start, end)
        if not counts.any():
            return
        middle = xml.find(tag, (start + end) // 2, end) + len(tag)
        if end - start < _MIN_BISECTION_BYTES or middle >= end or not self._has_addresses:
            self._put_formats(xml[start:end].split(tag)[:-1], formats)
            return
        last_start = xml.rfind(tag, start, end - 1) + len(tag)
        indices = self._put_formats([xml[start : xml.find(tag, start)], xml[last_start : end - len(tag)]], formats)
        if len(indices) == 2 and np.array_equal(formats[indices[0]], formats[indices[1]]):
            rows = slice(indices[0], indices[1] + 1)
            predicted = formats[indices[0]] * filled_mask[rows]
            predicted_counts = np.bincount(predicted[predicted > 0], minlength=len(CellFormat))
            if not np.array_equal(predicted_counts, counts):
                for marker, cell_format in markers.items():  # formatted cells that are empty
                    counts[cell_format] -= xml.count(marker + b"/>", start, end)
            if np.array_equal(predicted_counts, counts):
                formats[rows] = predicted
                return
        self._read_range_formats(start, middle, markers, filled_mask, formats)
        self._read_range_formats(middle, end, markers, filled_mask, formats)

    def _put_formats(self, rows: list[bytes], formats: NDArray[np.int8]) -> list[int]:
        """Parse `rows` into `formats`, and return the indices of those that have cells in it."""
        indices = set()
        for cell in self._parse_rows(rows):
            if cell.row_index < formats.shape[0] and cell.column_index < formats.shape[1]:
                formats[cell.row_index, cell.column_index] = self._style_formats.get(cell.style_id, 0)
                indices.add(cell.row_index)
        return sorted(indices)
