"""The data panel."""

from functools import partial

from PySide6.QtWidgets import QMenu, QStackedWidget

from tsdesk.app.commands import importing
from tsdesk.data.dataset import Dataset
from tsdesk.formatting import format_list
from tsdesk.presentation.dataset_table import describe_dataset
from tsdesk.ui.context import UiContext
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.data.columns import ColumnsView
from tsdesk.ui.panels.data.switcher import SeriesSwitcher
from tsdesk.ui.panels.data.values import ValuesView
from tsdesk.ui.widgets.boxes import create_column, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import SegmentedControl, create_icon_button
from tsdesk.ui.widgets.text import (
    ElidedLabel,
    Label,
    Paragraphs,
    create_semibold_font,
    escape_mnemonics,
    format_tooltip,
)

_COLUMNS, _VALUES, _NOTES = range(3)


class DataPanel(Panel):
    def __init__(self, context: UiContext) -> None:
        super().__init__(context)
        self._rendered_data: dict[int, Dataset] = {}
        self.name = ElidedLabel()
        self.name.setFont(create_semibold_font(self.font()))
        self.range_label = Label(colour_role="muted", wrap=True)
        self.reload_button = create_icon_button(
            "refresh", "Reload the file (F5)", partial(context.trigger_action, "reload")
        )
        self.periods_button = create_icon_button(
            "calendar-range", "Date range and frequency", partial(context.trigger_action, "periods")
        )
        self.menu_button = create_icon_button("dots-horizontal", "Data menu")
        self.menu_button.setMenu(QMenu(self))
        self.menu_button.menu().aboutToShow.connect(self._populate_menu)
        self.series = SeriesSwitcher(context)
        self.attributes = ElidedLabel()
        self.views = SegmentedControl("View", ["Columns", "Values", "Notes"])
        self.columns = ColumnsView(context)
        self.values = ValuesView(context)
        self.notes = Paragraphs("•")
        self._stack = self._build_layout()
        self.views.index_selected.connect(self.request_refresh)
        self.columns.activated.connect(lambda index: self._show_values(index.row()))

    def _build_layout(self) -> QStackedWidget:
        pages = QStackedWidget()
        for page in (self.columns, self.values, create_scroll_area(create_column(self.notes, None, margin=2))):
            pages.addWidget(page)
        self.body.setSpacing(4)
        heading = create_row(self.name, self.periods_button, self.reload_button, self.menu_button, spacing=0)
        heading.setStretch(0, 1)
        self.body.addLayout(create_column(heading, self.range_label, spacing=0))
        self.body.addWidget(self.series)
        self.body.addWidget(self.attributes)
        self.body.addLayout(create_row(self.views, None))
        self.body.addWidget(pages, 1)
        return pages

    def refresh(self) -> None:
        if (data := self.require_data()) is None:
            return
        project = self.controller.project
        source, adjustments = project.source, project.adjustments
        assert source is not None
        self.name.setText(source.name + (f" · {source.choices.sheet}" if source.choices.sheet else ""))
        self.name.setToolTip(format_tooltip(source.path or source.name))
        is_adjusted = adjustments.start or adjustments.end or adjustments.frequency
        self.range_label.setText(describe_dataset(data))
        self.range_label.set_colour_role("accent" if is_adjusted else "muted")
        self.reload_button.setEnabled(source.path is not None)
        self.series.show_source(source, source.get_selected_key(adjustments))
        attributes = [
            f"{name}: {value}" for name, value in source.get_attributes(source.get_selected_key(adjustments)).items()
        ]
        self.attributes.setText(" · ".join(attributes))
        self.attributes.setVisible(bool(attributes))
        page_index = self.views.index
        self._stack.setCurrentIndex(page_index)
        if self._rendered_data.get(page_index) is not data:
            self._rendered_data = {page_index: data}
            if page_index == _NOTES:
                self.notes.set_lines(data.notes or ["The file was read as it is."])
            else:
                (self.columns if page_index == _COLUMNS else self.values).show_data(data)

    def _show_values(self, column_index: int) -> None:
        self.views.set_index(_VALUES)
        self.refresh_now()
        self.values.setCurrentIndex(self.values.model().index(0, column_index + 1))
        self.values.setFocus()

    def _populate_menu(self) -> None:
        menu, source = self.menu_button.menu(), self.controller.project.source
        menu.clear()
        for key in ("import_choices", "replace_data", "join"):
            menu.addAction(self.context.actions[key])
        for join_index, join in enumerate(source.joins if source else ()):
            text = f"Remove {format_list((name[:30] for name, _ in join.columns), 2)} (from {join.source.name})"
            menu.addAction(escape_mnemonics(text), partial(self.context.apply_edit, importing.remove_join(join_index)))
