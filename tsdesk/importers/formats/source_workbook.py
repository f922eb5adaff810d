"""Opens a path, pasted text or a DataFrame as sheets. The file format is detected from content, not the suffix."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tsdesk.data import limits
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.cells import SourceSheet
from tsdesk.errors import Error
from tsdesk.importers.formats.decoding import decode_text, validate_default_encoding
from tsdesk.importers.formats.delimited import build_cells_from_rows
from tsdesk.importers.formats.frames import build_frame_sheet
from tsdesk.importers.formats.text import build_text_sheet
from tsdesk.importers.formats.workbook import WorkbookReader

FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MAX_SMALL_TEXT_SIZE = 300_000


@dataclass(frozen=True)
class PastedText:
    """Cells copied from a spreadsheet."""

    text: str


type DataOrigin = str | os.PathLike[str] | PastedText | pd.DataFrame | pd.Series


@dataclass(frozen=True)
class SourceWorkbook:
    name: str
    path: Path | None
    sheet_names: list[str]  # empty unless it is a workbook
    visible_sheet_names: list[str]
    read_sheet: Callable[[str], SourceSheet]


def is_small_text(origin: DataOrigin) -> bool:
    """Return whether reading `origin` is faster than sending it to a worker process."""
    if isinstance(origin, PastedText):
        return len(origin.text) < _MAX_SMALL_TEXT_SIZE
    return (
        isinstance(origin, Path)
        and origin.suffix.lower() in FILE_SUFFIXES[:3]
        and origin.is_file()
        and origin.stat().st_size < _MAX_SMALL_TEXT_SIZE
    )


def open_workbook(origin: DataOrigin, options: ImportOptions) -> SourceWorkbook:
    if isinstance(origin, pd.Series):
        origin = origin.to_frame("Value" if origin.name is None else origin.name)
    if isinstance(origin, pd.DataFrame):
        return _build_single_sheet_workbook(build_frame_sheet(origin), None)
    if isinstance(origin, PastedText):
        limits.validate_byte_count("The pasted text", len(origin.text))
        separator = options.separator or ("\t" if "\t" in origin.text else None)
        return _build_single_sheet_workbook(build_text_sheet("Pasted cells", origin.text, separator), None)
    if not isinstance(origin, (str, os.PathLike)):
        raise Error(f"Data is read from a file's path or a DataFrame, not from a {type(origin).__name__}.")
    path = Path(origin).expanduser().absolute()
    content = _read_file_bytes(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        workbook = WorkbookReader(path.name, content)
        return SourceWorkbook(
            path.name,
            path,
            workbook.sheet_names,
            workbook.visible_sheet_names or workbook.sheet_names,
            workbook.read_sheet,
        )
    text, encoding = _decode_table_text(path.name, content, options.encoding)
    if re.match(r"\s*<[!?a-zA-Z]", text) and re.search(r"<table\b", text, re.IGNORECASE):
        return _build_single_sheet_workbook(
            SourceSheet(path.name, build_cells_from_rows(path.name, _parse_html_rows(text)), encoding=encoding), path
        )
    return _build_single_sheet_workbook(build_text_sheet(path.name, text, options.separator, encoding), path)


def _build_single_sheet_workbook(sheet: SourceSheet, path: Path | None) -> SourceWorkbook:
    return SourceWorkbook(sheet.name, path, [], [sheet.name], lambda _: sheet)


def _read_file_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "was not found"
            raise Error(f"{path} {problem}. Check the name, and whether the file has been moved.")
        limits.validate_byte_count(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Error(f"{path.name} could not be opened: {error.strerror}. Close it in other programs.") from error


def _decode_table_text(name: str, content: bytes, encoding: str | None) -> tuple[str, str | None]:
    text, used_encoding = decode_text(name, content, encoding)
    if text.count("\0", 0, 4000) > 3 or text.startswith("%PDF"):
        raise Error(f"{name} is not a spreadsheet or a text table. Save it as CSV or xlsx, or name its encoding.")
    if not encoding:
        validate_default_encoding(name, content, used_encoding)
    return text.replace("\0", "") if "\0" in text else text, used_encoding


def _parse_html_rows(text: str) -> list[list[str]]:
    """Parse an HTML or SpreadsheetML table, which many banks and reporting tools save with the suffix .xls."""
    from bs4 import BeautifulSoup

    rows = []
    for row_element in BeautifulSoup(text[text.lower().index("<table") :], "html.parser").find_all(["tr", "row"]):
        row: list[str] = []
        for cell in row_element.find_all(["td", "th", "cell"], recursive=False):
            if index_match := re.fullmatch(r"\d{1,4}", str(cell.get("ss:index"))):
                row += [""] * (int(index_match[0]) - 1 - len(row))
            span_match = re.fullmatch(r"\d{1,3}", str(cell.get("colspan")))
            row += ["" if cell.table else cell.get_text(" ", strip=True)] + [""] * (
                int(span_match[0]) - 1 if span_match else 0
            )
        rows.append(row)
    return rows
