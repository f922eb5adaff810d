"""A backtest's tables and charts."""

from collections.abc import Sequence

import numpy as np

from tsdesk.evaluation.backtest import Backtest
from tsdesk.evaluation.metrics import MEASURES, format_coverage_name
from tsdesk.evaluation.rolling_origin import FIRST_LIMIT_INDEX
from tsdesk.presentation.chart_spec import Axis, Band, Chart, Layer, Line, Points, ReferenceLine
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.text.backtest import (
    COVERAGE_DESCRIPTION,
    MEASURE_DESCRIPTIONS,
    describe_backtest,
    describe_mode,
    describe_unscored,
)

_MAX_LINE_COUNT = 48
_MAX_MARKER_COUNT = 30


def get_measure_headings(levels: Sequence[float]) -> dict[str, str]:
    """Return the heading of each measure, by its name in a backtest's frame."""
    return {name: name for name in MEASURES} | {format_coverage_name(level): f"In {level:g}%" for level in levels}


def build_measure_column(name: str, heading: str, values: Sequence[float] | np.ndarray) -> TableColumn:
    values = np.asarray(values, dtype=float)
    if name not in MEASURES:
        return TableColumn(heading, values, "percent", 0, help=COVERAGE_DESCRIPTION)
    if name == "MAPE":
        return TableColumn(heading, values / 100, "percent", help=MEASURE_DESCRIPTIONS[name])
    return TableColumn(
        heading, values, "number", 3 if name in ("MASE", "RMSSE") else None, help=MEASURE_DESCRIPTIONS[name]
    )


def build_accuracy_table(backtest: Backtest, include_notes: bool = True) -> Table:
    """Return one row per model, lowest RMSE first. With projected predictors, add the other mode's RMSE."""
    names = backtest.ranked_names
    columns = [TableColumn("Model", names)]
    for measure, heading in get_measure_headings(backtest.levels).items():
        columns.append(build_measure_column(measure, heading, [backtest.get_accuracy(name)[measure] for name in names]))
        if measure == "RMSE" and backtest.projected_predictors:
            counterpart_rmse = [backtest.counterpart.get_accuracy(name)[measure] for name in names]
            columns.append(
                build_measure_column(measure, f"RMSE {describe_mode(backtest.counterpart)}", counterpart_rmse)
            )
    if include_notes and any(notes := [describe_unscored(backtest, name) for name in names]):
        columns.append(TableColumn("Note", notes))
    bold_rows = frozenset([0] if names and backtest.is_scored(names[0]) else [])
    return Table(_format_title("Backtest accuracy", backtest), tuple(columns), describe_backtest(backtest), bold_rows)


def build_horizon_table(backtest: Backtest, name: str) -> Table:
    measures = backtest.compute_measures(name, "step")
    columns = [
        build_measure_column(measure, heading, measures[measure])
        for measure, heading in get_measure_headings(backtest.levels).items()
    ]
    steps = TableColumn(_format_step_heading(backtest), np.arange(1.0, backtest.split.horizon + 1), "number", 0)
    title = _format_title(f"{name}: accuracy by horizon", backtest)
    return Table(title, (steps, *columns), describe_unscored(backtest, name))


def build_horizon_chart(backtest: Backtest, names: Sequence[str], measure: str = "RMSE") -> Chart:
    """Plot `measure` against the forecast step, with the first of `names` in bold."""
    steps, heading = np.arange(1.0, backtest.split.horizon + 1), get_measure_headings(backtest.levels)[measure]
    scale = 1 if measure in MEASURES else 100
    layers: list[Layer] = [
        Line(
            steps,
            scale * backtest.compute_measures(name, "step")[measure],
            label=name,
            colour=index,
            bold=not index,
            markers=len(steps) <= _MAX_MARKER_COUNT,
        )
        for index, name in enumerate(names)
    ]
    layers += [
        ReferenceLine(level, colour="muted") for level in backtest.levels if format_coverage_name(level) == measure
    ]
    unit = " (%)" if measure == "MAPE" or scale > 1 else ""
    title = _format_title(f"{heading} by horizon", backtest)
    return Chart(title, Axis(_format_step_heading(backtest)), Axis(heading + unit), tuple(layers))


def build_past_forecasts_chart(backtest: Backtest, names: Sequence[str]) -> Chart:
    """Plot each origin's forecasts over the actual values. For a hold-out, add the first model's intervals."""
    split, y = backtest.split, backtest.data.frame[backtest.response].to_numpy()
    stop = split.origins[-1] + split.horizon
    times = backtest.data.get_local_times(stop).to_numpy()
    max_origin_count = _MAX_LINE_COUNT // max(len(names), 1)
    origin_indices = np.unique(np.linspace(0, len(split.origins) - 1, max_origin_count).round().astype(int))
    origins = np.array(split.origins)[origin_indices]
    layers: list[Layer] = []
    if len(origins) == 1 and names:
        limits = backtest.get_forecasts(names[0])[0, FIRST_LIMIT_INDEX:].reshape(-1, 2, split.horizon)
        for level, (lower, upper) in zip(backtest.levels, limits, strict=True):
            layers.append(
                Band(times[origins[0] :], lower, upper, opacity=0.1 + (100 - level) / 150, label=f"{level:g}% interval")
            )
    layers.append(Line(times, y[:stop], label="Actual", colour="ink", bold=len(origins) > 1))
    for index, name in enumerate(names):
        points = backtest.get_point_forecasts(name)[origin_indices]
        if split.horizon == 1:
            layers.append(Points(times[origins], points[:, 0], label=name, colour=index))
            continue
        # Forecasts overlap, and a line's x values must increase, so each forecast is a separate line.
        for origin, forecast in zip(origins, points, strict=True):
            test_rows = slice(origin, origin + split.horizon)
            layers.append(Line(times[test_rows], forecast, label=name, colour=index, in_legend=origin == origins[0]))
    if len(origins) > 1 and split.horizon > 1 and names:
        first_steps = backtest.get_point_forecasts(names[0])[origin_indices, 0]
        layers.append(Points(times[origins], first_steps, label=names[0], in_legend=False))
    margin = max(stop - origins[0], 2 * split.horizon) // (1 if len(origins) == 1 else 3)
    is_sampled = len(origins) < len(split.origins)
    return Chart(
        _format_title("Past forecasts and what happened", backtest),
        Axis(frequency=backtest.data.frequency),
        Axis(backtest.response, unit=backtest.data.get_unit(backtest.response)),
        tuple(layers),
        f"{len(origins)} of the {len(split.origins):,} origins are drawn." if is_sampled else "",
        initial_x_limits=(times[max(origins[0] - margin, 0)], times[-1]),
    )


def _format_step_heading(backtest: Backtest) -> str:
    return f"{backtest.data.frequency.noun.capitalize()}s ahead"


def _format_title(title: str, backtest: Backtest) -> str:
    return f"{title}, {describe_mode(backtest)}" if backtest.projected_predictors else title
