"""The import step that assigns fiscal labels and accounting period dates to the periods of a fiscal calendar."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.data.fiscal import MONTH_NAMES, NO_FISCAL_YEAR, FiscalCalendar, IntArray, to_month_ordinals
from tsdesk.data.frequency import ISO_13_PERIODS, MONTHLY, THIRTEEN_PERIODS, WEEKLY, Frequency
from tsdesk.data.frequency_inference import get_distinct_times, to_datetime_index, to_epoch_seconds
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.date_fields import NO_TIME, SECONDS_PER_DAY, DateFields
from tsdesk.data.parsing.fiscal_labels import FISCAL_WORDS, LabelStyle, format_label, is_explicit_format
from tsdesk.data.parsing.keywords import split_words
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.periods import is_fiscal_label
from tsdesk.errors import Error
from tsdesk.importers.fiscal_inference import (
    detect_period_step,
    detect_start_dates,
    get_weekday,
    infer_calendar,
    is_calendar_month_schedule,
)
from tsdesk.importers.fiscal_options import build_year_end_error, get_requested_calendar, require_weeks
from tsdesk.importers.import_log import ImportLog
from tsdesk.importers.records import Records

_MARKERS = {Resolution.YEAR: "Y", Resolution.HALF: "H", Resolution.QUARTER: "Q", Resolution.WEEK: "W"}
_MONTH_COUNTS = {"Y": 12, "H": 6, "Q": 3}
_MAX_PERIOD_DATE_COUNT = 5000


def apply_fiscal_calendar(
    records: Records, options: ImportOptions, import_log: ImportLog
) -> tuple[Records, FiscalCalendar | None]:
    """Return `records` and their calendar, if any. If it determines the periods, set their times and frequency."""
    calendar = get_requested_calendar(options)
    if options.start is not None or not len(records):
        return records, calendar
    header_words = {word for name in import_log.inferred_options.get("time", ()) for word in split_words(name)}
    style = records.label_style if records.resolution < Resolution.DAY else None
    if options.fiscal_year_end == NO_FISCAL_YEAR:
        if style is None or not style.part_days or records.resolution not in (Resolution.WEEK, Resolution.MONTH):
            return records, None
        if records.resolution == Resolution.WEEK:
            return _assign_calendar_weeks(records, style), None
    if style is None:
        records, calendar = _assign_dates(records, calendar, header_words, options, import_log)
    elif style.end_month:
        year_format = style.year_format if is_explicit_format(style.year_format) else "FY{yyyy}"
        calendar = replace(calendar or FiscalCalendar(style.end_month), year_format=year_format)
    else:
        if header_words & FISCAL_WORDS and not is_explicit_format(style.year_format):
            style = replace(style, year_format=f"FY{style.year_format}")
        records, calendar = _assign_labels(records, style, calendar, options, import_log)
    if calendar:
        import_log.inferred_options |= {"fiscal_year_end": calendar.year_end, "fiscal_year_name": calendar.year_name}
        import_log.inferred_options["fiscal_periods"] = calendar.pattern if calendar.is_week_based else None
        if records.frequency is None:
            import_log.add_note(f"The {calendar.describe_year_end()}.", is_routine=True)
    return records, calendar


def _decode_labels(records: Records, style: LabelStyle, marker: str) -> tuple[IntArray, IntArray]:
    """Recover the year and the period number of each row's label from its parsed time."""
    days = records.times // SECONDS_PER_DAY
    years, months = np.divmod(to_month_ordinals(days), 12)
    if style.part_days and marker in "PW":
        return years + 1970, (days - years.astype("M8[Y]").astype("M8[D]").astype(np.int64)) // style.part_days + 1
    if marker == "W":
        iso_dates = to_datetime_index(records.times + 3 * SECONDS_PER_DAY).isocalendar()
        return iso_dates.year.to_numpy(np.int64), iso_dates.week.to_numpy(np.int64)
    return years + 1970, months // _MONTH_COUNTS.get(marker, 1) + 1


