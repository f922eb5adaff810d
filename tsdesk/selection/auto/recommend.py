"""Selection of the recommended model, with the evidence for it.

A challenger adds predictors that must be projected, and replaces the baseline unless an ex ante backtest rejects it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.formula.binding import validate_dataset
from tsdesk.formula.spec import Spec
from tsdesk.models.base import FittedModel
from tsdesk.models.future_predictors import validate_horizon
from tsdesk.selection.auto.additive import build_additive_candidate
from tsdesk.selection.auto.baseline import SelectionRule, fit_if_plausible, select_baseline
from tsdesk.selection.auto.candidates import (
    build_dynamic_regression,
    build_static_regression,
    generate_univariate_candidates,
)
from tsdesk.selection.auto.challenges import Challenge, ChallengeOutcome, ChallengeRunner
from tsdesk.selection.auto.features import CandidateSpec, SeriesFeatures, extract_features
from tsdesk.selection.auto.intermittent import generate_count_regressions
from tsdesk.selection.auto.predictors import (
    PredictorSelection,
    format_additive_terms,
    select_predictors,
)
from tsdesk.selection.conditions.records import Condition, Dismissal


@dataclass(frozen=True, eq=False)
class Recommendation:
    """`chosen`, whose fit is `fit`, is the accepted challenger or else `baseline`. Both are in `candidates`."""

    candidates: tuple[CandidateSpec, ...]
    chosen: CandidateSpec
    fit: FittedModel
    baseline: CandidateSpec
    rule: SelectionRule
    challenges: tuple[Challenge, ...] = ()
    conditions: tuple[Condition, ...] = ()
    # The predictors that are known in advance, if no model can forecast from their future values.
    unusable_predictors: tuple[str, ...] = ()

    @property
    def conditional_challenge(self) -> Challenge | None:
        """The challenge whose projected predictors would help only if they were known in advance."""
        return next((challenge for challenge in self.challenges if challenge.helps_only_if_known), None)


def recommend_model(
    data: Dataset, response: str, horizon: int, dismissals: tuple[Dismissal, ...] = (), list_alternatives: bool = True
) -> Recommendation:
    """Without `list_alternatives`, `candidates` omits the models that only fill the model table, which saves time."""
    validate_dataset(data)
    features, horizon = extract_features(data, response, dismissals), validate_horizon(horizon)
    baseline, predictors = select_baseline(data, features, horizon), PredictorSelection()
    chosen, fit = baseline.candidate, baseline.fit
    has_other_columns = len(data.frame.columns) > len(chosen.spec.columns) + 1
    if (list_alternatives or has_other_columns) and fit.sigma2 > 0 and baseline.rule is not SelectionRule.DISCONTINUED:
        predictors = select_predictors(data, features)
    challengers = _build_challengers(features, chosen.spec, predictors)
    challenges, winner = _run_challengers(features, fit, challengers, predictors.leaking_predictors, horizon)
    if winner:
        chosen, fit = challenges[0].candidate, winner
    candidates = [*(challenge.candidate for challenge in challenges), baseline.candidate]
    if list_alternatives:
        candidates = [*_generate_alternatives(features, predictors, candidates), *candidates]
    return Recommendation(
        tuple(dict.fromkeys(candidates)),
        chosen,
        fit,
        baseline.candidate,
        baseline.rule,
        challenges,
        features.conditions.treated,
        () if winner else baseline.unusable_predictors,
    )


def _generate_alternatives(
    features: SeriesFeatures, predictors: PredictorSelection, listed: Sequence[CandidateSpec]
) -> Iterator[CandidateSpec]:
    yield from generate_univariate_candidates(features)
    if predictors.terms:
        yield build_static_regression(features, predictors.terms, predictors.use_log)
        yield from generate_count_regressions(features, predictors.terms)
        # On sub-daily data, ARIMA errors absorb the predictors' effects.
        dynamic = build_dynamic_regression(features, predictors.terms, predictors.use_log)
        if features.data.frequency.unit != "second" and all(candidate.name != dynamic.name for candidate in listed):
            yield dynamic


def _build_challengers(features: SeriesFeatures, baseline: Spec, predictors: PredictorSelection) -> list[CandidateSpec]:
    """Return the models that add the selected predictors to `baseline`, in order of preference."""
    added_lags = {name: lags for name, lags in predictors.lags.items() if name not in baseline.columns}
    if not added_lags:
        return []
    if baseline.family == "GAM":
        return [build_additive_candidate(features, [*map(str, baseline.terms), *format_additive_terms(added_lags)])]
    # The mean of a log model can explode, which says nothing about its predictors.
    scales = dict.fromkeys([predictors.use_log, False])
    return [build_dynamic_regression(features, predictors.terms, use_log) for use_log in scales]


def _run_challengers(
    features: SeriesFeatures,
    baseline: FittedModel,
    challengers: Sequence[CandidateSpec],
    leaking_predictors: Collection[str],
    horizon: int,
) -> tuple[tuple[Challenge, ...], FittedModel | None]:
    """Return the first accepted challenge with its fit, or else the challenge with the lowest ex post error."""
    runner = ChallengeRunner(baseline, features.build_spec("BSM", features.quoted_name), leaking_predictors, horizon)
    rejected = []
    for candidate in challengers:
        if fit := fit_if_plausible(baseline.data, features, candidate.spec, horizon):
            challenge = runner.run_challenge(candidate, fit)
            if challenge.outcome is ChallengeOutcome.ACCEPTED:
                return (challenge,), fit
            rejected.append(challenge)
    return tuple(sorted(rejected, key=lambda challenge: np.nan_to_num(challenge.ex_post_mae, nan=np.inf))[:1]), None
