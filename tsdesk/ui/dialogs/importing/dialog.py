"""The import dialog: the options, the file's cells, a preview of the result and any ambiguity to resolve."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QPushButton, QWidget

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.panel_data import PanelData
from tsdesk.errors import AmbiguousOptionError, Error, Failure, call_capturing_errors
from tsdesk.importers.formats.source_workbook import DataOrigin, is_small_text
from tsdesk.importers.preview import ImportPreview, preview_import
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.importing.options import ImportOptionsForm
from tsdesk.ui.dialogs.importing.result import ImportResultView
from tsdesk.ui.dialogs.importing.sheet import CELL_ROLE_STYLES, SheetView
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.boxes import create_column, create_container, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.text import ElidedLabel, Heading, Label, Paragraphs

# For each option, the options that are reset to Automatic when it changes.
_DEPENDENT_OPTIONS = {
    "sheet": ("cells", "header_rows", "orientation", "time", "keys", "spread", "start", "frequency", "date_order"),
    **dict.fromkeys(("orientation", "cells", "header_rows", "separator", "encoding"), ("time", "keys")),
    "time": ("start",),
    "keys": ("spread",),
}


class ImportDialog(QDialog):
    """`on_accepted` receives the imported data. `validate` may raise an Error to disable acceptance."""

    def __init__(
        self,
        context: UiContext,
        origin: DataOrigin,
        initial_preview: ImportPreview,
        accept_label: str,
        on_accepted: Callable[[PanelData], object],
        validate: Callable[[PanelData], None],
    ) -> None:
        super().__init__(context.window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Import {origin.name if isinstance(origin, Path) else 'pasted cells'}")
        self._context, self._origin, self._on_accepted, self._validate = context, origin, on_accepted, validate
        self.import_options, self._current_preview = initial_preview.options, initial_preview
        self._is_reading = self._is_closed = False
        self.options_form = ImportOptionsForm()
        self.sheet = SheetView()
        self.result_view = ImportResultView()
        self.notice = Notice()
        self.start_field = QLineEdit(placeholderText="Such as 2020-01 or 2020 Q1")
        self.start_field.setAccessibleName("First period")
        self.notes = Paragraphs("•")
        self.status_label = ElidedLabel(colour_role="muted")
        self.use_range_button = create_button("Use the selected cells", self._apply_selected_range, flat=True)
        self.accept_button = create_button(accept_label, self.accept, primary=True)
        self._build_layout()
        self.options_form.option_changed.connect(self.set_option)
        self.start_field.editingFinished.connect(self._apply_start_period)
        self.sheet.selectionModel().selectionChanged.connect(self._update_range_button)
        self.finished.connect(self._on_finished)
        self._show_preview(initial_preview)
        self.resize(context.window.screen().availableSize().boundedTo(context.window.size()) * 0.9)
        self.resize(min(max(self.width(), 900), 1400), min(max(self.height(), 600), 860))

    def _build_layout(self) -> None:
        self.start_field.setMaximumWidth(300)
        self._start_row = create_container(
            create_row(Label("First period"), self.start_field, create_button("Set", self._apply_start_period), None)
        )
        notes_area = create_scroll_area(create_column(self.notes, None))
        notes_area.setMinimumHeight(4 * self.fontMetrics().height())
        self._notes_section = create_container(create_column(Heading("What was done"), notes_area))
        self.options_form.setContentsMargins(0, 0, 8, 0)
        self._options_area = create_scroll_area(create_column(self.options_form, None))
        sidebar_layout = create_column(spacing=12)
        sidebar_layout.addWidget(self._options_area, 100)
        sidebar_layout.addWidget(self._notes_section, 1)
        sidebar = create_container(sidebar_layout)
        sidebar.setFixedWidth(320)
        legend_widgets = [
            widget
            for name, background in CELL_ROLE_STYLES.values()
            for widget in (_LegendSwatch(background), Label(name, "muted"))
        ]
        self._size_label = Label(colour_role="muted")
        heading = create_row(
            Heading("The file"), self._size_label, None, self.use_range_button, *legend_widgets, spacing=8
        )
        heading.addStrut(self.use_range_button.sizeHint().height())
        main_layout = create_column(self.notice, self._start_row, heading, spacing=6)
        main_layout.addWidget(self.sheet, 5)
        main_layout.addSpacing(4)
        main_layout.addWidget(self.result_view, 4)
        body = create_row(sidebar, main_layout, spacing=12)
        reset_button = create_button("Reset choices", self._reset_options)
        buttons = create_row(
            reset_button, self.status_label, create_button("Cancel", self.reject), self.accept_button, spacing=8
        )
        buttons.setStretch(1, 1)
        self.setLayout(create_column(body, buttons, spacing=10, margin=12))

    def set_option(self, name: str, value: Any) -> None:
        if getattr(self.import_options, name) == value:
            return
        if name == "aggregate" and self.import_options.keys is None:  # keep the detected series separate
            self.import_options = self.import_options.replace_options(
                keys=self._current_preview.import_log.inferred_options.get("keys") or None
            )
        self._request_preview(
            self.import_options.replace_options(**dict.fromkeys(_DEPENDENT_OPTIONS.get(name, ())), **{name: value})
        )

    def _reset_options(self) -> None:
        self._request_preview(ImportOptions())

    def _apply_start_period(self) -> None:
        self.set_option("start", self.start_field.text().strip() or None)

    def _apply_selected_range(self) -> None:
        self.set_option("cells", self.sheet.get_selected_range())
        self.sheet.clearSelection()

    def _update_range_button(self) -> None:
        self.use_range_button.setVisible(bool(self.sheet.get_selected_range()))

    def _request_preview(self, options: ImportOptions) -> None:
        """Start a preview job unless one is running. If the options have changed when it finishes, another starts."""
        self.import_options = options
        if self._is_closed:
            return
        self.accept_button.setEnabled(False)
        self.result_view.setEnabled(False)
        self.status_label.setText("Reading…")
        if not self._is_reading:
            self._is_reading = True
            self._context.controller.executor.submit_task(
                "Reading",
                preview_import,
                self._origin,
                options,
                on_finished=partial(self._on_previewed, options),
                is_disk_io=is_small_text(self._origin),
            )

    def _on_previewed(self, options: ImportOptions, result: ImportPreview | Failure) -> None:
        self._is_reading = False
        if self._is_closed:
            return
        if options != self.import_options:
            self._request_preview(self.import_options)
        elif isinstance(result, Failure):
            self._show_preview(
                ImportPreview(
                    options,
                    self._current_preview.import_log,
                    self._current_preview.excerpt,
                    None,
                    Error(result.message),
                )
            )
        else:
            self._show_preview(result)

    def _show_preview(self, result: ImportPreview) -> None:
        should_focus_accept = self._current_preview.error is not None or self._current_preview is result
        self._current_preview = result
        source, error = result.source, result.error
        if source and isinstance(failure := call_capturing_errors(self._validate, source), Failure):
            error = Error(failure.message)
        self.options_form.show_options(result.options, result.import_log)
        # The notes get the height that the options do not need.
        max_height = self.options_form.sizeHint().height() if result.import_log.notes else self.screen().size().height()
        self._options_area.setMaximumHeight(max_height)
        self.sheet.show_excerpt(result.excerpt)
        self._size_label.setText(
            "{:,} rows, {:,} columns".format(*result.excerpt.sheet_shape) if result.excerpt else ""
        )
        self._update_range_button()
        self.notes.set_lines(result.import_log.notes)
        self._notes_section.setVisible(bool(result.import_log.notes))
        self.status_label.setText("")
        self.result_view.setVisible(source is not None)
        self.result_view.setEnabled(True)
        if source:
            self.result_view.show_source(source)
        self.accept_button.setEnabled(error is None)
        self._show_error(error)
        if should_focus_accept and error is None:
            self.accept_button.setFocus()

    def _show_error(self, error: Error | None) -> None:
        ambiguity = error if isinstance(error, AmbiguousOptionError) else None
        actions = (
            [
                (candidate.label, partial(self.set_option, ambiguity.option, candidate.value))
                for candidate in ambiguity.choices[:12]
            ]
            if ambiguity
            else []
        )
        self.notice.show_message(str(error or ""), "warning" if ambiguity else "error", actions)
        needs_start = ambiguity is not None and ambiguity.option == "start"
        self._start_row.setVisible(needs_start or self.import_options.start is not None)
        if not self.start_field.hasFocus():
            self.start_field.setText(self.import_options.start or "")
        if needs_start:
            self.start_field.setFocus()
        elif self.notice.buttons:
            self.notice.buttons[0].setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif isinstance(focused_widget := self.focusWidget(), QPushButton):
            focused_widget.click()
        elif not isinstance(focused_widget, QLineEdit):
            self.accept_button.click()

    def _on_finished(self, result: int) -> None:
        self._is_closed = True
        if result == QDialog.DialogCode.Accepted and self._current_preview.source:
            with self._context.report_errors():
                self._on_accepted(self._current_preview.source)


class _LegendSwatch(QWidget):
    def __init__(self, background: str) -> None:
        super().__init__()
        self._background = background
        self.setFixedSize(14, 14)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(get_theme().colours.outline))
            painter.setBrush(QColor(getattr(get_theme().colours, self._background)))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
