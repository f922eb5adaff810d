"""Candidate specs for intermittent demand and low counts. docs/counts.md has the evidence for these rules."""

from collections.abc import Iterator, Sequence

import numpy as np

from tsdesk.formula.spec import Spec
from tsdesk.models.counts.validation import get_fractional_mask
from tsdesk.selection.auto.features import CandidateSpec, SeriesFeatures
from tsdesk.selection.conditions.records import ConditionKind

# Above this mean, continuous models forecast counts as well as a count model does.
_MAX_LOW_COUNT_MEAN = 3.0
_MIN_DEMANDS_PER_HARMONIC = 4
# Estimated weights overfit the few demands of a typical series.
_TSB_SETTINGS = "demand(param = 0.1)", "interval(param = 0.1)"


def is_intermittent(features: SeriesFeatures) -> bool:
    """Return whether the response is intermittent demand, or a low count with some zeros."""
    conditions, observations = features.conditions, features.observations
    if any(condition.kind is ConditionKind.INTERMITTENT for condition in conditions.dismissed):
        return False
    is_low_count = observations.min() == 0 and observations.mean() <= _MAX_LOW_COUNT_MEAN
    return conditions.is_intermittent or bool(is_low_count and _has_whole_values(features))


def generate_intermittent_candidates(features: SeriesFeatures) -> Iterator[CandidateSpec]:
    """Yield the rows that the model table gains for intermittent demand."""
    yield CandidateSpec("Mean", features.build_spec("MEAN", features.quoted_name))
    if features.observations.any():
        yield CandidateSpec(
            "Croston (SBA)", features.build_spec("CROSTON", features.quoted_name, arguments='type = "sba"')
        )
        yield CandidateSpec("TSB", _build_tsb_spec(features))


def build_intermittent_members(features: SeriesFeatures) -> list[Spec]:
    """Return the recommended model, or the members of the recommended combination."""
    if _has_whole_values(features):
        return [_build_count_regression(features)]
    if not features.fourier_orders:
        return [_build_tsb_spec(features)]
    y = features.quoted_name
    return [
        features.build_spec("ETS", y, 'trend("N")'),
        features.build_spec("TSLM", y, *features.format_seasonal_terms()),
    ]


def generate_count_regressions(features: SeriesFeatures, terms: Sequence[str]) -> Iterator[CandidateSpec]:
    """Yield the row that the model table gains for low counts with the predictor `terms`."""
    if is_intermittent(features) and _has_whole_values(features):
        yield CandidateSpec("Count regression", _build_count_regression(features, *terms))


def _build_count_regression(features: SeriesFeatures, *predictor_terms: str) -> Spec:
    """Return a negative binomial regression on `predictor_terms` and the seasonalities, with an adaptive level."""
    orders = {name: _limit_fourier_order(features, name) for name in features.fourier_orders}
    seasonal_terms = features.format_fourier_terms({name: order for name, order in orders.items() if order})
    terms = *predictor_terms, *seasonal_terms
    return features.build_spec("GLM", features.quoted_name, *terms, arguments='level = "adaptive"')


def _limit_fourier_order(features: SeriesFeatures, name: str) -> int:
    """Return an order that the demands identify without separation, even in a backtest on half of the history."""
    period = features.data.frequency.seasonal_periods[name]
    demand_rows = np.flatnonzero(features.data.frame[features.response].to_numpy() > 0)
    early_rows = demand_rows[demand_rows < max(features.row_count / 2, period)]
    season_count = len(np.unique(np.floor(early_rows % period)))
    max_order = int(period) if season_count >= period else max(season_count - 1, 0) // 2
    return min(features.fourier_orders[name], max_order, len(demand_rows) // _MIN_DEMANDS_PER_HARMONIC)


def _build_tsb_spec(features: SeriesFeatures) -> Spec:
    return features.build_spec("CROSTON", features.quoted_name, *_TSB_SETTINGS, arguments='type = "tsb"')


def _has_whole_values(features: SeriesFeatures) -> bool:
    return not get_fractional_mask(features.observations).any()
