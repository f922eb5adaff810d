"""A vertical list of the report preview's pages. Only visible pages are decoded."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from tsdesk.ui.theme import get_theme

_PAGE_SPACING = 14
_MAX_CACHED_PAGES = 4


class PageView(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview of the report's pages")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setMinimumSize(320, 300)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(40)
        self.pages: list[bytes] = []
        self._pixmap_cache: dict[int, QPixmap] = {}
        self._aspect_ratio = 2**0.5
        self._status_text = ""

    def show_pages(self, pages: list[bytes], status_text: str = "") -> None:
        """Set `pages`. A `status_text` marks them as stale: they are dimmed, or it is shown if there are none."""
        if pages is not self.pages:
            self.pages, self._pixmap_cache = pages, {}
            if pages:
                self._aspect_ratio = self._get_pixmap(0).height() / self._get_pixmap(0).width()
            self._update_scroll_range()
        self._status_text = status_text
        self.viewport().update()

    @property
    def render_width(self) -> int:
        """The page width to render, in device pixels, with a margin for a wider dialog."""
        return min(round(1.25 * max(self._compute_page_size().width(), 600) * self.devicePixelRatioF()), 1600)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_range()

    def paintEvent(self, event: QPaintEvent) -> None:
        size, scroll_offset = self._compute_page_size(), self.verticalScrollBar().value()
        page_stride, pixel_ratio = size.height() + _PAGE_SPACING, self.devicePixelRatioF()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(get_theme().colours.window))
            if not self.pages:
                painter.setPen(QColor(get_theme().colours.muted))
                text_flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(40, 0, -40, 0), text_flags, self._status_text)
            painter.setOpacity(0.45 if self._status_text else 1)
            painter.setPen(QColor(get_theme().colours.outline))
            for index in range(
                scroll_offset // page_stride,
                min((scroll_offset + self.viewport().height()) // page_stride + 1, len(self.pages)),
            ):
                rect = QRect(
                    _PAGE_SPACING, _PAGE_SPACING + index * page_stride - scroll_offset, size.width(), size.height()
                )
                transformation_mode = Qt.TransformationMode.SmoothTransformation
                painter.drawPixmap(
                    rect, self._get_pixmap(index).scaledToWidth(round(size.width() * pixel_ratio), transformation_mode)
                )
                painter.drawRect(rect)

    def _compute_page_size(self) -> QSize:
        width = max(self.viewport().width() - 2 * _PAGE_SPACING, 50)
        return QSize(width, round(width * self._aspect_ratio))

    def _update_scroll_range(self) -> None:
        scroll_bar, viewport_height = self.verticalScrollBar(), self.viewport().height()
        scroll_bar.setRange(
            0,
            max(
                len(self.pages) * (self._compute_page_size().height() + _PAGE_SPACING)
                + _PAGE_SPACING
                - viewport_height,
                0,
            ),
        )
        scroll_bar.setPageStep(viewport_height)

    def _get_pixmap(self, index: int) -> QPixmap:
        if index not in self._pixmap_cache:
            self._pixmap_cache = dict(list(self._pixmap_cache.items())[-_MAX_CACHED_PAGES:])
            self._pixmap_cache[index] = QPixmap()
            self._pixmap_cache[index].loadFromData(self.pages[index])
        return self._pixmap_cache[index]
