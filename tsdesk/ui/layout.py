"""The panel definitions and their dock layout."""

from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.preferences import get_preferences
from tsdesk.ui.widgets.boxes import create_column, create_container, create_row
from tsdesk.ui.widgets.buttons import create_icon_button
from tsdesk.ui.widgets.text import Heading

# Increment this when docks are added or removed, to invalidate saved layouts.
_LAYOUT_VERSION = 1
_Area = Qt.DockWidgetArea
_DOCK_AREAS = {
    "left": _Area.LeftDockWidgetArea,
    "right": _Area.RightDockWidgetArea,
    "bottom": _Area.BottomDockWidgetArea,
}


@dataclass(frozen=True)
class DockDefinition:
    key: str
    title: str
    class_path: str  # the dotted class path, relative to tsdesk.ui.panels
    area: Literal["centre", "left", "right", "bottom"]
    shortcut: str

    def import_panel_class(self) -> type[Panel]:
        module_name, class_name = self.class_path.rsplit(".", 1)
        panel_type: type[Panel] = getattr(import_module(f"tsdesk.ui.panels.{module_name}"), class_name)
        return panel_type


DOCK_DEFINITIONS = (
    DockDefinition("forecast", "Forecast", "forecast.ForecastPanel", "centre", "Ctrl+1"),
    DockDefinition("explore", "Explore", "explore.panel.ExplorePanel", "centre", "Ctrl+2"),
    DockDefinition("components", "Components", "components.ComponentsPanel", "centre", "Ctrl+3"),
    DockDefinition("backtest", "Backtest", "backtest.BacktestPanel", "centre", "Ctrl+4"),
    DockDefinition("table", "Table", "forecast_table.ForecastTablePanel", "centre", "Ctrl+5"),
    DockDefinition("series", "All series", "series.SeriesPanel", "centre", "Ctrl+6"),
    DockDefinition("data", "Data", "data.panel.DataPanel", "left", "Alt+1"),
    DockDefinition("spec", "Spec", "spec.panel.SpecPanel", "left", "Alt+2"),
    DockDefinition("models", "Models", "models.panel.ModelsPanel", "bottom", "Alt+3"),
    DockDefinition("scenarios", "Scenarios", "scenarios.panel.ScenariosPanel", "bottom", "Alt+4"),
    DockDefinition("details", "Model details", "details.panel.DetailsPanel", "right", "Alt+5"),
    DockDefinition("diagnostics", "Diagnostics", "diagnostics.panel.DiagnosticsPanel", "right", "Alt+6"),
)


class LazyPanel(QWidget):
    """A placeholder that builds its panel on first use, one panel per event loop iteration."""

    def __init__(self, context: UiContext, definition: DockDefinition) -> None:
        super().__init__()
        self._context = context
        self.definition = definition
        self._panel: Panel | None = None
        self._layout = create_column()
        self.setLayout(self._layout)
        self.setMinimumSize(240, 150)
        self.setProperty("surface", True)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

    def build_panel(self) -> Panel:
        if self._panel is None:
            self._panel = self.definition.import_panel_class()(self._context)
            self._panel.setAccessibleName(self.definition.title)
            self._panel.hide()
            self._layout.addWidget(self._panel)
            self._panel.ensurePolished()
        return self._panel

    def show_panel(self) -> Panel:
        self.build_panel().show()
        return self.build_panel()

    def hide_panel(self) -> None:
        if self._panel is not None:
            self._panel.hide()

    def sizeHint(self) -> QSize:
        return QSize(300, 250)

    def hasHeightForWidth(self) -> bool:
        return False

    def showEvent(self, event: QShowEvent) -> None:
        if self._panel is None or self._panel.isHidden():
            self._context.schedule_call(self.show_panel)


def _create_title_bar(dock: QDockWidget) -> QWidget:
    """Create the title bar of `dock`. Dragging it moves the dock, and a double click toggles floating."""
    title = dock.windowTitle()
    buttons = (
        create_icon_button(
            "arrow-top-right", f"Float or dock {title}", lambda: dock.setFloating(not dock.isFloating())
        ),
        create_icon_button("close", f"Close {title}", dock.close),
    )
    for tool_button in buttons:
        tool_button.setIconSize(QSize(13, 13))
        tool_button.setFixedSize(21, 21)
        tool_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    layout = create_row(Heading(title), None, *buttons, spacing=0)
    layout.setContentsMargins(8, 3, 3, 3)
    title_bar = create_container(layout)
    title_bar.setProperty("title_bar", True)
    return title_bar


