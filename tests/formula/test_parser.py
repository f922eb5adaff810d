import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsdesk.errors import SpecError
from tsdesk.formula.grammar import MAX_LENGTH, MAX_NESTING
from tsdesk.formula.model_definitions import get_model_entries, load_definitions
from tsdesk.formula.parser import parse
from tsdesk.formula.syntax import quote_name
from tsdesk.formula.term_registry import load_terms
from tsdesk.models.arima.options import ArimaOptions
from tsdesk.models.ets.options import EtsOptions


def test_every_reference_spec_parses_and_round_trips(reference):
    texts = [case[key] for case in reference("models") for key in ("spec", "pinned_spec") if key in case]
    assert len(texts) > 50
    for text in texts:
        assert parse(str(parse(text))) == parse(text)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("y ~ x", "TSLM(y ~ x)"),
        ("y = a + b", "TSLM(y ~ a + b)"),
        ("tslm(y~x-1)", "TSLM(y ~ 0 + x)"),
        ("TSLM(y ~ -1 + x + x)", "TSLM(y ~ 0 + x)"),
        ("y ~ x^2 + a/b + 2*x + x**3", "TSLM(y ~ I(x^2) + I(a/b) + I(2 * x) + I(x^3))"),
        ("y ~ a*b - a:b", "TSLM(y ~ a + b)"),
        ("y ~ (a + b):c", "TSLM(y ~ (a + b):c)"),
        ("y ~ Temp > 18", "TSLM(y ~ (Temp > 18))"),
        ("y ~ (Day = “Weekday”) + (Day <> ‘Sun’)", 'TSLM(y ~ (Day == "Weekday") + (Day != "Sun"))'),
        ("y ∼ I(x − 2 × z) + (x ≥ 3)", "TSLM(y ~ I(x - 2 * z) + (x >= 3))"),
        ("Total sales ~ Unit  price + 'Ad spend'", "TSLM(`Total sales` ~ `Unit price` + `Ad spend`)"),
        ("बिक्री ~ 価格 + Température", "TSLM(बिक्री ~ 価格 + Température)"),
        ("y ~ `Bob’s − \\`x\\`` + `2020` + `true`", "TSLM(y ~ `Bob’s − \\`x\\`` + `2020` + `true`)"),
        ("y ~ LAG(x; 2) + Fourier(k=2) + Season(Week)", 'TSLM(y ~ lag(x, 2) + fourier(K = 2) + season("week"))'),
        ("y ~ dplyr::lag(x, n = 2L) + lag(z, c(3, 1, 2))", "TSLM(y ~ lag(x, 2) + lag(z, 1:3))"),
        ("y ~ ln(x) + MAX(x - 18, 0)", "TSLM(y ~ log(x) + pmax(x - 18, 0))"),
        ("y ~ spike(2020-04) + step(2020 Q2, 2021 Q1)", 'TSLM(y ~ spike("2020-04") + step("2020 Q2", "2021 Q1"))'),
        ('y ~ relevel(factor(d), ref = "a")', 'TSLM(y ~ factor(factor(d), baseline = "a"))'),
        ("y ~\n  x +\n  z\n", "TSLM(y ~ x + z)"),
        # As printed in Forecasting: Principles and Practice.
        ("model(stepwise = ARIMA(Exports))", "ARIMA(Exports)"),
        ("auto = ARIMA(Employed, stepwise = FALSE, approx = FALSE)", "ARIMA(Employed, stepwise = FALSE)"),
        ("ARIMA(y, greedy = F, approximation = FALSE, ic = 'aicc')", "ARIMA(y)"),
        ("ARIMA(y ~ pdq(p=1:3, d=1, q=0:2))", "ARIMA(y ~ pdq(1:3, 1, 0:2))"),
        ("ARIMA(y ~ PDQ(0,0,0) + pdq(d = 0) + x)", "ARIMA(y ~ x + pdq(d = 0) + PDQ(0, 0, 0))"),
        ("ARIMA(y ~ pdq(1,1,0) + PDQ(D = 1, period = '1 year') + 1)", None),
        ("TSLM(Minutes ~ trend(knots = c(1950, 1980)))", 'TSLM(Minutes ~ trend(knots = c("1950", "1980")))'),
        ('TSLM(y ~ trend(knots = yearmonth("2001 Jan")))', 'TSLM(y ~ trend(knots = "2001 Jan"))'),
        ("ARIMA(sqrt(y) ~ fourier(period = 5*169, K = 5))", "ARIMA(sqrt(y) ~ fourier(period = 5 * 169, K = 5))"),
        ('y ~ fourier("year", 3)', 'TSLM(y ~ fourier(period = "year", K = 3))'),
        ('y ~ ifelse(d %in% c("Sat", "Sun"), 1, 0)', 'TSLM(y ~ ifelse(d %in% c("Sat", "Sun"), 1, 0))'),
        ('SNAIVE(Bricks ~ lag("year"))', 'SNAIVE(Bricks ~ lag("year"))'),
        ("NAIVE(log(eggs) ~ drift())", "NAIVE(log(eggs) ~ drift())"),
        ('ETS(y ~ error("A") + trend("Ad", phi = 0.9) + season("N"))', None),
        ("(ets(y) + arima(log(y)) + Mean(y))/3", "(ETS(y) + ARIMA(log(y)) + MEAN(y)) / 3"),
    ],
)
def test_input_variants_parse_to_canonical_text(text, canonical):
    spec = parse(text)
    assert str(spec) == (canonical or str(spec))
    assert parse(str(spec)) == spec == pickle.loads(pickle.dumps(spec))


