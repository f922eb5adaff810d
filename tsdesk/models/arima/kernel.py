"""The compiled exact likelihood of a regression with seasonal ARMA errors, and its local optimiser.

The data are already differenced, with arbitrary values imputed where missing. One filter computes a series'
innovations. Its eight SIMD lanes hold either eight columns under one model, for generalised least squares (GLS), or the
regression's residuals under eight perturbed models, for the finite-difference gradient.

Polynomials are coefficients of rising powers of the backshift, the first being 1. An order is (p, q, P, Q), and a point
lists the ar, ma, sar and sma terms in that order. Nothing here allocates or checks bounds: see `KernelWorkspace`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from tsdesk.models.arima.simd import LANE_COUNT, broadcast_scalar, get_lane, get_vectors, replace_lane, sum_lanes

Order = tuple[int, int, int, int]
SimdVector = Any  # a compiled type: see simd.py

# Row kinds. A start-up row has nothing to be differenced against, because one of the first rows is missing.
SCORED, MISSING, START_UP = range(3)
# Rows of Workspace.polynomials.
AR, MA, INTEGRATED_AR, GAIN, CHANGE, FACTOR, SEASONAL_FACTOR, SCRATCH, POINT, TOTALS, POLYNOMIAL_COUNT = range(11)
# Entries of the TOTALS row.
SQUARES, LOG_DETERMINANT, CHANGE_SCALE = range(3)
# Rows of Workspace.vectors.
TERMS, GRADIENT, OLD_GRADIENT, OLD_POINT, STEP, HESSIAN_STEP, VECTOR_COUNT = range(7)

DERIVATIVE_LANES = LANE_COUNT - 1  # derivatives in one pass: the last lane holds the unperturbed model
STEADY_STATE_TOLERANCE = 1e-11  # a variance this small, in units of the innovations', is taken as zero
DIFFUSE_VARIANCE = 1e6  # diffuse prior variance of an initial missing value, in the same units
MIN_ROOT_MODULUS = 1.01
MAX_ITERATIONS, MAX_BACKTRACKS, MAX_ALTERNATIONS = 200, 8, 2
DAMPING = 0.5  # keeps a step short where AR and MA terms cancel, as they all do at zero
# A step that gains more log likelihood than this resets the Hessian to Gauss-Newton; otherwise BFGS updates it.
GAUSS_NEWTON_MIN_GAIN = 0.5
GLS_TOLERANCE_FACTOR = 50  # GLS has converged once it gains less than this multiple of the tolerance
DUPLICATE_RADIUS = 0.25  # a run within this distance of a known local optimum would converge to it


class KernelWorkspace(NamedTuple):
    """The data and all the memory that the kernel uses. `likelihood.py` builds it, large enough for every order."""

    row_count: int
    scored_count: int
    period: int
    predictor_count: int
    finite_difference_step: float
    min_seasonal_root: float  # the minimum modulus of a seasonal factor's roots
    row_kinds: np.ndarray
    difference_polynomial: np.ndarray  # the polynomial (1 - B)^d (1 - B^m)^D
    initial_missing_rows: np.ndarray  # missing rows among those that differencing consumes
    columns: np.ndarray  # blocks of eight: the predictors, then the response; the last block holds the residuals
    innovations: np.ndarray  # of each block; past the data, minus the predicted state
    perturbed_innovations: np.ndarray  # the residuals' innovations under the perturbed models
    precision: np.ndarray  # one over each innovation's relative variance; zero where the row is not scored
    polynomials: np.ndarray
    missing_covariance: np.ndarray  # the state covariance due to missing values, lower triangle
    products: np.ndarray
    lags: np.ndarray
    beta: np.ndarray
    factor: np.ndarray
    hessian: np.ndarray
    vectors: np.ndarray


# Without numba's reference counting and Python wrappers, there is less to compile.
_NO_REFCOUNT: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
_NO_WRAPPER: dict[str, Any] = {"no_cpython_wrapper": True}
_jit_entry_point = njit(error_model="numpy", cache=True, **_NO_REFCOUNT)
_jit_internal = njit(error_model="numpy", **_NO_REFCOUNT, **_NO_WRAPPER)
# LLVM optimises a function again inside each of its callers, so the layers above the filter are inlined.
_jit_inline = njit(inline="always")


@_jit_internal
def _set_polynomials(
    work: KernelWorkspace, order: Order, point: np.ndarray, is_pacf: bool, first_perturbed: int
) -> None:
    """Set TERMS and expand the AR and MA polynomials, perturbing one term per lane from `first_perturbed` on.

    If `is_pacf`, `point` holds the inverse tanh of partial autocorrelations, so that every point is stationary and
    invertible (Jones 1980).
    """
    terms = get_vectors(work.polynomials, POINT)
    term_count = order[0] + order[1] + order[2] + order[3]
    for i in range(term_count):
        value = math.tanh(point[i]) if is_pacf else point[i]
        terms[i] = broadcast_scalar(value)
        if first_perturbed <= i < first_perturbed + DERIVATIVE_LANES:
            terms[i] = replace_lane(
                terms[i],
                i - first_perturbed,
                value + work.finite_difference_step * (1 - value * value if is_pacf else 1.0),
            )
    for is_ma in range(2):
        for seasonal in range(2):
            factor = get_vectors(work.polynomials, FACTOR + seasonal)
            start = is_ma * order[2 * seasonal] + seasonal * (order[0] + order[1])
            factor[0] = broadcast_scalar(1.0)
            for k in range(1, order[is_ma + 2 * seasonal] + 1):
                factor[k] = terms[start + k - 1] * broadcast_scalar(2.0 * is_ma - 1.0)
                for i in range(1, k // 2 + 1 if is_pacf else 1):
                    low, high = factor[i], factor[k - i]
                    factor[i], factor[k - i] = low + factor[k] * high, high + factor[k] * low
            for k in range(order[is_ma + 2 * seasonal]):
                work.vectors[TERMS, start + k] = get_lane(factor[k + 1], DERIVATIVE_LANES) * (2.0 * is_ma - 1.0)
        nonseasonal_factor, seasonal_factor = (
            get_vectors(work.polynomials, FACTOR),
            get_vectors(work.polynomials, SEASONAL_FACTOR),
        )
        product = get_vectors(work.polynomials, AR + is_ma)
        for i in range(order[is_ma] + work.period * order[is_ma + 2] + 1):
            product[i] = broadcast_scalar(0.0)
        for k in range(order[is_ma + 2] + 1):
            for i in range(order[is_ma] + 1):
                product[k * work.period + i] += seasonal_factor[k] * nonseasonal_factor[i]


@_jit_internal
def _apply_levinson_step(values: SimdVector, degree: int, reflection: SimdVector, last_index: int) -> None:
    """Apply the Levinson step-down recursion to the terms from `degree - last_index` to `last_index`."""
    scale = broadcast_scalar(1.0) / (broadcast_scalar(1.0) - reflection * reflection)
    for i in range(degree - last_index, degree // 2 + 1):
        low, high = values[i], values[degree - i]
        values[i], values[degree - i] = (low - reflection * high) * scale, (high - reflection * low) * scale


@_jit_internal
def _initialize_covariance(work: KernelWorkspace, p: int, q: int) -> None:
    """Set GAIN to the first column of the stationary state covariance, and CHANGE to the factor of its first increment.

    Solves ar(B) x(1/B) + ar(1/B) x(B) = ma(B) ma(1/B) by stepping the AR order down and up (Tunnicliffe Wilson 1979).
    """
    ar, ma = get_vectors(work.polynomials, AR), get_vectors(work.polynomials, MA)
    x, reduced, change = (
        get_vectors(work.polynomials, GAIN),
        get_vectors(work.polynomials, SCRATCH),
        get_vectors(work.polynomials, CHANGE),
    )
    size = max(p, q)
    for i in range(size + work.difference_polynomial.size + 1):
        x[i] = change[i] = broadcast_scalar(0.0)
    for i in range(q + 1):
        if sum_lanes(ma[i] * ma[i]) > 0:
            for k in range(q + 1 - i):
                x[k] += ma[i] * ma[i + k]
    for i in range(p + 1):
        reduced[i] = ar[i]
    for k in range(size, 0, -1):
        if k <= p:
            _apply_levinson_step(reduced, k, reduced[k], k - 1)
        for i in range(1, min(k - 1, p) + 1):
            x[k - i] -= x[k] * reduced[i]
    x[0] *= broadcast_scalar(0.5)
    for k in range(1, p + 1):
        _apply_levinson_step(x, k, reduced[k], k)
    for i in range(p, -1, -1):
        x[i] += x[0] * ar[i]
    for i in range(size):
        change[i] = x[i + 1] - ar[i + 1] * x[0] if i < p else x[i + 1]


@_jit_internal
def _initialize_missing_covariance(work: KernelWorkspace, p: int, q: int) -> int:
    """Set INTEGRATED_AR and the diffuse covariance of the initial missing values. Return that covariance's size."""
    ar, integrated_ar = get_vectors(work.polynomials, AR), get_vectors(work.polynomials, INTEGRATED_AR)
    lost_row_count = work.difference_polynomial.size - 1
    size = max(p + lost_row_count, q) + 1
    for i in range(size + 1):
        integrated_ar[i] = broadcast_scalar(0.0)
        row = get_vectors(work.missing_covariance, i)
        for j in range(i + 1):
            row[j] = broadcast_scalar(0.0)
    # A missing value's effect on the filtered series is ar(B) times the differences' terms that precede the start.
    missing_count = 0
    for lag in range(lost_row_count, -1, -1):
        for i in range(p + lost_row_count, -1, -1):
            integrated_ar[i] = integrated_ar[i - 1] if i else broadcast_scalar(0.0)
            if i <= p:
                integrated_ar[i] += ar[i] * broadcast_scalar(work.difference_polynomial[lag])
        if (
            missing_count < work.initial_missing_rows.size
            and work.initial_missing_rows[missing_count] == lost_row_count - lag
        ):
            missing_count += 1
            for i in range(size):
                row = get_vectors(work.missing_covariance, i)
                for j in range(i + 1):
                    row[j] += broadcast_scalar(DIFFUSE_VARIANCE) * integrated_ar[i] * integrated_ar[j]
    return size if missing_count else 0


