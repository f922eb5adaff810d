"""The Python interface to the kernel: a differenced regression's likelihood as a function of its ARMA terms."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsdesk.models.arima import kernel
from tsdesk.models.arima.differenced import DifferencedData
from tsdesk.models.arima.kernel import KernelWorkspace, Order
from tsdesk.models.arima.simd import LANE_COUNT, allocate_vectors

POLYNOMIAL_NAMES = ("ar", "ma", "sar", "sma")
# A seasonal root is the period's root of its factor's. Past this period, the limit on roots would reject ordinary
# models: with weekly data, any sma1 beyond -0.6.
_MAX_ROOT_PERIOD = 12
_HESSIAN_STEPS = 1e-4, 2e-6  # the second is for AR terms so near the unit circle that the first would cross it
_MIN_HESSIAN_EIGENVALUE = 1e-6


def build_workspace(data: DifferencedData, max_order: Order) -> KernelWorkspace:
    """Allocate the kernel's memory for every order up to `max_order`. The last column of `data` is the response."""
    p, q, seasonal_p, seasonal_q = max_order
    max_lag = max(p + data.period * seasonal_p + len(data.polynomial), q + data.period * seasonal_q) + 3
    term_count, (length, width) = sum(max_order), data.values.shape
    block_count, pass_count = math.ceil(width / LANE_COUNT), max(1, math.ceil(term_count / kernel.DERIVATIVE_LANES))
    columns = allocate_vectors(block_count + 1, data.row_count + max_lag)
    for block in range(block_count):
        block_values = data.values[:, block * LANE_COUNT : (block + 1) * LANE_COUNT]
        columns[block, :length, : block_values.shape[1]] = block_values
    columns[block_count, :length] = data.values[:, -1:]
    scored_count, system_size, max_block_count = (
        data.scored_count,
        max(width, term_count + 1),
        max(block_count, pass_count),
    )
    return KernelWorkspace(
        row_count=data.row_count,
        scored_count=scored_count,
        period=data.period,
        predictor_count=width - 1,
        finite_difference_step=3e-5 if len(data.initial_missing_rows) else 1e-6,  # their huge variance costs six digits
        min_seasonal_root=kernel.MIN_ROOT_MODULUS ** min(data.period, _MAX_ROOT_PERIOD),
        row_kinds=data.row_kinds,
        difference_polynomial=data.polynomial,
        initial_missing_rows=data.initial_missing_rows,
        columns=columns,
        innovations=allocate_vectors(block_count, data.row_count + max_lag),
        perturbed_innovations=allocate_vectors(pass_count, data.row_count + max_lag),
        precision=allocate_vectors(1, data.row_count),
        polynomials=allocate_vectors(kernel.POLYNOMIAL_COUNT, max_lag + len(data.polynomial) + term_count),
        missing_covariance=allocate_vectors(*(max_lag, max_lag) if scored_count < data.row_count else (1, 1)),
        products=allocate_vectors(max_block_count, max_block_count * LANE_COUNT),
        lags=np.zeros(max_lag, dtype=np.intp),
        beta=np.zeros(width - 1),
        factor=np.zeros((system_size, system_size)),
        hessian=np.zeros((term_count, term_count)),
        vectors=np.zeros((kernel.VECTOR_COUNT, term_count)),
    )


class LocalOptimum(NamedTuple):
    """Sorts best first. `unit_root_polynomial` names one with a near-unit root. `point` is in PACF coordinates."""

    has_unit_root: bool
    deviance: float
    unit_root_polynomial: str
    point: tuple[float, ...]


class ArimaEstimates(NamedTuple):
    """The ARMA terms and then the regression's. The former's covariance is NaN where the likelihood is flat."""

    values: np.ndarray
    covariance: np.ndarray


