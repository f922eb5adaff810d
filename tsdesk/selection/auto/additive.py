"""When the additive model is recommended, and its spec. It selects its own terms, so one fit is enough."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY
from tsdesk.selection.auto.features import CandidateSpec, SeriesFeatures
from tsdesk.selection.auto.intermittent import is_intermittent
from tsdesk.selection.auto.screening import compute_residuals, fit_error_filter

_MAX_DAYS_PER_ROW = 8
# From these spans on, the additive model estimates a monthly pattern and the effects of yearly holidays.
_MIN_MONTHLY_PATTERN_DAYS, _MIN_HOLIDAY_DAYS = 90, 330
# The F statistic of 30 day-of-month effects at a p-value of about 0.001.
_MIN_MONTHLY_F_STATISTIC = 2.3
# A log would turn values below this fraction of the mean into outliers.
_MIN_LOG_FRACTION = 0.02


def prefers_additive_model(features: SeriesFeatures) -> bool:
    """Return whether the response has calendar patterns that ETS and seasonal ARIMA do not capture."""
    days_per_row = features.data.frequency.seconds / SECONDS_PER_DAY
    if days_per_row < 1:
        return bool(features.fourier_orders)
    if days_per_row > _MAX_DAYS_PER_ROW or is_intermittent(features):
        return False
    if features.conditions.has_off_season:  # The Fourier screen misses a yearly shape that is mostly interpolated.
        return True
    day_count = features.row_count * days_per_row
    if features.long_fourier_orders or (features.fourier_orders and day_count >= _MIN_HOLIDAY_DAYS):
        return True
    return days_per_row < 2 and day_count >= _MIN_MONTHLY_PATTERN_DAYS and _has_monthly_pattern(features)


def build_additive_candidate(
    features: SeriesFeatures, terms: Sequence[str] = (), allow_transform: bool = True
) -> CandidateSpec:
    name = "Additive regression" if terms else "Additive model"
    response = _format_response(features) if allow_transform else features.quoted_name
    return CandidateSpec(name, features.build_spec("GAM", response, *terms))


def _format_response(features: SeriesFeatures) -> str:
    """Effects are usually proportional to the level. Sub-daily data has low hours, whose noise a log exaggerates."""
    observations, is_subdaily = features.observations, features.data.frequency.seconds < SECONDS_PER_DAY
    if observations.min() < 0 or (not is_subdaily and is_intermittent(features)):
        return features.format_response(False)
    if is_subdaily or observations.min() <= _MIN_LOG_FRACTION * observations.mean():
        return f"sqrt({features.quoted_name})"
    return features.format_response(True)


def _has_monthly_pattern(features: SeriesFeatures) -> bool:
    """Test the prewhitened residuals for a difference between the days of the month, counted from either end."""
    prewhiten = fit_error_filter(features.y, features.base_matrix, 1)
    errors = pd.Series(compute_residuals(prewhiten(features.y), prewhiten(features.base_matrix)))
    times = pd.DatetimeIndex(features.data.frame.index[-len(errors) :])
    for days in (times.day, times.days_in_month - times.day):
        means, day_count = errors.groupby(days.to_numpy()).transform("mean"), days.nunique()
        between, within = np.sum(means**2) / (day_count - 1), np.sum((errors - means) ** 2) / (len(errors) - day_count)
        if between > _MIN_MONTHLY_F_STATISTIC * within:
            return True
    return False