@_jit_internal
def _apply_kalman_step(work: KernelWorkspace, series: SimdVector, t: int, size: int) -> SimdVector:
    """Apply one Kalman step while missing values affect the state. Return the innovation's relative variance."""
    gain, integrated_ar = get_vectors(work.polynomials, GAIN), get_vectors(work.polynomials, INTEGRATED_AR)
    cross = get_vectors(work.polynomials, SCRATCH)
    variance = gain[0] + get_vectors(work.missing_covariance, 0)[0]
    for i in range(size):
        cross[i] = gain[i + 1] + get_vectors(work.missing_covariance, i + 1)[0]
    base_precision, precision = broadcast_scalar(1.0) / gain[0], broadcast_scalar(1.0) / variance
    for i in range(size):
        row, next_row = get_vectors(work.missing_covariance, i), get_vectors(work.missing_covariance, i + 1)
        added, removed = gain[i + 1] * base_precision, cross[i] * precision
        if work.row_kinds[t] == MISSING:
            series[t + 1 + i] -= integrated_ar[i + 1] * series[t]
            removed = integrated_ar[i + 1] * variance - cross[i]
            for j in range(i + 1):
                row[j] = (
                    next_row[j + 1]
                    + added * gain[j + 1]
                    + removed * integrated_ar[j + 1]
                    - integrated_ar[i + 1] * cross[j]
                )
        else:
            series[t + 1 + i] -= removed * series[t]
            for j in range(i + 1):
                row[j] = next_row[j + 1] + added * gain[j + 1] - removed * cross[j]
    return variance


