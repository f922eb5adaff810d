"""The `exclude` and `closed` arguments that every model family accepts, and the rows that they select."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.formula.definitions import Parameter
from tsdesk.formula.recurring_periods import WeeklyPeriods, parse_recurring_periods
from tsdesk.formula.spec import Exclusion, Spec
from tsdesk.formula.syntax import Call, Text
from tsdesk.formula.term_dates import get_dates, get_row_span

EXCLUSION_PARAMETERS = (
    Parameter("exclude", "dates", "Periods to leave out of the fit", "None", is_keyword_only=True, is_positional=False),
    Parameter("closed", "dates", "Periods that are zero", "None", is_keyword_only=True, is_positional=False),
)
# A closure is contradicted if its latest observed values are nonzero, and there are this many.
_MIN_CONTRADICTING_COUNT = 3
_RANGE_SEPARATOR, _OPEN_END = re.compile(r"\s+to\s+", re.IGNORECASE), re.compile(r"\s+onwards?$", re.IGNORECASE)


def parse_exclusions(call: Call) -> tuple[Exclusion, ...]:
    """Return the items of a normalized model call's `exclude` argument, then those of `closed`."""
    names = (parameter.name for parameter in EXCLUSION_PARAMETERS)
    return tuple(dict.fromkeys(Exclusion(text, name == "closed") for name in names for text in get_dates(call, name)))


def get_exclusions(spec: Spec) -> tuple[Exclusion, ...]:
    """Return the exclusions of `spec`, or those that all members of a combination share."""
    if not spec.members:
        return spec.exclusions
    return tuple(item for item in spec.members[0].exclusions if all(item in other.exclusions for other in spec.members))


def edit_exclusions(spec: Spec, added: Iterable[Exclusion] = (), removed: Iterable[Exclusion] = ()) -> Spec:
    """Add and remove exclusions, in each member of a combination."""
    added, removed = tuple(added), tuple(removed)
    if spec.members:
        return replace(spec, members=tuple(edit_exclusions(member, added, removed) for member in spec.members))
    exclusions = (item for item in dict.fromkeys((*spec.exclusions, *added)) if item not in removed)
    return replace(spec, exclusions=tuple(sorted(exclusions, key=lambda item: item.is_closed)))


def is_recurring(exclusion: Exclusion) -> bool:
    return parse_recurring_periods(exclusion.periods.value) is not None


def compute_exclusion_mask(exclusions: Iterable[Exclusion], data: Dataset, start: int, stop: int) -> np.ndarray:
    """Return which rows from `start` up to `stop` are in any of `exclusions`. The rows may lie past the data."""
    mask, times = np.zeros(stop - start, dtype=bool), None
    for text in (exclusion.periods for exclusion in exclusions):
        if (periods := parse_recurring_periods(text.value)) is None:
            first_row, last_row = _get_row_bounds(text, data)
            mask[max(first_row - start, 0) : None if last_row is None else max(last_row + 1 - start, 0)] = True
            continue
        if isinstance(periods, WeeklyPeriods):
            _validate_resolution(text, periods, data)
        times = data.get_periods(start, stop).tz_localize(None).to_numpy() if times is None else times
        mask |= periods.compute_mask(times)
    return mask


def mask_response(data: Dataset, response: str, exclusions: tuple[Exclusion, ...]) -> Dataset:
    """Return a copy of `data` in which `response` is missing in the periods of `exclusions`."""
    if not exclusions:
        return data
    return _mask_rows(data, response, compute_exclusion_mask(exclusions, data, 0, len(data.frame)))


def mask_leading_exclusions(data: Dataset, response: str, specs: Iterable[Spec]) -> Dataset:
    """Return `data` with `response` missing up to the first row that no spec excludes by date."""
    exclusions = [item for spec in specs for item in get_exclusions(spec) if not (item.is_closed or is_recurring(item))]
    observed_mask = data.frame[response].notna().to_numpy()
    first_row = int(np.argmax(observed_mask & ~compute_exclusion_mask(exclusions, data, 0, len(observed_mask))))
    return _mask_rows(data, response, np.arange(len(observed_mask)) < first_row) if exclusions else data


def validate_closures(spec: Spec, data: Dataset) -> None:
    """Raise SpecError for a closure that the latest data contradicts, as in a spec that is meant for another series."""
    for exclusion in spec.exclusions:
        if exclusion.is_closed and _is_contradicted(values := _get_selected_values(exclusion, data, spec.response)):
            raise exclusion.periods.build_error(
                f"closed = {exclusion.periods} makes {spec.response} zero, but it is {values.iloc[-1]:g} in "
                f"{data.frequency.format_label(values.index[-1])}. Remove these periods from closed, or move them to "
                "exclude."
            )


def remove_unseen_closures(spec: Spec, data: Dataset) -> Spec:
    """Remove the closures for which `data` has no evidence yet, so that a backtest does not know them in advance."""
    if spec.members:
        return replace(spec, members=tuple(remove_unseen_closures(member, data) for member in spec.members))

    def is_unseen(closure: Exclusion) -> bool:
        has_rows = compute_exclusion_mask([closure], data, 0, len(data.frame)).any()
        return not has_rows or _is_contradicted(_get_selected_values(closure, data, spec.response))

    return edit_exclusions(spec, removed=(item for item in spec.exclusions if item.is_closed and is_unseen(item)))


def _mask_rows(data: Dataset, response: str, mask: np.ndarray) -> Dataset:
    frame = data.frame.copy(deep=False)
    frame[response] = frame[response].mask(mask)
    return data.replace_frame(frame)


def _get_selected_values(exclusion: Exclusion, data: Dataset, response: str) -> pd.Series:
    return data.frame[response][compute_exclusion_mask([exclusion], data, 0, len(data.frame))].dropna()


def _is_contradicted(values: pd.Series) -> bool:
    return bool(np.count_nonzero(values.iloc[-_MIN_CONTRADICTING_COUNT:]) == _MIN_CONTRADICTING_COUNT)


def _get_row_bounds(text: Text, data: Dataset) -> tuple[int, int | None]:
    """Return the first and last row of a period or a range of periods. The last is None if the range has no end."""
    range_text, open_end_count = _OPEN_END.subn("", text.value)
    dates = [replace(text, value=date) for date in _RANGE_SEPARATOR.split(range_text)]
    if len(dates) + open_end_count > 2 or not all(re.search(r"\d\d", date.value) for date in dates):
        raise text.build_error(
            f'{text} is not a period. Write a date or a range, such as "2020-03 to 2020-05" or "2023-01 onwards", or '
            'recurring periods, such as "Sunday", "18:00 to 08:00" or "Oct to Apr".'
        )
    first_row, last_row = get_row_span(dates[0], data)[0], get_row_span(dates[-1], data)[1]
    if last_row < first_row:
        raise text.build_error(f"The end, {dates[-1].value}, comes before the start, {dates[0].value}.")
    return first_row, None if open_end_count else last_row


def _validate_resolution(text: Text, periods: WeeklyPeriods, data: Dataset) -> None:
    frequency = data.frequency
    is_daily = frequency.unit in ("day", "weekday") and frequency.step == 1
    if frequency.unit != "second" and not (is_daily and periods.is_whole_day):
        raise text.build_error(f"{text} is shorter than one period of {frequency} data. Remove it, or use finer data.")
