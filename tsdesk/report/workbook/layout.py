"""A report's blocks laid out on sheets."""

import io
import math
from collections.abc import Sequence

from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.report import page
from tsdesk.report.document import (
    COLOURS,
    SEVERITY_SYMBOLS,
    Block,
    BulletList,
    ChartRow,
    DefinitionList,
    KeyFigureRow,
    Paragraph,
    Report,
    VerdictList,
)
from tsdesk.report.logo import get_pixel_size
from tsdesk.report.workbook.cells import (
    CELL_STYLES,
    CellStyle,
    SheetWriter,
    build_cell,
    estimate_column_width,
    get_header_style,
)
from tsdesk.report.workbook.native_charts import ExcelChartWriter

# A section's sheet has one wide column and ten narrow ones, which every table on it shares.
_COLUMN_WIDTHS = (25.0, *(10.0,) * 10)
_SHEET_WIDTH_PIXELS = sum(7 * width + 5 for width in _COLUMN_WIDTHS)
_ROW_PIXELS = 20
MAX_INLINE_ROWS = 24


def requires_separate_sheet(table: Table) -> bool:
    has_period_column = table.columns[0].frequency is not None
    return has_period_column or len(table) > MAX_INLINE_ROWS or sum(_compute_column_spans(table)) > len(_COLUMN_WIDTHS)


def write_table_sheet(sheet: SheetWriter, table: Table) -> None:
    widths = [
        min(max(_measure_column(column), min(estimate_column_width(column.name) + 4, 22)), 70)
        for column in table.columns
    ]
    sheet.write_header(0, 0, [(column.name, column.is_numeric) for column in table.columns], widths)
    for index, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
        sheet.worksheet.set_column(index, index, width)
        sheet.write_column(1, index, column, table.bold_rows)
    sheet.worksheet.freeze_panes(1, 1)
    sheet.worksheet.repeat_rows(0)
    # Notes go beside the table, so that it can be sorted, filtered and read by other programs.
    sheet.worksheet.set_column(len(widths), len(widths), 3)
    sheet.worksheet.set_column(len(widths) + 1, len(widths) + 1, 48)
    sheet.worksheet.print_area(0, 0, len(table), len(widths) - 1)
    note = f"{table.title}\n{table.caption}".strip()
    sheet.write_note(1, len(widths) + 1, 48, note)


