import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.stattools import adfuller, kpss

from tsdesk.stats.unit_root import run_adf_test, run_kpss_test


@pytest.mark.parametrize(("name", "column"), [("google_2015", "Close"), ("us_change", "Income"), ("aus_beer", "Beer")])
def test_adf_matches_statsmodels(dataset, name, column):
    values = dataset(name).frame[column].dropna().to_numpy()
    expected = adfuller(values, result_object=True)
    assert run_adf_test(values) == pytest.approx((expected.statistic, expected.pvalue))


def test_adf_keeps_size_and_power_with_missing_values():
    noise, missing_mask = np.random.default_rng(1).normal(size=(100, 300)), np.random.default_rng(0).random(300) < 0.2

    def compute_rejection_rate(ar):
        samples = np.where(missing_mask, np.nan, lfilter([1], [1, -ar], noise))
        return np.mean([run_adf_test(values).p_value < 0.05 for values in samples])

    assert compute_rejection_rate(1) < 0.12 and compute_rejection_rate(0.5) > 0.85


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.InterpolationWarning")
def test_kpss_p_value_matches_statsmodels():
    for values in lfilter([1], [1, -0.9], np.random.default_rng(2).normal(size=(40, 100))):
        assert run_kpss_test(values).p_value == pytest.approx(kpss(values, nlags=4, result_object=True).pvalue)
