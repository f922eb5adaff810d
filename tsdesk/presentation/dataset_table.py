"""A dataset as a table spec, for the data panel and the import preview."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.data.unit_types import Unit
from tsdesk.formatting import format_count
from tsdesk.presentation.table_spec import Table, TableColumn

# Later columns get the default decimal places, so that a wide table appears without delay.
_MAX_SAMPLED_COLUMNS = 200


def describe_dataset(data: Dataset) -> str:
    return f"{format_count(len(data.frame), data.frequency.noun)}, {data.span}"


class _CategoryLabels(Sequence[str]):
    """The labels of a categorical column, looked up lazily by row."""

    def __init__(self, values: pd.Categorical) -> None:
        self._codes, self._levels = values.codes, values.categories

    def __len__(self) -> int:
        return len(self._codes)

    def __getitem__(self, row: Any) -> Any:
        return "" if self._codes[row] < 0 else self._levels[self._codes[row]]


def build_dataset_table(data: Dataset) -> Table:
    frame = data.frame
    columns = [TableColumn(str(frame.index.name), frame.index, "period", frequency=data.frequency)]
    for name, values in frame.items():
        if values.dtype.kind == "f":
            unit, is_sampled = data.get_unit(name), len(columns) < _MAX_SAMPLED_COLUMNS
            decimal_places = _infer_decimal_places(values.to_numpy(), unit) if is_sampled else None
            columns.append(TableColumn(name, values.to_numpy(), "number", decimal_places, unit=unit))
        else:
            columns.append(TableColumn(name, _CategoryLabels(values.array)))
    return Table("Data", tuple(columns))


def _infer_decimal_places(values: np.ndarray, unit: Unit) -> int:
    """Return the fewest decimal places that show a sample of `values` exactly, up to about 5 significant digits."""
    sample = values[:: len(values) // 300 + 1]
    sample = np.abs(sample[np.isfinite(sample)])
    if unit == "hours":
        return 4 if (np.rint(sample * 3600) % 60).any() else 2
    max_decimal_places = int(np.clip(5 - np.log10(sample.max(initial=0) or 1), 2, 12))
    scaled = sample * 10.0 ** np.arange(max_decimal_places)[:, None]
    return int(np.argmax([*(np.abs(scaled - np.rint(scaled)) <= 1e-9 * scaled).all(axis=1), True]))
