"""The toolbar: the main actions in workflow order, and the horizon."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from tsdesk.app.edits import set_fields
from tsdesk.models.future_predictors import MAX_HORIZON
from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.pickers import ProjectSpinBox
from tsdesk.ui.widgets.text import Label


class Toolbar(QToolBar):
    def __init__(self, context: UiContext) -> None:
        super().__init__("Main steps")
        self._context = context
        self.setMovable(False)
        self.setIconSize(QSize(22, 18))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.buttons: dict[str, QToolButton] = {}
        self._add_button("open")
        for key in ("save", "undo", "redo"):
            self._add_button(key, has_label=False)
        self.addSeparator()
        self._add_button("suggest")
        self.addSeparator()
        self._add_horizon_field()
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(spacer)
        self._add_button("export_report")
        context.changed.connect(self._update_from_state)
        self._update_from_state()

    def _add_button(self, key: str, has_label: bool = True) -> None:
        action = self._context.actions[key]
        action.setIconText(action.iconText().removesuffix("…") if has_label else "")
        self.addAction(action)
        tool_button = self.widgetForAction(action)
        assert isinstance(tool_button, QToolButton)
        tool_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if not has_label:
            tool_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.buttons[key] = tool_button

    def _add_horizon_field(self) -> None:
        self.horizon = ProjectSpinBox(minimum=1, maximum=MAX_HORIZON)
        self.horizon.setKeyboardTracking(False)
        self.horizon.setAccessibleName("Horizon")
        self.horizon.setToolTip("How far ahead to forecast")
        self.horizon.valueChanged.connect(self._set_horizon)
        self._horizon_label = Label("H&orizon ")
        self._horizon_label.setBuddy(self.horizon)
        self._horizon_label.setIndent(4)
        self._unit_label = Label(colour_role="muted")
        self._unit_label.setIndent(3)
        for widget in (self._horizon_label, self.horizon, self._unit_label):
            self.addWidget(widget)

    def _set_horizon(self, horizon: int) -> None:
        self._context.apply_edit(set_fields("Change horizon", group="horizon", horizon=horizon))

    def _update_from_state(self) -> None:
        data, horizon = self._context.controller.data, self._context.controller.project.horizon
        for widget in (self.horizon, self._horizon_label):
            widget.setEnabled(data is not None)
        self._unit_label.setText("" if data is None else data.frequency.noun + ("" if horizon == 1 else "s"))
        if self.horizon.value() != horizon:
            self.horizon.setValue(horizon)
