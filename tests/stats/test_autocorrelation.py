import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.stattools import acf, pacf

from tsdesk.stats.autocorrelation import compute_correlogram
from tsdesk.stats.residual_tests import run_ljung_box_test


def test_acf_and_pacf_match_statsmodels():
    values = lfilter([1, 0.4], [1, -0.6], np.random.default_rng(0).normal(size=300))
    result = compute_correlogram(values, 1, 20)
    assert result.acf[:20] == pytest.approx(acf(values, nlags=20)[1:])
    assert result.pacf == pytest.approx(pacf(values, 20, "ywm")[1:])
    assert result.bound == pytest.approx(1.96 / 300**0.5, rel=1e-4)


def test_missing_values_keep_their_position():
    rng = np.random.default_rng(1)
    values = np.tile([3.0, -1, 0, -2], 200) + rng.normal(0, 0.1, 800)
    values[rng.random(800) < 0.3] = np.nan
    assert compute_correlogram(values, 4).acf[3] > 0.9


def test_missing_values_do_not_inflate_ljung_box_rejection_rate():
    rng = np.random.default_rng(2)
    noise = np.where(rng.random((400, 200)) < 0.4, np.nan, rng.normal(size=(400, 200)))
    assert 0.02 < np.mean([run_ljung_box_test(compute_correlogram(row, 1)).is_significant for row in noise]) < 0.08


def test_lag_without_pairs_is_nan_and_loses_degree_of_freedom():
    values = np.random.default_rng(3).normal(size=200)
    values[::2] = np.nan
    correlogram = compute_correlogram(values, 1)
    assert np.isnan(correlogram.acf[0]) and np.isfinite(correlogram.acf[1])
    result = run_ljung_box_test(correlogram)
    assert (result.lags, result.degrees_of_freedom) == (10, 5)
