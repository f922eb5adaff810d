"""Text typed into a numeric cell or field: a value, a formula, or a change to the current value."""

import math
import re
from dataclasses import dataclass

from numpy.typing import ArrayLike

from tsdesk.data.import_options import DecimalMark
from tsdesk.data.parsing.arithmetic import evaluate_expression
from tsdesk.data.parsing.keywords import quote_text
from tsdesk.data.unit_types import PERCENT_UNITS, Unit
from tsdesk.data.units import parse_value
from tsdesk.errors import Error

_ALIASES = str.maketrans({"−": "-", "–": "-", "％": "%", "×": "*", "÷": "/", "＝": "=", "＋": "+"})
_CHANGE = re.compile(r"([-+*/](?==)|[*/])=?(.*)", re.DOTALL)
_SIGNED_PERCENTAGE = re.compile(r"([-+])([^-+*/^()%]+%)")


@dataclass(frozen=True)
class RelativeChange:
    """The new value is the current one times `factor`, plus `offset`."""

    factor: float = 1.0
    offset: float = 0.0

    def apply_to(self, value: float) -> float:
        if not math.isfinite(result := _round_result(value * self.factor + self.offset)):
            raise Error("The result is too large to store.")
        return result


def parse_number_entry(text: str, unit: Unit, decimal_mark: DecimalMark, history: ArrayLike = ()) -> float:
    """Parse a value, or a formula that starts with "=", into the stored scale of `unit`."""
    text = text.translate(_ALIASES).strip()
    if text.startswith("="):
        return _evaluate_amount(text[1:], unit, decimal_mark)
    return parse_value(text, unit, decimal_mark, history)


def parse_cell_entry(
    text: str, unit: Unit, decimal_mark: DecimalMark, history: ArrayLike = ()
) -> float | RelativeChange:
    """As `parse_number_entry`, but +=2, -=2, *1.05, /2, +5% and -5% are changes to the cell's current value.

    In a percentage column, -5% is a value, +=5% adds percentage points, and +5% is rejected as ambiguous.
    """
    text = text.translate(_ALIASES).strip()
    match = _CHANGE.fullmatch(text)
    if signed := _SIGNED_PERCENTAGE.fullmatch(text):
        if unit not in PERCENT_UNITS:
            match = signed
        elif signed[1] == "+" and not match:
            amount = signed[2].strip()
            raise Error(
                f"{quote_text(text)} is ambiguous in a percentage column. Type {amount} to set the value, "
                f"+={amount} to add percentage points, or *(1+{amount}) to scale it."
            )
    if match is None:
        return parse_number_entry(text, unit, decimal_mark, history)
    return _parse_change(match[1], match[2].removeprefix("=").strip(), unit, decimal_mark)


def _parse_change(symbol: str, operand: str, unit: Unit, decimal_mark: DecimalMark) -> RelativeChange:
    if symbol in "*/":
        factor = _evaluate_amount(operand, "number", decimal_mark)
        if symbol == "/" and factor == 0:
            raise Error(f"{quote_text(symbol + operand)} divides by zero.")
        return RelativeChange(factor if symbol == "*" else 1 / factor)
    amount = _evaluate_amount(operand, unit, decimal_mark) * (-1 if symbol == "-" else 1)
    is_proportional = unit not in PERCENT_UNITS and operand.endswith("%") and not re.search("[*/]", operand)
    return RelativeChange(1 + amount) if is_proportional else RelativeChange(offset=amount)


def _evaluate_amount(expression: str, unit: Unit, decimal_mark: DecimalMark) -> float:
    """Evaluate `expression` in the stored scale of `unit`. If it contains %, it is a fraction, as in a spreadsheet."""
    value = evaluate_expression(expression, lambda operand: parse_value(operand, unit, decimal_mark))
    return RelativeChange(100 if unit == "percent" and "%" in expression else 1).apply_to(value)


def _round_result(value: float) -> float:
    """Round to a spreadsheet's 15 significant digits, so that 0.1 + 0.2 is 0.3."""
    return float(f"{value:z.15g}")
