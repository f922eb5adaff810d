"""The design matrix of a GAM: the spec's own columns, followed by the automatic terms."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from tsdesk.data.dataset import Dataset
from tsdesk.data.frequency import Frequency
from tsdesk.data.parsing.date_fields import SECONDS_PER_DAY
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.formula.column_expressions import CellFormula, ColumnExpression, EvaluationContext, Floats
from tsdesk.formula.design import MAX_CELLS, DesignSpec
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.periods import find_seasonality
from tsdesk.formula.syntax import Call, Name, is_identity
from tsdesk.formula.terms.seasons import SEASON
from tsdesk.models.gam.bases import BasisInputs
from tsdesk.models.gam.options import NO_SHAPES, SHAPE_LABELS, GamOptions
from tsdesk.models.gam.terms import PenalizedTerm, TermSelector, list_default_shapes, list_possible_shapes
from tsdesk.models.gam.timeline import Timeline
from tsdesk.models.training_data import TrainingData
from tsdesk.stats.arrays import forward_fill

# Further predictors, and categories with more levels, enter the model only as they are stated.
MAX_EXPANDED_COLUMNS, MAX_EXPANDED_LEVELS = 10, 6
# A forecast reads this much history, after which a smoothed predictor's start has a weight below 1e-9.
CONTEXT_DAYS = 45


def get_days_per_row(frequency: Frequency) -> float:
    return frequency.seconds / SECONDS_PER_DAY


def count_context_rows(frequency: Frequency) -> int:
    return int(CONTEXT_DAYS / min(get_days_per_row(frequency), 1))


def build_timeline(data: Dataset, start: int, stop: int) -> Timeline:
    frequency, index = data.frequency, data.get_periods(start, stop).tz_localize(None)
    starts, stops = (
        (times.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D") for times in frequency.get_bounds(index)
    )
    weeks = np.zeros(len(index), dtype=int)
    if frequency.unit in ("month", "period"):
        year_phase = (frequency.get_fiscal_parts(index)[1] - 1) / frequency.seasonal_periods.get("year", 1)
    else:
        years = index.to_numpy().astype("M8[Y]")
        year_start, year_stop = ((years + np.timedelta64(offset, "Y")).astype("M8[D]").astype(int) for offset in (0, 1))
        year_phase = (starts - year_start) / (year_stop - year_start)
        if frequency.noun == "week":
            weeks = frequency.get_fiscal_parts(index)[1] - 1
    return Timeline(np.arange(start, stop), starts, stops - starts, year_phase, weeks)


def _fill_predictors(predictors: np.ndarray) -> np.ndarray:
    """Replace each NaN by the last observed value of its column, or by the first at the start."""
    if np.isfinite(predictors).all():
        return predictors
    columns = [forward_fill(column) for column in predictors.T]
    return np.nan_to_num(np.column_stack(columns))


@dataclass(frozen=True)
class AutomaticColumn(ColumnExpression):
    """An automatic column's `index` in the full design, and its inputs. `GamDesign` evaluates whole terms."""

    index: int
    inputs: tuple[ColumnExpression, ...]
    # An equivalent expression, which is built only for the what-if sheet.
    equivalent: ColumnExpression | None = field(default=None, compare=False)

    def get_cell_formula(self) -> CellFormula | None:
        return CellFormula("{}", (self.equivalent,)) if self.equivalent else None


