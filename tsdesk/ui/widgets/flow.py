"""A left-to-right layout that wraps, for controls in narrow docks."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QLayout, QLayoutItem, QWidget


class FlowLayout(QLayout):
    def __init__(self, parent: QWidget | None = None, spacing: int = 6) -> None:
        super().__init__(parent)
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(spacing)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)
        self.invalidate()

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        margins = self.contentsMargins()
        geometries = self._compute_geometries(width - margins.left() - margins.right())
        bottom = max((rect.bottom() + 1 for _, rect in geometries), default=0)
        return bottom + margins.top() + margins.bottom()

    def minimumSize(self) -> QSize:
        size = QSize(0, 0)
        for item in self._items:
            size = size.expandedTo(item.minimumSize())
        return size.grownBy(self.contentsMargins())

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        content_rect = rect.marginsRemoved(self.contentsMargins())
        for item, item_rect in self._compute_geometries(content_rect.width()):
            item.setGeometry(item_rect.translated(content_rect.topLeft()))

    def _compute_geometries(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        lines: list[list[tuple[QLayoutItem, int, QSize]]] = []
        x = width
        for item in self._items:
            if item.isEmpty():
                continue
            size = item.sizeHint().boundedTo(QSize(max(width, 1), item.sizeHint().height()))
            if x + size.width() > width or not lines:
                lines.append([])
                x = 0
            lines[-1].append((item, x, size))
            x += size.width() + self.spacing()
        geometries = []
        top = 0
        for line in lines:
            height = max(size.height() for _, _, size in line)
            for item, left, size in line:
                top_left = QPoint(left, top + (height - size.height()) // 2)
                geometries.append((item, QRect(top_left, size)))
            top += height + self.spacing()
        return geometries
