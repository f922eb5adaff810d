"""Goodness-of-fit statistics, with their labels and descriptions."""

import math

import numpy as np

from tsdesk.models.base import FittedModel

# The label and description for each key of the model's summary.
STATISTIC_DESCRIPTIONS = {
    "r_squared": ("R²", "Share of the variation explained"),
    "adj_r_squared": ("Adjusted R²", "R² with a charge for each term"),
    "sigma": ("Standard error", "Typical size of a residual"),
    "RMSE": ("RMSE", "Typical one-step error, in the data's units"),
    "f_statistic": ("F statistic", "How much the terms explain together, beside the noise"),
    "f_p_value": ("F test p", "Below 0.05, the terms together matter"),
    "CV": ("Leave-one-out CV", "Mean squared error on a row left out"),
    "log_lik": ("Log likelihood", "Higher fits better"),
    "AIC": ("AIC", "Fit with a charge for size; lower is better"),
    "AICc": ("AICc", "AIC corrected for few rows"),
    "BIC": ("BIC", "Like AIC, but favours smaller models"),
    "nobs": ("Rows", "Rows that the fit is scored on"),
    "edf": ("Effective degrees of freedom", "Coefficients, counted after their penalties"),
    "parameters": ("Parameters", "Counting the variance"),
}


def compute_fit_statistics(fit: FittedModel) -> dict[str, float]:
    """Return the statistics that are finite for this model."""
    errors = (fit.actual - fit.fitted)[np.isfinite(fit.innovations)]
    values = fit.summary() | {
        "sigma": math.nan if fit.is_discrete else math.sqrt(fit.sigma2),
        "RMSE": math.sqrt(errors @ errors / len(errors)) if len(errors) and fit.sigma2 else 0.0,
        "parameters": fit.parameter_count or math.nan,
    }
    return {key: value for key, value in values.items() if isinstance(value, int | float) and math.isfinite(value)}
