import pytest

from tsdesk.data.frequency import DAILY
from tsdesk.formula import rewrite
from tsdesk.formula.parser import parse
from tsdesk.models.arima.options import replace_orders


@pytest.mark.parametrize(
    ("before", "change", "arguments", "after"),
    [
        ("y ~ x", rewrite.add_term, ['spike("2020-04")'], 'y ~ x + spike("2020-04")'),
        ("y ~ x", rewrite.add_term, ["x"], "y ~ x"),
        ("MEAN(log(y))", rewrite.add_term, ["x"], "log(y) ~ x"),
        ("ETS(y)", rewrite.add_term, ["x"], "ARIMA(y ~ x)"),
        ("(ETS(y) + ARIMA(y)) / 2", rewrite.add_term, ["x"], "(ETS(y) + ARIMA(y ~ x)) / 2"),
        ("y ~ a * b + c * d", rewrite.remove_term, ["b:a"], "y ~ a + b + c * d"),
        ('y ~ x + (d == "a")', rewrite.remove_term, ['(d == "a")'], "y ~ x"),
        ("y ~ x", rewrite.add_knot, ["2001"], "y ~ x + trend(knots = 2001)"),
        ("y ~ trend(2005, degree = 2)", rewrite.add_knot, ["2001"], "y ~ trend(c(2001, 2005), degree = 2)"),
        ("ARIMA(y ~ 0 + x + pdq(1))", rewrite.replace_family, ["TSLM"], "y ~ x"),
        ("y ~ x", rewrite.replace_family, ["ETS"], "ETS(y)"),
        ("y ~ lag(y, 1:2) + lag(x)", rewrite.replace_transform, ["log"], "log(y) ~ lag(log(y), 1:2) + lag(x)"),
        ("log(y) ~ lag(log(y))", rewrite.replace_transform, [None], "y ~ lag(y)"),
        ("y ~ x", rewrite.replace_transform, ["box_cox", -0.5], "box_cox(y, -0.5) ~ x"),
        ("log(y) ~ lag(log(y)) + x^2 + z", rewrite.replace_response_column, ["x"], "log(x) ~ lag(log(x)) + z"),
        ('NAIVE(y ~ drift() + lag("year"))', rewrite.replace_family, ["RW"], "RW(y ~ drift())"),
    ],
)
def test_rewrite_returns_the_expected_spec(before, change, arguments, after):
    changed = change(parse(before), *arguments)
    assert changed == parse(after)
    assert str(changed) == str(parse(after))


def test_omitted_fourier_orders_are_resolved():
    spec = parse('y ~ fourier() * x + fourier(period = "year") + fourier(period = 30, K = 2)')
    assert rewrite.get_max_fourier_orders(spec, DAILY) == [3, 182]
    filled = 'y ~ fourier(K = 1) * x + fourier(period = "year", K = 5) + fourier(period = 30, K = 2)'
    assert str(rewrite.resolve_fourier_orders(spec, [1, 5])) == str(parse(filled))


def test_with_orders_keeps_the_terms_and_the_period():
    spec = replace_orders(parse('ARIMA(y ~ x + PDQ(period = "week"), stepwise = FALSE)'), (1, 1, 0), (0, 1, 1), False)
    assert spec == parse('ARIMA(y ~ 0 + x + pdq(1, 1, 0) + PDQ(0, 1, 1, period = "week"))')
