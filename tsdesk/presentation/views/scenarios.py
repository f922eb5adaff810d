"""Charts and tables of scenario inputs, comparisons and totals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsdesk.forecasting.aggregation import PointForecastKind
from tsdesk.forecasting.comparison import ScenarioComparison, ScenarioDifference, Waterfall
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import format_count, format_number
from tsdesk.presentation.chart_spec import Axis, Bars, Chart, Colour, Layer, Line, Points, ReferenceLine
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.text.scenarios import describe_column_source, describe_extrapolation
from tsdesk.presentation.views.forecast import (
    build_forecast_columns,
    compute_shared_decimals,
    compute_x_limits,
    get_response_unit,
    to_local_times,
)

# More future points than this in the initial view would be too close together to drag.
_MAX_VISIBLE_POINTS = 24
_MAX_WATERFALL_BARS = 8


def build_assumptions_table(future: ScenarioInputs) -> Table:
    """Return the future values that the forecast reads, with each column's rule in the caption."""
    frame = future.frame.iloc[: max(future.required_step_counts.values(), default=0)]
    columns = [TableColumn("Period", frame.index, "period", frequency=future.fit.data.frequency)]
    for name, column_future in future.columns_by_name.items():
        values = frame[name].to_numpy() if column_future.history.is_numeric else frame[name].fillna("").to_numpy()
        source = describe_column_source(future, name)
        columns.append(
            TableColumn(
                name,
                values,
                "number" if column_future.history.is_numeric else "text",
                help=source,
                unit=column_future.history.unit,
            )
        )
    rules = " ".join(f"{name}: {describe_column_source(future, name)}." for name in future.columns_by_name)
    return Table(f"Future values in {future.name}", tuple(columns), f"{rules} {describe_extrapolation(future)}".strip())


def build_predictor_chart(column: str, futures: Sequence[ScenarioInputs], current_index: int = 0) -> Chart:
    """Return a numeric predictor's history and its future in each scenario. Points of `current_index` are draggable."""
    current_inputs = futures[current_index]
    history, step_count = current_inputs.columns_by_name[column].history, current_inputs.required_step_counts[column]
    x = to_local_times(current_inputs.index[:step_count])
    layers: list[Layer] = [ReferenceLine(limit, colour="muted") for limit in history.value_range if np.isfinite(limit)]
    layers.append(
        Line(to_local_times(history.data.get_index(history.row_count)), history.values, label="Actual", colour="ink")
    )
    layers += [
        Line(
            x,
            future.columns_by_name[column].values[:step_count],
            label=future.name,
            colour=index,
            in_legend=index != current_index,
        )
        for index, future in enumerate(futures)
    ]
    layers.append(
        Points(
            x,
            current_inputs.columns_by_name[column].values[:step_count],
            draggable=True,
            label=current_inputs.name,
            colour=current_index,
        )
    )
    future_count = min(step_count, _MAX_VISIBLE_POINTS)
    history_count = min(max(future_count, 8), history.row_count)
    return Chart(
        column,
        Axis(frequency=history.data.frequency),
        Axis(unit=history.unit),
        tuple(layers),
        "Drag a point to change it. The dashed lines mark the range of the history.",
        initial_x_limits=compute_x_limits(history.data, history.row_count, history_count, future_count),
    )


def build_scenario_comparison_table(comparison: ScenarioComparison) -> Table:
    base, level = comparison.base, f"{comparison.level:g}%"
    labels = [*base.fit.data.frequency.format_labels(base.index), "Total"]
    decimals, unit = compute_shared_decimals(comparison.values), get_response_unit(base.fit)
    columns = [TableColumn("Period", labels), TableColumn(base.name, comparison.values, "number", decimals, unit=unit)]
    for other in comparison.others:
        difference_decimals = min(compute_shared_decimals(other.change, other.low, other.high), decimals + 1)
        difference_label = f"{other.name} less {base.name}"
        columns += [
            TableColumn(other.name, other.values, "number", decimals, unit=unit),
            TableColumn("Difference", other.change, "number", difference_decimals, unit=unit, help=difference_label),
            TableColumn(
                f"{level} low",
                other.low,
                "number",
                difference_decimals,
                unit=unit,
                help=f"The low end of the interval for {difference_label}",
            ),
            TableColumn(
                f"{level} high",
                other.high,
                "number",
                difference_decimals,
                unit=unit,
                help=f"The high end of the interval for {difference_label}",
            ),
        ]
    caption = (
        f"{' '.join(_describe_difference(other, base.name, level) for other in comparison.others[:1])} Forecasts are "
        f"{comparison.point}s. A difference's interval leaves out what would happen alike under either scenario."
    )
    return Table(
        "Scenarios compared", tuple(columns), caption.strip(), frozenset({base.horizon}), has_period_labels=True
    )


