"""Commands on the selected grid cells: enter, copy, paste, clear and fill."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication

from tsdesk.app import scenario_paste
from tsdesk.app import scenario_sheet as sheet
from tsdesk.app.commands import scenarios
from tsdesk.app.scenario_sheet import CellBlock
from tsdesk.errors import Error
from tsdesk.forecasting.manual_values import ValuesByColumn
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.importers.formats.source_workbook import PastedText
from tsdesk.ui.clipboard import ClipboardCell, Quantity, copy_cells
from tsdesk.ui.context import UiContext
from tsdesk.ui.panels.scenarios.grid import ScenarioGrid
from tsdesk.ui.panels.scenarios.importing import (
    get_regional_date_order,
    import_future_values,
    suggest_horizon_extension,
)
from tsdesk.ui.panels.scenarios.rule_menu import add_rule_actions
from tsdesk.ui.theme import get_icon
from tsdesk.ui.widgets.menus import create_popup_menu
from tsdesk.ui.widgets.number_field import get_decimal_mark

_StandardKey = QKeySequence.StandardKey


class GridCommands(QObject):
    command_finished = Signal(str)  # emitted after each command, with its error message or ""

    def __init__(self, context: UiContext, grid: ScenarioGrid) -> None:
        super().__init__(grid)
        self._context, self._grid = context, grid
        self._action_groups = [
            [
                self._create_action("Cu&t", "content-cut", self.cut_selection, _StandardKey.Cut),
                self._create_action("&Copy", "content-copy", self.copy_selection, _StandardKey.Copy),
                self._create_action("Copy all with &headings", "table-large", self.copy_all_cells),
                self._create_action("&Paste", "content-paste", self.paste_clipboard, _StandardKey.Paste),
                self._create_action("C&lear", "eraser", self.clear_selection, "Del", "Backspace"),
            ],
            [
                self._create_action("Fill &down", "arrow-down", self.fill_down, "Ctrl+D"),
                self._create_action("Fill to the &end", "arrow-collapse-down", self.fill_to_end),
                self._create_action("&Back to the rule", "restore", self.restore_selection, "Ctrl+Del"),
            ],
        ]
        grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        grid.customContextMenuRequested.connect(self._open_menu)
        grid.header.rule_menu_requested.connect(self._open_rule_menu)
        grid.delegate.text_entered.connect(lambda *arguments: self._run_command(partial(self._enter_text, *arguments)))
        grid.handle_dragged.connect(lambda stop: self._run_command(partial(self._extend_selection, stop)))

    @property
    def _inputs(self) -> ScenarioInputs:
        return self._grid.cells.inputs

    def copy_selection(self) -> None:
        block = self._grid.block
        copy_cells([[self._get_clipboard_cell(name, step) for name in block.columns] for step in block.steps])

    def copy_all_cells(self) -> None:
        cells = self._grid.cells
        labels = enumerate(cells.labels[cells.actual_row_count :])
        rows = [[label, *(self._get_clipboard_cell(name, step) for name in cells.names)] for step, label in labels]
        copy_cells([["Period", *cells.names], *rows])

    def cut_selection(self) -> None:
        self.copy_selection()
        self.clear_selection()

    def clear_selection(self) -> None:
        self._set_cells(sheet.fill_block(self._inputs, self._grid.block, None), "Clear cells")

    def restore_selection(self) -> None:
        steps = sheet.get_editable_steps(self._inputs, self._grid.block)
        self._context.controller.apply_edit(scenarios.restore_cells(self._inputs, steps))

    def paste_clipboard(self) -> None:
        inputs, block, text = self._inputs, self._grid.block, QApplication.clipboard().text()
        rows = scenario_paste.split_clipboard_text(text)
        if (table := scenario_paste.build_dated_table(inputs, rows, block)) is not None:
            import_future_values(
                self._context, PastedText(table), "Paste", get_decimal_mark(), get_regional_date_order()
            )
            return
        cells = scenario_paste.paste_rows(inputs, rows, block, get_decimal_mark())
        self._set_cells(cells, "Paste")
        steps = next(iter(cells.values()))
        self._grid.select_block(CellBlock(tuple(cells), range(min(steps), max(steps) + 1)))
        suggest_horizon_extension(self._context, cells)

    def fill_down(self) -> None:
        """Copy the selection's first row to its other rows. A single selected row is copied from the row above."""
        block = self._grid.block
        source_step = max(block.steps.start - (len(block.steps) == 1), -1)
        self._fill_cells(CellBlock(block.columns, range(source_step, source_step + 1)), block.steps.stop)

    def fill_to_end(self) -> None:
        self._fill_cells(self._grid.block, self._inputs.horizon)

    def _fill_cells(self, source: CellBlock, stop_step: int, as_series: bool = False) -> None:
        self._set_cells(sheet.extend_block(self._inputs, source, stop_step, as_series), "Fill down")

    def _extend_selection(self, stop_step: int) -> None:
        block = self._grid.block
        if stop_step > block.steps.stop:
            self._fill_cells(block, stop_step, as_series=True)
            self._grid.select_block(CellBlock(block.columns, range(block.steps.start, stop_step)))

    def _enter_text(self, row_index: int, column_index: int, text: str, fill_selection: bool) -> None:
        inputs, name, step = (
            self._inputs,
            self._grid.cells.names[column_index],
            row_index - self._grid.cells.actual_row_count,
        )
        block = self._grid.block if fill_selection else CellBlock((name,), range(step, step + 1))
        self._set_cells(sheet.enter_text(inputs, block, text, get_decimal_mark()), "Change future values")

    def _get_clipboard_cell(self, name: str, step: int) -> ClipboardCell:
        value = (
            sheet.get_cell_value(self._inputs, name, step) if step < self._inputs.required_step_counts[name] else None
        )
        if isinstance(value, float) and (unit := self._inputs.columns_by_name[name].history.unit) != "number":
            return Quantity(value, unit)
        return math.nan if value is None else value

    def _set_cells(self, cells: ValuesByColumn, undo_label: str) -> None:
        if not cells:
            raise Error("Select some of the future cells first.")
        self._context.controller.apply_edit(scenarios.set_cells(self._inputs, cells, undo_label))

    def _run_command(self, command: Callable[[], None]) -> None:
        try:
            command()
        except Error as error:
            self.command_finished.emit(str(error))
        else:
            self.command_finished.emit("")

    def _create_action(
        self, text: str, icon_name: str, command: Callable[[], None], *keys: str | _StandardKey
    ) -> QAction:
        action = QAction(get_icon(icon_name), text, self._grid)
        bindings = ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key) for key in keys)
        action.setShortcuts([binding for key_bindings in bindings for binding in key_bindings])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: self._run_command(command))
        self._grid.addAction(action)
        return action

    def _open_menu(self, position: QPoint) -> None:
        menu = create_popup_menu(self._grid)
        for group in self._action_groups:
            menu.addActions(group)
            menu.addSeparator()
        add_rule_actions(
            menu.addMenu("Fill the column by &rule"), self._context, self._inputs, self._grid.block.columns[0]
        )
        menu.popup(self._grid.viewport().mapToGlobal(position))

    def _open_rule_menu(self, column_index: int, global_position: QPoint) -> None:
        menu = create_popup_menu(self._grid)
        add_rule_actions(menu, self._context, self._inputs, self._grid.cells.names[column_index])
        menu.popup(global_position)
