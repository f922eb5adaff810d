"""The action that exports the report."""

from tsdesk.ui.actions.definition import ActionDefinition, has_models
from tsdesk.ui.context import UiContext


def _export_report(context: UiContext) -> None:
    # Deferred: this loads the report package, which the first window does not need.
    from tsdesk.ui.dialogs.export import ExportDialog

    ExportDialog(context).open()


ACTIONS = (
    ActionDefinition(
        "export_report",
        "&Export report…",
        "File",
        _export_report,
        icon="file-export-outline",
        shortcut="Ctrl+E",
        tip="Write the report as PDF, Word, Excel or a web page, or the forecast as CSV",
        is_enabled=has_models,
        group=40,
    ),
)
