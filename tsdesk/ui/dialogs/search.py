"""The dialog that lists a search's results as they arrive, and adds the selected ones."""

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QAbstractItemView, QDialog

from tsdesk.app.commands.variants import add_unlisted_models
from tsdesk.formatting import format_count
from tsdesk.presentation.views.spec_search import build_spec_search_table
from tsdesk.selection.spec_search.search import SpecSearch
from tsdesk.selection.spec_search.spaces import GridPoint
from tsdesk.ui.context import UiContext
from tsdesk.ui.tables import TableView
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.text import ElidedLabel, Label

_SELECT = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows


class SearchDialog(QDialog):
    """The best candidate is selected until the user picks others. The window stays usable meanwhile."""

    def __init__(self, context: UiContext, title: str, search: SpecSearch) -> None:
        super().__init__(context.window)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context, self._search = context, search
        self._points: list[GridPoint] = []
        self._user_selection: list[GridPoint] = []
        self._is_updating = False
        self.status = Label(wrap=True)
        self.view = TableView()
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.spec = ElidedLabel(colour_role="muted")
        self.stop_button = create_button("Stop", self._stop_search, "stop-circle-outline")
        self.add_button = create_button("Add to the models", self.accept, primary=True)
        self.add_button.setDefault(True)
        buttons = create_row(self.stop_button, None, create_button("Close", self.reject), self.add_button)
        self.setLayout(create_column(self.status, self.view, self.spec, buttons, spacing=8, margin=12))
        self.resize(720, 440)
        self.view.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.view.doubleClicked.connect(self.accept)
        self.finished.connect(self._on_finished)
        context.changed.connect(self._refresh_results)
        self._refresh_results()

    @property
    def _selected_points(self) -> list[GridPoint]:
        return self._user_selection or self._points[:1]

    def _refresh_results(self) -> None:
        search = self._search
        if self._context.controller.data != search.data:
            self.reject()
            return
        search.request_fits(self._context.controller.executor)
        if len(search.results) != len(self._points) or not self._points:
            self._is_updating = True
            self._points = list(search.ranking_entries)
            self.view.show_table(build_spec_search_table(search.frame))
            self.view.clearSelection()
            for point in self._selected_points:
                self.view.selectionModel().select(self.view.model().index(self._points.index(point), 0), _SELECT)
            self._is_updating = False
        self.status.setText(self._format_status())
        self.stop_button.setVisible(self._search.remaining_count > 0)
        self._show_selection()

    def _format_status(self) -> str:
        search, count_text = self._search, format_count(len(self._points), "model")
        if self._search.remaining_count:
            remaining_text = (
                f"{self._search.remaining_count:,} more {'to go' if search.is_exhaustive else 'in this step'}"
            )
            return f"Searching: {count_text} fitted, {remaining_text}…"
        if self._search.is_stopped or search.is_truncated:
            return f"Stopped after {count_text}. These are the best so far."
        method_text = (
            f"All {count_text} were tried."
            if search.is_exhaustive
            else f"{count_text} were tried, step by step from the best."
        )
        return f"{method_text} The lowest AICc comes first; select several to compare them in a backtest."

    def _on_selection_changed(self) -> None:
        if not self._is_updating:
            rows = sorted(index.row() for index in self.view.selectionModel().selectedRows())
            self._user_selection = [self._points[row_index] for row_index in rows]
            self._show_selection()

    def _show_selection(self) -> None:
        self.add_button.setEnabled(bool(self._selected_points))
        self.spec.setText(str(self._search.space.build_spec(self._selected_points[0])) if self._selected_points else "")

    def _stop_search(self) -> None:
        self._search.is_stopped = True
        self._refresh_results()

    def _on_finished(self, result: int) -> None:
        self._context.changed.disconnect(self._refresh_results)
        self._search.is_stopped = True
        if result == QDialog.DialogCode.Accepted:
            space = self._search.space
            models = [(space.format_name(point), str(space.build_spec(point))) for point in self._selected_points]
            with self._context.report_errors():
                add_unlisted_models(self._context.controller, models, "Add search results")
