import pickle

import numpy as np
import pytest
from scipy.signal import lfilter

from tsdesk.analysis.diagnostics.diagnosis import diagnose_model
from tsdesk.analysis.diagnostics.findings import FindingKind
from tsdesk.analysis.diagnostics.spec_suggestions import SpecChange
from tsdesk.models import registry
from tsdesk.models.ranking import build_ranking_frame
from tsdesk.selection.suggested_specs import filter_suggestions

TIME = np.arange(120.0)
NOISE, PREDICTOR = np.random.default_rng(11).normal(size=(2, 120))
RANDOM_WALK = NOISE.cumsum()


def get_finding_kinds(fit):
    return [finding.kind for finding in diagnose_model(fit).findings]


@pytest.mark.parametrize(
    ("y", "spec", "kind", "change"),
    [
        (PREDICTOR + lfilter([1], [1, -0.7], NOISE), "y ~ x", FindingKind.AUTOCORRELATION, SpecChange.ARIMA_ERRORS),
        (lfilter([1], [1, -0.7], NOISE), "MEAN(y)", FindingKind.AUTOCORRELATION, SpecChange.ARIMA),
        (NOISE, "NAIVE(y)", FindingKind.AUTOCORRELATION, SpecChange.ARIMA),
        (
            lfilter([1], [1, -0.7], NOISE),
            "ARIMA(y ~ pdq(0,0,0))",
            FindingKind.AUTOCORRELATION,
            SpecChange.SEARCH_ORDERS,
        ),
        (np.exp(0.03 * TIME + 0.15 * NOISE), "y ~ trend()", FindingKind.INCREASING_VARIANCE, SpecChange.LOG),
        (np.exp(0.04 * TIME + 0.05 * RANDOM_WALK), "RW(y ~ drift())", FindingKind.INCREASING_VARIANCE, SpecChange.LOG),
        (5 + TIME + NOISE, "log(y) ~ trend(degree = 3)", FindingKind.DECREASING_VARIANCE, SpecChange.NO_TRANSFORM),
        (NOISE + 8 * (TIME == 63), "y ~ x", FindingKind.OUTLIER, SpecChange.SPIKE),
        (NOISE + 9 * np.isin(TIME, (5, 63)), "MEAN(y)", FindingKind.OUTLIER, SpecChange.SPIKE),
        (RANDOM_WALK + 9 * (TIME == 63), "NAIVE(y)", FindingKind.OUTLIER, SpecChange.SPIKE),
        (NOISE + 6 * (TIME >= 63), "y ~ trend()", FindingKind.LEVEL_SHIFT, SpecChange.STEP),
        (RANDOM_WALK + 12 * (TIME >= 63), "ARIMA(y)", FindingKind.LEVEL_SHIFT, SpecChange.STEP),
        (NOISE + 3 * np.maximum(TIME - 63, 0), "y ~ trend()", FindingKind.SLOPE_CHANGE, SpecChange.RAMP),
        (NOISE + 0.1 * TIME, "y ~ x", FindingKind.OMITTED_TREND, SpecChange.TREND),
        (RANDOM_WALK + TIME, "NAIVE(y)", FindingKind.OMITTED_TREND, SpecChange.DRIFT),
        (NOISE + 3 * (TIME % 12 == 11), "y ~ x", FindingKind.OMITTED_SEASONALITY, SpecChange.SEASON),
    ],
)
def test_suggested_spec_removes_finding(series, y, spec, kind, change):
    fit = registry.fit(series(y=y, x=PREDICTOR), spec)
    finding = next(finding for finding in diagnose_model(fit).findings if finding.kind == kind)
    assert finding.suggestions[0].change == change
    if change in (SpecChange.SPIKE, SpecChange.STEP, SpecChange.RAMP):
        assert finding.suggestions[0].dates[-1] == "2005-04"
    refit = registry.fit(fit.data, finding.suggestions[0].spec)
    ranked = build_ranking_frame({"old": fit, "new": refit})
    assert ranked.loc["old", "delta"] > 4
    assert kind not in get_finding_kinds(refit)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("air_passengers", "Passengers ~ trend() + season()"),
        ("air_passengers", "SNAIVE(Passengers)"),
        ("souvenirs", "Sales ~ trend() + season()"),
        ("aus_beer", "MEAN(Beer)"),
        ("insurance", "log(Quotes) ~ lag(TVadverts, 0:1)"),
        ("google_2015", "NAIVE(Close)"),
        ("us_change_gaps", "Consumption ~ Income"),
        ("vic_elec_daily", "Demand ~ Temperature"),
    ],
)
def test_accepted_suggestions_lower_aicc_on_real_data(dataset, name, spec):
    fit = registry.fit(dataset(name), spec)
    unconditional = {suggestion for suggestion in diagnose_model(fit).suggestions if not suggestion.is_speculative}
    accepted = filter_suggestions(fit, diagnose_model(fit)).suggestions
    assert unconditional and unconditional <= set(accepted)
    for suggestion in accepted:
        assert build_ranking_frame({"old": fit, "new": registry.fit(fit.data, suggestion.spec)}).index[0] == "new"


