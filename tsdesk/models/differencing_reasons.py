"""The explanation of a differencing order that an ARIMA fit stores."""

import math

from tsdesk.stats.differencing import SEASONAL_STRENGTH_THRESHOLD, DifferencingSelection
from tsdesk.stats.unit_root import KPSS_CRITICAL_VALUE

_ORDER_PREFIXES = ("", "after one difference ", "after two differences ")


def describe_differencing(selection: DifferencingSelection) -> str:
    if selection.is_constant:
        return f"{_ORDER_PREFIXES[selection.order]}nothing varies"
    describe_statistic = _describe_strength if selection.is_seasonal else _describe_kpss
    return "; ".join(
        _ORDER_PREFIXES[order] + describe_statistic(value) for order, value in selection.statistics.items()
    )


def _describe_strength(strength: float) -> str:
    if math.isnan(strength):
        return "there are too few seasons to measure their strength"
    comparison = "above" if strength > SEASONAL_STRENGTH_THRESHOLD else "not above"
    return f"the seasonal strength is {strength:.2f}, {comparison} {SEASONAL_STRENGTH_THRESHOLD}"


def _describe_kpss(statistic: float) -> str:
    if math.isnan(statistic):
        return "there are too few values to test"
    if statistic > KPSS_CRITICAL_VALUE:
        return f"the KPSS test rejects stationarity ({statistic:.3f}, above {KPSS_CRITICAL_VALUE})"
    return f"the KPSS test does not reject stationarity ({statistic:.3f}, not above {KPSS_CRITICAL_VALUE})"
