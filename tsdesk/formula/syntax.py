"""The syntax tree of a spec. `str()` of a node is its canonical text; equality ignores positions."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tsdesk.errors import SpecError

# Every character that is not ASCII punctuation, a space or a look-alike of either, so that any script can be typed.
WORD_CHARACTER = r"(?:[A-Za-z0-9_.]|[^\x00-\x7f\s“”„‘’´−–—×÷≥≤≠˜∼～（），＋＝\u200b\ufeff])"
_PLAIN_NAME = re.compile(rf"(?![\d.]){WORD_CHARACTER}+")

# Larger values could not be squared.
MAX_MAGNITUDE = 1e150

# The function that marks its argument as arithmetic, not formula syntax.
IDENTITY = "I"
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
CONDITIONS = (*COMPARISONS, "%in%", "&", "|")
# R's operator precedence, lowest first.
_PRECEDENCE = {
    "=": 1,
    "~": 2,
    "|": 3,
    "&": 4,
    **dict.fromkeys(COMPARISONS, 6),
    "*": 8,
    "/": 8,
    "%in%": 9,
    "%%": 9,
    ":": 10,
}
_NOT, _SUM, _MINUS, _POWER, _ATOM = 5, 7, 11, 12, 13


class FixableSpecError(SpecError):
    """A SpecError that is fixed by substituting `replacement` for its span."""

    def __init__(self, message: str, start: int, end: int, replacement: str) -> None:
        super().__init__(message, start, end)
        self.args = (*self.args, replacement)
        self.replacement = replacement


@dataclass(frozen=True)
class Node:
    span: tuple[int, int] = field(default=(0, 0), compare=False, repr=False, kw_only=True)
    is_bracketed: bool = field(default=False, compare=False, repr=False, kw_only=True)

    @property
    def precedence(self) -> int:
        return _ATOM

    @property
    def children(self) -> tuple[Node, ...]:
        return ()

    def replace_children(self, children: tuple[Node, ...]) -> Node:
        return self

    def map_children(self, function: Callable[[Node], Node]) -> Node:
        """Return this node with `function` applied to each child."""
        return self.replace_children(tuple(function(child) for child in self.children))

    def walk(self) -> Iterator[Node]:
        """Yield this node and its descendants in preorder."""
        stack: list[Node] = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def build_error(self, message: str, replacement: str | None = None) -> SpecError:
        if replacement is None:
            return SpecError(message, *self.span)
        return FixableSpecError(message, *self.span, replacement)

    def build_spelling_error(self, problem: str, suggestion: str | None, fallback_advice: str) -> SpecError:
        """Return an error that offers `suggestion` as a fix, or gives `fallback_advice` if it is None."""
        return self.build_error(
            f"{problem} {fallback_advice if suggestion is None else f'Did you mean {suggestion}?'}", suggestion
        )

    def format_operand(self, min_precedence: int) -> str:
        """Return the text, in brackets if its precedence is below `min_precedence`."""
        return str(self) if self.precedence >= min_precedence else f"({self})"


@dataclass(frozen=True)
class Number(Node):
    value: float

    @property
    def precedence(self) -> int:
        return _MINUS if self.value < 0 else _ATOM

    def __str__(self) -> str:
        return format_number_literal(self.value)


@dataclass(frozen=True)
class Text(Node):
    value: str

    def __str__(self) -> str:
        return _add_quotes(self.value, '"')


@dataclass(frozen=True)
class Logical(Node):
    value: bool

    def __str__(self) -> str:
        return "TRUE" if self.value else "FALSE"


@dataclass(frozen=True)
class Name(Node):
    """A column of the data."""

    name: str

    def __str__(self) -> str:
        return quote_name(self.name)


@dataclass(frozen=True)
class Unary(Node):
    operator: str
    operand: Node

    @property
    def precedence(self) -> int:
        return _NOT if self.operator == "!" else _MINUS

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)

    def replace_children(self, children: tuple[Node, ...]) -> Node:
        return replace(self, operand=children[0])

    def __str__(self) -> str:
        return self.operator + self.operand.format_operand(_MINUS)


@dataclass(frozen=True)
class Binary(Node):
    operator: str
    left: Node
    right: Node

    @property
    def precedence(self) -> int:
        return _PRECEDENCE.get(self.operator, _POWER)

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.left, self.right)

    def replace_children(self, children: tuple[Node, ...]) -> Node:
        return replace(self, left=children[0], right=children[1])

    def __str__(self) -> str:
        is_left_associative = self.operator != "^" and self.operator not in COMPARISONS
        sign = self.operator if self.operator in ("^", ":", "/") else f" {self.operator} "
        return (
            self.left.format_operand(self.precedence + (not is_left_associative))
            + sign
            + self.right.format_operand(self.precedence + 1)
        )


@dataclass(frozen=True)
class Sum(Node):
    """Operands joined by + and -. It is flat, so that a long formula is not a deep tree. The first sign is +."""

    operands: tuple[Node, ...]
    signs: tuple[str, ...]

    @property
    def precedence(self) -> int:
        return _SUM

    @property
    def children(self) -> tuple[Node, ...]:
        return self.operands

    def replace_children(self, children: tuple[Node, ...]) -> Node:
        return replace(self, operands=children)

    def __str__(self) -> str:
        pairs = zip(self.signs, self.operands, strict=True)
        return "".join(f" {sign} {operand.format_operand(_SUM + 1)}" for sign, operand in pairs)[3:]


@dataclass(frozen=True)
class Argument:
    """An argument of a call. With `is_keyword`, its text includes the parameter's name."""

    name: str
    value: Node
    is_keyword: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return f"{self.name} = {self.value}" if self.is_keyword else str(self.value)


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Argument, ...] = ()
    name_span: tuple[int, int] = field(default=(0, 0), compare=False, repr=False, kw_only=True)

    @property
    def function_name_node(self) -> Name:
        """The function's name with its span, for errors."""
        return Name(self.function, span=self.name_span)

    @property
    def children(self) -> tuple[Node, ...]:
        return tuple(argument.value for argument in self.arguments)

    def replace_children(self, children: tuple[Node, ...]) -> Node:
        pairs = zip(self.arguments, children, strict=True)
        return replace(self, arguments=tuple(Argument(old.name, new, old.is_keyword) for old, new in pairs))

    def get_argument(self, name: str) -> Node | None:
        return next((argument.value for argument in self.arguments if argument.name == name), None)

    def locate_argument(self, name: str) -> Node:
        """Return the node to report an error at: the argument, or the call if it is omitted."""
        return self.get_argument(name) or self

    def get_value(self, name: str, default: Any = None) -> Any:
        """Return the literal value of an argument: a number, text, logical or tuple of those."""
        node = self.get_argument(name)
        return default if node is None else evaluate_literal(node)

    def get_values(self, name: str, default: tuple[Any, ...] = ()) -> tuple[Any, ...]:
        """Return the literal value of an argument as a tuple."""
        value = self.get_value(name, default)
        return value if isinstance(value, tuple) else (value,)

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(str, self.arguments))})"


