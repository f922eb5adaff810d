"""Detects candidate time columns, and the components that refine them (Year and Month, Date and Time)."""

import numpy as np

from tsdesk.data.parsing.cells import DATE, Cells
from tsdesk.data.parsing.date_fields import (
    NO_TIME,
    SECONDS_PER_DAY,
    expand_two_digit_years,
    parse_date_fields,
    parse_period_numbers,
)
from tsdesk.data.parsing.fiscal_labels import FISCAL_WORDS
from tsdesk.data.parsing.keywords import detect_time_unit, is_identifier_header, is_time_header, split_words
from tsdesk.data.parsing.kinds import BLANK, CLOCK, NUMERIC, PART, PERIOD, TEXT, CellKinds
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.row_times import PART_RESOLUTIONS, RowTimes, has_colonless_times
from tsdesk.importers.table_detection.rows import Mask

_MAX_COMPONENT_VALUES = {
    "month": 13,
    "week": 53,
    "quarter": 4,
    "day": 31,
    "ordinal": 366,
    "hour": 2400,
    "slot": 100,
    "minute": 59,
}


def find_date_columns(kinds: CellKinds) -> list[int]:
    """Return up to four columns with dates or period labels, from left to right."""
    counts = np.count_nonzero(kinds == PERIOD, axis=0)
    return np.flatnonzero(counts >= max(counts.max(initial=0) / 3, 1))[:4].tolist()


def find_numeric_time_columns(cells: Cells, kinds: CellKinds, max_column_count: int) -> list[int]:
    """Return the columns below `max_column_count` whose numbers may be years, day numbers or dates like 20240131."""
    values, numeric_mask = (
        parse_period_numbers(cells[:500, :max_column_count]),
        kinds[:500, :max_column_count] == NUMERIC,
    )
    is_year = (values >= 1000) & (values <= 2200)
    for column in np.flatnonzero(((values < 100) & numeric_mask).any(axis=0) & ~(values >= 100).any(axis=0)):
        is_year[:, column] |= _has_two_digit_years(cells[:500, column], kinds[:500, column])
    is_integer = (values == np.floor(values)) & (values > 10_000)
    is_fractional_date = ((values > 20_000) & (values < 60_000)) | (
        (values < 13) & (np.abs(np.clip(values, 0, 13) % 1 - 0.2) < 0.004)
    )
    plausible_counts = np.count_nonzero(numeric_mask & (is_year | is_integer | is_fractional_date), axis=0)
    return np.flatnonzero(
        (plausible_counts > 0) & (plausible_counts >= 0.6 * np.count_nonzero(numeric_mask & ~np.isnan(values), axis=0))
    ).tolist()


def _has_two_digit_years(column: Cells, kinds: CellKinds) -> bool:
    """Whether integers below 100 are under a header such as "Year". Years 1, 2, 3, ... are ordinals."""
    numeric_rows = np.flatnonzero(kinds == NUMERIC)
    headers = np.flatnonzero(kinds[: numeric_rows[0] if len(numeric_rows) else 0] == TEXT)
    if (
        not len(headers)
        or detect_time_unit(header := column.get_text(headers[-1])) != "year"
        or "years" in split_words(header)
    ):
        return False
    values = column.values[numeric_rows]
    is_ordinal = len(column.get_text(numeric_rows[np.argmin(values)])) == 1 and values.min() <= 1 and values.max() < 90
    return bool((values < 100).all() and not (values % 1).any() and not is_ordinal)


def find_dated_rows(column: Cells, kinds: CellKinds, language: str) -> Mask:
    """Return a mask of the rows with a possible period in `column`."""
    dated_mask = (kinds == PERIOD) | (kinds == PART)
    numeric_rows = np.flatnonzero(kinds == NUMERIC)
    if len(numeric_rows):
        column = expand_two_digit_years(column) if _has_two_digit_years(column, kinds) else column
        dated_mask[numeric_rows] = parse_date_fields(column[numeric_rows], language).resolution != Resolution.NONE
    return dated_mask


def forward_fill_years(column: Cells, language: str) -> Cells:
    """For a column such as 2020, Jan, Feb, ..., 2021, Jan, return the most recent year cell for each row."""
    date_fields = parse_date_fields(column, language)
    has_year = (date_fields.year > 0) & (date_fields.resolution < Resolution.DAY)
    return column[np.maximum.accumulate(np.where(has_year, np.arange(len(column)), 0))]


