"""Fiscal period labels such as "Q1 FY19", "2019/20 P03" and "FY2021 W06", and the format in which they are written."""

import datetime as dt
import re
from dataclasses import dataclass

from tsdesk.data.parsing.keywords import build_word_set, load_month_names

MAX_YEARS_AHEAD = 20  # a two-digit year is at most this far after the current year
MAX_LABEL_LENGTH = 40
FISCAL_WORDS = build_word_set("fiscal fy financial")  # in the header of a time column

_YEAR = (
    r"(?P<whole_year>(?P<prefix>(?:fy|fiscal(?: year)?)[ '’-]?)?"
    r"(?P<year>\d{4}|\d\d)(?:[/-](?P<next_year>\d{4}|\d\d))?)"
)
_PART = (
    r"(?:(?P<marker>q|qtr|quarter|h|p|pd|per|period|m|month|w|wk|week)[ .]?(?P<part>\d\d?)"
    r"|(?P<leading_part>\d)(?P<trailing_marker>[qh])|(?P<month_name>(?!fy)[a-z]{3,9}))"
)
_SEPARATOR = r"[ ,_./'’-]{0,3}"
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (_YEAR, _YEAR + _SEPARATOR + _PART, _PART + _SEPARATOR + _YEAR)
]


@dataclass(frozen=True)
class FiscalLabel:
    """A parsed label. `year` is the first year written, which in "2019/20" is the year in which the period starts.

    `marker` is "Y", "H", "Q", "P", "M" or "W", or "N" for a month name, whose calendar month is then `part`.
    `year_format` has the placeholders {yyyy} or {yy}, and {next_yyyy} or {next_yy}. `period_format` has {year}, and
    {n} or the zero-padded {nn}; it is empty for a year or a month name.
    """

    year: int
    marker: str
    part: int
    year_format: str
    period_format: str


@dataclass(frozen=True)
class LabelStyle:
    """How a time column writes its periods. `marker` and the formats are those of `FiscalLabel`.

    The parser does not know the fiscal calendar, so it dates each label as if it were a calendar period. Where none may
    exist (period 13, week 53), `part_days` is set, and part n is dated (n - 1) * `part_days` days after 1 January.
    `end_month` is set if the order of month names showed the year end, and the parser gave the real months.
    """

    marker: str
    year_format: str
    period_format: str
    part_days: int = 0
    end_month: int | None = None


def is_explicit_format(year_format: str) -> bool:
    """Return whether `year_format` cannot be a calendar year: it has an FY prefix or two years."""
    return year_format not in ("{yyyy}", "{yy}")


def expand_year(year: int) -> int:
    """Return the four-digit year for a two-digit `year`."""
    max_year = dt.date.today().year + MAX_YEARS_AHEAD
    return year if year >= 100 else max_year - (max_year - year) % 100


def match_label(text: str) -> dict[str, tuple[int, int]] | None:
    """Return the span of each named group of the label pattern that matches `text`, which may be a digit pattern."""
    if len(text) > MAX_LABEL_LENGTH:
        return None
    for pattern in _PATTERNS:
        if match := pattern.fullmatch(text):
            groups = {name: value for name, value in match.groupdict().items() if value}
            if "month_name" in groups and groups["month_name"].lower() not in load_month_names("en"):
                continue
            return {name.removeprefix("leading_").removeprefix("trailing_"): match.span(name) for name in groups}
    return None


def parse_label(text: str) -> FiscalLabel | None:
    """Parse a year with an optional half, quarter, period, week or month name. Return None for any other `text`."""
    text = " ".join(text.split())
    if (spans := match_label(text)) is None:
        return None
    groups = {name: text[slice(*span)] for name, span in spans.items()}
    year = expand_year(int(groups["year"]))
    year_format = groups.get("prefix", "") + "{" + "y" * len(groups["year"]) + "}"
    if "next_year" in groups:
        if (int(groups["next_year"]) - year) % 100 != 1:
            return None
        year_format += text[spans["year"][1]] + "{next_" + "y" * len(groups["next_year"]) + "}"
    if "month_name" in groups:
        return FiscalLabel(year, "N", load_month_names("en")[groups["month_name"].lower()], year_format, "")
    if "part" not in groups:
        return None if year_format == "{yy}" else FiscalLabel(year, "Y", 1, year_format, "")
    placeholders = {spans["whole_year"]: "{year}", spans["part"]: "{nn}" if groups["part"][0] == "0" else "{n}"}
    for (start, stop), placeholder in sorted(placeholders.items(), reverse=True):
        text = text[:start] + placeholder + text[stop:]
    return FiscalLabel(year, groups["marker"][0].upper(), int(groups["part"]), year_format, text)


def get_marker(period_format: str) -> str:
    """Return the `FiscalLabel.marker` of `period_format`, with "P" for "M", or "" for an empty format."""
    return re.sub(r"\{\w+\}|[^A-Za-z]", "", period_format)[:1].upper().replace("M", "P")


def format_label(year_format: str, period_format: str, year: int, part: int) -> str:
    """Format the label that `parse_label` parses. `year` gets four digits if two would imply another century."""
    if expand_year(year % 100) != year:
        year_format = year_format.replace("{yy}", "{yyyy}")
    values = {
        "{yyyy}": str(year),
        "{yy}": f"{year % 100:02}",
        "{next_yyyy}": str(year + 1),
        "{next_yy}": f"{(year + 1) % 100:02}",
        "{n}": str(part),
        "{nn}": f"{part:02}",
    }
    text = (period_format or "{year}").replace("{year}", year_format)
    return re.sub(r"\{\w+\}", lambda match: values.get(match[0], ""), text)
