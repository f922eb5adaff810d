import numpy as np
import pytest
from scipy.signal import lfilter

from tsdesk.analysis.diagnostics.diagnosis import diagnose_model
from tsdesk.analysis.diagnostics.interventions import detect_interventions
from tsdesk.analysis.diagnostics.prewhitening import build_prewhitening_filter
from tsdesk.models import registry

ROW_COUNT = 120
TIME = np.arange(ROW_COUNT)
PATTERNS = {
    "spike": lambda row: 1.0 * (row == TIME),
    "step": lambda row: 1.0 * (row <= TIME),
    "ramp": lambda row: np.maximum(TIME - row, 0.0),
}
AR1, RANDOM_WALK = "ARIMA(y ~ x + pdq(1,0,0) + PDQ(0,0,0))", "ARIMA(y ~ 0 + x + pdq(0,1,1) + PDQ(0,0,0))"


@pytest.fixture
def simulate(series):
    """Yield each simulation's true row and detected interventions."""
    data = series(y=TIME * 1.0, x=TIME % 7.0)

    def run_simulations(spec, ar, count, kind="spike", effect=0.0, missing_fraction=0.0):
        rng = np.random.default_rng(7)
        for _ in range(count):
            row, x = int(rng.integers(30, 90)), rng.normal(size=ROW_COUNT)
            y = 50 + x + lfilter([1], [1, -ar], rng.normal(size=ROW_COUNT + 50))[50:] + effect * PATTERNS[kind](row)
            y[(rng.random(ROW_COUNT) < missing_fraction) & (abs(TIME - row) > 1) & (TIME < ROW_COUNT - 1)] = np.nan
            fit = registry.fit(data.replace_frame(data.frame.assign(y=y, x=x)), spec)
            yield row, detect_interventions(fit.innovations, np.isfinite(y), build_prewhitening_filter(fit), 12)

    return run_simulations


@pytest.mark.parametrize(
    ("spec", "ar", "missing_fraction", "max_rate"),
    [
        ("y ~ x + trend()", 0.0, 0.0, 0.04),
        ("y ~ x + trend() + season()", 0.0, 0.2, 0.04),
        ("y ~ x + trend()", 0.6, 0.0, 0.04),
        ("y ~ x", 0.9, 0.0, 0.06),
        ("y ~ x + trend()", 1.0, 0.0, 0.08),
        ("SNAIVE(y)", 0.5, 0.0, 0.06),
        (AR1, 0.7, 0.1, 0.05),
        (RANDOM_WALK, 1.0, 0.0, 0.05),
    ],
)
def test_false_positive_rate_is_low(simulate, spec, ar, missing_fraction, max_rate):
    assert (
        np.mean(
            [bool(interventions) for _, interventions in simulate(spec, ar, 100, missing_fraction=missing_fraction)]
        )
        <= max_rate
    )


@pytest.mark.parametrize(
    ("spec", "ar", "missing_fraction", "kind", "effect", "row_tolerance"),
    [
        ("y ~ x + trend()", 0.0, 0.0, "spike", 7, 0),
        ("y ~ x + trend()", 0.0, 0.2, "spike", -7, 0),
        ("y ~ x + trend()", 0.0, 0.0, "step", 3, 2),
        ("y ~ x", 0.0, 0.2, "step", -3, 3),
        ("y ~ x + trend()", 0.6, 0.0, "step", 7, 1),
        ("y ~ x + trend()", 0.0, 0.0, "ramp", 0.2, 8),
        ("y ~ x + trend()", 0.5, 0.1, "ramp", -0.4, 8),
        (AR1, 0.7, 0.0, "spike", 7, 0),
        (RANDOM_WALK, 1.0, 0.0, "spike", 7, 0),
        (RANDOM_WALK, 1.0, 0.0, "step", 8, 0),
        ("ARIMA(y ~ 1 + x + pdq(0,1,0) + PDQ(0,0,0))", 1.0, 0.0, "ramp", 2, 5),
    ],
)
def test_detects_kind_and_date(simulate, spec, ar, missing_fraction, kind, effect, row_tolerance):
    successes = [
        bool(results)
        and results[0].kind == kind
        and abs(results[0].row - row) <= row_tolerance
        and results[0].effect * effect > 0
        for row, results in simulate(spec, ar, 30, kind, effect, missing_fraction)
    ]
    assert np.mean(successes) >= 0.85


@pytest.mark.parametrize(("kind", "effect"), [("spike", 9), ("step", 4), ("ramp", 0.3)])
def test_effect_and_t_statistic_match_refitted_term(series, kind, effect):
    y = np.random.default_rng(1).normal(size=ROW_COUNT) + effect * PATTERNS[kind](70)
    fit = registry.fit(series(y=y), "y ~ trend()")
    diagnosis = diagnose_model(fit)
    refit = registry.fit(fit.data, next(item.spec for item in diagnosis.suggestions if item.change == kind))
    assert diagnosis.interventions[0].effect == pytest.approx(refit.coefficients.estimates[-1])
    assert diagnosis.interventions[0].t_statistic == pytest.approx(refit.coefficients.statistics[-1])
    assert diagnose_model(refit).interventions == ()


def test_detects_multiple_interventions(series):
    y = np.random.default_rng(2).normal(size=ROW_COUNT) + 5 * PATTERNS["step"](60)
    y[[20, 100]] += 14, -12
    results = diagnose_model(registry.fit(series(y=y), "MEAN(y)")).interventions
    assert {(item.kind, item.row) for item in results} == {("step", 60), ("spike", 20), ("spike", 100)}


def test_long_series_gives_exact_date_and_no_false_positive(series):
    noise = np.random.default_rng(3).normal(size=20_000)
    shifted = diagnose_model(
        registry.fit(series("h", y=noise + 4 * (np.arange(20_000) >= 12_345)), "MEAN(y)")
    ).interventions
    assert [(item.kind, item.row) for item in shifted] == [("step", 12_345)]
    persistent = lfilter([1], [1, -0.995], noise) + 3 * np.roll(noise, 999)
    assert diagnose_model(registry.fit(series("h", y=persistent), "MEAN(y)")).interventions == ()


@pytest.mark.parametrize("scale_factor", [1e-9, 1e12])
def test_diagnosis_is_scale_invariant(dataset, scale_factor):
    data = dataset("air_passengers")
    results = [
        diagnose_model(registry.fit(data.replace_frame(data.frame * scale), "Passengers ~ trend() + season()"))
        for scale in (1, scale_factor)
    ]
    assert results[0].suggestions == results[1].suggestions
    first, second = ([test.p_value for test in result.tests] for result in results)
    assert first == pytest.approx(second)


@pytest.mark.parametrize("frequency", ["YS", "QS", "2MS", "W-MON", "W-SUN", "B", "D", "h", "15min"])
def test_suggested_term_has_correct_row_at_every_frequency(series, frequency):
    y = np.random.default_rng(4).normal(size=ROW_COUNT) + 12 * PATTERNS["spike"](77)
    fit = registry.fit(series(frequency, y=y), "MEAN(y)")
    refit = registry.fit(fit.data, diagnose_model(fit).suggestions[-1].spec)
    assert refit.build_matrix()[:, -1].tolist() == PATTERNS["spike"](77).tolist()
