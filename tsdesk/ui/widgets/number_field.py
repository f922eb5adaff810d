"""Number display and entry with the locale's decimal mark."""

from numpy.typing import ArrayLike
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QLineEdit

from tsdesk.data.cell_entry import parse_number_entry
from tsdesk.data.import_options import DecimalMark
from tsdesk.data.unit_types import Unit
from tsdesk.data.units import format_value_for_editing
from tsdesk.errors import Error

_SWAP_SEPARATORS = str.maketrans(".,", ",.")


def get_decimal_mark() -> DecimalMark:
    return "," if QLocale.system().decimalPoint() == "," else "."


def localise_number(text: str) -> str:
    """Convert `text` from the format 1,234.5 to the locale's decimal mark and group separator."""
    return text.translate(_SWAP_SEPARATORS) if get_decimal_mark() == "," else text


def format_editable_number(value: float, unit: Unit = "number") -> str:
    return format_value_for_editing(value + 0.0, unit, get_decimal_mark())  # adding 0.0 turns -0.0 into 0.0


class NumberField(QLineEdit):
    """A field for a number in `unit`, or a formula. `history` is as for `parse_value`."""

    def __init__(
        self,
        name: str,
        value: float | None = None,
        placeholder: str = "",
        unit: Unit = "number",
        history: ArrayLike = (),
    ) -> None:
        super().__init__("" if value is None else format_editable_number(value, unit))
        self.unit, self.history = unit, history
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)

    def parse_optional_number(self) -> float | None:
        """Return the parsed number, or None if the field is empty."""
        return self.parse_number() if self.text().strip() else None

    def parse_number(self) -> float:
        text = self.text().strip()
        try:
            return parse_number_entry(text, self.unit, get_decimal_mark(), self.history)
        except Error as error:
            example = format_editable_number(0.125 if self.unit == "fraction" else 12.5, self.unit)
            cause = f" {error}" if text.startswith("=") or text.endswith("%") else ""
            raise Error(f"{self.accessibleName()} needs a number, such as {example}.{cause}") from None
