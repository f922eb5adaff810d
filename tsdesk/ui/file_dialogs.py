"""File dialogs that start in the most recently used directory."""

import re
from collections.abc import Collection
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from tsdesk.importers.formats.source_workbook import FILE_SUFFIXES
from tsdesk.ui.preferences import get_preferences

SPREADSHEET_PATTERNS = " ".join(f"*{suffix}" for suffix in FILE_SUFFIXES)
SPREADSHEET_FILTERS = f"Spreadsheets ({SPREADSHEET_PATTERNS});;All files (*)"


def ask_open_path(parent: QWidget, title: str, name_filters: str) -> Path | None:
    """Return the selected file, or None. `name_filters` is Qt's, such as "Workbooks (*.xlsx);;All files (*)"."""
    dialog = QFileDialog(parent, title, _get_initial_directory(), name_filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _run_dialog(dialog)


def ask_save_path(
    parent: QWidget, title: str, default_name: str, name_filters: str, suffixes: Collection[str] = ()
) -> Path | None:
    """Return a path that is unused, or that the user has agreed to replace.

    A name such as "Plan v1.2", whose suffix is neither in `name_filters` nor in `suffixes`, gets the suffix
    of the selected filter.
    """
    dialog = QFileDialog(parent, title, _get_initial_directory(), name_filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(default_name).suffix)
    dialog.filterSelected.connect(lambda name_filter: dialog.setDefaultSuffix(_parse_suffixes(name_filter)[0]))
    dialog.selectFile(default_name)
    path = _run_dialog(dialog)
    if path is None or path.suffix.lower() in (*_parse_suffixes(name_filters), *suffixes):
        return path
    # The file dialog has asked only about the name as it was typed.
    path = path.with_name(f"{path.name}.{dialog.defaultSuffix()}")
    return path if not path.exists() or _confirm_overwrite(parent, path) else None


def create_question_box(parent: QWidget, title: str, question: str, details: str) -> QMessageBox:
    """Create a message box without buttons that shows file names as plain text, and is deleted when it closes."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    box.setInformativeText(details)
    return box


def _confirm_overwrite(parent: QWidget, path: Path) -> bool:
    buttons = QMessageBox.StandardButton
    box = create_question_box(
        parent, "Replace the file", f"{path.name} already exists. Replace it?", "Its contents will be lost."
    )
    box.setStandardButtons(buttons.Yes | buttons.Cancel)
    box.setDefaultButton(buttons.Cancel)
    box.button(buttons.Yes).setText("&Replace")
    return box.exec() == buttons.Yes


def _parse_suffixes(name_filters: str) -> list[str]:
    return re.findall(r"\*(\.\w+)", name_filters)


def _get_initial_directory() -> str:
    documents_directory = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return str(get_preferences().value("folder", documents_directory))


def _run_dialog(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path is not None:
        get_preferences().setValue("folder", str(path.parent))
    return path
