"""The data as a table in which values can be corrected or excluded."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QMenu

from tsdesk.app.commands import importing
from tsdesk.data.dataset import Dataset
from tsdesk.data.unit_types import Unit
from tsdesk.data.units import format_value_for_editing, parse_value
from tsdesk.errors import Error
from tsdesk.presentation.dataset_table import build_dataset_table
from tsdesk.ui.context import UiContext
from tsdesk.ui.tables import Index, Role, TableModel, TableView
from tsdesk.ui.theme import get_icon, get_theme
from tsdesk.ui.widgets.number_field import format_editable_number, get_decimal_mark
from tsdesk.ui.widgets.text import format_tooltip

_MAX_EDITED_CELL_COUNT = 5000


class _ValuesModel(TableModel):
    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self.dataset_units: Mapping[str, Unit] = {}
        self.corrections: dict[tuple[int, str], float | str | None] = {}  # by row and column name

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if index.column() else Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column = self.table.columns[index.column()]
        if role == Role.EditRole:
            value = column.values[index.row()]
            if column.unit != "number":
                return format_value_for_editing(value, column.unit, get_decimal_mark())
            return value if not column.is_numeric else "" if np.isnan(value) else format_editable_number(value)
        if self.corrections and (cell := (index.row(), column.name)) in self.corrections:
            is_excluded = self.corrections[cell] is None
            match role:
                case Role.BackgroundRole:
                    return QColor(get_theme().colours.warning_background)
                case Role.ToolTipRole:
                    return format_tooltip(
                        f"{'Excluded' if is_excluded else 'Corrected'} by you. Right-click to restore it."
                    )
                case Role.DisplayRole if is_excluded:
                    return "excluded"
        return super().data(index, role)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        text, column = str(value).strip(), self.table.columns[index.column()]
        if text == self.data(index, Role.EditRole):
            return False
        with self._context.report_errors():
            is_numeric = column.is_numeric or column.name in self._context.controller.project.adjustments.categories
            parsed_value: float | str | None = text or None
            if text and is_numeric:
                # A number column that is treated as a category shows its stored values.
                unit = self.dataset_units.get(column.name, "number")
                parsed_value = parse_value(text, unit, get_decimal_mark(), column.values if column.is_numeric else ())
            self._context.apply_edit(
                importing.correct_values({self.get_cell_key(index.row(), index.column()): parsed_value})
            )
        return True

    def get_cell_key(self, row: int, column: int) -> importing.CellAddress:
        return self.table.columns[column].name, self.table.columns[0].format_cell(row)


class ValuesView(TableView):
    def __init__(self, context: UiContext) -> None:
        self._values = _ValuesModel(context)
        super().__init__(self._values)
        self._context = context
        # A header that shares the selection model queries the flags of every selected cell on each repaint.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(self._values, self))
        triggers = QAbstractItemView.EditTrigger
        self.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed)

    def show_data(self, data: Dataset) -> None:
        corrections = importing.get_active_corrections(self._context.controller.project)
        rows = data.get_row_indices([period for _, period in corrections])
        self._values.corrections = {
            (row, cell[0]): value for row, (cell, value) in zip(rows, corrections.items(), strict=True)
        }
        self._values.dataset_units = data.units
        self.show_table(build_dataset_table(data))

    def _get_selected_cells(self) -> list[tuple[int, int]]:
        """Return the (row, column) indices of the selected cells, excluding the period column."""
        ranges = list(self.selectionModel().selection())  # type: ignore[call-overload]
        if sum(cell_range.width() * cell_range.height() for cell_range in ranges) > _MAX_EDITED_CELL_COUNT:
            raise Error(
                f"At most {_MAX_EDITED_CELL_COUNT:,} values can be changed at once. Restrict the date range instead."
            )
        return [
            (index.row(), index.column()) for cell_range in ranges for index in cell_range.indexes() if index.column()
        ]

    def _edit_selected_cells(self, should_restore: bool) -> None:
        with self._context.report_errors():
            if cells := {self._values.get_cell_key(row, column): None for row, column in self._get_selected_cells()}:
                self._context.apply_edit(
                    importing.restore_values(cells) if should_restore else importing.correct_values(cells)
                )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._edit_selected_cells(should_restore=False)
        else:
            super().keyPressEvent(event)

    def build_context_menu(self) -> QMenu:
        menu, current = super().build_context_menu(), self.currentIndex()
        menu.addSeparator()
        actions = (
            menu.addAction(get_icon("pencil-outline"), "Co&rrect the value\tF2", lambda: self.edit(current)),
            menu.addAction(
                get_icon("cancel"), "&Exclude\tDel", partial(self._edit_selected_cells, should_restore=False)
            ),
            menu.addAction(
                get_icon("restore"),
                "Re&store the file's value",
                partial(self._edit_selected_cells, should_restore=True),
            ),
        )
        for action in actions:
            action.setEnabled(current.column() > 0)
        actions[-1].setEnabled(current.column() > 0 and bool(self._values.corrections))
        return menu
