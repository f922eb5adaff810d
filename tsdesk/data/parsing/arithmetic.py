"""Arithmetic typed into a cell, such as 25.11*(1+5%). It has numbers and operators only: no names and no calls."""

import math
import operator
import re
from collections import deque
from collections.abc import Callable

from tsdesk.data.parsing.keywords import quote_text
from tsdesk.errors import Error

MAX_EXPRESSION_LENGTH = 500
MAX_NESTING_DEPTH = 32

_OPERATOR_ALIASES = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "％": "%"})
# The sign of an exponent, as in 1e-3, belongs to its number.
_SEPARATOR = re.compile(r"([*/^()%]|(?<!\d[eE])[-+])")
_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
}


def evaluate_expression(text: str, parse_operand: Callable[[str], float]) -> float:
    """Evaluate + - * / ^, parentheses and a postfix % (hundredths), or raise `Error`.

    `parse_operand` converts the text between operators to a number, and raises `Error` for anything else.
    """
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise Error(f"The formula has {len(text):,} characters; the maximum is {MAX_EXPRESSION_LENGTH}.")
    try:
        return _ExpressionParser(text, parse_operand).parse_expression()
    except ZeroDivisionError:
        raise Error(f"{quote_text(text)} divides by zero.") from None
    except OverflowError, ValueError:
        raise Error(f"{quote_text(text)} has no finite real value.") from None


class _ExpressionParser:
    """A recursive descent parser that evaluates as it parses. Precedence is that of specs: -2^2 is -4."""

    def __init__(self, text: str, parse_operand: Callable[[str], float]) -> None:
        self._text, self._parse_operand = text, parse_operand
        self._tokens = deque(filter(None, map(str.strip, _SEPARATOR.split(text.translate(_OPERATOR_ALIASES)))))

    def parse_expression(self) -> float:
        value = self._parse_sum(0)
        if self._tokens:
            raise self._build_syntax_error("an operator")
        return value

    def _accept_token(self, *symbols: str) -> str:
        return self._tokens.popleft() if self._tokens and self._tokens[0] in symbols else ""

    def _parse_sum(self, depth: int) -> float:
        value = self._parse_product(depth)
        while symbol := self._accept_token("+", "-"):
            value = _apply_operation(symbol, value, self._parse_product(depth))
        return value

    def _parse_product(self, depth: int) -> float:
        value = self._parse_factor(depth)
        while symbol := self._accept_token("*", "/"):
            value = _apply_operation(symbol, value, self._parse_factor(depth))
        return value

    def _parse_factor(self, depth: int) -> float:
        if depth > MAX_NESTING_DEPTH:
            raise Error(f"The formula is nested more than {MAX_NESTING_DEPTH} levels deep.")
        if sign := self._accept_token("+", "-"):
            return _apply_operation(sign, 0.0, self._parse_factor(depth + 1))
        value = self._parse_primary(depth)
        if self._accept_token("%"):
            value /= 100
        return _apply_operation("^", value, self._parse_factor(depth + 1)) if self._accept_token("^") else value

    def _parse_primary(self, depth: int) -> float:
        if self._accept_token("("):
            value = self._parse_sum(depth + 1)
            if not self._accept_token(")"):
                raise self._build_syntax_error('")"')
            return value
        if not self._tokens or _SEPARATOR.fullmatch(self._tokens[0]):
            raise self._build_syntax_error("a number")
        try:
            value = self._parse_operand(self._tokens[0])
        except Error:
            raise self._build_syntax_error("a number") from None
        self._tokens.popleft()
        return value

    def _build_syntax_error(self, expected: str) -> Error:
        position = f"in place of {quote_text(self._tokens[0])}" if self._tokens else "at its end"
        return Error(
            f"The formula {quote_text(self._text)} needs {expected} {position}. Use numbers, + - * / ^ % and "
            f"parentheses."
        )


def _apply_operation(symbol: str, left: float, right: float) -> float:
    if not math.isfinite(result := _OPERATIONS[symbol](left, right)):
        raise OverflowError
    return result
