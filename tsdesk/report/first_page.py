"""Size the summary chart to fill the first page without overflow. Lengths are in points."""

import math
from dataclasses import replace

from tsdesk.presentation.table_spec import Table
from tsdesk.report import page
from tsdesk.report.document import Block, BulletList, ChartRow, KeyFigureRow, Paragraph, Report

_ASPECT_RATIO_RANGE = (0.36, 0.62)
# Allowance for errors in the height estimates.
_HEIGHT_TOLERANCE = 12
_LEADING = 1.35
_FONT_SIZES = {"lead": 11.5, "small": 8.0}


def fill_first_page(report: Report) -> Report:
    if not (report.sections and report.sections[0].is_front_matter):
        return report
    width, height = page.get_text_width(report.paper), page.get_paper_size(report.paper)[1] - 2 * page.MARGIN
    title_height = (
        _estimate_text_height(report.title, 21, width - 150 * bool(report.logo))
        + _estimate_text_height(report.subtitle, 10.5, width)
        + 45
    )
    front_matter = [section for section in report.sections if section.is_front_matter]
    content_height = sum(_estimate_block_height(block, width) for section in front_matter for block in section.blocks)
    available_height = height - title_height - content_height - 26 * (len(front_matter) - 1) - _HEIGHT_TOLERANCE
    # Quantized, so that editing the notes rarely invalidates the cached SVG.
    aspect_ratio = min(
        max(math.floor(25 * available_height / width) / 25, _ASPECT_RATIO_RANGE[0]), _ASPECT_RATIO_RANGE[1]
    )
    first_section, *other_sections = report.sections
    resized = tuple(
        replace(block, aspect_ratio=aspect_ratio) if isinstance(block, ChartRow) else block
        for block in first_section.blocks
    )
    return replace(report, sections=(replace(first_section, blocks=resized), *other_sections))


def _estimate_text_height(text: str, font_size: float, width: float) -> float:
    return _LEADING * font_size * math.ceil(0.92 * font_size * page.estimate_em_width(text) / width)


def _estimate_block_height(block: Block, width: float) -> float:
    """Return the height including spacing. For a chart, only the caption is counted."""
    match block:
        case Paragraph():
            return _estimate_text_height(block.text, _FONT_SIZES.get(block.style, 9.5), width) + (
                12 if block.style == "heading" else 5
            )
        case BulletList():
            return sum(_estimate_text_height(item, 9.5, width - 10) + 2 for item in block.items)
        case KeyFigureRow():
            return 70
        case ChartRow():
            return 18 + _estimate_text_height(block.items[0].caption, 8, width)
        case Table():
            names = block.columns[0].values
            return (
                52
                + sum(_estimate_text_height(name, 8.5, width / 4) + 4 for name in names)
                + _estimate_text_height(block.caption, 8, width)
            )
    return 0
