import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tsdesk
from tsdesk.errors import CellError, Error, SpecError
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.design import fit_design
from tsdesk.formula.parser import parse

nan = np.nan


@pytest.fixture(scope="module")
def data(series):
    return series(
        y=[3.0, 1, 4, 1, 5, 9],
        x=[1.0, 2, 4, 7, 11, 16],
        z=[2.0, 0, nan, -1, 3, 5],
        d=list("abcabc"),
        e=list("uuvvuv"),
        b=[True, False, False, True, False, True],
    )


def build_design(text, data, row_count=None):
    return fit_design(parse(text), data, row_count or len(data.frame))


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("x^2", [1, 4, 16, 49, 121, 256]),
        ("I(-x^2 + 2 * x - 1)", [0, -1, -9, -36, -100, -225]),
        ("I(pmax(x - 4, 0))", [0, 0, 0, 3, 7, 12]),
        ("pmin(x, z, 2)", [1, 0, nan, -1, 2, 2]),
        ("log(x, 2)", np.log2([1, 2, 4, 7, 11, 16])),
        ("(z > 0)", [1, 0, nan, 0, 1, 1]),
        ("(z > 0 & !b)", [0, 0, nan, 0, 1, 0]),
        ('(d == "B")', [0, 1, 0, 0, 1, 0]),
        ("(d != c)", [1, 1, 0, 1, 1, 0]),
        ('(d %in% c("a", "c"))', [1, 0, 1, 1, 0, 1]),
        ("(x %in% 2:7)", [0, 1, 1, 1, 0, 0]),
        ("(d == lag(d, 3))", [nan, nan, nan, 1, 1, 1]),
        ("b", [1, 0, 0, 1, 0, 1]),
        ("I(b * x)", [1, 0, 0, 7, 0, 16]),
        ("ifelse(z > 0, log(z), 0)", [np.log(2), 0, nan, 0, np.log(3), np.log(5)]),
        ("ifelse(is.na(z), 0, z)", [2, 0, 0, -1, 3, 5]),
        ('ifelse(x > 5, "high", "low")', [1, 1, 1, 0, 0, 0]),
        ("lag(x, 2)", [nan, nan, 1, 2, 4, 7]),
        ("lag(lag(x))", [nan, nan, 1, 2, 4, 7]),
        ("difference(x)", [nan, 1, 2, 3, 4, 5]),
        ("difference(x, differences = 2)", [nan, nan, 1, 1, 1, 1]),
        ("difference(x, lag = 3)", [nan, nan, nan, 6, 9, 12]),
        ("I(x - median(x))", [-4.5, -3.5, -1.5, 1.5, 5.5, 10.5]),
        ("I(sin(pi * trend() / 2))", [1, 0, -1, 0, 1, 0]),
        ("box_cox(x, 0.5)", 2 * (np.sqrt([1, 2, 4, 7, 11, 16]) - 1)),
        ("x:z", [2, 0, nan, -7, 33, 80]),
    ],
)
def test_expression_values(data, columns, term, expected):
    assert_allclose(columns(f"y ~ {term}", data).to_numpy(), np.c_[expected], atol=1e-12)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("y ~ x + lag(x, 0:2) + lag(z, 1)", ["x", "lag(x)", "lag(x, 2)", "lag(z, 1)"]),
        ("y ~ poly(x, 3) + x^2", ["x", "I(x^2)", "I(x^3)"]),
        ("y ~ d", ["d[b]", "d[c]"]),
        ('y ~ d + factor(d, baseline = "c")', ["d[a]", "d[b]"]),
        ("y ~ factor(z)", ["z[0]", "z[2]", "z[3]", "z[5]"]),
        # The columns of R's model.matrix.
        ("y ~ x * d + z", ["x", "d[b]", "d[c]", "z", "x:d[b]", "x:d[c]"]),
        ("y ~ x:d", ["x:d[a]", "x:d[b]", "x:d[c]"]),
        ("y ~ e + e:d", ["e[v]", "e[u]:d[b]", "e[v]:d[b]", "e[u]:d[c]", "e[v]:d[c]"]),
        ("y ~ d * e", ["d[b]", "d[c]", "e[v]", "d[b]:e[v]", "d[c]:e[v]"]),
        ("y ~ x:b", ["x:b[FALSE]", "x:b[TRUE]"]),
        ("y ~ 0 + x + d + e", ["x", "d[a]", "d[b]", "d[c]", "e[v]"]),
        ('y ~ x * (d == "a")', ["x", 'd == "a"', 'x:(d == "a")']),
        # An ARIMA search that finds no constant must be the same fit when typed back.
        ("ARIMA(y ~ 0 + d)", ["d[b]", "d[c]"]),
    ],
)
def test_design_column_names(data, text, names):
    assert [column.name for column in build_design(text, data).columns] == names


