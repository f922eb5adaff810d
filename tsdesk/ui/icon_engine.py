"""Material Design icons from resources/icons/material, coloured at paint time."""

from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from tsdesk.resources import get_resource_path


@cache
def _load_renderer(name: str, colour: str) -> QSvgRenderer:
    svg = get_resource_path(f"icons/material/{name}.svg").read_bytes()
    renderer = QSvgRenderer(svg.replace(b"<svg ", f'<svg fill="{colour}" '.encode()))
    renderer.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
    return renderer


class SvgIconEngine(QIconEngine):
    """`get_colour(is_disabled)` is called at each paint, so the icon follows the theme."""

    def __init__(self, name: str, get_colour: Callable[[bool], str]) -> None:
        super().__init__()
        self._name, self._get_colour = name, get_colour

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        _load_renderer(self._name, self._get_colour(mode == QIcon.Mode.Disabled)).render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        if not pixmap.isNull():
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> SvgIconEngine:
        return SvgIconEngine(self._name, self._get_colour)
