"""Base class of panels that show a forecast, with its pending and error states."""

from functools import partial

from tsdesk.app.commands import scenarios
from tsdesk.errors import CellError, Failure
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.models.distributions import Forecast
from tsdesk.pipeline.project_results import get_forecast
from tsdesk.ui.panel import Panel
from tsdesk.ui.widgets.notice import MessageAction


class ForecastingPanel(Panel):
    def require_forecast(self, inputs: ScenarioInputs) -> Forecast | None:
        """Return the forecast, or show a placeholder and return None if it is pending or has failed."""
        result = get_forecast(inputs)
        if isinstance(result, Failure) and not result.is_interrupted:
            title = f"{inputs.name} has no forecast" if inputs.columns else "This model has no forecast"
            self.show_placeholder(
                title, result.message, self.build_recovery_actions(inputs, result), "alert-circle-outline", "error"
            )
            return None
        return self.require_result(result, inputs.pending_label)

    def build_recovery_actions(self, inputs: ScenarioInputs, failure: Failure) -> list[MessageAction]:
        """Return the actions that can resolve `failure`."""
        if failure.is_interrupted:
            return [("Try again", self.controller.retry_interrupted)]
        actions: list[MessageAction] = (
            [("Show the values", partial(self._show_scenario_values, inputs))] if inputs.columns else []
        )
        if isinstance(error := failure.error, CellError):
            predictors = {
                name: inputs.columns_by_name[name] for name in error.columns if name in inputs.required_step_counts
            }
            # Restore the failing step together with every missing value and unseen category of the column.
            steps = {
                name: [error.step, *(predictor.missing_mask | predictor.unseen_level_mask).nonzero()[0].tolist()]
                for name, predictor in predictors.items()
                if predictor.manual_mask[error.step]
            }
            if steps:
                actions.append(
                    ("Back to the rule", partial(self.context.apply_edit, scenarios.restore_cells(inputs, steps)))
                )
        return actions

    def _show_scenario_values(self, inputs: ScenarioInputs) -> None:
        self.controller.select_scenario(inputs.name)
        self.context.show_panel("scenarios")
