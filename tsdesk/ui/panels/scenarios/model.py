"""The scenario grid's table model: the last actual rows, then the required future values."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor

from tsdesk.app.scenario_sheet import get_cell_value
from tsdesk.data.units import format_value
from tsdesk.errors import CellError
from tsdesk.forecasting.fill import PredictorFuture
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import compute_decimal_places, format_number
from tsdesk.presentation.text.scenarios import describe_column_source, describe_fill_method
from tsdesk.presentation.views.forecast import compute_shared_decimals
from tsdesk.ui.tables import Index, Role
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.number_field import format_editable_number, localise_number
from tsdesk.ui.widgets.text import format_tooltip

_MAX_ACTUAL_ROW_COUNT = 3
_PRECISION_SAMPLE_SIZE, _MAX_DECIMAL_PLACES, _MAX_FIXED_POINT_VALUE = 200, 8, 1e15
_ROOT_INDEX = QModelIndex()
_Flag = Qt.ItemFlag
_VERTICAL_CENTRE = Qt.AlignmentFlag.AlignVCenter
# Cell state to the theme's foreground and background colour names.
_CELL_COLOURS = {
    "actual": ("muted", "raised"),
    "unneeded": ("disabled", "raised"),
    "invalid": ("error", "error_background"),
    "outside": ("", "warning_background"),
    "plain": ("", "surface"),
}


class ScenarioGridModel(QAbstractTableModel):
    inputs: ScenarioInputs

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.labels: list[str] = []
        self.actual_row_count = 0
        self.cell_error: CellError | None = None
        self._decimal_places: list[int] = []
        self._shape: object = None

    def set_inputs(self, inputs: ScenarioInputs, cell_error: CellError | None) -> bool:
        """Return whether the rows or columns changed. If not, the selection and any open editor are preserved."""
        fit, step_count = inputs.fit, max(inputs.required_step_counts.values())
        actual_row_count = min(_MAX_ACTUAL_ROW_COUNT, fit.row_count)
        shape = (list(inputs.required_step_counts), fit.data.frequency, inputs.index[0], actual_row_count, step_count)
        if is_reshaped := shape != self._shape:
            self.beginResetModel()
            self._shape, self.names, self.actual_row_count = shape, list(inputs.required_step_counts), actual_row_count
            self.labels = fit.data.frequency.format_labels(
                fit.data.get_periods(fit.row_count - actual_row_count, fit.row_count + step_count)
            )
        self.inputs, self.cell_error = inputs, cell_error
        self._decimal_places = [_compute_decimal_places(predictor) for predictor in inputs.columns]
        if is_reshaped:
            self.endResetModel()
        return is_reshaped

    def rowCount(self, parent: Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.labels)

    def columnCount(self, parent: Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.names)

    def get_step(self, index: Index) -> int:
        return index.row() - self.actual_row_count

    def get_predictor(self, index: Index) -> PredictorFuture:
        return self.inputs.columns[index.column()]

    def is_required(self, index: Index) -> bool:
        return (
            index.isValid() and 0 <= self.get_step(index) < self.inputs.required_step_counts[self.names[index.column()]]
        )

    def flags(self, index: Index) -> Qt.ItemFlag:
        default_flags = _Flag.ItemIsEnabled | _Flag.ItemIsSelectable
        return default_flags | _Flag.ItemIsEditable if self.is_required(index) else default_flags

    def get_cell_state(self, index: Index) -> str:
        step, predictor = self.get_step(index), self.get_predictor(index)
        if not self.is_required(index):
            return "actual" if step < 0 else "unneeded"
        if (
            self._has_cell_error(index)
            or predictor.unseen_level_mask[step]
            or (predictor.missing_mask[step] and not predictor.pending_label)
        ):
            return "invalid"
        return "outside" if predictor.extrapolation_mask[step] else "plain"

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        match role:
            case Role.DisplayRole:
                return self._format_cell(index)
            case Role.EditRole:
                value = get_cell_value(self.inputs, self.names[index.column()], self.get_step(index))
                unit = self.get_predictor(index).history.unit
                return format_editable_number(value, unit) if isinstance(value, float) else value or ""
            case Role.TextAlignmentRole:
                is_numeric = self.get_predictor(index).history.is_numeric
                return _VERTICAL_CENTRE | (Qt.AlignmentFlag.AlignRight if is_numeric else Qt.AlignmentFlag.AlignLeft)
            case Role.ForegroundRole:
                foreground = _CELL_COLOURS[self.get_cell_state(index)][0] or (
                    "accent" if self.get_predictor(index).manual_mask[self.get_step(index)] else "text"
                )
                return QColor(getattr(get_theme().colours, foreground))
            case Role.BackgroundRole:
                return QColor(getattr(get_theme().colours, _CELL_COLOURS[self.get_cell_state(index)][1]))
            case Role.ToolTipRole:
                return format_tooltip(self._describe_cell(index))
            case Role.AccessibleDescriptionRole:
                return self._describe_cell(index)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            if section >= len(self.names):
                return None
            name = self.names[section]
            if role == Role.ToolTipRole:
                return format_tooltip(
                    f"{name}\n{describe_column_source(self.inputs, name)}\nClick the rule to change it."
                )
            return name if role == Role.DisplayRole else None
        if role == Role.ToolTipRole and self.inputs.fit.data.frequency.unit != "month":
            row = self.inputs.fit.row_count + section - self.actual_row_count
            return self.inputs.fit.data.get_periods(row, row + 1)[0].day_name()
        return self.labels[section] if role == Role.DisplayRole and section < len(self.labels) else None

    def _has_cell_error(self, index: Index) -> bool:
        error = self.cell_error
        return error is not None and error.step == self.get_step(index) and self.names[index.column()] in error.columns

    def _format_cell(self, index: Index) -> str:
        if self.get_cell_state(index) == "unneeded":
            return "not needed"
        value = get_cell_value(self.inputs, self.names[index.column()], self.get_step(index))
        if not isinstance(value, float):
            return value or ("…" if self.get_predictor(index).pending_label and self.is_required(index) else "")
        decimal_places, unit = self._decimal_places[index.column()], self.get_predictor(index).history.unit
        is_typed = self.is_required(index) and self.get_predictor(index).manual_mask[self.get_step(index)]
        if unit == "number" and (decimal_places == _MAX_DECIMAL_PLACES or abs(value) >= _MAX_FIXED_POINT_VALUE):
            return localise_number(format_number(value, 6))
        # A typed value shows at least four significant digits, even if its column has fewer.
        if is_typed and round(value, decimal_places) != value and compute_decimal_places(value) > decimal_places:
            return localise_number(format_value(value, unit))
        return localise_number(format_value(value, unit, decimal_places))

    def _describe_cell(self, index: Index) -> str:
        predictor, step, state = self.get_predictor(index), self.get_step(index), self.get_cell_state(index)
        if state == "actual":
            return "An actual value, from the data."
        if state == "unneeded":
            return "The model reads this predictor with a lag, so this value falls beyond the forecast."
        if state == "invalid":
            if self._has_cell_error(index):
                return str(self.cell_error)
            return (
                "The history never has this category."
                if predictor.unseen_level_mask[step]
                else "The forecast needs a value here."
            )
        source = "Typed" if predictor.manual_mask[step] else describe_fill_method(predictor)
        if state == "outside":
            low, high = (
                localise_number(format_value(bound, predictor.history.unit)) for bound in predictor.history.value_range
            )
            return f"{source}. Outside the history's range of {low} to {high}, where the model may not hold."
        return f"{source}."


def _compute_decimal_places(predictor: PredictorFuture) -> int:
    """Return the fewest decimal places that are exact, up to four significant digits of the history."""
    if not predictor.history.is_numeric:
        return 0
    max_decimal_places = min(
        compute_shared_decimals(predictor.history.values[-_PRECISION_SAMPLE_SIZE:]), _MAX_DECIMAL_PLACES
    )
    values = np.concatenate((predictor.history.values[-_MAX_ACTUAL_ROW_COUNT:], predictor.values))
    values = values[np.abs(values) < _MAX_FIXED_POINT_VALUE]
    exact_precisions = (
        decimal_places
        for decimal_places in range(max_decimal_places)
        if np.allclose(values.round(decimal_places), values, rtol=1e-12, atol=0)
    )
    return next(exact_precisions, max_decimal_places)
