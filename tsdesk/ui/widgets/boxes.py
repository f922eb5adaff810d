"""Layout factories."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

from tsdesk.ui.widgets.flow import FlowLayout

BoxItem = QWidget | QLayout | None


def create_row(*items: BoxItem, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    """Create a horizontal layout of `items`, in which None adds a stretch."""
    return _populate_layout(QHBoxLayout(), items, spacing, margin)


def create_column(*items: BoxItem, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    """Create a vertical layout of `items`, in which None adds a stretch."""
    return _populate_layout(QVBoxLayout(), items, spacing, margin)


def create_flow_layout(*widgets: QWidget, spacing: int = 6) -> FlowLayout:
    """Create a left-to-right layout of `widgets` that wraps at the available width."""
    layout = FlowLayout(spacing=spacing)
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def create_container(layout: QLayout) -> QWidget:
    """Wrap `layout` in a plain widget, so that it can be shown or hidden as a unit."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def create_scroll_area(layout: QLayout, *, surface: bool = True) -> QScrollArea:
    """Wrap `layout` in a vertically scrolling area."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    content = create_container(layout)
    content.setProperty("surface", surface)
    area.setWidget(content)
    return area


def clear_layout(layout: QLayout) -> None:
    """Remove and delete every item in `layout`, recursively."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (child_layout := item.layout()) is not None:
            clear_layout(child_layout)


def _populate_layout(layout: QBoxLayout, items: tuple[BoxItem, ...], spacing: int, margin: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
