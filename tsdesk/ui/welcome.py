"""The start page: open a file, a recent file or an example."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from tsdesk.app.examples import EXAMPLES
from tsdesk.project.store import is_project_path
from tsdesk.ui.actions import project_files
from tsdesk.ui.context import UiContext
from tsdesk.ui.preferences import get_recent_files
from tsdesk.ui.widgets.boxes import clear_layout, create_column, create_container, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.cards import FileCard, SeriesCard
from tsdesk.ui.widgets.masthead import create_masthead
from tsdesk.ui.widgets.text import Heading, Label, format_tooltip

_MAX_RECENT_CARDS = 5


class WelcomePage(QWidget):
    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self._recent_paths: list[Path] | None = None
        self._recent_layout = create_column(spacing=0)
        self.recent_cards: list[FileCard] = []
        self.example_cards: dict[str, SeriesCard] = {}
        start_section = create_container(self._build_start_section())
        start_section.setFixedWidth(22 * self.fontMetrics().averageCharWidth() + 150)
        sections = create_row(start_section, self._build_examples_section(), spacing=40)
        page = create_container(
            create_column(
                create_masthead(self, "From a spreadsheet to a forecast you can explain"), sections, spacing=28
            )
        )
        page.setMaximumWidth(1120)
        centred_layout = create_row(None, page, None, margin=24)
        centred_layout.setStretch(1, 1)
        self.setLayout(
            create_column(create_scroll_area(create_column(None, centred_layout, None, None), surface=False))
        )
        context.changed.connect(self._update_recent_files)

    def _build_start_section(self) -> QLayout:
        trigger_action = self._context.trigger_action
        self.open_button = create_button(
            "Open a spreadsheet…", partial(trigger_action, "open"), "folder-open-outline", primary=True
        )
        self.open_button.setMinimumHeight(2 * self.fontMetrics().height() + 4)
        self.open_button.setAutoDefault(True)
        hint = "CSV, Excel or OpenDocument, just as it is, or a tsdesk project. Or drop a file here."
        manual_button = create_button(
            "Read the manual", partial(trigger_action, "manual"), "book-open-outline", flat=True
        )
        paste_button = create_button(
            "Paste copied cells", partial(trigger_action, "paste_data"), "content-paste", flat=True
        )
        start_layout = create_column(
            Heading("Start", 1.2), self.open_button, Label(hint, "muted", wrap=True), spacing=10
        )
        recent_layout = create_column(Heading("Recent", 1.2), self._recent_layout)
        return create_column(
            create_column(start_layout, create_row(paste_button, manual_button, None, spacing=0)),
            recent_layout,
            None,
            spacing=18,
        )

    def _build_examples_section(self) -> QLayout:
        grid = QGridLayout()
        grid.setSpacing(14)
        for index, example in enumerate(EXAMPLES):
            card = SeriesCard(example.title, example.summary, example.read_preview_values(), index % 4)
            card.clicked.connect(self._context.actions[f"example_{example.key}"].trigger)
            grid.addWidget(card, *divmod(index, 3))
            self.example_cards[example.key] = card
        return create_column(Heading("Worked examples", 1.2), grid, None, spacing=10)

    def _update_recent_files(self) -> None:
        if not self.isVisible() or (paths := get_recent_files()[:_MAX_RECENT_CARDS]) == self._recent_paths:
            return
        self._recent_paths = paths
        clear_layout(self._recent_layout)
        self.recent_cards = [self._create_recent_card(path) for path in paths]
        for card in self.recent_cards:
            self._recent_layout.addWidget(card)
        if not paths:
            self._recent_layout.addWidget(Label("Files that you open will be listed here.", "muted", wrap=True))

    def _create_recent_card(self, path: Path) -> FileCard:
        card = FileCard(
            path.name, str(path.parent), "chart-box-outline" if is_project_path(path) else "file-table-outline"
        )
        card.setToolTip(format_tooltip(str(path)))
        card.clicked.connect(lambda: project_files.open_recent_file(self._context, path))
        return card

    def showEvent(self, event: QShowEvent) -> None:
        self._update_recent_files()
        self.open_button.setFocus(Qt.FocusReason.OtherFocusReason)
