"""Distribute a table's width among its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

_MIN_TEXT_WIDTH, _MAX_EXTRA_WIDTH = 90, 120


@dataclass(frozen=True)
class ColumnWidthHint:
    """A column's untruncated width and its heading's width, in pixels. Only text columns may be truncated."""

    full_width: int
    heading_width: int
    is_text: bool


def distribute_widths(hints: Sequence[ColumnWidthHint], available_width: int) -> list[int]:
    """Return column widths for `available_width`. Distribute any surplus; on a deficit, shrink text columns first."""
    widths = [hint.full_width for hint in hints]
    deficit = sum(widths) - available_width
    if deficit <= 0:
        return [width + min(-deficit // len(widths), _MAX_EXTRA_WIDTH) for width in widths]
    shrink_limits = _compute_shrink_limits(hints, _MIN_TEXT_WIDTH)
    if sum(shrink_limits) < deficit:
        # The table scrolls regardless, so a text column keeps up to half of the viewport.
        shrink_limits = _compute_shrink_limits(hints, max(available_width // 2, _MIN_TEXT_WIDTH))
    for index, shrink_limit in enumerate(shrink_limits):
        widths[index] -= min(shrink_limit, -(-deficit * shrink_limit // max(sum(shrink_limits), 1)))
    return _align_to_viewport_edge(widths, hints, available_width)


def _compute_shrink_limits(hints: Sequence[ColumnWidthHint], min_width: int) -> list[int]:
    return [max(hint.full_width - min_width, 0) if hint.is_text else 0 for hint in hints]


def _align_to_viewport_edge(widths: list[int], hints: Sequence[ColumnWidthHint], available_width: int) -> list[int]:
    """Adjust `widths` so that the viewport's edge clips no column: a clipped number reads as another number."""
    visible_count = sum(right_edge <= available_width for right_edge in accumulate(widths))
    remaining_width = available_width - sum(widths[:visible_count])
    if (
        visible_count < len(widths)
        and hints[visible_count].is_text
        and remaining_width >= hints[visible_count].heading_width
    ):
        widths[visible_count] = remaining_width
    elif visible_count < len(widths):
        for index in range(visible_count):
            widths[index] += remaining_width // visible_count + (index < remaining_width % visible_count)
    return widths
