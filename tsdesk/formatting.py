"""Formatting of numbers, counts and lists for display."""

import math
from collections.abc import Iterable

_PLAIN_RANGE = (1e-5, 1e15)


def compute_decimal_places(magnitude: float, significant_digits: int = 4) -> int:
    """Return the decimal places that show `significant_digits` of a number of this `magnitude`."""
    if magnitude == 0 or not math.isfinite(magnitude):
        return 0
    return max(0, significant_digits - 1 - math.floor(math.log10(abs(magnitude))))


def format_fixed(value: float, decimal_places: int) -> str:
    if not math.isfinite(value):
        return ""
    return f"{value:z,.{decimal_places}f}" if abs(value) < _PLAIN_RANGE[1] else f"{value:.4g}"


def format_number(value: float, significant_digits: int = 4) -> str:
    """Format `value` with at least `significant_digits`, without trailing zeros. NaN is an empty string."""
    if math.isfinite(value) and value != 0 and not _PLAIN_RANGE[0] <= abs(value) < _PLAIN_RANGE[1]:
        return f"{value:.{significant_digits}g}"
    text = format_fixed(value, compute_decimal_places(value, significant_digits))
    return text.rstrip("0").rstrip(".") if "." in text else text


def format_p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else format_fixed(p, 3)


def format_percent(fraction: float, decimal_places: int = 1) -> str:
    """Format a `fraction` such as 0.125 as 12.5%."""
    return f"{format_fixed(100 * fraction, decimal_places)}%" if math.isfinite(fraction) else ""


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(items: Iterable[str], max_count: int = 5, conjunction: str = "and") -> str:
    """Format `items` as "a, b and c", or as "a, b and 7 more" if there are more than `max_count`."""
    visible_items = list(items)
    if len(visible_items) > max_count:
        visible_items[max_count:] = [f"{len(visible_items) - max_count:,} more"]
    return (
        f"{', '.join(visible_items[:-1])} {conjunction} {visible_items[-1]}"
        if len(visible_items) > 1
        else "".join(visible_items)
    )
