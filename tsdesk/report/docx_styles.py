"""Word page setup, styles, and XML elements that python-docx has no API for."""

from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt, RGBColor

from tsdesk.project.report_settings import Paper
from tsdesk.report import page
from tsdesk.report.document import COLOURS

_FONT, _CODE_FONT = "Arial", "Consolas"
TABLE_STYLE, FACTS_STYLE = "Report Table", "Report Facts"

# Size, colour, bold, and the space before and after, in points.
_STYLES = {
    "Normal": (9.5, "ink", False, 0, 6),
    "Title": (21, "ink", True, 0, 4),
    "Subtitle": (10.5, "ink", False, 0, 2),
    "Heading 1": (13.5, "accent", True, 20, 8),
    "Heading 2": (9.5, "ink", True, 12, 4),
    "Caption": (8, "grey", False, 3, 8),
    "Footer": (8, "grey", False, 0, 0),
    "List Bullet": (9.5, "ink", False, 0, 3),
    "Lead": (11.5, "ink", False, 10, 10),
    "Code": (8.5, "ink", False, 4, 8),
    "Fact": (9.5, "ink", False, 0, 3),
    "Fact Label": (9.5, "grey", False, 0, 3),
    "Verdict": (9.5, "ink", False, 0, 4),
    "Chart": (9.5, "ink", False, 10, 0),
    "Key Figure": (17, "accent", True, 0, 0),
    "Key Label": (8, "grey", False, 4, 4),
    "Cell": (page.TABLE_FONT_SIZE, "ink", False, 2, 2),
    "Cell Heading": (page.TABLE_FONT_SIZE, "grey", True, 2, 2),
}
# The schema fixes the order of a paragraph's properties. These come after its borders, shading and direction.
_AFTER_SHADING = ("w:tabs", "w:spacing", "w:ind", "w:contextualSpacing", "w:jc", "w:outlineLvl", "w:rPr")


def get_rgb_colour(name: str) -> RGBColor:
    return RGBColor.from_string(COLOURS[name][1:])


def create_element(tag: str, **attributes: object) -> Any:
    return OxmlElement(tag, {qn(f"w:{name}"): str(value) for name, value in attributes.items()})


def create_shading() -> Any:
    return create_element("w:shd", val="clear", color="auto", fill=get_rgb_colour("ground"))


def add_property(properties: Any, child: Any) -> None:
    properties.insert_element_before(child, *_AFTER_SHADING)


def add_bottom_border(properties: Any, colour_name: str, width_eighth_points: int) -> None:
    borders = create_element("w:pBdr")
    borders.append(
        create_element("w:bottom", val="single", sz=width_eighth_points, space=4, color=get_rgb_colour(colour_name))
    )
    add_property(properties, borders)


def create_document(paper: Paper) -> Document:
    document = docx.Document()
    section = document.sections[0]
    section.page_width, section.page_height = map(Pt, page.get_paper_size(paper))
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(page.MARGIN)
    section.footer_distance = Pt(28)
    styles: Any = document.styles
    for name, style_values in _STYLES.items():
        _apply_style(styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH), *style_values)
    styles["Code"].font.name = _CODE_FONT
    add_property(styles["Code"].element.pPr, create_shading())
    add_bottom_border(styles["Heading 1"].element.pPr, "rule", 4)
    for name in ("Heading 1", "Heading 2"):
        styles[name].paragraph_format.keep_with_next = True
    styles["Heading 1"].paragraph_format.tab_stops.add_tab_stop(Pt(20))
    styles["Footer"].paragraph_format.tab_stops.add_tab_stop(Pt(page.get_text_width(paper)), WD_TAB_ALIGNMENT.RIGHT)
    verdict = styles["Verdict"].paragraph_format
    verdict.left_indent, verdict.first_line_indent = Pt(14), Pt(-14)
    styles.add_style(TABLE_STYLE, WD_STYLE_TYPE.TABLE).element.append(
        _create_table_properties("single", page.CELL_PADDING)
    )
    styles.add_style(FACTS_STYLE, WD_STYLE_TYPE.TABLE).element.append(_create_table_properties("nil", 0))
    for language in styles.element.iter(qn("w:lang")):
        language.set(qn("w:val"), "en-GB")
    # Without this Word opens the file in compatibility mode.
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")
    return document


def _apply_style(
    style: Any, font_size: float, colour_name: str, bold: bool, space_before: float, space_after: float
) -> None:
    """Replace the style from python-docx's template, whose theme fonts would override a named font."""
    style.element._remove_rPr()
    for child in style.element.xpath("w:pPr/w:pBdr | w:pPr/w:tabs | w:pPr/w:contextualSpacing"):
        child.getparent().remove(child)
    font, paragraph = style.font, style.paragraph_format
    font.name, font.size, font.bold, font.cs_bold, font.color.rgb = (
        _FONT,
        Pt(font_size),
        bold,
        bold,
        get_rgb_colour(colour_name),
    )
    # Scripts such as Arabic have a separate font size.
    style.element.rPr.append(create_element("w:szCs", val=round(2 * font_size)))
    paragraph.space_before, paragraph.space_after, paragraph.line_spacing = Pt(space_before), Pt(space_after), 1.1


def _create_table_properties(border_style: str, left_padding: float) -> Any:
    line = f'w:val="{border_style}" w:sz="4" w:space="0" w:color="{get_rgb_colour("rule")}"'
    paddings = [f'w:w="{round(20 * points)}" w:type="dxa"' for points in (left_padding, page.CELL_PADDING)]
    return parse_xml(
        f"<w:tblPr {nsdecls('w')}><w:tblBorders><w:bottom {line}/><w:insideH {line}/></w:tblBorders>"
        f"<w:tblCellMar><w:left {paddings[0]}/><w:right {paddings[1]}/></w:tblCellMar></w:tblPr>"
    )
