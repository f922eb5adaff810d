"""Detection of a percentage whose forecasts need an upper limit."""

import numpy as np

from tsdesk.data.unit_types import Unit
from tsdesk.formula.logit_transform import PERCENTAGE_LIMITS

# A proportion above this is near its limit, however little it varies.
_HIGH_PROPORTION = 0.85


def is_near_upper_limit(observations: np.ndarray, unit: Unit, seasonal_period: int) -> bool:
    """Return whether a percentage is recently above 50%, and closer to 100% than the range of its history.

    A growth rate fails this: it is small, or at times negative or above 100%.
    """
    if unit not in PERCENTAGE_LIMITS:
        return False
    proportions = observations / PERCENTAGE_LIMITS[unit]
    if not 0 <= proportions.min() < proportions.max() <= 1:
        return False
    recent = proportions[-max(len(proportions) // 5, seasonal_period, 3) :]
    return bool(np.median(recent) > 0.5 and recent.max() > min(_HIGH_PROPORTION, 1 - np.ptp(proportions)))
