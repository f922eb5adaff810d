"""The specs that address each finding, and the AICc gain of one that has been fitted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from tsdesk.analysis.diagnostics.interventions import Intervention
from tsdesk.formula.rewrite import add_term, build_term_call, replace_family, replace_options, replace_transform
from tsdesk.models.base import FittedModel
from tsdesk.models.candidates import MAX_SHORT_SEASONAL_PERIOD, SuggestedFix
from tsdesk.models.ranking import rank_models

# Up to this many rows, a suggested spec is fitted before it is offered.
MAX_TRIAL_ROWS = 2000
_MIN_AICC_GAIN = 0.5


class SpecChange(StrEnum):
    """The values include every `SuggestedFix.kind`, and the name of every transform and dated term."""

    ARIMA_ERRORS = auto()
    ARIMA = auto()
    SEARCH_ORDERS = auto()
    FULL_SEARCH = auto()
    SEARCH_LEVEL = auto()
    DIFFERENCE = auto()
    DRIFT = auto()
    TREND = auto()
    SEASON = auto()
    SPIKE = auto()
    STEP = auto()
    RAMP = auto()
    LOG = auto()
    LOG1P = auto()
    SQRT = auto()
    NO_TRANSFORM = auto()


@dataclass(frozen=True)
class SuggestedSpec:
    """A speculative suggestion is offered only after a trial fit. `dates` are those of the added terms."""

    change: SpecChange
    spec: str
    is_speculative: bool = False
    dates: tuple[str, ...] = ()


def compute_aicc_gain(fit: FittedModel, trial: FittedModel) -> float:
    """Return the decrease in the model table's AICc from `fit` to `trial`, or 0 if it is negligible."""
    if trial.sigma2 == 0:
        return math.inf
    entries = rank_models({"original": fit, "trial": trial}).entries
    gain = entries["original"].aicc - entries["trial"].aicc
    return gain if gain > _MIN_AICC_GAIN else 0.0


def get_intervention_date(fit: FittedModel, intervention: Intervention) -> str:
    return fit.data.frequency.format_label(fit.data.frame.index[intervention.row])


def convert_fix(fix: SuggestedFix | None) -> tuple[SuggestedSpec, ...]:
    """Convert a model family's own suggestion, if it has one."""
    return () if fix is None else (SuggestedSpec(SpecChange(fix.kind), str(fix.spec), fix.is_speculative),)


def suggest_differencing(fit: FittedModel) -> SuggestedSpec:
    return SuggestedSpec(SpecChange.DIFFERENCE, str(replace_options(replace_family(fit.spec, "ARIMA"), d=(1,))))


def suggest_transform(fit: FittedModel, transform_name: str | None) -> SuggestedSpec:
    change = SpecChange(transform_name or SpecChange.NO_TRANSFORM)
    return SuggestedSpec(change, str(replace_transform(fit.spec, transform_name)), fit.regression is None)


def suggest_seasonal_terms(fit: FittedModel) -> tuple[SuggestedSpec, ...]:
    term = (
        build_term_call("season")
        if fit.data.frequency.seasonal_period <= MAX_SHORT_SEASONAL_PERIOD
        else build_term_call("fourier", K=6)
    )
    spec = fit.get_regression_spec()
    return (SuggestedSpec(SpecChange.SEASON, str(add_term(spec, term))),) if spec else ()


def suggest_intervention_terms(fit: FittedModel, interventions: Sequence[Intervention]) -> tuple[SuggestedSpec, ...]:
    """Suggest one spec with a term for each of `interventions`, which must be of one kind."""
    if (kind := interventions[0].kind) == "trend":
        return convert_fix(fit.suggest_trend_fix())
    if (spec := fit.get_regression_spec()) is None:
        return ()
    dates = tuple(get_intervention_date(fit, intervention) for intervention in interventions)
    for date in dates:
        spec = add_term(spec, build_term_call(kind, start=date))
    return (SuggestedSpec(SpecChange(kind), str(spec), dates=dates),)
