"""Forms for the terms that are made from columns, and for the response."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QLineEdit

from tsdesk.data.dataset import Dataset
from tsdesk.formatting import format_count
from tsdesk.formula.definitions import MAX_LAG
from tsdesk.formula.editor.labels import describe_term
from tsdesk.formula.editor.options import (
    FieldOption,
    build_text_options,
    list_categories,
    list_parameter_options,
    list_thresholds,
)
from tsdesk.formula.editor.predictor_options import FUNCTIONAL_FORMS, FunctionalForm, PredictorOptions
from tsdesk.formula.expressions import is_interaction
from tsdesk.formula.model_definitions import ALLOW_NEGATIVE
from tsdesk.formula.parser import parse, parse_term
from tsdesk.formula.response_lags import get_response_lags
from tsdesk.formula.rewrite import build_term_call, replace_response
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Binary, Call, Name, Node, format_number_literal, format_term, quote_name
from tsdesk.formula.terms.functions import LAMBDA
from tsdesk.formula.terms.logit import LOWER, UPPER
from tsdesk.formula.transforms import parse_transform
from tsdesk.ui.panels.spec.fields import LagsField, OptionField
from tsdesk.ui.panels.spec.forms import SpecForm, TermForm, get_default_date

TRANSFORM_LABELS = {
    "": "as it is",
    "log": "in logs",
    "log1p": "in logs of 1 + it",
    "sqrt": "in roots",
    "box_cox": "Box-Cox",
    "scaled_logit": "between limits",
}


def list_predictor_columns(spec: Spec, data: Dataset) -> list[str]:
    return [column for column in data.frame.columns if column != spec.response]


def _get_max_lag(data: Dataset) -> int:
    return min(len(data.frame), MAX_LAG)


class PredictorForm(TermForm):
    def __init__(self, predictor: PredictorOptions, spec: Spec, data: Dataset, original_term: Node | None) -> None:
        super().__init__(
            "Predictor", "Lag 0 is the same period. A range of lags gives one effect for each.", original_term
        )
        self._data = data
        self.column, self.functional_form = OptionField("Column"), OptionField("Use")
        self.value, self.differencing = OptionField("Value", input_mode="spec"), OptionField("Change", "No: its level")
        self.lags = LagsField(predictor.lags, 0, _get_max_lag(data))
        names = dict.fromkeys([*list_predictor_columns(spec, data), predictor.column])
        self.column.set_options([FieldOption(name, name) for name in names], predictor.column)
        self._update_functional_forms(predictor.functional_form.pattern)
        self.value.set_options(self._list_values(), predictor.value)
        self.differencing.set_options(
            self._list_differencing_options(predictor.differencing),
            "{} {}".format(*predictor.differencing) if predictor.differencing else "",
        )
        for field in (self.column, self.functional_form, self.value, self.differencing):
            self.add_field(field.accessibleName(), field)
            field.edited.connect(self._on_edited)
        self.add_field("Lags", self.lags)
        self.lags.edited.connect(self.edited)
        self._current_column = predictor.column
        self._update_row_visibility()

    @property
    def _is_numeric(self) -> bool:
        return self.column.text() not in self._data.frame or self._data.frame[self.column.text()].dtype == float

    def _update_functional_forms(self, selected_pattern: str | None = None) -> None:
        kinds = ("both", "numbers" if self._is_numeric else "categories")
        forms = [form for form in FUNCTIONAL_FORMS if form.column_kind in kinds or form.pattern == selected_pattern]
        self.functional_form.set_options([FieldOption(form.label, form.pattern) for form in forms], selected_pattern)

    def _list_values(self) -> list[FieldOption]:
        if not self._is_numeric:
            return build_text_options(list_categories(self.column.text(), self._data))
        return [FieldOption(value, value) for value in list_thresholds(self.column.text(), self._data)]

    def _list_differencing_options(self, current: tuple[int, int] | None) -> list[FieldOption]:
        frequency = self._data.frequency
        changes = dict.fromkeys([(1, 1), (frequency.seasonal_period, 1), (1, 2), current or (1, 1)])
        return [
            FieldOption(
                f"Over {format_count(lag, frequency.noun)}" + f", {times} times" * (times > 1), f"{lag} {times}"
            )
            for lag, times in changes
        ]

    def _on_edited(self) -> None:
        if self.column.text() != self._current_column or (
            self.sender() is self.functional_form and not self.value.isVisible()
        ):
            self._current_column = self.column.text()
            self._update_functional_forms()
            values = self._list_values()
            self.value.set_options(values, values[len(values) // 2 if self._is_numeric else 0].text if values else "0")
        self._update_row_visibility()
        self.edited.emit()

    def _update_row_visibility(self) -> None:
        self.form_layout.setRowVisible(self.value, "{v}" in self.functional_form.text())
        self.form_layout.setRowVisible(self.differencing, self._can_difference)

    @property
    def _can_difference(self) -> bool:
        return self._is_numeric and self._selected_form.can_difference

    @property
    def _selected_form(self) -> FunctionalForm:
        return next(form for form in FUNCTIONAL_FORMS if form.pattern == self.functional_form.text())

    def build_term(self) -> Node:
        lag, _, times = self.differencing.text().partition(" ")
        change = (int(lag), int(times)) if lag and self._can_difference else None
        return PredictorOptions(
            self.column.text(), self._selected_form, self.value.text(), change, self.lags.lags
        ).build_term()


class ResponseLagsForm(TermForm):
    def __init__(self, lags: tuple[int, ...], spec: Spec, data: Dataset, original_term: Node | None) -> None:
        super().__init__(
            "Own past", f"Earlier values of {spec.response} as predictors, forecast step by step.", original_term
        )
        self._response = spec.response_expression
        self.lags = LagsField(lags, 1, _get_max_lag(data))
        self.lags.edited.connect(self.edited)
        self.add_field("Lags", self.lags)

    def build_term(self) -> Node:
        return build_term_call("lag", x=self._response, n=None if self.lags.lags == (1,) else self.lags.lags)


class InteractionForm(TermForm):
    def __init__(self, spec: Spec, data: Dataset, original_term: Binary | None) -> None:
        super().__init__("Interaction", "Lets the effect of one term depend on another.", original_term)
        terms = [term for term in spec.terms if not is_interaction(term) and not get_response_lags(term, spec)]
        terms += [*map(Name, list_predictor_columns(spec, data)), build_term_call("trend")]
        terms.append(
            build_term_call("season")
            if data.frequency.seasonal_periods
            else build_term_call("step", start=get_default_date(data))
        )
        sides = original_term.children if original_term else tuple(dict.fromkeys(terms))[:2]
        field_options = [
            FieldOption(describe_term(term, spec), f"({term})") for term in dict.fromkeys([*terms, *sides])
        ]
        self.first, self.second = OptionField("The effect of"), OptionField("Depends on")
        for field, side in zip((self.first, self.second), sides, strict=True):
            field.set_options(field_options, f"({side})")
            field.edited.connect(self.edited)
            self.add_field(field.accessibleName(), field)
        self.main_effects_box = QCheckBox("Include each on its own too")
        self.main_effects_box.setChecked(original_term is None or original_term.operator == "*")
        self.main_effects_box.toggled.connect(self.edited)
        self.form_layout.addRow(self.main_effects_box)

    def build_term(self) -> Node:
        return parse_term(f"{self.first.text()}{'*' if self.main_effects_box.isChecked() else ':'}{self.second.text()}")


class ExpressionForm(TermForm):
    """A text field for a term that no other form can represent."""

    def __init__(self, term: Node, original_term: Node | None) -> None:
        super().__init__(
            "Formula", "Arithmetic or a condition on columns, such as I(Price / Income) or (Temp > 18).", original_term
        )
        self.line = QLineEdit(format_term(term))
        self.line.setAccessibleName("Formula")
        self.line.textEdited.connect(self.edited)
        self.form_layout.addRow(self.line)

    def build_term(self) -> Node:
        return parse_term(self.line.text())


class ArithmeticForm(TermForm):
    """Two columns or numbers, added, subtracted, multiplied or divided."""

    def __init__(
        self, spec: Spec, data: Dataset, original_term: Node | None, operation: tuple[Node, str, Node] | None
    ) -> None:
        super().__init__(
            "Arithmetic", "A new predictor from two columns, or from a column and a number.", original_term
        )
        names = [name for name in list_predictor_columns(spec, data) if data.frame[name].dtype == float]
        operands = [FieldOption(text, text) for text in ("10", "100", "1000")]
        operands = [FieldOption(name, quote_name(name)) for name in names] + operands
        signs = [
            FieldOption("Divided by", "/"),
            FieldOption("Times", "*"),
            FieldOption("Minus", "-"),
            FieldOption("Plus", "+"),
        ]
        self.fields = (
            OptionField("First", input_mode="spec"),
            OptionField("Operation"),
            OptionField("Second", input_mode="spec"),
        )
        texts = map(str, operation) if operation else (operands[0].text, "/", operands[1].text)
        for field, field_options, text in zip(self.fields, (operands, signs, operands), texts, strict=True):
            field.set_options(field_options, text)
            field.edited.connect(self.edited)
            self.add_field(field.accessibleName(), field)

    def build_term(self) -> Node:
        first, sign, second = (field.text() for field in self.fields)
        return parse_term(f"I(({first}) {sign} ({second}))")


class ResponseForm(SpecForm):
    def __init__(self, spec: Spec, data: Dataset) -> None:
        super().__init__(
            "Transform", "The model is fitted on this scale. Forecasts come back in the column's own units."
        )
        transform = parse_transform(spec.response_expression)
        self.transform = OptionField("Transform")
        self.lam = OptionField("Lambda", LAMBDA.default_label, "spec")
        self.divisor = OptionField("Divided by", "Nothing", "spec")
        kinds = [FieldOption(label[0].upper() + label[1:], kind) for kind, label in TRANSFORM_LABELS.items()]
        self.transform.set_options(kinds, "" if transform.is_linear else transform.kind)
        lam = (
            format_number_literal(transform.lam)
            if transform.kind == "box_cox" and not transform.estimated_parameter_count
            else ""
        )
        self.lam.set_options(list_parameter_options(LAMBDA, data, {}), lam)
        divisors = [FieldOption(f"{10**power:,}", str(10**power)) for power in (2, 3, 6, 9)]
        self.divisor.set_options(divisors, "" if transform.scale == 1 else f"{1 / transform.scale:.12g}")
        self.limits = {item.name: OptionField(item.label, item.default_label, "spec") for item in (LOWER, UPPER)}
        calls = [node for node in spec.response_expression.walk() if isinstance(node, Call)]
        for parameter in (LOWER, UPPER):
            value = next((str(node) for call in calls if (node := call.get_argument(parameter.name)) is not None), "")
            self.limits[parameter.name].set_options(list_parameter_options(parameter, data, {}), value)
        for field in (self.transform, self.lam, *self.limits.values(), self.divisor):
            self.add_field(field.accessibleName(), field)
            field.edited.connect(self._on_edited)
        self.allow_negative = QCheckBox(ALLOW_NEGATIVE.label)
        self.allow_negative.setToolTip("Forecasts stop at zero if the history is never negative, unless this is on.")
        self.allow_negative.setChecked(spec.allow_negative)
        self.allow_negative.toggled.connect(self._on_edited)
        self.form_layout.addRow("", self.allow_negative)
        self._on_edited()

    def _on_edited(self) -> None:
        self.form_layout.setRowVisible(self.lam, self.transform.text() == "box_cox")
        for field in self.limits.values():
            self.form_layout.setRowVisible(field, self.transform.text() == "scaled_logit")
        self.edited.emit()

    def apply_to_spec(self, spec: Spec) -> Spec:
        kind, lam, divisor = self.transform.text(), self.lam.text(), self.divisor.text()
        inner = quote_name(spec.response) + (f"/({divisor})" if divisor else "")
        arguments = [lam] if lam and kind == "box_cox" else []
        if kind == "scaled_logit":
            arguments = [f"{name} = {field.text()}" for name, field in self.limits.items() if field.text()]
        text = f"{kind}({', '.join([inner, *arguments])})"
        spec = replace(spec, allow_negative=self.allow_negative.isChecked())
        return replace_response(spec, replace(parse(f"TSLM({text})").response_expression, is_bracketed=False))
