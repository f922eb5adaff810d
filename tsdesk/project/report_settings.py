"""The content and page settings of a project's report."""

from typing import Annotated, Literal

import msgspec

Paper = Literal["A4", "Letter", "Legal", "A3"]
ReportFormat = Literal[".pdf", ".docx", ".xlsx", ".html", ".csv"]
ReportPart = Literal[
    "summary", "forecast", "scenarios", "ranking", "model", "diagnostics", "backtest", "components", "method"
]

# Width and height in millimetres.
PAPER_SIZES: dict[Paper, tuple[float, float]] = {
    "A4": (210.0, 297.0),
    "Letter": (215.9, 279.4),
    "Legal": (215.9, 355.6),
    "A3": (297.0, 420.0),
}
PART_HEADINGS: dict[ReportPart, str] = {
    "summary": "Summary",
    "forecast": "Forecast and totals",
    "scenarios": "Scenario assumptions",
    "ranking": "Model ranking",
    "model": "The chosen model",
    "diagnostics": "Diagnostics",
    "backtest": "Backtest accuracy",
    "components": "Components",
    "method": "Data and method",
}
FORMAT_LABELS: dict[ReportFormat, str] = {
    ".pdf": "PDF document",
    ".docx": "Word document",
    ".xlsx": "Excel workbook",
    ".html": "Web page",
    ".csv": "CSV of the forecast",
}
MAX_LOGO_BYTES = 8 * 2**20


class ReportSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An empty `title` is derived from the response's name. `logo` is a PNG image, or empty.

    The `without_*` fields list exclusions, so that a model or scenario added later is included.
    """

    title: str = ""
    author: str = ""
    notes: str = ""
    logo: Annotated[bytes, msgspec.Meta(max_length=MAX_LOGO_BYTES)] = b""
    paper: Paper = "A4"
    format: ReportFormat = ".pdf"
    without_parts: tuple[ReportPart, ...] = ()
    without_models: tuple[int, ...] = ()
    without_scenarios: tuple[int, ...] = ()
