"""The tests and plotting summaries of one kind of residual."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tsdesk.analysis.diagnostics.prewhitening import PrewhiteningFilter
from tsdesk.models.base import FittedModel
from tsdesk.stats.arrays import forward_fill, has_variation, sample_rows
from tsdesk.stats.autocorrelation import Correlogram, compute_correlogram
from tsdesk.stats.residual_tests import (
    Alternative,
    ResidualTest,
    SkipReason,
    TestResult,
    run_breusch_godfrey_test,
    run_breusch_pagan_test,
    run_durbin_watson_test,
    run_jarque_bera_test,
    run_ljung_box_test,
)

type ResidualKind = Literal["innovations", "regression"]

_MAX_SCATTER_POINTS = 2000
_MAX_QUANTILES = 500
_TAIL_SIZE = 40


@dataclass(frozen=True, eq=False)
class ResidualSummary:
    """`parameter_count` is subtracted from the Ljung-Box degrees of freedom. `other_tests` are the other four.

    `quantiles` pairs standard normal and residual quantiles. `scatter_rows` is all rows, or a sample and the extremes.
    """

    kind: ResidualKind
    name: str
    mean: float
    std_dev: float
    correlogram: Correlogram
    parameter_count: int
    other_tests: tuple[TestResult, ...]
    histogram: tuple[np.ndarray, np.ndarray]
    quantiles: tuple[np.ndarray, np.ndarray]
    scatter_rows: np.ndarray

    def get_values(self, fit: FittedModel) -> np.ndarray:
        return fit.innovations if self.kind == "innovations" else fit.residuals

    def run_tests(self, lags: int | None = None, parameter_count: int | None = None) -> tuple[TestResult, ...]:
        """Return a result for each ResidualTest, in order. The arguments apply to Ljung-Box."""
        parameter_count = self.parameter_count if parameter_count is None else parameter_count
        return run_ljung_box_test(self.correlogram, lags, parameter_count), *self.other_tests


def has_regression_residuals(fit: FittedModel) -> bool:
    """Return whether the model has both regression coefficients and an error process."""
    return fit.has_error_process and len(fit.coefficients.names) > fit.arma_parameter_count


def has_response_lags(fit: FittedModel) -> bool:
    return fit.regression is not None and any(column.response_lag for column in fit.regression.design.columns)


def summarize_residuals(fit: FittedModel, kind: ResidualKind, prewhitening: PrewhiteningFilter) -> ResidualSummary:
    from scipy.special import ndtri

    if kind == "innovations":
        values, parameter_count = fit.innovations, fit.arma_parameter_count
        name = "Innovations" if has_regression_residuals(fit) else fit.residual_name
    else:
        values, parameter_count, name = fit.residuals, 0, "Regression residuals"
    rows = np.flatnonzero(np.isfinite(values))
    observed, count = values[rows], len(rows)
    sorted_rows = rows[np.argsort(observed)]
    tail_ranks = np.concatenate((np.arange(count)[:_TAIL_SIZE], np.arange(count)[-_TAIL_SIZE:]))
    ranks = np.union1d(np.linspace(0, count - 1, min(count, _MAX_QUANTILES)).round().astype(int), tail_ranks)
    correlogram = compute_correlogram(values, fit.seasonal_period)
    scaled, lags = values / np.abs(observed).max(), correlogram.get_default_test_lags()
    return ResidualSummary(
        kind=kind,
        name=name,
        mean=float(observed.mean()),
        std_dev=float(observed.std(ddof=1)),
        correlogram=correlogram,
        parameter_count=parameter_count,
        other_tests=_run_other_tests(fit, scaled, prewhitening.basis, lags, parameter_count),
        histogram=np.histogram(observed, int(np.clip(2 * count**0.4, 5, 60))),
        quantiles=(ndtri((ranks + 0.5) / count), values[sorted_rows[ranks]]),
        scatter_rows=np.union1d(sample_rows(rows, _MAX_SCATTER_POINTS), sorted_rows[tail_ranks]),
    )


def run_level_variance_test(fit: FittedModel, residuals: np.ndarray) -> TestResult:
    """Run Breusch-Pagan against the fitted values, or against time if they are constant."""
    if not has_variation(fit.fitted):
        return run_breusch_pagan_test(residuals, np.arange(float(fit.row_count))[None], Alternative.VARIANCE_BY_TIME)
    level = forward_fill(fit.fitted)
    return run_breusch_pagan_test(residuals, level[None] - level.mean(), Alternative.VARIANCE_BY_LEVEL)


def _run_other_tests(
    fit: FittedModel, residuals: np.ndarray, basis: np.ndarray, lags: int, parameter_count: int
) -> tuple[TestResult, ...]:
    breusch_godfrey = TestResult(ResidualTest.BREUSCH_GODFREY, skip_reason=SkipReason.NOT_LEAST_SQUARES)
    if fit.is_least_squares:
        breusch_godfrey = run_breusch_godfrey_test(residuals, basis, lags)
    durbin_watson = TestResult(ResidualTest.DURBIN_WATSON, skip_reason=SkipReason.DYNAMIC_MODEL)
    if not has_response_lags(fit) and not parameter_count:
        durbin_watson = run_durbin_watson_test(residuals, basis if fit.is_least_squares else basis[:0])
    if fit.is_least_squares and has_variation(fit.fitted):
        breusch_pagan = run_breusch_pagan_test(residuals, basis, Alternative.VARIANCE_BY_PREDICTORS)
    else:
        breusch_pagan = run_level_variance_test(fit, residuals)
    return breusch_godfrey, durbin_watson, breusch_pagan, run_jarque_bera_test(residuals)