def _measure_column(column: TableColumn) -> float:
    rows = range(0, len(column.values), len(column.values) // 300 + 1)
    words = (word[: page.MAX_WORD_LENGTH] for word in column.name.split())
    return (
        max(
            [9.0, *map(estimate_column_width, words), *(estimate_column_width(column.format_cell(row)) for row in rows)]
        )
        + 3
    )


def _compute_column_spans(table: Table) -> list[int]:
    """Return the minimum number of sheet columns that each table column spans."""
    return [1] + [min(math.ceil(_measure_column(column) / (_COLUMN_WIDTHS[1] + 3)), 3) for column in table.columns[1:]]


class SectionSheet:
    def __init__(self, sheet: SheetWriter, charts: ExcelChartWriter) -> None:
        self.sheet, self._charts, self._row_index = sheet, charts, 0
        for index, width in enumerate(_COLUMN_WIDTHS):
            sheet.worksheet.set_column(index, index, width)

    def add_title(self, report: Report) -> None:
        widths = _COLUMN_WIDTHS[:-3] if report.logo else _COLUMN_WIDTHS
        for row, (text, style_name) in enumerate(
            ((report.title, "title"), (report.subtitle, ""), (report.byline, "small"))
        ):
            self.sheet.write_paragraph(row, 0, widths, text, CELL_STYLES.get(style_name, {}))
        if report.logo:
            # read_logo removes the DPI metadata, so Excel assumes 96 DPI.
            scale = page.compute_logo_size(report.logo)[0] * 96 / 72 / get_pixel_size(report.logo)[0]
            options = {"image_data": io.BytesIO(report.logo), "x_scale": scale, "y_scale": scale, "description": "Logo"}
            self.sheet.worksheet.insert_image(0, len(widths), "logo.png", options | {"x_offset": 30, "y_offset": 4})
        self._row_index = 4

    def add_heading(self, text: str) -> None:
        self._add_paragraph(text, CELL_STYLES["section"])
        self.sheet.worksheet.freeze_panes(1, 0)

    def add_links(self, sheets: Sequence[SheetWriter]) -> None:
        if sheets:
            self.add_block(Paragraph("On sheets of their own", "heading"))
        for sheet in sheets:
            link_format = self.sheet.book.get_format({"font_color": COLOURS["accent"], "underline": 1})
            self.sheet.worksheet.write_url(self._row_index, 0, f"internal:'{sheet.name}'!A1", link_format)
            self.sheet.write_value(self._row_index, 0, sheet.name, {"font_color": COLOURS["accent"], "underline": 1})
            self._row_index += 1

    def add_blocks(self, blocks: Sequence[Block]) -> None:
        for block in blocks:
            self.add_block(block)

    def add_block(self, block: Block) -> None:
        match block:
            case Paragraph():
                self._row_index += block.style == "heading"
                direction = {"reading_order": 2} if block.style == "own" and page.is_right_to_left(block.text) else {}
                self._add_paragraph(block.text, CELL_STYLES.get(block.style, {}) | direction)
            case BulletList():
                for item in block.items:
                    self._add_paragraph(f"• {item}", {})
            case VerdictList():
                for severity, text in block.items:
                    self._add_paragraph(f"{SEVERITY_SYMBOLS[severity]} {text}", {"font_color": COLOURS[severity]})
            case DefinitionList():
                for label, text in block.items:
                    self._add_row([(label, 1, {"font_color": COLOURS["grey"]}), (text, len(_COLUMN_WIDTHS) - 1, {})])
            case KeyFigureRow():
                self._add_key_figures(block)
            case ChartRow():
                self._add_charts(block)
            case Table():
                self._add_table(block)

    def _add_paragraph(self, text: str, style: CellStyle) -> None:
        self.sheet.write_paragraph(self._row_index, 0, _COLUMN_WIDTHS, text, style)
        self._row_index += 1

    def _add_row(self, cells: Sequence[tuple[float | str, int, CellStyle]]) -> None:
        """Add a row of (value, column span, style) cells."""
        left, texts = 0, [("", 1.0)]
        for value, span, style in cells:
            self.sheet.write_merged(self._row_index, left, span, value, style | {"text_wrap": isinstance(value, str)})
            texts += [(value, sum(_COLUMN_WIDTHS[left : left + span]) - 2)] if isinstance(value, str) else []
            left += span
        self.sheet.fit_row_height(self._row_index, texts, cells[0][2].get("font_size", 10))
        self._row_index += 1

    def _add_key_figures(self, figures: KeyFigureRow) -> None:
        background_style = {"bg_color": COLOURS["ground"], "indent": 1, "align": "left"}
        value_style = {"font_size": 16, "bold": True, "font_color": COLOURS["accent"]}
        spans = (1, 3, 3, 4)
        self._row_index += 1
        for texts, style in zip(
            zip(*figures.items, strict=True), (CELL_STYLES["small"], value_style, CELL_STYLES["small"]), strict=True
        ):
            self._add_row([(text, span, style | background_style) for text, span in zip(texts, spans, strict=False)])

    def _add_charts(self, charts: ChartRow) -> None:
        size = (
            round(_SHEET_WIDTH_PIXELS / len(charts.items)),
            round(_SHEET_WIDTH_PIXELS * min(charts.aspect_ratio, 0.42)),
        )
        self._row_index += 1
        for index, chart in enumerate(charts.items):
            if (native_chart := self._charts.build_chart(chart, size)) is not None:
                self.sheet.worksheet.insert_chart(
                    self._row_index, 0, native_chart, {"x_offset": index * size[0], "object_position": 2}
                )
        for _ in range(math.ceil(size[1] / _ROW_PIXELS)):
            self.sheet.worksheet.set_row_pixels(self._row_index, _ROW_PIXELS)
            self._row_index += 1
        if caption := " ".join(chart.caption for chart in charts.items).strip():
            self._add_paragraph(caption, CELL_STYLES["small"])

    def _add_table(self, table: Table) -> None:
        spans = _compute_column_spans(table)
        if text_column_indices := [
            index for index, column in enumerate(table.columns) if index and not column.is_numeric
        ]:
            spans[max(text_column_indices, key=lambda index: _measure_column(table.columns[index]))] += len(
                _COLUMN_WIDTHS
            ) - sum(spans)
        self.add_block(Paragraph(table.title, "heading"))
        columns = list(zip(table.columns, spans, strict=True))
        self._add_row([(column.name, span, get_header_style(column.is_numeric)) for column, span in columns])
        for row in range(len(table)):
            cells = [(build_cell(column, row, row in table.bold_rows), span) for column, span in columns]
            self._add_row([(value, span, style) for (value, style), span in cells])
        if table.caption:
            self._add_paragraph(table.caption, CELL_STYLES["small"])
