"""The Backtest tab: its settings, and the models' accuracy as a table and as charts."""

from functools import partial

from PySide6.QtCore import QModelIndex, QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QSpinBox

from tsdesk.app.commands.settings import change_backtest
from tsdesk.app.commands.suggest import guess_response
from tsdesk.errors import Error
from tsdesk.evaluation.backtest import Backtest
from tsdesk.evaluation.settings import MAX_ORIGINS, BacktestSettings
from tsdesk.evaluation.splits import RollingOriginSplit
from tsdesk.formatting import format_list
from tsdesk.models.future_predictors import MAX_HORIZON
from tsdesk.presentation.text.backtest import describe_backtest
from tsdesk.presentation.views.backtest import (
    build_accuracy_table,
    build_horizon_chart,
    build_horizon_table,
    build_past_forecasts_chart,
    get_measure_headings,
)
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.tables import TableView
from tsdesk.ui.widgets.boxes import create_container, create_flow_layout, create_row
from tsdesk.ui.widgets.buttons import SegmentedControl, create_icon_button
from tsdesk.ui.widgets.menus import create_popup_menu
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.pickers import Picker, ProjectSpinBox
from tsdesk.ui.widgets.text import Label, format_tooltip

_ACCURACY, _PAST, _HORIZON_CHART, _HORIZON_TABLE = range(4)
_METHODS = ("rolling", "holdout")
_NUMBER_FIELDS = {
    "horizon": ("Ahead", MAX_HORIZON, "How many periods each past forecast covers"),
    "origins": ("Origins", MAX_ORIGINS, "How many past dates to forecast from"),
    "step": ("Step", MAX_HORIZON, "How many periods apart the origins lie"),
}
_MODE_TOOLTIP = (
    "Ex ante: only what was known at each origin. Predictors are projected, unless marked as known in advance.\n"
    "Ex post: the predictors' actual values, as if they had been known."
)
_MAX_PLOTTED_MODEL_COUNT = 6
# In pixels. The chart of past forecasts is shown if this height is available below the accuracy table.
_MIN_CHART_HEIGHT, _SCROLL_BAR_HEIGHT = 280, 12


class BacktestPanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self._rendered_state: tuple[object, ...] = ()
        self._order: list[str] = []
        self._keeps_choices = False
        self.method = SegmentedControl("Kind of backtest", ("Rolling", "Hold-out"))
        self.numbers = {field: self._create_spin_box(field) for field in _NUMBER_FIELDS}
        self._labels = {field: Label(name) for field, (name, _, _) in _NUMBER_FIELDS.items()}
        self._fields = {
            field: create_container(create_row(self._labels[field], self.numbers[field], spacing=4))
            for field in _NUMBER_FIELDS
        }
        self.mode = SegmentedControl("Predictors' values", ("Ex ante", "Ex post"))
        self.mode.setToolTip(format_tooltip(_MODE_TOOLTIP))
        self.options = create_icon_button("cog-outline", "More backtest settings", self._open_options)
        self.views = SegmentedControl("View", ("Accuracy", "Past forecasts", "By horizon", "Horizon table"))
        self.measure = Picker("Measure", self.request_refresh)
        self.notice = Notice()
        self.table, self.steps, self.chart = TableView(), TableView(), ChartView(titled=False)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.caption = Label(colour_role="muted", wrap=True)
        self.body.addLayout(create_flow_layout(self.method, *self._fields.values(), self.mode, self.options, spacing=8))
        self.body.addWidget(self.notice)
        self._chooser = create_container(create_flow_layout(self.views, self.measure))
        self.body.addWidget(self._chooser)
        for widget in (self.table, self.steps, self.chart):
            self.body.addWidget(widget, 1)
        self.body.addStretch()
        self.body.addWidget(self.caption)
        self.method.index_selected.connect(lambda index: context.apply_edit(change_backtest(method=_METHODS[index])))
        self.mode.index_selected.connect(lambda index: context.apply_edit(change_backtest(ex_ante=index == 0)))
        self.views.index_selected.connect(self.request_refresh)
        self.table.clicked.connect(self._select_model)

    def refresh(self) -> None:
        project = self.controller.project
        if self.require_data() is None:
            return
        if not project.models:
            suggest = ("Suggest models", partial(self.context.trigger_action, "suggest"))
            self.show_placeholder(
                "No model yet", "Add a model to see how it would have forecast the past.", [suggest], "history"
            )
            return
        if not project.backtest.is_active:
            hint = "Each model is fitted again at past dates, and its forecasts are compared with what happened."
            run = ("Run the backtest", partial(self.context.trigger_action, "backtest"))
            self.show_placeholder("Which model forecasts best?", hint, [run], "history")
            return
        try:
            backtest = self.controller.results.request_backtest(guess_response(self.controller))
        except Error as error:
            self._show_settings(project.backtest, None)
            self._show_error(str(error))
            return
        self._keeps_choices = bool(backtest.settings.keep_choices)
        self._show_settings(project.backtest, backtest.split)
        self._show_backtest(backtest)

    def _create_spin_box(self, field: str) -> QSpinBox:
        name, maximum, tip = _NUMBER_FIELDS[field]
        box = ProjectSpinBox(minimum=1, maximum=maximum)
        box.setKeyboardTracking(False)
        box.setAccessibleName(name)
        box.setToolTip(format_tooltip(tip))
        box.valueChanged.connect(lambda value: self.context.apply_edit(change_backtest(group=field, **{field: value})))
        return box

    def _show_settings(self, settings: BacktestSettings, plan: RollingOriginSplit | None) -> None:
        self.method.set_index(_METHODS.index(settings.method))
        self._labels["horizon"].setText(
            _NUMBER_FIELDS["horizon"][0] if settings.method == "rolling" else "Periods held out"
        )
        self.mode.set_index(int(not settings.ex_ante))
        effective_values = (
            {"horizon": plan.horizon, "origins": len(plan.origins), "step": plan.origins.step} if plan else {}
        )
        for field, box in self.numbers.items():
            self._fields[field].setVisible(field == "horizon" or settings.method == "rolling")
            if (value := effective_values.get(field) or getattr(settings, field) or box.value()) != box.value():
                with QSignalBlocker(box):
                    box.setValue(value)

    def _show_error(self, message: str) -> None:
        self._rendered_state = ()
        if message != self.notice.text():
            self.notice.show_message(message, "error", [("Use the usual settings", self._reset_settings)])
        for widget in (self._chooser, self.table, self.steps, self.chart, self.caption):
            widget.hide()

    def _show_backtest(self, backtest: Backtest) -> None:
        view = self.views.index
        measure = self.measure.set_items(get_measure_headings(backtest.levels), "RMSE")
        names = self._get_selected_names(backtest)
        table_height = (
            len(backtest.ranked_names) + 1
        ) * self.table.verticalHeader().defaultSectionSize() + _SCROLL_BAR_HEIGHT
        has_chart_space = view == _ACCURACY and self.height() - table_height >= _MIN_CHART_HEIGHT
        state = (backtest, view, names, measure, has_chart_space)
        if state == self._rendered_state:
            return
        self._rendered_state = state
        self.notice.show_message(
            "The backtest was stopped." * backtest.is_interrupted,
            "warning",
            [("Carry on", self.controller.retry_interrupted)],
        )
        self.mode.setVisible(bool(backtest.projected_predictors))
        self.measure.setVisible(view == _HORIZON_CHART)
        self.table.setVisible(view == _ACCURACY)
        self.steps.setVisible(view == _HORIZON_TABLE)
        self.chart.setVisible(has_chart_space or view in (_PAST, _HORIZON_CHART))
        self.table.setMaximumHeight(table_height if has_chart_space else self.maximumHeight())
        self._chooser.show()
        self.caption.show()
        pending_text = f"Still testing {format_list(backtest.pending_names, 3)}… " if backtest.pending_names else ""
        model_text = f"{names[0]}. " if view == _HORIZON_TABLE and names else ""
        self.caption.setText(pending_text + model_text + describe_backtest(backtest))
        if view == _ACCURACY:
            self._order = backtest.ranked_names
            self.table.show_table(build_accuracy_table(backtest))
            self._select_row(names)
        elif view == _HORIZON_TABLE:
            self.steps.show_table(build_horizon_table(backtest, names[0]) if names else None)
        elif view == _HORIZON_CHART:
            compared = list(dict.fromkeys((*names, *backtest.ranked_names[:3], *backtest.benchmark_names)))
            self.chart.show_chart(build_horizon_chart(backtest, compared, measure))

        if has_chart_space or view == _PAST:
            self.chart.show_chart(build_past_forecasts_chart(backtest, names))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.request_refresh()

    def _select_row(self, names: list[str]) -> None:
        self.table.clearSelection()
        if names:
            self.table.selectRow(self._order.index(names[0]))

    def _get_selected_names(self, backtest: Backtest) -> list[str]:
        """Return the names of the selected models, or else the current one, that have backtest results."""
        controller = self.controller
        models = [controller.project.get_model(model_id) for model_id in controller.selection] or [
            controller.current_model
        ]
        return [model.name for model in models if model and model.name in backtest.forecasts_by_model][
            :_MAX_PLOTTED_MODEL_COUNT
        ]

    def _select_model(self, index: QModelIndex) -> None:
        name = self._order[index.row()]
        if model_ids := [model.id for model in self.controller.project.models if model.name == name]:
            self.controller.select_models(model_ids)

    def _reset_settings(self) -> None:
        self.context.apply_edit(change_backtest(horizon=None, origins=None, step=None))

    def _open_options(self) -> None:
        menu, keeps_choices = create_popup_menu(self), self._keeps_choices
        keep_action = menu.addAction(
            "&Keep the orders and lambda",
            lambda: self.context.apply_edit(change_backtest(keep_choices=not keeps_choices)),
        )
        keep_action.setCheckable(True)
        keep_action.setChecked(keeps_choices)
        keep_action.setToolTip(format_tooltip("Faster, but choices made on the whole history flatter the result."))
        menu.addAction("Use the &usual horizon, origins and step", self._reset_settings)
        menu.addSeparator()
        selects_model = self.controller.project.backtest.selects_model
        select_action = menu.addAction(
            "&Choose the report's model by the backtest",
            lambda: self.context.apply_edit(change_backtest(selects_model=not selects_model)),
        )
        select_action.setCheckable(True)
        select_action.setChecked(selects_model)
        select_action.setToolTip(format_tooltip("A clearly lower error overrides AICc, unless you star a model."))
        menu.addAction(
            "Turn the backtest &off",
            lambda: self.context.apply_edit(change_backtest("Turn backtest off", enabled=False, selects_model=False)),
        )
        menu.popup(self.options.mapToGlobal(self.options.rect().bottomLeft()))
