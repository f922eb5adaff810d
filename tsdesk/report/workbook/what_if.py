"""The what-if sheet: the predictors' future values as cells, and the point forecast as formulas of them."""

import numpy as np
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.forecasting.aggregation import PointForecastKind
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.models.nonnegative import remove_floor
from tsdesk.models.regression import RegressionFit
from tsdesk.presentation.chart_spec import get_hex_colour
from tsdesk.presentation.views.forecast import compute_shared_decimals, get_response_unit
from tsdesk.report.document import COLOURS
from tsdesk.report.workbook.calculation_sheet import HEADER_ROW, CalculationSheet, InputRange
from tsdesk.report.workbook.cells import CELL_STYLES, SheetWriter, get_stored_scale_format, get_unit_format
from tsdesk.report.workbook.count_sheet import CountSheet
from tsdesk.report.workbook.formulas import format_cell_literal
from tsdesk.report.workbook.native_charts import CHART_FONT, apply_chart_style, build_time_axis

_COLUMN_WIDTH = 17
_VISIBLE_HISTORY_ROWS = 4
_HISTORY_STYLE = CELL_STYLES["cell"] | {"font_color": COLOURS["grey"], "indent": 1}
_INPUT_STYLE = {"border": 1, "border_color": "#E3D9A8", "bg_color": "#FFF9DB", "font_color": "#0B3FA8", "indent": 1}


def write_what_if(sheet: SheetWriter, future: ScenarioInputs, point: PointForecastKind) -> None:
    sheet.write_value(0, 0, f"What-if forecast of {future.fit.spec.response}", CELL_STYLES["section"])
    what_if_sheet = call_capturing_errors(_WhatIfSheet, sheet, future, point)
    if isinstance(what_if_sheet, Failure):
        sheet.worksheet.set_column(0, 0, 90)
        sheet.write_paragraph(
            1, 0, [90], f"This model has no live formulas, because {what_if_sheet.message.rstrip('.')}.", {}
        )
    else:
        what_if_sheet.write_sheets()


