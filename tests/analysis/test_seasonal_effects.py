import numpy as np
import pytest
import statsmodels.api as sm

from tsdesk.analysis.inference.coefficient_inference import infer_coefficients
from tsdesk.models import registry
from tsdesk.presentation.text.model_details import build_model_details
from tsdesk.presentation.views.details import build_seasonal_effect_charts

ROW_COUNT = 250
X, NOISE = np.random.default_rng(0).normal(size=(2, ROW_COUNT))
SLOPES = 2 + 3 * np.cos(np.arange(ROW_COUNT) * np.pi / 12)


def test_effect_and_interval_match_statsmodels(series):
    model = registry.fit(series("h", y=SLOPES * X + NOISE, x=X), "y ~ x * fourier(K = 1)")
    (effect,) = infer_coefficients(model).seasonal_effects
    angles = np.arange(ROW_COUNT) * np.pi / 12
    waves = np.column_stack((np.ones(ROW_COUNT), np.cos(angles), np.sin(angles)))
    reference = sm.OLS(model.actual, np.hstack((waves, waves * X[:, None]))).fit()
    expected = reference.t_test(np.hstack((np.zeros((24, 3)), waves[:24])))
    assert effect.index.hour.tolist() == list(range(24))
    assert effect.estimates == pytest.approx(expected.effect)
    assert np.column_stack((effect.lower, effect.upper)) == pytest.approx(expected.conf_int())


def test_interaction_has_one_sentence_and_one_chart(series):
    model = registry.fit(series("h", y=SLOPES * X, x=X), "y ~ x * fourier(K = 4)")
    model_details = build_model_details(model)
    assert set(model_details.frame["reading"].filter(like="x:")) == {
        "Over the day, the effect of a rise of 1 in x on y ranges from −1 to +5."
    }
    (chart,) = build_seasonal_effect_charts(model, model_details)
    assert chart.layers[-1].y == pytest.approx(SLOPES[:24])


def test_sentence_names_other_terms_of_the_predictor(series):
    model = registry.fit(series("h", y=SLOPES * X + X**2, x=X), "y ~ x * fourier(K = 1) + I(x^2)")
    assert build_model_details(model).frame["reading"].iloc[-1].endswith("from −1 to +5, before adding I(x^2).")


def test_log_response_is_charted_in_percent(series):
    model = registry.fit(series("h", y=np.exp(SLOPES * X / 10), x=X), "log(y) ~ x * fourier(K = 1)")
    (chart,) = build_seasonal_effect_charts(model, build_model_details(model))
    assert chart.layers[-1].y == pytest.approx(100 * np.expm1(SLOPES[:24] / 10))


@pytest.mark.parametrize("term", ["x:z:fourier(K = 3)", 'fourier(K = 2):fourier(period = "week", K = 2)'])
def test_other_fourier_interactions_have_one_sentence(series, term):
    model = registry.fit(series("h", y=NOISE, x=X, z=X**2), f"y ~ {term}")
    assert build_model_details(model).frame["reading"].iloc[1:].nunique() == 1


def test_predictor_named_like_an_arma_coefficient_is_not_one(series):
    model = registry.fit(series(y=X + NOISE, ma1=X), "ARIMA(y ~ ma1 + pdq(1, 0, 0) + PDQ(0, 0, 0))")
    assert infer_coefficients(model).arma_names == ("ar1",)
