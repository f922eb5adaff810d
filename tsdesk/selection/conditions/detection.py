"""The conditions of one response, as the exclusions that a suggested spec states."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from tsdesk.data.aggregation import get_default_aggregation
from tsdesk.data.dataset import Dataset
from tsdesk.formula.exclusions import edit_exclusions, get_exclusions, mask_response
from tsdesk.formula.recurring_periods import MONTH_STARTS, YearlyPeriods
from tsdesk.formula.spec import Exclusion, Spec
from tsdesk.formula.syntax import Text
from tsdesk.selection.conditions.records import Condition, ConditionKind, Dismissal
from tsdesk.selection.conditions.scan import Finding, SeriesScanner
from tsdesk.selection.spec_search.columns import is_known_in_advance
from tsdesk.stats.arrays import get_observed_span

_SECONDS_PER_DAY = 86_400
_MAX_SCANNED_ROWS = 60_000
_MAX_PREDICTOR_COUNT, _MAX_CATEGORY_COUNT = 50, 30
# A measured column with this correlation, such as revenue with units, restates the response and explains nothing.
_MAX_PREDICTOR_CORRELATION = 0.9
# A series whose median change is below this fraction of its level is a price or a reading, and not a flow.
_MAX_LEVEL_CHANGE_FRACTION = 0.015

_conditions_by_data: WeakKeyDictionary[Dataset, dict[str, tuple[Condition, ...]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class SeriesConditions:
    """`treated` are the conditions that a suggestion handles, and `dismissed` those that the user has turned off."""

    response: str
    treated: tuple[Condition, ...] = ()
    dismissed: tuple[Condition, ...] = ()

    @property
    def exclusions(self) -> tuple[Exclusion, ...]:
        return tuple(condition.exclusion for condition in self.treated if condition.exclusion)

    @property
    def is_intermittent(self) -> bool:
        return any(condition.kind is ConditionKind.INTERMITTENT for condition in self.treated)

    @property
    def has_off_season(self) -> bool:
        return any(condition.kind is ConditionKind.OFF_SEASON for condition in self.treated)

    @property
    def is_discontinued(self) -> bool:
        return any(condition.kind is ConditionKind.DISCONTINUED for condition in self.treated)

    def mask_data(self, data: Dataset) -> Dataset:
        return mask_response(data, self.response, self.exclusions)

    def add_exclusions(self, spec: Spec) -> Spec:
        return edit_exclusions(spec, self.exclusions)


def detect_conditions(data: Dataset, response: str, dismissals: Iterable[Dismissal] = ()) -> SeriesConditions:
    """`response` is the exact name of a numeric column."""
    cached_conditions = _conditions_by_data.setdefault(data, {})
    if response not in cached_conditions:
        cached_conditions[response] = _scan_response(data, response)
    conditions, dismissals = cached_conditions[response], tuple(dismissals)
    dismissed = tuple(item for item in conditions if any(dismissal.matches(item) for dismissal in dismissals))
    return SeriesConditions(response, tuple(item for item in conditions if item not in dismissed), dismissed)


def classify_exclusions(spec: Spec, data: Dataset) -> tuple[Condition, ...]:
    """Return each exclusion of the bound `spec` as the detected condition that it treats, or else with no kind."""
    if not (exclusions := get_exclusions(spec)):
        return ()
    conditions = {condition.exclusion: condition for condition in detect_conditions(data, spec.response).treated}
    return tuple(conditions.get(exclusion, Condition(None, exclusion)) for exclusion in exclusions)


def list_model_conditions(
    spec: Spec, data: Dataset, is_recommended: bool, dismissals: Iterable[Dismissal]
) -> tuple[Condition, ...]:
    """Return the conditions that a model treats. Only the recommended model is chosen for intermittent demand."""
    has_zeros = is_recommended and not data.frame[spec.response].all()
    is_intermittent = has_zeros and detect_conditions(data, spec.response, dismissals).is_intermittent
    return (*classify_exclusions(spec, data), *[Condition(ConditionKind.INTERMITTENT)] * is_intermittent)


def _scan_response(data: Dataset, response: str) -> tuple[Condition, ...]:
    span = get_observed_span(data.frame[response].to_numpy())
    span = slice(max(span.start or 0, span.stop - _MAX_SCANNED_ROWS), span.stop)
    frame = data.frame.iloc[span]
    times = pd.DatetimeIndex(frame.index).tz_localize(None).to_numpy()
    get_predictors = partial(_generate_predictors, data, response, span)
    scanner = SeriesScanner(
        frame[response].to_numpy(), times, data.frequency.seconds / _SECONDS_PER_DAY, get_predictors
    )
    conditions = [_build_condition(finding, data, response, span.start) for finding in scanner.find_conditions()]
    has_ended = data.final_period is not None and data.final_period in frame.index[-1:] and len(frame) > 1
    if (
        has_ended
        and not _is_level(data, response)
        and all(item.kind != ConditionKind.DISCONTINUED for item in conditions)
    ):
        [label] = data.frequency.format_labels(data.get_periods(span.stop, span.stop + 1))
        conditions.append(_build_discontinuation(label))
    return tuple(conditions)


def _build_discontinuation(first_label: str) -> Condition:
    return Condition(ConditionKind.DISCONTINUED, Exclusion(Text(f"{first_label} onwards"), is_closed=True))


def _generate_predictors(data: Dataset, response: str, span: slice) -> Iterator[np.ndarray]:
    frame = data.frame.iloc[span]
    for name in frame.columns.drop(response)[:_MAX_PREDICTOR_COUNT]:
        column = frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            if column.nunique() <= _MAX_CATEGORY_COUNT:
                yield from pd.get_dummies(column.cat.remove_unused_categories()).to_numpy(float).T
            else:  # Such as a note or an event's name, which most rows lack.
                yield column.notna().to_numpy(float)
        elif column.nunique() <= 2:
            # A flag is often blank where it is off.
            yield column.fillna(0).to_numpy()
        elif is_known_in_advance(data, name, span.stop) or not _is_restatement(column, frame[response]):
            yield column.to_numpy()


def _is_restatement(column: pd.Series, response: pd.Series) -> bool:
    with np.errstate(invalid="ignore", divide="ignore"):
        return bool(column.corr(response) > _MAX_PREDICTOR_CORRELATION)


def _build_condition(finding: Finding, data: Dataset, response: str, first_row: int) -> Condition:
    kind, periods = finding
    if periods is None:
        return Condition(kind)
    if isinstance(periods, range):
        first_label, last_label = data.frequency.format_labels(
            pd.DatetimeIndex(data.frame.index[[first_row + periods[0], first_row + periods[-1]]])
        )
        if kind is ConditionKind.DISCONTINUED:
            return _build_discontinuation(first_label)
        return Condition(kind, Exclusion(Text(" to ".join(dict.fromkeys((first_label, last_label))))))
    if isinstance(periods, YearlyPeriods) and data.frequency.unit == "month":
        # Extend the range from the start of its last period to the end of that period.
        last_month = int(np.searchsorted(MONTH_STARTS, periods.last_day)) + data.frequency.step - 1
        periods = YearlyPeriods(periods.first_day, int(MONTH_STARTS[last_month % 12 + 1]) - 1)
    exclusion = Exclusion(Text(str(periods)))
    has_values = mask_response(data, response, (exclusion,)).frame[response].count() < data.frame[response].count()
    return Condition(kind, Exclusion(exclusion.periods, is_closed=has_values or not _is_level(data, response)))


def _is_level(data: Dataset, response: str) -> bool:
    """Return whether `response` is a level, such as a price, which is not zero in periods that have no row."""
    values = data.frame[response].dropna().to_numpy()
    is_smooth = 0 < np.median(np.abs(np.diff(values))) < _MAX_LEVEL_CHANGE_FRACTION * np.median(np.abs(values))
    return bool(is_smooth) or get_default_aggregation(response, data.get_unit(response)) == "mean"