@dataclass(frozen=True, kw_only=True)
class GamDesign(DesignSpec):
    """`input_indices` are the columns of `stated` that `terms` read, and `term_widths` each term's column count."""

    stated: DesignSpec
    shapes: tuple[str, ...]
    input_indices: tuple[int, ...]
    terms: tuple[PenalizedTerm, ...]
    term_widths: tuple[int, ...]

    @cached_property
    def term_slices(self) -> dict[PenalizedTerm, slice]:
        stops = (len(self.stated.columns) + np.cumsum(self.term_widths, dtype=int)).tolist()
        return {
            term: slice(stop - width, stop)
            for term, stop, width in zip(self.terms, stops, self.term_widths, strict=True)
        }

    def get_required_steps(self, horizon: int) -> dict[str, int]:
        return self.stated.get_required_steps(horizon)

    def build_matrix(self, data: Dataset, row_count: int) -> Floats:
        return self._assemble_matrix(
            lambda design: design.build_matrix(data, row_count), partial(self.build_inputs, data)
        )

    def build_future_matrix(self, data: Dataset, origin: int, horizon: int, values: Mapping[str, ArrayLike]) -> Floats:
        return self._assemble_matrix(
            lambda design: design.build_future_matrix(data, origin, horizon, values),
            partial(self._build_future_inputs, data, origin),
        )

    def _assemble_matrix(
        self, evaluate_design: Callable[[DesignSpec], Floats], build_inputs: Callable[[Floats], BasisInputs]
    ) -> Floats:
        """Return the matrix of `columns`, which a caller may have replaced by a subset or by their factors."""
        stated_matrix = evaluate_design(self.stated)
        matrix = np.empty((*stated_matrix.shape[:-1], len(self.stated.columns) + sum(self.term_widths)))
        self.fill_matrix(matrix, stated_matrix, build_inputs(stated_matrix))
        indices = {column.column_expression: index for index, column in enumerate(self.stated.columns)}
        other_columns: list[DesignColumn] = []
        for column in self.columns:
            if not isinstance(expression := column.column_expression, AutomaticColumn) and expression not in indices:
                indices[expression] = matrix.shape[-1] + len(other_columns)
                other_columns.append(column)
        if other_columns:
            other_matrix = evaluate_design(replace(self.stated, columns=tuple(other_columns)))
            matrix = np.concatenate(
                (matrix, np.broadcast_to(other_matrix, (*matrix.shape[:-1], len(other_columns)))), -1
            )
        expressions = (column.column_expression for column in self.columns)
        selection = [item.index if isinstance(item, AutomaticColumn) else indices[item] for item in expressions]
        return matrix if selection == list(range(matrix.shape[-1])) else matrix[..., selection]

    def build_inputs(self, data: Dataset, stated_matrix: np.ndarray) -> BasisInputs:
        """Return the inputs of the automatic terms over the history."""
        predictors = _fill_predictors(stated_matrix[:, list(self.input_indices)])
        return BasisInputs(build_timeline(data, 0, len(stated_matrix)), predictors)

    def fill_matrix(self, matrix: np.ndarray, stated_matrix: np.ndarray, inputs: BasisInputs) -> None:
        matrix[..., : stated_matrix.shape[-1]] = stated_matrix
        for term, columns in self.term_slices.items():
            matrix[..., columns] = inputs.evaluate_product(term.bases)

    def _build_future_inputs(self, data: Dataset, origin: int, stated_matrix: np.ndarray) -> BasisInputs:
        *path_shape, horizon, _ = stated_matrix.shape
        start = max(origin - count_context_rows(data.frequency), 0)
        context, history = EvaluationContext(data, origin), np.empty((origin, len(self.input_indices)))
        for values, index in zip(history.T, self.input_indices, strict=True):
            values[:] = self.stated.columns[index].column_expression.evaluate_rows(context, 0, origin)
        history = np.broadcast_to(_fill_predictors(history)[start:], (*path_shape, *history[start:].shape))
        predictors = np.concatenate((history, stated_matrix[..., list(self.input_indices)]), axis=-2)
        return BasisInputs(build_timeline(data, origin, origin + horizon), predictors)


