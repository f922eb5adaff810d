import numpy as np
import pytest
from babel.numbers import format_decimal
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tsdesk
from tsdesk.data.parsing.numbers import parse_typed_number
from tsdesk.errors import AmbiguousOptionError
from tsdesk.importers.formats.source_workbook import PastedText

NAN = np.nan


def read_column(*cells, separator="\t", **options):
    rows = [f'{2000 + index}{separator}"{cell}"{separator}1' for index, cell in enumerate(cells)]
    text = "\n".join([separator.join(["Year", "Sales", "Other"]), *rows])
    return tsdesk.read(PastedText(text), **options).frame["Sales"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.56", "12", "1,000,000"], [1234.56, 12, 1e6]),
        (["1.234,56", "1.234", "0,5"], [1234.56, 1234, 0.5]),
        (["1 234,5", "12\u202f345", "7"], [1234.5, 12345, 7]),
        (["1'234.5", "12’345", "7"], [1234.5, 12345, 7]),
        (["12,34,567", "1,00,000", "5"], [1234567, 100000, 5]),
        (["987", "1,234", "2,345"], [987, 1234, 2345]),
        (["0,123", "1,234", "2,345"], [0.123, 1.234, 2.345]),
        (["$(1,200.00)", "$ -", "-$5.5", "$-6"], [-1200, 0, -5.5, -6]),
        (["1.234,50 €", "-3,00 €", "12,- €"], [1234.5, -3, 12]),
        (["CHF 12.50", "CHF 3", "CHF -4"], [12.5, 3, -4]),
        (["12.5-", "−3", "+4", "5 DR", "6 CR"], [-12.5, -3, 4, -5, 6]),
        (["1.5%", "-2 %", "(3.0%)"], [1.5, -2, -3]),
        (["830.20K", "1.03M", "2B", "900"], [830200, 1030000, 2e9, 900]),
        (["£1.2m", "£900k", "£1bn"], [1.2e6, 9e5, 1e9]),
        (["4.6 b", "5.1p", "5.2 (e)", "5.3*", "5.4 [note 1]", "5.5B", "5.6"], [4.6, 5.1, 5.2, 5.3, 5.4, 5.5, 5.6]),
        (["12 kg", "13kg", "14"], [12, 13, 14]),
        (["1.5E+03", "2e-2", "3"], [1500, 0.02, 3]),
        (["1,5E+03", "2,0e-2", "3"], [1500, 0.02, 3]),
        (["<1", "3", "１２"], [0.5, 3, 12]),
        (["1", ".", "..", ":", ": c", "NA", "null", "#DIV/0!", "-", "[x]", "closed", "inf", "2"], [1, *[NAN] * 11, 2]),
    ],
)
def test_number_formats_are_parsed(cells, values):
    np.testing.assert_array_equal(read_column(*cells), values)


def test_decimal_mark_is_inferred_from_other_columns(read_lines):
    frame = read_lines("Jahr;Menge;Preis", "2020;4.797;1,5", "2021;5.010;1,25").frame
    assert list(frame["Menge"]) == [4797, 5010]


@pytest.mark.parametrize("separator", ["\t", ";"])
def test_three_digits_after_a_point_are_ambiguous(separator):
    with pytest.raises(AmbiguousOptionError, match=r"point in 4\.797"):
        read_column("4.797", "5.010", separator=separator)


@pytest.mark.parametrize("invalid_text", ["about 12", "12-15", "1.2.3", "900 g"])
def test_unreadable_cell_error_reports_address(invalid_text):
    cells = ["10 kg", "11 kg", invalid_text, "13 kg"]
    with pytest.raises(AmbiguousOptionError, match=f'"{invalid_text}" in B4'):
        read_column(*cells)
    np.testing.assert_array_equal(read_column(*cells, unreadable="gap"), [10, 11, NAN, 13])


def test_text_columns_become_categories(read_lines):
    frame = read_lines(
        "Year,Sales,Promo,Open", "2020,1,yes,true", "2021,2,Yes ,FALSE", "2022,3,yes,True", "2023,3,NA,True"
    ).frame
    assert list(frame["Promo"].cat.categories) == ["yes"]
    assert list(frame["Open"]) == ["TRUE", "FALSE", "TRUE", "TRUE"]


def test_entered_numbers_are_parsed_or_rejected():
    assert [parse_typed_number("1,234", "."), parse_typed_number("1,234", ","), parse_typed_number("1.5", ",")] == [
        1234,
        1.234,
        1.5,
    ]
    for text in ("12 apples", "x", "1e999", "<5"):
        with pytest.raises(tsdesk.Error, match="not a number"):
            parse_typed_number(text, ".")


@settings(max_examples=80, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=2, max_size=8),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "sv_SE"]),
    st.sampled_from(["\t", ";", ","]),
)
def test_any_locale_gives_the_same_numbers(cents, locale, separator):
    if locale == "de_CH":
        # Babel 2.19 drops pairs of apostrophes, and writes one billion as 1000000'000.
        cells = [f"{amount / 100:,.2f}".replace(",", "'") for amount in cents]
    else:
        cells = [format_decimal(amount / 100, "#,##0.00", locale) for amount in cents]
    assert list(read_column(*cells, separator=separator)) == [amount / 100 for amount in cents]
