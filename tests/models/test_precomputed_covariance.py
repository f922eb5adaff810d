import pickle
from dataclasses import replace

import numpy as np
import pytest

from tsdesk.models import registry, tslm
from tsdesk.models.base import predict_horizon


def test_long_fit_keeps_its_residual_covariance_when_it_leaves_a_worker(series, monkeypatch):
    y = np.convolve(np.random.default_rng(0).normal(size=12_009), np.ones(10), "valid")
    fit = registry.fit(data := series(step="h", y=y), "y ~ trend()")
    expected_variance = predict_horizon(replace(fit, precomputed_covariance=None), 24).variance
    monkeypatch.delattr(tslm, "estimate_residual_covariance")
    received_fit = replace(pickle.loads(pickle.dumps(fit)), data=data)
    assert predict_horizon(received_fit, 24).variance == pytest.approx(expected_variance)