def test_sum_and_full_coding(data, columns):
    sum_coded = build_design('y ~ factor(d, coding = "sum")', data)
    assert_array_equal(sum_coded.build_matrix(data, 3), [[1, 0], [0, 1], [-1, -1]])
    assert sum_coded.implied == (("d[c]", "c", ("d[a]", "d[b]")),)
    fully_coded = build_design('y ~ e + factor(d, coding = "each")', data)
    assert fully_coded.no_intercept and not sum_coded.no_intercept
    assert_array_equal(fully_coded.build_matrix(data, 3), [[0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]])


def test_design_column_metadata(data):
    current, lagged, dummy, response_lag = build_design("log(y) ~ lag(log(x), 0:1) + e + log(lag(y, 2))", data).columns
    assert (current.term, current.sources, str(current.expression)) == ("lag(log(x), 0:1)", ("x",), "log(x)")
    assert (lagged.expression, lagged.lag, lagged.response_lag) == (current.expression, 1, 0)
    assert (dummy.level, dummy.baseline, dummy.group) == ("v", "u", "predictor")
    assert (response_lag.response_lag, response_lag.group) == (2, "own")


def test_response_lags_are_transformed_and_zero_in_the_future_matrix(data):
    design = build_design("log(y) ~ lag(log(y), 1:2)", data)
    assert_allclose(design.build_matrix(data, 4), np.log([[nan, nan], [3, nan], [1, 3], [4, 1]]))
    assert design.get_required_steps(5) == {}
    assert not design.build_future_matrix(data, 6, 3, {}).any()


@pytest.mark.parametrize("term", ["y", "lag(y)", "lag(log(y), 0:1)", "lag(log(y)):x", "difference(lag(log(y)))"])
def test_other_uses_of_the_response_are_refused(data, term):
    with pytest.raises(SpecError, match=r"write lag\(log\(y\)\)"):
        build_design(f"log(y) ~ {term}", data)


def test_fitted_statistics_and_levels_are_fixed(data):
    design = pickle.loads(
        pickle.dumps(build_design('y ~ I(x - mean(x)) + scale(x) + d + (d == "c")', data, row_count=2))
    )
    assert design.levels == {"d": ("a", "b")}
    assert_allclose(design.build_matrix(data, 4)[2:], [[2.5, 2.5 / 0.5**0.5, nan, nan], [5.5, 5.5 / 0.5**0.5, 0, 0]])


def test_lags_reduce_the_required_future_steps(data):
    design = build_design("y ~ lag(x, 2:3) + difference(lag(z)) + d + trend()", data)
    assert design.get_required_steps(2) == {"z": 1, "d": 2}
    future = design.build_future_matrix(
        data, 6, 3, {"d": ["C ", "a", "b"], "z": ["6", 10], "x": np.array([20, nan, nan])}
    )
    assert_array_equal(future, [[11, 7, 2, 0, 1, 7], [16, 11, 1, 0, 0, 8], [20, 16, 4, 1, 0, 9]])


