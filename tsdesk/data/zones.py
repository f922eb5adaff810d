"""Time zones for data with daylight saving. Only the transition dates matter, not the location."""

import zoneinfo
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tsdesk.data.frequency_inference import to_datetime_index, to_epoch_seconds
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array

# One zone for each set of daylight saving rules.
COMMON_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "Europe/Moscow", "Asia/Jerusalem", "Africa/Cairo"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Mexico_City"),
    *("America/Santiago", "America/Sao_Paulo", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"),
)


def iterate_zones() -> Iterator[str]:
    yield from COMMON_ZONES
    yield from sorted(zoneinfo.available_timezones())


def convert_to_zone(index: pd.DatetimeIndex, zone: str | None) -> pd.DatetimeIndex:
    """Convert the naive UTC `index` to `zone`, unless that is None."""
    return index.tz_localize("UTC").tz_convert(zone) if zone else index


def convert_slots_to_local_times(times: Int64Array, midnights: Int64Array, step: int) -> Int64Array:
    """Convert slots of `step` seconds, numbered from midnight, to local times. A transition day has 23 or 25 hours."""
    day_lengths = pd.Series(times - midnights + step).groupby(midnights).max()
    transition_lengths = day_lengths[np.abs(day_lengths - SECONDS_PER_DAY) == 3600]
    days = transition_lengths.index.to_numpy()
    # Markets that number half-hours are British.
    for zone in ("Europe/London", *COMMON_ZONES) if step == 1800 else COMMON_ZONES:
        starts, ends = (_convert_to_utc(days + offset, zone) for offset in (0, SECONDS_PER_DAY))
        transition_days = days[ends - starts == transition_lengths.to_numpy()]
        if len(transition_days):
            transition_mask, times = np.isin(midnights, transition_days), times.copy()
            utc_times = _convert_to_utc(midnights[transition_mask], zone) + (times - midnights)[transition_mask]
            times[transition_mask] = to_epoch_seconds(
                convert_to_zone(to_datetime_index(utc_times), zone).tz_localize(None)
            )
            break
    return times


def _convert_to_utc(local_times: Int64Array, zone: str) -> Int64Array:
    index = to_datetime_index(local_times).tz_localize(
        zone, ambiguous=np.ones(len(local_times), bool), nonexistent="shift_forward"
    )
    return to_epoch_seconds(index)
