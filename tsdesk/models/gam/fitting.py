"""The GAM estimator: from a dataset and a spec to a fitted model."""

from dataclasses import replace

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.rewrite import add_term
from tsdesk.formula.spec import Spec
from tsdesk.models import tslm
from tsdesk.models.base import FittedModel
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.collinearity import AliasedColumn, select_independent_columns
from tsdesk.models.error_process import ErrorProcess
from tsdesk.models.gam.autoregression import invert_triangular
from tsdesk.models.gam.bases import BasisInputs
from tsdesk.models.gam.covariance import KernelMixture
from tsdesk.models.gam.design import GamDesign, fit_gam_design, get_days_per_row
from tsdesk.models.gam.effects import compute_average_effects
from tsdesk.models.gam.estimation import AdditiveEstimate, AdditiveProblem, estimate_additive_model, get_settings
from tsdesk.models.gam.options import GamOptions
from tsdesk.models.gam.problem import Standardization, build_prior, fit_standardization
from tsdesk.models.gam.replay import calibrate_intervals
from tsdesk.models.gam.results import GamFit
from tsdesk.models.linear_predictor import prepend_constant
from tsdesk.models.training_data import FitStatistics, TrainingData, build_training_data

MIN_ROW_COUNT = 3
MAX_CALIBRATION_HORIZON = 336
INTERCEPT_NAME = "(Intercept)"


def fit(data: Dataset, spec: Spec) -> FittedModel:
    training_data, options = build_training_data(data, spec), spec.get_options(GamOptions)
    if spec.constant is False or training_data.design.no_intercept:
        raise Error('GAM needs its intercept, towards which the terms shrink. Remove the 0 + or coding = "each".')
    observed_mask = training_data.observed_mask
    training_data.validate_row_count(int(observed_mask.sum()), MIN_ROW_COUNT)
    if exact_fit := _fit_exact_regression(training_data):
        return exact_fit

    design, inputs = fit_gam_design(training_data, options)
    aliased_columns = _find_aliased_columns(training_data, len(design.columns) + 1)
    standardization = fit_standardization(training_data, [column.column_index for column in aliased_columns])
    values = standardization.build_values(training_data, design, inputs)
    # Missing rows before the first observation would distort the periodogram.
    start, days_per_row = int(np.argmax(observed_mask)), get_days_per_row(data.frequency)
    values, mask, settings = values[start:], observed_mask[start:], get_settings(days_per_row)
    response = values[:, -1].copy()
    problem = AdditiveProblem(
        values,
        mask,
        np.array([False, *(column.group == "trend" for column in design.columns)]),
        inputs.timeline.variance_groups[start:],
        build_prior(design, standardization, options.smoothness * settings.penalty_factor),
        KernelMixture(len(values), data.frequency.seasonal_period, days_per_row < 1, not options.autocorrelation),
        settings,
    )
    estimate = estimate_additive_model(problem)

    posterior, scale = estimate.posterior, standardization.response_scale
    beta = standardization.restore_coefficients(posterior.mean)
    beta[0] += standardization.response_mean
    precision_factor = estimate.factor_precision(estimate.gram)
    factor = standardization.restore_coefficients(invert_triangular(precision_factor).T)
    residuals = np.full(len(observed_mask), np.nan)
    residuals[start:] = np.where(mask, scale * (response - values[:, :-1] @ posterior.mean), np.nan)
    statistics = _score_residuals(training_data, estimate, residuals, scale)
    residual_count = int(mask.sum()) - statistics["parameter_count"] + 1
    return GamFit(
        **statistics,
        coefficients=_build_coefficients(design, inputs, aliased_columns, beta, factor, residual_count),
        residuals=residuals,
        notes=tuple(column.note for column in aliased_columns),
        design=design,
        constant_degree=0,
        beta=beta,
        beta_covariance=factor @ factor.T,
        aliased_columns=aliased_columns,
        error_process=_build_error_process(estimate, values, mask, standardization),
        covariance_factor=factor,
        estimate=estimate,
        standardization=standardization,
        interval_scales=calibrate_intervals(problem, estimate, response, _choose_horizon(days_per_row, len(values))),
    )


