"""Column headings that hold both a measure and a period, such as "Sales 2019" or "Q1 2020 Units"."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np

from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.date_fields import parse_date_fields
from tsdesk.data.parsing.keywords import is_entity_header, split_words
from tsdesk.data.parsing.kinds import MISSING_MARKER, NUMERIC, PART, PERIOD, TEXT
from tsdesk.data.parsing.notation import Resolution, detect_date_format
from tsdesk.importers.table_detection.region import MAX_HEADER_ROW_COUNT, SheetRegion, TableLayout

_MAX_TOKEN_COUNT = 14
_MIN_YEAR, _MAX_YEAR = 1900, 2100
_TOKEN = re.compile(r"0+|[^\W\d_]+")
_NUMBER_BESIDE_YEAR = re.compile(r"00? +0000|0000 +00?")  # "Line 1 2019" is not January
_YEAR_PREFIX = re.compile(r"\b[cf]y ?$", re.IGNORECASE)
_COMPARISON = re.compile(r"\b(vs|v|versus)\b|0000 ?= ?000", re.IGNORECASE)


@dataclass(frozen=True)
class PeriodHeadings:
    """`region` is the sheet with only the period left in each such heading of `row`."""

    region: SheetRegion
    row: int
    measures: dict[int, str]  # by column index


def find_period_headings(region: SheetRegion) -> PeriodHeadings | None:
    """Find the header row with the most headings that combine a measure and a period, over numeric columns."""
    kinds = region.kinds[: MAX_HEADER_ROW_COUNT + 200]
    is_value = (kinds == NUMERIC) | (kinds == MISSING_MARKER)
    has_values_below = np.logical_or.accumulate(is_value[::-1], axis=0)[::-1]
    # "2019 Sales" has the form of a number with a unit, but the cells below it do not share that form.
    forms, values = region.cells.cell_types[: len(kinds)], region.cells.values[: len(kinds)]
    is_year_first = (kinds[:-1] == NUMERIC) & np.isnan(values[:-1]) & (forms[:-1] != forms[1:])
    is_year_first &= np.cumsum(is_value[:-1], axis=0) == 1
    is_candidate = (np.isin(kinds[:-1], (TEXT, PERIOD)) | is_year_first) & has_values_below[1:]
    best_row, best_headings = 0, dict[int, tuple[str, str]]()
    for row in np.flatnonzero(is_candidate[:MAX_HEADER_ROW_COUNT].any(axis=1)).tolist():
        columns = np.flatnonzero(is_candidate[row])
        if len(columns) > max(len(best_headings), int(np.sum((kinds[row] == NUMERIC) & ~is_year_first[row]))):
            headings = _split_headings(region.cells[row], columns.tolist(), region.dialect.language)
            if len(headings) > len(best_headings) and np.count_nonzero(kinds[row]) > 1:
                best_row, best_headings = row, headings
    if not best_headings:
        return None
    texts = {(best_row, column): period for column, (_, period) in best_headings.items()}
    for column in range(min(best_headings), kinds.shape[1]):
        if column not in best_headings and kinds[best_row, column] in (TEXT, PERIOD):
            # Without its digits, a heading such as "Growth 2019/20" is neither a period nor a mistyped one.
            texts[best_row, column] = " ".join(re.findall(r"[^\W\d_]+|%", region.cells.get_text((best_row, column))))
    measures = {column: measure for column, (measure, _) in best_headings.items()}
    return PeriodHeadings(region.replace_texts(texts), best_row, measures)


def add_measure_row(layout: TableLayout) -> TableLayout:
    """For years across and months down, add the measures from the header row next to the years, if any.

    A plain grid, with one measure and at most one label beside the months, is returned unchanged.
    """
    region, rows, times = layout.region, layout.body.rows, layout.times
    if (
        not region.is_across
        or not times
        or times.modal_resolution != Resolution.YEAR
        or not layout.body.numeric_columns
    ):
        return layout
    has_left_labels = region.kinds[: rows[0], layout.body.numeric_columns].any()
    label_kinds = region.kinds[
        slice(rows[0]) if has_left_labels else slice(rows[-1] + 1, None), layout.body.numeric_columns
    ]
    if not (np.mean(label_kinds == PART, axis=1) > 0.6).any():
        return layout
    if times.spacing.time_count == len(rows):
        has_several_keys = np.count_nonzero((label_kinds == TEXT).any(axis=1) & ~(label_kinds == PART).any(axis=1)) > 1
        return replace(layout, measures=("",) * len(rows)) if has_several_keys or not has_left_labels else layout
    for line in (layout.roles["main"] + 1, layout.roles["main"] - 1):
        if 0 <= line < region.kinds.shape[1] and region.kinds[rows[0], line] == TEXT:
            return replace(layout, measures=tuple(region.cells[rows, line].forward_fill().to_texts()))
    return layout


def _split_headings(cells: Cells, columns: list[int], language: str) -> dict[int, tuple[str, str]]:
    """Return the measure and period of each heading in `columns` whose period has the most frequent format."""
    headings, period_kinds = {}, {}
    for column in columns:
        text = cells.get_text(column)
        if located := _locate_period(cells.get_digit_pattern(column), language):
            start, stop, period_kinds[column] = located
            measure = re.sub(r"\(\s*\)|\[\s*\]", "", f"{text[:start].rstrip('_')} {text[stop:].lstrip('_')}")
            headings[column] = " ".join(measure.split()).strip(" -–:,/"), text[start:stop]
    if not any(len(word) > 1 for measure, _ in headings.values() for word in split_words(measure)):
        return {}
    date_fields = parse_date_fields(Cells.from_texts([period for _, period in headings.values()]), language)
    modal_kind = Counter(period_kinds.values()).most_common(1)[0][0]
    is_year_plausible = (date_fields.year >= _MIN_YEAR) & (date_fields.year <= _MAX_YEAR)
    if np.mean(is_year_plausible) < 0.9:
        return {}
    return {
        column: (measure, period)
        for column, (measure, period) in headings.items()
        if period_kinds[column] == modal_kind and not (period.isdecimal() and is_entity_header(measure))
    }


@lru_cache(maxsize=20_000)
def _locate_period(digit_pattern: str, language: str) -> tuple[int, int, tuple[Resolution, str]] | None:
    """Return the start and stop of the finest period in `digit_pattern`, with its resolution and punctuation."""
    tokens = list(_TOKEN.finditer(digit_pattern))
    if "00" not in digit_pattern or len(tokens) > _MAX_TOKEN_COUNT or _COMPARISON.search(digit_pattern):
        return None
    matches = []
    for first, last in combinations_with_replacement(tokens, 2):
        start, stop = first.start(), last.end()
        text = digit_pattern[start:stop]
        is_word_suffix = digit_pattern[start - 1 : start].isalpha() and first[0] != "0000"  # the 2 of "CO2 2019"
        if is_word_suffix or _NUMBER_BESIDE_YEAR.fullmatch(text):
            continue
        if (notation := detect_date_format(text, language)) and notation.has_year:
            rank = (notation.resolution, text.count("0"), start - stop)
            matches.append((rank, start, stop, (notation.resolution, re.sub(r"[\w .]", "", text))))
    if not matches:
        return None
    _, start, stop, period_kind = max(matches)
    prefix = _YEAR_PREFIX.search(digit_pattern[:start])
    return prefix.start() if prefix else start, stop, period_kind
