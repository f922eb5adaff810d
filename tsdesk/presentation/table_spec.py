"""Tables as data: unrounded values and their display format, shared by the window and every report format."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tsdesk import formatting
from tsdesk.data.frequency import Frequency
from tsdesk.data.unit_types import Unit
from tsdesk.data.units import format_value


@dataclass(frozen=True, eq=False)
class TableColumn:
    """Values are text, numbers (NaN is an empty cell), or timestamps of the given frequency.

    A "number" column has `decimals` decimal places, by default chosen from its largest value. A "varied" column
    shows each value to four significant digits. A "percent" column holds fractions: 0.5 is shown as 50%.
    `unit` is that of the data column that a "number" or "varied" column derives from.
    """

    name: str
    values: Sequence[Any] | np.ndarray
    kind: Literal["text", "number", "varied", "p", "percent", "period"] = "text"
    decimals: int | None = None
    frequency: Frequency | None = None
    help: str = ""
    unit: Unit = "number"

    @property
    def is_numeric(self) -> bool:
        return self.kind not in ("text", "period")

    @cached_property
    def decimal_places(self) -> int:
        """The decimal places of a "number" or "percent" column."""
        if self.decimals is not None:
            return self.decimals
        if self.kind == "percent":
            return 1
        magnitudes = np.abs(np.asarray(self.values, dtype=float))
        return formatting.compute_decimal_places(magnitudes[np.isfinite(magnitudes)].max(initial=0.0))

    @cached_property
    def has_negatives(self) -> bool:
        return bool((np.asarray(self.values, dtype=float) < 0).any())

    def format_cell(self, row_index: int) -> str:
        value = self.values[row_index]
        if self.frequency is not None:
            return self.frequency.format_label(value)
        if not self.is_numeric:
            return str(value)
        if not math.isfinite(value):
            return ""
        match self.kind:
            case "varied":
                return format_value(value, self.unit)
            case "p":
                return formatting.format_p_value(value)
            case "percent":
                return formatting.format_percent(value, self.decimal_places)
            case _:
                return format_value(value, self.unit, self.decimal_places)


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    columns: tuple[TableColumn, ...]
    caption: str = ""
    bold_rows: frozenset[int] = frozenset()
    # Whether the first column, though of kind "text", names periods.
    has_period_labels: bool = False

    @property
    def has_period_rows(self) -> bool:
        return self.has_period_labels or self.columns[0].kind == "period"

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def format_rows(self) -> list[list[str]]:
        return [[column.format_cell(row_index) for column in self.columns] for row_index in range(len(self))]
