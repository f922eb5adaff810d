"""The model table's view: selection, renaming and the compact layout for narrow docks."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QAbstractItemModel, QItemSelection, QItemSelectionModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QMenu, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.views.ranking import REQUIRED_COLUMNS, RankingRow
from tsdesk.ui.colours import ColourRole
from tsdesk.ui.context import UiContext
from tsdesk.ui.panels.models.cells import ModelCells
from tsdesk.ui.tables import Index, TableView
from tsdesk.ui.theme import get_icon, get_theme
from tsdesk.ui.widgets.notice import ICONS_BY_COLOUR_ROLE

MODEL_ACTIONS = ("choose_model", "rename_model", "duplicate_model", "delete_model")

_ICON_SIZE = 14
_MIN_TERMS_WIDTH = 140
_TEXT_COLUMNS = ("Terms", "Residuals", "Fitted as")
# These follow from AICc, so a narrow table hides them, in this order, to keep the backtest's error in view.
_REDUNDANT_COLUMNS = ("Weight", "Δ")
_ICON_COLUMNS = ("Model", "Residuals")
_SelectionFlag = QItemSelectionModel.SelectionFlag


class _ModelCellDelegate(QStyledItemDelegate):
    """Paints cells and edits model names. The editor stores the model id, since rows move as fits finish."""

    renamed = Signal(int, str)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        view = self.parent()
        assert isinstance(view, ModelsView)
        if view.is_compact:
            option.displayAlignment = (
                option.displayAlignment & ~Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignTop
            )
        if view.columnSpan(index.row(), index.column()) > 1:
            option.rect.setRight(min(option.rect.right(), view.viewport().width()))

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        model = index.model()
        if isinstance(editor, QLineEdit) and isinstance(model, ModelCells) and editor.property("id") is None:
            entry = model.rows[index.row()].entry
            editor.setProperty("id", entry.id)
            editor.setAccessibleName("Model name")
            editor.setText(entry.name)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        self.renamed.emit(editor.property("id"), editor.property("text"))


class ModelsView(TableView):
    def __init__(self, context: UiContext) -> None:
        self._models = ModelCells()
        super().__init__(self._models)
        self._context = context
        self._is_updating = self.is_compact = False
        self.cell_delegate = _ModelCellDelegate(self)
        self.setItemDelegate(self.cell_delegate)
        self.setIconSize(QSize(_ICON_SIZE, _ICON_SIZE))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked | QAbstractItemView.EditTrigger.EditKeyPressed)
        self.setAutoScroll(False)
        self.selectionModel().selectionChanged.connect(self._publish_selection)
        self.clicked.connect(self._publish_selection)

    @property
    def rows(self) -> Sequence[RankingRow]:
        return self._models.rows

    @property
    def is_editing(self) -> bool:
        return self.state() == QAbstractItemView.State.EditingState

    def show_models(
        self, rows: Sequence[RankingRow], table: Table, findings: Mapping[int, tuple[ColourRole, str]]
    ) -> None:
        """Display `table`. `findings` maps a model id to the severity and full text of its residual verdict."""
        self._is_updating = True
        models = self._models
        models.rows, models.findings, models.chosen_id = rows, findings, self._context.controller.project.chosen
        self.show_table(table)
        self.clearSpans()
        for row_index, row in enumerate(rows):
            if row.fit is None or row.note:
                self.setSpan(row_index, 1, 1, (len(REQUIRED_COLUMNS) if row.fit else len(table.columns)) - 1)
        self._is_updating = False

    def show_selection(self, ids: Sequence[int]) -> None:
        row_indices = {row.entry.id: row_index for row_index, row in enumerate(self.rows)}
        requested_rows = [row_indices[id] for id in ids if id in row_indices]
        if set(requested_rows) == self._get_selected_rows() or not requested_rows:
            return
        selection = QItemSelection()
        for row_index in requested_rows:
            selection.select(
                self._models.index(row_index, 0), self._models.index(row_index, len(self.table.columns) - 1)
            )
        self._is_updating = True
        self.selectionModel().setCurrentIndex(self._models.index(requested_rows[0], 0), _SelectionFlag.NoUpdate)
        self.selectionModel().select(selection, _SelectionFlag.ClearAndSelect)
        self._is_updating = False

    def currentChanged(self, current: Index, previous: Index) -> None:
        """Scroll to `current`, keeping the horizontal position when the row changes."""
        super().currentChanged(current, previous)
        scroll_x = self.horizontalScrollBar().value()
        self.scrollTo(current)
        if current.row() != previous.row():
            self.horizontalScrollBar().setValue(scroll_x)

    def rename_current_model(self) -> None:
        self.edit(self.currentIndex().siblingAtColumn(0))

    def measure_column_width(self, column: TableColumn, sample_size: int) -> int:
        return super().measure_column_width(column, sample_size) + (
            _ICON_SIZE + 6 if column.name in _ICON_COLUMNS else 0
        )

    def fit_columns(self) -> None:
        """If the columns exceed the available width, move the text columns to extra lines under each model."""
        names = [column.name for column in self.table.columns]
        available_width = self.width() - self.verticalScrollBar().sizeHint().width()
        # Long terms are elided before they stack the other columns.
        widths = (
            min(width_hint.full_width, _MIN_TERMS_WIDTH) if name == "Terms" else width_hint.full_width
            for name, width_hint in zip(names, self.width_hints, strict=False)
        )
        self.is_compact = sum(widths) > available_width and any(name in _TEXT_COLUMNS for name in names)
        hidden_names = set(_TEXT_COLUMNS if self.is_compact else ())
        full_widths = {name: hint.full_width for name, hint in zip(names, self.width_hints, strict=False)}
        for redundant_name in _REDUNDANT_COLUMNS if self.is_compact and "RMSE" in names else ():
            visible_names = (name for name in names[: names.index("RMSE") + 1] if name not in hidden_names)
            if sum(full_widths.get(name, 0) for name in visible_names) > available_width:
                hidden_names.add(redundant_name)
        for column_index, name in enumerate(names):
            self.setColumnHidden(column_index, name in hidden_names)
        line_height = self.fontMetrics().height()
        line_count = 3 if "Terms" in names else 2
        self.verticalHeader().setDefaultSectionSize(
            line_count * line_height + 3 if self.is_compact else line_height + 8
        )
        super().fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.is_compact or not self.rows:
            return
        first_row, last_row = max(self.rowAt(0), 0), self.rowAt(self.viewport().height()) % len(self.rows)
        line_height = self.fontMetrics().height()
        with QPainter(self.viewport()) as painter:
            for row_index in range(first_row, last_row + 1):
                rect = QRect(
                    0, self.rowViewportPosition(row_index) + line_height + 1, self.viewport().width(), line_height
                )
                rect.adjust(_ICON_SIZE + 12, 0, -6, 0)
                self._paint_second_line(painter, self.rows[row_index], QRect(rect))
                terms = self.fontMetrics().elidedText(
                    self.rows[row_index].terms_text, Qt.TextElideMode.ElideRight, rect.width()
                )
                painter.drawText(rect.translated(0, line_height), 0, terms)

    def _paint_second_line(self, painter: QPainter, row: RankingRow, rect: QRect) -> None:
        metrics = self.fontMetrics()
        painter.setPen(QColor(get_theme().colours.muted))
        if finding := self._models.findings.get(row.entry.id):
            painter.drawText(rect, Qt.AlignmentFlag.AlignRight, row.verdict)
            rect.setRight(rect.right() - metrics.horizontalAdvance(row.verdict) - _ICON_SIZE - 3)
            get_icon(ICONS_BY_COLOUR_ROLE[finding[0]], finding[0]).paint(
                painter, QRect(rect.right(), rect.y(), _ICON_SIZE, rect.height())
            )
        text = row.fit.label if row.fit else " ".join(row.entry.spec.split())
        painter.drawText(rect, 0, metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width() - 6))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()  # the extra lines do not scroll horizontally

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Delete) or event.key() == Qt.Key.Key_Backspace:
            self._context.trigger_action("delete_model")
        elif event.key() == Qt.Key.Key_F2:
            self.rename_current_model()
        elif event.key() == Qt.Key.Key_Insert:
            self._context.trigger_action("duplicate_model")
        else:
            super().keyPressEvent(event)

    def build_context_menu(self) -> QMenu:
        menu = super().build_context_menu()
        separator = menu.insertSeparator(menu.actions()[0])
        menu.insertActions(separator, [self._context.actions[key] for key in MODEL_ACTIONS])
        return menu

    def _get_selected_rows(self) -> set[int]:
        selection = self.selectionModel().selection()
        ranges = [selection.at(index) for index in range(selection.count())]
        return {row_index for cell_range in ranges for row_index in range(cell_range.top(), cell_range.bottom() + 1)}

    def _publish_selection(self) -> None:
        """Send the selection to the controller. The current model stays current when others are added."""
        if self._is_updating:
            return
        controller = self._context.controller
        ids = [self.rows[row_index].entry.id for row_index in sorted(self._get_selected_rows())]
        current_id = controller.current_model.id if controller.current_model else None
        controller.select_models(sorted(ids, key=lambda id: id != current_id))
