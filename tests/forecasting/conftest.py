import numpy as np
import pandas as pd
import pytest

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency


@pytest.fixture(scope="session")
def series():
    """A factory of datasets from columns. Text becomes categories."""

    def build_dataset(frequency="monthly", start="2015-01-01", **columns):
        frequency = Frequency.from_name(frequency)
        frame = pd.DataFrame({name: pd.Series(list(values)) for name, values in columns.items()})
        frame = frame.apply(
            lambda column: column.astype(float if pd.api.types.is_numeric_dtype(column) else "category")
        )
        return Dataset(frame.set_axis(frequency.build_index(pd.Timestamp(start), len(frame))), frequency)

    return build_dataset


@pytest.fixture(scope="session")
def shop(series):
    """Forty months to April 2018, in which sales follow price and adverts."""
    rng = np.random.default_rng(1)
    price, adverts = rng.uniform(4, 8, 40), rng.uniform(10, 30, 40)
    return series(Sales=100 - 5 * price + 2 * adverts + rng.normal(0, 6, 40), Price=price, Adverts=adverts)