@_jit_internal
def _list_lags(polynomial: SimdVector, degree: int, lags: np.ndarray) -> int:
    """Write the lags with nonzero coefficients to `lags` and return their count. Seasonal polynomials are sparse."""
    lag_count = 0
    for lag in range(1, degree + 1):
        if sum_lanes(polynomial[lag] * polynomial[lag]) > 0:
            lags[lag_count] = lag
            lag_count += 1
    return lag_count


@_jit_internal
def _apply_polynomial(
    polynomial: SimdVector, degree: int, lags: np.ndarray, column: SimdVector, series: SimdVector, length: int
) -> None:
    lag_count = _list_lags(polynomial, degree, lags)
    for t in range(length):
        value = column[t]
        for i in range(lag_count):
            if lags[i] <= t:
                value += polynomial[lags[i]] * column[t - lags[i]]
        series[t] = value


@_jit_internal
def _apply_chandrasekhar_step(
    gain: SimdVector, change: SimdVector, width: int, scale: SimdVector, precision: SimdVector
) -> tuple[SimdVector, SimdVector]:
    """Apply one Chandrasekhar recursion (Mélard 1984). Return the next `scale` and `precision`.

    The state covariance changes by `scale` times the outer product of `change`. `precision` is 1 / `gain[0]`.
    """
    scaled_change, ratio = scale * change[0], change[0] * precision
    gain[0] += scaled_change * change[0]
    precision = broadcast_scalar(1.0) / gain[0]
    for i in range(1, width + 1):
        old_gain, next_change = gain[i], change[i]
        gain[i], change[i - 1] = old_gain + scaled_change * next_change, next_change - old_gain * ratio
    change[width] = broadcast_scalar(0.0)
    return scale - scaled_change * scaled_change * precision, precision


