"""Days of the month, the month end and ISO weeks."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.formatting import format_count
from tsdesk.formula.column_expressions import ColumnExpression, EvaluationContext, Floats
from tsdesk.formula.definitions import MenuContext, MenuItem, Parameter, TermDefinition, format_integers
from tsdesk.formula.effects import Effect
from tsdesk.formula.holiday_calendars import get_weekmask
from tsdesk.formula.syntax import Call, Node
from tsdesk.formula.term_context import Factor, TermContext
from tsdesk.formula.term_dates import Days, DayShare, interpret_day_share
from tsdesk.formula.terms.holidays import COUNTRY, REGION, HolidayShare, fit_holiday_share
from tsdesk.formula.terms.seasons import CalendarSeasonIndex, describe_season_level

_SECONDS_PER_DAY = 86_400
_MAX_BUSINESS_DAY = 23
_OTHER_WEEKS = "other weeks"


@dataclass(frozen=True)
class MonthDayShare(DayShare):
    """The days at `indices` among each month's days in `weekmask`, without `holidays`. Index -1 is the last day."""

    indices: tuple[int, ...]
    weekmask: str
    holidays: HolidayShare | None

    def get_days(self, years: range) -> Days:
        holidays = self.holidays.get_days(years) if self.holidays else np.empty(0, "M8[D]")
        months = np.arange(12 * (years.start - 1970), 12 * (years.stop - 1970)).astype("M8[M]")[:, None]
        indices = np.array(self.indices)
        starts = (months + (indices < 0) * np.timedelta64(1, "M")).astype("M8[D]")
        days = np.busday_offset(starts, indices, "forward", self.weekmask, holidays)
        return np.sort(days[days.astype("M8[M]") == months])


@dataclass(frozen=True)
class IsoWeekIndex(ColumnExpression):
    """The level of the ISO week of a row's date. `level_indices` lists weeks 1 to 53."""

    level_indices: tuple[int, ...] = field(repr=False)

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        weeks = pd.DatetimeIndex(context.get_local_times(start, stop)).isocalendar().week.to_numpy(int)
        return np.array(self.level_indices, dtype=float)[weeks - 1]


def _has_daily_rows(frequency: Frequency) -> bool:
    return frequency.unit == "weekday" or frequency.seconds <= _SECONDS_PER_DAY


def _has_weekly_rows(frequency: Frequency) -> bool:
    return frequency.seconds <= 7 * _SECONDS_PER_DAY


def _validate_frequency(call: Call, frequency: Frequency) -> None:
    if not _has_weekly_rows(frequency):
        raise call.build_error(f"{call.function}() is for weekly or finer data; this is {frequency}. Use season().")


def _fit_month_days(call: Call, context: TermContext, indices: tuple[int, ...]) -> MonthDayShare:
    """Business-day data has no rows for weekends, so its month end is always counted in business days."""
    _validate_frequency(call, context.frequency)
    if call.get_argument("country") is None:
        if region := call.get_argument("region"):
            raise region.build_error('region needs a country, such as country = "US".')
        is_business = call.get_value("business") or (context.frequency.unit == "weekday" and indices[0] < 0)
        return MonthDayShare(indices, "1111100" if is_business else "1111111", None)
    if not call.get_value("business", True):
        raise call.locate_argument("country").build_error("country applies only with business = TRUE.")
    holidays = fit_holiday_share(call, context)
    return MonthDayShare(indices, get_weekmask(holidays.country), holidays)


def _get_day_noun(share: MonthDayShare) -> str:
    return "business day" if "0" in share.weekmask else "day"


def _fit_day_of_month(call: Call, context: TermContext) -> list[Factor]:
    share, days = _fit_month_days(call, context, (0,)), call.get_values("days")
    noun = _get_day_noun(share)
    if days:
        if noun != "day" and share.weekmask.count("0") > 1 and days[-1] > _MAX_BUSINESS_DAY:
            raise call.locate_argument("days").build_error(f"A month has at most {_MAX_BUSINESS_DAY} business days.")
        names = {day: f"{noun} {day}" for day in days}
        return [
            Factor(
                f"day_of_month[{name.capitalize()}]",
                replace(share, indices=(day - 1,)),
                call,
                "calendar",
                subscript=f"{name} of the month",
            )
            for day, name in names.items()
        ]
    if noun != "day" or not _has_daily_rows(context.frequency):
        subject = "business days" if noun != "day" else f"{context.frequency} data"
        raise call.build_error(f"For {subject}, list the days that have an effect, such as days = c(1, 15).")
    levels = tuple(f"Day {day}" for day in range(1, 32))
    return [Factor("day_of_month", CalendarSeasonIndex("month", "day"), call, "calendar", levels)]


