"""The cells of the model table: status icons, findings and failure messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from tsdesk.errors import Failure
from tsdesk.presentation.views.ranking import RankingRow
from tsdesk.ui.colours import ColourRole
from tsdesk.ui.tables import Index, Role, TableModel
from tsdesk.ui.theme import IconColour, get_icon, get_theme
from tsdesk.ui.widgets.notice import ICONS_BY_COLOUR_ROLE
from tsdesk.ui.widgets.text import format_tooltip


class ModelCells(TableModel):
    """A row without a score says why, in a cell that spans the columns it leaves empty."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[RankingRow] = ()
        self.findings: Mapping[int, tuple[ColourRole, str]] = {}
        self.chosen_id: int | None = None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags if index.column() else flags | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, name = self.rows[index.row()], self.table.columns[index.column()].name
        if name == "AICc" and (row.note or row.result is None):
            return self._get_status_data(row, role)
        if name == "Model":
            if role == Role.DecorationRole:
                return get_icon(*self._get_status_icon(row, index.row() in self.table.bold_rows))
            if role == Role.ToolTipRole:
                report_text = "\nThe report uses this model." if index.row() in self.table.bold_rows else ""
                label_text = f"\nFitted as {row.fit.label}" if row.fit else ""
                return format_tooltip(f"{row.entry.name}\n{row.entry.spec}{label_text}{report_text}")
        elif finding := self.findings.get(row.entry.id):
            if role == Role.DecorationRole and name == "Residuals":
                return get_icon(ICONS_BY_COLOUR_ROLE[finding[0]], finding[0])
            if role == Role.ToolTipRole and name not in ("Spec", "Terms", "Fitted as"):
                return format_tooltip(finding[1])
        return super().data(index, role)

    def _get_status_icon(self, row: RankingRow, is_leading: bool) -> tuple[str, IconColour]:
        if row.entry.id == self.chosen_id and not isinstance(row.result, Failure):
            return "star", "warning"
        if isinstance(row.result, Failure):
            return ("stop-circle-outline", "muted") if row.result.is_interrupted else ("alert-circle-outline", "error")
        if row.result is None:
            return "timer-sand", "muted"
        return ("star-outline", "warning") if is_leading else ("circle-small", "muted")

    def _get_status_data(self, row: RankingRow, role: int) -> Any:
        failure = row.result if isinstance(row.result, Failure) else None
        is_interrupted = failure is not None and failure.is_interrupted
        text = f"{row.note} Press F9 to fit it again." if is_interrupted else row.note or "Fitting…"
        if failure and row.entry.id == self.chosen_id and self.table.bold_rows:
            text = f"The report uses “{self.rows[min(self.table.bold_rows)].entry.name}” instead. {text}"
        if role == Role.ForegroundRole:
            return QColor(get_theme().colours.get_colour("error" if failure and not is_interrupted else "muted"))
        if role == Role.ToolTipRole:
            return format_tooltip(text)
        # The cell is too narrow for a fitted model's note, which is in the tooltip.
        return ("Not ranked" if row.fit else " ".join(text.split())) if role == Role.DisplayRole else None
