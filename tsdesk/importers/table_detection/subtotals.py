"""The rows that add up other rows, in a table with one series per row."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.keywords import build_word_set, is_only_total, is_total, split_words, strip_total_words
from tsdesk.data.parsing.numbers import NumberColumn

type Floats = NDArray[np.float64]

_MAX_SAMPLE_PERIOD_COUNT = 12
_MAX_GROUP_SIZE = 2000
_RELATIVE_TOLERANCE = 2e-3  # each value may be rounded for display
_SUBTOTAL_WORDS = build_word_set("subtotal subtotals sub sous zwischensumme grand ergebnis")
# "Total revenue" is a line of a financial statement, which users forecast, and not a group of items.
_STATEMENT_WORDS = build_word_set(
    "revenue revenues sales income turnover cost costs expense expenses expenditure opex cogs profit assets "
    "liabilities equity receipts payments umsatz kosten aufwand"
)


@dataclass(frozen=True)
class Subtotals:
    """Indices count the table's rows of numbers."""

    indices: set[int] = field(default_factory=set)
    parents: dict[int, int] = field(default_factory=dict)  # each row's group, where the group's row is above it


def find_subtotals(
    labels: list[tuple[str, ...]], group_names: set[str], cells: Cells, *, keeps_statement_lines: bool
) -> Subtotals:
    """`labels` has each row's own texts, `cells` one column per row, and `group_names` the headings between rows."""
    values = _sample_values(cells)
    names = [" ".join(filter(None, texts)) for texts in labels]
    is_labelled = [
        any(map(is_total, texts)) or split_words(name)[:1] == ["all"] for name, texts in zip(names, labels, strict=True)
    ]
    is_candidate = np.array(is_labelled) | np.array([not name or name in group_names for name in names])
    outer_labels = {text for texts in labels for text in texts[:-1] if not is_total(text)}
    group_words = {tuple(split_words(text)) for text in group_names | outer_labels}
    total_labels = {index: next(filter(is_total, labels[index]), "") for index in np.flatnonzero(is_candidate).tolist()}

    def is_statement_line(index: int) -> bool:
        return keeps_statement_lines and not _STATEMENT_WORDS.isdisjoint(split_words(names[index]))

    indices = {
        index
        for index, label in total_labels.items()
        if is_only_total(label)
        or not _SUBTOTAL_WORDS.isdisjoint(split_words(label))
        or (label and tuple(strip_total_words(label)) in group_words and not is_statement_line(index))
    }
    min_row_counts = {index: 1 if label else 2 for index, label in total_labels.items() if not is_statement_line(index)}
    indices |= _find_sums(values, np.flatnonzero(~is_candidate), min_row_counts)
    # A group may hold an item that only looks like a total, such as "Total Care Wax".
    unconfirmed = {index: max(row_count, 2) for index, row_count in min_row_counts.items() if index not in indices}
    indices |= _find_sums(values, np.setdiff1d(np.arange(len(labels)), list(indices)), unconfirmed)
    parents = _find_parents(values, [index for index in range(len(labels)) if index not in indices])
    if any(map(is_statement_line, set(parents.values()))):
        parents = {}
    return Subtotals(indices | set(parents.values()), parents)


def _sample_values(cells: Cells) -> Floats:
    """Return one row per series, with its values in a sample of the periods. A missing value is 0."""
    sample = cells[:: len(cells) // _MAX_SAMPLE_PERIOD_COUNT + 1]
    column = NumberColumn(sample.map_arrays(np.ravel), requires_single_unit=False)
    values = column.parse_values(column.infer_decimal_mark() or ".").reshape(sample.cell_types.shape).T
    return np.nan_to_num(values, posinf=0, neginf=0)


def _find_sums(values: Floats, detail_indices: NDArray[np.intp], min_row_counts: dict[int, int]) -> set[int]:
    """Return the keys of `min_row_counts` that sum at least that many detail rows: the adjacent ones, or all."""
    cumulative_sums = np.vstack([np.zeros(values.shape[1]), np.cumsum(values[detail_indices], axis=0)])
    indices = set()
    for index, min_row_count in min_row_counts.items():
        stop, start = (int(np.searchsorted(detail_indices, index + offset)) for offset in (0, 1))
        above = cumulative_sums[stop] - cumulative_sums[max(stop - _MAX_GROUP_SIZE, 0) : stop][::-1]
        below = cumulative_sums[start + 1 : start + _MAX_GROUP_SIZE] - cumulative_sums[start]
        overall = cumulative_sums[-1:] - values[index] * (start - stop)
        row_count = max(_count_summed_rows(values[index], above), _count_summed_rows(values[index], below))
        if max(row_count, _count_summed_rows(values[index], overall) * len(detail_indices)) >= min_row_count:
            indices.add(index)
    return indices


def _count_summed_rows(total: Floats, cumulative_sums: Floats) -> int:
    """Return the number of rows whose entry in `cumulative_sums` matches `total`, or 0 if none does."""
    if np.count_nonzero(total) < min(len(total), 2):
        return 0
    tolerance = _RELATIVE_TOLERANCE * np.abs(total).max()
    max_index = int(np.argmax(np.abs(total)))
    candidates = np.flatnonzero(np.abs(cumulative_sums[:, max_index] - total[max_index]) <= tolerance)
    errors = np.abs(cumulative_sums[candidates] - total).max(axis=1, initial=0)
    if not (errors <= tolerance).any():
        return 0
    return int(candidates[errors == errors.min()][-1]) + 1


def _find_parents(values: Floats, indices: list[int]) -> dict[int, int]:
    """Return the outline of a pivot table, in which each group's row holds the sum of the rows below it.

    Empty unless every row is in a group and two groups have several rows: Revenue above Cost and Profit is no outline.
    """
    if len(indices) < 6 or not _may_start_outline(values, indices):
        return {}
    parents: dict[int, int] = {}
    roots: list[int] = []  # the rows below the current one that are in no group yet, nearest last
    cumulative_sums = np.zeros((len(indices) + 1, values.shape[1]))  # of the roots
    branching_count = 0
    for index in reversed(indices):
        sums = cumulative_sums[len(roots)] - cumulative_sums[max(len(roots) - _MAX_GROUP_SIZE, 0) : len(roots)][::-1]
        child_count = _count_summed_rows(values[index], sums)
        branching_count += child_count > 1
        for _ in range(child_count):
            parents[roots.pop()] = index
        roots.append(index)
        cumulative_sums[len(roots)] = cumulative_sums[len(roots) - 1] + values[index]
    group_indices = set(parents.values())
    is_outline = all(root in group_indices or not values[root].any() for root in roots)
    return parents if is_outline and branching_count > 1 else {}


def _may_start_outline(values: Floats, indices: list[int]) -> bool:
    """Whether one of the first rows, which would be an innermost group, is the sum of the rows below it."""
    return any(
        _count_summed_rows(values[index], np.cumsum(values[indices[position + 1 : _MAX_GROUP_SIZE]], axis=0))
        for position, index in enumerate(indices[:5])
    )
