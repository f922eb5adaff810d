"""The spec editor's completion popup."""

from typing import cast

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QAbstractItemView, QCompleter, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from tsdesk.formula.editor.completion import Completion
from tsdesk.ui.theme import get_theme

_DETAIL_SPACING = 28
_MAX_POPUP_WIDTH = 420


class SpecCompleter(QCompleter):
    accepted = Signal(object)

    def __init__(self, editor: QWidget) -> None:
        super().__init__(editor)
        self.candidates: list[Completion] = []
        self._labels = QStringListModel(self)
        self.setModel(self._labels)
        self.setWidget(editor)
        self.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.setMaxVisibleItems(8)
        self.list = cast(QAbstractItemView, self.popup())
        self.list.setAccessibleName("Completions")
        get_theme().apply_style(self.list)
        self.list.setItemDelegate(_CompletionDelegate(self))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.clicked.connect(self.accept_completion)

    @property
    def is_open(self) -> bool:
        return self.list.isVisible()

    def show_completions(self, completions: list[Completion], anchor_rect: QRect) -> None:
        self.candidates = completions
        if not completions:
            self.list.hide()
            return
        self._labels.setStringList([completion.label for completion in completions])
        width = max(self.list.fontMetrics().horizontalAdvance(item.label + item.detail) for item in completions)
        anchor_rect.setWidth(min(width + 2 * _DETAIL_SPACING, _MAX_POPUP_WIDTH))
        self.complete(anchor_rect)
        self.list.setCurrentIndex(self.completionModel().index(0, 0))

    def accept_completion(self) -> None:
        row = max(self.list.currentIndex().row(), 0)
        self.list.hide()
        self.accepted.emit(self.candidates[row])


class _CompletionDelegate(QStyledItemDelegate):
    """Paints each completion's detail text, right-aligned."""

    def __init__(self, completions: SpecCompleter) -> None:
        super().__init__(completions)
        self._completions = completions

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        completion = self._completions.candidates[index.row()]
        metrics = painter.fontMetrics()
        detail_rect = option.rect.adjusted(metrics.horizontalAdvance(completion.label) + _DETAIL_SPACING // 2, 0, -6, 0)
        painter.save()
        painter.setPen(QColor(get_theme().colours.muted))
        detail = metrics.elidedText(completion.detail, Qt.TextElideMode.ElideRight, detail_rect.width())
        painter.drawText(detail_rect, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, detail)
        painter.restore()