def test_the_future_never_reads_the_data_past_its_origin(data):
    assert_array_equal(
        build_design("y ~ lag(x)", data).build_future_matrix(data, 2, 3, {"x": [50, 60]}), [[2], [50], [60]]
    )


def test_future_matrix_broadcasts_over_paths(data):
    future = build_design("y ~ lag(x):b", data).build_future_matrix(
        data, 6, 2, {"x": [[1, 0], [2, 0], [3, 0]], "b": [True, False]}
    )
    assert_array_equal(future[:, 1], [[1, 0], [2, 0], [3, 0]])
    assert_array_equal(future[:, 0], [[0, 16]] * 3)


@pytest.mark.parametrize("cells", [[True, False], [1, 0], [1.0, 0.0], ["true", "FALSE"], ["yes", "No"]])
def test_logicals_in_any_spelling(data, cells):
    assert_array_equal(
        build_design("y ~ b", data).build_future_matrix(data, 6, 2, {"b": np.array(cells, dtype=object)}), [[1], [0]]
    )


@pytest.mark.parametrize(
    ("term", "values", "step", "message"),
    [
        ("x", {}, 0, "value of x for 2000-07 and 2000-08"),
        ("x", {"x": [1, None]}, 1, "value of x for 2000-08"),
        ("x", {"x": [1, np.inf]}, 1, "value of x for 2000-08"),
        ("x", {"x": [1, "lots"]}, 1, '"lots" in 2000-08, but it must be a number'),
        ("d", {"d": ["a", "q"]}, 1, '"q" in 2000-08, a category that the model has never seen'),
        ('(d == "a")', {"d": ["q", "a"]}, 0, "never seen"),
        ("factor(x)", {"x": [1, 3]}, 1, "never seen"),
        ("(factor(x) == 2)", {"x": [1, 3]}, 1, "never seen"),
        ("lag(log(x))", {"x": [0]}, 0, "cannot be worked out for 2000-08"),
    ],
)
def test_invalid_future_value_raises_with_its_step(data, term, values, step, message):
    with pytest.raises(CellError, match=message) as caught:
        build_design(f"y ~ {term}", data).build_future_matrix(data, 6, 2, values)
    assert caught.value.step == step


def test_missing_lagged_value_is_reported(data):
    with pytest.raises(Error, match=r"needs z in 2000-03 for lag\(z, 5\)"):
        build_design("y ~ lag(z, 5)", data).build_future_matrix(data, 6, 2, {})


@pytest.mark.parametrize("term", ["log(z)", "pmax(log(z), 0)", "(log(z) > 1)"])
def test_values_that_cannot_be_computed_are_refused_naming_rows(data, columns, term):
    with pytest.raises(Error, match="cannot be worked out for 2000-02 and 2000-04"):
        columns(f"y ~ {term}", data)


@pytest.mark.parametrize(
    ("text", "span_text", "message"),
    [
        ("y ~ log(d)", "d", "holds categories"),
        ("d ~ x", "d", "cannot be forecast"),
        ('y ~ (d == "q")', '"q"', 'Use "a", "b" or "c"'),
        ('y ~ (x == "a")', '"a"', "holds numbers"),
        ("y ~ x z", "x z", "Did you mean x + z?"),
        ("y ~ trend", "trend", "Did you mean trend()?"),
        ("y ~ date", "date", "use trend()"),
        ("y ~ log(lag(x, 1:2))", "lag(x, 1:2)", "2 columns"),
        ("y ~ mean(x)", "mean(x)", "same in every row"),
        ("y ~ lag(x, 0:99):lag(z, 0:99)", "lag(x, 0:99):lag(z, 0:99)", "at most 2,000 columns"),
        ("y ~ " + "*".join(f"lag(x, {n})" for n in range(30)), None, "at most 2,000 columns"),
    ],
)
def test_errors_have_span_and_message(data, text, span_text, message):
    with pytest.raises(SpecError) as caught:
        build_design(text, data)
    assert message in str(caught.value)
    assert span_text in (None, text[caught.value.start : caught.value.end])


