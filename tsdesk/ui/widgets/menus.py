"""Single-use popup menus."""

from PySide6.QtWidgets import QMenu, QWidget


def create_popup_menu(parent: QWidget) -> QMenu:
    """Create an empty menu that is deleted when it hides. Open it with `popup`, which does not block."""
    menu = QMenu(parent)
    menu.setToolTipsVisible(True)
    menu.aboutToHide.connect(menu.deleteLater)
    return menu
