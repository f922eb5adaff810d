"""Seasonal dummies and Fourier terms. Both follow local time and the calendar, not the row index."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import MONTHLY, QUARTERLY, THIRTEEN_PERIODS, Frequency
from tsdesk.errors import Error
from tsdesk.formatting import format_number
from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext, Floats
from tsdesk.formula.definitions import PERIOD, MenuItem, Parameter, TermDefinition
from tsdesk.formula.effects import Effect
from tsdesk.formula.name_matching import MONTHS, WEEKDAYS, format_alternatives
from tsdesk.formula.periods import SEASONALITIES, compute_period_length, find_seasonality, normalize_period_name
from tsdesk.formula.syntax import Call, Node
from tsdesk.formula.term_context import MAX_COLUMNS, Factor, TermContext, build_column_limit_error
from tsdesk.formula.terms.predictors import BASELINE, CODING, apply_coding

_MONDAY = np.datetime64("1970-01-05")
_SECONDS_PER_DAY = 86_400
_SECONDS = {"hour": 3600, "day": _SECONDS_PER_DAY, "week": 7 * _SECONDS_PER_DAY}
# The valid values of `by` for each seasonality.
DIVISIONS = {
    "year": ("quarter", "month", "week", "day"),
    "quarter": ("month",),
    "month": ("week", "day"),
    "week": ("day", "hour"),
    "day": ("hour",),
    "hour": (),
}


def _count_seconds(local_times: NDArray[np.datetime64]) -> NDArray[np.int64]:
    return (local_times - _MONDAY) // np.timedelta64(1, "s")


def _count_months(local_times: NDArray[np.datetime64]) -> NDArray[np.int64]:
    return local_times.astype("M8[M]").astype(np.int64)


@dataclass(frozen=True)
class SeasonIndex(ColumnExpression):
    """The index of a row's season, among seasons of equal length. Lengths are in `unit`: month, second or row."""

    unit: str
    period_length: int
    season_length: int = 1

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        if self.unit == "row":
            count = np.arange(start, stop)
        else:
            count = (_count_months if self.unit == "month" else _count_seconds)(context.get_local_times(start, stop))
        return (count % self.period_length // self.season_length).astype(float)


@dataclass(frozen=True)
class CalendarSeasonIndex(ColumnExpression):
    """The day or week within a month or year. 29 February and week 53 share the preceding index."""

    seasonality: str
    unit: str

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        dates = pd.DatetimeIndex(context.get_local_times(start, stop))
        if self.seasonality == "month":
            indices = (dates.day - 1) // (7 if self.unit == "week" else 1)
        elif self.unit == "week":
            indices = np.minimum(dates.isocalendar().week.to_numpy(int), 52) - 1
        else:
            indices = dates.day_of_year - 1 - (dates.is_leap_year & (dates.day_of_year > 59))
        return np.asarray(indices, dtype=float)


@dataclass(frozen=True)
class FiscalSeasonIndex(ColumnExpression):
    """The part of a fiscal year, or of a fiscal quarter, in which a row starts. Week 53 joins week 52."""

    part_frequency: Frequency
    part_count: int

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        index = pd.DatetimeIndex(context.get_local_times(start, stop))
        if self.part_frequency != context.data.frequency:
            index = self.part_frequency.convert_index(index, context.data.frequency)
        return ((np.minimum(self.part_frequency.get_fiscal_parts(index)[1], 52) - 1) % self.part_count).astype(float)


def _build_fiscal_seasons(
    seasonality: str, unit: str | None, frequency: Frequency
) -> tuple[ColumnExpression, tuple[str, ...]] | None:
    """Quarters follow any fiscal calendar. Months and weeks follow it where they have fiscal labels."""
    calendar = frequency.calendar
    if calendar is None or seasonality not in ("year", "quarter") or unit == "day":
        return None
    if seasonality == "quarter":
        return FiscalSeasonIndex(MONTHLY.replace_calendar(calendar), 3), ("Month 1", "Month 2", "Month 3")
    if unit == "quarter":
        part_frequency = QUARTERLY.replace_calendar(calendar)
    elif unit == "month" and frequency.unit != "month":
        part_frequency = (THIRTEEN_PERIODS if calendar.period_count == 13 else MONTHLY).replace_calendar(calendar)
    else:
        part_frequency = frequency
    if (marker := part_frequency.fiscal_marker) is None:
        return None
    part_count = int(part_frequency.seasonal_periods["year"])
    prefix = "Week " if marker == "W" else marker
    return FiscalSeasonIndex(part_frequency, part_count), tuple(f"{prefix}{index + 1}" for index in range(part_count))


def _get_period_length(call: Call, frequency: Frequency) -> float:
    try:
        return compute_period_length(call.get_value("period"), frequency)
    except Error as error:
        raise call.locate_argument("period").build_error(str(error)) from None


def _fit_season(call: Call, context: TermContext) -> list[Factor]:
    expression, levels = build_season_levels(call, context.frequency)
    label = "season" if call.get_argument("period") is None else f"season({call.locate_argument('period')})"
    return [apply_coding(Factor(label, expression, call, "season", levels), call)]


def build_season_levels(call: Call, frequency: Frequency) -> tuple[ColumnExpression, tuple[str, ...]]:
    length, season_unit = _get_period_length(call, frequency), call.get_value("by")
    seasonality = find_seasonality(call.get_value("period"), frequency)
    valid_units = list_season_units(seasonality, frequency)
    if season_unit is not None and season_unit not in valid_units:
        advice = "Use " + format_alternatives(f'"{unit}"' for unit in valid_units) if valid_units else "Leave by out"
        raise call.locate_argument("by").build_error(
            f"This period of {frequency} data cannot be divided by {season_unit}. {advice}."
        )
    if seasonality is not None and (
        seasons := _build_fiscal_seasons(seasonality, season_unit, frequency)
        or _build_calendar_seasons(seasonality, season_unit, frequency, call)
    ):
        return seasons
    if length != int(length):
        raise call.build_error(f"Dummies need a whole number of rows, and this period has {length:.6g}. Use fourier().")
    if length > MAX_COLUMNS:
        raise build_column_limit_error(call)
    return SeasonIndex("row", int(length)), tuple(str(index + 1) for index in range(int(length)))


def list_season_units(seasonality: str | None, frequency: Frequency) -> list[str]:
    """Return the values of `by` that are no finer than `frequency`."""
    supported_units = {*frequency.seasonal_periods, frequency.noun.removeprefix("business ")}
    return [unit for unit in DIVISIONS.get(seasonality or "", ()) if unit in supported_units]


def _build_calendar_seasons(
    seasonality: str, unit: str | None, frequency: Frequency, call: Call
) -> tuple[ColumnExpression, tuple[str, ...]] | None:
    if seasonality in _SECONDS:
        season_length = (
            _SECONDS[unit] if unit else _SECONDS_PER_DAY if frequency.unit == "weekday" else int(frequency.seconds)
        )
        if _SECONDS[seasonality] // season_length > MAX_COLUMNS:
            raise build_column_limit_error(call)
        end = 5 * _SECONDS_PER_DAY if frequency.unit == "weekday" else _SECONDS[seasonality]
        names = tuple(_format_time_level(second, seasonality, season_length) for second in range(0, end, season_length))
        return (
            None
            if _SECONDS[seasonality] % season_length
            else (SeasonIndex("second", _SECONDS[seasonality], season_length), names)
        )
    if unit is None and frequency.unit != "month":
        unit = ("week" if frequency.seconds >= 7 * _SECONDS_PER_DAY else "day") if seasonality == "month" else "month"
        unit = "week" if seasonality == "year" and frequency.noun == "week" else unit
    if unit in ("week", "day"):
        return CalendarSeasonIndex(seasonality, unit), _list_day_levels(seasonality, unit)
    months, season_length = (
        12 if seasonality == "year" else 3,
        {"quarter": 3, "month": 1}.get(unit or "", frequency.step),
    )
    prefix = "Month " if seasonality == "quarter" else {3: "Q", 6: "H"}.get(season_length)
    names = (
        tuple(f"{prefix}{index + 1}" for index in range(months // season_length)) if prefix else MONTHS[::season_length]
    )
    return None if months % season_length else (SeasonIndex("month", months, season_length), names)


def _format_time_level(second: int, seasonality: str, season_length: int) -> str:
    time = f"{second // 3600 % 24:02}:{second // 60 % 60:02}" + f":{second % 60:02}" * bool(season_length % 60)
    if seasonality == "week":
        return WEEKDAYS[second // _SECONDS_PER_DAY] + f" {time}" * (season_length < _SECONDS_PER_DAY)
    return time if seasonality == "day" else time[2:]


def _list_day_levels(seasonality: str, unit: str) -> tuple[str, ...]:
    if unit == "week":
        return tuple(f"Week {week + 1}" for week in range(52 if seasonality == "year" else 5))
    if seasonality == "month":
        return tuple(f"Day {day + 1}" for day in range(31))
    return tuple(f"{date.day} {MONTHS[date.month - 1]}" for date in pd.date_range("2001-01-01", "2001-12-31"))


@dataclass(frozen=True)
class TimeIndex(ColumnExpression):
    """Time in rows: the row number or, with `uses_local_time`, local time, which daylight saving does not shift."""

    uses_local_time: bool

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        frequency = context.data.frequency
        if not self.uses_local_time:
            return np.arange(start + 1, stop + 1, dtype=np.float64)
        if frequency.unit == "period":
            return (frequency.get_fiscal_parts(pd.DatetimeIndex(context.get_local_times(start, stop)))[1] - 1).astype(
                float
            )
        if frequency.unit == "month":
            return (_count_months(context.get_local_times(start, stop)) // frequency.step).astype(float)
        rows = _count_seconds(context.get_local_times(start, stop)) / frequency.seconds
        return np.asarray(rows if frequency.unit == "weekday" else np.floor(rows), dtype=float)


@dataclass(frozen=True)
class FourierBasis(ColumnExpression):
    """A sine or cosine. Equality is by `frequency`, so the week's seventh harmonic is the day's first."""

    time: TimeIndex
    is_sine: bool
    frequency: float
    harmonic: int = field(compare=False)
    period: float = field(compare=False)

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        angle = (
            context.evaluate_cached(self.time, start, stop) * self.harmonic % self.period * (2 * np.pi / self.period)
        )
        return np.sin(angle) if self.is_sine else np.cos(angle)


def compute_max_fourier_order(call: Call, frequency: Frequency) -> int:
    length = _get_period_length(call, frequency)
    if length < 2:
        raise call.locate_argument("period").build_error(
            f"Fourier terms need a period of at least 2 rows, and this has {length:.4g}."
        )
    return int(length / 2)


def _fit_fourier(call: Call, context: TermContext) -> list[Factor]:
    frequency, period, order = context.frequency, call.get_value("period"), call.get_value("K")
    length, seasonality = _get_period_length(call, frequency), find_seasonality(period, frequency)
    if order is None:
        raise call.build_error("Give the number of Fourier pairs here, such as K = 2.")
    if order > compute_max_fourier_order(call, frequency):
        raise call.locate_argument("K").build_error(_format_order_error(order, length, seasonality, frequency))
    # Harmonics shorter than the unobserved part of the period are unconstrained there.
    if order * (unobserved_length := length - context.row_count) > length:
        raise call.locate_argument("K").build_error(
            f"The history covers only {context.row_count:,} of the period's {length:,.6g} {frequency.noun}s, so K can "
            f"be at most {int(length / unobserved_length)}. Lower it, use a shorter period, or add more history."
        )
    # Five business days are a week of evenly spaced rows, though not of evenly spaced times.
    uses_local_time = seasonality is not None and not (
        frequency.unit == "weekday" and (seasonality == "week" or period == length)
    )
    name = seasonality or (period if isinstance(period, str) else f"{length:.6g}")
    return [
        Factor(
            f"{wave} {k} ({name})",
            FourierBasis(TimeIndex(uses_local_time), wave == "sin", round(k / length, 13), k, length),
            call,
            "season",
        )
        for k in range(1, order + 1)
        for wave in ("cos", "sin")
        if wave == "cos" or 2 * k != length
    ]


def _format_order_error(order: int, length: float, seasonality: str | None, frequency: Frequency) -> str:
    period = f"{length:.6g} {frequency.noun}s" + (f" (the {seasonality})" if seasonality else "")
    message = f"K = {order} is too large: the period in use is {period}, so K can be at most {int(length / 2)}."
    for longer, pattern in (("week", "weekly"), ("year", "yearly")):
        if frequency.seasonal_periods.get(longer, 0) >= 2 * order:
            return f'{message} For a {pattern} pattern, write fourier(period = "{longer}", K = {order}).'
    return message


def _list_divisions(data: Dataset, arguments: Mapping[str, str]) -> dict[str, str]:
    units = list_season_units(
        find_seasonality(normalize_period_name(arguments.get("period", "")), data.frequency), data.frequency
    )
    return {unit: unit.capitalize() for unit in SEASONALITIES if unit in units}


def _list_levels(data: Dataset, arguments: Mapping[str, str]) -> dict[str, str]:
    call = SEASON.build_call(period=normalize_period_name(arguments.get("period", "")), by=arguments.get("by") or None)
    try:
        return {level: level for level in build_season_levels(call, data.frequency)[1]}
    except Error:
        return {}


def describe_season_level(_: Node, level: str) -> str:
    is_day = re.match(rf"({'|'.join(WEEKDAYS)})\b|Day |\d+ (?!or\b|and\b)", level)
    return f"{'On' if is_day else 'At' if ':' in level else 'In'} {level}"


def _interpret_fourier(effect: Effect) -> str:
    if not isinstance(wave := effect.column.column_expression, FourierBasis):
        return ""
    amplitude = math.hypot(effect.estimate, effect.estimates.get(replace(wave, is_sine=not wave.is_sine), 0))
    change, period = effect.format_change(amplitude).replace("+", "±"), format_number(1 / wave.frequency)
    return f"Part of a wave of {change} that repeats every {period} {effect.data.frequency.noun}s."


# fmt: off
SEASON: TermDefinition = TermDefinition(
    "season", "season", "Season", "One effect for each month, quarter, weekday or time of day.", 'season("week")',
    (PERIOD, Parameter("by", "choice", "One effect per", "Automatic", is_keyword_only=True, phrase="by {}",
                       choices=tuple((unit, unit.capitalize()) for unit in SEASONALITIES[:-1]),
                       get_choices=_list_divisions),
     CODING, replace(BASELINE, get_choices=_list_levels)),
    _fit_season, ("seasonal", "seasons"), is_categorical=True, describe_level=describe_season_level,
    # A second season() is probably for another period, so it opens the form.
    build_menu_items=lambda context: [
        MenuItem(is_enabled=bool(context.data.frequency.seasonal_periods), adds_directly=not context.is_in_spec)])
FOURIER = TermDefinition(
    "fourier", "season", "Smooth season",
    "A smooth seasonal pattern from K pairs of waves. Left out, K is chosen by AICc.",
    'fourier(period = "year", K = 3)',
    (replace(PERIOD, is_keyword_only=True),
     Parameter("K", "whole", ("Pairs "
"of waves (K)"), "Automatic", is_keyword_only=True, limits=(1, 1000), phrase="K = {}")),
    _fit_fourier, ignored_arguments=("origin",), interpret=_interpret_fourier, is_centered=False,
    build_menu_items=lambda context: [MenuItem({"period": None if context.data.frequency.seasonal_periods else 10})])
DEFINITIONS = [SEASON, FOURIER]
