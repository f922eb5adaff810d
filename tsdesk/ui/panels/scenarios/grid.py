"""The scenario grid's view, with spreadsheet-style mouse and keyboard handling."""

import numpy as np
from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QKeyCombination,
    QModelIndex,
    QPoint,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QAction,
    QColor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QComboBox, QHeaderView, QTableView, QWidget

from tsdesk.app.scenario_sheet import CellBlock
from tsdesk.errors import CellError
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.ui.panels.scenarios.editors import DROP_DOWN_WIDTH, CellDelegate
from tsdesk.ui.panels.scenarios.header import RuleHeader
from tsdesk.ui.panels.scenarios.model import ScenarioGridModel
from tsdesk.ui.theme import get_theme

_FILL_HANDLE_SIZE = 7
_MAX_STRETCHED_WIDTH, _MAX_CELL_WIDTH = 150, 260
_Key, _Modifier, _Trigger = Qt.Key, Qt.KeyboardModifier, QAbstractItemView.EditTrigger


class ScenarioGrid(QTableView):
    handle_dragged = Signal(int)  # the exclusive end step of the fill

    def __init__(self) -> None:
        super().__init__()
        self.cells = ScenarioGridModel()
        self.cells.setParent(self)
        self.header = RuleHeader(self.cells)
        self.delegate = CellDelegate(self.cells, self)
        self.setHorizontalHeader(self.header)
        self.setItemDelegate(self.delegate)
        self.setModel(self.cells)
        self.setAccessibleName("Future values")
        self.setSelectionMode(QAbstractItemView.SelectionMode.ContiguousSelection)
        self.setEditTriggers(_Trigger.DoubleClicked | _Trigger.EditKeyPressed | _Trigger.AnyKeyPressed)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setWordWrap(False)
        self.setMouseTracking(True)
        self.setMinimumHeight(60)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.header.sectionResized.connect(self._on_section_resized)
        self.selectionModel().selectionChanged.connect(self._update_viewports)
        self._fill_stop_step: int | None = None
        self._is_resizing_columns = self._is_sized_by_user = False

    def show_inputs(self, inputs: ScenarioInputs, cell_error: CellError | None) -> None:
        previous_names, previous_error = self.cells.names, self.cells.cell_error
        if self.cells.set_inputs(inputs, cell_error):
            self._is_sized_by_user &= previous_names == self.cells.names
            self.select_block(CellBlock((self.cells.names[0],), range(1)))
            self.updateGeometries()
            self._scroll_to_origin()
        if cell_error is not None and str(cell_error) != str(previous_error) and not self.hasFocus():
            self.select_error_cell()
        self._fit_columns()
        self._update_viewports()

    def select_error_cell(self) -> None:
        cell_error = self.cells.cell_error
        if cell_error is not None and (names := [name for name in cell_error.columns if name in self.cells.names]):
            self.select_block(CellBlock((names[0],), range(cell_error.step, cell_error.step + 1)))
            self.scrollTo(self.currentIndex())

    @property
    def block(self) -> CellBlock:
        """The selected cells, or the current cell if none is selected."""
        ranges = list(self.selectionModel().selection())  # type: ignore[call-overload]
        corners = [corner for cell_range in ranges for corner in (cell_range.topLeft(), cell_range.bottomRight())] or [
            self.currentIndex()
        ]
        rows, columns = [max(index.row(), 0) for index in corners], [max(index.column(), 0) for index in corners]
        steps = range(min(rows) - self.cells.actual_row_count, max(rows) + 1 - self.cells.actual_row_count)
        return CellBlock(tuple(self.cells.names[min(columns) : max(columns) + 1]), steps)

    def select_block(self, block: CellBlock) -> None:
        first, last = self._get_corner_indices(block)
        self.selectionModel().setCurrentIndex(first, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.selectionModel().select(QItemSelection(first, last), QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def get_fill_handle_rect(self) -> QRect:
        """Return the rectangle of the fill handle, at the selection's bottom right corner."""
        corner = self._get_block_rect(self.block).bottomRight()
        return QRect(corner - QPoint(_FILL_HANDLE_SIZE - 3, _FILL_HANDLE_SIZE - 3), corner + QPoint(2, 2))

    def _get_corner_indices(self, block: CellBlock) -> tuple[QModelIndex, QModelIndex]:
        column_indices = [self.cells.names.index(name) for name in block.columns]
        top, bottom = (
            min(block.steps[end] + self.cells.actual_row_count, len(self.cells.labels) - 1) for end in (0, -1)
        )
        return self.cells.index(top, min(column_indices)), self.cells.index(bottom, max(column_indices))

    def _get_block_rect(self, block: CellBlock) -> QRect:
        first, last = self._get_corner_indices(block)
        return self.visualRect(first).united(self.visualRect(last))

    def _scroll_to_origin(self) -> None:
        """Scroll so that actual rows take about a quarter of the viewport at most."""
        visible_row_count = self.viewport().height() // self.verticalHeader().defaultSectionSize()
        self.verticalScrollBar().setValue(max(self.cells.actual_row_count - max(visible_row_count // 4, 1), 0))

    def _update_viewports(self) -> None:
        self.viewport().update()
        self.header.viewport().update()

    def _fit_columns(self) -> None:
        """Resize the columns, giving spare width first to those whose rule text is elided."""
        if self._is_sized_by_user or not self.cells.names:
            return
        widths = (
            np.maximum(self.header.measure_section_widths(column_index), self._measure_cell_width(column_index))
            for column_index in range(len(self.cells.names))
        )
        min_widths, full_widths = np.column_stack(list(widths)).tolist()
        deficits = [full_width - width for full_width, width in zip(full_widths, min_widths, strict=True)]
        spare_width = max(self.viewport().width() - sum(min_widths), 0)
        equal_share = max(spare_width - sum(deficits), 0) // len(min_widths)
        self._is_resizing_columns = True
        for column_index, width in enumerate(min_widths):
            extra_width = min(deficits[column_index], spare_width * deficits[column_index] // max(sum(deficits), 1))
            self.setColumnWidth(
                column_index,
                min(width + extra_width + equal_share, max(_MAX_STRETCHED_WIDTH, width, full_widths[column_index])),
            )
        self._is_resizing_columns = False

    def _measure_cell_width(self, column_index: int) -> int:
        predictor, cells = self.cells.inputs.columns[column_index], self.cells
        rows = {0, cells.actual_row_count, len(cells.labels) - 1}
        texts = predictor.history.levels[:50] or [cells.index(row, column_index).data() for row in rows]
        max_text_width = max(map(self.fontMetrics().horizontalAdvance, texts))
        return min(max_text_width + 12 + (0 if predictor.history.is_numeric else DROP_DOWN_WIDTH - 4), _MAX_CELL_WIDTH)

    def _on_section_resized(self) -> None:
        self._is_sized_by_user |= not self._is_resizing_columns and self.header.underMouse()

    def _open_category_popup(self, index: QModelIndex) -> bool:
        if not self.cells.is_required(index) or self.cells.get_predictor(index).history.is_numeric:
            return False
        self.setCurrentIndex(index)
        if self.indexWidget(index) is None:
            self.edit(index)
        if isinstance(editor := self.indexWidget(index), QComboBox):
            editor.showPopup()
        return True

    def _find_shortcut_action(self, event: QKeyEvent) -> QAction | None:
        keys = QKeySequence(QKeyCombination(event.modifiers() & ~_Modifier.KeypadModifier, _Key(event.key())))
        return next((action for action in self.actions() if keys in action.shortcuts()), None)

    def _move_current_cell(self, row_offset: int) -> None:
        current = self.currentIndex()
        if (index := current.siblingAtRow(current.row() + row_offset)).isValid():
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        hints = QAbstractItemDelegate.EndEditHint
        super().closeEditor(editor, hints.NoHint)
        if hint == hints.SubmitModelCache:
            self._move_current_cell(1)
        elif hint in (hints.EditNextItem, hints.EditPreviousItem):
            self.focusNextPrevChild(hint == hints.EditNextItem)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Move to the adjacent cell, or out of the grid from its first or last cell."""
        last_index = self.cells.index(len(self.cells.labels) - 1, len(self.cells.names) - 1)
        is_at_end = self.currentIndex() == (last_index if forward else self.cells.index(0, 0))
        return QWidget.focusNextPrevChild(self, forward) if is_at_end else super().focusNextPrevChild(forward)

    def event(self, event: QEvent) -> bool:
        # The grid's shortcuts override the window's, such as Paste, which imports new data.
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and self._find_shortcut_action(event)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers, current = event.key(), event.modifiers(), self.currentIndex()
        if action := self._find_shortcut_action(event):
            action.trigger()
        elif key in (_Key.Key_Return, _Key.Key_Enter):
            self._move_current_cell(-1 if modifiers & _Modifier.ShiftModifier else 1)
        elif key in (_Key.Key_Tab, _Key.Key_Backtab) and modifiers & _Modifier.ControlModifier:
            QWidget.focusNextPrevChild(self, key == _Key.Key_Tab)
        elif key == _Key.Key_Down and modifiers & _Modifier.AltModifier:
            self._open_category_popup(current)
        elif key in (_Key.Key_Up, _Key.Key_Down) and modifiers & _Modifier.ControlModifier:
            end = current.siblingAtRow(
                self.cells.actual_row_count if key == _Key.Key_Up else len(self.cells.labels) - 1
            )
            self.selectionModel().setCurrentIndex(end, QItemSelectionModel.SelectionFlag.NoUpdate)
            start = current if modifiers & _Modifier.ShiftModifier else end
            self.selectionModel().select(QItemSelection(start, end), QItemSelectionModel.SelectionFlag.ClearAndSelect)
        elif self.cells.is_required(current) or not event.text().strip():
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        index, is_left_button = self.indexAt(position), event.button() == Qt.MouseButton.LeftButton
        if is_left_button and self.get_fill_handle_rect().contains(position):
            self._fill_stop_step = self.block.steps.stop
        elif not (
            is_left_button
            and position.x() > self.visualRect(index).right() - DROP_DOWN_WIDTH
            and self._open_category_popup(index)
        ):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if self._fill_stop_step is None:
            is_over_handle = self.get_fill_handle_rect().contains(position)
            self.viewport().setCursor(Qt.CursorShape.CrossCursor if is_over_handle else Qt.CursorShape.ArrowCursor)
            super().mouseMoveEvent(event)
            return
        row = self.rowAt(max(position.y(), 0))
        index = self.currentIndex().siblingAtRow(row if row >= 0 else len(self.cells.labels) - 1)
        self._fill_stop_step = max(self.cells.get_step(index) + 1, self.block.steps.stop)
        self.scrollTo(index)
        self._update_viewports()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stop, self._fill_stop_step = self._fill_stop_step, None
        if stop is None:
            super().mouseReleaseEvent(event)
        elif stop > self.block.steps.stop:
            self.handle_dragged.emit(stop)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if self.get_fill_handle_rect().contains(position):
            self.handle_dragged.emit(len(self.cells.labels) - self.cells.actual_row_count)
        elif not self._open_category_popup(self.indexAt(position)):
            super().mouseDoubleClickEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()
        if self.verticalScrollBar().value() < self.cells.actual_row_count and not self.hasFocus():
            self._scroll_to_origin()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.cells.names:
            return
        colours, block = get_theme().colours, self.block
        outline_colour = QColor(colours.accent if self.hasFocus() else colours.outline)
        with QPainter(self.viewport()) as painter:
            painter.setPen(QColor(colours.muted))
            origin_y = self.rowViewportPosition(self.cells.actual_row_count) - 1
            painter.drawLine(0, origin_y, self.header.length() - self.header.offset() - 1, origin_y)
            fill_block = CellBlock(block.columns, range(block.steps.start, self._fill_stop_step or block.steps.stop))
            painter.setPen(
                QPen(outline_colour, 1, Qt.PenStyle.SolidLine if self._fill_stop_step is None else Qt.PenStyle.DashLine)
            )
            painter.drawRect(
                self._get_block_rect(fill_block).adjusted(0, 0, -1, -1) & self.viewport().rect().adjusted(-2, -2, 2, 2)
            )
            painter.fillRect(self.get_fill_handle_rect().adjusted(1, 1, -1, -1), outline_colour)