@_jit_internal
def _test_steady_state(
    change: SimdVector, width: int, scale: SimdVector, covariance: np.ndarray, size: int
) -> tuple[bool, bool]:
    """Return whether the gains have converged, and whether the covariance due to missing values has decayed."""
    change_norm = covariance_trace = broadcast_scalar(0.0)
    for i in range(width):
        change_norm -= scale * change[i] * change[i]
    for i in range(size):
        covariance_trace += get_vectors(covariance, i)[i]
    return sum_lanes(change_norm) < STEADY_STATE_TOLERANCE, sum_lanes(covariance_trace) < STEADY_STATE_TOLERANCE


@_jit_internal
def _compute_log(value: SimdVector) -> SimdVector:
    for i in range(LANE_COUNT):
        value = replace_lane(value, i, math.log(get_lane(value, i)))
    return value


@_jit_internal
def _filter_series(work: KernelWorkspace, order: Order, column: SimdVector, series: SimdVector) -> None:
    """Write the innovations of `column` to `series`, and set `precision` and TOTALS.

    The AR polynomial is applied first. Each innovation, times the gains, is then subtracted from the later rows.
    """
    p, q = order[0] + work.period * order[2], order[1] + work.period * order[3]
    gain, change = get_vectors(work.polynomials, GAIN), get_vectors(work.polynomials, CHANGE)
    precision, totals = get_vectors(work.precision, 0), get_vectors(work.polynomials, TOTALS)
    zero, one, lags = broadcast_scalar(0.0), broadcast_scalar(1.0), work.lags
    max_lag = max(p + work.difference_polynomial.size - 1, q)
    _apply_polynomial(get_vectors(work.polynomials, AR), p, lags, column, series, work.row_count + max_lag + 1)
    ma_lag_count = _list_lags(get_vectors(work.polynomials, MA), q, lags)
    _initialize_covariance(work, p, q)
    missing_size = _initialize_missing_covariance(work, p, q) if work.scored_count < work.row_count else 0
    base_precision = one / gain[0]
    scale, squares, determinant, log_determinant = zero - base_precision, zero, one, zero
    is_steady = False
    for t in range(work.row_count):
        width, variance, weight = max(q, p - 1 - t), gain[0], base_precision
        kind, scaled = work.row_kinds[t], series[t] * base_precision
        if missing_size or kind == MISSING:
            size = max_lag if kind == MISSING else max(missing_size - 1, width)
            variance = _apply_kalman_step(work, series, t, max(size, missing_size))
            missing_size, weight = size, one / variance
            if kind != SCORED:
                variance, weight = one, zero
        elif is_steady:
            for i in range(ma_lag_count):
                series[t + lags[i]] -= gain[lags[i]] * scaled
        else:
            for i in range(1, width + 1):
                series[t + i] -= gain[i] * scaled
        precision[t] = weight
        squares += series[t] * series[t] * weight
        determinant *= variance
        if not is_steady:
            scale, base_precision = _apply_chandrasekhar_step(gain, change, width, scale, base_precision)
        if t % 8 == 7:
            is_steady, has_decayed = _test_steady_state(
                change, 0 if is_steady else width, scale, work.missing_covariance, missing_size
            )
            missing_size = 0 if has_decayed else missing_size
            if sum_lanes(determinant) > 1e100:
                log_determinant, determinant = log_determinant + _compute_log(determinant), one
    totals[SQUARES], totals[CHANGE_SCALE] = squares, scale
    totals[LOG_DETERMINANT] = log_determinant + _compute_log(determinant)


