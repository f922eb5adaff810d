import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa import stattools

from tsdesk.stats.decomposition import compute_seasonal_strength
from tsdesk.stats.differencing import select_difference_order, select_seasonal_order
from tsdesk.stats.unit_root import compute_kpss_statistic


def test_kpss_matches_feasts(dataset, reference):
    close, expected = dataset("google_2015").frame["Close"].dropna().to_numpy(), reference("diagnostics")["google_2015"]
    assert compute_kpss_statistic(close) == pytest.approx(expected["level"]["kpss_stat"])
    assert compute_kpss_statistic(np.diff(close)) == pytest.approx(expected["difference"]["kpss_stat"])
    assert select_difference_order(close).order == expected["level"]["ndiffs"]


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.InterpolationWarning")
@given(row_count=st.integers(5, 400), seed=st.integers(0, 10**6), scale=st.sampled_from([1e-150, 1, 1e150]))
def test_kpss_matches_statsmodels(row_count, seed, scale):
    values = np.random.default_rng(seed).normal(size=row_count).cumsum()
    expected = stattools.kpss(values, nlags=int(4 * (row_count / 100) ** 0.25), result_object=True)
    assert compute_kpss_statistic(values * scale) == pytest.approx(expected.statistic)


def test_seasonal_strength_matches_feasts(dataset, reference):
    passengers, expected = dataset("air_passengers").frame["Passengers"].to_numpy(), reference("diagnostics")
    strength = compute_seasonal_strength(np.log(passengers), 12)
    assert strength == pytest.approx(expected["air_passengers"]["seasonal_strength_year"])
    assert select_seasonal_order(passengers, 12).order == expected["air_passengers"]["nsdiffs"]
    assert select_seasonal_order(passengers[:24], 12).order == 0


def test_orders_are_selected_despite_many_missing_values(dataset):
    passengers = dataset("air_passengers").frame["Passengers"].to_numpy().copy()
    passengers[::5] = np.nan
    assert select_seasonal_order(passengers, 12).order == 1
    random_walk = np.random.default_rng(3).normal(size=600).cumsum()
    for missing_rows in (slice(None, None, 4), slice(None, None, 2)):
        random_walk[missing_rows] = np.nan
        assert select_difference_order(random_walk).order == 1


def test_nonstationary_differences_select_second_order():
    arch = -(np.linspace(-1, 1, 24) ** 2) + np.random.default_rng(0).normal(0, 0.01, 24)
    assert compute_kpss_statistic(arch) < 0.463
    assert select_difference_order(arch).order == 2
