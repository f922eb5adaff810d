"""The categories that a term or the editor offers for a column."""

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.formula.name_matching import match_name

MAX_OPTIONS = 4_000


def list_categories(column: str, data: Dataset) -> list[str]:
    """Return a text column's categories, or a numeric column's distinct values if it has at most 60."""
    name = match_name(column, data.frame.columns)
    if name is None:
        return []
    values = data.frame[name]
    if values.dtype != float:
        return list(values.dtype.categories[:MAX_OPTIONS])
    distinct = np.unique(values.dropna().to_numpy()[-MAX_OPTIONS:])
    return [f"{value:.12g}" for value in distinct] if len(distinct) <= 60 else []