def _assign_calendar_weeks(records: Records, style: LabelStyle) -> Records:
    date_fields = DateFields.create_empty(len(records))
    date_fields.resolution[:] = Resolution.WEEK
    date_fields.year, date_fields.part = _decode_labels(records, style, "W")
    times = date_fields.to_seconds()
    if (times == NO_TIME).any():
        year = date_fields.year[np.argmax(times == NO_TIME)]
        raise Error(f"The calendar year {year} has no week 53. Set the fiscal year end (option fiscal_year_end).")
    return replace(records, times=times)


def _assign_labels(
    records: Records,
    style: LabelStyle,
    requested_calendar: FiscalCalendar | None,
    options: ImportOptions,
    import_log: ImportLog,
) -> tuple[Records, FiscalCalendar | None]:
    marker = _MARKERS.get(records.resolution, style.marker)
    is_explicit = is_explicit_format(style.year_format)
    if requested_calendar and options.fiscal_year_end is None and ";" in (options.frequency or ""):
        # Future values keep the labels of the data that they continue.
        calendar = requested_calendar
        is_fiscal = is_fiscal_label(
            marker, style.year_format, requested_calendar, Frequency.from_name(options.frequency or "").fiscal_marker
        )
    else:
        calendar = replace(
            requested_calendar or FiscalCalendar(12), year_format=style.year_format, period_format=style.period_format
        )
        is_fiscal = (
            is_explicit
            or marker == "P"
            or bool(requested_calendar and marker in "YHQ" + "W" * requested_calendar.is_week_based)
        )
    if not is_fiscal:
        return records, requested_calendar
    years, parts = _decode_labels(records, style, marker)
    if requested_calendar is None and is_explicit and marker != "Y" and options.fiscal_year_end is None:
        example = format_label(style.year_format, style.period_format, int(years[0]), int(parts[0]))
        raise build_year_end_error(f'"{example}" is a fiscal label.')
    if marker == "N":
        parts = (parts - 1 - calendar.first_month) % 12 + 1
    marker = marker if marker in "YHQW" else "P"
    if marker == "P" and style.part_days:
        if options.fiscal_periods not in (None, "13"):
            raise Error(
                f"The data has a period 13, but fiscal_periods={options.fiscal_periods!r} has 12 periods. "
                'Use "13", or remove those rows if they are year-end adjustments.'
            )
        calendar = replace(calendar, pattern=ISO_13_PERIODS.pattern)
    if marker == "W" or (marker == "P" and style.part_days):
        calendar = require_weeks(calendar)
    frequency = _get_label_frequency(marker, calendar)
    years = years - calendar.get_name_offset(style.year_format)
    starts, stops = calendar.get_part_bounds(marker, years, parts)
    if (stops <= starts).any():
        row = np.flatnonzero(stops <= starts)[:1]
        raise Error(
            f"{calendar.format_labels(marker, years[row], parts[row])[0]} does not exist if "
            f"{calendar.describe_year_end()}. "
            'Set fiscal_year_end to the exact rule, such as "Saturday nearest 31 January", and check fiscal_year_name.'
        )
    index = (
        to_datetime_index(starts * SECONDS_PER_DAY)
        if marker == "W"
        else frequency.locate_dates(to_datetime_index(starts * SECONDS_PER_DAY))
    )
    if requested_calendar:
        import_log.add_note(f"{_describe_first_period(frequency, index)}: {calendar.describe_year_end()}.")
    else:
        import_log.add_note(
            f"No fiscal year end is set, so {calendar.describe_year_end()}. "
            f"{_describe_first_period(frequency, index)}.",
            is_routine=marker == "Y",
        )
    return replace(records, times=to_epoch_seconds(index), frequency=frequency), calendar


def _get_label_frequency(marker: str, calendar: FiscalCalendar) -> Frequency:
    if marker == "W":
        return WEEKLY.replace_calendar(calendar)
    if marker == "P" and calendar.period_count == 13:
        return THIRTEEN_PERIODS.replace_calendar(calendar)
    return Frequency("month", _MONTH_COUNTS.get(marker, 1), calendar)


