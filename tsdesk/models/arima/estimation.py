"""ARIMA estimation: difference the response and predictors, search the orders, and build the fitted model."""

import math
from dataclasses import dataclass

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_count
from tsdesk.formula.spec import Spec
from tsdesk.models.arima.differenced import DifferencedData, difference_columns
from tsdesk.models.arima.kernel import MIN_ROOT_MODULUS, Order
from tsdesk.models.arima.likelihood import POLYNOMIAL_NAMES, ArimaEstimates, Likelihood, LocalOptimum, filter_columns
from tsdesk.models.arima.options import ArimaOptions
from tsdesk.models.arima.order_space import OrderSpace, build_order_space
from tsdesk.models.arima.results import ArimaCandidate, ArimaFit
from tsdesk.models.arima.search import CandidateFit, OrderSearchResult, search_orders
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.collinearity import AliasedColumn, select_independent_columns
from tsdesk.models.error_process import ErrorProcess
from tsdesk.models.linear_predictor import compute_covariance_factor, prepend_constant
from tsdesk.models.training_data import TrainingData, build_training_data

_POLYNOMIAL_LABELS = {"ar": "AR", "ma": "MA", "sar": "seasonal AR", "sma": "seasonal MA"}
# The search may omit the intercept if the predictors leave at most this fraction of the mean in the residuals.
_MAX_UNEXPLAINED_LEVEL_FRACTION = 0.1


@dataclass(frozen=True, eq=False)
class _DifferencedRegression:
    """The columns with or without the constant. `data` has them all differenced, and then the response."""

    names: list[str]
    x: np.ndarray
    data: DifferencedData
    estimated_indices: list[int]
    aliased_columns: tuple[AliasedColumn, ...]

    def build_likelihood(self, max_order: Order) -> Likelihood:
        return Likelihood(self.data.replace_values(self.data.values[:, [*self.estimated_indices, -1]]), max_order)


def fit(data: Dataset, spec: Spec) -> ArimaFit:
    training_data = build_training_data(data, spec)
    training_data.validate_row_count(int(training_data.observed_mask.sum()), training_data.x.shape[1] + 2)
    order_space = build_order_space(training_data)
    regressions = _build_regressions(training_data, order_space)
    orders = _select_estimable_orders(training_data, order_space, regressions)
    p, q, seasonal_p, seasonal_q = map(max, zip(*orders, strict=True))
    likelihoods = {
        constant: regression.build_likelihood((p, q, seasonal_p, seasonal_q))
        for constant, regression in regressions.items()
    }
    search_result, estimates = _find_exact_fit(training_data, orders[0], likelihoods) or _search_and_estimate(
        training_data, order_space, orders, likelihoods
    )
    return _build_fit(
        training_data, order_space, regressions[search_result.candidates[0].constant], search_result, estimates
    )


def precompile_kernel() -> None:
    """Compile the kernel, or load it from the cache."""
    series = difference_columns(np.array([[1.0], [3.0], [2.0], [5.0]]), np.ones(4, dtype=bool), 0, 0, 1)
    likelihood, order = Likelihood(series, (1, 0, 0, 0)), (1, 0, 0, 0)
    best = search_orders({False: likelihood}, [order], True, 0).candidates[0]
    likelihood.compute_estimates(order, best.optimum.point)


def _build_regressions(training_data: TrainingData, order_space: OrderSpace) -> dict[bool, _DifferencedRegression]:
    """Return the regressions without and with the constant, omitting one that the spec excludes or that is
    redundant.
    """
    degree, requested_constant = order_space.d + order_space.seasonal_d, training_data.spec.constant
    lost_row_count = order_space.d + order_space.seasonal_d * order_space.period
    training_data.validate_row_count(int(training_data.observed_mask.sum()), lost_row_count + 1)
    names = [("intercept", "drift")[degree] if degree < 2 else f"time^{degree}"]
    names += [column.name for column in training_data.design.columns]
    x = prepend_constant(training_data.x, degree)
    data = difference_columns(
        np.column_stack((x, training_data.z)),
        training_data.observed_mask,
        order_space.d,
        order_space.seasonal_d,
        order_space.period,
    )
    observed_x = x if training_data.observed_mask.all() else x[training_data.observed_mask]
    regressions = {}
    for constant in (False, True) if requested_constant is None else (requested_constant,):
        column_slice = slice(0 if constant else 1, None)
        values = data.values[:, column_slice]
        estimated_indices, aliased_columns = select_independent_columns(
            values[: data.row_count, :-1], names[column_slice], observed_x[:, column_slice] if lost_row_count else None
        )
        regressions[constant] = _DifferencedRegression(
            names[column_slice], x[:, column_slice], data.replace_values(values), estimated_indices, aliased_columns
        )
    if requested_constant is None and len(regressions[True].estimated_indices) == len(
        regressions[False].estimated_indices
    ):
        # The predictors already span the constant. Keep an intercept, as in least squares, but drop a drift.
        del regressions[bool(degree or training_data.design.no_intercept)]
    elif requested_constant is None and not degree and _requires_intercept(training_data):
        del regressions[False]
    return regressions


