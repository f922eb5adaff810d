"""The spec text editor, with syntax highlighting, completion and error underlining."""

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from tsdesk.data.dataset import Dataset
from tsdesk.errors import SpecError
from tsdesk.formula.editor.completion import Completion, CompletionResult, find_completions
from tsdesk.formula.editor.tokens import tokenize_spec
from tsdesk.formula.grammar import MAX_LENGTH
from tsdesk.ui.panels.spec.completer import SpecCompleter
from tsdesk.ui.panels.spec.highlighter import SpecHighlighter, from_utf16_offset, to_utf16_offset
from tsdesk.ui.theme import get_theme

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_ENTER_KEYS = (_Key.Key_Return, _Key.Key_Enter)


class SpecEditor(QPlainTextEdit):
    """Emits `edited` on each text change, and `submitted` on Enter, with whether Ctrl was held."""

    edited = Signal()
    submitted = Signal(bool)
    escaped = Signal()
    focus_moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.data: Dataset | None = None
        self.spec_error: SpecError | None = None
        self._completion_result = CompletionResult(0, 0, "", [])
        self._last_text = ""
        self.setAccessibleName("Model spec")
        self.setPlaceholderText("TSLM(Sales ~ Price + trend())")
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(2)
        self._highlighter = SpecHighlighter(self.document())
        self.completions = SpecCompleter(self)
        self.completions.accepted.connect(self._insert_completion)
        self.textChanged.connect(self._on_text_changed)
        get_theme().changed.connect(self._update_error_underline)

    @property
    def position(self) -> int:
        return from_utf16_offset(self.toPlainText(), self.textCursor().position())

    def set_line_count(self, line_count: int) -> None:
        self.setFixedHeight(line_count * self.fontMetrics().lineSpacing() + 14)

    def set_text(self, text: str) -> None:
        """Replace the text as an undoable edit."""
        if text != self.toPlainText():
            self.replace_range(0, len(self.toPlainText()), text)

    def replace_range(self, start: int, end: int, text: str) -> None:
        cursor = self._create_range_cursor(start, end)
        cursor.insertText(text)
        self.setTextCursor(cursor)

    def select_range(self, start: int, end: int) -> None:
        self.setTextCursor(self._create_range_cursor(start, end))
        self.setFocus()

    def underline_error(self, error: SpecError | None) -> None:
        self.spec_error = error
        self._update_error_underline()

    def _create_range_cursor(self, start: int, end: int) -> QTextCursor:
        text, cursor = self.toPlainText(), self.textCursor()
        cursor.setPosition(to_utf16_offset(text, min(start, len(text))))
        cursor.setPosition(to_utf16_offset(text, min(end, len(text))), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _update_error_underline(self) -> None:
        selections = []
        if self.spec_error is not None:
            char_format = QTextCharFormat()
            char_format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            char_format.setUnderlineColor(QColor(get_theme().colours.error))
            char_format.setBackground(QColor(get_theme().colours.error_background))
            selections.append(QTextEdit.ExtraSelection())
            selections[0].cursor, selections[0].format = (
                self._create_range_cursor(self.spec_error.start, self.spec_error.end),
                char_format,
            )
        self.setExtraSelections(selections)

    def _on_text_changed(self) -> None:
        # Qt also emits textChanged for highlighting.
        if self.toPlainText() != self._last_text:
            self._last_text = self.toPlainText()
            self.edited.emit()

    def insertFromMimeData(self, source: QMimeData) -> None:
        # Truncate above MAX_LENGTH, so that the length error is still reported.
        self.insertPlainText(source.text()[: MAX_LENGTH + 100].strip("\r\n"))

    def event(self, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and self._is_project_undo_shortcut(event)
        ):
            event.ignore()
            return False
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and self._handle_completion_key(event):
            return True
        is_handled = super().event(event)
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.focus_moved.emit()
        return is_handled

    def _is_project_undo_shortcut(self, event: QKeyEvent) -> bool:
        """Return whether `event` is Undo or Redo and the editor's stack for it is empty, so the project handles it."""
        if event.matches(QKeySequence.StandardKey.Undo):
            return not self.document().isUndoAvailable()
        return event.matches(QKeySequence.StandardKey.Redo) and not self.document().isRedoAvailable()

    def _handle_completion_key(self, event: QKeyEvent) -> bool:
        """Accept or dismiss the open completion popup. Return whether `event` was consumed."""
        if not self.completions.is_open or event.key() not in (*_ENTER_KEYS, _Key.Key_Tab, _Key.Key_Escape):
            return False
        if event.key() == _Key.Key_Escape:
            self.completions.list.hide()
        else:
            self.completions.accept_completion()
        event.accept()
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = event.key(), event.modifiers()
        # On macOS, Qt calls the Control key Meta.
        if key == _Key.Key_Space and modifiers & (_Modifier.ControlModifier | _Modifier.MetaModifier):
            self._update_completions(is_explicit=True)
        elif key in _ENTER_KEYS and modifiers & _Modifier.ShiftModifier:
            self.insertPlainText("\n")
        elif key in _ENTER_KEYS:
            self.submitted.emit(bool(modifiers & _Modifier.ControlModifier))
        elif key == _Key.Key_Escape:
            self.escaped.emit()
        else:
            self._handle_typed_key(event)

    def _handle_typed_key(self, event: QKeyEvent) -> None:
        previous_text = self.toPlainText()
        if event.text() == ")" and self._is_before_auto_parenthesis():
            self.moveCursor(QTextCursor.MoveOperation.Right)
        else:
            super().keyPressEvent(event)
        if self.toPlainText() != previous_text and (event.text().isprintable() or self.completions.is_open):
            self._update_completions(is_explicit=False)
        elif event.key() != _Key.Key_Shift:
            self.completions.list.hide()

    def _is_before_auto_parenthesis(self) -> bool:
        """Return whether the next character is a closing parenthesis that a completion inserted."""
        text = self.toPlainText()
        token_texts = [token.text for token in tokenize_spec(text)]
        is_before_parenthesis = text[self.position : self.position + 1] == ")" and not self.textCursor().hasSelection()
        return is_before_parenthesis and token_texts.count("(") == token_texts.count(")")

    def _update_completions(self, is_explicit: bool) -> None:
        text = self.toPlainText()
        if self.data is None or len(text) > MAX_LENGTH:
            return
        result = self._completion_result = find_completions(text, self.position, self.data)
        prefix = text[result.start : result.end]
        # Show no popup for a complete name or a number, so that Enter still adds the model.
        is_complete = any(completion.text.casefold() == prefix.casefold() for completion in result.completions)
        should_show = is_explicit or (prefix and not is_complete and not prefix[0].isdigit())
        self.completions.show_completions(
            result.completions if should_show else [],
            self.cursorRect(self._create_range_cursor(result.start, result.start)),
        )

    def _insert_completion(self, completion: Completion) -> None:
        self.replace_range(self._completion_result.start, self._completion_result.end, completion.text)
        for _ in range(completion.cursor_offset):
            self.moveCursor(QTextCursor.MoveOperation.Left)
        if completion.text.endswith("= "):
            self._update_completions(is_explicit=True)
