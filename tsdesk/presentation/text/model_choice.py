"""Why a model is the report's, in the same words for the window, the report and the commands."""

from collections.abc import Sequence

from tsdesk.data.frequency import Frequency
from tsdesk.evaluation.comparison import ErrorComparison
from tsdesk.formatting import format_count, format_list, format_number
from tsdesk.selection.model_choice import ChoiceReason, ModelChoice


def format_horizon(horizon: int, frequency: Frequency) -> str:
    return f"{format_count(horizon, frequency.noun)} ahead"


def format_errors(comparison: ErrorComparison) -> str:
    return f"RMSE {format_number(comparison.error, 3)} against {format_number(comparison.baseline_error, 3)}"


def summarize_choice(choice: ModelChoice, frequency: Frequency) -> str:
    """Return a phrase such as "lowest error 12 months ahead"."""
    horizon_text = format_horizon(choice.comparison.horizon, frequency) if choice.comparison else ""
    rank_text = "lowest AICc" if choice.has_aicc else "listed first"
    return {
        ChoiceReason.USER: "your choice",
        ChoiceReason.SUGGESTED: "suggested",
        ChoiceReason.ONLY_MODEL: "the only model",
        ChoiceReason.LOWEST_ERROR: f"lowest error {horizon_text}",
        ChoiceReason.TIED_ERROR: f"near the lowest error {horizon_text}",
        ChoiceReason.AICC_AND_LOWEST_ERROR: f"lowest AICc, and lowest error {horizon_text}",
        ChoiceReason.AICC_AND_TIED_ERROR: f"lowest AICc, and none is clearly better {horizon_text}",
        ChoiceReason.BACKTEST_PENDING: f"{rank_text} while the backtest runs",
        ChoiceReason.BACKTEST_STOPPED: f"{rank_text}, as the backtest was stopped",
        ChoiceReason.BACKTEST_UNAVAILABLE: f"{rank_text}, as a backtest could not compare it",
        ChoiceReason.AICC_ONLY: rank_text,
    }[choice.reason]


def describe_choice(choice: ModelChoice, frequency: Frequency, include_evidence: bool = True) -> str:
    """Return the reason as a sentence, and another with the evidence from the backtest if there is any."""
    summary = summarize_choice(choice, frequency)
    if choice.reason is ChoiceReason.USER:
        summary = "selected by hand"  # A report's reader is not the one who chose.
    elif choice.reason is ChoiceReason.SUGGESTED:
        summary = "suggested by tsdesk"
    return " ".join(
        filter(None, [f"Why this model: {summary}.", describe_evidence(choice) if include_evidence else ""])
    )


def describe_evidence(choice: ModelChoice) -> str:
    if choice.comparison is None:
        return ""
    rank_text = ", which is first by AICc" if choice.overrides_aicc and choice.has_aicc else ""
    return f"In the backtest it has {format_errors(choice.comparison)} for “{choice.baseline_name}”{rank_text}."


def format_planned_question(predictors: Sequence[str]) -> str:
    """Ask about predictors that lower the error only if their future values are known."""
    return f"{'Is' if len(predictors) == 1 else 'Are'} {format_list(predictors)} planned or known in advance?"
