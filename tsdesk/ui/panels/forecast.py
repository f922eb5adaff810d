"""The Forecast tab: the history and the forecast of each scenario, or of each selected model."""

from functools import partial

import pandas as pd
from PySide6.QtWidgets import QMenu

from tsdesk.app.commands import scenarios
from tsdesk.errors import Failure
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import format_list
from tsdesk.formula.spec import Exclusion
from tsdesk.formula.syntax import Text
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import Forecast
from tsdesk.pipeline.project_results import get_forecast
from tsdesk.presentation.views.forecast import PlottedForecast, build_forecast_chart
from tsdesk.selection.conditions.records import Condition
from tsdesk.ui.context import UiContext
from tsdesk.ui.panels.condition_bar import ConditionBar
from tsdesk.ui.panels.forecast_base import ForecastingPanel
from tsdesk.ui.panels.forecast_options import ForecastOptionsBar
from tsdesk.ui.plots.view import ChartView
from tsdesk.ui.theme import get_icon
from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.text import ElidedLabel, create_semibold_font, format_tooltip

# The size of the chart palette.
_MAX_MODEL_COUNT = 8
_EVENT_MENU_ITEMS: dict[scenarios.EventKind, tuple[str, str, str]] = {
    "spike": ("Add a s&pike at {}", "pulse", "A one-off effect in this period only"),
    "step": ("Add a s&tep from {}", "stairs-up", "A lasting shift in level"),
    "ramp": ("Add a ra&mp from {}", "trending-up", "A change in slope"),
    "knot": ("Add a trend &knot at {}", "vector-polyline", "A bend in the trend"),
}

# Legend label, colour index and scenario inputs.
ChartEntry = tuple[str, int, ScenarioInputs]


