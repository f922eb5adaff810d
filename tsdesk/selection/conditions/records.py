"""The detected conditions, and the user's decisions to leave one untreated."""

from dataclasses import dataclass
from enum import StrEnum, auto

import msgspec

from tsdesk.formula.spec import Exclusion


class ConditionKind(StrEnum):
    """The values are stored in projects and accepted by `tsdesk.auto`."""

    LEADING_ZEROS = auto()
    DISCONTINUED = auto()
    INTERMITTENT = auto()
    OFF_SEASON = auto()
    CLOSED_DAYS = auto()
    CLOSED_HOURS = auto()
    OUTLIER = auto()
    STOCK_OUT = auto()
    CLOSURE = auto()


ANOMALY_KINDS = (ConditionKind.OUTLIER, ConditionKind.STOCK_OUT, ConditionKind.CLOSURE)
# A series has at most one launch and one discontinuation, so their dismissals outlast a change of date.
_SINGULAR_KINDS = (ConditionKind.LEADING_ZEROS, ConditionKind.DISCONTINUED)


@dataclass(frozen=True)
class Condition:
    """`kind` is None for an exclusion that the user stated. Intermittent demand has no `exclusion`."""

    kind: ConditionKind | None
    exclusion: Exclusion | None = None

    @property
    def periods(self) -> str:
        return self.exclusion.periods.value if self.exclusion else ""


class Dismissal(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A condition that suggestions leave untreated. Empty `periods` dismiss every condition of the kind.

    In a project, it applies to `response` in the series `series_key`.
    """

    kind: ConditionKind
    periods: str = ""
    response: str = ""
    series_key: tuple[str, ...] = ()

    def matches(self, condition: Condition) -> bool:
        is_same_periods = self.periods in ("", condition.periods) or self.kind in _SINGULAR_KINDS
        return self.kind == condition.kind and is_same_periods
