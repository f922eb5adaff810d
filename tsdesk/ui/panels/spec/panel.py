"""The dock for writing or building a spec, and adding it as a model or updating the selected model."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent

from tsdesk.app import edits
from tsdesk.data.dataset import Dataset
from tsdesk.errors import call_capturing_errors
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.editor.completion import get_help_text
from tsdesk.formula.editor.default_spec import build_default_spec
from tsdesk.formula.editor.validation import SpecValidation, validate_spec_text
from tsdesk.formula.grammar import MAX_LENGTH
from tsdesk.formula.parser import parse
from tsdesk.formula.rewrite import replace_family
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import FixableSpecError
from tsdesk.project.document import ModelEntry
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.spec.builder import SpecBuilder
from tsdesk.ui.panels.spec.editor import SpecEditor
from tsdesk.ui.panels.spec.status import SpecStatusLine
from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.buttons import create_button, create_icon_button
from tsdesk.ui.widgets.text import escape_mnemonics, format_tooltip

# Debounce interval between the last keystroke and validation.
_VALIDATION_DELAY_MS = 450


class SpecPanel(Panel):
    """The builder shows the last spec text that parsed.

    Builder edits update the selected model immediately. Typed text is a draft, which changes no model until it is
    submitted.
    """

    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self.builder, self.editor, self.status = SpecBuilder(self._parse_project_models), SpecEditor(), SpecStatusLine()
        self.new_button = create_icon_button("file-plus-outline", "Start a new model", self.start_new_model)
        self.revert_button = create_icon_button("backup-restore", "Discard these changes (Escape)", self.revert_changes)
        self.update_button = create_button("Update", self.update_model)
        self.add_button = create_button("Add model", self.add_model, primary=True)
        self._model: ModelEntry | None = None
        # The model's text before the builder changed it, and as it is now.
        self._original_text = self._applied_text = ""
        # The model's text before the builder's latest change of family, and after it.
        self._text_before_family_change: str | None = None
        self._text_after_family_change = ""
        self._is_new_model = self._is_draft = self._is_setting_text = False
        self._empty_spec = self.builder.spec
        self._selection_state: object = None
        self._validation = SpecValidation(None, None)
        self._validation_timer = QTimer(self, singleShot=True, interval=_VALIDATION_DELAY_MS)
        self._validation_timer.timeout.connect(self._validate_text)
        self.body.setContentsMargins(8, 6, 8, 6)
        self.body.setSpacing(4)
        self.body.addWidget(self.builder, 1)
        self.body.addWidget(self.editor)
        self.body.addWidget(self.status)
        self.body.addLayout(
            create_row(self.new_button, self.revert_button, None, self.update_button, self.add_button, spacing=4)
        )
        self.setFocusProxy(self.editor)
        self.builder.changed.connect(self._on_builder_changed)
        self.editor.edited.connect(self._on_text_edited)
        self.editor.cursorPositionChanged.connect(self._update_status)
        self.editor.submitted.connect(lambda is_update: self.update_model() if is_update else self.add_model())
        self.editor.escaped.connect(self.revert_changes)
        self.editor.focus_moved.connect(self._update_status)
        # Building the parser takes about 50 ms, so do it after start-up and before data is loaded.
        QTimer.singleShot(_VALIDATION_DELAY_MS, self, lambda: parse("y ~ x"))

    @property
    def text(self) -> str:
        return self.editor.toPlainText()

    @property
    def _comparison_text(self) -> str:
        """The spec that Add as new restores in the selected model. It includes edits made before a family change."""
        return self._text_before_family_change or self._original_text

    @property
    def _is_typing(self) -> bool:
        # Unlike hasFocus, this stays true while the completion popup has keyboard input.
        return self.window().focusWidget() is self.editor

    def refresh(self) -> None:
        if (data := self.require_data()) is None:
            self._selection_state = self.editor.data = self.context.commit_spec_draft = None
            return
        controller, current = self.controller, self.controller.current_model
        if is_data_changed := data is not self.editor.data:
            self.editor.data = None
            self._empty_spec = Spec("TSLM", build_default_spec(data, self.builder.spec.response).response_expression)
            self.editor.data = data
        selection_state = (controller.history, controller.selection[:1])
        is_selection_changed, self._selection_state = selection_state != self._selection_state, selection_state
        # The current model can change as fits finish. That must not discard a draft.
        is_unmodified = self.text == self._applied_text and not self._is_new_model and not self.builder.popups
        loaded_model = controller.project.get_model(self._model.id) if self._model else None
        if (
            is_selection_changed
            or (is_unmodified and current != self._model)
            or (loaded_model and loaded_model.spec != self._applied_text)
        ):
            self._load_model(current)
        elif is_data_changed and self._model is None and self.text == self._original_text:
            self._load_model(None)
        else:
            self._model = loaded_model
        if is_data_changed:
            self._validate_text()
        self._update_buttons()

    def start_new_model(self) -> None:
        self._load_model(None)
        self._is_new_model = True
        self.editor.setFocus()
        self.editor.selectAll()

    def revert_changes(self) -> None:
        self._is_draft, self._text_before_family_change = False, None
        self._set_editor_text(self._original_text)
        self._apply_builder_edit()

    def add_model(self) -> None:
        """Add the text as a model. Reset a model that the builder changed to `_comparison_text`, and show a banner."""
        if not self._validate_for_submit():
            return
        text, undo_group = self.text.strip(), object()
        model, comparison_text, original_text = self._model, self._comparison_text, self._original_text
        if model is not None:
            self.context.apply_edit(edits.change_spec(model.id, comparison_text, undo_group, "Add model"))
        if duplicate := self._find_duplicate_model():
            self.context.show_status(f"{duplicate.name} is this model already.")
            self.controller.select_models([duplicate.id])
        elif self.context.apply_edit(edits.add_models([("", text)], group=undo_group)):
            self.controller.select_models([self.controller.project.models[-1].id])
        self._load_model(self.controller.current_model)
        if model is not None and model.spec != comparison_text:
            self._announce_restored_model(model, comparison_text, original_text)

    def _announce_restored_model(self, model: ModelEntry, text: str, original_text: str) -> None:
        message = f"{model.name} is {' '.join(text.split())} again."
        if (current := self.controller.current_model) and current.id != model.id:
            message += f" {current.name} is {' '.join(current.spec.split())}."
        restore = partial(self._restore_original_spec, model.id, text, original_text)
        self.context.show_banner(
            message, actions=[("Take back its earlier edits too", restore)] if text != original_text else []
        )

    def _restore_original_spec(self, model_id: int, expected_text: str, original_text: str) -> None:
        if (model := self.controller.project.get_model(model_id)) and model.spec == expected_text:
            self.context.apply_edit(edits.change_spec(model_id, original_text))

    def update_model(self) -> None:
        if self._model is None:
            self.add_model()
        elif self._validate_for_submit() and self.context.apply_edit(
            edits.change_spec(self._model.id, self.text.strip())
        ):
            self.controller.select_models([self._model.id])
            self._load_model(self.controller.current_model)

    def _load_model(self, model: ModelEntry | None) -> None:
        if (data := self.editor.data) is None:
            return
        has_unsaved_draft = self.text != self._applied_text and (model is None or self.text.strip() != model.spec)
        response = self.builder.spec.response if self._original_text else None
        self._model, self._is_new_model, self._is_draft = model, False, False
        self._text_before_family_change = None
        self._selection_state = (self.controller.history, self.controller.selection[:1])
        self._original_text = self._applied_text = model.spec if model else str(build_default_spec(data, response))
        self.builder.reset_navigation()
        self._set_editor_text(self._original_text)
        self.editor.verticalScrollBar().setValue(0)
        # Keep the editor's undo stack only to recover a replaced draft; otherwise Undo goes to the project.
        if not has_unsaved_draft:
            self.editor.document().clearUndoRedoStacks()

    def _set_editor_text(self, text: str) -> None:
        self._is_setting_text = True
        self.editor.set_text(text)
        self._is_setting_text = False
        self._validate_text()

    def _on_builder_changed(self, spec: Spec) -> None:
        previous_spec = self._validation.spec
        is_family_change = previous_spec is not None and previous_spec.family != spec.family and not self._is_draft
        if is_family_change:
            if self._text_before_family_change is None or self.text != self._text_after_family_change:
                self._text_before_family_change = self.text
            elif not spec.members and (base_spec := self._parse_text(self._text_before_family_change)):
                # Consecutive changes start from one spec, so passing through a family without terms drops none.
                spec = replace_family(base_spec, spec.family)
        # Returning to an earlier spec restores its original text.
        earlier_texts = (
            text for text in (self._original_text, self._comparison_text) if self._parse_text(text) == spec
        )
        self._set_editor_text(next(earlier_texts, str(spec)))
        if self.text in (self._original_text, self._text_before_family_change):
            self._text_before_family_change = None
        elif is_family_change:
            self._text_after_family_change = self.text
        self._apply_builder_edit()

    def _parse_text(self, text: str) -> Spec | None:
        return None if self.editor.data is None else validate_spec_text(text, self.editor.data).spec

    def _apply_builder_edit(self) -> None:
        """Store the builder's spec in the selected model. All edits in one popover form a single undo step."""
        model, controller = self._model, self.controller
        if model is None or self._is_draft or (self._validation.error and self.text != self._original_text):
            return
        if self.context.apply_edit(edits.change_spec(model.id, self.text, self.builder.popover)):
            # It stays the current model even if it no longer ranks first.
            controller.select_models(controller.selection or [model.id])
            self._model, self._applied_text = controller.project.get_model(model.id), self.text
            self._selection_state = (controller.history, controller.selection[:1])
            self.editor.document().clearUndoRedoStacks()
            self._update_status()
            self._update_buttons()

    def _on_text_edited(self) -> None:
        if self._is_setting_text:
            return
        self._original_text, self._is_draft = self._applied_text, self.text != self._applied_text
        self._text_before_family_change = None
        self._validation_timer.start()
        data = self.editor.data
        spec = None if data is None else call_capturing_errors(lambda: bind_columns(parse(self.text), data))
        if data is not None and isinstance(spec, Spec):
            self._show_validation(SpecValidation(spec, None), data)
        else:
            self._validation = SpecValidation(None, None)
            self.editor.underline_error(None)
            self._update_status()
            self._update_buttons()

    def _validate_text(self) -> None:
        self._validation_timer.stop()
        if (data := self.editor.data) is None:
            return
        self._show_validation(
            validate_spec_text(self.text, data) if self.text.strip() else SpecValidation(self._empty_spec, None), data
        )

    def _show_validation(self, validation: SpecValidation, data: Dataset) -> None:
        spec, error = self._validation = validation
        self.builder.show_spec(spec or (self.builder.spec if self.builder.spec.response else self._empty_spec), data)
        self.builder.setEnabled(spec is not None)
        self.builder.highlight_error(error if spec else None)
        self.editor.underline_error(error)
        self._update_status()
        self._update_buttons()

    def _validate_for_submit(self) -> bool:
        self._validate_text()
        if error := self._validation.error:
            self.editor.select_range(error.end, error.end)
        return error is None and bool(self.text.strip()) and self.editor.data is not None

    def _parse_project_models(self) -> list[tuple[ModelEntry, Spec]]:
        parsed = ((model, call_capturing_errors(parse, model.spec)) for model in self.controller.project.models)
        return [(model, spec) for model, spec in parsed if isinstance(spec, Spec)]

    def _find_duplicate_model(self) -> ModelEntry | None:
        return next((model for model, spec in self._parse_project_models() if spec == self._validation.spec), None)

    def _update_status(self) -> None:
        error = self._validation.error
        if error is None:
            help_text = get_help_text(self.text[:MAX_LENGTH], self.editor.position) if self._is_typing else None
            self.status.show_help(help_text or self._get_hint_text())
        elif isinstance(error, FixableSpecError):
            self.status.show_error(str(error), lambda: self._apply_fix(error))
        else:
            self.status.show_error(str(error))

    def _get_hint_text(self) -> str:
        if self._is_typing and self._is_draft:
            if self._validation.spec is None or not self.text.strip():
                return "Write a model such as TSLM(Sales ~ Price + trend()). Ctrl+Space lists what can come next."
            return "Enter adds this model." + (f" Ctrl+Enter updates {self._model.name}." if self._model else "")
        if self._model is None:
            return "Choose what goes in with the + buttons, then add the model."
        if self.text == self._original_text:
            return f"This is {self._model.name}. Click a part to change it."
        if self._is_draft:
            return f"Add this as a new model to compare it with {self._model.name}."
        return f"{self._model.name} has changed. Add as new sets it back to {' '.join(self._comparison_text.split())}."

    def _apply_fix(self, error: FixableSpecError) -> None:
        self.editor.replace_range(error.start, error.end, error.replacement)
        self._validate_text()

    def _commit_draft(self) -> None:
        """Add the typed text as a model even if it is invalid, so that a saved project keeps it."""
        self.controller.add_models([("", self.text.strip())])
        self._load_model(self.controller.current_model)

    def _update_buttons(self) -> None:
        has_draft = self._is_draft and self.editor.data is not None and bool(self.text.strip())
        self.context.commit_spec_draft = self._commit_draft if has_draft else None
        is_changed, is_valid = (
            self.text != self._original_text,
            bool(self.text.strip()) and self._validation.error is None,
        )
        self.revert_button.setEnabled(is_changed)
        self.add_button.setEnabled(is_valid and (is_changed or self._model is None))
        self.add_button.setText("Add as new" if self._model else "Add model")
        self.add_button.setToolTip(format_tooltip("Fit this and add it to the list of models (Enter)"))
        self.update_button.setVisible(self._model is not None and self._is_draft)
        self.update_button.setEnabled(is_valid and is_changed)
        if self._model is not None:
            available_width = self.width() - self.add_button.sizeHint().width() - 115
            label = f"Update {self._model.name}"
            has_enough_width = self.fontMetrics().horizontalAdvance(label) <= available_width
            self.update_button.setText(escape_mnemonics(label) if has_enough_width else "Update")
            self.update_button.setToolTip(format_tooltip(f"Make {self._model.name} this model instead (Ctrl+Enter)"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        line_count = self.height() // self.fontMetrics().lineSpacing()
        self.editor.set_line_count(
            1 if line_count < 12 else 2 if line_count < 17 else 3 if line_count < 21 else line_count // 5 + 1
        )
        self.status.set_line_count(0 if line_count < 13 else 2 if line_count < 23 else 3)
        self._update_buttons()
