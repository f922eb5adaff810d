"""Delimited text as a sheet, with separator detection."""

import re

from tsdesk.data.parsing.cells import SourceSheet
from tsdesk.errors import Error
from tsdesk.importers.formats.delimited import build_cells_from_rows, split_rows
from tsdesk.importers.formats.long_text import parse_long_text

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "vertical bar", " ": "spaces"}

_MIN_LONG_TEXT_LENGTH = 400_000  # characters; pandas parses the middle of a longer file
_SAMPLE_LENGTH = 200_000  # characters used to detect the separator
_QUOTED = re.compile(r'"[^"]*"')
_DATA_LINE = re.compile(r"\d\D{0,40}[,;\t|]\D{0,40}\d")
_COMMA_OUTSIDE_VALUE = re.compile(r"(?<!\d),(?! )|,(?![\d ])")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n')


def build_text_sheet(name: str, text: str, separator: str | None, encoding: str | None = None) -> SourceSheet:
    if separator is not None and separator not in SEPARATORS:
        raise Error(f"{separator!r} cannot be the separator. Use a comma, semicolon, tab, vertical bar or space.")
    if "\r" in text and "\n" not in text[:_SAMPLE_LENGTH]:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if separator_match := _SEPARATOR_LINE.match(text):
        separator = separator or separator_match[1]
        text = text[separator_match.end() - 1 :]
    separator = separator or _detect_separator(text)
    cells = parse_long_text(name, text, separator) if len(text) > _MIN_LONG_TEXT_LENGTH else None
    return SourceSheet(
        name, cells or build_cells_from_rows(name, split_rows(name, text, separator)), separator, encoding
    )


def _detect_separator(text: str) -> str:
    """Return clevercsv's choice among the separators that occur in the table's lines."""
    lines = [line for line in text[:_SAMPLE_LENGTH].splitlines()[:300] if line.strip()]
    if lines and "," not in lines[0] and all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:]):
        return ";" if "," in text[:_SAMPLE_LENGTH] else ","  # one column, perhaps with decimal commas
    sample = _sample_data_lines(lines)
    unquoted = [_QUOTED.sub("q", line).strip(" ") for line in sample]
    frequent_separators = [
        candidate for candidate in SEPARATORS if sum(candidate in line for line in unquoted) > 0.6 * len(unquoted)
    ]
    candidates = [candidate for candidate in frequent_separators if candidate != " "] or frequent_separators or [","]
    if len(candidates) > 1 and "," in candidates and not any(map(_COMMA_OUTSIDE_VALUE.search, unquoted)):
        candidates.remove(",")  # clevercsv would split "2020-01-01;11,5" and "Jan 5, 2020;(1,201)" at the comma
    if len(candidates) == 1:
        return candidates[0]
    import clevercsv

    try:
        dialect = clevercsv.Sniffer().sniff("\n".join(sample), delimiters=candidates)
    except clevercsv.Error:
        dialect = None
    return str(dialect.delimiter) if dialect and dialect.delimiter in candidates else candidates[0]


def _sample_data_lines(lines: list[str]) -> list[str]:
    """Return up to 12 lines of the table. Titles and footnotes may use other separators."""
    data_lines = [line for line in lines if _DATA_LINE.search(line)]
    data_lines = data_lines if len(data_lines) > len(lines) / 10 else lines
    return data_lines[:: len(data_lines) // 12 + 1]
