"""Candidate specs for a response. The combinations' members were tuned on the series in docs/accuracy.md."""

from collections.abc import Iterator, Sequence

from tsdesk.data.dataset import Dataset
from tsdesk.formula.parser import parse
from tsdesk.formula.spec import Spec
from tsdesk.selection.auto.additive import build_additive_candidate, prefers_additive_model
from tsdesk.selection.auto.features import MIN_OBSERVATIONS, CandidateSpec, SeriesFeatures, extract_features
from tsdesk.selection.auto.intermittent import (
    build_intermittent_members,
    generate_intermittent_candidates,
    is_intermittent,
)
from tsdesk.selection.conditions.records import Dismissal

_FIXED_SLOPE, _DAMPED_TREND, _NO_TREND = 'trend("A", beta = 0)', 'trend("Ad")', 'trend("N")'
_NO_SEASONAL_ORDERS = "PDQ(0, 0, 0)"


def list_univariate_candidates(
    data: Dataset, response: str, dismissals: tuple[Dismissal, ...] = ()
) -> tuple[CandidateSpec, ...]:
    """Return the univariate candidates, which need no model fit."""
    return tuple(generate_univariate_candidates(extract_features(data, response, dismissals)))


def generate_univariate_candidates(features: SeriesFeatures) -> Iterator[CandidateSpec]:
    y, z = features.quoted_name, features.format_response(features.prefers_log)
    count, is_seasonal = len(features.observations), bool(features.fourier_orders)
    yield CandidateSpec("Naive", features.build_spec("NAIVE", y))
    if features.seasonal_period > 1:
        yield CandidateSpec("Seasonal naive", features.build_spec("SNAIVE", y))
    elif count > 2:
        yield CandidateSpec("Drift", features.build_spec("RW", y, "drift()"))
    if count < MIN_OBSERVATIONS or not is_seasonal:
        yield CandidateSpec("Mean", features.build_spec("MEAN", y))
    if count > 3:
        trend_spec = features.build_spec("TSLM", z, "trend()", *features.format_seasonal_terms())
        yield CandidateSpec("Trend and season" if is_seasonal else "Trend", trend_spec)
        yield CandidateSpec("Exponential smoothing", features.build_spec("ETS", y, *_build_ets_season(features)))
    if count >= MIN_OBSERVATIONS // 2 and not features.long_fourier_orders:
        yield CandidateSpec("ARIMA", features.build_spec("ARIMA", z, *_build_arima_season(features)))
    if features.long_fourier_orders or (is_seasonal and features.seasonal_period >= 12):
        yield CandidateSpec("Harmonic regression", _build_harmonic_spec(features, z))
    if prefers_additive_model(features):
        yield build_additive_candidate(features)
    if is_intermittent(features):
        yield from generate_intermittent_candidates(features)


def build_static_regression(features: SeriesFeatures, terms: Sequence[str], use_log: bool) -> CandidateSpec:
    z = features.format_response(use_log)
    return CandidateSpec(
        "Regression", features.build_spec("TSLM", z, *terms, "trend()", *features.format_seasonal_terms())
    )


def build_dynamic_regression(features: SeriesFeatures, terms: Sequence[str], use_log: bool) -> CandidateSpec:
    z = features.format_response(use_log)
    return CandidateSpec("Dynamic regression", features.build_spec("ARIMA", z, *terms, *_build_arima_season(features)))


def generate_combinations(features: SeriesFeatures) -> Iterator[list[Spec]]:
    """Yield the members of each combination, in order of preference."""
    y, minimum = features.quoted_name, features.observations.min()
    sqrt_y = f"sqrt({y})" if minimum >= 0 else y
    if is_intermittent(features):
        yield build_intermittent_members(features)
    elif features.long_fourier_orders:
        z = features.format_response(features.prefers_log)
        yield [
            _build_harmonic_spec(features, z),
            features.build_spec("TSLM", z, "trend()", *features.format_seasonal_terms()),
        ]
    else:
        yield _build_short_period_members(features, sqrt_y)
    # The fallback for a negative forecast: a back-transformed square root is never negative.
    yield [
        features.build_spec("ETS", sqrt_y, trend, *_build_ets_season(features)) for trend in (_DAMPED_TREND, _NO_TREND)
    ]


def build_combination_spec(members: Sequence[Spec]) -> Spec:
    return parse(f"({' + '.join(map(str, members))}) / {len(members)}")


def _build_short_period_members(features: SeriesFeatures, sqrt_y: str) -> list[Spec]:
    """Diversify over a fixed, a damped and no trend, and over the scale of the structural model."""
    y, is_positive = features.quoted_name, features.observations.min() > 0
    members = [features.build_spec("ETS", sqrt_y, _FIXED_SLOPE), features.build_spec("ETS", y, _DAMPED_TREND)]
    responses = dict.fromkeys([y, sqrt_y])
    if features.data.frequency.seasonal_period == 1:
        members.append(features.build_spec("RW", y, "drift()"))
    else:
        if features.data.frequency.unit in ("month", "period"):
            responses[features.format_response(is_positive)] = None
        else:
            responses = {sqrt_y: None}
        members.append(features.build_spec("ARIMA", y, *_build_arima_season(features)))
        if features.fourier_orders:
            form = ('error("A")', _NO_TREND, 'season("M")') if is_positive else (_NO_TREND,)
            members.append(features.build_spec("ETS", y, *form))
            members.append(features.build_spec("ARIMA", sqrt_y, "1", "pdq(1, 0, 1)", "PDQ(0, 1, 1)"))
        else:
            members.append(features.build_spec("ETS", y, _NO_TREND))
    return [*members, *(features.build_spec("BSM", response) for response in responses)]


def _build_harmonic_spec(features: SeriesFeatures, response: str) -> Spec:
    return features.build_spec(
        "ARIMA", response, *features.format_fourier_terms(features.fourier_orders), _NO_SEASONAL_ORDERS
    )


def _build_ets_season(features: SeriesFeatures) -> list[str]:
    """Use a weekly period on sub-daily data: ETS has one seasonality, and the weekly one contains the daily."""
    return ['season(period = "week")'] * (
        features.data.frequency.unit == "second" and "week" in features.fourier_orders
    )


def _build_arima_season(features: SeriesFeatures) -> list[str]:
    """Return the terms that replace seasonal orders where a period is too long for them."""
    if features.long_fourier_orders:
        return [*features.format_seasonal_terms(), _NO_SEASONAL_ORDERS]
    return [_NO_SEASONAL_ORDERS] * (features.short_period < features.seasonal_period)
