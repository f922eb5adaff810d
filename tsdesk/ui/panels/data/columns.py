"""The list of dataset columns, each with its type, missing value count and sparkline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QListView, QMenu, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tsdesk.app.commands import importing
from tsdesk.data.dataset import Dataset
from tsdesk.data.unit_types import UNIT_LABELS
from tsdesk.data.units import format_value
from tsdesk.formatting import format_count, format_list
from tsdesk.presentation.chart_spec import get_hex_colour
from tsdesk.ui.context import UiContext
from tsdesk.ui.tables import Index, Role
from tsdesk.ui.theme import get_icon, get_theme
from tsdesk.ui.widgets.menus import create_popup_menu
from tsdesk.ui.widgets.text import format_tooltip

_ROOT_INDEX = QModelIndex()
_SPARKLINE_BIN_COUNT = 120
_MENU_BUTTON_WIDTH = 22
_MAX_CATEGORY_COUNT = 500


@dataclass(frozen=True, eq=False)
class ColumnPreview:
    """Summary of one column. `bin_minima` and `bin_maxima` hold its range in each time bin, scaled to [0, 1]."""

    detail: str
    tooltip_text: str
    missing_count: int
    is_numeric: bool
    bin_minima: np.ndarray
    bin_maxima: np.ndarray


def build_column_preview(data: Dataset, name: str) -> ColumnPreview:
    column = data.frame[name]
    is_numeric = not isinstance(column.dtype, pd.CategoricalDtype)
    values = column.to_numpy() if is_numeric else np.where(column.array.codes < 0, np.nan, column.array.codes)
    observed_mask = ~np.isnan(values)
    observed_count = int(np.count_nonzero(observed_mask))
    first_index, last_index = (
        int(np.argmax(observed_mask)),
        len(observed_mask) - 1 - int(np.argmax(observed_mask[::-1])),
    )
    missing_count = last_index - first_index + 1 - observed_count if observed_count else 0
    bin_starts = np.unique(np.arange(_SPARKLINE_BIN_COUNT) * len(values) // _SPARKLINE_BIN_COUNT)
    bin_minima, bin_maxima = np.fmin.reduceat(values, bin_starts), np.fmax.reduceat(values, bin_starts)
    minimum, maximum = np.fmin.reduce(bin_minima), np.fmax.reduce(bin_maxima)
    unit = data.get_unit(name)
    type_label = UNIT_LABELS[unit] if is_numeric else f"Category ({len(column.cat.categories):,})"
    parts = [
        type_label,
        format_count(missing_count, "gap") * bool(missing_count),
        "known in advance" * (name in data.known_predictors),
        "empty" * (not observed_count),
    ]
    date_range = " to ".join(data.frequency.format_labels(data.frame.index[[first_index, last_index]]))
    value_range = (
        f"From {format_value(minimum, unit)} to {format_value(maximum, unit)}"
        if is_numeric
        else format_list(column.cat.categories[:50], 6)
    )
    tooltip_text = (
        f"{name}\n{format_count(observed_count, 'value')}, {date_range}\n{value_range}" if observed_count else name
    )
    bin_minima, bin_maxima = (
        (bounds - minimum) / (maximum - minimum) if maximum > minimum else bounds * 0 + 0.5
        for bounds in (bin_minima, bin_maxima)
    )
    return ColumnPreview(
        " · ".join(filter(None, parts)), tooltip_text, missing_count, is_numeric, bin_minima, bin_maxima
    )


class _ColumnsModel(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self.names: list[str] = []
        self._previews: dict[int, ColumnPreview] = {}

    def show_data(self, data: Dataset) -> None:
        self.dataset, self._previews = data, {}
        if (names := list(data.frame.columns)) != self.names:
            self.beginResetModel()
            self.names = names
            self.endResetModel()

    def get_preview(self, row: int) -> ColumnPreview:
        """Compute the summary on first access, so that only visible columns cost time."""
        assert self.dataset is not None
        if row not in self._previews:
            self._previews[row] = build_column_preview(self.dataset, self.names[row])
        return self._previews[row]

    def rowCount(self, parent: Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.names)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        match role:
            case Role.DisplayRole:
                return self.names[index.row()]
            case Role.AccessibleDescriptionRole:
                return self.get_preview(index.row()).detail
            case Role.ToolTipRole:
                return format_tooltip(self.get_preview(index.row()).tooltip_text)
        return None


class _ColumnDelegate(QStyledItemDelegate):
    def __init__(self, model: _ColumnsModel, parent: QListView) -> None:
        super().__init__(parent)
        self._model, self._view = model, parent

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * self._view.fontMetrics().height() + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, summary, rect = get_theme().colours, self._model.get_preview(index.row()), option.rect
        painter.save()
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            is_selected = option.state & QStyle.StateFlag.State_Selected and self._view.hasFocus()
            painter.fillRect(rect, QColor(colours.selection if is_selected else colours.raised))
        sparkline_width = int(np.clip(rect.width() * 0.28, 50, 220))
        text_rect = rect.adjusted(6, 3, -_MENU_BUTTON_WIDTH, -3)
        sparkline_rect, metrics = (
            QRect(text_rect.right() - sparkline_width, rect.top() + 6, sparkline_width, rect.height() - 12),
            painter.fontMetrics(),
        )
        name, detail = index.data(), summary.detail
        max_name_width = max_detail_width = text_rect.width() - sparkline_width - 8
        # Halve the sparkline's height if either text line needs the full width.
        if metrics.horizontalAdvance(detail) > max_detail_width:
            max_detail_width = text_rect.width()
            sparkline_rect.setBottom(rect.center().y() - 1)
        elif metrics.horizontalAdvance(name) > max_name_width:
            max_name_width = text_rect.width()
            sparkline_rect.adjust(0, metrics.height() - 2, 0, 3)
        lines = (
            (name, max_name_width, colours.text, Qt.AlignmentFlag.AlignTop),
            (
                detail,
                max_detail_width,
                colours.warning if summary.missing_count else colours.muted,
                Qt.AlignmentFlag.AlignBottom,
            ),
        )
        for text, max_width, colour, alignment in lines:
            painter.setPen(QColor(colour))
            painter.drawText(text_rect, alignment, metrics.elidedText(text, Qt.TextElideMode.ElideRight, max_width))
        _paint_sparkline(painter, QRectF(sparkline_rect), summary)
        get_icon("dots-vertical").paint(painter, QRect(sparkline_rect.right() + 5, rect.center().y() - 7, 16, 16))
        painter.restore()


def _paint_sparkline(painter: QPainter, rect: QRectF, summary: ColumnPreview) -> None:
    is_dark, bin_count = get_theme().colours.is_dark, len(summary.bin_minima)
    observed_bins = np.flatnonzero(~np.isnan(summary.bin_minima))
    if not summary.is_numeric:
        bin_width = rect.width() / bin_count
        for index in observed_bins:
            colour = QColor(get_hex_colour(0, is_dark))
            colour.setAlphaF(0.15 + 0.3 * float(summary.bin_minima[index] + summary.bin_maxima[index]))
            painter.fillRect(QRectF(rect.left() + index * bin_width, rect.center().y() - 5, bin_width, 10), colour)
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(get_hex_colour(0, is_dark)), 1))
    bin_width = rect.width() / max(bin_count - 1, 1)
    for segment in np.split(observed_bins, np.flatnonzero(np.diff(observed_bins) > 1) + 1):
        points = (
            (index, float(bounds[index])) for index in segment for bounds in (summary.bin_minima, summary.bin_maxima)
        )
        painter.drawPolyline(
            [QPointF(rect.left() + index * bin_width, rect.bottom() - y * rect.height()) for index, y in points]
        )


class ColumnsView(QListView):
    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self.columns = _ColumnsModel(self)
        self.setModel(self.columns)
        self.setItemDelegate(_ColumnDelegate(self.columns, self))
        self.setAccessibleName("Columns")
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setMinimumHeight(40)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_data(self, data: Dataset) -> None:
        self.columns.show_data(data)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and point.x() > self.viewport().width() - _MENU_BUTTON_WIDTH:
            self._open_menu(self.indexAt(point), event.globalPosition().toPoint())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        is_keyboard = event.reason() == QContextMenuEvent.Reason.Keyboard
        self._open_menu(self.currentIndex() if is_keyboard else self.indexAt(event.pos()), event.globalPos())

    def _open_menu(self, index: Index, global_position: QPoint) -> None:
        if index.isValid():
            self.build_column_menu(index.row()).popup(global_position)

    def build_column_menu(self, row: int) -> QMenu:
        name, data = self.columns.names[row], self.columns.dataset
        assert data is not None
        is_categorised = name in self._context.controller.project.adjustments.categories
        menu = create_popup_menu(self)
        known_action = menu.addAction(
            "&Known in advance",
            lambda: self._context.apply_edit(importing.mark_known(name, name not in data.known_predictors)),
        )
        known_action.setToolTip(
            format_tooltip("Its future values are planned, like a price or a promotion, so backtests may use them.")
        )
        category_action = menu.addAction(
            "Treat as a &category", lambda: self._context.apply_edit(importing.mark_category(name, not is_categorised))
        )
        category_action.setToolTip(
            format_tooltip("Each different value gets an effect of its own, as for a shop's number.")
        )
        can_categorise = (
            self.columns.get_preview(row).is_numeric and data.frame[name].iloc[:20_000].nunique() <= _MAX_CATEGORY_COUNT
        )
        category_action.setEnabled(is_categorised or can_categorise)
        for action, is_checked in (
            (known_action, name in data.known_predictors),
            (category_action, not self.columns.get_preview(row).is_numeric),
        ):
            action.setCheckable(True)
            action.setChecked(is_checked)
        return menu
