"""Variance inflation factors of a model's regressors."""

from itertools import product

import numpy as np

from tsdesk.models.base import FittedModel
from tsdesk.stats.arrays import shift_series
from tsdesk.stats.regression import compute_vif

HIGH_VIF = 10.0


def compute_model_vif(model: FittedModel) -> dict[str, float]:
    """Return the VIF by column name. ARIMA's columns are differenced as its response is."""
    if (fit := model.regression) is None:
        return {}
    if len(column_indices := [index - fit.offset for index in fit.estimated_indices if index >= fit.offset]) < 2:
        return {}
    columns = fit.design.build_matrix(fit.masked_data, fit.row_count).T[column_indices]
    for column, lag in product(columns, fit.difference_lags):
        column -= shift_series(column, lag)
    usable_mask = np.isfinite(fit.innovations) & np.isfinite(columns).all(axis=0)
    if usable_mask.sum() <= len(columns):
        return {}
    columns = columns if usable_mask.all() else columns[:, usable_mask]
    columns -= columns.mean(axis=1, keepdims=True)
    names = (fit.design.columns[index].name for index in column_indices)
    return dict(zip(names, compute_vif(columns).tolist(), strict=True))