@_jit_internal
def _compute_cross_products(work: KernelWorkspace, blocks: np.ndarray, block_count: int) -> None:
    """Set `products[b, i, j]` to the weighted inner product of columns 8b + j and i, for i < 8b + 8."""
    precision = get_vectors(work.precision, 0)
    for block in range(block_count):
        sums = get_vectors(work.products, block)
        for i in range(LANE_COUNT * (block + 1)):
            sums[i] = broadcast_scalar(0.0)
    for t in range(work.row_count):
        for block in range(block_count):
            sums, weighted = get_vectors(work.products, block), get_vectors(blocks, block)[t] * precision[t]
            for other in range(block + 1):
                values = get_vectors(blocks, other)[t]
                for i in range(LANE_COUNT):
                    sums[LANE_COUNT * other + i] += broadcast_scalar(get_lane(values, i)) * weighted


@_jit_internal
def _solve_cholesky(factor: np.ndarray, size: int, x: np.ndarray) -> None:
    """Solve A x = b in place by Cholesky's method. `factor` holds A's lower triangle, and b in the row below it."""
    for i in range(size + 1):
        for j in range(min(i + 1, size)):
            remainder = factor[i, j]
            for k in range(j):
                remainder -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(remainder) if i == j else remainder / factor[j, j]
    for i in range(size - 1, -1, -1):
        remainder = factor[size, i]
        for k in range(i + 1, size):
            remainder -= factor[k, i] * x[k]
        x[i] = remainder / factor[i, i]


