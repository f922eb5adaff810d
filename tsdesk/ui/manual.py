"""The Help window: the users' pages under docs/, with contents and search."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QFontDatabase,
    QImage,
    QKeySequence,
    QShortcut,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from tsdesk.resources import get_manual_directory
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_icon_button

# Workflow order. Unlisted pages come last.
_PAGE_ORDER = (
    *("tutorial", "window", "importing", "table-layouts", "fiscal-calendars"),
    *("aggregation", "reloading", "exploring"),
    *("specs", "arima", "gam", "counts", "ranking", "checking-models", "suggesting", "business-data"),
    *("backtests", "scenarios", "intervals", "bounds"),
    *("many-series", "reports"),
    *("projects", "command-line", "python", "limits"),
    *("installing", "accuracy", "speed", "changelog"),
)
_CONTRIBUTOR_PAGES = {"architecture"}
_MARGIN = 24


def _find_pages() -> dict[str, Path]:
    """Return the users' pages by file name, in the order of the contents."""
    paths = (path for path in get_manual_directory().glob("*.md") if path.stem not in _CONTRIBUTOR_PAGES)
    return {
        path.name: path for path in sorted(paths, key=lambda path: ((*_PAGE_ORDER, path.stem).index(path.stem), path))
    }


def show_manual(window: QWidget, page: str = "") -> None:
    """Show `page`, a file name under docs/ with an optional #heading fragment."""
    dialog = window.findChild(ManualWindow) or ManualWindow(window)
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
    if page or dialog.page.source().isEmpty():
        dialog.page.open_link(QUrl(page or next(iter(dialog.page_texts))))


class ManualWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("tsdesk manual")
        self.resize(QSize(1060, 780).boundedTo(self.screen().availableSize() * 0.9))
        self.page_texts = {name: path.read_text(encoding="utf-8") for name, path in _find_pages().items()}
        self.page = _ManualBrowser()
        self.search_field = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.search_field.setAccessibleName("Search the manual")
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setAccessibleName("Contents")
        self.contents.setFixedWidth(230)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for text in self.page_texts.values():
            QListWidgetItem(text.partition("\n")[0].lstrip("# "), self.contents)
        back_button = create_icon_button("arrow-left", "Back", self.page.backward)
        back_button.setEnabled(False)
        self.page.backwardAvailable.connect(back_button.setEnabled)
        layout = create_row(
            create_column(create_row(back_button, self.search_field), self.contents, margin=10), self.page, spacing=0
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.contents.currentRowChanged.connect(self._open_page)
        self.page.sourceChanged.connect(self._select_contents_row)
        self.search_field.textChanged.connect(self._filter_pages)
        self.search_field.returnPressed.connect(self._find_next_match)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search_field.setFocus)

    def _open_page(self, row_index: int) -> None:
        if (name := list(self.page_texts)[row_index]) != self.page.source().fileName():
            self.page.open_link(QUrl(name))
            self._find_next_match()

    def _select_contents_row(self, url: QUrl) -> None:
        if url.fileName() in self.page_texts:
            self.contents.setCurrentRow(list(self.page_texts).index(url.fileName()))

    def _filter_pages(self, query: str) -> None:
        """List only the pages that contain `query`, and show the first match."""
        match_flags = [query.casefold() in text.casefold() for text in self.page_texts.values()]
        for row_index, is_match in enumerate(match_flags):
            self.contents.setRowHidden(row_index, not is_match)
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        if any(match_flags) and not match_flags[self.contents.currentRow()]:
            self.contents.setCurrentRow(match_flags.index(True))
        else:
            self._find_next_match()

    def _find_next_match(self) -> None:
        if (query := self.search_field.text()) and not self.page.find(query):
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(query)


class _ManualBrowser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Manual page")
        self.setObjectName("manual")
        self.setOpenLinks(False)
        font = self.font()
        font.setPointSizeF(1.1 * font.pointSizeF())
        self.setFont(font)
        self.anchorClicked.connect(self.open_link)
        self.sourceChanged.connect(self._apply_style)
        get_theme().changed.connect(self._apply_style)

    def open_link(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif path := _find_pages().get(link.fileName() or self.source().fileName()):
            self.setSource(QUrl.fromLocalFile(path))
            self._scroll_to_heading(link.fragment())

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Scale images down to the viewport width."""
        if kind != self.document().ResourceType.ImageResource:
            return super().loadResource(kind, name)
        url = QUrl(name)
        image, pixel_ratio = (
            QImage(url.toLocalFile() or str(get_manual_directory() / url.path())),
            self.devicePixelRatio(),
        )
        if not image.isNull():
            width = min(image.width(), self.viewport().width() - 2 * _MARGIN - 16)
            image = image.scaledToWidth(int(width * pixel_ratio), Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(pixel_ratio)
        return image

    def _iterate_blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _scroll_to_heading(self, anchor: str) -> None:
        for block in self._iterate_blocks():
            slug = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and slug == anchor:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(int(top) - 8)

    def _apply_style(self) -> None:
        """Set spacing and colours on the document, because Qt's Markdown reader ignores style sheets."""
        edit_cursor = QTextCursor(self.document())
        edit_cursor.beginEditBlock()
        self.document().setDocumentMargin(_MARGIN)
        for block in self._iterate_blocks():
            _style_block(block)
            for span in block.textFormats():
                self._style_span(block.position() + span.start, span.length, span.format)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _style_table(frame)
        edit_cursor.endEditBlock()

    def _style_span(self, start: int, length: int, current_format: QTextCharFormat) -> None:
        char_format = QTextCharFormat()
        if current_format.isAnchor():
            char_format.setForeground(QColor(get_theme().colours.accent))
        elif current_format.fontFixedPitch():
            char_format.setFontFamilies([QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()])
            char_format.setFontPointSize(0.92 * self.font().pointSizeF())
        else:
            return
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(start + length, QTextCursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(char_format)


def _style_block(block: QTextBlock) -> None:
    cursor, block_format = QTextCursor(block), block.blockFormat()
    if block_format.headingLevel():
        block_format.setTopMargin(20 if block.position() else 0)
        block_format.setBottomMargin(8)
    elif block_format.hasProperty(QTextFormat.Property.BlockCodeLanguage):
        block_format.setBackground(QColor(get_theme().colours.raised))
        block_format.setNonBreakableLines(False)
    elif cursor.currentTable() is None:
        block_format.setBottomMargin(4 if block.textList() else 9)
    cursor.setBlockFormat(block_format)


def _style_table(table: QTextTable) -> None:
    table_format = table.format()
    table_format.setBorderCollapse(True)
    table_format.setBorder(0)
    table_format.setCellPadding(5)
    table_format.setTopMargin(4)
    table_format.setBottomMargin(10)
    table.setFormat(table_format)
    for cell_position in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(*cell_position)
        cell_format = cell.format().toTableCellFormat()
        cell_format.setRightPadding(14)
        cell_format.setBottomBorder(1)
        cell_format.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        cell_format.setBottomBorderBrush(
            QColor(get_theme().colours.border if cell.row() else get_theme().colours.outline)
        )
        cell.setFormat(cell_format)