class DockWorkspace(QMainWindow):
    """The centre tabs with the docks around them."""

    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(QMainWindow.DockOption.AllowNestedDocks | QMainWindow.DockOption.AllowTabbedDocks)
        self.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.setContentsMargins(5, 0, 5, 0)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._context = context
        self._is_layout_restored = self._awaits_first_model = False
        self._hidden_floating_docks: list[QDockWidget] = []
        self.lazy_panels = {definition.key: LazyPanel(context, definition) for definition in DOCK_DEFINITIONS}
        self.docks: dict[str, QDockWidget] = {}
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Views")
        for key, lazy_panel in self.lazy_panels.items():
            if lazy_panel.definition.area == "centre":
                self.tabs.addTab(lazy_panel, lazy_panel.definition.title)
            else:
                self.docks[key] = QDockWidget(lazy_panel.definition.title, self)
                self.docks[key].setObjectName(key)
                self.docks[key].setWidget(lazy_panel)
                self.docks[key].setTitleBarWidget(_create_title_bar(self.docks[key]))
        central_widget = create_container(create_column(self.tabs))
        central_widget.setProperty("surface", True)
        self.setCentralWidget(central_widget)
        self._add_docks()
        context.changed.connect(self._update_tabs)

    def show_panel(self, key: str) -> None:
        if dock := self.docks.get(key):
            dock.show()
            dock.raise_()
            dock.activateWindow()
        else:
            self._update_tabs()
            self.tabs.setCurrentWidget(self.lazy_panels[key])
        self.lazy_panels[key].show_panel().take_focus()

    def select_initial_tab(self) -> None:
        """Select the Forecast tab, or the Explore tab until the project has a model."""
        self._awaits_first_model = not self._context.controller.project.models
        self.tabs.setCurrentWidget(self.lazy_panels["explore" if self._awaits_first_model else "forecast"])

    def reset_layout(self) -> None:
        self._add_docks()
        self._apply_default_sizes()

    def save_layout(self) -> None:
        if self._is_layout_restored and self.isVisible():
            get_preferences().setValue("layout", self.saveState(_LAYOUT_VERSION))

    def _add_docks(self) -> None:
        for corner in (Qt.Corner.TopLeftCorner, Qt.Corner.BottomLeftCorner):
            self.setCorner(corner, _Area.LeftDockWidgetArea)
        for corner in (Qt.Corner.TopRightCorner, Qt.Corner.BottomRightCorner):
            self.setCorner(corner, _Area.RightDockWidgetArea)
        for dock in self.docks.values():
            dock.setFloating(False)
            self.removeDockWidget(dock)
        for key, dock in self.docks.items():
            self.addDockWidget(_DOCK_AREAS[self.lazy_panels[key].definition.area], dock)
            dock.show()

    def _apply_default_sizes(self) -> None:
        """Give the side docks about 300 pixels each, and most of any additional width to the centre."""
        width, height = self.width(), self.height()
        left_width, right_width = 290 + max(width - 1366, 0) // 7, 310 + max(width - 1366, 0) // 5
        centre_width = width - left_width - right_width
        widths = {
            "data": left_width,
            "details": right_width,
            "models": 0.53 * centre_width,
            "scenarios": 0.47 * centre_width,
        }
        heights = {"data": 0.44, "spec": 0.56, "details": 0.5, "diagnostics": 0.5, "models": 0.2 + 125 / height}
        self._resize_docks(widths, 1, Qt.Orientation.Horizontal)
        self._resize_docks(heights, height, Qt.Orientation.Vertical)

    def _resize_docks(self, sizes: dict[str, float], scale: int, orientation: Qt.Orientation) -> None:
        self.resizeDocks(
            [self.docks[key] for key in sizes], [int(size * scale) for size in sizes.values()], orientation
        )

    def _restore_layout(self) -> None:
        saved_state = get_preferences().value("layout")
        if not (isinstance(saved_state, QByteArray) and self.restoreState(saved_state, _LAYOUT_VERSION)):
            self._apply_default_sizes()
        self._is_layout_restored = True

    def _update_tabs(self) -> None:
        if self._awaits_first_model and self._context.controller.project.models:
            self._awaits_first_model = False
            if self.tabs.currentWidget() is self.lazy_panels["explore"]:
                self.tabs.setCurrentWidget(self.lazy_panels["forecast"])
        source = self._context.controller.project.source
        series_tab_index = self.tabs.indexOf(self.lazy_panels["series"])
        if self.tabs.isTabVisible(series_tab_index) != (has_keys := source is not None and bool(source.keys)):
            self.tabs.setTabVisible(series_tab_index, has_keys)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._is_layout_restored:
            # The size is known only once the layout has run.
            QTimer.singleShot(0, self, self._restore_layout)
        while self._hidden_floating_docks:
            self._hidden_floating_docks.pop().show()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            for lazy_panel in self.lazy_panels.values():
                lazy_panel.hide_panel()
            self._hidden_floating_docks = [
                dock for dock in self.docks.values() if dock.isFloating() and not dock.isHidden()
            ]
            for dock in self._hidden_floating_docks:
                dock.hide()
