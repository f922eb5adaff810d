"""Tables and charts of a model's coefficients, fit statistics and search candidates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsdesk.analysis.inference.spline_effects import SplineEffect
from tsdesk.formatting import format_fixed, format_number, format_p_value
from tsdesk.models.base import FittedModel
from tsdesk.models.candidates import SearchSummary
from tsdesk.presentation.chart_spec import Axis, Band, Chart, Line, ReferenceLine
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.text.effect_sizes import convert_effects
from tsdesk.presentation.text.fit_statistics import STATISTIC_DESCRIPTIONS, compute_fit_statistics
from tsdesk.presentation.text.interpretation import describe_seasonal_change
from tsdesk.presentation.text.model_details import InterpretedCoefficients, ModelDetails
from tsdesk.presentation.text.spline_effects import describe_spline_context, format_spline_input
from tsdesk.stats.residual_tests import SIGNIFICANCE_LEVEL

_MAX_HEADING_LENGTH = 16
_MAX_SEASONAL_EFFECT_CHARTS = 4
_MAX_SPLINE_CHARTS = 8
_CRITERIA = ("log_lik", "AIC", "AICc", "BIC")


def build_coefficients_table(
    details: ModelDetails, include_interpretations: bool = True, include_totals: bool = False
) -> Table:
    """Return the table with p below 0.05 in bold. `include_totals` appends the rows of distributed lag totals."""
    estimates = details.with_totals if include_totals else details.terms
    vifs = [details.inference.vif.get(name, math.nan) for name in estimates.coefficients.names]
    help_text = "Variance inflation: above 10, the term is hard to tell apart from the others"
    vif_columns = (TableColumn("VIF", vifs, "number", 2, help=help_text),) if details.inference.vif else ()
    caption = " ".join(
        filter(None, (details.error_note, details.caveat * include_interpretations, details.collinearity_warning))
    )
    return _build_estimates_table(
        "Coefficients", "Term", estimates, vif_columns, include_interpretations, caption, details.inference.arma_names
    )


def build_lag_totals_table(details: ModelDetails, include_interpretations: bool = True) -> Table:
    """Return the total effect of each distributed lag. The table is empty if the model has none."""
    caption = "The effect of a change that lasts, summed over all its lags."
    return _build_estimates_table("Total effects", "Total of", details.totals, (), include_interpretations, caption)


def _build_estimates_table(
    title: str,
    name_heading: str,
    estimates: InterpretedCoefficients,
    extra_columns: tuple[TableColumn, ...],
    include_interpretations: bool,
    caption: str,
    arma_names: Sequence[str] = (),
) -> Table:
    """Return the table with the ARMA coefficients last, so that the predictors are visible in a small dock."""
    coefficients = estimates.coefficients
    (low, high), p = coefficients.compute_interval(), coefficients.p_values
    columns = (
        TableColumn(name_heading, coefficients.names),
        TableColumn("Estimate", coefficients.estimates, "varied"),
        TableColumn("SE", coefficients.std_errors, "varied", help="Standard error"),
        TableColumn("p", p, "p", help="The chance of an estimate this far from zero if the term had no effect"),
        TableColumn(
            "t" if np.isfinite(coefficients.degrees_of_freedom) else "z",
            coefficients.statistics,
            "number",
            2,
            help="Estimate / SE",
        ),
        TableColumn("Low 95%", low, "varied", help="The lower end of the 95% confidence interval"),
        TableColumn("High 95%", high, "varied", help="The upper end of the 95% confidence interval"),
        *extra_columns,
        *[TableColumn("Reading", estimates.interpretations)] * include_interpretations,
    )
    order = sorted(range(len(p)), key=lambda index: coefficients.names[index] in arma_names)
    sorted_columns = tuple(replace(column, values=[column.values[index] for index in order]) for column in columns)
    return Table(title, sorted_columns, caption, frozenset(np.flatnonzero(p[order] < SIGNIFICANCE_LEVEL).tolist()))


def build_effect_charts(model: FittedModel, details: ModelDetails) -> list[Chart]:
    """Return the curves of the splines, then those of the Fourier interactions."""
    splines = details.inference.spline_effects[:_MAX_SPLINE_CHARTS]
    return [*(_build_spline_chart(model, effect) for effect in splines), *build_seasonal_effect_charts(model, details)]


def _build_effect_layers(model: FittedModel, x: np.ndarray, effects: np.ndarray) -> tuple[ReferenceLine, Band, Line]:
    """The rows of `effects` are the estimates and their lower and upper limits, on the link scale."""
    estimates, lower, upper = convert_effects(model, effects)
    return (
        ReferenceLine(0.0, colour="muted", dashed=False),
        Band(x, lower, upper, label="95% interval", in_legend=False),
        Line(x, estimates, label="Effect", in_legend=False),
    )


def _build_effect_axis(model: FittedModel) -> Axis:
    return Axis(f"Change in {model.spec.response}", unit="percent" if model.link.lam == 0 else "number")


def _build_spline_chart(model: FittedModel, effect: SplineEffect) -> Chart:
    name = format_spline_input(effect)
    layers = _build_effect_layers(model, effect.x, np.array([effect.estimates, effect.lower, effect.upper]))
    caption = (
        f"Measured from {format_number(effect.median, 3)}, the median of {name}, with other terms held fixed. "
        "The band is the 95% confidence interval."
    )
    title = f"Effect of {name}{describe_spline_context(model, effect)}"
    return Chart(title, Axis(name), _build_effect_axis(model), layers, caption)


def build_seasonal_effect_charts(model: FittedModel, details: ModelDetails) -> list[Chart]:
    """Return a chart of the effect across one cycle for each variable that interacts with Fourier terms."""
    charts = []
    for effect in details.inference.seasonal_effects[:_MAX_SEASONAL_EFFECT_CHARTS]:
        change, increment, cycle = describe_seasonal_change(model, effect)
        times = np.asarray(effect.index.tz_localize(None))
        layers = _build_effect_layers(
            model, times, increment * np.array([effect.estimates, effect.lower, effect.upper])
        )
        caption = "Every cycle is the same, and other terms are held fixed. The band is the 95% confidence interval."
        title = f"Effect of {change} over {cycle}"
        charts.append(Chart(title, Axis(frequency=model.data.frequency), _build_effect_axis(model), layers, caption))
    return charts


def build_side_by_side_table(models: Mapping[str, ModelDetails]) -> Table:
    """Return a column of estimates for each model, then a column of standard errors for each."""
    rows_by_model = {name: details.with_totals.coefficients.to_dict() for name, details in models.items()}
    arma_names = {name for details in models.values() for name in details.inference.arma_names}
    terms = sorted(dict.fromkeys(term for rows in rows_by_model.values() for term in rows), key=arma_names.__contains__)
    columns = [
        TableColumn(
            prefix + _format_heading(name, index),
            [rows[term][field] if term in rows else math.nan for term in terms],
            "varied",
            help=f"{description} in {name}",
        )
        for prefix, field, description in (("", "estimate", "Estimate"), ("SE, ", "std_error", "Standard error"))
        for index, (name, rows) in enumerate(rows_by_model.items())
    ]
    return Table(
        "Coefficients side by side", (TableColumn("Term", terms), *columns), "A blank is a term that the model lacks."
    )


def _format_heading(name: str, model_index: int) -> str:
    """Truncate `name` from the left, because the names of related models differ at the end."""
    return (
        name if len(name) <= _MAX_HEADING_LENGTH else f"{model_index + 1}: …{name[4 - _MAX_HEADING_LENGTH :].lstrip()}"
    )


@dataclass(frozen=True, eq=False)
class _StatisticsColumn(TableColumn):
    """Information criteria are compared by their differences, so they keep two decimals at any magnitude."""

    keys: tuple[str, ...] = ()

    def format_cell(self, row: int) -> str:
        if self.keys[row] == "f_p_value" and math.isfinite(self.values[row]):
            return format_p_value(self.values[row])
        return format_fixed(self.values[row], 2) if self.keys[row] in _CRITERIA else super().format_cell(row)


def build_statistics_table(fits: Mapping[str, FittedModel] | FittedModel) -> Table:
    """Return the fit statistics of one model, or of several by name, with descriptions in the last column."""
    values_by_model = {
        name: compute_fit_statistics(fit)
        for name, fit in ({"Value": fits} if isinstance(fits, FittedModel) else fits).items()
    }
    keys = tuple(key for key in STATISTIC_DESCRIPTIONS if any(key in values for values in values_by_model.values()))
    columns = (
        _StatisticsColumn(
            _format_heading(name, index), [values.get(key, math.nan) for key in keys], "varied", help=name, keys=keys
        )
        for index, (name, values) in enumerate(values_by_model.items())
    )
    caption = "AIC, AICc and BIC are on each model's own rows and scale here. Compare models in the model table."
    if isinstance(fits, FittedModel) and fits.aicc_unavailable_reason:
        caption = fits.aicc_unavailable_reason
    names, descriptions = ([STATISTIC_DESCRIPTIONS[key][field_index] for key in keys] for field_index in (0, 1))
    return Table(
        "Fit statistics", (TableColumn("Statistic", names), *columns, TableColumn("Meaning", descriptions)), caption
    )


def build_candidates_table(search: SearchSummary, verbose: bool = True) -> Table:
    """Return the candidates, best first, with the selected one bold. `verbose` adds columns too wide for a dock."""
    candidates = search.candidates
    best_aicc = candidates[0].aicc
    # In a dock, the common prefix would hide the suffix that distinguishes the candidates.
    common_prefix = "" if verbose or not math.isfinite(best_aicc) else "ARIMA"
    columns = [TableColumn("Model", [candidate.label.removeprefix(common_prefix) for candidate in candidates])]
    if math.isfinite(best_aicc):
        aicc = np.array([candidate.aicc for candidate in candidates])
        deltas = np.where([bool(candidate.rejection_reason) for candidate in candidates], np.nan, aicc - best_aicc)
        delta_column = TableColumn(
            "Δ", deltas, "number", 2, help="Above the chosen model: under 2 is a tie. Blank if rejected"
        )
        columns += [TableColumn("AICc", aicc, "number", 2), delta_column]
    elif verbose:
        columns.append(TableColumn("Spec", [str(candidate.spec) for candidate in candidates]))
    if verbose and any(candidate.rejection_reason for candidate in candidates):
        columns.append(TableColumn("Rejected", [candidate.rejection_reason for candidate in candidates]))
    selected_rows = frozenset(index for index, candidate in enumerate(candidates) if candidate.is_selected)
    return Table("Models tried", tuple(columns), " ".join(search.reasons), selected_rows)