def test_spec_fields():
    spec = parse('ARIMA(log(y) ~ 0 + x + lag(z):x + lag(log(y)) + pdq(0:2, d = 1) + PDQ(period = "week"), stepwise=F)')
    assert (spec.family, spec.response, spec.columns) == ("ARIMA", "y", ("x", "z"))
    assert spec.constant is False
    assert spec.options == ArimaOptions(p=(0, 1, 2), d=(1,), period="week", stepwise=False)
    assert parse('ETS(y ~ trend(c("a", "ad"), phi = 0.9))').options == EtsOptions(trend=("A", "Ad"), phi=0.9)
    assert parse("(TSLM(y ~ a) + ARIMA(y ~ b)) / 2").columns == ("a", "b")
    assert hash(parse("y~x")) == hash(parse("TSLM( y ~ x )"))


@pytest.mark.parametrize(
    ("text", "span_text", "message"),
    [
        ("", "", "empty"),
        ("Sales", "Sales", "ARIMA(Sales)"),
        ("TSLM(y ~ x", "(", "never closed"),
        ("y ~ x)", ")", "never opened"),
        ("TSLM(y ~ x + )", "+", "missing after +"),
        ("y ~ x ~ z", "~", "one ~"),
        ('y ~ (d == "a)', '"a)', "never closed"),
        ("y ~ Price$", "$", "backticks"),
        ("y ~ x trend()", "x trend", "+ is missing"),
        ("y ~ trend() season()", "season", "missing before"),
        ("ARMIA(y)", "ARMIA", "Did you mean ARIMA?"),
        ("y ~ furier(K = 2)", "furier", "Did you mean fourier?"),
        ("y ~ trend(knts = 2000)", "knts", "Did you mean knots?"),
        ("y ~ fourier(K = 1.5)", "1.5", "whole number"),
        ("y ~ lag(x, -1)", "-1", "from 0 to"),
        ("y ~ lag(x, 0:99999)", "0:99999", "more than 2,000"),
        ("y ~ lag()", "lag()", "needs more"),
        ("TSLM(y ~ a, b)", "b", "Join terms with +"),
        ("box_cox(y, 0,3) ~ x", "3", "decimals with a point"),
        ("y ~ a - b", "b", "I(a - b)"),
        ("y ~ (x - 18):d", "(x - 18)", "I(x - 18)"),
        ("y ~ (a + b)^2", "(a + b)^2", "I((a + b)^2)"),
        ('y ~ x + d == "a"', 'x + d == "a"', "own brackets"),
        ("y ~ x + 2", "2", "Only 0 and 1"),
        ("y ~ 0 + 1 + x", "1", "Choose one"),
        ("TSLM(y ~ pdq(1, 0, 0))", "pdq", "ARIMA"),
        ("ARIMA(y ~ pdq(d = 3))", "3", "from 0 to 2"),
        ("ARIMA(y ~ pdq(1) + pdq(2))", "pdq(2)", "twice"),
        ("ARIMA(y, order_constraint = p + q < 3)", "order_constraint", "no setting"),
        ("NAIVE(y ~ x)", "x", "use TSLM, ARIMA, GAM or GLM"),
        ('ETS(y ~ trend("Z"))', '"Z"', '"Ad"'),
        ("a / b ~ x", "a / b", "one column"),
        ("exp(y) ~ x", "exp(y)", "box_cox"),
        ("ARIMA(difference(y))", "difference(y)", "pdq(d = 1)"),
        ("-y ~ x", "-y", "positive number"),
        ("(ETS(y) + MEAN(y)) / 3", "3", "divide by 2"),
        ("(ETS(y) + MEAN(z)) / 2", "z", "must forecast y"),
        ("y ~ fourier(period = 1/0)", "1/0", "cannot be worked out"),
        ("y ~ __import__('os')", "__import__", "no term called"),
    ],
)
def test_errors_have_span_and_message(text, span_text, message):
    with pytest.raises(SpecError) as caught:
        parse(text)
    error = pickle.loads(pickle.dumps(caught.value))
    assert text[error.start : error.end] == span_text
    assert message in str(error)


