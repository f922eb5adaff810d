"""One predictor's history, with the statistics that the fill rules use."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.data.unit_types import Unit
from tsdesk.forecasting.calendar_predictors import DateCycle, WeeklyPattern, detect_calendar_pattern
from tsdesk.forecasting.fill_rules import select_default_rule
from tsdesk.forecasting.scenario import FillRule, PredictorValue
from tsdesk.formula.name_matching import match_level


@dataclass(frozen=True)
class PredictorHistory:
    """The first `row_count` rows of a column. Numbers are floats, NaN if missing; categories are strings or None.

    `is_constrained` is true if the model reads the column as a factor, or it is collinear with other columns.
    """

    data: Dataset
    column: str
    row_count: int
    is_constrained: bool = False

    @cached_property
    def is_numeric(self) -> bool:
        return not isinstance(self.data.frame[self.column].dtype, pd.CategoricalDtype)

    @cached_property
    def column_dataset(self) -> Dataset:
        """This column's history alone: a cache key that no other column or later row affects."""
        return self.data.replace_frame(self.data.frame[[self.column]].iloc[: self.row_count])

    @property
    def unit(self) -> Unit:
        return self.data.get_unit(self.column)

    @cached_property
    def all_values(self) -> np.ndarray:
        """The history followed by the data's future rows."""
        series = self.data.frame[self.column]
        if self.is_numeric:
            return np.asarray(series, dtype=float)
        return np.array([*series.cat.categories, None], dtype=object)[series.cat.codes.to_numpy()]

    @property
    def values(self) -> np.ndarray:
        return self.all_values[: self.row_count]

    @cached_property
    def observed_indices(self) -> np.ndarray:
        """The indices of the rows that are not missing."""
        return np.flatnonzero(pd.notna(self.values))

    @cached_property
    def factorization(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's index into the sorted distinct values (-1 if missing), and those values."""
        codes, distinct_values = pd.factorize(self.values, sort=True)
        return codes, distinct_values

    @cached_property
    def levels(self) -> tuple[str, ...]:
        """The categories that occur in the history."""
        return () if self.is_numeric else tuple(self.factorization[1])

    @property
    def projection_floor(self) -> float:
        """The minimum of a projection. It is positive for a positive history, because the model may take its log."""
        return self.value_range[0] / 10 if self.value_range[0] >= 0 else -math.inf

    def clip_projection(self, values: np.ndarray) -> np.ndarray:
        """Keep projected `values` non-negative if the history is."""
        return np.maximum(values, self.projection_floor)

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The minimum and maximum."""
        observed_values = self.values[self.observed_indices]
        return (
            (float(observed_values.min()), float(observed_values.max()))
            if len(observed_values)
            else (math.nan, math.nan)
        )

    @property
    def last_value(self) -> PredictorValue:
        return self.coerce_value(self.values[self.observed_indices[-1]]) if len(self.observed_indices) else None

    @cached_property
    def modal_value(self) -> PredictorValue:
        codes, distinct_values = self.factorization
        return (
            self.coerce_value(distinct_values[np.bincount(codes[codes >= 0]).argmax()])
            if len(distinct_values)
            else None
        )

    @cached_property
    def calendar(self) -> DateCycle | WeeklyPattern | None:
        return detect_calendar_pattern(self)

    @cached_property
    def default_rule(self) -> FillRule:
        return select_default_rule(self)

    def get_future_index(self, horizon: int) -> pd.DatetimeIndex:
        return self.data.get_periods(self.row_count, self.row_count + horizon)

    def repeat_value(self, value: PredictorValue, count: int) -> np.ndarray:
        """Return an array of `count` copies of `value`, with this column's dtype."""
        return np.full(count, self.coerce_value(value), dtype=float if self.is_numeric else object)

    def coerce_value(self, raw_value: Any) -> PredictorValue:
        """Convert `raw_value` to this column's type, number or category. Return None if that is not possible."""
        if pd.isna(raw_value):
            return None
        if isinstance(raw_value, bool | np.bool_):
            raw_value = float(raw_value) if self.is_numeric else str(raw_value).upper()
        if self.is_numeric:
            number = float(pd.to_numeric(raw_value, errors="coerce") if isinstance(raw_value, str) else raw_value)
            return number if math.isfinite(number) else None
        text = raw_value if isinstance(raw_value, str) else f"{raw_value:.15g}"
        return match_level(text, self.levels) or text.strip() or None
