"""Input widgets whose values are stored in the project's AnalysisSettings, so they are saved and undoable."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence

from tsdesk.app.commands.settings import change_analysis_settings, set_totals_target
from tsdesk.errors import Error
from tsdesk.project.analysis_settings import TargetScope
from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.number_field import NumberField, format_editable_number
from tsdesk.ui.widgets.pickers import DefaultingSpinBox, ProjectSpinBox


class SettingSpinBox(DefaultingSpinBox, ProjectSpinBox):
    """Edits the integer setting `field_name`. Consecutive changes are one undo step, named `undo_label`."""

    def __init__(self, context: UiContext, name: str, field_name: str, undo_label: str) -> None:
        super().__init__(name, self._store_value)
        self._context, self._field_name, self._undo_label = context, field_name, undo_label

    def set_default_and_range(self, default: int, minimum: int, maximum: int) -> int:
        self.user_value = getattr(self._context.controller.project.analysis, self._field_name)
        return super().set_default_and_range(default, minimum, maximum)

    def _store_value(self) -> None:
        fields = {self._field_name: self.user_value}
        self._context.apply_edit(change_analysis_settings(self._undo_label, self._field_name, **fields))


class TargetField(NumberField):
    """Edits the target of one scope. `error_message` describes text that is not a number."""

    validated = Signal()

    def __init__(self, context: UiContext) -> None:
        super().__init__("Target", placeholder="None")
        self.error_message = ""
        self.stored_value: float | None = None
        self._context = context
        self._scope: TargetScope | None = None
        self._displayed_state: object = None
        self.editingFinished.connect(self._store_value)

    def show_target(self, scope: TargetScope) -> None:
        """Show the stored value. Text that is being typed stays until the project, scope or value changes."""
        controller = self._context.controller
        value = self.stored_value = controller.project.analysis.get_target_value(scope)
        if (state := (controller.history, scope, value)) != self._displayed_state:
            self._displayed_state, self._scope, self.error_message = state, scope, ""
            self.setText("" if value is None else format_editable_number(value))

    def event(self, event: QEvent) -> bool:
        """Pass the undo and redo shortcuts to the project unless the text is modified."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and not self.isModified():
            keys = QKeySequence.StandardKey
            if event.matches(keys.Undo) or event.matches(keys.Redo):
                return False
        return super().event(event)

    def _store_value(self) -> None:
        if self._scope is None or not self.isModified():
            return
        try:
            value = self.parse_optional_number()
        except Error as error:
            self.error_message = str(error)
        else:
            self.error_message = ""
            self.setModified(False)
            self._context.apply_edit(set_totals_target(self._scope, value))
        self.validated.emit()
