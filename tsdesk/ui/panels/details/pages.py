"""The base class of the Model details pages, and the Fit, Terms and Search pages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QAbstractItemView, QWidget

from tsdesk.app.commands.variants import add_variants
from tsdesk.formatting import format_count
from tsdesk.models.base import FittedModel
from tsdesk.models.candidates import SearchCandidate, SearchSummary
from tsdesk.presentation.table_spec import Table
from tsdesk.presentation.views.details import build_candidates_table, build_statistics_table
from tsdesk.presentation.views.penalized_terms import build_terms_table
from tsdesk.ui.colours import ColourRole
from tsdesk.ui.panel import Panel
from tsdesk.ui.tables import TableView
from tsdesk.ui.widgets.boxes import create_column, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.text import ElidedLabel, Label


class AutoHideLabel(Label):
    """A wrapped label that is hidden while it is empty."""

    def __init__(self, muted: bool = True) -> None:
        super().__init__(colour_role="muted" if muted else "text", wrap=True)

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))


class DetailsPage(QWidget):
    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.panel = panel
        self.controller = panel.controller
        self._displayed_state: object = None

    def show_fits(self, fit: FittedModel, fits: Mapping[str, FittedModel]) -> None:
        """Show the current model `fit`. `fits` holds all selected models by name."""
        raise NotImplementedError

    def update_state(self, *state: object) -> bool:
        """Store `state`, and return whether it differs from the previous call's."""
        has_changed, self._displayed_state = state != self._displayed_state, state
        return has_changed


class DescribedTable(QWidget):
    """A table whose last column is too wide for a dock. The current row's text is shown below the table instead."""

    def __init__(self) -> None:
        super().__init__()
        self.view, self.description = TableView(), Label(wrap=True)
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.view.selectionModel().currentRowChanged.connect(self._update_description)
        self._sentences: Sequence[str] = ()
        self._hint: tuple[str, ColourRole] = ("", "muted")
        self.setLayout(create_column(self.view, self.description, spacing=4))

    def show_table(self, table: Table, hint: str, tone: ColourRole = "muted") -> None:
        """Show `table`, and `hint` below it while no row is current."""
        has_text_column = table.columns[-1].kind == "text"
        self._sentences, self._hint = list(table.columns[-1].values) * has_text_column, (hint, tone)
        self.view.show_table(replace(table, columns=table.columns[:-1]) if has_text_column else table)
        self._update_description()

    def _update_description(self) -> None:
        row_index = self.view.currentIndex().row()
        has_current_row = 0 <= row_index < len(self._sentences)
        self.description.setText(self._sentences[row_index] if has_current_row else self._hint[0])
        self.description.set_colour_role("text" if has_current_row else self._hint[1])


class FitPage(DetailsPage):
    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.table = DescribedTable()
        self.setLayout(create_column(self.table))

    def show_fits(self, fit: FittedModel, fits: Mapping[str, FittedModel]) -> None:
        if self.update_state(*fits.items()):
            table = build_statistics_table(fits if len(fits) > 1 else fit)
            self.table.show_table(table, table.caption)


class TermsPage(DetailsPage):
    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.table = DescribedTable()
        self.setLayout(create_column(self.table))

    def show_fits(self, fit: FittedModel, fits: Mapping[str, FittedModel]) -> None:
        if self.update_state(fit) and (table := build_terms_table(fit)):
            self.table.show_table(table, table.caption)


class _CandidateTable(TableView):
    def sizeHint(self) -> QSize:
        """Fit 4.5 rows, so that the text below the table starts within a small dock."""
        return QSize(200, round(5.5 * self.verticalHeader().defaultSectionSize()))


class SearchPage(DetailsPage):
    """The reasons for the orders of differencing, and the candidates that were fitted."""

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self._search = SearchSummary((), ())
        self.reasons, self.count = AutoHideLabel(muted=False), ElidedLabel(colour_role="muted")
        self.table = _CandidateTable()
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.selectionModel().selectionChanged.connect(self._update_selection_state)
        self.table.activated.connect(self._add_selected_models)
        self.add_button = create_button("Add as a model", self._add_selected_models, "plus")
        self.add_button.setToolTip("Add the selected candidates to the model table")
        line = create_row(self.count, self.add_button)
        line.setStretch(0, 1)
        page = create_column(self.table, line, self.reasons, spacing=4)
        page.setStretch(0, 1)
        self.setLayout(create_column(create_scroll_area(page)))

    def show_fits(self, fit: FittedModel, fits: Mapping[str, FittedModel]) -> None:
        if self.update_state(fit) and (search := fit.get_search()):
            self.table.clearSelection()
            self._search = search
            self.table.show_table(build_candidates_table(search, verbose=False))
            self.reasons.show_text("\n".join(search.reasons))
            self._update_selection_state()

    def _update_selection_state(self) -> None:
        rejections = [
            f"Rejected. {candidate.rejection_reason}"
            for candidate in self._get_selected_candidates()
            if candidate.rejection_reason
        ]
        self.count.setText(next(iter(rejections), format_count(len(self._search.candidates), "model")))
        self.add_button.setEnabled(bool(self._get_selected_candidates()))

    def _get_selected_candidates(self) -> list[SearchCandidate]:
        row_indices = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        return [self._search.candidates[row_index] for row_index in row_indices]

    def _add_selected_models(self) -> None:
        if (model := self.controller.current_model) is not None:
            with self.panel.context.report_errors():
                add_variants(
                    self.controller,
                    model,
                    [(candidate.label, str(candidate.spec)) for candidate in self._get_selected_candidates()],
                )
