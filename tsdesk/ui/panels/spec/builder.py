"""The graphical spec builder, made of combo boxes and chips."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QRect, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from tsdesk.analysis.exploration.series import get_numeric_columns
from tsdesk.data.dataset import Dataset
from tsdesk.data.unit_types import PERCENT_UNITS
from tsdesk.errors import Error, SpecError
from tsdesk.formula.editor.labels import describe_member, describe_settings, describe_term
from tsdesk.formula.exclusions import get_exclusions
from tsdesk.formula.model_definitions import (
    COMBINATION_FAMILY,
    DEFAULT_FAMILY,
    get_definition,
    get_model_entries,
    load_definitions,
)
from tsdesk.formula.parser import MAX_MEMBERS
from tsdesk.formula.rewrite import add_term, combine_specs, replace_family, replace_response_column, replace_transform
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Name, Node, format_term
from tsdesk.project.document import ModelEntry
from tsdesk.ui.panels.spec import choices
from tsdesk.ui.panels.spec.chips import Chip, CompactPicker
from tsdesk.ui.panels.spec.choices import TermAction
from tsdesk.ui.panels.spec.column_forms import TRANSFORM_LABELS, ResponseForm
from tsdesk.ui.panels.spec.forms import SettingsForm, SpecForm
from tsdesk.ui.panels.spec.popover import Popover
from tsdesk.ui.theme import get_icon
from tsdesk.ui.widgets.boxes import clear_layout, create_column, create_flow_layout, create_row, create_scroll_area
from tsdesk.ui.widgets.menus import create_popup_menu
from tsdesk.ui.widgets.text import Label, escape_mnemonics, format_tooltip

_MAX_CHIP_COUNT = 60
_MORE_TRANSFORMS_KEY = "more"


class SpecBuilder(QWidget):
    """Displays a spec, and emits `changed` with a new Spec for each edit.

    Clicking a member of a combination opens it: `spec` is then that member, and `changed` still carries the whole
    combination.
    """

    changed = Signal(object)

    def __init__(self, get_project_models: Callable[[], list[tuple[ModelEntry, Spec]]]) -> None:
        super().__init__()
        self._get_project_models = get_project_models
        self.spec = self._root_spec = Spec(DEFAULT_FAMILY, Name(""))
        self._member_index: int | None = None
        self.data: Dataset
        self.chips: list[Chip] = []
        self.popover: Popover | None = None
        self._rendered_state: object = None
        self.response = CompactPicker("Column to forecast")
        self.transform = CompactPicker("Transform")
        self.family = CompactPicker("Kind of model")
        self.response.activated.connect(
            lambda: self.changed.emit(replace_response_column(self._root_spec, self.response.value))
        )
        self.transform.activated.connect(self._on_transform_selected)
        self.family.activated.connect(self._on_family_selected)
        self._chip_layout = create_flow_layout(spacing=4)
        self.settings = Chip("", "tune-variant", "setting", "The settings of this kind of model")
        self.settings.clicked.connect(lambda: self._open_popover(SettingsForm(self.spec, self.data), self.settings))
        header = create_flow_layout(
            Label("Forecast", "muted"), self.response, self.transform, self.family, self.settings, spacing=4
        )
        self.back = Chip("Back to the average", "arrow-left", "setting", "This is one of the models that are averaged")
        self.back.clicked.connect(lambda: self.open_member(None))
        self._content = create_column(create_row(self.back, None), header, self._chip_layout, None, spacing=5)
        self._scroll_area = create_scroll_area(self._content)
        self._scroll_area.setMinimumHeight(self.response.sizeHint().height())
        # Outside the scroll area, so that they stay visible with any number of terms.
        self.add_buttons = {
            "Predictor": self._create_add_button(
                "Predictor", "A column that helps to explain it", choices.list_predictor_actions
            ),
            "Pattern": self._create_add_button(
                "Pattern", "A trend, a season or trading days", choices.list_pattern_actions
            ),
            "Event": self._create_add_button("Event", "An outlier, a shift, or holidays", choices.list_event_actions),
            "Model": Chip("Model", "plus", "add", "Another model to average"),
        }
        self.add_buttons["Model"].clicked.connect(self._open_member_menu)
        layout = create_column(
            self._scroll_area, create_row(*self.add_buttons.values(), None, spacing=4), None, spacing=4
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_spec(self, spec: Spec, data: Dataset) -> None:
        if self._member_index is not None and self._member_index >= len(spec.members):
            self._member_index = None
        self._root_spec, self.data = spec, data
        self.spec = spec if self._member_index is None else spec.members[self._member_index]
        self.back.setVisible(self._member_index is not None)
        if self._rendered_state != (self.spec, id(data), self._member_index):
            self._rendered_state = (self.spec, id(data), self._member_index)
            self._update_header()
            self._rebuild_chips()

    @property
    def popups(self) -> list[QWidget]:
        """The open popover or menus."""
        return [self.popover] if self.popover else [menu for menu in self.findChildren(QMenu) if menu.isVisible()]

    def reset_navigation(self) -> None:
        """Close the popups and the open member, so that they cannot edit the next spec."""
        for popup in self.popups:
            popup.close()
        self.open_member(None)

    def open_member(self, member_index: int | None) -> None:
        if member_index != self._member_index:
            self._member_index = member_index
            self.show_spec(self._root_spec, self.data)

    def _emit_change(self, spec: Spec) -> None:
        members, member_index = self._root_spec.members, self._member_index
        self.changed.emit(
            spec
            if member_index is None
            else combine_specs((*members[:member_index], spec, *members[member_index + 1 :]))
        )

    def highlight_error(self, error: SpecError | None) -> None:
        """Highlight the chip of the term whose span contains `error`."""
        for chip, term in zip((chip for chip in self.chips if chip.removable), self.spec.terms, strict=False):
            has_error = error is not None and term.span[0] <= error.start and error.end <= term.span[1]
            chip.set_variant("error" if has_error else "term")
        if self.popover:
            self.popover.show_error(str(error or ""))

    def _update_header(self) -> None:
        spec = self.spec
        self.response.reset_items([*get_numeric_columns(self.data), spec.response], spec.response)
        response = (spec.members or (spec,))[0].response_expression
        standard_transforms = {
            replace_transform(spec, kind or None).response_expression: kind for kind in TRANSFORM_LABELS
        }
        custom_transform = {} if response in standard_transforms or spec.members else {"custom": str(response)}
        self.transform.reset_items(
            {**TRANSFORM_LABELS, **custom_transform, _MORE_TRANSFORMS_KEY: "More…"},
            standard_transforms.get(response, "custom"),
        )
        self.transform.setVisible(not spec.members)
        families = load_definitions() if self._member_index is None else get_model_entries()
        self.family.reset_items({name: get_definition(name).title for name in families}, spec.family)
        self.settings.set_label(describe_settings(spec))
        self.settings.setVisible(get_definition(spec.family).is_configurable)

    def _rebuild_chips(self) -> None:
        focused_index = next(
            (index for index, chip in enumerate(self.chips) if chip is QApplication.focusWidget()), None
        )
        clear_layout(self._chip_layout)
        self.chips = list(self._create_member_chips() if self.spec.members else self._create_term_chips())
        previous: QWidget = self.settings
        for chip in self.chips:
            self._chip_layout.addWidget(chip)
            chip.show()
            QWidget.setTabOrder(previous, chip)
            previous = chip
        if focused_index is not None:
            (self.chips[min(focused_index, len(self.chips) - 1)] if self.chips else self.family).setFocus()
        for name, add_button in self.add_buttons.items():
            can_add_member = 0 < len(self.spec.members) < MAX_MEMBERS
            add_button.setVisible(can_add_member if name == "Model" else get_definition(self.spec.family).accepts_terms)
        self._resize_scroll_area()

    def _resize_scroll_area(self) -> None:
        """Limit the scroll area to its content's height, so that the add buttons sit directly below."""
        self._content.invalidate()
        self._scroll_area.setMaximumHeight(self._content.totalHeightForWidth(self.width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resize_scroll_area()

    def _create_term_chips(self) -> Iterator[Chip]:
        spec = self.spec
        for term in spec.terms[:_MAX_CHIP_COUNT]:
            chip = Chip(
                describe_term(term, spec),
                choices.get_term_icon(term, spec),
                tooltip_text=format_term(term),
                removable=True,
            )
            chip.clicked.connect(partial(self._edit_term, term, chip))
            chip.removed.connect(partial(self._remove_term, term))
            yield chip
        if len(spec.terms) > _MAX_CHIP_COUNT:
            chip = Chip(f"{len(spec.terms) - _MAX_CHIP_COUNT:,} more in the text", "dots-horizontal", "setting")
            chip.setEnabled(False)
            yield chip

    def _create_member_chips(self) -> Iterator[Chip]:
        members = self.spec.members
        for member_index, member in enumerate(members):
            chip = Chip(describe_member(member), "chart-line", tooltip_text=str(member), removable=True)
            chip.clicked.connect(partial(self.open_member, member_index))
            chip.removed.connect(
                partial(self.changed.emit, combine_specs(members[:member_index] + members[member_index + 1 :]))
            )
            yield chip

    def _create_add_button(
        self, label: str, tooltip_text: str, list_additions: Callable[[Spec, Dataset], list[TermAction | None]]
    ) -> Chip:
        chip = Chip(label, "plus", "add", tooltip_text)
        chip.clicked.connect(lambda: self._open_add_menu(list_additions(self.spec, self.data), chip))
        return chip

    def _open_add_menu(self, additions: list[TermAction | None], chip: Chip) -> None:
        menu = create_popup_menu(self)
        submenus: dict[str, QMenu] = {"": menu}
        for addition in additions:
            if addition is None:
                menu.addSeparator()
                continue
            if addition.submenu not in submenus:
                submenus[addition.submenu] = menu.addMenu(get_icon("function"), addition.submenu)
            action = submenus[addition.submenu].addAction(escape_mnemonics(addition.label))
            if addition.icon:
                action.setIcon(get_icon(addition.icon))
            action.setToolTip(format_tooltip(addition.tooltip))
            action.setEnabled(bool(addition.term or addition.create_form))
            action.triggered.connect(partial(self._add_term, addition, _get_global_rect(chip)))
        menu.popup(_get_global_rect(chip).bottomLeft())

    def _open_member_menu(self) -> None:
        spec, menu = self.spec, create_popup_menu(self)
        project_specs = [
            (model.name, model_spec)
            for model, model_spec in self._get_project_models()
            if model_spec.response == spec.response and not model_spec.members
        ]
        default_specs = [
            (entry.title, Spec(entry.name, Name(spec.response), exclusions=get_exclusions(spec)))
            for entry in get_model_entries().values()
            if entry.name != DEFAULT_FAMILY
        ]
        for group in (project_specs, default_specs):
            for name, member in group:
                if member not in spec.members:
                    action = menu.addAction(escape_mnemonics(name))
                    action.setToolTip(format_tooltip(str(member)))
                    action.triggered.connect(
                        lambda _=False, added=member: self.changed.emit(combine_specs((*spec.members, added)))
                    )
            menu.addSeparator()
        menu.popup(_get_global_rect(self.add_buttons["Model"]).bottomLeft())

    def _add_term(self, addition: TermAction, anchor_rect: QRect) -> None:
        if addition.term is not None:
            self._emit_change(add_term(self.spec, addition.term))
        elif addition.create_form is not None:
            self._open_popover(addition.create_form(), anchor_rect, apply_immediately=True)

    def _edit_term(self, term: Node, chip: Chip) -> None:
        self._open_popover(choices.create_term_form(term, self.spec, self.data), chip)

    def _remove_term(self, term: Node) -> None:
        self._emit_change(replace(self.spec, terms=tuple(other for other in self.spec.terms if other != term)))

    def _on_transform_selected(self) -> None:
        kind = self.transform.value
        if kind == _MORE_TRANSFORMS_KEY:
            self._update_header()
            self._open_popover(ResponseForm(self.spec, self.data), self.transform)
        elif kind == "scaled_logit" and self.data.get_unit(self.spec.response) not in PERCENT_UNITS:
            self._update_header()  # The limits have no default, so the form asks for them.
            self._open_popover(ResponseForm(replace_transform(self.spec, kind), self.data), self.transform)
        elif kind in TRANSFORM_LABELS:
            self._emit_change(replace_transform(self.spec, kind or None))

    def _on_family_selected(self) -> None:
        spec, family = self.spec, self.family.value
        if family != COMBINATION_FAMILY:
            self._emit_change(replace_family(spec, family))
        elif not spec.members:
            self.changed.emit(
                combine_specs(
                    (
                        spec,
                        Spec(
                            get_definition(spec.family).complementary_family,
                            Name(spec.response),
                            exclusions=spec.exclusions,
                        ),
                    )
                )
            )

    def _open_popover(self, form: SpecForm, anchor: QWidget | QRect, apply_immediately: bool = False) -> None:
        original_spec = self.spec
        popover = self.popover = Popover(
            form, _get_global_rect(anchor) if isinstance(anchor, QWidget) else anchor, self
        )

        def apply_form() -> None:
            try:
                self._emit_change(form.apply_to_spec(original_spec))
            except Error as error:
                popover.show_error(str(error))

        form.edited.connect(apply_form)
        popover.cancelled.connect(partial(self._emit_change, original_spec))
        popover.closed.connect(self._on_popover_closed)
        if apply_immediately:
            apply_form()
        popover.show_at_anchor()

    def _on_popover_closed(self) -> None:
        self.popover = None


def _get_global_rect(widget: QWidget) -> QRect:
    return QRect(widget.mapToGlobal(QPoint(0, 0)), widget.size())
