"""Selection by AICc of the order K of Fourier terms that omit it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.formula.rewrite import resolve_fourier_orders
from tsdesk.formula.spec import Spec
from tsdesk.models.base import FittedModel
from tsdesk.models.ranking import rank_models

# The number of consecutive values of K without a lower AICc that ends the search. A harmonic can be absent while the
# next is strong, as every odd one is in a half-yearly pattern.
_MAX_STEPS_WITHOUT_IMPROVEMENT = 5


def select_fourier_orders(
    estimator: Callable[[Dataset, Spec], FittedModel], data: Dataset, spec: Spec, max_orders: Sequence[int]
) -> FittedModel:
    """Return the best fit, raising one term's K at a time up to its entry in `max_orders`."""
    orders = [1] * len(max_orders)
    best = estimator(data, resolve_fourier_orders(spec, orders))
    for term_index, max_order in enumerate(max_orders):
        trial_orders = list(orders)
        while trial_orders[term_index] < min(max_order, orders[term_index] + _MAX_STEPS_WITHOUT_IMPROVEMENT):
            trial_orders[term_index] += 1
            try:
                candidate = estimator(data, resolve_fourier_orders(spec, trial_orders))
            except Error:  # too few rows for so many terms
                break
            if _has_lower_aicc(candidate, best):
                best, orders = candidate, list(trial_orders)
    return replace(best, requested_spec=spec, notes=(f"AICc chose K = {format_list(map(str, orders))}.", *best.notes))


def _has_lower_aicc(candidate: FittedModel, best: FittedModel) -> bool:
    if candidate.sigma2 == 0:
        return best.sigma2 > 0
    return best.sigma2 > 0 and next(iter(rank_models({False: best, True: candidate}).entries))
