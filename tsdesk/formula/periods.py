"""Seasonal periods, given as a number of rows or by name ("year", "2 weeks")."""

import re

from tsdesk.data.frequency import Frequency
from tsdesk.errors import Error
from tsdesk.formula.name_matching import format_alternatives

SEASONALITIES = ("hour", "day", "week", "month", "quarter", "year")
_ADJECTIVES = {**{f"{cycle}ly": cycle for cycle in SEASONALITIES}, "daily": "day", "annual": "year"}


def normalize_period_name(text: str) -> str | None:
    """Return the canonical spelling of a named period, or None for other text."""
    period_match = re.fullmatch(r"(?:([1-9][0-9]{0,3})\s*)?([a-z]+?)s?", text.strip().lower())
    seasonality = period_match and _ADJECTIVES.get(period_match[2], period_match[2])
    if not period_match or seasonality not in SEASONALITIES:
        return None
    return str(seasonality) if period_match[1] in (None, "1") else f"{period_match[1]} {seasonality}s"


def get_default_seasonality(frequency: Frequency) -> str | None:
    """Return the default seasonality of `season()` and `fourier()`."""
    seasons = frequency.seasonal_periods
    return next((seasonality for seasonality in ("day", "week", "year") if seasonality in seasons), None)


def find_seasonality(period: float | str | None, frequency: Frequency) -> str | None:
    """Return the calendar seasonality that `period` equals, if any: 12 is the year in monthly data."""
    if period is None:
        return get_default_seasonality(frequency)
    if isinstance(period, str):
        return period if period in SEASONALITIES else None
    return next(
        (seasonality for seasonality, length in frequency.seasonal_periods.items() if abs(length - period) < 1e-9), None
    )


def compute_period_length(period: float | str | None, frequency: Frequency) -> float:
    """Return the rows per period, which may be fractional: a year of weekly data is 365.25/7."""
    if isinstance(period, int | float):
        return float(period)
    seasons = frequency.seasonal_periods
    name = period or get_default_seasonality(frequency)
    if name is None:
        raise Error(f"{str(frequency).capitalize()} data has no seasons. For a longer cycle, give one: period = 4.")
    count, _, seasonality = name.removesuffix("s").rpartition(" ")
    length = int(count or 1) * seasons.get(seasonality, float(seasonality == frequency.noun))
    if length <= 1:
        alternatives = format_alternatives([*(f'"{seasonality}"' for seasonality in seasons), "a number of rows"])
        raise Error(f'The period "{name}" is too short for {frequency} data. Use {alternatives}.')
    return length
