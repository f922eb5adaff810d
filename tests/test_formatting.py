import math

import pytest

from tsdesk.formatting import format_fixed, format_list, format_number, format_p_value, format_percent


@pytest.mark.parametrize(
    ("value", "text"),
    [(1234567.89, "1,234,568"), (0.012345, "0.01235"), (2.5, "2.5"), (100, "100"), (3e-9, "3e-09"), (math.nan, "")],
)
def test_format_number_keeps_four_significant_digits(value, text):
    assert format_number(value) == text


def test_format_fixed_handles_negative_zero_and_extreme_values():
    assert [format_fixed(-0.001, 2), format_fixed(1.23456e200, 2), format_fixed(math.inf, 2)] == [
        "0.00",
        "1.235e+200",
        "",
    ]


def test_p_values_percentages_and_lists_are_formatted():
    assert [format_p_value(0.0004), format_p_value(0.0321), format_percent(0.125)] == ["< 0.001", "0.032", "12.5%"]
    assert [format_list("a"), format_list("abc"), format_list("abcd", max_count=2)] == [
        "a",
        "a, b and c",
        "a, b and 2 more",
    ]
