"""The results of a batch. A failed series is a result like any other."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tsdesk.errors import Error, Failure
from tsdesk.evaluation.metrics import MEASURES


@dataclass(frozen=True, eq=False)
class SeriesResult:
    """`spec` reproduces the model. A failed series has no forecast, and its warning gives the cause.

    `start` and `total` summarize the forecast, so that an overview of thousands of series reads no frame.
    """

    key: tuple[str, ...]
    label: str = ""
    spec: str = ""
    forecast: pd.DataFrame | None = None
    accuracy: Mapping[str, float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    start: pd.Timestamp | None = None
    total: float = np.nan

    @classmethod
    def from_failure(cls, key: tuple[str, ...], failure: Failure) -> SeriesResult:
        return cls(key, "Stopped" if failure.is_interrupted else "Failed", warnings=(failure.message,))


@dataclass(frozen=True, eq=False)
class BatchResult:
    """`results` holds the finished series, out of `series_count`."""

    key_names: tuple[str, ...]
    results: tuple[SeriesResult, ...]
    series_count: int
    is_interrupted: bool

    @property
    def is_pending(self) -> bool:
        return len(self.results) < self.series_count

    def __repr__(self) -> str:
        return repr(self.overview)

    @cached_property
    def warnings(self) -> list[str]:
        """The warning text of each series, including whether it ends before the others."""
        starts = Counter(result.start for result in self.results if result.start is not None)
        common_start = max(starts, key=starts.__getitem__, default=None)
        early_end_warning = "It ends before the other series."
        early_end_flags = (result.start is not None and result.start < common_start for result in self.results)
        return [
            " ".join([early_end_warning] * ends_early + [*result.warnings])
            for result, ends_early in zip(self.results, early_end_flags, strict=True)
        ]

    @cached_property
    def overview(self) -> pd.DataFrame:
        """One row a series: its model, its accuracy on a hold-out, and its warnings."""
        rows = [
            (result.label, result.spec, *(result.accuracy.get(name, np.nan) for name in MEASURES), warnings)
            for result, warnings in zip(self.results, self.warnings, strict=True)
        ]
        index = pd.MultiIndex.from_tuples([result.key for result in self.results], names=self.key_names)
        return pd.DataFrame(rows, index, columns=["model", "spec", *MEASURES, "warnings"])

    @cached_property
    def frame(self) -> pd.DataFrame:
        """All the forecasts, by key and period."""
        forecasts = {result.key: result.forecast for result in self.results if result.forecast is not None}
        if not forecasts:
            raise Error(f"No series could be forecast. {next(iter(self.warnings), '')}")
        return pd.concat(forecasts, names=self.key_names)
