"""Charts and tables of a model's residuals."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis
from tsdesk.analysis.diagnostics.interventions import Intervention
from tsdesk.analysis.diagnostics.residuals import ResidualSummary
from tsdesk.data.unit_types import Unit
from tsdesk.formatting import format_fixed
from tsdesk.models.base import FittedModel
from tsdesk.presentation.chart_spec import Axis, Bars, Chart, Layer, Line, Points, ReferenceLine
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.text.residual_tests import describe_verdict, format_setting
from tsdesk.presentation.views.correlations import build_correlogram_chart
from tsdesk.presentation.views.forecast import get_response_unit
from tsdesk.stats.arrays import sample_rows
from tsdesk.stats.residual_tests import TestResult

_ZERO_LINE = ReferenceLine(0.0, colour="muted", dashed=False)
_INTERVENTION_LABELS = {"step": "Level shift", "ramp": "Slope change"}


def build_tests_table(results: Sequence[TestResult]) -> Table:
    columns = (
        TableColumn("Test", [result.test.value for result in results]),
        TableColumn("Statistic", [result.statistic for result in results], "varied"),
        TableColumn(
            "Setting", [format_setting(result) for result in results], help="Lags, and degrees of freedom (df)"
        ),
        TableColumn("p", [result.p_value for result in results], "p", help="Below 0.05, the test finds a problem"),
        TableColumn("Verdict", [describe_verdict(result) for result in results]),
    )
    significant_rows = frozenset(row for row, result in enumerate(results) if result.is_significant)
    return Table("Tests of the residuals", columns, bold_rows=significant_rows)


def build_overview_charts(fit: FittedModel, diagnosis: Diagnosis) -> list[Chart]:
    """Return the time plot, ACF, histogram and Q-Q plot of the innovations, or [] if the diagnosis has none."""
    if (residuals := diagnosis.innovations) is None:
        return []
    time_plot = build_residual_time_chart(fit, residuals, diagnosis.interventions)
    return [
        time_plot,
        build_acf_chart(residuals),
        build_histogram_chart(fit, residuals),
        build_qq_chart(fit, residuals),
    ]


def build_thumbnail(chart: Chart, title: str) -> Chart:
    """Return `chart` with a short `title`, and without legend or axis labels."""
    layers = tuple(replace(layer, in_legend=False) for layer in chart.layers)
    return replace(chart, title=title, layers=layers, x=replace(chart.x, label=""), y=replace(chart.y, label=""))


def build_residual_time_chart(
    fit: FittedModel, residuals: ResidualSummary, interventions: Sequence[Intervention] = ()
) -> Chart:
    times, values = fit.data.get_local_times(fit.row_count).to_numpy(), residuals.get_values(fit)
    layers: list[Layer] = [
        _ZERO_LINE,
        Line(times, values, label=residuals.name, in_legend=False, markers=fit.row_count <= 40),
    ]
    if outliers := [intervention.row for intervention in interventions if intervention.kind == "spike"]:
        layers.append(Points(times[outliers], values[outliers], label="Outlier", colour="bad", hollow=True, large=True))
    for intervention in interventions:
        if intervention.kind in _INTERVENTION_LABELS:
            layers.append(
                ReferenceLine(
                    times[intervention.row], vertical=True, label=_INTERVENTION_LABELS[intervention.kind], colour="bad"
                )
            )
    caption = "Look for runs on one side of zero, a changing variance and lone extremes."
    if residuals.kind == "regression":
        caption = "What the regression leaves to the error process. These may well be autocorrelated."
    y_axis = Axis(unit=_get_residual_unit(fit, residuals))
    return Chart(f"{residuals.name} over time", Axis(frequency=fit.data.frequency), y_axis, tuple(layers), caption)


def build_acf_chart(residuals: ResidualSummary, partial: bool = False) -> Chart:
    return build_correlogram_chart(residuals.correlogram, residuals.name.lower(), partial)


def build_histogram_chart(fit: FittedModel, residuals: ResidualSummary) -> Chart:
    counts, edges = residuals.histogram
    width, x = edges[1] - edges[0], np.linspace(edges[0], edges[-1], 121)
    density = (
        np.exp(-0.5 * ((x - residuals.mean) / residuals.std_dev) ** 2) / residuals.std_dev / math.sqrt(2 * math.pi)
    )
    layers = (
        Bars(edges[:-1] + width / 2, counts, 0.92 * width, label="Rows", in_legend=False),
        Line(x, density * counts.sum() * width, label="Normal", colour=1, in_legend=False),
    )
    caption = "The curve is the normal distribution that the intervals assume."
    return Chart(
        f"Histogram of {residuals.name.lower()}", _build_residual_axis(fit, residuals), Axis("Rows"), layers, caption
    )


def build_qq_chart(fit: FittedModel, residuals: ResidualSummary) -> Chart:
    normal_quantiles, values = residuals.quantiles
    lower_quartile, upper_quartile = np.interp([-0.6745, 0.6745], normal_quantiles, values)
    x_limits = normal_quantiles[[0, -1]]
    layers = (
        Line(
            x_limits,
            (lower_quartile + upper_quartile) / 2 + x_limits * (upper_quartile - lower_quartile) / 1.349,
            colour=1,
        ),
        Points(normal_quantiles, values, label=residuals.name, in_legend=False),
    )
    caption = "Normal residuals follow the line, which passes through the quartiles."
    return Chart(
        f"Q-Q plot of {residuals.name.lower()}",
        Axis("Normal quantile"),
        _build_residual_axis(fit, residuals),
        layers,
        caption,
    )


def build_residual_vs_fitted_chart(fit: FittedModel, residuals: ResidualSummary) -> Chart:
    caption = "A funnel calls for a transform, and a curve for another term."
    return _build_residual_scatter(fit, residuals, fit.fitted, "fitted values", _build_fitted_axis(fit), caption)


def build_residual_vs_column_chart(fit: FittedModel, residuals: ResidualSummary, name: str) -> Chart:
    """Plot the residuals against the data column `name`, which need not be in the model."""
    column, is_predictor = fit.data.frame[name].iloc[: fit.row_count], name in fit.spec.columns
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _build_category_scatter(fit, residuals, column)
    caption = f"The model uses {name}. A curve means that its effect is not a straight line."
    if not is_predictor:
        rows = _sample_finite_rows(residuals.get_values(fit), column.to_numpy())
        series_pair = pd.Series(column.to_numpy()[rows]), pd.Series(residuals.get_values(fit)[rows])
        correlation_text = (
            f" Their correlation is {format_fixed(series_pair[0].corr(series_pair[1]), 2)}."
            if min(series.nunique() for series in series_pair) > 1
            else ""
        )
        caption = f"The model does not use {name}. A slope or curve means that it could help.{correlation_text}"
    return _build_residual_scatter(
        fit, residuals, column.to_numpy(), name, Axis(name, unit=fit.data.get_unit(name)), caption
    )


def build_actual_vs_fitted_chart(fit: FittedModel, residuals: ResidualSummary) -> Chart:
    fitted, actual = fit.fitted[residuals.scatter_rows], fit.actual[residuals.scatter_rows]
    limits = np.array([np.nanmin([fitted, actual]), np.nanmax([fitted, actual])])
    layers = (Line(limits, limits, colour=1), Points(fitted, actual, label=fit.spec.response, in_legend=False))
    caption = "A perfect fit would lie on the line." + _format_sample_note(residuals)
    y_axis = Axis("Actual", unit=get_response_unit(fit))
    return Chart("Actual against fitted", _build_fitted_axis(fit), y_axis, layers, caption)


def build_inverse_roots_chart(fit: FittedModel) -> Chart:
    roots, unit_circle = fit.inverse_roots, np.exp(2j * np.pi * np.linspace(0, 1, 181))
    layers: list[Layer] = [ReferenceLine(0.0, colour="muted"), ReferenceLine(0.0, vertical=True, colour="muted")]
    layers.append(Line(unit_circle.real, unit_circle.imag, colour="muted"))
    for name, values in roots.items():
        layers.append(
            Points(values.real, values.imag, label=name, colour=int(name == "MA"), hollow=name == "MA", large=True)
        )
    max_modulus = max((np.abs(values).max() for values in roots.values()), default=0.0)
    verdict = (
        "so near the edge that the model is hard to estimate" if max_modulus > 0.99 else "safely inside the circle"
    )
    axes = Axis("Real", limits=(-1.1, 1.1)), Axis("Imaginary", limits=(-1.1, 1.1))
    return Chart(
        "Inverse roots", *axes, tuple(layers), f"The largest is {format_fixed(max_modulus, 3)}, {verdict}.", square=True
    )


def _get_residual_unit(fit: FittedModel, residuals: ResidualSummary) -> Unit:
    """Return the response's unit, unless the residuals are transformed, relative or quantile residuals."""
    is_additive = residuals.kind == "regression" or fit.has_additive_innovations
    return get_response_unit(fit) if fit.transform.is_linear and is_additive else "number"


