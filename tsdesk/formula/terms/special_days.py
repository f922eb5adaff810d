"""Moving festivals, and date spans such as school holidays."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import partial

import numpy as np
import pandas as pd

from tsdesk.errors import Error
from tsdesk.formula.column_expressions import Floats
from tsdesk.formula.definitions import MenuItem, Parameter, TermDefinition
from tsdesk.formula.effects import Effect
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_context import Factor, TermContext
from tsdesk.formula.term_dates import (
    ONE_DAY,
    Days,
    DayShare,
    define_date_range,
    get_cached_years,
    get_date_ranges,
    interpret_day_share,
    parse_time_span,
)


@dataclass(frozen=True)
class DateSpans(DayShare):
    spans: tuple[tuple[np.datetime64, np.datetime64], ...]

    def get_days(self, years: range) -> Days:
        start, stop = (np.datetime64(year - 1970, "Y").astype("M8[D]") for year in (years.start, years.stop))
        ranges = [np.arange(max(first, start), min(last, stop) + ONE_DAY) for first, last in self.spans]
        return np.unique(np.concatenate(ranges))


def _fit_date_spans(call: Call, context: TermContext) -> list[Factor]:
    frequency = context.frequency
    times = [
        (parse_time_span(start, frequency)[0], parse_time_span(end or start, frequency)[1])
        for start, end in get_date_ranges(call, frequency)
    ]
    spans = tuple((np.datetime64(first.date()), np.datetime64(last.date())) for first, last in times)
    return [Factor(call.get_value("name") or str(call), DateSpans(spans), call, "calendar")]


@dataclass(frozen=True)
class Festival(DayShare):
    """The `days_before` a moving festival and the `days_after`, which start on it.

    A row longer than a day gets the share of those days that fall in it, as X-13 does for Easter.
    """

    get_date: Callable[[int], date]
    days_before: int
    days_after: int
    cached_dates: dict[int, date] = field(compare=False)

    def get_days(self, years: range) -> Days:
        dates = [self.cached_dates.get(year) or self.get_date(year) for year in range(years.start - 1, years.stop + 1)]
        return np.unique(np.array(dates, dtype="M8[D]")[:, None] + np.arange(-self.days_before, self.days_after))

    def get_denominator(self, day_counts: Floats) -> Floats:
        return np.where(day_counts > 1, self.days_before + self.days_after, 1.0)


def _build_year_error(function: str, years: str) -> Error:
    message = f"{function}() knows the years {years} only. Shorten the date range or the horizon, or leave it out."
    return Error(message, code="unsupported_year")


def _get_easter_date(year: int) -> date:
    if not 1583 <= year <= 4099:
        raise _build_year_error("easter", "1584 to 4098")
    return (pd.Timestamp(year, 1, 1) + pd.offsets.Easter()).date()


def _get_lunar_new_year_date(year: int) -> date:
    # holidays exports this calendar under a private name only.
    from holidays.calendars import _ChineseLunisolar

    if (day := _ChineseLunisolar().lunar_new_year_date(year)[0]) is None:
        raise _build_year_error("chinese_new_year", "1902 to 2099")
    return day


def _fit_festival(
    get_date: Callable[[int], date], default_window: tuple[int, int], call: Call, context: TermContext
) -> list[Factor]:
    before, after = (call.get_value("days", 0), call.get_value("after", 0)) if call.arguments else default_window
    if before + after == 0:
        raise call.build_error("This covers no days. Give days = or after = a number above zero.")
    dates = {year: get_date(year) for year in get_cached_years(context.data) if 1901 <= year <= 2100}
    return [Factor(str(call), Festival(get_date, before, after, dates), call, "calendar")]


def _interpret_festival(title: str, effect: Effect) -> str:
    prefix = "In a period that has all of" if effect.data.frequency.seconds > 2 * 86_400 else "Over"
    return f"{prefix} {title}, {effect.outcome}."


# fmt: off
_define_festival = partial(
    TermDefinition, group="calendar",
    parameters=(Parameter("days", "whole", ("Days "
"before"), "Usual", is_keyword_only=True, limits=(0, 120), aliases=("before",),
                          phrase="{} days before"),
                Parameter("after", "whole", "Days from it on", "Usual", is_keyword_only=True, limits=(0, 120),
                          phrase="{} days on")),
    build_menu_items=lambda context: [MenuItem(is_enabled=bool(context.data.frequency.seasonal_periods))])

DEFINITIONS = [
    _define_festival(
        "easter", title="Easter", example="easter(days = 8)",
        summary="Good Friday to Easter Monday, or so many days before Easter Sunday and from it on.",
        fit=partial(_fit_festival, _get_easter_date, (2, 2)), interpret=partial(_interpret_festival, "Easter")),
    _define_festival(
        "chinese_new_year", title="Chinese New Year", example="chinese_new_year(days = 14)",
        summary="The week from New Year's Eve, or so many days before New Year's Day and from it on.",
        fit=partial(_fit_festival, _get_lunar_new_year_date, (1, 6)), aliases=("lunar_new_year",),
        interpret=partial(_interpret_festival, "Chinese New Year")),
    TermDefinition("date_spans", "calendar", "Date spans",
          "School holidays or other spans that share one effect: a flag, or their share of each period's days.",
          'date_spans(c("2024-07-01", "2024-12-21"), c("2024-07-14", "2025-01-27"))',
          (*define_date_range("That date only"), Parameter("name", "text", "Name", "None", is_keyword_only=True)),
          _fit_date_spans, ("spans", "school_holidays"), get_title=lambda call: call.get_value("name"),
          interpret=lambda effect: interpret_day_share(effect, f"a day of {effect.column.name}"),
          build_menu_items=lambda context: [
              MenuItem({"start": context.date, "end": context.date}, "School holidays or other spans")]),
]
