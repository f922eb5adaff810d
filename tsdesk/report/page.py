"""Layout of text, tables and charts for paginated formats. Lengths are in points."""

import unicodedata
from dataclasses import dataclass

from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.project.report_settings import PAPER_SIZES, Paper
from tsdesk.report.document import ChartRow, DefinitionList
from tsdesk.report.logo import get_pixel_size
from tsdesk.report.mpl.fonts import sanitize_text

MARGIN = 56.0
GUTTER = 16.0
TABLE_FONT_SIZE = 8.5
CELL_PADDING = 4.5
MAX_TABLE_ROWS = 400
# A longer word may break anywhere.
MAX_WORD_LENGTH = 24

_BODY_FONT_SIZE = 9.5
# Columns further apart than this are hard to read across, so a table of two or three stays narrow.
MAX_EXTRA_COLUMN_WIDTH = 56.0
# So that any two columns fit side by side.
MAX_REQUIRED_COLUMN_WIDTH = 230.0
_LOGO_BOX = (130.0, 42.0)
_NARROW_CHARACTERS, _WIDE_CHARACTERS = frozenset(" .,:;'!|()[]-iljtfrI"), frozenset("mwMW%@")


def get_paper_size(paper: Paper) -> tuple[float, float]:
    width, height = PAPER_SIZES[paper]
    return width * 72 / 25.4, height * 72 / 25.4


def get_text_width(paper: Paper) -> float:
    return get_paper_size(paper)[0] - 2 * MARGIN


def compute_chart_size(charts: ChartRow, width: float) -> tuple[float, float]:
    count = len(charts.items)
    return (width - GUTTER * (count - 1)) / count, width * charts.aspect_ratio


def compute_logo_size(logo: bytes) -> tuple[float, float]:
    width, height = get_pixel_size(logo)
    scale = min(_LOGO_BOX[0] / width, _LOGO_BOX[1] / height)
    return width * scale, height * scale


def compute_label_fraction(definitions: DefinitionList, width: float) -> float:
    """Return the fraction of `width` that the labels occupy."""
    return min((_BODY_FONT_SIZE * max(estimate_em_width(label) for label, _ in definitions.items) + 14) / width, 0.38)


def is_right_to_left(text: str) -> bool:
    """Return whether the first strongly directional character is right-to-left."""
    bidi_classes = map(unicodedata.bidirectional, text)
    return next((bidi_class for bidi_class in bidi_classes if bidi_class in ("L", "R", "AL")), "L") != "L"


def estimate_em_width(text: str) -> float:
    """Return an upper estimate of the width of `text` in a sans-serif font, in em units."""
    return sum(map(_estimate_character_width, text))


def _estimate_character_width(character: str) -> float:
    if character.isascii():
        return (
            0.35
            if character in _NARROW_CHARACTERS
            else 0.95
            if character in _WIDE_CHARACTERS
            else 0.7
            if character.isupper()
            else 0.6
        )
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.66


@dataclass(frozen=True)
class ColumnLayout:
    """A formatted column. It requires `min_width`, and no line wraps at `max_width`."""

    name: str
    cells: list[str]
    numeric: bool
    min_width: float
    max_width: float


@dataclass(frozen=True)
class PageTable:
    """A table, or some of its columns, that fits the page's width."""

    title: str
    caption: str
    names: list[str]
    rows: list[tuple[str, ...]]
    numeric: list[bool]
    widths: list[float]
    bold: list[int]


def lay_out_table(table: Table, width: float) -> list[PageTable]:
    """Format `table` as text. Split it by columns if it exceeds `width`, repeating the first column in each part."""
    row_count = min(len(table), MAX_TABLE_ROWS)
    columns = [_lay_out_column(column, row_count) for column in table.columns]
    parts = [columns[:2]]
    for column in columns[2:]:
        if sum(part_column.min_width for part_column in parts[-1]) + column.min_width > width:
            parts.append([columns[0]])
        parts[-1].append(column)
    truncation_note = f"These are the first {row_count:,} of {len(table):,} rows; the Excel workbook has them all."
    caption = sanitize_text(f"{table.caption} {truncation_note}".strip() if row_count < len(table) else table.caption)
    return [
        PageTable(
            sanitize_text(f"{table.title} (continued)" if index and table.title else table.title),
            caption if part is parts[-1] else "",
            [column.name for column in part],
            list(zip(*(column.cells for column in part), strict=True)),
            [column.numeric for column in part],
            _allocate_column_widths(part, width),
            [row for row in range(row_count) if row in table.bold_rows],
        )
        for index, part in enumerate(parts)
    ]


def _lay_out_column(column: TableColumn, row_count: int) -> ColumnLayout:
    name, cells = sanitize_text(column.name), [sanitize_text(column.format_cell(row)) for row in range(row_count)]
    longest_cells = sorted(set(cells), key=len)[-20:]
    words = (
        [word[:MAX_WORD_LENGTH] for cell in set(cells) for word in cell.split()]
        if column.kind == "text"
        else longest_cells
    )
    # Allow for bold text, and limit long headings and cells to a few lines.
    heading_width = 1.08 * max(
        [min(estimate_em_width(name) / 2.6, 12), *(estimate_em_width(word[:MAX_WORD_LENGTH]) for word in name.split())]
    )
    max_width = 1.08 * max(map(estimate_em_width, [name, *longest_cells]))
    min_width = max(
        heading_width,
        1.04 * max(map(estimate_em_width, words), default=0),
        min(max(map(estimate_em_width, longest_cells), default=0) / 3, 14),
    )
    min_width, max_width = (
        TABLE_FONT_SIZE * size + (2 if column.is_numeric else 4) * CELL_PADDING
        for size in (min_width, max(min_width, max_width))
    )
    return ColumnLayout(name, cells, column.is_numeric, min(min_width, MAX_REQUIRED_COLUMN_WIDTH), max_width)


def _allocate_column_widths(columns: list[ColumnLayout], width: float) -> list[float]:
    """Widen columns towards `max_width`, smallest deficit first, then divide the remaining width equally."""
    widths = [column.min_width for column in columns]
    remaining_width = width - sum(widths)
    allocation_order = sorted(
        range(len(columns)), key=lambda index: columns[index].max_width - columns[index].min_width
    )
    for allocated_count, index in enumerate(allocation_order):
        extra_width = min(
            columns[index].max_width - columns[index].min_width, remaining_width / (len(columns) - allocated_count)
        )
        widths[index] += extra_width
        remaining_width -= extra_width
    return [column_width + min(remaining_width / len(columns), MAX_EXTRA_COLUMN_WIDTH) for column_width in widths]
