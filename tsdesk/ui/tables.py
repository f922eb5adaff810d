"""The Qt model and view of a table spec. Cells are formatted lazily, when they are visible."""

import math
import re
from typing import Any

import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QFont, QFontMetrics, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QSizePolicy, QTableView

from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.ui.clipboard import ClipboardCell, copy_cells
from tsdesk.ui.column_widths import ColumnWidthHint, distribute_widths
from tsdesk.ui.theme import get_icon
from tsdesk.ui.widgets.menus import create_popup_menu
from tsdesk.ui.widgets.text import create_semibold_font, format_tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT_INDEX = QModelIndex()
_EMPTY_TABLE = Table("", ())
_ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_PADDING, _MAX_COLUMN_WIDTH = 14, 420
_MAX_MEASURED_CELLS = 600


class TableModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table = _EMPTY_TABLE
        self.row_count = 0
        self._bold_font = create_semibold_font(QFont())

    def show_table(self, table: Table) -> None:
        """Set `table`. If its shape is unchanged, skip the model reset to keep the selection and scroll position."""
        if len(table) != self.row_count or len(table.columns) != len(self.table.columns):
            self.beginResetModel()
            self.table, self.row_count = table, len(table)
            self.endResetModel()
            return
        self.table = table
        if table.columns:
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(table.columns) - 1)

    def rowCount(self, parent: Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else self.row_count

    def columnCount(self, parent: Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        match role:
            case Role.DisplayRole:
                return self.table.columns[index.column()].format_cell(index.row())
            case Role.TextAlignmentRole:
                return _get_alignment(self.table.columns[index.column()])
            case Role.FontRole if index.row() in self.table.bold_rows:
                return self._bold_font
            case Role.ToolTipRole if (column := self.table.columns[index.column()]).kind == "text":
                return format_tooltip(column.format_cell(index.row()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == Role.ToolTipRole:
            return format_tooltip(column.help or column.name)
        if role == Role.TextAlignmentRole:
            return _get_alignment(column)
        return column.name if role == Role.DisplayRole else None


class TableView(QTableView):
    """If `max_fitted_rows` is not 0, the height fits the rows up to that count, for use in a scrolling page."""

    def __init__(self, model: TableModel | None = None, *, max_fitted_rows: int = 0) -> None:
        super().__init__()
        self.table_model = model or TableModel()
        self.table_model.setParent(self)
        self.setModel(self.table_model)
        self._max_fitted_rows = max_fitted_rows
        self.width_hints: list[ColumnWidthHint] = []
        self._is_fitting = self._is_sized_by_user = False
        self.setProperty("padded", True)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setMinimumSectionSize(_PADDING)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().sectionResized.connect(self._on_section_resized)
        if max_fitted_rows:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    @property
    def table(self) -> Table:
        return self.table_model.table

    def show_table(self, table: Table | None) -> None:
        table = _EMPTY_TABLE if table is None else table
        if [column.name for column in table.columns] != [column.name for column in self.table.columns]:
            self._is_sized_by_user = False
        self.table_model.show_table(table)
        self.setAccessibleName(table.title or "Table")
        sample_size = max(3, _MAX_MEASURED_CELLS // max(len(table.columns), 1))
        self.width_hints = [
            ColumnWidthHint(
                self.measure_column_width(column, sample_size),
                self.measure_heading_width(column),
                column.kind == "text",
            )
            for column in table.columns
        ]
        self.fit_columns()
        self.viewport().update()

    def measure_column_width(self, column: TableColumn, sample_size: int) -> int:
        """Return the width that fits the heading of `column` and `sample_size` evenly spaced rows."""
        row_count = len(column.values)
        sampled_rows = {
            *range(0, row_count, row_count // sample_size + 1),
            *([row_count - 1] if row_count else []),
            *self.table.bold_rows,
        }
        longest_texts = sorted((column.format_cell(row) for row in sampled_rows if row < row_count), key=len)[-3:]
        metrics = QFontMetrics(create_semibold_font(self.font())) if self.table.bold_rows else self.fontMetrics()
        text_width = max((metrics.horizontalAdvance(text) for text in longest_texts), default=0)
        return min(max(text_width + _PADDING, self.measure_heading_width(column)), _MAX_COLUMN_WIDTH)

    def measure_heading_width(self, column: TableColumn) -> int:
        return self.fontMetrics().horizontalAdvance(column.name) + _PADDING

    def fit_columns(self) -> None:
        visible_indices = [index for index in range(len(self.width_hints)) if not self.isColumnHidden(index)]
        if not self._is_sized_by_user:
            self._is_fitting = True
            for index, width in zip(
                visible_indices,
                distribute_widths([self.width_hints[index] for index in visible_indices], self.viewport().width()),
                strict=True,
            ):
                self.setColumnWidth(index, width)
            self._is_fitting = False
        if self._max_fitted_rows:
            self.updateGeometry()

    def _on_section_resized(self, column_index: int, old_width: int, new_width: int) -> None:
        self._is_sized_by_user |= (
            bool(old_width and new_width) and not self._is_fitting and self.horizontalHeader().underMouse()
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_columns()

    def sizeHint(self) -> QSize:
        if not self._max_fitted_rows:
            return super().sizeHint()
        header = self.horizontalHeader()
        rows_height = min(len(self.table), self._max_fitted_rows) * self.verticalHeader().defaultSectionSize()
        scroll_bar_height = (
            self.horizontalScrollBar().sizeHint().height() if header.length() > self.viewport().width() else 0
        )
        return QSize(200, header.sizeHint().height() + rows_height + scroll_bar_height + 2 * self.frameWidth())

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height() if self._max_fitted_rows else 50)

    def copy_selection(self, whole_table: bool = False) -> None:
        """Copy the selected cells, or all of them if `whole_table`. Complete columns include their headings."""
        ranges = [] if whole_table else list(self.selectionModel().selection())  # type: ignore[call-overload]
        row_indices = sorted({row for cell_range in ranges for row in range(cell_range.top(), cell_range.bottom() + 1)})
        column_indices = sorted(
            {index for cell_range in ranges for index in range(cell_range.left(), cell_range.right() + 1)}
        )
        columns = [self.table.columns[index] for index in column_indices] or list(self.table.columns)
        row_indices = row_indices or list(range(len(self.table)))
        has_headings = len(row_indices) == len(self.table) and (len(row_indices) > 1 or len(columns) > 1)
        headings: list[list[ClipboardCell]] = [[column.name for column in columns]] if has_headings else []
        copy_cells([*headings, *zip(*(_get_clipboard_cells(column, row_indices) for column in columns), strict=True)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_selection()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.build_context_menu().popup(event.globalPos())

    def build_context_menu(self) -> QMenu:
        """Build the context menu. Subclasses extend it."""
        menu = create_popup_menu(self)
        copy_action = menu.addAction(get_icon("content-copy"), "&Copy", lambda: self.copy_selection())
        copy_action.setEnabled(self.selectionModel().hasSelection())
        menu.addAction(get_icon("table-large"), "Copy the whole &table", lambda: self.copy_selection(whole_table=True))
        return menu


def compute_row_order(column: TableColumn, descending: bool) -> list[int]:
    """Return row indices in natural sort order ("K = 10" after "K = 9"). Missing values always come last."""
    values = column.values
    observed_indices = [
        index for index, value in enumerate(values) if (math.isfinite(value) if column.is_numeric else value)
    ]
    sort_keys = (
        values
        if column.is_numeric
        else [re.sub(r"\d+", lambda digits: digits[0].zfill(12), text.casefold()) for text in values]
    )
    return [
        *sorted(observed_indices, key=sort_keys.__getitem__, reverse=descending),
        *sorted(set(range(len(values))) - set(observed_indices)),
    ]


def _get_alignment(column: TableColumn) -> Qt.AlignmentFlag:
    return _ALIGN_RIGHT if column.is_numeric else _ALIGN_LEFT


def _get_clipboard_cells(column: TableColumn, row_indices: list[int]) -> list[ClipboardCell]:
    if column.is_numeric:
        return [float(column.values[row]) for row in row_indices]
    if column.frequency is not None:
        return list(column.frequency.format_labels(pd.DatetimeIndex(column.values)[row_indices]))
    return [column.format_cell(row) for row in row_indices]
