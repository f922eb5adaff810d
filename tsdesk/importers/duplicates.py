"""Rows in the same period: exact duplicates are dropped, and other rows need the `aggregate` option."""

import numpy as np
import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.data.frequency_inference import Spacing, get_distinct_times, to_datetime_index
from tsdesk.data.import_options import AggregationMethod, ImportOptions
from tsdesk.data.parsing.date_fields import Int64Array
from tsdesk.data.zones import convert_to_zone
from tsdesk.errors import AmbiguousOptionError, OptionValue
from tsdesk.formatting import format_count, format_list
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.keys import Key
from tsdesk.importers.record_aggregation import aggregate_records, fill_absent_rows
from tsdesk.importers.records import Records

_AGGREGATION_LABELS: dict[AggregationMethod, str] = {
    "sum": "Add them up",
    "mean": "Average them",
    "first": "Keep the first",
    "last": "Keep the last",
    "max": "Keep the largest",
}


def resolve_duplicate_periods(
    original: Records,
    aligned: Records,
    series: Int64Array,
    keys: list[Key],
    spacing: Spacing,
    frequency: Frequency,
    options: ImportOptions,
    import_log: ImportLog,
) -> tuple[Records, Int64Array]:
    """Return `aligned` with one row per series and period, sorted by both, and each row's series index."""
    if not keys and not options.aggregate and get_distinct_times(aligned.times) is aligned.times:
        return fill_absent_rows(aligned, series, spacing, frequency, options, import_log)
    series_steps = np.diff(series)
    if ((series_steps < 0) | ((series_steps == 0) & (original.times[1:] < original.times[:-1]))).any():
        if not keys:
            import_log.add_note("Put the rows in order, oldest first.", is_routine=True)
        order = np.lexsort((original.times, series))
        original, aligned, series = original[order], aligned[order], series[order]
    repeated_mask = np.append(False, (np.diff(aligned.times) == 0) & (np.diff(series) == 0))
    if options.aggregate:
        return aggregate_records(original, aligned, series, repeated_mask, spacing, frequency, options, import_log)
    if not repeated_mask.any():
        return fill_absent_rows(aligned, series, spacing, frequency, options, import_log)
    duplicate_mask = pd.DataFrame(dict(enumerate([*original.columns.values(), original.times, series]))).duplicated()
    if spacing.is_regular and aligned.numbers and np.array_equal(duplicate_mask, repeated_mask):
        import_log.add_note(
            f"Left out {format_count(int(repeated_mask.sum()), 'row')} repeating an earlier row exactly."
        )
        return fill_absent_rows(
            aligned[~repeated_mask], series[~repeated_mask], spacing, frequency, options, import_log
        )
    raise _build_duplicates_error(
        aligned[repeated_mask], keys[series[repeated_mask][0]] if keys else (), frequency, np.mean(repeated_mask) > 0.2
    )


def _build_duplicates_error(
    repeated: Records, key: Key, frequency: Frequency, is_widespread: np.bool_
) -> AmbiguousOptionError:
    periods = frequency.format_labels(
        convert_to_zone(to_datetime_index(get_distinct_times(repeated.times)), repeated.time_zone)
    )
    repeated_text = f"{format_list(periods)} {'appears' if len(periods) == 1 else 'each appear'} more than once"
    problem = f"Most {frequency.noun}s have several rows" if is_widespread and len(periods) > 4 else repeated_text
    key_text = f" (first for {', '.join(key)})" if key else ", and no column tells the rows apart"
    option_values = [OptionValue(label, method) for method, label in _AGGREGATION_LABELS.items()]
    return AmbiguousOptionError(f"{problem}{key_text}. How should they be combined?", "aggregate", option_values)
