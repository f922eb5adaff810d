"""Parsing of the times of a table's rows, from one column or several."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.data.frequency import YEARLY
from tsdesk.data.frequency_inference import Spacing, infer_spacing, to_datetime_index
from tsdesk.data.import_options import DateOrder
from tsdesk.data.parsing.cells import EMPTY, TEXT, Cells
from tsdesk.data.parsing.clock_columns import get_seconds_from_midnight
from tsdesk.data.parsing.date_fields import (
    NO_TIME,
    SECONDS_PER_DAY,
    DateFields,
    Int64Array,
    expand_two_digit_years,
    parse_date_fields,
)
from tsdesk.data.parsing.fiscal_labels import LabelStyle
from tsdesk.data.parsing.label_styles import detect_label_style
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.zones import convert_slots_to_local_times

PART_RESOLUTIONS = {
    "month": Resolution.MONTH,
    "week": Resolution.WEEK,
    "quarter": Resolution.QUARTER,
    "period": Resolution.MONTH,
    "fiscal_week": Resolution.WEEK,
}
_COLONLESS_TIME = re.compile(r"00?\.00\.00|00? ?[-–] ?00?")


@dataclass(frozen=True)
class DateDialect:
    language: str = "en"
    order: DateOrder | None = None
    uses_1904_epoch: bool = False


@dataclass(frozen=True)
class RowTimes:
    seconds: Int64Array  # local time from 1970, or NO_TIME
    resolution: NDArray[np.int8]
    offsets: Int64Array | None = None
    order: DateOrder | None = None  # set if the order of day and month was ambiguous
    notes: tuple[str, ...] = ()
    alternatives: tuple[RowTimes, ...] = field(default=(), repr=False)  # equally plausible interpretations
    label_style: LabelStyle | None = None

    def __getitem__(self, rows: Int64Array) -> RowTimes:
        offsets = None if self.offsets is None else self.offsets[rows]
        alternatives = tuple(alternative[rows] for alternative in self.alternatives)
        return RowTimes(
            self.seconds[rows], self.resolution[rows], offsets, self.order, self.notes, alternatives, self.label_style
        )

    @cached_property
    def valid_mask(self) -> NDArray[np.bool_]:
        return self.seconds != NO_TIME

    @cached_property
    def spacing(self) -> Spacing:
        return infer_spacing(self.seconds if self.valid_mask.all() else self.seconds[self.valid_mask])

    @cached_property
    def modal_resolution(self) -> Resolution:
        return Resolution(
            int(np.argmax(np.bincount(self.resolution[:: len(self.resolution) // 2000 + 1], minlength=2)[1:])) + 1
        )


def parse_row_times(fields: dict[str, Cells], dialect: DateDialect) -> RowTimes:
    """Parse `fields`: "main", a date or a year, and any columns that refine it, such as "month" or "clock"."""
    default_times = _parse_with_order(fields, dialect, dialect.order or "dmy")
    if default_times.order is None:
        return _repair_month_labels(default_times) or default_times
    candidates = [default_times]
    if dialect.order is None:
        candidates += [_parse_with_order(fields, dialect, "mdy"), _parse_with_order(fields, dialect, "ymd")]
    candidates = _select_most_valid(candidates)
    candidates += [
        repaired for candidate in candidates if (repaired := _repair_swapped_dates(candidate, fields["main"]))
    ]
    best_candidates = _select_most_regular(candidates, fields["main"])
    return replace(best_candidates[0], alternatives=tuple(best_candidates[1:]))


def _select_most_valid(candidates: list[RowTimes]) -> list[RowTimes]:
    counts = [int(candidate.valid_mask.sum()) for candidate in candidates]
    # Year-first order parses nearly any 01/02/03, so it must not win merely because one date is mistyped.
    counts[2:] = [count - 2 * (count > max(counts[:2]) > 0.8 * count) for count in counts[2:]]
    return [candidate for candidate, count in zip(candidates, counts, strict=True) if count == max(counts)]


def _select_most_regular(candidates: list[RowTimes], main_cells: Cells) -> list[RowTimes]:
    def score_regularity(candidate: RowTimes) -> float:
        spacing = candidate.spacing
        # 01/03/24, 02/03/24, ... read year first is one date a year, which is implausible.
        is_implausible = (
            spacing.frequency.seconds >= YEARLY.seconds and len(candidates) > 1 and "0000" not in digit_pattern
        )
        return max(spacing.coverage, 0.01) * (0.3 if is_implausible else 1) * (0.95 if candidate.order == "ymd" else 1)

    digit_pattern = main_cells.get_digit_pattern(int(np.argmax(main_cells.cell_types >= TEXT)))
    ranked = sorted(candidates, key=score_regularity, reverse=True)
    best_score = score_regularity(ranked[0])
    plausible = [
        candidate
        for candidate in ranked
        if score_regularity(candidate) >= best_score * (0.9 if best_score > 0.9 else 0.5) or best_score < 0.1
    ]
    if "." in digit_pattern[:3] or "/" in digit_pattern[:3]:
        plausible = [candidate for candidate in plausible if candidate.order != "ymd"] or plausible
    if "." in digit_pattern[:3]:  # no country writes the month first with points
        plausible = [candidate for candidate in plausible if candidate.order == "dmy"] or plausible
    candidates_by_starts: dict[bytes, RowTimes] = {}
    for candidate in plausible:
        period_starts = candidate.spacing.get_period_starts(candidate.seconds[candidate.valid_mask])
        candidates_by_starts.setdefault(period_starts.tobytes(), candidate)
    return list(candidates_by_starts.values())


def _repair_swapped_dates(times: RowTimes, main_cells: Cells) -> RowTimes | None:
    """Swap day and month in date cells if that makes `times` more regular, or return None.

    A spreadsheet that expects the other order converts days 1 to 12 to wrong dates, and leaves the rest as text.
    """
    date_cell_mask = (main_cells.cell_types < TEXT) & times.valid_mask
    dates = to_datetime_index(times.seconds[date_cell_mask])
    if not len(dates) or dates.day.max() > 12 or (dates.day == dates.month).all():
        return None
    months = ((dates.year - 1970) * 12 + dates.day - 1).to_numpy(np.int64).astype("M8[M]")
    seconds = times.seconds.copy()
    seconds[date_cell_mask] = (
        months.astype("M8[s]").astype(np.int64)
        + (dates.month.to_numpy(np.int64) - 1) * SECONDS_PER_DAY
        + seconds[date_cell_mask] % SECONDS_PER_DAY
    )
    note = "Put back the day and month of dates that the spreadsheet had swapped."
    repaired = replace(times, seconds=seconds, notes=(*times.notes, note))
    return repaired if repaired.spacing.coverage > 1.2 * times.spacing.coverage else None


def _repair_month_labels(times: RowTimes) -> RowTimes | None:
    """Repair months such as "Jan-21" that a spreadsheet converted to 21 January of the current year, or return None."""
    if (
        not 14 <= len(times.seconds) <= 372
        or not times.valid_mask.all()
        or np.ptp(times.seconds) > 366 * SECONDS_PER_DAY
    ):
        return None
    dates = to_datetime_index(times.seconds)
    months = (dates.day.to_numpy(np.int64) + 30) * 12 + dates.month.to_numpy(np.int64) - 1
    if (np.abs(np.diff(months)) != 1).any():
        return None
    note = 'The spreadsheet had taken months such as "Jan-21" for days. They are read as months again.'
    return replace(times, seconds=months.astype("M8[M]").astype("M8[s]").astype(np.int64), notes=(note,))


def _parse_with_order(fields: dict[str, Cells], dialect: DateDialect, order: DateOrder) -> RowTimes:
    fields = fields | {"main": expand_two_digit_years(fields["main"])}
    date_fields = parse_date_fields(fields["main"], dialect.language, order, dialect.uses_1904_epoch)
    notes = ["Read the day numbers as spreadsheet dates."] if date_fields.has_serial_dates else []
    if date_fields.has_closing_months:
        notes.append('In labels such as "Mar-14", the number is read as a year, not as a day.')
    part_role = next(iter(PART_RESOLUTIONS.keys() & fields.keys()), None)
    if part_role:
        _add_parts(date_fields, fields[part_role], PART_RESOLUTIONS[part_role], dialect.language)
    style = detect_label_style(date_fields, fields, part_role)
    date_fields.part_days = style.part_days if style else 0
    if part_role and (first_month := _find_first_fiscal_month(date_fields)):
        notes.append(_convert_fiscal_years(date_fields, first_month))
        style = style and replace(style, end_month=first_month - 1)
    if "day" in fields:
        date_fields.day = _to_integers(fields["day"])
        date_fields.resolution = np.where(
            (date_fields.resolution == Resolution.MONTH) & (date_fields.day >= 0), Resolution.DAY, 0
        ).astype(np.int8)
    if date_fields.has_fiscal_years and (style is None or style.marker == "Y"):
        notes.append("Each financial year, such as 2019/20, is dated by the year in which it starts.")
    seconds = date_fields.to_seconds()
    if "ordinal" in fields:  # the day of the year
        days = _to_integers(fields["ordinal"])
        seconds = np.where(
            (seconds == NO_TIME) | (days < 1) | (days > 366), NO_TIME, seconds + (days - 1) * SECONDS_PER_DAY
        )
        date_fields.resolution[:] = Resolution.DAY
    if {"clock", "hour", "slot"} & fields.keys():
        time_of_day, step = _parse_time_of_day(fields, date_fields)
        if "clock" in fields:
            time_of_day = get_seconds_from_midnight(fields["clock"], time_of_day, seconds // SECONDS_PER_DAY)
        valid_mask = (seconds != NO_TIME) & (time_of_day >= 0)
        midnights = seconds[valid_mask] // SECONDS_PER_DAY * SECONDS_PER_DAY
        seconds = np.full(len(seconds), NO_TIME)
        seconds[valid_mask] = (
            convert_slots_to_local_times(midnights + time_of_day[valid_mask], midnights, step)
            if step
            else midnights + time_of_day[valid_mask]
        )
    return RowTimes(
        seconds,
        date_fields.resolution,
        date_fields.offsets,
        order if date_fields.is_order_assumed else None,
        tuple(notes),
        label_style=style,
    )


def _to_integers(cells: Cells) -> Int64Array:
    """Return the values of `cells` truncated to integers, with -1 for non-numeric cells and magnitudes from 1e6."""
    return np.where(np.abs(cells.values) < 1e6, cells.values, -1).astype(np.int64)


def _add_parts(date_fields: DateFields, cells: Cells, resolution: Resolution, language: str) -> None:
    """Set the month, quarter or week of `date_fields` from `cells`. A row without one, such as "Annual",
    stays a year.
    """
    parts = parse_date_fields(cells, language)
    numbers = _to_integers(cells)
    numeric_mask = (numbers >= 0) & (numbers < 100)
    parts.resolution[numeric_mask], parts.part[numeric_mask] = resolution, numbers[numeric_mask]
    for row_index in np.flatnonzero((parts.resolution == Resolution.MONTH) & (parts.part == 13) & ~numeric_mask):
        if not cells.get_text(row_index).lower().startswith("p"):
            parts.resolution[row_index] = Resolution.YEAR  # "M13" is the average, and "P13" a period
    valid_mask = (
        (date_fields.resolution != Resolution.NONE) & (parts.resolution != Resolution.CLOCK) & ~parts.absolute_mask
    )
    date_fields.resolution = np.where(valid_mask, parts.resolution, Resolution.NONE).astype(np.int8)
    date_fields.part = parts.part


def _find_first_fiscal_month(date_fields: DateFields) -> int | None:
    """Return the month at which the year label changes, or None if that is January."""
    rows = np.flatnonzero(date_fields.resolution == Resolution.MONTH)
    year, month = date_fields.year[rows], date_fields.part[rows]
    is_consecutive = np.diff(month) % 12 == 1
    crosses_new_year = is_consecutive & (month[1:] == 1) & (np.diff(year) == 0)
    year_start_months = month[1:][is_consecutive & (np.diff(year) != 0)]
    if not crosses_new_year.any() or (year_start_months == 1).any():
        return None
    return int(year_start_months[0] if len(year_start_months) else month[0])


def _convert_fiscal_years(date_fields: DateFields, first_month: int) -> str:
    """Convert fiscal years that start in `first_month` to calendar years in place, and return an import note."""
    rows = np.flatnonzero(date_fields.resolution == Resolution.MONTH)
    month = date_fields.part[rows]
    if date_fields.has_fiscal_years:
        date_fields.year[rows] += month < first_month
        date_fields.has_fiscal_years = False
        return "Read the years as financial years."
    date_fields.year[rows] -= month >= first_month
    return "The months run across the new year, so each year is read as the financial year that ends in it."


def has_colonless_times(cells: Cells) -> bool:
    """Return whether `cells` are times of day such as 18.30.00 or "07 - 08", which only a header distinguishes from
    dates.
    """
    digit_patterns = [
        cells.get_digit_pattern(indices[0]) for cell_type, indices in cells.group_by_type() if cell_type != EMPTY
    ]
    return bool(digit_patterns) and all(_COLONLESS_TIME.fullmatch(digit_pattern) for digit_pattern in digit_patterns)


def _insert_colons(cells: Cells) -> Cells:
    codes, texts = pd.factorize(cells.to_texts())
    return Cells.from_texts([re.sub(r" *[-–].*", ":00", text).replace(".", ":") for text in texts])[codes]


def _parse_time_of_day(fields: dict[str, Cells], date_fields: DateFields) -> tuple[Int64Array, int]:
    """Return the seconds from midnight (negative if unparsable), and the slot length if slots are numbered, else 0."""
    if "clock" in fields:
        cells = _insert_colons(fields["clock"]) if has_colonless_times(fields["clock"]) else fields["clock"]
        parsed_times = parse_date_fields(cells)
        date_fields.offsets = parsed_times.offsets
        seconds = np.where(
            parsed_times.absolute_mask,
            parsed_times.seconds % SECONDS_PER_DAY,
            np.where(parsed_times.resolution == Resolution.CLOCK, parsed_times.seconds, -1),
        )
        fraction_mask = (cells.values >= 0) & (cells.values <= 1)
        seconds[fraction_mask] = np.rint(cells.values[fraction_mask] * 1440) * 60
        return seconds, 0
    slot_numbers = _to_integers(fields["hour" if "hour" in fields else "slot"])
    if slot_numbers.max() > 100:  # 1330 for half past one
        return np.where(slot_numbers < 0, -1, slot_numbers // 100 * 3600 + slot_numbers % 100 * 60), 0
    step = 3600 if slot_numbers.max() <= 25 else 1800 if slot_numbers.max() <= 50 else 900
    is_one_based = slot_numbers.max() >= SECONDS_PER_DAY // step and not (slot_numbers == 0).any()
    minutes = _to_integers(fields["minute"]) * 60 if "minute" in fields else 0
    return np.where(
        slot_numbers < 0, -1, (slot_numbers - is_one_based) * step + minutes
    ), 0 if "minute" in fields else step
