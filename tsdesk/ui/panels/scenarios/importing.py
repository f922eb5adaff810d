"""Import of future values from a file, or from pasted cells with dates."""

from functools import partial

from PySide6.QtCore import QLocale

from tsdesk.app.commands import scenarios
from tsdesk.app.edits import set_fields
from tsdesk.data.import_options import DateOrder, DecimalMark
from tsdesk.errors import AmbiguousOptionError, Error, Failure, call_capturing_errors
from tsdesk.forecasting.manual_values import ValuesByColumn, align_columns, build_cells
from tsdesk.formatting import format_count, format_list
from tsdesk.importers.formats.source_workbook import DataOrigin, is_small_text
from tsdesk.importers.future.reader import read_future
from tsdesk.importers.future.resampling import ResamplingMethod
from tsdesk.importers.future.table import FutureTable
from tsdesk.models.future_predictors import MAX_HORIZON
from tsdesk.presentation.text.future_values import describe_alignment
from tsdesk.ui.context import MessageAction, UiContext


def get_regional_date_order() -> DateOrder:
    """The order in which a spreadsheet on this computer copies dates."""
    pattern = QLocale.system().dateFormat(QLocale.FormatType.ShortFormat)
    return "ymd" if pattern.startswith("y") else "mdy" if pattern.startswith("M") else "dmy"


def import_future_values(
    context: UiContext,
    origin: DataOrigin,
    undo_label: str,
    decimal_mark: DecimalMark | None,
    date_order: DateOrder | None = None,
) -> None:
    """Import `origin` into the current scenario. `decimal_mark` and `date_order` resolve ambiguous cells."""
    controller = context.controller
    if (inputs := controller.request_current_future()) is None or not inputs.columns:
        raise Error("Choose a model that needs future values of its predictors first.")
    history, data, first_row = controller.history, inputs.fit.data, inputs.fit.row_count

    def apply_table(table: FutureTable | Failure, resampling: ResamplingMethod | None = None) -> None:
        if controller.history is not history or controller.data != data:
            return
        if isinstance(table, Failure):
            context.report_failure(table)
            return
        with context.report_errors():
            try:
                aligned = align_columns(table, inputs.required_step_counts, data, first_row, resampling, date_order)
            except AmbiguousOptionError as ambiguity:
                option_actions = [
                    (option.label, partial(apply_table, table, option.value)) for option in ambiguity.choices
                ]
                context.show_banner(str(ambiguity), "warning", option_actions)
                return
            cells = build_cells(aligned, data, first_row)
            controller.apply_edit(scenarios.set_cells(inputs, cells, undo_label))
            message = f"Read into {inputs.name}: {describe_alignment(aligned, data, first_row)}"
            if missing_names := [name for name in inputs.required_step_counts if name not in cells]:
                message += (
                    f" There was no column for {format_list(missing_names)}, so only {format_list(cells)} changed."
                )
            actions = _build_horizon_actions(context, cells)
            if actions:
                message += " The values run past the horizon."
            if aligned.omitted_step_count and not aligned.resampling:
                actions.insert(0, ("Interpolate", partial(apply_table, table, "interpolate")))
            context.show_banner(message, "warning" if missing_names else "accent", actions)

    if is_small_text(origin):
        apply_table(call_capturing_errors(read_future, origin, data, first_row, decimal_mark))
    else:
        controller.executor.submit_task(
            "Reading future values", read_future, origin, data, first_row, decimal_mark, on_finished=apply_table
        )


def suggest_horizon_extension(context: UiContext, cells: ValuesByColumn) -> None:
    if actions := _build_horizon_actions(context, cells):
        context.show_banner("These values run past the horizon.", actions=actions)


def _build_horizon_actions(context: UiContext, cells: ValuesByColumn) -> list[MessageAction]:
    """Return an action that extends the horizon to the last step of `cells`, or none if it is covered."""
    step_count = min(1 + max((max(steps, default=0) for steps in cells.values()), default=0), MAX_HORIZON)
    if step_count <= context.controller.project.horizon or (data := context.controller.data) is None:
        return []
    extend_horizon = partial(context.apply_edit, set_fields("Change horizon", horizon=step_count))
    return [(f"Forecast {format_count(step_count, data.frequency.noun)}", extend_horizon)]
