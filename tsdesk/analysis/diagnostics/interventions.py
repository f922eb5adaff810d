"""Detection of outliers, level shifts and slope changes.

Every date is scored by the t statistic that its term would have in the model (Chen and Liu, 1993). The most
significant intervention is removed from the innovations, and the search repeats.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tsdesk.analysis.diagnostics.persistence import MIN_BIC_GAIN, compute_bic_gain
from tsdesk.analysis.diagnostics.prewhitening import PrewhiteningFilter
from tsdesk.models.distributions import compute_critical_value, convolve_rows
from tsdesk.stats.arrays import shift_series

# Each is the name of a term.
type InterventionKind = Literal["spike", "step", "ramp", "trend"]

_MAX_INTERVENTIONS = 5
_MIN_DEGREES_OF_FREEDOM = 8
# For each kind, the probability of a detection at any date in white noise.
_FALSE_POSITIVE_RATE = 0.01
# The number of cumulative sums that turn a pulse into each kind.
_INTEGRATION_ORDERS: dict[InterventionKind, int] = {"spike": 0, "step": 1, "ramp": 2, "trend": 2}
# Unlike a step or a ramp, a trend has no date to estimate.
_TREND_BIC_BONUS = 6.0
_WINDOW_RADIUS = 25
_MAD_TO_STD_DEV = 1.4826


@dataclass(frozen=True)
class Intervention:
    """`row` is the date in the term. `effect` is on the transformed scale, and per period for a ramp or trend."""

    kind: InterventionKind
    row: int
    effect: float = 0.0
    t_statistic: float = 0.0


def detect_interventions(
    innovations: np.ndarray,
    observed_mask: np.ndarray,
    prewhitening: PrewhiteningFilter,
    seasonal_period: int,
    include_permanent: bool = True,
) -> tuple[Intervention, ...]:
    """Return interventions at observed rows, most significant first: only spikes unless `include_permanent`."""
    if prewhitening.degrees_of_freedom < _MIN_DEGREES_OF_FREEDOM:
        return ()
    search = _InterventionSearch(innovations, observed_mask, prewhitening, seasonal_period, include_permanent)
    interventions: list[Intervention] = []
    while len(interventions) < _MAX_INTERVENTIONS and (intervention := search.remove_next()):
        interventions.append(intervention)
    return tuple(interventions)


class _InterventionSearch:
    """Two-dimensional arrays are indexed by integration order and then by date."""

    def __init__(
        self,
        innovations: np.ndarray,
        observed_mask: np.ndarray,
        prewhitening: PrewhiteningFilter,
        seasonal_period: int,
        include_permanent: bool,
    ) -> None:
        self.prewhitening, self.seasonal_period = prewhitening, seasonal_period
        self.order_count = 3 if include_permanent else 1
        self.degrees_of_freedom = prewhitening.degrees_of_freedom
        self.residuals = prewhitening.compute_residuals(np.nan_to_num(innovations))
        self.min_sum_of_squares = 1e-18 * float(self.residuals @ self.residuals)
        self.added_columns: list[np.ndarray] = []
        self.responses = np.array(self._filter_and_integrate(np.eye(1, len(observed_mask))[0]))
        # The squared norm of each candidate's column, before and after projecting out the model's regressors.
        reversed_mask = prewhitening.likelihood_mask[::-1] * 1.0
        self.total_norms = np.array([convolve_rows(response**2, reversed_mask)[::-1] for response in self.responses])
        self.residual_norms = self.total_norms.copy()
        for regressor in prewhitening.basis:
            self._project_out(regressor)
        ranks, count = np.cumsum(observed_mask), int(observed_mask.sum())
        margins = (0, 3, max(5, count // 20))[: self.order_count]
        self.candidate_mask = np.array(
            [observed_mask & (ranks > margin) & (ranks <= count + 1 - max(margin, 1)) for margin in margins]
        )
        self.candidate_mask[2:, 0] = True  # A ramp from row 0 is a trend.

    def remove_next(self) -> Intervention | None:
        """Find the most significant remaining intervention, and subtract it from the residuals."""
        is_exact = self.residuals @ self.residuals <= self.min_sum_of_squares
        if is_exact or self.degrees_of_freedom < _MIN_DEGREES_OF_FREEDOM:
            return None
        t = self._compute_t_statistics()
        probability = 1 - _FALSE_POSITIVE_RATE / 2 / self.prewhitening.likelihood_mask.sum()
        threshold = compute_critical_value(probability, self.degrees_of_freedom - 1)
        spike_row = _find_spike(t[0], threshold)
        permanent = self._find_permanent(t, threshold if spike_row is None else abs(t[0, spike_row]))
        if permanent is None and spike_row is None:
            return None
        kind, row = permanent or ("spike", spike_row or 0)
        column = self._build_column(kind, row)
        effect = float(column @ self.residuals / (column @ column))
        self.residuals = self.residuals - effect * column
        self.added_columns.append(column / np.linalg.norm(column))
        self._project_out(self.added_columns[-1])
        self.degrees_of_freedom -= 1
        # ramp() is zero on its own date, and nonzero from the next row.
        return Intervention(kind, row - (kind == "ramp"), effect, float(t[_INTEGRATION_ORDERS[kind], row]))

    def _filter_and_integrate(self, values: np.ndarray) -> list[np.ndarray]:
        integrals = [self.prewhitening.filter_from_zero(values)]
        while len(integrals) < self.order_count:
            integrals.append(np.cumsum(integrals[-1]))
        return integrals

    def _compute_inner_products(self, values: np.ndarray) -> list[np.ndarray]:
        """Return the product of `values` with every candidate's column, by filtering in reverse time."""
        return [integral[::-1] for integral in self._filter_and_integrate(values[::-1])]

    def _project_out(self, unit_column: np.ndarray) -> None:
        for norms, products in zip(self.residual_norms, self._compute_inner_products(unit_column), strict=True):
            norms -= products**2

    def _compute_t_statistics(self) -> np.ndarray:
        # A candidate is not estimable if it is collinear with the model or lies outside the likelihood mask.
        estimable = self.candidate_mask & (self.residual_norms > 1e-6 * self.total_norms) & (self.total_norms > 1e-6)
        products = np.array(self._compute_inner_products(self.residuals))
        projections = products * estimable / np.sqrt(np.where(estimable, self.residual_norms, 1.0))
        total = self.residuals @ self.residuals
        t = projections / np.sqrt(np.maximum(total - projections**2, 1e-12 * total) / (self.degrees_of_freedom - 1))
        if len(self.prewhitening.ar) and estimable[0].any():
            # A misspecified filter overdisperses the spike statistics.
            t[0] /= max(1.0, _MAD_TO_STD_DEV * np.median(np.abs(t[0, estimable[0]])))
        return np.asarray(t)

    def _build_column(self, kind: InterventionKind, row: int) -> np.ndarray:
        """Return the candidate's filtered column, orthogonal to the model and to earlier interventions."""
        response = self.responses[_INTEGRATION_ORDERS[kind]]
        column = self.prewhitening.compute_residuals(shift_series(response, row, 0) * self.prewhitening.likelihood_mask)
        return column - sum(added * (added @ column) for added in self.added_columns)

    def _score_candidate(self, kind: InterventionKind, row: int) -> float:
        column, basis = self._build_column(kind, row), [*self.prewhitening.basis, *self.added_columns]
        residuals = np.where(self.prewhitening.likelihood_mask, self.residuals, np.nan)
        gain = compute_bic_gain(residuals, basis, column / np.linalg.norm(column), self.seasonal_period)
        return gain + _TREND_BIC_BONUS * (kind == "trend")

    def _find_permanent(self, t: np.ndarray, threshold: float) -> tuple[InterventionKind, int] | None:
        """Return the step, ramp or trend with |t| above `threshold` and the largest BIC gain above MIN_BIC_GAIN."""
        if self.order_count == 1:
            return None
        step_row, ramp_row = int(np.abs(t[1]).argmax()), int(np.abs(t[2]).argmax())
        # Under autocorrelation, the largest nearby first difference may date a step better than the largest t.
        window = np.arange(max(step_row - 8, 1), min(step_row + 9, t.shape[1]))
        jumps = (self.residuals[window] - self.residuals[window - 1]) * np.sign(t[1, step_row])
        jump_row = int(window[np.argmax(jumps)])
        candidates: list[tuple[InterventionKind, int]]
        candidates = [("trend", 0), ("step", step_row), ("step", jump_row), ("ramp", ramp_row)]
        scores = {
            (kind, row): self._score_candidate(kind, row)
            for kind, row in dict.fromkeys(candidates)
            if abs(t[_INTEGRATION_ORDERS[kind], row]) > threshold and (row == 0) == (kind == "trend")
        }
        return max(scores, key=scores.__getitem__) if max(scores.values(), default=0) > MIN_BIC_GAIN else None


def _find_spike(t: np.ndarray, threshold: float) -> int | None:
    """Return the row with the largest |t| above `threshold` that is also an outlier within its own window."""
    rows = np.flatnonzero(np.abs(t) > threshold)
    for row in rows[np.argsort(-np.abs(t[rows]))][:_WINDOW_RADIUS]:
        window = t[max(row - _WINDOW_RADIUS, 0) : row + _WINDOW_RADIUS + 1]
        median = np.median(window := window[window != 0])
        if abs(t[row] - median) > 3.5 * _MAD_TO_STD_DEV * np.median(np.abs(window - median)):
            return int(row)
    return None
