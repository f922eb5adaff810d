"""Text for stationarity tests and periodogram peaks."""

import math
from collections.abc import Mapping

import pandas as pd

from tsdesk.analysis.exploration.periodogram import SpectralPeak
from tsdesk.analysis.exploration.stationarity import Stationarity, StationarityResult
from tsdesk.formatting import format_fixed, format_number, format_percent
from tsdesk.stats.unit_root import KPSS_MAX_P_VALUE, KPSS_MIN_P_VALUE

_CONCLUSIONS = {
    Stationarity.TOO_FEW_OBSERVATIONS: "Too few values to test.",
    Stationarity.CONSTANT: "Constant.",
    Stationarity.STATIONARY: "Stationary.",
    Stationarity.STATIONARY_BY_KPSS_ONLY: "Stationary by KPSS, but not by ADF.",
    Stationarity.INCONCLUSIVE: "Unclear: the tests disagree.",
}
# Indexed by D and then by d.
_DIFFERENCES = (
    ("", "a first difference", "a second difference"),
    ("a seasonal difference", "seasonal and first differences", "seasonal and second differences"),
)
_HARMONICS = ("the", "half the", "a third of the", "a quarter of the")


def describe_stationarity(result: StationarityResult) -> str:
    order, seasonal_order = result.orders or (0, 0)
    return _CONCLUSIONS.get(result.conclusion) or f"Take {_DIFFERENCES[seasonal_order][order]}."


def build_stationarity_frame(results: Mapping[str, StationarityResult]) -> pd.DataFrame:
    rows = [
        (*item.kpss, *item.adf, item.seasonal_strength, *(item.orders or [math.nan] * 2), describe_stationarity(item))
        for item in results.values()
    ]
    columns = ("kpss", "kpss_p", "adf", "adf_p", "seasonal_strength", "d", "D", "verdict")
    return pd.DataFrame(rows, pd.Index(list(results), name="column"), columns)


def format_kpss_p_value(p_value: float) -> str:
    """A p-value at either end of the KPSS table is only a bound."""
    if p_value >= KPSS_MAX_P_VALUE:
        return f"> {KPSS_MAX_P_VALUE}"
    if p_value <= KPSS_MIN_P_VALUE:
        return f"< {KPSS_MIN_P_VALUE}"
    return "" if math.isnan(p_value) else format_fixed(p_value, 3)


def describe_peak(peak: SpectralPeak, period_noun: str) -> str:
    """Return text such as "6 months (half the year, 12%)"."""
    harmonic = f"{_HARMONICS[peak.harmonic - 1]} {peak.seasonality}, " if peak.seasonality else ""
    return f"{format_number(peak.period, 3)} {period_noun}s ({harmonic}{format_percent(peak.variance_fraction, 0)})"