def test_name_matching_ignores_case_accents_and_separators(series):
    data = series(**{"Café Sales": [1.0, 2, 3], "Unit price": [3.0, 1, 2], "a": [1.0, 0, 1], "A": [0.0, 1, 1]})
    assert str(bind_columns(parse("cafe sales ~ UNIT_PRICE + A"), data)) == "TSLM(`Café Sales` ~ `Unit price` + A)"
    assert tsdesk.fit(data, "CAFÉ SALES ~ unit.price").spec.response == "Café Sales"
    assert build_design("a ~ Unit price", data).columns[0].name == "Unit price"
    with pytest.raises(SpecError, match="Did you mean `Unit price`"):
        bind_columns(parse("a ~ Unit prise"), data)


def test_a_lag_carries_the_last_value_into_the_forecast(series):
    x = np.array([1.0, 4, 2, 8, 3, 7, 6, 5])
    model = tsdesk.fit(series(y=np.r_[nan, 2 * x[:-1]], x=x), "y ~ lag(x)")
    assert_allclose(model.forecast(2, future=pd.DataFrame({"x": [0, 0]}))["mean"], [10, 0], atol=1e-9)


def test_a_long_lag_needs_no_scenario(dataset):
    forecast = tsdesk.fit(dataset("insurance"), "Quotes ~ lag(TVadverts, 3)").forecast(2)
    assert np.isfinite(forecast.to_numpy()).all()


def test_future_columns_are_matched_by_name(dataset):
    model = tsdesk.fit(dataset("us_change"), "Consumption ~ Income + Savings")
    future = pd.DataFrame({"Income": [1.0, 2], "Savings": [5.0, -5]})
    pd.testing.assert_frame_equal(model.forecast(2, future=future), model.forecast(2, future=future.iloc[:, ::-1]))


@pytest.mark.parametrize("step", ["MS", "D", "h", "YS", "W-MON", "B"])
def test_future_matrix_continues_the_training_matrix(series, random_specs, step):
    """The future, given the data's own later values, is the rest of the matrix."""
    generator = np.random.default_rng(1)
    numbers = {name: generator.integers(1, 4, 30).astype(float) for name in "yxz"}
    data = series(step, **numbers, d=list("abc") * 10, b=[True, False] * 15)
    future_values = {name: data.frame[name].to_numpy()[24:] for name in "xzdb"}
    fitted_count = 0
    for text in random_specs(400, seed=step):
        try:
            design = fit_design(parse(text), data, 24)
            matrix, future = design.build_matrix(data, 30), design.build_future_matrix(data, 24, 6, future_values)
        except Error:
            continue
        fitted_count += 1
        exogenous_mask = [not column.response_lag for column in design.columns]
        assert_allclose(future[:, exogenous_mask], matrix[24:, exogenous_mask], err_msg=text)
        assert len({column.name for column in design.columns}) == len(exogenous_mask)
    assert fitted_count > 40


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("consumption ~ .", "Income + Production + Savings + Unemployment"),
        ("Consumption ~ trend() + . - income - Savings", "trend() + Production + Unemployment"),
    ],
)
def test_a_dot_stands_for_every_other_column(dataset, text, terms):
    assert parse(str(parse(text))) == parse(text)
    assert tsdesk.fit(dataset("us_change"), text).summary()["spec"] == f"TSLM(Consumption ~ {terms})"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("ARIMA(1, 1, 1)", "pdq"),
        ("ARIMA(y, order = c(1, 1, 1))", "pdq"),
        ("y ~ factor(month(Date))", "season"),
        ('y ~ (Date >= yearmonth("2020 Apr"))', "step"),
    ],
)
def test_foreign_syntax_error_suggests_the_supported_form(text, advice):
    with pytest.raises(tsdesk.Error, match=advice + r"\("):
        parse(text)