def are_plausible_periods(times: RowTimes, numbers: np.ndarray, name: str, is_first_column: bool) -> bool:
    """Whether plain numbers are periods, and not sales near 2000 or order numbers."""
    if np.mean(times.valid_mask) < 0.8 or is_identifier_header(name):
        return False
    seconds = times.seconds[times.valid_mask]
    is_coarse = times.modal_resolution < Resolution.DAY
    if is_time_header(name) and (len(split_words(name)) <= 2 or times.spacing.is_regular):
        return times.spacing.is_regular or not is_coarse or len(seconds) < 3 or detect_time_unit(name) is not None
    if len(seconds) > 5 and times.valid_mask.all() and ((numbers > 19e6) & (numbers < 22e6)).all():
        return True  # few eight-digit numbers are dates by chance
    steps = np.diff(seconds) / times.spacing.frequency.seconds
    # Most rows advance by about a period or repeat it; the others start the next series.
    is_ordered = (
        len(steps) > 1
        and max(np.mean((signed_steps >= 0) & (signed_steps < 3.5)) for signed_steps in (steps, -steps)) >= 0.65
    )
    is_shuffled = (
        is_first_column and not name and len(seconds) == times.spacing.time_count > 12
    )  # sorted by some other column
    is_serial_date = any("day numbers" in note for note in times.notes) and times.spacing.frequency.unit != "month"
    return (
        bool(is_ordered or is_shuffled)
        and times.spacing.is_regular
        and times.spacing.coverage > 0.8
        and (is_first_column or not is_serial_date)
    )


def find_time_components(
    cells: Cells, kinds: CellKinds, names: list[str], candidate_columns: list[int], time_column: int, times: RowTimes
) -> dict[str, int]:
    """Return the `candidate_columns` that refine `times`, by role. `cells` has the table's rows only."""
    seconds = times.seconds[times.valid_mask]
    if times.spacing.time_count == len(seconds) or (seconds % SECONDS_PER_DAY).any():
        return {}
    finder = _TimeComponentFinder(
        cells[:2000],
        kinds[:2000],
        names,
        sorted(candidate_columns, key=lambda column: abs(column - time_column - 0.4))[:30],
    )
    roles: dict[str, int] = {}
    resolution = times.modal_resolution
    if resolution == Resolution.YEAR:
        roles = finder.find_subperiod_column(time_column)
        resolution = PART_RESOLUTIONS[next(iter(roles))] if roles else resolution
        if not roles and (ordinal := finder.find_named_column("ordinal")) is not None:
            roles, resolution = {"ordinal": ordinal}, Resolution.DAY
    if (
        resolution == Resolution.MONTH
        and (day := finder.find_day_column(roles.get("month", roles.get("period")))) is not None
    ):
        roles["day"], resolution = day, Resolution.DAY
    return roles | finder.find_time_of_day_columns() if resolution == Resolution.DAY else roles


