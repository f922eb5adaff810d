"""Time zone inference for sub-daily times that cross daylight saving transitions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.data.frequency_inference import Spacing, get_distinct_times, to_datetime_index, to_epoch_seconds
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY, Int64Array
from tsdesk.data.zones import COMMON_ZONES, iterate_zones
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.records import Records, get_observed_row_mask

_SECONDS_PER_HOUR = 3600


def infer_zone_from_offsets(records: Records, import_log: ImportLog) -> Records:
    """Apply the UTC offsets of `records` if they vary, with a time zone that matches them if there is one."""
    offsets = records.utc_offsets
    if offsets is None or not 1 < len(np.unique(offsets)) <= 4:
        return records
    instants = records.times - offsets
    order = np.argsort(instants, kind="stable")
    transitions = np.flatnonzero(np.diff(offsets[order]))[:200]
    sample_indices = order[np.concatenate([[0, -1], transitions, transitions + 1])]
    utc = to_datetime_index(instants[sample_indices]).tz_localize("UTC")
    for zone in iterate_zones():
        if np.array_equal(to_epoch_seconds(utc.tz_convert(zone).tz_localize(None)), records.times[sample_indices]):
            import_log.add_note("The clocks change during the data. Times follow the offsets given.", is_routine=True)
            return replace(records, times=instants, utc_offsets=None, time_zone=zone)
    import_log.add_note("The times have different offsets from UTC. All are shown with the first one's offset.")
    return replace(records, times=instants + offsets[order[0]], utc_offsets=None)


def infer_zone_from_transitions(
    records: Records, series: Int64Array, spacing: Spacing, import_log: ImportLog
) -> Records:
    """Find a zone in `ZONES` whose transitions coincide with a skipped or repeated hour, and convert to UTC."""
    step = int(spacing.frequency.seconds)
    if records.time_zone or _SECONDS_PER_HOUR % step:
        return records
    times = spacing.get_period_starts(records.times)
    has_numbers = get_observed_row_mask(records) | (
        not records.numbers
    )  # some files have an empty row for the skipped hour
    distinct_times = get_distinct_times(times[has_numbers])
    skipped_times = distinct_times[:-1][np.diff(distinct_times) == _SECONDS_PER_HOUR + step] + step
    skipped_times = skipped_times[skipped_times % SECONDS_PER_DAY <= 4 * _SECONDS_PER_HOUR]
    if len(get_distinct_times(times)) == len(times) and not len(skipped_times):
        return records
    is_descending = np.mean(np.diff(times) < 0) > 0.5
    repeated_mask = (
        pd.DataFrame({"series": series, "time": times}).duplicated(keep="last" if is_descending else "first").to_numpy()
    )
    repeated_times = get_distinct_times(times[repeated_mask])
    if len(repeated_times) > 0.2 * len(distinct_times) or not len(repeated_times) + len(skipped_times):
        return records
    # Some files stamp each reading with the end of its period.
    for shift in (0, step):
        for zone in COMMON_ZONES:
            if not _matches_transitions(zone, repeated_times - shift, skipped_times - shift):
                continue
            naive_times = to_datetime_index(times - shift)
            zoned_times = naive_times.tz_localize(zone, ambiguous=~repeated_mask, nonexistent="shift_forward")
            if (zoned_times.tz_localize(None) == naive_times)[has_numbers].all():
                import_log.add_note("The clocks change: a repeated hour counts twice, and a skipped hour is not a gap.")
                return replace(records, times=to_epoch_seconds(zoned_times) + shift, time_zone=zone)
    return records


def _matches_transitions(zone: str, repeated_times: Int64Array, skipped_times: Int64Array) -> bool:
    is_ambiguous = (
        to_datetime_index(repeated_times).tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna()
    )
    is_nonexistent = (
        to_datetime_index(skipped_times)
        .tz_localize(zone, ambiguous=np.ones(len(skipped_times), bool), nonexistent="NaT")
        .isna()
    )
    return bool(is_ambiguous.any() or is_nonexistent.any())
