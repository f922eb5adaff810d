"""The STL decomposition of a column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.stats.decomposition import compute_strengths, decompose_stl


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The arrays have one value per row of the data. The strengths are between 0 and 1."""

    index: pd.DatetimeIndex
    values: np.ndarray
    trend: np.ndarray
    seasonal: np.ndarray
    trend_strength: float
    seasonal_strength: float

    @property
    def remainder(self) -> np.ndarray:
        return self.values - self.trend - self.seasonal

    @property
    def frame(self) -> pd.DataFrame:
        components = {"trend": self.trend, "season": self.seasonal, "remainder": self.remainder}
        return pd.DataFrame(components | {"seasonally_adjusted": self.values - self.seasonal}, self.index)


def decompose_column(data: Dataset, series: TransformedColumn) -> Decomposition:
    values, period = series.compute_varying_values(data), data.frequency.seasonal_period
    if period == 1:
        message = f"{str(data.frequency).capitalize()} data has no seasonal period. The time plot shows its trend."
        raise Error(message, code="no_seasonality")
    if (count := int(np.isfinite(values).sum())) <= 2 * period:
        message = f"STL requires more than two seasonal periods ({2 * period:,} values), and {series} has {count:,}."
        raise Error(message, code="too_few_periods")
    trend, seasonal = decompose_stl(values, period)
    return Decomposition(
        data.get_index(len(values)), values, trend, seasonal, *compute_strengths(values, trend, seasonal)
    )
