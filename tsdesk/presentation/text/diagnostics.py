"""Text for a diagnosis: its findings and suggested specs."""

from dataclasses import dataclass

import pandas as pd

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis
from tsdesk.analysis.diagnostics.findings import Finding, FindingKind
from tsdesk.analysis.diagnostics.spec_suggestions import SpecChange, SuggestedSpec, get_intervention_date
from tsdesk.errors import Severity
from tsdesk.formatting import format_count, format_list
from tsdesk.models.base import FittedModel
from tsdesk.presentation.text.effect_sizes import format_effect
from tsdesk.presentation.text.residual_tests import ALTERNATIVE_NAMES, describe_verdict, format_evidence, format_setting
from tsdesk.stats.residual_tests import TestResult

# A label for the model table, and a template whose fields `_get_template_fields` supplies.
_FINDINGS = {
    FindingKind.SPURIOUS_REGRESSION: (
        "Likely spurious",
        "Likely a spurious regression: {columns} trend over time, but their changes are unrelated. Do not trust R² or "
        "the p-values.",
    ),
    FindingKind.OMITTED_SEASONALITY: (
        "Season missed",
        "The residuals have a seasonal pattern that repeats every {period:,} {noun}s.",
    ),
    FindingKind.OMITTED_TREND: ("Trend missed", "The model misses a steady trend of {effect}."),
    FindingKind.LEVEL_SHIFT: ("Level shift", "The level shifts by {dated_effects}."),
    FindingKind.SLOPE_CHANGE: ("Slope change", "The slope changes by {dated_effects}."),
    FindingKind.AUTOCORRELATION: (
        "Autocorrelated",
        "Residuals are still autocorrelated ({evidence}), so forecasts miss a pattern.",
    ),
    FindingKind.WEAK_AUTOCORRELATION: (
        "Slight pattern",
        "Residuals are slightly autocorrelated ({evidence}), but too little to affect a forecast.",
    ),
    FindingKind.INCREASING_VARIANCE: ("Growing variance", "The residual variance grows with the level ({evidence})."),
    FindingKind.DECREASING_VARIANCE: (
        "Shrinking variance",
        "The residual variance shrinks with the level ({evidence}).",
    ),
    FindingKind.HETEROSCEDASTICITY: (
        "Uneven variance",
        "The residual variance is not constant ({evidence}). {advice} the intervals as approximate.",
    ),
    FindingKind.NON_NORMALITY: (
        "Not normal",
        "Residuals are not normal ({alternative}; {evidence}), so take the intervals as approximate.",
    ),
    FindingKind.WHITE_NOISE: ("No pattern left", "No pattern is left in the residuals ({evidence})."),
    FindingKind.NOT_TESTED: ("Not tested", "Ljung-Box: {verdict}"),
    FindingKind.EXACT_FIT: ("Exact fit", "The model fits every row exactly, so there are no residuals to test."),
    FindingKind.TOO_FEW_ROWS: ("Too few rows", "With {rows}, there are too few degrees of freedom to test this model."),
    FindingKind.CONSTANT_RESIDUALS: (
        "Constant residuals",
        "Every residual is the same, so the model misses a constant or a drift.",
    ),
}
# Predicates of "The model", for a report's caveats. Every kind that can be a warning has one.
_CAVEATS = {
    FindingKind.OMITTED_SEASONALITY: "misses a seasonal pattern",
    FindingKind.OMITTED_TREND: "misses a trend",
    FindingKind.LEVEL_SHIFT: "misses a shift in level",
    FindingKind.SLOPE_CHANGE: "misses a change in the trend",
    FindingKind.AUTOCORRELATION: "has autocorrelated errors",
    FindingKind.INCREASING_VARIANCE: "has larger errors at higher levels",
    FindingKind.DECREASING_VARIANCE: "has larger errors at lower levels",
    FindingKind.OUTLIER: "leaves at least one outlier unexplained",
    FindingKind.CONSTANT_RESIDUALS: "misses a constant or a drift",
}
# A button's label, and a suffix for the new model's name.
_SUGGESTIONS = {
    SpecChange.ARIMA_ERRORS: ("Add ARIMA errors", "ARIMA errors"),
    SpecChange.ARIMA: ("Use an ARIMA model", "ARIMA"),
    SpecChange.SEARCH_ORDERS: ("Let the search choose the orders", "searched"),
    SpecChange.FULL_SEARCH: ("Search every order", "full search"),
    SpecChange.SEARCH_LEVEL: ("Let the search choose the level", "searched"),
    SpecChange.DIFFERENCE: ("Model the changes instead", "differenced"),
    SpecChange.DRIFT: ("Add a drift", "drift"),
    SpecChange.TREND: ("Add a trend", "trend"),
    SpecChange.SEASON: ("Add seasonal terms", "season"),
    SpecChange.LOG: ("Take the log", "log"),
    SpecChange.LOG1P: ("Take the log", "log"),
    SpecChange.SQRT: ("Take the square root", "square root"),
    SpecChange.NO_TRANSFORM: ("Remove the transform", "no transform"),
}


