import re

import numpy as np
import pytest

import tsdesk
from tsdesk.models import registry
from tsdesk.presentation.text.model_details import build_model_details

TIME = np.arange(48.0)
X = np.random.default_rng(0).uniform(10, 30, 48)
KIND = np.where(TIME % 3 == 0, "b", "a")
DAYS = np.array([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] + [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] * 3)


@pytest.mark.parametrize(
    ("y", "spec", "term", "expected"),
    [
        (5 - 2 * X, "y ~ x", "x", "For a rise of 1 in x, y is 2 lower."),
        (5 + 2000 * X, "y / 1000 ~ x", "x", "For a rise of 1 in x, y is 2,000 higher."),
        (1.5**X, "log(y) ~ x", "x", "For a rise of 1 in x, y is 50% higher."),
        (0.8**X, "log10(y) ~ x", "x", "For a rise of 1 in x, y is 20% lower."),
        (X**-1.5, "log(y) ~ log(x)", "log(x)", "For a 1% rise in x, y is 1.48% lower (an elasticity of -1.5)."),
        (X**2, "log(y) ~ log2(x)", "log2(x)", "For a 1% rise in x, y is 2.01% higher (an elasticity of 2)."),
        (100 * np.log(X), "y ~ log(x)", "log(x)", "For a 1% rise in x, y is 0.995 higher."),
        ((TIME + 1) ** 2, "sqrt(y) ~ trend()", "trend()", "y is about 50 higher each month."),
        (3 * np.roll(X, 2), "y ~ lag(x, 2)", "lag(x, 2)", "For a rise of 1 in x, y is 3 higher 2 months later."),
        ((X - 21) ** 2, "y ~ x + x^2", "I(x^2)", "Bends the effect of x upwards: y is lowest where it is 21."),
        ((X - 21) ** 2, "y ~ x + x^2", "x", "For a rise of 1 in x, y is 42 lower, before adding I(x^2)."),
        (
            4 * np.maximum(X - 18, 0),
            "y ~ pmax(x - 18, 0)",
            "pmax(x - 18, 0)",
            "For each 1 that x is above 18, y is 4 higher.",
        ),
        (1.1**TIME, "log(y) ~ trend()", "trend()", "y is 10% higher each month."),
        (
            2 * np.maximum(TIME - 12, 0),
            'y ~ ramp("2001-01")',
            'ramp("2001-01")',
            "After 2001-01, the slope changes by +2 per month.",
        ),
        (9 - 4.0 * (TIME >= 12), 'y ~ step("2001-01")', 'step("2001-01")', "From 2001-01 on, y is 4 lower."),
        (1 + 1.0 * (TIME == 12), 'log(y) ~ spike("2001-01")', 'spike("2001-01")', "In 2001-01, y is 100% higher."),
        (12.0 * (TIME % 12 == 11), "y ~ season()", "season[Dec]", "In Dec, y is 12 higher than in Jan."),
        (
            12.0 * (TIME % 12 == 11),
            'y ~ season(coding = "sum")',
            "season[Dec]",
            "In Dec, y is 11 higher than the average of all levels.",
        ),
        (
            12.0 * (TIME % 12 == 11),
            'y ~ season(coding = "each")',
            "season[Dec]",
            "In Dec, y is 12 if every other term is zero.",
        ),
        (
            3 * np.sin(TIME * np.pi / 6 + 1),
            "y ~ fourier(K = 1)",
            "cos 1 (year)",
            "Part of a wave of ±3 that repeats every 12 months.",
        ),
        (5.0 * (KIND == "b"), "y ~ kind", "kind[b]", "When kind is b, y is 5 higher than when it is a."),
        (5.0 * (X > 20), "y ~ (x > 20)", "x > 20", "When x > 20, y is 5 higher."),
        (
            X * (KIND == "b"),
            "y ~ x * kind",
            "x:kind[b]",
            "When kind is b, the effect of a rise of 1 in x changes by +1.",
        ),
        (2.0 * DAYS, "y ~ days_in_period()", "days_in_period()", "For each extra day in the period, y is 2 higher."),
        (10 + 8 * 0.9**TIME, "y ~ lag(y)", "lag(y)", "90% of a change in y carries over 1 month later."),
        (3 * TIME, "RW(y ~ drift())", "drift", "On average, y is 3 higher than 1 month before."),
        (80 / (1 + 50 * np.exp(-0.2 * TIME)), "LOGISTIC(y)", "b0", "y levels off at 80."),
        (80 / (1 + np.exp(4.8 - 0.2 * TIME)), "LOGISTIC(y)", "b1", "The curve is half way to its ceiling in 2002-01."),
    ],
)
def test_interpretation_states_true_effect(series, y, spec, term, expected):
    table = build_model_details(registry.fit(series(y=y, x=X, kind=KIND), spec)).frame
    assert table.loc[term, "reading"] == expected


