"""The kernel is compiled once, and only for one set of argument types."""

import subprocess
import sys

import numpy as np

import tsdesk
from tsdesk.models.arima import kernel
from tsdesk.models.arima.estimation import precompile_kernel


def test_precompiled_signatures_cover_every_model(series):
    precompile_kernel()
    y = np.random.default_rng(0).normal(size=60)
    y[[2, 30]] = np.nan
    for spec in ("ARIMA(y)", "ARIMA(y ~ 0 + pdq(0, 0, 0) + PDQ(0, 0, 0))", "ARIMA(y ~ season() + pdq(9, 1, 0))"):
        tsdesk.fit(series(y=y), spec)
    assert len(kernel.maximize_likelihood.signatures) == len(kernel.evaluate_likelihood.signatures) == 1


def test_a_second_process_compiles_nothing_and_needs_no_statsmodels():
    precompile_kernel()
    script = """
import sys
from tsdesk.models.arima import estimation, kernel
estimation.precompile_kernel()
ENTRY_POINTS = (kernel.maximize_likelihood, kernel.evaluate_likelihood)
print(sum(len(entry.stats.cache_misses) for entry in ENTRY_POINTS), "statsmodels" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", "False"]
