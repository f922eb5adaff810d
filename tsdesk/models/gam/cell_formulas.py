"""Column expressions that equal the automatic terms, from which the what-if sheet writes its formulas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.column_expressions import (
    ColumnExpression,
    Computed,
    Conditional,
    Constant,
    EvaluationContext,
    Floats,
    Lagged,
)
from tsdesk.formula.terms.moving_windows import ExponentialAverage
from tsdesk.models.gam import bases
from tsdesk.models.gam.bases import Basis, BasisInputs, Curve, Flag
from tsdesk.models.gam.design import AutomaticColumn, GamDesign, build_timeline, count_context_rows
from tsdesk.models.gam.timeline import SATURDAY

_ZERO = Constant(0.0)


@dataclass(frozen=True)
class CalendarColumn(ColumnExpression):
    """One column of a basis that depends only on the date."""

    basis: Basis
    index: int

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return self.basis(BasisInputs(build_timeline(context.data, start, stop), np.empty((0, 0))))[:, self.index]


@dataclass(frozen=True)
class RowLimit(ColumnExpression):
    """1 in the rows before `stop_row`, and otherwise 0."""

    stop_row: int

    def evaluate_rows(self, context: EvaluationContext, start: int, stop: int) -> Floats:
        return (np.arange(start, stop) < self.stop_row).astype(float)


def _apply_affine(values: Floats, slope: float, intercept: float) -> Floats:
    return slope * values + intercept


def _build_affine(operand: ColumnExpression, slope: float, intercept: float) -> ColumnExpression:
    return Computed(_apply_affine, (operand,), "({0}*{1}+{2})", (float(slope), float(intercept)))


def _build_clipped(operand: ColumnExpression, low: float, high: float) -> ColumnExpression:
    return Computed(np.clip, (operand,), "MIN(MAX({0},{1}),{2})", (float(low), float(high)))


def _multiply(*operands: ColumnExpression) -> ColumnExpression:
    return reduce(lambda left, right: Computed(np.multiply, (left, right), "({}*{})"), operands)


def _build_maximum(*operands: ColumnExpression) -> ColumnExpression:
    return reduce(lambda left, right: Computed(np.maximum, (left, right), "MAX({},{})"), operands)


def _select_weekdays(*weekdays: int) -> ColumnExpression:
    return CalendarColumn(partial(_compute_weekday_mask, weekdays), 0)


def _compute_weekday_mask(weekdays: Sequence[int], inputs: BasisInputs) -> np.ndarray:
    return np.isin(inputs.timeline.weekday, weekdays).astype(float)[:, None]


def _compute_constant(value: float, inputs: BasisInputs) -> np.ndarray:
    return np.full((len(inputs.timeline.row_indices), 1), value)


@dataclass(frozen=True)
class BasisTranslator:
    """`predictors` are the expressions of the design's inputs. The forecast ends before `stop_row`."""

    predictors: Sequence[ColumnExpression]
    sample_inputs: BasisInputs
    stop_row: int

    def translate_basis(self, basis: Basis) -> list[ColumnExpression]:
        if not bases.find_input_indices(basis):
            return [CalendarColumn(basis, index) for index in range(basis(self.sample_inputs).shape[-1])]
        if isinstance(basis, Flag):
            return [self._translate_flag(basis)]
        if isinstance(basis, Curve):
            return self._translate_curve(basis)
        assert isinstance(basis, partial)
        return self._translate_call(basis)

    def _translate_call(self, basis: partial[np.ndarray]) -> list[ColumnExpression]:
        match basis.func, basis.args:
            case bases.compute_predictor, (index, half_life, lag):
                values = self.predictors[index]
                if half_life:
                    label = f"Input {index + 1}, half-life {half_life:g}"
                    values = ExponentialAverage(label, values, 1, 1 - 0.5 ** (1 / half_life))
                return [Lagged(values, lag) if lag else values]
            case bases.compute_affine, (inner, slope, intercept):
                return [_build_affine(column, slope, intercept) for column in self.translate_basis(inner)]
            case bases.compute_clipped, (inner, low, high):
                return [_build_clipped(column, low, high) for column in self.translate_basis(inner)]
            case bases.concatenate_bases, (parts,):
                return [column for part in parts for column in self.translate_basis(part)]
            case bases.compute_days_off, (holidays,):
                return [_build_maximum(_select_weekdays(SATURDAY, SATURDAY + 1), *map(self._translate_flag, holidays))]
            case bases.compute_weekdays, (weekdays, holidays):
                return [self._translate_weekday(weekday, holidays) for weekday in weekdays]
            case bases.compute_profile, (table, days_off):
                on_days_off, on_workdays = (
                    CalendarColumn(partial(bases.compute_profile, table, partial(_compute_constant, value)), 0)
                    for value in (1, 0)
                )
                return [Conditional(self.translate_basis(days_off)[0], on_days_off, on_workdays)]
            case bases.compute_adjacent_days, (holiday, rows_per_day):
                return self._translate_adjacent_days(holiday, rows_per_day)
        raise Error(f"{basis.func.__name__} has no cell formula")

    def _translate_flag(self, flag: Flag, lag: int = 0) -> ColumnExpression:
        margin = _build_affine(Lagged(self.predictors[flag.column_index], lag), flag.sign, -flag.sign * flag.threshold)
        is_set = Computed(np.greater, (margin, _ZERO), "IF({}>{},1,0)")
        return Conditional(RowLimit(self.stop_row + lag), is_set, _ZERO) if lag < 0 else is_set

    def _translate_curve(self, curve: Curve) -> list[ColumnExpression]:
        values = _build_clipped(self.translate_basis(curve.source)[0], *curve.limits)
        return [
            Computed(
                bases.compute_hinge, (values,), "((ABS({0}-{1})-{2}-{3}*{0})/{4})", (*constants, float(curve.scale))
            )
            for constants in np.column_stack((curve.knots, curve.intercepts, curve.slopes)).tolist()
        ]

    def _translate_weekday(self, weekday: int, holidays: Sequence[Flag]) -> ColumnExpression:
        if weekday == SATURDAY:
            return _select_weekdays(weekday)
        is_holiday = _build_maximum(*map(self._translate_flag, holidays))
        on_holidays = _select_weekdays(*range(SATURDAY), weekday) if weekday > SATURDAY else _ZERO
        return Conditional(is_holiday, on_holidays, _select_weekdays(weekday))

    def _translate_adjacent_days(self, holiday: Flag, rows_per_day: int) -> list[ColumnExpression]:
        flags = {lag: self._translate_flag(holiday, lag * rows_per_day) for lag in range(-2, 3)}
        is_workday = Conditional(flags[0], _ZERO, _select_weekdays(*range(SATURDAY)))
        is_after, is_before = _multiply(flags[1], is_workday), _multiply(flags[-1], is_workday)
        is_near = _build_maximum(flags[-2], flags[-1], flags[1], flags[2])
        return [
            is_after,
            is_before,
            _multiply(is_after, _select_weekdays(4)),
            _multiply(is_before, _select_weekdays(0)),
            _multiply(is_near, _select_weekdays(SATURDAY, SATURDAY + 1)),
        ]


def add_cell_formulas(design: GamDesign, data: Dataset, origin: int, horizon: int) -> GamDesign:
    """Return `design` with an equivalent expression for each automatic column that reads a predictor."""
    input_columns = [design.stated.columns[index] for index in design.input_indices]
    context = EvaluationContext(data, origin)
    # The fit fills a missing predictor with its previous value, which a cell formula does not.
    start = max(origin - count_context_rows(data.frequency) // 4, 0)
    for column in input_columns:
        if np.isnan(column.column_expression.evaluate_rows(context, start, origin)).any():
            raise Error(f"{column.name} has missing values in the last {origin - start:,} rows of the history")
    sample_inputs = BasisInputs(build_timeline(data, origin, origin + 1), np.empty((0, 0)))
    translator = BasisTranslator(
        [column.column_expression for column in input_columns], sample_inputs, origin + horizon
    )
    columns = list(design.columns)
    for term, indices in design.term_slices.items():
        if term.dependencies:
            factor_lists = product(*map(translator.translate_basis, term.bases))
            for index, factors in enumerate(factor_lists, indices.start):
                expression = AutomaticColumn(index, (), _multiply(*factors))
                columns[index] = replace(columns[index], column_expression=expression)
    return replace(design, columns=tuple(columns))
