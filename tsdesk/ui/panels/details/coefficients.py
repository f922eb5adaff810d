"""The table of coefficients, with a choice of standard errors and the interpretation of the selected row."""

from collections.abc import Mapping

from tsdesk.analysis.inference.coefficient_inference import STANDARD_ERROR_KINDS
from tsdesk.analysis.inference.robust_covariance import compute_newey_west_lag_count
from tsdesk.app.commands.settings import change_analysis_settings
from tsdesk.models.base import FittedModel
from tsdesk.presentation.text.model_details import ModelDetails, build_basic_details, build_model_details
from tsdesk.presentation.views.details import build_coefficients_table, build_side_by_side_table
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.details.pages import DescribedTable, DetailsPage
from tsdesk.ui.panels.setting_fields import SettingSpinBox
from tsdesk.ui.widgets.boxes import create_column, create_container, create_row
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import Label, format_tooltip

_MAX_LAG_COUNT = 1000


class CoefficientsPage(DetailsPage):
    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.errors = Picker("Kind of standard error", self._store_error_kind)
        self.lags = SettingSpinBox(
            panel.context, "Lags of the Newey-West errors", "newey_west_lags", "Change Newey-West lags"
        )
        self.lags.setSuffix(" lags")
        self.table = DescribedTable()
        self._error_controls = create_container(create_row(Label("Errors", "muted"), self.errors, self.lags, None))
        self.setLayout(create_column(self._error_controls, self.table, spacing=4))

    def show_fits(self, fit: FittedModel, fits: Mapping[str, FittedModel]) -> None:
        least_squares_models = {name: model for name, model in fits.items() if model.is_least_squares}
        labels = {name: name[0].upper() + name[1:] for name in STANDARD_ERROR_KINDS}
        self.errors.reset_items(labels, self.controller.project.analysis.standard_error_kind)
        error_kind = self.errors.value
        self._error_controls.setVisible(bool(least_squares_models))
        self.lags.setVisible(error_kind == "Newey-West")
        row_count = min((model.nobs for model in least_squares_models.values()), default=1)
        lags = (
            self.lags.set_default_and_range(
                compute_newey_west_lag_count(row_count), 0, min(row_count - 1, _MAX_LAG_COUNT)
            )
            if error_kind == "Newey-West"
            else None
        )
        results: dict[str, object] = {}
        if error_kind != "classical" and least_squares_models:
            task_label = f"Working out {error_kind} errors"
            for name, model in least_squares_models.items():
                results[name] = self.panel.require_result(
                    self.controller.executor.request(task_label, build_model_details, model, error_kind, lags),
                    task_label,
                )
            if None in results.values():
                return
        elif len(fits) == 1:
            # Only the VIFs need a worker, so the table is shown before they arrive.
            results[next(iter(fits))] = self.controller.executor.request(
                "Describing the model", build_model_details, fit
            )
        if self.update_state(*fits.items(), *results.values()):
            self._show_details(
                {
                    name: result
                    if isinstance(result := results.get(name), ModelDetails)
                    else build_basic_details(model)
                    for name, model in fits.items()
                }
            )

    def _store_error_kind(self) -> None:
        self.panel.context.apply_edit(
            change_analysis_settings("Change standard errors", standard_error_kind=self.errors.value)
        )

    def _show_details(self, models: Mapping[str, ModelDetails]) -> None:
        first_details = next(iter(models.values()))
        self.errors.setToolTip(format_tooltip(first_details.error_note))
        if len(models) > 1:
            table = build_side_by_side_table(models)
            self.table.show_table(table, table.caption)
        elif not first_details.terms.interpretations:
            self.table.show_table(build_coefficients_table(first_details), "This model has no coefficients of its own.")
        else:
            warning = first_details.collinearity_warning
            hint = warning or "Select a term to read what it means. Bold terms have p below 0.05."
            self.table.show_table(
                build_coefficients_table(first_details, include_totals=True), hint, "warning" if warning else "muted"
            )
