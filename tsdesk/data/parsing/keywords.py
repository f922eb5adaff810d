"""Keywords in headers and labels, in the languages that exports commonly use."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

WORD_PATTERN = re.compile(r"[^\W\d_]+")


def build_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_LANGUAGES = (
    "de fr es it pt nl sv da nb fi pl cs sk hu ro tr ru uk bg el hr sl sr sr_Latn et lv lt ca id ms is ar he de_AT"
)

MISSING_WORDS = build_word_set(
    "na n/a n.a. n.a nan null none nil nd n.d. n/d n/e missing x c s w k.a. inf -inf infinity"
)
TOTAL_WORDS = build_word_set(
    "total totals subtotal subtotals sum average avg mean median ytd annual overall "
    "summe zwischensumme gesamt insgesamt gesamtergebnis ergebnis durchschnitt jahresdurchschnitt "
    "totaal totale totales totaux somme moyenne suma soma promedio summa totalt "
    "razem celkem yhteensa итого всего 合計 合计"
)
_WORDS_BY_UNIT = {
    "year": "year years yr yyyy jahr annee an ano anno jaar ar vuosi rok год fy 年",
    "quarter": "quarter qtr q quartal trimestre trim kwartaal kvartal kv квартал 季度",
    "month": "month mon mo mm mth monat mois mes mese maand manad maned kuukausi miesiac mesic месяц 月",
    "week": "week wk woche kw semaine semana settimana vecka uge uke viikko tydzien неделя",
    "day": "day dd dy tag jour dia giorno dag paiva dzien день 日",
    "ordinal": "doy yday",
    "hour": "hour hours hr hh he stunde heure hora ora uur timme godzina час",
    "minute": "minute min minuto minuut",
}
_GENERIC_TIME_WORDS = (
    "date dates time timestamp datetime period when ds yyyymm yyyymmdd yearmonth "
    "datum zeit uhrzeit zeitraum periode fecha data periodo tid aika дата 日付 日期"
)
_IDENTIFIER_WORDS = "id no nr num number code ref reference invoice sku key zip postcode nummer numero"
_ENTITY_WORDS = build_word_set(
    "store shop branch site item product article account customer room unit model station sensor"
)

_UNIT_BY_WORD = {word: unit for unit, text in _WORDS_BY_UNIT.items() for word in text.split()}
_PERIOD_TOTAL = re.compile(
    rf"((full|whole|fiscal|calendar)[ -]?)?({'|'.join(_WORDS_BY_UNIT['year'].split())}|cy|yearly|gesamtjahr)( "
    rf"?'?\d{{2,4}})?"
    r"|(3|6|9|12) ?(m|months)|jan\w*\.? ?[-–] ?de[cz]\w*\.?|ltm|ttm"
)
_TIME_WORDS = build_word_set(_GENERIC_TIME_WORDS) | frozenset(_UNIT_BY_WORD) - {
    "an",
    "ar",
    "he",
    "min",
    "mm",
    "q",
    "mo",
}


def normalize_text(text: str) -> str:
    """Convert `text` to lower case and remove its accents."""
    if text.isascii():
        return text.lower()
    letters = (char for char in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(char))
    return unicodedata.normalize("NFC", "".join(letters))  # NFD also splits Hangul syllables


def split_words(text: str) -> list[str]:
    return WORD_PATTERN.findall(normalize_text(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))


def is_total(text: str) -> bool:
    return not TOTAL_WORDS.isdisjoint(split_words(text))


def is_only_total(text: str) -> bool:
    """Return whether `text` has only total keywords, like "Grand total" and unlike "Total revenue"."""
    return is_total(text) and all(
        word in TOTAL_WORDS or word in ("grand", "sub", "general") for word in split_words(text)
    )


def strip_total_words(text: str) -> list[str]:
    """Return the words of `text` other than total keywords: "vests" for "Total for Vests"."""
    return [word for word in split_words(text) if word not in TOTAL_WORDS and word not in ("for", "of")]


def is_period_total(text: str) -> bool:
    """Return whether `text` labels a total of months or quarters, as "Year", "Full year", "9M" and "Jan-Dec" do."""
    return is_total(text) or bool(_PERIOD_TOTAL.fullmatch(normalize_text(text)))


def is_time_header(header: str) -> bool:
    return not _TIME_WORDS.isdisjoint(split_words(header))


def detect_time_unit(header: str) -> str | None:
    """Return the time unit that a `header` such as "Month" or "Week no." names. "Sales per month" gives None."""
    stop_words = (
        "no",
        "nr",
        "num",
        "number",
        "of",
        "the",
        "calendar",
        "fiscal",
        "iso",
        "id",
        "ending",
        "name",
        "order",
    )
    tokens = [word for word in split_words(header) if word not in stop_words]
    if len(tokens) == 1 or (len(tokens) == 2 and all(word in _UNIT_BY_WORD for word in tokens)):
        return _UNIT_BY_WORD.get(tokens[-1] if tokens[0] == "year" else tokens[0])
    return None


def is_identifier_header(header: str) -> bool:
    tokens = split_words(header)
    return header.endswith("#") or (bool(tokens) and tokens[-1] in _IDENTIFIER_WORDS.split())


def is_entity_header(header: str) -> bool:
    """Return whether numbers under or after `header` are identifiers, as in "Store 2001", and therefore not years."""
    return is_identifier_header(header) or " ".join(split_words(header)) in _ENTITY_WORDS


@cache
def load_month_names(language: str) -> dict[str, int]:
    """Return month numbers by full and abbreviated name, in English and `language`."""
    if language == "en":
        return _add_abbreviations(enumerate(_ENGLISH_MONTHS.split(), 1))
    from babel import Locale

    months = Locale.parse(language).months
    names = (
        (number, max(split_words(name), key=len, default=""))
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in months[context][width].items()
    )
    return load_month_names("en") | _add_abbreviations(names) | ({"mrz": 3, "maerz": 3} if language[:2] == "de" else {})


def _add_abbreviations(names: Iterable[tuple[int, str]]) -> dict[str, int]:
    """Map each name and its three- and four-letter prefixes to the month number, omitting ambiguous ones."""
    months_by_name: dict[str, set[int]] = {}
    for number, name in names:
        for abbreviation in (name[:3], name[:4], name):
            months_by_name.setdefault(abbreviation, set()).add(number)
    return {name: numbers.pop() for name, numbers in months_by_name.items() if len(numbers) == 1 and len(name) > 2}


def detect_language(texts: Iterable[str]) -> str:
    """Return the language in which `texts` name the most months. Loading the locales is slow."""
    tokens = {word for text in texts if len(text) < 40 for word in split_words(text)}
    if len(tokens) < 5:
        return "en"

    def count_month_names(language: str) -> tuple[int, int]:
        names = load_month_names(language)
        matches = tokens & names.keys()
        return len({names[word] for word in matches}), len(matches)

    return max(["en", *_LANGUAGES.split()], key=count_month_names)


def quote_text(text: str) -> str:
    """Quote `text` for a message, with whitespace collapsed and at most 50 characters."""
    line = " ".join(text.split())
    return f'"{line[:50]}…"' if len(line) > 50 else f'"{line}"'


def deduplicate_names(names: list[str]) -> list[str]:
    """Append a number to each repeated name: Sales, Sales 2."""
    used_names, name_counts = set(names), Counter[str]()
    result = []
    for name in names:
        name_counts[name] += 1
        while name_counts[name] > 1 and f"{name} {name_counts[name]}" in used_names:
            name_counts[name] += 1
        result.append(name if name_counts[name] == 1 else f"{name} {name_counts[name]}")
        used_names.add(result[-1])
    return result
