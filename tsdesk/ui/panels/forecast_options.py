"""Controls that the forecast chart, the tables and the scenario grid share."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QInputDialog, QMenu, QPushButton, QWidget

from tsdesk.app.edits import set_fields
from tsdesk.errors import Error
from tsdesk.presentation.chart_spec import get_hex_colour
from tsdesk.ui.context import UiContext
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.boxes import create_row
from tsdesk.ui.widgets.buttons import SegmentedControl
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import format_tooltip

_STANDARD_LEVELS = (50.0, 80.0, 90.0, 95.0, 99.0)
_MAX_LEVEL_COUNT = 6
_POINT_FORECASTS = ("mean", "median")


class ForecastOptionsBar(QWidget):
    """Selects the point forecast (mean or median) and the prediction interval levels."""

    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self.point = SegmentedControl("Point forecast", [point.capitalize() for point in _POINT_FORECASTS])
        self.point.setToolTip(
            format_tooltip("They differ after a transform such as log. Means add up; medians do not.")
        )
        self.point.index_selected.connect(
            lambda index: context.apply_edit(
                set_fields(f"Show the {_POINT_FORECASTS[index]}", point=_POINT_FORECASTS[index])
            )
        )
        self.levels = QPushButton(flat=True)
        self.levels.setAccessibleName("Interval levels")
        self.levels.setToolTip(format_tooltip("The levels of the intervals"))
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._populate_level_menu)
        self.levels.setMenu(self._menu)
        self.setLayout(create_row(self.point, self.levels, spacing=2))

    def update_from_state(self) -> None:
        project = self._context.controller.project
        self.point.set_index(_POINT_FORECASTS.index(project.point))
        # Trailing spaces separate the text from the menu indicator.
        self.levels.setText((", ".join(f"{level:g}%" for level in project.levels) or "No intervals") + "    ")

    def _populate_level_menu(self) -> None:
        levels = self._context.controller.project.levels
        self._menu.clear()
        for level in sorted({*_STANDARD_LEVELS, *levels}):
            action = self._menu.addAction(f"{level:g}%", partial(self._toggle_level, level))
            action.setCheckable(True)
            action.setChecked(level in levels)
        self._menu.addSeparator()
        self._menu.addAction("&Another level…", self._prompt_for_level)

    def _toggle_level(self, level: float) -> None:
        self._set_levels(set(self._context.controller.project.levels) ^ {level})

    def _set_levels(self, levels: set[float]) -> None:
        with self._context.report_errors():
            if len(levels) > max(_MAX_LEVEL_COUNT, len(self._context.controller.project.levels)):
                raise Error(f"At most {_MAX_LEVEL_COUNT} intervals can be shown. Untick one first.")
            self._context.apply_edit(set_fields("Change interval levels", levels=tuple(sorted(levels))))

    def _prompt_for_level(self) -> None:
        dialog = QInputDialog(self._context.window)
        dialog.setWindowTitle("Interval level")
        dialog.setLabelText("The chance, in per cent, that the interval holds the outcome:")
        dialog.setDoubleDecimals(1)
        dialog.setDoubleRange(1, 99.9)
        dialog.setDoubleValue(75)
        dialog.doubleValueSelected.connect(
            lambda level: self._set_levels({*self._context.controller.project.levels, level})
        )
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


class ScenarioPicker(Picker):
    """Selects the current scenario. Each item's icon has the scenario's chart colour."""

    def __init__(self, context: UiContext) -> None:
        super().__init__("Scenario")
        self._controller = context.controller
        self.textActivated.connect(context.controller.select_scenario)
        get_theme().changed.connect(self.update_scenarios)

    def update_scenarios(self) -> None:
        self.reset_items(
            [scenario.name for scenario in self._controller.project.scenarios], self._controller.current_scenario.name
        )
        for index in range(self.count()):
            self.setItemIcon(index, _create_swatch_icon(get_hex_colour(index, get_theme().colours.is_dark)))


def _create_swatch_icon(colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(9, 9, 30, 30)
    return QIcon(pixmap)
