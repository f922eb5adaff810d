"""The rule that selects one of several fitted models: AICc's order, unless a backtest clearly contradicts it."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from tsdesk.evaluation.backtest import Backtest
from tsdesk.evaluation.comparison import ErrorComparison, compare_errors
from tsdesk.models.base import FittedModel

# Differencing and ARMA terms gain most one step ahead, which is all that AICc measures. Between models that differ in
# them, an RMSE that is lower by this fraction therefore suffices.
MIXED_DYNAMICS_MARGIN = 0.05


class ChoiceReason(StrEnum):
    USER = auto()
    SUGGESTED = auto()
    ONLY_MODEL = auto()
    # The backtest overrides AICc.
    LOWEST_ERROR = auto()
    TIED_ERROR = auto()
    # The backtest leaves the first model by AICc in place.
    AICC_AND_LOWEST_ERROR = auto()
    AICC_AND_TIED_ERROR = auto()
    # There is no evidence from a backtest.
    BACKTEST_PENDING = auto()
    BACKTEST_STOPPED = auto()
    BACKTEST_UNAVAILABLE = auto()
    AICC_ONLY = auto()


@dataclass(frozen=True)
class ModelChoice:
    """The model named `name` is selected. `has_aicc` is False if the ranking has no AICc for it.

    `comparison` is with `baseline_name`: the first model by AICc or, if that is selected, the most accurate other one.
    """

    name: str
    reason: ChoiceReason
    has_aicc: bool = True
    baseline_name: str = ""
    comparison: ErrorComparison | None = None

    @property
    def overrides_aicc(self) -> bool:
        return self.reason in (ChoiceReason.LOWEST_ERROR, ChoiceReason.TIED_ERROR)


def get_dynamics(fit: FittedModel) -> Hashable:
    """Return the orders of differencing, and whether there are ARMA terms."""
    return fit.difference_orders, bool(fit.inverse_roots)


def select_by_backtest(
    backtest: Backtest, models: Iterable[tuple[str, Hashable]], unranked_names: Collection[str]
) -> ModelChoice:
    """Select the first of `models` that no other one clearly beats in `backtest`.

    `models` are names with their `get_dynamics`, in AICc order. AICc does not order `unranked_names`, such as
    averages or models of another support, so their error alone counts.
    """
    dynamics = dict(models)
    names = list(dynamics)
    first_name = names[0]
    has_aicc = first_name not in unranked_names
    if backtest.is_interrupted:
        return ModelChoice(first_name, ChoiceReason.BACKTEST_STOPPED, has_aicc)
    if backtest.pending_names:
        return ModelChoice(first_name, ChoiceReason.BACKTEST_PENDING, has_aicc)
    names_by_error = [name for name in backtest.ranked_names if name in names and backtest.is_scored(name)]
    if first_name not in names_by_error or len(names_by_error) < 2:
        return ModelChoice(first_name, ChoiceReason.BACKTEST_UNAVAILABLE, has_aicc)

    def is_beaten_by(name: str, other: str) -> bool:
        if (comparison := compare_errors(backtest, name, other)) is None:
            return False
        is_mixed = dynamics[name] != dynamics[other]
        return comparison.is_worse or (is_mixed and comparison.is_worse_by(MIXED_DYNAMICS_MARGIN))

    def is_beaten(name: str) -> bool:
        return any(is_beaten_by(name, other) for other in names_by_error[: names_by_error.index(name)])

    ranked_names = (name for name in names if name in names_by_error and name not in unranked_names)
    best_ranked_name = next((name for name in ranked_names if not is_beaten(name)), None)
    name = next(name for name in names_by_error if name == best_ranked_name or name in unranked_names)
    is_lowest = name == names_by_error[0]
    if name == first_name and has_aicc:
        reason = ChoiceReason.AICC_AND_LOWEST_ERROR if is_lowest else ChoiceReason.AICC_AND_TIED_ERROR
    else:
        reason = ChoiceReason.LOWEST_ERROR if is_lowest else ChoiceReason.TIED_ERROR
    baseline_name = first_name if name != first_name else next(other for other in names_by_error if other != name)
    comparison = compare_errors(backtest, name, baseline_name)
    return ModelChoice(name, reason, name not in unranked_names, baseline_name, comparison)
