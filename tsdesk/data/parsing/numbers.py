"""Parsing of formatted numbers: digit grouping, either decimal mark, currencies, brackets, suffixes and flags."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.import_options import DecimalMark
from tsdesk.data.parsing.cells import NUMBER, PLAIN_NUMBER, PROSE, TEXT, CellFormat, Cells
from tsdesk.data.parsing.keywords import MISSING_WORDS, quote_text
from tsdesk.errors import Error

_CURRENCY_CODES = (
    "USD|EUR|GBP|JPY|CHF|AUD|CAD|NZD|CNY|RMB|INR|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|BRL|MXN|SGD|HKD|KRW|RUB|TRY|AED"
)
_CURRENCY = rf"(?:[A-Z]{{0,2}}[$£¥￥¢\u20a0-\u20c0]|{_CURRENCY_CODES}|[kK]r\.?|S?Fr\.|Rs\.?|Rp|RM|R(?= )|zł|Kč)"
_NUMBER = re.compile(
    rf"(?:'|=\")?(?P<before>(?:[-–+(<>≤≥~▲△ ]|{_CURRENCY})*)"
    r"(?P<digits>0(?:[0.,'’]| (?=000?))*|[.,]0+)(?P<exponent>[eE][-+]?0+)?"
    r"(?P<after>[^0]{0,20}?)(?: ?\[[^]]*\]| \(0\)| 0\))?\"?"
)
_GROUPED = r"(?:0*|0{{1,3}}(?:[{0}]000)+|00?(?:[{0}]00)+[{0}]000)(?:{1}0*)?"
_PATTERNS_BY_DECIMAL_MARK: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(_GROUPED.format(", '’", r"\.")),
    ",": re.compile(_GROUPED.format(". '’", ",")),
}
_FLAG = re.compile(r"\(?[a-z]{1,2}\)?|\(?[A-Z]\)?|bep|dep")
_SHORT_UNITS = frozenset(["kg", "g", "t", "l", "ml", "km", "cm", "mm", "ha", "lb", "oz", "h", "hr", "kw", "mw", "gw"])
_EXPONENTS_BY_SUFFIX = {
    "k": 3,
    "K": 3,
    "M": 6,
    "m": 6,
    "mn": 6,
    "MM": 6,
    "Mio": 6,
    "B": 9,
    "bn": 9,
    "Bn": 9,
    "Mrd": 9,
    "T": 12,
}
_EXPONENTS_BY_SUFFIX |= {"thousand": 3, "Tsd": 3, "million": 6, "billion": 9, "trillion": 12}
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY} *[-–]+|[-–] *{_CURRENCY}")
_MISSING_MARKER = re.compile(
    r"[-–—_.…:*/?·x ]+( [a-z@]{1,3})?|#[A-Z/0_]+[!?]?|[(\[](\w{1,2}|[.-]+)[)\]]|#+", re.IGNORECASE
)


@dataclass(frozen=True)
class NumberFormat:
    """The number format of one digit pattern."""

    digits: slice
    decimal_marks: frozenset[DecimalMark]  # the decimal marks under which it is well formed
    has_separator: bool  # whether the digits contain a point or a comma
    exponent: slice
    factor: float  # -1 for a negative, 0.5 for "<1", 0 for an accountant's "$ -"
    currency: str = ""
    suffix: str = ""
    is_suffix_attached: bool = False  # whether the suffix touches the digits


_ZERO_FORMAT = NumberFormat(slice(0), frozenset(_PATTERNS_BY_DECIMAL_MARK), False, slice(0), 0)


@lru_cache(maxsize=20_000)
def detect_number_format(digit_pattern: str) -> NumberFormat | None:
    if len(digit_pattern) < 12 and _ACCOUNTING_ZERO.fullmatch(digit_pattern):
        return _ZERO_FORMAT
    match = _NUMBER.fullmatch(digit_pattern) if len(digit_pattern) < 60 else None
    if not match:
        return None
    digits, prefix, trailing_text = match["digits"], match["before"], match["after"]
    if digits[-1] in ".," and trailing_text.startswith("-"):  # 12,- for a round price
        trailing_text = trailing_text.lstrip("-")
    decimal_marks = frozenset(mark for mark, style in _PATTERNS_BY_DECIMAL_MARK.items() if style.fullmatch(digits))
    currency = re.search(_CURRENCY + r"(?![a-z])", prefix + " " + trailing_text)
    suffix = (trailing_text.replace(currency[0], "") if currency else trailing_text).strip(" *#†¹²³")
    is_negative = bool(re.search(r"[-–(▲△]", prefix)) or suffix.endswith(("-", "DR", "Dr"))
    suffix = re.sub(r"-$|[CD][Rr]$" + (r"|\)" if "(" in prefix else ""), "", suffix).strip(" .")
    if not decimal_marks or ("(" in prefix and ")" not in trailing_text) or re.search(r"[,;:=+-]|^\) ", suffix):
        return None
    factor = (-1 if is_negative else 1) * (0.5 if "<" in prefix else 1)
    spans = slice(*match.span("digits")), slice(*match.span("exponent"))
    has_separator = "." in digits or "," in digits
    return NumberFormat(
        spans[0],
        decimal_marks,
        has_separator,
        spans[1],
        factor,
        currency[0] if currency else "",
        suffix,
        trailing_text[:1] != " ",
    )


def is_missing_marker(digit_pattern: str) -> bool:
    """Return whether `digit_pattern` denotes a missing value, such as "n/a" or ".."."""
    return digit_pattern.lower() in MISSING_WORDS or bool(_MISSING_MARKER.fullmatch(digit_pattern))


def parse_typed_number(text: str, decimal_mark: DecimalMark) -> float:
    """Parse a number typed into one cell. `decimal_mark` is the locale's, and resolves ambiguous text such as 1,234."""
    column = NumberColumn(Cells.from_texts([text]))
    is_plain_number = (
        column.number_count
        and not re.search("[<>≤≥~]", text)
        and all(
            number_format.suffix in ("", "%", *column.suffix_exponents) for number_format, _, _ in column.format_groups
        )
    )
    value = float(column.parse_values(column.infer_decimal_mark() or decimal_mark)[0]) if is_plain_number else np.nan
    if not np.isfinite(value):
        raise Error(f"{quote_text(text)} is not a number. Type it like 1234{decimal_mark}5.")
    return value


