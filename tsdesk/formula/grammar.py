"""The parser from text to a syntax tree. It follows R's expression grammar and accepts typographic punctuation."""

import re
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from tsdesk.errors import SpecError
from tsdesk.formula.syntax import (
    MAX_MAGNITUDE,
    WORD_CHARACTER,
    Argument,
    Binary,
    Call,
    Logical,
    Name,
    Node,
    Number,
    Sum,
    Text,
    Unary,
)

if TYPE_CHECKING:
    from lark import Lark, Token

MAX_LENGTH = 20_000
MAX_NESTING = 50

NUMBER = rf"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?(?!{WORD_CHARACTER})"
WORD = f"{WORD_CHARACTER}+"
STRING = r""""(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[\s\S])*'|["“”„][^“”"]*[“”"]|['‘’][^‘’']*[‘’']"""
QUOTED_NAME = r"`(?:[^`\\]|\\[\s\S])*`|´[^´]*´"

_HOMOGLYPHS = str.maketrans("−–—×÷˜∼～（），＋＝;\u200b\ufeff", "---*/~~~(),+=,  ")
# A quotation that is never closed runs to the end.
_OUTSIDE_QUOTES = re.compile(rf"""({STRING}|{QUOTED_NAME}|["'`“„‘´][\s\S]*)|;|[^\x00-\x7f]""")
_OPERATOR_ALIASES = {"<>": "!=", "≠": "!=", "≥": ">=", "≤": "<=", "**": "^", "&&": "&", "||": "|"}

_GRAMMAR = r"""
?start: named
?named: formula | formula EQUALS named -> binary
?formula: either | either TILDE either -> binary
?either: both | either OR both -> binary
?both: negation | both AND negation -> binary
?negation: comparison | NOT negation -> unary
?comparison: sum | sum COMPARE sum -> binary
?sum: product (SIGN product)*
?product: special | product TIMES special -> binary
?special: range | special SPECIAL range -> binary
?range: signed | range COLON signed -> binary
?signed: power | SIGN signed -> unary
?power: atom | atom POWER signed -> binary
?atom: name
    | STRING -> text
    | QUOTED_NAME -> quoted_name
    | OPEN named CLOSE -> bracket
    | name OPEN (named ("," named)* ","?)? CLOSE -> call
name: (WORD | NUMBER)+

OPEN: "("
CLOSE: ")"
EQUALS: "="
TILDE: "~"
NOT: "!"
COLON: ":"
OR: /\|\|?/
AND: /&&?/
SIGN: /[-+]/
TIMES: /[*\/]/
POWER.2: /\^|\*\*/
SPECIAL: /%in%|%%/i
COMPARE.2: /[=!<>]=|<>|[<>≥≤≠]/
PACKAGE.3: /(dplyr|fable|fabletools|tsibble|lubridate|stats|base)::/
%ignore PACKAGE
%ignore /\s+/
"""


def normalize_punctuation(text: str) -> str:
    """Replace homoglyphs of operators outside quotes. Every character keeps its position."""
    return _OUTSIDE_QUOTES.sub(lambda match: match[1] or match[0].translate(_HOMOGLYPHS), text)


def strip_quotes(token: str) -> str:
    return re.sub(r"""\\([\\"'`])""", r"\1", token[1:-1])


def _get_span(first: Token | Node, last: Token | Node) -> Any:
    return (
        first.span[0] if isinstance(first, Node) else first.start_pos,
        last.span[1] if isinstance(last, Node) else last.end_pos,
    )


class _NodeBuilder:
    """lark's callbacks, each named after its grammar rule."""

    def name(self, words: list[Token]) -> Node:
        text, span = " ".join(words), _get_span(words[0], words[-1])
        if len(words) == 1 and words[0].type == "NUMBER":
            value = float(text.removesuffix("L"))
            if value > MAX_MAGNITUDE:
                raise SpecError("This number is too large.", *span)
            return Number(value, span=span)
        if text.upper() in ("TRUE", "FALSE"):
            return Logical(text.upper() == "TRUE", span=span)
        return Name(text, span=span)

    def text(self, items: list[Token]) -> Node:
        return Text(strip_quotes(items[0]), span=_get_span(items[0], items[0]))

    def quoted_name(self, items: list[Token]) -> Node:
        return Name(strip_quotes(items[0]), span=_get_span(items[0], items[0]))

    def bracket(self, items: list[Any]) -> Node:
        inner: Node = items[1]
        return replace(inner, span=_get_span(items[0], items[2]), is_bracketed=True)

    def call(self, items: list[Any]) -> Node:
        head = items[0]
        if not isinstance(head, Name):
            raise SpecError("Something is missing before this bracket, perhaps + or *.", *_get_span(head, items[1]))
        arguments = tuple(Argument("", value) for value in items[2:-1])
        return Call(head.name, arguments, span=_get_span(head, items[-1]), name_span=head.span)

    def unary(self, items: list[Any]) -> Node:
        operand: Node = items[1]
        if items[0] == "-" and isinstance(operand, Number):
            return Number(-operand.value, span=_get_span(*items))
        return operand if items[0] == "+" else Unary(str(items[0]), operand, span=_get_span(*items))

    def binary(self, items: list[Any]) -> Node:
        left, sign, right = items
        return Binary(_OPERATOR_ALIASES.get(sign, sign.lower()), left, right, span=_get_span(left, right))

    def sum(self, items: list[Any]) -> Node:
        return Sum(tuple(items[::2]), ("+", *map(str, items[1::2])), span=_get_span(items[0], items[-1]))


