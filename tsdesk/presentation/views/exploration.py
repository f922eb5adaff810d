"""Charts and tables of the Explore panel."""

import numpy as np

from tsdesk.analysis.exploration.correlation import CrossCorrelation, Scatter
from tsdesk.analysis.exploration.decomposition import Decomposition
from tsdesk.analysis.exploration.periodogram import Periodogram
from tsdesk.analysis.exploration.seasonal_profile import SeasonalProfile
from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.analysis.exploration.stationarity import StationarityResult
from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency
from tsdesk.data.unit_types import Unit
from tsdesk.data.units import format_value
from tsdesk.formatting import format_count, format_fixed, format_list, format_number
from tsdesk.presentation.chart_spec import Axis, Band, Chart, Layer, Line, Points, ReferenceLine
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.text.exploration import build_stationarity_frame, describe_peak, format_kpss_p_value
from tsdesk.presentation.views.components import find_latest_cycles_range
from tsdesk.presentation.views.correlations import build_lag_chart

_PALETTE_SIZE = 8
_HIGHLIGHTED_CYCLE_COUNT = 3


def _get_unit(data: Dataset, series: TransformedColumn) -> Unit:
    return "number" if series.log else data.get_unit(series.column)


def build_time_chart(data: Dataset, series: TransformedColumn) -> Chart:
    values, unit = series.compute_values(data), _get_unit(data, series)
    rows = np.flatnonzero(np.isfinite(values))
    caption = f"{series} has no values."
    if len(rows):
        observed, missing_count = values[rows], rows[-1] - rows[0] + 1 - len(rows)
        low, high, mean = (format_value(value, unit) for value in (observed.min(), observed.max(), observed.mean()))
        span = f"from {low} to {high}, with a mean of {mean}"
        caption = (
            f"{format_count(len(rows), 'value')} {span}."
            + f" {format_count(missing_count, 'gap')} in between." * bool(missing_count)
        )
    line = Line(
        data.get_local_times(len(values)).to_numpy(),
        values,
        label=str(series),
        in_legend=False,
        markers=len(rows) <= 40,
    )
    zero_lines = (ReferenceLine(0.0, colour="muted", dashed=False),) * bool(series.differences or series.seasonal)
    return Chart(str(series), Axis(frequency=data.frequency), Axis(unit=unit), (*zero_lines, line), caption)


def build_seasonal_chart(profile: SeasonalProfile, data: Dataset, series: TransformedColumn) -> Chart:
    """Draw one line per cycle. With many cycles, highlight the latest over the others, or over their decile band."""
    x, layers = np.arange(len(profile.season_labels)), list[Layer]()
    highlighted_count = len(profile.cycle_labels) if profile.cycle_count <= _PALETTE_SIZE else _HIGHLIGHTED_CYCLE_COUNT
    if profile.cycle_count > len(profile.cycle_labels):
        low, high = profile.deciles
        layers.append(Band(x, low, high, label=f"Middle 80% of {profile.seasonality}s", colour="muted", opacity=0.3))
    elif earlier_count := profile.cycle_count - highlighted_count:
        lines = np.column_stack((profile.recent_cycles[:earlier_count], np.full(earlier_count, np.nan))).ravel()
        layers.append(
            Line(
                np.tile(np.append(x, x[-1]), earlier_count),
                lines,
                label=f"Earlier {profile.seasonality}s",
                colour="muted",
            )
        )
    if profile.cycle_count > highlighted_count:
        layers.append(Line(x, profile.means, label="Mean", colour="ink", bold=True, dashed=True))
    for age in reversed(range(highlighted_count)):
        label, values = profile.cycle_labels[-1 - age], profile.recent_cycles[-1 - age]
        layers.append(Line(x, values, label=label, colour=age, bold=age == 0, markers=len(x) <= 12))
    title = f"{series} through the {profile.seasonality}"
    return _build_profile_chart(title, profile, tuple(layers), _get_unit(data, series))


