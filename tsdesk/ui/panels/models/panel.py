"""The model table, with its sorting, its choice of columns and the span that it is scored on."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QToolButton

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis
from tsdesk.app import edits
from tsdesk.app.commands.settings import run_backtest
from tsdesk.evaluation.backtest import Backtest
from tsdesk.models.base import FittedModel
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.text.backtest import describe_backtest
from tsdesk.presentation.text.diagnostics import describe_finding, summarize_diagnosis
from tsdesk.presentation.text.model_choice import describe_evidence, summarize_choice
from tsdesk.presentation.views.backtest import build_measure_column, get_measure_headings
from tsdesk.presentation.views.ranking import (
    OPTIONAL_COLUMNS,
    REQUIRED_COLUMNS,
    RankingRow,
    build_ranking_rows,
    build_ranking_table,
    describe_scored_range,
    get_ranking_caveat,
)
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.models.view import ModelsView
from tsdesk.ui.preferences import get_preferences, read_list_preference
from tsdesk.ui.tables import compute_row_order
from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.buttons import create_icon_button
from tsdesk.ui.widgets.glyph import IconWidget
from tsdesk.ui.widgets.menus import create_popup_menu
from tsdesk.ui.widgets.text import ElidedLabel, format_tooltip

_COLUMNS_KEY = "model_columns"
_DEFAULT_COLUMNS = ("Residuals", "Fitted as", "RMSE", "MASE")
# Until the user runs the backtest, this is its only column.
_BACKGROUND_MEASURE = "RMSE"
# The ranking itself sorts by these, and keeps each response's models together.
_RANK_ORDER = ("AICc", "Δ")
_HIGHEST_FIRST = ("Weight", "Adjusted R²")


class ModelsPanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.columns = set(
            read_list_preference(_COLUMNS_KEY) if get_preferences().contains(_COLUMNS_KEY) else _DEFAULT_COLUMNS
        )
        self._sorted_by, self._is_descending = "AICc", False
        self._rendered_state: tuple[object, ...] = ()
        self.view = ModelsView(context)
        self.span = ElidedLabel(colour_role="muted")
        self.choice_icon, self.choice_label = IconWidget(14), ElidedLabel()
        choice_row = create_row(self.choice_icon, self.choice_label, spacing=5)
        choice_row.setContentsMargins(7, 3, 3, 0)
        choice_row.setStretch(1, 1)
        self.caveat = create_icon_button(
            "alert-outline", "Open the backtest", partial(context.show_panel, "backtest"), "warning"
        )
        self.columns_button = create_icon_button("view-column-outline", "Choose columns", self._choose_columns)
        self.tools = {key: self._create_tool_button(key) for key in ("choose_model", "delete_model")}
        footer = create_row(self.caveat, self.span, *self.tools.values(), self.columns_button, spacing=1)
        footer.setContentsMargins(6, 1, 3, 2)
        footer.setStretch(1, 1)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(0)
        self.body.addWidget(self.view, 1)
        self.body.addLayout(choice_row)
        self.body.addLayout(footer)
        header = self.view.horizontalHeader()
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(
            lambda index: self.build_columns_menu().popup(header.mapToGlobal(index))
        )
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(lambda index: self._sort_by_column(self.view.table.columns[index].name))
        self.view.cell_delegate.renamed.connect(
            lambda model_id, name: context.apply_edit(edits.rename_model(model_id, name))
        )
        self.view.cell_delegate.closeEditor.connect(self.request_refresh)

    def refresh(self) -> None:
        controller = self.controller
        if self.require_data() is None:
            return
        if (current := controller.current_model) is None:
            suggest = ("Suggest models", partial(self.context.trigger_action, "suggest"))
            self.show_placeholder(
                "No models yet", "Let tsdesk suggest some, or build one under Spec.", [suggest], "podium"
            )
            return
        diagnoses, accuracy = self._request_diagnoses(), self._build_accuracy_columns()
        if self.view.is_editing:
            return
        project, scores = controller.project, [(column.name, column.help, repr(column.values)) for column in accuracy]
        settings = (frozenset(self.columns), self._sorted_by, self._is_descending)
        state = (
            project.models,
            project.chosen,
            controller.results.choice,
            controller.results.fits,
            diagnoses,
            scores,
            settings,
        )
        if state != self._rendered_state:
            self._rendered_state = state
            self._show_models(diagnoses, accuracy)
        self.view.show_selection(controller.selection or (current.id,))

    def _build_accuracy_columns(self) -> list[TableColumn]:
        """The backtest's columns, with the models in the project's order."""
        project = self.controller.project
        headings = {
            measure: heading
            for measure, heading in get_measure_headings(project.levels).items()
            if self._is_measure_visible(measure)
        }
        if not headings:
            return []
        results = self.controller.results
        requests = (results.request_table_backtest(ranking.response) for ranking in results.rankings)
        backtests = [backtest for backtest in requests if isinstance(backtest, Backtest)]
        scores = {
            (backtest.response, name): backtest.get_accuracy(name)
            for backtest in backtests
            for name in backtest.forecasts_by_model
        }
        rows = [
            scores.get((fit.spec.response, model.name), {})
            if isinstance(fit := results.fits.get(model.id), FittedModel)
            else {}
            for model in project.models
        ]
        suffix = " ex post" * any(test.projected_predictors and not test.settings.ex_ante for test in backtests)
        method_text = describe_backtest(backtests[0]) if len(backtests) == 1 else ""
        columns = (
            build_measure_column(measure, heading + suffix, [row.get(measure, math.nan) for row in rows])
            for measure, heading in headings.items()
        )
        return [replace(column, help=f"From the backtest. {column.help} {method_text}".strip()) for column in columns]

    def _is_measure_visible(self, measure: str) -> bool:
        settings = self.controller.project.backtest
        return measure in self.columns and (settings.is_active if measure == _BACKGROUND_MEASURE else settings.enabled)

    def _request_diagnoses(self) -> dict[int, Diagnosis]:
        if "Residuals" not in self.columns:
            return {}
        request_diagnosis = partial(self.controller.results.request_diagnosis, is_background=True)
        results = {
            model_id: request_diagnosis(fit)
            for model_id, fit in self.controller.results.fits.items()
            if isinstance(fit, FittedModel)
        }
        return {model_id: diagnosis for model_id, diagnosis in results.items() if isinstance(diagnosis, Diagnosis)}

    def _show_models(self, diagnoses: dict[int, Diagnosis], accuracy: list[TableColumn]) -> None:
        controller, rankings = self.controller, self.controller.results.rankings
        verdicts = {model_id: summarize_diagnosis(diagnosis) for model_id, diagnosis in diagnoses.items()}
        rows = build_ranking_rows(controller.project.models, controller.results.fits, rankings, verdicts)
        table = self._build_table(rows, accuracy)
        names = [column.name for column in table.columns]
        if self._sorted_by not in names:
            self._sorted_by, self._is_descending = "AICc", False
        sort_column_index = names.index(self._sorted_by)
        if self._is_descending or self._sorted_by not in _RANK_ORDER:
            rows = [rows[index] for index in compute_row_order(table.columns[sort_column_index], self._is_descending)]
            table = self._build_table(rows, accuracy)
        findings = {
            model_id: (
                diagnosis.findings[0].severity,
                "\n".join(describe_finding(fit, finding).text for finding in diagnosis.findings),
            )
            for model_id, diagnosis in diagnoses.items()
            if isinstance(fit := controller.results.fits[model_id], FittedModel)
        }
        self.view.show_models(rows, table, findings)
        header = self.view.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(
            sort_column_index, Qt.SortOrder.DescendingOrder if self._is_descending else Qt.SortOrder.AscendingOrder
        )
        self._show_choice()
        self.span.setText(describe_scored_range(rankings))
        self.caveat.setVisible(bool(get_ranking_caveat(rankings)))
        self.caveat.setToolTip(format_tooltip(get_ranking_caveat(rankings)))
        self.caveat.setAccessibleDescription(get_ranking_caveat(rankings))

    def _show_choice(self) -> None:
        results = self.controller.results
        self.choice_icon.setVisible(results.choice is not None)
        if (choice := results.choice) is None:
            self.choice_label.setText("")
            return
        is_chosen = results.leading_model == results.project.get_model(results.project.chosen)
        self.choice_icon.show_icon("star" if is_chosen else "star-outline", "warning")
        summary = summarize_choice(choice, results.data.frequency)
        self.choice_label.setText(summary[0].upper() + summary[1:])
        description = f"The report uses “{choice.name}”: {summary}. {describe_evidence(choice)}".strip()
        self.choice_label.setToolTip(format_tooltip(description))
        self.choice_label.setAccessibleDescription(description)

    def _build_table(self, rows: list[RankingRow], accuracy: list[TableColumn]) -> Table:
        project, rankings = self.controller.project, self.controller.results.rankings
        leading = self.controller.results.leading_model
        names = self.columns | ({"Terms"} if any(row.terms_text for row in rows) else set())
        table = build_ranking_table(rows, rankings, names, leading.id if leading else None)
        model_indices = {model.id: index for index, model in enumerate(project.models)}
        scores = [
            replace(column, values=[column.values[model_indices[row.entry.id]] for row in rows]) for column in accuracy
        ]
        return replace(
            table, columns=(*table.columns[: len(REQUIRED_COLUMNS)], *scores, *table.columns[len(REQUIRED_COLUMNS) :])
        )

    def _sort_by_column(self, name: str) -> None:
        self._is_descending = not self._is_descending if name == self._sorted_by else name in _HIGHEST_FIRST
        self._sorted_by = name
        self.request_refresh()

    def _create_tool_button(self, key: str) -> QToolButton:
        tool = QToolButton()
        tool.setDefaultAction(self.context.actions[key])
        tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return tool

    def build_columns_menu(self) -> QMenu:
        menu = create_popup_menu(self)
        for name, help_text in OPTIONAL_COLUMNS.items():
            entry = menu.addAction(name, partial(self._toggle_column, name))
            entry.setCheckable(True)
            entry.setChecked(name in self.columns)
            entry.setToolTip(format_tooltip(help_text))
        project = self.controller.project
        backtest = menu.addMenu("&Backtest accuracy")
        for measure, heading in get_measure_headings(project.levels).items():
            entry = backtest.addAction(heading, partial(self._toggle_accuracy, measure))
            entry.setCheckable(True)
            entry.setChecked(self._is_measure_visible(measure))
        menu.addSeparator()
        sort_menu = menu.addMenu("&Sort by")
        for column in self.view.table.columns:
            sort_menu.addAction(column.name, partial(self._sort_by_column, column.name))
        return menu

    def _choose_columns(self) -> None:
        self.build_columns_menu().popup(self.columns_button.mapToGlobal(QPoint(0, self.columns_button.height())))

    def _toggle_accuracy(self, measure: str) -> None:
        if not (self.controller.project.backtest.enabled or self._is_measure_visible(measure)):
            self.context.apply_edit(run_backtest())
            self.columns.discard(measure)
        self._toggle_column(measure)

    def _toggle_column(self, name: str) -> None:
        self.columns ^= {name}
        get_preferences().setValue(_COLUMNS_KEY, sorted(self.columns))
        self.request_refresh()
