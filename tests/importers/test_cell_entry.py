"""Values, formulas and relative changes typed into a numeric cell."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsdesk.data.cell_entry import RelativeChange, parse_cell_entry, parse_number_entry
from tsdesk.data.unit_types import UNIT_LABELS
from tsdesk.data.units import format_value_for_editing
from tsdesk.errors import Error


def enter_text(text, current_value, unit="number", decimal_mark="."):
    entry = parse_cell_entry(text, unit, decimal_mark)
    return entry.apply_to(current_value) if isinstance(entry, RelativeChange) else entry


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[(text, 26.3655) for text in ("+5%", " + 5 % ", "+=5%", "*1.05", "*=105%", "=25.11*1.05", "=25.11×(1+5%)")],
        *[(text, 23.8545) for text in ("-5%", "−5%", "-=5%")],
        ("-5", -5),
        ("+5", 5),
        ("+=5", 30.11),
        ("-=5", 20.11),
        ("/2", 12.555),
        ("=$1,200/12", 100),
        ("=2k-1e-1", 1999.9),
        ("=-2^2", -4),
        ("=2^3^2", 512),
        ("=0.1+0.2", 0.3),
    ],
)
def test_number_column_entry_is_evaluated(text, expected):
    assert enter_text(text, 25.11) == expected


@pytest.mark.parametrize(("unit", "scale"), [("percent", 1), ("fraction", 0.01)])
@pytest.mark.parametrize(
    ("text", "expected"),
    [("5%", 5), ("-5%", -5), ("+=5%", 15), ("-=2%", 8), ("*1.05", 10.5), ("*(1+5%)", 10.5), ("=10%+2%", 12)],
)
def test_percentage_column_entry_uses_column_scale(unit, scale, text, expected):
    assert enter_text(text, 10 * scale, unit) == pytest.approx(expected * scale)


def test_plus_percentage_in_a_percentage_column_is_ambiguous():
    with pytest.raises(Error, match=r"\+=5%"):
        enter_text("+5%", 10, "percent")


@pytest.mark.parametrize(("text", "expected"), [("+10%", 2.2), ("+=0:30", 2.5), ("=1:30*2", 3), ("1:15", 1.25)])
def test_duration_column_entry_is_converted_to_hours(text, expected):
    assert enter_text(text, 2, "hours") == expected


@pytest.mark.parametrize(("text", "expected"), [("=25,11*1,05", 26.3655), ("+2,5%", 205), ("=1.000/8", 125)])
def test_entry_accepts_decimal_comma(text, expected):
    assert enter_text(text, 200, decimal_mark=",") == expected


@pytest.mark.parametrize(
    "text",
    [
        *["=", "=1+", "=(1", "=1)", "=2**3", "=1 2", "=A1*2", "=abs(1)", "=__import__('os')", "2+2", "*", "+=", "=5%%"],
        *["=1/0", "/0", "=9^9^9", "=(-8)^0.5", "=0^-1", "=1e308*10", "*1e308"],
        "=" + "(" * 40 + "1" + ")" * 40,
        "=" + "-" * 400 + "1",
        "=" + "1+" * 300 + "1",
    ],
)
def test_invalid_entry_raises_a_user_error(text):
    with pytest.raises(Error):
        enter_text(text, 25.11)


def combine_expressions(left, symbol, right):
    """Expressions are (text, exact value, precedence). Only the necessary parentheses are written."""
    symbol = "*" if symbol == "/" and right[1] == 0 else symbol
    precedence = 1 if symbol in "+-" else 2
    left_text = left[0] if left[2] >= precedence else f"({left[0]})"
    right_text = right[0] if right[2] > precedence else f"({right[0]})"
    operations = {"+": Fraction.__add__, "-": Fraction.__sub__, "*": Fraction.__mul__, "/": Fraction.__truediv__}
    return left_text + symbol + right_text, operations[symbol](left[1], right[1]), precedence


EXPRESSIONS = st.recursive(
    st.integers(-400, 400).map(lambda quarters: (f"{quarters / 4:.2f}", Fraction(quarters, 4), 3)),
    lambda operands: st.builds(combine_expressions, operands, st.sampled_from("+-*/"), operands),
    max_leaves=6,
)


@given(EXPRESSIONS, st.sampled_from(".,"))
def test_formula_equals_exact_arithmetic(expression, decimal_mark):
    text, expected, _ = expression
    result = parse_number_entry(f"={text}".replace(".", decimal_mark), "number", decimal_mark)
    assert result == pytest.approx(float(expected), rel=1e-9, abs=1e-9)


@given(
    st.sampled_from(["", "=", "+=", "*"]),
    st.text("019.,+-*/^()%=:e k$\0", max_size=14),
    st.sampled_from(list(UNIT_LABELS)),
)
def test_any_text_gives_a_finite_number_or_a_user_error(prefix, text, unit):
    try:
        result = enter_text(prefix + text, 25.11, unit)
    except Error:
        return
    assert math.isfinite(result)


@given(st.integers(-(10**7), 10**7), st.sampled_from(list(UNIT_LABELS)), st.sampled_from(".,"))
def test_editor_text_is_parsed_as_the_same_value(thousandths, unit, decimal_mark):
    value = thousandths / 1000
    assert parse_cell_entry(format_value_for_editing(value, unit, decimal_mark), unit, decimal_mark) == pytest.approx(
        value
    )
