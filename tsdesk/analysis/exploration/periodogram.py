"""The periodogram of a column, and its significant peaks."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error

_MAX_POINTS = 1500
_MAX_PEAKS = 5
_MAX_HARMONIC = 4
_WINDOW_RADIUS = 30


@dataclass(frozen=True)
class SpectralPeak:
    """A peak at a calendar frequency is harmonic number `harmonic` of `seasonality`, such as "year"."""

    period: float
    variance_fraction: float
    seasonality: str | None = None
    harmonic: int = 1


@dataclass(frozen=True, eq=False)
class Periodogram:
    """`periods` are in rows, ascending. A long series keeps the maximum of each logarithmic bin."""

    periods: np.ndarray
    variance_fractions: np.ndarray
    peaks: tuple[SpectralPeak, ...]

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({"share": self.variance_fractions}, index=pd.Index(self.periods, name="period"))


def compute_periodogram(data: Dataset, series: TransformedColumn) -> Periodogram:
    """Remove a linear trend first. Missing values are imputed on that trend."""
    from scipy.signal import periodogram

    values = series.compute_varying_values(data)
    rows = np.flatnonzero(np.isfinite(values))
    standardized, time = (values[rows] - values[rows].mean()) / values[rows].std(), rows - rows.mean()
    detrended = np.zeros(rows[-1] - rows[0] + 1)
    detrended[rows - rows[0]] = standardized - time * (time @ standardized) / (time @ time)
    if detrended @ detrended < 1e-18 * len(detrended):
        raise Error(f"{series} is exactly linear, so it has no periodic component.", code="linear_series")
    frequencies, power = (array[1:] for array in periodogram(detrended, detrend=False))
    fractions, count = power / power.sum(), len(power)
    edges = np.arange(count + 1)
    if count > _MAX_POINTS:
        edges = np.unique(np.append(np.geomspace(1, count + 1, _MAX_POINTS).astype(int) - 1, count))
    indices = np.array([start + fractions[start:stop].argmax() for start, stop in pairwise(edges)])[::-1]
    peaks = tuple(
        _build_peak(frequencies[index], float(fractions[index - 1 : index + 2].sum()), frequencies[0], data)
        for index in _find_peaks(fractions)
    )
    return Periodogram(1 / frequencies[indices], fractions[indices], peaks)


def _find_peaks(fractions: np.ndarray) -> list[int]:
    """Return the largest local maxima that complete three cycles and exceed the local spectrum significantly."""
    peak_indices: list[int] = []
    # The maximum of n exponential variables exceeds this multiple of their mean with probability 0.01.
    threshold = np.log(100 * len(fractions))
    for index in map(int, np.argsort(-fractions)[:100]):
        if index < 2 or fractions[index] < 0.005 or fractions[index] < fractions[index - 2 : index + 3].max():
            continue
        radius = min(_WINDOW_RADIUS, index)
        window = np.delete(fractions[index - radius : index + radius + 1], radius)
        # The local mean is estimated from few ordinates, so the critical value is that of an F test.
        critical_ratio = np.expm1(threshold / len(window) * 2) * len(window) / 2
        if fractions[index] > critical_ratio * np.median(window) / np.log(2):
            peak_indices.append(index)
    return peak_indices[:_MAX_PEAKS]


def _build_peak(frequency: float, variance_fraction: float, resolution: float, data: Dataset) -> SpectralPeak:
    """Match `frequency` to a harmonic of a calendar seasonality, if one is within 0.75 `resolution`."""
    for harmonic in range(1, _MAX_HARMONIC + 1):
        for seasonality, period in data.frequency.seasonal_periods.items():
            if abs(frequency - harmonic / period) <= 0.75 * resolution and period >= 2 * harmonic:
                return SpectralPeak(period / harmonic, variance_fraction, seasonality, harmonic)
    return SpectralPeak(float(1 / frequency), variance_fraction)
