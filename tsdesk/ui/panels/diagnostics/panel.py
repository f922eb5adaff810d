"""Residual diagnostics of the current model: an overview, the tests, or a single plot."""

from collections.abc import Callable
from functools import partial
from itertools import chain

import pandas as pd
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QStackedWidget

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis
from tsdesk.analysis.diagnostics.interventions import Intervention, InterventionKind
from tsdesk.analysis.diagnostics.residuals import ResidualSummary
from tsdesk.analysis.diagnostics.spec_suggestions import suggest_intervention_terms
from tsdesk.app.commands.variants import add_variants
from tsdesk.models.base import FittedModel
from tsdesk.presentation.chart_spec import Chart
from tsdesk.presentation.text.diagnostics import describe_finding, describe_suggestion
from tsdesk.presentation.text.residual_tests import describe_verdict, format_evidence
from tsdesk.presentation.views import diagnostics as charts
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.chart_grid import ChartGrid
from tsdesk.ui.panels.diagnostics.tests_page import TestsPage, get_test_severity
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.widgets.boxes import create_column, create_container, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import SegmentedControl
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import ElidedLabel, escape_mnemonics, format_tooltip

_OVERVIEW, _TESTS = "Overview", "Tests"
_INTERVENTION_KINDS: tuple[InterventionKind, ...] = ("spike", "step", "ramp")
# Minimum panel heights, in pixels, for the third and the fourth thumbnail of the overview.
_EXTRA_THUMBNAIL_MIN_HEIGHTS = (340, 500)


class DiagnosticsPanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.view = Picker("What to show", self.request_refresh)
        self.kind = SegmentedControl("Kind of residual", ("Innovations", "Regression"))
        self.kind.index_selected.connect(self.request_refresh)
        self.kind.button_group.button(0).setToolTip(
            format_tooltip("What is left after the error process too. It should be noise.")
        )
        self.kind.button_group.button(1).setToolTip(
            format_tooltip("The response less the regression, before the error process.")
        )
        self.grid = ChartGrid(two_column_min_width=0, row_height=86)
        self.headline = ElidedLabel()
        self.chart = ChartView()
        self.tests = TestsPage(context)
        self._overview = create_container(
            create_column(create_scroll_area(create_column(self.grid)), self.headline, spacing=2)
        )
        self._stack = QStackedWidget()
        for page in (self._overview, self.tests, self.chart):
            self._stack.addWidget(page)
        for source in (self.grid, self.chart):
            source.menu_at_date.connect(self._add_intervention_actions)
        toolbar = create_row(self.view, self.kind, spacing=4)
        toolbar.setStretch(0, 1)
        self.body.setContentsMargins(6, 6, 4, 4)
        self.body.setSpacing(4)
        self.body.addLayout(toolbar)
        self.body.addWidget(self._stack, 1)
        self._rendered_state: tuple[object, ...] = ()
        self._fit: FittedModel | None = None

    def refresh(self) -> None:
        self._fit = fit = self.require_fit("check its residuals")
        if fit is None or not (
            diagnosis := self.require_result(self.controller.results.request_diagnosis(fit), "Checking the residuals")
        ):
            return
        if diagnosis.innovations is None:
            finding = describe_finding(fit, diagnosis.findings[0])
            self.show_placeholder(finding.label, finding.text, icon_name="information-outline")
            return
        self.kind.setVisible(diagnosis.regression is not None)
        residuals = (diagnosis.regression if self.kind.index else None) or diagnosis.innovations
        plots = _build_chart_factories(fit, diagnosis, residuals)
        view = self.view.set_items((_OVERVIEW, _TESTS, *plots))
        self._stack.setCurrentWidget({_OVERVIEW: self._overview, _TESTS: self.tests}.get(view, self.chart))
        state = (fit, residuals, view, _get_thumbnail_names(self.height()))
        is_changed, self._rendered_state = state != self._rendered_state, state
        if view == _TESTS:
            self.tests.show_tests(residuals)
            self.tests.verdicts.show_diagnosis(fit, diagnosis)
        elif view == _OVERVIEW:
            self._show_overview(plots, residuals, is_changed)
        elif is_changed:
            self.chart.show_chart(plots[view]())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if _get_thumbnail_names(event.size().height()) != _get_thumbnail_names(event.oldSize().height()):
            self.request_refresh()

    def _show_overview(
        self, plots: dict[str, Callable[[], Chart]], residuals: ResidualSummary, is_changed: bool
    ) -> None:
        test_result = self.tests.run_ljung_box(residuals)
        verdict = "Autocorrelated" if test_result.is_significant else "No autocorrelation"
        self.headline.setText(
            f"{verdict} ({format_evidence(test_result)})" if test_result.is_available else describe_verdict(test_result)
        )
        self.headline.set_colour_role(get_test_severity(test_result) if residuals.kind == "innovations" else "muted")
        if is_changed:
            names = _get_thumbnail_names(self.height())
            over_time = charts.build_thumbnail(plots["Over time"](), "Over time")
            self.grid.show_charts([over_time, *(charts.build_thumbnail(plots[name](), name) for name in names)])

    def _add_intervention_actions(self, menu: QMenu, date: pd.Timestamp) -> None:
        fit, model = self._fit, self.controller.current_model
        if fit is None or model is None or not 0 <= (row_index := fit.data.get_row_index(date)) < fit.row_count:
            return
        suggestions = (suggest_intervention_terms(fit, [Intervention(kind, row_index)]) for kind in _INTERVENTION_KINDS)
        for suggestion in map(describe_suggestion, chain(*suggestions)):
            add_model = partial(add_variants, self.controller, model, [(suggestion.name_suffix, suggestion.spec)])
            menu.addAction(escape_mnemonics(suggestion.label), add_model)


def _get_thumbnail_names(height: int) -> list[str]:
    return ["ACF", "Histogram", "Q-Q plot", "Against fitted"][
        : 2 + sum(height >= min_height for min_height in _EXTRA_THUMBNAIL_MIN_HEIGHTS)
    ]


def _build_chart_factories(
    fit: FittedModel, diagnosis: Diagnosis, residuals: ResidualSummary
) -> dict[str, Callable[[], Chart]]:
    """Return a chart factory for each plot that applies to `fit`, keyed by its label."""
    plots: dict[str, Callable[[], Chart]] = {
        "Over time": partial(charts.build_residual_time_chart, fit, residuals, diagnosis.interventions),
        "ACF": partial(charts.build_acf_chart, residuals),
        "PACF": partial(charts.build_acf_chart, residuals, partial=True),
        "Histogram": partial(charts.build_histogram_chart, fit, residuals),
        "Q-Q plot": partial(charts.build_qq_chart, fit, residuals),
        "Actual against fitted": partial(charts.build_actual_vs_fitted_chart, fit, residuals),
    }
    if fit.inverse_roots:
        plots["Inverse roots"] = partial(charts.build_inverse_roots_chart, fit)
    plots["Against fitted"] = partial(charts.build_residual_vs_fitted_chart, fit, residuals)
    model_columns = fit.spec.columns
    for name in sorted(fit.data.frame.columns.drop(fit.spec.response), key=lambda name: name not in model_columns):
        label = f"Against {name} ({'used' if name in model_columns else 'not used'})"
        plots[label] = partial(charts.build_residual_vs_column_chart, fit, residuals, name)
    return plots
