"""AICc on one scale for all models of a response: the same rows, in the response's own units."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import reduce
from statistics import mode

import numpy as np
import pandas as pd

from tsdesk.errors import Error
from tsdesk.formatting import format_count, format_list
from tsdesk.models.base import FittedModel
from tsdesk.stats.information_criteria import compute_aicc_penalty, compute_bic_penalty


@dataclass(frozen=True)
class RankingEntry:
    """`delta` is the AICc above the best, and `weight` the Akaike weight. If they are NaN, `note` says why."""

    aicc: float = np.nan
    delta: float = np.nan
    weight: float = np.nan
    bic: float = np.nan
    note: str = ""


@dataclass(frozen=True)
class Ranking[Key: Hashable]:
    """`entries` are sorted best first. `span` describes the common rows, and `caveat` any limit on the comparison."""

    response: str
    entries: dict[Key, RankingEntry]
    row_count: int = 0
    span: str = ""
    caveat: str = ""


def rank_models[Key: Hashable](fits: Mapping[Key, FittedModel]) -> Ranking[Key]:
    """Rank one or more fits of the same response."""
    responses = list(dict.fromkeys(fit.spec.response for fit in fits.values()))
    if len(responses) != 1:
        problem = f"These models are of {format_list(responses)}" if fits else "There are no models"
        raise Error(f"{problem}. Rank one or more models of a single response.")
    unranked = {key: RankingEntry(note=note) for key, fit in fits.items() if (note := fit.aicc_unavailable_reason)}
    rankable = {key: fit for key, fit in fits.items() if key not in unranked}
    if len({fit.is_discrete for fit in rankable.values()}) > 1:
        # A mass and a density are in different units. The more common support is ranked, or else the first.
        is_discrete = mode(fit.is_discrete for fit in rankable.values())
        note = "AICc cannot compare a model of counts with a continuous model. Compare them in a backtest."
        unranked |= {key: RankingEntry(note=note) for key, fit in rankable.items() if fit.is_discrete != is_discrete}
        rankable = {key: fit for key, fit in rankable.items() if key not in unranked}
    if not rankable:
        return Ranking(responses[0], unranked)
    periods, log_likelihoods = _sum_common_log_densities(list(rankable.values()))
    if periods.empty:
        disjoint_entry = RankingEntry(
            note="The models have no scored row in common. Remove the one with the most lags or gaps."
        )
        return Ranking(responses[0], dict.fromkeys(rankable, disjoint_entry) | unranked)

    counts = [(fit.parameter_count, fit.nobs) for fit in rankable.values()]
    aicc, bic = (
        np.array([len(periods) / n * penalty(k, n) for k, n in counts]) - 2 * log_likelihoods
        for penalty in (compute_aicc_penalty, compute_bic_penalty)
    )
    delta = aicc - aicc.min()
    weight = np.exp(-delta / 2) / np.exp(-delta / 2).sum()
    keys = list(rankable)
    # Equivalent models keep their listed order, whatever rounding does to them.
    order = np.argsort(delta.round(6), kind="stable")
    statistics = np.column_stack((aicc, delta, weight, bic)).tolist()
    entries = {keys[index]: RankingEntry(*statistics[index]) for index in order}
    frequency = rankable[keys[0]].data.frequency
    span = (
        f"{frequency.format_label(periods[0])} to {frequency.format_label(periods[-1])} "
        f"({format_count(len(periods), 'row')})"
    )
    has_mixed_differencing = len({fit.difference_orders for fit in rankable.values()}) > 1
    caveat = "AICc is weak evidence between models that are differenced differently: compare them in a backtest."
    return Ranking(responses[0], entries | unranked, len(periods), span, caveat if has_mixed_differencing else "")


def rank_models_by_response[Key: Hashable](fits: Mapping[Key, FittedModel]) -> list[Ranking[Key]]:
    """Return one ranking per response, in order of first appearance."""
    groups: dict[str, dict[Key, FittedModel]] = {}
    for key, fit in fits.items():
        groups.setdefault(fit.spec.response, {})[key] = fit
    return [rank_models(group) for group in groups.values()]


def build_ranking_frame(models: Mapping[str, FittedModel]) -> pd.DataFrame:
    """Return the ranking as a DataFrame indexed by name, best first."""
    ranked = rank_models(models)
    rows = [
        (models[name].label, entry.aicc, entry.delta, entry.weight, entry.bic, entry.note)
        for name, entry in ranked.entries.items()
    ]
    columns = ["model", "AICc", "delta", "weight", "BIC", "note"]
    table = pd.DataFrame(rows, index=pd.Index(list(ranked.entries), name="name"), columns=columns)
    table.attrs["common_rows"] = ranked.span
    return table


def _sum_common_log_densities(fits: list[FittedModel]) -> tuple[pd.DatetimeIndex, np.ndarray]:
    """Return the periods that every fit scores, and each fit's log density summed over them."""
    first_fit = fits[0]
    if all(fit.data is first_fit.data for fit in fits):
        common_mask = reduce(np.logical_and, (np.isfinite(fit.log_density) for fit in fits))
        return first_fit.data.frame.index[: first_fit.row_count][common_mask], np.array(
            [fit.log_density[common_mask].sum() for fit in fits]
        )
    scored_periods = [fit.data.frame.index[: fit.row_count][np.isfinite(fit.log_density)] for fit in fits]
    periods = reduce(pd.Index.intersection, scored_periods)
    row_indices = [fit.data.frame.index.get_indexer(periods) for fit in fits]
    if not all(
        np.array_equal(fit.actual[indices], first_fit.actual[row_indices[0]])
        for fit, indices in zip(fits, row_indices, strict=True)
    ):
        raise Error(
            f"These models were fitted to different values of {first_fit.spec.response}. Fit them to the same data."
        )
    return periods, np.array([fit.log_density[indices].sum() for fit, indices in zip(fits, row_indices, strict=True)])
