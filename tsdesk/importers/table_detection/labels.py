"""The row labels of a table in which time runs across."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np

from tsdesk.data.parsing.keywords import deduplicate_names, is_only_total, is_total
from tsdesk.data.parsing.kinds import BLANK, NUMERIC, PART, PERIOD, TEXT
from tsdesk.importers.table_detection.headers import get_row_texts
from tsdesk.importers.table_detection.region import TableLayout


@dataclass(frozen=True)
class RowLabels:
    """Every list has one entry per series."""

    columns: dict[str, list[str]]  # by column name, with each group's name repeated down its rows
    row_texts: list[tuple[str, ...]]  # the texts that the series' own row has
    lines: dict[str, int]  # the region's row for each of `columns` that the sheet has
    group_names: set[str]  # the headings between the rows
    attribute_names: set[str]  # those of `columns` that come from headings and are not needed to identify a series

    def is_top_level(self, index: int) -> bool:
        """Whether series `index` has no label but its own, so that it belongs to no group."""
        texts = (texts[index] for name, texts in self.columns.items() if name in self.lines)
        return all(not text or text in self.row_texts[index] for text in texts)


def read_row_labels(
    layout: TableLayout, series: list[int], requested_names: Set[str], parents: Mapping[int, int] | None = None
) -> RowLabels:
    """Read the labels of the region's columns `series`. `parents` maps a column to its group's subtotal column.

    `requested_names` has the casefolded names of the key columns in the import options.
    """
    region, parents = layout.region, parents or {}
    leading_lines, trailing_lines = (
        range(int(layout.body.rows[0])),
        range(int(layout.body.rows[-1]) + 1, len(region.kinds)),
    )
    lines = [line for line in leading_lines if (region.kinds[line, series] != BLANK).any()]
    lines = [line for line in lines if not _is_total_column(layout, line, series)]
    lines = lines or [line for line in trailing_lines if np.isin(region.kinds[line, series], (TEXT, PART)).any()]
    if not lines:
        return RowLabels({}, [], {}, set(), set())
    heading_lines = [line for line in leading_lines if line < lines[0]]
    texts_by_line = {line: get_row_texts(region.cells, line) for line in [*heading_lines, *lines]}
    headings = sorted({*_find_headings(layout, list(texts_by_line), series), *parents.values()})
    heading_lines = [line for line in heading_lines if any(texts_by_line[line][index] for index in headings)]
    filled_by_line = _fill_groups({line: texts_by_line[line] for line in [*heading_lines, *lines]}, series, headings)
    names_by_line = {
        line: _get_column_name(layout, texts, series, requested_names) for line, texts in texts_by_line.items()
    }
    entries = [
        (name or "Series", line, texts)
        for line in lines
        for name, texts in _split_packed_labels(names_by_line[line], filled_by_line[line])
    ]
    texts_by_series = list(zip(*([texts_by_line[line][index] for index in series] for line in lines), strict=True))
    heading_names = {index: " ".join(texts_by_line[line][index] for line in lines).strip() for index in headings}
    is_section_requested = "section" in requested_names
    groups = []
    for line in heading_lines:
        is_unnamed = is_section_requested or names_by_line[line] in ("", *filled_by_line[line])
        groups.append(("Section" if is_unnamed else names_by_line[line], filled_by_line[line]))
    sections = _build_sections({index: name for index, name in heading_names.items() if name}, series, parents)
    label_columns = [] if is_section_requested else [texts for _, _, texts in entries]
    groups += [("Section", texts) for texts in sections if texts not in label_columns]
    is_identified = len(set(zip(*(texts for _, _, texts in entries), strict=True))) == len(series)
    groups = [(name, texts) for name, texts in groups if len(set(texts)) > 1]
    # The sheet's own columns keep their names when a group's name repeats one.
    names = deduplicate_names([name for name, _, _ in entries] + [name for name, _ in groups])
    label_names, group_column_names = names[: len(entries)], names[len(entries) :]
    columns = {name: texts for name, (_, texts) in zip(group_column_names, groups, strict=True)}
    columns |= {name: texts for name, (_, _, texts) in zip(label_names, entries, strict=True)}
    return RowLabels(
        columns,
        texts_by_series,
        {name: line for name, (_, line, _) in zip(label_names, entries, strict=True)},
        {texts[index] for texts in texts_by_line.values() for index in headings} - {""},
        set(group_column_names) if is_identified else set(),
    )


def _is_total_column(layout: TableLayout, line: int, series: list[int]) -> bool:
    """Return whether the region's row `line` holds each series' total, before the periods."""
    is_numeric = (layout.region.kinds[line, series] == NUMERIC).any()
    return bool(is_numeric) and is_only_total(layout.region.cells.get_text((line, layout.roles.get("main", 0))))


def _get_column_name(layout: TableLayout, texts: list[str], series: list[int], requested_names: Set[str]) -> str:
    """Return the name in the header, or else the nearest text above `series`, preferring `requested_names`."""
    if not layout.roles:
        return ""
    header_indices = [layout.roles["main"], *sorted(layout.roles.values(), reverse=True)]
    names = [
        texts[index] for index in [*header_indices, *range(series[0] - 1, min(header_indices), -1)] if texts[index]
    ]
    return min(names, key=lambda name: name.casefold() not in requested_names, default="")


def _find_headings(layout: TableLayout, lines: list[int], series: list[int]) -> list[int]:
    """Return the region's columns, between the header and the last of `series`, with a label and no numbers."""
    kinds = layout.region.kinds
    is_heading = ~np.isin(kinds[layout.body.rows], (NUMERIC, PERIOD)).any(axis=0) & kinds[lines].any(axis=0)
    is_heading[: max(layout.roles.values(), default=-1) + 1] = False
    is_heading[series] = False
    return np.flatnonzero(is_heading[: series[-1]]).tolist()