def fit_gam_design(training_data: TrainingData, options: GamOptions) -> tuple[GamDesign, BasisInputs]:
    """Select the automatic terms. Also return their inputs over the history, which cache the evaluated bases."""
    data, stated, row_count = training_data.data, training_data.design, len(training_data.z)
    design = GamDesign(
        stated.columns,
        stated.levels,
        implied=stated.implied,
        stated=stated,
        shapes=_resolve_shapes(training_data, options.shapes),
        input_indices=_select_inputs(training_data),
        terms=(),
        term_widths=(),
    )
    inputs = design.build_inputs(data, training_data.x)
    input_columns = [stated.columns[index] for index in design.input_indices]
    terms = TermSelector(
        inputs,
        np.where(training_data.observed_mask, training_data.z, np.nan),
        get_days_per_row(data.frequency),
        {index: column.name for index, column in enumerate(input_columns)},
        design.shapes,
        options.curves,
        options.delays,
        options.interactions,
    ).select_terms()
    widths = [int(np.prod([inputs.evaluate_basis(basis).shape[-1] for basis in term.bases])) for term in terms]
    columns = list(stated.columns)
    for term, width in zip(terms, widths, strict=True):
        columns += _describe_columns(term, len(columns), width, [input_columns[index] for index in term.input_indices])
    if row_count * len(columns) > MAX_CELLS:
        raise Error(
            f"GAM needs {len(columns):,} columns of {row_count:,} rows, which exceeds the limit of {MAX_CELLS:,} "
            "values. Use a shorter date range, a coarser frequency or interactions = FALSE."
        )
    return replace(design, columns=tuple(columns), terms=tuple(terms), term_widths=tuple(widths)), inputs


def _describe_columns(
    term: PenalizedTerm, first_index: int, width: int, inputs: Sequence[DesignColumn]
) -> Iterator[DesignColumn]:
    if inputs:
        group, sources, expression = inputs[0].group, inputs[0].sources, inputs[0].expression
    elif term.group in ("trend", "calendar"):
        group, sources, expression = term.group, (), Name(term.name)
    else:
        group, sources, expression = "season", (), SEASON.build_call(period=term.group)
    operands = tuple(column.column_expression for column in inputs)
    for index in range(width):
        column_expression = AutomaticColumn(first_index + index, operands)
        yield DesignColumn(f"{term.name} [{index + 1}]", term.name, group, sources, expression, column_expression)


def _resolve_shapes(training_data: TrainingData, requested_shapes: tuple[str, ...] | None) -> tuple[str, ...]:
    """Return `requested_shapes`, or else the shapes that the data can estimate and the spec's terms do not state."""
    frequency = training_data.data.frequency
    days_per_row = get_days_per_row(frequency)
    if requested_shapes is not None:
        possible_shapes = list_possible_shapes(days_per_row)
        for shape in requested_shapes:
            if shape not in (*possible_shapes, NO_SHAPES):
                alternatives = format_list([f'"{name}"' for name in (*possible_shapes, NO_SHAPES)], 7, "or")
                raise Error(f'shapes = "{shape}" is not possible for {frequency} data. Use {alternatives}.')
        return tuple(shape for shape in SHAPE_LABELS if shape in requested_shapes)
    stated_shapes = {
        find_seasonality(column.expression.get_value("period"), frequency) if column.group == "season" else column.group
        for column in training_data.design.columns
        if isinstance(column.expression, Call)
    }
    row_count = int(np.ptp(np.flatnonzero(training_data.observed_mask))) + 1
    return tuple(shape for shape in list_default_shapes(row_count, days_per_row) if shape not in stated_shapes)


def _select_inputs(training_data: TrainingData) -> tuple[int, ...]:
    """Return the columns that get automatic terms: the main effects whose form the spec leaves open."""
    columns = training_data.design.columns
    x, z = training_data.x[training_data.observed_mask], training_data.z[training_data.observed_mask]
    term_widths = Counter(column.term for column in columns)
    main_terms = {(column.sources, column.term) for column in columns if not column.factors}
    source_counts = Counter(sources for sources, _ in main_terms)
    indices = [
        index
        for index, column in enumerate(columns)
        if not column.factors
        and not is_identity(column.expression)
        and term_widths[column.term] <= (1 if column.level is None else MAX_EXPANDED_LEVELS)
        and np.ptp(x[:, index])
        and (
            source_counts[column.sources] == 1
            if column.group == "predictor"
            else column.group == "calendar" and np.isin(x[:, index], (0, 1)).all()
        )
    ]
    if len(indices) > MAX_EXPANDED_COLUMNS:
        changes = np.diff(x[:, indices], axis=0)
        relevance = np.abs(np.diff(z) @ changes) / np.linalg.norm(changes, axis=0)
        indices = sorted(indices[rank] for rank in np.argsort(-relevance, kind="stable")[:MAX_EXPANDED_COLUMNS])
    return tuple(indices)
