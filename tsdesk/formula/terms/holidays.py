"""Public holidays, and the weekend days that are worked in exchange for some of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.definitions import MenuContext, MenuItem, Parameter, TermDefinition
from tsdesk.formula.holiday_calendars import get_countries, get_regions, get_supported_years, load_holiday_calendar
from tsdesk.formula.name_matching import find_closest_name, format_alternatives, match_name
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_context import Factor, TermContext
from tsdesk.formula.term_dates import Days, DayShare, get_cached_years, get_day_bounds, interpret_day_share

_WORKING_WEEKEND = "a working weekend day"
_COUNTRY_ALIASES = {"UK": "GB", "USA": "US"}


@dataclass(frozen=True)
class HolidayShare(DayShare):
    """The days of the holiday `name`, or of all holidays for None.

    A date with several holidays counts only for the one that comes first in `fitted_names`.
    """

    country: str
    region: str | None
    name: str | None
    fitted_names: tuple[str, ...] = field(compare=False)
    cached_years: range = field(compare=False)
    cached_days: Days | None = field(compare=False, default=None)

    def get_days(self, years: range) -> Days:
        if self.cached_days is not None and years.start in self.cached_years and years[-1] in self.cached_years:
            return self.cached_days
        if years[-1] > (last_year := get_supported_years(self.country, self.region)[-1]):
            raise Error(
                f"Public holidays of {get_countries()[self.country]} are known up to {last_year} only. "
                "Shorten the date range or the horizon.",
                code="unsupported_year",
            )
        years = range(min(years.start, self.cached_years.start), max(years.stop, self.cached_years.stop))
        calendar = load_holiday_calendar(self.country, self.region, years)
        if self.name in (None, _WORKING_WEEKEND):
            return np.array(calendar.working_weekends if self.name else list(calendar.names), dtype="M8[D]")
        *preceding_names, name = map(
            calendar.get_original_name, self.fitted_names[: self.fitted_names.index(self.name) + 1]
        )
        days = [
            day
            for day, names in calendar.names.items()
            if name in (originals := set(map(calendar.get_original_name, names)))
            and originals.isdisjoint(preceding_names)
        ]
        return np.array(days, dtype="M8[D]")


def _resolve_code(call: Call, parameter_name: str, names: dict[str, str], location: str = "") -> str:
    text = call.get_value(parameter_name)
    codes = {name: code for code, name in names.items()} | {code: code for code in names}
    codes |= _COUNTRY_ALIASES if parameter_name == "country" else {}
    if (spelling := match_name(text, codes)) is not None:
        return codes[spelling]
    suggestion = find_closest_name(text, codes)
    advice = (
        f'Did you mean "{suggestion}"?'
        if suggestion
        else f"Use {format_alternatives(names)}."
        if names
        else "Leave it out."
    )
    raise call.locate_argument(parameter_name).build_error(f'There is no calendar for "{text}"{location}. {advice}')


def _list_training_holidays(country: str, region: str | None, years: range, context: TermContext) -> tuple[str, ...]:
    """Return the latest name of each holiday in the training rows, except those that only share another's date."""
    calendar = load_holiday_calendar(country, region, years)
    starts, stops = get_day_bounds(context.evaluation_context, 0, max(context.row_count, 1))
    start: date = starts[0].item()
    stop: date = stops[-1].item()
    name_lists = [names for day, names in calendar.names.items() if start <= day < stop]
    latest_names = {calendar.get_original_name(name): name for names in name_lists for name in names}
    selected: set[str] = set()
    for names in sorted(name_lists, key=len):
        if selected.isdisjoint(map(calendar.get_original_name, names)):
            selected.add(calendar.get_original_name(names[0]))
    return tuple(name for original, name in latest_names.items() if original in selected)


def fit_holiday_share(call: Call, context: TermContext) -> HolidayShare:
    """Return all the holidays of the `country` and `region` arguments of `call`."""
    country = _resolve_code(call, "country", get_countries())
    country_name = get_countries()[country]
    region = (
        _resolve_code(call, "region", get_regions(country), f" in {country_name}")
        if call.get_argument("region")
        else None
    )
    supported_years, years = get_supported_years(country, region), get_cached_years(context.data)
    if context.data.start.year not in supported_years:
        raise call.build_error(
            f"Public holidays of {country_name} are known from {supported_years[0]} to {supported_years[-1]}. "
            "Keep the date range within those years."
        )
    years = range(years.start, min(years.stop, supported_years.stop))
    share = HolidayShare(country, region, None, (), years)
    return replace(share, cached_days=share.get_days(years))


def _fit_holidays(call: Call, context: TermContext) -> list[Factor]:
    all_holidays = fit_holiday_share(call, context)
    country, region, years = all_holidays.country, all_holidays.region, all_holidays.cached_years
    names = _list_training_holidays(country, region, years, context) if call.get_value("each") else ()

    def build_factor(name: str | None) -> Factor:
        share = HolidayShare(country, region, name, names, years)
        label = f"holidays[{name}]" if name else str(call)
        return Factor(label, replace(share, cached_days=share.get_days(years)), call, "calendar", subscript=name or "")

    factors = [build_factor(name) for name in names or (None,)]
    # Inside another function, the term must remain one column.
    if call in context.variables and load_holiday_calendar(country, region, years).working_weekends:
        weekends = build_factor(_WORKING_WEEKEND)
        factors += [weekends] if context.evaluate_history(weekends.column_expression).any() else []
    return factors


def _list_regions(_: Dataset, arguments: Mapping[str, str]) -> dict[str, str]:
    country = match_name(arguments.get("country", ""), get_countries())
    return _sort_by_name(get_regions(country)) if country else {}


def _sort_by_name(names: dict[str, str]) -> dict[str, str]:
    return dict(sorted(names.items(), key=lambda item: item[1]))


def get_default_country(context: MenuContext) -> str:
    return context.country if context.country in get_countries() else "US"


def _build_menu_items(context: MenuContext) -> list[MenuItem]:
    return [
        MenuItem({"country": get_default_country(context)}, is_enabled=bool(context.data.frequency.seasonal_periods))
    ]


# fmt: off
COUNTRY = Parameter("country", "text", "Country", get_choices=lambda *_: _sort_by_name(get_countries()),
                    is_closed=True, phrase="{}")
REGION = Parameter("region", "text", "State or region", "Whole country", aliases=("state", "subdiv"),
                   get_choices=_list_regions, is_closed=True, phrase="{}",
                   prompt="Which state or region? Without one, the days that most regions observe are used.")
HOLIDAYS = TermDefinition(
    "holidays", "calendar", "Public holidays",
    "A flag on public holidays or, for longer periods, their share of its days.", 'holidays("AU", "VIC")',
    (COUNTRY, REGION, Parameter("each", "flag", "An effect for each holiday", "No", is_keyword_only=True,
                                phrase=lambda call: "each on its own" if call.get_value("each") else "")),
    _fit_holidays, ("holiday",), build_menu_items=_build_menu_items,
    interpret=lambda effect: interpret_day_share(effect, effect.column.subscript or "a public holiday"))
DEFINITIONS = [HOLIDAYS]
