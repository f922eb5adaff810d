"""A named set of assumptions about the predictors' future."""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from tsdesk.data.frequency import Frequency

FillMethodName = Literal[
    "automatic",
    "calendar",
    "mean",
    "last",
    "last_year",
    "last_cycle",
    "drift",
    "arima",
    "constant",
    "ramp",
    "growth",
    "scenario",
    "blank",
]
# A number, a category, or None for a cleared cell.
PredictorValue = float | str | None


class FillRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a column is filled. "automatic" uses the data's future rows, then the rule selected from the history.

    `value` is the constant, the ramp's end, the growth in per cent, or the amount added to the scenario named `other`
    (in per cent if `percent`). A ramp lasts `periods`, from `start` or else from the last value. Growth is per period,
    or per year if `yearly`.
    """

    method: FillMethodName = "automatic"
    value: float | str = 0.0
    start: float | None = None
    periods: Annotated[int, msgspec.Meta(ge=1)] = 1
    yearly: bool = False
    other: str = ""
    percent: bool = False


class ManualValues(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One column's manually entered values, keyed by period start so that they stay aligned when rows are appended.

    They apply only at `frequency`: January's value is not the first quarter's.
    """

    column: str
    frequency: str
    seconds: tuple[int, ...]
    values: tuple[PredictorValue, ...]

    def __post_init__(self) -> None:
        if len(self.seconds) != len(self.values):
            raise ValueError("seconds and values must have the same length")


class Scenario(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Manual values override their column's rule. A column with no rule is filled automatically.

    The project assigns `id`, which survives a rename and is never reused.
    """

    name: str
    rules: tuple[tuple[str, FillRule], ...] = ()
    typed: tuple[ManualValues, ...] = ()
    id: int = 0

    def get_rule(self, column: str) -> FillRule:
        return dict(self.rules).get(column, FillRule())

    def get_manual_values(self, column: str, frequency: Frequency) -> ManualValues | None:
        return next(
            (
                manual_values
                for manual_values in self.typed
                if (manual_values.column, manual_values.frequency) == (column, str(frequency))
            ),
            None,
        )

    def get_cells(self, column: str, frequency: Frequency) -> dict[int, PredictorValue]:
        """Return the column's manual values by the keys of `get_period_keys`."""
        manual_values = self.get_manual_values(column, frequency)
        return dict(zip(manual_values.seconds, manual_values.values, strict=True)) if manual_values else {}

    def replace_cells(self, column: str, frequency: Frequency, cells: Mapping[int, PredictorValue]) -> Scenario:
        """Return a copy in which `cells` are all of the column's manual values."""
        if cells == self.get_cells(column, frequency):
            return self
        previous_entry = self.get_manual_values(column, frequency)
        other_entries = tuple(entry for entry in self.typed if entry is not previous_entry)
        new_entries = (ManualValues(column, str(frequency), tuple(cells), tuple(cells.values())),) if cells else ()
        return replace(self, typed=other_entries + new_entries)

    def replace_rule(self, column: str, rule: FillRule) -> Scenario:
        """Return a copy in which `rule` fills the whole column, and the column has no manual values."""
        rules = dict(self.rules) | {column: rule}
        return replace(
            self,
            rules=tuple((name, column_rule) for name, column_rule in rules.items() if column_rule != FillRule()),
            typed=tuple(entry for entry in self.typed if entry.column != column),
        )


def get_period_keys(index: pd.DatetimeIndex) -> np.ndarray:
    """Return each period's start in seconds since 1970."""
    return np.asarray(index.values.astype("M8[s]").astype(np.int64))