def build_subseries_chart(profile: SeasonalProfile, data: Dataset, series: TransformedColumn) -> Chart:
    """Draw one line per season, from the first cycle to the last."""
    cycle_count, season_count = profile.binned_cycles.shape
    season_positions = np.arange(season_count)[:, None]
    cycle_offsets = np.append(np.linspace(-0.4, 0.4, cycle_count) if cycle_count > 1 else 0.0, 0.45)
    values = np.vstack((profile.binned_cycles, np.full(season_count, np.nan))).T.ravel()
    means = (profile.means[:, None] * [1, 1, np.nan]).ravel()
    layers = (
        Line(
            (season_positions + cycle_offsets).ravel(),
            values,
            label=f"First {profile.seasonality} to last",
            markers=cycle_count <= 4,
        ),
        Line((season_positions + np.array([-0.42, 0.42, 0.45])).ravel(), means, label="Mean", colour=1, bold=True),
    )
    return _build_profile_chart(f"{series}, season by season", profile, layers, _get_unit(data, series))


def _build_profile_chart(title: str, profile: SeasonalProfile, layers: tuple[Layer, ...], unit: Unit) -> Chart:
    high, low = (
        f"{profile.season_labels[index]} ({format_value(profile.means[index], unit)})"
        for index in (np.nanargmax(profile.means), np.nanargmin(profile.means))
    )
    labels, seasonality = profile.season_labels, profile.seasonality
    preposition = "at" if ":" in labels[0] else "on" if seasonality == "week" or len(labels) > 53 else "in"
    extremes = f"highest {preposition} {high} and lowest {preposition} {low}"
    caption = f"Over {format_count(profile.cycle_count, seasonality)}, the mean is {extremes}."
    return Chart(title, Axis(categories=labels), Axis(unit=unit), layers, caption)


def build_decomposition_charts(decomposition: Decomposition, data: Dataset, series: TransformedColumn) -> list[Chart]:
    """Return three charts: the series with its trend and seasonally adjusted values, the season, and the remainder."""
    times, x_axis = data.get_local_times(len(decomposition.values)).to_numpy(), Axis(frequency=data.frequency)
    layers = (
        Line(times, decomposition.values, label=str(series), colour="muted"),
        Line(times, decomposition.values - decomposition.seasonal, label="Seasonally adjusted", colour=1),
        Line(times, decomposition.trend, label="Trend", bold=True),
    )
    caption = (
        f"By STL. On a scale from 0 to 1, the trend's strength is {format_fixed(decomposition.trend_strength, 2)} and "
        f"the season's {format_fixed(decomposition.seasonal_strength, 2)}."
    )
    y_axis = Axis(unit=_get_unit(data, series))
    season = Line(times, decomposition.seasonal, label="Season", colour=2, in_legend=False)
    remainder = Line(times, decomposition.remainder, label="Remainder", colour=3, in_legend=False)
    return [
        Chart(f"{series} and its trend", x_axis, y_axis, layers, caption),
        Chart(
            "Season",
            x_axis,
            y_axis,
            (season,),
            initial_x_limits=find_latest_cycles_range(times, decomposition.seasonal),
        ),
        Chart("Remainder", x_axis, y_axis, (remainder,)),
    ]


def build_scatter_chart(
    scatter: Scatter, data: Dataset, response: TransformedColumn, predictor: TransformedColumn, lag: int
) -> Chart:
    layers: list[Layer] = [
        Points(scatter.x[rows], scatter.y[rows], label=name, colour=group_index, in_legend=bool(scatter.group_names))
        for group_index, name in enumerate(scatter.group_names or (str(response),))
        if (rows := scatter.group_indices == group_index).any()
    ]
    x_limits = np.array([scatter.x.min(), scatter.x.max()])
    layers.append(Line(x_limits, scatter.intercept + scatter.slope * x_limits, colour="ink", dashed=True))
    sample_note = f", of which {len(scatter.x):,} are drawn" if len(scatter.x) < scatter.row_count else ""
    caption = (
        f"The correlation is {format_fixed(scatter.correlation, 2)} over "
        f"{format_count(scatter.row_count, 'row')}{sample_note}. The line has a slope of "
        f"{format_number(scatter.slope, 3)}."
    )
    x_label = f"{predictor}, {format_count(lag, data.frequency.noun)} earlier" if lag else str(predictor)
    axes = Axis(x_label, unit=_get_unit(data, predictor)), Axis(str(response), unit=_get_unit(data, response))
    return Chart(f"{response} against {x_label}", *axes, tuple(layers), caption)


