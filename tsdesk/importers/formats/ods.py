"""What calamine does not report about an ods sheet: its extent, cell formats and formulas without saved results."""

from collections import defaultdict
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from tsdesk.data import limits
from tsdesk.data.parsing.cells import CellFormat

_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")
_SCAN_MARKERS = (b'value-type="percentage"', b'value-type="time"', b"table:formula=")
_VALUE_FORMATS = {"percentage": CellFormat.PERCENT, "time": CellFormat.HOURS}


class OdsSheet:
    def __init__(self) -> None:
        self.unsaved_formulas: list[tuple[int, int]] = []
        self.formatted_ranges: list[tuple[slice, slice, CellFormat]] = []

    def find_unsaved_formulas(self) -> list[tuple[int, int]]:
        return self.unsaved_formulas

    def read_formats(self, filled_mask: NDArray[np.bool_]) -> NDArray[np.int8]:
        formats = np.zeros(filled_mask.shape, np.int8)
        for rows, columns, cell_format in self.formatted_ranges:
            formats[rows, columns] = cell_format
        return formats


class OdsPackage:
    """Scans content.xml once. calamine, like this class, matches the conventional namespace prefixes."""

    from_1904 = False

    def __init__(self, name: str, archive: ZipFile) -> None:
        self._name = name
        xml = archive.read("content.xml")
        self._sheets: defaultdict[str, OdsSheet] = defaultdict(OdsSheet)
        self._sheet = OdsSheet()
        self._minute_styles = _read_minute_styles(archive, xml) if b'value-type="time"' in xml else set()
        self._column_styles: list[str | None] = []
        self._rows = slice(0, 0)
        self._column_index = self._column_count = 0
        self._is_pending_formula = False
        if not any(marker in xml for marker in _SCAN_MARKERS) and _is_within_limits(xml):
            return
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._on_start_element
        parser.Parse(xml, True)

    def open_sheet(self, name: str) -> OdsSheet:
        return self._sheets[name]

    def _on_start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "text:p":
            if self._is_pending_formula:  # the paragraph is its result
                self._sheet.unsaved_formulas.pop()
                self._is_pending_formula = False
        elif tag in _CELL_TAGS:
            self._read_cell(attributes)
        elif tag == "table:table-row":
            self._rows = slice(self._rows.stop, self._rows.stop + int(attributes.get("table:number-rows-repeated", 1)))
            self._column_index = 0
        elif tag == "table:table-column":
            repeat_count = min(int(attributes.get("table:number-columns-repeated", 1)), limits.MAX_COLUMNS)
            if len(self._column_styles) < limits.MAX_COLUMNS:
                self._column_styles += [attributes.get("table:default-cell-style-name")] * repeat_count
        elif tag == "table:table":
            self._sheet = self._sheets[attributes.get("table:name", "")]
            self._rows, self._column_count, self._column_styles = slice(0, 0), 0, []
            self._is_pending_formula = False

    def _read_cell(self, attributes: dict[str, str]) -> None:
        start = self._column_index
        self._column_index += int(attributes.get("table:number-columns-repeated", 1))
        value_type = attributes.get("office:value-type")
        self._is_pending_formula = (
            "table:formula" in attributes
            and value_type != "string"
            and not any(name.endswith("value") for name in attributes)
        )
        if self._is_pending_formula:
            self._sheet.unsaved_formulas.append((self._rows.start, start))
        if value_type is None:
            return
        # A few bytes can repeat a row or a cell a million times, and calamine expands them all on opening.
        row_count = self._rows.stop
        if (
            self._column_index > self._column_count
            or row_count > limits.MAX_ROWS
            or row_count * self._column_count > limits.MAX_CELLS
        ):
            self._column_count = max(self._column_count, self._column_index)
            limits.validate_sheet_size(f"A sheet of {self._name}", row_count, self._column_count)
        if cell_format := _VALUE_FORMATS.get(value_type):
            style = attributes.get("table:style-name") or next(iter(self._column_styles[start : start + 1]), None)
            if value_type == "time" and style in self._minute_styles:
                cell_format = CellFormat.MINUTES
            self._sheet.formatted_ranges.append((self._rows, slice(start, self._column_index), cell_format))


def _is_within_limits(xml: bytes) -> bool:
    """Whether an upper bound on every sheet's extent, which counts empty cells too, is within the limits."""
    last_value = xml.rfind(b"office:value-type")
    row_count = xml.count(b"<table:table-row", 0, last_value) + _sum_repeats(xml[:last_value], b"rows")
    rows = xml[:last_value].split(b"<table:table-row")[1:]
    # Cells after a row's last value do not count, and a cell takes at least 19 bytes.
    filled_parts = [row[: row.find(b">", row.rfind(b"office:value-type") + 1)] for row in rows[:-1]]
    filled_parts.append(xml[xml.rfind(b"<table:table-row", 0, last_value) : xml.find(b">", last_value)])
    repeats = (_sum_repeats(part, b"columns") for part in filled_parts if b"columns-repeated" in part)
    column_count = max(map(len, filled_parts)) // 19 + max(repeats, default=0)
    return (
        row_count <= limits.MAX_ROWS
        and column_count <= limits.MAX_COLUMNS
        and row_count * column_count <= limits.MAX_CELLS
    )


def _sum_repeats(xml: bytes, axis: bytes) -> int:
    return sum(int(part[: part.find(b'"')]) for part in xml.split(b"number-" + axis + b'-repeated="')[1:])


def _read_minute_styles(archive: ZipFile, content: bytes) -> set[str | None]:
    """Return the names of the cell styles that show a time without hours."""
    parser: ElementTree.XMLPullParser = ElementTree.XMLPullParser()
    parser.feed(content.partition(b"<office:body")[0])
    elements = [event[-1] for event in parser.read_events() if isinstance(event[-1], ElementTree.Element)]
    if "styles.xml" in archive.namelist():
        elements += ElementTree.fromstring(archive.read("styles.xml")).iter()
    number_styles = {
        element.get(f"{_STYLE}name")
        for element in elements
        if element.tag.endswith("}time-style") and element.find("{*}hours") is None
    }
    return {item.get(f"{_STYLE}name") for item in elements if item.get(f"{_STYLE}data-style-name") in number_styles}