def _build_residual_axis(fit: FittedModel, residuals: ResidualSummary) -> Axis:
    return Axis(residuals.name, unit=_get_residual_unit(fit, residuals))


def _build_fitted_axis(fit: FittedModel) -> Axis:
    return Axis(f"Fitted {fit.spec.response}", unit=get_response_unit(fit))


def _format_sample_note(residuals: ResidualSummary) -> str:
    observed_count = residuals.correlogram.observed_count
    sample_size = len(residuals.scatter_rows)
    return f" {sample_size:,} of {observed_count:,} rows are drawn." if sample_size < observed_count else ""


def _sample_finite_rows(*series: np.ndarray) -> np.ndarray:
    """Return evenly spaced rows that are finite in all `series`. Unlike `scatter_rows`, they do not favour outliers."""
    return sample_rows(np.flatnonzero(np.logical_and.reduce([np.isfinite(values) for values in series])), 20_000)


def _build_residual_scatter(
    fit: FittedModel, residuals: ResidualSummary, x: np.ndarray, subject: str, x_axis: Axis, caption: str
) -> Chart:
    values = residuals.get_values(fit)
    layers: list[Layer] = [
        _ZERO_LINE,
        Points(x[residuals.scatter_rows], values[residuals.scatter_rows], label=residuals.name, in_legend=False),
    ]
    if len(rows := _sample_finite_rows(x, values)) >= 30:
        edges = np.unique(np.quantile(x[rows], np.linspace(0, 1, min(len(rows) // 15, 12) + 1)))
        means = pd.DataFrame({"x": x[rows], "y": values[rows]}).groupby(np.searchsorted(edges[1:-1], x[rows])).mean()
        layers.append(
            Line(means["x"].to_numpy(), means["y"].to_numpy(), label="Local mean", colour=1, bold=True, in_legend=False)
        )
    title = f"{residuals.name} against {subject}"
    return Chart(
        title, x_axis, _build_residual_axis(fit, residuals), tuple(layers), caption + _format_sample_note(residuals)
    )


def _build_category_scatter(fit: FittedModel, residuals: ResidualSummary, column: pd.Series) -> Chart:
    values, codes = residuals.get_values(fit), column.cat.codes.to_numpy()
    rows = residuals.scatter_rows[codes[residuals.scatter_rows] >= 0]
    means = pd.Series(values).groupby(codes).mean().drop(-1, errors="ignore")
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(rows))
    layers = (
        _ZERO_LINE,
        Points(codes[rows] + jitter, values[rows], label=residuals.name, in_legend=False),
        Points(means.index.to_numpy(), means.to_numpy(), label="Mean", colour=1, large=True, in_legend=False),
    )
    x = Axis(str(column.name), categories=tuple(column.cat.categories))
    caption = "The large dots are means. One far from zero is an effect that the model misses."
    return Chart(f"{residuals.name} against {column.name}", x, _build_residual_axis(fit, residuals), layers, caption)
