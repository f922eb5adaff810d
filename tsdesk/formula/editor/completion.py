"""Completions and help text at the cursor."""

from typing import NamedTuple

from tsdesk.data.dataset import Dataset
from tsdesk.formula.categories import list_categories
from tsdesk.formula.definitions import TermDefinition
from tsdesk.formula.editor.options import FieldOption, build_text_options, list_parameter_options
from tsdesk.formula.editor.tokens import CursorContext, OpenCall, Token, get_cursor_context, tokenize_spec
from tsdesk.formula.model_definitions import DEFAULT_FAMILY, get_definition, get_family_functions, get_model_entries
from tsdesk.formula.name_matching import normalize_name
from tsdesk.formula.syntax import quote_name
from tsdesk.formula.term_registry import load_terms

_MAX_COMPLETIONS = 300


class Completion(NamedTuple):
    """`text` replaces the prefix, and the cursor then moves back by `cursor_offset` characters."""

    label: str
    text: str
    detail: str = ""
    cursor_offset: int = 0


class CompletionResult(NamedTuple):
    """Completions for the characters from `start` to `end`, of which `prefix` precedes the cursor."""

    start: int
    end: int
    prefix: str
    completions: list[Completion]


def _join_unquoted(token_list: list[Token]) -> str:
    return " ".join(token.text.strip("\"'`“”‘’") for token in token_list)


def find_completions(text: str, position: int, data: Dataset) -> CompletionResult:
    token = next(
        (
            token_item
            for token_item in tokenize_spec(text)
            if token_item.start < position <= token_item.end and token_item.kind != "sign"
        ),
        None,
    )
    start, end = (token.start, token.end) if token else (position, position)
    if token and token.kind in ("text", "name"):
        is_closed = len(token.text) > 1 and token.text[-1] in "\"'`”’"
        if is_closed and position == end:
            return CompletionResult(position, position, "", [])
        end = end if is_closed else position
    prefix = text[start:position].lstrip("\"'`“„‘")
    candidates = _list_candidates(get_cursor_context(text, start), data, token.kind if token else "")
    if token and token.kind == "call":
        candidates = [
            candidate._replace(text=candidate.text.removesuffix("()"), cursor_offset=0)
            for candidate in candidates
            if candidate.text.endswith("()")
        ]
    key = normalize_name(prefix)
    prefix_matches = [
        candidate
        for candidate in candidates
        if any(normalize_name(word).startswith(key) for word in (candidate.label, candidate.text.lstrip('"')))
    ]
    substring_matches = [
        candidate for candidate in candidates if len(key) > 2 and key in normalize_name(candidate.label)
    ]
    return CompletionResult(
        start, end, prefix, list(dict.fromkeys(prefix_matches + substring_matches))[:_MAX_COMPLETIONS]
    )


def _complete_function(definition: TermDefinition) -> Completion:
    needs_arguments = any(parameter.is_required for parameter in definition.parameters) or definition.name in (
        "pdq",
        "PDQ",
        "error",
    )
    return Completion(f"{definition.name}()", f"{definition.name}()", definition.title, int(needs_arguments))


def _complete_options(field_options: list[FieldOption]) -> list[Completion]:
    return [
        Completion(label, text, "" if text.strip('"').lower() == label.lower() else text)
        for label, text in field_options
    ]


def _list_candidates(cursor: CursorContext, data: Dataset, token_kind: str) -> list[Completion]:
    call, preceding_tokens = cursor.innermost_call, cursor.calls[-1].arguments[-1]
    if compared := _find_compared_column(cursor):
        return _complete_options(build_text_options(list_categories(compared, data)))
    parameter = call.parameter
    settings = (
        _complete_keywords(call) if not preceding_tokens and call is cursor.calls[-1] and token_kind != "text" else []
    )
    if call.definition and (parameter is None or parameter.kind != "series"):
        arguments = {name: _join_unquoted(available) for name, available in call.assign_arguments().items()}
        has_options = (
            parameter and parameter.kind not in ("wholes", "number") and not (parameter.is_keyword_only and settings)
        )
        return settings + (
            _complete_options(list_parameter_options(parameter, data, arguments)) if parameter and has_options else []
        )
    columns = [
        Completion(column, quote_name(column), "Column" if dtype.kind == "f" else "Categories")
        for column, dtype in data.frame.dtypes.items()
    ]
    if cursor.is_after_tilde and not get_definition(cursor.family or DEFAULT_FAMILY).accepts_terms:
        columns = []
    if token_kind in ("name", "text", "number"):
        return columns
    if not cursor.is_after_tilde:
        definitions = [
            *(get_model_entries().values() if cursor.family is None else ()),
            *(term for term in load_terms().values() if term.build_transform),
        ]
    else:
        is_nested = call.definition is not None and call.definition.group != "model"
        available = (load_terms() if is_nested else get_family_functions(cursor.family or DEFAULT_FAMILY)).values()
        definitions = sorted(available, key=lambda definition: definition.group in ("function", "statistic"))
    return columns + [_complete_function(definition) for definition in definitions]


def _complete_keywords(call: OpenCall) -> list[Completion]:
    used = list(call.assign_arguments())[:-1]
    parameters = call.definition.parameters if call.definition else ()
    return [
        Completion(f"{parameter.name} =", f"{parameter.name} = ", parameter.label)
        for parameter in parameters
        if parameter.kind != "series" and parameter.name not in used
    ]


def _find_compared_column(cursor: CursorContext) -> str | None:
    """Return the column on the left if the cursor follows == or is in the list after %in%."""
    preceding_tokens = cursor.calls[-1].arguments[-1]
    if cursor.calls[-1].name == "c":
        preceding_tokens = cursor.calls[-2].arguments[-1][:-1]
    is_comparison = (
        len(preceding_tokens) > 1
        and preceding_tokens[-1].text in ("==", "!=", "%in%")
        and preceding_tokens[-2].kind in ("word", "name")
    )
    return _join_unquoted(preceding_tokens[-2:-1]) if is_comparison else None


def get_help_text(text: str, position: int) -> str | None:
    """Return one line about the function at the cursor, or the enclosing call."""
    token = next(
        (
            token_item
            for token_item in tokenize_spec(text)
            if token_item.start <= position <= token_item.end and token_item.kind == "call"
        ),
        None,
    )
    if token and (definition := get_cursor_context(text, token.start).resolve_function(token.text)):
        return _format_help(definition)
    cursor = get_cursor_context(text, position)
    previous_token = next((token_item for token_item in reversed(list(tokenize_spec(text[:position])))), None)
    if (
        previous_token
        and previous_token.text == ")"
        and previous_token.end == position
        and len(cursor.calls) + cursor.is_after_tilde > 1
    ):
        cursor = get_cursor_context(text, position - 1)
    call = cursor.innermost_call
    if call.definition is None or (
        call.definition.group == "model" and cursor.is_after_tilde and len(call.arguments) == 1
    ):
        return "Join predictors with +. Ctrl+Space lists the columns and terms." if call.definition else None
    return _format_help(call.definition)


def _format_help(definition: TermDefinition) -> str:
    return f"{definition.example if definition.group == 'model' else definition.signature}: {definition.summary}"
