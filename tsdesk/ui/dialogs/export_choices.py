"""A checklist of report items, which are included unless they are unchecked."""

from collections.abc import Collection, Hashable, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from tsdesk.report.mpl.fonts import to_single_line
from tsdesk.ui.widgets.text import format_tooltip


class ReportChecklist(QListWidget):
    changed = Signal(object)  # the excluded keys

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setMinimumHeight(60)
        self._names: dict[Hashable, str] = {}
        self.itemClicked.connect(self._toggle_item)

    def set_items(
        self, names: Mapping[Hashable, str], excluded_keys: Collection[Hashable], required_key: Hashable = None
    ) -> None:
        """Set the items. Neither `required_key` nor the only checked item can be unchecked."""
        if list(names.items()) != list(self._names.items()):
            self._names = dict(names)
            self.clear()
            self.addItems([to_single_line(name) for name in names.values()])
        included_keys = [key for key in names if key == required_key or key not in excluded_keys] or list(names)[:1]
        for row, (key, name) in enumerate(names.items()):
            item, is_locked = self.item(row), key == required_key or included_keys == [key]
            item.setCheckState(Qt.CheckState.Checked if key in included_keys else Qt.CheckState.Unchecked)
            item.setFlags(Qt.ItemFlag.NoItemFlags if is_locked else Qt.ItemFlag.ItemIsEnabled)
            item.setToolTip(format_tooltip(f"{name}\nThe report needs this one." if is_locked else name))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem() is not None:
            self._toggle_item(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _toggle_item(self, item: QListWidgetItem) -> None:
        """Emit `changed` with `item` toggled. A click anywhere on its row counts, not only on its check box."""
        if item.flags() & Qt.ItemFlag.ItemIsEnabled:
            indexed_keys = enumerate(self._names)
            unchecked_keys = {
                key for row, key in indexed_keys if self.item(row).checkState() == Qt.CheckState.Unchecked
            }
            unchecked_keys ^= {list(self._names)[self.row(item)]}
            self.changed.emit(tuple(key for key in self._names if key in unchecked_keys))
