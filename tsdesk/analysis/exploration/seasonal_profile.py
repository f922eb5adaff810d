"""A column tabulated by cycle and season, for seasonal and subseries plots.

A seasonality is "day", "week" or "year". A cycle is one such day, week or year, and a season is a position within it.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import YEARLY, Frequency
from tsdesk.errors import Error
from tsdesk.formula.column_expressions import EvaluationContext
from tsdesk.formula.rewrite import build_term_call
from tsdesk.formula.terms.seasons import build_season_levels

_MAX_CYCLES = 60
_HOUR_SECONDS, _DAY_SECONDS = 3600, 86_400


@dataclass(frozen=True, eq=False)
class SeasonalProfile:
    """The arrays have one column per season, and each cell is the mean of its rows of the data.

    `recent_cycles` has a row for each of `cycle_labels`. `binned_cycles` covers all cycles, averaging consecutive ones
    if there are many. `deciles` holds the first and ninth deciles over all cycles.
    """

    seasonality: str
    season_labels: tuple[str, ...]
    cycle_count: int
    cycle_labels: tuple[str, ...]
    recent_cycles: np.ndarray
    binned_cycles: np.ndarray
    means: np.ndarray
    deciles: np.ndarray

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.recent_cycles, pd.Index(self.cycle_labels, name=self.seasonality), self.season_labels)


def get_seasonalities(frequency: Frequency) -> list[str]:
    """Return the seasonalities that `frequency` can resolve, the default first."""
    return [name for name in ("day", "week", "year") if frequency.seasonal_periods.get(name, 0) >= 2]


def assign_seasons(data: Dataset, seasonality: str, coarse: bool) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return each row's season index, and the seasons' labels. `coarse` seasons are hours, days or months."""
    if seasonality not in get_seasonalities(data.frequency):
        message = f"{str(data.frequency).capitalize()} data has no seasons within the {seasonality}."
        raise Error(message, code="no_seasonality")
    call = build_term_call("season", period=seasonality, by=_get_season_unit(data.frequency, seasonality, coarse))
    expression, labels = build_season_levels(call, data.frequency)
    row_count = len(data.frame)
    return expression.evaluate_rows(EvaluationContext(data, row_count), 0, row_count).astype(int), labels


def compute_seasonal_profile(
    data: Dataset, series: TransformedColumn, seasonality: str | None = None, coarse: bool = False
) -> SeasonalProfile:
    values = series.compute_values(data)
    seasonality = seasonality or next(iter(get_seasonalities(data.frequency)), "year")
    seasons, season_labels = assign_seasons(data, seasonality, coarse)
    if not len(rows := np.flatnonzero(np.isfinite(values))):
        raise Error(f"{series} has no observations.", code="too_few_observations")
    # The small decrease at the end of daylight saving time does not start a new cycle.
    cycles = np.cumsum(np.diff(seasons, prepend=seasons[0]) <= -len(season_labels) / 2)
    cycles = cycles[rows] - cycles[rows[0]]
    cell_means = pd.Series(values[rows]).groupby([cycles, seasons[rows]]).mean()
    table = cell_means.unstack().reindex(columns=range(len(season_labels)))
    recent = table.iloc[-_MAX_CYCLES:]
    # A cycle is labelled by its middle row, because a year's first week may start in December.
    midpoints = (np.searchsorted(cycles, recent.index) + np.searchsorted(cycles, recent.index, "right") - 1) // 2
    midpoint_times = pd.DatetimeIndex(data.frame.index[rows[midpoints]])
    if seasonality == "year" and (data.frequency.fiscal_marker or season_labels[0] == "P1"):
        fiscal_years = YEARLY.replace_calendar(data.frequency.calendar)
        cycle_labels = tuple(fiscal_years.format_labels(fiscal_years.convert_index(midpoint_times, data.frequency)))
    else:
        cycle_labels = _label_cycles(midpoint_times, seasonality)
    return SeasonalProfile(
        seasonality=seasonality,
        season_labels=season_labels,
        cycle_count=len(table),
        cycle_labels=cycle_labels,
        recent_cycles=recent.to_numpy(),
        binned_cycles=table.groupby(np.arange(len(table)) // math.ceil(len(table) / _MAX_CYCLES)).mean().to_numpy(),
        means=table.mean().to_numpy(),
        deciles=table.quantile([0.1, 0.9]).to_numpy(),
    )


def _get_season_unit(frequency: Frequency, seasonality: str, coarse: bool) -> str | None:
    """Return the `by` argument of season(). None gives one season per period of the data."""
    seconds = frequency.seconds
    if frequency.unit == "month":
        return None
    if seasonality == "year":
        return "month" if coarse or seconds > 7 * _DAY_SECONDS else "day" if seconds <= _DAY_SECONDS else "week"
    if seasonality == "week" and coarse:
        return "day" if seconds < _DAY_SECONDS else None
    return "hour" if seconds < (_HOUR_SECONDS if coarse or seasonality == "week" else 300) else None


def _label_cycles(times: pd.DatetimeIndex, seasonality: str) -> tuple[str, ...]:
    if seasonality == "year":
        return tuple(map(str, times.year))
    frequency = Frequency("day", 7 if seasonality == "week" else 1)
    return tuple(
        "Week of " * (seasonality == "week") + label for label in frequency.format_labels(frequency.floor_times(times))
    )