@_jit_inline
def _solve_gls(work: KernelWorkspace, order: Order) -> None:
    """Set `beta` by generalised least squares, and the last block of `columns` to the residuals in every lane."""
    predictor_count, block_count = work.predictor_count, work.columns.shape[0] - 1
    for block in range(block_count):
        _filter_series(work, order, get_vectors(work.columns, block), get_vectors(work.innovations, block))
    _compute_cross_products(work, work.innovations, block_count)
    for i in range(predictor_count + 1):
        for j in range(i + 1):
            work.factor[i, j] = work.products[i // LANE_COUNT, j, i % LANE_COUNT]
    _solve_cholesky(work.factor, predictor_count, work.beta)
    weights, residuals = get_vectors(work.products, 0), get_vectors(work.columns, block_count)
    for i in range(LANE_COUNT * block_count):
        work.products[0, i // LANE_COUNT, i % LANE_COUNT] = -work.beta[i] if i < predictor_count else 1.0
    for t in range(work.row_count):
        residual = broadcast_scalar(0.0)
        for block in range(block_count):
            residual += get_vectors(work.columns, block)[t] * weights[block]
        residuals[t] = broadcast_scalar(sum_lanes(residual))


@_jit_entry_point
def evaluate_likelihood(
    work: KernelWorkspace, order: Order, point: np.ndarray, is_pacf: bool, solve_gls: bool, with_gradient: bool
) -> float:
    """Return the negative log likelihood, up to a constant, with the variance profiled out.

    `with_gradient` also sets GRADIENT. `solve_gls` profiles out the regression too; otherwise its last coefficients are
    used. At the GLS solution, the gradient with those held fixed equals that of the profile likelihood.
    """
    term_count = order[0] + order[1] + order[2] + order[3]
    value = math.nan
    for block in range(
        -1 if solve_gls else 0, max(1, (term_count + DERIVATIVE_LANES - 1) // DERIVATIVE_LANES) if with_gradient else 0
    ):
        first = block * DERIVATIVE_LANES
        _set_polynomials(work, order, point, is_pacf, first)
        if block < 0:
            _solve_gls(work, order)
            continue
        _filter_series(
            work,
            order,
            get_vectors(work.columns, work.columns.shape[0] - 1),
            get_vectors(work.perturbed_innovations, block),
        )
        squares, log_determinant = work.polynomials[TOTALS, SQUARES], work.polynomials[TOTALS, LOG_DETERMINANT]
        value = 0.5 * (
            work.scored_count * math.log(squares[DERIVATIVE_LANES] / work.scored_count)
            + log_determinant[DERIVATIVE_LANES]
        )
        for i in range(min(DERIVATIVE_LANES, term_count - first)):
            increase = (
                work.scored_count * (squares[i] / squares[DERIVATIVE_LANES] - 1)
                + log_determinant[i]
                - log_determinant[DERIVATIVE_LANES]
            )
            work.vectors[GRADIENT, first + i] = 0.5 * increase / work.finite_difference_step
    return value


@_jit_internal
def _set_gauss_newton_hessian(work: KernelWorkspace, term_count: int) -> None:
    """Set `hessian` from the last evaluation's derivatives of the innovations."""
    block_count = (term_count + DERIVATIVE_LANES - 1) // DERIVATIVE_LANES
    for block in range(block_count):
        series = get_vectors(work.perturbed_innovations, block)
        for t in range(work.row_count):
            series[t] -= broadcast_scalar(get_lane(series[t], DERIVATIVE_LANES))
    _compute_cross_products(work, work.perturbed_innovations, block_count)
    scale = work.scored_count / work.polynomials[TOTALS, SQUARES, DERIVATIVE_LANES] / work.finite_difference_step**2
    for i in range(term_count):
        for j in range(i + 1):
            product = work.products[i // DERIVATIVE_LANES, j + j // DERIVATIVE_LANES, i % DERIVATIVE_LANES]
            work.hessian[i, j] = work.hessian[j, i] = scale * product + (DAMPING if i == j else 0.0)


@_jit_internal
def _apply_bfgs_update(work: KernelWorkspace, term_count: int) -> None:
    """Apply the BFGS update to `hessian` for the last step, damped to stay positive definite (Powell 1978)."""
    vectors = work.vectors
    model_curvature = curvature = 0.0
    for i in range(term_count):
        vectors[HESSIAN_STEP, i] = 0.0
        for j in range(term_count):
            vectors[HESSIAN_STEP, i] += work.hessian[i, j] * vectors[STEP, j]
        vectors[OLD_GRADIENT, i] = vectors[GRADIENT, i] - vectors[OLD_GRADIENT, i]
        model_curvature += vectors[STEP, i] * vectors[HESSIAN_STEP, i]
        curvature += vectors[STEP, i] * vectors[OLD_GRADIENT, i]
    damping = 0.8 * model_curvature / (model_curvature - curvature) if curvature < 0.2 * model_curvature else 1.0
    curvature = damping * curvature + (1 - damping) * model_curvature
    for i in range(term_count):
        vectors[OLD_GRADIENT, i] = damping * vectors[OLD_GRADIENT, i] + (1 - damping) * vectors[HESSIAN_STEP, i]
        for j in range(i + 1):
            correction = vectors[OLD_GRADIENT, i] * vectors[OLD_GRADIENT, j] / curvature
            work.hessian[i, j] += correction - vectors[HESSIAN_STEP, i] * vectors[HESSIAN_STEP, j] / model_curvature
            work.hessian[j, i] = work.hessian[i, j]


@_jit_internal
def _compute_newton_step(work: KernelWorkspace, term_count: int) -> float:
    """Set STEP to the Newton step, and return its first-order predicted gain in log likelihood."""
    vectors = work.vectors
    for i in range(term_count):
        work.factor[term_count, i] = -vectors[GRADIENT, i]
        for j in range(i + 1):
            work.factor[i, j] = work.hessian[i, j]
    _solve_cholesky(work.factor, term_count, vectors[STEP])
    predicted_gain = 0.0
    for i in range(term_count):
        predicted_gain -= vectors[STEP, i] * vectors[GRADIENT, i]
    return predicted_gain


@_jit_inline
def _run_line_search(
    work: KernelWorkspace, order: Order, point: np.ndarray, value: float, predicted_gain: float, solve_gls: bool
) -> float:
    """Backtrack along STEP, by at most 1 in any term, until the Armijo condition holds. Return the new value.

    Updates `point`, and leaves the accepted step in STEP.
    """
    term_count, vectors = point.size, work.vectors
    step_length, enabled = 1.0, term_count > 0
    for i in range(term_count):
        vectors[OLD_POINT, i], vectors[OLD_GRADIENT, i] = point[i], vectors[GRADIENT, i]
        step_length = min(step_length, 1 / abs(vectors[STEP, i]))
    for _ in range(MAX_BACKTRACKS):
        for i in range(term_count):
            point[i] = vectors[OLD_POINT, i] + step_length * vectors[STEP, i]
        new_value = evaluate_likelihood(work, order, point, enabled, solve_gls, enabled)
        if new_value < value - 1e-4 * step_length * predicted_gain:
            for i in range(term_count):
                vectors[STEP, i] *= step_length
            return new_value
        # Quadratic interpolation, with a minimum factor of 0.1, which also replaces NaN.
        shrink = 0.5 * step_length * predicted_gain / (new_value - value + step_length * predicted_gain)
        step_length *= shrink if shrink > 0.1 else 0.1
    for i in range(term_count):
        point[i] = vectors[OLD_POINT, i]
    return value


@_jit_internal
def _find_near_unit_root(work: KernelWorkspace, order: Order) -> int:
    """Return the index of the first polynomial in TERMS with a root too near the unit circle, or -1.

    The roots lie outside a radius if the polynomial, scaled by that radius, has partial autocorrelations below 1.
    """
    factor, start = work.vectors[STEP], 0
    for polynomial_index in range(4):
        scale = 1.0 if polynomial_index % 2 else -1.0
        for k in range(order[polynomial_index]):
            scale *= work.min_seasonal_root if polynomial_index > 1 else MIN_ROOT_MODULUS
            factor[k] = work.vectors[TERMS, start + k] * scale
        for k in range(order[polynomial_index] - 1, -1, -1):
            reflection = factor[k]
            if not abs(reflection) < 1:
                return polynomial_index
            for i in range((k + 1) // 2):
                low, high = factor[i], factor[k - 1 - i]
                factor[i] = (low - reflection * high) / (1 - reflection * reflection)
                factor[k - 1 - i] = (high - reflection * low) / (1 - reflection * reflection)
        start += order[polynomial_index]
    return -1


@_jit_internal
def _is_near_optimum(point: np.ndarray, known_optima: np.ndarray) -> bool:
    """Return whether `point` is within DUPLICATE_RADIUS of one of the concatenated `known_optima`."""
    for start in range(0, known_optima.size, point.size):
        distance = 0.0
        for i in range(point.size):
            distance += (point[i] - known_optima[start + i]) ** 2
        if distance < DUPLICATE_RADIUS**2:
            return True
    return False


@_jit_entry_point
def maximize_likelihood(
    work: KernelWorkspace, order: Order, point: np.ndarray, tolerance: float, known_optima: np.ndarray
) -> tuple[float, int]:
    """Move `point` to a local optimum, stopping when the predicted gain is below `tolerance`.

    Return the value of `evaluate_likelihood` there, and the index of a polynomial with a near-unit root, or -1. A run
    that approaches one of `known_optima` is abandoned and returns infinity.

    GLS costs more than the gradient and varies little with the ARMA terms, so the two are optimised alternately. If
    they have not converged after MAX_ALTERNATIONS, GLS is solved at every step.
    """
    term_count = point.size
    enabled = term_count >= 0  # a literal True would make numba compile a second specialisation
    has_regression = work.predictor_count > 0
    value = evaluate_likelihood(work, order, point, enabled, has_regression, enabled)
    _set_gauss_newton_hessian(work, term_count)
    alternation_count, is_gls_stale, has_gls_converged = 0, False, not has_regression
    for _ in range(MAX_ITERATIONS):
        predicted_gain, solve_gls = (
            _compute_newton_step(work, term_count),
            not has_gls_converged and alternation_count >= MAX_ALTERNATIONS,
        )
        new_value = (
            _run_line_search(work, order, point, value, predicted_gain, solve_gls)
            if predicted_gain > tolerance
            else value
        )
        if new_value < value:
            is_gls_stale = not (has_gls_converged or solve_gls)
            if value - new_value > GAUSS_NEWTON_MIN_GAIN:
                _set_gauss_newton_hessian(work, term_count)
            else:
                _apply_bfgs_update(work, term_count)
            value = new_value
            if _is_near_optimum(point, known_optima):
                return math.inf, 0
        elif is_gls_stale:
            value = evaluate_likelihood(work, order, point, enabled, has_regression, enabled)
            alternation_count, is_gls_stale, has_gls_converged = (
                alternation_count + 1,
                False,
                new_value - value < GLS_TOLERANCE_FACTOR * tolerance,
            )
        else:
            break
    _set_polynomials(work, order, point, enabled, term_count)
    return value, _find_near_unit_root(work, order)
