"""The values of one column: numbers or categories."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type ColumnValues = NDArray[np.float64] | pd.Categorical


def to_categorical(values: ColumnValues) -> pd.Categorical:
    """Convert numeric `values` to text categories in numeric order."""
    if isinstance(values, pd.Categorical):
        return values
    codes, distinct_values = pd.factorize(values, sort=True)
    return pd.Categorical.from_codes(codes, [repr(value).removesuffix(".0") for value in distinct_values.tolist()])
