"""Serialization of a report, with its charts as SVG, for the PDF and HTML templates."""

import base64
from dataclasses import asdict
from typing import Any

from tsdesk.presentation.chart_spec import Chart
from tsdesk.presentation.table_spec import Table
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
    SvgCache,
    VerdictList,
)
from tsdesk.report.mpl.figure import render_chart
from tsdesk.report.mpl.fonts import sanitize_text, to_single_line

# The key under which both templates look up the renderer of each block type.
_BLOCK_KINDS = {
    Paragraph: "paragraph",
    BulletList: "bullets",
    DefinitionList: "facts",
    KeyFigureRow: "figures",
    VerdictList: "verdicts",
    ChartRow: "charts",
    Table: "table",
}


def build_template_context(report: Report, svg_cache: SvgCache) -> dict[str, Any]:
    width = page.get_text_width(report.paper)
    sections = [
        {
            "number": number,
            "heading": section.heading,
            "blocks": [part for block in section.blocks for part in _serialize_block(block, width, svg_cache)],
        }
        for number, section in report.enumerate_sections()
    ]
    return {
        **{name: to_single_line(getattr(report, name)) for name in ("title", "subtitle", "author", "byline")},
        "rtl": page.is_right_to_left(report.title),
        "logo": _serialize_logo(report.logo) if report.logo else None,
        "paper": page.get_paper_size(report.paper),
        "margin": page.MARGIN,
        "gutter": page.GUTTER,
        "colours": COLOURS,
        "signs": SEVERITY_SYMBOLS,
        "sections": sections,
    }


def _serialize_block(block: Block, width: float, svg_cache: SvgCache) -> list[dict[str, Any]]:
    kind = _BLOCK_KINDS[type(block)]
    match block:
        case Table():
            return [{"kind": kind, **asdict(part)} for part in page.lay_out_table(block, width)]
        case Paragraph():
            rtl = block.style == "own" and page.is_right_to_left(block.text)
            return [{"kind": kind, "style": block.style, "text": sanitize_text(block.text), "rtl": rtl}]
        case ChartRow():
            size = page.compute_chart_size(block, width)
            return [{"kind": kind, "items": [_serialize_chart(chart, size, svg_cache) for chart in block.items]}]
        case BulletList():
            return [{"kind": kind, "items": [sanitize_text(item) for item in block.items]}]
        case _:
            label_fraction = page.compute_label_fraction(block, width) if isinstance(block, DefinitionList) else None
            return [
                {
                    "kind": kind,
                    "items": [list(map(sanitize_text, item)) for item in block.items],
                    "label_fraction": label_fraction,
                }
            ]


def _serialize_chart(chart: Chart, size: tuple[float, float], svg_cache: SvgCache) -> dict[str, str]:
    if (chart, *size) not in svg_cache:
        svg_cache[chart, *size] = render_chart(chart, "svg", *size).decode()
    return {
        "svg": svg_cache[chart, *size],
        "title": to_single_line(chart.title),
        "caption": sanitize_text(chart.caption),
    }


def _serialize_logo(png: bytes) -> dict[str, Any]:
    width, height = page.compute_logo_size(png)
    return {"url": encode_data_url(png, "image/png"), "width": width, "height": height}


def encode_data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
