import numpy as np
import pytest
from scipy.stats import t
from statsmodels.tsa.ar_model import AutoReg

from tsdesk.api import Model
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.nonnegative import remove_floor


@pytest.fixture
def y():
    return 5 + np.convolve(np.random.default_rng(4).normal(size=400), 0.7 ** np.arange(400))[:400]


def test_forecast_matches_statsmodels_autoregression(series, y):
    expected = AutoReg(y, 2).fit().get_prediction(400, 409)
    forecast = predict_horizon(registry.fit(series(y=y), "y ~ lag(y, 1:2)"), 10)
    assert forecast.mean == pytest.approx(expected.predicted_mean)
    # A little wider, for the coefficients' uncertainty.
    assert np.all((ratio := np.sqrt(remove_floor(forecast).variance) / expected.se_mean) > 1) and ratio.max() < 1.02


def test_recent_missing_value_is_estimated_from_adjacent_rows(series, y):
    y[-2] = np.nan
    model = registry.fit(series(y=y), "y ~ lag(y, 1:2)")
    c, a1, a2 = model.beta
    # The missing value enters two equations: its own, and that of the row after it.
    imputed = ((c + a1 * y[-3] + a2 * y[-4]) + a1 * (y[-1] - c - a2 * y[-3])) / (1 + a1**2)
    forecast = Model(model).forecast(1).iloc[0]
    assert forecast["mean"] == pytest.approx(c + a1 * y[-1] + a2 * imputed)
    row = np.array([1, y[-1], imputed])
    variance = model.sigma2 * (1 + a2**2 / (1 + a1**2)) + row @ model.beta_covariance @ row
    assert forecast.hi95 - forecast["mean"] == pytest.approx(t.ppf(0.975, model.nobs - 3) * np.sqrt(variance))