class _WhatIfSheet:
    def __init__(self, sheet: SheetWriter, future: ScenarioInputs, point: PointForecastKind) -> None:
        if not future.required_step_counts:
            raise Error("its forecast reads no future values of predictors, so there is nothing to change")
        self.sheet, self.future = sheet, future
        # The median of a count has no closed form.
        self.point = "mean" if any(member.is_discrete for member in future.fit.base_models) else point
        self.forecast = getattr(future.get_forecast(), self.point)
        self.result_format = get_stored_scale_format(
            get_response_unit(future.fit), compute_shared_decimals(self.forecast)
        )
        weighted_fits = future.fit.get_spreadsheet_models(future.horizon)
        self.inputs = _build_input_range(sheet.name, future, [fit for fit, _ in weighted_fits])
        self.weighted_calculations = [
            ((CountSheet if fit.is_discrete else CalculationSheet)(fit, future, self.inputs, self.point), weight)
            for fit, weight in weighted_fits
        ]
        input_dependent_total = sum(
            weight * getattr(calculation.result_forecast, self.point)
            for calculation, weight in self.weighted_calculations
        )
        self.fixed_contribution = (
            getattr(remove_floor(future.get_forecast()), self.point) - input_dependent_total
            if len(weighted_fits) < len(future.fit.base_models)
            else None
        )

    def write_sheets(self) -> None:
        sheet, inputs, future = self.sheet, self.inputs, self.future
        results = [f"What-if forecast ({self.point})", f"Forecast in {future.name}", "Change"]
        names = [("Period", False), *((name, values.dtype == float) for name, values in inputs.values.items())]
        widths = [_COLUMN_WIDTH] * (len(names) + len(results))
        sheet.worksheet.set_column(0, len(widths) - 1, _COLUMN_WIDTH)
        sheet.worksheet.set_landscape()
        sheet.worksheet.freeze_panes(HEADER_ROW + 1, 1)
        sheet.worksheet.repeat_rows(HEADER_ROW)
        advice = (
            "Change a yellow cell and the forecast follows. Grey rows are actual values. A blank or an unknown "
            "category gives #N/A."
        )
        warnings = dict.fromkeys(calculation.estimability_warning for calculation, _ in self.weighted_calculations)
        sheet.write_paragraph(1, 0, widths, " ".join([advice, *warnings]).strip(), CELL_STYLES["small"])
        sheet.write_header(HEADER_ROW, 0, [*names, *((name, True) for name in results)], widths)
        frequency = future.fit.data.frequency
        sheet.write_periods(HEADER_ROW + 1, 0, inputs.index[: inputs.history_row_count], frequency, _HISTORY_STYLE)
        sheet.write_periods(
            inputs.get_row_index(0), 0, inputs.index[inputs.history_row_count :], frequency, CELL_STYLES["cell"]
        )
        for row in range(HEADER_ROW + 1, inputs.get_row_index(-_VISIBLE_HISTORY_ROWS)):
            sheet.worksheet.set_row(row, None, None, {"hidden": True, "level": 1})
        calculation_sheets = [sheet.book.add_sheet("What-if working") for _ in self.weighted_calculations]
        for (calculation, _), calculation_sheet in zip(self.weighted_calculations, calculation_sheets, strict=True):
            calculation.write_sheet(calculation_sheet)
        for column_index, name in enumerate(inputs.values, 1):
            self._write_predictor(column_index, name, calculation_sheets)
        self._write_results(len(names), calculation_sheets)
        self._write_actuals(len(names))
        self._insert_chart(len(names))

    def _write_predictor(self, column_index: int, name: str, calculation_sheets: list[SheetWriter]) -> None:
        inputs, values = self.inputs, self.inputs.values[name]
        numeric, required_steps = values.dtype == float, self.future.required_step_counts.get(name, 0)
        divisor, code = 1.0, "@"
        if numeric:
            divisor, code = get_unit_format(self.future.fit.data.get_unit(name), compute_shared_decimals(values))
        style = {"num_format": code, "align": "right" if numeric else "left"}
        for step, value in enumerate(values.tolist(), -inputs.history_row_count):
            base_style = _HISTORY_STYLE if step < 0 else _INPUT_STYLE if step < required_steps else CELL_STYLES["cell"]
            self.sheet.write_value(
                inputs.get_row_index(step), column_index, value / divisor if numeric else value, base_style | style
            )
        if not required_steps:
            return
        validation = {"validate": "decimal", "criteria": "between", "minimum": -1e300, "maximum": 1e300}
        for (calculation, _), calculation_sheet in zip(self.weighted_calculations, calculation_sheets, strict=True):
            if name in calculation.category_ranges:
                validation = {
                    "validate": "list",
                    "source": f"='{calculation_sheet.name}'!{calculation.category_ranges[name]}",
                }
        validation["error_message"] = "Enter a number." if numeric else "Choose one of the categories in the list."
        self.sheet.worksheet.data_validation(
            inputs.get_row_index(0), column_index, inputs.get_row_index(required_steps - 1), column_index, validation
        )

    def _write_results(self, left: int, calculation_sheets: list[SheetWriter]) -> None:
        sheet, inputs = self.sheet, self.inputs
        code = self.result_format
        number_style = {"num_format": code, "align": "right", "indent": 1}
        change = number_style | {"num_format": f"+{code};-{code};{code}"}
        for step, value in enumerate(self.forecast.tolist()):
            row = inputs.get_row_index(step)
            parts = [
                f"'{calculation_sheet.name}'!{calculation.result_column}{row + 1}"
                f"{'' if weight == 1 else f'*{weight!r}'}"
                for (calculation, weight), calculation_sheet in zip(
                    self.weighted_calculations, calculation_sheets, strict=True
                )
            ]
            fixed_terms = (
                [] if self.fixed_contribution is None else [format_cell_literal(self.fixed_contribution[step])]
            )
            formula = "+".join(parts + fixed_terms)
            formula = f"MAX(0,{formula})" if self.future.fit.is_nonnegative else formula
            sheet.write_formula(row, left, formula, value, CELL_STYLES["marked"] | number_style)
            sheet.write_value(row, left + 1, value, CELL_STYLES["cell"] | number_style)
            sheet.write_formula(row, left + 2, _build_change_formula(row, left), 0.0, CELL_STYLES["cell"] | change)
        sheet.write_value(HEADER_ROW - 1, left - 1, "Total", CELL_STYLES["heading"] | number_style)
        for column_index in (left, left + 1):
            first_row, last_row = inputs.get_row_index(0), inputs.get_row_index(inputs.horizon - 1)
            total = f"SUM({xl_range(first_row, column_index, last_row, column_index)})"
            sheet.write_formula(
                HEADER_ROW - 1, column_index, total, self.forecast.sum(), CELL_STYLES["heading"] | number_style
            )
        sheet.write_formula(
            HEADER_ROW - 1, left + 2, _build_change_formula(HEADER_ROW - 1, left), 0.0, CELL_STYLES["heading"] | change
        )

    def _write_actuals(self, left: int) -> None:
        fit, visible_row_count = self.future.fit, min(_VISIBLE_HISTORY_ROWS, self.future.fit.row_count)
        style = _HISTORY_STYLE | {"num_format": self.result_format, "align": "right"}
        for step, value in enumerate(fit.actual[-visible_row_count:].tolist(), -visible_row_count):
            for column_index, cell_value in enumerate((value, value, np.nan), left):
                self.sheet.write_value(self.inputs.get_row_index(step), column_index, cell_value, style)

    def _insert_chart(self, left: int) -> None:
        sheet, top, bottom = (
            self.sheet,
            self.inputs.get_row_index(-_VISIBLE_HISTORY_ROWS),
            self.inputs.get_row_index(self.inputs.horizon - 1),
        )
        chart = sheet.book.workbook.add_chart({"type": "line"})
        for column_index, colour in ((left + 1, get_hex_colour("muted")), (left, get_hex_colour(0))):
            marker = {"type": "circle", "size": 5, "fill": {"color": colour}, "border": {"color": colour}}
            chart.add_series(
                {
                    "name": f"={sheet.get_range_address(HEADER_ROW, column_index, HEADER_ROW, column_index)}",
                    "categories": f"={sheet.get_range_address(top, 0, bottom, 0)}",
                    "values": f"={sheet.get_range_address(top, column_index, bottom, column_index)}",
                    "line": {"color": colour, "width": 2},
                    "marker": marker if bottom - top < 40 else {"type": "none"},
                }
            )
        _, x_axis = build_time_axis(self.inputs.index[top - HEADER_ROW - 1 :], self.future.fit.data.frequency, 5)
        apply_chart_style(
            chart, f"={sheet.get_range_address(0, 0, 0, 0)}", (560, 320), x_axis, {"num_format": "General"}
        )
        chart.set_legend({"position": "bottom", "font": CHART_FONT})
        sheet.worksheet.insert_chart(top, left + 3, chart, {"x_offset": 16, "object_position": 3})


