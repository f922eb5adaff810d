"""The fiscal calendar specified by the import options."""

from dataclasses import replace

from tsdesk.data.fiscal import MONTH_NAMES, NO_FISCAL_YEAR, FiscalCalendar, parse_year_end
from tsdesk.data.frequency import ISO_13_PERIODS, Frequency
from tsdesk.data.import_options import ImportOptions
from tsdesk.data.parsing.fiscal_labels import is_explicit_format, parse_label
from tsdesk.errors import AmbiguousOptionError, OptionValue


def build_year_end_error(reason: str) -> AmbiguousOptionError:
    option_values = [OptionValue(month, month) for month in MONTH_NAMES]
    return AmbiguousOptionError(f"{reason} In which month does the fiscal year end?", "fiscal_year_end", option_values)


def require_weeks(calendar: FiscalCalendar) -> FiscalCalendar:
    """Return `calendar` with years of whole weeks. Like ISO years, they end by default on the nearest Sunday."""
    return calendar if calendar.is_week_based else replace(calendar, end_weekday=ISO_13_PERIODS.end_weekday)


def get_requested_calendar(options: ImportOptions) -> FiscalCalendar | None:
    """Return the calendar of the fiscal options, or else that of `options.frequency` if it is a `Frequency.key`."""
    if options.fiscal_year_end == NO_FISCAL_YEAR:
        return None
    frequency = Frequency.from_name(options.frequency) if options.frequency else None
    if options.fiscal_year_end is None:
        if options.fiscal_periods:
            raise build_year_end_error(f"fiscal_periods is {options.fiscal_periods}.")
        return frequency.calendar if frequency and ";" in (options.frequency or "") else None
    calendar = replace(parse_year_end(options.fiscal_year_end), year_name=options.fiscal_year_name or "end")
    pattern = "13" if frequency and frequency.unit == "period" else options.fiscal_periods
    if pattern:
        calendar = replace(require_weeks(calendar), pattern=pattern)
    if (
        options.start
        and (label := parse_label(options.start))
        and (label.marker != "N" and (label.marker == "P" or is_explicit_format(label.year_format)))
    ):
        calendar = replace(calendar, year_format=label.year_format, period_format=label.period_format)
        calendar = require_weeks(calendar) if label.marker == "W" else calendar
    return calendar


def get_requested_frequency(options: ImportOptions) -> Frequency:
    """Return `options.frequency` in the requested calendar, for a table that has no dates."""
    assert options.frequency is not None
    frequency, calendar = Frequency.from_name(options.frequency), get_requested_calendar(options)
    label = parse_label(options.start or "")
    if (
        not calendar
        and not options.fiscal_year_end
        and label
        and label.marker != "Y"
        and is_explicit_format(label.year_format)
    ):
        raise build_year_end_error(f'"{options.start}" is a fiscal label.')
    return frequency.replace_calendar(calendar or frequency.calendar)


def get_continuation_options(frequency: Frequency, options: ImportOptions) -> ImportOptions:
    """Return `options` for reading a table, such as future values, in the periods and calendar of `frequency`."""
    return options.replace_options(
        frequency=frequency.key, fiscal_year_end=None if frequency.calendar else NO_FISCAL_YEAR
    )
