"""ETS: the forms that a spec and its data allow, and the one with the lowest AICc."""

from dataclasses import replace
from itertools import product

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_count
from tsdesk.formula.periods import compute_period_length
from tsdesk.formula.spec import Spec
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.ets.estimation import EtsEstimate, EtsEstimator, get_weight_indices
from tsdesk.models.ets.form import EtsForm
from tsdesk.models.ets.kernel import (
    ALPHA,
    BETA,
    FINITE_DIFFERENCE_STEP,
    GAMMA,
    LEVEL,
    PHI,
    SEASON,
    SLOPE,
    compute_weighted_errors,
    filter_states,
)
from tsdesk.models.ets.options import EtsOptions
from tsdesk.models.ets.results import EtsFit
from tsdesk.models.linear_predictor import compute_covariance_factor
from tsdesk.models.training_data import TrainingData, build_training_data

_WEIGHT_NAMES = {ALPHA: "alpha", BETA: "beta", GAMMA: "gamma", PHI: "phi"}


def precompile_kernel() -> None:
    """Compile the kernel, or load it from the cache."""
    EtsEstimator(np.array([1.0, 3, 2, 4]), 1, {}).estimate_form(EtsForm("A", "N", "N"))


def fit(data: Dataset, spec: Spec) -> EtsFit:
    return fit_training_data(build_training_data(data, spec))


def fit_training_data(training_data: TrainingData) -> EtsFit:
    spec = training_data.spec
    training_data.validate_row_count(int(training_data.observed_mask.sum()), 3)
    first_row = int(np.argmax(training_data.observed_mask))
    scale = float(np.nanmean(np.abs(training_data.z))) or 1.0
    forms, notes = _select_forms(training_data, first_row)
    # Without a multiplicative part the model is shift-invariant, and centring preserves precision.
    origin = 0.0 if any("M" in form for form in forms) else float(np.nanmean(training_data.z))
    scale = float(np.nanmean(np.abs(training_data.z - origin))) or scale
    estimator = EtsEstimator(
        (training_data.z[first_row:] - origin) / scale,
        _get_seasonal_period(training_data),
        _validate_fixed_weights(spec.get_options(EtsOptions)),
    )
    simplest_form = min(forms, key=estimator.count_parameters)
    training_data.validate_row_count(estimator.nobs, estimator.count_parameters(simplest_form) + 1)
    # AICc needs two more rows than parameters, of which the variance is one.
    forms = [form for form in forms if estimator.count_parameters(form) + 3 <= estimator.nobs] or [simplest_form]
    estimates = sorted(filter(None, map(estimator.estimate_form, forms)), key=lambda estimate: round(estimate.aicc, 6))
    if not estimates:
        raise Error(f'Multiplicative errors cannot follow {spec.response}, which comes too near zero. Use error("A").')
    result = _build_fit(training_data, estimator, estimates[0], origin, scale)
    aicc_offset = result.summary()["AICc"] - estimates[0].aicc
    if result.sigma2 == 0:
        notes.append("The model fits the data exactly, so its intervals have no width.")

    candidates = tuple((estimate.form, estimate.aicc + aicc_offset) for estimate in estimates)
    return replace(result, notes=tuple(notes), candidates=candidates)


def _get_seasonal_period(training_data: TrainingData) -> int:
    options, frequency = training_data.spec.get_options(EtsOptions).period, training_data.data.frequency
    return frequency.seasonal_period if options is None else round(compute_period_length(options, frequency))


def _validate_fixed_weights(options: EtsOptions) -> dict[int, float]:
    if (options.alpha or options.beta or 0) + (options.gamma or 0) > 1:
        raise Error("gamma cannot be above 1 - alpha, or the season would overreact. Lower one of the weights.")
    if options.alpha is not None and (options.beta or 0) > options.alpha:
        raise Error("beta cannot be above alpha, or the trend would overreact. Lower beta, or raise alpha.")
    weights = {ALPHA: options.alpha, BETA: options.beta, GAMMA: options.gamma, PHI: options.phi}
    return {index: float(weight) for index, weight in weights.items() if weight is not None}


def _select_forms(training_data: TrainingData, first_row: int) -> tuple[list[EtsForm], list[str]]:
    """Return the candidate forms, simplest first, and notes on those that the data excludes."""
    options, response = training_data.spec.get_options(EtsOptions), training_data.spec.response_expression
    trends = ("Ad",) if options.phi is not None else ("N", "A", "Ad")[options.beta is not None :]
    seasons, notes = _select_season_codes(training_data, first_row)
    # A transform already does what a multiplicative part would.
    excluded_codes = () if training_data.transform.is_linear else ("M",)
    errors = options.error or [code for code in ("A", "M") if code not in excluded_codes]
    seasons = [code for code in seasons if options.season or code not in excluded_codes]
    forms = [EtsForm(*codes) for codes in product(errors, options.trend or trends, seasons)]
    if np.nanmin(training_data.z) <= 0:
        forms = [form for form in forms if "M" not in form]
        if not forms:
            raise Error(f'A multiplicative part needs values above zero, and {response} is not always so. Use "A".')
    # Additive errors divided by a seasonal state are unstable, so that form is only fitted on request.
    return [form for form in forms if (form.error, form.season) != ("A", "M")] or forms, notes


