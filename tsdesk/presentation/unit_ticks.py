"""Ticks of a number axis, labelled in the axis's unit."""

import math

from tsdesk.data.unit_types import DURATION_UNITS, Unit
from tsdesk.data.units import format_value
from tsdesk.formatting import compute_decimal_places
from tsdesk.presentation.ticks import Tick, compute_number_ticks

_SEXAGESIMAL_STEPS = (1, 2, 5, 10, 15, 30)


def compute_unit_ticks(low: float, high: float, max_count: int, unit: Unit, is_integer: bool = False) -> list[Tick]:
    ticks = compute_number_ticks(low, high, max_count, is_integer)
    if unit == "number" or not ticks:
        return ticks
    positions = [position for position, _ in ticks]
    step = positions[1] - positions[0] if len(positions) > 1 else high - low
    decimal_places = compute_decimal_places(1.001 * step, 1)
    if unit in DURATION_UNITS and step < 1:
        divisors = (3600, 60) if unit == "hours" else (60,)
        steps = (count / divisor for divisor in divisors for count in _SEXAGESIMAL_STEPS)
        step = next((candidate for candidate in steps if candidate >= (high - low) / max_count), 1.0)
        positions = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
        decimal_places = 4 if step < 1 / 60 else 2
    return [(position, format_value(position, unit, decimal_places)) for position in positions]
