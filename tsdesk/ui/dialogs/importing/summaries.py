"""A list of columns, each with its aggregation method."""

from collections.abc import Mapping
from typing import cast

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from tsdesk.data.aggregation import AGGREGATION_LABELS
from tsdesk.data.import_options import AggregationMethod
from tsdesk.ui.tables import Index

_MAX_PERSISTENT_EDITORS = 30  # with more columns, a row's editor is created on click


class _AggregationDelegate(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        if index.column() == 0:
            return cast(QWidget, None)
        box = QComboBox(parent)
        box.setAccessibleName(f"How to combine {index.sibling(index.row(), 0).data()}")
        box.addItems(list(AGGREGATION_LABELS.values()))
        box.activated.connect(lambda: self.commitData.emit(box))
        return box

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        cast(QComboBox, editor).setCurrentText(index.data())

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        model.setData(index, cast(QComboBox, editor).currentText())


class AggregationList(QTreeWidget):
    def __init__(
        self, methods: Mapping[str, AggregationMethod], *, is_checkable: bool = False, show_methods: bool = True
    ) -> None:
        super().__init__()
        self._is_checkable = is_checkable
        self.setAccessibleName("Columns")
        self.setHeaderLabels(["Column", "Combine by"])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        self.setItemDelegate(_AggregationDelegate(self))
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(1, 130)
        self.setColumnHidden(1, not show_methods)
        self.items = [QTreeWidgetItem(self, [name, AGGREGATION_LABELS[method]]) for name, method in methods.items()]
        for item in self.items:
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            if is_checkable:
                item.setCheckState(0, Qt.CheckState.Checked)
            if show_methods and len(self.items) <= _MAX_PERSISTENT_EDITORS:
                self.openPersistentEditor(item, 1)

    def get_methods(self) -> dict[str, AggregationMethod]:
        """Return the aggregation method by column name, for the checked columns if the list is checkable."""
        methods_by_label = {label: method for method, label in AGGREGATION_LABELS.items()}
        items = (item for item in self.items if not self._is_checkable or item.checkState(0) == Qt.CheckState.Checked)
        return {item.text(0): methods_by_label[item.text(1)] for item in items}
