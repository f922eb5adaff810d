"""The explanation of a recommended model."""

from tsdesk.formatting import format_count, format_list, format_number
from tsdesk.selection.auto.baseline import SelectionRule
from tsdesk.selection.auto.challenges import Challenge, ChallengeOutcome
from tsdesk.selection.auto.recommend import Recommendation
from tsdesk.selection.conditions.descriptions import describe_conditions


def describe_recommendation(recommendation: Recommendation) -> str:
    chosen, fit, challenges = recommendation.chosen, recommendation.fit, recommendation.challenges
    if chosen != recommendation.baseline:
        reasons = [describe_challenge(challenge) for challenge in challenges if challenge.candidate == chosen]
    else:
        values = format_count(int(fit.masked_data.frame[fit.spec.response].count()), "value")
        rule = {
            SelectionRule.KNOWN_PREDICTORS: f"it uses the known future values of {format_list(chosen.spec.columns)}",
            SelectionRule.CALENDAR_PATTERNS: "it follows calendar patterns that the other models miss",
            SelectionRule.DISCONTINUED: "demand has stopped, so no model is needed",
            SelectionRule.EXACT_FIT: "it fits the whole history exactly",
            SelectionRule.INTERMITTENT: "it allows for periods without demand, and follows the recent rate",
            SelectionRule.COMBINATION: f"blending {len(chosen.spec.members)} unlike models usually beats picking one",
            SelectionRule.ONLY_PLAUSIBLE_MEMBER: "the other models tried gave no plausible forecast",
            SelectionRule.HISTORY_TOO_SHORT: f"its {values} support no more than repeating the last one",
        }[recommendation.rule]
        reasons = [rule, *map(describe_challenge, challenges)]
    sentence = f"{chosen.name} is recommended for {fit.spec.response}: {'; '.join(reasons)}."
    if names := recommendation.unusable_predictors:
        sentence += f" {format_list(names)} could not be used: look for a missing future value or a new category."
    return " ".join([sentence, *describe_conditions(recommendation.conditions)])


def describe_challenge(challenge: Challenge) -> str:
    columns = challenge.added_predictors
    if challenge.outcome is ChallengeOutcome.INCONCLUSIVE:
        return f"a backtest could not show whether {format_list(columns)} would help"
    suffix, pronoun = ("s", "it") if len(columns) == 1 else ("", "them")
    verdict = {
        ChallengeOutcome.ACCEPTED: f"explain{suffix} part of its movement",
        ChallengeOutcome.BETTER_ONLY_EX_POST: f"help{suffix} only if known in advance",
        ChallengeOutcome.NOT_BETTER: "did not help",
    }[challenge.outcome]
    is_rounding_error = challenge.ex_post_mae <= 1e-9 * challenge.baseline_mae
    errors = format_number(0.0 if is_rounding_error else challenge.ex_post_mae, 3)
    if challenge.projected_predictors:
        errors += f" if known, {format_number(challenge.ex_ante_mae, 3)} if projected"
    else:
        errors += f" with {pronoun}"
    method = "a backtest that kept the orders" if challenge.keeps_choices else "a backtest"
    baseline = f"{format_number(challenge.baseline_mae, 3)} without {pronoun}"
    return f"{format_list(columns)} {verdict} (mean error in {method}: {errors}, {baseline})"
