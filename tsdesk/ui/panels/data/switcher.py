"""The series selector for panel data."""

from typing import cast

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit, QListView, QWidget

from tsdesk.app.commands import importing
from tsdesk.data.panel_data import PanelData
from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.buttons import create_icon_button
from tsdesk.ui.widgets.text import format_tooltip


class SeriesSwitcher(QWidget):
    """Selects one of a file's series. Typing filters the list."""

    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self._keys: tuple[tuple[str, ...], ...] = ()
        self._current_index = 0
        self._names = QStringListModel(self)
        self.box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.box.setAccessibleName("Series")
        self._line_edit = QLineEdit()
        self.box.setLineEdit(self._line_edit)
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.box.setView(QListView(uniformItemSizes=True))
        self.box.setModel(self._names)
        self.box.setMaxVisibleItems(18)
        completer = self.box.completer()
        assert completer is not None
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        self._completion_popup = cast(QListView, completer.popup())
        self._completion_popup.setAccessibleName("Completions")
        context.theme.apply_style(self._completion_popup)
        for view in (self.box.view(), self._completion_popup):
            view.setMinimumWidth(420)
        self.previous = create_icon_button(
            "chevron-left", "Previous series", lambda: self._select_series(self._current_index - 1)
        )
        self.next = create_icon_button(
            "chevron-right", "Next series", lambda: self._select_series(self._current_index + 1)
        )
        self.box.activated.connect(self._select_series)
        self._line_edit.editingFinished.connect(self._show_current_name)
        layout = create_row(self.box, self.previous, self.next, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_source(self, source: PanelData, key: tuple[str, ...]) -> None:
        self.setVisible(bool(source.keys))
        if not source.keys or (source.keys is self._keys and self._keys[self._current_index] == key):
            return
        if source.keys is not self._keys:
            self._keys = source.keys
            self._names.setStringList([" · ".join(key) for key in source.keys])
        self._current_index = self._keys.index(key)
        self.box.setCurrentIndex(self._current_index)
        self._show_current_name()
        parts = (f"{name}: {value}" for name, value in zip(source.key_names, key, strict=True))
        self.box.setToolTip(
            format_tooltip("\n".join([f"Series {self._current_index + 1:,} of {len(self._keys):,}", *parts]))
        )
        self.previous.setEnabled(self._current_index > 0)
        self.next.setEnabled(self._current_index < len(self._keys) - 1)

    def _show_current_name(self) -> None:
        self.box.setEditText(self.box.itemText(self._current_index))
        self._line_edit.setCursorPosition(0)

    def _select_series(self, series_index: int) -> None:
        if 0 <= series_index < len(self._keys) and self._context.apply_edit(
            importing.switch_series(self._keys[series_index])
        ):
            source = self._context.controller.project.source
            assert source is not None
            self.show_source(source, self._keys[series_index])
        self._show_current_name()