def _requires_intercept(training_data: TrainingData) -> bool:
    """Return whether the response has one sign and no predictor accounts for its level.

    Without an intercept its forecast would decay to zero, and on few rows AICc prefers that to one more parameter.
    """
    x, y, z = (values[training_data.observed_mask] for values in (training_data.x, training_data.y, training_data.z))
    if y.min() < 0 < y.max() or not z.any():
        return False
    if not training_data.spec.columns:
        return True
    x = x / np.maximum(np.abs(x).max(axis=0), np.finfo(float).tiny)
    residuals = z - x @ np.linalg.lstsq(x, z)[0]
    return bool(abs(residuals.mean()) > _MAX_UNEXPLAINED_LEVEL_FRACTION * np.abs(z).mean())


def _select_estimable_orders(
    training_data: TrainingData, order_space: OrderSpace, regressions: dict[bool, _DifferencedRegression]
) -> list[Order]:
    """Return the orders that leave enough rows for AICc, or else the simplest. Drop a constant that leaves no rows."""
    smallest_regression = min(regressions.values(), key=lambda regression: len(regression.estimated_indices))
    scored_count, observed_count = smallest_regression.data.scored_count, int(training_data.observed_mask.sum())
    training_data.validate_row_count(
        observed_count,
        observed_count - scored_count + len(smallest_regression.estimated_indices) + sum(order_space.orders[0]) + 1,
    )
    if True in regressions and len(regressions[True].estimated_indices) + sum(order_space.orders[0]) >= scored_count:
        del regressions[True]
    max_term_count = (
        scored_count
        - len(smallest_regression.estimated_indices)
        - training_data.transform.estimated_parameter_count
        - 3
    )
    return [order for order in order_space.orders if sum(order) <= max_term_count] or [order_space.orders[0]]


def _find_exact_fit(
    training_data: TrainingData, order: Order, likelihoods: dict[bool, Likelihood]
) -> tuple[OrderSearchResult, ArimaEstimates] | None:
    """Return the simplest model if its residuals are zero, in which case the likelihood is unbounded."""
    for constant, likelihood in likelihoods.items():
        if training_data.is_rounding_error(likelihood.residual_scale):
            zeros = (0.0,) * sum(order)
            candidate = CandidateFit(False, math.inf, order, constant, LocalOptimum(False, -math.inf, "", zeros))
            values = np.concatenate((zeros, likelihood.get_regression_coefficients()))
            return OrderSearchResult([candidate], []), ArimaEstimates(values, np.zeros((len(values), len(values))))
    return None


def _search_and_estimate(
    training_data: TrainingData, order_space: OrderSpace, orders: list[Order], likelihoods: dict[bool, Likelihood]
) -> tuple[OrderSearchResult, ArimaEstimates]:
    if order_space.d + order_space.seasonal_d > 1 and False in likelihoods:
        likelihoods = {False: likelihoods[False]}  # the constant would be a quadratic trend
    search_result = search_orders(
        likelihoods,
        orders,
        training_data.spec.get_options(ArimaOptions).stepwise,
        training_data.transform.estimated_parameter_count,
    )
    best = search_result.candidates[0]
    if best.optimum.deviance == math.inf:
        raise Error("These orders cannot be estimated from this data. Use lower orders, or leave them to the search.")
    return search_result, likelihoods[best.constant].compute_estimates(best.order, best.optimum.point)