def _fit_month_end(call: Call, context: TermContext) -> list[Factor]:
    day_count = call.get_value("days", 1)
    share = _fit_month_days(call, context, tuple(range(-day_count, 0)))
    noun = _get_day_noun(share)
    name = f"the last {noun}" if day_count == 1 else f"one of the last {format_count(day_count, noun)}"
    return [Factor(str(call), share, call, "calendar", subscript=f"{name} of the month")]


def _fit_iso_week(call: Call, context: TermContext) -> list[Factor]:
    _validate_frequency(call, context.frequency)
    weeks = call.get_values("weeks", tuple(range(1, 53)))
    # Week 53 occurs every 5 or 6 years. It shares the level of week 52 unless it is listed and can be estimated.
    if weeks[1:] and weeks[-1] == 53 and 53 not in context.evaluate_history(IsoWeekIndex(tuple(range(1, 54)))):
        weeks = weeks[:-1]
    baseline = () if set(weeks) >= set(range(1, 53)) else (_OTHER_WEEKS,)
    indices = {week: index for index, week in enumerate(weeks, len(baseline))}
    indices.setdefault(53, indices.get(52, 0))
    expression = IsoWeekIndex(tuple(indices.get(week, 0) for week in range(1, 54)))
    levels = (*baseline, *(f"Week {week}" for week in weeks))
    return [Factor("iso_week", expression, call, "calendar" if baseline else "season", levels)]


def _describe_day_level(_: Node, level: str) -> str:
    return f"On {level.lower()} of the month"


def _interpret_month_day(effect: Effect) -> str:
    return interpret_day_share(effect, effect.column.subscript)


def _build_day_menu_items(context: MenuContext) -> list[MenuItem]:
    frequency = context.data.frequency
    return [MenuItem({"days": None if _has_daily_rows(frequency) else 1}, is_enabled=_has_weekly_rows(frequency))]


def _build_menu_items(context: MenuContext) -> list[MenuItem]:
    return [MenuItem(is_enabled=_has_weekly_rows(context.data.frequency))]


# fmt: off
_BUSINESS_DAY_PARAMETERS = (
    Parameter("business", "flag", "Count business days only", "No", is_keyword_only=True,
              phrase=lambda call: "business days" if call.get_value("business") else ""),
    replace(COUNTRY, label="Skip the holidays of", default_label="No country", is_keyword_only=True),
    replace(REGION, is_keyword_only=True))
DAY_OF_MONTH = TermDefinition(
    "day_of_month", "season", "Day of the month",
    "One effect for each day of the month, or only for the listed days, such as paydays.", "day_of_month(c(1, 15))",
    (Parameter("days", "wholes", "Days", "Every day", limits=(1, 31), is_multiple_choice=True,
               add_label="Add a day", phrase=lambda call: format_integers(call.get_values("days"))),
     *_BUSINESS_DAY_PARAMETERS),
    _fit_day_of_month, ("mday",), interpret=_interpret_month_day, is_categorical=True,
    describe_level=_describe_day_level, build_menu_items=_build_day_menu_items)
MONTH_END = TermDefinition(
    "month_end", "season", "Month end", "One effect for the last days, or the last business days, of each month.",
    "month_end(business = TRUE)",
    (Parameter("days", "whole", "Last days", "1", limits=(1, 15),
               phrase=lambda call: f"last {format_count(call.get_value('days'), 'day')}"), *_BUSINESS_DAY_PARAMETERS),
    _fit_month_end, ("end_of_month",), interpret=_interpret_month_day, build_menu_items=_build_menu_items)
ISO_WEEK = TermDefinition(
    "iso_week", "season", "ISO week",
    "One effect for each ISO week, or only for the listed weeks. Week 53 counts as week 52 unless it is listed.",
    "iso_week(c(51, 52))",
    (Parameter("weeks", "wholes", "Weeks", "Every week", limits=(1, 53), is_multiple_choice=True,
               add_label="Add a week", phrase=lambda call: format_integers(call.get_values("weeks"))),),
    _fit_iso_week, ("week_of_year",), is_categorical=True, describe_level=describe_season_level,
    build_menu_items=_build_menu_items)
DEFINITIONS = [DAY_OF_MONTH, MONTH_END, ISO_WEEK]
