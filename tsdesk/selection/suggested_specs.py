"""The rule that decides, by a trial fit and its backtest, which of a diagnosis's suggested specs are offered."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis
from tsdesk.analysis.diagnostics.spec_suggestions import MAX_TRIAL_ROWS, SpecChange, SuggestedSpec, compute_aicc_gain
from tsdesk.errors import Failure
from tsdesk.evaluation.comparison import ErrorComparison
from tsdesk.formula.parser import parse
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.tasks import Executor, InlineExecutor

type CompareFits = Callable[[FittedModel, FittedModel], ErrorComparison | Failure | None]


class TrialOutcome(StrEnum):
    UNTESTED = auto()
    EXACT_FIT = auto()
    LOWERS_AICC = auto()
    LOWERS_ERROR = auto()
    CORRECTS_INTERVALS = auto()


@dataclass(frozen=True)
class SuggestionTrial:
    """`comparison` is the suggested spec's backtest against the original's, once there is one."""

    outcome: TrialOutcome
    aicc_gain: float = 0.0
    comparison: ErrorComparison | None = None


def request_trial(
    executor: Executor, fit: FittedModel, suggestion: SuggestedSpec, compare_fits: CompareFits | None = None
) -> SuggestionTrial | None:
    """Return the evidence for offering `suggestion`, or None if it is not offered.

    `compare_fits(trial, fit)` requests a backtest of the two. Above MAX_TRIAL_ROWS there is no trial without it. There,
    and until the trial fit finishes, a speculative suggestion is not offered.
    """
    result, is_large = None, fit.row_count > MAX_TRIAL_ROWS
    if not is_large or (compare_fits and not suggestion.is_speculative):
        spec = parse(suggestion.spec)
        result = executor.request(
            "Trying a remedy",
            registry.fit,
            fit.data,
            spec,
            requires_jit=registry.requires_jit(spec),
            is_background=True,
            is_low_priority=is_large,
        )
    if result is None or (isinstance(result, Failure) and result.is_interrupted):
        return None if suggestion.is_speculative else SuggestionTrial(TrialOutcome.UNTESTED)
    if isinstance(result, Failure):
        return None
    comparison = compare_fits(result, fit) if compare_fits else None
    comparison = None if isinstance(comparison, Failure) else comparison
    if gain := compute_aicc_gain(fit, result):
        outcome = TrialOutcome.EXACT_FIT if result.sigma2 == 0 else TrialOutcome.LOWERS_AICC
    elif comparison and comparison.is_better:
        outcome = TrialOutcome.LOWERS_ERROR
    elif suggestion.change is SpecChange.ARIMA_ERRORS:
        # Least-squares intervals assume independent errors, so ARIMA errors are offered whatever their AICc.
        outcome = TrialOutcome.CORRECTS_INTERVALS
    else:
        return None
    return SuggestionTrial(outcome, gain, comparison)


def filter_suggestions(fit: FittedModel, diagnosis: Diagnosis) -> Diagnosis:
    """Run the trials in this process, and keep the suggestions that are offered."""
    executor = InlineExecutor()
    findings = (
        replace(finding, suggestions=tuple(item for item in finding.suggestions if request_trial(executor, fit, item)))
        for finding in diagnosis.findings
    )
    return replace(diagnosis, findings=tuple(findings))