class NumberColumn:
    """The cells of one column, grouped by number format."""

    def __init__(self, cells: Cells, *, requires_single_unit: bool = True) -> None:
        self.cells = cells
        self.format_groups: list[tuple[NumberFormat, str, NDArray[np.int64]]] = []
        self.word_groups: list[NDArray[np.int64]] = []  # text without digits, such as "closed"
        self.unparsable_groups: list[NDArray[np.int64]] = []
        self.number_count = int(np.count_nonzero(cells.cell_types == NUMBER))
        text_indices = np.flatnonzero(cells.cell_types >= TEXT)
        dash_indices = text_indices[:0]
        for _, group in cells[text_indices].group_by_type():
            indices = text_indices[group]
            digit_pattern = cells.get_digit_pattern(indices[0])
            if number_format := detect_number_format(digit_pattern):
                self.format_groups.append((number_format, digit_pattern, indices))
            elif digit_pattern == "-":
                dash_indices = indices
            elif not is_missing_marker(digit_pattern):
                (self.unparsable_groups if "0" in digit_pattern else self.word_groups).append(indices)
        if len(prose_indices := np.flatnonzero(cells.cell_types == PROSE)):
            self.word_groups.append(prose_indices)
        if len(zero_indices := self._find_accounting_zeros(dash_indices)):
            self.format_groups.append((_ZERO_FORMAT, "-", zero_indices))
        self.suffix_exponents = self._detect_suffix_exponents()
        if requires_single_unit:
            self._reject_minority_units()
        self.number_count += sum(len(indices) for _, _, indices in self.format_groups)

    def _find_accounting_zeros(self, dash_indices: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the dashes that are zeros. The accounting format pads them, and adds one space after every positive
        number.
        """
        formats = self.cells.formats
        padded_indices = dash_indices[formats[dash_indices] >= CellFormat.ONE_TRAILING_SPACE]
        if not len(padded_indices) or not self.format_groups:
            return padded_indices[:0]
        number_paddings = np.concatenate([formats[indices] for _, _, indices in self.format_groups])
        if (number_paddings == CellFormat.TRAILING_SPACES).any() or not number_paddings.any():
            return padded_indices[:0]  # aligned in columns of fixed width, or not padded at all
        if (formats[padded_indices] == CellFormat.TRAILING_SPACES).any():
            return padded_indices
        # " - " is also how a table with a space around every separator marks a missing value.
        is_grouped = any(re.search(r"0[,.' ]000(?!0)", digit_pattern) for _, digit_pattern, _ in self.format_groups)
        return padded_indices if is_grouped and not (self.cells.values == 0).any() else padded_indices[:0]

    def _detect_suffix_exponents(self) -> dict[str, int]:
        """Return the power of ten by magnitude suffix, or {}. On its own, "m" may be metres and "B" a quality flag."""
        number_formats = [number_format for number_format, _, _ in self.format_groups]
        suffixes = {number_format.suffix for number_format in number_formats}
        unambiguous_suffixes = suffixes & (_EXPONENTS_BY_SUFFIX.keys() - {"m", "B", "T"})
        has_currency = any(number_format.currency for number_format in number_formats)
        return _EXPONENTS_BY_SUFFIX if unambiguous_suffixes or has_currency or suffixes <= {"B", "T"} else {}

    def get_unit(self, number_format: NumberFormat) -> str:
        suffix = number_format.suffix
        is_flag = _FLAG.fullmatch(suffix) and suffix.lower() not in _SHORT_UNITS
        return (
            number_format.currency
            if is_flag or suffix in self.suffix_exponents
            else number_format.currency + suffix.lower().removesuffix("s")
        )

    def _reject_minority_units(self) -> None:
        """Mark cells in a minority unit as unparsable, such as grams among kilograms or euros among dollars."""
        unit_counts: Counter[str] = Counter()
        for number_format, _, indices in self.format_groups:
            unit_counts[self.get_unit(number_format)] += len(indices)
        main_unit = max(unit_counts.keys() - {""}, key=lambda unit: (unit_counts[unit], unit), default="")
        if len(main_unit) > 3 and unit_counts[main_unit] < unit_counts[""] + self.number_count:
            main_unit = ""  # a comment after a few numbers, such as "12 dozen"
        self.unparsable_groups += [
            group[2] for group in self.format_groups if self.get_unit(group[0]) not in ("", main_unit)
        ]
        self.format_groups = [group for group in self.format_groups if self.get_unit(group[0]) in ("", main_unit)]

    def infer_decimal_mark(self) -> DecimalMark | None:
        """Return the decimal mark that most of the unambiguous numbers use, or None if there are none."""
        votes: Counter[DecimalMark] = Counter()
        for number_format, digit_pattern, indices in self.format_groups:
            if len(number_format.decimal_marks) == 1:
                votes[next(iter(number_format.decimal_marks))] += len(indices)
            elif number_format.has_separator:
                mark: DecimalMark = "," if "," in digit_pattern[number_format.digits] else "."
                start = number_format.digits.start
                if number_format.exponent.start > 0 or any(text[start] == "0" for text in self.cells.texts[indices]):
                    votes[mark] += len(indices)
        return votes.most_common(1)[0][0] if votes else None

    def find_ambiguous_index(self) -> int | None:
        """Return the index of a number such as 4,797, which is valid under both decimal marks, or None."""
        return next(
            (
                int(indices[0])
                for number_format, _, indices in self.format_groups
                if number_format.has_separator and len(number_format.decimal_marks) == 2
            ),
            None,
        )

    def has_thousands_separator(self) -> bool:
        """Return whether the column goes from 987 to 1,234. Decimals would also occur with one or two decimal
        places.
        """
        plain_lengths = {
            len(digit_pattern[number_format.digits])
            for number_format, digit_pattern, _ in self.format_groups
            if not number_format.has_separator
        }
        separated_lengths = {
            len(digit_pattern[number_format.digits])
            for number_format, digit_pattern, _ in self.format_groups
            if number_format.has_separator
        }
        if _ZERO_FORMAT in (number_format for number_format, _, _ in self.format_groups) and max(plain_lengths) > 0:
            return True  # the accounting format gives every number the same decimal places
        return max(plain_lengths, default=0) == 3 and min(separated_lengths) < len("000,000")

    def parse_values(self, decimal_mark: DecimalMark) -> NDArray[np.float64]:
        """Parse the numbers with `decimal_mark`. A cell that is valid only with the other mark (12.5 among 12,5) uses
        that.
        """
        values = np.where(self.cells.cell_types == NUMBER, self.cells.values, np.nan)
        for number_format, digit_pattern, indices in self.format_groups:
            effective_mark = (
                decimal_mark if decimal_mark in number_format.decimal_marks else next(iter(number_format.decimal_marks))
            )
            if PLAIN_NUMBER.fullmatch(digit_pattern) and (effective_mark == "." or not number_format.has_separator):
                values[indices] = self.cells.values[indices]
            elif number_format.factor == 0:
                values[indices] = 0
            else:
                values[indices] = self._parse_texts(self.cells.texts[indices], number_format, effective_mark)
        return values

    def _parse_texts(
        self, texts: NDArray[np.object_], number_format: NumberFormat, decimal_mark: DecimalMark
    ) -> NDArray[np.float64]:
        translation_table = str.maketrans({**dict.fromkeys(".,'’ "), decimal_mark: "."})
        digits = "\0".join([text[number_format.digits] for text in texts]).translate(translation_table).split("\0")
        if number_format.exponent.start > 0:
            digits = [number + text[number_format.exponent] for number, text in zip(digits, texts, strict=True)]
        elif number_format.suffix in self.suffix_exponents:
            digits = [f"{number}e{self.suffix_exponents[number_format.suffix]}" for number in digits]
        return np.array(digits, dtype=object).astype(float) * number_format.factor
