"""A control for every import option. Each defaults to Automatic, and shows the inferred value."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QMenu, QPushButton, QSizePolicy, QWidget

from tsdesk.data.aggregation import AGGREGATION_LABELS
from tsdesk.data.frequency import COMMON_FREQUENCIES
from tsdesk.data.import_options import ImportOptions
from tsdesk.importers.formats.decoding import ENCODING_LABELS
from tsdesk.importers.formats.text import SEPARATORS
from tsdesk.importers.import_log import ImportLog
from tsdesk.ui.dialogs.importing.fiscal_year import YearEndSelector
from tsdesk.ui.widgets.pickers import Picker
from tsdesk.ui.widgets.text import Heading, escape_mnemonics

_VALUE_LABELS: dict[str, Mapping[Any, str]] = {
    "separator": {separator: name.capitalize() for separator, name in SEPARATORS.items()},
    "encoding": ENCODING_LABELS,
    "header_rows": {0: "None", 1: "1 row", 2: "2 rows", 3: "3 rows", 4: "4 rows"},
    "orientation": {"down": "Down the rows", "across": "Across the columns", "grid": "Both (a grid)"},
    "date_order": {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
    "frequency": {str(frequency): str(frequency).capitalize() for frequency in COMMON_FREQUENCIES},
    "fiscal_periods": {"4-4-5": "4-4-5 weeks", "4-5-4": "4-5-4 weeks", "5-4-4": "5-4-4 weeks", "13": "13 of 4 weeks"},
    "fiscal_year_name": {"end": "FY19 ends in 2019", "start": "FY19 starts in 2019"},
    "decimal": {".": "1,234.56", ",": "1.234,56"},
    "spread": {False: "Switch between them", True: "A column each"},
    "aggregate": AGGREGATION_LABELS,
    "absent_rows": {"gap": "Are gaps", "zero": "Are zeros"},
    "unreadable": {"gap": "Leave as gaps", "text": "Read as text"},
    "stand_ins": {"gap": "Are gaps", "keep": "Are real"},
    "subtotals": {"drop": "Leave out", "keep": "Keep as series"},
    "far_dates": {"drop": "Leave out", "keep": "Keep"},
}
_OPTION_LABELS_BY_GROUP = {
    "Table": {
        "sheet": "&Sheet",
        "separator": "Se&parator",
        "encoding": "&Encoding",
        "cells": "&Range",
        "header_rows": "&Header",
    },
    "Time": {
        "orientation": "Time r&uns",
        "time": "&Time column",
        "date_order": "Date &order",
        "frequency": "&Frequency",
        "fiscal_year_end": "Fiscal &year end",
        "fiscal_periods": "Fiscal periods",
        "fiscal_year_name": "Year names",
        "far_dates": "Far dates",
    },
    "Values": {
        "decimal": "&Numbers",
        "unreadable": "Odd cells",
        "stand_ins": "Values like -999",
        "subtotals": "Subtotals",
        "keys": "&Key columns",
        "spread": "Se&veral series",
        "aggregate": "Co&mbine rows",
        "absent_rows": "Absent rows",
    },
}


class _OptionSelector(Picker):
    value_selected = Signal(object)

    def __init__(self) -> None:
        super().__init__("")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(lambda: self.value_selected.emit(self.value))

    def show_value(self, items: Mapping[Any, str], value: Any, inferred_value: Any) -> None:
        automatic_label = (
            "Automatic"
            if inferred_value is None or value is not None
            else f"Auto: {items.get(inferred_value, inferred_value)}"
        )
        labels = {None: automatic_label, **items} | ({} if value is None or value in items else {value: str(value)})
        self.reset_items(labels, value)


class _ColumnSelector(QPushButton):
    """A button whose menu selects any number of columns."""

    value_selected = Signal(object)

    def __init__(self, empty_label: str) -> None:
        super().__init__()
        self._empty_label = empty_label
        self._names: list[str] = []
        self._checked_names: tuple[str, ...] = ()
        self.setAutoDefault(False)
        self.setProperty("field", True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._populate_menu)

    def show_value(
        self, names: Iterable[str], value: tuple[str, ...] | None, inferred_value: tuple[str, ...] | None
    ) -> None:
        self._checked_names = (inferred_value or ()) if value is None else value
        self._names = list(dict.fromkeys([*names, *self._checked_names]))
        text = ("Auto: " if value is None else "") + (", ".join(self._checked_names) or self._empty_label)
        # Qt ignores the padding of a button that has a menu.
        self.setText("  " + escape_mnemonics(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 150)))

    def _populate_menu(self) -> None:
        menu = self.menu()
        menu.clear()
        menu.addAction("Automatic", partial(self.value_selected.emit, None))
        menu.addAction(self._empty_label, partial(self.value_selected.emit, ()))
        menu.addSeparator()
        for name in self._names[:60]:
            toggled_names = tuple(
                candidate for candidate in self._names if (candidate in self._checked_names) != (candidate == name)
            )
            action = menu.addAction(escape_mnemonics(name[:60]), partial(self.value_selected.emit, toggled_names))
            action.setCheckable(True)
            action.setChecked(name in self._checked_names)


class ImportOptionsForm(QWidget):
    option_changed = Signal(str, object)  # the option's name and its new value

    def __init__(self) -> None:
        super().__init__()
        self.range_field = QLineEdit(placeholderText="Automatic, or like B5:E60")
        self.range_field.editingFinished.connect(
            lambda: self.option_changed.emit("cells", self.range_field.text().strip() or None)
        )
        self.column_selectors = {"time": _ColumnSelector("No dates"), "keys": _ColumnSelector("None")}
        self.selectors = {name: _OptionSelector() for name in ("sheet", *_VALUE_LABELS)}
        self.year_end = YearEndSelector()
        controls: dict[str, _ColumnSelector | _OptionSelector | YearEndSelector] = {
            **self.column_selectors,
            **self.selectors,
        }
        controls["fiscal_year_end"] = self.year_end
        for name, control in controls.items():
            control.value_selected.connect(partial(self.option_changed.emit, name))
        self._controls: dict[str, QWidget] = {"cells": self.range_field, **controls}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for heading, labels in _OPTION_LABELS_BY_GROUP.items():
            title = Heading(heading)
            title.setContentsMargins(0, 8 if self._form.rowCount() else 0, 0, 0)
            self._form.addRow(title)
            for name, label in labels.items():
                self._controls[name].setAccessibleName(label.replace("&", ""))
                self._form.addRow(label, self._controls[name])

    def show_options(self, options: ImportOptions, import_log: ImportLog) -> None:
        inferred_values = import_log.inferred_options
        if not self.range_field.hasFocus():
            self.range_field.setText(options.cells or "")
        for name, selector in self.selectors.items():
            items = _VALUE_LABELS.get(name) or {sheet: sheet for sheet in import_log.sheet_names}
            selector.show_value(items, getattr(options, name), inferred_values.get(name))
        self.column_selectors["time"].show_value(import_log.time_names, options.time, inferred_values.get("time"))
        self.column_selectors["keys"].show_value(import_log.column_names, options.keys, inferred_values.get("keys"))
        self.year_end.show_value(options.fiscal_year_end, inferred_values.get("fiscal_year_end"))
        has_fiscal_year = options.fiscal_year_end not in (None, "none")
        row_visibility = {
            "fiscal_periods": has_fiscal_year or options.fiscal_periods,
            "fiscal_year_name": has_fiscal_year,
            "sheet": len(import_log.sheet_names) > 1,
            "separator": not import_log.sheet_names,
            "encoding": inferred_values.get("encoding")
            or options.encoding
            or not (import_log.sheet_names or inferred_values.get("separator")),
            "spread": inferred_values.get("keys")
            or inferred_values.get("orientation") == "across"
            or options.spread is not None,
            "unreadable": options.unreadable,
            "stand_ins": options.stand_ins or inferred_values.get("stand_ins"),
            "far_dates": options.far_dates,
            "subtotals": options.subtotals or inferred_values.get("subtotals"),
            "absent_rows": options.absent_rows or inferred_values.get("absent_rows"),
        }
        for name, is_visible in row_visibility.items():
            self._form.setRowVisible(self._controls[name], bool(is_visible))
