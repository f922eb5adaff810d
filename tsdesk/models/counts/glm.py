"""The GLM family: Poisson and negative binomial regression with a log link."""

from dataclasses import replace

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.column_expressions import Computed
from tsdesk.formula.definitions import Parameter
from tsdesk.formula.model_definitions import ModelDefinition
from tsdesk.formula.spec import Spec
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.collinearity import select_independent_columns
from tsdesk.models.counts.distributions import CountForecast
from tsdesk.models.counts.likelihood import (
    ALPHA,
    BOUNDS,
    DISPERSION,
    PHI,
    CountLikelihood,
    compute_inverse_factor,
    maximize_count_likelihood,
)
from tsdesk.models.counts.options import FAMILY_LABELS, LEVEL_LABELS, GlmOptions
from tsdesk.models.counts.results import GlmModel
from tsdesk.models.counts.validation import validate_counts, validate_no_separation
from tsdesk.models.linear_predictor import prepend_constant
from tsdesk.models.training_data import TrainingData, build_training_data
from tsdesk.stats.arrays import interpolate_missing
from tsdesk.stats.information_criteria import compute_aicc_penalty

_PARAMETER_NAMES = {ALPHA: "alpha", PHI: "phi", DISPERSION: "dispersion"}
_FIXED_VALUES: dict[str, dict[int, float]] = {"fixed": {ALPHA: 0, PHI: 1}, "adaptive": {PHI: 1}, "damped": {}}


def fit(data: Dataset, spec: Spec) -> GlmModel:
    training_data, options = _log_response_lags(build_training_data(data, spec)), spec.get_options(GlmOptions)
    validate_counts(training_data)
    design, observed_mask = training_data.design, training_data.observed_mask
    degree = None if spec.constant is False or design.no_intercept else 0
    names = ["(Intercept)"] * (degree is not None) + [column.name for column in design.columns]
    all_columns, y = prepend_constant(training_data.x, degree), training_data.y[observed_mask].round()
    fixed_values = {
        kind: values | ({DISPERSION: 0.0} if options.family == "poisson" else {})
        for kind, values in _FIXED_VALUES.items()
        if kind == options.level or (options.level is None and kind != "fixed")
    }
    training_data.validate_row_count(len(y), len(names) + 4 - max(map(len, fixed_values.values())))
    estimated_indices, aliased_columns = select_independent_columns(all_columns[observed_mask], names)
    if not estimated_indices:
        raise Error("There is nothing to estimate in this model. Add a term, or remove the 0 to allow an intercept.")
    x, estimated_names = all_columns[np.ix_(observed_mask, estimated_indices)], [names[i] for i in estimated_indices]
    validate_no_separation(training_data, x, estimated_names)

    optima = {kind: maximize_count_likelihood(x, y, values) for kind, values in fixed_values.items()}
    aiccs = {
        kind: compute_aicc_penalty(len(optimum.parameters) - len(fixed_values[kind]), len(y))
        - 2 * optimum.log_likelihood
        for kind, optimum in optima.items()
    }
    candidates = tuple(sorted(aiccs.items(), key=lambda candidate: candidate[1]))
    level_kind = candidates[0][0]
    optimum = _solve_by_irls(optima[level_kind]) if level_kind == "fixed" and design.columns else optima[level_kind]
    free_indices = [index for index in _PARAMETER_NAMES if index not in fixed_values[level_kind]]
    coefficients = _build_coefficients(optimum, estimated_names, free_indices)

    beta, level_jacobian, beta_covariance = np.zeros(len(names)), np.zeros(len(names)), np.zeros((len(names),) * 2)
    beta[estimated_indices] = optimum.parameters[:ALPHA]
    level_jacobian[estimated_indices] = optimum.level_jacobian[-1, : x.shape[1]]
    beta_covariance[np.ix_(estimated_indices, estimated_indices)] = coefficients.covariance[: x.shape[1], : x.shape[1]]
    alpha, phi, dispersion = optimum.parameters[ALPHA:].tolist()
    mean, residuals = np.full((2, len(observed_mask)), np.nan)
    mean[observed_mask], residuals[observed_mask] = optimum.mean, _compute_log_ratios(y, optimum.mean)
    one_step = CountForecast(
        index=data.get_index(len(mean)),
        frequency=data.frequency,
        uncertainty_sources="",
        expected_counts=mean,
        dispersion=dispersion,
    )
    log_levels = np.log(optimum.level[np.cumsum(observed_mask) - observed_mask])
    forecast_alpha, level_error = (0.0, 0.0) if level_kind == "fixed" else optimum.compute_alpha_uncertainty()
    max_lag = max((column.response_lag for column in design.columns), default=0)
    return GlmModel(
        **training_data.score_distribution(one_step, len(coefficients.names)),
        coefficients=coefficients,
        residuals=residuals + log_levels,
        notes=tuple(column.note for column in aliased_columns),
        design=design,
        constant_degree=degree,
        beta=beta,
        beta_covariance=beta_covariance,
        aliased_columns=aliased_columns,
        level_kind=level_kind,
        alpha=alpha,
        forecast_alpha=forecast_alpha,
        level_error=level_error,
        phi=phi,
        dispersion=dispersion,
        mean_base=optimum.mean_base,
        log_levels=log_levels,
        level=float(optimum.level[-1]),
        level_jacobian=level_jacobian,
        recent_counts=interpolate_missing(training_data.y)[len(mean) - max_lag :],
        candidates=candidates,
    )


