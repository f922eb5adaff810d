"""The application's icon and name, for the welcome page and the About dialog."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLayout, QWidget

from tsdesk.resources import get_resource_path
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.text import Heading, Label


def create_masthead(widget: QWidget, subtitle: str) -> QLayout:
    logo = Label()
    logo.setPixmap(QIcon(str(get_resource_path("icons/tsdesk.svg"))).pixmap(QSize(64, 64), widget.devicePixelRatio()))
    return create_row(
        logo, create_column(None, Heading("tsdesk", 2.2), Label(subtitle, "muted"), None, spacing=0), None, spacing=12
    )