def build_cross_correlation_chart(
    result: CrossCorrelation, response: TransformedColumn, predictor: TransformedColumn, period_noun: str
) -> Chart:
    peak_index = int(np.nanargmax(np.abs(result.correlations)))
    lag, correlation = int(result.lags[peak_index]), result.correlations[peak_index]
    leading_column = predictor.column if lag > 0 else response.column
    lag_text = (
        f"with {leading_column} {format_count(abs(lag), period_noun)} earlier" if lag else f"in the same {period_noun}"
    )
    caption = (
        f"The link is strongest {lag_text} ({format_fixed(correlation, 2)})."
        if abs(correlation) > result.bound
        else "No lag stands out."
    )
    if result.is_persistent:
        caption += " Both series drift slowly, which inflates every bar: compare their first differences."
    x_label = f"Lag (positive where {predictor.column} comes first)"
    title = f"Cross-correlation of {response} with {predictor}"
    return build_lag_chart(title, result.lags, result.correlations, result.bound, x_label, "Correlation", caption)


def build_periodogram_chart(periodogram: Periodogram, series: TransformedColumn, frequency: Frequency) -> Chart:
    layers: list[Layer] = [
        ReferenceLine(period, vertical=True, label=f"A {seasonality}", colour=index + 1)
        for index, (seasonality, period) in enumerate(frequency.seasonal_periods.items())
        if seasonality in ("day", "week", "year") and 2 <= period <= periodogram.periods[-1]
    ]
    layers.append(
        Line(periodogram.periods, 100 * periodogram.variance_fractions, label="% of the variance", in_legend=False)
    )
    peaks = [describe_peak(peak, frequency.noun) for peak in periodogram.peaks]
    caption = f"Cycles stand out at {format_list(peaks)}." if peaks else "No regular cycle stands out."
    x_axis = Axis(f"Length of the cycle, in {frequency.noun}s", logarithmic=True)
    return Chart(f"Periodogram of {series}", x_axis, Axis("% of the variance"), tuple(layers), caption)


def build_stationarity_table(results: dict[str, StationarityResult]) -> Table:
    tests = build_stationarity_frame(results)

    def build_column(name: str, key: str, help: str, is_p_value: bool = False) -> TableColumn:
        return TableColumn(
            name, tests[key].to_numpy(), "p" if is_p_value else "number", None if is_p_value else 2, help=help
        )

    columns = [
        TableColumn("Column", list(tests.index)),
        TableColumn("Verdict", list(tests["verdict"])),
        build_column("KPSS", "kpss", "Above 0.463, the series is not stationary"),
        TableColumn("KPSS p", list(map(format_kpss_p_value, tests["kpss_p"])), help="Below 0.05, it is not stationary"),
        build_column(
            "ADF", "adf", "Augmented Dickey-Fuller: the more negative, the surer that the series is stationary"
        ),
        build_column("ADF p", "adf_p", "Below 0.05, the series is stationary", True),
    ]
    if tests["seasonal_strength"].notna().any():
        columns.append(build_column("Season", "seasonal_strength", "STL seasonal strength, 0 to 1. Above 0.64, D is 1"))
    columns += [
        TableColumn("d", tests["d"].to_numpy(), "number", 0, help="First differences suggested"),
        TableColumn("D", tests["D"].to_numpy(), "number", 0, help="Seasonal differences suggested"),
    ]
    caption = (
        "A stationary series keeps returning to one level. KPSS takes that as given until the data shows otherwise; "
        "ADF takes the opposite. D comes from the seasonal strength, and then d from KPSS."
    )
    return Table("Stationarity", tuple(columns), caption)