class _TimeComponentFinder:
    def __init__(self, cells: Cells, kinds: CellKinds, names: list[str], columns: list[int]) -> None:
        self._cells, self._kinds, self._names, self._columns = cells, kinds, names, columns

    def _has_majority_kind(self, column: int, kind: int) -> bool:
        kinds = self._kinds[:, column]
        return bool(np.count_nonzero(kinds == kind) > 0.6 * np.count_nonzero(kinds != BLANK))

    def _has_integers_up_to(self, column: int, max_value: int) -> bool:
        values = self._cells.values[:, column]
        values = values[~np.isnan(values)]
        is_integer = (values == np.floor(values)) & (values >= 0) & (values <= max_value)
        return self._has_majority_kind(column, NUMERIC) and len(values) > 0 and bool(np.mean(is_integer) > 0.95)

    def find_named_column(self, unit: str) -> int | None:
        named_columns = (column for column in self._columns if detect_time_unit(self._names[column]) == unit)
        return next(
            (column for column in named_columns if self._has_integers_up_to(column, _MAX_COMPONENT_VALUES[unit])), None
        )

    def find_day_column(self, month_column: int | None) -> int | None:
        """Find the day column by name or, in a file without names, directly after `month_column`."""
        if month_column is None or month_column + 1 not in self._columns or self._names[month_column + 1]:
            return self.find_named_column("day")
        days = self._cells.values[:, month_column + 1]
        return (
            month_column + 1
            if self._has_integers_up_to(month_column + 1, 31) and np.mean(np.abs(np.diff(days)) == 1) > 0.7
            else None
        )

    def find_subperiod_column(self, time_column: int) -> dict[str, int]:
        """Return the finest of the month, week and quarter columns, by role."""
        columns_by_role = {
            role: column
            for role in ("month", "week", "quarter")
            if (column := self.find_named_column(role)) is not None
        }
        for column in self._columns:
            if self._has_majority_kind(column, PERIOD) and detect_time_unit(self._names[column]) == "month":
                columns_by_role.setdefault("month", column)
            elif self._has_majority_kind(column, PART):
                resolution_counts = np.bincount(parse_date_fields(self._cells[:, column]).resolution, minlength=8)[2:6]
                columns_by_role.setdefault(
                    ("quarter", "quarter", "month", "week")[np.argmax(resolution_counts)]
                    if resolution_counts.any()
                    else "month",
                    column,
                )
        for column in self._columns:
            if (
                self._has_period_heading(column)
                and self._has_integers_up_to(column, 13)
                and self._infer_role_from_range(column) != "quarter"
            ):
                columns_by_role.setdefault("month", column)
        for column in self._columns[:2]:
            name = self._names[column]
            if (
                not columns_by_role
                and column > time_column
                and (not name or is_time_header(name))
                and (role := self._infer_role_from_range(column))
            ):
                columns_by_role[role] = column
        order = (
            ("month", "week", "quarter") if self.find_named_column("day") is not None else ("week", "month", "quarter")
        )
        return next(
            (
                {self._refine_role(role, columns_by_role[role], time_column): columns_by_role[role]}
                for role in order
                if role in columns_by_role
            ),
            {},
        )

    def _has_period_heading(self, column: int) -> bool:
        heading_words = (
            set(split_words(self._names[column])) - FISCAL_WORDS - {"accounting", "no", "nr", "num", "number"}
        )
        return len(heading_words) == 1 and heading_words <= {"period", "periode", "periodo", "per", "pd", "prd"}

    def _refine_role(self, role: str, column: int, time_column: int) -> str:
        """Return the fiscal variant of `role` if the headers name fiscal periods or weeks."""
        is_fiscal = not FISCAL_WORDS.isdisjoint(split_words(self._names[column]))
        if role == "month" and (is_fiscal or self._has_period_heading(column)):
            return "period"
        if role == "week" and (is_fiscal or not FISCAL_WORDS.isdisjoint(split_words(self._names[time_column]))):
            return "fiscal_week"
        return role

    def _infer_role_from_range(self, column: int) -> str | None:
        """Return "quarter", "month" or "week" from the column's maximum, for a generic heading such as "Period"."""
        if not self._has_integers_up_to(column, 53):
            return None
        return {4: "quarter", 12: "month", 52: "week", 53: "week"}.get(int(np.nanmax(self._cells.values[:, column])))

    def find_time_of_day_columns(self) -> dict[str, int]:
        clock_columns = [column for column in self._columns if self._is_time_of_day_column(column)]
        if clock_columns:
            named_columns = [
                column for column in clock_columns if is_time_header(self._names[column]) or not self._names[column]
            ]
            return {"clock": min(named_columns or clock_columns)}
        if (hour := self.find_named_column("hour")) is not None:
            return {"hour": hour} | ({} if (minute := self.find_named_column("minute")) is None else {"minute": minute})
        for column in self._columns:
            generic_words = {"period", "interval", "slot", "sp", "time", "hour"} & set(split_words(self._names[column]))
            if (
                generic_words
                and self._has_integers_up_to(column, 2400)
                and np.nanmax(self._cells.values[:, column]) >= 23
            ):
                return {"slot": column}
        return {}

    def _is_time_of_day_column(self, column: int) -> bool:
        values = self._cells.values[:, column]
        # A cell formatted as a time may come as a date in 1899 or as a fraction of a day.
        has_no_date = (self._cells.cell_types[:, column] == DATE) & (values < -69.99 * 365.25 * SECONDS_PER_DAY)
        are_day_fractions = split_words(self._names[column]) == ["time"] and ((values >= 0) & (values <= 1)).all()
        has_informal_times = is_time_header(self._names[column]) and has_colonless_times(self._cells[:, column])
        return self._has_majority_kind(column, CLOCK) or bool(
            has_no_date.all() or are_day_fractions or has_informal_times
        )


def has_different_times(main: Cells, other: Cells, language: str) -> bool:
    """Return whether the dates in `other` differ from those in `main`, and so belong to a separate table."""
    main_times, other_times = (parse_date_fields(column[:500], language).to_seconds() for column in (main, other))
    valid_mask = (main_times != NO_TIME) & (other_times != NO_TIME)
    return not np.array_equal(main_times[valid_mask], other_times[valid_mask]) or bool(
        (main_times != other_times).any()
    )


def is_row_numbers(values: np.ndarray, name: str, is_leading: bool) -> bool:
    """`is_leading` marks a table's first column, whose row numbers may skip after sorting or filtering."""
    if is_leading and name.lower() in ("", "rownames", "unnamed: 0") and (values == np.floor(values)).all():
        return len(np.unique(values)) == len(values)
    has_index_name = name.lower() in ("", "#", "no", "no.", "nr", "row", "rownames", "index", "obs", "id", "unnamed: 0")
    return (
        has_index_name
        and len(values) > 2
        and values[0] in (0, 1)
        and bool((values == values[0] + np.arange(len(values))).all())
    )