def test_suggestion_without_aicc_gain_is_dropped(dataset):
    fit = registry.fit(dataset("aus_cafe"), "ARIMA(log(Turnover) ~ fourier(K = 6) + PDQ(0, 0, 0))")
    assert [suggestion.change for suggestion in diagnose_model(fit).suggestions] == [SpecChange.FULL_SEARCH]
    assert filter_suggestions(fit, diagnose_model(fit)).suggestions == ()


def test_findings_are_sorted_by_severity(dataset):
    findings = diagnose_model(
        registry.fit(dataset("us_change"), "ARIMA(Consumption ~ pdq(1, 0, 3) + PDQ(1, 0, 1))")
    ).findings
    assert [finding.severity for finding in findings] == ["warning", "muted"]


def test_correct_model_has_white_noise_finding(series):
    diagnosis = diagnose_model(registry.fit(series(y=2 * PREDICTOR + NOISE, x=PREDICTOR), "y ~ x"))
    assert (diagnosis.findings[0].kind, diagnosis.findings[0].severity, diagnosis.suggestions) == (
        FindingKind.WHITE_NOISE,
        "good",
        (),
    )


def test_no_transform_is_suggested_for_negative_values(series):
    diagnosis = diagnose_model(registry.fit(series(y=TIME * NOISE + TIME), "y ~ trend()"))
    assert FindingKind.HETEROSCEDASTICITY in [finding.kind for finding in diagnosis.findings]
    assert not any("log" in suggestion.spec or "sqrt" in suggestion.spec for suggestion in diagnosis.suggestions)


def test_spurious_regression_detection_rates(series):
    rng, data = np.random.default_rng(3), series(y=NOISE, x=PREDICTOR)

    def is_flagged(y, x):
        fit = registry.fit(data.replace_frame(data.frame.assign(y=y, x=x)), "y ~ x")
        return get_finding_kinds(fit)[0] == FindingKind.SPURIOUS_REGRESSION

    draws = rng.normal(size=(30, 2, 120))
    assert np.mean([is_flagged((a + 0.3).cumsum(), (b + 0.3).cumsum()) for a, b in draws]) > 0.8
    assert np.mean([is_flagged(0.1 * TIME + a, 0.1 * TIME + b) for a, b in draws]) > 0.8
    assert not any(is_flagged(2 * b.cumsum() + a, b.cumsum()) for a, b in draws)
    assert not any(is_flagged((a + b).cumsum(), b.cumsum()) for a, b in draws)
    assert not any(is_flagged(a, b) for a, b in draws)


def test_differencing_removes_spurious_significance(series):
    fit = registry.fit(series(y=(NOISE + 0.5).cumsum(), x=(PREDICTOR + 0.5).cumsum()), "y ~ x")
    finding = diagnose_model(fit).findings[0]
    assert finding.severity == "error" and finding.predictors == ("x",)
    assert fit.summary()["coefficients"]["x"]["p_value"] < 1e-6
    assert registry.fit(fit.data, finding.suggestions[0].spec).summary()["coefficients"]["x"]["p_value"] > 0.05


@pytest.mark.parametrize(
    ("y", "spec", "kind"),
    [
        ([3.0, 1, 4, 1, 5], "y ~ trend()", FindingKind.TOO_FEW_ROWS),
        ([7.0] * 20, "MEAN(y)", FindingKind.EXACT_FIT),
        ([7.0] * 20, "ARIMA(y)", FindingKind.EXACT_FIT),
        (TIME, "y ~ trend()", FindingKind.EXACT_FIT),
        (0.1 * TIME, "NAIVE(y)", FindingKind.CONSTANT_RESIDUALS),
    ],
)
def test_untestable_model_skips_every_test(series, y, spec, kind):
    diagnosis = diagnose_model(registry.fit(series(y=y), spec))
    assert diagnosis.findings[0].kind == kind
    assert diagnosis.innovations is None and not any(test.is_available for test in diagnosis.tests)


def test_diagnosis_size_is_bounded_for_long_series(dataset):
    diagnosis = diagnose_model(registry.fit(dataset("vic_elec_half_hourly"), "Demand ~ Temperature"))
    assert len(pickle.dumps(diagnosis)) < 60_000
    assert "fourier(K = 6)" in diagnosis.suggestions[0].spec


def test_omitted_seasonality_is_not_a_level_shift(series):
    y = np.sin(np.arange(30_000) * 2 * np.pi / 1440) + np.random.default_rng(0).normal(size=30_000)
    assert get_finding_kinds(registry.fit(series("min", y=y), "MEAN(y)"))[:2] == [
        FindingKind.OMITTED_SEASONALITY,
        FindingKind.AUTOCORRELATION,
    ]
