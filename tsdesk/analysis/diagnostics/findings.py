"""Detection of a model's problems from its test results and residuals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from tsdesk.analysis.diagnostics import spec_suggestions
from tsdesk.analysis.diagnostics.interventions import Intervention, InterventionKind, detect_interventions
from tsdesk.analysis.diagnostics.prewhitening import PrewhiteningFilter
from tsdesk.analysis.diagnostics.residuals import ResidualSummary, run_level_variance_test
from tsdesk.analysis.diagnostics.spec_suggestions import SuggestedSpec, convert_fix
from tsdesk.analysis.diagnostics.spurious_regression import detect_spurious_regression
from tsdesk.analysis.diagnostics.variance_stabilization import rank_transforms
from tsdesk.errors import Severity
from tsdesk.models.base import FittedModel
from tsdesk.stats.arrays import shift_series
from tsdesk.stats.residual_tests import TestResult, compute_chi_squared_p_value

# With many rows, a test detects autocorrelation that is too weak to affect a forecast.
_MIN_RELEVANT_AUTOCORRELATION = 0.05
_STRICT_SIGNIFICANCE_LEVEL = 0.005


class FindingKind(Enum):
    SPURIOUS_REGRESSION = auto()
    OMITTED_SEASONALITY = auto()
    OMITTED_TREND = auto()
    LEVEL_SHIFT = auto()
    SLOPE_CHANGE = auto()
    AUTOCORRELATION = auto()
    WEAK_AUTOCORRELATION = auto()
    INCREASING_VARIANCE = auto()
    DECREASING_VARIANCE = auto()
    HETEROSCEDASTICITY = auto()
    OUTLIER = auto()
    NON_NORMALITY = auto()
    WHITE_NOISE = auto()
    NOT_TESTED = auto()
    EXACT_FIT = auto()
    TOO_FEW_ROWS = auto()
    CONSTANT_RESIDUALS = auto()


@dataclass(frozen=True)
class Finding:
    """The evidence is a `test`, `interventions` in date order, or the `predictors` of a spurious regression."""

    kind: FindingKind
    severity: Severity
    suggestions: tuple[SuggestedSpec, ...] = ()
    test: TestResult | None = None
    interventions: tuple[Intervention, ...] = ()
    predictors: tuple[str, ...] = ()


_PERMANENT_KINDS: dict[InterventionKind, FindingKind] = {
    "trend": FindingKind.OMITTED_TREND,
    "step": FindingKind.LEVEL_SHIFT,
    "ramp": FindingKind.SLOPE_CHANGE,
}


def collect_findings(
    fit: FittedModel, residuals: ResidualSummary, tests: Sequence[TestResult], prewhitening: PrewhiteningFilter
) -> tuple[tuple[Finding, ...], tuple[Intervention, ...]]:
    """Return the findings, most severe first, and the interventions, most significant first."""
    ljung_box, breusch_godfrey, _, breusch_pagan, jarque_bera = tests
    findings = [*_check_spurious_regression(fit), *_check_seasonality(fit, residuals)]
    # The residuals of either of those two problems would be mistaken for level shifts and slope changes.
    include_permanent = fit.regression is not None and not findings
    observed_mask = np.isfinite(fit.residuals) & np.isfinite(fit.actual)
    period = residuals.correlogram.seasonal_period
    interventions = detect_interventions(fit.innovations, observed_mask, prewhitening, period, include_permanent)
    use_breusch_godfrey = breusch_godfrey.p_value < _STRICT_SIGNIFICANCE_LEVEL and not ljung_box.is_significant
    findings += [
        *_group_interventions(fit, interventions, _PERMANENT_KINDS),
        *_check_autocorrelation(fit, residuals, breusch_godfrey if use_breusch_godfrey else ljung_box),
        *_check_variance(fit, breusch_pagan, prewhitening),
        *_group_interventions(fit, interventions, {"spike": FindingKind.OUTLIER}),
    ]
    if jarque_bera.p_value < _STRICT_SIGNIFICANCE_LEVEL and not interventions:
        findings.append(Finding(FindingKind.NON_NORMALITY, "muted", test=jarque_bera))
    findings.sort(key=lambda finding: finding.severity == "muted")
    has_problem = any(finding.severity != "muted" for finding in findings)
    if not has_problem and ljung_box.is_available and not ljung_box.is_significant:
        findings.insert(0, Finding(FindingKind.WHITE_NOISE, "good", test=ljung_box))
    return tuple(findings or [Finding(FindingKind.NOT_TESTED, "muted", test=ljung_box)]), interventions


def _check_spurious_regression(fit: FittedModel) -> Iterator[Finding]:
    if spurious := detect_spurious_regression(fit):
        trend = convert_fix(fit.suggest_trend_fix()) if spurious.is_explained_by_trend else ()
        suggestions = spec_suggestions.suggest_differencing(fit), *trend
        yield Finding(FindingKind.SPURIOUS_REGRESSION, "error", suggestions, predictors=spurious.predictors)


def _check_seasonality(fit: FittedModel, residuals: ResidualSummary) -> Iterator[Finding]:
    """Run an analysis of variance by season on the AR(1)-filtered innovations."""
    period = fit.data.frequency.seasonal_period
    if fit.regression is None or not 1 < period <= fit.nobs / 3 or fit.difference_orders[1]:
        return
    if any(column.group == "season" for column in fit.regression.design.columns):
        return
    filtered = fit.innovations - np.nan_to_num(residuals.correlogram.acf[0]) * shift_series(fit.innovations, 1)
    if len(rows := np.flatnonzero(np.isfinite(filtered))) < 2 * period:
        return
    scaled, seasons = (filtered[rows] - filtered[rows].mean()) / residuals.std_dev, rows % period
    explained = np.sum(np.bincount(seasons, scaled) ** 2 / np.maximum(np.bincount(seasons), 1))
    r_squared = explained / max(scaled @ scaled, 1e-300)
    if r_squared > 0.01 and compute_chi_squared_p_value(len(rows) * r_squared, period - 1) < _STRICT_SIGNIFICANCE_LEVEL:
        yield Finding(FindingKind.OMITTED_SEASONALITY, "warning", spec_suggestions.suggest_seasonal_terms(fit))


def _group_interventions(
    fit: FittedModel, interventions: Sequence[Intervention], finding_kinds: dict[InterventionKind, FindingKind]
) -> Iterator[Finding]:
    by_date = sorted(interventions, key=lambda intervention: intervention.row)
    for kind, finding_kind in finding_kinds.items():
        if group := tuple(intervention for intervention in by_date if intervention.kind == kind):
            suggestions = spec_suggestions.suggest_intervention_terms(fit, group)
            yield Finding(finding_kind, "warning", suggestions, interventions=group)


def _check_autocorrelation(fit: FittedModel, residuals: ResidualSummary, test: TestResult) -> Iterator[Finding]:
    if not test.is_significant:
        return
    if np.nanmax(np.abs(residuals.correlogram.acf)) < _MIN_RELEVANT_AUTOCORRELATION:
        yield Finding(FindingKind.WEAK_AUTOCORRELATION, "muted", test=test)
    else:
        yield Finding(FindingKind.AUTOCORRELATION, "warning", convert_fix(fit.suggest_autocorrelation_fix()), test)


def _check_variance(fit: FittedModel, breusch_pagan: TestResult, prewhitening: PrewhiteningFilter) -> Iterator[Finding]:
    test = breusch_pagan
    if fit.is_least_squares and not test.is_significant:
        test = run_level_variance_test(fit, fit.innovations / np.nanmax(np.abs(fit.innovations)))
    if not test.is_significant:
        return
    if transforms := rank_transforms(fit, prewhitening):
        is_stronger = {None: 1.0, "sqrt": 0.5}.get(transforms[0], 0.0) < fit.transform.lam
        kind = FindingKind.INCREASING_VARIANCE if is_stronger else FindingKind.DECREASING_VARIANCE
        yield Finding(kind, "warning", (spec_suggestions.suggest_transform(fit, transforms[0]),), test)
    elif breusch_pagan.is_significant:
        yield Finding(FindingKind.HETEROSCEDASTICITY, "muted", test=test)