def _build_change_formula(row: int, left: int) -> str:
    """Return a difference formula that treats rounding differences as zero."""
    new, old = xl_rowcol_to_cell(row, left), xl_rowcol_to_cell(row, left + 1)
    return f"IF(ABS({new}-{old})<=1E-9*ABS({old}),0,{new}-{old})"


def _build_input_range(sheet_name: str, future: ScenarioInputs, fits: list[RegressionFit]) -> InputRange:
    columns = [column for fit in fits for column in fit.design.columns if not column.response_lag]
    input_lags = [pair for column in columns for pair in column.column_expression.list_dependencies()]
    data, origin = future.fit.data, future.fit.row_count
    history_row_count = max(_VISIBLE_HISTORY_ROWS, *(lag for _, lag in input_lags))
    index = data.get_periods(origin - history_row_count, origin + future.horizon)
    values = {}
    for name in dict.fromkeys(name for name, _ in input_lags):
        recorded = data.frame[name].iloc[:origin]
        cells = recorded.astype(float if recorded.dtype == float else object).reindex(index).to_numpy(copy=True)
        if required_steps := future.required_step_counts.get(name, 0):
            cells[history_row_count : history_row_count + required_steps] = future.columns_by_name[name].values[
                :required_steps
            ]
        values[name] = cells
    return InputRange(sheet_name, history_row_count, index, values)
