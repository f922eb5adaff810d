"""A data column with an optional log transform and differences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.formula.column_expressions import format_row_labels
from tsdesk.stats.arrays import has_variation, shift_series

MIN_OBSERVATIONS = 4


def get_numeric_columns(data: Dataset) -> list[str]:
    return [str(name) for name, dtype in data.frame.dtypes.items() if not isinstance(dtype, pd.CategoricalDtype)]


def get_categorical_columns(data: Dataset) -> list[str]:
    return [str(name) for name, dtype in data.frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]


@dataclass(frozen=True)
class TransformedColumn:
    """The `log` is applied first, then the `seasonal` difference, then the ordinary `differences`."""

    column: str
    log: bool = False
    differences: int = 0
    seasonal: bool = False

    def __post_init__(self) -> None:
        if self.differences not in (0, 1, 2):
            raise Error(f"differences={self.differences!r} must be 0, 1 or 2.", code="invalid_differences")

    def __str__(self) -> str:
        name = f"log({self.column})" if self.log else self.column
        kinds = ["seasonal"] * self.seasonal + [("first", "second")[self.differences - 1]] * (self.differences > 0)
        return f"{name}, {' and '.join(kinds)} difference" if kinds else name

    def compute_values(self, data: Dataset) -> np.ndarray:
        """Return one value per row of `data`, with NaN where it is missing."""
        if self.column not in (numeric_columns := get_numeric_columns(data)):
            message = (
                f"The data has no numeric column named {self.column}. Use "
                f"{format_list(numeric_columns, conjunction='or')}."
            )
            raise Error(message, code="unknown_column")
        values = data.frame[self.column].to_numpy()
        if self.log:
            if len(invalid_rows := np.flatnonzero(values <= 0)):
                dates = format_row_labels(data, invalid_rows)
                message = f"{self.column} is zero or negative in {dates}, so its log is undefined. Turn the log off."
                raise Error(message, code="nonpositive_values")
            values = np.log(values)
        if self.seasonal and data.frequency.seasonal_period == 1:
            message = f"{str(data.frequency).capitalize()} data has no seasonal period. Use a first difference."
            raise Error(message, code="no_seasonality")
        for lag in [data.frequency.seasonal_period] * self.seasonal + [1] * self.differences:
            values = values - shift_series(values, lag)
        return np.asarray(values)

    def compute_varying_values(self, data: Dataset) -> np.ndarray:
        """Return the values, or raise Error if they are too few or constant."""
        values = self.compute_values(data)
        if (count := int(np.isfinite(values).sum())) < MIN_OBSERVATIONS:
            message = f"{self} has only {count} of the {MIN_OBSERVATIONS} required observations."
            raise Error(message, code="too_few_observations")
        levels = TransformedColumn(self.column, self.log).compute_values(data)
        if not has_variation(values, np.nanmax(np.abs(levels)) / 100):
            raise Error(f"{self} is constant, so it has no pattern to show.", code="constant_series")
        return values
