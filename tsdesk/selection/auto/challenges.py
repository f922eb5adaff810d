"""Backtests of candidates with predictors against the baseline."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np

from tsdesk.errors import Error
from tsdesk.evaluation.backtest import Backtest, request_backtest
from tsdesk.evaluation.settings import BacktestSettings
from tsdesk.formula.spec import Spec
from tsdesk.models.base import FittedModel
from tsdesk.selection.auto.features import CandidateSpec
from tsdesk.tasks import InlineExecutor

_BASELINE_NAME = "baseline"
# A challenger is rejected if its MAE exceeds the baseline's by this fraction, and by one standard error.
_RELATIVE_MARGIN = 0.1


class ChallengeOutcome(StrEnum):
    ACCEPTED = auto()
    BETTER_ONLY_EX_POST = auto()
    NOT_BETTER = auto()
    INCONCLUSIVE = auto()


@dataclass(frozen=True)
class Challenge:
    """A candidate's backtest against the baseline. The errors are NaN if the outcome is INCONCLUSIVE."""

    candidate: CandidateSpec
    outcome: ChallengeOutcome
    ex_ante_mae: float = np.nan
    ex_post_mae: float = np.nan
    baseline_mae: float = np.nan
    projected_predictors: tuple[str, ...] = ()
    keeps_choices: bool = False
    is_leaking: bool = False
    added_predictors: tuple[str, ...] = ()

    @property
    def helps_only_if_known(self) -> bool:
        """Whether the error is below the baseline's by the margin ex post, and not ex ante. Leakage is no help."""
        return not self.is_leaking and self.ex_post_mae < (1 - _RELATIVE_MARGIN) * self.baseline_mae <= self.ex_ante_mae


class ChallengeRunner:
    """Backtests challengers against `baseline`, with the default split so that the Backtest tab agrees.

    `fallback_spec` replaces a baseline that cannot be fitted at most origins, such as a seasonal one on two years.
    """

    def __init__(
        self, baseline: FittedModel, fallback_spec: Spec, leaking_predictors: Collection[str], horizon: int
    ) -> None:
        self._baseline, self._fallback_spec = baseline, fallback_spec
        self._leaking_predictors, self._horizon = leaking_predictors, horizon
        self._executor = InlineExecutor()  # Caches the baseline's forecasts for all challengers.

    def run_challenge(self, candidate: CandidateSpec, fit: FittedModel) -> Challenge:
        try:
            backtest = self._run_backtest(candidate.name, fit, self._baseline)
            if not backtest.is_scored(_BASELINE_NAME):
                backtest = self._run_backtest(candidate.name, fit, self._fallback_spec)
        except Error:
            challenge = Challenge(candidate, ChallengeOutcome.INCONCLUSIVE)
        else:
            leaking_predictors = fit.spec.columns if fit.sigma2 == 0 else self._leaking_predictors
            challenge = _score_challenge(candidate, backtest, leaking_predictors)
        added_predictors = tuple(name for name in fit.spec.columns if name not in self._baseline.spec.columns)
        return replace(challenge, added_predictors=added_predictors)

    def _run_backtest(self, name: str, fit: FittedModel, baseline: FittedModel | Spec) -> Backtest:
        models = {name: fit, _BASELINE_NAME: baseline}
        return request_backtest(
            self._executor, fit.data, models, self._horizon, BacktestSettings(), (), include_benchmarks=False
        )


def _score_challenge(candidate: CandidateSpec, backtest: Backtest, leaking_predictors: Collection[str]) -> Challenge:
    names = candidate.name, _BASELINE_NAME
    if not all(map(backtest.is_scored, names)):
        return Challenge(candidate, ChallengeOutcome.INCONCLUSIVE)
    ex_ante_mae, baseline_mae = (backtest.get_accuracy(name)["MAE"] for name in names)
    ex_post_mae = backtest.counterpart.get_accuracy(candidate.name)["MAE"]
    differences = np.subtract(*(backtest.compute_measures(name, "origin")["MAE"] for name in names))
    differences = differences[np.isfinite(differences)]
    margin = max(_RELATIVE_MARGIN * baseline_mae, differences.std() / np.sqrt(max(len(differences) - 1, 1)))
    # A leaking predictor always fits in sample, so it must win by the margin. Others must only not lose by it.
    is_leaking = any(name in backtest.projected_predictors for name in leaking_predictors)
    if differences.mean() < (-margin if is_leaking else margin):
        outcome = ChallengeOutcome.ACCEPTED
    else:
        outcome = ChallengeOutcome.BETTER_ONLY_EX_POST if ex_post_mae < baseline_mae else ChallengeOutcome.NOT_BETTER
    errors = ex_ante_mae, ex_post_mae, baseline_mae
    return Challenge(
        candidate, outcome, *errors, backtest.projected_predictors, bool(backtest.settings.keep_choices), is_leaking
    )