class ForecastPanel(ForecastingPanel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.title = ElidedLabel()
        self.title.setFont(create_semibold_font(self.font(), 1.1))
        self.options = ForecastOptionsBar(context)
        self.notice = Notice(banner=True)
        self.conditions = ConditionBar(context)
        self.chart = ChartView(titled=False)
        self.chart.menu_at_date.connect(self._add_event_actions)
        heading = create_row(self.title, self.options)
        heading.setStretch(0, 1)
        self.body.setSpacing(2)
        self.body.setContentsMargins(8, 4, 8, 6)
        self.body.addLayout(heading)
        self.body.addWidget(self.notice)
        self.body.addWidget(self.conditions)
        self.body.addWidget(self.chart, 1)
        self._rendered_state: object = None

    def refresh(self) -> None:
        if self.controller.data is not None and not self.controller.project.models:
            actions = [("Suggest models", partial(self.context.trigger_action, "suggest"))]
            self.show_placeholder(
                "No forecast yet", "Let tsdesk suggest models, or build one in the Spec panel.", actions
            )
            return
        if (fit := self.require_fit("see its forecast")) is None:
            return
        self.options.update_from_state()
        self.conditions.show_conditions(fit)
        title, entries, omitted_message = (
            self._collect_model_entries(fit)
            if len(self.controller.selection) > 1
            else self._collect_scenario_entries(fit)
        )
        results = [get_forecast(inputs) for _, _, inputs in entries]
        plotted_forecasts = [
            PlottedForecast(name, inputs.fit, result, colour)
            for (name, colour, inputs), result in zip(entries, results, strict=True)
            if isinstance(result, Forecast)
        ]
        if not plotted_forecasts:
            self.require_forecast(entries[0][2])
            return
        project = self.controller.project
        if self._rendered_state != (state := (title, entries, omitted_message, project.levels, project.point)):
            self._rendered_state = state
            self.title.setText(title)
            self.chart.show_chart(build_forecast_chart(plotted_forecasts, project.levels, project.point, title=title))
            self._update_notice(entries, results, omitted_message)

    def _collect_scenario_entries(self, fit: FittedModel) -> tuple[str, list[ChartEntry], str]:
        """Return the chart title, an entry per scenario (current first), and an empty omission message."""
        model, current_inputs = self.controller.current_model, self.controller.request_future(fit)
        title = f"{fit.spec.response}, forecast by {model.name if model else fit.label}"
        if not current_inputs.columns:
            return title, [("Forecast", 0, current_inputs)], ""
        entries = [
            (inputs.name, index, inputs) for index, inputs in enumerate(self.controller.results.request_futures(fit))
        ]
        return title, sorted(entries, key=lambda entry: entry[0] != current_inputs.name), ""

    def _collect_model_entries(self, fit: FittedModel) -> tuple[str, list[ChartEntry], str]:
        """Return the chart title, an entry per selected model under the current scenario, and an omission message.

        Models whose response differs from that of `fit` are omitted.
        """
        entries: list[ChartEntry] = []
        omitted_by_reason: dict[str, list[str]] = {}
        for model in filter(None, map(self.controller.project.get_model, self.controller.selection)):
            result = self.controller.get_fit(model)
            if not isinstance(result, FittedModel):
                omitted_by_reason.setdefault("not fitted" if result else "still being fitted", []).append(model.name)
            elif result.spec.response != fit.spec.response:
                omitted_by_reason.setdefault("another response", []).append(model.name)
            elif len(entries) == _MAX_MODEL_COUNT:
                omitted_by_reason.setdefault(f"there is room for {_MAX_MODEL_COUNT}", []).append(model.name)
            else:
                entries.append((model.name, len(entries), self.controller.request_future(result)))
        scenario_suffix = (
            f" under {self.controller.current_scenario.name}" if any(inputs.columns for *_, inputs in entries) else ""
        )
        reasons = "; ".join(f"{format_list(names, 3)} ({reason})" for reason, names in omitted_by_reason.items())
        return (
            f"{fit.spec.response}, forecast by each model{scenario_suffix}",
            entries,
            reasons and f"Not shown: {reasons}.",
        )

    def _update_notice(
        self, entries: list[ChartEntry], results: list[Forecast | Failure | None], omitted_message: str
    ) -> None:
        """Show the first failure, otherwise the first pending task, otherwise `omitted_message`."""
        for (name, _, inputs), result in zip(entries, results, strict=True):
            if isinstance(result, Failure):
                self.notice.show_message(
                    f"{name} has no forecast. {result.message}", "error", self.build_recovery_actions(inputs, result)
                )
                return
        pending_message = next(
            (f"{name}: {inputs.pending_label}…" for name, _, inputs in entries if inputs.pending_label), ""
        )
        self.notice.show_message(pending_message or omitted_message, "muted")

    def _add_event_actions(self, menu: QMenu, date: pd.Timestamp) -> None:
        model = self.controller.current_model
        if model is None or not isinstance(fit := self.controller.get_fit(model), FittedModel):
            return
        row_index = fit.data.get_row_index(date)
        if not 0 <= row_index < fit.row_count:
            menu.addAction("Events can be added at dates in the history").setEnabled(False)
            return
        period = fit.data.frequency.format_label(fit.data.frame.index[row_index])
        for event, (text, icon_name, description) in _EVENT_MENU_ITEMS.items():
            action = menu.addAction(get_icon(icon_name), text.format(period), partial(self._add_event, event, period))
            action.setToolTip(format_tooltip(f"{description}, in {model.name}"))
        exclude_period = partial(
            self.conditions.set_treated, fit.spec.response, Condition(None, Exclusion(Text(period))), True
        )
        action = menu.addAction(get_icon("eraser"), f"E&xclude {period} from the fit", exclude_period)
        action.setToolTip(format_tooltip(f"{model.name} treats this value as missing. The data is unchanged."))

    def _add_event(self, event: scenarios.EventKind, period: str) -> None:
        model = self.controller.current_model
        if model is not None and isinstance(fit := self.controller.get_fit(model), FittedModel):
            with self.context.report_errors():
                scenarios.add_event(self.controller, model, fit, event, period)
