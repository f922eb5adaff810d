"""The train/test splits of a backtest."""

import math
from dataclasses import dataclass

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.evaluation.settings import MAX_ORIGINS, BacktestSettings
from tsdesk.formatting import format_count
from tsdesk.models.future_predictors import validate_horizon
from tsdesk.models.training_data import count_history_rows

_MIN_TRAIN_SIZE = 3
_DEFAULT_ORIGIN_COUNT = 10
_MAX_FORECAST_COUNT = 250_000
# On long data, the default origins together train on about this many rows, but there are at least this many of them.
_MAX_TOTAL_TRAIN_SIZE, _MIN_DEFAULT_ORIGIN_COUNT = 50_000, 4


@dataclass(frozen=True)
class RollingOriginSplit:
    """Each origin is a number of training rows. The next `horizon` rows are its test set."""

    origins: range
    horizon: int


def build_split(data: Dataset, response: str, settings: BacktestSettings, horizon: int) -> RollingOriginSplit:
    """Return the split for `settings`. Defaults follow the forecast `horizon` and train on at least half the rows."""
    row_count, period = count_history_rows(data, response), data.frequency.seasonal_period
    first_row = int(data.frame[response].notna().to_numpy().argmax())
    length = row_count - first_row
    default_horizon = min(validate_horizon(horizon), max(length // 3, 1))
    horizon = default_horizon if settings.horizon is None else validate_horizon(settings.horizon)
    if horizon > (max_horizon := length - _MIN_TRAIN_SIZE):
        history = f"{response} has {format_count(length, data.frequency.noun)}"
        if max_horizon < 1:
            raise Error(f"{history}, and a backtest needs at least {_MIN_TRAIN_SIZE + 1}.", code="history_too_short")
        raise Error(
            f"horizon={horizon} exceeds the maximum of {max_horizon:,}: {history}, and {_MIN_TRAIN_SIZE} are needed "
            "for fitting. Reduce horizon.",
            code="horizon_too_long",
        )
    last_origin = row_count - horizon
    if settings.method == "holdout":
        return RollingOriginSplit(range(last_origin, last_origin + 1), horizon)
    origin_span = max(length - horizon - _compute_min_train_size(length, period), 0)
    default_count = min(max(_MAX_TOTAL_TRAIN_SIZE // length, _MIN_DEFAULT_ORIGIN_COUNT), _DEFAULT_ORIGIN_COUNT)
    interval_count = max((settings.origins or default_count) - 1, 1)
    # A few origins close together would test a single spell of weather or trade, so they span a quarter of the data.
    max_step = math.ceil(horizon / 2) if default_count == _DEFAULT_ORIGIN_COUNT else length // 4 // interval_count
    step = settings.step or _find_coprime_step(min(max_step, origin_span // interval_count), period)
    count = settings.origins or min(default_count, origin_span // step + 1)
    max_count = min((max_horizon - horizon) // step + 1, MAX_ORIGINS, _MAX_FORECAST_COUNT // horizon)
    if not 1 <= count <= max_count:
        raise Error(
            f"origins={count} exceeds the maximum of {max_count:,} for step={step} and horizon={horizon}. "
            "Reduce origins, step or horizon.",
            code="too_many_origins",
        )
    return RollingOriginSplit(range(last_origin - (count - 1) * step, last_origin + 1, step), horizon)


def _compute_min_train_size(row_count: int, seasonal_period: int) -> int:
    seasonal_minimum = 2 * seasonal_period + 1 if row_count > 2.5 * seasonal_period else 0
    return max(row_count // 2, _MIN_TRAIN_SIZE, seasonal_minimum)


def _find_coprime_step(max_step: int, seasonal_period: int) -> int:
    """Return the largest step up to `max_step` that is coprime with the period, so that origins vary in season."""
    return next(step for step in range(max(max_step, 1), 0, -1) if math.gcd(step, seasonal_period) == 1)
