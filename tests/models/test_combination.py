import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.api import Model
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.nonnegative import remove_floor
from tsdesk.models.ranking import rank_models


def test_combination_averages_member_means_and_has_no_aicc(dataset):
    data, members = dataset("air_passengers"), ("ETS(log(Passengers))", "SNAIVE(Passengers)")
    fit, fits = registry.fit(data, f"({' + '.join(members)}) / 2"), [registry.fit(data, member) for member in members]
    assert predict_horizon(fit, 6).mean == pytest.approx(
        (predict_horizon(fits[0], 6).mean + predict_horizon(fits[1], 6).mean) / 2
    )
    assert fit.nobs == 132
    assert np.isnan(fit.summary()["AICc"])
    assert "no likelihood" in rank_models({"average": fit, "ets": fits[0]}).entries["average"].note
    assert tsdesk.fit(data, str(fit.get_resolved_spec())).forecast(3).to_numpy() == pytest.approx(
        Model(fit).forecast(3).to_numpy()
    )
    assert replace(pickle.loads(pickle.dumps(fit)), data=data).members[1].data is data


def test_combination_of_identical_members_equals_the_member(dataset):
    data = dataset("aus_beer")
    combination, member = registry.fit(data, "(ETS(Beer) + ETS(Beer)) / 2"), registry.fit(data, "ETS(Beer)")
    assert Model(combination).forecast(8).to_numpy() == pytest.approx(Model(member).forecast(8).to_numpy())


def test_intervals_and_totals_have_nominal_coverage(series):
    rng, coverage = np.random.default_rng(0), []
    data = series("QS", y=np.arange(60.0))
    for _ in range(300):
        y = 50 + rng.normal(size=66).cumsum()
        fit = registry.fit(data.replace_frame(data.frame.assign(y=y[:60])), "(NAIVE(y) + RW(y ~ drift())) / 2")
        forecast = predict_horizon(fit, 6)
        low, high = np.quantile(forecast.simulate_paths(400).sum(axis=1), [0.1, 0.9])
        bands = [((a <= y[60:]) & (y[60:] <= b)).mean() for a, b in map(forecast.compute_interval, (80, 95))]
        coverage.append([*bands, low <= y[60:].sum() <= high])
    assert np.mean(coverage, axis=0) == pytest.approx([0.8, 0.95, 0.8], abs=0.045)


def test_model_uncertainty_widens_intervals_and_paths_equally(series):
    y = np.arange(40) + np.random.default_rng(1).normal(size=40)
    forecast = predict_horizon(registry.fit(series("QS", y=y - 100), "(NAIVE(y) + TSLM(y ~ trend())) / 2"), 12)
    low, high = forecast.compute_interval(80)
    assert (low < np.min([member.mean for member in remove_floor(forecast).members], axis=0)).all()
    assert np.quantile(forecast.simulate_paths(20_000), 0.9, axis=0)[-1] - low[-1] == pytest.approx(
        high[-1] - low[-1], rel=0.06
    )


def test_combination_of_positive_members_is_nonnegative(series):
    y = np.exp(np.arange(30) * -0.2 + np.random.default_rng(2).normal(0, 0.05, 30))
    forecast = predict_horizon(registry.fit(series("QS", y=y), "(MEAN(log(y)) + TSLM(log(y) ~ trend())) / 2"), 10)
    assert forecast.compute_quantile(0.01).min() >= 0
    assert forecast.simulate_paths(100).min() >= 0


def test_each_member_receives_its_required_predictors(series):
    rng = np.random.default_rng(3)
    a, b = rng.normal(size=40), rng.normal(size=40)
    fit = registry.fit(series("QS", y=2 * a, a=a, b=b), "(TSLM(y ~ a) + TSLM(y ~ a + lag(b, 2))) / 2")
    assert fit.get_required_steps(3) == {"a": 3, "b": 1}
    future = pd.DataFrame({"b": [0, np.nan, np.nan], "a": [1, 2, 3]})
    assert Model(fit).forecast(3, future)["mean"].to_numpy() == pytest.approx([2, 4, 6])


def test_error_names_the_failing_member(series):
    with pytest.raises(tsdesk.Error, match=r"In NAIVE\(log\(y\)\): .*zero"):
        tsdesk.fit(series("QS", y=np.arange(12.0)), "(MEAN(y) + NAIVE(log(y))) / 2")
