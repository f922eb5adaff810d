"""The complete diagnosis of one model."""

from dataclasses import dataclass

import numpy as np

from tsdesk.analysis.diagnostics.findings import Finding, FindingKind, collect_findings
from tsdesk.analysis.diagnostics.interventions import Intervention
from tsdesk.analysis.diagnostics.prewhitening import build_prewhitening_filter
from tsdesk.analysis.diagnostics.residuals import ResidualSummary, has_regression_residuals, summarize_residuals
from tsdesk.analysis.diagnostics.spec_suggestions import SuggestedSpec, convert_fix
from tsdesk.models.base import FittedModel
from tsdesk.stats.arrays import has_variation
from tsdesk.stats.residual_tests import ResidualTest, SkipReason, TestResult

_MIN_ROWS = 8


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """`findings` is never empty and starts with the most severe. `tests` are those of the innovations.

    `innovations` is None if no test can be run. `regression` is also None if it would equal `innovations`.
    """

    findings: tuple[Finding, ...]
    tests: tuple[TestResult, ...]
    innovations: ResidualSummary | None = None
    regression: ResidualSummary | None = None
    interventions: tuple[Intervention, ...] = ()

    @property
    def suggestions(self) -> tuple[SuggestedSpec, ...]:
        return tuple(suggestion for finding in self.findings for suggestion in finding.suggestions)


def diagnose_model(fit: FittedModel, lags: int | None = None, parameter_count: int | None = None) -> Diagnosis:
    """Test the residuals. Ljung-Box has `lags` - `parameter_count` degrees of freedom, by default the ARMA count."""
    if fit.sigma2 == 0:
        return _skip_tests(Finding(FindingKind.EXACT_FIT, "muted"), SkipReason.EXACT_FIT)
    if fit.nobs < _MIN_ROWS or fit.nobs - len(fit.coefficients.names) < 3:
        return _skip_tests(Finding(FindingKind.TOO_FEW_ROWS, "muted"), SkipReason.TOO_FEW_ROWS)
    if not has_variation(
        fit.innovations, np.nanmax(np.abs(fit.transform.transform_values(fit.training_response))) / 100
    ):
        drift = convert_fix(fit.suggest_trend_fix()) if fit.has_error_process else ()
        return _skip_tests(Finding(FindingKind.CONSTANT_RESIDUALS, "warning", drift), SkipReason.CONSTANT_RESIDUALS)
    prewhitening = build_prewhitening_filter(fit)
    innovations, regression = summarize_residuals(fit, "innovations", prewhitening), None
    if has_regression_residuals(fit) and has_variation(fit.residuals):
        regression = summarize_residuals(fit, "regression", prewhitening)
    tests = innovations.run_tests(lags, parameter_count)
    findings, interventions = collect_findings(fit, innovations, tests, prewhitening)
    return Diagnosis(findings, tests, innovations, regression, interventions)


def _skip_tests(finding: Finding, reason: SkipReason) -> Diagnosis:
    return Diagnosis((finding,), tuple(TestResult(test, skip_reason=reason) for test in ResidualTest))
