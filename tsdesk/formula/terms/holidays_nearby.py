"""The days before and after public holidays, and bridge days."""

from dataclasses import dataclass, field, replace

import numpy as np

from tsdesk.formatting import format_count
from tsdesk.formula.definitions import MenuContext, MenuItem, Parameter, TermDefinition
from tsdesk.formula.effects import Effect
from tsdesk.formula.holiday_calendars import get_supported_years, get_weekmask
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_context import Factor, TermContext
from tsdesk.formula.term_dates import ONE_DAY, Days, DayShare, interpret_day_share
from tsdesk.formula.terms.holidays import COUNTRY, REGION, HolidayShare, fit_holiday_share, get_default_country

_BRIDGE_OFFSET = 0
_MAX_OFFSET = 14


@dataclass(frozen=True)
class HolidayOffsetShare(DayShare):
    """The days at `offsets[-1]` from a holiday, except holidays and the days at the other `offsets`.

    Offsets count business days if `uses_business_days`. `_BRIDGE_OFFSET` selects bridge days.
    """

    holidays: HolidayShare
    offsets: tuple[int, ...]
    uses_business_days: bool
    weekmask: str = field(compare=False)
    last_supported_year: int = field(compare=False)

    def get_days(self, years: range) -> Days:
        # The days around 1 January depend on both adjacent years.
        holidays = self.holidays.get_days(range(years.start - 1, years.stop + (years.stop <= self.last_supported_year)))
        *preceding_days, days = (self._shift_holidays(holidays, offset) for offset in self.offsets)
        return np.setdiff1d(days, np.concatenate([holidays, *preceding_days]))

    def _shift_holidays(self, holidays: Days, offset: int) -> Days:
        if offset == _BRIDGE_OFFSET:
            calendar = np.busdaycalendar(self.weekmask, holidays)
            days = np.concatenate([holidays - ONE_DAY, holidays + ONE_DAY])
            previous, current, following = (
                np.is_busday(days + shift * ONE_DAY, busdaycal=calendar) for shift in (-1, 0, 1)
            )
            return days[current & ~previous & ~following]
        if self.uses_business_days:
            return np.busday_offset(holidays[np.is_busday(holidays)], offset)
        return holidays + offset * ONE_DAY


def _format_offset(offset: int) -> str:
    if offset == _BRIDGE_OFFSET:
        return "bridge day"
    return f"{format_count(abs(offset), 'day')} {'before' if offset < 0 else 'after'}"


def _fit_around_holidays(call: Call, context: TermContext) -> list[Factor]:
    offsets = [*range(-call.get_value("before", 1), 0), *range(1, call.get_value("after", 1) + 1)]
    offsets += [_BRIDGE_OFFSET] if call.get_value("bridge", True) else []
    if not offsets:
        raise call.build_error("This covers no days. Set before or after above 0, or bridge = TRUE.")
    holidays = fit_holiday_share(call, context)
    last_year = get_supported_years(holidays.country, holidays.region)[-1]
    template = HolidayOffsetShare(
        holidays, (), context.frequency.unit == "weekday", get_weekmask(holidays.country), last_year
    )
    # A day counts once: as a bridge day, or else for the nearest holiday, or else for the next one.
    shares: dict[int, HolidayOffsetShare] = {}
    for offset in sorted(offsets, key=abs):
        share = replace(template, offsets=(*shares, offset))
        # An offset without training rows has no estimate, and must not take days from the other offsets.
        if context.evaluate_history(share).any():
            shares[offset] = share
    shares = shares or {offsets[0]: replace(template, offsets=(offsets[0],))}
    names = {offset: _format_offset(offset) for offset in offsets if offset in shares}
    return [
        Factor(f"around_holidays[{name}]", shares[offset], call, "calendar", subscript=name)
        for offset, name in names.items()
    ]


def _interpret_offset(effect: Effect) -> str:
    name = effect.column.subscript
    if name == _format_offset(_BRIDGE_OFFSET):
        return interpret_day_share(effect, "a bridge day (one working day between a holiday and another day off)")
    return interpret_day_share(effect, f"the day {name.removeprefix('1 day ')} a public holiday")


def _build_menu_items(context: MenuContext) -> list[MenuItem]:
    arguments = {"country": get_default_country(context)}
    return [MenuItem(arguments, is_enabled=bool(context.data.frequency.seasonal_periods))]


# fmt: off
AROUND_HOLIDAYS = TermDefinition(
    "around_holidays", "calendar", "Days around holidays",
    "One effect for each day before and after public holidays, and one for bridge days.",
    'around_holidays("AU", "VIC", before = 2)',
    (COUNTRY, REGION,
     Parameter("before", "whole", "Days before", "1", is_keyword_only=True, limits=(0, _MAX_OFFSET),
               phrase="{} before"),
     Parameter("after", "whole", "Days after", "1", is_keyword_only=True, limits=(0, _MAX_OFFSET), phrase="{} after"),
     Parameter("bridge", "flag", "An effect for bridge days", "Yes", is_keyword_only=True,
               phrase=lambda call: "" if call.get_value("bridge") else "no bridge days")),
    _fit_around_holidays, interpret=_interpret_offset, build_menu_items=_build_menu_items)
DEFINITIONS = [AROUND_HOLIDAYS]
