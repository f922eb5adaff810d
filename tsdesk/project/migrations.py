"""Upgrades a decoded project, as dicts and lists, from the format version that saved it to the current one.

A new field needs only a default. Any other change to a stored name, type or meaning needs a function in `MIGRATIONS`.
A migration edits the document in place and reads no project class, because those classes keep changing.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tsdesk.data.far_dates import find_far_times

type Document = dict[str, Any]


def migrate_subtotals(document: Document) -> None:
    """Keep subtotal rows on reload: format 1 read them as series, and models may refer to them."""
    for source in iterate_sources(document):
        options = source["choices"]
        if source.get("keys") or options.get("spread") or options.get("orientation") == "across":
            options["subtotals"] = "keep"


def migrate_spread(document: Document) -> None:
    """Clear `spread` for a wide table with keys: format 1 saved it, and a reload then turned the series into
    columns.
    """
    for source in iterate_sources(document):
        if source.get("keys") and source["choices"].get("spread"):
            source["choices"]["spread"] = None


def migrate_workbook_percentages(document: Document) -> None:
    """Keep reading a workbook's 10% as 0.1, the scale of a format 1 project's corrections, scenarios and specs."""
    for source in iterate_sources(document):
        if source["name"].lower().endswith((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")):
            source["choices"]["percentages"] = "fraction"


def migrate_calendar_periods(document: Document) -> None:
    """Keep reading "Q1 FY19" as a calendar quarter, and keep the outlying dates that format 1 accepted."""
    for source in iterate_sources(document):
        options = source["choices"]
        options["fiscal_year_end"] = "none"
        if options.get("far_dates") is None and len(find_far_times(np.frombuffer(source["times"], "<i8") // 1_000_000)):
            options["far_dates"] = "keep"


def migrate_scenario_ids(document: Document) -> None:
    """Format 1 had no scenario ids, and the report settings referred to scenarios by name."""
    scenarios, report = document.get("scenarios", ()), document.get("report", {})
    for scenario_id, scenario in enumerate(scenarios, 1):
        scenario["id"] = scenario_id
    excluded_names = report.get("without_scenarios", ())
    report["without_scenarios"] = [scenario["id"] for scenario in scenarios if scenario["name"] in excluded_names]


def migrate_keep_choices(document: Document) -> None:
    """Format 1 saved its default, False. Let the data's size decide, unless the project's backtest was running."""
    settings = document.get("backtest", {})
    if not (settings.get("enabled") or settings.get("keep_choices")):
        settings["keep_choices"] = None


# Key: the format version that the functions upgrade from, to the next version. They run in order.
MIGRATIONS: dict[int, tuple[Callable[[Document], None], ...]] = {
    1: (
        migrate_subtotals,
        migrate_spread,
        migrate_workbook_percentages,
        migrate_calendar_periods,
        migrate_scenario_ids,
        migrate_keep_choices,
    ),
}
FORMAT_VERSION = max(MIGRATIONS) + 1


def migrate_document(document: Document, format_version: int) -> None:
    """Upgrade `document` in place. Raises KeyError for a `format_version` below 1."""
    for version in range(format_version, FORMAT_VERSION):
        for migrate in MIGRATIONS[version]:
            migrate(document)


def iterate_sources(document: Document) -> Iterator[Document]:
    """Yield the source of a project or of a join, then the source of each of its joins."""
    if (source := document.get("source")) is not None:
        yield source
        for join in source.get("joins", ()):
            yield from iterate_sources(join)
