"""Fast regressions with autoregressive errors, which screen many terms before any full model is fitted.

Regressions between nonstationary series are spurious, so each one runs on data prewhitened by the autoregression of
its own residuals (Cochrane-Orcutt).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsdesk.stats.regression import fit_cochrane_orcutt, solve_normal_equations

_MAX_ITERATIONS = 3
_MAX_SELECTED_BLOCKS = 8
# On long data any effect is significant, so a term must also explain this fraction of the residual variance.
_MIN_VARIANCE_REDUCTION = 0.004


def normalize_columns(x: np.ndarray) -> np.ndarray:
    return np.asarray(x / np.maximum(np.linalg.norm(x, axis=0), 1e-300))


def compute_residuals(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return the least-squares residuals of each column of `y` on `x`."""
    x = normalize_columns(x)
    return y - x @ solve_normal_equations(y, x)


@dataclass(frozen=True)
class AutoregressiveFilter:
    lags: tuple[int, ...]
    weights: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        max_lag = max(self.lags)
        terms = (weight * values[max_lag - lag : -lag] for lag, weight in zip(self.lags, self.weights, strict=True))
        return values[max_lag:] - sum(terms)


def fit_error_filter(y: np.ndarray, x: np.ndarray, period: int) -> AutoregressiveFilter:
    """Fit an autoregression to the errors of `y` on `x`: up to 3 short lags, and seasonal lags given enough rows."""
    short_lags = range(1, int(np.clip(len(y) // 25, 1, 3)) + 1)
    seasonal_lags = (period, period + 1) if period > 1 and len(y) >= max(6 * period, 40) else ()
    lags = tuple(sorted({*short_lags, *seasonal_lags}))
    matrix = np.column_stack((y, normalize_columns(x)))
    lagged_matrices = [matrix[max(lags) - lag : len(matrix) - lag] for lag in (0, *lags)]
    weights = fit_cochrane_orcutt(lagged_matrices, 2, solve_normal_equations(y, matrix[:, 1:]))[0]
    return AutoregressiveFilter(lags, weights)


def compute_deviance(errors: np.ndarray, scale: float) -> float:
    """Return -2 log likelihood, up to a constant. The variance is floored at rounding error relative to `scale`."""
    return float(len(errors) * np.log(max(errors @ errors / len(errors), (1e-7 * scale) ** 2, 1e-300)))


@dataclass(frozen=True)
class BlockSubset:
    """`cost` is the deviance over `row_count` rows plus the penalties of the blocks at `indices`."""

    indices: tuple[int, ...]
    cost: float
    row_count: int


def select_blocks(
    y: np.ndarray, base: np.ndarray, blocks: Sequence[np.ndarray], penalties: np.ndarray, period: int
) -> BlockSubset:
    """Select the column blocks that, added to the matrix `base`, lower the deviance by more than their `penalties`."""
    indices: tuple[int, ...] = ()
    raw_matrix = np.column_stack([y, *blocks])
    min_norms = 1e-6 * np.sqrt(len(y)) * raw_matrix.std(axis=0)
    for _ in range(_MAX_ITERATIONS):
        prewhiten = fit_error_filter(y, np.column_stack([base, *(blocks[index] for index in indices)]), period)
        matrix = compute_residuals(prewhiten(raw_matrix), prewhiten(base))
        # The base and the filter consume degrees of freedom, which inflates every further reduction in deviance.
        used_fraction = min((base.shape[1] + len(prewhiten.lags) + len(indices)) / len(matrix), 0.5)
        costs = np.maximum(penalties / (1 - used_fraction), _MIN_VARIANCE_REDUCTION * len(matrix))
        # Zero the columns that are collinear with the base, such as a year number with a trend.
        matrix[:, np.linalg.norm(matrix, axis=0) < min_norms] = 0
        selector = _StepwiseSelector(matrix, [block.shape[1] for block in blocks], costs, float(y.std()))
        subset = selector.minimize_cost(indices)
        if subset.indices == indices:
            break
        indices = subset.indices
    return subset


class _StepwiseSelector:
    """Adds, drops or swaps one block per step. Column 0 of `matrix` is the response."""

    def __init__(self, matrix: np.ndarray, widths: Sequence[int], penalties: np.ndarray, scale: float) -> None:
        normalized = normalize_columns(matrix)
        self._gram = normalized.T @ normalized
        self._row_count, self._penalties = len(matrix), penalties
        self._response_variance = matrix[:, 0] @ matrix[:, 0] / len(matrix)
        self._min_variance = max((1e-6 * scale) ** 2, 1e-300)
        self._block_columns = np.split(np.arange(1, matrix.shape[1]), np.cumsum(widths)[:-1])
        self._max_block_count = min(_MAX_SELECTED_BLOCKS, len(matrix) // 8)

    def minimize_cost(self, initial_indices: tuple[int, ...]) -> BlockSubset:
        best = self._evaluate_additions(initial_indices)[0]
        while True:
            reduced = (tuple(index for index in best.indices if index != dropped) for dropped in best.indices)
            neighbors = (subset for base in (best.indices, *reduced) for subset in self._evaluate_additions(base))
            neighbor = min(neighbors, key=lambda subset: subset.cost)
            if neighbor.cost > best.cost - 1e-6:
                return best
            best = neighbor

    def _evaluate_additions(self, indices: tuple[int, ...]) -> list[BlockSubset]:
        """Return the subset `indices` and, below the size limit, its best extension by one block."""
        columns = np.array([column for index in indices for column in self._block_columns[index]], dtype=int)
        cross = self._gram[columns]
        partial_gram = self._gram - cross.T @ np.linalg.pinv(cross[:, columns], 1e-10, hermitian=True) @ cross
        gains = [0.0, *(_compute_explained_sum(partial_gram, block) for block in self._block_columns)]
        variances = np.maximum(self._response_variance * (partial_gram[0, 0] - np.array(gains)), self._min_variance)
        penalties = self._penalties[list(indices)].sum() + np.append(0, self._penalties)
        costs = self._row_count * np.log(variances) + penalties
        subsets = [BlockSubset(indices, float(costs[0]), self._row_count)]
        if len(indices) < self._max_block_count:
            added = int(costs[1:].argmin())
            subsets.append(BlockSubset(tuple(sorted({*indices, added})), float(costs[1 + added]), self._row_count))
        return subsets


def _compute_explained_sum(gram: np.ndarray, columns: np.ndarray) -> float:
    """Return the sum of squares of column 0 that `columns` explain."""
    if len(columns) == 1:
        squared_norm = gram[columns[0], columns[0]]
        return gram[0, columns[0]] ** 2 / squared_norm if squared_norm > 1e-9 else 0.0
    regularized = gram[np.ix_(columns, columns)] + 1e-9 * np.eye(len(columns))
    return gram[0, columns] @ np.linalg.solve(regularized, gram[columns, 0])