class Likelihood:
    """The last of the data's columns is regressed on the others, which must be independent.

    The kernel sees orthonormal predictors and their least-squares residuals, scaled to 1, so it is unit-free.
    """

    def __init__(self, data: DifferencedData, max_order: Order, fixed_coefficient_count: int = 0) -> None:
        """`fixed_coefficient_count` counts regression terms that are already subtracted from `data`."""
        triangle = np.asarray(np.linalg.qr(data.values[: data.row_count], mode="r")) / math.sqrt(data.row_count)
        self.residual_scale = abs(float(triangle[-1, -1]))
        triangle[-1, -1] = self.residual_scale or 1.0
        self._basis_transform = np.linalg.inv(triangle)
        self._constant = data.scored_count * (1 + math.log(2 * math.pi) + 2 * math.log(triangle[-1, -1]))
        self.data, self.max_order = data, max_order
        self.coefficient_count = fixed_coefficient_count + data.values.shape[1] - 1
        self.work = build_workspace(data.replace_values(data.values @ self._basis_transform), max_order)

    def maximize_likelihood(
        self, order: Order, start: tuple[float, ...], tolerance: float, known_optima: Iterable[LocalOptimum] = ()
    ) -> LocalOptimum:
        """Return the local optimum reached from `start`, to `tolerance` in log likelihood.

        Its deviance is infinite if the run fails or approaches one of `known_optima`.
        """
        point = np.array(start)
        known_points = np.array([value for optimum in known_optima for value in optimum.point])
        value, polynomial_index = kernel.maximize_likelihood(self.work, order, point, tolerance, known_points)
        if not math.isfinite(value):
            return LocalOptimum(True, math.inf, POLYNOMIAL_NAMES[0], start)
        return LocalOptimum(
            polynomial_index >= 0,
            2 * value + self._constant,
            POLYNOMIAL_NAMES[polynomial_index] if polynomial_index >= 0 else "",
            tuple(point.tolist()),
        )

    def get_regression_coefficients(self) -> np.ndarray:
        """Return the GLS coefficients from the kernel's last evaluation."""
        return self._basis_transform[:-1] @ np.append(self.work.beta, -1.0) / self._basis_transform[-1, -1]

    def compute_estimates(self, order: Order, point: tuple[float, ...]) -> ArimaEstimates:
        """Return the coefficients at the optimum `point`, and their covariance.

        The Hessian is inverted by blocks: the ARMA block is that of the profile likelihood, and the regression has its
        GLS covariance plus the ARMA terms' uncertainty, propagated by the delta method.
        """
        work, term_count = self.work, len(point)
        kernel.evaluate_likelihood(work, order, np.array(point), True, work.predictor_count > 0, True)
        terms = work.vectors[kernel.TERMS, :term_count].copy()
        values = np.concatenate((terms, self.get_regression_coefficients()))
        basis_transform = self._basis_transform[:-1, :-1] * self.residual_scale
        variance = work.polynomials[kernel.TOTALS, kernel.SQUARES, -1] / work.scored_count
        covariance_factor = (
            basis_transform @ np.linalg.inv(np.tril(work.factor[: work.predictor_count, : work.predictor_count])).T
        )
        covariance = np.zeros((len(values), len(values)))
        covariance[term_count:, term_count:] = variance * covariance_factor @ covariance_factor.T
        for step in _HESSIAN_STEPS:
            perturbed_points = [(terms + shift, terms - shift) for shift in np.eye(term_count) * step]
            differences = [
                self._compute_gradient(order, above) - self._compute_gradient(order, below)
                for above, below in perturbed_points
            ]
            jacobian = np.reshape(differences, (term_count, len(values))) / (2 * step)
            hessian = (jacobian[:, :term_count] + jacobian[:, :term_count].T) / 2
            if np.isfinite(jacobian).all() and (np.linalg.eigvalsh(hessian) > _MIN_HESSIAN_EIGENVALUE).all():
                sensitivities = np.vstack((np.eye(term_count), basis_transform @ jacobian[:, term_count:].T))
                return ArimaEstimates(values, covariance + sensitivities @ np.linalg.solve(hessian, sensitivities.T))
        covariance[:term_count, :term_count] = np.nan
        return ArimaEstimates(values, covariance)

    def _compute_gradient(self, order: Order, terms: np.ndarray) -> np.ndarray:
        """Return the profile likelihood's gradient, followed by the regression coefficients."""
        kernel.evaluate_likelihood(self.work, order, terms, False, self.work.predictor_count > 0, True)
        return np.concatenate((self.work.vectors[kernel.GRADIENT, : len(terms)], self.work.beta))


@dataclass(frozen=True, eq=False)
class FilterResult:
    """The filter's output for each column. Variances are multiples of the innovations'.

    `errors` and `variances` are NaN on unscored rows. `ar` has the differences multiplied in. `states` and
    `state_covariance` are as `ErrorProcess` describes them.
    """

    errors: np.ndarray
    variances: np.ndarray
    ar: np.ndarray
    ma: np.ndarray
    states: np.ndarray
    state_covariance: np.ndarray


def filter_columns(data: DifferencedData, order: Order, terms: np.ndarray) -> FilterResult:
    """Filter every column; `errors` are those of the last."""
    work = build_workspace(data, order)
    kernel.evaluate_likelihood(work, order, terms, False, True, False)
    polynomials = work.polynomials[:, :, 0]
    ar = np.convolve(polynomials[kernel.AR, : order[0] + data.period * order[2] + 1], data.polynomial)
    ma = polynomials[kernel.MA, : order[1] + data.period * order[3] + 1]
    state_size, response_index = max(len(ar), len(ma)) - 1, work.predictor_count
    states = -np.hstack(list(work.innovations[:, data.row_count : data.row_count + state_size]))[
        :, : response_index + 1
    ]
    precision = np.where(data.row_kinds == kernel.SCORED, work.precision[0, :, 0], np.nan)
    errors = np.where(
        data.row_kinds == kernel.SCORED, work.innovations[-1, : data.row_count, response_index % LANE_COUNT], np.nan
    )
    covariance = _compute_state_covariance(polynomials, ma, state_size)
    if work.scored_count < work.row_count:
        lower = work.missing_covariance[:state_size, :state_size, 0]
        covariance += lower + np.tril(lower, -1).T
    return FilterResult(errors, 1 / precision, -ar[1:], ma[1:].copy(), states, covariance)


def _compute_state_covariance(polynomials: np.ndarray, ma: np.ndarray, size: int) -> np.ndarray:
    """Return the state covariance without missing values or the next innovation, by the Riccati equation."""
    gain, change = polynomials[kernel.GAIN, : size + 1], polynomials[kernel.CHANGE, :size]
    padded_ma = np.zeros(size + 1)
    padded_ma[: len(ma)] = ma
    covariance = np.outer(padded_ma[1:], padded_ma[1:]) - np.outer(gain[1:], gain[1:] / gain[0])
    covariance -= polynomials[kernel.TOTALS, kernel.CHANGE_SCALE] * np.outer(change, change)
    for row in range(size - 2, -1, -1):
        covariance[row, :-1] += covariance[row + 1, 1:]
    return covariance
