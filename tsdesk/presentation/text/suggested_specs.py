"""Text about the trial of a suggested spec."""

import numpy as np

from tsdesk.data.frequency import Frequency
from tsdesk.evaluation.comparison import ErrorComparison
from tsdesk.formatting import format_number
from tsdesk.models.distributions import Forecast
from tsdesk.presentation.text.model_choice import format_errors, format_horizon
from tsdesk.selection.suggested_specs import SuggestionTrial, TrialOutcome

_LEVEL = 95.0


def describe_trial(trial: SuggestionTrial, frequency: Frequency) -> str:
    aicc_text = {
        TrialOutcome.UNTESTED: "",
        TrialOutcome.EXACT_FIT: "It fits exactly.",
        TrialOutcome.LOWERS_AICC: f"It lowers the AICc by {trial.aicc_gain:,.1f}.",
        TrialOutcome.LOWERS_ERROR: "It does not lower the AICc.",
        TrialOutcome.CORRECTS_INTERVALS: "It does not lower the AICc, but its intervals allow for the pattern.",
    }[trial.outcome]
    return f"{aicc_text} {describe_comparison('It', trial.comparison, frequency)}" if trial.comparison else aicc_text


def describe_comparison(subject: str, comparison: ErrorComparison, frequency: Frequency) -> str:
    tie_verdict = "no better" if comparison.error > comparison.baseline_error else "about as well"
    verdict = "better" if comparison.is_better else "worse" if comparison.is_worse else tie_verdict
    horizon_text = format_horizon(comparison.horizon, frequency)
    return f"{subject} forecasts {verdict} {horizon_text} ({format_errors(comparison)})."


def describe_forecast_change(forecast: Forecast, baseline: Forecast, point: str, frequency: Frequency) -> str:
    """Return the largest change among the periods in which each forecast is outside the other's interval, or ""."""
    values, baseline_values = getattr(forecast, point), getattr(baseline, point)
    is_outside = np.ones(len(values), dtype=bool)
    for distribution, other_values in ((forecast, baseline_values), (baseline, values)):
        lower, upper = distribution.compute_interval(_LEVEL)
        is_outside &= ((other_values < lower) | (other_values > upper)) & ~np.isclose(values, baseline_values, atol=0)
    if not is_outside.any():
        return ""
    step = int(np.argmax(np.where(is_outside, np.abs(values - baseline_values), 0)))
    before, after = (format_number(series[step], 4) for series in (baseline_values, values))
    return f"It moves the forecast for {frequency.format_label(forecast.index[step])} from {before} to {after}."