def test_length_and_nesting_limits():
    assert len(parse("y ~ " + " + ".join(f"x{n}" for n in range(2000))).columns) == 2000
    assert parse("y ~ " + "(" * 5000 + "x" + ")" * 5000) == parse("y ~ x")
    with pytest.raises(SpecError, match="20,000 characters"):
        parse("y ~ " + "x" * MAX_LENGTH)
    for deep in ("abs(" * MAX_NESTING + "x" + ")" * MAX_NESTING, "-" * 9000 + "x", "*".join("x" * 9000)):
        with pytest.raises(SpecError, match="nested"):
            parse(f"y ~ {deep}")


def test_every_definition_example_round_trips():
    examples = [item.example for item in get_model_entries().values()]
    examples += [f"y ~ {item.example}" for item in load_terms().values()]
    examples += [
        f"{family}(y ~ {item.example})"
        for family, definition in load_definitions().items()
        for item in definition.settings.values()
    ]
    for example in examples:
        assert parse(str(parse(example))) == parse(example)


def assert_parses_or_has_span(text):
    try:
        spec = parse(text)
    except SpecError as error:
        assert 0 <= error.start <= error.end <= len(text)
        assert error.start < error.end or not text
    else:
        assert parse(str(spec)) == spec


FRAGMENTS = [
    *(f"{name}(" for name in [*load_terms(), *get_model_entries(), "pdq", "PDQ", "c", "drift"]),
    *["x", "y", "`a b`", '"week"', "'", "“", "`", "0", "1", "2.5", "1e999", "TRUE", "K =", "period =", ".", "\\"],
    *"()()~++-*/^:,=<&|! ",
    *["==", "%in%", "%%"],
]


@given(
    st.text(max_size=30) | st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join), st.sampled_from(["", "y ~"])
)
@settings(max_examples=500)
def test_any_text_parses_or_gets_a_position(text, start):
    assert_parses_or_has_span(start + text)


def test_any_well_bracketed_text_parses_or_gets_a_position(random_specs):
    for text in random_specs(3000):
        assert_parses_or_has_span(text)


@given(st.text(min_size=1, max_size=12))
def test_any_column_can_be_named(column):
    assert parse(f"{quote_name(column)} ~ trend()").response == column
