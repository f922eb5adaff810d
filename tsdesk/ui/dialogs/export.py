"""The export dialog: the report's settings beside a preview of its pages. Each change is an edit of the project."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFormLayout, QGridLayout, QLayout, QLineEdit, QPlainTextEdit
from shiboken6 import isValid

from tsdesk.app.commands.settings import change_report
from tsdesk.app.edits import choose_model
from tsdesk.app.report_tasks import build_file_name, get_default_title, request_preview, submit_export
from tsdesk.errors import Failure
from tsdesk.formatting import format_count, format_list
from tsdesk.jobs.executor import log_unexpected_failure
from tsdesk.models.base import FittedModel
from tsdesk.project.report_settings import FORMAT_LABELS, PAPER_SIZES, PART_HEADINGS
from tsdesk.report.logo import read_logo
from tsdesk.report.mpl.fonts import to_single_line
from tsdesk.ui.context import UiContext
from tsdesk.ui.dialogs.export_choices import ReportChecklist
from tsdesk.ui.dialogs.export_pages import PageView
from tsdesk.ui.file_dialogs import ask_open_path, ask_save_path
from tsdesk.ui.widgets.boxes import create_column, create_container, create_row
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import ElidedLabel, Heading

_TYPING_PAUSE_MS = 400
_FORM_WIDTH = 420
_IMAGE_FILTER = "Images (*.png *.jpg *.jpeg *.gif *.bmp *.webp *.tif *.tiff)"


class ExportDialog(QDialog):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context.window)
        self.setWindowTitle("Export report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.context = context
        self._undo_group = object()  # all edits from this dialog form one undo step
        self._typing_timer = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing_timer.timeout.connect(self._commit_text)
        form = create_container(self._build_form())
        form.setFixedHeight(form.minimumSizeHint().height())
        settings = create_container(create_column(form, self._build_lists(), spacing=14))
        settings.setFixedWidth(_FORM_WIDTH)
        self.view, self.notice = PageView(), Notice()
        self.setLayout(
            create_column(
                create_row(settings, create_column(self.notice, self.view), spacing=16),
                self._build_footer(),
                spacing=12,
                margin=14,
            )
        )
        self.resize(QSize(1080, 860).boundedTo(context.window.screen().availableSize() * 0.92))
        self._preview_width = self.view.render_width
        context.changed.connect(self.update_from_state)
        self.update_from_state()
        self.title.setFocus()

    def _build_form(self) -> QLayout:
        settings = self.context.controller.project.report
        self.title, self.author = QLineEdit(settings.title), QLineEdit(settings.author)
        self.notes = QPlainTextEdit(settings.notes)
        self.notes.setPlaceholderText("Shown on the first page")
        self.notes.setTabChangesFocus(True)
        self.notes.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 12)
        for field in (self.title, self.author, self.notes):
            field.textChanged.connect(lambda *_: self._on_text_changed())
        self.logo = create_button("Choose logo…", self._choose_logo, "image-outline")
        self.no_logo = create_button("Remove", lambda: self._change_settings(logo=b""), flat=True)
        self.paper = Picker("Paper", lambda: self._change_settings(paper=self.paper.value))
        self.paper.set_items(tuple(PAPER_SIZES), settings.paper)
        self.model = Picker("Model", lambda: self.context.apply_edit(choose_model(self.model.value)))
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.setSpacing(8)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        fields = {
            "&Title": self.title,
            "&Author": self.author,
            "&Notes": self.notes,
            "&Model": self.model,
            "&Paper": self.paper,
        }
        for text, widget in fields.items():
            form.addRow(text, widget)
            widget.setAccessibleName(text.replace("&", ""))
        form.addRow("Logo", create_row(self.logo, self.no_logo, None))
        return form

    def _build_lists(self) -> QLayout:
        self.sections, self.models, self.scenarios = (
            ReportChecklist(name) for name in ("Sections", "Models compared", "Scenarios")
        )
        self.sections.changed.connect(lambda keys: self._change_settings(without_parts=keys))
        self.models.changed.connect(lambda keys: self._change_settings(without_models=keys))
        self.scenarios.changed.connect(lambda keys: self._change_settings(without_scenarios=keys))
        grid = QGridLayout()
        for choices, cell in ((self.sections, (0, 0, 2, 1)), (self.models, (0, 1)), (self.scenarios, (1, 1))):
            grid.addLayout(create_column(Heading(choices.accessibleName()), choices, spacing=2), *cell)
        return grid

    def _build_footer(self) -> QLayout:
        self.status = ElidedLabel(colour_role="muted")
        names = {suffix: f"{name} ({suffix})" for suffix, name in FORMAT_LABELS.items()}
        self.format = Picker("Format", lambda: self._change_settings(format=self.format.value))
        self.format.set_items(names, self.context.controller.project.report.format)
        self.export = create_button("Export…", self._export_report, "file-export-outline", primary=True)
        self.export.setDefault(True)
        footer = create_row(self.status, self.format, create_button("Close", self.reject), self.export, spacing=8)
        footer.setStretch(0, 1)
        return footer

    def update_from_state(self) -> None:
        results = self.context.controller.results
        project, leading_model = results.project, results.leading_model if results.leading_fit else None
        settings, leading_id = project.report, leading_model.id if leading_model else None
        self.title.setPlaceholderText(to_single_line(get_default_title(results)))
        self.logo.setText("Change logo…" if settings.logo else "Choose logo…")
        self.no_logo.setVisible(bool(settings.logo))
        fitted_names = {
            model.id: to_single_line(model.name)
            for model in project.models
            if isinstance(self.context.controller.get_fit(model), FittedModel)
        }
        self.model.reset_items(fitted_names, leading_id)
        self.sections.set_items(dict(PART_HEADINGS.items()), settings.without_parts)
        self.models.set_items({model.id: model.name for model in project.models}, settings.without_models, leading_id)
        self.scenarios.set_items(
            {scenario.id: scenario.name for scenario in project.scenarios}, settings.without_scenarios
        )
        self.export.setEnabled(leading_model is not None and not (results.is_fitting or results.is_selecting))
        self._show_preview()

    def _show_preview(self) -> None:
        results = self.context.controller.results
        pages = None if self._typing_timer.isActive() else request_preview(results, self._preview_width)
        if pages is None:
            status = "Backtesting the models, to choose one…" if results.is_selecting else "Laying out the pages…"
            status = "Waiting for the models to be fitted…" if results.is_fitting else status
            self.view.show_pages(self.view.pages, status)
        elif isinstance(pages, Failure):
            status = "No preview"
            self.view.show_pages([], pages.message)
        else:
            is_pdf = self.format.value == ".pdf"
            status = format_count(len(pages), "page") + ("" if is_pdf else " as a PDF, which is what the preview shows")
            self.view.show_pages(pages)
        self.status.setText(status)

    def _change_settings(self, **fields: Any) -> None:
        self.notice.dismiss()
        self._preview_width = self.view.render_width
        self.context.apply_edit(change_report(self._undo_group, **fields))

    def _on_text_changed(self) -> None:
        self._typing_timer.start()
        self._show_preview()

    def _commit_text(self) -> None:
        self._typing_timer.stop()
        self._change_settings(title=self.title.text(), author=self.author.text(), notes=self.notes.toPlainText())
        self.context.controller.notify_listeners()

    def _choose_logo(self) -> None:
        if path := ask_open_path(self, "Choose a logo", _IMAGE_FILTER):
            self.context.controller.executor.submit_task(
                "Reading the logo", read_logo, path, on_finished=self._on_logo_read, is_disk_io=True
            )

    def _on_logo_read(self, logo: bytes | Failure) -> None:
        if not isValid(self):
            return
        if isinstance(logo, Failure):
            self.notice.show_message(logo.message, "error")
        else:
            self._change_settings(logo=logo)

    def _export_report(self) -> None:
        self._commit_text()
        suffix = self.format.value
        name_filter = f"{FORMAT_LABELS[suffix]} (*{suffix})"
        if path := ask_save_path(
            self, "Export report", build_file_name(self.context.controller.results), name_filter, FORMAT_LABELS
        ):
            _start_export(self.context, path)
            self.accept()

    def done(self, result: int) -> None:
        self._commit_text()
        self.context.changed.disconnect(self.update_from_state)
        self.context.controller.abandon_unrequested()
        super().done(result)


def _start_export(context: UiContext, path: Path) -> None:
    def on_finished(result: dict[str, Failure] | Failure) -> None:
        if isinstance(result, Failure) and result.is_interrupted:
            context.show_banner(f"{path.name} was not written. {result.message}", "warning")
        elif isinstance(result, Failure):
            context.show_banner(result.message, "error", [("Try again", partial(_start_export, context, path))])
        else:
            for failure in result.values():
                log_unexpected_failure(failure)
            omitted_text = f" {format_list(result)} could not be included." if result else ""
            actions = [("Open", partial(_open_path, path)), ("Show folder", partial(_open_path, path.parent))]
            context.show_banner(f"{path.name} was written.{omitted_text}", "warning" if result else "good", actions)

    submit_export(context.controller, path, context.track_export(path.name, on_finished))


def _open_path(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