def _log_response_lags(training_data: TrainingData) -> TrainingData:
    """Take log(1 + y) of the response's lags, since y itself is explosive (Fokianos and Tjøstheim, 2011)."""
    if not any(column.response_lag for column in training_data.design.columns):
        return training_data
    validate_counts(training_data)
    columns = tuple(
        replace(column, name=f"log1p({column.name})", column_expression=Computed(np.log1p, (column.column_expression,)))
        if column.response_lag
        else column
        for column in training_data.design.columns
    )
    design = replace(training_data.design, columns=columns)
    return replace(training_data, design=design, x=design.build_matrix(training_data.data, len(training_data.y)))


def _solve_by_irls(start: CountLikelihood) -> CountLikelihood:
    """Return the estimates of statsmodels for a fixed level, given the dispersion of `start`."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    if np.allclose(start.mean, start.y, rtol=1e-3):  # statsmodels takes an exact fit for separation
        return start
    dispersion, column_norms = start.parameters[DISPERSION], np.linalg.norm(start.x, axis=0)
    family = families.NegativeBinomial(alpha=dispersion) if dispersion else families.Poisson()
    model = GLM(start.y, start.x / column_norms, family, hasconst=False)
    beta = model.fit(start.parameters[:ALPHA] * column_norms, maxiter=5).params / column_norms
    return CountLikelihood(start.x, start.y, np.append(beta, start.parameters[ALPHA:]))


def _build_coefficients(optimum: CountLikelihood, names: list[str], free_indices: list[int]) -> Coefficients:
    """A parameter on its bound has no standard error, and neither has phi if alpha is 0."""
    parameters, size = optimum.parameters, len(optimum.parameters)
    weight_indices = [
        i for i in free_indices if i != DISPERSION and parameters[i] not in BOUNDS[i] and parameters[ALPHA]
    ]
    interior_indices = [*range(len(names)), *(size + index for index in weight_indices)]
    block = np.ix_(interior_indices, interior_indices)
    factor, covariance = compute_inverse_factor(optimum.compute_information()[block]), np.diag(np.full(size, np.nan))
    covariance[block] = factor @ factor.T
    if DISPERSION in free_indices:
        covariance[DISPERSION, DISPERSION] = optimum.compute_dispersion_variance()
    indices = [*range(len(names)), *free_indices]
    all_names = (*names, *(_PARAMETER_NAMES[index] for index in free_indices))
    return Coefficients(all_names, parameters[indices], covariance[np.ix_(indices, indices)])


def _compute_log_ratios(y: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Return log(y / mean). A zero has the working residual, -1, or the ratio of half a count if that is lower."""
    return np.asarray(np.log(np.where(y > 0, y, np.minimum(0.5, mean / np.e)) / mean))


GLM = ModelDefinition(
    name="GLM",
    title="Count regression",
    summary="Poisson or negative binomial regression for counts, with a level that adapts.",
    example='GLM(y ~ x + trend(), family = "poisson")',
    estimator=fit,
    estimation_method="Maximum likelihood with a log link. A level that the spec leaves open is chosen by AICc.",
    options_type=GlmOptions,
    arguments=(
        Parameter("family", "choice", "Distribution", "Negative binomial", True, choices=tuple(FAMILY_LABELS.items())),
        Parameter("level", "choice", "Level", "Adaptive or damped", True, choices=tuple(LEVEL_LABELS.items())),
    ),
    accepts_terms=True,
    has_default_intercept=True,
    complementary_family="CROSTON",
)