def format_number_literal(value: float) -> str:
    return str(int(value)) if value == int(value) and abs(value) < 1e15 else repr(float(value))


def _add_quotes(text: str, quote_character: str) -> str:
    return (
        quote_character + text.replace("\\", "\\\\").replace(quote_character, "\\" + quote_character) + quote_character
    )


def quote_name(column: str) -> str:
    """Return a column's name as spec text, between backticks if needed."""
    is_plain = _PLAIN_NAME.fullmatch(column) and column.upper() not in ("TRUE", "FALSE")
    return column if is_plain else _add_quotes(column, "`")


def format_term(node: Node) -> str:
    """Return the text of `node` as an operand of +."""
    is_standalone = node.precedence > _SUM and not is_condition(node)
    return str(node) if is_standalone else f"({node})"


def is_condition(node: Node) -> bool:
    return isinstance(node, Binary | Unary) and node.operator in (*CONDITIONS, "!")


def is_identity(node: Node) -> bool:
    return isinstance(node, Call) and node.function == IDENTITY


def strip_identity(node: Node) -> Node:
    return strip_identity(node.children[0]) if is_identity(node) else node


def wrap_in_identity(node: Node, span: tuple[int, int] = (0, 0)) -> Call:
    return Call(IDENTITY, (Argument("x", node),), span=span)


def format_plain(node: Node) -> str:
    """Return the text of `node`, without backticks if it is a column."""
    return node.name if isinstance(node, Name) else str(node)


def find_names(node: Node) -> list[Name]:
    return [inner for inner in node.walk() if isinstance(inner, Name)]


def evaluate_constant(node: Node) -> float | None:
    """Evaluate arithmetic on numbers, such as 365.25/7. Return None for any other node."""
    if isinstance(node, Number):
        return node.value
    if not isinstance(node, Sum) and getattr(node, "operator", "") not in ("-", "*", "/", "^"):
        return None
    values = [value for child in node.children if (value := evaluate_constant(child)) is not None]
    if len(values) < len(node.children):
        return None
    try:
        result = _evaluate_arithmetic(node, values)
    except ArithmeticError:
        result = float("inf")
    if isinstance(result, complex) or not abs(result) < float("inf"):
        raise node.build_error(f"{node} cannot be worked out.")
    return result


def _evaluate_arithmetic(node: Node, values: list[float]) -> float | complex:
    if isinstance(node, Sum):
        return sum(value if sign == "+" else -value for sign, value in zip(node.signs, values, strict=True))
    if not isinstance(node, Binary):
        return -values[0]
    left, right = values
    return left * right if node.operator == "*" else left / right if node.operator == "/" else left**right


def evaluate_literal(node: Node) -> Any:
    """Return the value of a validated argument. Integral numbers are ints; c(...) and ranges are tuples."""
    if isinstance(node, Text | Logical):
        return node.value
    if isinstance(node, Call):
        return tuple(evaluate_literal(child) for child in node.children)
    if isinstance(node, Binary) and node.operator == ":":
        return tuple(range(evaluate_literal(node.left), evaluate_literal(node.right) + 1))
    value = evaluate_constant(node)
    return int(value) if value is not None and value == int(value) and abs(value) < 1e15 else value


def build_literal_node(value: Any) -> Node:
    """Return the shortest node that `evaluate_literal` maps to `value`."""
    if isinstance(value, Node):
        return value
    if isinstance(value, bool):
        return Logical(value)
    if isinstance(value, str):
        return Text(value)
    if not isinstance(value, tuple | list):
        return Number(float(value))
    if len(value) == 1:
        return build_literal_node(value[0])
    if all(type(item) is int for item in value) and list(value) == [value[0] + step for step in range(len(value))]:
        return Binary(":", build_literal_node(value[0]), build_literal_node(value[-1]))
    return Call("c", tuple(Argument("", build_literal_node(item)) for item in value))
