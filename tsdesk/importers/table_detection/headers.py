"""Detects a table's column names, which may be several rows above the values or span several rows."""

import re
from dataclasses import dataclass

import numpy as np

from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.keywords import is_time_header, split_words
from tsdesk.data.parsing.kinds import BLANK, NUMERIC, PART, PERIOD, TEXT, CellKinds

_MAX_HEADER_DISTANCE = 60  # rows above the data that are searched for names
_TITLE_WORDS = frozenset(
    ["title", "name", "description", "label", "titel", "titre", "libelle", "bezeichnung", "variable"]
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|in .*|.*[%$€£¥°=].*|'?0{3}s?|[ymdh/:. -]+|.{1,3}(/.{1,4})?|"
    r"(units?|count|number|index|percent|per cent|thousands?|millions?|billions?|tonnes|persons|pieces|days|hours|"
    r"dollars|euros?|text|date|anzahl|prozent|mio|mrd|[kmg]wh|eur|usd|gbp)\b.{0,12}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TableHeader:
    rows: list[int]  # the main row first
    names: list[str]  # for every column of the sheet, "" where there is none


def find_header(
    cells: Cells,
    kinds: CellKinds,
    first_row: int,
    time_column: int,
    numeric_columns: list[int],
    header_row_count: int | None,
) -> TableHeader:
    """Find the header of data that starts at `first_row`. `header_row_count` is None if it must be inferred."""
    column_count = kinds.shape[1]
    if header_row_count is not None:
        first_row = int(np.flatnonzero(kinds[:first_row].any(axis=1)).max(initial=-1)) + 1
        rows = list(range(max(first_row - header_row_count, 0), first_row))
        parts = [get_row_texts(cells, row, forward_fill=row < first_row - 1) for row in rows]
        return TableHeader(
            rows[::-1], [" ".join(part[column] for part in parts).strip() for column in range(column_count)]
        )
    # The first column may number the rows, and then it seldom has a name.
    first_values = cells.values[first_row : first_row + 2, numeric_columns[:1]].ravel()
    has_row_numbers = (
        len(numeric_columns) > 1
        and numeric_columns[0] < time_column
        and bool(first_values[0] in (0, 1) and first_values[-1] > first_values[0])
    )
    columns = numeric_columns[has_row_numbers:] or list(range(column_count))
    rows = _find_header_candidates(cells, kinds, first_row, time_column, columns)
    if not rows:
        return TableHeader([], [""] * column_count)
    main_row = (
        rows[0]
        if len(rows) == 1
        else max(rows, key=lambda row: _score_header_row(cells, kinds, row, first_row, time_column, columns))
    )
    other_rows = sorted((row for row in rows if row != main_row), key=lambda row: (row < main_row, abs(row - main_row)))
    return _join_header_rows(cells, main_row, other_rows[:4], time_column, columns)


def get_row_texts(cells: Cells, row: int, *, forward_fill: bool = False) -> list[str]:
    row_cells = cells[row].forward_fill() if forward_fill else cells[row]
    return [" ".join(row_cells.get_text(column).split()) for column in range(len(row_cells))]


def _find_header_candidates(
    cells: Cells, kinds: CellKinds, first_row: int, time_column: int, columns: list[int]
) -> list[int]:
    """Return the rows with content in `columns`, nearest first, up to the empty row above the header.

    A metadata block, with rows such as "Units" and "Source", may contain empty rows.
    """
    rows: list[int] = []
    has_names, is_metadata = False, True
    for row in range(first_row - 1, max(first_row - _MAX_HEADER_DISTANCE, 0) - 1, -1):
        value_kinds = kinds[row, columns]
        if has_names and kinds[row, time_column] == PERIOD and (value_kinds == NUMERIC).any():
            break
        if has_names and not kinds[row + 1].any() and kinds[row].any() and not (is_metadata and value_kinds.any()):
            break
        if (value_kinds != BLANK).any():
            is_header = (
                is_time_header(cells.get_text((row, time_column))) and _compute_text_fraction(kinds, row, columns) == 1
            )
            is_metadata &= bool(kinds[row, time_column] == TEXT) and not is_header
            rows.append(row)
            has_names |= bool(np.mean(value_kinds != BLANK) >= 0.5)
    return rows


def _compute_text_fraction(kinds: CellKinds, row: int, columns: list[int]) -> float:
    value_kinds = kinds[row, columns]
    return float(np.mean((value_kinds == TEXT) | (value_kinds == PART)))


def _score_header_row(
    cells: Cells, kinds: CellKinds, row: int, first_row: int, time_column: int, columns: list[int]
) -> tuple[float, ...]:
    texts = get_row_texts(cells, row)
    time_heading, names = texts[time_column], [texts[column] for column in columns if texts[column]]
    text_fraction = _compute_text_fraction(kinds, row, columns)
    previous_heading = cells.get_text((row - 1, time_column)) if row else ""
    is_unit_row = (
        row > 0
        and _compute_text_fraction(kinds, row - 1, columns) >= max(text_fraction, 0.6)
        and (is_time_header(previous_heading) or not is_time_header(time_heading))
        and (
            all(_UNIT.fullmatch(name) for name in names)
            or (is_time_header(previous_heading) and not time_heading and text_fraction == 1)
        )
    )
    covers_columns = len(names) >= len(columns) / 2 and not (kinds[row, columns] == PERIOD).all()
    is_single_word = len(split_words(time_heading)) == 1  # "Year" heads the table, and "Base year" is metadata
    metadata_kinds = kinds[row + 1 : first_row, time_column]
    return (
        not is_unit_row,
        covers_columns
        and is_time_header(time_heading)
        and time_heading[-1] != ":"
        and (first_row - row <= 3 or is_single_word if text_fraction else first_row - row == 1 and is_single_word),
        covers_columns and not _TITLE_WORDS.isdisjoint(split_words(time_heading)),
        text_fraction,
        len(set(names)),
        not time_heading and int(np.count_nonzero(metadata_kinds)) > 1,  # above a metadata block
        row,
    )


def _join_header_rows(
    cells: Cells, main_row: int, other_rows: list[int], time_column: int, columns: list[int]
) -> TableHeader:
    """Add neighbouring rows until the names differ, as for "North" over "Domestic" and "Overseas"."""

    def fill_spanning_texts(row: int) -> list[str]:
        """Fill from each group's first column, which is on the right in a right-to-left table."""
        step = -1 if time_column > columns[-1] and not cells.cell_types[row, columns[0]] else 1
        return get_row_texts(cells[:, ::step], row, forward_fill=True)[::step]

    def join_rows(rows: list[int]) -> list[str]:
        parts = [fill_spanning_texts(row) if row < max(rows) else get_row_texts(cells, row) for row in sorted(rows)]
        return [" ".join(dict.fromkeys(filter(None, texts))) for texts in zip(*parts, strict=True)]

    def count_distinct_names(names: list[str]) -> int:
        return len({names[column] for column in columns} - {""})

    rows, names = [main_row], join_rows([main_row])
    for row in other_rows:
        if count_distinct_names(names) < len(columns) and count_distinct_names(
            extended_names := join_rows([*rows, row])
        ) > count_distinct_names(names):
            rows, names = [*rows, row], extended_names
    for row in [main_row, *other_rows] if len(rows) > 1 or not all(names) else []:
        main_texts = get_row_texts(cells, row)
        if row == main_row:
            names[time_column] = main_texts[time_column]
        names = [
            name or (text if column != time_column or (is_time_header(text) and len(split_words(text)) == 1) else "")
            for column, (name, text) in enumerate(zip(names, main_texts, strict=True))
        ]
    return TableHeader(rows, names)


def find_table_title(cells: Cells, kinds: CellKinds, stop_row: int) -> str:
    """Return a name for a table with a single series, from the rows before `stop_row`."""
    lines = [cells.texts[row][kinds[row] == TEXT].tolist() for row in range(min(stop_row, _MAX_HEADER_DISTANCE))]
    labelled_titles = [line[1] for line in lines if len(line) > 1 and not _TITLE_WORDS.isdisjoint(split_words(line[0]))]
    return " ".join(
        next(
            iter(labelled_titles + [line[0] for line in lines if len(line) == 1 and len(line[0]) < 60]), "Value"
        ).split()
    )
