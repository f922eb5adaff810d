import pandas as pd
import pytest

import tsdesk


@pytest.fixture(scope="session")
def read_series():
    def read(y, frequency="MS", **predictors):
        dates = pd.date_range("1990-01-01", periods=len(y), freq=frequency)
        return tsdesk.read(pd.DataFrame({"date": dates, "y": y, **predictors}))

    return read
