"""Splines, against values from R's lm() with splines::ns() and against scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

import tsdesk
from tsdesk.formula.design import fit_design
from tsdesk.formula.parser import parse
from tsdesk.models import registry
from tsdesk.presentation.text.model_details import build_model_details
from tsdesk.presentation.views.details import build_effect_charts

ROWS = np.arange(1, 61)
X = 15 + 10 * np.sin(1.7 * ROWS)
Y = 100 + 0.3 * (X - 17) ** 2 + 3 * np.cos(2.3 * ROWS)
FUTURE = pd.DataFrame({"x": [-5, 7, 16, 24, 40], "g": list("babab")})
R_PREDICTIONS = {
    "spline(x)": [207.508831, 130.356771, 100.044102, 114.878275, 182.015325],
    "ns(x, df = 7)": [241.993483, 128.721815, 99.286095, 114.449429, 196.008941],
    "spline(x, knots = c(18.5, 10))": [202.797491, 130.678930, 99.490839, 114.952987, 172.613466],
    "spline(x, 3) * g": [203.974725, 130.619011, 99.368303, 114.893969, 176.951496],
}


def create_data(x=X, y=Y):
    columns = {"y": y, "x": x, "z": np.cos(ROWS), "g": np.where(ROWS % 3, "a", "b")}
    return tsdesk.read(pd.DataFrame({"date": pd.date_range("2024-01-01", periods=len(ROWS)), **columns}))


def describe_model(spec, data):
    """Return the sentences by coefficient name, and the charts."""
    fit = registry.fit(data, spec)
    details = build_model_details(fit)
    return details.frame["reading"], build_effect_charts(fit, details)


@pytest.mark.parametrize("term", R_PREDICTIONS)
def test_forecast_matches_r_within_and_beyond_the_data(term):
    forecast = tsdesk.fit(create_data(), f"y ~ {term}").forecast(5, FUTURE)["mean"]
    assert forecast.tolist() == pytest.approx(R_PREDICTIONS[term], abs=1e-5)


@pytest.mark.parametrize("term", ["spline(x)", "x + spline(x)"])
def test_chart_matches_the_confidence_interval_of_r(term):
    _, (chart,) = describe_model(f"y ~ {term}", create_data())
    _, band, line = chart.layers
    assert [band.low[-1], line.y[-1], band.high[-1]] == pytest.approx([15.835009, 17.831139, 19.827269], abs=1e-5)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_spline_of_smoothed_values_matches_scipy(scale):
    smoothed = pd.Series(X).ewm(alpha=0.5, adjust=False).mean()
    curve = CubicSpline(smoothed.quantile([0, 1 / 3, 2 / 3, 1]), [5, 1, 4, 9], bc_type="natural")
    fit = registry.fit(create_data(X * scale, curve(smoothed)), "y ~ spline(ewma(x, 0.5), 3)")
    assert fit.coefficients.estimates == pytest.approx([5, -4, -1, 4])


def test_knots_come_from_the_training_rows():
    data = create_data(x=ROWS.astype(float))
    for term, expected in {"spline(x, 2)": ["11", "21"], "spline(x, knots = c(5, 50))": ["5", "21"]}.items():
        assert [column.subscript for column in fit_design(parse(f"y ~ {term}"), data, 21).columns] == expected


@pytest.mark.parametrize(("x", "column_count"), [(np.maximum(X - 20, 0), 4), (ROWS % 3 * 1.0, 2), (ROWS % 2 * 1.0, 1)])
def test_tied_values_give_a_full_rank_basis(x, column_count):
    data = create_data(x)
    matrix = fit_design(parse("y ~ spline(x)"), data, 60).build_matrix(data, 60)
    assert np.linalg.matrix_rank(matrix) == matrix.shape[1] == column_count


def test_spline_has_one_sentence():
    x = np.linspace(0, 10, 60)
    curve = CubicSpline([0, 5, 10], [30, 10, 30], bc_type="natural")
    sentences, _ = describe_model("y ~ spline(x, 2)", create_data(x, curve(x) + 1e-4 * np.cos(ROWS)))
    assert set(sentences.iloc[1:]) == {"As x rises from 0 to 5, y changes by −20, then by +20 up to 10."}


@pytest.mark.parametrize(
    ("term", "titles"),
    [
        ("spline(x) * g", ["Effect of x", "Effect of x when g is b"]),
        ("lag(spline(x), 0:1)", ["Effect of x", "Effect of x 1 day later"]),
        ("spline(x, 2) * fourier(K = 1) + spline(x, 2):z", ["Effect of x"]),
    ],
)
def test_interactions_and_lags_get_their_own_curves(term, titles):
    sentences, charts = describe_model(f"y ~ {term}", create_data())
    assert [chart.title for chart in charts] == titles and all(sentences)


def test_curve_of_a_level_equals_a_fit_to_its_rows():
    data, term = create_data(), "spline(x, knots = 15)"
    _, (_, chart) = describe_model(f"y ~ {term} * g", data)
    _, (expected,) = describe_model(f"y ~ {term}", create_data(y=np.where(ROWS % 3, np.nan, Y)))
    assert chart.layers[-1].y == pytest.approx(expected.layers[-1].y)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("spline(g)", "holds categories"),
        ("spline(0 * x)", "constant in the training rows"),
        ("spline(x, knots = 99)", "99 is outside the range of x"),
        ("spline(x, df = 3, knots = 10)", "only df or knots"),
        ("spline(x, knots = z)", "knots must be a number"),
    ],
)
def test_invalid_arguments_raise(term, message):
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.fit(create_data(), f"y ~ {term}")
