"""A chip for each condition that the current model treats, and for each that the user has dismissed."""

from functools import partial

from PySide6.QtWidgets import QWidget

from tsdesk.app.commands.conditions import set_condition_treated
from tsdesk.errors import Failure
from tsdesk.models.base import FittedModel
from tsdesk.presentation.text.recommendation import describe_recommendation
from tsdesk.selection.auto.recommend import Recommendation
from tsdesk.selection.conditions.descriptions import describe_conditions, format_condition
from tsdesk.selection.conditions.detection import detect_conditions, list_model_conditions
from tsdesk.selection.conditions.records import Condition, ConditionKind
from tsdesk.ui.context import UiContext
from tsdesk.ui.panels.spec.chips import Chip
from tsdesk.ui.widgets.boxes import clear_layout, create_flow_layout

_MAX_CHIP_COUNT = 24
_ICON_NAMES: dict[ConditionKind | None, str] = {
    ConditionKind.LEADING_ZEROS: "flag-outline",
    ConditionKind.DISCONTINUED: "stop-circle-outline",
    ConditionKind.INTERMITTENT: "dots-horizontal",
    ConditionKind.OUTLIER: "pulse",
    ConditionKind.STOCK_OUT: "arrow-collapse-down",
    ConditionKind.CLOSURE: "arrow-collapse-down",
}
_PROGRESS_TEXT = "Updating the suggested models…"


class ConditionBar(QWidget):
    """Hidden while it has no chip."""

    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self._chip_layout = create_flow_layout(spacing=4)
        self._rendered_state: object = None
        self.chips: list[Chip] = []
        self.setLayout(self._chip_layout)
        self.hide()

    def show_conditions(self, fit: FittedModel) -> None:
        """`fit` is that of the current model."""
        controller, response = self._context.controller, fit.spec.response
        dismissals = controller.project.get_dismissals(response)
        is_recommended = controller.project.is_recommended(controller.current_model)
        treated = list_model_conditions(fit.spec, fit.data, is_recommended, dismissals)
        dismissed = detect_conditions(fit.data, response, dismissals).dismissed if dismissals else ()
        items = [(item, True) for item in treated] + [(item, False) for item in dismissed if item not in treated]
        if self._rendered_state == (state := (response, items)):
            return
        self._rendered_state = state
        clear_layout(self._chip_layout)
        self.chips = [self._create_chip(response, *item) for item in items[:_MAX_CHIP_COUNT]]
        for chip in self.chips:
            self._chip_layout.addWidget(chip)
        self.setVisible(bool(self.chips))

    def set_treated(self, response: str, condition: Condition, is_treated: bool) -> None:
        controller = self._context.controller
        if (model := controller.current_model) is not None:
            with self._context.report_errors():
                self._context.show_banner(_PROGRESS_TEXT)
                if not set_condition_treated(controller, model, response, condition, is_treated, self._on_suggested):
                    self._context.banner.dismiss()

    def _create_chip(self, response: str, condition: Condition, is_treated: bool) -> Chip:
        label, [description] = format_condition(condition), describe_conditions([condition])
        if is_treated:
            icon_name = _ICON_NAMES.get(condition.kind, "calendar-blank-outline")
            tooltip_text = f"{description} Click × to fit these values as they are. The data is unchanged."
            chip = Chip(label, icon_name, "setting", tooltip_text, removable=True)
            chip.clicked.connect(partial(self._context.show_status, tooltip_text))
            chip.removed.connect(partial(self.set_treated, response, condition, False))
        else:
            chip = Chip(label, "plus", "add", f"You turned this off. Click to turn it on again. {description}")
            chip.clicked.connect(lambda: self.set_treated(response, condition, True))
        return chip

    def _on_suggested(self, result: Recommendation | Failure | None) -> None:
        if self._context.banner.text() == _PROGRESS_TEXT:
            self._context.banner.dismiss()
        if isinstance(result, Failure):
            self._context.report_failure(result)
        elif result is not None:
            self._context.show_banner(describe_recommendation(result), "good")
