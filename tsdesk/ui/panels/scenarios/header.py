"""Two-line column headers: the predictor's name and its fill rule."""

import re

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QFontMetrics, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView

from tsdesk.presentation.text.scenarios import describe_column_source
from tsdesk.ui.panels.scenarios.model import ScenarioGridModel
from tsdesk.ui.theme import get_icon, get_theme
from tsdesk.ui.widgets.text import create_semibold_font

_PADDING, _ARROW_WIDTH, _RESIZE_GRIP_WIDTH = 5, 14, 4
_MIN_SECTION_WIDTH, _MAX_SECTION_WIDTH = 72, 170


class RuleHeader(QHeaderView):
    """Clicking the name selects the column. Clicking the rule emits `rule_menu_requested`."""

    rule_menu_requested = Signal(int, QPoint)

    def __init__(self, cells: ScenarioGridModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._cells = cells
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(40)

    def sectionSizeFromContents(self, section: int) -> QSize:
        return QSize(self.measure_section_widths(section)[0], 2 * self.fontMetrics().height() + 5)

    def measure_section_widths(self, section: int) -> tuple[int, int]:
        """Return the section widths required with the abbreviated rule and with the full rule."""
        name = self._cells.names[section]
        title_width = min(
            QFontMetrics(create_semibold_font(self.font())).horizontalAdvance(name) + 2 * _PADDING + 2,
            _MAX_SECTION_WIDTH,
        )
        rule_text = describe_column_source(self._cells.inputs, name)
        short_rule_width, full_rule_width = (
            self.fontMetrics().horizontalAdvance(text) + _ARROW_WIDTH + 2 * _PADDING
            for text in (_abbreviate_rule(rule_text), rule_text)
        )
        min_width = max(_MIN_SECTION_WIDTH, title_width)
        return max(min_width, min(short_rule_width, _MAX_SECTION_WIDTH)), max(min_width, full_rule_width)

    def get_rule_rect(self, section: int) -> QRect:
        half_height = self.height() // 2
        return QRect(
            self.sectionViewportPosition(section) + _RESIZE_GRIP_WIDTH,
            half_height,
            self.sectionSize(section) - 2 * _RESIZE_GRIP_WIDTH,
            half_height,
        )

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        colours, name = get_theme().colours, self._cells.names[section]
        painter.save()
        painter.fillRect(rect, QColor(colours.surface))
        painter.setPen(QColor(colours.border))
        painter.drawLine(rect.topRight(), rect.bottomRight())
        painter.setPen(QColor(colours.outline))
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        line_rect = QRect(
            rect.left() + _PADDING, rect.top() + 1, rect.width() - 2 * _PADDING, self.fontMetrics().height()
        )
        painter.setFont(create_semibold_font(self.font()))
        _draw_elided_text(painter, line_rect, name, colours.text)
        painter.setFont(self.font())
        line_rect = line_rect.translated(0, line_rect.height()).adjusted(0, 0, _PADDING - _ARROW_WIDTH - 1, 0)
        has_failed = self._cells.inputs.columns[section].failure is not None
        rule_text = describe_column_source(self._cells.inputs, name)
        has_enough_width = self.fontMetrics().horizontalAdvance(rule_text) <= line_rect.width()
        text_width = _draw_elided_text(
            painter,
            line_rect,
            rule_text if has_enough_width else _abbreviate_rule(rule_text),
            colours.error if has_failed else colours.accent,
        )
        get_icon("chevron-down", "accent").paint(
            painter, QRect(line_rect.left() + text_width, line_rect.top(), _ARROW_WIDTH, line_rect.height())
        )
        painter.restore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        section = self.logicalIndexAt(position)
        if (
            event.button() == Qt.MouseButton.LeftButton
            and section >= 0
            and self.get_rule_rect(section).contains(position)
        ):
            self.rule_menu_requested.emit(section, self.mapToGlobal(self.get_rule_rect(section).bottomLeft()))
        else:
            super().mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (section := self.logicalIndexAt(event.pos())) >= 0:
            self.rule_menu_requested.emit(section, event.globalPos())


def _abbreviate_rule(rule_text: str) -> str:
    """Return `rule_text` without its parameters, which the tooltip shows."""
    return re.split("[:;,] ", rule_text)[0]


def _draw_elided_text(painter: QPainter, rect: QRect, text: str, colour: str) -> int:
    """Draw `text` on one line, elided to fit `rect`, and return its width."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(" ".join(text.splitlines()), Qt.TextElideMode.ElideRight, rect.width())
    painter.setPen(QColor(colour))
    painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, text)
    return metrics.horizontalAdvance(text)
