"""Rows or columns of cells such as 7:30, which are either times of day or durations."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.data.parsing.cells import TEXT, CellFormat, Cells
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY
from tsdesk.data.parsing.durations import parse_duration
from tsdesk.data.parsing.keywords import build_word_set, is_time_header, split_words
from tsdesk.data.unit_types import Unit

_DURATION_WORDS = build_word_set(
    "duration elapsed length hours hrs minutes mins seconds secs worked overtime downtime uptime runtime handle "
    "handling talk hold wait waiting response lead cycle lap pace aht average avg mean total spent dauer duree duracion"
)


def parse_duration_cells(cells: Cells, unit: Unit) -> NDArray[np.float64]:
    """Return the duration of each cell in `unit`, or NaN."""
    codes, texts = pd.factorize(np.where(cells.cell_types >= TEXT, cells.texts, ""))
    return np.array([parse_duration(text, unit) for text in texts], dtype=float)[codes]


def is_duration_line(cells: Cells, heading: str, sheet_has_numbers: bool) -> bool:
    """Return whether `cells`, all written like 7:30, are durations as opposed to times of day."""
    seconds = np.rint(parse_duration_cells(cells, "hours") * 3600)
    if np.isnan(seconds).any():  # "7:30 PM", or a time with an offset
        return False
    steps = np.diff(seconds) % SECONDS_PER_DAY
    steps = steps[steps != 0]
    has_duration_heading = not _DURATION_WORDS.isdisjoint(split_words(heading))
    if not len(steps):
        return has_duration_heading
    is_regular = np.unique_counts(steps).counts.max() > max(0.7 * len(steps), 1)
    if is_regular and (not has_duration_heading or split_words(heading) == ["hours"]):
        return False
    if has_duration_heading or (cells.formats == CellFormat.MINUTES).any() or seconds.min() < 0:
        return True
    is_sorted = max(np.mean(np.diff(seconds) > 0), np.mean(np.diff(seconds) < 0)) > 0.75
    if is_sorted or not heading or (is_time_header(heading) and len(split_words(heading)) == 1):
        return False
    return bool(seconds.max() > 1.25 * SECONDS_PER_DAY) or not sheet_has_numbers or not is_time_header(heading)


def get_seconds_from_midnight(cells: Cells, seconds: NDArray[np.int64], dates: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return each row's time relative to its own date, for a time column that reaches 24:00 or runs past it.

    `seconds` is the time of day parsed so far, below 0 where unreadable.
    """
    seconds = seconds.copy()
    unparsed = np.flatnonzero(seconds < 0)
    seconds[unparsed] = np.rint(np.nan_to_num(parse_duration_cells(cells[unparsed], "hours") * 3600, nan=-1))
    if seconds.max(initial=0) > SECONDS_PER_DAY:
        # A column filled down keeps counting while the dates advance: those whole days are already in the date.
        earliest = pd.Series(seconds).where(seconds >= 0).groupby(dates).transform("min").fillna(0).to_numpy(np.int64)
        return np.where(seconds < 0, -1, seconds - earliest // SECONDS_PER_DAY * SECONDS_PER_DAY)
    if len(seconds) < 3 or np.count_nonzero(np.diff(seconds) > 0) <= np.count_nonzero(np.diff(seconds) < 0):
        return seconds
    # The format hh:mm shows both 0:00 and 24:00 as 00:00, so the row's position within its date decides.
    same_date = dates[1:] == dates[:-1]
    follows_same_date, precedes_same_date = np.append(False, same_date), np.append(same_date, False)
    is_zero, is_full_day = seconds == 0, seconds == SECONDS_PER_DAY
    if is_zero.any() and np.mean((follows_same_date & ~precedes_same_date)[is_zero]) > 0.6:
        seconds[is_zero & follows_same_date] = SECONDS_PER_DAY
    elif is_full_day.any() and np.mean((precedes_same_date & ~follows_same_date)[is_full_day]) >= 0.5:
        seconds[is_full_day] = 0
    return seconds
