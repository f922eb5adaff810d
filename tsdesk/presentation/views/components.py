"""Charts and the table of a model's components."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsdesk.analysis.components import Components, ModelComponent
from tsdesk.data.frequency import Frequency
from tsdesk.presentation.chart_spec import Axis, Chart, Colour, Layer, Line, ReferenceLine
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.text.components import (
    COMPONENT_DESCRIPTIONS,
    describe_component_scale,
    describe_seasonal_adjustment,
)

_ZERO_LINE = ReferenceLine(0.0, colour="muted", dashed=False)
_MAX_LEGIBLE_CYCLES, _VISIBLE_CYCLE_COUNT = 80, 15


def build_component_charts(components: Components, frequency: Frequency) -> list[Chart]:
    """Return a chart of the response with its trend, then one for each other component."""
    trend, *other_parts = components.parts
    actual, level = components.response_values, components.transform.invert_values(trend.values)
    name = "trend" if np.nanmax(level) > np.nanmin(level) else "level"
    layers = (
        *_build_lines(components, actual, components.response, "muted"),
        *_build_lines(components, level, name.title(), 0),
    )
    charts = [
        _build_chart(
            components, frequency, f"{components.response} and its {name}", layers, describe_component_scale(components)
        )
    ]
    for colour, part in enumerate(other_parts, 1):
        lines = _build_lines(components, _convert_effect(components, part), part.name, colour, in_legend=False)
        title = part.name + (", %" if _is_multiplicative(components) else "")
        chart = _build_chart(components, frequency, title, (_ZERO_LINE, *lines), COMPONENT_DESCRIPTIONS[part.kind])
        charts.append(replace(chart, initial_x_limits=_get_initial_view(components, [part])))
    return charts


def build_effects_chart(components: Components, frequency: Frequency) -> Chart:
    """Return a chart of all components except the trend on one axis."""
    layers: list[Layer] = [_ZERO_LINE]
    for colour, part in reversed(list(enumerate(components.parts[1:], 1))):
        layers += _build_lines(
            components, _convert_effect(components, part), part.name, "muted" if part.kind == "error" else colour
        )
    title = (
        f"What each part adds to the trend of {components.response}{', %' if _is_multiplicative(components) else ''}"
    )
    chart = _build_chart(components, frequency, title, tuple(layers), describe_component_scale(components))
    return replace(chart, initial_x_limits=_get_initial_view(components, components.parts))


def build_adjusted_chart(components: Components, frequency: Frequency) -> Chart:
    actual = _build_lines(components, components.response_values, components.response, "muted")
    adjusted = _build_lines(components, components.seasonally_adjusted, "Seasonally adjusted", 0)
    caption = describe_seasonal_adjustment(components)
    return _build_chart(
        components, frequency, f"{components.response}, seasonally adjusted", (*actual, *adjusted), caption
    )


def build_components_table(components: Components, frequency: Frequency, first_row: int = 0) -> Table:
    """Return the table from `first_row` on, with the forecast rows bold."""
    transform, row_slice = components.transform, slice(first_row, None)
    columns = [
        TableColumn("Period", components.index[row_slice], "period", frequency=frequency),
        TableColumn(components.response, components.response_values[row_slice], "number"),
        TableColumn("Trend", components.parts[0].values[row_slice], "number"),
        *(
            TableColumn(part.name, part.values[row_slice], "number", help=COMPONENT_DESCRIPTIONS[part.kind])
            for part in components.parts[1:]
        ),
    ]
    caption = f"The parts add up to {components.response}. Forecasts are bold."
    if not np.array_equal(transform.transform_values([1.0, 2.0]), [1.0, 2.0]):
        columns.append(TableColumn("Total", components.total[row_slice], "number", help="The response, transformed"))
        caption = "The parts are on the transformed scale, where they add up to the total. Forecasts are bold."
    if components.has_seasonality:
        columns.append(TableColumn("Seasonally adjusted", components.seasonally_adjusted[row_slice], "number"))
    forecast_rows = frozenset(
        range(max(components.history_row_count - first_row, 0), len(components.total) - first_row)
    )
    return Table("Components", tuple(columns), caption, forecast_rows)


def find_latest_cycles_range(times: np.ndarray, season: np.ndarray) -> tuple[np.datetime64, np.datetime64] | None:
    """Return the x range of the latest cycles, or None if `season` has few enough to be legible in full."""
    upcrossing_indices = np.flatnonzero((season[1:] > 0) & (season[:-1] <= 0))
    return (
        (times[upcrossing_indices[-_VISIBLE_CYCLE_COUNT]], times[-1])
        if len(upcrossing_indices) > _MAX_LEGIBLE_CYCLES
        else None
    )


def _get_initial_view(
    components: Components, parts: Sequence[ModelComponent]
) -> tuple[np.datetime64, np.datetime64] | None:
    history_times = components.local_times[: components.history_row_count]
    views = [
        find_latest_cycles_range(history_times, part.values[: components.history_row_count])
        for part in parts
        if part.kind == "season"
    ]
    starts = [view[0] for view in views if view]
    return (max(starts), components.local_times[-1]) if starts else None


def _is_multiplicative(components: Components) -> bool:
    return components.transform.lam == 0


def _convert_effect(components: Components, part: ModelComponent) -> np.ndarray:
    transform = components.transform
    if _is_multiplicative(components):
        return 100 * np.expm1(np.minimum(part.values / transform.gain, 700))
    return part.values / transform.scale if transform.is_linear else part.values


def _build_lines(
    components: Components, values: np.ndarray, label: str, colour: Colour, in_legend: bool = True
) -> list[Line]:
    times, row_count = components.local_times, components.history_row_count
    lines = [Line(times[:row_count], values[:row_count], label=label, colour=colour, in_legend=in_legend)]
    if len(values) > row_count:
        forecast_slice = slice(row_count - 1, None)
        lines.append(
            Line(
                times[forecast_slice], values[forecast_slice], label=label, colour=colour, in_legend=False, dashed=True
            )
        )
    return lines


def _build_chart(
    components: Components, frequency: Frequency, title: str, layers: tuple[Layer, ...], caption: str
) -> Chart:
    if len(components.total) > components.history_row_count:
        layers = (
            ReferenceLine(components.local_times[components.history_row_count - 1], vertical=True, colour="muted"),
            *layers,
        )
    return Chart(title, Axis(frequency=frequency), Axis(), layers, caption)
