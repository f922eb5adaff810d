"""The values that a user enters in the Totals, Diagnostics and Details panels. None selects the default."""

from typing import Annotated

import msgspec

NonNegativeInt = Annotated[int, msgspec.Meta(ge=0)]


class TargetScope(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A target applies to one response of one series, totalled by one `period`, such as a quarter."""

    series_key: tuple[str, ...]
    response: str
    period: str


class TotalsTarget(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    scope: TargetScope
    value: float


class AnalysisSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    totals_period: str | None = None
    totals_targets: tuple[TotalsTarget, ...] = ()
    ljung_box_lags: NonNegativeInt | None = None
    ljung_box_fitted_parameter_count: NonNegativeInt | None = None
    standard_error_kind: str | None = None
    newey_west_lags: NonNegativeInt | None = None

    def get_target_value(self, scope: TargetScope) -> float | None:
        return next((target.value for target in self.totals_targets if target.scope == scope), None)