@pytest.mark.parametrize(
    ("unit", "expected"), [(1e-3, "a rise of 0.001 in x, y is 2 "), (1e6, "a rise of 1,000,000 in x, y is 2 ")]
)
def test_increment_scales_with_predictor_range(series, unit, expected):
    assert expected in build_model_details(registry.fit(series(y=2 * X, x=X * unit), "y ~ x")).frame.loc["x", "reading"]


@pytest.mark.parametrize(
    ("name", "spec", "lines"),
    [
        ("us_change", "Consumption ~ Income", ["Consumption = 0.5445 + 0.2718 Income + ε"]),
        ("souvenirs", "log(Sales) ~ trend() + season()", ["log(Sales) = 7.606 + 0.02239 t + season() + ε"]),
        ("aus_beer", "SNAIVE(Beer)", ["Beer[t] = Beer[t − 4] + ε"]),
        ("air_passengers", "RW(Passengers ~ drift())", ["Passengers[t] = Passengers[t − 1] + 2.238 + ε"]),
        (
            "air_passengers",
            "ARIMA(log(Passengers) ~ pdq(0,1,1) + PDQ(0,1,1))",
            ["(1 − B)(1 − B¹²) log(Passengers) = (1 − 0.4018 B)(1 − 0.5569 B¹²) ε"],
        ),
        (
            "aus_airpassengers",
            "ARIMA(Passengers ~ 1 + pdq(0,1,0))",
            ["Passengers = 1.419 t + η", "(1 − B) η = ε"],
        ),
    ],
)
def test_equation_text(dataset, name, spec, lines):
    assert [" ".join(line.split()) for line in registry.fit(dataset(name), spec).format_equation().lines] == lines


def test_equation_with_negative_intercept(series):
    line = registry.fit(series(y=-5 - 2 * X, x=X), "y ~ x").format_equation().lines[0]
    assert " ".join(line.split()) == "y = −5 − 2 x + ε"


@pytest.mark.parametrize(
    ("spec", "term", "pattern"),
    [
        ("y ~ x + flag", "flag", r"When flag is 1, y is 5(\.0\d)? higher than when it is 0\."),
        ("y ~ flag + x:kind", "x:kind[b]", r"When kind is b, for a rise of 1 in x, y is 2(\.0\d)? higher\."),
        ("y ~ x * kind", "x:kind[b]", r"When kind is b, the effect of a rise of 1 in x changes by .*"),
        ("y ~ season() * x", "season[Tue]", r"On Tue, y is .* than on Mon, before adding season\(\):x\."),
        ('y ~ ifelse(x > 5, "high", "low")', 'ifelse(x > 5, "high", "low")[low]', r"When ifelse\(.*\) is low, .*"),
        ('y ~ (kind == "c") + kind', "kind[b]", r"When kind is b, y is .* than when it is a or c, .*"),
        ('ARIMA(y ~ 0 + factor(kind, coding = "each") + pdq(0, 1, 0))', "kind[a]", r".* than when it is c\."),
        ("y ~ poly(x, 2)", "x", r".*before adding I\(x\^2\)\."),
        ("y ~ lag(y, 1:2)", "lag(y, 2)", r"The weight on y 2 days before\. .*"),
        ("ARIMA(y ~ pdq(2, 0, 0) + PDQ(0, 0, 0))", "ar1", r"The weight on the error 1 day before\. .*"),
        ("y ~ lag(y) + lag(x, 0:1)", "Total: x", r".* before any knock-on effect\."),
    ],
)
def test_interpretation_names_its_baseline(series, spec, term, pattern):
    rng = np.random.default_rng(0)
    x, flag = rng.normal(5, 1, 70), rng.integers(0, 2, 70)
    data = series("D", y=2 * x + 5 * flag + rng.normal(0, 0.001, 70), x=x, flag=flag, kind=rng.choice(list("abc"), 70))
    assert re.fullmatch(pattern, tsdesk.details(tsdesk.fit(data, spec)).frame["reading"][term])
