"""Selection of the ARMA orders and the constant by AICc.

The stepwise search is a beam search over the neighbourhoods of Hyndman and Khandakar (2008). It then pairs every (p, q)
with the best seasonal part that the order limit allows, and the reverse, to escape local minima.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from tsdesk.models.arima.approximation import build_approximate_likelihood, compute_shortlist_size
from tsdesk.models.arima.kernel import Order
from tsdesk.models.arima.likelihood import Likelihood, LocalOptimum
from tsdesk.models.arima.multistart import MultistartOptimizer
from tsdesk.stats.information_criteria import compute_aicc_penalty

ModelKey = tuple[int, int, int, int, bool]  # an order, and whether there is a constant
KeySelector = Callable[[ModelKey], tuple[int, ...]]
_get_nonseasonal_key, _get_seasonal_key = itemgetter(0, 1), itemgetter(2, 3, 4)

_INITIAL_ORDERS = ((0, 0, 0, 0), (1, 0, 1, 0), (0, 1, 0, 1), (2, 2, 0, 1), (2, 2, 1, 1))
_STEPS = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]
# The number of top models that are expanded, and their maximum AICc above the best.
_BEAM_WIDTH, _BEAM_MARGIN = 6, 3.0
# Models within this AICc of the best are refined before one is selected.
_REFINEMENT_MARGIN = 1.0
# Screening fixes the regression at the pilot order's estimates, and shortlists models within this AICc of the best.
_PILOT_ORDER, _SHORTLIST_MARGIN = (2, 1, 1, 1), 20.0


class CandidateFit(NamedTuple):
    """A model at its best optimum. Sorts best first; `aicc` is infinite if there are too few rows."""

    has_unit_root: bool
    aicc: float
    order: Order
    constant: bool
    optimum: LocalOptimum

    @property
    def model(self) -> ModelKey:
        return (*self.order, self.constant)


class OrderSearchResult(NamedTuple):
    """The candidates, best first: those estimated exactly, and those that the approximation excluded."""

    candidates: list[CandidateFit]
    screened_out: list[CandidateFit]


def search_orders(
    likelihoods: Mapping[bool, Likelihood], orders: Sequence[Order], stepwise: bool, extra_parameter_count: int
) -> OrderSearchResult:
    """Search `orders`. `extra_parameter_count` counts parameters estimated elsewhere, such as lambda."""
    exact_search = _OrderSearch(likelihoods, orders, extra_parameter_count)
    shortlist_size = compute_shortlist_size(likelihoods[max(likelihoods)])
    if shortlist_size is None or len(exact_search.allowed_models) <= shortlist_size:
        exact_search.explore_orders(stepwise)
        return OrderSearchResult(exact_search.refine_best_candidates(), [])
    pilot_order = _find_nearest_order(_PILOT_ORDER, orders)
    approximate_search = _OrderSearch(
        {
            constant: build_approximate_likelihood(likelihood, pilot_order)
            for constant, likelihood in likelihoods.items()
        },
        orders,
        extra_parameter_count,
    )
    approximate_search.explore_orders(stepwise)
    ranked = approximate_search.refine_best_candidates()
    exact_search.fit_models(
        candidate.model for candidate in ranked[:shortlist_size] if candidate.aicc <= ranked[0].aicc + _SHORTLIST_MARGIN
    )
    return OrderSearchResult(
        exact_search.refine_best_candidates(),
        [candidate for candidate in ranked if candidate.model not in exact_search.candidates],
    )


class _OrderSearch:
    def __init__(
        self, likelihoods: Mapping[bool, Likelihood], orders: Sequence[Order], extra_parameter_count: int
    ) -> None:
        self.optimizers = {constant: MultistartOptimizer(likelihood) for constant, likelihood in likelihoods.items()}
        self.allowed_models: dict[ModelKey, None] = {
            (*order, constant): None for order in orders for constant in likelihoods
        }
        self.orders, self.extra_parameter_count = orders, extra_parameter_count
        self.candidates: dict[ModelKey, CandidateFit] = {}
        self.expanded_models: set[ModelKey] = set()

    def explore_orders(self, stepwise: bool) -> None:
        if not stepwise:
            self.fit_models(self.allowed_models)
            return
        self.fit_models((*_find_nearest_order(order, self.orders), max(self.optimizers)) for order in _INITIAL_ORDERS)
        while self.expand_neighbours() or self.sweep_pairings():
            pass

    def fit_models(self, models: Iterable[ModelKey]) -> bool:
        """Estimate those of `models` that are allowed and new. Return whether there were any."""
        previous_count = len(self.candidates)
        for model in models:
            if model in self.allowed_models and model not in self.candidates:
                self._store_candidate(model, self.optimizers[model[4]].optimize_coarse(model[:4]))
        return len(self.candidates) > previous_count

    def expand_neighbours(self) -> bool:
        """Fit the neighbours of the best unexpanded model in the beam. Return False if there is none."""
        beam = sorted(self.candidates.values())[:_BEAM_WIDTH]
        for candidate in beam:
            if candidate.model not in self.expanded_models and candidate.aicc <= beam[0].aicc + _BEAM_MARGIN:
                self.expanded_models.add(candidate.model)
                self.fit_models(_generate_neighbours(candidate.model, candidate is beam[0]))
                return True
        return False

    def sweep_pairings(self) -> bool:
        """Pair each (p, q) with its best allowed (P, Q, constant), and the reverse. Return whether any was new."""
        ranked = [candidate.model for candidate in sorted(self.candidates.values())]
        models = self._build_pairings(ranked, _get_nonseasonal_key, _get_seasonal_key) + self._build_pairings(
            ranked, _get_seasonal_key, _get_nonseasonal_key
        )
        data = self.optimizers[ranked[0][4]].likelihood.data
        if len(data.polynomial) > data.period:
            # A seasonal difference is so often paired with one seasonal MA term that this is always tried too.
            models += [(p, q, 0, 1, constant) for p, q, _, _, constant in models]
        models.sort(key=lambda model: model[4] != ranked[0][4])
        return self.fit_models(model for model in models if not self._has_valid_counterpart(model))

    def _build_pairings(
        self, ranked: list[ModelKey], get_varied_key: KeySelector, get_paired_key: KeySelector
    ) -> list[ModelKey]:
        ranks = {key: rank for rank, key in enumerate(dict.fromkeys(map(get_paired_key, ranked)))}
        worst_first = sorted(self.allowed_models, key=lambda model: ranks.get(get_paired_key(model), len(ranks)))[::-1]
        return list({get_varied_key(model): model for model in worst_first}.values())

    def _has_valid_counterpart(self, model: ModelKey) -> bool:
        """Return whether this order with the opposite constant is fitted and valid. Expanding that revisits `model`."""
        counterpart = self.candidates.get((*model[:4], not model[4]))
        return counterpart is not None and not counterpart.has_unit_root

    def refine_best_candidates(self) -> list[CandidateFit]:
        refined_models: set[ModelKey] = set()
        while True:
            ranked = sorted(self.candidates.values())
            limit = ranked[0].has_unit_root, ranked[0].aicc + _REFINEMENT_MARGIN
            model = next(
                (
                    candidate.model
                    for candidate in ranked
                    if candidate[:2] <= limit and candidate.model not in refined_models
                ),
                None,
            )
            if model is None:
                return ranked
            refined_models.add(model)
            self._store_candidate(model, self.optimizers[model[4]].refine_optimum(model[:4]))

    def _store_candidate(self, model: ModelKey, optimum: LocalOptimum) -> None:
        order, constant = model[:4], model[4]
        likelihood = self.optimizers[constant].likelihood
        penalty = compute_aicc_penalty(
            sum(order) + likelihood.coefficient_count + 1 + self.extra_parameter_count, likelihood.work.scored_count
        )
        aicc = math.inf if math.isnan(penalty) else optimum.deviance + penalty
        self.candidates[model] = CandidateFit(optimum.has_unit_root, aicc, order, constant, optimum)


def _generate_neighbours(model: ModelKey, is_best: bool) -> Iterator[ModelKey]:
    """Yield the models one step away. Seasonal terms are slowest to estimate, so only the best model gains one."""
    p, q, seasonal_p, seasonal_q, constant = model
    for ar, ma in _STEPS:
        yield p + ar, q + ma, seasonal_p, seasonal_q, constant
        if is_best or ar + ma < 0:
            yield p, q, seasonal_p + ar, seasonal_q + ma, constant
    yield p, q, seasonal_p, seasonal_q, not constant


def _find_nearest_order(target: Order, orders: Sequence[Order]) -> Order:
    return target if target in orders else min(orders, key=lambda order: math.dist(order, target))
