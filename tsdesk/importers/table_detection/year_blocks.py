"""Vertically stacked blocks, each with months or quarters across and its year beside or above them."""

import re

import numpy as np

from tsdesk.data.parsing.date_fields import parse_date_fields
from tsdesk.data.parsing.kinds import PART
from tsdesk.importers.table_detection.headers import get_row_texts
from tsdesk.importers.table_detection.region import SheetRegion

_TITLE_YEAR = re.compile(r"\D*\b((?:19|20)\d\d)\b\D*")
_MAX_TITLE_DISTANCE = 3  # rows from a block's title to its header


def add_block_years(area: SheetRegion) -> SheetRegion | None:
    """Append each block's year to its headings, so that "Jan" is "Jan 2019". Return None unless every block
    has a year.
    """
    header_rows = np.flatnonzero(np.count_nonzero(area.kinds == PART, axis=1) > 2).tolist()
    texts: dict[tuple[int, int], str] = {}
    for row in header_rows:
        block_texts = _build_dated_header(area, row, allows_title=len(header_rows) > 1)
        if not block_texts:
            return None
        texts |= block_texts
    return area.replace_texts(texts) if texts else None


def _build_dated_header(area: SheetRegion, row: int, *, allows_title: bool) -> dict[tuple[int, int], str]:
    """Return replacement texts for the header `row`. Titles need `allows_title`: a single table's may name any year."""
    columns = np.flatnonzero(area.kinds[row] == PART).tolist()
    labels, upper_labels = get_row_texts(area.cells, row), get_row_texts(area.cells, row - 1) if row else []
    date_fields = parse_date_fields(area.cells[row, columns], area.dialect.language)
    is_finest = date_fields.resolution == date_fields.resolution.max()
    if len(set(date_fields.part[is_finest].tolist())) < 3:
        return {}  # a row of data, with its quarter, month and week
    texts: dict[tuple[int, int], str] = {}
    if allows_title and row and all(_TITLE_YEAR.fullmatch(upper_labels[column]) for column in columns):
        years = [upper_labels[column] for column in columns]
        for column in range(columns[0], len(labels)):
            texts[row - 1, column], texts[row, column] = "", labels[column] or upper_labels[column]
    else:
        positions = [(row, column) for column in range(columns[0])]
        for title_row in range(row - 1, max(row - _MAX_TITLE_DISTANCE, 0) - 1, -1) if allows_title else ():
            if np.count_nonzero(area.kinds[title_row]) == 1:
                positions.append((title_row, int(np.argmax(area.kinds[title_row] > 0))))
        matches = ((position, _TITLE_YEAR.fullmatch(area.cells.get_text(position))) for position in positions)
        position, match = next((pair for pair in matches if pair[1]), (None, None))
        if not position or not match:
            return {}
        years, texts[position] = [match[1]] * len(columns), ""
    # Periods that run over the new year under one label are fiscal, and that label is not their calendar year.
    is_same_year = np.array(years)[is_finest][1:] == np.array(years)[is_finest][:-1]
    if not all(map(str.isdecimal, years)) or (is_same_year & (np.diff(date_fields.part[is_finest]) < 0)).any():
        return {}
    return texts | {(row, column): f"{labels[column]} {year}" for column, year in zip(columns, years, strict=True)}
