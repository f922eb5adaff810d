"""An approximate likelihood for screening orders when there are many rows, predictors or missing values."""

import math
from dataclasses import replace

import numpy as np

from tsdesk.models.arima.differenced import estimate_missing_cost
from tsdesk.models.arima.kernel import SCORED, Order
from tsdesk.models.arima.likelihood import Likelihood
from tsdesk.models.arima.simd import LANE_COUNT

# Vector operations per evaluation. A search makes about 2,000 evaluations: about a second at the first cost.
_MIN_SCREENING_COST, _EXACT_FIT_BUDGET = 1e6, 1e8
_MIN_SHORTLIST_SIZE, _MAX_SHORTLIST_SIZE = 2, 20
_MAX_ROW_COUNT = 60_000


def compute_shortlist_size(likelihood: Likelihood) -> int | None:
    """Return how many models to estimate exactly after screening, or None if screening would save little."""
    data, (_, _, seasonal_p, seasonal_q) = likelihood.data, likelihood.max_order
    state_size = 3 + data.period * bool(seasonal_p or seasonal_q)
    base_row_cost = 20 + 3 * state_size
    exact_row_cost = base_row_cost + estimate_missing_cost(data.row_kinds == SCORED, state_size) / data.row_count
    block_count = math.ceil(likelihood.coefficient_count / LANE_COUNT)
    regression_cost = (
        data.row_count * block_count * (exact_row_cost + LANE_COUNT * block_count) + likelihood.coefficient_count**3 / 6
    )
    cost = data.row_count * exact_row_cost + regression_cost / 4  # about one evaluation in four solves the regression
    if cost < max(_MIN_SCREENING_COST, 2 * min(data.row_count, _MAX_ROW_COUNT) * base_row_cost):
        return None
    return min(max(int(_EXACT_FIT_BUDGET / cost), _MIN_SHORTLIST_SIZE), _MAX_SHORTLIST_SIZE)


def build_approximate_likelihood(likelihood: Likelihood, pilot_order: Order) -> Likelihood:
    """Return the likelihood of the latest residuals of a `pilot_order` model, treating imputed values as observed."""
    data = likelihood.data
    data = replace(
        data, row_kinds=np.full_like(data.row_kinds, SCORED), initial_missing_rows=data.initial_missing_rows[:0]
    )
    residuals = data.values[:, -1]
    if likelihood.coefficient_count:
        pilot_likelihood = Likelihood(data, pilot_order)
        pilot_likelihood.maximize_likelihood(pilot_order, (0.0,) * sum(pilot_order), 0.1)
        residuals = residuals - data.values[:, :-1] @ pilot_likelihood.get_regression_coefficients()
    start = max(data.row_count - _MAX_ROW_COUNT, 0)
    data = replace(data, values=residuals[start:, None], row_kinds=data.row_kinds[start:])
    return Likelihood(data, likelihood.max_order, fixed_coefficient_count=likelihood.coefficient_count)
