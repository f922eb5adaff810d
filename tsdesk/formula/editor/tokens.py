"""Tokenization of a possibly incomplete spec, and the calls that enclose the cursor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tsdesk.formula.arguments import find_definition
from tsdesk.formula.definitions import Parameter, TermDefinition
from tsdesk.formula.grammar import NUMBER, QUOTED_NAME, STRING, WORD, normalize_punctuation
from tsdesk.formula.model_definitions import DEFAULT_FAMILY, get_family_functions, get_model_entries
from tsdesk.formula.name_matching import match_name
from tsdesk.formula.term_registry import load_terms

# A quotation that is still open runs to the end.
_TOKEN = re.compile(
    rf"""(?P<text>{STRING}|["'“„‘][\s\S]*)|(?P<name>{QUOTED_NAME}|`[\s\S]*)|(?P<number>{NUMBER})"""
    rf"|(?P<call>{WORD}(?=\s*\())|(?P<setting>{WORD}(?=\s*=(?!=)))|(?P<word>{WORD})|(?P<sign>%in%|[=!<>]=|\S)"
)


class Token(NamedTuple):
    """`kind` is text, name (between backticks), number, call, setting, word or sign."""

    kind: str
    text: str
    start: int
    end: int


def tokenize_spec(text: str) -> Iterator[Token]:
    return (
        Token(token_match.lastgroup or "", token_match[0], *token_match.span())
        for token_match in _TOKEN.finditer(normalize_punctuation(text))
    )


@dataclass
class OpenCall:
    """A bracket that is open at the cursor, and the tokens of each argument so far."""

    name: str = ""
    definition: TermDefinition | None = None
    arguments: list[list[Token]] = field(default_factory=lambda: [[]])

    def assign_arguments(self) -> dict[str, list[Token]]:
        """Return the arguments' tokens by parameter name. The last item is the argument at the cursor."""
        parameters = self.definition.parameters if self.definition else ()
        names = [parameter.name for parameter in parameters]
        assigned: dict[str, list[Token]] = {}
        for argument in self.arguments:
            keyword = match_name(argument[0].text, names) if argument and argument[0].kind == "setting" else None
            name = keyword or next(
                (candidate.name for candidate in parameters if candidate.name not in assigned or candidate.is_variadic),
                "",
            )
            assigned.pop(name, None)
            assigned[name] = argument[2:] if keyword else argument
        return assigned

    @property
    def parameter(self) -> Parameter | None:
        name = list(self.assign_arguments())[-1]
        return (
            next((parameter for parameter in self.definition.parameters if parameter.name == name), None)
            if self.definition
            else None
        )


class CursorContext(NamedTuple):
    """`calls` are the open calls, outermost first, after a root item for the whole text."""

    calls: list[OpenCall]
    family: str | None
    is_after_tilde: bool

    def resolve_function(self, name: str) -> TermDefinition | None:
        if self.family is None and name not in load_terms() and (model := find_definition(name, get_model_entries())):
            return model
        return find_definition(name, get_family_functions(self.family or DEFAULT_FAMILY)) or find_definition(
            name, load_terms()
        )

    @property
    def innermost_call(self) -> OpenCall:
        """The innermost call that has a definition, which skips c(...) and plain brackets."""
        return next((call for call in reversed(self.calls) if call.definition), self.calls[0])


def get_cursor_context(text: str, position: int) -> CursorContext:
    """Return the context just before `position`."""
    calls, previous = [OpenCall()], None
    for token in tokenize_spec(text[:position]):
        if token.text == "(":
            name = previous.text if previous and previous.kind == "call" else ""
            calls.append(OpenCall(name, _build_cursor_context(calls).resolve_function(name) if name else None))
        elif token.text == ")" and len(calls) > 1:
            calls.pop()
            calls[-1].arguments[-1].append(token)
        elif token.text == ",":
            calls[-1].arguments.append([])
        else:
            calls[-1].arguments[-1].append(token)
        previous = token
        # Deeper than the grammar allows: no help is possible, and looking further would be slow.
        if len(calls) > 60:
            break
    return _build_cursor_context(calls)


def _build_cursor_context(calls: list[OpenCall]) -> CursorContext:
    model = next((call for call in calls if call.definition and call.definition.group == "model"), calls[0])
    is_after_tilde = any(token.text == "~" for token in model.arguments[0][:50])
    return CursorContext(
        calls, model.definition.name if model.definition else DEFAULT_FAMILY if is_after_tilde else None, is_after_tilde
    )
