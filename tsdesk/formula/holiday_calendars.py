"""Public holidays by country and region, from the `holidays` library, which is imported on first use."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from functools import cache, lru_cache
from typing import Any, NamedTuple

# The year in which regions are compared with their country.
_REFERENCE_YEAR = 2025
# Years after all decrees that the library knows and within all its tables, and years after its shorter tables end.
_TABULATED_YEARS, _DISTANT_YEARS = range(2030, 2033), range(2097, 2100)
_FIRST_HINDU_TABLE_YEAR = 2001
_MAX_RENAME_SHIFT_DAYS = 7
# Substitute days appear and disappear by year, which would resemble a rename.
_SUBSTITUTE_PREFIXES = ("Alternative holiday", "Day off")


class HolidayCalendar(NamedTuple):
    """`names` are by date, in order. `original_names` maps the later names of a renamed holiday to its first."""

    names: dict[date, list[str]]
    original_names: dict[str, str]
    working_weekends: list[date]

    def get_original_name(self, name: str) -> str:
        return self.original_names.get(name, name)


def _load_library_calendar(country: str, region: str | None = None, years: Iterable[int] = ()) -> Any:
    from holidays import country_holidays

    # The library warns of some of the years that `get_supported_years` excludes.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # Names would otherwise follow the locale, and a spec must mean the same on every computer.
        return country_holidays(country, subdiv=region, years=years, language="en_US", expand=False)


def _get_names_by_date(calendar: Any) -> dict[date, list[str]]:
    """Return each date's names without qualifiers such as "(observed)"."""
    return {day: sorted({name.split(" (")[0] for name in names.split("; ")}) for day, names in calendar.items()}


@cache
def get_countries() -> dict[str, str]:
    """Return the country names by code."""
    from holidays.registry import COUNTRIES

    return {entry[1]: name.replace("_", " ").title().replace(" And ", " and ") for name, entry in COUNTRIES.items()}


@cache
def get_regions(country: str) -> dict[str, str]:
    """Return the names of the states or regions of `country` by code."""
    calendar = _load_library_calendar(country)
    names = {code: name for name, code in reversed(calendar.subdivisions_aliases.items())}
    return {code: names.get(code, code) for code in calendar.subdivisions}


@cache
def get_weekmask(country: str) -> str:
    """Return the working weekdays of `country` as a NumPy weekmask, such as "1111100"."""
    weekend = _load_library_calendar(country, None, [_REFERENCE_YEAR]).weekend
    return "".join("0" if weekday in weekend else "1" for weekday in range(7))


@cache
def get_supported_years(country: str, region: str | None) -> range:
    """Return the years with complete data. Outside its lunar tables, the library omits holidays without an error."""

    def get_names(*years: int) -> set[str]:
        return set().union(*_get_names_by_date(_load_library_calendar(country, region, years)).values())

    calendar = _load_library_calendar(country, region)
    years = range(calendar.start_year, calendar.end_year + 1)
    tabulated_names = set.intersection(*map(get_names, _TABULATED_YEARS)) - get_names(*_DISTANT_YEARS)
    if not tabulated_names:
        return years
    stop = next(year for year in range(_TABULATED_YEARS.stop, years.stop) if tabulated_names - get_names(year))
    is_truncated = tabulated_names & get_names(_FIRST_HINDU_TABLE_YEAR) - get_names(_FIRST_HINDU_TABLE_YEAR - 1)
    return range(_FIRST_HINDU_TABLE_YEAR if is_truncated else years.start, stop)


def _get_majority_holidays(country: str, years: Iterable[int]) -> dict[date, list[str]]:
    """Return the dates that more than half of the regions observe, each with its most common name."""
    regions, names_by_date = get_regions(country), defaultdict(list)
    for region in regions:
        for day, names in _get_names_by_date(_load_library_calendar(country, region, years)).items():
            names_by_date[day].append(names[0])
    return {
        day: [Counter(names).most_common(1)[0][0]]
        for day, names in names_by_date.items()
        if 2 * len(names) > len(regions)
    }


@cache
def _has_majority_holidays(country: str) -> bool:
    """Return whether the national calendar lacks such dates. If not, loading every year of every region is avoided."""
    years = [_REFERENCE_YEAR]
    return bool(_get_majority_holidays(country, years).keys() - _load_library_calendar(country, None, years).keys())


@lru_cache(maxsize=16)
def load_holiday_calendar(country: str, region: str | None, years: range) -> HolidayCalendar:
    """Load the holidays of `region` or, for None, the national ones and those that most regions observe."""
    calendar = _load_library_calendar(country, region, years)
    names = _get_names_by_date(calendar)
    if region is None and _has_majority_holidays(country):
        names = _get_majority_holidays(country, years) | names
    names = dict(sorted(names.items()))
    return HolidayCalendar(names, _find_original_names(names, years), sorted(calendar.weekend_workdays - names.keys()))


def _find_original_names(names_by_date: dict[date, list[str]], years: range) -> dict[str, str]:
    """Detect renames: one annual holiday ends, and another starts near its date in the next year."""
    first_dates: dict[int, dict[str, date]] = defaultdict(dict)
    for day, names in names_by_date.items():
        for name in names:
            if not name.startswith(_SUBSTITUTE_PREFIXES):
                first_dates[day.year].setdefault(name, day)
    original_names: dict[str, str] = {}
    for year in years[2:-1]:
        earlier, previous, current, following = (first_dates[year + offset] for offset in (-2, -1, 0, 1))
        ended_names = sorted((previous.keys() & earlier.keys()) - current.keys() - following.keys())
        for name in sorted((current.keys() & following.keys()) - previous.keys() - earlier.keys()):
            for old_name in ended_names:
                if abs((current[name] - previous[old_name]).days - 365) <= _MAX_RENAME_SHIFT_DAYS:
                    original_names[name] = original_names.get(old_name, old_name)
                    ended_names.remove(old_name)
                    break
    return original_names
