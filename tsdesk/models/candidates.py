"""The alternatives to a fit: the models that its search tried, and the specs that could correct it."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tsdesk.formula.spec import Spec

# Longer seasons take Fourier terms, since they would need too many dummies or too long an ARIMA filter.
MAX_SHORT_SEASONAL_PERIOD = 24


@dataclass(frozen=True)
class SearchCandidate:
    """`spec` reproduces this model. `rejection_reason` is empty unless the search rejected it."""

    label: str
    spec: Spec
    aicc: float = math.nan
    rejection_reason: str = ""
    is_selected: bool = False


@dataclass(frozen=True)
class SearchSummary:
    """`candidates` are sorted best first. `reasons` explain the decisions made before the search."""

    candidates: tuple[SearchCandidate, ...]
    reasons: tuple[str, ...]


class SuggestedFix(NamedTuple):
    """A spec that answers a diagnostic finding. A speculative one is offered only after a trial fit."""

    kind: Literal["arima_errors", "arima", "search_orders", "full_search", "search_level", "drift", "trend"]
    spec: Spec
    is_speculative: bool = False
