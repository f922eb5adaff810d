"""The file's raw cells, with the detected table highlighted."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QAbstractItemView, QTableView

from tsdesk.data.parsing.cells import format_column_letters
from tsdesk.importers.preview import HEADER, TIME, UNUSED, VALUE, SheetExcerpt
from tsdesk.ui.tables import Index, Role
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.text import create_semibold_font, format_tooltip

CELL_ROLE_STYLES = {
    HEADER: ("Names", "warning_background"),
    TIME: ("Time", "good_background"),
    VALUE: ("Values", "accent_background"),
}

_ROOT_INDEX = QModelIndex()


class _SheetModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.excerpt: SheetExcerpt | None = None

    def rowCount(self, parent: Index = _ROOT_INDEX) -> int:
        return len(self.excerpt.row_indices) if self.excerpt and not parent.isValid() else 0

    def columnCount(self, parent: Index = _ROOT_INDEX) -> int:
        return self.excerpt.cell_roles.shape[1] if self.excerpt and not parent.isValid() else 0

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        assert self.excerpt
        cell_role = int(self.excerpt.cell_roles[index.row(), index.column()])
        match role:
            case Role.DisplayRole:
                return " ".join(self.excerpt.texts[index.row()][index.column()].splitlines())
            case Role.ToolTipRole:
                return format_tooltip(self.excerpt.texts[index.row()][index.column()])
            case Role.BackgroundRole if cell_role != UNUSED:
                return QColor(getattr(get_theme().colours, CELL_ROLE_STYLES[cell_role][1]))
            case Role.ForegroundRole if cell_role == UNUSED and self.excerpt.cell_roles.any():
                return QColor(get_theme().colours.muted)
            case Role.FontRole if cell_role == HEADER:
                return create_semibold_font(QFont())
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole or self.excerpt is None:
            return None
        return (
            format_column_letters(section)
            if orientation == Qt.Orientation.Horizontal
            else self.excerpt.row_indices[section] + 1
        )


class SheetView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._model = _SheetModel(self)
        self.setModel(self._model)
        self.setAccessibleName("The file's cells")
        self.setSelectionMode(QAbstractItemView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultSectionSize(96)
        self.verticalHeader().setHighlightSections(False)
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)

    def show_excerpt(self, excerpt: SheetExcerpt | None) -> None:
        previous_excerpt = self._model.excerpt
        if previous_excerpt and excerpt and previous_excerpt.texts == excerpt.texts:
            self._model.excerpt = excerpt
            self.viewport().update()
            return
        self._model.beginResetModel()
        self._model.excerpt = excerpt
        self._model.endResetModel()
        if excerpt:
            self._fit_columns(excerpt)

    def _fit_columns(self, excerpt: SheetExcerpt) -> None:
        """Size the columns to the detected table's rows, ignoring any title above it."""
        rows = [
            row for row, cell_roles in zip(excerpt.texts, excerpt.cell_roles, strict=True) if cell_roles.any()
        ] or excerpt.texts
        for column, texts in enumerate(list(zip(*rows[:40], strict=True))[:40]):
            width = self.fontMetrics().horizontalAdvance(max(texts, key=len)) + 26
            self.setColumnWidth(column, min(max(width, 64), 240))

    def get_selected_range(self) -> str:
        """Return a range such as "B5:E60", or "B5:E" if it reaches the last row, so that appended rows are read."""
        excerpt, selection = self._model.excerpt, self.selectionModel().selection()
        if excerpt is None or selection.isEmpty():
            return ""
        cell_range = selection.first()
        if cell_range.height() < 2:
            return ""
        last_row = (
            "" if cell_range.bottom() == len(excerpt.row_indices) - 1 else excerpt.row_indices[cell_range.bottom()] + 1
        )
        first_cell = f"{format_column_letters(cell_range.left())}{excerpt.row_indices[cell_range.top()] + 1}"
        return f"{first_cell}:{format_column_letters(cell_range.right())}{last_row}"