def _score_residuals(
    training_data: TrainingData, estimate: AdditiveEstimate, residuals: np.ndarray, response_scale: float
) -> FitStatistics:
    """Score the one-step errors. The effective degrees of freedom and the error kernels count as parameters."""
    start, process = len(residuals) - len(estimate.response), estimate.errors
    mask, errors, variances = training_data.observed_mask[start:], residuals.copy(), np.ones(len(residuals))
    variances[start:] = process.compute_variances(mask)
    innovations = process.whiten_rows(np.nan_to_num(residuals[start:]), mask)
    errors[start:] = np.where(mask, innovations * np.sqrt(variances[start:]), np.nan)
    parameter_count = round(estimate.posterior.effective_degrees_of_freedom.sum()) + estimate.error_parameter_count
    statistics = training_data.score_errors(errors, parameter_count, variances / process.innovation_variance)
    statistics["sigma2"] = process.innovation_variance * response_scale**2
    return statistics


def _choose_horizon(days_per_row: float, row_count: int) -> int:
    """Return the number of steps over which the intervals are calibrated."""
    horizon = round(3 / days_per_row) if days_per_row < 1 else 21 if days_per_row < 2 else 12
    return min(horizon, MAX_CALIBRATION_HORIZON, max(row_count // 4, 1))


def _fit_exact_regression(training_data: TrainingData) -> FittedModel | None:
    """Return the TSLM that fits without error, with a linear trend if it needs one, or None."""
    mask, requested_spec = training_data.observed_mask, training_data.spec
    z, time = training_data.z[mask], np.flatnonzero(mask)
    columns = np.column_stack((np.ones(len(z)), training_data.x[mask], time))
    columns = columns / np.abs(columns).max(axis=0).clip(1e-300)
    spec = replace(requested_spec, family=tslm.TSLM.name, options=None)
    candidates = [
        (replace(spec, terms=()), 1),
        (spec, columns.shape[1] - 1),
        (add_term(spec, "trend()"), columns.shape[1]),
    ]
    for candidate, column_count in candidates:
        # Any exact fit is also exact on the first rows, which are quick to test.
        for row_count in (2 * column_count + 10, len(z)):
            x, y = columns[:row_count, :column_count], z[:row_count]
            is_determined = column_count < len(z)
            if not (is_determined and training_data.is_rounding_error((y - x @ np.linalg.lstsq(x, y)[0]).std())):
                break
        else:
            model = tslm.TSLM.estimator(training_data.data, candidate)
            note = f"{candidate} fits the data exactly, so it is used without penalties."
            return replace(model, requested_spec=requested_spec, notes=(note, *model.notes))
    return None


def _find_aliased_columns(training_data: TrainingData, column_count: int) -> tuple[AliasedColumn, ...]:
    """Return the spec's own redundant columns. With too few rows to tell, the penalty shares their effects."""
    x = prepend_constant(training_data.x[training_data.observed_mask], 0)
    if x.shape[1] >= len(x):
        return ()
    names = [INTERCEPT_NAME, *(column.name for column in training_data.design.columns)]
    return tuple(
        replace(column, null_vector=np.pad(column.null_vector, (0, column_count - len(names))))
        for column in select_independent_columns(x, names)[1]
    )


def _build_coefficients(
    design: GamDesign,
    inputs: BasisInputs,
    aliased_columns: tuple[AliasedColumn, ...],
    beta: np.ndarray,
    covariance_factor: np.ndarray,
    degrees_of_freedom: int,
) -> Coefficients:
    names = [INTERCEPT_NAME, *(column.name for column in design.stated.columns)]
    indices = sorted(set(range(len(names))) - {column.column_index for column in aliased_columns})
    jacobian = compute_average_effects(design, inputs)[indices]
    factor = jacobian @ covariance_factor
    return Coefficients(
        tuple(names[index] for index in indices), jacobian @ beta, factor @ factor.T, max(degrees_of_freedom, 1)
    )


def _build_error_process(
    estimate: AdditiveEstimate, values: np.ndarray, observed_mask: np.ndarray, standardization: Standardization
) -> ErrorProcess:
    errors, scale = estimate.errors, standardization.response_scale
    states = errors.compute_state(errors.fill_missing(values, observed_mask))
    return ErrorProcess(
        errors.coefficients,
        np.empty(0),
        scale * states @ np.append(-estimate.posterior.mean, 1.0),
        standardization.restore_columns(states),
        scale * errors.compute_state_factor(observed_mask),
    )
