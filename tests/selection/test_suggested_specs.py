import pytest

from tsdesk.analysis.diagnostics.spec_suggestions import SpecChange, SuggestedSpec
from tsdesk.models import registry
from tsdesk.selection.suggested_specs import SuggestionTrial, TrialOutcome, request_trial
from tsdesk.tasks import InlineExecutor


@pytest.fixture
def fit(dataset):
    return registry.fit(dataset("aus_beer"), "Beer ~ season()")


def test_trial_reports_aicc_gain(fit):
    suggestion = SuggestedSpec(SpecChange.TREND, "Beer ~ season() + trend()")
    gain = fit.summary()["AICc"] - registry.fit(fit.data, suggestion.spec).summary()["AICc"]
    assert request_trial(InlineExecutor(), fit, suggestion) == SuggestionTrial(
        TrialOutcome.LOWERS_AICC, pytest.approx(gain)
    )


def test_only_arima_errors_are_offered_without_aicc_gain(fit):
    arima_errors, log = (SuggestedSpec(change, "MEAN(Beer)") for change in (SpecChange.ARIMA_ERRORS, SpecChange.LOG))
    assert request_trial(InlineExecutor(), fit, arima_errors) == SuggestionTrial(TrialOutcome.CORRECTS_INTERVALS)
    assert request_trial(InlineExecutor(), fit, log) is None


def test_failed_trial_is_not_offered(fit):
    assert request_trial(InlineExecutor(), fit, SuggestedSpec(SpecChange.ARIMA_ERRORS, "Beer ~ Absent")) is None


@pytest.mark.parametrize(
    ("is_speculative", "expected"), [(False, SuggestionTrial(TrialOutcome.UNTESTED)), (True, None)]
)
def test_pending_trial_is_offered_unless_speculative(fit, manual_executor, is_speculative, expected):
    suggestion = SuggestedSpec(SpecChange.TREND, "Beer ~ trend()", is_speculative)
    assert request_trial(manual_executor, fit, suggestion) == expected