def _describe_difference(difference: ScenarioDifference, base_name: str, level: str) -> str:
    change, low, high = (format_number(values[-1]) for values in (difference.change, difference.low, difference.high))
    return f"In total, {difference.name} less {base_name} is {change} ({level} interval {low} to {high})."


def build_waterfall_chart(waterfall: Waterfall) -> Chart:
    steps = sorted(waterfall.contributions.items(), key=lambda step: -abs(step[1]))
    if len(steps) > _MAX_WATERFALL_BARS:
        pooled_steps = steps[_MAX_WATERFALL_BARS - 1 :]
        steps[_MAX_WATERFALL_BARS - 1 :] = [
            (f"{len(pooled_steps)} others", sum(contribution for _, contribution in pooled_steps))
        ]
    contributions = np.array([contribution for _, contribution in steps])
    ends, x = np.cumsum(contributions), np.arange(len(steps) + 1.0)
    layers: list[Layer] = [ReferenceLine(0.0, dashed=False, colour="muted")]
    sides: tuple[tuple[str, Colour, np.ndarray], ...] = (
        ("Raises", "good", contributions >= 0),
        ("Lowers", "bad", contributions < 0),
    )
    layers += [
        Bars(x[:-1][mask], ends[mask], 0.6, (ends - contributions)[mask], label=label, colour=colour)
        for label, colour, mask in sides
        if mask.any()
    ]
    layers.append(Bars(x[-1:], np.array([contributions.sum()]), 0.6, label="Net", colour="muted"))
    connector_x = np.column_stack((x[:-1] + 0.3, x[1:] - 0.3, x[1:])).ravel()
    layers.append(Line(connector_x, np.column_stack((ends, ends, ends * np.nan)).ravel(), colour="muted"))
    change = (
        f"goes from {format_number(waterfall.start)} to {format_number(waterfall.end)}"
        if steps
        else "is the same in both"
    )
    return Chart(
        f"{waterfall.other_name} less {waterfall.base_name}, by predictor",
        Axis(categories=(*(name for name, _ in steps), "Net")),
        Axis(f"Change in total {waterfall.response}"),
        tuple(layers),
        f"The mean total over the horizon {change}.",
    )


def build_totals_table(
    future: ScenarioInputs,
    totals: pd.DataFrame,
    levels: Sequence[float],
    point: PointForecastKind = "mean",
    target: float | None = None,
    include_uncertainty_sources: bool = True,
) -> Table:
    """Return the table of `totals`, the result of `compute_totals` for `levels` and `target`."""
    actual_counts, forecast_counts, missing_counts = (
        totals[f"{kind}_periods"].to_numpy() for kind in ("actual", "forecast", "missing")
    )
    points = ({"actual": "Actual so far"} if actual_counts.any() else {}) | {point: f"Total ({point})"}
    values = totals.assign(actual=totals["actual"].where(actual_counts > 0))
    columns = [
        TableColumn("Period", list(totals.index)),
        *build_forecast_columns(values, levels, points, get_response_unit(future.fit)),
    ]
    if target is not None:
        help_text = f"The chance that the total is at least {format_number(target, 8)}"
        columns.append(TableColumn("Chance", totals["chance"].to_numpy(), "percent", help=help_text))
    noun = future.fit.data.frequency.noun
    if missing_counts.any():
        counts = zip((actual_counts + forecast_counts).tolist(), missing_counts.tolist(), strict=True)
        coverage_labels = [
            f"{covered_count:,} of {format_count(covered_count + missing_count, noun)}" if missing_count else "All"
            for covered_count, missing_count in counts
        ]
        help_text = f"A total leaves out blank {noun}s and those past the horizon"
        columns.insert(1, TableColumn("Covers", coverage_labels, help=help_text))
    caption = f"Totals allow for the way that errors in neighbouring {noun}s move together."
    if include_uncertainty_sources:
        caption += f" {future.get_forecast().uncertainty_sources}"
    return Table(f"Total {future.fit.spec.response}", tuple(columns), caption, has_period_labels=True)
