"""Forms that are generated from term and model definitions."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from tsdesk.data.dataset import Dataset
from tsdesk.formula.arguments import flatten_vector, normalize_call
from tsdesk.formula.definitions import Parameter, TermDefinition
from tsdesk.formula.editor.options import FieldOption, list_parameter_options, list_series_options
from tsdesk.formula.grammar import parse_tree, strip_quotes
from tsdesk.formula.model_definitions import get_definition
from tsdesk.formula.parser import parse, parse_term
from tsdesk.formula.periods import get_default_seasonality
from tsdesk.formula.spec import ModelOptions, Spec
from tsdesk.formula.syntax import Call, Node, Text, format_number_literal
from tsdesk.formula.term_registry import get_term
from tsdesk.ui.panels.spec.fields import IntegerField, ListField, OptionField
from tsdesk.ui.widgets.text import Heading, Label

_INPUT_MODES = {"series": "spec", "number": "spec", "wholes": "spec", "period": "spec", "date": "text", "text": "text"}


class SpecForm(QWidget):
    """The editor of one part of a spec. `apply_to_spec` returns the edited spec, or raises Error."""

    edited = Signal()

    def __init__(self, title: str, summary: str) -> None:
        super().__init__()
        self.title, self.summary = title, summary
        self.form_layout = QFormLayout(self)
        self.form_layout.setContentsMargins(0, 0, 0, 0)
        self.form_layout.setVerticalSpacing(5)
        self.form_layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add_field(self, label: str, field: QWidget) -> None:
        name = Label(label, "muted")
        self.form_layout.addRow(name, field)

    def apply_to_spec(self, spec: Spec) -> Spec:
        raise NotImplementedError


class TermForm(SpecForm):
    """A form whose term replaces `original_term`, or is appended if that is None."""

    def __init__(self, title: str, summary: str, original_term: Node | None) -> None:
        super().__init__(title, summary)
        self._original_term = original_term

    def build_term(self) -> Node:
        raise NotImplementedError

    def apply_to_spec(self, spec: Spec) -> Spec:
        new_term = self.build_term()
        terms = [new_term if term == self._original_term else term for term in spec.terms]
        return replace(spec, terms=tuple(dict.fromkeys([*terms, new_term])))


def get_default_date(data: Dataset) -> str:
    """Return the label of the middle row."""
    return data.frequency.format_labels(data.get_periods(len(data.frame) // 2, len(data.frame) // 2 + 1))[0]


class CallFields:
    """A field in `form` for each parameter of `definition`. `series_options` replace the data's columns."""

    def __init__(
        self,
        form: SpecForm,
        definition: TermDefinition,
        call: Call,
        data: Dataset,
        series_options: Sequence[FieldOption] = (),
    ) -> None:
        self._form, self._definition, self._data = form, definition, data
        self._series_options = list(series_options)
        self.fields: dict[str, OptionField | IntegerField | QCheckBox | ListField] = {}
        self.prompts: dict[str, Label] = {}
        self._argument_texts = {argument.name: str(argument.value) for argument in reversed(call.arguments)}
        self._variadic_texts = [str(extra.value) for extra in call.arguments[len(definition.parameters) :]]
        for parameter in definition.parameters:
            if parameter.name != "end":
                self._add_field(parameter, call)
        self._update_prompts()

    def _add_field(self, parameter: Parameter, call: Call) -> None:
        text = self._argument_texts.get(parameter.name, "")
        field: OptionField | IntegerField | QCheckBox | ListField
        if parameter.kind == "flag":
            field = QCheckBox(parameter.label)
            field.setChecked(call.get_value(parameter.name, parameter.default_label == "Yes"))
            field.toggled.connect(self._on_edited)
        elif parameter.kind == "whole":
            field = IntegerField(parameter, text)
        elif parameter.kind == "dates" or parameter.name == "start" or parameter.is_multiple_choice:
            field = self._create_list_field(parameter, call)
        else:
            seasonality = get_default_seasonality(self._data.frequency) if parameter.name == "period" else None
            default_label = f"Automatic (the {seasonality})" if seasonality else parameter.default_label
            field = OptionField(
                parameter.label, default_label, "" if parameter.is_closed else _INPUT_MODES.get(parameter.kind, "")
            )
            field.set_options(self._list_options(parameter), text)
        self.fields[parameter.name] = field
        if isinstance(field, QCheckBox):
            self._form.form_layout.addRow(field)
        else:
            field.edited.connect(self._on_edited)
            self._form.add_field(parameter.label, field)
        if parameter.prompt:
            self.prompts[parameter.name] = Label(parameter.prompt, "warning", wrap=True)
            self._form.form_layout.addRow(self.prompts[parameter.name])

    def _update_prompts(self) -> None:
        for name, prompt in self.prompts.items():
            field = self.fields[name]
            self._form.form_layout.setRowVisible(
                prompt, isinstance(field, OptionField) and field.count() > 1 and not field.text()
            )

    def _create_list_field(self, start: Parameter, call: Call) -> ListField:
        end = next((parameter for parameter in self._definition.parameters if parameter.name == "end"), None)
        starts, ends = (
            [*map(str, flatten_vector(node))] if (node := call.get_argument(name)) else []
            for name in (start.name, "end")
        )
        if start.is_multiple_choice:
            starts = [format_number_literal(value) for value in call.get_values(start.name)]
        rows = [[first, ends[index] if index < len(ends) else ""] for index, first in enumerate(starts)]
        return ListField(start, end, self._list_options(start), str(Text(get_default_date(self._data))), rows)

    def _list_options(self, parameter: Parameter) -> list[FieldOption]:
        if parameter.kind == "series" and self._series_options:
            return self._series_options
        arguments = {
            name: strip_quotes(text) if text[:1] in ('"', "`") else text for name, text in self._argument_texts.items()
        }
        return list_parameter_options(parameter, self._data, arguments)

    def _on_edited(self) -> None:
        """Refresh the options that depend on earlier fields, such as a country's regions."""
        for parameter in self._definition.parameters:
            self._argument_texts = self._get_arguments()
            field = self.fields.get(parameter.name)
            if (isinstance(field, OptionField) and parameter.get_choices) or (
                isinstance(field, ListField) and parameter.is_multiple_choice
            ):
                field.set_options(self._list_options(parameter))
        self._update_prompts()
        self._form.edited.emit()

    def _get_arguments(self) -> dict[str, str]:
        arguments: dict[str, str] = {}
        for parameter in self._definition.parameters:
            field = self.fields.get(parameter.name)
            if isinstance(field, ListField):
                arguments |= field.get_arguments()
            elif isinstance(field, QCheckBox):
                is_default = field.isChecked() == (parameter.default_label == "Yes")
                arguments[parameter.name] = "" if is_default else str(field.isChecked()).upper()
            elif field is not None:
                arguments[parameter.name] = field.text()
        return {name: text for name, text in arguments.items() if text}

    def format_call(self) -> str:
        arguments = self._get_arguments()
        if self._variadic_texts:
            return f"{self._definition.name}({', '.join([*arguments.values(), *self._variadic_texts])})"
        return f"{self._definition.name}({', '.join(f'{name} = {text}' for name, text in arguments.items())})"


