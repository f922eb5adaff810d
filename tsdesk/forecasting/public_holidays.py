"""Inference of the region whose public holidays explain a column's exceptions to its weekly pattern."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

_EPOCH = date(1970, 1, 1).toordinal()
_YEARS_AHEAD = 80
_YEARS_COMPARED = 10
_SHORTLIST_SIZE = 25
MIN_EXCEPTION_COUNT = 3
# The thresholds for accepting a region: the share of exceptions that it explains, and the overall agreement.
_MIN_RECALL = 0.7
_MIN_DICE_COEFFICIENT = 0.6

HolidayRegion = tuple[str, str | None]


@dataclass(frozen=True)
class HolidayEvidence:
    """Days since 1970 on which a holiday would be detectable, and the exceptions among them with their day types."""

    informative_days: tuple[int, ...]
    exception_days: tuple[int, ...]
    day_types: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class InferredHolidays:
    """Future exception days with their day types. `region` is "" if none matched."""

    region: str
    days: tuple[int, ...]
    day_types: tuple[int, ...]


def find_holidays(evidence: HolidayEvidence) -> InferredHolidays:
    """Return the holidays of the best-matching region, and any fixed dates that are exceptions every year."""
    last_year = _to_date(evidence.informative_days[-1]).year
    future_years = range(last_year, min(last_year + _YEARS_AHEAD, date.max.year))
    future_days = _list_fixed_dates(evidence, future_years)
    region = _find_best_region(evidence)
    if region is not None:
        future_days |= _list_future_holidays(evidence, region, future_years)
    name = "-".join(subdivision for subdivision in region if subdivision) if region else ""
    return InferredHolidays(name, tuple(future_days), tuple(future_days.values()))


def _find_best_region(evidence: HolidayEvidence) -> HolidayRegion | None:
    import holidays

    countries = holidays.list_supported_countries(include_aliases=False)
    regions: list[HolidayRegion] = [
        (country, subdivision) for country, parts in countries.items() for subdivision in (None, *parts)
    ]
    by_year = Counter(_to_date(day).year for day in evidence.exception_days)
    busiest_year = max(by_year, key=lambda year: (by_year[year], year))
    # All regions are scored on one year, and a shortlist on all years.
    for years in ((busiest_year,), _get_compared_years(evidence)):
        informative_days = {day for day in evidence.informative_days if _to_date(day).year in years}
        exceptions = informative_days.intersection(evidence.exception_days)
        scores = {
            region: _score_agreement(informative_days.intersection(_get_holidays(region, years)), exceptions)
            for region in regions
        }
        regions = sorted(regions, key=scores.__getitem__, reverse=True)[:_SHORTLIST_SIZE]
    agreement, match_count = scores[regions[0]]
    has_min_recall = match_count >= max(MIN_EXCEPTION_COUNT, _MIN_RECALL * len(exceptions))
    return regions[0] if has_min_recall and agreement >= _MIN_DICE_COEFFICIENT else None


def _score_agreement(days: set[int], exceptions: set[int]) -> tuple[float, int]:
    """Return Dice's coefficient and the size of the intersection."""
    match_count = len(days & exceptions)
    return 2 * match_count / max(len(days) + len(exceptions), 1), match_count


def _list_future_holidays(evidence: HolidayEvidence, region: HolidayRegion, future_years: range) -> dict[int, int]:
    """Return the future holidays of `region`, except those that are ordinary days in the history."""
    day_types = dict(zip(evidence.exception_days, evidence.day_types, strict=True))
    informative_days = set(evidence.informative_days)
    past_holidays = {
        day: name
        for day, name in _get_holidays(region, _get_compared_years(evidence)).items()
        if day in informative_days
    }
    weekend_days = {day for day in past_holidays if _is_weekend(day)}
    skip_weekends = len({past_holidays[day] for day in weekend_days}) > 1 and weekend_days.isdisjoint(day_types)
    votes: dict[str, list[int]] = defaultdict(list)
    for day, name in past_holidays.items():
        if not (skip_weekends and day in weekend_days):
            votes[name].append(day_types.get(day, -1))
    default_type = _get_mode(evidence.day_types)
    future_days = {
        day: _get_mode(votes.get(name, [default_type])) for day, name in _get_holidays(region, future_years).items()
    }
    return {
        day: day_type
        for day, day_type in future_days.items()
        if day_type >= 0 and not (skip_weekends and _is_weekend(day))
    }


def _list_fixed_dates(evidence: HolidayEvidence, future_years: range) -> dict[int, int]:
    """Return dates such as Christmas Eve, which were exceptions at least twice and on every informative occurrence."""
    occurrence_counts = Counter(
        (calendar_date.month, calendar_date.day) for calendar_date in map(_to_date, evidence.informative_days)
    )
    day_types = defaultdict(list)
    for calendar_date, day_type in zip(map(_to_date, evidence.exception_days), evidence.day_types, strict=True):
        day_types[calendar_date.month, calendar_date.day].append(day_type)
    return {
        date(year, *calendar_date).toordinal() - _EPOCH: _get_mode(observed_types)
        for calendar_date, observed_types in day_types.items()
        if len(observed_types) == occurrence_counts[calendar_date] > 1 and calendar_date != (2, 29)
        for year in future_years
    }


def _get_compared_years(evidence: HolidayEvidence) -> tuple[int, ...]:
    first, last = (_to_date(evidence.informative_days[index]).year for index in (0, -1))
    return tuple(range(first, last + 1))[-_YEARS_COMPARED:]


def _get_holidays(region: HolidayRegion, years: Iterable[int]) -> dict[int, str]:
    return {day: name for year in years for day, name in _load_year(region, year).items()}


@lru_cache(maxsize=4096)
def _load_year(region: HolidayRegion, year: int) -> Mapping[int, str]:
    import holidays

    # Some countries warn of years that their lunar tables do not reach.
    with warnings.catch_warnings(action="ignore"):
        calendar = holidays.country_holidays(region[0], subdiv=region[1], years=year)
    return {day.toordinal() - _EPOCH: name for day, name in calendar.items()}


def _to_date(day: int) -> date:
    return date.fromordinal(day + _EPOCH)


def _is_weekend(day: int) -> bool:
    return _to_date(day).weekday() >= 5


def _get_mode(day_types: Iterable[int]) -> int:
    return Counter(day_types).most_common(1)[0][0]
