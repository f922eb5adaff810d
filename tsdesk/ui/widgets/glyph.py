"""A widget that paints one icon, at any pixel ratio and in either theme."""

from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tsdesk.ui.theme import IconColour, get_icon


class IconWidget(QWidget):
    def __init__(self, size: int, name: str = "", foreground: IconColour = "muted") -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.show_icon(name, foreground)

    def show_icon(self, name: str, foreground: IconColour = "muted") -> None:
        self._icon = get_icon(name, foreground) if name else QIcon()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())