def _describe_first_period(frequency: Frequency, index: pd.DatetimeIndex) -> str:
    starts, stops = frequency.get_bounds(pd.DatetimeIndex([index.min()]))
    first, last = (
        f"{day.day} {MONTH_NAMES[day.month - 1]} {day.year}" for day in (starts[0], stops[0] - pd.Timedelta(days=1))
    )
    return f"{frequency.format_label(index.min())} runs from {first} to {last}"


def _assign_dates(
    records: Records,
    requested_calendar: FiscalCalendar | None,
    header_words: set[str],
    options: ImportOptions,
    import_log: ImportLog,
) -> tuple[Records, FiscalCalendar | None]:
    """Recognize dates that start or end periods of whole weeks."""
    if records.resolution != Resolution.DAY or (records.times[:1000] % SECONDS_PER_DAY).any():
        return records, requested_calendar
    days = get_distinct_times(records.times) // SECONDS_PER_DAY
    step = detect_period_step(days) if len(days) <= _MAX_PERIOD_DATE_COUNT else None
    # Without a stated year end, only a mix of four and five weeks identifies accounting periods.
    if step is None or (requested_calendar is None and not (step == 1 and {28, 35} <= set(np.diff(days).tolist()))):
        return records, requested_calendar
    is_mixed_length = step == 1 and np.mean(np.diff(days) == 35) >= 0.15
    if (
        is_mixed_length
        and not (requested_calendar and requested_calendar.is_week_based)
        and is_calendar_month_schedule(days, header_words)
    ):
        return records, requested_calendar
    positions = np.searchsorted(days, records.times // SECONDS_PER_DAY)
    if options.fiscal_year_end is None and requested_calendar:  # future values, in the calendar of their data
        if not requested_calendar.is_week_based:
            return records, requested_calendar
        frequency = _get_date_frequency(step, requested_calendar)
        return replace(
            records, times=to_epoch_seconds(frequency.locate_dates(records.to_index())), frequency=frequency
        ), requested_calendar
    if requested_calendar and requested_calendar.end_weekday is not None:
        are_starts = get_weekday(int(days[0])) != requested_calendar.end_weekday
    else:
        values = next(iter(records.numbers.values()), np.zeros(len(records)))
        are_starts = detect_start_dates(days, np.bincount(positions, np.nan_to_num(values)), header_words)
    requested_rule = get_requested_calendar(options.replace_options(fiscal_periods=None))
    calendar = infer_calendar(days, are_starts, step, requested_rule, options.fiscal_periods)
    if (
        requested_rule
        and requested_rule.is_week_based
        and (not calendar or calendar.end_weekday != requested_rule.end_weekday)
    ):
        raise Error(
            f"The dates do not start or end the periods of a year that ends on the {requested_rule.year_end}. "
            f'Correct the rule, or set fiscal_year_end to just "{MONTH_NAMES[requested_rule.end_month - 1]}".'
        )
    side = "first" if are_starts else "last"
    if calendar:
        frequency = _get_date_frequency(step, calendar)
        index = frequency.locate_dates(to_datetime_index(days * SECONDS_PER_DAY))
        advice = "" if requested_calendar else " Set the fiscal year end if it is another."
        import_log.add_note(
            f"Each date is the {side} day of an accounting period: {calendar.describe_year_end()}.{advice}"
        )
    elif step == 1 and np.mean(np.diff(days) == 28) > 0.85:
        return records, requested_calendar
    else:
        calendar = requested_rule
        frequency = Frequency("month", step, calendar)
        index = frequency.floor_times(
            to_datetime_index((days + 15 * step * (1 if are_starts else -1)) * SECONDS_PER_DAY)
        )
        import_log.add_note(
            f"Each date is the {side} day of a period, which is placed in the {frequency.noun} of most of its days."
        )
    return replace(records, times=to_epoch_seconds(index)[positions], frequency=frequency), calendar


def _get_date_frequency(step: int, calendar: FiscalCalendar) -> Frequency:
    return _get_label_frequency("P", calendar) if step == 1 else replace(MONTHLY, step=step, calendar=calendar)
