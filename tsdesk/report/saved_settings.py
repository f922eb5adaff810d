"""Results computed with `Project.analysis`. Saved values are clamped to the ranges that the window's controls allow."""

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis
from tsdesk.models.base import FittedModel
from tsdesk.presentation.text.model_details import ModelDetails, build_model_details
from tsdesk.project.analysis_settings import AnalysisSettings, TargetScope
from tsdesk.project.document import Project
from tsdesk.stats.residual_tests import TestResult


def run_residual_tests(diagnosis: Diagnosis, settings: AnalysisSettings) -> tuple[TestResult, ...]:
    if (residuals := diagnosis.innovations) is None:
        return diagnosis.tests
    max_lag = len(residuals.correlogram.acf)
    lags, parameter_count = settings.ljung_box_lags, settings.ljung_box_fitted_parameter_count
    return residuals.run_tests(
        None if lags is None else max(min(lags, max_lag), 1),
        None if parameter_count is None else min(parameter_count, max_lag),
    )


def compute_coefficient_details(fit: FittedModel, settings: AnalysisSettings) -> ModelDetails:
    """Robust standard errors apply to least squares only. Other models use classical standard errors."""
    if not fit.is_least_squares or settings.standard_error_kind is None:
        return build_model_details(fit)
    lags = settings.newey_west_lags if settings.standard_error_kind == "Newey-West" else None
    return build_model_details(fit, settings.standard_error_kind, None if lags is None else min(lags, fit.nobs - 1))


def get_totals_target(project: Project, response: str, period: str) -> float | None:
    series_key = project.source.get_selected_key(project.adjustments) if project.source else ()
    return project.analysis.get_target_value(TargetScope(series_key, response, period))