@cache
def _build_parser() -> Lark:
    # Imported on first use, to keep start-up fast.
    from lark import Lark

    terminals = {"NUMBER.2": NUMBER, "WORD": WORD, "STRING": STRING, "QUOTED_NAME": QUOTED_NAME}
    lines = "".join(f"{name}: /{pattern}/\n" for name, pattern in terminals.items())
    return Lark(_GRAMMAR + lines, parser="lalr", lexer="basic", transformer=_NodeBuilder())


def parse_tree(text: str) -> Node:
    """Parse any expression, without semantic validation."""
    from lark import UnexpectedCharacters, UnexpectedToken

    if len(text) > MAX_LENGTH:
        raise SpecError(f"A spec can be at most {MAX_LENGTH:,} characters long.", MAX_LENGTH, len(text))
    normalized_text = normalize_punctuation(text)
    try:
        tree: Any = _build_parser().parse(normalized_text)
    except UnexpectedCharacters as error:
        raise _build_character_error(normalized_text, error.pos_in_stream or 0) from None
    except UnexpectedToken as error:
        raise _build_token_error(normalized_text, error.token) from None
    _validate_nesting(tree)
    return tree


def _validate_nesting(tree: Node) -> None:
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in node.children]
        if not level:
            return
    raise level[0].build_error(f"This is nested more than {MAX_NESTING} levels deep. Simplify it.")


def _build_character_error(text: str, position: int) -> SpecError:
    character = text[position]
    if character in "\"'`“”„‘’´":
        return SpecError(f"This quotation mark ({character}) is never closed.", position, len(text))
    if character in "[]{}":
        return SpecError(f"Use round brackets instead of {character}.", position, position + 1)
    label = character if character.isprintable() else "This invisible character"
    advice = "If it is part of a column's name, put the name between backticks: `Price ($)`."
    return SpecError(f"{label} has no meaning in a spec. {advice}", position, position + 1)


def _build_token_error(text: str, token: Token) -> SpecError:
    start, end = _get_span(token, token)
    prefix = re.sub(f"{STRING}|{QUOTED_NAME}", lambda match: "x" * len(match[0]), text)
    prefix = (prefix if token.type == "$END" else prefix[:start]).rstrip()
    if not prefix and token.type == "$END":
        return SpecError("The spec is empty. Write a model such as TSLM(Sales ~ trend() + season()).", 0, len(text))
    if token.type == "TILDE":
        return SpecError("A model has one ~, with the column to forecast on its left.", start, end)
    open_positions = _find_open_brackets(prefix)
    if token.type == "CLOSE" and not open_positions:
        return SpecError("This bracket was never opened.", start, end)
    if token.type == "NOT":
        return SpecError("Put this condition in brackets, such as (!Holiday).", start, end)
    if prefix and prefix[-1] in "+-*/^:~=<>&|!%":
        return SpecError(f"Something is missing after {prefix[-1]}.", len(prefix) - 1, len(prefix))
    if token.type == "$END":
        position = open_positions[-1] if open_positions else len(prefix) - 1
        return SpecError("This bracket is never closed. Add a ) where it should end.", position, position + 1)
    advice = {
        "COMMA": "A comma does not belong here. Join terms with +, and write decimals with a point.",
        "COMPARE": "Join two comparisons with &, such as (x > 1 & x < 5).",
    }
    if token.type in ("WORD", "NUMBER", "STRING", "QUOTED_NAME", "OPEN"):
        return SpecError("A + or a comma is missing before this.", start, end)
    return SpecError(advice.get(token.type, f"Something is missing before {token}."), start, end)


def _find_open_brackets(text: str) -> list[int]:
    positions = []
    for match in re.finditer(r"[()]", text):
        if match[0] == "(":
            positions.append(match.start())
        elif positions:
            positions.pop()
    return positions
