"""Adding a remedy's model, with a warning if it forecasts worse or very differently at the horizon."""

from functools import partial

from tsdesk.app import edits
from tsdesk.app.commands.variants import add_variants
from tsdesk.evaluation.comparison import ErrorComparison
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import Forecast
from tsdesk.pipeline.project_results import get_forecast
from tsdesk.presentation.text.diagnostics import SuggestionText
from tsdesk.presentation.text.suggested_specs import describe_comparison, describe_forecast_change
from tsdesk.project.document import ModelEntry
from tsdesk.ui.context import UiContext


def add_remedy(context: UiContext, model: ModelEntry, remedy: SuggestionText) -> None:
    """Add and select the variant of `model` that `remedy` suggests."""
    add_variants(context.controller, model, [(remedy.name_suffix, remedy.spec)])
    if (variant := context.controller.current_model) is not None and variant != model:
        context.controller.add_listener(_RemedyMonitor(context, model, variant).update_banner)


class _RemedyMonitor:
    """Listens until both forecasts and their backtest have finished, or one of the two models or the data changes."""

    def __init__(self, context: UiContext, original: ModelEntry, variant: ModelEntry) -> None:
        self._context, self._original, self._variant = context, original, variant
        self._data = context.controller.data
        self._banner_text = ""

    def update_banner(self) -> None:
        controller, models = self._context.controller, (self._variant, self._original)
        if controller.data != self._data or not set(models) <= set(controller.project.models):
            controller.remove_listener(self.update_banner)
            self._show_warning("")
            return
        results = [controller.get_fit(model) for model in models]
        fits = [result for result in results if isinstance(result, FittedModel)]
        if len(fits) < len(models):
            return
        is_backtested, frequency = controller.project.backtest.is_active, fits[0].data.frequency
        comparison = controller.results.request_comparison(*fits) if is_backtested else None
        forecast, baseline = (get_forecast(controller.request_future(fit)) for fit in fits)
        sentences: list[str] = []
        if isinstance(forecast, Forecast) and isinstance(baseline, Forecast):
            sentences += filter(
                None, [describe_forecast_change(forecast, baseline, controller.project.point, frequency)]
            )
        if isinstance(comparison, ErrorComparison) and (sentences or comparison.is_worse):
            sentences.append(describe_comparison("It", comparison, frequency))
        is_pending = (is_backtested and comparison is None) or controller.results.is_selecting
        if sentences and is_pending:
            sentences.append("The backtest is still running.")
        elif sentences and (leading_model := controller.results.leading_model):
            sentences.append(f"The report uses “{leading_model.name}”.")
        if not (is_pending or forecast is None or baseline is None):
            controller.remove_listener(self.update_banner)
        self._show_warning(" ".join([f"“{self._variant.name}” was added.", *sentences]) if sentences else "")

    def _show_warning(self, text: str) -> None:
        previous_text, self._banner_text = self._banner_text, text
        if text and text != previous_text:
            remove_variant = partial(self._context.apply_edit, edits.delete_models({self._variant.id}))
            self._context.show_banner(text, "warning", [("Remove it", remove_variant)])
        elif not text and previous_text and self._context.banner.text() == previous_text:
            self._context.banner.dismiss()
