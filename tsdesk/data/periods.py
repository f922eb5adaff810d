"""Parsing of a single period or date entered by the user."""

import datetime as dt
from functools import lru_cache

import numpy as np
import pandas as pd

from tsdesk.data.fiscal import FiscalCalendar
from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.date_fields import NO_TIME, parse_date_fields
from tsdesk.data.parsing.fiscal_labels import get_marker, is_explicit_format, parse_label
from tsdesk.data.parsing.keywords import quote_text
from tsdesk.data.parsing.notation import Resolution
from tsdesk.errors import Error


@lru_cache(maxsize=10_000)
def parse_period(text: str) -> pd.Timestamp:
    """Return the start of the period `text`. It has a time zone only if `text` has a UTC offset."""
    cells = Cells.from_texts([text])
    date_fields = parse_date_fields(cells)
    times = {int(date_fields.to_seconds()[0])}
    if date_fields.is_order_assumed:
        times.add(int(parse_date_fields(cells, order="mdy").to_seconds()[0]))
    candidates = [pd.Timestamp(time, unit="s").as_unit("us") for time in times - {NO_TIME}]
    if not candidates:
        raise Error(f"{quote_text(text)} is not a date. Write it like 2020-04-30, 2020-04 or 2020 Q2.")
    if len(candidates) > 1:
        alternatives = " or ".join(f"{time:%Y-%m-%d}" for time in sorted(candidates))
        raise Error(f"{quote_text(text)} could have the day or the month first. Write {alternatives}.")
    if date_fields.offsets is None:
        return candidates[0]
    offset = pd.Timedelta(seconds=int(date_fields.offsets[0]))
    if abs(offset) >= pd.Timedelta(days=1):
        raise Error(f"{quote_text(text)} has an impossible offset. Write it like 2020-04-30 09:00+01:00.")
    return candidates[0].tz_localize(dt.timezone(offset))


def parse_labels(labels: list[str]) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(parse_date_fields(Cells.from_texts(labels)).to_seconds().view("M8[s]")).as_unit("us")


def parse_period_end(text: str) -> pd.Timestamp | None:
    """Return the exclusive end of the year, quarter, month, week or day `text`, or None if it has a time of day."""
    start = parse_period(text)
    resolution = Resolution(int(parse_date_fields(Cells.from_texts([text])).resolution[0]))
    if resolution == Resolution.DAY and ":" in text:
        return None
    months = {Resolution.YEAR: 12, Resolution.HALF: 6, Resolution.QUARTER: 3, Resolution.MONTH: 1}.get(resolution, 0)
    return start + pd.DateOffset(months=months, days={Resolution.WEEK: 7, Resolution.DAY: 1}.get(resolution, 0))


def is_fiscal_label(marker: str, year_format: str, calendar: FiscalCalendar, data_marker: str | None) -> bool:
    """Return whether a label is fiscal in data that has `calendar` and the `Frequency.fiscal_marker` `data_marker`.

    A label without FY, such as "2020 Q1", is fiscal only where the data's own labels are written that way.
    """
    if is_explicit_format(year_format) or marker == "P":
        return True
    if marker == "W":
        return get_marker(calendar.period_format) == "W"
    return (marker in "YHQ" and not is_explicit_format(calendar.year_format)) or marker == data_marker == "Y"


@lru_cache(maxsize=10_000)
def parse_fiscal_span(
    text: str, calendar: FiscalCalendar, data_marker: str | None
) -> tuple[pd.Timestamp, pd.Timestamp] | None:
    """Return the start and exclusive end of the fiscal period `text`, or None if it is a calendar period."""
    label = parse_label(text)
    if label is None or not is_fiscal_label(label.marker, label.year_format, calendar, data_marker):
        return None
    marker, part = label.marker.replace("M", "P"), label.part
    if marker == "N":
        marker, part = "P", (part - 1 - calendar.first_month) % 12 + 1
    year = label.year - calendar.get_name_offset(label.year_format)
    start, stop = (int(days[0]) for days in calendar.get_part_bounds(marker, np.array([year]), np.array([part])))
    if stop <= start or not 1000 <= year < 9000:
        raise Error(
            f"{quote_text(text)} is not a period of the fiscal calendar, in which {calendar.describe_year_end()}."
        )
    return pd.Timestamp(start, unit="D").as_unit("us"), pd.Timestamp(stop, unit="D").as_unit("us")
