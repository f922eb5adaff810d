"""A project's backtest settings."""

from typing import Annotated, Literal

import msgspec

from tsdesk.models.future_predictors import MAX_HORIZON

MAX_ORIGINS = 5_000

_PeriodCount = Annotated[int, msgspec.Meta(ge=1, le=MAX_HORIZON)]


class BacktestSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A field that is None is derived from the data and the forecast horizon.

    `horizon` is the forecast length from each origin, or the length of a hold-out. Rolling origins are `step` periods
    apart. `ex_ante` forecasts the predictors that are not known in advance. `keep_choices` reuses the orders, K and
    lambda that were selected on the full history. `selects_model` runs the backtest in the background, to select the
    report's model. `enabled` means that the user asked for it, so it runs on every worker and is shown in full.
    """

    enabled: bool = False
    method: Literal["rolling", "holdout"] = "rolling"
    horizon: _PeriodCount | None = None
    origins: Annotated[int, msgspec.Meta(ge=1, le=MAX_ORIGINS)] | None = None
    step: _PeriodCount | None = None
    ex_ante: bool = True
    keep_choices: bool | None = None
    selects_model: bool = True

    @property
    def is_active(self) -> bool:
        return self.enabled or self.selects_model