@dataclass(frozen=True)
class SuggestionText:
    label: str
    name_suffix: str
    spec: str


@dataclass(frozen=True)
class FindingText:
    label: str
    text: str
    severity: Severity = "muted"
    suggestions: tuple[SuggestedSpec, ...] = ()


@dataclass(frozen=True)
class DiagnosisText:
    """The result of `tsdesk.diagnose`. `findings`, `remedies` and `frame` are documented."""

    findings: tuple[FindingText, ...]
    remedies: tuple[SuggestionText, ...]
    tests: tuple[TestResult, ...]

    @property
    def frame(self) -> pd.DataFrame:
        rows = [(item.statistic, item.p_value, format_setting(item), describe_verdict(item)) for item in self.tests]
        index = pd.Index([result.test.value for result in self.tests], name="test")
        return pd.DataFrame(rows, index, ["statistic", "p_value", "setting", "verdict"])


def describe_diagnosis(fit: FittedModel, diagnosis: Diagnosis) -> DiagnosisText:
    findings = tuple(describe_finding(fit, finding) for finding in diagnosis.findings)
    return DiagnosisText(findings, tuple(map(describe_suggestion, diagnosis.suggestions)), diagnosis.tests)


def summarize_diagnosis(diagnosis: Diagnosis) -> str:
    """Return the first finding's label and the number of further problems, such as "Autocorrelated +2"."""
    other_count = sum(finding.severity in ("warning", "error") for finding in diagnosis.findings[1:])
    return _get_label(diagnosis.findings[0]) + (f" +{other_count}" if other_count else "")


def describe_caveats(fit: FittedModel, diagnosis: Diagnosis) -> list[str]:
    """Return each error's text, and one sentence that lists every warning."""
    caveats = [describe_finding(fit, finding).text for finding in diagnosis.findings if finding.severity == "error"]
    if predicates := [_CAVEATS[finding.kind] for finding in diagnosis.findings if finding.severity == "warning"]:
        problems = format_list(predicates, len(predicates))
        caveats.append(f"The model {problems}, so the forecast and its range are less sure than they seem.")
    return caveats


def describe_finding(fit: FittedModel, finding: Finding) -> FindingText:
    if finding.kind is FindingKind.OUTLIER:
        text = _describe_outliers(fit, finding) + (
            "" if fit.get_regression_spec() else " Correct any mistake in the data."
        )
    else:
        text = _FINDINGS[finding.kind][1].format_map(_get_template_fields(fit, finding))
    return FindingText(_get_label(finding), text, finding.severity, finding.suggestions)


def describe_suggestion(suggestion: SuggestedSpec) -> SuggestionText:
    term, dates = suggestion.change, suggestion.dates
    if len(dates) > 1:
        return SuggestionText(f"Add {len(dates)} {term}s", f"{len(dates)} {term}s", suggestion.spec)
    if dates:
        return SuggestionText(f"Add a {term} at {dates[0]}", f"{term} {dates[0]}", suggestion.spec)
    return SuggestionText(*_SUGGESTIONS[term], suggestion.spec)


def _get_label(finding: Finding) -> str:
    if finding.kind is FindingKind.OUTLIER:
        return "Outliers" if len(finding.interventions) > 1 else "Outlier"
    return _FINDINGS[finding.kind][0]


def _get_template_fields(fit: FittedModel, finding: Finding) -> dict[str, object]:
    noun = fit.data.frequency.noun
    fields: dict[str, object] = {
        "noun": noun,
        "period": fit.data.frequency.seasonal_period,
        "rows": format_count(fit.nobs, "scored row"),
        "columns": format_list((fit.spec.response, *finding.predictors)),
        "advice": "Use HC3 standard errors, and take" if fit.is_least_squares else "Take",
    }
    if (test := finding.test) is not None:
        alternative = ALTERNATIVE_NAMES.get(test.alternative)
        fields |= {"evidence": format_evidence(test), "verdict": describe_verdict(test), "alternative": alternative}
    if finding.interventions:
        rate = "" if finding.kind is FindingKind.LEVEL_SHIFT else f" per {noun}"
        effects = {get_intervention_date(fit, item): format_effect(fit, item.effect) for item in finding.interventions}
        fields["effect"] = next(iter(effects.values())) + rate
        fields["dated_effects"] = format_list(f"{effect}{rate} from {date}" for date, effect in effects.items())
    return fields


def _describe_outliers(fit: FittedModel, finding: Finding) -> str:
    dates = format_list(get_intervention_date(fit, outlier) for outlier in finding.interventions)
    if len(finding.interventions) > 1:
        return f"{dates} are outliers."
    outlier = finding.interventions[0]
    side = "above" if outlier.effect > 0 else "below"
    return f"{dates} is an outlier, {abs(outlier.t_statistic):,.1f} standard errors {side} what the model expects."