class CallForm(TermForm):
    """The generic form for any registered term."""

    def __init__(self, call: Call, spec: Spec, data: Dataset, original_term: Node | None) -> None:
        definition = get_term(call)
        super().__init__(definition.title, definition.summary, original_term)
        self.call = CallFields(self, definition, call, data, list_series_options(spec, data, original_term))

    def build_term(self) -> Node:
        return parse_term(self.call.format_call())


class SettingsForm(SpecForm):
    """A family's own settings, such as the orders of ARIMA."""

    def __init__(self, spec: Spec, data: Dataset) -> None:
        definition = get_definition(spec.family)
        super().__init__(definition.title, definition.summary)
        options = spec.get_options(ModelOptions)
        setting_texts = {text.partition("(")[0]: text for text in options.format_settings()}
        self.calls = []
        for setting in definition.settings.values():
            first = setting.parameters[0]
            if not first.label.startswith(setting.title):
                self.form_layout.addRow(Heading(setting.title))
            # A flag such as drift() is on when it is written, so its absence is FALSE.
            default_text = f"{setting.name}({'FALSE' * (first.kind == 'flag')})"
            self.calls.append(
                CallFields(self, setting, _parse_call(setting_texts.get(setting.name, default_text), setting), data)
            )
        self.constant = OptionField("Constant", "Yes" if definition.has_default_intercept else "Automatic")
        is_default = spec.constant is None or (spec.constant and definition.has_default_intercept)
        self.constant.set_options(
            [FieldOption("Yes", "1"), FieldOption("No", "0")], "" if is_default else str(int(bool(spec.constant)))
        )
        self.constant.edited.connect(self.edited)
        if definition.accepts_terms:
            self.add_field("Constant", self.constant)
        parameters = tuple(
            argument for argument in definition.arguments if hasattr(definition.options_type, argument.name)
        )
        setting = replace(definition.entry, parameters=parameters)
        call = _parse_call(f"{setting.name}({', '.join(options.format_arguments())})", setting)
        self.arguments = CallFields(self, setting, call, data)

    def apply_to_spec(self, spec: Spec) -> Spec:
        right = " + ".join(filter(None, [self.constant.text(), *(call.format_call() for call in self.calls)]))
        arguments = self.arguments.format_call().partition("(")[2].removesuffix(")")
        parsed = parse(f"{spec.family}(y{' ~ ' if right else ''}{right}{', ' if arguments else ''}{arguments})")
        return replace(parsed, response_expression=spec.response_expression, terms=spec.terms)


def _parse_call(text: str, definition: TermDefinition) -> Call:
    node = parse_tree(text)
    assert isinstance(node, Call)
    return normalize_call(node, definition, text, lambda inner: inner)