def _fill_groups(texts_by_line: dict[int, list[str]], series: list[int], headings: list[int]) -> dict[int, list[str]]:
    """Return each line's text for `series`, forward filling group names that appear only at their first row."""
    *outer_lines, last_line = texts_by_line
    indices, series_indices = sorted({*series, *headings}), set(series)
    first_total_lines = {
        index: next((line for line in outer_lines if is_total(texts_by_line[line][index])), last_line)
        for index in series
    }
    filled_by_line = {last_line: [texts_by_line[last_line][index] for index in series]}
    for line in outer_lines:
        texts, group_name, filled = texts_by_line[line], "", []
        # A column that starts empty holds optional labels, not groups.
        is_outline = any(texts[index] for index in indices if index <= series[0])
        for index in indices:
            group_name = texts[index] or (group_name if is_outline else "")
            if index in series_indices:
                filled.append(texts[index] if first_total_lines[index] < line else group_name)
        filled_by_line[line] = filled
    return filled_by_line


def _split_packed_labels(heading: str, texts: list[str]) -> list[tuple[str, list[str]]]:
    """Split a column such as "unit,geo\\time" whose cells pack several labels."""
    names = heading.split("\\")[0].split(",")
    if len(names) > 1 and all(text.count(",") == len(names) - 1 for text in texts):
        parts = zip(*(text.split(",") for text in texts), strict=True)
        return [(name.strip(), [text.strip() for text in part]) for name, part in zip(names, parts, strict=True)]
    return [(names[0] if len(names) == 1 else heading, texts)]


def _build_sections(heading_names: dict[int, str], series: list[int], parents: Mapping[int, int]) -> list[list[str]]:
    """Return the headings above each of `series`, as one list per outline level, outermost first."""
    if not parents:
        indices = np.searchsorted(list(heading_names), series)
        names = ["", *heading_names.values()]
        return [[names[index] for index in indices]]
    levels: list[list[str]] = []
    ancestors = [parents.get(index, -1) for index in series]
    while max(ancestors) >= 0:
        levels.insert(0, [heading_names.get(index, "") for index in ancestors])
        ancestors = [parents.get(index, -1) for index in ancestors]
    return levels


def build_series_names(labels: RowLabels) -> list[str]:
    """Return the shortest labels that identify the series, preferring words to codes."""
    identifying = [texts for name, texts in labels.columns.items() if name not in labels.attribute_names]
    columns = [texts for texts in identifying if any(char.isalpha() for char in "".join(texts))] or identifying
    unique_columns = [
        texts
        for texts in columns
        if len(set(texts)) == len(texts) and (all(texts) or not any(map(is_total, labels.row_texts[texts.index("")])))
    ]
    if unique_columns:
        return max(
            unique_columns,
            key=lambda texts: sum(any(char.islower() for char in text) for text in texts) > len(texts) / 2,
        )
    varying_columns = [texts for texts in columns if len(set(texts)) > 1] or columns[:1]
    return [
        " ".join(parts[-1:] if is_total(parts[-1]) else filter(None, parts)).strip()
        for parts in zip(*varying_columns, strict=True)
    ]