def _select_season_codes(training_data: TrainingData, first_row: int) -> tuple[list[str], list[str]]:
    options, period = training_data.spec.get_options(EtsOptions), _get_seasonal_period(training_data)
    seasons = list(options.season or ("N", "A", "M")[options.gamma is not None :])
    observed_rows = np.flatnonzero(training_data.observed_mask[first_row:])
    season_count = period - np.count_nonzero(training_data.find_unmodeled_seasons(period))
    if seasons == ["N"] or (
        period > 1 and len(observed_rows) >= 2 * season_count and len(np.unique(observed_rows % period)) == season_count
    ):
        return seasons, []
    frequency = training_data.data.frequency
    reason = f"{frequency} data has none"
    if period > 1:
        reason = f"it takes two full cycles of {format_count(period, frequency.noun)}, with a value in every season"
    if "N" not in seasons:
        raise Error(f'No season can be estimated: {reason}. Use season("N").')
    return ["N"], [f"No season could be estimated: {reason}."] * (period > 1)


def _build_fit(
    training_data: TrainingData, estimator: EtsEstimator, best: EtsEstimate, origin: float, scale: float
) -> EtsFit:
    form, free_indices = best.form, best.free_indices
    forecasts, variances, final_state, covariance = filter_states(
        estimator.y, best.values, free_indices, form.season == "M"
    )
    jacobian = compute_weighted_errors(estimator.y, forecasts, variances, form.error == "M")[:, 1:]
    padding = np.full(len(training_data.z) - len(estimator.y), np.nan)
    one_step = np.append(padding, origin + scale * forecasts[:, 0])
    row_variances = np.append(padding, np.broadcast_to(variances[:, 0], len(estimator.y)))
    errors = training_data.z - one_step
    if best.sum_of_squares < 1e-20 * best.nobs:
        errors *= 0.0
    statistics = training_data.score_errors(
        errors, best.parameter_count, row_variances * ((one_step / scale) ** 2 if form.error == "M" else 1.0)
    )
    if form.error == "M":
        statistics["innovations"] /= scale
        statistics["sigma2"] /= scale**2

    units = np.full(len(final_state), 1.0 if form.season == "M" else scale)
    units[:SEASON] = 1, 1, 1, 1, scale, scale
    state_jacobian = units[:, None] * (final_state[:, 1:] - final_state[:, :1]) / FINITE_DIFFERENCE_STEP
    degrees_of_freedom = best.nobs - best.parameter_count
    sigma = np.sqrt(best.sum_of_squares / degrees_of_freedom) * (statistics["sigma2"] > 0)
    state_mask = free_indices >= LEVEL
    final_state = units * final_state[:, 0]
    final_state[LEVEL] += origin
    state_order = np.append([LEVEL, SLOPE], SEASON + np.roll(np.arange(len(final_state) - SEASON), -len(estimator.y)))
    weight_indices = [index for index in get_weight_indices(form) if index in free_indices]
    covariance_factor = state_jacobian[weight_indices] @ _compute_inverse_factor(jacobian) * sigma
    state_factor = state_jacobian[state_order][:, state_mask] @ _compute_inverse_factor(jacobian[:, state_mask]) * sigma
    if len(variances) > 1:
        missing_factor = _compute_missing_covariance_factor(covariance[:, 0], form, abs(final_state[LEVEL]))[
            state_order - LEVEL
        ]
        state_factor = np.hstack((state_factor, missing_factor * np.sqrt(statistics["sigma2"])))
    return EtsFit(
        **statistics,
        coefficients=Coefficients(
            tuple(_WEIGHT_NAMES[index] for index in weight_indices),
            final_state[weight_indices],
            covariance_factor @ covariance_factor.T,
            degrees_of_freedom,
        ),
        residuals=errors,
        form=form,
        alpha=final_state[ALPHA],
        beta=final_state[BETA],
        gamma=final_state[GAMMA],
        phi=final_state[PHI],
        state=final_state[state_order],
        state_covariance_factor=state_factor,
        candidates=(),
    )


def _compute_missing_covariance_factor(covariance: np.ndarray, form: EtsForm, level: float) -> np.ndarray:
    """Return a factor of `covariance`, which missing rows leave in the last states, per unit of sigma."""
    factor = np.diag(np.sqrt(np.maximum(covariance[1:], 0)))
    factor[:2, :2] = compute_covariance_factor(covariance[np.array([[0, 1], [1, 2]])])
    if form.season == "M":
        factor[2:] /= level
    return factor * (level if form.error == "M" else 1.0)


def _compute_inverse_factor(jacobian: np.ndarray) -> np.ndarray:
    """Return a factor of the pseudo-inverse of `jacobian.T @ jacobian`, omitting unidentified directions."""
    column_norms = np.maximum(np.linalg.norm(jacobian, axis=0), 1e-12)
    eigenvalues, eigenvectors = np.linalg.eigh((jacobian / column_norms).T @ (jacobian / column_norms))
    identified_mask = eigenvalues > 1e-9
    return eigenvectors[:, identified_mask] / np.sqrt(eigenvalues[identified_mask]) / column_norms[:, None]
