"""The Model details panel, with its pages. Several selected models are shown side by side."""

from PySide6.QtWidgets import QStackedWidget

from tsdesk.models.base import FittedModel
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.details.coefficients import CoefficientsPage
from tsdesk.ui.panels.details.pages import DetailsPage, FitPage, SearchPage, TermsPage
from tsdesk.ui.panels.details.summary import SummaryPage
from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.buttons import SegmentedControl

_PAGES: dict[str, type[DetailsPage]] = {
    "Summary": SummaryPage,
    "Coefficients": CoefficientsPage,
    "Fit": FitPage,
    "Search": SearchPage,
    "Terms": TermsPage,
}
_SUMMARY, _COEFFICIENTS, _, _SEARCH, _TERMS = range(len(_PAGES))
# Limits the number of columns in side-by-side tables.
_MAX_COMPARED_MODELS = 12


class DetailsPanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.switch = SegmentedControl("Page of the model's details", list(_PAGES))
        self.switch.index_selected.connect(self._select_page)
        self._stack = QStackedWidget()
        self._pages_by_index: dict[int, DetailsPage] = {}
        self._requested_index = _SUMMARY
        self._is_comparing = self._is_auto_switched = False
        self.body.setContentsMargins(6, 6, 4, 4)
        self.body.addLayout(create_row(self.switch, None))
        self.body.addWidget(self._stack, 1)

    @property
    def page(self) -> DetailsPage:
        return self._pages_by_index[self.switch.index]

    def refresh(self) -> None:
        if (fit := self.require_fit("see its equation, coefficients and verdicts")) is None:
            return
        fits = self._get_selected_fits(fit)
        if (len(fits) > 1) != self._is_comparing:
            # Switch from Summary to Coefficients while more than one model is selected.
            self._is_comparing = len(fits) > 1
            self._is_auto_switched = self._is_comparing and self._requested_index == _SUMMARY
        has_terms = bool(fit.regression and fit.regression.term_degrees_of_freedom)
        optional_pages = {_SEARCH: fit.get_search() is not None, _TERMS: has_terms}
        for page_index, is_available in optional_pages.items():
            self.switch.button_group.button(page_index).setVisible(is_available)
        self.switch.button_group.button(_SEARCH).setText("Parts" if fit.spec.members else "Search")
        index = self._requested_index if optional_pages.get(self._requested_index, True) else _SUMMARY
        if self._is_auto_switched:
            index = _COEFFICIENTS
        self.switch.set_index(index)
        if index not in self._pages_by_index:
            self._pages_by_index[index] = list(_PAGES.values())[index](self)
            self._stack.addWidget(self._pages_by_index[index])
        self._stack.setCurrentWidget(self.page)
        self.page.show_fits(fit, fits)

    def _select_page(self, index: int) -> None:
        self._requested_index, self._is_auto_switched = index, False
        self.request_refresh()

    def _get_selected_fits(self, fit: FittedModel) -> dict[str, FittedModel]:
        """Return the selected models that have been fitted, by name."""
        controller = self.controller
        models = filter(None, map(controller.project.get_model, controller.selection[:_MAX_COMPARED_MODELS]))
        fits = {model.name: result for model in models if isinstance(result := controller.get_fit(model), FittedModel)}
        return fits or {controller.current_model.name if controller.current_model else "": fit}
