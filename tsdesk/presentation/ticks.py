"""Tick positions and labels. Each function returns about `max_count` ticks or fewer."""

import math

import numpy as np
import pandas as pd

from tsdesk import formatting
from tsdesk.data.frequency import ISO_13_PERIODS, YEARLY, Frequency
from tsdesk.formula.name_matching import MONTHS

Tick = tuple[float, str]

_YEAR_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000)
_TIME_STEPS = (
    *(Frequency("second", seconds) for seconds in (1, 5, 15, 30, 60, 300, 900, 1800, 3600, 10_800, 21_600, 43_200)),
    *(Frequency("day", days) for days in (1, 2, 7, 14)),
    *(Frequency("month", months) for months in (1, 2, 3, 6)),
    *(Frequency("month", 12 * years) for years in _YEAR_STEPS),
)


def compute_number_ticks(low: float, high: float, max_count: int, is_integer: bool = False) -> list[Tick]:
    """Return multiples of 1, 2 or 5 times a power of ten, with the fewest decimal places that distinguish them."""
    if not 0 < high - low < math.inf:
        return []
    min_step = max((high - low) / max_count, float(is_integer))
    power = 10.0 ** math.floor(math.log10(min_step))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= 0.999 * min_step)
    positions = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    magnitude = max(abs(low), abs(high))
    if 1e-5 < magnitude < 1e13:
        return [
            (position, formatting.format_fixed(position, formatting.compute_decimal_places(1.001 * step, 1)))
            for position in positions
        ]
    return [(position, f"{position:z.{2 + max(round(math.log10(magnitude / step)), 0)}g}") for position in positions]


def compute_log_ticks(low: float, high: float, max_count: int) -> list[Tick]:
    """`low`, `high` and the returned positions are base 10 logarithms."""
    if high - low < 1:
        return [
            (math.log10(value), text) for value, text in compute_number_ticks(10**low, 10**high, max_count) if value > 0
        ]
    exponents = range(math.floor(low), math.floor(min(high, 300)) + 1, math.ceil((high - low) / max_count))
    factors = (1, 2, 5) if 3 * (high - low) <= max_count else (1,)
    values = [
        factor * 10.0**exponent
        for exponent in exponents
        for factor in factors
        if low <= exponent + math.log10(factor) <= high
    ]
    return [(math.log10(value), formatting.format_number(value)) for value in values]


def compute_period_ticks(low: float, high: float, max_count: int, frequency: Frequency) -> list[Tick]:
    """Return ticks on period boundaries. `low`, `high` and the returned positions are seconds since 1970."""
    if frequency.fiscal_marker:
        return _compute_fiscal_ticks(low, high, max(max_count, 2), frequency)
    candidate_steps = (
        step
        for step in _TIME_STEPS
        if _is_step_compatible(step, frequency) and (high - low) / step.seconds <= max(max_count, 2)
    )
    step = next(candidate_steps, _TIME_STEPS[-1])
    # The origins are aligned to every step: 1 January of a millennium, and a Monday.
    origin = pd.Timestamp("2000-01-01" if step.unit == "month" else "2000-01-03")
    bounds = np.array([math.ceil(low), math.floor(high)]).astype("M8[s]").astype("M8[us]")
    first, last = step.count_steps(origin, pd.DatetimeIndex(bounds))
    times = step.shift_period(origin, np.arange(first, last + 1))
    times = times[times >= bounds[0]]
    positions = times.to_numpy().astype("M8[s]").astype(float).tolist()
    return list(zip(positions, _format_time_labels(times, step, frequency), strict=True))


def _compute_fiscal_ticks(low: float, high: float, max_count: int, frequency: Frequency) -> list[Tick]:
    """Return ticks at every nth period of each fiscal year, or at the first period of every nth year."""
    calendar, year_count = frequency.calendar or ISO_13_PERIODS, (high - low) / YEARLY.seconds
    part_count = int(frequency.seasonal_periods.get("year", 1))
    strides = [
        stride
        for stride in (1, 2, 3, 4, 6, 13, 26)
        if part_count // stride > 1 and part_count % stride <= (part_count == 13)
    ]
    stride = next((stride for stride in strides if year_count * part_count / stride <= max_count), None)
    bounds = np.array([math.ceil(low), math.floor(high)]).astype("M8[s]").astype("M8[us]")
    first_year, last_year = frequency.get_fiscal_parts(pd.DatetimeIndex(bounds))[0]
    years, parts = np.arange(first_year, last_year + 1), np.array([1])
    if stride:
        parts = np.arange(1, part_count - stride + 2, stride)
    else:
        year_stride = next((step for step in _YEAR_STEPS if year_count / step <= max_count), _YEAR_STEPS[-1])
        years = years[(years + calendar.get_name_offset(calendar.year_format)) % year_stride == 0]
    years, parts = np.repeat(years, len(parts)), np.tile(parts, len(years))
    marker = frequency.fiscal_marker or "Y"
    times = pd.DatetimeIndex(calendar.get_part_bounds(marker, years, parts)[0].astype("M8[D]").astype("M8[us]"))
    times = times if marker == "W" else frequency.locate_dates(times)
    positions = times.to_numpy().astype("M8[s]").astype(float).tolist()
    labels = calendar.format_labels(marker if stride else "Y", years, parts)
    return [tick for tick in zip(positions, labels, strict=True) if low <= tick[0] <= high]


def _is_step_compatible(step: Frequency, frequency: Frequency) -> bool:
    if frequency.unit == "month":
        return step.unit == "month" and (step.step % frequency.step == 0 or step.step >= max(frequency.step, 12))
    return step.seconds >= (86_400 if frequency.unit == "weekday" else frequency.seconds)


def _format_time_labels(times: pd.DatetimeIndex, step: Frequency, frequency: Frequency) -> list[str]:
    years = [str(year) for year in times.year]
    if step.unit == "month" and step.step >= 12:
        return years
    if frequency.unit == "month" and frequency.step in (3, 6):
        return frequency.format_labels(times)
    months = [MONTHS[month - 1] for month in times.month]
    if step.unit == "month":
        return [f"{month} {year}" for month, year in zip(months, years, strict=True)]
    days = [f"{day} {month}" for day, month in zip(times.day, months, strict=True)]
    if step.unit == "day":
        return _append_changed_suffixes(days, years)
    return _append_changed_suffixes(list(times.strftime("%H:%M:%S" if step.step < 60 else "%H:%M")), days)


def _append_changed_suffixes(labels: list[str], suffixes: list[str]) -> list[str]:
    """Append each suffix to its label only if it differs from the previous suffix."""
    pairs = zip(labels, suffixes, ["", *suffixes], strict=False)
    return [text if suffix == previous_suffix else f"{text} {suffix}" for text, suffix, previous_suffix in pairs]
