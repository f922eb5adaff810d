"""A responsive grid of charts."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QWidget

from tsdesk.presentation.chart_spec import Chart
from tsdesk.ui.plots.view import ChartView

_LEGEND_HEIGHT = 22


class ChartGrid(QWidget):
    """Uses two columns from `two_column_min_width` pixels. With an odd chart count, the first chart spans both."""

    menu_at_date = Signal(QMenu, object)

    def __init__(self, two_column_min_width: int, row_height: int) -> None:
        super().__init__()
        self.views: list[ChartView] = []
        self._two_column_min_width, self._row_height = two_column_min_width, row_height
        self._chart_count = 0
        self._layout_state = (0, False)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)

    @property
    def charts(self) -> list[Chart | None]:
        return [view.chart for view in self.views[: self._chart_count]]

    def show_charts(self, charts: Sequence[Chart]) -> None:
        while len(self.views) < len(charts):
            self.views.append(view := ChartView(compact=True))
            view.menu_at_date.connect(self.menu_at_date)
        for index, view in enumerate(self.views):
            view.show_chart(charts[index] if index < len(charts) else None)
            has_legend = view.chart is not None and any(layer.label and layer.in_legend for layer in view.chart.layers)
            view.setMinimumHeight(self._row_height + _LEGEND_HEIGHT * has_legend)
        self._chart_count = len(charts)
        self._arrange_charts()

    def hasHeightForWidth(self) -> bool:
        """Return False, so that a scroll area shrinks the charts to their minimum height before it scrolls."""
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange_charts()

    def _arrange_charts(self) -> None:
        has_two_columns = self.width() >= self._two_column_min_width and self._chart_count > 2
        if (self._chart_count, has_two_columns) == self._layout_state:
            return
        self._layout_state = self._chart_count, has_two_columns
        for row_index in range(self._grid.rowCount()):
            self._grid.setRowStretch(row_index, 0)
        full_width_count = self._chart_count % 2 if has_two_columns else self._chart_count
        for index, view in enumerate(self.views):
            self._grid.removeWidget(view)
            if index < self._chart_count:
                row_index, column_index = (
                    (index, 0) if index < full_width_count else divmod(index + full_width_count, 2)
                )
                self._grid.addWidget(view, row_index, column_index, 1, 2 if index < full_width_count else 1)
                self._grid.setRowStretch(row_index, 1)
            view.setVisible(index < self._chart_count)
