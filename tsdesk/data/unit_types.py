"""The units of numeric columns, separate from `units` for the parsers that it imports.

number    a plain number
percent   10% is stored as 10
fraction  10% is stored as 0.1: a workbook read with percentages="fraction"
hours     a duration; 1:30 and 1:30:00 are stored as 1.5
minutes   a duration; 1:30 is stored as 1.5, and 1:30:00 as 90
duration  text such as 1:30 that may be h:mm or m:ss; it is stored as 1.5 in both cases
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Unit = Literal["number", "percent", "fraction", "hours", "minutes", "duration"]

UNIT_LABELS: dict[Unit, str] = {
    "number": "Number",
    "percent": "Percentage",
    "fraction": "Percentage (10% is 0.1)",
    "hours": "Duration in hours",
    "minutes": "Duration in minutes",
    "duration": "Duration",
}
PERCENT_UNITS = frozenset[Unit](["percent", "fraction"])
DURATION_UNITS = frozenset[Unit](["hours", "minutes", "duration"])


def shift_decimal_point(values: NDArray[np.float64], exponent: int) -> NDArray[np.float64]:
    """Multiply by 10 ** exponent in decimal, so that 0.07 becomes 7 and not 7.000000000000001."""
    scaled = values * 10.0**exponent if exponent > 0 else values / 10.0**-exponent
    with np.errstate(all="ignore"):
        factor = 10.0 ** (14 - np.floor(np.log10(np.abs(scaled))))  # 15 significant digits, as in a spreadsheet
        return np.where((factor >= 1) & (factor <= 1e22), np.rint(scaled * factor) / factor, scaled)
