"""The report as PDF, or as images of its pages. The template gets its text as JSON, so none of it is ever code."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import typst

from tsdesk.report import page
from tsdesk.report.document import Report, SvgCache
from tsdesk.report.mpl.fonts import MONOSPACE_FAMILIES, SANS_FAMILIES
from tsdesk.report.template_context import build_template_context
from tsdesk.resources import get_resource_path


def render_pdf(report: Report, svg_cache: SvgCache) -> bytes:
    return bytes(_compile_template(report, svg_cache, format="pdf"))


def render_page_images(report: Report, width: int, svg_cache: SvgCache) -> list[bytes]:
    """Return each page as a PNG image, `width` pixels wide."""
    images = _compile_template(report, svg_cache, format="png", ppi=72 * width / page.get_paper_size(report.paper)[0])
    return images if isinstance(images, list) else [images]


def _compile_template(report: Report, svg_cache: SvgCache, **options: Any) -> Any:
    installed = set(_load_fonts().families())
    content = build_template_context(report, svg_cache) | {
        "sans": [family for family in SANS_FAMILIES if family in installed],
        "mono": [family for family in MONOSPACE_FAMILIES if family in installed],
        "table_font_size": page.TABLE_FONT_SIZE,
        "cell_padding": page.CELL_PADDING,
        "max_word_length": page.MAX_WORD_LENGTH,
    }
    template = get_resource_path("templates/report.typ")
    inputs = {"report": json.dumps(content)}
    return typst.compile(template, root=template.parent, font_paths=_load_fonts(), sys_inputs=inputs, **options)


@cache
def _load_fonts() -> typst.Fonts:
    return typst.Fonts(font_paths=[Path(matplotlib.get_data_path(), "fonts", "ttf")])
