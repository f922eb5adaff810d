"""Selects the time axis when both a column and a row of a sheet resemble periods."""

import re

import numpy as np

from tsdesk.data.frequency import YEARLY
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY
from tsdesk.data.parsing.keywords import detect_time_unit, is_entity_header, is_time_header, split_words
from tsdesk.data.parsing.kinds import NUMERIC
from tsdesk.data.parsing.notation import Resolution
from tsdesk.importers.table_detection.region import TableLayout

_MIN_UNNAMED_YEAR_SECONDS = int(np.datetime64("1600", "s").astype(np.int64))
_MAX_DAY_NUMBER_LENGTH = 5
_CODE_SHAPE = re.compile(r"[^\W\d_]?0+")


def select_orientation(down: TableLayout | None, across: TableLayout | None) -> TableLayout | None:
    if across and _has_implausible_years(across) and (down or detect_time_unit(_get_time_name(across)) != "year"):
        return down
    if across and across.has_parts_across and _is_written_as_day_numbers(across):
        return down  # a day has no months
    if not down or not across:
        return down or across
    assert down.times and across.times
    is_header = not down.has_parts_across and across.roles["main"] < down.body.rows[0]
    if is_header and _has_code_headings(across, down):
        return down
    if is_header and _has_code_labels(down) and across.times.spacing.is_regular and across.times.spacing.time_count > 2:
        return across
    is_timeline = is_header and across.times.spacing.is_regular and across.score > 5
    is_uneven = down.times.spacing.coverage < 0.9 or down.times.spacing.time_count < 0.9 * len(down.body.rows)
    return across if across.score > down.score or (is_timeline and is_uneven) else down


def has_time_column(layout: TableLayout) -> bool:
    """Whether time runs down a column that is the table's index, unlike a launch date beside each product."""
    if (
        layout.region.is_across
        or layout.times is None
        or layout.times.spacing.time_count < 2
        or _has_code_labels(layout)
    ):
        return False
    if len(layout.fields) > len(layout.roles) and layout.times.spacing.time_count <= 12:
        return False  # months whose only year is above them, perhaps in a title
    spacing, name = layout.times.spacing, _get_time_name(layout)
    is_named = detect_time_unit(name) is not None or (is_time_header(name) and len(split_words(name)) == 1)
    # Any two or three numbers near 2000 are evenly spaced years, at some step.
    is_complete = spacing.is_regular and spacing.coverage >= 0.9 and spacing.frequency.seconds <= YEARLY.seconds
    return (is_named and (is_complete or not _is_numeric(layout))) or (
        is_complete and spacing.time_count >= max(0.9 * len(layout.body.rows), 4)
    )


def _get_time_name(layout: TableLayout) -> str:
    return layout.header.names[layout.roles["main"]]


def _is_numeric(layout: TableLayout) -> bool:
    return bool(np.mean(layout.region.kinds[layout.body.rows, layout.roles["main"]] == NUMERIC) > 0.5)


def _is_written_as_codes(layout: TableLayout) -> bool:
    """Whether the periods are plain numbers, with at most a letter in front, such as 40001 or x1001."""
    cells = layout.fields["main"]
    return len(layout.fields) == 1 and all(_CODE_SHAPE.fullmatch(cells.get_digit_pattern(index)) for index in (0, -1))


def _has_implausible_years(layout: TableLayout) -> bool:
    assert layout.times
    first_time = layout.times.seconds[layout.times.valid_mask].min()
    return _is_written_as_codes(layout) and bool(first_time < _MIN_UNNAMED_YEAR_SECONDS)


def _is_written_as_day_numbers(layout: TableLayout) -> bool:
    assert layout.times
    is_daily = (
        layout.times.modal_resolution == Resolution.DAY and layout.times.spacing.frequency.seconds == SECONDS_PER_DAY
    )
    return (
        is_daily and _is_written_as_codes(layout) and len(layout.fields["main"].get_text(0)) <= _MAX_DAY_NUMBER_LENGTH
    )


def _has_code_labels(down: TableLayout) -> bool:
    """Whether the numbers that `down` reads as years or day numbers identify its rows, as under "Store"."""
    name = _get_time_name(down)
    if not name or is_time_header(name) or not _is_numeric(down):
        return False
    return is_entity_header(name) or _has_implausible_years(down) or _is_written_as_day_numbers(down)


def _has_code_headings(across: TableLayout, down: TableLayout) -> bool:
    """Whether the numbers that `across` reads as years or day numbers identify the columns of `down`."""
    assert across.times and down.times
    if not _is_written_as_codes(across) or not has_time_column(down):
        return False
    is_yearly = across.times.modal_resolution == Resolution.YEAR
    if is_yearly and down.times.modal_resolution == Resolution.YEAR and _is_numeric(down):
        return False  # years in both directions
    is_consecutive_days = across.times.spacing.frequency.seconds <= SECONDS_PER_DAY
    return is_consecutive_days or down.times.spacing.is_regular or not across.times.spacing.is_regular
