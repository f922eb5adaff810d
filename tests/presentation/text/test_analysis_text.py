import math

import pytest

import tsdesk
from tsdesk.analysis.diagnostics.diagnosis import Diagnosis, diagnose_model
from tsdesk.analysis.diagnostics.findings import Finding, FindingKind
from tsdesk.analysis.diagnostics.interventions import Intervention
from tsdesk.analysis.diagnostics.spec_suggestions import SpecChange, SuggestedSpec
from tsdesk.analysis.exploration.stationarity import assess_stationarity
from tsdesk.models import registry
from tsdesk.presentation.text.diagnostics import describe_caveats, describe_finding, describe_suggestion
from tsdesk.presentation.text.exploration import format_kpss_p_value
from tsdesk.presentation.views.exploration import build_stationarity_table

AIRLINE_SPEC = "TSLM(Passengers ~ trend() + season())"


@pytest.fixture(scope="module")
def fit(dataset):
    return registry.fit(dataset("air_passengers"), AIRLINE_SPEC)


@pytest.mark.parametrize(("p_value", "expected"), [(0.1, "> 0.1"), (0.01, "< 0.01"), (0.0421, "0.042"), (math.nan, "")])
def test_kpss_p_value_is_a_bound_outside_its_table(p_value, expected):
    assert format_kpss_p_value(p_value) == expected


def test_stationarity_table_shows_kpss_bounds(dataset):
    frame = dataset("air_passengers").frame
    data = dataset("air_passengers").replace_frame(frame.assign(Change=frame["Passengers"].diff()))
    columns = {column.name: column.values for column in build_stationarity_table(assess_stationarity(data)).columns}
    assert columns["KPSS p"] == ["< 0.01", "> 0.1"]


def test_caveats_list_autocorrelation_beside_other_warnings(fit):
    (caveat,) = describe_caveats(fit, diagnose_model(fit))
    assert "autocorrelated" in caveat and "higher levels" in caveat


def test_every_finding_kind_has_distinct_text(fit):
    evidence = {"test": diagnose_model(fit).tests[0], "interventions": (Intervention("step", 5, 2.0, 4.0),)}
    results = [describe_finding(fit, Finding(kind, "warning", **evidence)) for kind in FindingKind]
    assert len({result.label for result in results}) == len({result.text for result in results}) == len(FindingKind)


def test_caveats_are_not_truncated(fit):
    kinds = ("OMITTED_TREND", "LEVEL_SHIFT", "SLOPE_CHANGE", "AUTOCORRELATION", "INCREASING_VARIANCE", "OUTLIER")
    (caveat,) = describe_caveats(fit, Diagnosis(tuple(Finding(FindingKind[kind], "warning") for kind in kinds), ()))
    assert "outlier" in caveat


@pytest.mark.parametrize("change", SpecChange)
def test_every_spec_change_has_a_label(change):
    dates = ("2005-04",) if change in ("spike", "step", "ramp") else ()
    label = describe_suggestion(SuggestedSpec(change, "MEAN(y)", dates=dates)).label
    assert label and all(date in label for date in dates)


def test_diagnose_has_documented_attributes(dataset):
    result = tsdesk.diagnose(tsdesk.fit(dataset("air_passengers"), AIRLINE_SPEC), lags=14)
    assert list(result.frame) == ["statistic", "p_value", "setting", "verdict"] and len(result.frame) == 5
    assert result.frame.loc["Ljung-Box", "setting"] == "14 lags, 14 df"
    assert "Ljung-Box p < 0.001" in result.findings[0].text
    expected = ("Take the log", "TSLM(log(Passengers) ~ trend() + season())")
    assert expected in [(remedy.label, remedy.spec) for remedy in result.remedies]