def _build_fit(
    training_data: TrainingData,
    order_space: OrderSpace,
    regression: _DifferencedRegression,
    search_result: OrderSearchResult,
    estimates: ArimaEstimates,
) -> ArimaFit:
    best, estimated_indices, data = search_result.candidates[0], regression.estimated_indices, regression.data
    term_count, column_count = sum(best.order), len(regression.names)
    beta, beta_covariance = np.zeros(column_count), np.zeros((column_count, column_count))
    beta[estimated_indices], beta_covariance[np.ix_(estimated_indices, estimated_indices)] = (
        estimates.values[term_count:],
        estimates.covariance[term_count:, term_count:],
    )
    values = np.column_stack((data.values[:, :-1], data.values @ np.append(-beta, 1.0)))
    result = filter_columns(data.replace_values(values), best.order, estimates.values[:term_count])
    padding = np.full(data.first_row, np.nan)
    errors, variances = (np.concatenate((padding, rows)) for rows in (result.errors, result.variances))
    statistics = training_data.score_errors(errors, term_count + len(estimated_indices), variances)
    covariance_factor = compute_covariance_factor(result.state_covariance) * math.sqrt(statistics["sigma2"])
    candidates = _build_candidates(search_result, order_space)
    terms = [f"{part}{lag + 1}" for part, lags in zip(POLYNOMIAL_NAMES, best.order, strict=True) for lag in range(lags)]
    names = (*terms, *(regression.names[column] for column in estimated_indices))
    return ArimaFit(
        **statistics,
        coefficients=Coefficients(names, estimates.values, estimates.covariance),
        residuals=training_data.z - regression.x @ beta,
        notes=(
            *order_space.notes,
            *(term.note for term in regression.aliased_columns),
            *_build_warnings(best, order_space, estimates),
        ),
        design=training_data.design,
        constant_degree=order_space.d + order_space.seasonal_d if best.constant else None,
        beta=beta,
        beta_covariance=beta_covariance,
        error_process=ErrorProcess(
            result.ar, result.ma, result.states[:, -1], result.states[:, :-1], covariance_factor
        ),
        aliased_columns=regression.aliased_columns,
        order=candidates[0].order,
        seasonal_order=candidates[0].seasonal_order,
        period=order_space.period,
        candidates=candidates,
        reasons=(*order_space.reasons, *_describe_search(search_result)),
    )


def _build_candidates(search_result: OrderSearchResult, order_space: OrderSpace) -> tuple[ArimaCandidate, ...]:
    def build_candidate(candidate: CandidateFit, is_exact: bool) -> ArimaCandidate:
        p, q, seasonal_p, seasonal_q = candidate.order
        rejection_reason = "" if is_exact else "A quick estimate put it behind the others."
        if candidate.has_unit_root:
            rejection_reason = (
                f"Its {_POLYNOMIAL_LABELS[candidate.optimum.unit_root_polynomial]} part has a root within "
                f"{MIN_ROOT_MODULUS}."
            )
        aicc = candidate.aicc if is_exact and math.isfinite(candidate.aicc) else math.nan
        return ArimaCandidate(
            (p, order_space.d, q),
            (seasonal_p, order_space.seasonal_d, seasonal_q),
            candidate.constant,
            aicc,
            rejection_reason,
        )

    exact_candidates = [build_candidate(candidate, True) for candidate in search_result.candidates]
    return (*exact_candidates, *(build_candidate(candidate, False) for candidate in search_result.screened_out))


def _describe_search(search_result: OrderSearchResult) -> list[str]:
    candidates, screened_out = search_result
    if len(candidates) + len(screened_out) == 1:
        return []
    unit_root_count = sum(candidate.has_unit_root for candidate in candidates[1:])
    exclusion_text = (
        f", leaving aside {unit_root_count} with a root too near the unit circle to forecast reliably"
        if unit_root_count
        else ""
    )
    method_text = (
        f"that a quick estimate picked out of {len(candidates) + len(screened_out)}" if screened_out else "tried"
    )
    return [
        f"These orders have the lowest AICc of the {format_count(len(candidates), 'model')} "
        f"{method_text}{exclusion_text}."
    ]


def _build_warnings(best: CandidateFit, order_space: OrderSpace, estimates: ArimaEstimates) -> list[str]:
    notes = []
    if polynomial := best.optimum.unit_root_polynomial:
        hint = "Another difference" if polynomial.endswith("ar") else "One difference fewer, or lower orders,"
        notes.append(
            f"The {_POLYNOMIAL_LABELS[polynomial]} part has a root on or near the unit circle, so its standard errors "
            f"are unreliable. {hint} may suit the data better."
        )
    elif np.isnan(estimates.covariance).any():
        notes.append("The data cannot tell the ARMA terms apart, so they have no standard errors. Try lower orders.")
    if best.constant and order_space.d + order_space.seasonal_d > 1:
        notes.append("With more than one difference, the constant makes the forecast's trend curve without limit.")
    return notes
