"""The formulas that compute one regression's forecast from the what-if sheet's input cells."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name, xl_range, xl_range_abs, xl_rowcol_to_cell

from tsdesk.errors import Error
from tsdesk.forecasting.aggregation import PointForecastKind
from tsdesk.forecasting.fill import PredictorFuture
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import format_list
from tsdesk.formula.column_expressions import EvaluationContext
from tsdesk.models.autocorrelated_forecast import AutocorrelatedForecast
from tsdesk.models.closed_periods import ScheduledForecast, apply_schedule
from tsdesk.models.error_process import apply_ar_filter, forecast_error_process
from tsdesk.models.regression import RegressionFit
from tsdesk.report.workbook import formulas
from tsdesk.report.workbook.cells import CELL_STYLES, SheetWriter, get_unit_format
from tsdesk.report.workbook.formulas import FormulaTranslator, format_cell_literal, has_inputs
from tsdesk.report.workbook.window_columns import add_window_columns

HEADER_ROW = 3

MAX_FORMULAS = 400_000
_GROUP_LABELS = {"trend": "Trend", "season": "Season", "calendar": "Calendar", "event": "Events"}
_NUMBER_STYLE = CELL_STYLES["cell"] | {"num_format": "General"}


@dataclass(frozen=True)
class InputRange:
    """The predictor cells: `history_row_count` rows of history below the header, then the future rows.

    `values` holds each predictor over all those rows, in column order.
    """

    sheet_name: str
    history_row_count: int
    index: pd.DatetimeIndex
    values: Mapping[str, np.ndarray]

    @property
    def horizon(self) -> int:
        return len(self.index) - self.history_row_count

    def get_row_index(self, step: int) -> int:
        return HEADER_ROW + 1 + self.history_row_count + step

    def get_address(self, name: str, step: int) -> str:
        return f"'{self.sheet_name}'!{xl_rowcol_to_cell(self.get_row_index(step), 1 + list(self.values).index(name))}"


@dataclass(frozen=True)
class _CalculationColumn:
    """A column whose last value is at the end of the horizon. `formulas` is None, or "" in a row, for constants."""

    name: str
    values: np.ndarray
    formulas: list[str] | None = None
    coefficient: float | None = None


class CalculationSheet:
    """All formulas are built before writing, so an unsupported model leaves the workbook unchanged."""

    def __init__(
        self, fit: RegressionFit, future: ScenarioInputs, inputs: InputRange, point: PointForecastKind
    ) -> None:
        predictors = replace(future, fit=fit, columns=_select_required_predictors(fit, future)).get_predictors()
        forecast = fit.predict_unconstrained(predictors)
        self.fit, self.forecast, self.inputs = fit, forecast, inputs
        # The range that lists each text predictor's categories.
        self.category_ranges: dict[str, str] = {}
        self._columns: list[_CalculationColumn] = []
        self._lookups: list[tuple[str, Sequence[float | str]]] = []
        columns = dict(enumerate(fit.design.columns, fit.offset))
        self._input_dependent_columns = {
            index: column for index, column in columns.items() if has_inputs(column.column_expression)
        }
        self._future_matrix = fit.build_future_matrix(
            inputs.horizon, {name: v[inputs.history_row_count :] for name, v in inputs.values.items()}
        )
        if len(self._input_dependent_columns) * inputs.horizon > MAX_FORMULAS:
            raise Error(f"it would need over {MAX_FORMULAS:,} formulas")
        fixed = self._compute_fixed_contributions()
        self._input_column_indices = {name: self._add_input(name) for name in inputs.values if name in fit.spec.columns}
        translator = self._add_windows()
        self._first_term_index = len(self._columns) + 1
        self._sum_index = self._first_term_index + len(self._input_dependent_columns) + len(fixed)
        self._add_terms(translator)
        self._columns += [_CalculationColumn(name, values, coefficient=1.0) for name, values in fixed.items()]
        self._add_sum()
        self.result_column = self._add_forecast(point)
        self.result_forecast = apply_schedule(forecast, fit.spec, fit.data, fit.row_count)
        if isinstance(self.result_forecast, ScheduledForecast):
            self.result_column = self._add_schedule(self.result_forecast, point)

    def write_sheet(self, sheet: SheetWriter) -> None:
        inputs, widths = self.inputs, [17.0] * (len(self._columns) + 1)
        sheet.worksheet.set_column(0, len(widths), 17)
        sheet.worksheet.set_landscape()
        sheet.worksheet.freeze_panes(HEADER_ROW + 1, 1)
        sheet.write_value(0, 0, "How the what-if forecast is worked out", CELL_STYLES["section"])
        sheet.write_value(1, 0, str(self.fit.get_resolved_spec()), CELL_STYLES["small"])
        sheet.write_value(HEADER_ROW - 1, 0, "Coefficient", CELL_STYLES["heading"])
        sheet.write_header(
            HEADER_ROW, 0, [("Period", False), *((column.name, True) for column in self._columns)], widths
        )
        sheet.write_periods(HEADER_ROW + 1, 0, inputs.index, self.fit.data.frequency, CELL_STYLES["cell"])
        for index, column in enumerate(self._columns, 1):
            if column.coefficient is not None:
                sheet.write_value(HEADER_ROW - 1, index, column.coefficient, CELL_STYLES["heading"])
            top = inputs.get_row_index(inputs.horizon) - len(column.values)
            for row, value in enumerate(column.values.tolist()):
                if column.formulas is None or not column.formulas[row]:
                    sheet.write_value(top + row, index, value, _NUMBER_STYLE)
                else:
                    sheet.write_formula(top + row, index, column.formulas[row], value, _NUMBER_STYLE)
        for row, (name, values) in enumerate(self._lookups, self._get_lookup_row(0)):
            for index, value in enumerate([name, *values]):
                sheet.write_value(row, index, value, {} if index else CELL_STYLES["heading"])

    def _get_cell_address(self, column_index: int, step: int) -> str:
        return xl_rowcol_to_cell(self.inputs.get_row_index(step), column_index)

    def _get_row_range(self, first_index: int, column_count: int, step: int) -> str:
        return xl_range(
            self.inputs.get_row_index(step),
            first_index,
            self.inputs.get_row_index(step),
            first_index + column_count - 1,
        )

    def _add_column(
        self, name: str, values: np.ndarray, formula: Callable[[int], str], coefficient: float | None = None
    ) -> int:
        steps = range(self.inputs.horizon - len(values), self.inputs.horizon)
        self._columns.append(_CalculationColumn(name, values, [formula(step) for step in steps], coefficient))
        return len(self._columns)

    def _get_lookup_row(self, lookup_index: int) -> int:
        return self.inputs.get_row_index(self.inputs.horizon) + 1 + lookup_index

    def _add_lookup(self, *rows: tuple[str, Sequence[float | str]]) -> str:
        """Put named rows of constants under the table, and return their range."""
        top = self._get_lookup_row(len(self._lookups))
        self._lookups += rows
        return xl_range_abs(top, 1, top + len(rows) - 1, len(rows[0][1]))

    def _add_input(self, name: str) -> int:
        """Add the predictor's value or category code. An empty input gives #N/A instead of 0."""
        values, address = self.inputs.values[name], partial(self.inputs.get_address, name)
        levels = self.fit.design.levels.get(name)
        if levels is None:
            # An input cell holds 10% as 0.1 and an hour as 1/24, as a value typed in Excel does.
            divisor = get_unit_format(self.fit.data.get_unit(name), 0)[0]
            value = "{0}" if divisor == 1 else f"ROUND({{0}}*{divisor},12)"
            return self._add_column(
                name, values, lambda step: f"IF(ISNUMBER({{0}}),{value},NA())".format(address(step))
            )
        names = self.category_ranges[name] = self._add_lookup((name, list(levels)))
        codes = self._add_lookup(("Code", [float(code) for code in range(len(levels))]))

        def build_code_formula(step: int) -> str:
            match_formula = f"EXACT({names},{address(step)})"
            return f"IF(SUMPRODUCT(1*{match_formula})=1,SUMPRODUCT({match_formula}*{codes}),NA())"

        level_codes = pd.Index(levels).get_indexer(values)
        return self._add_column(f"{name} (code)", np.where(level_codes >= 0, level_codes, np.nan), build_code_formula)

    def _compute_fixed_contributions(self) -> dict[str, np.ndarray]:
        """Return, by group, the contributions of terms that depend on no input cell."""
        fit = self.fit
        parts: dict[str, np.ndarray] = {}
        for index in range(len(fit.beta)):
            if index not in self._input_dependent_columns:
                constant = "Drift" if fit.constant_degree else "Constant"
                name = (
                    constant
                    if index < fit.offset
                    else _GROUP_LABELS.get(fit.design.columns[index - fit.offset].group, "Other")
                )
                parts[name] = parts.get(name, 0.0) + fit.beta[index] * self._future_matrix[:, index]
        return parts | self._get_error_contributions()

    def _get_error_contributions(self) -> dict[str, np.ndarray]:
        errors, beta = self.fit.forecast_errors(self.inputs.horizon), self.fit.beta
        parts = {"Forecast of the errors": errors} if errors.any() else {}
        # The mean over a projected predictor's paths differs from the value at its cells if its effect is curved.
        curvature = self.forecast.location - self._future_matrix @ beta - errors
        if (np.abs(curvature) > 1e-9 * (np.abs(self._future_matrix) @ np.abs(beta) + np.abs(errors))).any():
            parts["Curvature over projected paths"] = curvature
        return parts

    def _get_sum_column(self) -> tuple[str, np.ndarray]:
        """Return the name and the values of the sum of all contributions."""
        return str(self.fit.spec.response_expression), self.forecast.location

    def _add_windows(self) -> FormulaTranslator:
        """Add the columns of moving windows. Return a translator that refers to them and to the input columns."""
        steps = range(-self.inputs.history_row_count, self.inputs.horizon)
        future_values = {
            name: self._columns[index - 1].values[-steps.start :] for name, index in self._input_column_indices.items()
        }
        source = EvaluationContext(self.fit.data, self.fit.row_count, future_values)
        translator = FormulaTranslator(
            source, steps, lambda name, step: self._get_cell_address(self._input_column_indices[name], step)
        )
        expressions = (column.column_expression for column in self._input_dependent_columns.values())
        add_window_columns(expressions, source, steps, translator, self._add_column, self._get_cell_address)
        return translator

    def _add_terms(self, translator: FormulaTranslator) -> None:
        for index, column in self._input_dependent_columns.items():
            formula = (
                partial(self._build_response_lag_formula, index)
                if column.response_lag
                else partial(translator.translate_expression, column.column_expression)
            )
            self._add_column(column.name, self._future_matrix[:, index], formula, float(self.fit.beta[index]))

    def _build_response_lag_formula(self, term_index: int, step: int) -> str:
        lagged_step = step - self._input_dependent_columns[term_index].response_lag
        return (
            self._get_cell_address(self._sum_index, lagged_step)
            if lagged_step >= 0
            else format_cell_literal(self._future_matrix[step, term_index])
        )

    def _add_sum(self) -> None:
        count = self._sum_index - self._first_term_index
        coefficients = xl_range_abs(HEADER_ROW - 1, self._first_term_index, HEADER_ROW - 1, self._sum_index - 1)
        self._add_column(
            *self._get_sum_column(),
            lambda step: f"SUMPRODUCT({coefficients},{self._get_row_range(self._first_term_index, count, step)})",
        )

    def _add_forecast(self, point: PointForecastKind) -> str:
        """Add the last column, and return its letters."""
        transform = self.fit.transform
        if point == "median" or transform.is_linear:

            def build_inverse_formula(step: int) -> str:
                return formulas.build_median_formula(transform, self._get_cell_address(self._sum_index, step))
        else:
            variance, rule = self._add_variance(), self._add_quadrature() if transform.lam > 0 else ("", "")

            def build_inverse_formula(step: int) -> str:
                return formulas.build_mean_formula(
                    transform,
                    self._get_cell_address(self._sum_index, step),
                    self._get_cell_address(variance, step),
                    *rule,
                )

        checks = self._add_estimability_checks()
        index = self._add_column(
            f"Forecast ({point})",
            getattr(self.forecast, point),
            lambda step: "+".join(
                [build_inverse_formula(step), *(self._get_cell_address(check, step) for check in checks)]
            ),
        )
        return str(xl_col_to_name(index))

    def _add_schedule(self, forecast: ScheduledForecast, point: PointForecastKind) -> str:
        """Add a column that copies `result_column` except in closed periods, and return its letters."""
        source_index = xl_cell_to_rowcol(f"{self.result_column}1")[1]

        def build_formula(step: int) -> str:
            if (source_step := int(forecast.source_steps[step])) < 0:
                return format_cell_literal(forecast.constants[step])
            return self._get_cell_address(source_index, source_step)

        return str(xl_col_to_name(self._add_column("With closed periods", getattr(forecast, point), build_formula)))

    def _add_quadrature(self) -> tuple[str, str]:
        points, weights = self.fit.transform.quadrature_rule
        return self._add_lookup(("Normal points", points.tolist())), self._add_lookup(("Weights", weights.tolist()))

    def _add_variance(self) -> int:
        """Add the forecast variance, which the back-transformed mean requires and which depends on the inputs.

        With s the Jacobian of the forecast in the coefficients and C their covariance, the coefficient part is s C s'.
        Changing s by d adds d (2 C s') + d C d'.
        """
        fit, term_indices, horizon = self.fit, list(self._input_dependent_columns), self.inputs.horizon
        lag_coefficients = {
            column.response_lag: fit.beta[index]
            for index, column in self._input_dependent_columns.items()
            if column.response_lag
        }
        weights = np.array([lag_coefficients.get(lag, 0.0) for lag in range(1, max(lag_coefficients, default=0) + 1)])
        forecast = self.forecast
        variance = forecast.classical_variance if isinstance(forecast, AutocorrelatedForecast) else forecast.variance
        jacobian = apply_ar_filter(
            weights, self._future_matrix - forecast_error_process(fit.error_process, horizon).columns, horizon
        )

        def build_change_formula(term_position: int, column_index: int, step: int) -> str:
            lag_terms = (
                f"+{format_cell_literal(w)}*{self._get_cell_address(column_index, step - lag)}"
                for lag, w in lag_coefficients.items()
                if lag <= step
            )
            base_value = format_cell_literal(self._future_matrix[step, term_indices[term_position]])
            address = self._get_cell_address(self._first_term_index + term_position, step)
            return f"{address}-{base_value}{''.join(lag_terms)}"

        first = len(self._columns) + 1
        for term_position, column in enumerate(self._input_dependent_columns.values()):
            self._add_column(
                f"Change in {column.name}",
                np.zeros(horizon),
                partial(build_change_formula, term_position, first + term_position),
            )
        gradients = (2 * jacobian @ fit.beta_covariance[:, term_indices]).T
        self._columns += [
            _CalculationColumn(f"Variance per {c.name}", g)
            for c, g in zip(self._input_dependent_columns.values(), gradients, strict=True)
        ]
        covariance = self._add_lookup(
            *(("Covariance", row) for row in fit.beta_covariance[np.ix_(term_indices, term_indices)].tolist())
        )

        scales = fit.compute_interval_scales(horizon)

        def build_variance_formula(step: int) -> str:
            d, gradient = (
                self._get_row_range(start, len(term_indices), step) for start in (first, first + len(term_indices))
            )
            square = f"SUMPRODUCT(MMULT({d},{covariance}),{d})" if term_indices[1:] else f"{covariance}*{d}^2"
            change = f"{format_cell_literal(scales[step] ** 2)}*(SUMPRODUCT({d},{gradient})+{square})"
            return f"{format_cell_literal(variance[step])}+{change}"

        return self._add_column("Variance", variance, build_variance_formula)

    def _add_estimability_checks(self) -> list[int]:
        """Add columns that are 0, or #N/A where the inputs require the coefficient of an aliased term."""
        term_indices, checks = list(self._input_dependent_columns), []
        for aliased_column in self.fit.aliased_columns:
            if (null := aliased_column.null_vector[term_indices]).any():
                null_vector_range = self._add_lookup((f"Tie of {aliased_column.name}", null.tolist()))
                tolerance = 1e-6 * max((np.abs(self._future_matrix) @ np.abs(aliased_column.null_vector)).max(), 1e-9)
                formula = partial(
                    self._build_estimability_formula,
                    null_vector_range,
                    self._future_matrix[:, term_indices] @ null,
                    tolerance,
                )
                checks.append(
                    self._add_column(f"Check on {aliased_column.name}", np.zeros(self.inputs.horizon), formula)
                )
        return checks

    def _build_estimability_formula(
        self, null_vector_range: str, expected: np.ndarray, tolerance: float, step: int
    ) -> str:
        term_range = self._get_row_range(self._first_term_index, len(self._input_dependent_columns), step)
        actual = f"SUMPRODUCT({null_vector_range},{term_range})"
        return f"IF(ABS({actual}-{format_cell_literal(expected[step])})>{format_cell_literal(tolerance)},NA(),0)"

    @property
    def estimability_warning(self) -> str:
        names = [
            aliased_column.name
            for aliased_column in self.fit.aliased_columns
            if aliased_column.null_vector[list(self._input_dependent_columns)].any()
        ]
        return (
            f"So does a change that needs the effect of {format_list(names)}, which could not be estimated."
            if names
            else ""
        )


def _select_required_predictors(fit: RegressionFit, future: ScenarioInputs) -> tuple[PredictorFuture, ...]:
    """Return the predictors that `fit` requires. A combination member may use only a subset."""
    needs = fit.get_required_steps(future.horizon)
    return tuple(filled for name, filled in future.columns_by_name.items() if needs.get(name))
