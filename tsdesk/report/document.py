"""The format-independent report model. All text is plain: no writer parses it as markup."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from tsdesk.errors import Severity
from tsdesk.presentation.chart_spec import Chart
from tsdesk.presentation.table_spec import Table
from tsdesk.project.report_settings import Paper

# Rendered SVG by (chart, width, height), reused between reports.
SvgCache = dict[tuple[Chart, float, float], str]

MAX_INLINE_PERIOD_ROWS = 61

COLOURS = {
    "ink": "#1F2933",
    "grey": "#5B6773",
    "rule": "#D5DAE0",
    "ground": "#F3F6F9",
    "accent": "#0B5C8E",
    "good": "#0B7A58",
    "warning": "#A86400",
    "error": "#B9421B",
    "muted": "#5B6773",
}
# Severity is shown by a symbol as well as a colour.
SEVERITY_SYMBOLS: dict[Severity, str] = {"good": "✓", "warning": "!", "error": "✗", "muted": "•"}


@dataclass(frozen=True)
class Paragraph:
    """The "own" style marks user-entered text, whose direction follows its script."""

    text: str
    style: Literal["body", "lead", "small", "code", "heading", "own"] = "body"


@dataclass(frozen=True)
class BulletList:
    items: tuple[str, ...]


@dataclass(frozen=True)
class DefinitionList:
    """(label, text) pairs."""

    items: tuple[tuple[str, str], ...]


class KeyFigure(NamedTuple):
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class KeyFigureRow:
    """Key figures in a large font, in one row."""

    items: tuple[KeyFigure, ...]


class ReportVerdict(NamedTuple):
    severity: Severity
    text: str


@dataclass(frozen=True)
class VerdictList:
    items: tuple[ReportVerdict, ...]


@dataclass(frozen=True)
class ChartRow:
    """Charts in one row. `aspect_ratio` is their height divided by the text width."""

    items: tuple[Chart, ...]
    aspect_ratio: float = 0.45


def build_chart_rows(charts: Sequence[Chart], aspect_ratio: float = 0.32) -> list[ChartRow]:
    """Return rows of two charts. An unpaired last chart has the full width."""
    return [ChartRow(tuple(charts[index : index + 2]), aspect_ratio) for index in range(0, len(charts), 2)]


Block = Paragraph | BulletList | DefinitionList | KeyFigureRow | VerdictList | ChartRow | Table


@dataclass(frozen=True)
class ReportSection:
    """Front matter shares the first page with the title. Other sections are numbered."""

    heading: str
    blocks: tuple[Block, ...]
    is_front_matter: bool = False


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    author: str
    date: str
    logo: bytes
    paper: Paper
    sections: tuple[ReportSection, ...]

    @property
    def byline(self) -> str:
        return " · ".join(part for part in (self.author, self.date) if part)

    def move_long_tables_to_appendix(self) -> Report:
        """Return a copy with period tables longer than MAX_INLINE_PERIOD_ROWS in an appendix."""
        sections, appendix_tables = [], []
        for section in self.sections:
            long_tables = [
                block for block in section.blocks if isinstance(block, Table) and _belongs_in_appendix(block)
            ]
            inline_blocks = [block for block in section.blocks if block not in long_tables]
            reference = [Paragraph("The figures for every period are in the appendix.", "small")] if long_tables else []
            sections.append(replace(section, blocks=(*inline_blocks, *reference)))
            appendix_tables += long_tables
        return (
            replace(self, sections=(*sections, ReportSection("Appendix", tuple(appendix_tables))))
            if appendix_tables
            else self
        )

    def enumerate_sections(self) -> list[tuple[int, ReportSection]]:
        """Return (number, section) pairs. Front matter has number 0."""
        front_matter_count = sum(section.is_front_matter for section in self.sections)
        return [(max(index - front_matter_count, 0), section) for index, section in enumerate(self.sections, 1)]


def _belongs_in_appendix(table: Table) -> bool:
    return len(table) > MAX_INLINE_PERIOD_ROWS and table.has_period_rows
