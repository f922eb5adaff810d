"""The curves that a penalized model has found, in the form of spline effects."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tsdesk.analysis.inference.spline_effects import SplineEffect
from tsdesk.formula.syntax import wrap_in_identity
from tsdesk.models.distributions import compute_critical_value
from tsdesk.models.linear_predictor import LinearPredictorFit

# A curve is described by its average slope unless it leaves its chord by this fraction of its range.
_MIN_CURVATURE = 0.15


def compute_penalized_effects(regression: LinearPredictorFit) -> Iterator[SplineEffect]:
    for column, x, median, weights in regression.effect_curves:
        estimates = weights @ regression.beta
        std_errors = np.linalg.norm(weights @ regression.beta_covariance_factor, axis=1)
        margins = compute_critical_value(0.975, regression.coefficients.degrees_of_freedom) * std_errors
        deviation = np.abs(estimates - np.interp(x, x[[0, -1]], estimates[[0, -1]])).max()
        is_curved = deviation > max(_MIN_CURVATURE * np.ptp(estimates), np.median(margins))
        variable = replace(column, expression=wrap_in_identity(column.expression))
        names = (column.name,) if is_curved else ()
        yield SplineEffect(variable, (), names, median, x, estimates, estimates - margins, estimates + margins)
