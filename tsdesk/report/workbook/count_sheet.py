"""The formulas of a count regression's mean: the exponential of its linear predictor, times its level."""

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from tsdesk.forecasting.aggregation import PointForecastKind
from tsdesk.report.workbook.calculation_sheet import CalculationSheet
from tsdesk.report.workbook.formulas import format_cell_literal


class CountSheet(CalculationSheet):
    def _get_error_contributions(self) -> dict[str, np.ndarray]:
        return {}

    def _get_sum_column(self) -> tuple[str, np.ndarray]:
        return "Linear predictor", self._future_matrix @ self.fit.beta

    def _add_forecast(self, point: PointForecastKind) -> str:
        levels = self.forecast.mean / np.maximum(np.exp(self._get_sum_column()[1]), np.finfo(float).tiny)
        level_index = self._add_column("Level", levels, lambda step: format_cell_literal(levels[step]))
        checks = self._add_estimability_checks()

        def build_mean_formula(step: int) -> str:
            predictor, *others = (
                self._get_cell_address(index, step) for index in (self._sum_index, level_index, *checks)
            )
            return f"EXP({predictor})*{'+'.join(others)}"

        return str(xl_col_to_name(self._add_column("Forecast (mean)", self.forecast.mean, build_mean_formula)))
