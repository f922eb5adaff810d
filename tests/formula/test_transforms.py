import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from tsdesk.errors import SpecError
from tsdesk.formula.parser import parse
from tsdesk.formula.transforms import estimate_guerrero_lambda, fit_transform

Y = np.array([0.5, 2, 30, 400])
FORMS = {
    "y": Y,
    "y / 1000": Y / 1000,
    "I(2 * y + 1)": 2 * Y + 1,
    "log(y)": np.log(Y),
    "100 * log(y / 10)": 100 * np.log(Y / 10),
    "log10(y)": np.log10(Y),
    "log1p(y)": np.log1p(Y),
    "log(y + 5)": np.log(Y + 5),
    "sqrt(y)": np.sqrt(Y),
    "box_cox(y, 0.3)": stats.boxcox(Y, 0.3),
    "box_cox(y, 0)": np.log(Y),
    "box_cox(y, -0.5)": stats.boxcox(Y, -0.5),
    "box_cox(y, 1.5)": stats.boxcox(Y, 1.5),
}


@pytest.fixture(scope="module")
def fit_response(series):
    return lambda response, y=Y: fit_transform(parse(f"MEAN({response})"), series(y=y))


@pytest.mark.parametrize("response", FORMS)
def test_transform_round_trip_and_jacobian(fit_response, response):
    transform = fit_response(response)
    assert_allclose(transform.transform_values(Y), FORMS[response])
    assert_allclose(transform.invert_values(FORMS[response]), Y)
    slope = (transform.transform_values(Y + 1e-5) - transform.transform_values(Y - 1e-5)) / 2e-5
    assert_allclose(transform.compute_log_jacobian(Y), np.log(slope), atol=1e-5)
    assert np.isnan(
        [transform.transform_values(np.nan), transform.compute_log_jacobian(np.nan), transform.compute_mean(np.nan, 1)]
    ).all()


@pytest.mark.parametrize("response", FORMS)
def test_inverse_is_monotonic_and_defined_everywhere(fit_response, response):
    values = fit_response(response).invert_values(np.r_[-np.inf, -1e9, np.linspace(-20, 20, 401), 1e9, np.inf])
    assert (values[1:] >= values[:-1]).all()


@pytest.mark.parametrize(
    ("response", "mu", "sd"),
    [("log(y)", 1, 0.8), ("log10(y + 5)", 1, 0.2), ("sqrt(y)", 9, 1), ("sqrt(y)", -1, 2), ("box_cox(y, 0.3)", -3, 1)],
)
def test_the_mean_is_that_of_the_distribution(fit_response, response, mu, sd):
    transform = fit_response(response)
    exact, _ = integrate.quad(
        lambda z: transform.invert_values(z) * stats.norm.pdf(z, mu, sd), mu - 9 * sd, mu + 9 * sd
    )
    assert transform.compute_mean(mu, sd**2) == pytest.approx(exact, rel=0.01)


def test_guerrero_matches_feasts(dataset, reference):
    expected = reference("diagnostics")["air_passengers"]["lambda_guerrero"]
    passengers = dataset("air_passengers").frame["Passengers"].to_numpy()
    for values in (passengers, passengers * 1e9, np.r_[passengers, np.nan]):
        assert estimate_guerrero_lambda(values, 12) == pytest.approx(expected, abs=1e-4)


def test_estimated_lambda_is_clipped_with_a_note(dataset, fit_response):
    transform = fit_transform(parse("MEAN(box_cox(Passengers))"), dataset("air_passengers"))
    assert (transform.lam, transform.estimated_parameter_count) == (0, 1)
    assert "-0.29" in transform.notes[0]
    assert fit_response("box_cox(y)", [7.0] * 30).lam == 1
    assert fit_response("box_cox(y)", np.r_[0, dataset("air_passengers").frame["Passengers"]]).lam > 0


def test_log_of_zero_is_refused_naming_the_rows(fit_response):
    with pytest.raises(SpecError, match=r"zero in 2000-02 and 2000-04\. Use log1p\(y\) or sqrt\(y\)"):
        fit_response("log(y)", [1.0, 0, 3, 0])
    with pytest.raises(SpecError, match="negative in 2000-03"):
        fit_response("sqrt(y)", [1.0, 0, -3, 0])


def test_zeros_have_a_finite_jacobian_that_follows_the_units(fit_response):
    y = np.array([0.0, 1, 4])
    small, large = (fit_response("sqrt(y)", y * unit).compute_log_jacobian(y * unit) for unit in (1, 100))
    assert np.isfinite(small).all()
    assert_allclose(large - small, -np.log(10))


def test_box_cox_takes_negative_values_as_fable_does(fit_response):
    transform = fit_response("box_cox(y, 0.5)", [-4.0, 1, 9])
    assert_allclose(transform.transform_values([-4, 9]), [-6, 4])
    assert_allclose(transform.invert_values([-6, 4]), [-4, 9])
