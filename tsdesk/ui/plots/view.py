"""The chart widget: a canvas with its title, legend, caption and context menu."""

import re
from functools import partial, reduce
from pathlib import Path

import pandas as pd
from PySide6.QtCore import QBuffer, QMargins, QPoint, QPointF, QSize, Signal
from PySide6.QtGui import QContextMenuEvent, QImage, QKeyEvent, QKeySequence, QRegion
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from tsdesk.presentation.chart_spec import Chart
from tsdesk.ui.context import UiContext
from tsdesk.ui.file_dialogs import ask_save_path
from tsdesk.ui.plots.gestures import InteractiveCanvas
from tsdesk.ui.plots.legend import Legend
from tsdesk.ui.plots.readout import build_readout
from tsdesk.ui.theme import get_icon, get_theme
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_icon_button
from tsdesk.ui.widgets.menus import create_popup_menu
from tsdesk.ui.widgets.text import ElidedLabel, Label, create_semibold_font, escape_mnemonics, format_tooltip

_IMAGE_SCALE, _IMAGE_MARGIN = 2, 12
_MAX_MENU_SERIES = 40


class ChartView(QWidget):
    """Repeated calls of `show_chart` reuse the graphics items and keep the user's zoom.

    A `compact` view, for docks, shows its caption as the title's tooltip. Unless `titled`, the legend replaces the
    title.
    """

    menu_at_date = Signal(QMenu, object)  # the context menu to extend, and the clicked period (a naive pd.Timestamp)
    point_moved = Signal(object, int, float)  # a draggable Points layer, an index in it and its y, during the drag
    point_dropped = Signal(object, int, float)  # the same arguments, once, when the drag ends

    def __init__(self, *, titled: bool = True, compact: bool = False) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._is_compact = compact
        self.canvas = InteractiveCanvas()
        self.canvas.setMinimumSize(120, 70)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.title = ElidedLabel()
        self.title.setFont(create_semibold_font(self.font(), 1.0 if compact else 1.1))
        self.legend = Legend(self.canvas.hidden_labels)
        self.caption = Label(colour_role="muted", wrap=True)
        self.reset_button = create_icon_button("magnify-minus-outline", "Reset the zoom", self.reset_zoom)
        self.menu_button = create_icon_button("dots-horizontal", "Chart menu", self._open_menu)
        for button in (self.reset_button, self.menu_button):
            button.setFixedSize(22, 20)
        header = create_row(self.title if titled else self.legend, self.reset_button, self.menu_button, spacing=2)
        header.setStretch(0, 1)
        layout = create_column(header, *([self.legend] if titled else []), spacing=1)
        layout.addWidget(self.canvas, 1)
        layout.addWidget(self.caption)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.canvas.zoomed.connect(self._update_reset_button)
        self.canvas.point_moved.connect(self.point_moved)
        self.canvas.point_dropped.connect(self.point_dropped)
        self.legend.toggled.connect(self._toggle_series)
        self.show_chart(None)

    def sizeHint(self) -> QSize:
        return QSize(280, 170) if self._is_compact else QSize(480, 280)

    def show_chart(self, chart: Chart | None) -> None:
        if chart is not None and chart is self.chart:
            return
        self.chart = chart
        title, caption_text = (chart.title, chart.caption) if chart else ("", "")
        self.title.setText(title)
        if self._is_compact and caption_text:
            self.title.setToolTip(format_tooltip(f"{title}\n{caption_text}"))
        self.caption.setText(caption_text)
        self.caption.setVisible(bool(caption_text) and not self._is_compact)
        self.menu_button.setVisible(chart is not None)
        self.canvas.setAccessibleName(f"Chart: {title}")
        self.canvas.setAccessibleDescription(caption_text)
        self.canvas.show_chart(chart)
        self.legend.show_chart(chart)

    def reset_zoom(self) -> None:
        self.canvas.set_zoom(None)

    def to_pixel_position(self, x: object, y: float) -> QPoint:
        """Return the pixel of `canvas` at which the data point (`x`, `y`) is drawn."""
        plot = self.canvas.plot
        assert plot is not None
        return self.canvas.to_pixels(plot.x_scale.to_positions(x)[0], plot.y_scale.to_positions(y)[0]).toPoint()

    def render_image(self) -> QImage:
        """Render the chart at twice the screen resolution, with its title and without its buttons."""
        title_height = 0 if self.title.parent() else self.title.sizeHint().height() + 2
        margins = QMargins(_IMAGE_MARGIN, _IMAGE_MARGIN + title_height, _IMAGE_MARGIN, _IMAGE_MARGIN)
        image = QImage(self.size().grownBy(margins) * _IMAGE_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_IMAGE_SCALE)
        image.fill(get_theme().colours.surface)
        render_flags = QWidget.RenderFlag.DrawChildren
        if title_height:
            self.title.resize(self.width(), title_height)
            self.title.render(image, QPoint(_IMAGE_MARGIN, _IMAGE_MARGIN), QRegion(), render_flags)
        button_regions = [
            QRegion(button.geometry()) for button in (self.reset_button, self.menu_button) if not button.isHidden()
        ]
        self.canvas.readout, self.canvas.export_pixel_ratio = None, _IMAGE_SCALE
        self.canvas.schedule_redraw()
        source_region = reduce(QRegion.subtracted, button_regions, QRegion(self.rect()))
        self.render(image, QPoint(margins.left(), margins.top()), source_region, render_flags)
        self.canvas.export_pixel_ratio = None
        self.canvas.schedule_redraw()
        return image

    def copy_image(self) -> None:
        QApplication.clipboard().setImage(self.render_image())

    def save_image(self) -> None:
        from tsdesk.project.output_file import write_output_file

        name = re.sub(r"[^\w .,()-]+", " ", self.title.text()).strip()[:80] or "Chart"
        if path := ask_save_path(self, "Save the chart as an image", f"{name}.png", "PNG image (*.png)"):
            png = QBuffer()
            self.render_image().save(png, "PNG")  # type: ignore[call-overload]
            write_output_file(path, bytes(png.data().data()), input_paths=self._get_input_paths())

    def _get_input_paths(self) -> list[Path]:
        """Return the main window's input files, which must not be overwritten. Works from floating docks and
        dialogs.
        """
        root: QWidget = self
        while parent := root.parentWidget():
            root = parent
        return [path for context in root.findChildren(UiContext) for path in context.controller.input_paths]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_image()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.chart is None:
            return
        position = QPointF(self.canvas.mapFromGlobal(event.globalPos()))
        if event.reason() == QContextMenuEvent.Reason.Keyboard and self.canvas.readout is not None:
            position = QPointF(self.canvas.to_pixels(self.canvas.readout.x, 0).x(), self.canvas.area.center().y())
        self.build_menu(position).popup(event.globalPos())

    def build_menu(self, position: QPointF | None = None) -> QMenu:
        """Build the context menu for a right-click on the pixel `position` of `canvas`."""
        menu = create_popup_menu(self)
        if position is not None and (date := self._find_period(position)) is not None:
            self.menu_at_date.emit(menu, date)
            menu.addSeparator()
        menu.addAction(get_icon("magnify-plus-outline"), "Zoom &in\t+", partial(self.canvas.scale_view, 0.5, position))
        if (plot := self.canvas.plot) is not None and plot.initial_x_range != plot.full_x_range:
            menu.addAction(
                get_icon("arrow-expand-horizontal"),
                "Show &everything",
                partial(self.canvas.set_zoom, plot.full_x_range),
            )
        reset_action = menu.addAction(get_icon("magnify-minus-outline"), "&Reset the zoom\t0", self.reset_zoom)
        reset_action.setEnabled(self.canvas.x_zoom is not None)
        if len(self.legend.entries) > 1:
            series_menu = menu.addMenu("S&how")
            for label in list(self.legend.entries)[:_MAX_MENU_SERIES]:
                action = series_menu.addAction(escape_mnemonics(label), partial(self._toggle_series, label))
                action.setCheckable(True)
                action.setChecked(label not in self.canvas.hidden_labels)
        menu.addSeparator()
        menu.addAction(get_icon("content-copy"), "&Copy as an image", self.copy_image)
        menu.addAction(get_icon("image-outline"), "&Save as an image…", self.save_image)
        return menu

    def _open_menu(self) -> None:
        self.build_menu().popup(self.menu_button.mapToGlobal(self.menu_button.rect().bottomLeft()))

    def _find_period(self, position: QPointF) -> pd.Timestamp | None:
        canvas, plot = self.canvas, self.canvas.plot
        if plot is None or plot.chart.x.frequency is None or not canvas.area.contains(position):
            return None
        readout = build_readout(plot, canvas.visible_shapes, canvas.to_plot(position), canvas.pixel_size)
        if readout is not None:
            return plot.x_scale.to_timestamp(readout.x)
        period_midpoint = plot.x_scale.to_timestamp(canvas.to_plot(position).x() + plot.x_scale.period / 2)
        return plot.chart.x.frequency.floor_times(pd.DatetimeIndex([period_midpoint]))[0]

    def _update_reset_button(self) -> None:
        self.reset_button.setVisible(self.canvas.x_zoom is not None)

    def _toggle_series(self, label: str) -> None:
        self.canvas.hidden_labels ^= {label}
        self.canvas.schedule_redraw()
        self.legend.update()
