"""Plain-language labels for terms and settings."""

from tsdesk.formatting import format_list
from tsdesk.formula.definitions import Parameter, format_integers
from tsdesk.formula.editor.predictor_options import PredictorOptions, parse_predictor_options
from tsdesk.formula.expressions import is_interaction
from tsdesk.formula.grammar import strip_quotes
from tsdesk.formula.model_definitions import get_definition
from tsdesk.formula.response_lags import get_response_lags
from tsdesk.formula.spec import ModelOptions, Spec
from tsdesk.formula.syntax import Binary, Call, Name, Node
from tsdesk.formula.term_registry import get_term
from tsdesk.formula.transforms import parse_transform

_TRANSFORM_SUFFIXES = {
    "log": ", in logs",
    "log1p": ", in logs",
    "sqrt": ", square root",
    "box_cox": ", Box-Cox",
    "scaled_logit": ", logit",
}


def describe_term(term: Node, spec: Spec) -> str:
    if lags := get_response_lags(term, spec):
        return f"Own past, {_format_lags(lags)}"
    if isinstance(term, Binary) and is_interaction(term):
        label = f"{describe_term(term.left, spec)} × {describe_term(term.right, spec)}"
        return label if term.operator == "*" else f"{label} only"
    if predictor := parse_predictor_options(term):
        return _describe_predictor(predictor)
    if isinstance(term, Call):
        definition = get_term(term)
        parameters = [parameter for parameter in definition.parameters if term.get_argument(parameter.name)]
        phrases = [_describe_argument(parameter, term, spec) for parameter in parameters]
        if definition.is_date_based:
            return ", ".join(filter(None, [definition.get_title(term) or definition.title, *phrases]))
        if phrases and phrases[0]:
            return ", ".join(filter(None, phrases))
    return str(term)


def _describe_argument(parameter: Parameter, call: Call, spec: Spec) -> str:
    if callable(parameter.phrase):
        return parameter.phrase(call)
    if not parameter.phrase:
        return ""
    if parameter.kind != "series":
        return parameter.phrase.format(call.get_value(parameter.name))
    node = call.locate_argument(parameter.name)
    return parameter.phrase.format(node.name if isinstance(node, Name) else f"({describe_term(node, spec)})")


def _format_lags(lags: tuple[int, ...]) -> str:
    return f"{'lag' if len(lags) == 1 else 'lags'} {format_integers(lags)}"


def _describe_predictor(predictor: PredictorOptions) -> str:
    value = strip_quotes(predictor.value) if predictor.value.startswith('"') else predictor.value
    text = predictor.functional_form.phrase.format(x=predictor.column, v=value)
    if predictor.differencing:
        lag, times = predictor.differencing
        text = f"{'Change in change' if times > 1 else 'Change'} in {text}" + f" over {lag}" * (lag > 1)
    return text if predictor.lags == (0,) else f"{text}, {_format_lags(predictor.lags)}"


def describe_settings(spec: Spec) -> str:
    definition = get_definition(spec.family)
    if definition.has_default_intercept and definition.options_type is ModelOptions:
        return "No constant" if spec.constant is False else "With a constant"
    return spec.get_options(definition.options_type).describe(spec.constant)


def describe_member(member: Spec) -> str:
    terms = format_list((describe_term(term, member) for term in member.terms), max_count=2)
    title = member.get_options(ModelOptions).get_title() or get_definition(member.family).title
    scale = _TRANSFORM_SUFFIXES.get(parse_transform(member.response_expression).kind, "")
    return title + (f" on {terms}" if terms else "") + scale
