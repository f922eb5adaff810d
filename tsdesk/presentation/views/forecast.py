"""The forecast as a chart and as a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.data.unit_types import Unit
from tsdesk.forecasting.aggregation import PointForecastKind
from tsdesk.formatting import compute_decimal_places, format_list
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import DEFAULT_LEVELS, Forecast
from tsdesk.presentation.chart_spec import Axis, Band, Chart, Layer, Line, Points
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.views.conditions import build_condition_layers

# With more forecasts than this, the intervals would overlap too much, so only the first forecast's are drawn.
_MAX_FAN_COUNT = 3
_MAX_MARKER_COUNT = 24


@dataclass(frozen=True, eq=False)
class PlottedForecast:
    """A forecast to plot, with the name of its scenario or model."""

    name: str
    fit: FittedModel
    forecast: Forecast
    colour: int = 0


def get_response_unit(fit: FittedModel) -> Unit:
    return fit.data.get_unit(fit.spec.response)


def to_local_times(index: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray(index.tz_localize(None).to_numpy())


def build_forecast_chart(
    entries: Sequence[PlottedForecast],
    levels: Sequence[float] = DEFAULT_LEVELS,
    point: PointForecastKind = "mean",
    include_fitted: bool = True,
    title: str = "",
) -> Chart:
    """Plot the forecasts of one response after its history. The first of `entries` is the primary one, drawn
    in bold.
    """
    fit, horizon = entries[0].fit, len(entries[0].forecast.index)
    fan_entries = entries[: 1 if len(entries) > _MAX_FAN_COUNT else None] if levels else ()
    layers: list[Layer] = [
        band
        for entry in reversed(fan_entries)
        for band in _build_interval_bands(entry, levels, len(fan_entries), len(entries) == 1)
    ]
    layers += [*_build_fitted_lines(entries), _build_actual_line(fit)] if include_fitted else [_build_actual_line(fit)]
    layers += build_condition_layers(fit)
    # Sorting by colour keeps the legend order stable, so the primary forecast is drawn a second time on top.
    sorted_entries = sorted(entries, key=lambda entry: entry.colour)
    layers += [_build_point_forecast_layer(entry, entries, point) for entry in sorted_entries]
    if sorted_entries[-1] is not entries[0]:
        layers.append(replace(_build_point_forecast_layer(entries[0], entries, point), in_legend=False))
    return Chart(
        title or f"Forecast of {fit.spec.response}",
        Axis(frequency=fit.data.frequency),
        Axis(fit.spec.response, unit=get_response_unit(fit)),
        tuple(layers),
        _format_caption(entries, fan_entries, levels, point),
        initial_x_limits=_compute_initial_x_limits(fit, horizon),
    )


def _build_point_forecast_layer(
    entry: PlottedForecast, entries: Sequence[PlottedForecast], point: PointForecastKind
) -> Line | Points:
    label = entry.name if len(entries) > 1 else f"{entry.name} ({point})"
    x, y = to_local_times(entry.forecast.index), getattr(entry.forecast, point)
    if len(x) == 1:
        return Points(x, y, large=True, label=label, colour=entry.colour)
    return Line(x, y, bold=entry is entries[0], markers=len(x) <= _MAX_MARKER_COUNT, label=label, colour=entry.colour)


def _compute_initial_x_limits(fit: FittedModel, horizon: int) -> tuple[np.datetime64, np.datetime64] | None:
    """Return x limits that crop a long history, so that the forecast stays legible, or None for a short one."""
    history_length = max(5 * horizon, 3 * fit.data.frequency.seasonal_period, 60)
    return (
        compute_x_limits(fit.data, fit.row_count, history_length, horizon)
        if fit.row_count > 2.5 * history_length
        else None
    )


def compute_x_limits(
    data: Dataset, row_count: int, history_length: int, horizon: int
) -> tuple[np.datetime64, np.datetime64]:
    """Return the x limits of the last `history_length` of `row_count` rows and the next `horizon` periods."""
    first, last = to_local_times(
        data.frequency.shift_period(data.start, np.array([row_count - history_length, row_count + horizon - 1]))
    )
    return first, last


@lru_cache(maxsize=8)
def _build_actual_line(fit: FittedModel) -> Line:
    return Line(to_local_times(fit.data.get_index(fit.row_count)), fit.actual, label="Actual", colour="ink")


def _build_fitted_lines(entries: Sequence[PlottedForecast]) -> list[Line]:
    entries_by_model = {entry.fit: entry for entry in entries}
    if len(entries_by_model) == 1:
        return [Line(_build_actual_line(entries[0].fit).x, entries[0].fit.fitted, label="Fitted", colour="muted")]
    return [
        Line(
            _build_actual_line(fit).x,
            fit.fitted,
            dashed=True,
            label=f"{entry.name}, fitted",
            colour=entry.colour,
            in_legend=False,
        )
        for fit, entry in entries_by_model.items()
    ]


def _build_interval_bands(
    entry: PlottedForecast, levels: Sequence[float], fan_count: int, is_only_forecast: bool
) -> list[Band]:
    x, bands = to_local_times(entry.forecast.index), []
    for depth, level in enumerate(sorted(levels, reverse=True)):
        label = f"{level:g}% interval" if is_only_forecast else f"{entry.name}, {level:g}%"
        opacity = (0.14 + 0.12 * depth / len(levels)) / fan_count**0.5
        low, high = entry.forecast.compute_interval(level)
        bands.append(Band(x, low, high, opacity, label=label, colour=entry.colour, in_legend=is_only_forecast))
    return bands


def _format_caption(
    entries: Sequence[PlottedForecast],
    fan_entries: Sequence[PlottedForecast],
    levels: Sequence[float],
    point: PointForecastKind,
) -> str:
    sentences = []
    if len(entries) > 1:
        bands = f"; bands are {format_list(f'{level:g}%' for level in sorted(levels))} intervals" if fan_entries else ""
        sentences.append(f"Lines are {point}s{bands}{f' for {entries[0].name}' if len(fan_entries) == 1 else ''}.")
    names_by_description: dict[str, list[str]] = {}
    for entry in fan_entries:
        names_by_description.setdefault(entry.forecast.uncertainty_sources, []).append(entry.name)
    sentences += [
        f"{format_list(names)}: {text}" if len(names_by_description) > 1 else text
        for text, names in names_by_description.items()
    ]
    return " ".join(sentences)


def compute_shared_decimals(*columns: np.ndarray) -> int:
    """Return one number of decimal places for all `columns`, from their median nonzero magnitude."""
    magnitudes = np.abs(np.concatenate(columns))
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    return compute_decimal_places(float(np.median(magnitudes))) if len(magnitudes) else 0


def build_forecast_columns(
    frame: pd.DataFrame, levels: Sequence[float], point_labels: dict[str, str], unit: Unit = "number"
) -> list[TableColumn]:
    """Return the columns in `point_labels` (frame key to heading), then the bounds of each interval."""
    names = dict(point_labels)
    for level in levels:
        names |= {f"lo{level:g}": f"{level:g}% low", f"hi{level:g}": f"{level:g}% high"}
    decimal_places = compute_shared_decimals(*(frame[key].to_numpy() for key in names))
    return [
        TableColumn(name, frame[key].to_numpy(), "number", decimal_places, unit=unit) for key, name in names.items()
    ]


def build_forecast_table(
    forecast: Forecast,
    levels: Sequence[float] = DEFAULT_LEVELS,
    point: PointForecastKind = "mean",
    title: str = "Forecast",
    unit: Unit = "number",
) -> Table:
    """Include both the mean and the median if they differ, with `point` first."""
    frame = forecast.to_frame(levels)
    point_labels: dict[str, str] = {point: point.capitalize()}
    if not np.allclose(frame["mean"], frame["median"], rtol=1e-9, atol=0):
        point_labels |= {"mean": "Mean", "median": "Median"}
    period = TableColumn("Period", forecast.index, "period", frequency=forecast.frequency)
    return Table(
        title,
        (period, *build_forecast_columns(frame, levels, point_labels, unit)),
        forecast.uncertainty_sources if levels else "",
    )
