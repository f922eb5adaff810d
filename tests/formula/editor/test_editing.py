import pytest

from tsdesk.errors import Error
from tsdesk.formula.editor.completion import find_completions, get_help_text
from tsdesk.formula.editor.default_spec import build_default_spec
from tsdesk.formula.editor.labels import describe_settings, describe_term
from tsdesk.formula.editor.predictor_options import FUNCTIONAL_FORMS, PredictorOptions, parse_predictor_options
from tsdesk.formula.editor.validation import validate_spec_text
from tsdesk.formula.parser import parse


@pytest.fixture(scope="module")
def data(series):
    columns = {"Sales": [3.0, 1, 4, 1], "Unit price": [1.0, 2, 4, 7], "Cost ($)": [2.0, 7, 1, 8]}
    return series(**columns, Day=["Weekday", "Weekend"] * 2)


@pytest.mark.parametrize(
    ("source", "completed"),
    [
        ("ar|", "ARIMA()"),
        ("TSLM(sa|", "TSLM(Sales"),
        ("Sales ~ un| + x", "Sales ~ `Unit price` + x"),
        ("Sales ~ price|", "Sales ~ `Unit price`"),
        ("Sales ~ `Unit p|", "Sales ~ `Unit price`"),
        ("Sales ~ `Un|it prise` + x", "Sales ~ `Unit price` + x"),
        ("Sales ~ fou|", "Sales ~ fourier()"),
        ("Sales ~ la|(x)", "Sales ~ lag(x)"),
        ("ARIMA(Sales ~ pd|", "ARIMA(Sales ~ pdq()"),
        ("ARIMA(Sales, st|", "ARIMA(Sales, stepwise = "),
        ("Sales ~ fourier(K = 2, |", "Sales ~ fourier(K = 2, period = "),
        ('Sales ~ season("y|', 'Sales ~ season("year"'),
        ("Sales ~ season(baseline = d|", 'Sales ~ season(baseline = "Dec"'),
        ('Sales ~ factor(Day, baseline = "weeke|")', 'Sales ~ factor(Day, baseline = "Weekend")'),
        ("Sales ~ (Day == |", 'Sales ~ (Day == "Weekday"'),
        ('Sales ~ (Day %in% c("Weekday", "weeke|', 'Sales ~ (Day %in% c("Weekday", "Weekend"'),
        ('Sales ~ holidays("AU", "vic|', 'Sales ~ holidays("AU", "VIC"'),
        ('Sales ~ spike("2000-03|', 'Sales ~ spike("2000-03"'),
        ('ETS(Sales ~ trend("da|', 'ETS(Sales ~ trend("Ad"'),
    ],
)
def test_first_completion(data, source, completed):
    text = source.replace("|", "")
    result = find_completions(text, source.index("|"), data)
    assert text[: result.start] + result.completions[0].text + text[result.end :] == completed


def test_completions_are_limited_to_the_family(data):
    assert [c.label for c in find_completions("TSLM(Sales ~ pd", 15, data).completions] == []
    assert [c.label for c in find_completions("RW(Sales ~ ", 11, data).completions] == ["drift()", "lag()"]


@pytest.mark.parametrize(
    ("source", "start"),
    [
        ("y ~ fou|rier(K = 2)", "fourier(period, K)"),
        ("y ~ lag(log(x), c(1, |", "lag(x, n)"),
        ("y ~ x + trend()|", "trend(knots"),
        ("ETS(y ~ trend(|", "trend(method"),
        ("ARI|MA(y)", "ARIMA(y ~"),
        ("TSLM(y ~ x + |", "Join predictors"),
    ],
)
def test_help_text_at_cursor(source, start):
    assert get_help_text(source.replace("|", ""), source.index("|")).startswith(start)


@pytest.mark.parametrize(
    ("source", "fixed"),
    [
        ("Slaes ~ trend()", "Sales ~ trend()"),
        ("Sales ~ tend() + Day", "Sales ~ trend() + Day"),
        ("Sales ~ (seasn())", "Sales ~ (season())"),
        ("Sales ~ Cost ($) + Day", "Sales ~ `Cost ($)` + Day"),
        ('Sales ~ (Day == "Wekend")', 'Sales ~ (Day == "Weekend")'),
        ("Sales ~ (Unit price - 2):Day", "Sales ~ I(`Unit price` - 2):Day"),
    ],
)
def test_fixable_errors_offer_a_replacement(data, source, fixed):
    error = validate_spec_text(source, data).error
    assert source[: error.start] + error.replacement + source[error.end :] == fixed
    assert validate_spec_text(fixed, data).error is None


def test_incomplete_text_never_raises(series, random_specs):
    data = series(y=[1.0, 2, 3], x=[3.0, 1, 2], z=[0.0, 1, 0], d=list("aba"), b=[True, False, True])
    for text in random_specs(120):
        for end in range(len(text), 0, -3):
            result = find_completions(text[:end], end, data)
            assert 0 <= result.start <= result.end <= end
            get_help_text(text, end)
        spec, error = validate_spec_text(text, data)
        assert spec or error
        assert all(describe_term(term, spec) for term in (spec.terms if spec else ()))


@pytest.mark.parametrize("shape", FUNCTIONAL_FORMS, ids=lambda shape: shape.label)
@pytest.mark.parametrize("value", ["18", "-2.5"])
def test_predictor_options_round_trip(shape, value):
    if shape.column_kind == "categories":
        value = '"a {b}"'
    for change, lags in [(None, (0,)), ((12, 1), (1,)), ((1, 2), (0, 1, 5))]:
        predictor = PredictorOptions("Unit {price}", shape, value if shape.has_value else "", change, lags)
        assert parse_predictor_options(predictor.build_term()) == predictor


def test_term_labels():
    spec = parse('ARIMA(y ~ lag(x, 0:2) + lag(y) + x^2 + x * (d == "a") + step(2020, 2021) + pdq(0:1, 1) + 0)')
    assert [describe_term(term, spec) for term in spec.terms] == [
        "x, lags 0–2",
        "Own past, lag 1",
        "x²",
        "x × d is a",
        "Level shift, 2020 to 2021",
    ]
    assert describe_settings(spec) == "Orders (0–1,1,auto), no constant"


def test_default_spec_matches_the_frequency(dataset, series):
    assert str(build_default_spec(dataset("us_change"))) == "TSLM(Consumption ~ trend() + season())"
    assert str(build_default_spec(dataset("us_gasoline"), "Income")) == "TSLM(Barrels ~ trend() + fourier())"
    assert str(build_default_spec(series(price=[1.0, 2, 3, 4], sales=[5.0, 6, 7, None]))) == "TSLM(sales ~ trend())"
    data = series(y=[1.0, 2, 3], d=list("abc"))
    with pytest.raises(Error, match="no column of numbers"):
        build_default_spec(data.replace_frame(data.frame[["d"]]))
