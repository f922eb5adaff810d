import functools
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import tsdesk
from tsdesk.resources import get_resource_path
from tsdesk.tasks import ResultCache

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

DATA_DIRECTORY = Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def data_file():
    """Return a function that maps the name of a test or example file to its path."""
    return lambda name: (
        DATA_DIRECTORY / name if (DATA_DIRECTORY / name).exists() else get_resource_path(f"examples/{name}")
    )


@pytest.fixture(scope="session")
def dataset(data_file):
    return functools.cache(lambda name: tsdesk.read(data_file(f"{name}.csv")))


@pytest.fixture(scope="session")
def reference():
    """Return a loader of reference values computed in R: "models" or "diagnostics"."""
    return lambda name: json.loads((DATA_DIRECTORY / f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def workers():
    """Real worker processes, shared by all tests because each takes a second or two to start."""
    from tsdesk.jobs.workers import WorkerPool

    pool = WorkerPool(2)
    yield pool
    pool.close()


@pytest.fixture
def controller(workers):
    from tsdesk.app.controller import Controller

    yield Controller(workers)
    workers.on_poll_needed = lambda: None
    workers.cancel_jobs()


@pytest.fixture(scope="session")
def series():
    """Return a factory that builds a Dataset from `columns`, monthly from January 2000 by default."""

    def build_dataset(step="MS", start="2000-01-01", **columns):
        dates = pd.date_range(start, periods=len(next(iter(columns.values()))), freq=step)
        return tsdesk.read(pd.DataFrame({"date": dates, **columns}))

    return build_dataset


class ManualExecutor:
    """An Executor whose tasks stay pending until the test finishes them."""

    def __init__(self):
        self.cache, self.worker_count, self.pending_keys = ResultCache(), 1, []

    def request(self, label, function, *args, **options):
        if (key := (function, args)) in self.cache:
            return self.cache[key]
        if key not in self.pending_keys:
            self.pending_keys.append(key)
        return None

    def finish_tasks(self, count, failure=None):
        for function, args in self.pending_keys[:count]:
            self.cache.add((function, args), failure or function(*args))
        del self.pending_keys[:count]


@pytest.fixture
def manual_executor():
    return ManualExecutor()


@pytest.fixture
def advertising_file(tmp_path):
    """Return a writer of ten years of monthly sales that follow a season and, more, unpredictable advertising."""

    def write_file(future_row_count=0):
        random = np.random.default_rng(3)
        adverts, noise = random.normal(50, 10, 132), random.normal(0, 2, 132)
        sales = 100 + 3 * adverts + 35 * np.sin(np.arange(132) * np.pi / 6) + noise
        sales[120:] = np.nan
        frame = pd.DataFrame(
            {"Month": pd.period_range("2010-01", periods=132, freq="M").astype(str), "Sales": sales, "Adverts": adverts}
        )
        frame.head(120 + future_row_count).round(2).to_csv(path := tmp_path / "advertising.csv", index=False)
        return path

    return write_file


@pytest.fixture
def campaign_file(tmp_path):
    """Five years of monthly sales with irregular campaigns, which help a forecast only if they are known."""
    adverts = np.where(np.random.default_rng(3).random(60) < 0.3, 100.0, 0.0)
    sales = 1000 + 4 * adverts + 50 * np.random.default_rng(0).standard_normal(60)
    index = pd.date_range("2000-01-01", periods=60, freq="MS", name="Month")
    pd.DataFrame({"Sales": sales, "Adverts": adverts}, index).to_csv(path := tmp_path / "campaigns.csv")
    return path
