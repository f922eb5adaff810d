"""The controls of a term's form. Each gives its value as spec text, or "" when it is left unset."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from tsdesk.formula.definitions import Parameter
from tsdesk.formula.editor.options import FieldOption
from tsdesk.formula.grammar import strip_quotes
from tsdesk.formula.syntax import Text
from tsdesk.ui.widgets.boxes import clear_layout, create_column, create_row
from tsdesk.ui.widgets.buttons import create_button, create_icon_button
from tsdesk.ui.widgets.text import Label


class OptionField(QComboBox):
    """A combo box of options. If `input_mode` is "text" or "spec", it also accepts typed input of that kind."""

    edited = Signal()

    def __init__(self, name: str, default_label: str | None = None, input_mode: str = "") -> None:
        super().__init__()
        self._default_label = default_label
        self._input_mode = input_mode
        self._options: list[FieldOption] = []
        self._popup_close_timer = QTimer(self, singleShot=True, interval=0)
        self.setAccessibleName(name)
        self.setMaxVisibleItems(14)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(9)
        self.setEditable(bool(input_mode))
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.activated.connect(self.edited)
        if line := self.lineEdit():
            self.setCompleter(None)  # type: ignore[arg-type]
            line.textEdited.connect(self.edited)

    def hidePopup(self) -> None:
        if self.view().isVisible():
            self._popup_close_timer.start()
        super().hidePopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Qt sends the Enter that chose from the list on to the box, from where it would close the whole form.
        if not (self._popup_close_timer.isActive() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def set_options(self, options: Sequence[FieldOption], text: str | None = None) -> None:
        """Replace the options. Select `text` or, for None, keep the current value if it is still listed."""
        new_options = [FieldOption(self._default_label, "")] if self._default_label else []
        new_options += [option for option in options if option.label != self._default_label]
        if new_options != self._options:
            if text is None:
                text = self.text() if self.text() in (option.text for option in new_options) else ""
            self._options = new_options
            self.clear()
            self.addItems([option.label for option in new_options])
        if text is not None:
            self._select_text(text)

    def _select_text(self, text: str) -> None:
        texts = [option.text for option in self._options]
        if text in texts or not text:
            self.setCurrentIndex(texts.index(text) if text in texts else 0)
            return
        label = strip_quotes(text) if self._input_mode != "spec" and text.startswith('"') else text
        self._options.append(FieldOption(label, text))
        self.addItem(label)
        self.setCurrentIndex(len(texts))

    def text(self) -> str:
        current_text = self.currentText()
        for option in self._options:
            if option.label == current_text:
                return option.text
        if self._input_mode == "text" and current_text.strip():
            return str(Text(current_text.strip()))
        return re.sub(r"^(\d+) to (\d+)$", r"\1:\2", current_text.strip())


class IntegerField(QSpinBox):
    edited = Signal()

    def __init__(self, parameter: Parameter, text: str) -> None:
        super().__init__()
        low, high = map(int, parameter.limits)
        default_label = parameter.default_label or ""
        number_text = default_label.split(" ")[0]
        # A default that is not a number in the range is represented by the value below the minimum.
        is_numeric_default = default_label.isdigit() or number_text == str(low)
        self._default_value = None if parameter.is_required else int(number_text) if is_numeric_default else low - 1
        self.setRange(min(low, low if self._default_value is None else self._default_value), high)
        if self._default_value == self.minimum():
            self.setSpecialValueText(default_label)
        self.setValue(int(text) if text else low if self._default_value is None else self._default_value)
        self.setAccessibleName(parameter.label)
        self.valueChanged.connect(self.edited)

    def text(self) -> str:
        return "" if self.value() == self._default_value else str(self.value())


class LagsField(QWidget):
    """A range of lags. A non-contiguous list from the spec text is kept until a bound is edited."""

    edited = Signal()

    def __init__(self, lags: tuple[int, ...], min_lag: int, max_lag: int) -> None:
        super().__init__()
        self.lags = lags
        self.first, self.last = QSpinBox(), QSpinBox()
        for box, name, value in ((self.first, "First lag", lags[0]), (self.last, "Last lag", lags[-1])):
            box.setRange(min_lag, max(max_lag, lags[-1]))
            box.setValue(value)
            box.setAccessibleName(name)
            box.setKeyboardTracking(False)
            box.setMinimumWidth(60)
        self.first.valueChanged.connect(lambda value: self._update_range(self.last, max(value, self.last.value())))
        self.last.valueChanged.connect(lambda value: self._update_range(self.first, min(value, self.first.value())))
        self.setLayout(create_row(self.first, Label("to", "muted"), self.last, None))

    def _update_range(self, other_box: QSpinBox, value: int) -> None:
        other_box.setValue(value)
        self.lags = tuple(range(self.first.value(), self.last.value() + 1))
        self.edited.emit()


class ListField(QWidget):
    """Rows of numbers or dates: each a start and, if there is an `end` parameter, its end."""

    edited = Signal()

    def __init__(
        self,
        start: Parameter,
        end: Parameter | None,
        options: list[FieldOption],
        default_date: str,
        rows: list[list[str]],
    ) -> None:
        super().__init__()
        self._start, self._end, self._options = start, end, options
        self._default_date = default_date
        self.rows: list[list[OptionField]] = []
        self._rows_layout = create_column(spacing=4)
        self.add_button = create_button(start.add_label, self._add_row, "plus", flat=True)
        self.add_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(create_column(self._rows_layout, create_row(self.add_button, None), spacing=2))
        if start.kind == "date":
            self.add_button.hide()
        self._build_rows(rows)

    def _get_row_texts(self) -> list[list[str]]:
        return [[field.text() for field in fields] for fields in self.rows]

    def _add_row(self) -> None:
        """Add the default date, or a number that is not in use: the first integer, or the middle option."""
        rows, text = self._get_row_texts(), self._default_date
        if self._start.is_multiple_choice:
            texts = [option.text for option in self._options if [option.text] not in rows] or [""]
            text = texts[0 if self._start.kind == "wholes" else len(texts) // 2]
        self._replace_rows([*rows, [text, ""]])

    def set_options(self, options: list[FieldOption]) -> None:
        """Replace the options. The rows keep their values."""
        if options != self._options:
            self._options = options
            self._build_rows(self._get_row_texts())

    def _replace_rows(self, rows: list[list[str]]) -> None:
        self._build_rows(rows)
        self.edited.emit()

    def _build_rows(self, rows: list[list[str]]) -> None:
        clear_layout(self._rows_layout)
        self.rows = []
        input_mode, noun = ("spec", "number") if self._start.is_multiple_choice else ("text", "date")
        tab_order: list[QWidget] = []
        for index, texts in enumerate(rows):
            row_layout = create_row(spacing=4)
            self.rows.append([])
            for parameter, text in zip((self._start, self._end), texts, strict=False):
                if parameter is not None:
                    field = OptionField(
                        parameter.label, parameter.default_label if parameter is self._end else None, input_mode
                    )
                    field.set_options(self._options, text)
                    field.edited.connect(self.edited)
                    self.rows[-1].append(field)
                    tab_order.append(field)
                    if parameter is self._end:
                        row_layout.addWidget(Label("to", "muted"))
                    row_layout.addWidget(field, 1)
            if len(rows) > self._start.is_required:
                tab_order.append(create_icon_button("close", f"Remove this {noun}", partial(self._remove_row, index)))
                row_layout.addWidget(tab_order[-1])
            self._rows_layout.addLayout(row_layout)
        # Tab goes through the rows, and then to the button under them.
        for first, second in pairwise([self.add_button, *tab_order]):
            second.show()
            QWidget.setTabOrder(first, second)
        if tab_order:
            QWidget.setTabOrder(tab_order[-1], self.add_button)

    def _remove_row(self, row_index: int) -> None:
        self._replace_rows([texts for index, texts in enumerate(self._get_row_texts()) if index != row_index])

    def get_arguments(self) -> dict[str, str]:
        """Return the spec text of the starts and ends. If only some rows have an end, the others end at their start."""
        rows = [texts for texts in self._get_row_texts() if texts[0]]
        columns = {self._start.name: [texts[0] for texts in rows]}
        if self._end and any(texts[1] for texts in rows):
            columns[self._end.name] = [end or start for start, end in rows]
        return {name: f"c({', '.join(texts)})" if len(texts) > 1 else "".join(texts) for name, texts in columns.items()}
