"""The report as one HTML file that loads nothing else and runs no script."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tsdesk.report.document import Report, SvgCache
from tsdesk.report.mpl.fonts import MONOSPACE_FAMILIES, SANS_FAMILIES
from tsdesk.report.template_context import build_template_context, encode_data_url
from tsdesk.resources import get_resource_path


def render_html(report: Report, svg_cache: SvgCache) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(get_resource_path("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["svg_data_url"] = lambda svg: encode_data_url(svg.encode(), "image/svg+xml")
    text = environment.get_template("report.html").render(
        build_template_context(report, svg_cache), sans=SANS_FAMILIES, mono=MONOSPACE_FAMILIES
    )
    return text.encode()
