"""Tolerant matching of user input to known names."""

import calendar
import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

from tsdesk.formatting import format_list

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_ABBREVIATIONS = dict(zip([*calendar.month_name[1:], *calendar.day_name], MONTHS + WEEKDAYS, strict=True))
_LOGICAL_ALIASES = {"1": "TRUE", "yes": "TRUE", "0": "FALSE", "no": "FALSE"}


@lru_cache(maxsize=16_384)
def normalize_name(text: str) -> str:
    """Remove differences of case, accents, spacing, underscores, dots and apostrophes."""
    letters = re.sub(r"[\u0300-\u036f\s_]|(?<!\d)\.|\.(?!\d)", "", unicodedata.normalize("NFKD", text))
    return letters.casefold().replace("’", "'")


def match_name(query: str, candidates: Collection[str]) -> str | None:
    """Return the one candidate that equals `query`, exactly or after `normalize_name`."""
    if query in candidates:
        return query
    for normalize in (lambda text: unicodedata.normalize("NFC", text).strip().casefold(), normalize_name):
        key = normalize(query)
        matches = [candidate for candidate in candidates if normalize(candidate) == key]
        if len(matches) == 1:
            return matches[0]
    return None


def match_level(text: str, levels: Collection[str]) -> str | None:
    """As `match_name`, for a category: "December" is Dec, 1.0 is 1, and 1 or yes is TRUE."""
    stripped = re.sub(r"(?<=\d)\.0+$", "", text.strip())
    for spelling in (text, stripped, _ABBREVIATIONS.get(stripped.title()), _LOGICAL_ALIASES.get(stripped.lower())):
        if spelling is not None and (level := match_name(spelling, levels)) is not None:
            return level
    return None


def find_closest_name(text: str, candidates: Iterable[str]) -> str | None:
    """Return the candidate that `text` is probably a misspelling of."""
    by_key = {normalize_name(candidate): candidate for candidate in candidates}
    matches = difflib.get_close_matches(normalize_name(text)[:100], by_key, n=1, cutoff=0.6)
    return by_key[matches[0]] if matches else None


def format_alternatives(words: Iterable[str]) -> str:
    return format_list(words, max_count=12, conjunction="or")
