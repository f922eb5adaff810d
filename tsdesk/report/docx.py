"""The report as a Word document, with named styles and real tables, so that it can be edited."""

import io
import re
from collections.abc import Sequence
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt

from tsdesk.presentation.table_spec import Table
from tsdesk.report import page
from tsdesk.report.document import (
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
from tsdesk.report.docx_styles import (
    FACTS_STYLE,
    TABLE_STYLE,
    add_bottom_border,
    add_property,
    create_document,
    create_element,
    create_shading,
    get_rgb_colour,
)
from tsdesk.report.mpl.figure import render_chart
from tsdesk.report.mpl.fonts import sanitize_text, to_single_line

_STYLES = {"lead": "Lead", "small": "Caption", "code": "Code", "heading": "Heading 2"}
MAX_PROPERTY_LENGTH = 255
_LATIN_RUN_PATTERN = re.compile("([A-Za-z](?:[ -ɏ]*[A-Za-z0-9])?)")


def render_docx(report: Report) -> bytes:
    writer = _DocxWriter(report)
    writer.add_title()
    writer.add_footer()
    for index, (number, section) in enumerate(report.enumerate_sections()):
        if number:
            heading = writer.document.add_paragraph(f"{number}\t{section.heading}", "Heading 1")
            heading.paragraph_format.page_break_before = number == 1 and index > 0
        elif index:
            writer.add_block(Paragraph(section.heading, "heading"))
        for block in section.blocks:
            writer.add_block(block)
            if number and block is section.blocks[0] and isinstance(block, Paragraph) and section.blocks[1:]:
                writer.document.paragraphs[-1].paragraph_format.keep_with_next = True
    writer.document.save(file := io.BytesIO())
    return file.getvalue()


class _DocxWriter:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.document: Any = create_document(report.paper)
        self.width = page.get_text_width(report.paper)

    def add_title(self) -> None:
        report, properties = self.report, self.document.core_properties
        properties.title = to_single_line(report.title)[:MAX_PROPERTY_LENGTH]
        properties.author = properties.last_modified_by = to_single_line(report.author)[:MAX_PROPERTY_LENGTH]
        properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)
        if report.logo:
            section = self.document.sections[0]
            section.different_first_page_header_footer, section.header_distance = True, Pt(24)
            logo = section.first_page_header.paragraphs[0]
            logo.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            _add_picture(logo, report.logo, page.compute_logo_size(report.logo)[0], "Logo")
        _apply_text_direction(self.document.add_paragraph(to_single_line(report.title), "Title"))
        self.document.add_paragraph(to_single_line(report.subtitle), "Subtitle")
        byline = self.document.add_paragraph(to_single_line(report.byline), "Caption")
        add_bottom_border(byline._p.get_or_add_pPr(), "accent", 12)

    def add_footer(self) -> None:
        footer = self.document.sections[0].footer.paragraphs[0]
        title = to_single_line(self.report.title)
        for text, field in ((f"{title[:80]}{'…' * (len(title) > 80)}\tPage ", "PAGE"), (" of ", "NUMPAGES")):
            footer.add_run(text)
            field_element = create_element("w:fldSimple", instr=field)
            field_element.append(footer.add_run("1")._r)
            footer._p.append(field_element)

    def add_block(self, block: Block) -> None:
        match block:
            case Paragraph():
                paragraph = self.document.add_paragraph(sanitize_text(block.text), _STYLES.get(block.style))
                if block.style == "own":
                    _apply_text_direction(paragraph)
            case BulletList():
                for item in block.items:
                    self.document.add_paragraph(sanitize_text(item), "List Bullet")
            case DefinitionList():
                self._add_definition_list(block)
            case VerdictList():
                self._add_verdicts(block)
            case KeyFigureRow():
                self._add_key_figures(block)
            case ChartRow():
                self._add_charts(block)
            case Table():
                for part in page.lay_out_table(block, self.width):
                    self._add_table(part)

    def _add_definition_list(self, definitions: DefinitionList) -> None:
        label_width = self.width * page.compute_label_fraction(definitions, self.width)
        table = self._create_table([label_width, self.width - label_width], FACTS_STYLE)
        for item in definitions.items:
            for cell, text, style in zip(_add_unbreakable_row(table).cells, item, ("Fact Label", "Fact"), strict=True):
                cell.paragraphs[0].style, cell.paragraphs[0].text = style, sanitize_text(text)
                keep_with_next = len(definitions.items) <= 10 and item is not definitions.items[-1]
                cell.paragraphs[0].paragraph_format.keep_with_next = keep_with_next or None

    def _add_verdicts(self, verdicts: VerdictList) -> None:
        for severity, text in verdicts.items:
            paragraph = self.document.add_paragraph(style="Verdict")
            symbol_run = paragraph.add_run(f"{SEVERITY_SYMBOLS[severity]}\t")
            symbol_run.bold, symbol_run.font.color.rgb = True, get_rgb_colour(severity)
            paragraph.add_run(sanitize_text(text))

    def _create_table(self, widths: Sequence[float], style: str | None = None) -> Any:
        table = self.document.add_table(0, len(widths), style)
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        return table

    def _add_cell_row(self, cell_count: int, style: str | None = None) -> Any:
        return _add_unbreakable_row(self._create_table([self.width / cell_count] * cell_count, style)).cells

    def _add_key_figures(self, figures: KeyFigureRow) -> None:
        for cell, (label, value, detail) in zip(self._add_cell_row(len(figures.items)), figures.items, strict=True):
            cell._tc.get_or_add_tcPr().append(create_shading())
            cell.paragraphs[0].style, cell.paragraphs[0].text = "Key Label", sanitize_text(label)
            cell.add_paragraph(value, "Key Figure")
            cell.add_paragraph(sanitize_text(detail), "Key Label")

    def _add_charts(self, charts: ChartRow) -> None:
        width, height = page.compute_chart_size(charts, self.width)
        is_single_chart = len(charts.items) == 1
        for container, chart in zip(
            [self.document] if is_single_chart else self._add_cell_row(len(charts.items), FACTS_STYLE),
            charts.items,
            strict=True,
        ):
            paragraph = container.add_paragraph() if is_single_chart else container.paragraphs[0]
            paragraph.style = "Chart"
            _add_picture(paragraph, render_chart(chart, "png", width, height), width, chart.title)
            if chart.caption:
                paragraph.paragraph_format.keep_with_next = is_single_chart
                container.add_paragraph(sanitize_text(chart.caption), "Caption")

    def _add_table(self, layout: page.PageTable) -> None:
        self.document.add_paragraph(layout.title, "Heading 2")
        table = self._create_table(layout.widths, TABLE_STYLE)
        heading = self._build_row_template(table, layout, "Cell Heading", keep_with_next=True)
        heading.get_or_add_trPr().append(create_element("w:tblHeader"))
        for cell in heading.tc_lst:
            cell.tcPr.append(borders := create_element("w:tcBorders"))
            borders.append(create_element("w:bottom", val="single", sz=6, color=get_rgb_colour("ink")))
            cell.tcPr.append(create_element("w:vAlign", val="bottom"))
        # Copying a row template is many times faster than building each row.
        plain_template, bold_template = (
            self._build_row_template(table, layout, "Cell", len(layout.rows) <= 14, bold) for bold in (False, True)
        )
        rows = [(heading, tuple(layout.names))]
        rows += [
            (bold_template if index in layout.bold else plain_template, row) for index, row in enumerate(layout.rows)
        ]
        for template, texts in rows:
            table._tbl.append(row := deepcopy(template))
            for run, text in zip(row.xpath("w:tc/w:p/w:r"), texts, strict=True):
                run.text = text
        caption = self.document.add_paragraph(layout.caption, "Caption")
        if not layout.caption:
            # Word needs a paragraph between two tables, so minimize its height.
            spacing = caption.paragraph_format
            spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(0), Pt(0), Pt(1)

    def _build_row_template(
        self, table: Any, layout: page.PageTable, style: str, keep_with_next: bool, bold: bool = False
    ) -> Any:
        """Return a detached row element with an empty run in each cell."""
        row = _add_unbreakable_row(table)
        for cell, numeric in zip(row.cells, layout.numeric, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.style = style
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if numeric else None
            paragraph.paragraph_format.keep_with_next = keep_with_next or None
            paragraph.add_run().bold = bold or None
            if bold:
                cell._tc.get_or_add_tcPr().append(create_shading())
        table._tbl.remove(row._tr)
        return row._tr


def _add_unbreakable_row(table: Any) -> Any:
    row = table.add_row()
    row._tr.get_or_add_trPr().append(create_element("w:cantSplit"))
    return row


def _add_picture(paragraph: Any, png: bytes, width: float, description: str) -> None:
    shape = paragraph.add_run().add_picture(io.BytesIO(png), Pt(width))
    shape._inline.docPr.set("descr", to_single_line(description))
    # LibreOffice reads a missing distance from the text as 3 mm.
    shape._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))


def _apply_text_direction(paragraph: Any) -> None:
    """Mark a right-to-left paragraph. Word sets direction per run, so Latin text gets separate runs."""
    if page.is_right_to_left(text := paragraph.text):
        add_property(paragraph.clear()._p.get_or_add_pPr(), create_element("w:bidi"))
        for index, part in enumerate(_LATIN_RUN_PATTERN.split(text)):
            paragraph.add_run(part).font.rtl = index % 2 == 0
